//! The signature and doc comment of each name that has no declaration.

use zyn_types::Ty;

use super::Meaning;
use crate::declarations::{Item, Special};

pub fn text(meaning: Meaning) -> Option<(&'static str, &'static str)> {
    Some(match meaning {
        Meaning::MapEntry => (
            "def entry(mut self, key: K, default: V) -> V",
            "The place of a key's value, which is inserted if it is absent: `counts.entry(word, 0) += 1`.",
        ),
        Meaning::ToStr => ("def to_str(self) -> str", "The text that `print` shows for it."),
        Meaning::Item(Item::Special(special)) => function(special)?,
        Meaning::Item(Item::Array) => ("type Array<T>", "A sequence that can grow: `[1, 2]`, `[0; n]`."),
        Meaning::Item(Item::Map) => {
            ("type Map<K, V>", "Values by key, in the order of insertion: `[\"a\": 1]`, `[:]`.")
        }
        Meaning::Item(Item::Primitive(ty)) => match ty {
            Ty::INT => ("type i64", "A signed integer of 64 bits. Overflow panics."),
            Ty::FLOAT => ("type f64", "An IEEE 754 float of 64 bits."),
            Ty::BYTE => ("type u8", "An integer from 0 to 255. Overflow panics."),
            Ty::BOOL => ("type bool", "`true` or `false`."),
            Ty::CHAR => ("type char", "A Unicode scalar value."),
            Ty::STR => ("type str", "UTF-8 text. Lengths and indexes count bytes."),
            _ => return None,
        },
        _ => return None,
    })
}

fn function(special: Special) -> Option<(&'static str, &'static str)> {
    Some(match special {
        Special::Print => {
            ("def print(values...)", "Writes the values with spaces between, and ends the line.")
        }
        Special::PrintError => ("def eprint(values...)", "Like `print`, to standard error."),
        Special::TypeOf => {
            ("def type_of(expression) -> str", "The type of an expression, which is not evaluated.")
        }
        Special::TraitsOf => (
            "def traits_of(expression) -> str",
            "The traits of a function or an expression, which is not evaluated. `none` if it has none.",
        ),
        Special::ModeOf => (
            "def mode_of(expression) -> str",
            "`comptime`, `stream` or `normal`. The expression is not evaluated.",
        ),
        Special::Embed => (
            "def embed(path: str) -> str",
            "The text of a file beside the source file, read while compiling. A missing file is a compile error.",
        ),
        Special::Range => (
            "def range(start: i64, end: i64, step: i64) -> Stream<i64>",
            "Counts from `start` to before `end`. Empty if it starts past its end. `step` is 1 if left out; 0 panics.",
        ),
        Special::Assert => {
            ("def assert(claim: bool, text: str)", "Panics unless `claim` holds. `text` may be left out.")
        }
        Special::Error => return None,
    })
}
