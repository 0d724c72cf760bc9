//! Tokens that are values. The game reads numbers its own way, which is not always to the nearest double.

use std::f32::consts::{E, PI};

use crate::Value;

/// The value of a number as the game reads it. It takes any other token for a variable.
pub fn number(token: &str) -> Option<f64> {
    if let Some(digits) = token.strip_prefix('%') {
        return colour(digits);
    }
    let (sign, body) = match token.strip_prefix('-') {
        Some(body) => (-1.0, body),
        None => (1.0, token.strip_prefix('+').unwrap_or(token)),
    };
    for (prefix, radix) in [("0x", 16), ("0b", 2)] {
        if let Some(digits) = body.strip_prefix(prefix) {
            return Some(sign * unsigned(digits, radix)? as i64 as f64);
        }
    }
    let whole = |digits: &str| i64::try_from(unsigned(digits, 10)?).ok().map(|whole| whole as f64);
    let body = body.strip_suffix(['f', 'F', '.']).unwrap_or(body);
    let size = if let Some((before, after)) = body.rsplit_once('.') {
        let before = if before.is_empty() { 0.0 } else { whole(before)? };
        before + whole(after)? / power_of_ten(after.len() as i64)
    } else if let Some((digits, exponent)) = body.rsplit_once(['e', 'E']) {
        whole(digits)? * power_of_ten(exponent.parse().ok()?)
    } else {
        whole(body)?
    };
    (!size.is_nan()).then_some(if size.is_finite() { sign * size } else { 0.0 })
}

fn unsigned(digits: &str, radix: u32) -> Option<u64> {
    u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

fn power_of_ten(exponent: i64) -> f64 {
    10f64.powf(exponent as f64)
}

/// A colour is the double whose low bits are its red, green, blue and alpha.
fn colour(digits: &str) -> Option<f64> {
    match (digits.len(), unsigned(digits, 16)?) {
        (6, rgb) => Some(f64::from_bits(rgb << 8 | 0xff)),
        (8, rgba) => Some(f64::from_bits(rgba)),
        _ => None,
    }
}

/// A token that means the same on every processor.
pub fn constant(token: &str) -> Option<Value> {
    Some(match token {
        "null" => Value::Null,
        "true" | "false" => (token == "true").into(),
        "@pi" | "π" => f64::from(PI).into(),
        "@e" => f64::from(E).into(),
        "@degToRad" => f64::from(PI / 180.0).into(),
        "@radToDeg" => f64::from(180.0 / PI).into(),
        _ => match token.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(text) => Value::Text(unescape(text).into()),
            None => number(token)?.into(),
        },
    })
}

fn unescape(mut text: &str) -> Vec<u16> {
    let mut units = Vec::new();
    while let Some((before, after)) = text.split_once('\\') {
        units.extend(before.encode_utf16());
        let code = after.strip_prefix('u').and_then(|rest| unsigned(rest.get(..4)?, 16));
        let (unit, used) = match (after.bytes().next(), code) {
            (_, Some(code)) => (code as u16, 5),
            (Some(b'n'), _) => (b'\n'.into(), 1),
            (Some(escaped @ (b'"' | b'\\')), _) => (escaped.into(), 1),
            _ => (b'\\'.into(), 0),
        };
        units.push(unit);
        text = &after[used..];
    }
    units.extend(text.encode_utf16());
    units
}

impl Value {
    /// A literal, or content such as `@copper`.
    pub fn of_token(token: &str) -> Option<Value> {
        constant(token).or_else(|| Some(Value::Content(token.strip_prefix('@')?.into())))
    }
}
