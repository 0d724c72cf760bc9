//! Scalar operators. Their meaning comes from `zyn_bytecode`, except for the quicker ways to divide.

use zyn_bytecode::{FloatOp, IntOp, UnaryOp};

use super::Action;
use crate::code::{Division, Family, Kind, Operands};
use crate::dispatch::{Exit, Next, State};

macro_rules! operators {
    ($family:ident, $run:ident: $($name:ident = $op:expr,)*) => {$(
        action!($name = $family($op), |state, a, b| $run::<K>($op, state, a, b));
    )*};
}

operators! { Int, int:
    Add = IntOp::Add,
    Sub = IntOp::Sub,
    Mul = IntOp::Mul,
    Div = IntOp::Div,
    Rem = IntOp::Rem,
    Shl = IntOp::Shl,
    Shr = IntOp::Shr,
    WrappingAdd = IntOp::WrappingAdd,
    WrappingSub = IntOp::WrappingSub,
    WrappingMul = IntOp::WrappingMul,
    And = IntOp::And,
    Or = IntOp::Or,
    Xor = IntOp::Xor,
    Min = IntOp::Min,
    Max = IntOp::Max,
}

#[inline(always)]
unsafe fn int<K: Next>(op: IntOp, state: State, a: u64, b: u64) -> Exit {
    // A 32-bit division is several times quicker on many processors.
    if matches!(op, IntOp::Div | IntOp::Rem) && (a | b) >> 32 == 0 && b as u32 != 0 {
        let (a, b) = (a as u32, b as u32);
        return state.give::<K>(if matches!(op, IntOp::Div) { a / b } else { a % b }.into());
    }
    match op.apply(a as i64, b as i64) {
        Ok(result) => state.give::<K>(result as u64),
        Err(fault) => state.fail(fault.into()),
    }
}

operators! { Float, float:
    FloatAdd = FloatOp::Add,
    FloatSub = FloatOp::Sub,
    FloatMul = FloatOp::Mul,
    FloatDiv = FloatOp::Div,
    FloatRem = FloatOp::Rem,
}

#[inline(always)]
unsafe fn float<K: Next>(op: FloatOp, state: State, a: u64, b: u64) -> Exit {
    state.give_float::<K>(op.apply(f64::from_bits(a), f64::from_bits(b)))
}

operators! { Unary, unary:
    IntNeg = UnaryOp::IntNeg,
    IntAbs = UnaryOp::IntAbs,
    CountOnes = UnaryOp::CountOnes,
    CheckByte = UnaryOp::CheckByte,
    IntToFloat = UnaryOp::IntToFloat,
    FloatToInt = UnaryOp::FloatToInt,
    FloatNeg = UnaryOp::FloatNeg,
    FloatAbs = UnaryOp::FloatAbs,
    Sqrt = UnaryOp::Sqrt,
    Floor = UnaryOp::Floor,
    Ceil = UnaryOp::Ceil,
}

#[inline(always)]
unsafe fn unary<K: Next>(op: UnaryOp, state: State, a: u64, _: u64) -> Exit {
    match op.apply(a) {
        Ok(result) if op.gives_float() => state.give_float::<K>(f64::from_bits(result)),
        Ok(result) => state.give::<K>(result),
        Err(fault) => state.fail(fault.into()),
    }
}

operators! { ByConstant, by_constant:
    DivByConstant = Division::Div,
    RemByConstant = Division::Rem,
    DivByPowerOfTwo = Division::DivPowerOfTwo,
    RemByPowerOfTwo = Division::RemPowerOfTwo,
}

/// The step that divides by a constant without dividing, if there is one for it.
///
/// A power of two has its mask in `imm` and its exponent in `extra`. Any other divisor has the
/// multiplier of Granlund and Montgomery's signed method in `imm`, and itself above the shift in `extra`.
pub fn plan_division(op: IntOp, divisor: i64) -> Option<(Division, Operands)> {
    let divisor = u64::try_from(divisor).ok().filter(|divisor| (2..1 << 55).contains(divisor))?;
    let bits = (divisor - 1).ilog2() + 1;
    let division = match (op, divisor.is_power_of_two()) {
        (IntOp::Div, false) => Division::Div,
        (IntOp::Rem, false) => Division::Rem,
        (IntOp::Div, true) => Division::DivPowerOfTwo,
        (IntOp::Rem, true) => Division::RemPowerOfTwo,
        _ => return None,
    };
    let (imm, extra) = if divisor.is_power_of_two() {
        (divisor - 1, bits.into())
    } else {
        (((1 << (63 + bits)) / u128::from(divisor) + 1) as u64, divisor << 8 | u64::from(bits - 1))
    };
    Some((division, Operands { imm, extra, ..Operands::default() }))
}

#[inline(always)]
unsafe fn by_constant<K: Next>(division: Division, state: State, a: u64, _: u64) -> Exit {
    let (dividend, imm, extra) = (a as i64, state.cell().imm as i64, state.cell().extra);
    let sign = dividend >> 63;
    let high = ((i128::from(dividend) * i128::from(imm)) >> 64) as i64;
    let quotient = high.wrapping_add(dividend).wrapping_shr(extra as u32).wrapping_sub(sign);
    let (bias, biased) = (sign & imm, dividend.wrapping_add(sign & imm));
    state.give::<K>(match division {
        Division::Div => quotient,
        Division::Rem => dividend.wrapping_sub(quotient.wrapping_mul((extra >> 8) as i64)),
        Division::DivPowerOfTwo => biased.wrapping_shr(extra as u32),
        Division::RemPowerOfTwo => (biased & imm).wrapping_sub(bias),
    } as u64)
}
