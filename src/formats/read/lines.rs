//! Plain text: a row for each line, or one for the whole file.

use std::ops::Range;

use super::grid::{Grid, Slot, Spelling, Wanted};
use super::input::{Flaw, line_end};
use super::options::ReadOptions;
use super::reader::{Opened, Opening};
use super::survey::Survey;
use super::text_file::{Cut, Records, TextFile};
use crate::types::Type;

pub(super) fn open(opening: Opening) -> Opened {
    let (head, end) = (&opening.head, line_end(&opening.head));
    let first = || memchr::memchr(end, head).map_or(head.len(), |end| end + 1);
    let skip = if opening.options.header == Some(true) { first() } else { 0 };
    let lines = Lines { end, keeps_empty: opening.declared.is_none(), skip };
    Ok(Box::new(TextFile::new(opening, lines)))
}

pub(super) fn open_whole(opening: Opening) -> Opened {
    Ok(Box::new(TextFile::new(opening, Whole)))
}

struct Lines {
    end: u8,
    keeps_empty: bool,
    skip: usize,
}

impl Records for Lines {
    fn survey(&self) -> Survey {
        Survey::of_types([("Line", Type::String)])
    }

    fn skip(&self) -> usize {
        self.skip
    }

    fn cutter(&self) -> Cut {
        let end = self.end;
        Box::new(move |text, is_last| Ok(whole_lines(text, end, is_last)))
    }

    fn split<'t>(&self, text: &'t str, _: &Wanted) -> Result<Grid<'t>, Flaw> {
        Ok(one_column(text, split_lines(text.as_bytes(), self.end, self.keeps_empty)))
    }
}

struct Whole;

impl Records for Whole {
    fn survey(&self) -> Survey {
        Survey::of_types([("Line", Type::String)])
    }

    fn cutter(&self) -> Cut {
        Box::new(|text, is_last| Ok(if is_last { text.len() } else { 0 }))
    }

    fn split<'t>(&self, text: &'t str, _: &Wanted) -> Result<Grid<'t>, Flaw> {
        let whole = (!text.is_empty()).then(|| Slot::new(0, 0, text.len(), Spelling::Plain));
        Ok(one_column(text, Vec::from_iter(whole)))
    }
}

fn one_column(text: &str, slots: Vec<Slot>) -> Grid<'_> {
    Grid { text, rows: slots.len(), columns: vec![slots], ..Grid::default() }
}

/// Empty lines are held back until a line follows them, so those that end a file are left out.
pub(super) fn whole_lines(text: &[u8], end: u8, is_last: bool) -> usize {
    let complete = if is_last { text.len() } else { memchr::memrchr(end, text).map_or(0, |at| at + 1) };
    let Some(last) = text[..complete].iter().rposition(|byte| !b"\r\n".contains(byte)) else { return 0 };
    memchr::memchr(end, &text[last..]).map_or(text.len(), |at| last + at + 1)
}

fn split_lines(text: &[u8], end: u8, keeps_empty: bool) -> Vec<Slot> {
    let lines = line_ranges(text, end).filter(|line| keeps_empty || !line.is_empty());
    lines.enumerate().map(|(row, line)| Slot::new(row, line.start, line.end, Spelling::Plain)).collect()
}

/// Where each line lies, without its line end.
pub(super) fn line_ranges(text: &[u8], end: u8) -> impl Iterator<Item = Range<usize>> {
    let unended = text.last().is_some_and(|last| *last != end).then_some(text.len());
    let mut next = 0;
    memchr::memchr_iter(end, text).chain(unended).map(move |at| {
        let start = std::mem::replace(&mut next, at + 1);
        start..at - usize::from(text[start..at].ends_with(b"\r"))
    })
}

/// The bytes of the lines that `skip` leaves out.
pub(super) fn skipped(head: &[u8], options: &ReadOptions) -> Result<usize, Flaw> {
    let Some(last) = options.skip.and_then(|lines| lines.checked_sub(1)) else { return Ok(0) };
    let end = memchr::memchr_iter(line_end(head), head).nth(last);
    end.map(|end| end + 1)
        .ok_or_else(|| Flaw::new(head.len(), "`skip` passes the end of the file, or its first MiB"))
}
