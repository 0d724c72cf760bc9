//! Cuts CSV and its relatives into cells.
//!
//! A cell without quotes is found by a search for its end, and stays where it lies. A quoted one goes
//! through `csv-core`. That accepts anything, so what it gives is checked against what it took.

use std::ops::RangeInclusive;

use csv_core::{ReadFieldResult, ReaderBuilder};
use memchr::memchr_iter;

use super::records::{Cell, Content, Form, Record, Records, Span};
use crate::column::quoted;
use crate::input::Input;
use crate::limits::{COLUMNS, ROW_BYTES, too_long};

const QUOTE: u8 = b'"';
const NO_QUOTES: &str = "if quotes are plain text here, pass `LoadOptions { quotes: false }`";

pub struct Delimited {
    separator: u8,
    /// `None` if quotes are plain text.
    unquoter: Option<csv_core::Reader>,
    /// Spaces around a cell are not part of it.
    pub is_padded: bool,
    /// Quotes say nothing about a cell, since every one has them.
    pub is_always_quoted: bool,
    /// From the last named column to the last of all, once there is a header.
    pub widths: Option<RangeInclusive<usize>>,
    spans: Vec<Span>,
    unescaped: Vec<u8>,
    unescaped_len: usize,
}

/// Sets the top bit of each byte that is the separator or a line end, and perhaps of some others.
#[inline(always)]
fn marks_in(bytes: [u8; 8], separator: u8) -> u64 {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word;
    let word = u64::from_le_bytes(bytes);
    (below(word ^ (ONES * u64::from(separator)), 1) | below(word, b'\r' + 1)) & (ONES << 7)
}

/// Calls `found` with the offset of each separator and line end from `at` on, until it gives something.
#[inline(always)]
fn find_cell_ends<T>(
    text: &[u8],
    mut at: usize,
    separator: u8,
    mut found: impl FnMut(usize, u8) -> Option<T>,
) -> Option<T> {
    let is_end = |byte: u8| byte == separator || byte == b'\n' || byte == b'\r';
    while let Some(&bytes) = text.get(at..)?.first_chunk() {
        let mut marks = marks_in(bytes, separator);
        while marks != 0 {
            let offset = marks.trailing_zeros() as usize / 8;
            if is_end(bytes[offset])
                && let Some(outcome) = found(at + offset, bytes[offset])
            {
                return Some(outcome);
            }
            marks &= marks - 1;
        }
        at += 8;
    }
    (at..text.len()).filter(|&end| is_end(text[end])).find_map(|end| found(end, text[end]))
}

fn without_trailing_spaces(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)]
}

enum Quoted {
    /// With the offset of the separator or line end after it, or of the end of the input.
    Closed(usize),
    Broken(String),
    Pending,
}

impl Delimited {
    pub fn new(separator: u8, has_quotes: bool) -> Delimited {
        Delimited {
            separator,
            unquoter: has_quotes.then(|| ReaderBuilder::new().delimiter(separator).build()),
            is_padded: false,
            is_always_quoted: false,
            widths: None,
            spans: Vec::new(),
            unescaped: Vec::new(),
            unescaped_len: 0,
        }
    }

    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    pub fn cells<'a>(&'a self, unread: &'a [u8]) -> impl Iterator<Item = Cell<'a>> {
        self.spans.iter().map(|span| span.cell(unread, &self.unescaped))
    }

    fn check_limits(&self, input: &Input, start: usize, end: usize) -> Result<(), String> {
        if end - start > ROW_BYTES {
            let has_lines = memchr::memchr(b'\n', &input.unread()[start..end]).is_some();
            let cause =
                if has_lines { format!("; a quote may not be closed: {NO_QUOTES}") } else { String::new() };
            return Err(input.fault_at(start, &format!("this row is {}{cause}", too_long())));
        }
        if self.spans.len() > COLUMNS {
            return Err(
                input.fault_at(start, &format!("this row has more than the limit of {COLUMNS} columns"))
            );
        }
        Ok(())
    }

    /// Reads more of the record that begins at `start`, if that is allowed.
    fn extend(&self, input: &mut Input, start: usize, may_read: bool) -> Result<bool, String> {
        if may_read {
            self.check_limits(input, start, input.unread().len())?;
            input.fill()?;
        }
        Ok(may_read)
    }

    fn unquote(
        &mut self,
        input: &mut Input,
        start: usize,
        cell: usize,
        may_read: bool,
    ) -> Result<Quoted, String> {
        let (mut at, first) = (cell, self.unescaped_len);
        self.unquoter.iter_mut().for_each(csv_core::Reader::reset);
        let end = loop {
            if at == input.unread().len() && !input.has_ended() {
                if !self.extend(input, start, may_read)? {
                    return Ok(Quoted::Pending);
                }
                continue;
            }
            let Some(unquoter) = &mut self.unquoter else { return Ok(Quoted::Pending) };
            let (result, taken, given) =
                unquoter.read_field(&input.unread()[at..], &mut self.unescaped[self.unescaped_len..]);
            (at, self.unescaped_len) = (at + taken, self.unescaped_len + given);
            match result {
                ReadFieldResult::InputEmpty => {}
                ReadFieldResult::OutputFull => self.unescaped.resize(2 * self.unescaped.len() + 256, 0),
                ReadFieldResult::Field { .. } | ReadFieldResult::End => break at - usize::from(taken > 0),
            }
        };
        let padded = &input.unread()[cell..end];
        let written = without_trailing_spaces(padded);
        let value = &self.unescaped[first..self.unescaped_len - (padded.len() - written.len())];
        let quotes = value.iter().filter(|&&byte| byte == QUOTE).count();
        if written.last() != Some(&QUOTE) || written.len() != value.len() + quotes + 2 {
            let line = padded.split(|&byte| byte == b'\n' || byte == b'\r').next().unwrap_or_default();
            let position = self.spans.len() + 1;
            return Ok(Quoted::Broken(format!(
                "cell {position}, {}, does not end with the quote that closes it; {NO_QUOTES}",
                quoted(line)
            )));
        }
        let form = if self.is_always_quoted { Form::Bare } else { Form::Quoted };
        self.spans.push(Span { start: first, end: first + value.len(), form, is_unescaped: true });
        Ok(Quoted::Closed(end))
    }

    /// Looks closely at a row that is not as wide as the header, or that starts with nothing.
    fn judge(&self, unread: &[u8]) -> Content {
        let is_filled = |cell: &Cell| cell.form != Form::Bare || !cell.trimmed().is_empty();
        let filled = self.cells(unread).enumerate().filter(|(_, cell)| is_filled(cell));
        let (count, last) = (self.spans.len(), filled.last());
        let Some(widths) = &self.widths else {
            return if last.is_some() { Content::Row } else { Content::Blank };
        };
        let wrong = |fault: String| Content::Bad(format!("{fault}; {}", self.width_remedy()).into());
        match last {
            None if widths.contains(&count) => Content::EmptyCells,
            None => Content::Blank,
            Some((at, cell)) if at >= *widths.end() => wrong(format!(
                "this row is too long: it has {count} cells, up to {}, and the header has {}",
                quoted(cell.bytes),
                widths.end()
            )),
            Some((_, cell)) if count < *widths.start() => wrong(format!(
                "this row is too short: it has {count} of the header's {} cells, up to {}",
                widths.start(),
                quoted(cell.bytes)
            )),
            Some(_) => Content::Row,
        }
    }

    fn width_remedy(&self) -> String {
        let separator = quoted([self.separator]);
        format!(
            "check `separator` ({separator}) and `header_line` in `LoadOptions`, or go on with `try_load`"
        )
    }

    #[inline(never)]
    fn parse_any(&mut self, input: &mut Input, at: usize, may_read: bool) -> Result<Option<Record>, String> {
        let mut start = at + usize::from(input.continues_line_end(at));
        while start == input.unread().len() {
            if input.has_ended() || !self.extend(input, start, may_read)? {
                return Ok(None);
            }
            start = at + usize::from(input.continues_line_end(at));
        }
        self.spans.clear();
        self.unescaped_len = 0;
        let (mut cell, mut searched, mut lines, mut fault) = (start, start, 1, None);
        let end = loop {
            let text = input.unread();
            while self.is_padded && self.separator != b' ' && text.get(cell) == Some(&b' ') {
                cell += 1;
            }
            // After a broken quote the rest of its line is passed over, and no more than that.
            let end = if text.get(cell) == Some(&QUOTE) && self.unquoter.is_some() && fault.is_none() {
                match self.unquote(input, start, cell, may_read)? {
                    Quoted::Pending => return Ok(None),
                    Quoted::Broken(reason) => {
                        fault = Some(reason);
                        continue;
                    }
                    Quoted::Closed(end) => {
                        lines += memchr_iter(b'\n', &input.unread()[cell..end]).count() as u64;
                        end
                    }
                }
            } else {
                let found = find_cell_ends(text, searched.max(cell), self.separator, |end, _| Some(end));
                let Some(end) = found.or(input.has_ended().then_some(text.len())) else {
                    searched = text.len();
                    if self.extend(input, start, may_read)? {
                        continue;
                    }
                    return Ok(None);
                };
                let last =
                    if self.is_padded { cell + without_trailing_spaces(&text[cell..end]).len() } else { end };
                self.spans.push(Span { start: cell, end: last, form: Form::Bare, is_unescaped: false });
                end
            };
            if input.unread().get(end) != Some(&self.separator) {
                break end;
            }
            cell = end + 1;
        };
        let unread = input.unread();
        let is_usual = self.widths.as_ref().is_some_and(|widths| widths.contains(&self.spans.len()))
            && self.cell(unread, 0).bytes.first().is_some_and(u8::is_ascii_graphic);
        if !is_usual || end - start > ROW_BYTES {
            self.check_limits(input, start, end)?;
        }
        let content = match fault {
            Some(reason) => Content::Bad(reason.into()),
            None if is_usual => Content::Row,
            None => self.judge(unread),
        };
        Ok(Some(Record { end: unread.len().min(end + 1), lines, content }))
    }

    /// The end of a row that is all there, as wide as the header, and free of quoted cells and padding.
    #[inline(always)]
    fn parse_plain(&mut self, text: &[u8], start: usize) -> Option<usize> {
        let (width, separator) = (*self.widths.as_ref()?.end(), self.separator);
        let first = *text.get(start)?;
        if self.is_padded || first <= QUOTE || first == separator || !first.is_ascii() {
            return None;
        }
        self.spans.resize(width, Span { start, end: start, form: Form::Bare, is_unescaped: false });
        let (mut spans, mut cell) = (self.spans.iter_mut(), start);
        let end = find_cell_ends(text, start, separator, |end, byte| {
            let Some(span) = spans.next() else { return Some(None) };
            *span = Span { start: cell, end, form: Form::Bare, is_unescaped: false };
            cell = end + 1;
            if byte == separator { (text.get(cell) == Some(&QUOTE)).then_some(None) } else { Some(Some(end)) }
        })??;
        (spans.len() == 0 && end - start <= ROW_BYTES).then_some(end)
    }
}

impl Records for Delimited {
    #[inline]
    fn parse(&mut self, input: &mut Input, at: usize, may_read: bool) -> Result<Option<Record>, String> {
        match self.parse_plain(input.unread(), at + usize::from(input.continues_line_end(at))) {
            Some(end) => Ok(Some(Record { end: end + 1, lines: 1, content: Content::Row })),
            None => self.parse_any(input, at, may_read),
        }
    }

    #[inline]
    fn cell<'a>(&'a self, unread: &'a [u8], column: usize) -> Cell<'a> {
        let empty = Cell { bytes: &[], form: Form::Bare };
        self.spans.get(column).map_or(empty, |span| span.cell(unread, &self.unescaped))
    }

    fn width(&self) -> usize {
        self.widths.as_ref().map_or(0, |widths| *widths.end())
    }

    fn separator(&self) -> Option<u8> {
        Some(self.separator)
    }
}
