//! Machine code must do what the interpreter does, for any verified module and not only for the shapes
//! that the compiler emits. `ZYN_SEEDS=0..50000` tries more random modules.

mod assembler;
mod operators;
mod random;

use object::{Object, ObjectSymbol};
use zyn_aot::Cpu;
use zyn_bytecode::{GlobalId, Module, disassemble, verify};
use zyn_native::Native;
use zyn_plugin::Registry;
use zyn_runtime::{Engine, Outcome, Output};
use zyn_vm::Vm;

/// Runs a module once for each set of inputs, which go in its first globals. Gives the outcomes.
#[track_caller]
fn compare(module: Module, cpu: Cpu, inputs: impl IntoIterator<Item = Vec<u64>>) -> Vec<Outcome> {
    let module = verify(module).unwrap_or_else(|error| panic!("{error}\n{}", error.listing()));
    let object =
        zyn_aot::compile(&module, cpu).unwrap_or_else(|error| panic!("{error}\n{}", disassemble(&module)));
    let file = object::File::parse(object.bytes()).unwrap();
    assert!(file.symbols().all(|symbol| !symbol.is_undefined()));

    let (registry, (program, _)) = (Registry::new(&[]).unwrap(), object.load().unwrap());
    let mut vm = Vm::new(&module, &registry, Vec::new(), Output::captured()).unwrap();
    let mut native = Native::new(&program, &registry, Vec::new(), Output::captured()).unwrap();
    let agreed = |input: Vec<u64>| {
        let (expected, found) = (run(&mut vm, &input), run(&mut native, &input));
        assert!(
            found == expected,
            "{found:?}\nis not\n{expected:?}\nfor {input:#x?} in\n{}",
            disassemble(&module)
        );
        expected
    };
    let outcomes = inputs.into_iter().map(agreed).collect();
    assert_eq!(native.context().count_leaks(), 0, "{}", disassemble(&module));
    outcomes
}

fn run(engine: &mut impl Engine, input: &[u64]) -> Outcome {
    for (global, &bits) in (0..).map(GlobalId).zip(input) {
        // SAFETY: these globals are scalars, and nothing is running.
        unsafe { *engine.context().global(global) = bits };
    }
    engine.run()
}
