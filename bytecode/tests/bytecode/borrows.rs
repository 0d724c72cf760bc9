//! No borrow outlives what keeps its object alive.

use zyn_bytecode::*;

use crate::ownership::consumers;
use crate::sample::*;

/// Asserts that `setup` makes a borrow in r3, which `then` ends unless it has been retained.
#[track_caller]
fn ends(params: &[Param], setup: &[Instr], then: Instr) {
    accepts(params, &[setup, &[touch(3), retain(3, 3), then.clone(), touch(3)]].concat());
    refuses(params, &[setup, &[then, touch(3)]].concat(), Reason::Unset(Reg(3)));
}

#[test]
fn consuming_the_owner_ends_all_that_was_reached_from_it() {
    let paths = [
        vec![borrow(3, 0)],
        vec![borrow(2, 0), set(3, r(2))],
        vec![Instr::Cast { dst: Reg(3), src: Reg(0), ty: NODE }],
        vec![load(2, field(0, 0)), load(3, field(2, 1))],
        vec![Instr::LoadUnique { dst: Reg(3), place: field(0, 1) }],
    ];
    for path in paths {
        for consume in consumers().into_iter().chain([set(7, r(0))]) {
            ends(&[own(NODE), lent(NODES)], &path, consume);
        }
    }
    accepts(&[own(NODE), own(NODE)], &[load(3, field(0, 0)), release(1), touch(3)]);
}

#[test]
fn writing_a_place_ends_what_was_reached_through_it() {
    // The place is written through r1, which may be the same object as r0.
    let places = [
        (NODE, field(0, 0), field(1, 0)),
        (NODES, first_of(0, NODES), first_of(1, NODES)),
        (NODE, ROOT, ROOT),
    ];
    for (ty, read, written) in places {
        let writes = [
            store(written, Operand::Null),
            Instr::Take { dst: Reg(7), place: written },
            Instr::LoadUnique { dst: Reg(7), place: written },
        ];
        for write in writes {
            ends(&[lent(ty), lent(ty)], &[load(2, read), load(3, field(2, 1))], write);
        }
    }
}

#[test]
fn other_writes_leave_a_borrow() {
    let push = Instr::Push { array: Reg(1), ty: NODES, slots: [Operand::Null].into() };
    let others = [store(field(0, 1), TEXT), store(field(0, 2), ZERO), store(ROOT, Operand::Null), push];
    let code = [&[load(2, field(0, 0)), load(3, first_of(1, NODES))][..], &others, &[touch(2), touch(3)]];
    accepts(&[lent(NODE), lent(NODES)], &code.concat());
}

#[test]
fn truncation_and_mutating_imports_write_elements() {
    let (params, element) = ([lent(NODES), lent(NODES)], [load(3, first_of(0, NODES))]);
    ends(&params, &element, Instr::Truncate { array: Reg(1), ty: NODES, len: ZERO });
    ends(&params, &element, call_import(EDIT, &[r(1), Operand::Null], &[]));
}

#[test]
fn a_call_writes_what_its_callee_declares() {
    accepts(&[lent(NODE)], &[load(3, ROOT), call(LOOK, &[r(3)]), touch(3)]);
    ends(&[lent(NODE)], &[load(3, ROOT)], call(RESET, &[r(0)]));
    let visit = Instr::CallMethod { selector: VISIT, args: [r(0)].into(), results: [].into() };
    ends(&[lent(NODE)], &[load(3, ROOT)], visit);
}

#[test]
fn a_function_declares_its_writes() {
    let cases = [
        (store(ROOT, Operand::Null), WRITES_ROOT),
        (call(RESET, &[r(0)]), WRITES_ROOT),
        (Instr::CallMethod { selector: VISIT, args: [r(0)].into(), results: [].into() }, WRITES_ROOT),
        (Instr::Take { dst: Reg(2), place: field(0, 1) }, Writes::field(NODE, 1)),
        (Instr::Truncate { array: Reg(1), ty: NODES, len: ZERO }, Writes::elements(NODES)),
        (call_import(EDIT, &[r(1), r(0)], &[]), Writes::elements(NODES)),
    ];
    for (instr, writes) in cases {
        let mut module = with_code(&[lent(NODE), lent(NODES)], &[instr]);
        module.functions[SUBJECT.index()].writes = writes;
        verify(module.clone()).unwrap();
        module.functions[SUBJECT.index()].writes = Writes(!writes.0);
        assert_eq!(fault_in(module), (0, Reason::UndeclaredWrites(writes)));
    }
}

#[test]
fn a_borrowed_argument_outlasts_the_call() {
    let ends_in = |reg| Reason::BorrowEnds(Reg(reg));
    accepts(&[own(NODE), own(NODE)], &[call(EAT, &[r(0), r(1)])]);
    refuses(&[own(NODE)], &[call(EAT, &[r(0), r(0)])], ends_in(0));
    refuses(&[own(NODE)], &[load(1, field(0, 0)), call(EAT, &[r(0), r(1)])], ends_in(1));
    refuses(&[], &[load(1, ROOT), call(RESET, &[r(1)])], ends_in(1));
    let visit = Instr::CallMethod { selector: VISIT, args: [r(1)].into(), results: [].into() };
    refuses(&[], &[load(1, ROOT), visit], ends_in(1));
    refuses(
        &[lent(NODES)],
        &[load(1, first_of(0, NODES)), call_import(EDIT, &[r(0), r(1)], &[])],
        ends_in(1),
    );
    // The import would grow the string in place while it reads it.
    refuses(&[own(TypeId::STR)], &[borrow(1, 0), call_import(APPEND, &[r(0), r(1)], &[Reg(0)])], ends_in(1));
}

#[test]
fn the_object_outlasts_an_instruction_that_changes_it() {
    let ends_in = |reg| Reason::BorrowEnds(Reg(reg));
    accepts(&[own(NODE)], &[retain(1, 0), store(field(0, 0), r(1))]);
    refuses(&[own(NODE)], &[store(field(0, 0), r(0))], ends_in(0));

    // The table in r2 is held by an entry of a table, which may be itself.
    let entry = Place::Element { array: Reg(0), index: ZERO, ty: TABLE, slot: 1 };
    let inner = [load(1, entry), Instr::Cast { dst: Reg(2), src: Reg(1), ty: TABLE }];
    let truncate = Instr::Truncate { array: Reg(2), ty: TABLE, len: ZERO };
    refuses(&[lent(TABLE)], &[&inner[..], &[truncate]].concat(), ends_in(2));
    let push = Instr::Push { array: Reg(2), ty: TABLE, slots: [ZERO, r(0), Operand::Float(0)].into() };
    refuses(&[own(TABLE)], &[&inner[..], &[push]].concat(), ends_in(2));
}

#[test]
fn where_paths_meet_a_borrow_has_the_terms_of_both() {
    let either = [load(3, ROOT), maybe_jump(3), borrow(3, 0)];
    ends(&[own(NODE)], &either, release(0));
    ends(&[own(NODE)], &either, store(ROOT, Operand::Null));
    let two_owners = [borrow(3, 0), maybe_jump(3), borrow(3, 1), touch(3)];
    refuses(&[own(NODE), own(NODE)], &two_owners, Reason::Unset(Reg(3)));
}

#[test]
fn a_borrow_that_a_loop_ends_is_not_there_at_its_start() {
    let code = [load(3, ROOT), touch(3), store(ROOT, Operand::Null), jump(1)];
    assert_eq!(fault_in(with_code(&[], &code)), (1, Reason::Unset(Reg(3))));
}

/// The verifier keeps registers in a tree, whose every level must pass a search on.
#[test]
fn borrows_end_in_any_register_of_a_large_frame() {
    let registers = [1, 15, 16, 255, 256, 4097, 65_536, MAX_REGISTERS - 1];
    for (owner, borrower) in registers.iter().flat_map(|&a| registers.map(|b| (a, b))).filter(|(a, b)| a != b)
    {
        for end in [release(owner), store(field(0, 0), Operand::Null)] {
            let code =
                [retain(owner, 0), load(borrower, field(owner, 0)), maybe_jump(3), end, touch(borrower)];
            let mut module = with_code(&[lent(NODE)], &code);
            module.functions[SUBJECT.index()].registers = MAX_REGISTERS;
            assert_eq!(fault_in(module), (4, Reason::Unset(Reg(borrower))));
        }
    }
}

#[test]
fn an_object_outlasts_a_write_to_itself() {
    let (setup, own_field) = ([load(2, field(0, 0)), load(3, field(2, 0))], field(3, 0));
    for write in [store(own_field, Operand::Null), Instr::LoadUnique { dst: Reg(7), place: own_field }] {
        accepts(&[lent(NODE)], &[&setup[..], &[write.clone(), touch(3)]].concat());
        // In a cycle, what it was reached from may hang on that field.
        refuses(&[lent(NODE)], &[&setup[..], &[write.clone(), touch(2)]].concat(), Reason::Unset(Reg(2)));
        ends(&[lent(NODE)], &[&setup[..], &[write]].concat(), store(field(0, 0), Operand::Null));
    }
}

#[test]
fn a_store_to_a_field_that_was_just_found_null_ends_nothing() {
    let check = |condition, reg| Instr::PanicIf { condition, a: r(reg), b: Operand::Null, message: TEXT };
    let (params, borrowed, place) = ([lent(NODE), lent(NODE)], load(3, field(0, 0)), field(1, 0));
    let fill = [load(2, place), check(Condition::RefNe, 2), store(place, Operand::Null)];
    accepts(&params, &[std::slice::from_ref(&borrowed), &fill, &[touch(3)]].concat());
    let idle_checks = [
        vec![load(2, place), check(Condition::RefEq, 2)],
        vec![load(2, place), check(Condition::RefNe, 0)],
        vec![load(2, field(0, 0)), check(Condition::RefNe, 2)],
        vec![load(1, place), check(Condition::RefNe, 1)],
        vec![maybe_jump(4), load(2, place), check(Condition::RefNe, 2)],
    ];
    for idle in idle_checks {
        let code =
            [std::slice::from_ref(&borrowed), &idle, &[store(place, Operand::Null), touch(3)]].concat();
        refuses(&params, &code, Reason::Unset(Reg(3)));
    }
}
