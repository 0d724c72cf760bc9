//! Indexes, jumps and types in a function's code.

use zyn_bytecode::*;

use crate::sample::*;

fn mismatch(expected: Slot, found: RegState) -> Reason {
    Reason::Mismatch { expected, found }
}

fn borrowed(ty: TypeId) -> RegState {
    RegState::Borrowed(RefType::Exact(ty), Loan::FRAME)
}

#[test]
fn every_index_is_in_its_table() {
    let (ty, function, import) = (TypeId(6), FunctionId(6), ImportId(2));
    let (selector, global, constant) = (SelectorId(1), GlobalId(1), ConstantId(2));
    let cases = [
        (Instr::Cast { dst: Reg(1), src: Reg(0), ty }, Item::Type(ty)),
        (Instr::New { dst: Reg(1), ty, fields: [].into() }, Item::Type(ty)),
        (load(1, first_of(0, ty)), Item::Type(ty)),
        (call(function, &[]), Item::Function(function)),
        (call_import(import, &[], &[]), Item::Import(import)),
        (Instr::CallMethod { selector, args: [r(0)].into(), results: [].into() }, Item::Selector(selector)),
        (load(1, Place::Global(global)), Item::Global(global)),
        (set(1, Operand::Constant(constant)), Item::Constant(constant)),
    ];
    for (instr, item) in cases {
        refuses(&[lent(NODE)], &[instr], Reason::Missing(item));
    }
}

#[test]
fn registers_are_in_the_frame() {
    accepts(&[], &[set(7, ZERO), set(0, r(7))]);
    refuses(&[], &[set(8, ZERO)], Reason::NoRegister(Reg(8)));
    // It would share the digits of r0 in the verifier's tree.
    refuses(&[INT], &[set(1, r(16))], Reason::NoRegister(Reg(16)));
}

#[test]
fn control_stays_in_the_function() {
    accepts(&[], &[jump(0)]);
    accepts(&[], &[jump(1)]);
    refuses(&[], &[jump(2)], Reason::NoLabel(Label(2)));
    refuses(&[], &[maybe_jump(2)], Reason::NoLabel(Label(2)));
    let switch = |target, otherwise| Instr::Switch {
        value: Reg(0),
        first: i64::MIN,
        targets: [Label(0), Label(target)].into(),
        otherwise: Label(otherwise),
    };
    accepts(&[INT], &[switch(1, 1)]);
    refuses(&[INT], &[switch(2, 1)], Reason::NoLabel(Label(2)));
    refuses(&[INT], &[switch(1, 2)], Reason::NoLabel(Label(2)));

    let mut module = with_code(&[], &[maybe_jump(0)]);
    module.functions[SUBJECT.index()].code.pop();
    assert_eq!(fault_in(module), (0, Reason::FallsOffEnd));
}

#[test]
fn code_that_cannot_be_reached_is_replaced() {
    let module = accepts(&[], &[jump(4), release(99), jump(2), jump(99)]);
    let trap = Instr::Panic { message: Operand::Null };
    assert_eq!(module.functions[SUBJECT.index()].code[1..4], vec![trap; 3]);
    let reached: Vec<u32> = module.states(SUBJECT).walk().map(|(index, _)| index).collect();
    assert_eq!(reached, [0, 4]);
}

#[test]
fn a_register_is_set_on_every_path() {
    refuses(&[], &[set(1, r(0))], Reason::Unset(Reg(0)));
    accepts(&[INT], &[maybe_jump(2), set(0, ZERO), set(1, r(0))]);
    refuses(&[], &[maybe_jump(2), set(0, ZERO), set(1, r(0))], Reason::Unset(Reg(0)));
    refuses(&[INT], &[maybe_jump(2), set(0, TEXT), set(1, r(0))], Reason::Unset(Reg(0)));
    // The first instruction is checked again for what the loop brings.
    let looped = with_code(&[INT], &[set(1, r(0)), set(0, Operand::Float(0)), jump(0)]);
    assert_eq!(fault_in(looped), (0, Reason::Unset(Reg(0))));
}

#[test]
fn lists_have_their_length() {
    let count = |expected, found| Reason::Count { expected, found };
    refuses(&[], &[call(LOOK, &[])], count(1, 0));
    refuses(&[], &[call(PAIR, &[])], count(2, 0));
    refuses(&[], &[Instr::CallMethod { selector: VISIT, args: [].into(), results: [].into() }], count(1, 0));
    refuses(&[], &[leave(&[ZERO])], count(0, 1));
    refuses(&[], &[Instr::New { dst: Reg(0), ty: NODE, fields: [Operand::Null].into() }], count(3, 1));
    refuses(&[lent(INTS)], &[Instr::Push { array: Reg(0), ty: INTS, slots: [].into() }], count(1, 0));

    let pair = |a, b| Instr::Call { function: PAIR, args: [].into(), results: [Reg(a), Reg(b)].into() };
    accepts(&[], &[pair(1, 0)]);
    refuses(&[], &[pair(1, 1)], Reason::DuplicateResult(Reg(1)));
}

#[test]
fn an_instruction_suits_the_kind_of_object() {
    let new_array = |ty| Instr::NewArray { dst: Reg(1), ty, capacity: ZERO };
    accepts(&[], &[new_array(TABLE)]);
    refuses(&[], &[new_array(NODE)], Reason::WrongKind(NODE));
    refuses(&[], &[Instr::New { dst: Reg(0), ty: INTS, fields: [ZERO].into() }], Reason::WrongKind(INTS));
    refuses(&[lent(NODE)], &[Instr::Len { dst: Reg(1), array: Reg(0), ty: NODE }], Reason::WrongKind(NODE));
    refuses(&[lent(NODE)], &[load(1, first_of(0, NODE))], Reason::WrongKind(NODE));
    let header = Place::Field { object: Reg(0), ty: INTS, slot: 0 };
    refuses(&[lent(INTS)], &[store(header, ZERO)], Reason::WrongKind(INTS));

    accepts(&[lent(NODE)], &[load(1, field(0, 2))]);
    refuses(&[lent(NODE)], &[load(1, field(0, 3))], Reason::NoSlot(NODE, 3));
    let beyond = Place::Element { array: Reg(0), index: ZERO, ty: INTS, slot: 1 };
    refuses(&[lent(INTS)], &[load(1, beyond)], Reason::NoSlot(INTS, 1));

    refuses(&[lent(NODE)], &[Instr::Take { dst: Reg(1), place: field(0, 2) }], Reason::ScalarPlace);
    refuses(&[lent(NODE)], &[Instr::LoadUnique { dst: Reg(1), place: field(0, 2) }], Reason::ScalarPlace);
}

#[test]
fn a_string_is_only_read() {
    let (array, ty) = (Reg(0), TypeId::STR);
    accepts(&[own(ty)], &[load(1, first_of(0, ty)), Instr::Len { dst: Reg(1), array, ty }]);
    for instr in [
        store(first_of(0, ty), ZERO),
        Instr::Push { array, ty, slots: [ZERO].into() },
        Instr::Truncate { array, ty, len: ZERO },
        Instr::NewArray { dst: Reg(1), ty, capacity: ZERO },
    ] {
        refuses(&[own(ty)], &[instr], Reason::WritesStr);
    }
}

#[test]
fn numbers_and_references_do_not_mix() {
    let (dst, node) = (Reg(2), borrowed(NODE));
    let add = |b| Instr::Int { op: IntOp::Add, dst, a: r(1), b };
    let compare = |condition, b| Instr::Compare { condition, dst, a: r(0), b };
    let cases = [
        (add(r(0)), mismatch(Slot::Int, node)),
        (add(Operand::Float(0)), mismatch(Slot::Int, RegState::Float)),
        (Instr::Float { op: FloatOp::Add, dst, a: r(1), b: r(1) }, mismatch(Slot::Float, RegState::Int)),
        (Instr::Unary { op: UnaryOp::Sqrt, dst, src: r(1) }, mismatch(Slot::Float, RegState::Int)),
        (compare(Condition::IntEq, r(1)), mismatch(Slot::Int, node)),
        (compare(Condition::RefEq, r(1)), mismatch(Slot::Any, RegState::Int)),
        (store(field(0, 0), r(1)), mismatch(Slot::Ref(NODE), RegState::Int)),
        (store(field(0, 2), r(0)), mismatch(Slot::Int, node)),
        (load(2, field(1, 2)), mismatch(Slot::Ref(NODE), RegState::Int)),
        (release(1), mismatch(Slot::Any, RegState::Int)),
        (retain(2, 1), mismatch(Slot::Any, RegState::Int)),
        (Instr::MakeUnique { dst, src: r(1) }, mismatch(Slot::Any, RegState::Int)),
        (Instr::Cast { dst, src: Reg(1), ty: NODE }, mismatch(Slot::Any, RegState::Int)),
        (Instr::NewArray { dst, ty: INTS, capacity: r(0) }, mismatch(Slot::Int, node)),
        (
            Instr::CallMethod { selector: VISIT, args: [r(1)].into(), results: [].into() },
            mismatch(Slot::Any, RegState::Int),
        ),
        (
            Instr::Switch { value: Reg(0), first: 0, targets: [].into(), otherwise: Label(0) },
            mismatch(Slot::Int, node),
        ),
    ];
    accepts(&[lent(NODE), INT], &[add(r(1)), compare(Condition::RefEq, TEXT)]);
    for (instr, reason) in cases {
        refuses(&[lent(NODE), INT], &[instr], reason);
    }
}

#[test]
fn a_reference_keeps_its_type() {
    let text = RegState::Immortal(RefType::Exact(TypeId::STR));
    accepts(&[], &[store(ROOT, Operand::Null)]);
    refuses(&[], &[store(ROOT, TEXT)], mismatch(Slot::Ref(NODE), text));
    refuses(&[], &[call(LOOK, &[TEXT])], mismatch(Slot::Ref(NODE), text));
    refuses(&[lent(NODE)], &[Instr::Panic { message: r(0) }], mismatch(Slot::STR, borrowed(NODE)));
    refuses(&[lent(INTS)], &[load(1, first_of(0, NODES))], mismatch(Slot::Ref(NODES), borrowed(INTS)));
}

#[test]
fn two_types_meet_in_any_until_a_cast() {
    let meet = |other, then: &[Instr]| [&[maybe_jump(2), set(0, other)], then].concat();
    let any = RegState::Borrowed(RefType::Any, Loan::FRAME);
    accepts(&[lent(NODE)], &meet(Operand::Null, &[load(1, field(0, 2))]));
    refuses(&[lent(NODE)], &meet(TEXT, &[load(1, field(0, 2))]), mismatch(Slot::Ref(NODE), any));
    let cast = Instr::Cast { dst: Reg(0), src: Reg(0), ty: NODE };
    accepts(&[lent(NODE)], &meet(TEXT, &[cast, load(1, field(0, 2))]));
}

#[test]
fn a_refusal_shows_its_instruction() {
    let refusal = verify(with_code(&[own(NODE)], &[release(0), load(1, field(0, 2))])).unwrap_err();
    insta::assert_snapshot!(format!("{refusal:?}"), @r#"
    function 5 `f`, instruction 1: r0 is unset, consumed, or a borrow that has ended
    def f#6(own Instance)  ; registers 8, writes 0xffffffffffffffff
        release r0
      > r1 = load r0:Instance.2
        panic "text"
    "#);
}
