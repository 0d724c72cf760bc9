//! Infers a row type from the start of a file, for the compiler.

use super::convert::{is_missing, known_mark, ungrouped};
use super::json_lines::{JsonLines, NewKeys};
use super::numbers::{self, has_leading_zero, mark_in, parse_float, parse_int};
use super::records::{Cell, Content, Form, Records, format_of};
use super::shape;
use crate::column::{ColumnType, Kind};
use crate::input::Input;
use crate::limits::{DECIDING_ROWS, INFERRED_COLUMNS, SAMPLE_BYTES};
use crate::names::{field_name, listed};
use crate::options::{Format, Options, STANDARD};
use crate::time::{self, Written};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InferredColumn {
    /// Of the field.
    pub name: String,
    /// The name of a type of the library.
    pub ty: &'static str,
    pub is_optional: bool,
}

/// What one cell could be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    Empty,
    Int,
    /// An `i64` that an `f64` cannot hold.
    LongInt,
    Float,
    /// `NaN` or `inf`, which is a word unless there are numbers around it.
    NotFinite,
    /// Digits that a number would not keep.
    Code,
    Bool,
    Date,
    Timestamp,
    Text,
}

pub fn look(cell: Cell, separator: Option<u8>, options: &Options) -> Look {
    let text = cell.trimmed();
    if is_missing(cell, text, Kind::Int, options) {
        return Look::Empty;
    }
    let dated = |moment: time::Moment| if moment.has_time { Look::Timestamp } else { Look::Date };
    if let Some(moment) =
        options.date_format.as_ref().and_then(|format| time::parse_formatted(text, format).ok())
    {
        return dated(moment);
    }
    let digits = ungrouped(text, separator, options);
    let mark = known_mark(separator, options).or(mark_in(text)).unwrap_or(b'.');
    match parse_float(&digits, mark) {
        Some(number) if !number.is_finite() => Look::NotFinite,
        Some(_) if cell.form == Form::Text || has_leading_zero(text) => Look::Code,
        Some(_) if !numbers::is_integer(&digits) => Look::Float,
        Some(_) if numbers::fits_float(&digits) => Look::Int,
        Some(_) => parse_int(&digits).map_or(Look::Code, |_| Look::LongInt),
        None if cell.form != Form::Text && numbers::parse_bool(text).is_some() => Look::Bool,
        None => match time::parse_moment(text) {
            Written::Plain(moment) | Written::Ordered(_, moment) | Written::Ambiguous(moment, _) => {
                dated(moment)
            }
            Written::Unreadable => Look::Text,
        },
    }
}

/// What a column could be after the cells so far.
#[derive(Clone, Copy)]
struct Guess {
    look: Look,
    /// Of the cells that are not there at all, and of those that hold only spaces or quotes.
    has_gaps: bool,
    has_blanks: bool,
}

impl Guess {
    fn add(&mut self, cell: Cell, is_deciding: bool, separator: Option<u8>, options: &Options) {
        self.has_gaps |= is_missing(cell, cell.trimmed(), Kind::Str, options);
        if self.look == Look::Text {
            return;
        }
        use Look::{Code, Date, Empty, Float, Int, LongInt, NotFinite, Text, Timestamp};
        self.look = match (self.look, look(cell, separator, options)) {
            (known, Empty) => {
                self.has_blanks = true;
                known
            }
            (known, new) if known == Empty || known == new => new,
            (Int | Float | NotFinite, Int | Float | NotFinite) => Float,
            (Int | LongInt, Int | LongInt) => LongInt,
            (Date | Timestamp, Date | Timestamp) => Timestamp,
            (Int | LongInt | Float | Code, Int | LongInt | Float | Code) | (NotFinite | Code, _) => Text,
            _ if is_deciding => Text,
            (known, _) => known,
        };
    }

    fn ty(self) -> ColumnType {
        let kind = match self.look {
            Look::Int | Look::LongInt => Kind::Int,
            Look::Float => Kind::Float,
            Look::Bool => Kind::Bool,
            Look::Date => Kind::Date,
            Look::Timestamp => Kind::Timestamp,
            Look::Empty | Look::NotFinite | Look::Code | Look::Text => Kind::Str,
        };
        ColumnType { kind, is_optional: self.has_gaps || self.has_blanks && kind != Kind::Str }
    }
}

/// Rows that are wrong are passed over here, to be reported when the program reaches them.
fn sample(rows: &mut dyn Records, input: &mut Input, options: &Options) -> Vec<Guess> {
    let unknown = |has_gaps| Guess { look: Look::Empty, has_gaps, has_blanks: false };
    let mut guesses = vec![unknown(false); rows.width()];
    let (mut bytes, mut cells, mut count) = (0, 0, 0);
    // Lines that leave most keys out are short, but each of their columns is work.
    while bytes < SAMPLE_BYTES
        && cells < 4 * SAMPLE_BYTES
        && let Ok(Some(record)) = rows.parse(input, 0, true)
    {
        if record.content == Content::Row {
            guesses.resize(rows.width(), unknown(count > 0));
            for (column, guess) in guesses.iter_mut().enumerate() {
                guess.add(
                    rows.cell(input.unread(), column),
                    count < DECIDING_ROWS,
                    rows.separator(),
                    options,
                );
            }
            (cells, count) = (cells + guesses.len(), count + 1);
        }
        bytes += record.end;
        input.consume(record.end, record.lines);
    }
    guesses
}

pub fn empty(input: &Input) -> String {
    format!("`{}` has no rows to infer a type from", input.name)
}

type Columns = Vec<(String, ColumnType)>;

fn of_json_lines(input: &mut Input, options: &Options) -> Result<Columns, String> {
    let mut rows = JsonLines::new(Vec::new(), NewKeys::Added, options.is_lossy);
    // A file that is wrong from its start is of some other format.
    while let Some(record) = rows.parse(input, 0, true)? {
        match record.content {
            Content::Bad(reason) => return Err(input.fault_at(0, &reason)),
            Content::Row => break,
            _ => input.consume(record.end, record.lines),
        }
    }
    let guesses = sample(&mut rows, input, options);
    let mut columns: Columns = rows.names.into_iter().zip(guesses.into_iter().map(Guess::ty)).collect();
    for (name, ty) in &options.types {
        if !columns.iter().any(|(known, _)| known == name) {
            columns.push((name.clone(), *ty));
        }
    }
    Ok(columns)
}

fn of_delimited(input: &mut Input, format: Option<Format>, options: &Options) -> Result<Columns, String> {
    let mut table = shape::find(input, format, options)?;
    let mut guesses = sample(&mut table.rows, input, options);
    // A separator at the end of every line makes no column.
    while guesses.len() > table.named && guesses.pop_if(|guess| guess.look == Look::Empty).is_some() {}
    Ok(table.names.into_iter().zip(guesses.into_iter().map(Guess::ty)).collect())
}

/// `options` are pairs of a name in `LoadOptions` and a value. A list or a map gives a pair for each of
/// its elements, keys and values.
pub fn infer_columns(path: &str, options: &[(String, String)]) -> Result<Vec<InferredColumn>, String> {
    let options = Options::parse(options)?;
    if path == STANDARD || std::fs::metadata(path).is_ok_and(|facts| !facts.is_file() && !facts.is_dir()) {
        return Err(format!("`{path}` is not a regular file, so it cannot be read ahead of the program"));
    }
    let mut input = Input::open(path, false)?;
    let mut columns = match format_of(&mut input, &options)? {
        Some(Format::JsonLines) => of_json_lines(&mut input, &options)?,
        format => of_delimited(&mut input, format, &options)?,
    };
    if columns.is_empty() {
        return Err(empty(&input));
    }
    if columns.len() > INFERRED_COLUMNS {
        return Err(format!(
            "`{path}` has more than {INFERRED_COLUMNS} columns, the limit for an inferred type"
        ));
    }
    for (name, ty) in &options.types {
        let Some(position) = columns.iter().position(|(known, _)| known == name) else {
            let names: Vec<&String> = columns.iter().map(|(name, _)| name).collect();
            return Err(format!(
                "`types` names `{name}`, but the columns of `{path}` are {}",
                listed(&names)
            ));
        };
        columns[position].1 = *ty;
    }
    let inferred = |(name, ty): (String, ColumnType)| InferredColumn {
        name: field_name(&name),
        ty: ty.kind.name(),
        is_optional: ty.is_optional,
    };
    Ok(columns.into_iter().map(inferred).collect())
}
