//! Where the table on a sheet starts, and which of the sheet's columns it has.

use std::collections::{BTreeMap, BTreeSet};

use super::sheet::{Cell, Content, Sheet, place};
use crate::error::{Error, Result};
use crate::formats::read::delimited::find_header;
use crate::formats::read::grid::{Grid, MOST_COLUMNS, Slot};
use crate::formats::read::input::Flaw;
use crate::formats::read::options::ReadOptions;

pub const SAMPLE_ROWS: usize = 100;

pub struct Header {
    /// One per column. Empty where the column has none.
    pub names: Vec<String>,
    /// The sheet's number for each, in rising order.
    pub columns: Vec<u32>,
    pub traits: Vec<Traits>,
    /// The position of the first cell of data.
    pub first_cell: usize,
}

/// What the kinds of cell in a column say, and their text would not.
#[derive(Default)]
pub struct Traits {
    /// If not, its midnights are plain dates, which no time zone shifts.
    has_times: bool,
    pub errors: usize,
    pub first_error: Option<Cell>,
}

impl Header {
    pub fn find(label: &str, sheet: &Sheet, options: &ReadOptions) -> Result<Header> {
        let too_wide = || Error::execution(format!("`{label}` has more than {MOST_COLUMNS} columns"));
        let start = sheet.cells.partition_point(|cell| (cell.row as usize) < options.skip.unwrap_or(0));
        let sample = Sample::new(sheet, &sheet.cells[start..]).ok_or_else(too_wide)?;
        let told = ReadOptions { skip: options.skip.map(|_| 0), ..options.clone() };
        let (names, data) = find_header(sample.csv.as_bytes(), &told).map_err(|Flaw { at, error }| {
            let row = sample.row_at(at);
            error.prefixed(&place(label, &sheet.name, row)).hint(format!(
                "say how many rows lie above the table and whether it has a header, as in file(path, skip={row}, header=true)"
            ))
        })?;
        let first_row = sample.row_at(data);
        let first_cell = sheet.cells.partition_point(|cell| cell.row < first_row).max(start);
        let named = sample.columns.iter().zip(names).filter(|(_, name)| !name.is_empty());
        let mut columns: BTreeMap<u32, (String, Traits)> =
            named.map(|(&column, name)| (column, (name, Traits::default()))).collect();
        for cell in sheet.rows(&sheet.cells[first_cell..]).flatten() {
            columns.entry(cell.column).or_default().1.observe(cell);
        }
        if columns.len() > MOST_COLUMNS {
            return Err(too_wide());
        }
        let (columns, (names, traits)) = columns.into_iter().unzip();
        Ok(Header { names, columns, traits, first_cell })
    }

    pub fn has_names(&self) -> bool {
        self.names.iter().any(|name| !name.is_empty())
    }

    /// Whole rows of `cells` as a grid, and the text that it needs.
    pub fn grid(&self, sheet: &Sheet, cells: &[Cell], with_errors: bool) -> (String, Grid<'static>) {
        let (mut text, mut rows) = (String::new(), 0);
        let mut columns = vec![Vec::new(); self.columns.len()];
        for row in sheet.rows(cells) {
            for cell in row.iter().filter(|cell| with_errors || !matches!(cell.content, Content::Error(_))) {
                let Ok(index) = self.columns.binary_search(&cell.column) else { continue };
                let start = text.len();
                let spelling = sheet.write(cell, self.traits[index].has_times, &mut text);
                columns[index].push(Slot::new(rows, start, text.len(), spelling));
            }
            rows += 1;
        }
        (text, Grid { rows, columns, gaps_are_empty: true, ..Grid::default() })
    }
}

impl Traits {
    fn observe(&mut self, cell: &Cell) {
        match cell.content {
            Content::Datetime(instant) => self.has_times |= instant.time_of_day() != 0,
            Content::Error(_) => {
                self.errors += 1;
                self.first_error.get_or_insert_with(|| cell.clone());
            }
            _ => {}
        }
    }
}

/// A sheet's first rows as CSV, so that titles, notes and headers are told apart just as they are there.
struct Sample {
    csv: String,
    /// The sheet's number for each field.
    columns: Vec<u32>,
    /// Where each row starts in the CSV, and its number.
    rows: Vec<(usize, u32)>,
}

impl Sample {
    /// `None` if there are too many columns.
    fn new(sheet: &Sheet, cells: &[Cell]) -> Option<Sample> {
        let rows = sheet.rows(cells).take(SAMPLE_ROWS);
        let columns = Vec::from_iter(BTreeSet::from_iter(rows.clone().flatten().map(|cell| cell.column)));
        (columns.len() <= MOST_COLUMNS).then_some(())?;
        let (mut sample, mut text) =
            (Sample { csv: String::new(), columns, rows: Vec::new() }, String::new());
        for row in rows {
            let (csv, number) = (&mut sample.csv, row[0].row);
            if sample.rows.last().is_some_and(|&(_, last)| last + 1 < number) {
                csv.push('\n');
            }
            sample.rows.push((csv.len(), number));
            let mut cells = row.iter().peekable();
            for (index, &column) in sample.columns.iter().enumerate() {
                csv.push_str(if index > 0 { "," } else { "" });
                if let Some(cell) = cells.next_if(|cell| cell.column == column) {
                    text.clear();
                    let has_time = matches!(cell.content, Content::Datetime(it) if it.time_of_day() != 0);
                    sheet.write(cell, has_time, &mut text);
                    // A name that wraps in its cell is still one line.
                    let line = text.replace("\r\n", " ").replace(['\r', '\n', '\0'], " ");
                    csv.extend(["\"", &line.replace('"', "\"\""), "\""]);
                }
            }
            csv.push('\n');
        }
        Some(sample)
    }

    /// The number of the first row that starts at `place` or later.
    fn row_at(&self, place: usize) -> u32 {
        let after_last = self.rows.last().map_or(0, |(_, number)| number.saturating_add(1));
        self.rows.iter().find(|(start, _)| *start >= place).map_or(after_last, |(_, number)| *number)
    }
}
