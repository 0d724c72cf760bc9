//! What a variable or a slot of memory holds.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    #[default]
    Null,
    /// Always finite.
    Number(f64),
    /// In UTF-16, as the game indexes and counts it.
    Text(Arc<[u16]>),
    /// One of [`crate::World::blocks`], with the name of its link.
    Block(usize, Arc<str>),
    /// An item, a property or the like: `copper` for `@copper`.
    Content(Arc<str>),
}

impl From<f64> for Value {
    fn from(number: f64) -> Value {
        if number.is_finite() { Value::Number(number) } else { Value::Null }
    }
}

impl From<bool> for Value {
    fn from(holds: bool) -> Value {
        Value::Number(f64::from(holds))
    }
}

impl Value {
    /// Null counts as 0, and another object as 1.
    pub fn number(&self) -> f64 {
        match *self {
            Value::Null => 0.0,
            Value::Number(number) => number,
            _ => 1.0,
        }
    }

    /// As an address: cut towards zero, and `None` if that is negative.
    pub fn index(&self) -> Option<usize> {
        usize::try_from(self.number() as i32).ok()
    }

    pub(crate) fn is_object(&self) -> bool {
        !matches!(self, Value::Number(_))
    }

    /// As `print` shows it.
    pub fn printed(&self) -> String {
        match self {
            &Value::Number(number) if (number - number.round() as i64 as f64).abs() < 1e-5 => {
                (number.round() as i64).to_string()
            }
            &Value::Number(number) => as_java_prints(number),
            Value::Null => "null".to_owned(),
            Value::Text(text) => String::from_utf16_lossy(text),
            Value::Block(_, link) => crate::blocks::type_name(link).to_owned(),
            Value::Content(name) => name.to_string(),
        }
    }
}

/// Exactly, and so that kinds of value cannot be confused.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Null => write!(f, "null"),
            Value::Number(number) if number.fract() == 0.0 && number.abs() < 1e18 => {
                write!(f, "{}", *number as i64)
            }
            Value::Number(number) => write!(f, "{number:?}"),
            Value::Text(text) => write!(f, "{:?}", String::from_utf16_lossy(text)),
            Value::Block(_, link) => write!(f, "{link}"),
            Value::Content(name) => write!(f, "@{name}"),
        }
    }
}

fn as_java_prints(number: f64) -> String {
    if (1e-3..1e7).contains(&number.abs()) {
        return number.to_string();
    }
    let text = format!("{number:E}");
    if text.contains('.') { text } else { text.replace('E', ".0E") }
}
