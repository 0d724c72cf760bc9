//! The types that a column can have, and how a row type describes its fields.

use std::fmt;

use zyn_plugin::{Array, Stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Int,
    Float,
    Bool,
    Str,
    Date,
    Timestamp,
    Duration,
}

impl Kind {
    const ALL: [Kind; 7] =
        [Kind::Int, Kind::Float, Kind::Bool, Kind::Str, Kind::Date, Kind::Timestamp, Kind::Duration];

    pub fn name(self) -> &'static str {
        match self {
            Kind::Int => "i64",
            Kind::Float => "f64",
            Kind::Bool => "bool",
            Kind::Str => "str",
            Kind::Date => "Date",
            Kind::Timestamp => "Timestamp",
            Kind::Duration => "Duration",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColumnType {
    pub kind: Kind,
    pub is_optional: bool,
}

impl ColumnType {
    /// From its spelling in Zyn.
    pub fn named(name: &str) -> Result<ColumnType, String> {
        let inner = name.strip_prefix("Option<").and_then(|rest| rest.strip_suffix('>'));
        match Kind::ALL.into_iter().find(|kind| kind.name() == inner.unwrap_or(name)) {
            Some(kind) => Ok(ColumnType { kind, is_optional: inner.is_some() }),
            None => Err(format!(
                "a column cannot have the type {}: it is one of {}, or an `Option` of one",
                quoted(name),
                Kind::ALL.map(Kind::name).join(", ")
            )),
        }
    }
}

impl fmt::Display for ColumnType {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = self.kind.name();
        if self.is_optional { write!(out, "Option<{name}>") } else { out.write_str(name) }
    }
}

pub struct Field {
    pub name: String,
    /// `None` if the program never looks at it.
    pub ty: Option<ColumnType>,
}

/// Reads pairs of a name and a type, which is empty for a field that is not in use.
pub fn fields(pairs: &Array<String>) -> Result<Vec<Field>, Stop> {
    let field = |(name, ty): (String, String)| {
        let ty = (!ty.is_empty()).then(|| ColumnType::named(&ty)).transpose().map_err(Stop::panic)?;
        Ok(Field { name, ty })
    };
    crate::options::pairs(pairs)?.into_iter().map(field).collect()
}

/// A value as a message shows it, cut short if it is long.
pub fn quoted(value: impl AsRef<[u8]>) -> String {
    const SHOWN_BYTES: usize = 60;
    let value = value.as_ref();
    let text = String::from_utf8_lossy(&value[..value.len().min(SHOWN_BYTES + 4)]);
    let (shown, rest) = text.split_at(text.floor_char_boundary(SHOWN_BYTES));
    format!("{shown:?}{}", if rest.is_empty() { "" } else { "..." })
}
