//! Numbers as files spell them.

use std::borrow::Cow;

/// Beyond this an `f64` does not hold every integer.
pub const EXACT_IN_FLOAT: u64 = 1 << 53;

#[inline]
fn unsigned(text: &[u8]) -> &[u8] {
    if let [b'-' | b'+', rest @ ..] = text { rest } else { text }
}

#[inline]
pub fn parse_int(text: &[u8]) -> Option<i64> {
    let digits = Some(unsigned(text)).filter(|digits| !digits.is_empty())?;
    // Counting down reaches `i64::MIN`.
    let negative = digits.iter().try_fold(0_i64, |sum, &digit| {
        digit.is_ascii_digit().then_some(())?;
        sum.checked_mul(10)?.checked_sub((digit - b'0').into())
    })?;
    if text[0] == b'-' { Some(negative) } else { negative.checked_neg() }
}

/// A sign and a few digits with at most one mark, and no leading zero: the digits as an integer, and how
/// many follow the mark. Nearly every number in a file is one of these.
#[inline(always)]
fn short(text: &[u8], mark: Option<u8>) -> Option<(i64, usize)> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    if digits.len() > 15 || !digits.first()?.is_ascii_digit() || matches!(digits, [b'0', b'0'..=b'9', ..]) {
        return None;
    }
    let (mut number, mut decimals) = (0, None);
    for (at, &byte) in digits.iter().enumerate() {
        match byte.wrapping_sub(b'0') {
            digit @ 0..=9 => number = number * 10 + i64::from(digit),
            _ if Some(byte) == mark && decimals.is_none() => decimals = Some(digits.len() - at - 1),
            _ => return None,
        }
    }
    Some((number, decimals.unwrap_or(0)))
}

#[inline(always)]
pub fn short_int(text: &[u8]) -> Option<i64> {
    short(text, None).map(|(number, _)| if text[0] == b'-' { -number } else { number })
}

/// Both operands of the division are exact, so it rounds as a full parser would.
#[inline(always)]
pub fn short_float(text: &[u8], mark: Option<u8>) -> Option<f64> {
    const POWERS: [f64; 15] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
    let (number, decimals) = short(text, mark)?;
    let size = number as f64 / POWERS.get(decimals)?;
    Some(if text[0] == b'-' { -size } else { size })
}

/// Also `NaN` and `inf`, but no number that is too large.
#[inline]
pub fn parse_float(text: &[u8], mark: u8) -> Option<f64> {
    let number: f64 = if mark == b'.' { fast_float2::parse(text).ok()? } else { with_comma(text)? };
    (number.is_finite() || !text.iter().any(u8::is_ascii_digit)).then_some(number)
}

fn with_comma(text: &[u8]) -> Option<f64> {
    let (mut short, mut long) = ([0; 32], Vec::new());
    let copy = short.get_mut(..text.len()).unwrap_or_else(|| {
        long.resize(text.len(), 0);
        &mut long
    });
    for (copied, &byte) in copy.iter_mut().zip(text) {
        *copied = match byte {
            b'.' => return None,
            b',' => b'.',
            _ => byte,
        };
    }
    fast_float2::parse(copy).ok()
}

#[inline]
pub fn mark_in(text: &[u8]) -> Option<u8> {
    text.iter().copied().find(|&byte| byte == b'.' || byte == b',')
}

/// As in `007`: the zero is part of a code, and a number would lose it.
#[inline]
pub fn has_leading_zero(text: &[u8]) -> bool {
    matches!(unsigned(text), [b'0', b'0'..=b'9', ..])
}

pub fn is_integer(text: &[u8]) -> bool {
    matches!(unsigned(text), digits @ [_, ..] if digits.iter().all(u8::is_ascii_digit))
}

/// False for an integer whose last digits an `f64` may lose.
pub fn fits_float(text: &[u8]) -> bool {
    !is_integer(text) || parse_int(text).is_some_and(|number| number.unsigned_abs() <= EXACT_IN_FLOAT)
}

/// As in `1,234`, whose mark could also separate thousands.
pub fn may_be_grouped(text: &[u8]) -> bool {
    let [whole @ .., b'.' | b',', a, b, c] = unsigned(text) else { return false };
    matches!(whole, [b'1'..=b'9', ..])
        && whole.len() <= 3
        && whole.iter().chain([a, b, c]).all(u8::is_ascii_digit)
}

/// Drops the separators of thousands, if they all stand where they should.
pub fn ungrouped(text: &[u8], decimal: u8) -> Cow<'_, [u8]> {
    // Spreadsheets separate with spaces that do not break.
    if !text.is_ascii() {
        let plain = String::from_utf8_lossy(text).replace(['\u{a0}', '\u{202f}'], " ");
        return if plain.is_ascii() {
            ungrouped(plain.as_bytes(), decimal).into_owned().into()
        } else {
            text.into()
        };
    }
    let digits = unsigned(text);
    let whole = digits.split(|&byte| byte == decimal).next().unwrap_or_default();
    let Some(&separator @ (b'.' | b',' | b' ' | b'\'')) = whole.iter().find(|byte| !byte.is_ascii_digit())
    else {
        return text.into();
    };
    let groups: Vec<&[u8]> = whole.split(|&byte| byte == separator).collect();
    if !matches!(groups[0], [b'1'..=b'9', rest @ ..] if rest.len() < 3)
        || groups[1..].iter().any(|it| it.len() != 3)
    {
        return text.into();
    }
    [&text[..text.len() - digits.len()], &groups.concat(), &digits[whole.len()..]].concat().into()
}

/// As in `12.0`, which is how some programs write the integers of a column with gaps.
pub fn parse_whole_float(text: &[u8], marks: &[u8]) -> Option<i64> {
    let at = text.iter().position(|byte| marks.contains(byte))?;
    text[at + 1..].iter().all(|&digit| digit == b'0').then(|| parse_int(&text[..at]))?
}

pub fn parse_bool(text: &[u8]) -> Option<bool> {
    let is_true = text.eq_ignore_ascii_case(b"true");
    (is_true || text.eq_ignore_ascii_case(b"false")).then_some(is_true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_are_read_as_rust_reads_them() {
        let cases = "0 -0 +5 007 9223372036854775807 9223372036854775808 -9223372036854775808 \
                     -9223372036854775809 - + 1.0 1e3 --1 1_0 ٣";
        for text in cases.split(' ').chain([""]) {
            assert_eq!(parse_int(text.as_bytes()), text.parse().ok(), "{text}");
        }
    }

    #[test]
    fn a_float_has_one_mark_and_does_not_overflow() {
        assert_eq!(parse_float(b"80000000,00", b','), Some(8e7));
        assert_eq!(parse_float(format!("0,5{}", "0".repeat(40)).as_bytes(), b','), Some(0.5));
        assert_eq!(parse_float(b"-inf", b'.'), Some(f64::NEG_INFINITY));
        for (text, mark) in [("1,5", b'.'), ("1.5", b','), ("1,2,3", b','), ("1e999", b'.'), ("", b'.')] {
            assert_eq!(parse_float(text.as_bytes(), mark), None, "{text}");
        }
    }

    #[test]
    fn short_numbers_are_what_the_full_parsers_give() {
        let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..100_000 {
            let text: Vec<u8> =
                (0..random.usize(..18)).map(|_| b"0123456789012345678.-"[random.usize(..21)]).collect();
            assert!(short_int(&text).is_none_or(|number| Some(number) == parse_int(&text)));
            if let Some(number) = short_float(&text, Some(b'.')) {
                assert_eq!(Ok(number.to_bits()), str::from_utf8(&text).unwrap().parse().map(f64::to_bits));
                accepted += 1;
            }
        }
        assert!(accepted > 30_000);
    }

    #[test]
    fn only_groups_of_three_are_joined() {
        let joined = |text: &str| String::from_utf8(ungrouped(text.as_bytes(), b',').into_owned()).unwrap();
        assert_eq!(joined("-1.234.567,5"), "-1234567,5");
        assert_eq!(joined("12 345\u{a0}678"), "12345678");
        for text in ["1.23", "1234.567", "0.123", "1.234 567", "1,234"] {
            assert_eq!(joined(text), text);
        }
    }
}
