use fastrand::Rng;
use zyn::bytecode::build::{ModuleBuilder, Value};
use zyn::bytecode::{Condition, IntOp, ObjectKind, Slot, VerifiedModule};
use zyn::{Engine, Outcome, Output, Script, Zyn};

use crate::{assert_fails, call};

/// On each engine, with the objects that are left.
fn run_everywhere(zyn: &Zyn, module: &VerifiedModule) -> (Outcome, usize) {
    let mut vm = zyn.load(module, Vec::new(), Output::captured()).unwrap();
    let ended = (vm.run(), vm.context().count_leaks());
    #[cfg(feature = "native")]
    {
        let program = zyn.compile_native(module).unwrap();
        let mut native = zyn.load_native(&program, Vec::new(), Output::captured()).unwrap();
        let (outcome, leaks) = (native.run(), native.context().count_leaks());
        assert_eq!((outcome.status, leaks), (ended.0.status, ended.1));
    }
    ended
}

#[test]
fn the_builder_keeps_the_counts_of_objects_arrays_and_globals() {
    let mut module = ModuleBuilder::new();
    let node = module.object_type("node", ObjectKind::Instance, &[]);
    module.set_slots(node, &[Slot::Int, Slot::Ref(node)]);
    let nodes = module.object_type("nodes", ObjectKind::Array, &[Slot::Any]);
    let (head, depth) = (module.global(Slot::Ref(node)), module.selector("depth", &[], &[Slot::Int]));
    let measure = module.declare("measure", &[Slot::Ref(node)], &[Slot::Int]);
    module.implement(node, depth, measure);
    let mut code = module.define(measure);
    let (own, next) = (code.get_field(code.params()[0], 0), code.get_field(code.params()[0], 1));
    let is_last = code.compare(Condition::RefEq, next, Value::null(Slot::Any));
    code.if_else(is_last, |code| code.give(&[own]), |_| {});
    let rest = code.call_method(depth, &[next])[0];
    let sum = code.int(IntOp::Add, own, rest);
    code.give(&[sum]);
    code.finish();

    let main = module.declare("main", &[], &[Slot::Int]);
    let mut code = module.define(main);
    let all = code.new_array(nodes);
    code.repeat_while(
        |code| {
            let length = code.length(all);
            code.compare(Condition::IntLt, length, 10)
        },
        |code| {
            let (length, old) = (code.length(all), code.get_global(head));
            let new = code.new_object(node, &[length, old]);
            code.set_global(head, new);
            code.push(all, &[new]);
        },
    );
    let fifth = code.get_element(all, 4, 0);
    code.set_element(all, 0, 0, fifth);
    code.truncate(all, 1);
    let fifth = code.cast(fifth, node);
    code.set_field(fifth, 0, 40);
    let status = code.call(measure, &[fifth]);
    code.give(&status);
    code.finish();
    let (outcome, leaks) = run_everywhere(&Zyn::new(), &module.finish(main).unwrap());
    assert_eq!((outcome.status, outcome.panics, leaks), (46, Vec::new(), 0));
}

#[test]
fn a_host_calls_what_was_built_and_the_verifier_words_mistakes() {
    let build = |operand: Value| {
        let mut module = ModuleBuilder::new();
        let [main, share] =
            [&[][..], &[Slot::Int]].map(|params| module.declare("share", params, &[Slot::Int]));
        module.export("share", "def(i64) -> i64", share);
        for function in [main, share] {
            let mut code = module.define(function);
            code.at("share.calc", 3, 9);
            let result = code.int(IntOp::Div, operand, code.params().pop().unwrap_or(1.into()));
            code.give(&[result]);
            code.finish();
        }
        module.finish(main).map(Script::from)
    };
    let mut script = Zyn::new().instantiate(&build(60.into()).unwrap(), Output::captured()).unwrap();
    assert_fails(
        call::<(i64,), i64>(&mut script, "share", (0,)),
        "division by zero\n  at share (share.calc:3:9)",
    );
    assert_eq!(call::<(i64,), i64>(&mut script, "share", (4,)), Ok(15));
    assert_fails(build(1.5.into()), "float");
}

/// Functions of random jumps and calls. Each step folds its number into a global, and takes an object along.
fn tangle(random: &mut Rng, steps: i64) -> VerifiedModule {
    let mut module = ModuleBuilder::new();
    let (hash, count) = (module.global(Slot::Int), module.global(Slot::Int));
    let cell = module.object_type("cell", ObjectKind::Record, &[Slot::Int]);
    let functions = [(); 3].map(|()| module.declare("f", &[], &[]));
    for function in functions {
        let mut code = module.define(function);
        let (targets, end) = ([(); 6].map(|()| code.target()), code.target());
        for (number, target) in (1i64..).zip(targets) {
            code.place(target);
            let (before, taken) = (code.get_global(hash), code.get_global(count));
            code.jump_if(Condition::IntLe, steps, taken, end);
            let (taken, mixed) =
                (code.int(IntOp::Add, taken, 1), code.int(IntOp::WrappingMul, before, 6364136223846793005));
            let mixed = code.int(IntOp::WrappingAdd, mixed, number);
            code.set_global(count, taken);
            code.set_global(hash, mixed);
            code.new_object(cell, &[mixed]);
            if random.u8(..5) == 0 {
                code.call(functions[random.usize(..3)], &[]);
            }
            code.jump_if(Condition::IntLt, mixed, random.i64(..), targets[random.usize(..6)]);
        }
        code.place(end);
        code.finish();
    }
    let main = module.declare("main", &[], &[Slot::Int]);
    let mut code = module.define(main);
    let test = |code: &mut zyn::bytecode::build::FunctionBuilder| {
        let taken = code.get_global(count);
        code.compare(Condition::IntLt, taken, steps)
    };
    code.repeat_while(test, |code| _ = code.call(functions[0], &[]));
    let status = code.get_global(hash);
    code.give(&[status]);
    code.finish();
    module.finish(main).unwrap()
}

#[test]
fn metering_changes_no_result_and_no_control_flow_escapes_it() {
    let [free, mut ample, mut scarce] = [(); 3].map(|()| Zyn::new());
    ample.set_fuel(Some(100_000));
    scarce.set_fuel(Some(500));
    for seed in 0..30 {
        let module = tangle(&mut Rng::with_seed(seed), 2000);
        assert_eq!(run_everywhere(&ample, &module), run_everywhere(&free, &module), "seed {seed}");
        let (outcome, leaks) = run_everywhere(&scarce, &tangle(&mut Rng::with_seed(seed), i64::MAX));
        assert_eq!(
            (outcome.panics[0].message.as_str(), leaks),
            ("out of fuel: the limit is 500", 0),
            "seed {seed}"
        );
    }
}
