//! Excel workbooks: one sheet as a table, whose cells are typed by the rules for every other format.

mod book;
mod choice;
mod header;
mod sheet;

use std::sync::Arc;

use self::book::Book;
use self::header::Header;
use self::sheet::{Cell, Content, Sheet};
use super::containers::member::Member;
use super::containers::zip::is_zip;
use super::delimited;
use super::evidence::Evidence;
use super::foreign::refusal;
use super::grid::{Grid, Slot};
use super::input::{Flaw, Input};
use super::reader::{Opened, Opening, Reader};
use super::targets::{Target, Targets};
use crate::error::{Error, Result};
use crate::runtime::{Control, parallel};
use crate::source::Demand;
use crate::stream::{Emit, Stream, Task};
use crate::types::{Column, Type};

/// Of the rows times the columns in one batch.
const MOST_BATCH_CELLS: usize = 1 << 20;

/// Any other ZIP archive has been taken for a folder by now.
pub(super) fn is_workbook(head: &[u8]) -> bool {
    head.starts_with(b"\xd0\xcf\x11\xe0") || is_zip(head)
}

/// Whether a ZIP archive is one document of an office program, and so no folder.
pub(super) fn is_document(members: &[Member]) -> bool {
    let has = |path: &str| members.iter().any(|member| member.path.eq_ignore_ascii_case(path));
    has("xl/workbook.xml") || has("[Content_Types].xml") || has("mimetype") && has("content.xml")
}

pub(super) fn open(opening: Opening) -> Opened {
    if !is_workbook(&opening.input.start(8)?) {
        return open_misnamed(opening);
    }
    let Opening { input, options, control, .. } = opening;
    let mut book = Book::open(&input, control)?;
    let (name, passed_over) = choice::choose(&mut book, options, control)?;
    let sheet = book.read(&name, usize::MAX, control)?;
    drop(book);
    let header = Header::find(&input.label, &sheet, options)?;
    let mut workbook = Workbook { input, name, passed_over, header, evidence: Vec::new(), kept: None };
    workbook.evidence = workbook.gather_evidence(&sheet, control)?;
    workbook.kept = workbook.input.may_keep(sheet.byte_size()).then(|| sheet.into());
    Ok(Box::new(workbook))
}

/// Many programs call their text exports `.xls`, so that Excel opens them.
fn open_misnamed(opening: Opening) -> Opened {
    let Opening { input, head, options, .. } = &opening;
    if head.trim_ascii_start().starts_with(b"<") {
        Err(refusal(&input.label, "HTML or XML", "open it in Excel, and save it as .xlsx or CSV"))
    } else if options.format.is_some() || head.contains(&0) {
        Err(Error::execution(format!("`{}` is not an Excel workbook", input.label))
            .hint("if Excel opens it, save it as .xlsx or CSV"))
    } else {
        delimited::open(opening, b',', true)
    }
}

struct Workbook {
    input: Input,
    /// Of the sheet.
    name: String,
    /// Other sheets that hold something, if nobody named this one.
    passed_over: Vec<String>,
    header: Header,
    evidence: Vec<Evidence>,
    /// Without it, a scan reads the sheet again. Many workbooks then take no more memory than one.
    kept: Option<Arc<Sheet>>,
}

impl Reader for Workbook {
    fn label(&self) -> &str {
        &self.input.label
    }

    fn columns(&self) -> Vec<(String, Evidence)> {
        self.header.names.iter().cloned().zip(self.evidence.clone()).collect()
    }

    fn scan<'a>(&'a self, targets: Targets<'a>, _: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        let sheet = match &self.kept {
            Some(sheet) => sheet.clone(),
            None => Book::open(&self.input, control)?.read(&self.name, usize::MAX, control)?.into(),
        };
        self.notify(&sheet, &targets, control);
        let targets = Arc::new(targets);
        Ok(Stream::new(self.batches(&sheet, control).into_iter().map(move |cells| {
            let (sheet, targets, bytes) = (sheet.clone(), targets.clone(), cells.len() * size_of::<Cell>());
            let read =
                move |emit: Emit| {
                    let cells = &sheet.cells[cells];
                    let (text, grid) = self.header.grid(&sheet, cells, true);
                    let grid = Grid { text: &text, ..grid };
                    emit(targets.batch(grid.rows, control, |index, target| {
                        self.column(&grid, cells, index, target)
                    })?)
                };
            Ok(Task::new(read).holding(bytes))
        })))
    }

    fn declares_types(&self) -> bool {
        false
    }

    fn keys(&self, _: &Control) -> Result<Option<Vec<String>>> {
        Ok(self.header.has_names().then(|| self.header.names.clone()))
    }

    /// A sheet has rows and a header as CSV does, so `skip` applies and `.ingest` goes by the header.
    fn delimited(&self) -> Option<(u8, &[String])> {
        Some((b',', &self.header.names))
    }
}

impl Workbook {
    fn batches(&self, sheet: &Sheet, control: &Control) -> Vec<std::ops::Range<usize>> {
        let rows = control.batch_rows.min(MOST_BATCH_CELLS / self.header.names.len().max(1));
        sheet.ranges(self.header.first_cell, rows)
    }

    fn gather_evidence(&self, sheet: &Sheet, control: &Control) -> Result<Vec<Evidence>> {
        let found = parallel::map(self.batches(sheet, control), |cells| {
            control.check()?;
            let cells = &sheet.cells[cells];
            let (text, grid) = self.header.grid(sheet, cells, false);
            let grid = Grid { text: &text, ..grid };
            let evidence = |(place, slots): (usize, &Vec<Slot>)| {
                let mut evidence = Evidence::of_cells(&grid, slots, None, true);
                evidence.outliers.locate(|at| self.locate(slots, cells, place, at));
                evidence
            };
            Ok(Vec::from_iter(grid.columns.iter().enumerate().map(evidence)))
        });
        let mut total = vec![Evidence::default(); self.header.names.len()];
        for found in found {
            let found: Result<Vec<Evidence>> = found;
            total.iter_mut().zip(found?).for_each(|(total, found)| total.merge(&found));
        }
        Ok(total)
    }

    /// A query that declares its columns names them in its own order.
    fn place_of(&self, index: usize, target: &Target) -> Option<usize> {
        let names = &self.header.names;
        if names.get(index).is_some_and(|name| *name == target.key || !self.header.has_names()) {
            return Some(index);
        }
        names.iter().position(|name| *name == target.key)
    }

    fn column(&self, grid: &Grid, cells: &[Cell], index: usize, target: &Target) -> Result<Option<Column>> {
        let Some(place) = self.place_of(index, target) else { return Ok(None) };
        let own = || cells.iter().filter(|cell| cell.column == self.header.columns[place]);
        let mut slots: &[Slot] = &grid.columns[place];
        let without_errors: Vec<Slot>;
        if self.header.traits[place].errors > 0 && target.reading.ty != Type::String {
            let values =
                slots.iter().zip(own()).filter(|(_, cell)| !matches!(cell.content, Content::Error(_)));
            without_errors = values.map(|(slot, _)| *slot).collect();
            slots = &without_errors;
        }
        let locate =
            |flaw: Flaw| flaw.error.prefixed(&self.locate(&grid.columns[place], cells, place, flaw.at));
        target.reading.column(&target.key, grid, slots).map(Some).map_err(locate)
    }

    /// How a message begins about the cell of a column whose text starts `at`.
    fn locate(&self, slots: &[Slot], cells: &[Cell], place: usize, at: usize) -> String {
        let own = cells.iter().filter(|cell| cell.column == self.header.columns[place]);
        let found = slots.iter().zip(own).find(|(slot, _)| slot.start as usize == at);
        sheet::place(&self.input.label, &self.name, found.map_or(0, |(_, cell)| cell.row))
    }

    fn notify(&self, sheet: &Sheet, targets: &Targets, control: &Control) {
        let label = &self.input.label;
        if !self.passed_over.is_empty() {
            control.notify(format!(
                "Only sheet `{}` of `{label}` was read, since the rest (`{}`) are hidden or seem to hold no table; \
                 name another with sheet=.",
                self.name,
                self.passed_over.join("`, `")
            ));
        }
        for (index, target) in targets.columns.iter().enumerate() {
            if let Some(target) = target.filter(|target| target.reading.ty != Type::String)
                && let Some(traits) = self.place_of(index, target).map(|place| &self.header.traits[place])
                && let Some(Cell { row, content: Content::Error(text), .. }) = &traits.first_error
            {
                control.notify(format!(
                    "Column `{}` of `{label}` has null for its cells with errors ({} in all, such as {} in row {}); \
                     to see them, name the column in text=.",
                    targets.schema[target.position].name,
                    traits.errors,
                    &sheet.text[text.clone()],
                    u64::from(*row) + 1
                ));
            }
        }
    }
}
