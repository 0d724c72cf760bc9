//! Characters beyond ASCII, and their codes and digit values.

use zyn_plugin::{Stop, export};

use crate::parse::checked_radix;

macro_rules! classes {
    ($($name:ident = $test:ident,)*) => {$(
        #[export(pure)]
        fn $name(character: char) -> bool {
            character.$test()
        }
    )*};
}

classes! {
    unicode_is_alpha = is_alphabetic,
    unicode_is_alphanumeric = is_alphanumeric,
    unicode_is_whitespace = is_whitespace,
    unicode_is_upper = is_uppercase,
    unicode_is_lower = is_lowercase,
}

fn only(mut mapping: impl ExactSizeIterator<Item = char>) -> Option<char> {
    if mapping.len() == 1 { mapping.next() } else { None }
}

#[export(pure)]
fn unicode_to_upper(character: char) -> char {
    only(character.to_uppercase()).unwrap_or(character)
}

#[export(pure)]
fn unicode_to_lower(character: char) -> char {
    only(character.to_lowercase()).unwrap_or(character)
}

/// The character with this code, or `None` for a surrogate or a number outside Unicode.
#[export(on = "char", pure)]
pub fn from_code(code: i64) -> Option<char> {
    char::from_u32(code.try_into().ok()?)
}

/// Its value as a digit in `radix`, or `None` if it is not one. Panics unless `radix` is from 2 to 36.
#[export(on = "char", pure)]
pub fn to_digit(this: char, radix: i64) -> Result<Option<i64>, Stop> {
    Ok(this.to_digit(checked_radix(radix)?).map(i64::from))
}

/// The lower-case digit for `value` in `radix`, or `None` if it has none. Panics unless `radix` is from 2 to 36.
#[export(on = "char", pure)]
pub fn from_digit(value: i64, radix: i64) -> Result<Option<char>, Stop> {
    let radix = checked_radix(radix)?;
    Ok(value.try_into().ok().and_then(|value| char::from_digit(value, radix)))
}
