//! Functions, methods and imports.

use super::program::*;

#[test]
fn recursion_computes() {
    let mut program = Program::new();
    let fib = program.next_function();
    program.function(
        signature(&[Slot::Int], &[Slot::Int]),
        vec![
            branch(Condition::IntLe, Int(2), r(0), 2),
            ret(&[r(0)]),
            int(IntOp::Sub, 1, r(0), Int(1)),
            call(fib, &[r(1)], &[1]),
            int(IntOp::Sub, 2, r(0), Int(2)),
            call(fib, &[r(2)], &[2]),
            int(IntOp::Add, 0, r(1), r(2)),
            ret(&[r(0)]),
        ],
    );
    assert_eq!(program.run([call(fib, &[Int(20)], &[0]), ret(&[r(0)])]).outcome.status, 6765);
}

#[test]
fn any_number_of_values_go_in_and_out_in_order() {
    for count in [1, 2, 3, 4, 5, 1000] {
        let mut program = Program::new();
        let (slots, all) = (vec![Slot::Int; count as usize], Vec::from_iter(0..count));
        let reversed: Vec<_> = (0..count).rev().map(r).collect();
        let reverse = program.function(signature(&slots, &slots), vec![ret(&reversed)]);
        let args: Vec<_> = (0..count).map(|at| if at % 3 == 1 { Int(at.into()) } else { r(at) }).collect();
        let set_up = (0..count).map(|at| int(IntOp::Add, at, Int(at.into()), Int(0)));
        let run = program.run(set_up.chain([call(reverse, &args, &all)]).chain((0..count).map(note_int)));
        assert_eq!(run.notes(), Vec::from_iter((0..count).rev().map(|at| at.to_string())).join(" "));
    }
}

#[test]
fn an_import_writes_its_results_over_its_arguments() {
    let run = Program::new().run([
        call_import(SWAP, &[Int(3), float(1.5)], &[0, 1]),
        Instr::Float { op: FloatOp::Add, dst: Reg(0), a: r(0), b: r(0) },
        note(Slot::Float, r(0)),
        note_int(1),
    ]);
    assert_eq!(run.notes(), "3.0 3");
}

#[test]
fn a_method_is_found_by_the_type_of_its_receiver() {
    let mut program = Program::new();
    let selector = program.selector(signature(&[Slot::Int], &[Slot::Int]));
    let [plus, times, neither] = [(); 3].map(|()| program.ty(ObjectKind::Record, &[]));
    for (ty, op) in [(plus, IntOp::Add), (times, IntOp::Mul)] {
        let code = vec![int(op, 1, r(1), Int(10)), ret(&[r(1)])];
        let method = program.function(signature(&[Slot::Ref(ty), Slot::Int], &[Slot::Int]), code);
        program.module.types[ty.index()].methods.push((selector, method));
    }
    let code = vec![call_method(selector, &[r(0), Int(3)], &[1]), note_int(1), ret(&[])];
    let apply = program.function(signature(&[Slot::Any], &[]), code);
    let [plus, times, neither] = [plus, times, neither].map(|ty| program.constant(Constant::Unit(ty)));
    let direct = [call_method(selector, &[times, Int(4)], &[0]), note_int(0)];
    let run =
        program.run(direct.into_iter().chain([plus, times, plus, neither].map(|x| call(apply, &[x], &[]))));
    assert_eq!(run.notes, "40 13 30 13");
    assert_eq!(run.panics(), ["an object lacks the method that was called @ f2:0 f3:5"]);
}

#[test]
fn large_frames_nest_deeply() {
    let mut program = Program::new();
    let depth = program.next_function();
    program.function(
        signature(&[Slot::Int], &[Slot::Int]),
        vec![
            branch(Condition::IntEq, r(0), Int(0), 4),
            int(IntOp::Sub, 500, r(0), Int(1)),
            call(depth, &[r(500)], &[0]),
            int(IntOp::Add, 0, r(0), Int(1)),
            ret(&[r(0)]),
        ],
    );
    assert_eq!(program.run([call(depth, &[Int(200_000)], &[0]), note_int(0)]).notes(), "200000");
}

#[test]
fn a_jump_may_be_very_long() {
    let count = 70_000;
    let body = (0..count).map(|at| int(IntOp::Add, at + 1, r(at), Int(1)));
    let end = [set(0, r(count)), branch(Condition::IntLt, r(0), Int(100_000), 1), note_int(0)];
    assert_eq!(Program::new().run([set(0, Int(0))].into_iter().chain(body).chain(end)).notes(), "140000");
}
