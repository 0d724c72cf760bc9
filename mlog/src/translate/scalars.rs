//! Arithmetic and comparisons, with Zyn's meaning.

use zyn_bytecode::{Condition, FloatOp, IntOp, Operand, Reg, UnaryOp};

use super::NULL_LENGTH;
use super::constants::inexact;
use super::flow::{Held, Translator};
use crate::Problem;
use crate::ir::{BlockId, Builder, Calc, Cond, Exit, Guard, Op, Val};

pub struct Test {
    cond: Cond,
    args: [Val; 2],
    is_negated: bool,
}

impl Test {
    pub fn branch(&self, yes: BlockId, no: BlockId) -> Exit {
        Exit::Branch(self.cond, self.args, if self.is_negated { [no, yes] } else { [yes, no] })
    }

    pub fn value(&self, out: &mut Builder) -> Val {
        let holds = out.value(Op::Test(self.cond), &self.args);
        if self.is_negated { out.value(Op::Test(Cond::Eq), &[holds, Val::ZERO]) } else { holds }
    }
}

impl Translator<'_, '_> {
    pub fn scalar(&mut self, operand: Operand) -> Result<Val, Problem> {
        match operand {
            Operand::Reg(reg) if matches!(self.state.get(&reg), Some(Held::Array(_))) => {
                Err(Problem::new("a processor cannot keep an array where other kinds of value may be", None))
            }
            Operand::Reg(reg) => Ok(self.scalar_of(reg, 0).into()),
            _ => self.unit.immediate(self.out.program, operand),
        }
    }

    pub fn set(&mut self, reg: Reg, value: Val) {
        let var = self.scalar_of(reg, 0);
        self.out.set(var, value);
        match value {
            Val::Null => self.state.insert(reg, Held::Null),
            _ => self.state.remove(&reg),
        };
    }

    pub fn int(&mut self, op: IntOp, a: Operand, b: Operand) -> Result<Val, Problem> {
        if !matches!(op, IntOp::Min | IntOp::Max) && [a, b].contains(&Operand::Int(i64::MAX)) {
            return Err(inexact(i64::MAX));
        }
        let (a, b) = (self.scalar(a)?, self.scalar(b)?);
        match op {
            IntOp::Div | IntOp::Rem => self.out.effect(Op::Check(Guard::Divisor), &[b]),
            IntOp::Shl | IntOp::Shr => self.out.check_within(b, 0.0, 63.0, "the shift count is out of range"),
            _ => {}
        }
        let calc = match op {
            IntOp::Add | IntOp::WrappingAdd => Calc::Add,
            IntOp::Sub | IntOp::WrappingSub => Calc::Sub,
            IntOp::Mul | IntOp::WrappingMul => Calc::Mul,
            IntOp::Div => Calc::Quotient,
            IntOp::Rem => Calc::Mod,
            IntOp::Shl => Calc::Shl,
            IntOp::Shr => Calc::Shr,
            IntOp::And => Calc::And,
            IntOp::Or => Calc::Or,
            IntOp::Xor => Calc::Xor,
            IntOp::Min => Calc::Min,
            IntOp::Max => Calc::Max,
        };
        Ok(self.out.int(calc, a, b))
    }

    pub fn float(&mut self, op: FloatOp, a: Operand, b: Operand) -> Result<Val, Problem> {
        let calc = match op {
            FloatOp::Add => Calc::Add,
            FloatOp::Sub => Calc::Sub,
            FloatOp::Mul => Calc::Mul,
            FloatOp::Div => Calc::Div,
            FloatOp::Rem => Calc::Mod,
        };
        let (a, b) = (self.scalar(a)?, self.scalar(b)?);
        Ok(self.out.float(calc, a, b))
    }

    pub fn unary(&mut self, op: UnaryOp, src: Operand) -> Result<Val, Problem> {
        let (value, out) = (self.scalar(src)?, &mut self.out);
        Ok(match op {
            UnaryOp::IntNeg => out.int(Calc::Sub, Val::ZERO, value),
            UnaryOp::IntAbs => out.int(Calc::Abs, value, Val::ZERO),
            UnaryOp::CountOnes => count_ones(out, value),
            UnaryOp::CheckByte => {
                out.check_within(value, 0.0, 255.0, "integer overflow");
                value
            }
            UnaryOp::IntToFloat => value,
            // The game's bit operations cut a number to 64 bits as `as` does.
            UnaryOp::FloatToInt => out.float(Calc::Or, value, Val::ZERO),
            UnaryOp::FloatNeg => out.float(Calc::Sub, Val::ZERO, value),
            UnaryOp::FloatAbs => out.float(Calc::Abs, value, Val::ZERO),
            UnaryOp::Sqrt => out.float(Calc::Sqrt, value, Val::ZERO),
            UnaryOp::Floor => out.float(Calc::Floor, value, Val::ZERO),
            UnaryOp::Ceil => out.float(Calc::Ceil, value, Val::ZERO),
        })
    }

    pub fn test(&mut self, condition: Condition, a: Operand, b: Operand) -> Result<Test, Problem> {
        let (cond, is_negated) = match condition {
            Condition::IntEq => (Cond::Eq, false),
            Condition::IntNe => (Cond::Ne, false),
            Condition::IntLt => (Cond::Lt, false),
            Condition::IntLe => (Cond::Le, false),
            Condition::FloatLt => (Cond::FloatLt, false),
            Condition::FloatLe => (Cond::FloatLe, false),
            // Without NaN, these are plain opposites.
            Condition::FloatNotLt => return self.test(Condition::FloatLe, b, a),
            Condition::FloatNotLe => return self.test(Condition::FloatLt, b, a),
            Condition::FloatEq | Condition::RefEq => (Cond::Same, false),
            Condition::FloatNe | Condition::RefNe => (Cond::Same, true),
        };
        if let ([Operand::Null, other] | [other, Operand::Null], true) = ([a, b], condition.takes_refs())
            && let Some(view) = self.array(other)?
        {
            return Ok(Test { cond: Cond::Eq, args: [view.len().into(), Val::num(NULL_LENGTH)], is_negated });
        }
        Ok(Test { cond, args: [self.scalar(a)?, self.scalar(b)?], is_negated })
    }
}

/// Clears one bit a turn. A negative number has too many for that to stay exact, so its zeros are counted.
fn count_ones(out: &mut Builder, value: Val) -> Val {
    let sign = out.int(Calc::Shr, value, Val::num(63));
    let bits = out.int(Calc::Xor, value, sign);
    let (rest, count) = (out.variable(bits), out.variable(Val::ZERO));
    out.repeat(|out, done| {
        out.require(Cond::Ne, rest, Val::ZERO, done);
        let lower = out.int(Calc::Sub, rest, Val::num(1));
        out.assign(rest, Op::Int(Calc::And), &[rest.into(), lower]);
        out.add_to(count, 1);
    });
    let inverted = out.int(Calc::Sub, Val::num(64), count);
    out.value(Op::Select(Cond::Lt), &[value, Val::ZERO, inverted, count.into()])
}
