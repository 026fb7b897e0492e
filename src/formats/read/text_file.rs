//! A file in any text format, read in chunks. The first pass over a chunk also notes the evidence on its columns.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::delimited::Layout;
use super::evidence::Evidence;
use super::grid::{Grid, MOST_COLUMNS, Slot, Spelling, too_many_columns};
use super::input::{Chunk, Flaw, Input, line_end, utf8};
use super::json::{self, Framer, Response};
use super::open_files::wrong_guess;
use super::options::{Format, ReadOptions};
use super::survey::{Finding, Survey};
use super::targets::Targets;
use crate::error::Result;
use crate::runtime::Control;
use crate::stream::{Emit, Stream, Task};
use crate::types::{Column, Field, Schema, Type, replace_lone_surrogates};

pub(super) struct TextFile {
    input: Input,
    records: Arc<Records>,
    /// Fixed, so that every pass numbers the chunks alike.
    chunk_bytes: usize,
    may_use_comma: bool,
    survey: Mutex<Survey>,
}

enum Records {
    Delimited(Layout),
    Objects {
        envelope_key: Option<String>,
        is_cli_output: bool,
    },
    /// The rows of a query response.
    Rows(Vec<Field>),
    Lines {
        end: u8,
        keeps_empty: bool,
        skip: usize,
    },
    Whole,
}

impl TextFile {
    pub fn open(
        mut input: Input,
        mut head: Vec<u8>,
        format: Format,
        declared: Option<&Schema>,
        options: &ReadOptions,
        control: &Control,
    ) -> Result<TextFile> {
        if format == Format::Json {
            replace_lone_surrogates(&mut head);
        }
        let head = Chunk::at_start(head);
        let is_declared = |key: &str| declared.is_some_and(|schema| schema.position(key).is_some());
        let records = match (format, declared) {
            (Format::Json, _)
                if Response::starts(&head.bytes) && !is_declared("tables") && !is_declared("Tables") =>
            {
                let whole = Chunk::at_start(input.whole(control)?);
                let response = Response::read(&whole.bytes).map_err(|flaw| input.locate(&whole, flaw))?;
                input = Input::of_text(&input.label, response.rows);
                Records::Rows(response.fields)
            }
            (Format::Json, _) => Records::Objects {
                envelope_key: json::envelope_key(&head.bytes).filter(|key| !is_declared(key)),
                is_cli_output: memchr::memmem::find(&head.bytes, b"\"PrimaryResult\"").is_some(),
            },
            (Format::Lines, _) => {
                let end = line_end(&head.bytes);
                let first = || memchr::memchr(end, &head.bytes).map_or(head.bytes.len(), |end| end + 1);
                let skip = if options.header == Some(true) { first() } else { 0 };
                Records::Lines { end, keeps_empty: declared.is_none(), skip }
            }
            (Format::Raw, _) => Records::Whole,
            _ => {
                let layout = match declared {
                    Some(schema) => Layout::declared(&head.bytes, format, schema.len(), options),
                    None => Layout::detect(&head.bytes, format, options),
                };
                Records::Delimited(layout.map_err(|flaw| input.locate(&head, flaw))?)
            }
        };
        let survey = match &records {
            Records::Rows(fields) => Survey::of_types(fields.iter().map(|field| (&*field.name, field.ty))),
            _ if declared.is_some() => Survey::of_types([]),
            Records::Delimited(layout) => Survey::of_names(&layout.names),
            Records::Objects { envelope_key: Some(_), .. } => {
                Survey::of_keys(json::envelope_fields(&head.bytes))
            }
            Records::Objects { .. } => Survey::default(),
            Records::Lines { .. } | Records::Whole => Survey::of_types([("Line", Type::String)]),
        };
        let chunk_bytes =
            control.batch_rows.saturating_mul(32).min(control.buffer_bytes().clamp(8 << 10, 8 << 20) / 4);
        let mut file = TextFile {
            input,
            records: records.into(),
            chunk_bytes,
            may_use_comma: false,
            survey: survey.into(),
        };
        file.may_use_comma =
            options.decimal_comma == Some(true) || matches!(file.delimiter(), Some(b';' | b'\t'));
        if let Records::Objects { envelope_key, is_cli_output: true } = &*file.records
            && !file.is_all_cli_output(control)?
        {
            file.records =
                Records::Objects { envelope_key: envelope_key.clone(), is_cli_output: false }.into();
        }
        Ok(file)
    }

    pub fn label(&self) -> &str {
        &self.input.label
    }

    pub fn delimiter(&self) -> Option<u8> {
        if let Records::Delimited(layout) = &*self.records { Some(layout.delimiter()) } else { None }
    }

    /// The names in a delimited file's header.
    pub fn header(&self) -> &[String] {
        if let Records::Delimited(layout) = &*self.records { &layout.names } else { &[] }
    }

    /// Whether the records name their values.
    pub fn has_keys(&self) -> bool {
        matches!(*self.records, Records::Objects { .. })
    }

    /// The columns, if the file declares them.
    pub fn fields(&self) -> Option<&[Field]> {
        if let Records::Rows(fields) = &*self.records { Some(fields) } else { None }
    }

    fn survey(&self) -> MutexGuard<'_, Survey> {
        self.survey.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Each column's name as written, and the evidence so far.
    pub fn columns(&self) -> Vec<(String, Evidence)> {
        self.survey().columns()
    }

    pub fn is_surveyed(&self) -> bool {
        self.survey().is_complete()
    }

    pub fn has_news(&self) -> bool {
        self.survey().has_news
    }

    /// Surveys the first chunk, which is often the only one.
    pub fn survey_start(&self, control: &Control) -> Result<()> {
        if self.is_surveyed() {
            return Ok(());
        }
        self.chunks(control)?.take(1).try_for_each(|chunk| self.survey_chunk(&chunk?))
    }

    pub fn survey_rest(&self, control: &Control) -> Result<()> {
        if self.is_surveyed() {
            return Ok(());
        }
        let tasks = self.tasks(control, |chunk, _| self.survey_chunk(chunk))?;
        tasks.batches(control).try_for_each(|batch| batch.map(drop))
    }

    /// The keys of the first records.
    pub fn first_keys(&self, control: &Control) -> Result<Vec<String>> {
        for chunk in self.chunks(control)? {
            let keys = self.split(&chunk?, &[])?.keys.unwrap_or_default();
            if !keys.is_empty() {
                return Ok(keys.into_iter().collect());
            }
        }
        Ok(Vec::new())
    }

    pub fn scan<'a>(&'a self, targets: Targets<'a>, control: &'a Control) -> Result<Stream<'a>> {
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
                if self.has_news() {
                    return Err(wrong_guess());
                }
            }
            batch.split(control.batch_rows).try_for_each(emit)
        })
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
        let survey = self.survey();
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
        let mut survey = self.survey();
        survey.record(chunk.number, Finding { keys: grid.keys, columns, is_last: chunk.is_last });
        if survey.width() > MOST_COLUMNS {
            return Err(self.input.locate(&Chunk::at_start(Vec::new()), too_many_columns(0)));
        }
        Ok(())
    }

    fn is_all_cli_output(&self, control: &Control) -> Result<bool> {
        for chunk in self.chunks(control)? {
            if !json::is_cli_output(&self.split(&chunk?, &[])?) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn chunks<'a>(&'a self, control: &'a Control) -> Result<impl Iterator<Item = Result<Chunk>> + 'a> {
        let (skip, envelope_key) = match &*self.records {
            Records::Delimited(Layout { skip, .. }) | Records::Lines { skip, .. } => (*skip, None),
            Records::Objects { envelope_key, .. } => (0, envelope_key.clone()),
            Records::Rows(_) | Records::Whole => (0, None),
        };
        let (mut framer, records) = (Framer::new(envelope_key), self.records.clone());
        let cut = move |text: &mut [u8], is_last: bool| match &*records {
            Records::Objects { .. } | Records::Rows(_) => framer.whole_records(text, is_last),
            Records::Lines { end, .. } => Ok(whole_lines(text, *end, is_last)),
            _ if is_last => Ok(text.len()),
            Records::Delimited(layout) => Ok(layout.whole_records(text)),
            Records::Whole => Ok(0),
        };
        Ok(self.input.chunks(skip, self.chunk_bytes, cut, control)?.map(|chunk| control.check().and(chunk)))
    }

    fn split<'c>(&self, chunk: &'c Chunk, wanted: &[bool]) -> Result<Grid<'c>> {
        let split = |text: &'c str| -> Result<Grid<'c>, Flaw> {
            let slots = match &*self.records {
                Records::Delimited(layout) => return layout.split(text, wanted),
                Records::Objects { is_cli_output, .. } => return json::split_objects(text, *is_cli_output),
                Records::Rows(fields) => return json::split_rows(text, fields.len()),
                Records::Lines { end, keeps_empty, .. } => split_lines(text.as_bytes(), *end, *keeps_empty),
                Records::Whole if text.is_empty() => Vec::new(),
                Records::Whole => vec![Slot::new(0, 0, text.len(), Spelling::Plain)],
            };
            Ok(Grid { text, rows: slots.len(), columns: vec![slots], ..Grid::default() })
        };
        utf8(&chunk.bytes).and_then(split).map_err(|flaw| self.input.locate(chunk, flaw))
    }
}

/// Empty lines are held back until a line follows them, so those that end a file are left out.
fn whole_lines(text: &[u8], end: u8, is_last: bool) -> usize {
    let complete = if is_last { text.len() } else { memchr::memrchr(end, text).map_or(0, |at| at + 1) };
    let Some(last) = text[..complete].iter().rposition(|byte| !b"\r\n".contains(byte)) else { return 0 };
    memchr::memchr(end, &text[last..]).map_or(text.len(), |at| last + at + 1)
}

fn split_lines(text: &[u8], end: u8, keeps_empty: bool) -> Vec<Slot> {
    let (mut slots, mut start) = (Vec::new(), 0);
    for at in memchr::memchr_iter(end, text)
        .chain(text.last().is_some_and(|last| *last != end).then_some(text.len()))
    {
        let stop = at - usize::from(text[start..at].ends_with(b"\r"));
        if stop > start || keeps_empty {
            slots.push(Slot::new(slots.len(), start, stop, Spelling::Plain));
        }
        start = at + 1;
    }
    slots
}
