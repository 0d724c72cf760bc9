//! Cuts JSON Lines into cells, with `serde_json`. A value stays text until its column is converted.

use std::borrow::Cow;
use std::fmt;

use foldhash::HashMap;
use serde_core::de::{DeserializeSeed, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::records::{Cell, Content, Form, Record, Records, Span};
use crate::column::quoted;
use crate::input::Input;
use crate::limits::COLUMNS;
use crate::lines;
use crate::names::normalized;

pub const ARRAY: &str =
    "this is a JSON array, and JSON Lines has one object on each line; `jq -c '.[]'` converts it";

/// What becomes of a key that is not among the columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NewKeys {
    Added,
    Skipped,
    Refused,
}

pub struct JsonLines {
    pub names: Vec<String>,
    columns_by_name: HashMap<String, usize>,
    /// As they are written, so that each is normalized once.
    columns_by_key: HashMap<String, Option<usize>>,
    /// The last one that each name was given in this record.
    suffixes: HashMap<String, usize>,
    new_keys: NewKeys,
    is_lossy: bool,
    /// For each column, the number of the last record that had it, and where.
    spans: Vec<(u64, Span)>,
    record: u64,
    unescaped: Vec<u8>,
}

const ABSENT: Span = Span { start: 0, end: 0, form: Form::Absent, is_unescaped: true };

impl JsonLines {
    pub fn new(names: Vec<String>, new_keys: NewKeys, is_lossy: bool) -> JsonLines {
        JsonLines {
            columns_by_name: names.iter().cloned().zip(0..).collect(),
            columns_by_key: HashMap::default(),
            suffixes: HashMap::default(),
            spans: vec![(0, ABSENT); names.len()],
            names,
            new_keys,
            is_lossy,
            record: 0,
            unescaped: Vec::new(),
        }
    }

    /// Binds keys that are spelled exactly so to these columns, whatever their order.
    pub fn with_keys(mut self, keys: Vec<(usize, String)>) -> JsonLines {
        self.columns_by_key.extend(keys.into_iter().map(|(column, key)| (key, Some(column))));
        self
    }

    fn column_of(&mut self, key: &str) -> Result<Option<usize>, String> {
        if let Some(&column) = self.columns_by_key.get(key) {
            return Ok(column);
        }
        let base =
            Some(normalized(key)).filter(|name| !name.is_empty()).unwrap_or_else(|| "column".to_owned());
        let is_taken =
            |name: &str| self.columns_by_name.get(name).is_some_and(|&at| self.spans[at].0 == self.record);
        let mut name = base.clone();
        while is_taken(&name) {
            let suffix = self.suffixes.entry(base.clone()).or_insert(1);
            *suffix += 1;
            name = format!("{base}_{suffix}");
        }
        let column = match (self.columns_by_name.get(&name), self.new_keys) {
            (Some(&column), _) => Some(column),
            (None, NewKeys::Refused) => {
                return Err(format!(
                    "the key {} is not in the row type, which was inferred from the start of the file; \
                     add it with `LoadOptions {{ types: [{name:?}: \"Option<str>\"] }}`",
                    quoted(key)
                ));
            }
            // One more than the limit is enough to refuse the file.
            (None, NewKeys::Added) if self.names.len() <= crate::limits::INFERRED_COLUMNS => {
                self.columns_by_name.insert(name.clone(), self.names.len());
                self.names.push(name);
                self.spans.push((0, ABSENT));
                Some(self.names.len() - 1)
            }
            (None, _) => None,
        };
        // Keys can be data, of which there is no end.
        if self.columns_by_key.len() < COLUMNS && (column.is_some() || key.len() < 100) {
            self.columns_by_key.insert(key.to_owned(), column);
        }
        Ok(column)
    }

    fn set(&mut self, key: &str, json: &str) -> Result<(), String> {
        let Some(column) = self.column_of(key)? else { return Ok(()) };
        if self.spans[column].0 == self.record {
            return Err(format!("the key {} occurs twice", quoted(key)));
        }
        let (text, form) = match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(text) if !text.contains('\\') => (Cow::Borrowed(text), Form::Text),
            Some(_) => {
                let text = serde_json::from_str(json)
                    .map_err(|error| format!("in {}: {}", quoted(key), cause(&error)))?;
                (Cow::Owned(text), Form::Text)
            }
            None if json == "null" => (Cow::Borrowed(""), Form::Absent),
            None => (Cow::Borrowed(json), Form::Bare),
        };
        let start = self.unescaped.len();
        self.unescaped.extend_from_slice(text.as_bytes());
        self.spans[column] =
            (self.record, Span { start, end: self.unescaped.len(), form, is_unescaped: true });
        Ok(())
    }

    fn content(&mut self, line: &[u8]) -> Content {
        let bad = |reason: String| Content::Bad(reason.into());
        let text = match str::from_utf8(line) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) if self.is_lossy => String::from_utf8_lossy(line),
            Err(error) => {
                return bad(super::convert::not_utf8(&line[error.valid_up_to().saturating_sub(20)..]));
            }
        };
        match text.trim_ascii_start().as_bytes() {
            [] => return Content::Blank,
            [b'[', ..] => return bad(ARRAY.to_owned()),
            _ => {}
        }
        self.record += 1;
        self.unescaped.clear();
        self.suffixes.clear();
        let mut parser = serde_json::Deserializer::from_str(text.trim_ascii_end());
        match parser.deserialize_map(Object(self)).and_then(|outcome| parser.end().map(|()| outcome)) {
            Ok(Ok(())) => Content::Row,
            Ok(Err(reason)) => bad(reason),
            Err(error) => bad(format!(
                "{} is not one JSON object: {} at byte {}; `try_load` goes on past such a line",
                quoted(line.trim_ascii()),
                cause(&error),
                error.column()
            )),
        }
    }
}

/// Without the place, whose line is always 1.
fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
    cause[..cause.floor_char_boundary(100)].to_owned()
}

struct Object<'p>(&'p mut JsonLines);

impl<'de> Visitor<'de> for Object<'_> {
    type Value = Result<(), String>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut outcome = Ok(());
        while let Some(key) = map.next_key_seed(Key)? {
            let value: &RawValue = map.next_value()?;
            outcome = outcome.and_then(|()| self.0.set(&key, value.get()));
        }
        Ok(outcome)
    }
}

/// Borrows a key unless it has escapes.
struct Key;

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Cow<'de, str>;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Self::Value, D::Error> {
        parser.deserialize_str(self)
    }
}

impl<'de> Visitor<'de> for Key {
    type Value = Cow<'de, str>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a key")
    }

    fn visit_borrowed_str<E: Error>(self, key: &'de str) -> Result<Self::Value, E> {
        Ok(Cow::Borrowed(key))
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<Self::Value, E> {
        Ok(Cow::Owned(key.to_owned()))
    }
}

impl Records for JsonLines {
    fn parse(&mut self, input: &mut Input, at: usize, may_read: bool) -> Result<Option<Record>, String> {
        let mut searched = 0;
        let end = loop {
            match lines::measure(input, at, &mut searched)? {
                None if may_read => input.fill()?,
                None | Some(0) => return Ok(None),
                Some(length) => break at + length,
            }
        };
        Ok(Some(Record { end, lines: 1, content: self.content(&input.unread()[at..end]) }))
    }

    #[inline]
    fn cell<'a>(&'a self, unread: &'a [u8], column: usize) -> Cell<'a> {
        match self.spans.get(column) {
            Some((record, span)) if *record == self.record => span.cell(unread, &self.unescaped),
            _ => Cell::ABSENT,
        }
    }

    fn width(&self) -> usize {
        self.names.len()
    }

    fn separator(&self) -> Option<u8> {
        None
    }
}
