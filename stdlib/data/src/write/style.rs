//! How each format spells a cell.

use super::aligned::Aligned;
use crate::column::Kind;

pub enum Value<'a> {
    Missing,
    /// A finite number or a truth value.
    Literal(&'a str),
    /// What JSON needs quotes for, but which holds nothing to escape: a date, or `NaN`.
    Word(&'a str),
    Text(&'a str),
}

pub enum Style {
    Delimited {
        separator: u8,
        guards_formulas: bool,
    },
    /// With each column's key, quoted.
    JsonLines(Vec<String>),
    Aligned(Aligned),
}

pub fn json_string(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

impl Style {
    pub fn aligned(kinds: &[Kind]) -> Style {
        Style::Aligned(Aligned::new(
            kinds.iter().map(|kind| matches!(kind, Kind::Int | Kind::Float)).collect(),
        ))
    }

    pub fn cell(&mut self, column: usize, value: Value, out: &mut String) {
        match self {
            &mut Style::Delimited { separator, guards_formulas } => {
                out.extend((column > 0).then_some(char::from(separator)));
                match value {
                    Value::Missing => {}
                    Value::Text(text)
                        if guards_formulas && text.starts_with(['=', '+', '-', '@', '\t', '\r']) =>
                    {
                        delimited(&["'", text].concat(), separator, out);
                    }
                    Value::Literal(text) | Value::Word(text) | Value::Text(text) => {
                        delimited(text, separator, out)
                    }
                }
            }
            Style::JsonLines(keys) => {
                out.extend([if column == 0 { "{" } else { "," }, &keys[column], ":"]);
                match value {
                    Value::Missing => out.push_str("null"),
                    Value::Literal(text) => out.push_str(text),
                    Value::Word(text) => out.extend(["\"", text, "\""]),
                    Value::Text(text) => out.push_str(&json_string(text)),
                }
            }
            Style::Aligned(table) => match value {
                Value::Missing => table.push(""),
                Value::Literal(text) | Value::Word(text) | Value::Text(text) => table.push(text),
            },
        }
    }

    pub fn end_row(&mut self, out: &mut String) {
        match self {
            Style::Delimited { .. } => out.push('\n'),
            Style::JsonLines(_) => out.push_str("}\n"),
            Style::Aligned(table) if table.is_due() => table.release(out),
            Style::Aligned(_) => {}
        }
    }
}

/// Text that is empty or blank is quoted too, which tells it from a missing value and from an empty row.
fn delimited(text: &str, separator: u8, out: &mut String) {
    if !text.trim_start().is_empty()
        && !text.bytes().any(|byte| [separator, b'"', b'\n', b'\r'].contains(&byte))
    {
        return out.push_str(text);
    }
    out.extend(["\"", &text.replace('"', "\"\""), "\""]);
}
