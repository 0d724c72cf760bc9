//! Blind changes: to a bundle's bytes, to one instruction, and to a module's tables.

use fastrand::Rng;
use zyn_bytecode::*;

use crate::corpus::{Corpus, any_kind, any_slot, any_type, pick, pick_mut};

const HEADER_BYTES: usize = 24;

/// Gives the header the checksum and the length of what follows it.
fn repair_header(bundle: &mut [u8]) {
    let (header, body) = bundle.split_at_mut(HEADER_BYTES);
    header[12..16].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
    header[16..].copy_from_slice(&(body.len() as u64).to_le_bytes());
}

fn nudge(byte: &mut u8, rng: &mut Rng) {
    *byte = match rng.u8(..5) {
        0 => byte.wrapping_add(1),
        1 => byte.wrapping_sub(1),
        2 => rng.u8(..32),
        3 => *byte ^ 1 << rng.u8(..8),
        _ => rng.u8(..),
    };
}

pub fn damage(mut bundle: Vec<u8>, rng: &mut Rng) -> Vec<u8> {
    for _ in 0..*pick(&[1, 1, 1, 2, 4], rng) {
        let (at, other) = (rng.usize(HEADER_BYTES..bundle.len()), rng.usize(HEADER_BYTES..bundle.len()));
        let length = rng.usize(1..12).min(bundle.len() - at.max(other));
        match rng.u8(..12) {
            0 => bundle.insert(at, rng.u8(..)),
            1 => _ = bundle.remove(at),
            2 => bundle[at..at + length].fill(0xff),
            3 => bundle.copy_within(other..other + length, at),
            _ => nudge(&mut bundle[at], rng),
        }
    }
    repair_header(&mut bundle);
    bundle
}

/// The instruction with one of its bytes changed, which reaches every field of every instruction.
pub fn tweaked(instr: Instr, rng: &mut Rng) -> Instr {
    // A module with one function, which is its last section and holds only `release r0`.
    let mut template =
        [&MAGIC[..], &[1], &[0; 15], &[1, 3, 0, 0, 0, 7, 10, 1, 0, 0, 0, 0, 0, 1, 4, 0, 0]].concat();
    repair_header(&mut template);
    let mut module = decode(&template).unwrap();
    module.functions[0].code[0] = instr.clone();
    let mut bundle = encode(&module);
    let at = rng.usize(template.len() - 3..bundle.len() - 1);
    nudge(&mut bundle[at], rng);
    repair_header(&mut bundle);
    decode(&bundle).ok().and_then(|mut module| module.functions.pop()?.code.pop()).unwrap_or(instr)
}

/// An instruction with the same operands that treats their counts otherwise.
fn cousin(instr: Instr, rng: &mut Rng) -> Instr {
    match instr {
        Instr::Move { dst, src: Operand::Reg(src) }
        | Instr::MakeUnique { dst, src: Operand::Reg(src) }
        | Instr::Borrow { dst, src }
        | Instr::Retain { dst, src }
        | Instr::Cast { dst, src, .. } => match rng.u8(..4) {
            0 => Instr::Move { dst, src: Operand::Reg(src) },
            1 => Instr::MakeUnique { dst, src: Operand::Reg(src) },
            2 => Instr::Borrow { dst, src },
            _ => Instr::Retain { dst, src },
        },
        Instr::Load { dst, place } | Instr::LoadUnique { dst, place } | Instr::Take { dst, place } => {
            match rng.u8(..3) {
                0 => Instr::Load { dst, place },
                1 => Instr::LoadUnique { dst, place },
                _ => Instr::Take { dst, place },
            }
        }
        other => tweaked(other, rng),
    }
}

/// The entry half of the time, since it is sure to run.
pub fn any_function(module: &Module, rng: &mut Rng) -> FunctionId {
    if rng.bool() { module.entry } else { FunctionId(rng.u32(..module.functions.len() as u32)) }
}

pub fn edit_code(module: &mut Module, rng: &mut Rng) {
    let function = any_function(module, rng);
    let code = &mut module.functions[function.index()].code;
    let (at, other) = (rng.usize(..code.len()), rng.usize(..code.len()));
    let near = (at + rng.usize(1..4)).min(code.len() - 1);
    let jump = |target| Instr::Jump { target: Label(target as u32) };
    match rng.u8(..10) {
        0 => code[at] = jump(at + 1),
        1 => code[at] = jump(other),
        2 => code[at] = code[other].clone(),
        3 | 4 => code.swap(at, near),
        5 | 6 => code[at] = cousin(code[at].clone(), rng),
        _ => code[at] = tweaked(code[at].clone(), rng),
    }
}

fn edit_signature(signature: &mut Signature, slot: Slot, rng: &mut Rng) -> Option<()> {
    let passing = *pick(&[Passing::Borrowed, Passing::Owned, Passing::Mutated], rng);
    match rng.u8(..3) {
        0 => pick_mut(&mut signature.params, rng)?.passing = passing,
        1 => pick_mut(&mut signature.params, rng)?.slot = slot,
        _ => *pick_mut(&mut signature.results, rng)? = slot,
    }
    Some(())
}

/// `None` if the table that it chose is empty.
fn try_edit_tables(module: &mut Module, corpus: &Corpus, rng: &mut Rng) -> Option<()> {
    let (slot, ty, function) = (any_slot(module, rng), any_type(module, rng), any_function(module, rng));
    match rng.u8(..14) {
        0 | 1 => module.types[ty.index()].kind = any_kind(rng),
        2 => *pick_mut(&mut module.types[ty.index()].slots, rng)? = slot,
        3 => pick_mut(&mut module.types[ty.index()].methods, rng)?.1 = function,
        4 => pick_mut(&mut module.types, rng)?.methods = module.types[ty.index()].methods.clone(),
        5 => *pick_mut(&mut module.globals, rng)? = slot,
        6 => *pick_mut(&mut module.constants, rng)? = Constant::Str("é\0𝄞-".repeat(rng.usize(..80))),
        7 => edit_signature(&mut module.functions[function.index()].signature, slot, rng)?,
        8 => edit_signature(&mut pick_mut(&mut module.imports, rng)?.signature, slot, rng)?,
        9 => edit_signature(&mut pick_mut(&mut module.selectors, rng)?.signature, slot, rng)?,
        10 => {
            let donor = corpus.any_module(rng);
            let other = rng.choice(&donor.imports)?;
            pick_mut(&mut module.imports, rng)?.symbol = other.symbol.clone();
        }
        11 => module.functions[function.index()].writes.0 &= rng.u64(..),
        12 => module.functions[function.index()].registers = *pick(&[300, 5000, MAX_REGISTERS], rng),
        _ => module.cleanup = rng.bool().then_some(function),
    }
    Some(())
}

pub fn edit_tables(module: &mut Module, corpus: &Corpus, rng: &mut Rng) {
    while try_edit_tables(module, corpus, rng).is_none() {}
}

/// Declares whatever writes the verifier misses, and no others, so that borrows are put to the test.
pub fn verify_with_repairs(mut module: Module) -> Result<VerifiedModule, VerifyError> {
    loop {
        let mut refusal = match verify(module) {
            Ok(verified) => return Ok(verified),
            Err(refusal) => refusal,
        };
        let Module { types, functions, selectors, .. } = &mut *refusal.module;
        match (refusal.item, refusal.reason) {
            (Item::Function(id), Reason::UndeclaredWrites(writes)) => functions[id.index()].writes |= writes,
            (Item::Type(id), Reason::MethodWrites(selector)) => {
                for (_, method) in types[id.index()].methods.iter().filter(|method| method.0 == selector) {
                    selectors[selector.index()].writes |=
                        functions.get(method.index()).map_or(Writes::NONE, |f| f.writes);
                }
            }
            _ => return Err(refusal),
        }
        module = *refusal.module;
    }
}
