//! Reading scalars from text, by Rust's rules.

use std::fmt::Display;

use zyn_plugin::{Stop, export};

/// An error quotes no more of the text than this many bytes.
const QUOTED_BYTES: usize = 60;

#[cold]
fn unreadable(text: &str, ty: &str, reason: impl Display) -> String {
    let (quoted, rest) = text.split_at(text.floor_char_boundary(QUOTED_BYTES));
    format!("cannot read {quoted:?}{} as {ty}: {reason}", if rest.is_empty() { "" } else { "..." })
}

macro_rules! parsers {
    ($($name:ident: $ty:ident,)*) => {$(
        #[export(pure)]
        fn $name(text: &str) -> Result<$ty, String> {
            text.parse().map_err(|reason| unreadable(text, stringify!($ty), reason))
        }
    )*};
}

parsers! {
    parse_i64: i64,
    parse_f64: f64,
    parse_u8: u8,
    parse_bool: bool,
}

pub(crate) fn checked_radix(radix: i64) -> Result<u32, Stop> {
    match radix {
        2..=36 => Ok(radix as u32),
        _ => Err(Stop::panic(format!("a radix must be from 2 to 36, not {radix}"))),
    }
}

/// Reads a sign and digits in `radix`; empty text is an error. Panics unless `radix` is from 2 to 36.
#[export(on = "i64", pure)]
pub fn from_str_radix(text: &str, radix: i64) -> Result<Result<i64, String>, Stop> {
    Ok(i64::from_str_radix(text, checked_radix(radix)?).map_err(|reason| unreadable(text, "i64", reason)))
}
