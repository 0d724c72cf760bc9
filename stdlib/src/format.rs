//! Appending values to a string, plainly or by a format spec. The compiler turns `print`, f-strings and `+`
//! into chains of these. Each takes its string over, so that it grows in place.

use std::fmt::{self, Write};

use zyn_plugin::{OutOfMemory, Stop, Str, export};

use crate::strings::push_repeated;

/// The most digits that a number may be given after its point.
const MAX_PRECISION: usize = 10_000;

#[export(pure)]
fn append_str<'h>(mut out: Str<'h>, text: &str) -> Result<Str<'h>, OutOfMemory> {
    out.push_str(text)?;
    Ok(out)
}

#[export(pure)]
fn append_char(mut out: Str, value: char) -> Result<Str, OutOfMemory> {
    out.push(value)?;
    Ok(out)
}

#[export(pure)]
fn append_int(out: Str, value: i64) -> Result<Str, OutOfMemory> {
    append_str(out, itoa::Buffer::new().format(value))
}

fn append_debug(mut out: Str, value: impl fmt::Debug) -> Result<Str, OutOfMemory> {
    write!(out, "{value:?}").map_err(|fmt::Error| OutOfMemory)?;
    Ok(out)
}

#[export(pure)]
fn append_float(out: Str, value: f64) -> Result<Str, OutOfMemory> {
    append_debug(out, value)
}

#[export(pure)]
fn append_quoted_str<'h>(out: Str<'h>, text: &str) -> Result<Str<'h>, OutOfMemory> {
    append_debug(out, text)
}

#[export(pure)]
fn append_quoted_char(out: Str, value: char) -> Result<Str, OutOfMemory> {
    append_debug(out, value)
}

#[derive(Clone, Copy, Default)]
struct Spec {
    fill: char,
    /// One of `<^>`.
    align: Option<char>,
    /// One of `xXboeE?`.
    style: Option<char>,
    has_plus: bool,
    has_radix_prefix: bool,
    pads_with_zeros: bool,
    width: usize,
    precision: Option<usize>,
}

impl Spec {
    fn new(fill: char, options: &str, width: i64, precision: i64) -> Result<Spec, Stop> {
        let optional = |what: &str, count: i64| match count {
            -1 => Ok(None),
            0.. => Ok(Some(count as usize)),
            _ => Err(Stop::panic(format!("a {what} cannot be negative: {count}"))),
        };
        let (width, precision) = (optional("width", width)?.unwrap_or(0), optional("precision", precision)?);
        let mut spec = Spec { fill, width, precision, ..Spec::default() };
        for option in options.chars() {
            match option {
                '<' | '^' | '>' => spec.align = Some(option),
                '+' => spec.has_plus = true,
                '#' => spec.has_radix_prefix = true,
                '0' => spec.pads_with_zeros = true,
                _ => spec.style = spec.style.or(Some(option)),
            }
        }
        Ok(spec)
    }

    fn digits(&self) -> Result<Option<usize>, Stop> {
        match self.precision {
            Some(digits) if digits > MAX_PRECISION => {
                Err(Stop::panic(format!("a precision of {digits} passes the limit of {MAX_PRECISION}")))
            }
            precision => Ok(precision),
        }
    }

    /// `None` unless the style is `e` or `E`.
    fn scientific(&self, value: impl fmt::LowerExp + fmt::UpperExp) -> Result<Option<String>, Stop> {
        Ok(match self.style {
            Some('e') => {
                Some(self.digits()?.map_or_else(|| format!("{value:e}"), |n| format!("{value:.n$e}")))
            }
            Some('E') => {
                Some(self.digits()?.map_or_else(|| format!("{value:E}"), |n| format!("{value:.n$E}")))
            }
            _ => None,
        })
    }

    fn pad<'h>(&self, mut out: Str<'h>, parts: &[&str], default_align: char) -> Result<Str<'h>, Stop> {
        let used = if self.width == 0 { 0 } else { parts.iter().map(|part| part.chars().count()).sum() };
        let spare = self.width.saturating_sub(used);
        let before = match self.align.unwrap_or(default_align) {
            '<' => 0,
            '^' => spare / 2,
            _ => spare,
        };
        let mut encoded = [0; 4];
        let fill = self.fill.encode_utf8(&mut encoded);
        out.reserve(spare.saturating_mul(fill.len()))?;
        push_repeated(&mut out, fill, before)?;
        parts.iter().try_for_each(|part| out.push_str(part))?;
        push_repeated(&mut out, fill, spare - before)?;
        Ok(out)
    }

    /// Zeros go between the sign and prefix and the digits, and override the fill and the alignment.
    fn number<'h>(&self, mut out: Str<'h>, prefix: &str, text: &str) -> Result<Str<'h>, Stop> {
        let unsigned = if self.has_plus { "+" } else { "" };
        let (sign, digits) = text.strip_prefix('-').map_or((unsigned, text), |digits| ("-", digits));
        if !self.pads_with_zeros {
            return self.pad(out, &[sign, prefix, digits], '>');
        }
        out.push_str(sign)?;
        out.push_str(prefix)?;
        let width = self.width.saturating_sub(sign.len() + prefix.len());
        Spec { fill: '0', align: None, width, ..*self }.pad(out, &[digits], '>')
    }
}

#[export(pure)]
fn format_int<'h>(
    out: Str<'h>,
    value: i64,
    fill: char,
    options: &str,
    width: i64,
    precision: i64,
) -> Result<Str<'h>, Stop> {
    let spec = Spec::new(fill, options, width, precision)?;
    let (prefix, text) = match (spec.style, spec.scientific(value)?) {
        (_, Some(text)) => ("", text),
        (Some('x'), _) => ("0x", format!("{value:x}")),
        (Some('X'), _) => ("0x", format!("{value:X}")),
        (Some('b'), _) => ("0b", format!("{value:b}")),
        (Some('o'), _) => ("0o", format!("{value:o}")),
        _ => return spec.number(out, "", itoa::Buffer::new().format(value)),
    };
    spec.number(out, if spec.has_radix_prefix { prefix } else { "" }, &text)
}

#[export(pure)]
fn format_float<'h>(
    out: Str<'h>,
    value: f64,
    fill: char,
    options: &str,
    width: i64,
    precision: i64,
) -> Result<Str<'h>, Stop> {
    let mut spec = Spec::new(fill, options, width, precision)?;
    spec.has_plus &= !value.is_nan();
    let text = match (spec.scientific(value)?, spec.digits()?) {
        (Some(text), _) => text,
        (None, Some(digits)) => format!("{value:.digits$}"),
        (None, None) => format!("{value:?}"),
    };
    spec.number(out, "", &text)
}

/// A precision is the most characters to keep. With `?` the text is already quoted, and is kept whole.
#[export(pure)]
fn format_str<'h>(
    out: Str<'h>,
    text: &str,
    fill: char,
    options: &str,
    width: i64,
    precision: i64,
) -> Result<Str<'h>, Stop> {
    let spec = Spec::new(fill, options, width, precision)?;
    let cut =
        spec.precision.filter(|_| spec.style != Some('?')).and_then(|most| text.char_indices().nth(most));
    spec.pad(out, &[cut.map_or(text, |(end, _)| &text[..end])], '<')
}

#[cfg(test)]
mod tests {
    use zyn_plugin::bytecode::{ObjectKind, Slot};

    use super::*;

    type Format<V> = for<'h> fn(Str<'h>, V, char, &str, i64, i64) -> Result<Str<'h>, Stop>;

    fn formatted<V>(format: Format<V>, value: V, spec: (char, &str, i64, i64)) -> Result<String, Stop> {
        let heap = crate::testing::heap(ObjectKind::Array, Slot::Int);
        format(Str::new(&heap, "")?, value, spec.0, spec.1, spec.2, spec.3).map(|text| text.to_string())
    }

    macro_rules! agrees_with_rust {
        ($format:expr, $values:expr, $($rust:literal = $spec:expr,)*) => {
            for value in $values {
                $(assert_eq!(formatted($format, value, $spec), Ok(format!($rust, value)), $rust, value);)*
            }
        };
    }

    #[test]
    fn integers() {
        agrees_with_rust! {
            format_int, [0, 7, -7, 255, 123_456_789, i64::MIN, i64::MAX],
            "{:6}" = (' ', "", 6, -1),
            "{:<6}" = (' ', "<", 6, -1),
            "{:é^+7}" = ('é', "^+", 7, -1),
            "{:*<06}" = ('*', "<0", 6, -1),
            "{:+05}" = (' ', "+0", 5, -1),
            "{:#010x}" = (' ', "#0x", 10, -1),
            "{:>#8X}" = (' ', ">#X", 8, -1),
            "{:08b}" = (' ', "0b", 8, -1),
            "{:#o}" = (' ', "#o", -1, -1),
            "{:.2e}" = (' ', "e", -1, 2),
            "{:#600}" = (' ', "#", 600, -1),
        }
    }

    #[test]
    fn floats() {
        agrees_with_rust! {
            format_float, [0.0, -0.0, 1.0, 2.5, -0.125, 0.1 + 0.2, 1e16, 1e-7, f64::MAX, f64::NAN, f64::NEG_INFINITY],
            "{:8?}" = (' ', "", 8, -1),
            "{:.0}" = (' ', "", -1, 0),
            "{:+.2}" = (' ', "+", -1, 2),
            "{:09.3}" = (' ', "0", 9, 3),
            "{:-^12.1}" = ('-', "^", 12, 1),
            "{:e}" = (' ', "e", -1, -1),
            "{:12.3E}" = (' ', "E", 12, 3),
            "{:.10000e}" = (' ', "e", -1, 10_000),
        }
    }

    #[test]
    fn text() {
        agrees_with_rust! {
            format_str, ["", "ab", "héllo wörld"],
            "{:5}" = (' ', "", 5, -1),
            "{:05}" = (' ', "0", 5, -1),
            "{:→>5}" = ('→', ">", 5, -1),
            "{:^7.2}" = (' ', "^", 7, 2),
            "{:.0}" = (' ', "", -1, 0),
        }
    }

    #[test]
    fn absurd_sizes_stop_the_script() {
        assert_eq!(formatted(format_int, 1, ('é', "^", i64::MAX, -1)), Err(OutOfMemory.into()));
        assert_eq!(
            formatted(format_str, "", (' ', "", -2, -1)),
            Err(Stop::panic("a width cannot be negative: -2"))
        );
        assert_eq!(
            formatted(format_float, 1.0, (' ', "", -1, 70_000)),
            Err(Stop::panic("a precision of 70000 passes the limit of 10000"))
        );
    }
}
