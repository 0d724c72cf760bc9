//! Modules built to make the verifier or the disassembler take time or memory beyond their size.

use zyn_bytecode::*;

use crate::sample::*;

fn in_large_frame(params: &[Param], code: &[Instr]) -> Module {
    let mut module = with_code(params, code);
    module.functions[SUBJECT.index()].registers = MAX_REGISTERS;
    module
}

/// Each pass over the loop carries a change of type one register further.
fn shift_register(length: u32) -> Module {
    let mut code: Vec<_> = (0..=length).map(|reg| set(reg, Operand::Null)).collect();
    code.extend((0..length).map(|reg| set(reg, r(reg + 1))));
    code.extend([set(length, TEXT), maybe_jump(length + 1)]);
    in_large_frame(&[], &code)
}

#[test]
fn a_loop_that_settles_too_slowly_is_refused() {
    verify(shift_register(300)).unwrap();
    assert_eq!(fault_in(shift_register(20_000)).1, Reason::TooComplex);
}

#[test]
fn many_branches_among_many_live_registers_are_accepted() {
    let count = 20_000;
    let mut code: Vec<_> = (1..=count).map(|reg| retain(reg, 0)).collect();
    for reg in 1..=count {
        code.extend([maybe_jump(code.len() as u32 + 3), release(reg), set(reg, Operand::Null)]);
    }
    let module = verify(in_large_frame(&[lent(NODE)], &code)).unwrap();
    assert_eq!(module.owned_at(SUBJECT, code.len() as u32).len(), count as usize);
}

#[test]
fn many_functions_with_large_frames_are_accepted() {
    let mut module = in_large_frame(&[], &[set(MAX_REGISTERS - 1, ZERO)]);
    module.functions.extend(vec![module.functions[SUBJECT.index()].clone(); 50_000]);
    verify(module).unwrap();
}

/// Every leaf of the verifier's tree seems to hold a borrow from each register that is consumed.
#[test]
fn work_is_limited_within_one_instruction() {
    let with_digits = |digits: [u32; 3]| digits.iter().fold(0, |number, digit| number << 5 | (digit + 1));
    let lenders = (0..16).map(|digit| with_digits([digit; 3]));
    let consumed: Vec<_> = (0..16 * 16 * 16)
        .map(|number| with_digits([number >> 8, (number >> 4) & 15, number & 15]))
        .filter(|&reg| lenders.clone().all(|lender| lender != reg))
        .collect();
    let mut code: Vec<_> = lenders.clone().chain(consumed.clone()).map(|reg| retain(reg, 0)).collect();
    code.extend((2 << 15..3 << 15).zip(lenders.cycle()).map(|(reg, lender)| borrow(reg, lender)));
    code.push(Instr::New {
        dst: Reg(1),
        ty: TypeId(6),
        fields: consumed.iter().map(|&reg| r(reg)).collect(),
    });

    let mut module = in_large_frame(&[lent(NODE)], &code);
    module.types.push(object_type(ObjectKind::Record, &vec![Slot::Any; consumed.len()]));
    assert_eq!(fault_in(module), (code.len() as u32 - 1, Reason::TooComplex));
}

#[test]
fn a_listing_repeats_no_long_name_and_no_control_character() {
    let mut module = with_code(&[], &vec![call(LOOK, &[Operand::Null]); 1000]);
    module.functions[LOOK.index()].name = "\x1b[2J".repeat(100_000);
    let listing = disassemble(&module);
    assert!(listing.len() < encode(&module).len() && !listing.contains('\x1b'));
}

#[test]
fn a_listing_finds_the_line_behind_a_long_chain_of_hidden_sites() {
    let length = 100_000;
    let mut module = with_code(&[], &vec![set(0, ZERO); length as usize]);
    let hidden = module.sites[1];
    module.sites.extend((1..length).map(|caller| Site { caller: Some(SiteId(caller)), ..hidden }));
    module.functions[SUBJECT.index()].sites = (0..length).map(|index| (index, SiteId(length))).collect();
    assert_eq!(disassemble_function(&module, SUBJECT).matches("; main.zyn:1").count(), 1);
}
