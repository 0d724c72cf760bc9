//! Reading rows: input is cut into records, the cells in use are converted, and the script takes them
//! in batches, so that it makes no call for a row or a cell.

mod ahead;
mod batch;
mod convert;
mod delimited;
mod header;
mod infer;
mod json_lines;
mod numbers;
mod records;
mod rows;
mod shape;

use std::cell::RefCell;
use std::mem;

use batch::Batch;
pub use infer::{InferredColumn, infer_columns};
use rows::Batches;
use zyn_plugin::runtime::console::LiveReader;
use zyn_plugin::{Array, Context, Host, Hosted, Stop, export};

use crate::column::{self, Field};
use crate::input::{self, Input};
use crate::names::distinct;
use crate::options::Options;
use crate::progress::Progress;

/// A file of fewer rows is read before a thread would be of use.
const ROWS_BEFORE_THREAD: usize = 10_000;

enum Stage {
    /// Nothing is read before the script asks for a row.
    Opened(Box<(Input, Vec<Field>, Options)>),
    Reading(Box<dyn Batches>),
    Ended,
}

struct Reading {
    stage: Stage,
    batch: Batch,
    rows: usize,
    live: Option<LiveReader>,
    progress: Progress,
}

struct RowReader(RefCell<Reading>);

impl Hosted for RowReader {
    const NAME: &str = "RowReader";
}

impl Reading {
    fn next_batch(&mut self) -> Batch {
        let mut source = match mem::replace(&mut self.stage, Stage::Ended) {
            Stage::Ended => return Batch::last(None),
            Stage::Reading(source) => source,
            Stage::Opened(opened) => match rows::start(opened.0, &opened.1, opened.2) {
                Ok(Some(source)) => source,
                outcome => return Batch::last(outcome.err()),
            },
        };
        let batch = source.next();
        // Where every few rows are wrong, batches are too small to be worth handing over.
        let counted = if batch.error.is_some() { 0 } else { batch.rows };
        let is_due = self.rows < ROWS_BEFORE_THREAD && self.rows + counted >= ROWS_BEFORE_THREAD;
        self.rows += counted;
        if !batch.is_last {
            self.stage = Stage::Reading(if is_due && self.live.is_none() {
                ahead::read_ahead(source)
            } else {
                source
            });
        }
        batch
    }
}

/// `fields` has the name and the type of each; the type is empty if the program never looks at it.
#[export(on = "RowReader")]
fn open(
    context: &Context,
    path: &str,
    fields: &Array<String>,
    options: &Array<String>,
) -> Result<Result<Host<RowReader>, String>, Stop> {
    input::require_access(context, path)?;
    let (fields, options) = (column::fields(fields)?, Options::read(options)?);
    if !options.is_inferred && !options.types.is_empty() {
        return Err(Stop::panic(
            "the option `types` is for a row type that is inferred; this one is declared",
        ));
    }
    Ok(input::take(context, path, options.follows).map(|input| {
        let (live, progress) = (input.size.is_none().then(LiveReader::count_in), input.progress());
        let stage = Stage::Opened(Box::new((input, fields, options)));
        Host::new(RowReader(RefCell::new(Reading {
            stage,
            batch: Batch::default(),
            rows: 0,
            live,
            progress,
        })))
    }))
}

/// Moves on to the next rows and counts them; 0 is the end. After an error there may be more.
#[export(on = "RowReader")]
fn advance(context: &Context, this: Host<RowReader>) -> Result<Result<i64, String>, Stop> {
    let reading = &mut *this.0.borrow_mut();
    if reading.batch.error.is_none() {
        if reading.live.is_some() {
            input::prepare_to_wait(context)?;
        }
        reading.batch = reading.next_batch();
        if let Some(note) = &reading.batch.note {
            context.output().write_error(note)?;
        }
        if reading.batch.rows > 0 {
            reading.progress.advance(context);
            return Ok(Ok(reading.batch.rows as i64));
        }
    }
    if reading.batch.is_last {
        reading.progress.finish(context)?;
    }
    Ok(reading.batch.error.take().map_or(Ok(0), Err))
}

#[export(on = "RowReader")]
fn copy_words(this: Host<RowReader>, words: &mut Array<i64>) -> Result<(), Stop> {
    words.extend_from_slice(&this.0.borrow().batch.words)
}

#[export(on = "RowReader")]
fn copy_floats(this: Host<RowReader>, floats: &mut Array<f64>) -> Result<(), Stop> {
    floats.extend_from_slice(&this.0.borrow().batch.floats)
}

#[export(on = "RowReader")]
fn copy_texts(this: Host<RowReader>, texts: &mut Array<String>) -> Result<(), Stop> {
    this.0.borrow().batch.texts().try_for_each(|text| texts.push_str(text))
}

/// The columns that fields of these names bind to.
#[export(on = "RowReader", pure)]
fn column_names(fields: &Array<String>) -> Result<Vec<String>, Stop> {
    Ok(distinct(column::fields(fields)?.iter().map(|field| &field.name)))
}
