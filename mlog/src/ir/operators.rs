//! The game's operators, and what they give.

/// Integers are exact up to this magnitude.
pub const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calc {
    Add,
    Sub,
    Mul,
    Div,
    /// Rounds down.
    Idiv,
    /// Rounds towards zero, for which the game has no operator.
    Quotient,
    Mod,
    Shl,
    Shr,
    And,
    Or,
    Xor,
    Min,
    Max,
    Abs,
    Floor,
    Ceil,
    Sqrt,
    /// An operator of this name, whose last digit may depend on the machine that runs the game.
    Named(&'static str),
}

impl Calc {
    pub fn name(self) -> &'static str {
        match self {
            Calc::Add => "add",
            Calc::Sub => "sub",
            Calc::Mul => "mul",
            Calc::Div => "div",
            Calc::Idiv | Calc::Quotient => "idiv",
            Calc::Mod => "mod",
            Calc::Shl => "shl",
            Calc::Shr => "shr",
            Calc::And => "and",
            Calc::Or => "or",
            Calc::Xor => "xor",
            Calc::Min => "min",
            Calc::Max => "max",
            Calc::Abs => "abs",
            Calc::Floor => "floor",
            Calc::Ceil => "ceil",
            Calc::Sqrt => "sqrt",
            Calc::Named(name) => name,
        }
    }

    pub fn commutes(self) -> bool {
        matches!(self, Calc::Add | Calc::Mul | Calc::And | Calc::Or | Calc::Xor | Calc::Min | Calc::Max)
    }

    /// The result, if it is a number that every machine agrees on.
    pub fn apply(self, a: f64, b: f64) -> Option<f64> {
        let (x, y) = (a as i64, b as i64);
        let result = match self {
            Calc::Add => a + b,
            Calc::Sub => a - b,
            Calc::Mul => a * b,
            Calc::Div => a / b,
            Calc::Idiv => (a / b).floor(),
            Calc::Quotient => (a / b).trunc(),
            Calc::Mod => a % b,
            Calc::Shl => x.wrapping_shl(y as u32) as f64,
            Calc::Shr => x.wrapping_shr(y as u32) as f64,
            Calc::And => (x & y) as f64,
            Calc::Or => (x | y) as f64,
            Calc::Xor => (x ^ y) as f64,
            Calc::Min => a.min(b),
            Calc::Max => a.max(b),
            Calc::Abs => a.abs(),
            Calc::Floor => a.floor(),
            Calc::Ceil => a.ceil(),
            Calc::Sqrt => a.sqrt(),
            Calc::Named(_) => return None,
        };
        result.is_finite().then_some(result)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cond {
    /// Of two integers or two objects. The game's `equal` is too loose for floats.
    Eq,
    Ne,
    /// Of integers.
    Lt,
    Le,
    FloatLt,
    FloatLe,
    /// The game's `strictEqual`, which has no opposite.
    Same,
}

impl Cond {
    /// The test that holds exactly when this one does not. Its operands are the other way round.
    pub fn opposite(self) -> Option<Cond> {
        Some(match self {
            Cond::Eq => Cond::Ne,
            Cond::Ne => Cond::Eq,
            Cond::Lt => Cond::Le,
            Cond::Le => Cond::Lt,
            Cond::FloatLt => Cond::FloatLe,
            Cond::FloatLe => Cond::FloatLt,
            Cond::Same => return None,
        })
    }

    /// Its name, and its name with the operands the other way round.
    pub fn names(self) -> [&'static str; 2] {
        match self {
            Cond::Eq => ["equal"; 2],
            Cond::Ne => ["notEqual"; 2],
            Cond::Lt | Cond::FloatLt => ["lessThan", "greaterThan"],
            Cond::Le | Cond::FloatLe => ["lessThanEq", "greaterThanEq"],
            Cond::Same => ["strictEqual"; 2],
        }
    }
}
