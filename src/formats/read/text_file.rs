//! A file in any text format, read in chunks. The first pass over a chunk also notes the evidence on its columns.

use std::sync::{Arc, Mutex, MutexGuard};

use super::evidence::Evidence;
use super::grid::{Grid, MOST_COLUMNS, Slot, too_many_columns};
use super::input::{Chunk, Flaw, Input, utf8};
use super::reader::{Opening, Reach, Reader};
use super::survey::{Finding, Survey};
use super::targets::Targets;
use crate::error::{Error, Result};
use crate::runtime::{Control, lock};
use crate::source::Demand;
use crate::stream::{Emit, Stream, Task};
use crate::types::Column;

/// As the `cut` of [`Input::chunks`].
pub(super) type Cut = Box<dyn FnMut(&mut [u8], bool) -> Result<usize, Flaw> + Send>;

/// What is particular to one text format: where its records end, and where their cells lie.
pub(super) trait Records: Send + Sync + 'static {
    /// The columns that are known before any record is read.
    fn survey(&self) -> Survey;

    /// For one pass over the text.
    fn cutter(&self) -> Cut;

    /// Of the columns that go by position, only those that are `wanted` need cells.
    fn split<'t>(&self, text: &'t str, wanted: &[bool]) -> Result<Grid<'t>, Flaw>;

    /// The bytes before the first record.
    fn skip(&self) -> usize {
        0
    }

    fn naming(&self) -> Naming {
        Naming::ByPosition
    }

    /// As [`Reader::delimited`].
    fn delimited(&self) -> Option<(u8, &[String])> {
        None
    }
}

/// How a text's columns are matched with those that a query declares.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Naming {
    ByPosition,
    /// Each record names its values.
    ByKey,
    /// The file declares its columns' names and types.
    Declared,
}

pub(super) struct TextFile {
    input: Input,
    records: Box<dyn Records>,
    /// Fixed, so that every pass numbers the chunks alike.
    chunk_bytes: usize,
    may_use_comma: bool,
    survey: Mutex<Survey>,
}

impl Reader for TextFile {
    fn label(&self) -> &str {
        &self.input.label
    }

    fn columns(&self) -> Vec<(String, Evidence)> {
        self.findings().columns()
    }

    fn scan<'a>(&'a self, targets: Targets<'a>, _: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        let wanted = targets.wanted();
        self.tasks(control, move |chunk, emit| {
            let undecided = self.undecided_in(chunk);
            let is_needed = |(column, wanted): (usize, &bool)| {
                *wanted || undecided.as_ref().is_some_and(|undecided| undecided.get(column) == Some(&true))
            };
            let grid = self.split(chunk, &wanted.iter().enumerate().map(is_needed).collect::<Vec<_>>())?;
            let mut columns = vec![None; grid.columns.len()];
            let batch = targets.batch(grid.rows, control, |index, target| {
                let index = grid.keys.as_ref().map_or(Some(index), |keys| keys.get_index_of(&target.key));
                let Some(index) = index.filter(|&index| index < columns.len()) else { return Ok(None) };
                let column = target.reading.column(&target.key, &grid, &grid.columns[index]);
                columns[index] = Some(column.map_err(|flaw| self.input.locate(chunk, flaw))?);
                Ok(columns[index].clone())
            })?;
            if undecided.is_some() {
                self.record(chunk, grid, &columns)?;
                if self.has_stopped_scan() {
                    return Err(Error::replan());
                }
            }
            batch.split(control.batch_rows).try_for_each(emit)
        })
    }

    fn declares_types(&self) -> bool {
        self.records.naming() == Naming::Declared
    }

    fn keys(&self, control: &Control) -> Result<Option<Vec<String>>> {
        Ok(match self.records.naming() {
            Naming::ByPosition => None,
            Naming::Declared => Some(self.columns().into_iter().map(|(name, _)| name).collect()),
            Naming::ByKey => {
                let keys = |grid: &Grid| grid.keys.clone().filter(|keys| !keys.is_empty());
                Some(self.find_map(control, keys)?.into_iter().flatten().collect())
            }
        })
    }

    fn delimited(&self) -> Option<(u8, &[String])> {
        self.records.delimited()
    }

    fn survey(&self, reach: Reach, control: &Control) -> Result<()> {
        match reach {
            _ if self.is_surveyed() => Ok(()),
            Reach::Start => self.chunks(control)?.take(1).try_for_each(|chunk| self.survey_chunk(&chunk?)),
            Reach::Whole => {
                let tasks = self.tasks(control, |chunk, _| self.survey_chunk(chunk))?;
                tasks.batches(control).try_for_each(|batch| batch.map(drop))
            }
        }
    }

    fn is_surveyed(&self) -> bool {
        self.findings().is_complete()
    }

    fn has_stopped_scan(&self) -> bool {
        self.findings().has_new_columns
    }
}

impl TextFile {
    pub fn new(
        Opening { input, declared, options, control, .. }: Opening,
        records: impl Records,
    ) -> TextFile {
        let needs_evidence = declared.is_none() || records.naming() == Naming::Declared;
        let survey = if needs_evidence { records.survey() } else { Survey::of_types([]) };
        let chunk_bytes =
            control.batch_rows.saturating_mul(32).min(control.buffer_bytes().clamp(8 << 10, 8 << 20) / 4);
        let may_use_comma =
            options.decimal_comma == Some(true) || matches!(records.delimited(), Some((b';' | b'\t', _)));
        TextFile { input, records: Box::new(records), chunk_bytes, may_use_comma, survey: survey.into() }
    }

    /// The same file, before any scan of it, with its records split another way.
    pub fn with_records(self, records: impl Records) -> TextFile {
        TextFile { records: Box::new(records), ..self }
    }

    /// What `find` makes of the first chunk that it accepts.
    pub fn find_map<T>(&self, control: &Control, find: impl Fn(&Grid) -> Option<T>) -> Result<Option<T>> {
        for chunk in self.chunks(control)? {
            if let Some(found) = find(&self.split(&chunk?, &[])?) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn findings(&self) -> MutexGuard<'_, Survey> {
        lock(&self.survey)
    }

    /// A task for each chunk.
    fn tasks<'a>(
        &'a self,
        control: &'a Control,
        work: impl Fn(&Chunk, Emit) -> Result<()> + Send + Sync + 'a,
    ) -> Result<Stream<'a>> {
        let work = Arc::new(work);
        Ok(Stream::new(self.chunks(control)?.map(move |chunk| {
            let (chunk, work) = (chunk?, work.clone());
            let held_bytes = chunk.bytes.len();
            Ok(Task::new(move |emit| work(&chunk, emit)).holding(held_bytes))
        })))
    }

    /// The columns to examine, unless the chunk has been surveyed.
    fn undecided_in(&self, chunk: &Chunk) -> Option<Vec<bool>> {
        let survey = self.findings();
        survey.lacks(chunk.number).then(|| survey.undecided())
    }

    fn survey_chunk(&self, chunk: &Chunk) -> Result<()> {
        let Some(undecided) = self.undecided_in(chunk) else { return Ok(()) };
        self.record(chunk, self.split(chunk, &undecided)?, &[])
    }

    /// `read` has the columns that a scan has made of the cells.
    fn record(&self, chunk: &Chunk, grid: Grid, read: &[Option<Column>]) -> Result<()> {
        let evidence = |(index, slots): (usize, &Vec<Slot>)| {
            Evidence::of_cells(&grid, slots, read.get(index).and_then(Option::as_ref), self.may_use_comma)
        };
        let columns = grid.columns.iter().enumerate().map(evidence).collect();
        let mut survey = self.findings();
        survey.record(chunk.number, Finding { keys: grid.keys, columns, is_last: chunk.is_last });
        if survey.width() > MOST_COLUMNS {
            return Err(self.input.locate(&Chunk::at_start(Vec::new()), too_many_columns(0)));
        }
        Ok(())
    }

    fn chunks<'a>(&'a self, control: &'a Control) -> Result<impl Iterator<Item = Result<Chunk>> + 'a> {
        let chunks =
            self.input.chunks(self.records.skip(), self.chunk_bytes, self.records.cutter(), control)?;
        Ok(chunks.map(|chunk| control.check().and(chunk)))
    }

    fn split<'c>(&self, chunk: &'c Chunk, wanted: &[bool]) -> Result<Grid<'c>> {
        let grid = utf8(&chunk.bytes).and_then(|text| self.records.split(text, wanted));
        grid.map_err(|flaw| self.input.locate(chunk, flaw))
    }
}
