//! The changes that the analysis allows.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Function, Inst, InstBuilder, InstructionData, Opcode, Value};

use super::interval::Interval;

#[derive(Clone, Copy)]
pub enum Rewrite {
    Remove,
    /// A branch always goes to the target at this position.
    Jump(usize),
    /// Checked arithmetic wraps instead. Its check, which is the next instruction, goes or becomes a test of
    /// the sign: Cranelift takes two more instructions to test the overflow flag.
    Wrap {
        tests_sign: bool,
    },
    /// A division or a remainder has no negative operand.
    Unsigned(Divisor),
}

#[derive(Clone, Copy)]
pub enum Divisor {
    Constant(u64),
    /// Both operands fit in half a word, which divides faster.
    Narrow,
    Wide,
}

impl Rewrite {
    pub fn for_checked(exact: Interval) -> Option<Rewrite> {
        let wraps_once = exact.low >= 0 && exact.high <= u64::MAX.into();
        (exact.fits() || wraps_once).then_some(Rewrite::Wrap { tests_sign: !exact.fits() })
    }

    pub fn for_division([dividend, divisor]: [Interval; 2]) -> Option<Rewrite> {
        (dividend.low >= 0 && divisor.low >= 0).then(|| {
            Rewrite::Unsigned(match divisor.constant() {
                Some(constant @ 1..) => Divisor::Constant(constant as u64),
                _ if dividend.join(divisor).high <= u32::MAX.into() => Divisor::Narrow,
                _ => Divisor::Wide,
            })
        })
    }

    pub fn apply(self, func: &mut Function, inst: Inst) {
        match self {
            Rewrite::Remove => func.layout.remove_inst(inst),
            Rewrite::Jump(position) => {
                if let InstructionData::Brif { blocks, .. } = func.dfg.insts[inst] {
                    func.dfg.insts[inst] =
                        InstructionData::Jump { opcode: Opcode::Jump, destination: blocks[position] };
                }
            }
            Rewrite::Wrap { tests_sign } => replace(func, inst, |cursor, opcode, a, b| {
                let result = match opcode {
                    Opcode::SaddOverflow => cursor.ins().iadd(a, b),
                    Opcode::SsubOverflow => cursor.ins().isub(a, b),
                    _ => cursor.ins().imul(a, b),
                };
                let check = cursor.func.layout.next_inst(inst).expect("a check follows");
                if tests_sign {
                    let has_wrapped = cursor.ins().icmp_imm_s(IntCC::SignedLessThan, result, 0);
                    cursor.func.dfg.inst_args_mut(check)[0] = has_wrapped;
                } else {
                    cursor.func.layout.remove_inst(check);
                }
                result
            }),
            Rewrite::Unsigned(divisor) => replace(func, inst, |cursor, opcode, a, b| {
                divide(cursor, a, b, divisor, opcode == Opcode::Srem)
            }),
        }
    }
}

/// Replaces an instruction that has two operands.
fn replace(
    func: &mut Function,
    inst: Inst,
    build: impl FnOnce(&mut FuncCursor, Opcode, Value, Value) -> Value,
) {
    let (opcode, old) = (func.dfg.insts[inst].opcode(), func.dfg.first_result(inst));
    let [a, b] = [0, 1].map(|position| func.dfg.inst_args(inst)[position]);
    let new = build(&mut FuncCursor::new(func).at_inst(inst), opcode, a, b);
    func.dfg.clear_results(inst);
    func.dfg.change_to_alias(old, new);
    func.layout.remove_inst(inst);
}

fn divide(cursor: &mut FuncCursor, a: Value, b: Value, divisor: Divisor, gives_remainder: bool) -> Value {
    let plain = |cursor: &mut FuncCursor, a, b| {
        if gives_remainder { cursor.ins().urem(a, b) } else { cursor.ins().udiv(a, b) }
    };
    match divisor {
        Divisor::Wide => plain(cursor, a, b),
        Divisor::Narrow => {
            let [a, b] = [a, b].map(|operand| cursor.ins().ireduce(I32, operand));
            let result = plain(cursor, a, b);
            cursor.ins().uextend(I64, result)
        }
        Divisor::Constant(constant) if constant.is_power_of_two() => match gives_remainder {
            true => cursor.ins().band_imm_s(a, constant as i64 - 1),
            false => cursor.ins().ushr_imm_u(a, i64::from(constant.ilog2())),
        },
        Divisor::Constant(constant) => {
            let factor = cursor.ins().iconst(I64, reciprocal(constant) as i64);
            let product = cursor.ins().umulhi(a, factor);
            let quotient = cursor.ins().ushr_imm_u(product, i64::from(constant.ilog2()));
            if !gives_remainder {
                return quotient;
            }
            let taken = cursor.ins().imul_imm_s(quotient, constant as i64);
            cursor.ins().isub(a, taken)
        }
    }
}

/// The multiplier that divides by a number which is no power of two. For a dividend of 63 bits it fits in a
/// word, so it needs none of the corrections of Cranelift's general sequences.
fn reciprocal(divisor: u64) -> u64 {
    ((1u128 << (64 + divisor.ilog2())) / u128::from(divisor) + 1) as u64
}

#[test]
fn a_reciprocal_divides_exactly() {
    const MOST: u64 = i64::MAX as u64;
    let near_powers = (2..63).flat_map(|bits| [(1 << bits) - 1, (1 << bits) + 1, 3 << (bits - 1)]);
    for divisor in (3..2000).chain(near_powers).chain([MOST]).filter(|divisor| !divisor.is_power_of_two()) {
        let last_multiple = MOST - MOST % divisor;
        for dividend in [0, divisor - 1, divisor, last_multiple - 1, last_multiple, MOST] {
            let product = u128::from(dividend) * u128::from(reciprocal(divisor));
            assert_eq!(
                (product >> (64 + divisor.ilog2())) as u64,
                dividend / divisor,
                "{dividend} / {divisor}"
            );
        }
    }
}
