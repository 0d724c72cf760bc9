//! The methods of `i64` that have no instruction.

use zyn_plugin::bytecode::Fault;
use zyn_plugin::{Stop, export};

macro_rules! methods {
    ($($(#[doc = $doc:literal])* $name:ident($($other:ident)?) -> $result:ty,)*) => {$(
        $(#[doc = $doc])*
        #[export(on = "i64", pure)]
        pub fn $name(this: i64 $(, $other: i64)?) -> $result {
            this.$name($($other)?).into()
        }
    )*};
}

methods! {
    /// The sum, or `None` on overflow.
    checked_add(other) -> Option<i64>,
    /// The difference, or `None` on overflow.
    checked_sub(other) -> Option<i64>,
    /// The product, or `None` on overflow.
    checked_mul(other) -> Option<i64>,
    /// The quotient, or `None` if `divisor` is 0 and on overflow.
    checked_div(divisor) -> Option<i64>,
    /// The remainder, or `None` if `divisor` is 0 and on overflow.
    checked_rem(divisor) -> Option<i64>,
    /// The negation, or `None` for `i64.MIN`.
    checked_neg() -> Option<i64>,
    /// The magnitude, or `None` for `i64.MIN`.
    checked_abs() -> Option<i64>,

    /// The sum, or the nearest limit on overflow.
    saturating_add(other) -> i64,
    /// The difference, or the nearest limit on overflow.
    saturating_sub(other) -> i64,
    /// The product, or the nearest limit on overflow.
    saturating_mul(other) -> i64,

    /// The clear bits above the highest set one; 64 for 0.
    leading_zeros() -> i64,
    /// The clear bits below the lowest set one; 64 for 0.
    trailing_zeros() -> i64,
}

/// Raised to `exponent`, or `None` if that is negative and on overflow.
#[export(on = "i64", pure)]
pub fn checked_pow(this: i64, exponent: i64) -> Option<i64> {
    // From 64 on only 0, 1 and -1 have a power, and it depends on the parity alone.
    let exponent = if exponent > 64 { 64 + exponent % 2 } else { exponent };
    this.checked_pow(exponent.try_into().ok()?)
}

/// Raised to `exponent`; `0.pow(0)` is 1. Panics if `exponent` is negative, and on overflow.
#[export(on = "i64", pure)]
pub fn pow(this: i64, exponent: i64) -> Result<i64, Stop> {
    if exponent < 0 {
        return Err(Stop::panic(format!("an integer cannot be raised to a negative power: {exponent}")));
    }
    Ok(checked_pow(this, exponent).ok_or(Fault::Overflow)?)
}

/// The square root, rounded down. Panics for a negative number.
#[export(on = "i64", pure)]
pub fn isqrt(this: i64) -> Result<i64, Stop> {
    this.checked_isqrt().ok_or_else(|| Stop::panic(format!("a negative number has no square root: {this}")))
}

fn logarithm(number: i64, log: Option<u32>) -> Result<i64, Stop> {
    log.map(i64::from).ok_or_else(|| Stop::panic(format!("only a positive number has a logarithm: {number}")))
}

/// The logarithm to base 2, rounded down. Panics unless it is positive.
#[export(on = "i64", pure)]
pub fn ilog2(this: i64) -> Result<i64, Stop> {
    logarithm(this, this.checked_ilog2())
}

/// The logarithm to base 10, rounded down. Panics unless it is positive.
#[export(on = "i64", pure)]
pub fn ilog10(this: i64) -> Result<i64, Stop> {
    logarithm(this, this.checked_ilog10())
}

/// Its bits, turned left by `count` modulo 64.
#[export(on = "i64", pure)]
pub fn rotate_left(this: i64, count: i64) -> i64 {
    this.rotate_left(count as u32)
}

/// Its bits, turned right by `count` modulo 64.
#[export(on = "i64", pure)]
pub fn rotate_right(this: i64, count: i64) -> i64 {
    this.rotate_right(count as u32)
}

/// The first value of `start, start + step, ...` that a range leaves out, modulo 2^64.
#[export(pure)]
fn range_stop(start: i64, end: i64, step: i64) -> Result<i64, Stop> {
    if step == 0 {
        return Err(Stop::panic("the step of a range cannot be zero"));
    }
    let turns = start.abs_diff(end).div_ceil(step.unsigned_abs());
    Ok(start.wrapping_add(step.wrapping_mul(turns as i64)))
}
