//! Runs a verified module, and asserts what must hold whatever it does.

use zyn::{Engine, Outcome, Output, Zyn};
use zyn_bytecode::{Constant, Module, Slot, VerifiedModule};

/// Whether an object could hold itself, or be stored in a constant. If every type holds only earlier ones,
/// there is no cycle.
fn may_leak(module: &Module) -> bool {
    let is_later = |slot, than| matches!(slot, Slot::Ref(ty) if ty.index() >= than) || slot == Slot::Any;
    module.types.iter().enumerate().any(|(index, ty)| ty.slots.iter().any(|&slot| is_later(slot, index)))
        || module.constants.iter().any(|constant| matches!(constant, Constant::Object { .. }))
}

fn run(mut engine: impl Engine, module: &Module) -> (Outcome, String) {
    let outcome = engine.run();
    let leaks = engine.context().count_leaks();
    assert!(leaks == 0 || (leaks as isize > 0 && may_leak(module)), "{leaks} objects leaked");
    (outcome, engine.context().output().take())
}

fn arguments() -> Vec<String> {
    vec!["word".into()]
}

pub fn interpret(zyn: &Zyn, module: &VerifiedModule) -> (Outcome, String) {
    run(zyn.load(module, arguments(), Output::captured()).unwrap(), module)
}

/// Says whether the machine code was also compared with the interpreter.
#[cfg(feature = "native")]
pub fn compare_with_native(zyn: &Zyn, module: &VerifiedModule) -> bool {
    let (program, _) = zyn_aot::compile(module, zyn_aot::Cpu::Portable).unwrap().load().unwrap();
    let native = run(zyn.load_native(&program, arguments(), Output::captured()).unwrap(), module);
    let interpreted = interpret(zyn, module);
    // The engines have their own addresses, their own depths of stack, and their own order of tasks.
    let may_differ = module.imports.iter().any(|import| import.symbol == "$$identity")
        || interpreted.0.panics.iter().any(|panic| panic.message == "stack overflow")
        || module.imports.iter().any(|import| import.symbol == "$TaskHandle$start")
        // A clock or a random seed makes the interpreter differ from itself.
        || (native != interpreted && interpret(zyn, module) != interpreted);
    assert!(may_differ || native == interpreted, "native: {native:?}\ninterpreted: {interpreted:?}");
    !may_differ
}
