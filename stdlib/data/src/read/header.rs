//! Finds the separator and the header of a file whose columns are known by name.
//!
//! The header is the first line that has them all. That needs no line after it, so it works on live input.

use foldhash::{HashMap, HashSet};

use super::delimited::Delimited;
use super::records::{Content, Form, Record, Records};
use crate::column::quoted;
use crate::input::Input;
use crate::limits::HEADER_ROWS;
use crate::names::{distinct, listed};
use crate::options::{Format, Options};

pub struct Table {
    pub rows: Delimited,
    pub names: Vec<String>,
    pub written: Vec<String>,
    /// Of the columns up to the last that has a name of its own.
    pub named: usize,
    pub note: Option<String>,
}

impl Table {
    /// The column of each field, if every one has a heading that is spelled as it is.
    pub fn spelled_exactly(&self, fields: &[(usize, String)]) -> Option<HashMap<usize, usize>> {
        let columns: HashMap<&String, usize> =
            self.written.iter().enumerate().rev().map(|(at, name)| (name, at)).collect();
        fields.iter().map(|(field, heading)| Some((*field, *columns.get(heading)?))).collect()
    }
}

/// A parser for each separator that the file may have, the most likely first.
pub fn candidates(format: Option<Format>, options: &Options) -> Vec<Delimited> {
    let separators = match (&options.separator, format) {
        (Some(separator), _) => std::slice::from_ref(separator),
        (None, Some(Format::Tsv)) => b"\t;|,",
        (None, _) => b",\t;|",
    };
    let parser = |&separator: &u8| {
        let mut parser = Delimited::new(separator, !options.ignores_quotes);
        parser.is_padded = true;
        parser
    };
    separators.iter().map(parser).collect()
}

/// Consumes the lines above `header_line`.
pub fn skip_to_header(input: &mut Input, options: &Options) -> Result<(), String> {
    let (mut lines, first) = (Delimited::new(b'\0', false), input.line);
    let header_line = options.header_line.unwrap_or(1);
    while input.line - first + 1 < header_line {
        match lines.parse(input, 0, true)? {
            Some(line) => input.consume(line.end, 1),
            None => {
                return Err(format!("`{}` ends before line {header_line}, its `header_line`", input.name));
            }
        }
    }
    Ok(())
}

fn written_names(rows: &Delimited, input: &Input) -> Vec<String> {
    rows.cells(input.unread()).map(|cell| String::from_utf8_lossy(cell.trimmed()).into_owned()).collect()
}

/// Makes a table of the first record, which is consumed unless the options name the columns in its place.
pub fn take(mut rows: Delimited, input: &mut Input, options: &Options) -> Result<Table, String> {
    let Some(record) = rows.parse(input, 0, true)? else {
        return Err(format!("`{}` has no header", input.name));
    };
    if let Content::Bad(reason) = record.content {
        return Err(input.fault_at(0, &reason));
    }
    let (unread, separator) = (input.unread(), rows.separator().unwrap_or_default());
    let has_header = options.names.is_empty() || options.header_line.is_some();
    let written = if options.names.is_empty() { written_names(&rows, input) } else { options.names.clone() };
    if let Some(name) = rows.cells(unread).find(|cell| str::from_utf8(cell.bytes).is_err())
        && options.names.is_empty()
        && !options.is_lossy
    {
        return Err(input.fault_at(0, &super::convert::not_utf8(name.bytes)));
    }
    // How the header is written tells how the rows are.
    let line = unread[..record.end].trim_ascii_end();
    let spaced = line.windows(2).filter(|pair| *pair == [separator, b' ']).count();
    rows.is_padded = has_header && spaced > 0 && spaced + 1 >= rows.spans().len();
    rows.is_always_quoted = has_header && rows.spans().iter().all(|span| span.form == Form::Quoted);
    let named = written.iter().rposition(|name| !name.is_empty()).map_or(written.len(), |last| last + 1);
    rows.widths = Some(named..=written.len());
    if has_header {
        input.consume(record.end, record.lines);
    }
    Ok(Table { rows, names: distinct(&written), written, named, note: None })
}

/// How well a line would do as the header under one separator.
struct Fit {
    candidate: usize,
    record: Record,
    names: Vec<String>,
    found: usize,
    filled: usize,
}

/// A line above the header.
struct Title {
    line: u64,
    text: String,
    /// For each candidate.
    filled: Vec<usize>,
    is_set_apart: bool,
}

fn fits(parsers: &mut [Delimited], input: &mut Input, wanted: &HashSet<&str>) -> Result<Vec<Fit>, String> {
    let mut fits = Vec::new();
    for (candidate, parser) in parsers.iter_mut().enumerate() {
        let Some(record) = parser.parse(input, 0, true)? else { break };
        let written = written_names(parser, input);
        let (filled, names) = (written.iter().filter(|name| !name.is_empty()).count(), distinct(&written));
        let found = names.iter().filter(|name| wanted.contains(name.as_str())).count();
        fits.push(Fit { candidate, record, names, found, filled });
    }
    Ok(fits)
}

/// `None` if the input is empty.
pub fn find(
    input: &mut Input,
    format: Option<Format>,
    options: &Options,
    columns: &[String],
) -> Result<Option<Table>, String> {
    skip_to_header(input, options)?;
    let (mut parsers, wanted) = (candidates(format, options), columns.iter().map(String::as_str).collect());
    let (mut titles, mut nearest) = (Vec::<Title>::new(), None::<(usize, Vec<String>)>);
    while titles.len() < HEADER_ROWS {
        let fits = fits(&mut parsers, input, &wanted)?;
        let rank = |fit: &&Fit| match options.names.len() {
            0 => (fit.found, fit.names.len()),
            given => (usize::from(fit.names.len() == given), 0),
        };
        let Some(best) = fits.iter().rev().max_by_key(rank) else { break };
        if let Some(blank) = fits.iter().find(|fit| fit.record.content == Content::Blank) {
            titles.last_mut().into_iter().for_each(|title| title.is_set_apart = true);
            input.consume(blank.record.end, blank.record.lines);
            continue;
        }
        if options.names.len() > 1
            && let [first, second, ..] = fits.iter().filter(|fit| rank(fit).0 == 1).collect::<Vec<_>>()[..]
        {
            let [first, second] =
                [first, second].map(|fit| quoted(parsers[fit.candidate].separator().as_slice()));
            let fault =
                format!("the separator could be {first} or {second}; set `separator` in `LoadOptions`");
            return Err(input.fault_at(0, &fault));
        }
        let is_told = options.header_line.is_some() || !options.names.is_empty();
        if is_told || best.found == wanted.len() || best.found >= 2 && 2 * best.found > wanted.len() {
            let note = explain_titles(input, &titles, best)?;
            let table = take(parsers.swap_remove(best.candidate), input, options)?;
            return match missing(input, &table.names, columns) {
                None => Ok(Some(Table { note, ..table })),
                Some(message) => Err(message),
            };
        }
        if nearest
            .as_ref()
            .is_none_or(|(found, names)| (best.found, best.names.len()) > (*found, names.len()))
        {
            nearest = Some((best.found, best.names.clone()));
        }
        titles.push(Title {
            line: input.line,
            text: quoted(input.unread()[..best.record.end].trim_ascii()),
            filled: fits.iter().map(|fit| fit.filled).collect(),
            is_set_apart: false,
        });
        input.consume(best.record.end, best.record.lines);
    }
    nearest.and_then(|(_, names)| missing(input, &names, columns)).map_or(Ok(None), Err)
}

/// Lines that are as full as the header may be rows, and those are never passed over.
fn explain_titles(input: &Input, titles: &[Title], header: &Fit) -> Result<Option<String>, String> {
    let mut adjoining = titles.iter().rev().take_while(|title| !title.is_set_apart);
    if let Some(row) = adjoining.find(|title| title.filled.get(header.candidate) >= Some(&header.filled)) {
        let (name, line) = (&input.name, input.line);
        return Err(format!(
            "{name}:{}: {} looks like a row, but the header is below it; \
             to start there, pass `LoadOptions {{ header_line: {line} }}`",
            row.line, row.text
        ));
    }
    Ok(titles.first().map(|first| {
        let (name, line, text) = (&input.name, input.line, &first.text);
        format!("note: {name}: the header is line {line}; what is above it ({text}) was taken for a title\n")
    }))
}

fn missing(input: &Input, names: &[String], wanted: &[String]) -> Option<String> {
    let present: HashSet<&String> = names.iter().collect();
    let absent: Vec<&String> = wanted.iter().filter(|name| !present.contains(name)).collect();
    (!absent.is_empty()).then(|| {
        format!(
            "`{}` has no column {}: its columns are {}; if those are not its names, \
             set `header_line`, `separator` or `names` in `LoadOptions`",
            input.name,
            listed(&absent),
            listed(names)
        )
    })
}
