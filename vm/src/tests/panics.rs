//! Each fault, where it is reported, and what unwinding releases.

use super::program::*;

const NULL: &str = "a value was used before it was set";

#[test]
fn a_failing_instruction_has_consumed_nothing() {
    let (leaf, holder, array) = (TypeId(1), TypeId(2), TypeId(3));
    let message = Operand::Constant(ConstantId(0));
    let range = |index| format!("index {index} is out of range for length 0");
    // Register 0 owns a leaf, 1 an empty array, and 2 is null.
    let cases: [(Instr, &str); _] = [
        (load(3, field(2, holder, 0)), NULL),
        (store(field(2, holder, 0), r(0)), NULL),
        (store(element(2, Int(0), array, 0), r(0)), NULL),
        (push(2, array, &[r(0)]), NULL),
        (Instr::Take { dst: Reg(3), place: field(2, holder, 0) }, NULL),
        (Instr::LoadUnique { dst: Reg(3), place: field(2, holder, 0) }, NULL),
        (Instr::Len { dst: Reg(3), array: Reg(2), ty: array }, NULL),
        (Instr::Truncate { array: Reg(2), ty: array, len: Int(0) }, NULL),
        (call_method(SelectorId(0), &[r(2), r(0)], &[]), NULL),
        (call_method(SelectorId(0), &[r(1), r(0)], &[]), "an object lacks the method that was called"),
        (store(element(1, Int(0), array, 0), r(0)), &range(0)),
        (load(3, element(1, Int(-1), array, 0)), &range(-1)),
        (Instr::Cast { dst: Reg(3), src: Reg(0), ty: holder }, "an object is not of the expected type"),
        (new_array(3, array, 1 << 60), "out of memory"),
        (new_array(3, array, 1 << 45), "out of memory"),
        (new_array(3, array, -1), "an array's capacity is negative"),
        (Instr::PanicIf { condition: Condition::RefNe, a: r(0), b: Null, message }, "why"),
        (Instr::Panic { message }, "why"),
        (Instr::Panic { message: Null }, NULL),
        (call_import(STOP, &[r(0), Int(0)], &[]), "told to"),
    ];
    for (instr, expected) in cases {
        let mut program = Program::new();
        program.ty(ObjectKind::Record, &[]);
        program.ty(ObjectKind::Record, &[Slot::Ref(leaf)]);
        program.ty(ObjectKind::Array, &[Slot::Ref(leaf)]);
        program.constant(Constant::Str("why".into()));
        program.selector(owning(signature(&[Slot::Any], &[]), 0));
        let end = Instr::Panic { message: Null };
        let run = program.run([new(0, leaf, &[]), new_array(1, array, 0), set(2, Null), instr, end]);
        assert_eq!(run.panics(), [format!("{expected} @ f0:3")]);
    }
}

#[test]
fn a_fused_handler_blames_the_step_that_failed() {
    for (index, addend, expected) in
        [(1, 0, "index 1 is out of range for length 1 @ f0:4"), (0, 1, "integer overflow @ f0:5")]
    {
        let mut program = Program::new();
        let ty = program.ty(ObjectKind::Array, &[Slot::Int]);
        let at = element(0, r(1), ty, 0);
        let run = program.run([
            new_array(0, ty, 1),
            push(0, ty, &[Int(i64::MAX)]),
            set(1, Int(index)),
            Instr::Jump { target: Label(4) },
            load(2, at),
            int(IntOp::Add, 2, r(2), Int(addend)),
            store(at, r(2)),
            release(0),
        ]);
        assert_eq!(run.panics(), [expected]);
    }
}

#[test]
fn a_retained_load_is_released_even_if_it_was_never_read() {
    let mut program = Program::new();
    let ty = program.ty(ObjectKind::Record, &[Slot::Any]);
    let run = program.run([
        new(0, ty, &[Null]),
        new(0, ty, &[r(0)]),
        load(1, field(0, ty, 0)),
        retain(1, 1),
        Instr::Panic { message: Null },
    ]);
    assert_eq!(run.panics(), [format!("{NULL} @ f0:4")]);
}

#[test]
fn endless_recursion_unwinds_every_frame() {
    let mut program = Program::new();
    let ty = program.ty(ObjectKind::Record, &[]);
    let forever = program.next_function();
    let code = vec![new(200, ty, &[]), call(forever, &[r(200)], &[]), release(0), ret(&[])];
    program.function(owning(signature(&[Slot::Any], &[]), 0), code);
    let run = program.run([call(forever, &[Null], &[])]);
    assert_eq!(run.panics(), [format!("stack overflow @{} f1:0", " f0:1".repeat(19))]);
    assert!(run.outcome.panics[0].trace.omitted > 200_000);
}

#[test]
fn a_trace_shows_inlined_calls_and_hides_the_library() {
    let mut program = Program::new().with_entry([
        note(Slot::Int, Int(0)),
        note(Slot::Int, Int(0)),
        Instr::Panic { message: Null },
    ]);
    let sites = &mut program.module.sites;
    (sites[2].caller, sites[1].caller, sites[1].hidden) = (Some(SiteId(1)), Some(SiteId(0)), true);
    let text = program.run_after(|_| {}).outcome.panics[0].to_string();
    assert_eq!(text, format!("panic: {NULL}\n  at f0 (test.zyn:2:1)\n  at f0 (test.zyn:0:1)"));
}

/// The cleanup notes each doomed object, and panics at the one that holds 2.
fn with_destructors() -> (Program, TypeId) {
    let mut program = Program::new();
    let ty = program.ty(ObjectKind::Finalized, &[Slot::Int]);
    let code = vec![
        call_import(NEXT_DOOMED, &[], &[0]),
        branch(Condition::RefEq, r(0), Null, 8),
        Instr::Cast { dst: Reg(1), src: Reg(0), ty },
        load(1, field(1, ty, 0)),
        note_int(1),
        Instr::PanicIf { condition: Condition::IntEq, a: r(1), b: Int(2), message: Null },
        release(0),
        Instr::Jump { target: Label(0) },
        release(0),
        ret(&[]),
    ];
    program.module.cleanup = Some(program.function(signature(&[], &[]), code));
    (program, ty)
}

#[test]
fn destructors_run_newest_first_after_a_panic_and_after_their_own() {
    let (program, ty) = with_destructors();
    let make = |dst, id| new(dst, ty, &[Int(id)]);
    let run = program.run([
        make(1, 1),
        make(2, 2),
        make(0, 3),
        call_import(STOP, &[r(1), Int(0)], &[]),
        Instr::Panic { message: Null },
    ]);
    assert_eq!(run.notes, "3 2 1");
    assert_eq!(run.panics(), ["told to @ f1:3".to_owned(), format!("{NULL} @ f0:5")]);
}

#[test]
fn an_exit_or_a_closed_pipe_runs_no_destructor() {
    for (how, status) in [(7, 7), (1, 0)] {
        let (program, ty) = with_destructors();
        let run = program.run([new(0, ty, &[Int(1)]), call_import(STOP, &[Null, Int(how)], &[]), release(0)]);
        assert_eq!((run.outcome.status, run.outcome.panics.len(), &*run.notes), (status, 0, ""));
    }
}

#[test]
fn objects_are_doomed_depth_first_in_field_order() {
    let (mut program, ty) = with_destructors();
    let drain = program.module.cleanup.unwrap();
    let pair = program.ty(ObjectKind::Record, &[Slot::Any, Slot::Any]);
    let pairs = program.ty(ObjectKind::Array, &[Slot::Any, Slot::Any]);
    let run = program.run((0..5).map(|at| new(at, ty, &[Int(10 + i64::from(at))])).chain([
        // The object 13 is met first inside the pair, but its last holder comes later.
        retain(5, 3),
        new(5, pair, &[r(5), r(1)]),
        new_array(6, pairs, 0),
        push(6, pairs, &[r(0), r(5)]),
        push(6, pairs, &[r(2), r(3)]),
        new(6, pair, &[r(6), r(4)]),
        release(6),
        call(drain, &[], &[]),
    ]));
    assert_eq!(run.notes(), "10 11 12 13 14");
}
