//! Finds the separator and the header of a file of which nothing is known, by the shape of its first rows.
//!
//! Where a title, the header and a row cannot be told apart, it says so and names the option.

use foldhash::{HashMap, HashSet};

use super::delimited::Delimited;
use super::header::{self, Table};
use super::infer::{Look, look};
use super::numbers::parse_int;
use super::records::{Cell, Content, Records};
use crate::column::quoted;
use crate::input::Input;
use crate::limits::{HEADER_ROWS, SAMPLE_BYTES};
use crate::options::{Format, Options};

/// A record that is not empty.
struct Line {
    offset: usize,
    number: u64,
    text: String,
    width: usize,
    filled: usize,
    /// The cells that hold a number, a truth value or a date. Years are left out, as they also name columns.
    typed: usize,
    starts_empty: bool,
    has_repeats: bool,
    follows_gap: bool,
}

struct Shape {
    lines: Vec<Line>,
    /// The most common, and how many lines have it.
    width: usize,
    agreeing: usize,
    /// The position of the first line that is no title.
    header: usize,
}

fn survey(parser: &mut Delimited, input: &mut Input, options: &Options) -> Result<Vec<Line>, String> {
    let (mut lines, mut offset, mut number, mut follows_gap) = (Vec::new(), 0, input.line, false);
    while lines.len() < HEADER_ROWS && offset < SAMPLE_BYTES {
        let record = match parser.parse(input, offset, true) {
            Ok(Some(record)) => record,
            Err(reason) if lines.is_empty() => return Err(reason),
            _ => break,
        };
        if record.content != Content::Blank {
            let cells: Vec<Cell> = parser.cells(input.unread()).collect();
            let filled: Vec<&[u8]> =
                cells.iter().map(|cell| cell.trimmed()).filter(|it| !it.is_empty()).collect();
            let is_typed = |cell: &&Cell| {
                !matches!(
                    look(**cell, parser.separator(), options),
                    Look::Empty | Look::Text | Look::NotFinite
                ) && !matches!(parse_int(cell.trimmed()), Some(1800..2200))
            };
            lines.push(Line {
                offset,
                number,
                text: quoted(input.unread()[offset..record.end].trim_ascii()),
                width: cells.len(),
                filled: filled.len(),
                typed: cells.iter().filter(is_typed).count(),
                starts_empty: cells[0].trimmed().is_empty(),
                has_repeats: filled.iter().collect::<HashSet<_>>().len() < filled.len(),
                follows_gap,
            });
        }
        (offset, number, follows_gap) = (record.end, number + record.lines, record.content == Content::Blank);
    }
    Ok(lines)
}

impl Shape {
    fn of(lines: Vec<Line>) -> Shape {
        let mut counts: HashMap<usize, usize> = HashMap::default();
        for line in lines.iter().skip_while(|line| line.width == 1) {
            *counts.entry(line.width).or_default() += 1;
        }
        // One wide line among narrow ones is a value that holds the separator.
        let is_supported = |width: usize, count: usize| count > 1 || lines[0].width == width;
        let widths = counts.into_iter().filter(|&(width, count)| is_supported(width, count));
        let (width, agreeing) = widths.max_by_key(|&(width, count)| (count, width)).unwrap_or((1, 0));
        let fullest =
            lines.iter().filter(|line| line.width == width).map(|line| line.filled).max().unwrap_or(0);
        let is_title = |line: &Line| {
            let is_index_and_one = line.starts_empty && fullest == 2;
            line.width < width && line.filled < fullest || 2 * line.filled <= fullest && !is_index_and_one
        };
        let header = lines.iter().position(|line| !is_title(line)).unwrap_or(0);
        Shape { lines, width, agreeing, header }
    }

    /// Text has commas more often than it has the other separators, so they lose a tie.
    fn rank(&self, separator: Option<u8>) -> Option<(bool, usize, bool)> {
        (self.width > 1).then(|| (self.lines[self.header].typed == 0, self.agreeing, separator != Some(b',')))
    }

    fn check_header(&self, name: &str) -> Result<(), String> {
        let (above, below) = self.lines.split_at(self.header);
        let [header, below @ ..] = below else { return Ok(()) };
        let either = |first: &Line, second: &Line| {
            Err(format!(
                "{name}:{}: the header could be this line, {}, or line {}, {}; \
                 say which with `LoadOptions {{ header_line: {} }}`",
                first.number, first.text, second.number, second.text, second.number
            ))
        };
        if let Some(title) = above.last()
            && !header.follows_gap
            && title.filled >= 2
            && title.filled + 1 >= header.filled
        {
            return either(title, header);
        }
        if header.typed > 0 {
            return Err(format!(
                "{name}:{0}: {1} looks like a row, not a header; name the columns with \
                 `LoadOptions {{ names: [...] }}`, or confirm the header with `header_line: {0}`",
                header.number, header.text
            ));
        }
        if let [next, rows @ ..] = below
            && next.typed == 0
            && next.filled >= header.filled
            && !next.has_repeats
            && rows.iter().map(|row| row.typed).min() >= Some(if next.follows_gap { 1 } else { 2 })
        {
            return either(header, next);
        }
        Ok(())
    }
}

pub fn find(input: &mut Input, format: Option<Format>, options: &Options) -> Result<Table, String> {
    if !options.names.is_empty() {
        return header::find(input, format, options, &[])?.ok_or_else(|| super::infer::empty(input));
    }
    header::skip_to_header(input, options)?;
    let is_told = options.header_line.is_some();
    let mut shapes = Vec::new();
    for mut parser in header::candidates(format, options) {
        let shape = Shape::of(survey(&mut parser, input, options)?);
        shapes.push((if is_told { Shape { header: 0, ..shape } } else { shape }, parser));
    }
    shapes.retain(|(shape, _)| !shape.lines.is_empty());
    let rank = |(shape, parser): &(Shape, Delimited)| match is_told {
        true => Some((false, shape.lines[0].width, false)),
        false => shape.rank(parser.separator()),
    };
    let (shape, parser) =
        shapes.into_iter().rev().max_by_key(rank).ok_or_else(|| super::infer::empty(input))?;
    if !is_told {
        shape.check_header(&input.name)?;
    }
    let Line { offset, number, .. } = shape.lines[shape.header];
    input.consume(offset, number - input.line);
    header::take(parser, input, options)
}
