//! Logs in text, and what their formats share.

pub(super) mod cef;
mod directives;
mod fields;
mod header;
mod stamp;
mod structured_data;
pub(super) mod syslog;
pub(super) mod w3c;
mod years;
pub(super) mod zeek;

use super::grid::Grid;
use super::input::{Chunk, Flaw, line_end};
use super::lines::line_ranges;
use super::reader::Opening;
use super::targets::Target;
use crate::error::Error;
use crate::types::{Column, ColumnBuilder, Type};

const SAY_LINES: &str = "read the file as lines with format='txt'";

/// The length of what may come before a line's text: line ends, the NULs that a crash or a preallocated file leaves,
/// and the byte-order mark of a file that was appended to another.
#[inline]
fn padding(text: &[u8]) -> usize {
    let mut rest = text;
    while let [0 | b'\r' | b'\n', after @ ..] | [0xef, 0xbb, 0xbf, after @ ..] = rest {
        rest = after;
    }
    text.len() - rest.len()
}

/// The lines that are not blank, each with its position.
fn filled_lines(text: &[u8], end: u8) -> impl Iterator<Item = (usize, &[u8])> {
    let lines = line_ranges(text, end).map(|line| {
        let start = line.start + padding(&text[line.clone()]);
        (start, &text[start..line.end])
    });
    lines.filter(|(_, line)| !line.trim_ascii_start().is_empty())
}

/// As [`filled_lines`], for the start of a file.
fn first_lines(head: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    filled_lines(head, line_end(head))
}

fn locate_in_head(opening: &Opening, flaw: Flaw) -> Error {
    opening.input.locate(&Chunk::at_start(opening.head.clone()), flaw)
}

/// Reads a column that its format writes in a way of its own. `push` adds the value of a cell's text to a column of
/// type `ty`, or says what is wrong with it.
fn decode<'t>(
    grid: &Grid<'t>,
    index: usize,
    ty: Type,
    target: &Target,
    mut push: impl FnMut(&'t str, &mut ColumnBuilder) -> Result<(), Error>,
) -> Result<Column, Flaw> {
    let (slots, mut out) = (&grid.columns[index], ColumnBuilder::with_capacity(ty, grid.rows));
    for slot in slots {
        (out.len()..slot.row as usize).for_each(|_| out.push_null());
        let at = slot.start as usize;
        push(&grid.text[at..slot.end as usize], &mut out).map_err(|error| Flaw { at, error })?;
    }
    (out.len()..grid.rows).for_each(|_| out.push_null());
    let column = out.finish();
    let convert = |column| target.reading.convert(&target.key, column);
    convert(column.clone()).map_err(|message| {
        let misfit = slots.iter().find(|slot| convert(column.slice(slot.row as usize, 1)).is_err());
        Flaw::new(misfit.map_or(0, |slot| slot.start as usize), message)
    })
}
