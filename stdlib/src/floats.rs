//! The methods of `f64` that are calls into Rust's library.

use zyn_plugin::export;

macro_rules! methods {
    ($($(#[doc = $doc:literal])* $name:ident($($other:ident)?) = $rust:ident,)*) => {$(
        $(#[doc = $doc])*
        #[export(on = "f64", pure)]
        pub fn $name(this: f64 $(, $other: f64)?) -> f64 {
            this.$rust($($other)?)
        }
    )*};
}

methods! {
    /// The nearest whole number; halves go away from zero.
    round() = round,
    /// Rounds towards zero.
    trunc() = trunc,
    /// What `trunc` leaves, with the same sign.
    fract() = fract,
    /// 1.0 or -1.0 by its sign, also for the zeros. NaN stays NaN.
    signum() = signum,
    /// Its magnitude with the sign of `sign`.
    copysign(sign) = copysign,
    /// The remainder that is never negative. NaN if `divisor` is 0.
    rem_euclid(divisor) = rem_euclid,

    /// Raised to `exponent`. NaN for a negative number and a fractional exponent.
    pow(exponent) = powf,
    /// The same as `pow`.
    powf(exponent) = powf,
    /// The cube root.
    cbrt() = cbrt,
    /// The length of the vector `(self, other)`.
    hypot(other) = hypot,
    /// `math.E` raised to it.
    exp() = exp,
    /// 2 raised to it.
    exp2() = exp2,
    /// The natural logarithm: minus infinity for 0, and NaN below.
    ln() = ln,
    /// The logarithm to base 2: minus infinity for 0, and NaN below.
    log2() = log2,
    /// The logarithm to base 10: minus infinity for 0, and NaN below.
    log10() = log10,
    /// The logarithm to `base`. NaN for a negative number.
    log(base) = log,

    /// The sine of an angle in radians.
    sin() = sin,
    /// The cosine of an angle in radians.
    cos() = cos,
    /// The tangent of an angle in radians.
    tan() = tan,
    /// The arcsine in radians. NaN outside -1 to 1.
    asin() = asin,
    /// The arccosine in radians. NaN outside -1 to 1.
    acos() = acos,
    /// The arctangent in radians.
    atan() = atan,
    /// The angle of the point `(x, self)` in radians, from -PI to PI.
    atan2(x) = atan2,
    /// The hyperbolic sine.
    sinh() = sinh,
    /// The hyperbolic cosine.
    cosh() = cosh,
    /// The hyperbolic tangent.
    tanh() = tanh,
    /// Radians as degrees.
    to_degrees() = to_degrees,
    /// Degrees as radians.
    to_radians() = to_radians,
}

/// Raised to a whole `exponent`.
#[export(on = "f64", pure)]
pub fn powi(this: f64, exponent: i64) -> f64 {
    // Rust's own `powi` may round differently from one build to the next.
    let magnitude = this.abs().powf(exponent as f64);
    if exponent % 2 == 0 { magnitude } else { magnitude.copysign(this) }
}

/// Its IEEE 754 encoding.
#[export(on = "f64", pure)]
pub fn to_bits(this: f64) -> i64 {
    this.to_bits() as i64
}

/// The number with this IEEE 754 encoding.
#[export(on = "f64", pure)]
pub fn from_bits(bits: i64) -> f64 {
    f64::from_bits(bits as u64)
}
