//! Comparing, searching, slicing and rewriting strings.
//!
//! A result that can be far larger than its arguments is built on the script's heap, where running out of
//! memory is a panic of the script.

use zyn_plugin::{Context, OutOfMemory, Stop, Str, export};

pub(crate) fn checked_count(count: i64) -> Result<usize, Stop> {
    count.try_into().map_err(|_| Stop::panic(format!("a count cannot be negative: {count}")))
}

#[export(pure)]
fn str_eq<'h>(a: &Str<'h>, b: &Str<'h>) -> bool {
    a == b
}

#[export(pure)]
fn str_compare(a: &Str, b: &Str) -> i64 {
    let in_order = |text: &Str| Some((text.as_words()?.map(u64::swap_bytes), text.len()));
    in_order(a).zip(in_order(b)).map_or_else(|| a.as_str().cmp(b), |(a, b)| a.cmp(&b)) as i64
}

/// `text[start..end]`, in bytes. Panics out of range, and off a character boundary.
#[export(on = "str", pure)]
pub fn slice(this: &str, start: i64, end: i64) -> Result<&str, Stop> {
    this.get(start as usize..end as usize).ok_or_else(|| bad_slice(this, start, end))
}

#[cold]
fn bad_slice(text: &str, start: i64, end: i64) -> Stop {
    let len = text.len();
    if start < 0 || start > end || end as usize > len {
        return Stop::panic(format!("range {start}..{end} is out of range for length {len}"));
    }
    let index = if is_char_boundary(text, start) { end } else { start };
    let character = &text[text.floor_char_boundary(index as usize)..text.ceil_char_boundary(index as usize)];
    Stop::panic(format!("byte index {index} is not a character boundary: it is inside '{character}'"))
}

/// Whether a character starts at byte `index`, or that is the end. False out of range.
#[export(on = "str", pure)]
pub fn is_char_boundary(this: &str, index: i64) -> bool {
    this.is_char_boundary(index as usize)
}

/// Its UTF-8 encoding.
#[export(on = "str", pure)]
pub fn bytes(this: &str) -> &[u8] {
    this.as_bytes()
}

/// The text that `bytes` encode, or an error if they are not UTF-8.
#[export(on = "str", pure)]
pub fn from_utf8(bytes: &[u8]) -> Result<&str, String> {
    str::from_utf8(bytes).map_err(|error| error.to_string())
}

/// Whether every character is ASCII. True for `""`.
#[export(on = "str", pure)]
pub fn is_ascii(this: &str) -> bool {
    this.is_ascii()
}

#[inline]
pub(crate) fn position(text: &str, part: &str) -> Option<usize> {
    match part.as_bytes() {
        &[byte] => memchr::memchr(byte, text.as_bytes()),
        part => memchr::memmem::find(text.as_bytes(), part),
    }
}

/// The byte index of the first `part`, or `None`. An empty `part` is at 0.
#[export(on = "str", pure)]
pub fn find(this: &str, part: &str) -> Option<i64> {
    position(this, part).map(|at| at as i64)
}

/// The byte index of the last `part`, or `None`. An empty `part` is at the end.
#[export(on = "str", pure)]
pub fn rfind(this: &str, part: &str) -> Option<i64> {
    this.rfind(part).map(|at| at as i64)
}

/// How often `part` occurs, without overlaps. An empty `part` is around every character.
#[export(on = "str", pure)]
pub fn count(this: &str, part: &str) -> i64 {
    this.matches(part).count() as i64
}

macro_rules! methods {
    ($($(#[doc = $doc:literal])* $name:ident($($part:ident)?) -> $result:ty = $rust:ident,)*) => {$(
        $(#[doc = $doc])*
        #[export(on = "str", pure)]
        #[allow(clippy::needless_lifetimes)]
        pub fn $name<'t>(this: &'t str $(, $part: &str)?) -> $result {
            this.$rust($($part)?)
        }
    )*};
}

methods! {
    /// Whether `part` occurs in it. True if that is empty.
    contains(part) -> bool = contains,
    /// Whether it begins with `prefix`. True if that is empty.
    starts_with(prefix) -> bool = starts_with,
    /// Whether it ends with `suffix`. True if that is empty.
    ends_with(suffix) -> bool = ends_with,
    /// What follows `prefix`, or `None` if it does not begin with that.
    strip_prefix(prefix) -> Option<&'t str> = strip_prefix,
    /// What precedes `suffix`, or `None` if it does not end with that.
    strip_suffix(suffix) -> Option<&'t str> = strip_suffix,

    /// Without white space at either end; `""` for blank text.
    trim() -> &'t str = trim,
    /// Without white space at the start.
    trim_start() -> &'t str = trim_start,
    /// Without white space at the end.
    trim_end() -> &'t str = trim_end,
    /// Without any repeats of `prefix` at the start. Unchanged if that is empty.
    trim_start_matches(prefix) -> &'t str = trim_start_matches,
    /// Without any repeats of `suffix` at the end. Unchanged if that is empty.
    trim_end_matches(suffix) -> &'t str = trim_end_matches,

    /// In upper case, by Unicode's rules; the length may change.
    to_upper() -> String = to_uppercase,
    /// In lower case, by Unicode's rules; the length may change.
    to_lower() -> String = to_lowercase,
}

/// With `new` for every `old`. An empty `old` matches around every character.
#[export(on = "str", pure)]
pub fn replace<'h>(context: &'h Context, this: &str, old: &str, new: &str) -> Result<Str<'h>, Stop> {
    replacen(context, this, old, new, i64::MAX)
}

/// Like `replace`, for the first `count` matches. Panics if `count` is negative.
#[export(on = "str", pure)]
pub fn replacen<'h>(
    context: &'h Context,
    this: &str,
    old: &str,
    new: &str,
    count: i64,
) -> Result<Str<'h>, Stop> {
    let count = checked_count(count)?;
    match *old.as_bytes() {
        [byte] => replace_at(context, this, memchr::memchr_iter(byte, this.as_bytes()).take(count), old, new),
        _ => replace_at(context, this, this.match_indices(old).take(count).map(|found| found.0), old, new),
    }
}

fn replace_at<'h>(
    context: &'h Context,
    this: &str,
    starts: impl Iterator<Item = usize> + Clone,
    old: &str,
    new: &str,
) -> Result<Str<'h>, Stop> {
    // Counting first refuses an absurd result before any memory is spent on it.
    let growth =
        if new.len() > old.len() { starts.clone().count().saturating_mul(new.len() - old.len()) } else { 0 };
    let mut out = Str::with_capacity(context.heap(), this.len().saturating_add(growth))?;
    let mut end = 0;
    for start in starts {
        out.push_str(&this[end..start])?;
        out.push_str(new)?;
        end = start + old.len();
    }
    out.push_str(&this[end..])?;
    Ok(out)
}

/// Itself `count` times over; `""` for 0. Panics if `count` is negative or too large.
#[export(on = "str", pure)]
pub fn repeat<'h>(context: &'h Context, this: &str, count: i64) -> Result<Str<'h>, Stop> {
    let count = checked_count(count)?;
    let mut out = Str::with_capacity(context.heap(), this.len().saturating_mul(count))?;
    push_repeated(&mut out, this, count)?;
    Ok(out)
}

pub(crate) fn push_repeated(out: &mut Str, text: &str, count: usize) -> Result<(), OutOfMemory> {
    const BATCH: usize = 256;
    if text.is_empty() || count == 0 {
        return Ok(());
    }
    out.reserve(text.len().saturating_mul(count))?;
    let mut left = count;
    if count >= BATCH && text.len() < BATCH {
        let batch = text.repeat(BATCH);
        (0..count / BATCH).try_for_each(|_| out.push_str(&batch))?;
        left %= BATCH;
    }
    (0..left).try_for_each(|_| out.push_str(text))
}
