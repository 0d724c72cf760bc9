//! Taking strings apart, and joining them again. Pieces go straight into the resulting array.

use std::iter;

use zyn_plugin::{Array, OutOfMemory, Stop, Str, export};

use crate::strings::{checked_count, position};

/// The pieces around each `separator`; `""` gives `[""]`. An empty separator matches around every character.
#[export(on = "str", pure)]
pub fn split<'t>(this: &'t str, separator: &'t str) -> impl Iterator<Item = &'t str> {
    // One byte is found a word at a time, which costs no call for a short piece.
    let finder = memchr::arch::all::memchr::One::new(separator.bytes().next().unwrap_or(0));
    let mut general = (separator.len() != 1).then(|| this.split(separator));
    let mut rest = Some(this);
    iter::from_fn(move || {
        if let Some(pieces) = &mut general {
            return pieces.next();
        }
        let text = rest.take()?;
        let Some(end) = finder.find(text.as_bytes()) else { return Some(text) };
        rest = Some(&text[end + 1..]);
        Some(&text[..end])
    })
}

/// Like `split`, with at most `count` pieces, of which the last is all the rest. Panics if `count` is negative.
#[export(on = "str", pure)]
pub fn splitn<'t>(this: &'t str, count: i64, separator: &str) -> Result<Vec<&'t str>, Stop> {
    Ok(this.splitn(checked_count(count)?, separator).collect())
}

/// The text before and after the first `separator`, or `None` if there is none.
#[export(on = "str", pure)]
pub fn split_once<'t>(this: &'t str, separator: &str) -> Option<(&'t str, &'t str)> {
    position(this, separator).map(|at| (&this[..at], &this[at + separator.len()..]))
}

/// The text before and after the last `separator`, or `None` if there is none.
#[export(on = "str", pure)]
pub fn rsplit_once<'t>(this: &'t str, separator: &str) -> Option<(&'t str, &'t str)> {
    this.rsplit_once(separator)
}

/// Where the run of white space, or of anything else, that starts at `at` ends.
#[inline(always)]
fn run_end(text: &str, mut at: usize, of_whitespace: bool) -> usize {
    while let Some(&byte) = text.as_bytes().get(at) {
        let character =
            if byte.is_ascii() { byte.into() } else { text[at..].chars().next().unwrap_or_default() };
        if character.is_whitespace() != of_whitespace {
            break;
        }
        at += character.len_utf8();
    }
    at
}

/// The words between runs of white space; none for blank text.
#[export(on = "str", pure)]
pub fn split_whitespace(this: &str) -> impl Iterator<Item = &str> {
    let mut end = 0;
    iter::from_fn(move || {
        let start = run_end(this, end, true);
        end = run_end(this, start, false);
        (start < end).then(|| &this[start..end])
    })
}

/// The lines, without their `\n` or `\r\n`; none for `""`. The last needs no ending.
#[export(on = "str", pure)]
pub fn lines(this: &str) -> impl Iterator<Item = &str> {
    this.lines()
}

#[export(pure)]
fn join_strs<'h>(pieces: &Array<'h, String>, separator: &str) -> Result<Str<'h>, Stop> {
    let mut bytes = separator.len().checked_mul(pieces.len().saturating_sub(1)).ok_or(OutOfMemory)?;
    for index in 0..pieces.len() {
        bytes = bytes.saturating_add(pieces.str_at(index, 0)?.len());
    }
    let mut joined = Str::with_capacity(pieces.heap(), bytes)?;
    for index in 0..pieces.len() {
        if index > 0 && !separator.is_empty() {
            joined.push_str(separator)?;
        }
        joined.push_str(pieces.str_at(index, 0)?)?;
    }
    Ok(joined)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splitting_agrees_with_rust() {
        for text in ["", " ", "a", " a  b ", "a,,b,", "é\u{a0}ü\u{b}x\u{2003}", "\u{1c}a\r\n\u{85}b"] {
            assert!(split_whitespace(text).eq(text.split_whitespace()), "{text:?}");
            for separator in ["", " ", ",", ",,", "é"] {
                assert!(split(text, separator).eq(text.split(separator)), "{text:?} by {separator:?}");
                assert_eq!(split_once(text, separator), text.split_once(separator));
            }
        }
    }
}
