//! Converts the cells of one column, and explains any that does not fit.

use std::borrow::Cow;

use super::batch::Batch;
use super::numbers::{
    self, EXACT_IN_FLOAT, has_leading_zero, mark_in, may_be_grouped, parse_float, parse_int,
};
use super::records::{Cell, Form};
use crate::column::{ColumnType, Kind, quoted};
use crate::options::Options;
use crate::time::{self, DAY, Moment, Order, Written};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Misfit {
    Type,
    Empty,
    NotUtf8,
    /// A number would not keep all its digits.
    Code,
    /// It has two readings, and other rows may tell which is right.
    Ambiguous,
    /// Other cells are written the other way.
    Inconsistent,
}

#[derive(Clone, Copy)]
pub enum Convention {
    Mark(u8),
    Order(Order),
}

impl Convention {
    pub fn of_number(cell: Cell) -> Option<Convention> {
        let text = cell.trimmed();
        let mark = text.iter().copied().rfind(|&byte| byte == b'.' || byte == b',')?;
        let is_decimal =
            !may_be_grouped(text) && parse_float(&numbers::ungrouped(text, mark), mark).is_some();
        is_decimal.then_some(Convention::Mark(mark))
    }
}

pub struct Converter {
    /// In the file.
    pub position: usize,
    name: String,
    ty: ColumnType,
    is_inferred: bool,
    separator: Option<u8>,
    /// Once an option, the format or a value has settled them.
    mark: Option<u8>,
    order: Option<Order>,
    /// Looking at more rows would not help.
    pub has_looked_ahead: bool,
}

pub fn not_utf8(bytes: &[u8]) -> String {
    let remedy = "convert the file, or pass `LoadOptions { lossy: true }` to replace such bytes";
    format!("{} is not valid UTF-8; {remedy}", quoted(bytes))
}

/// Whether the cell, whose text without spaces is given, stands for no value.
#[inline]
pub fn is_missing(cell: Cell, text: &[u8], kind: Kind, options: &Options) -> bool {
    let is_empty = match kind {
        Kind::Str => cell.bytes.is_empty() && matches!(cell.form, Form::Bare | Form::Absent),
        _ => text.is_empty(),
    };
    is_empty || options.missing.iter().any(|marker| marker.as_bytes() == text)
}

/// Beside a comma as the separator, and in JSON, a comma is never taken for a decimal mark.
pub fn known_mark(separator: Option<u8>, options: &Options) -> Option<u8> {
    match separator {
        None => Some(b'.'),
        Some(separator) => options.decimal.or((separator == b',').then_some(b'.')),
    }
}

/// Separators of thousands are understood only if an option has told them from the decimal mark.
#[inline]
pub fn ungrouped<'t>(text: &'t [u8], separator: Option<u8>, options: &Options) -> Cow<'t, [u8]> {
    match options.decimal {
        Some(mark) if separator.is_some() => numbers::ungrouped(text, mark),
        _ => text.into(),
    }
}

impl Converter {
    pub fn new(
        position: usize,
        name: String,
        ty: ColumnType,
        separator: Option<u8>,
        options: &Options,
    ) -> Converter {
        let is_inferred = options.is_inferred && !options.types.iter().any(|(given, _)| *given == name);
        let mark = known_mark(separator, options);
        Converter { position, name, ty, is_inferred, separator, mark, order: None, has_looked_ahead: false }
    }

    pub fn is_optional(&self) -> bool {
        self.ty.is_optional
    }

    #[inline(always)]
    pub fn push(&mut self, cell: Cell, batch: &mut Batch, options: &Options) -> Result<(), Misfit> {
        if !cell.bytes.is_empty() && options.missing.is_empty() {
            if self.ty.is_optional {
                batch.words.push(1);
            }
            let is_usual = match self.ty.kind {
                Kind::Int => numbers::short_int(cell.bytes).map(|number| batch.words.push(number)).is_some(),
                Kind::Float => numbers::short_float(cell.bytes, self.mark)
                    .map(|number| batch.floats.push(number))
                    .is_some(),
                Kind::Str => batch.push_text(cell.bytes),
                _ => false,
            };
            if is_usual {
                return Ok(());
            }
            batch.words.truncate(batch.words.len() - usize::from(self.ty.is_optional));
        }
        self.push_any(cell, batch, options)
    }

    #[inline(never)]
    fn push_any(&mut self, cell: Cell, batch: &mut Batch, options: &Options) -> Result<(), Misfit> {
        let (kind, text) = (self.ty.kind, cell.trimmed());
        if self.ty.is_optional {
            let is_present = !is_missing(cell, text, kind, options);
            batch.words.push(is_present.into());
            if !is_present {
                return Ok(());
            }
        } else if cell.form == Form::Absent || kind != Kind::Str && is_missing(cell, text, kind, options) {
            return Err(Misfit::Empty);
        }
        match kind {
            Kind::Int => batch.words.push(self.int(text, options)?),
            Kind::Float => batch.floats.push(self.float(text, options)?),
            Kind::Bool => batch.words.push(numbers::parse_bool(text).ok_or(Misfit::Type)?.into()),
            Kind::Str if batch.push_text(cell.bytes) => {}
            Kind::Str if options.is_lossy => {
                _ = batch.push_text(String::from_utf8_lossy(cell.bytes).as_bytes())
            }
            Kind::Str => return Err(Misfit::NotUtf8),
            Kind::Date => match self.moment(text, options)?.since_epoch {
                (seconds, 0) if seconds % DAY == 0 => batch.words.push(seconds / DAY),
                _ => return Err(Misfit::Type),
            },
            Kind::Timestamp => batch.words.extend(<[i64; 2]>::from(self.moment(text, options)?.since_epoch)),
            Kind::Duration => {
                let duration = str::from_utf8(text).ok().and_then(time::parse_duration);
                batch.words.extend(<[i64; 2]>::from(duration.ok_or(Misfit::Type)?));
            }
        }
        Ok(())
    }

    #[inline]
    fn int(&self, text: &[u8], options: &Options) -> Result<i64, Misfit> {
        let number = parse_int(text).map_or_else(|| self.unusual_int(text, options), Ok)?;
        if self.is_inferred && has_leading_zero(text) { Err(Misfit::Code) } else { Ok(number) }
    }

    #[cold]
    fn unusual_int(&self, text: &[u8], options: &Options) -> Result<i64, Misfit> {
        let text = ungrouped(text, self.separator, options);
        let marks = match &self.mark {
            Some(mark) => std::slice::from_ref(mark),
            None if may_be_grouped(&text) => return Err(Misfit::Ambiguous),
            None => b".,",
        };
        let misfit = if numbers::is_integer(&text) { Misfit::Code } else { Misfit::Type };
        parse_int(&text).or_else(|| numbers::parse_whole_float(&text, marks)).ok_or(misfit)
    }

    #[inline]
    fn float(&mut self, text: &[u8], options: &Options) -> Result<f64, Misfit> {
        let usual = self.mark.and_then(|mark| parse_float(text, mark));
        let number = usual.map_or_else(|| self.unusual_float(text, options), Ok)?;
        let is_rounded = || number.abs() >= EXACT_IN_FLOAT as f64 && !numbers::fits_float(text);
        if self.is_inferred && (has_leading_zero(text) || is_rounded()) {
            Err(Misfit::Code)
        } else {
            Ok(number)
        }
    }

    fn unusual_float(&mut self, text: &[u8], options: &Options) -> Result<f64, Misfit> {
        if let Some(mark) = known_mark(self.separator, options) {
            return parse_float(&ungrouped(text, self.separator, options), mark).ok_or(Misfit::Type);
        }
        let own = mark_in(text);
        let number = parse_float(text, own.unwrap_or(b'.')).ok_or(Misfit::Type)?;
        match own {
            None => {}
            Some(_) if self.mark.is_some() => return Err(Misfit::Inconsistent),
            Some(_) if !may_be_grouped(text) => self.mark = own,
            // With nothing against it, the decimal mark is a comma beside semicolons and else a point.
            Some(mark) if self.has_looked_ahead && (mark == b',') == (self.separator == Some(b';')) => {
                self.mark = own
            }
            Some(_) => return Err(Misfit::Ambiguous),
        }
        Ok(number)
    }

    fn moment(&mut self, text: &[u8], options: &Options) -> Result<Moment, Misfit> {
        if let Some(moment) =
            options.date_format.as_ref().and_then(|format| time::parse_formatted(text, format).ok())
        {
            return Ok(moment);
        }
        match (time::parse_moment(text), self.order) {
            (Written::Plain(moment), _) => Ok(moment),
            (Written::Unreadable, _) => Err(Misfit::Type),
            _ if options.date_format.is_some() => Err(Misfit::Type),
            (Written::Ordered(order, moment), _) if *self.order.get_or_insert(order) == order => Ok(moment),
            (Written::Ordered(..), _) => Err(Misfit::Inconsistent),
            (Written::Ambiguous(moment, _), Some(Order::DayFirst)) => Ok(moment),
            (Written::Ambiguous(_, moment), Some(Order::MonthFirst)) => Ok(moment),
            (Written::Ambiguous(..), None) => Err(Misfit::Ambiguous),
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self.ty.kind, Kind::Int | Kind::Float)
    }

    /// What a cell shows beyond doubt about how values like this column's are written.
    pub fn convention_in(&self, cell: Cell) -> Option<Convention> {
        match self.ty.kind {
            Kind::Int | Kind::Float => Convention::of_number(cell),
            Kind::Date | Kind::Timestamp => match time::parse_moment(cell.trimmed()) {
                Written::Ordered(order, _) => Some(Convention::Order(order)),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn settle(&mut self, convention: Option<Convention>) {
        self.has_looked_ahead = true;
        match convention {
            Some(Convention::Mark(mark)) => self.mark = Some(mark),
            Some(Convention::Order(order)) => self.order = Some(order),
            None => {}
        }
    }

    #[cold]
    pub fn explain(&self, misfit: Misfit, cell: Cell, options: &Options) -> String {
        let (name, kind, text, value) = (&self.name, self.ty.kind, cell.trimmed(), quoted(cell.bytes));
        let retype = |kind: Kind, is_optional: bool| {
            let ty = ColumnType { kind, is_optional };
            match options.is_inferred {
                true => format!("pass `LoadOptions {{ types: [{name:?}: \"{ty}\"] }}`"),
                false => format!("declare the field as `{ty}`"),
            }
        };
        let keeping = |kind: Kind| retype(kind, self.ty.is_optional);
        let is_number = self.is_number();
        let settle = match is_number {
            true => r#"pass `LoadOptions { decimal: "," }` or `decimal: "."`"#,
            false => r#"pass `LoadOptions { date_format: "%d/%m/%Y" }` or `date_format: "%m/%d/%Y"`"#,
        };
        let fault = match misfit {
            Misfit::NotUtf8 => not_utf8(cell.bytes),
            Misfit::Empty if cell.form == Form::Absent => {
                format!("the key is missing or null; {}", retype(kind, true))
            }
            Misfit::Empty => {
                format!("{value} is no value, and `{}` needs one; {}", kind.name(), retype(kind, true))
            }
            Misfit::Code => {
                format!("{value} would not keep its digits as `{}`; {}", kind.name(), keeping(Kind::Str))
            }
            Misfit::Ambiguous if is_number => {
                format!("the mark in {value} could be decimal or for thousands; {settle}")
            }
            Misfit::Ambiguous => format!("the day or the month could come first in {value}; {settle}"),
            Misfit::Inconsistent => {
                format!("{value} is written the other way than other values in the file; {settle}")
            }
            Misfit::Type => {
                let is_grouped = [b'.', b',']
                    .iter()
                    .any(|&mark| parse_float(&numbers::ungrouped(text, mark), mark).is_some());
                let remedy = match kind {
                    Kind::Int if parse_float(text, self.mark.or(mark_in(text)).unwrap_or(b'.')).is_some() => {
                        keeping(Kind::Float)
                    }
                    Kind::Int | Kind::Float if is_grouped => settle.to_owned(),
                    Kind::Date if matches!(time::parse_moment(text), Written::Plain(_)) => {
                        keeping(Kind::Timestamp)
                    }
                    Kind::Date | Kind::Timestamp if text.iter().any(u8::is_ascii_digit) => {
                        format!("set `date_format` in `LoadOptions`, or {}", keeping(Kind::Str))
                    }
                    _ => format!(
                        "{}, or if it means no value, list it under the option `missing`",
                        keeping(Kind::Str)
                    ),
                };
                format!("{value} does not fit `{}`; {remedy}", kind.name())
            }
        };
        format!("column `{name}`: {fault}")
    }
}
