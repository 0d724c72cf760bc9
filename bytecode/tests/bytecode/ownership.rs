//! Each count is given up exactly once.

use zyn_bytecode::*;

use crate::sample::*;

/// Each way to consume a `NODE` in r0, given a `NODES` in r1.
pub fn consumers() -> [Instr; 6] {
    [
        release(0),
        Instr::MakeUnique { dst: Reg(7), src: r(0) },
        store(ROOT, r(0)),
        Instr::New { dst: Reg(7), ty: NODE, fields: [r(0), TEXT, ZERO].into() },
        Instr::Push { array: Reg(1), ty: NODES, slots: [r(0)].into() },
        call(EAT, &[r(0), Operand::Null]),
    ]
}

#[test]
fn only_an_owner_is_consumed_and_only_once() {
    for consume in consumers() {
        refuses(&[own(NODE), lent(NODES)], &[consume.clone(), touch(0)], Reason::Unset(Reg(0)));
        accepts(&[INT, lent(NODES)], &[set(0, Operand::Null), consume.clone(), touch(0)]);
        refuses(&[lent(NODE), lent(NODES)], &[consume], Reason::NotOwned(Reg(0)));
    }
}

#[test]
fn a_move_takes_the_count_along() {
    accepts(&[own(NODE)], &[set(0, r(0)), set(1, r(0)), release(1), leave(&[])]);
    refuses(&[own(NODE)], &[set(1, r(0)), touch(0)], Reason::Unset(Reg(0)));
    refuses(&[lent(NODE)], &[set(1, r(0)), touch(0), release(1)], Reason::NotOwned(Reg(1)));
}

#[test]
fn one_count_does_not_fill_two_slots() {
    let returning = |params: &[Param], code: &[Instr]| {
        let mut module = with_code(params, code);
        module.functions[SUBJECT.index()].signature.results = vec![Slot::Ref(NODE); 2];
        module
    };
    verify(returning(&[own(NODE)], &[retain(1, 0), leave(&[r(0), r(1)])])).unwrap();
    assert_eq!(
        fault_in(returning(&[own(NODE)], &[leave(&[r(0), r(0)])])),
        (0, Reason::ConsumedTwice(Reg(0)))
    );
    let borrow_returned = returning(&[lent(NODE)], &[leave(&[r(0), Operand::Null])]);
    assert_eq!(fault_in(borrow_returned), (0, Reason::NotOwned(Reg(0))));
}

#[test]
fn no_count_is_lost() {
    accepts(&[lent(NODE)], &[set(0, ZERO), leave(&[])]);
    refuses(&[own(NODE)], &[set(0, ZERO)], Reason::Overwritten(Reg(0)));
    refuses(&[own(NODE)], &[load(0, field(0, 0))], Reason::Overwritten(Reg(0)));
    refuses(&[own(NODE)], &[retain(0, 0)], Reason::Overwritten(Reg(0)));
    refuses(&[INT, own(NODE)], &[leave(&[])], Reason::LeakAtReturn(Reg(1)));
    refuses(&[], &[Instr::Take { dst: Reg(3), place: ROOT }, leave(&[])], Reason::LeakAtReturn(Reg(3)));
}

#[test]
fn paths_that_meet_own_the_same_registers() {
    accepts(&[own(NODE)], &[maybe_jump(3), release(0), set(0, Operand::Null), release(0), leave(&[])]);
    refuses(&[own(NODE)], &[maybe_jump(2), release(0), leave(&[])], Reason::LeakAtJoin(Reg(0)));
    refuses(&[lent(NODE)], &[maybe_jump(2), retain(0, 0), leave(&[])], Reason::LeakAtJoin(Reg(0)));
    assert_eq!(fault_in(with_code(&[own(NODE)], &[release(0), jump(0)])), (0, Reason::LeakAtJoin(Reg(0))));
}

#[test]
fn a_null_that_a_loop_makes_an_owner_is_checked_as_one() {
    let code =
        [set(0, Operand::Null), set(0, Operand::Null), Instr::Take { dst: Reg(0), place: ROOT }, jump(1)];
    assert_eq!(fault_in(with_code(&[], &code)), (1, Reason::Overwritten(Reg(0))));
}

#[test]
fn stack_maps_list_the_owners() {
    let module = accepts(&[own(NODE), lent(NODE), own(NODE)], &[call(EAT, &[r(2), r(0)]), retain(5, 1)]);
    assert_eq!(module.owned_at(SUBJECT, 0), [Reg(0), Reg(2)]);
    assert_eq!(module.owned_during_call(SUBJECT, 0), [Reg(0)]);
    assert_eq!(module.owned_at(SUBJECT, 2), [Reg(0), Reg(5)]);
}
