//! What every format gives: records that are cut into cells of bytes.

use crate::input::Input;
use crate::options::{Format, Options};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Bare,
    /// As text it is there even if it is empty.
    Quoted,
    /// Like `Quoted`, and the format itself says that it is no number.
    Text,
    Absent,
}

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub bytes: &'a [u8],
    pub form: Form,
}

impl<'a> Cell<'a> {
    pub const ABSENT: Cell<'static> = Cell { bytes: &[], form: Form::Absent };

    /// Without white space around it.
    #[inline]
    pub fn trimmed(self) -> &'a [u8] {
        let bytes = self.bytes.trim_ascii();
        match bytes {
            [128..=255, ..] | [.., 128..=255] => {
                str::from_utf8(bytes).map_or(bytes, |text| text.trim().as_bytes())
            }
            _ => bytes,
        }
    }
}

/// Where a cell lies: in the input, or if it had to be unescaped, in its parser's own buffer.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: usize,
    pub end: usize,
    pub form: Form,
    pub is_unescaped: bool,
}

impl Span {
    #[inline]
    pub fn cell<'a>(self, unread: &'a [u8], unescaped: &'a [u8]) -> Cell<'a> {
        let buffer = if self.is_unescaped { unescaped } else { unread };
        Cell { bytes: &buffer[self.start..self.end], form: self.form }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Content {
    Row,
    /// A row of the right width, with nothing in any cell.
    EmptyCells,
    Blank,
    /// Why it is no row. The next record may be one.
    Bad(Box<str>),
}

pub struct Record {
    /// The offset of the next record.
    pub end: usize,
    pub lines: u64,
    pub content: Content,
}

pub trait Records: Send + 'static {
    /// Parses the record at an offset of the unread input, and consumes nothing. Gives `None` at the end,
    /// and if the record has not all been read and may not be. After an error nothing more can be parsed.
    fn parse(&mut self, input: &mut Input, at: usize, may_read: bool) -> Result<Option<Record>, String>;

    /// Of the record that was parsed last.
    fn cell<'a>(&'a self, unread: &'a [u8], column: usize) -> Cell<'a>;

    /// The columns that a row may have, as far as they are known.
    fn width(&self) -> usize;

    /// `None` if the format has none.
    fn separator(&self) -> Option<u8>;
}

/// By the options, the path, or else the first character. `None` is text with an unknown separator.
pub fn format_of(input: &mut Input, options: &Options) -> Result<Option<Format>, String> {
    if let Some(format) = options.format.or(Format::of_path(&input.name)) {
        return Ok(Some(format));
    }
    let mut at = 0;
    loop {
        let rest = &input.unread()[at..];
        at += rest.len() - rest.trim_ascii_start().len();
        let rest = &input.unread()[at..];
        if rest.starts_with(b"[") && rest[1..].trim_ascii_start().starts_with(b"{") {
            return Err(input.fault_at(at, super::json_lines::ARRAY));
        }
        if !rest.is_empty() || input.has_ended() || at > crate::limits::SAMPLE_BYTES {
            return Ok(rest.starts_with(b"{").then_some(Format::JsonLines));
        }
        input.fill()?;
    }
}
