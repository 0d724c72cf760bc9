//! Arithmetic and tests. Each gives exactly what `zyn_bytecode`'s operators give.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};
use zyn_bytecode::{Condition, FloatOp, IntOp, Operand, UnaryOp};
use zyn_native::abi::Helper;
use zyn_runtime::Failure;

use super::Lowering;

/// Every float of at least this size is whole.
const ALL_WHOLE: f64 = (1u64 << 52) as f64;

impl Lowering<'_> {
    pub(super) fn int(&mut self, op: IntOp, a: Operand, b: Operand) -> Value {
        let can_fault = op.can_fault(if let Operand::Int(b) = b { Some(b) } else { None });
        let (a, b) = (self.operand(a), self.operand(b));
        match op {
            IntOp::Div | IntOp::Rem if can_fault => {
                self.fail_when(b, IntCC::Equal, 0, Failure::DivisionByZero);
                let is_least = self.b.ins().icmp_imm_s(IntCC::Equal, a, i64::MIN);
                let negates = self.b.ins().icmp_imm_s(IntCC::Equal, b, -1);
                let overflows = self.b.ins().band(is_least, negates);
                self.fail_if(overflows, Failure::Overflow, &[]);
            }
            IntOp::Shl | IntOp::Shr if can_fault => {
                self.fail_when(b, IntCC::UnsignedGreaterThanOrEqual, 64, Failure::ShiftCount);
            }
            _ => {}
        }
        let ins = self.b.ins();
        let (result, overflows) = match op {
            IntOp::Add => ins.sadd_overflow(a, b),
            IntOp::Sub => ins.ssub_overflow(a, b),
            IntOp::Mul => ins.smul_overflow(a, b),
            IntOp::Div => return ins.sdiv(a, b),
            IntOp::Rem => return ins.srem(a, b),
            IntOp::Shl => return ins.ishl(a, b),
            IntOp::Shr => return ins.sshr(a, b),
            IntOp::WrappingAdd => return ins.iadd(a, b),
            IntOp::WrappingSub => return ins.isub(a, b),
            IntOp::WrappingMul => return ins.imul(a, b),
            IntOp::And => return ins.band(a, b),
            IntOp::Or => return ins.bor(a, b),
            IntOp::Xor => return ins.bxor(a, b),
            IntOp::Min => return ins.smin(a, b),
            IntOp::Max => return ins.smax(a, b),
        };
        self.fail_if(overflows, Failure::Overflow, &[]);
        result
    }

    pub(super) fn float(&mut self, op: FloatOp, a: Operand, b: Operand) -> Value {
        let (a, b) = (self.operand(a), self.operand(b));
        match op {
            FloatOp::Add => self.b.ins().fadd(a, b),
            FloatOp::Sub => self.b.ins().fsub(a, b),
            FloatOp::Mul => self.b.ins().fmul(a, b),
            FloatOp::Div => self.b.ins().fdiv(a, b),
            FloatOp::Rem => {
                let bits = [a, b].map(|float| self.b.ins().bitcast(I64, MemFlagsData::new(), float));
                let result = self.call_helper(Helper::Remainder, &bits);
                self.b.ins().bitcast(F64, MemFlagsData::new(), result)
            }
        }
    }

    pub(super) fn unary(&mut self, op: UnaryOp, src: Operand) -> Value {
        let value = self.operand(src);
        match op {
            UnaryOp::IntNeg | UnaryOp::IntAbs => {
                self.fail_when(value, IntCC::Equal, i64::MIN, Failure::Overflow)
            }
            UnaryOp::CheckByte => {
                self.fail_when(value, IntCC::UnsignedGreaterThanOrEqual, 256, Failure::Overflow)
            }
            _ => {}
        }
        match op {
            UnaryOp::IntNeg => self.b.ins().ineg(value),
            UnaryOp::IntAbs => self.b.ins().iabs(value),
            UnaryOp::CountOnes => self.b.ins().popcnt(value),
            UnaryOp::CheckByte => value,
            UnaryOp::IntToFloat => self.b.ins().fcvt_from_sint(F64, value),
            UnaryOp::FloatToInt => self.b.ins().fcvt_to_sint_sat(I64, value),
            UnaryOp::FloatNeg => self.b.ins().fneg(value),
            UnaryOp::FloatAbs => self.b.ins().fabs(value),
            UnaryOp::Sqrt => self.b.ins().sqrt(value),
            UnaryOp::Floor if self.unit.rounds => self.b.ins().floor(value),
            UnaryOp::Ceil if self.unit.rounds => self.b.ins().ceil(value),
            UnaryOp::Floor => self.round(value, FloatCC::GreaterThan, -1.0),
            UnaryOp::Ceil => self.round(value, FloatCC::LessThan, 1.0),
        }
    }

    /// Rounds without the library call that Cranelift would make. Adding `ALL_WHOLE` and taking it away
    /// gives the nearest whole number, which needs the step if it compares with the value as `overshot`.
    fn round(&mut self, value: Value, overshot: FloatCC, step: f64) -> Value {
        let [bound, step] = [ALL_WHOLE, step].map(|constant| self.b.ins().f64const(constant));
        let shift = self.b.ins().fcopysign(bound, value);
        let shifted = self.b.ins().fadd(value, shift);
        let nearest = self.b.ins().fsub(shifted, shift);
        let is_past = self.b.ins().fcmp(overshot, nearest, value);
        // Arithmetic, since selecting a float would be a branch that is taken half of the time.
        let steps = self.b.ins().uextend(I64, is_past);
        let steps = self.b.ins().fcvt_from_sint(F64, steps);
        let correction = self.b.ins().fmul(steps, step);
        let rounded = self.b.ins().fadd(nearest, correction);
        let rounded = self.b.ins().fcopysign(rounded, value);
        let size = self.b.ins().fabs(value);
        let has_fraction = self.b.ins().fcmp(FloatCC::LessThan, size, bound);
        self.b.ins().select(has_fraction, rounded, value)
    }

    pub(super) fn test(&mut self, condition: Condition, a: Operand, b: Operand) -> Value {
        let (a, b) = (self.operand(a), self.operand(b));
        let ins = self.b.ins();
        match condition {
            Condition::IntEq | Condition::RefEq => ins.icmp(IntCC::Equal, a, b),
            Condition::IntNe | Condition::RefNe => ins.icmp(IntCC::NotEqual, a, b),
            Condition::IntLt => ins.icmp(IntCC::SignedLessThan, a, b),
            Condition::IntLe => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
            Condition::FloatEq => ins.fcmp(FloatCC::Equal, a, b),
            Condition::FloatNe => ins.fcmp(FloatCC::NotEqual, a, b),
            Condition::FloatLt => ins.fcmp(FloatCC::LessThan, a, b),
            Condition::FloatLe => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
            Condition::FloatNotLt => ins.fcmp(FloatCC::UnorderedOrGreaterThanOrEqual, a, b),
            Condition::FloatNotLe => ins.fcmp(FloatCC::UnorderedOrGreaterThan, a, b),
        }
    }
}
