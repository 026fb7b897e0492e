//! A file in any text format, read in chunks. The first pass over a chunk also notes the evidence on its columns.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use super::evidence::Evidence;
use super::grid::{Grid, MOST_COLUMNS, Names, Slot, Wanted, too_many_columns};
use super::input::{Chunk, Flaw, Input, utf8};
use super::reader::{Opening, Reach, Reader};
use super::remembered::Chunks;
use super::strays::Tally;
use super::survey::{Finding, Need, Survey};
use super::targets::{Target, Targets};
use crate::error::{Error, Result};
use crate::runtime::{Control, lock};
use crate::source::Demand;
use crate::stream::{Emit, Stream, Task};
use crate::types::{Batch, Column, Type};

/// As the `cut` of [`Input::chunks`].
pub(super) type Cut = Box<dyn FnMut(&mut [u8], bool) -> Result<usize, Flaw> + Send>;

/// Is given the chunks of one pass in order, and parts each into sections.
pub(super) type Sectioner<'a> = Box<dyn FnMut(&Chunk) -> Result<Vec<Section>> + 'a>;

/// Bytes of a chunk that are all read one way, such as the lines under one header of a log.
pub(super) struct Section {
    pub range: Range<usize>,
    pub records: Arc<dyn Records>,
    pub gave_notice: bool,
}

/// What is particular to one text format: where its records end, and where their cells lie.
pub(super) trait Records: Send + Sync + 'static {
    /// The columns that are known before any record is read.
    fn survey(&self) -> Survey;

    /// For one pass over the text.
    fn cutter(&self) -> Cut;

    /// Only the columns that are `wanted` need cells.
    fn split<'t>(&self, text: &'t str, wanted: &Wanted) -> Result<Grid<'t>, Flaw>;

    /// Finds the flaws that `split` passes over, for speed.
    fn check(&self, _text: &str) -> Result<(), Flaw> {
        Ok(())
    }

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
    has_stopped_scan: AtomicBool,
    has_failed: AtomicBool,
    remembered: Option<Chunks>,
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
        let wanted = targets.wanted();
        let columns = || targets.columns.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?)));
        let numbers = Vec::from_iter(
            self.remembered
                .iter()
                .flat_map(|chunks| columns().map(|(index, target)| chunks.number(index, target))),
        );
        self.findings().begin(Some(&wanted));
        if let Some(chunks) = self.remembered.as_ref().filter(|_| self.findings().is_complete(Some(&wanted)))
            && let Some(chunks) = chunks.all(&numbers)
        {
            return Ok(recalled(chunks, targets, control));
        }
        let positions = Vec::from_iter(columns().map(|(_, target)| target.position));
        let tally = Tally::new(control);
        self.tasks(&wanted, control, move |piece, emit| {
            let batches = self.read(piece, &targets, &tally, control)?;
            if let Some(chunks) = &self.remembered {
                let all = Batch::concat(targets.schema, &batches);
                for (&number, &position) in numbers.iter().zip(&positions) {
                    chunks.insert(number, piece.chunk.number, &all.columns()[position]);
                }
                chunks.note_rows(piece.chunk.number, all.rows(), piece.chunk.is_last);
            }
            batches.into_iter().flat_map(|batch| batch.split(control.batch_rows)).try_for_each(emit)
        })
    }

    /// Splitting a record costs about as much as reading ten of its values.
    fn is_cheap_to_scan(&self) -> bool {
        !self.input.is_sequential() && self.findings().width() >= 20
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
        self.gather(reach, control).inspect_err(|_| self.has_failed.store(true, Relaxed))
    }

    fn has_failed(&self) -> bool {
        self.has_failed.load(Relaxed)
    }

    fn is_surveyed(&self) -> bool {
        self.findings().is_complete(None)
    }

    fn has_stopped_scan(&self) -> bool {
        self.has_stopped_scan.swap(false, Relaxed)
    }

    fn remember(&mut self, chunks: Chunks) -> bool {
        self.remembered = Some(chunks);
        self.input.version().is_some()
    }
}

/// A scan of chunks whose wanted columns are at hand.
fn recalled<'a>(chunks: Vec<(usize, Vec<Column>)>, targets: Targets<'a>, control: &'a Control) -> Stream<'a> {
    let targets = Arc::new(targets);
    Stream::new(chunks.into_iter().map(move |(rows, columns)| {
        let (targets, mut columns) = (targets.clone(), columns.into_iter());
        Ok(Task::new(move |emit| {
            targets
                .batch(rows, control, |_, _| Ok(columns.next()))?
                .split(control.batch_rows)
                .try_for_each(emit)
        }))
    }))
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
        let (records, survey, (has_stopped_scan, has_failed)) =
            (Arc::new(records), survey.into(), Default::default());
        TextFile {
            input,
            records,
            chunk_bytes,
            may_use_comma,
            survey,
            has_stopped_scan,
            has_failed,
            remembered: None,
        }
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
                if let Some(found) = find(&self.split(&piece, section, &Wanted::default(), true)?) {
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

    /// The targets' columns in each section of a chunk. It also gives any evidence that is needed of the chunk.
    fn read(&self, piece: &Piece, targets: &Targets, tally: &Tally, control: &Control) -> Result<Vec<Batch>> {
        let need = self.findings().needs(piece.chunk.number, &piece.headers());
        let (mut batches, mut findings) = (Vec::new(), Vec::new());
        for (place, section) in piece.sections.iter().enumerate() {
            let undecided = need.as_ref().map(|need| &need.sections[place]);
            let grid = self.split(piece, section, &section.wanted(targets, undecided), false)?;
            let mut columns = vec![None; grid.columns.len()];
            batches.push(targets.batch(grid.rows, control, |index, target| {
                let index = grid.keys.as_ref().map_or(Some(index), |keys| keys.get_index_of(&target.key));
                let Some(index) = index.filter(|&index| index < columns.len()) else { return Ok(None) };
                let column = section.records.column(&grid, index, target);
                let column = column.map_err(|flaw| section.records.check(grid.text).err().unwrap_or(flaw));
                columns[index] = Some(column.map_err(|flaw| self.locate(piece, section, flaw))?);
                Ok(columns[index].clone())
            })?);
            tally.add(&piece.chunk, &grid.strays, |flaw| self.locate(piece, section, flaw));
            let has_notice = section.gave_notice || !grid.strays.is_empty();
            self.remembered.iter().filter(|_| has_notice).for_each(Chunks::note_notice);
            findings
                .extend(undecided.map(|undecided| self.finding(piece, section, grid, undecided, &columns)));
        }
        if let Some(need) = need
            && self.record(&need, &piece.chunk, findings)?
        {
            self.has_stopped_scan.store(true, Relaxed);
            return Err(Error::replan());
        }
        Ok(batches)
    }

    fn gather(&self, reach: Reach, control: &Control) -> Result<()> {
        let read = match reach {
            Reach::Start if self.findings().needs(0, &[]).is_none() => return Ok(()),
            Reach::Start => {
                return self.pieces(&[], control)?.take(1).try_for_each(|it| self.survey_piece(&it?, true));
            }
            Reach::Columns(read) => Some(read),
            Reach::Whole => None,
        };
        if self.findings().is_complete(read) {
            return Ok(());
        }
        self.findings().begin(read);
        let checks = read.is_none();
        let tasks = self.tasks(&[], control, move |piece, _| self.survey_piece(piece, checks))?;
        tasks.batches(control).try_for_each(|batch| batch.map(drop))
    }

    fn survey_piece(&self, piece: &Piece, checks: bool) -> Result<()> {
        let Some(need) = self.findings().needs(piece.chunk.number, &piece.headers()) else { return Ok(()) };
        let findings = piece.sections.iter().zip(&need.sections).map(|(section, undecided)| {
            Ok(self.finding(piece, section, self.split(piece, section, undecided, checks)?, undecided, &[]))
        });
        self.record(&need, &piece.chunk, findings.collect::<Result<_>>()?).map(drop)
    }

    /// `read` has the columns that a scan has made of the cells.
    fn finding(
        &self,
        piece: &Piece,
        section: &Section,
        grid: Grid,
        undecided: &Wanted,
        read: &[Option<Column>],
    ) -> Finding {
        let is_undecided = |index: usize| match &grid.keys {
            Some(keys) if section.keys().is_none() => undecided.has_key(&keys[index]),
            _ => undecided.get(index) == Some(&true),
        };
        let evidence = |(index, slots): (usize, &Vec<Slot>)| match section.records.types().get(index) {
            Some(&ty) => Evidence::of_type(ty),
            None if !is_undecided(index) => Evidence::default(),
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

    /// As [`Survey::record`].
    fn record(&self, need: &Need, chunk: &Chunk, findings: Vec<Finding>) -> Result<bool> {
        let mut survey = self.findings();
        let has_surprise = survey.record(need.round, chunk.number, findings, chunk.is_last);
        if survey.width() > MOST_COLUMNS {
            return Err(self.input.locate(&Chunk::at_start(Vec::new()), too_many_columns(0)));
        }
        Ok(has_surprise)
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
                None => vec![Section {
                    range: 0..chunk.bytes.len(),
                    records: records.clone(),
                    gave_notice: false,
                }],
            };
            Ok(Piece { chunk, sections })
        }))
    }

    fn split<'c>(
        &self,
        piece: &'c Piece,
        section: &Section,
        wanted: &Wanted,
        checks: bool,
    ) -> Result<Grid<'c>> {
        let text = utf8(&piece.chunk.bytes[section.range.clone()]);
        let text =
            text.and_then(|text| if checks { section.records.check(text).map(|()| text) } else { Ok(text) });
        let grid = text.and_then(|text| section.records.split(text, wanted));
        grid.map_err(|flaw| self.locate(piece, section, flaw))
    }

    fn locate(&self, piece: &Piece, section: &Section, flaw: Flaw) -> Error {
        self.input.locate(&piece.chunk, Flaw { at: section.range.start + flaw.at, ..flaw })
    }
}

impl Piece {
    fn headers(&self) -> Vec<Option<&[String]>> {
        self.sections.iter().map(Section::keys).collect()
    }
}

impl Section {
    /// The columns that a scan reads, and those on which it gives evidence.
    fn wanted(&self, targets: &Targets, undecided: Option<&Wanted>) -> Wanted {
        let keys = Names::from_iter(targets.columns.iter().flatten().map(|target| target.key.clone()));
        let mut places = match self.keys() {
            Some(header) => header.iter().map(|key| keys.contains(key)).collect(),
            None => targets.wanted(),
        };
        // A header that gives the types is evidence enough.
        let Some(undecided) = undecided.filter(|_| self.records.types().is_empty()) else {
            return Wanted { places, keys: Some(keys) };
        };
        places.iter_mut().zip(&undecided.places).for_each(|(wanted, undecided)| *wanted |= undecided);
        Wanted { places, keys: undecided.keys.as_ref().map(|undecided| undecided | &keys) }
    }

    /// The names in its header, if its columns are merged with other sections' by name.
    fn keys(&self) -> Option<&[String]> {
        self.records.delimited().filter(|_| self.records.naming() == Naming::ByKey).map(|(_, names)| names)
    }
}
