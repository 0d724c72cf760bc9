//! Numbers as the game reads them.
//!
//! Its parser adds the digits after the point to those before as floats, so it does not always find the nearest
//! number, and its builds differ in how. A number that any of them would miss is computed when the program starts.

const MOST_DIGITS: usize = 18;

pub enum Literal {
    Token(String),
    /// The quotient of two integers.
    Quotient(i64, i64),
    /// An integer times a power of two.
    Scaled(i64, i32),
}

pub fn literal(number: f64) -> Literal {
    // Older builds take this one for their mark of "no number".
    if number == f64::from(i32::MIN) {
        return Literal::Scaled(-1, 31);
    }
    if number.fract() == 0.0 && number.abs() <= i64::MAX as f64 {
        return Literal::Token((number as i64).max(-i64::MAX).to_string());
    }
    let shortest = number.to_string();
    if let Some((whole, digits)) = shortest.split_once('.').filter(|(_, digits)| digits.len() <= MOST_DIGITS)
        && let Ok(scaled) = [whole, digits].concat().parse::<i64>()
    {
        let divisor = 10i64.pow(digits.len() as u32);
        let by_parts = (scaled / divisor) as f64 + (scaled % divisor) as f64 / divisor as f64;
        if scaled as f64 / divisor as f64 == number {
            return if by_parts == number {
                Literal::Token(shortest)
            } else {
                Literal::Quotient(scaled, divisor)
            };
        }
    }
    let (exponent, fraction) =
        ((number.to_bits() >> 52) as i32 & 0x7ff, number.to_bits() as i64 & ((1 << 52) - 1));
    let mantissa = if exponent == 0 { fraction } else { fraction | 1 << 52 };
    let zeros = mantissa.trailing_zeros();
    Literal::Scaled((mantissa >> zeros) * number.signum() as i64, exponent.max(1) - 1075 + zeros as i32)
}

/// Whether every build takes this decimal for a number, if not the nearest.
pub fn parses_as_number(token: &str) -> bool {
    let is_integer = |digits: &str| digits.is_empty() || digits.parse::<i64>().is_ok();
    token.trim_start_matches(['+', '-']).splitn(2, ['.', 'e', 'E']).all(is_integer)
}
