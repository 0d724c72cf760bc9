//! Writing rows. The script gives one cell after another, and the last cell of a row ends it.

mod aligned;
mod destination;
mod style;

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use destination::Destination;
use style::{Style, Value};
use zyn_plugin::{Array, Context, Host, Hosted, Permission, Stop, export};

use crate::column::{self, Kind};
use crate::names::heading;
use crate::options::{Format, Options, STANDARD};
use crate::time;

const BUFFER_BYTES: usize = 64 << 10;

struct Writing {
    path: String,
    /// `None` is standard output.
    destination: Option<Destination>,
    style: Style,
    kinds: Vec<Kind>,
    column: usize,
    buffer: String,
}

/// Empty once it is finished.
type Shared = RefCell<Option<Writing>>;

struct RowWriter(Rc<Shared>);

impl Hosted for RowWriter {
    const NAME: &str = "RowWriter";
}

/// The tables that may be holding rows back.
#[derive(Default)]
struct Tables(RefCell<Vec<Weak<Shared>>>);

pub fn release_held_rows(context: &Context) -> Result<(), Stop> {
    for table in context.state::<Tables>().0.borrow().iter().filter_map(Weak::upgrade) {
        if let Some(writing) = &mut *table.borrow_mut()
            && let Style::Aligned(aligned) = &mut writing.style
            && aligned.holds_rows()
        {
            aligned.release(&mut writing.buffer);
            writing.send(context)?;
        }
    }
    Ok(())
}

impl Writing {
    fn cell(&mut self, context: &Context, value: Value) -> Result<(), Stop> {
        self.style.cell(self.column, value, &mut self.buffer);
        self.column += 1;
        if self.column == self.kinds.len() {
            self.column = 0;
            self.style.end_row(&mut self.buffer);
            if self.destination.is_none() || self.buffer.len() >= BUFFER_BYTES {
                self.send(context)?;
            }
        }
        Ok(())
    }

    fn send(&mut self, context: &Context) -> Result<(), Stop> {
        let sent = match &mut self.destination {
            None => context.output().write(&self.buffer),
            Some(file) => file
                .write(&self.buffer)
                .map_err(|error| Stop::panic(destination::failure(&self.path, &error))),
        };
        self.buffer.clear();
        sent
    }
}

impl RowWriter {
    fn with(&self, work: impl FnOnce(&mut Writing) -> Result<(), Stop>) -> Result<(), Stop> {
        work(self.0.borrow_mut().as_mut().ok_or_else(finished)?)
    }
}

fn finished() -> Stop {
    Stop::panic("these rows have already been stored")
}

/// `fields` has the name and the type of each.
#[export(on = "RowWriter")]
fn open(
    context: &Context,
    path: &str,
    fields: &Array<String>,
    options: &Array<String>,
) -> Result<Host<RowWriter>, Stop> {
    if path != STANDARD {
        context.require(Permission::Fs, format_args!("writing `{path}`"))?;
    }
    let (fields, options) = (column::fields(fields)?, Options::read(options)?);
    let kinds: Vec<Kind> = fields.iter().map(|field| field.ty.map_or(Kind::Str, |ty| ty.kind)).collect();
    if kinds.is_empty() {
        return Err(Stop::panic("a row needs at least one column"));
    }
    let names: Vec<String> = (0..).zip(&fields).map(|(at, field)| heading(at, &field.name)).collect();
    let delimited = |usual| Style::Delimited {
        separator: options.separator.unwrap_or(usual),
        guards_formulas: options.guards_formulas,
    };
    let style = match options.format.or(Format::of_path(path)) {
        Some(Format::Tsv) => delimited(b'\t'),
        Some(Format::JsonLines) => {
            Style::JsonLines(names.iter().map(|name| style::json_string(name)).collect())
        }
        Some(Format::Table) => Style::aligned(&kinds),
        None if path != STANDARD && options.separator.is_none() => {
            return Err(Stop::panic(format!(
                "cannot tell the format of `{path}`: end it in .csv, .tsv or .jsonl, with or without .gz, \
                 or pass `StoreOptions {{ format: \"csv\" }}`"
            )));
        }
        Some(Format::Csv) | None => delimited(b','),
    };
    let destination = (path != STANDARD).then(|| Destination::create(path.as_ref())).transpose();
    let destination = destination.map_err(|error| Stop::panic(destination::failure(path, &error)))?;
    let mut writing =
        Writing { path: path.to_owned(), destination, style, kinds, column: 0, buffer: String::new() };
    if !matches!(writing.style, Style::JsonLines(_)) {
        names.iter().try_for_each(|name| writing.cell(context, Value::Word(name)))?;
    }
    let shared = Rc::new(RefCell::new(Some(writing)));
    if options.format == Some(Format::Table) {
        let tables = context.state::<Tables>();
        tables.0.borrow_mut().retain(|table| table.strong_count() > 0);
        tables.0.borrow_mut().push(Rc::downgrade(&shared));
    }
    Ok(Host::new(RowWriter(shared)))
}

/// A cell whose type is one word or two, as `RowReader` gives it.
#[export(on = "RowWriter")]
fn put_words(context: &Context, this: Host<RowWriter>, first: i64, second: i64) -> Result<(), Stop> {
    this.with(|writing| {
        let text = match writing.kinds[writing.column] {
            Kind::Int => return writing.cell(context, Value::Literal(itoa::Buffer::new().format(first))),
            Kind::Bool => {
                return writing.cell(context, Value::Literal(if first == 0 { "false" } else { "true" }));
            }
            Kind::Date => time::date_text(first)?,
            Kind::Timestamp => time::timestamp_text((first, second))?,
            Kind::Duration => time::duration_text((first, second))?,
            Kind::Float | Kind::Str => return Err(Stop::wrong_type()),
        };
        writing.cell(context, Value::Word(&text))
    })
}

/// With the shortest digits that read back the same.
#[export(on = "RowWriter")]
fn put_float(context: &Context, this: Host<RowWriter>, number: f64) -> Result<(), Stop> {
    let text = format!("{number:?}");
    this.with(|writing| {
        writing.cell(context, if number.is_finite() { Value::Literal(&text) } else { Value::Word(&text) })
    })
}

#[export(on = "RowWriter")]
fn put_text(context: &Context, this: Host<RowWriter>, text: &str) -> Result<(), Stop> {
    this.with(|writing| writing.cell(context, Value::Text(text)))
}

#[export(on = "RowWriter")]
fn put_missing(context: &Context, this: Host<RowWriter>) -> Result<(), Stop> {
    this.with(|writing| writing.cell(context, Value::Missing))
}

/// Without this, a file is left as it was.
#[export(on = "RowWriter")]
fn finish(context: &Context, this: Host<RowWriter>) -> Result<(), Stop> {
    let mut writing = this.0.take().ok_or_else(finished)?;
    if let Style::Aligned(table) = &mut writing.style {
        table.release(&mut writing.buffer);
    }
    writing.send(context)?;
    let finished = writing.destination.map_or(Ok(()), Destination::finish);
    finished.map_err(|error| Stop::panic(destination::failure(&writing.path, &error)))
}
