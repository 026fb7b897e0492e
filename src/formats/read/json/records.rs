//! Splits a run of JSON records into cells.

use indexmap::IndexMap;
use jiter::{Jiter, JiterError, Peek};

use super::structure::{Structure, structure};
use super::syntax::{invalid, parser};
use crate::formats::read::grid::{Grid, MOST_COLUMNS, Names, Slot, Spelling, Wanted, too_many_columns};
use crate::formats::read::input::Flaw;
use crate::types::same_bytes;

/// Splits objects by their keys. In the Azure CLI's output, strings stand for values of any type.
///
/// It checks the records' outlines and the scalars that are `wanted`. A nested value is checked if it is read.
pub(super) fn split_objects<'t>(
    text: &'t str,
    wanted: &Wanted,
    is_cli_output: bool,
) -> Result<Grid<'t>, Flaw> {
    let Structure { marks, is_doubtful } = structure(text.as_bytes());
    if is_doubtful {
        check_objects(text)?;
    }
    let grid = Grid { text, ..Grid::default() };
    let mut splitter =
        Splitter { grid, wanted, is_cli_output, keys: Names::default(), spellings: IndexMap::default() };
    match splitter.records(&marks) {
        Some(()) => Ok(Grid { keys: Some(splitter.keys), ..splitter.grid }),
        None if splitter.keys.len() > MOST_COLUMNS => Err(too_many_columns(0)),
        None => check_objects(text).and(Err(Flaw::new(0, "not valid JSON"))),
    }
}

/// Parses every value, to say what is wrong with the first that is not JSON.
pub(super) fn check_objects(text: &str) -> Result<(), Flaw> {
    each_record(text, b'{', |json, start, _| json.next_skip().map_err(|error| invalid(start, &error)))
        .map(drop)
}

struct Splitter<'t, 'w> {
    grid: Grid<'t>,
    wanted: &'w Wanted,
    is_cli_output: bool,
    keys: Names,
    /// Each key as it is written, with its column if that is wanted.
    spellings: IndexMap<&'t [u8], Option<usize>, foldhash::fast::RandomState>,
}

impl<'t> Splitter<'t, '_> {
    /// `None` if the text is not JSON records.
    fn records(&mut self, marks: &[u32]) -> Option<()> {
        let (text, mut end) = (self.grid.text.as_bytes(), 0);
        let is_gap = |gap: &[u8]| gap.iter().all(|byte| byte.is_ascii_whitespace() || *byte == b',');
        let mut marks = marks.iter().map(|&at| at as usize);
        while let Some(opening) = marks.next() {
            (text[opening] == b'{' && is_gap(&text[end..opening])).then_some(())?;
            let (mut last, mut next_key) = (opening, 0);
            while text[last] != b'}' {
                let colon = marks.next()?;
                if text[colon] != b':' {
                    (last == opening && text[colon] == b'}' && text[last + 1..colon].trim_ascii().is_empty())
                        .then_some(())?;
                    last = colon;
                    break;
                }
                let key = &text[last + 1..colon];
                last = marks.next().filter(|&at| matches!(text[at], b',' | b'}'))?;
                // Records mostly repeat the order of their keys.
                let column = match self.spellings.get_index(next_key) {
                    Some((expected, column)) if same_bytes(expected, key) => *column,
                    _ => {
                        let (index, column) = self.look_up(key)?;
                        next_key = index;
                        column
                    }
                };
                next_key += 1;
                if let Some(column) = column {
                    self.add(column, colon + 1, last)?;
                }
            }
            (end, self.grid.rows) = (last + 1, self.grid.rows + 1);
        }
        is_gap(&text[end..]).then_some(())
    }

    /// A key's place among the spellings, and its column if that is wanted.
    fn look_up(&mut self, written: &'t [u8]) -> Option<(usize, Option<usize>)> {
        if let Some((index, _, column)) = self.spellings.get_full(written) {
            return Some((index, *column));
        }
        let mut json = parser(written);
        let key = json.next_str().ok()?.to_owned();
        json.finish().ok()?;
        let is_wanted = self.wanted.has_key(&key);
        let column = Some(self.keys.insert_full(key).0).filter(|column| *column < MOST_COLUMNS)?;
        self.grid.columns.resize_with(self.keys.len(), Vec::new);
        let column = is_wanted.then_some(column);
        Some((self.spellings.insert_full(written, column).0, column))
    }

    /// Null has no slot. Of a key that repeats, the last value counts.
    #[inline]
    fn add(&mut self, column: usize, start: usize, end: usize) -> Option<()> {
        let (row, cells) = (self.grid.rows, &mut self.grid.columns[column]);
        cells.pop_if(|repeated| repeated.row as usize == row);
        let padded = self.grid.text.as_bytes()[start..end].trim_ascii_start();
        let (start, value) = (end - padded.len(), padded.trim_ascii_end());
        let is_plain =
            |inside: &[u8]| !inside.iter().fold(false, |any, byte| any | matches!(byte, b'"' | b'\\'));
        match value {
            b"null" => return Some(()),
            b"\"None\"" if self.is_cli_output => return Some(()),
            [b'"', inside @ .., b'"'] if is_plain(inside) => {}
            [b'{', .., b'}'] | [b'[', .., b']'] => {}
            _ => {
                let mut json = parser(value);
                json.next_skip().and_then(|()| json.finish()).ok()?;
            }
        }
        let strings = if self.is_cli_output { Spelling::JsonText } else { Spelling::JsonString };
        cells.push(Slot::new(
            row,
            start,
            start + value.len(),
            if value[0] == b'"' { strings } else { Spelling::Json },
        ));
        Some(())
    }
}

/// Splits arrays of `width` values by position.
pub(super) fn split_rows(text: &str, width: usize) -> Result<Grid<'_>, Flaw> {
    let mut columns = vec![Vec::new(); width];
    let rows = each_record(text, b'[', |json, start, row| {
        let failed = |error| invalid(start, &error);
        let mut count = 0;
        let mut next = json.next_array().map_err(failed)?;
        while let Some(peek) = next {
            let slot = value(json, peek, start, row).map_err(failed)?;
            columns.get_mut(count).into_iter().for_each(|column| column.extend(slot));
            count += 1;
            next = json.array_step().map_err(failed)?;
        }
        if count == width {
            Ok(())
        } else {
            Err(Flaw::new(start, format!("a row of {count}, where the table has {width} columns")))
        }
    })?;
    Ok(Grid { text, rows, columns, ..Grid::default() })
}

/// Whether every row is marked as the Azure CLI marks them, and holds only strings.
pub(super) fn is_cli_output(grid: &Grid) -> bool {
    let marks = grid.keys.as_ref().and_then(|keys| grid.columns.get(keys.get_index_of("TableName")?));
    let is_mark = |slot: &&Slot| &grid.text[slot.start as usize..slot.end as usize] == "\"PrimaryResult\"";
    marks.into_iter().flatten().filter(is_mark).count() == grid.rows
        && grid.columns.iter().flatten().all(|slot| slot.spelling != Spelling::Json)
}

/// Gives `read` a parser at each record, the record's position and its number. Returns their count.
fn each_record(
    text: &str,
    opening: u8,
    mut read: impl FnMut(&mut Jiter, usize, usize) -> Result<(), Flaw>,
) -> Result<usize, Flaw> {
    let (bytes, mut at, mut rows, mut tape) = (text.as_bytes(), 0, 0, Vec::new());
    while let Some(gap) = bytes[at..].iter().position(|byte| !byte.is_ascii_whitespace() && *byte != b',') {
        at += gap;
        if bytes[at] != opening {
            parser(&bytes[at..]).next_skip().map_err(|error| invalid(at, &error))?;
            return Err(Flaw::new(
                at,
                format!("expected a record, which starts with `{}`", char::from(opening)),
            )
            .hint("read the file with format='raw' or format='txt', and use `parse_json`"));
        }
        let mut json = Jiter::with_tape(&bytes[at..], tape).with_allow_inf_nan();
        read(&mut json, at, rows)?;
        (at, rows, tape) = (at + json.current_index(), rows + 1, json.into_tape());
    }
    Ok(rows)
}

/// Passes over one value. Null has no slot.
#[inline]
fn value(json: &mut Jiter, peek: Peek, base: usize, row: usize) -> Result<Option<Slot>, JiterError> {
    let start = base + json.current_index();
    json.known_skip(peek)?;
    let spelling = if peek == Peek::String { Spelling::JsonText } else { Spelling::Json };
    Ok((peek != Peek::Null).then(|| Slot::new(row, start, base + json.current_index(), spelling)))
}
