//! From records to batches of converted rows, for any format.

use foldhash::HashMap;

use super::batch::Batch;
use super::convert::{Convention, Converter, Misfit};
use super::header;
use super::json_lines::{JsonLines, NewKeys};
use super::records::{Content, Records, format_of};
use crate::column::Field;
use crate::input::Input;
use crate::limits::SAMPLE_BYTES;
use crate::names::{distinct, look_alikes};
use crate::options::{Format, Options};

/// Short rows can have many empty cells, so the input's size alone does not bound a batch.
const BATCH_WORDS: usize = 1 << 16;

pub trait Batches: Send {
    /// The rows that have arrived, up to the first that is wrong. Waits only if there are none.
    fn next(&mut self) -> Batch;
}

struct Rows<R> {
    input: Input,
    records: R,
    converters: Vec<Converter>,
    /// Empty until a value is ambiguous.
    conventions: Vec<Option<Convention>>,
    options: Options,
    note: Option<String>,
    /// A row of empty cells is how a row of `None`s is stored. For any other type it is only filler.
    keeps_empty_rows: bool,
    /// Those of the last batch.
    capacities: (usize, usize),
}

/// Reads the header. `None` if the input is empty.
pub fn start(
    mut input: Input,
    fields: &[Field],
    options: Options,
) -> Result<Option<Box<dyn Batches>>, String> {
    let spellings: Vec<&str> = fields.iter().map(|field| &*field.name).collect();
    let (names, alikes) = (distinct(&spellings), look_alikes(&spellings));
    let converters = |separator, position: &dyn Fn(usize) -> usize| {
        let used = fields.iter().enumerate().filter_map(|(at, field)| Some((at, field.ty?)));
        used.map(|(at, ty)| Converter::new(position(at), names[at].clone(), ty, separator, &options))
            .collect::<Vec<_>>()
    };
    let format = format_of(&mut input, &options)?;
    if format == Some(Format::JsonLines) {
        let new_keys = if options.is_taken_whole { NewKeys::Refused } else { NewKeys::Skipped };
        let converters = converters(None, &|at| at);
        let records = JsonLines::new(names, new_keys, options.is_lossy).with_keys(alikes);
        return Ok(Some(Box::new(Rows::new(input, records, converters, options))));
    }
    let Some(table) = header::find(&mut input, format, &options, &names)? else { return Ok(None) };
    let positions: HashMap<&String, usize> = table.names.iter().zip(0..).collect();
    let by_spelling = table.spelled_exactly(&alikes).unwrap_or_default();
    let position = |at| by_spelling.get(&at).copied().unwrap_or_else(|| positions[&names[at]]);
    let converters = converters(table.rows.separator(), &position);
    let keeps_empty_rows = !options.is_inferred
        && converters.len() == table.names.len()
        && converters.iter().all(Converter::is_optional);
    let rows = Rows::new(input, table.rows, converters, options);
    Ok(Some(Box::new(Rows { note: table.note, keeps_empty_rows, ..rows })))
}

impl<R: Records> Rows<R> {
    fn new(input: Input, records: R, converters: Vec<Converter>, options: Options) -> Rows<R> {
        Rows {
            input,
            records,
            converters,
            conventions: Vec::new(),
            options,
            note: None,
            keeps_empty_rows: false,
            capacities: (0, 0),
        }
    }

    /// Adds all of the row to the batch, or none of it.
    #[inline]
    fn convert(&mut self, batch: &mut Batch) -> Result<(), (usize, Misfit)> {
        let (unread, words, floats) = (self.input.unread(), batch.words.len(), batch.floats.len());
        for (at, converter) in self.converters.iter_mut().enumerate() {
            let cell = self.records.cell(unread, converter.position);
            if let Err(misfit) = converter.push(cell, batch, &self.options) {
                batch.words.truncate(words);
                batch.floats.truncate(floats);
                return Err((at, misfit));
            }
        }
        batch.rows += 1;
        Ok(())
    }

    /// For each converter, how the rows ahead show its column to be written; for numbers, failing that, how
    /// any other is. It never waits for live input.
    #[cold]
    fn look_ahead(&mut self) -> Vec<Option<Convention>> {
        let (mut at, may_read) = (0, self.input.size.is_some());
        let (mut own, mut any_mark) = (vec![None; self.converters.len()], None);
        while at < SAMPLE_BYTES
            && let Ok(Some(record)) = self.records.parse(&mut self.input, at, may_read)
        {
            if record.content == Content::Row {
                let cell = |position| self.records.cell(self.input.unread(), position);
                for (found, converter) in own.iter_mut().zip(&self.converters) {
                    *found = found.or_else(|| converter.convention_in(cell(converter.position)));
                }
                any_mark =
                    any_mark.or_else(|| (0..self.records.width()).map(cell).find_map(Convention::of_number));
            }
            at = record.end;
        }
        let or_any =
            |(own, converter): (Option<_>, &Converter)| own.or(any_mark.filter(|_| converter.is_number()));
        own.into_iter().zip(&self.converters).map(or_any).collect()
    }

    fn fill(&mut self, batch: &mut Batch) -> Result<(), String> {
        while batch.error.is_none() && batch.words.len() + batch.floats.len() < BATCH_WORDS {
            let may_read = batch.rows == 0;
            let Some(record) = self.records.parse(&mut self.input, 0, may_read)? else {
                batch.is_last = may_read;
                break;
            };
            match record.content {
                Content::Blank => {}
                Content::EmptyCells if !self.keeps_empty_rows => {}
                Content::Bad(reason) => batch.error = Some(self.input.fault_at(0, &reason)),
                Content::Row | Content::EmptyCells => match self.convert(batch) {
                    Ok(()) => {}
                    Err((column, Misfit::Ambiguous)) if !self.converters[column].has_looked_ahead => {
                        // One look serves every column, however many are in doubt.
                        if self.conventions.is_empty() {
                            self.conventions = self.look_ahead();
                        }
                        self.converters[column].settle(self.conventions[column]);
                        continue;
                    }
                    Err((column, misfit)) => {
                        let converter = &self.converters[column];
                        let cell = self.records.cell(self.input.unread(), converter.position);
                        batch.error =
                            Some(self.input.fault_at(0, &converter.explain(misfit, cell, &self.options)));
                    }
                },
            }
            self.input.consume(record.end, record.lines);
        }
        Ok(())
    }
}

impl<R: Records> Batches for Rows<R> {
    fn next(&mut self) -> Batch {
        let mut batch = Batch::default();
        batch.note = self.note.take();
        batch.words.reserve(self.capacities.0);
        batch.floats.reserve(self.capacities.1);
        if let Err(reason) = self.fill(&mut batch) {
            (batch.error, batch.is_last) = (Some(reason), true);
        }
        self.capacities = (batch.words.len() * 9 / 8, batch.floats.len() * 9 / 8);
        batch
    }
}
