//! What a module declares.

use zyn_bytecode::*;

use crate::sample::*;

fn changed(change: impl FnOnce(&mut Module)) -> Result<(), (Item, Reason)> {
    let mut module = module();
    change(&mut module);
    verify(module).map(drop).map_err(|refusal| {
        assert_eq!(refusal.instruction, None, "{refusal:?}");
        (refusal.item, refusal.reason)
    })
}

#[test]
fn every_index_is_in_its_table() {
    let (ty, function) = (TypeId(6), FunctionId(5));
    let no_type = |item| Err((item, Reason::Missing(Item::Type(ty))));
    assert_eq!(changed(|_| {}), Ok(()));
    assert_eq!(changed(|m| m.types[2].slots[0] = Slot::Ref(ty)), no_type(Item::Type(NODES)));
    assert_eq!(changed(|m| m.globals[0] = Slot::Ref(ty)), no_type(Item::Global(GlobalId(0))));
    assert_eq!(changed(|m| m.constants[1] = Constant::Unit(ty)), no_type(Item::Constant(ConstantId(1))));
    assert_eq!(changed(|m| m.imports[0].signature.params[1] = lent(ty)), no_type(Item::Import(EDIT)));
    assert_eq!(
        changed(|m| m.functions[4].signature.results[1] = Slot::Ref(ty)),
        no_type(Item::Function(PAIR))
    );

    let no_function = Reason::Missing(Item::Function(function));
    assert_eq!(changed(|m| m.entry = function), Err((Item::Function(function), no_function)));
    assert_eq!(changed(|m| m.cleanup = Some(function)), Err((Item::Function(function), no_function)));
    assert_eq!(changed(|m| m.types[1].methods[0].1 = function), Err((Item::Type(NODE), no_function)));
    assert_eq!(
        changed(|m| m.selectors.clear()),
        Err((Item::Type(NODE), Reason::Missing(Item::Selector(VISIT))))
    );

    let no_text = Err((Item::Site(SiteId(1)), Reason::Missing(Item::Text(TextId(1)))));
    assert_eq!(changed(|m| m.sites[1].file = TextId(1)), no_text);
    assert_eq!(changed(|m| m.sites[1].function = TextId(1)), no_text);
    assert_eq!(
        changed(|m| m.sites.truncate(1)),
        Err((Item::Function(ENTRY), Reason::Missing(Item::Site(SiteId(1)))))
    );
}

#[test]
fn the_first_type_is_the_only_string() {
    assert_eq!(changed(|m| m.types.clear()), Err((Item::Type(TypeId::STR), Reason::StrType)));
    assert_eq!(
        changed(|m| m.types[0].kind = ObjectKind::Bytes),
        Err((Item::Type(TypeId::STR), Reason::StrType))
    );
    assert_eq!(changed(|m| m.types[3].kind = ObjectKind::Str), Err((Item::Type(INTS), Reason::StrType)));
}

#[test]
fn slots_suit_the_kind() {
    let with = |kind, slots: &[Slot]| changed(|m| m.types[3] = object_type(kind, slots));
    let unsuited = Err((Item::Type(INTS), Reason::SlotShape));
    assert_eq!(with(ObjectKind::Bytes, &[Slot::Int]), Ok(()));
    assert_eq!(with(ObjectKind::Bytes, &[Slot::Any]), unsuited);
    assert_eq!(with(ObjectKind::Bytes, &[Slot::Int; 2]), unsuited);
    assert_eq!(with(ObjectKind::Map, &[Slot::Int]), Ok(()));
    assert_eq!(with(ObjectKind::Map, &[Slot::STR]), unsuited);
    assert_eq!(with(ObjectKind::Map, &[]), unsuited);
    assert_eq!(with(ObjectKind::Array, &[]), Ok(()));
    assert_eq!(changed(|m| m.types[0].slots.clear()), Err((Item::Type(TypeId::STR), Reason::SlotShape)));
}

#[test]
fn slots_and_registers_are_limited() {
    let slots = |count| vec![Slot::Int; count];
    assert_eq!(changed(|m| m.types[3].slots = slots(MAX_SLOTS)), Ok(()));
    assert_eq!(
        changed(|m| m.types[3].slots = slots(MAX_SLOTS + 1)),
        Err((Item::Type(INTS), Reason::TooManySlots))
    );
    let too_many = Err((Item::Import(EDIT), Reason::TooManySlots));
    assert_eq!(changed(|m| m.imports[0].signature.results = slots(MAX_SLOTS + 1)), too_many);
    assert_eq!(changed(|m| m.imports[0].signature.params = vec![INT; MAX_SLOTS + 1]), too_many);

    let registers = |count| changed(|m| m.functions[2].registers = count);
    assert_eq!((registers(2), registers(MAX_REGISTERS)), (Ok(()), Ok(())));
    assert_eq!(registers(1), Err((Item::Function(EAT), Reason::NoRegister(Reg(1)))));
    assert_eq!(registers(MAX_REGISTERS + 1), Err((Item::Function(EAT), Reason::TooManyRegisters)));
}

#[test]
fn only_an_import_mutates_and_only_a_collection() {
    let imported = |param| changed(|m| m.imports[0].signature.params[0] = param);
    assert_eq!((imported(mutated(INTS)), imported(mutated(TABLE))), (Ok(()), Ok(())));
    let any = Param { slot: Slot::Any, passing: Passing::Mutated };
    for param in [mutated(TypeId::STR), mutated(NODE), any, Param { passing: Passing::Owned, ..INT }] {
        assert_eq!(imported(param), Err((Item::Import(EDIT), Reason::Passing)), "{param:?}");
    }
    let in_function = changed(|m| m.functions[3].signature.params[0] = mutated(NODES));
    assert_eq!(in_function, Err((Item::Function(RESET), Reason::Passing)));
    let in_selector = changed(|m| {
        m.types[1].methods.clear();
        m.selectors[0].signature.params.push(mutated(NODES));
    });
    assert_eq!(in_selector, Err((Item::Selector(VISIT), Reason::Passing)));
}

#[test]
fn a_method_keeps_to_its_selector() {
    let with = |params: &[Param]| changed(|m| m.functions[1].signature.params = params.into());
    let mismatch = |ty| Err((Item::Type(ty), Reason::MethodSignature(VISIT)));
    assert_eq!(with(&[Param { slot: Slot::Any, ..lent(NODE) }]), Ok(()));
    for params in [&[][..], &[own(NODE)], &[lent(UNIT)], &[INT], &[lent(NODE), INT]] {
        assert_eq!(with(params), mismatch(NODE), "{params:?}");
    }
    assert_eq!(changed(|m| m.selectors[0].signature.results.push(Slot::Int)), mismatch(NODE));
    // The method has already passed for another type.
    assert_eq!(changed(|m| m.types[4].methods.push((VISIT, LOOK))), mismatch(UNIT));

    let twice = changed(|m| m.types[1].methods.push((VISIT, RESET)));
    assert_eq!(twice, Err((Item::Type(NODE), Reason::DuplicateMethod(VISIT))));
    assert_eq!(changed(|m| m.types[1].methods[0].1 = RESET), Ok(()));
    let writes_more = changed(|m| m.functions[1].writes = Writes::elements(NODES));
    assert_eq!(writes_more, Err((Item::Type(NODE), Reason::MethodWrites(VISIT))));
}

#[test]
fn a_constant_object_has_nothing_to_change_or_destroy() {
    let refusal = Err((Item::Constant(ConstantId(1)), Reason::UnitConstant));
    assert_eq!(changed(|m| m.types[4].slots.push(Slot::Int)), refusal);
    for kind in [ObjectKind::Instance, ObjectKind::Finalized, ObjectKind::Array] {
        assert_eq!(changed(|m| m.types[4].kind = kind), refusal, "{kind:?}");
    }
}

#[test]
fn a_constant_is_filled_with_earlier_ones_that_fit() {
    let with = |ty, len, slots: &[Operand]| {
        changed(|m| m.constants.push(Constant::Object { ty, len, slots: slots.into() }))
    };
    let (float, itself) = (Operand::Float(0), Operand::Constant(ConstantId(2)));
    assert_eq!(with(TABLE, 2, &[ZERO, TEXT, float, ZERO, Operand::Null, float]), Ok(()));
    assert_eq!(with(UNIT, 1, &[]), Ok(()));
    let cases: [(_, _, &[_]); 10] = [
        (TABLE, 1, &[ZERO, itself, float]),
        (TABLE, 1, &[ZERO, ZERO, float]),
        (TABLE, 1, &[ZERO, TEXT, ZERO]),
        (NODES, 1, &[TEXT]),
        (INTS, 1, &[Operand::Null]),
        (INTS, 1, &[r(0)]),
        (INTS, u32::MAX, &[ZERO]),
        (UNIT, 0, &[]),
        (TypeId::STR, 1, &[Operand::Int(0xff)]),
        (NODE, 1, &[Operand::Null, TEXT, ZERO]),
    ];
    for (ty, len, slots) in cases {
        assert_eq!(
            with(ty, len, slots),
            Err((Item::Constant(ConstantId(2)), Reason::ObjectConstant)),
            "{slots:?}"
        );
    }
}

#[test]
fn sites_are_in_order() {
    assert_eq!(
        changed(|m| m.sites[1].caller = Some(SiteId(1))),
        Err((Item::Site(SiteId(1)), Reason::CallerOrder))
    );
    let at =
        |indexes: &[u32]| changed(|m| m.functions[2].sites.extend(indexes.iter().map(|&at| (at, SiteId(0)))));
    assert_eq!(at(&[0, 1]), Ok(()));
    for indexes in [&[1, 0][..], &[0, 0], &[2]] {
        assert_eq!(at(indexes), Err((Item::Function(EAT), Reason::SiteOrder)), "{indexes:?}");
    }
}

#[test]
fn the_entry_and_the_cleanup_take_nothing() {
    assert_eq!(changed(|m| m.entry = PAIR), Err((Item::Function(PAIR), Reason::EntrySignature)));
    let with_param = changed(|m| m.functions[0].signature.params.push(INT));
    assert_eq!(with_param, Err((Item::Function(ENTRY), Reason::EntrySignature)));
    assert_eq!(changed(|m| m.cleanup = Some(RESET)), Err((Item::Function(RESET), Reason::CleanupSignature)));
    assert_eq!(changed(|m| m.cleanup = Some(ENTRY)), Err((Item::Function(ENTRY), Reason::CleanupSignature)));
    let without_param = changed(|m| {
        m.functions[3].signature.params.clear();
        m.cleanup = Some(RESET);
    });
    assert_eq!(without_param, Ok(()));
}

#[test]
fn a_function_has_code() {
    assert_eq!(changed(|m| m.functions[1].code.clear()), Err((Item::Function(LOOK), Reason::FallsOffEnd)));
}
