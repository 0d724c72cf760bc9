//! What analysis knows of one value, and what follows from it.

use crate::ir::{Calc, Cond, EXACT_INTEGERS, Val};

const INFINITY: f64 = f64::INFINITY;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Known {
    /// It has not been given a value.
    Never,
    Range(f64, f64),
    /// A text, a block or null.
    Object(Val),
}

impl Known {
    pub const ANY: Known = Known::Range(-INFINITY, INFINITY);

    pub fn bounds(self) -> (f64, f64) {
        if let Known::Range(low, high) = self { (low, high) } else { (-INFINITY, INFINITY) }
    }

    pub fn number(self) -> Option<f64> {
        let (low, high) = self.bounds();
        (low == high).then_some(low)
    }

    pub fn constant(self) -> Option<Val> {
        if let Known::Object(object) = self { Some(object) } else { self.number().map(Val::num) }
    }

    #[must_use]
    pub fn join(self, other: Known) -> Known {
        match (self, other) {
            (Known::Never, known) | (known, Known::Never) => known,
            _ if self == other => self,
            _ => Known::Range(self.bounds().0.min(other.bounds().0), self.bounds().1.max(other.bounds().1)),
        }
    }

    /// A join in which a bound that moves goes far, so that it cannot keep moving.
    #[must_use]
    pub fn widen(self, other: Known) -> Known {
        let (Known::Range(low, high), Known::Range(least, most)) = (self, self.join(other)) else {
            return self.join(other);
        };
        let floor = [0.0, -1.0].into_iter().find(|&floor| floor <= least).unwrap_or(-INFINITY);
        Known::Range(if least < low { floor } else { low }, if most > high { INFINITY } else { high })
    }

    pub fn of_floats(calc: Calc, a: Known, b: Known) -> Known {
        let result = a.number().zip(b.number()).and_then(|(a, b)| calc.apply(a, b));
        result.map_or(Known::ANY, |result| Known::Range(result, result))
    }

    pub fn of_ints(calc: Calc, a: Known, b: Known) -> Known {
        let ((a_low, a_high), (b_low, b_high)) = (a.bounds(), b.bounds());
        let corners = |combine: fn(f64, f64) -> f64| {
            let all = [(a_low, b_low), (a_low, b_high), (a_high, b_low), (a_high, b_high)]
                .map(|(a, b)| combine(a, b));
            // Zero times infinity stands for zero, and so does infinity over infinity.
            let all = all.map(|corner| if corner.is_nan() { 0.0 } else { corner });
            (all.into_iter().fold(INFINITY, f64::min), all.into_iter().fold(-INFINITY, f64::max))
        };
        let (a_size, b_size) = (a_high.max(-a_low), b_high.max(-b_low));
        let are_natural = a_low >= 0.0 && b_low >= 0.0;
        let (low, high) = match calc {
            _ if let Some(result) = Known::of_floats(calc, a, b).number() => (result, result),
            Calc::Add => (a_low + b_low, a_high + b_high),
            Calc::Sub => (a_low - b_high, a_high - b_low),
            Calc::Mul => corners(|a, b| a * b),
            Calc::Idiv if b_low > 0.0 && b_high.is_finite() => corners(|a, b| (a / b).floor()),
            Calc::Quotient if b_low > 0.0 => corners(|a, b| (a / b).trunc()),
            Calc::Idiv | Calc::Quotient if are_natural => (0.0, a_high),
            Calc::Quotient => (-a_size, a_size),
            Calc::Mod if b_size > 0.0 => {
                (a_low.min(0.0).max(1.0 - b_size), a_high.max(0.0).min(b_size - 1.0))
            }
            Calc::Shl if b_low >= 0.0 && b_high < 63.0 => corners(|a, b| a * b.exp2()),
            Calc::Shr if b_low >= 0.0 && b_high < 64.0 => corners(|a, b| (a / b.exp2()).floor()),
            Calc::Shr => (a_low.min(0.0), a_high.max(0.0)),
            Calc::And if are_natural => (0.0, a_high.min(b_high)),
            Calc::And if a_low >= 0.0 => (0.0, a_high),
            Calc::And if b_low >= 0.0 => (0.0, b_high),
            Calc::Or | Calc::Xor if are_natural => (0.0, a_high + b_high),
            Calc::Min => return Known::Range(a_low.min(b_low), a_high.min(b_high)),
            Calc::Max => return Known::Range(a_low.max(b_low), a_high.max(b_high)),
            Calc::Abs => (a_low.max(-a_high).max(0.0), a_size),
            _ => return Known::ANY,
        };
        // What may be inexact is no constant: the simulator is to see it being computed.
        Known::Range(
            if low <= -EXACT_INTEGERS { -INFINITY } else { low.min(EXACT_INTEGERS) },
            if high >= EXACT_INTEGERS { INFINITY } else { high.max(-EXACT_INTEGERS) },
        )
    }

    pub fn decide(cond: Cond, a: Known, b: Known) -> Option<bool> {
        let ((a_low, a_high), (b_low, b_high)) = (a.bounds(), b.bounds());
        let (holds, fails) = match cond {
            Cond::Eq | Cond::Same => match a.constant().zip(b.constant()) {
                Some((a, b)) => (a == b, a != b),
                None => (false, a_high < b_low || b_high < a_low),
            },
            Cond::Ne => return Known::decide(Cond::Eq, a, b).map(|is_equal| !is_equal),
            Cond::Lt | Cond::FloatLt => (a_high < b_low, a_low >= b_high),
            Cond::Le | Cond::FloatLe => (a_high <= b_low, a_low > b_high),
        };
        (holds || fails).then_some(holds)
    }

    /// What is known of two integers for which the condition holds.
    pub fn narrow(cond: Cond, a: Known, b: Known) -> [Known; 2] {
        let (Known::Range(a_low, a_high), Known::Range(b_low, b_high)) = (a, b) else { return [a, b] };
        let without = |(low, high): (f64, f64), other: Known| {
            let is_other = |end: f64| f64::from(u8::from(other.number() == Some(end)));
            Known::Range(low + is_other(low), high - is_other(high))
        };
        let gap = f64::from(u8::from(cond == Cond::Lt));
        match cond {
            Cond::Eq => [Known::Range(a_low.max(b_low), a_high.min(b_high)); 2],
            Cond::Ne => [without((a_low, a_high), b), without((b_low, b_high), a)],
            Cond::Lt | Cond::Le => {
                [Known::Range(a_low, a_high.min(b_high - gap)), Known::Range(b_low.max(a_low + gap), b_high)]
            }
            Cond::FloatLt | Cond::FloatLe | Cond::Same => [a, b],
        }
    }
}
