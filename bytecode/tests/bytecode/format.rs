//! The bytes of a bundle.

use std::fmt::Write;

use zyn_bytecode::*;

use crate::sample::*;

const HEADER_BYTES: usize = 24;
/// The first section of a module whose entry is function 0.
const START: [u8; 5] = [1, 3, 0, 0, 0];

/// A bundle with a right header, whatever its sections are.
fn sealed(sections: &[&[u8]]) -> Vec<u8> {
    let body = sections.concat();
    let (checksum, length) = (crc32fast::hash(&body).to_le_bytes(), (body.len() as u64).to_le_bytes());
    [b"\x89ZBC\r\n\x1a\n\x01\0\0\0", &checksum[..], &length, &body].concat()
}

/// The sections of a module that has only one function, with these bytes as its one instruction.
fn with_instruction(bytes: &[u8]) -> Vec<u8> {
    sealed(&[&START, &[7, bytes.len() as u8 + 8, 1, 0, 0, 0, 0, 0, 1], bytes, &[0]])
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
}

/// Fields of one type get different values, so that a change of their order shows.
fn sample_instructions() -> Vec<Instr> {
    let (dst, array, ty, a, b) = (Reg(1), Reg(2), TypeId(3), r(4), r(5));
    let (condition, target, place) = (Condition::IntLt, Label(6), Place::Global(GlobalId(7)));
    let (args, results): (Box<[_]>, Box<[_]>) = ([a, b].into(), [dst].into());
    let operands = [Operand::Null, Operand::Int(-2), Operand::Float(1.5f64.to_bits()), TEXT, r(u32::MAX)];
    vec![
        set(1, a),
        borrow(1, 2),
        retain(1, 2),
        release(2),
        Instr::MakeUnique { dst, src: a },
        Instr::Cast { dst, src: array, ty },
        Instr::Int { op: IntOp::Mul, dst, a, b },
        Instr::Float { op: FloatOp::Div, dst, a, b },
        Instr::Unary { op: UnaryOp::Sqrt, dst, src: a },
        Instr::Compare { condition, dst, a, b },
        load(1, Place::Field { object: array, ty, slot: 4 }),
        store(Place::Element { array, index: a, ty, slot: 5 }, b),
        Instr::Take { dst, place },
        Instr::LoadUnique { dst, place },
        Instr::New { dst, ty, fields: operands.into() },
        Instr::NewArray { dst, ty, capacity: Operand::Int(i64::MIN) },
        Instr::Len { dst, array, ty },
        Instr::CheckIndex { array, index: a, ty },
        Instr::Push { array, ty, slots: args.clone() },
        Instr::Truncate { array, ty, len: a },
        jump(300),
        Instr::Branch { condition, a, b, target },
        Instr::Switch { value: array, first: -1, targets: [Label(7), Label(8)].into(), otherwise: target },
        Instr::Call { function: FunctionId(7), args: args.clone(), results: results.clone() },
        Instr::CallMethod { selector: SelectorId(7), args: args.clone(), results: results.clone() },
        Instr::CallImport { import: ImportId(7), args, results },
        leave(&[a, b]),
        Instr::Panic { message: a },
        Instr::PanicIf { condition, a, b, message: r(6) },
    ]
}

/// The lines of this snapshot are part of the format: they may be added to, but never changed.
#[test]
fn numbers_and_layouts_are_fixed() {
    let mut listing = String::new();
    let mut only = decode(&with_instruction(&[4, 0])).unwrap();
    for instr in sample_instructions() {
        only.functions[0].code = vec![instr.clone()];
        let bundle = encode(&only);
        assert_eq!(decode(&bundle).as_ref(), Ok(&only));
        writeln!(listing, "{}: {instr:?}", hex(&bundle[HEADER_BYTES + 14..bundle.len() - 1])).unwrap();
    }
    for (opcode, operands) in [(7, 3), (8, 3), (9, 2), (10, 3)] {
        for code in 0.. {
            let Ok(module) = decode(&with_instruction(&[vec![opcode, code], vec![0; operands]].concat()))
            else {
                break;
            };
            writeln!(listing, "{}: {:?}", hex(&[opcode, code]), module.functions[0].code[0]).unwrap();
        }
    }
    for (kind, module) in
        (0..).map_while(|kind| Some((kind, decode(&sealed(&[&START, &[2, 5, 1, 0, kind, 0, 0]])).ok()?)))
    {
        writeln!(listing, "{kind:02x}: {:?}", module.types[0].kind).unwrap();
    }
    for writes in [Writes::global(GlobalId(21)), Writes::field(TypeId(21), 6), Writes::elements(TypeId(21))] {
        writeln!(listing, "{writes:x?}").unwrap();
    }
    for line in encode(&Module { cleanup: Some(RESET), ..module() }).chunks(24) {
        writeln!(listing, "{}", hex(line)).unwrap();
    }
    insta::assert_snapshot!(listing);
}

#[test]
fn a_constant_object_is_its_type_length_and_slots() {
    let module = decode(&sealed(&[&START, &[6, 8, 1, 2, 3, 4, 2, 0, 1, 5]])).unwrap();
    assert_eq!(
        module.constants,
        [Constant::Object { ty: TypeId(3), len: 4, slots: vec![Operand::Null, Operand::Int(5)] }]
    );
}

#[test]
fn every_instruction_has_a_sample() {
    let sampled: Vec<u8> = sample_instructions().iter().map(Instr::opcode).collect();
    let is_known = |&opcode: &u8| {
        !matches!(
            decode(&with_instruction(&[opcode])),
            Err(DecodeError::NewerFeature { what: "instruction", .. })
        )
    };
    assert_eq!((0..128).filter(is_known).collect::<Vec<_>>(), sampled);
}

#[test]
fn every_prefix_is_truncated() {
    let bundle = encode(&module());
    assert_eq!(decode(&bundle), Ok(module()));
    for found in 0..bundle.len() {
        let expected = (found >= HEADER_BYTES).then_some(bundle.len() as u64);
        assert_eq!(decode(&bundle[..found]), Err(DecodeError::Truncated { found: found as u64, expected }));
    }
}

#[test]
fn every_flipped_bit_is_noticed() {
    let bundle = encode(&module());
    for bit in 0..bundle.len() * 8 {
        let mut damaged = bundle.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        match (bit, decode(&damaged)) {
            (..64, Err(DecodeError::NotABundle))
            | (65..96, Err(DecodeError::NewerVersion(_)))
            | (64 | 96.., Err(DecodeError::Damaged(_))) => {}
            (_, outcome) => panic!("bit {bit}: {outcome:?}"),
        }
    }
    assert!(matches!(decode(&[bundle, vec![0]].concat()), Err(DecodeError::Damaged(_))));
}

#[test]
fn an_unknown_number_asks_for_a_newer_release() {
    let cases = [
        (sealed(&[&[1, 3, 3, 0, 0]]), "memory strategy", 3),
        (sealed(&[&START, &[63, 0]]), "section", 63),
        (sealed(&[&START, &[5, 2, 1, 9]]), "kind of slot", 9),
        (with_instruction(&[0x80, 0x02]), "instruction", 256),
        (with_instruction(&[7, 100]), "integer operator", 100),
        (with_instruction(&[28, 7]), "kind of operand", 7),
    ];
    for (bundle, what, number) in cases {
        assert_eq!(decode(&bundle), Err(DecodeError::NewerFeature { what, number }));
    }
}

#[test]
fn an_unknown_optional_section_is_skipped() {
    let bundle = encode(&module());
    assert_eq!(decode(&sealed(&[&bundle[HEADER_BYTES..], &[100, 2, 0xff, 0xff], &[101, 0]])), Ok(module()));
}

#[test]
fn a_right_checksum_does_not_excuse_malformed_sections() {
    let vast = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f];
    let overrun = "a value runs past the end of its section";
    let cases = [
        (sealed(&[]), overrun),
        (sealed(&[&[5, 1, 0]]), "its first section is missing"),
        (sealed(&[&START, &START]), "its sections are out of order"),
        (sealed(&[&START, &[6, 1, 0], &[5, 1, 0]]), "its sections are out of order"),
        (sealed(&[&START, &[5, 2, 0, 0]]), "a section is longer than its content"),
        (sealed(&[&START, &[5], &vast]), overrun),
        (sealed(&[&START, &[7, 9], &vast]), overrun),
        (sealed(&[&START, &[8, 10, 1], &vast]), overrun),
        (sealed(&[&START, &[8, 3, 1, 1, 0xff]]), "a text is not UTF-8"),
        (sealed(&[&[1, 3, 0, 0, 2]]), "a number is out of range"),
        (with_instruction(&[&[4], &vast[..]].concat()), "a number is out of range"),
        (with_instruction(&[&[28], &vast[..]].concat()), "a number is out of range"),
    ];
    for (bundle, how) in cases {
        assert_eq!(decode(&bundle), Err(DecodeError::Damaged(how)), "{}", hex(&bundle[HEADER_BYTES..]));
    }
}
