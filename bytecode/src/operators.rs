//! The scalar operators and their meaning, shared by the constant folder and the interpreter.

/// Why an operator has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Overflow,
    DivisionByZero,
    ShiftCount,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    /// Truncates.
    Div,
    /// Takes the sign of the dividend.
    Rem,
    /// Bits shifted out are lost; only the count is checked.
    Shl,
    Shr,
    WrappingAdd,
    WrappingSub,
    WrappingMul,
    And,
    Or,
    Xor,
    Min,
    Max,
}

impl IntOp {
    #[inline(always)]
    pub fn apply(self, a: i64, b: i64) -> Result<i64, Fault> {
        match self {
            IntOp::Add => a.checked_add(b).ok_or(Fault::Overflow),
            IntOp::Sub => a.checked_sub(b).ok_or(Fault::Overflow),
            IntOp::Mul => a.checked_mul(b).ok_or(Fault::Overflow),
            IntOp::Div | IntOp::Rem if b == 0 => Err(Fault::DivisionByZero),
            IntOp::Div => a.checked_div(b).ok_or(Fault::Overflow),
            IntOp::Rem => a.checked_rem(b).ok_or(Fault::Overflow),
            IntOp::Shl | IntOp::Shr if b as u64 > 63 => Err(Fault::ShiftCount),
            IntOp::Shl => Ok(a << b),
            IntOp::Shr => Ok(a >> b),
            IntOp::WrappingAdd => Ok(a.wrapping_add(b)),
            IntOp::WrappingSub => Ok(a.wrapping_sub(b)),
            IntOp::WrappingMul => Ok(a.wrapping_mul(b)),
            IntOp::And => Ok(a & b),
            IntOp::Or => Ok(a | b),
            IntOp::Xor => Ok(a ^ b),
            IntOp::Min => Ok(a.min(b)),
            IntOp::Max => Ok(a.max(b)),
        }
    }

    /// Whether some left operand faults, given the right one if it is known.
    pub fn can_fault(self, right: Option<i64>) -> bool {
        match self {
            IntOp::Add | IntOp::Sub | IntOp::Mul => true,
            IntOp::Div | IntOp::Rem => right.is_none_or(|b| b == 0 || b == -1),
            IntOp::Shl | IntOp::Shr => right.is_none_or(|b| b as u64 > 63),
            _ => false,
        }
    }

    pub fn commutes(self) -> bool {
        !matches!(self, IntOp::Sub | IntOp::Div | IntOp::Rem | IntOp::Shl | IntOp::Shr | IntOp::WrappingSub)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
}

impl FloatOp {
    #[inline(always)]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            FloatOp::Add => a + b,
            FloatOp::Sub => a - b,
            FloatOp::Mul => a * b,
            FloatOp::Div => a / b,
            FloatOp::Rem => a % b,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    IntNeg,
    IntAbs,
    CountOnes,
    /// Passes on a number in `0..=255`; any other is an overflow.
    CheckByte,
    IntToFloat,
    /// Saturates, and NaN gives 0.
    FloatToInt,
    FloatNeg,
    FloatAbs,
    Sqrt,
    Floor,
    Ceil,
}

impl UnaryOp {
    /// Takes and gives the bits of a slot.
    #[inline(always)]
    pub fn apply(self, bits: u64) -> Result<u64, Fault> {
        let (int, float) = (bits as i64, f64::from_bits(bits));
        Ok(match self {
            UnaryOp::IntNeg => int.checked_neg().ok_or(Fault::Overflow)? as u64,
            UnaryOp::IntAbs => int.checked_abs().ok_or(Fault::Overflow)? as u64,
            UnaryOp::CountOnes => bits.count_ones().into(),
            UnaryOp::CheckByte => u8::try_from(bits).map_err(|_| Fault::Overflow)?.into(),
            UnaryOp::IntToFloat => (int as f64).to_bits(),
            UnaryOp::FloatToInt => float as i64 as u64,
            UnaryOp::FloatNeg => (-float).to_bits(),
            UnaryOp::FloatAbs => float.abs().to_bits(),
            UnaryOp::Sqrt => float.sqrt().to_bits(),
            UnaryOp::Floor => float.floor().to_bits(),
            UnaryOp::Ceil => float.ceil().to_bits(),
        })
    }

    pub fn can_fault(self) -> bool {
        matches!(self, UnaryOp::IntNeg | UnaryOp::IntAbs | UnaryOp::CheckByte)
    }

    pub fn takes_float(self) -> bool {
        self == UnaryOp::FloatToInt || (self.gives_float() && self != UnaryOp::IntToFloat)
    }

    pub fn gives_float(self) -> bool {
        !(self.can_fault() || matches!(self, UnaryOp::CountOnes | UnaryOp::FloatToInt))
    }
}

/// A test of two operands. "Greater" is "less" with the operands swapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    IntEq,
    IntNe,
    IntLt,
    IntLe,
    FloatEq,
    FloatNe,
    FloatLt,
    FloatLe,
    /// True for NaN, unlike `FloatLe` with swapped operands.
    FloatNotLt,
    FloatNotLe,
    /// The same object, or both null.
    RefEq,
    RefNe,
}

impl Condition {
    /// Takes the bits of two slots.
    #[inline(always)]
    pub fn holds(self, a: u64, b: u64) -> bool {
        let (x, y) = (f64::from_bits(a), f64::from_bits(b));
        match self {
            Condition::IntEq | Condition::RefEq => a == b,
            Condition::IntNe | Condition::RefNe => a != b,
            Condition::IntLt => (a as i64) < b as i64,
            Condition::IntLe => a as i64 <= b as i64,
            Condition::FloatEq => x == y,
            Condition::FloatNe => x != y,
            Condition::FloatLt => x < y,
            Condition::FloatLe => x <= y,
            Condition::FloatNotLt => !x.lt(&y),
            Condition::FloatNotLe => !x.le(&y),
        }
    }

    /// The test that holds exactly when this one does not, with its operands.
    pub fn negated<T>(self, a: T, b: T) -> (Condition, T, T) {
        match self {
            Condition::IntEq => (Condition::IntNe, a, b),
            Condition::IntNe => (Condition::IntEq, a, b),
            Condition::IntLt => (Condition::IntLe, b, a),
            Condition::IntLe => (Condition::IntLt, b, a),
            Condition::FloatEq => (Condition::FloatNe, a, b),
            Condition::FloatNe => (Condition::FloatEq, a, b),
            Condition::FloatLt => (Condition::FloatNotLt, a, b),
            Condition::FloatLe => (Condition::FloatNotLe, a, b),
            Condition::FloatNotLt => (Condition::FloatLt, a, b),
            Condition::FloatNotLe => (Condition::FloatLe, a, b),
            Condition::RefEq => (Condition::RefNe, a, b),
            Condition::RefNe => (Condition::RefEq, a, b),
        }
    }

    pub fn takes_ints(self) -> bool {
        matches!(self, Condition::IntEq | Condition::IntNe | Condition::IntLt | Condition::IntLe)
    }

    pub fn takes_refs(self) -> bool {
        matches!(self, Condition::RefEq | Condition::RefNe)
    }
}
