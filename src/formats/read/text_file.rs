//! A file in any text format, read in chunks. The first pass over a chunk also notes the evidence on its columns.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use foldhash::HashSet;

use super::evidence::Evidence;
use super::grid::{Grid, MOST_COLUMNS, Slot, too_many_columns};
use super::input::{Chunk, Flaw, Input, utf8};
use super::reader::{Opening, Reach, Reader};
use super::strays::Tally;
use super::survey::{Finding, Survey};
use super::targets::{Target, Targets};
use crate::error::{Error, Result};
use crate::runtime::{Control, lock};
use crate::source::Demand;
use crate::stream::{Emit, Stream, Task};
use crate::types::{Column, Type};

/// As the `cut` of [`Input::chunks`].
pub(super) type Cut = Box<dyn FnMut(&mut [u8], bool) -> Result<usize, Flaw> + Send>;

/// Is given the chunks of one pass in order, and parts each into sections.
pub(super) type Sectioner<'a> = Box<dyn FnMut(&Chunk) -> Result<Vec<Section>> + 'a>;

/// Bytes of a chunk that are all read one way, such as the lines under one header of a log.
pub(super) struct Section {
    pub range: Range<usize>,
    pub records: Arc<dyn Records>,
}

/// What is particular to one text format: where its records end, and where their cells lie.
pub(super) trait Records: Send + Sync + 'static {
    /// The columns that are known before any record is read.
    fn survey(&self) -> Survey;

    /// For one pass over the text.
    fn cutter(&self) -> Cut;

    /// Of the columns that are known before the text is split, only those that are `wanted` need cells.
    fn split<'t>(&self, text: &'t str, wanted: &[bool]) -> Result<Grid<'t>, Flaw>;

    /// Reads one column of a grid that `split` has made.
    fn column(&self, grid: &Grid, index: usize, target: &Target) -> Result<Column, Flaw> {
        target.reading.column(&target.key, grid, &grid.columns[index])
    }

    /// For a format in which earlier text decides how later text is read. `wanted` has the columns of a scan.
    fn sectioner<'a>(&'a self, _: &'a Input, _wanted: &[bool], _: &'a Control) -> Option<Sectioner<'a>> {
        None
    }

    /// The types that a section's header gives its columns, if it does.
    fn types(&self) -> &[Type] {
        &[]
    }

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
    /// Each record names its values, or each section its columns.
    ByKey,
    /// The file declares its columns' names and types.
    Declared,
}

pub(super) struct TextFile {
    input: Input,
    records: Arc<dyn Records>,
    /// Fixed, so that every pass numbers the chunks alike.
    chunk_bytes: usize,
    may_use_comma: bool,
    survey: Mutex<Survey>,
}

/// A chunk, and how its bytes are read.
struct Piece {
    chunk: Chunk,
    sections: Vec<Section>,
}

impl Reader for TextFile {
    fn label(&self) -> &str {
        &self.input.label
    }

    fn columns(&self) -> Vec<(String, Evidence)> {
        self.findings().columns()
    }

    fn scan<'a>(&'a self, targets: Targets<'a>, _: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        let tally = Tally::new(control);
        self.tasks(&targets.wanted(), control, move |piece, emit| {
            let needs_evidence = self.findings().lacks(piece.chunk.number);
            let (mut batches, mut findings) = (Vec::new(), Vec::new());
            for section in &piece.sections {
                let mut needed = self.wanted_in(section, &targets);
                if needs_evidence {
                    let undecided = self.undecided_in(section);
                    needed.iter_mut().zip(undecided).for_each(|(needed, undecided)| *needed |= undecided);
                }
                let grid = self.split(piece, section, &needed)?;
                let mut columns = vec![None; grid.columns.len()];
                batches.push(targets.batch(grid.rows, control, |index, target| {
                    let index = grid.keys.as_ref().map_or(Some(index), |keys| keys.get_index_of(&target.key));
                    let Some(index) = index.filter(|&index| index < columns.len()) else { return Ok(None) };
                    let column = section.records.column(&grid, index, target);
                    columns[index] = Some(column.map_err(|flaw| self.locate(piece, section, flaw))?);
                    Ok(columns[index].clone())
                })?);
                tally.add(&piece.chunk, &grid.strays, |flaw| self.locate(piece, section, flaw));
                if needs_evidence {
                    findings.push(self.finding(piece, section, grid, &columns));
                }
            }
            if needs_evidence {
                self.record(&piece.chunk, findings)?;
                if self.has_stopped_scan() {
                    return Err(Error::replan());
                }
            }
            batches.into_iter().flat_map(|batch| batch.split(control.batch_rows)).try_for_each(emit)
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
            Reach::Start => self.pieces(&[], control)?.take(1).try_for_each(|it| self.survey_piece(&it?)),
            Reach::Whole => {
                let tasks = self.tasks(&[], control, |piece, _| self.survey_piece(piece))?;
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
        TextFile { input, records: Arc::new(records), chunk_bytes, may_use_comma, survey: survey.into() }
    }

    /// The same file, before any scan of it, with its records split another way.
    pub fn with_records(self, records: impl Records) -> TextFile {
        TextFile { records: Arc::new(records), ..self }
    }

    /// What `find` makes of the first chunk that it accepts.
    pub fn find_map<T>(&self, control: &Control, find: impl Fn(&Grid) -> Option<T>) -> Result<Option<T>> {
        for piece in self.pieces(&[], control)? {
            let piece = piece?;
            for section in &piece.sections {
                if let Some(found) = find(&self.split(&piece, section, &[])?) {
                    return Ok(Some(found));
                }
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
        wanted: &[bool],
        control: &'a Control,
        work: impl Fn(&Piece, Emit) -> Result<()> + Send + Sync + 'a,
    ) -> Result<Stream<'a>> {
        let work = Arc::new(work);
        Ok(Stream::new(self.pieces(wanted, control)?.map(move |piece| {
            let (piece, work) = (piece?, work.clone());
            let held_bytes = piece.chunk.bytes.len();
            Ok(Task::new(move |emit| work(&piece, emit)).holding(held_bytes))
        })))
    }

    fn wanted_in(&self, section: &Section, targets: &Targets) -> Vec<bool> {
        let Some(keys) = section.keys() else { return targets.wanted() };
        let wanted: HashSet<&String> = targets.columns.iter().flatten().map(|target| &target.key).collect();
        keys.iter().map(|key| wanted.contains(key)).collect()
    }

    /// The columns whose cells could still change their types.
    fn undecided_in(&self, section: &Section) -> Vec<bool> {
        match section.keys() {
            Some(keys) if !section.records.types().is_empty() => vec![false; keys.len()],
            keys => self.findings().undecided(keys),
        }
    }

    fn survey_piece(&self, piece: &Piece) -> Result<()> {
        if !self.findings().lacks(piece.chunk.number) {
            return Ok(());
        }
        let findings = piece.sections.iter().map(|section| {
            Ok(self.finding(piece, section, self.split(piece, section, &self.undecided_in(section))?, &[]))
        });
        self.record(&piece.chunk, findings.collect::<Result<_>>()?)
    }

    /// `read` has the columns that a scan has made of the cells.
    fn finding(&self, piece: &Piece, section: &Section, grid: Grid, read: &[Option<Column>]) -> Finding {
        let evidence = |(index, slots): (usize, &Vec<Slot>)| match section.records.types().get(index) {
            Some(&ty) => Evidence::of_type(ty),
            None => {
                let read = read.get(index).and_then(Option::as_ref);
                let mut evidence = Evidence::of_cells(&grid, slots, read, self.may_use_comma);
                evidence
                    .outliers
                    .locate(|at| self.locate(piece, section, Flaw::new(at, "")).message().into());
                evidence
            }
        };
        Finding { columns: grid.columns.iter().enumerate().map(evidence).collect(), keys: grid.keys }
    }

    fn record(&self, chunk: &Chunk, findings: Vec<Finding>) -> Result<()> {
        let mut survey = self.findings();
        survey.record(chunk.number, findings, chunk.is_last);
        if survey.width() > MOST_COLUMNS {
            return Err(self.input.locate(&Chunk::at_start(Vec::new()), too_many_columns(0)));
        }
        Ok(())
    }

    fn pieces<'a>(
        &'a self,
        wanted: &[bool],
        control: &'a Control,
    ) -> Result<impl Iterator<Item = Result<Piece>> + use<'a>> {
        let TextFile { input, records, .. } = self;
        let chunks = input.chunks(records.skip(), self.chunk_bytes, records.cutter(), control)?;
        let mut sectioner = records.sectioner(input, wanted, control);
        Ok(chunks.map(move |chunk| {
            let chunk = control.check().and(chunk)?;
            let sections = match &mut sectioner {
                Some(sectioner) => sectioner(&chunk)?,
                None => vec![Section { range: 0..chunk.bytes.len(), records: records.clone() }],
            };
            Ok(Piece { chunk, sections })
        }))
    }

    fn split<'c>(&self, piece: &'c Piece, section: &Section, wanted: &[bool]) -> Result<Grid<'c>> {
        let text = utf8(&piece.chunk.bytes[section.range.clone()]);
        let grid = text.and_then(|text| section.records.split(text, wanted));
        grid.map_err(|flaw| self.locate(piece, section, flaw))
    }

    fn locate(&self, piece: &Piece, section: &Section, flaw: Flaw) -> Error {
        self.input.locate(&piece.chunk, Flaw { at: section.range.start + flaw.at, ..flaw })
    }
}

impl Section {
    /// The names in its header, if its columns are merged with other sections' by name.
    fn keys(&self) -> Option<&[String]> {
        self.records.delimited().filter(|_| self.records.naming() == Naming::ByKey).map(|(_, names)| names)
    }
}
