//! Arithmetic on sets of consecutive integers.

use cranelift_codegen::ir::condcodes::IntCC;

/// Both ends belong to it. They are wide enough for any sum or product of two slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

const LEAST: i128 = i64::MIN as i128;
const MOST: i128 = i64::MAX as i128;

impl Interval {
    pub const ALL: Interval = Interval { low: LEAST, high: MOST };
    pub const EMPTY: Interval = Interval { low: MOST, high: LEAST };
    /// No address space has room for more bytes.
    pub const LENGTH: Interval = Interval { low: 0, high: 1 << 57 };

    pub fn new(low: i128, high: i128) -> Interval {
        if low <= high { Interval { low, high } } else { Interval::EMPTY }
    }

    pub fn only(value: i64) -> Interval {
        Interval { low: value.into(), high: value.into() }
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn constant(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low as i64)
    }

    pub fn fits(self) -> bool {
        LEAST <= self.low && self.high <= MOST
    }

    pub fn plus(self, offset: i128) -> Interval {
        Interval::new(self.low + offset, self.high + offset)
    }

    pub fn join(self, other: Interval) -> Interval {
        Interval::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn meet(self, other: Interval) -> Interval {
        Interval::new(self.low.max(other.low), self.high.min(other.high))
    }

    /// Covers `grown` too, by moving each end that must move to one of a few stops. Those just inside the
    /// limits let a counter take one more step without wrapping.
    pub fn widen(self, grown: Interval) -> Interval {
        if self.is_empty() {
            return grown;
        }
        let low = [self.low, 0, -1, LEAST + 1].into_iter().find(|&stop| stop <= grown.low.min(self.low));
        let high = [self.high, Interval::LENGTH.high, MOST - 1]
            .into_iter()
            .find(|&stop| stop >= grown.high.max(self.high));
        Interval { low: low.unwrap_or(LEAST), high: high.unwrap_or(MOST) }
    }

    /// The members that compare this way with some member of `other`.
    pub fn satisfying(self, condition: IntCC, other: Interval) -> Interval {
        let Interval { low, high } = other;
        self.meet(match condition {
            IntCC::Equal => other,
            IntCC::NotEqual if low == high && low == self.low => Interval::new(low + 1, MOST),
            IntCC::NotEqual if low == high && low == self.high => Interval::new(LEAST, low - 1),
            IntCC::SignedLessThan => Interval::new(LEAST, high - 1),
            IntCC::SignedLessThanOrEqual => Interval::new(LEAST, high),
            IntCC::SignedGreaterThan => Interval::new(low + 1, MOST),
            IntCC::SignedGreaterThanOrEqual => Interval::new(low, MOST),
            IntCC::UnsignedLessThan if low >= 0 => Interval::new(0, high - 1),
            IntCC::UnsignedGreaterThan if self.low >= 0 => Interval::new(low.max(0) + 1, MOST),
            IntCC::UnsignedGreaterThanOrEqual if self.low >= 0 => Interval::new(low.max(0), MOST),
            _ => Interval::ALL,
        })
    }

    /// For an operation whose extremes lie at the ends of its operands, neither of which is empty.
    pub fn corners(self, other: Interval, operation: impl Fn(i128, i128) -> i128) -> Interval {
        let results = [self.low, self.high].map(|a| [other.low, other.high].map(|b| operation(a, b)));
        let results = results.as_flattened().iter();
        Interval {
            low: results.clone().fold(i128::MAX, |a, &b| a.min(b)),
            high: results.fold(i128::MIN, |a, &b| a.max(b)),
        }
    }

    /// What a slot holds after the result wraps.
    pub fn wrapped(self) -> Interval {
        if self.fits() { self } else { Interval::ALL }
    }

    pub fn quotient(self, divisor: Interval) -> Interval {
        if divisor.low > 0 { self.corners(divisor, |a, b| a / b) } else { Interval::ALL }
    }

    pub fn remainder(self, divisor: Interval) -> Interval {
        let most = (divisor.low.abs().max(divisor.high.abs()) - 1).max(0);
        Interval::new(self.low.clamp(-most, 0), self.high.clamp(0, most))
    }

    pub fn and(self, other: Interval) -> Interval {
        let bound =
            |operand: Interval| if operand.low >= 0 { Interval::new(0, operand.high) } else { Interval::ALL };
        bound(self).meet(bound(other))
    }

    /// Bounds both `or` and `xor`.
    pub fn mixed_bits(self, other: Interval) -> Interval {
        let both = self.join(other);
        if both.low < 0 {
            Interval::ALL
        } else {
            Interval::new(0, (both.high as u128 + 1).next_power_of_two() as i128 - 1)
        }
    }
}

#[test]
fn operations_cover_every_result() {
    let ends = [i64::MIN, i64::MIN + 1, -7, -1, 0, 1, 2, 8, 1 << 57, i64::MAX - 1, i64::MAX].map(i128::from);
    let intervals = ends.iter().flat_map(|&low| ends.map(|high| Interval::new(low, high)));
    let intervals: Vec<Interval> = intervals.filter(|interval| !interval.is_empty()).collect();
    let has = |interval: Interval, value| interval.low <= value && value <= interval.high;
    let members = |interval| ends.into_iter().filter(move |&value| has(interval, value));
    for (&x, &y) in intervals.iter().flat_map(|x| intervals.iter().map(move |y| (x, y))) {
        assert_eq!(x.widen(y).meet(x.join(y)), x.join(y));
        for (a, b) in members(x).flat_map(|a| members(y).map(move |b| (a, b))) {
            assert!(has(x.and(y), a & b) && has(x.mixed_bits(y), a | b) && has(x.mixed_bits(y), a ^ b));
            assert!(has(x.corners(y, |a, b| a * b), a * b));
            if (a as i64).checked_div(b as i64).is_some() {
                assert!(has(x.quotient(y), a / b) && has(x.remainder(y), a % b));
            }
            let (unsigned_a, unsigned_b) = (a as u64, b as u64);
            let tests = [
                (IntCC::Equal, a == b),
                (IntCC::SignedLessThan, a < b),
                (IntCC::SignedLessThanOrEqual, a <= b),
                (IntCC::UnsignedLessThan, unsigned_a < unsigned_b),
                (IntCC::UnsignedLessThanOrEqual, unsigned_a <= unsigned_b),
            ];
            for (condition, holds) in tests {
                use cranelift_codegen::ir::condcodes::CondCode;
                let condition = if holds { condition } else { condition.complement() };
                assert!(has(x.satisfying(condition, y), a), "{a} {condition} {b} in {x:?}, {y:?}");
            }
        }
    }
}
