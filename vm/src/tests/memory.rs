//! Objects, arrays, globals and their counts.

use super::program::*;

#[test]
fn fields_and_globals_own_their_references() {
    let mut program = Program::new();
    let leaf = program.ty(ObjectKind::Record, &[Slot::Int]);
    let pair = program.ty(ObjectKind::Instance, &[Slot::Float, Slot::Ref(leaf)]);
    let global = program.global(Slot::Ref(leaf));
    let run = program.run([
        set(0, Int(7)),
        new(0, leaf, &[r(0)]),
        retain(1, 0),
        new(1, pair, &[float(1.5), r(1)]),
        note_object(1),
        store(global, r(0)),
        new(0, leaf, &[Int(8)]),
        store(field(1, pair, 1), r(0)),
        store(field(1, pair, 0), float(2.5)),
        note_object(1),
        load(2, global),
        Instr::Borrow { dst: Reg(3), src: Reg(2) },
        note_object(3),
        Instr::Take { dst: Reg(0), place: field(1, pair, 1) },
        note_object(1),
        release(1),
        store(global, r(0)),
    ]);
    assert_eq!(run.notes(), "[1.5 [7]*2] [2.5 [8]] [7] [2.5 null]");
}

#[test]
fn only_a_shared_value_is_copied() {
    for (kind, expected) in
        [(ObjectKind::Record, "0 [1 []*2] [2 []*2]"), (ObjectKind::Instance, "1 [2 []]*2 [2 []]*2")]
    {
        let mut program = Program::new();
        let leaf = program.ty(ObjectKind::Record, &[]);
        let ty = program.ty(kind, &[Slot::Int, Slot::Ref(leaf)]);
        let run = program.run([
            new(0, leaf, &[]),
            new(0, ty, &[Int(1), r(0)]),
            Instr::MakeUnique { dst: Reg(0), src: r(0) },
            retain(1, 0),
            Instr::MakeUnique { dst: Reg(2), src: r(1) },
            store(field(2, ty, 0), Int(2)),
            Instr::Compare { condition: Condition::RefEq, dst: Reg(3), a: r(0), b: r(2) },
            note_int(3),
            note_object(0),
            note_object(2),
            release(0),
            release(2),
        ]);
        assert_eq!(run.notes(), expected);
    }
}

#[test]
fn a_place_is_made_unique_where_it_lies() {
    for kind in [ObjectKind::Array, ObjectKind::Bytes, ObjectKind::Map] {
        let mut program = Program::new();
        let ty = program.ty(kind, &[Slot::Int]);
        let global = program.global(Slot::Ref(ty));
        let run = program.run([
            new_array(0, ty, 0),
            push(0, ty, &[Int(1)]),
            retain(1, 0),
            store(global, r(1)),
            Instr::LoadUnique { dst: Reg(1), place: global },
            push(1, ty, &[Int(2)]),
            load(1, global),
            note_object(0),
            note_object(1),
            release(0),
        ]);
        assert_eq!(run.notes(), "[1] [1 2]");
    }
}

#[test]
fn constants_and_null_have_no_counts() {
    let mut program = Program::new();
    let text = program.constant(Constant::Str("hé".into()));
    let run = program.run([
        set(0, text),
        retain(1, 0),
        release(1),
        release(0),
        Instr::Len { dst: Reg(1), array: Reg(0), ty: TypeId::STR },
        load(2, element(0, Int(1), TypeId::STR, 0)),
        note_int(1),
        note_int(2),
        Instr::MakeUnique { dst: Reg(1), src: text },
        note_object(0),
        note_object(1),
        release(1),
        Instr::MakeUnique { dst: Reg(1), src: Null },
        retain(2, 1),
        note_object(2),
        release(1),
        release(2),
    ]);
    assert_eq!(run.notes(), "3 195 [104 195 169]*0 [104 195 169] null");
}

#[test]
fn arrays_of_every_stride_grow_and_shrink() {
    for (kind, width) in
        [(ObjectKind::Bytes, 1), (ObjectKind::Array, 1), (ObjectKind::Array, 3), (ObjectKind::Map, 2)]
    {
        let mut program = Program::new();
        let ty = program.ty(kind, &vec![Slot::Int; width]);
        let truncate = |len| Instr::Truncate { array: Reg(0), ty, len: Int(len) };
        let run = program.run([
            new_array(0, ty, 2),
            set(1, Int(0)),
            push(0, ty, &vec![r(1); width]),
            int(IntOp::Add, 1, r(1), Int(1)),
            branch(Condition::IntLt, r(1), Int(1000), 2),
            truncate(-1),
            truncate(1001),
            load(1, element(0, Int(999), ty, width as u32 - 1)),
            note_int(1),
            truncate(2),
            store(element(0, Int(1), ty, 0), Int(9)),
            note_object(0),
            release(0),
        ]);
        let expected = match width {
            _ if kind == ObjectKind::Bytes => "231 [0 9]",
            1 => "999 [0 9]",
            2 => "999 [0 0 9 1]",
            _ => "999 [0 0 0 9 1 1]",
        };
        assert_eq!(run.notes(), expected);
    }
}

#[test]
fn elements_without_slots_are_only_counted() {
    let mut program = Program::new();
    let ty = program.ty(ObjectKind::Array, &[]);
    let check = |index| Instr::CheckIndex { array: Reg(0), index: Int(index), ty };
    let run = program.run([new_array(0, ty, 0), push(0, ty, &[]), check(0), check(1), release(0)]);
    assert_eq!(run.panics(), ["index 1 is out of range for length 1 @ f0:3"]);
}

#[test]
fn an_element_is_located_again_when_it_may_have_moved() {
    let mut program = Program::new();
    let ty = program.ty(ObjectKind::Array, &[Slot::Int]);
    let at = element(0, r(1), ty, 0);
    let run = program.run([
        new_array(0, ty, 1),
        Instr::Borrow { dst: Reg(3), src: Reg(0) },
        push(0, ty, &[Int(1)]),
        set(1, Int(0)),
        load(2, at),
        push(3, ty, &[Int(0)]),
        store(at, Int(1)),
        load(1, at),
        store(at, Int(5)),
        retain(4, 0),
        Instr::MakeUnique { dst: Reg(0), src: r(0) },
        store(at, Int(6)),
        note_object(4),
        note_object(0),
        load(2, at),
        Instr::Truncate { array: Reg(0), ty, len: Int(1) },
        load(2, at),
        release(0),
        release(4),
    ]);
    assert_eq!(run.notes, "[1 5] [1 6]");
    assert_eq!(run.panics(), ["index 1 is out of range for length 1 @ f0:16"]);
}

#[test]
fn a_large_object_keeps_every_field() {
    let mut program = Program::new();
    let ty = program.ty(ObjectKind::Record, &[Slot::Int; 1000]);
    let fields: Vec<_> = (0..1000).map(Int).collect();
    let run = program.run([new(0, ty, &fields), load(1, field(0, ty, 999)), note_int(1), release(0)]);
    assert_eq!(run.notes(), "999");
}

#[test]
fn a_long_list_is_freed() {
    let mut program = Program::new();
    let link = program.ty(ObjectKind::Record, &[Slot::Any]);
    let links = program.ty(ObjectKind::Array, &[Slot::Ref(link)]);
    let run = program.run([
        set(0, Null),
        set(1, Int(0)),
        new_array(2, links, 1),
        push(2, links, &[r(0)]),
        new(0, link, &[r(2)]),
        int(IntOp::Add, 1, r(1), Int(1)),
        branch(Condition::IntLt, r(1), Int(200_000), 2),
        release(0),
        note_int(1),
    ]);
    assert_eq!(run.notes(), "200000");
}
