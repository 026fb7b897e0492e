//! The cells of one sheet that hold something. Only those take memory, however far apart they lie.

use std::fmt::Write;
use std::ops::Range;

use calamine::{DataRef, ExcelDateTime};

use crate::formats::read::grid::Spelling;
use crate::runtime::memory;
use crate::types::{Datetime, Timespan};

/// Above this a double no longer holds every integer, so digits may have been lost.
const MOST_WHOLE: f64 = (1u64 << 53) as f64;

pub struct Sheet {
    pub name: String,
    /// By row, then by column.
    pub cells: Vec<Cell>,
    pub text: String,
    is_1904: bool,
}

#[derive(Clone)]
pub struct Cell {
    /// Both count from 0.
    pub row: u32,
    pub column: u32,
    pub content: Content,
}

#[derive(Clone)]
pub enum Content {
    /// A place in the sheet's text.
    Text(Range<usize>),
    /// Such as `#DIV/0!`.
    Error(Range<usize>),
    Bool(bool),
    Number(f64),
    /// As the clock showed it: a workbook knows no zones.
    Datetime(Datetime),
    Timespan(Timespan),
}

/// How an error about a row begins.
pub fn place(label: &str, sheet: &str, row: u32) -> String {
    format!("`{label}`, sheet `{sheet}`, row {}: ", u64::from(row) + 1)
}

impl Sheet {
    pub fn new(name: &str, is_1904: bool) -> Sheet {
        Sheet { name: name.into(), cells: Vec::new(), text: String::new(), is_1904 }
    }

    /// `None` is a formula without a value, as libraries write them for Excel to compute.
    pub fn push(&mut self, (row, column): (u32, u32), value: Option<&DataRef>) {
        let content = match value.unwrap_or(&DataRef::Empty) {
            _ if value.is_none() => Content::Error(self.keep("#UNCOMPUTED")),
            DataRef::Empty | DataRef::SharedString("") => return,
            DataRef::String(text) if text.is_empty() => return,
            DataRef::SharedString(text) => Content::Text(self.keep(text)),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                Content::Text(self.keep(text))
            }
            DataRef::Error(error) => Content::Error(self.keep(&error.to_string())),
            DataRef::Bool(value) => Content::Bool(*value),
            DataRef::Int(number) => Content::Number(*number as f64),
            DataRef::Float(number) => Content::Number(*number),
            DataRef::DateTime(days) => self.time(days).unwrap_or(Content::Number(days.as_f64())),
        };
        let size = size_of::<Cell>();
        memory::claim_growth(self.cells.len() * size, self.cells.capacity() * size, size);
        self.cells.push(Cell { row, column, content });
    }

    fn keep(&mut self, text: &str) -> Range<usize> {
        memory::claim_growth(self.text.len(), self.text.capacity(), text.len());
        self.text.push_str(text);
        self.text.len() - text.len()..self.text.len()
    }

    /// `None` for a number that is no date, whatever its format says.
    fn time(&self, value: &ExcelDateTime) -> Option<Content> {
        let days = value.as_f64();
        // Excel counts no finer than milliseconds.
        let milliseconds = (days * (Timespan::DAY / Timespan::MILLISECOND) as f64).round();
        let ticks = Timespan::from_real_ticks(milliseconds)?.0.checked_mul(Timespan::MILLISECOND)?;
        if value.is_duration() || days.abs() < 1.0 {
            return Some(Content::Timespan(Timespan(ticks)));
        }
        let epoch = match days {
            _ if self.is_1904 => Datetime::from_ymd(1904, 1, 1),
            // Excel counts a 29 February 1900, which there never was.
            1.0..60.0 => Datetime::from_ymd(1899, 12, 31),
            _ => Datetime::from_ymd(1899, 12, 30),
        };
        epoch?.plus(ticks).map(Content::Datetime)
    }

    /// Puts the cells in order, which few writers do not. Of two in one place the later counts.
    pub fn finish(mut self) -> Sheet {
        let position = |cell: &Cell| (cell.row, cell.column);
        if !self.cells.is_sorted_by(|a, b| position(a) < position(b)) {
            self.cells.reverse();
            self.cells.sort_by_key(position);
            self.cells.dedup_by_key(|cell| position(cell));
        }
        self
    }

    pub fn byte_size(&self) -> usize {
        self.cells.capacity() * size_of::<Cell>() + self.text.capacity()
    }

    /// The rows among `cells` that show something.
    pub fn rows<'s>(&'s self, cells: &'s [Cell]) -> impl Iterator<Item = &'s [Cell]> + Clone {
        let is_space = |cell: &Cell| self.text_of(cell).is_some_and(|text| text.trim().is_empty());
        cells.chunk_by(|a, b| a.row == b.row).filter(move |row| !row.iter().all(is_space))
    }

    pub fn text_of(&self, cell: &Cell) -> Option<&str> {
        if let Content::Text(place) = &cell.content { Some(&self.text[place.clone()]) } else { None }
    }

    /// Cuts the cells from `start` on into runs of at most `most_rows` rows, and of about a chunk's worth of text.
    pub fn ranges(&self, mut start: usize, most_rows: usize) -> Vec<Range<usize>> {
        const MOST_TEXT_BYTES: usize = 4 << 20;
        let (mut ranges, mut end, mut rows, mut bytes) = (Vec::new(), start, 0, 0);
        for row in self.cells[start..].chunk_by(|a, b| a.row == b.row) {
            (end, rows) = (end + row.len(), rows + 1);
            bytes += row.iter().filter_map(|cell| self.text_of(cell)).map(str::len).sum::<usize>();
            if rows >= most_rows || bytes >= MOST_TEXT_BYTES || end == self.cells.len() {
                ranges.push(start..end);
                (start, rows, bytes) = (end, 0, 0);
            }
        }
        ranges
    }

    /// Writes a cell as text that reads back as its value. Without `shows_time`, a datetime is only its date.
    pub fn write(&self, cell: &Cell, shows_time: bool, out: &mut String) -> Spelling {
        match cell.content {
            Content::Text(ref place) | Content::Error(ref place) => out.push_str(&self.text[place.clone()]),
            Content::Bool(value) => out.push_str(if value { "true" } else { "false" }),
            // As JSON, a number is spared the doubts about text that only looks like one.
            Content::Number(number) if number.fract() == 0.0 && number.abs() <= MOST_WHOLE => {
                out.push_str(itoa::Buffer::new().format(number as i64));
                return Spelling::Json;
            }
            Content::Number(number) => {
                _ = write!(out, "{number:?}");
                return Spelling::Json;
            }
            Content::Datetime(instant) if shows_time => {
                instant.write_short(out);
                out.pop();
            }
            Content::Datetime(instant) => _ = write!(out, "{}", instant.date()),
            Content::Timespan(span) => span.write(out),
        }
        Spelling::Plain
    }
}
