//! The values of number, character and string literals.

use std::num::IntErrorKind;
use std::ops::Range;

use zyn_source::{Diagnostic, Span};

pub type Decoded<T> = Result<T, Box<Diagnostic>>;

fn without_underscores(digits: &str) -> std::borrow::Cow<'_, str> {
    if digits.contains('_') { digits.replace('_', "").into() } else { digits.into() }
}

fn bad_number(text: &str, span: Span) -> Box<Diagnostic> {
    let hint = match text.as_bytes() {
        [b'0', b'x', ..] => "after `0x` come the digits `0` to `9` and `a` to `f`",
        [b'0', b'b', ..] => "after `0b` come the digits `0` and `1`",
        [b'0', b'o', ..] => "after `0o` come the digits `0` to `7`",
        _ if text.ends_with(['e', 'E']) => "an exponent needs digits, as in `1.5e3`",
        _ => "a number takes no suffix (`as` converts it), and a name cannot start with a digit",
    };
    Diagnostic::error("this is not a valid number", span, "").hint(hint).into()
}

pub fn int(text: &str, is_negative: bool, span: Span) -> Decoded<i64> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x', ..] => (16, &text[2..]),
        [b'0', b'o', ..] => (8, &text[2..]),
        [b'0', b'b', ..] => (2, &text[2..]),
        _ => (10, text),
    };
    let value = match u64::from_str_radix(&without_underscores(digits), radix) {
        Ok(magnitude) if is_negative => 0i64.checked_sub_unsigned(magnitude),
        Ok(bits) if radix != 10 => Some(bits.cast_signed()),
        Ok(magnitude) => i64::try_from(magnitude).ok(),
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => None,
        Err(_) => return Err(bad_number(text, span)),
    };
    value.ok_or_else(|| {
        Diagnostic::error("this integer is too large for `i64`", span, "out of range")
            .hint(format!("an `i64` lies between {} and {}; add `.0` for a float", i64::MIN, i64::MAX))
            .into()
    })
}

pub fn float(text: &str, span: Span) -> Decoded<f64> {
    match without_underscores(text).parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(value),
        Ok(_) => Err(Diagnostic::error("this number is too large for `f64`", span, "out of range")
            .hint("infinity is `f64.INFINITY`")
            .into()),
        Err(_) => Err(bad_number(text, span)),
    }
}

/// What lies between a pair of quotes, and how to read it.
pub struct Quoted<'a> {
    source: &'a str,
    literal: Span,
    content: Range<usize>,
    /// What each line of a `"""` block loses. The content then starts with a newline that is no text.
    margin: Option<&'a str>,
    has_escapes: bool,
    doubles_braces: bool,
}

impl<'a> Quoted<'a> {
    /// `literal` covers the prefix and the quotes.
    pub fn new(source: &'a str, literal: Span) -> Decoded<Quoted<'a>> {
        let (start, end) = (literal.start as usize, literal.end as usize);
        let text = &source[start..end];
        let quoted = text.trim_start_matches(['r', 'f', '#']);
        let prefix = text.len() - quoted.len();
        let fence = prefix.saturating_sub(1);
        let quotes = if fence == 0 && quoted.starts_with("\"\"\"") { 3 } else { 1 };
        let mut content = start + prefix + quotes..end - quotes - fence;
        let mut margin = None;
        let inside = &source[content.clone()];
        let block = inside.trim_start_matches([' ', '\t', '\r']);
        if quotes == 3 && block.starts_with('\n') {
            let lines = block.trim_end_matches([' ', '\t']);
            let Some(body) = lines.strip_suffix('\n') else {
                let closer = Span { start: literal.end - 3, ..literal };
                let title = "the closing `\"\"\"` needs a line of its own";
                let hint = "its indentation is what every line of the string loses";
                return Err(Diagnostic::error(title, closer, "move this down a line").hint(hint).into());
            };
            margin = Some(&block[lines.len()..]);
            content.start = content.end - block.len();
            content.end = content.start + body.strip_suffix('\r').unwrap_or(body).len();
        }
        let (has_escapes, doubles_braces) = (!text.starts_with('r'), text.starts_with('f'));
        Ok(Quoted { source, literal, content, margin, has_escapes, doubles_braces })
    }

    fn span(&self, start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32, ..self.literal }
    }

    pub fn whole(&self) -> Decoded<String> {
        self.part(self.content.clone())
    }

    /// The text that a range of the source stands for.
    pub fn part(&self, range: Range<usize>) -> Decoded<String> {
        let (mut at, end) = (range.start.max(self.content.start), range.end.min(self.content.end));
        let mut out = String::with_capacity(end.saturating_sub(at));
        while at < end {
            let rest = &self.source[at..end];
            let plain = rest.find(['\\', '\r', '\n', '{', '}']).unwrap_or(rest.len());
            out.push_str(&rest[..plain]);
            at += plain;
            at = match rest.as_bytes()[plain..] {
                [] => at,
                [b'\r', b'\n', ..] => at + 1,
                [b'\n', ..] => {
                    if self.margin.is_none() || at != self.content.start {
                        out.push('\n');
                    }
                    self.after_margin(at + 1)?
                }
                [b'\\', b'\n', ..] if self.has_escapes => self.after_margin(at + 2)?,
                [b'\\', b'\r', b'\n', ..] if self.has_escapes => self.after_margin(at + 3)?,
                [b'\\', ..] if self.has_escapes => {
                    let (c, length) = self.escape(at, end)?;
                    out.push(c);
                    at + length
                }
                [brace @ b'{', b'{', ..] | [brace @ b'}', b'}', ..] if self.doubles_braces => {
                    out.push(brace.into());
                    at + 2
                }
                [b'}', ..] if self.doubles_braces => {
                    let error = Diagnostic::error(
                        "this `}` in an f-string closes nothing",
                        self.span(at, at + 1),
                        "",
                    );
                    return Err(error.hint("write `}}` for a brace that is only text").into());
                }
                [other, ..] => {
                    out.push(other.into());
                    at + 1
                }
            };
        }
        Ok(out)
    }

    fn after_margin(&self, line_start: usize) -> Decoded<usize> {
        let Some(margin) = self.margin else { return Ok(line_start) };
        let line = &self.source[line_start..];
        if line.starts_with(margin) {
            return Ok(line_start + margin.len());
        }
        let text = line.trim_start_matches([' ', '\t']);
        let first = self.source.len() - text.len();
        if text.starts_with(['\r', '\n']) {
            return Ok(first);
        }
        let span = self.span(first, self.source.ceil_char_boundary(first + 1));
        let closer = Span { start: self.literal.end - 3, ..self.literal };
        Err(Diagnostic::error(
            "this line is indented less than its string's closing quotes",
            span,
            "indent this",
        )
        .label(closer, "every line loses the indentation of these")
        .into())
    }

    /// The character that the escape at `at` stands for, and the escape's length.
    fn escape(&self, at: usize, end: usize) -> Decoded<(char, usize)> {
        let rest = &self.source[at + 1..end];
        let letter = rest.chars().next();
        let code = |digits: &str| {
            let is_hex = digits.bytes().all(|byte| byte.is_ascii_hexdigit());
            u32::from_str_radix(digits, 16).ok().filter(|_| is_hex).and_then(char::from_u32)
        };
        let decoded = match letter {
            Some('n') => Some(('\n', 2)),
            Some('r') => Some(('\r', 2)),
            Some('t') => Some(('\t', 2)),
            Some('0') => Some(('\0', 2)),
            Some(c @ ('\\' | '"' | '\'')) => Some((c, 2)),
            Some('x') => rest.get(1..3).and_then(code).filter(char::is_ascii).map(|c| (c, 4)),
            Some('u') => (rest.strip_prefix("u{").and_then(|rest| rest.split_once('}')))
                .and_then(|(digits, _)| Some((code(digits)?, digits.len() + 4))),
            _ => None,
        };
        decoded.ok_or_else(|| {
            let hint = match letter {
                Some('u') => "write a Unicode scalar value in hexadecimal between braces, as in `\\u{e9}`",
                Some('x') => "`\\x` takes two hexadecimal digits up to `7f`; beyond that write `\\u{e9}`",
                Some('{' | '}') if self.doubles_braces => "write `{{` or `}}` for a brace that is only text",
                _ => "the escapes are `\\n \\r \\t \\0 \\\\ \\\" \\' \\x41 \\u{e9}`; in `r\"...\"` a backslash is only text",
            };
            let span = self.span(at, at + 1 + letter.map_or(0, char::len_utf8));
            Diagnostic::error("this is not a valid escape", span, "").hint(hint).into()
        })
    }
}
