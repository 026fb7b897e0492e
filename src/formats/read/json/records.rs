//! Splits a run of JSON records into cells.

use jiter::{Jiter, JiterError, Peek};

use super::syntax::{invalid, parser};
use crate::formats::read::grid::{Grid, MOST_COLUMNS, Names, Slot, Spelling, too_many_columns};
use crate::formats::read::input::Flaw;

/// Splits objects by their keys. In the Azure CLI's output, strings stand for values of any type.
pub(super) fn split_objects(text: &str, is_cli_output: bool) -> Result<Grid<'_>, Flaw> {
    let (mut keys, mut columns) = (Names::default(), Vec::<Vec<Slot>>::new());
    let strings = if is_cli_output { Spelling::JsonText } else { Spelling::JsonString };
    let rows = each_record(text, b'{', |json, start, row| {
        let failed = |error| invalid(start, &error);
        let mut column = 0;
        let mut next = json.next_object().map_err(failed)?;
        while let Some(key) = next {
            // Records mostly repeat the order of their keys.
            if keys.get_index(column).is_none_or(|expected| expected != key) {
                column = keys.get_index_of(key).unwrap_or_else(|| keys.insert_full(key.to_owned()).0);
                if column == MOST_COLUMNS {
                    return Err(too_many_columns(start));
                }
                columns.resize_with(keys.len(), Vec::new);
            }
            columns[column].pop_if(|repeated| repeated.row as usize == row);
            let slot = json.peek().and_then(|peek| value(json, peek, start, row, strings)).map_err(failed)?;
            let is_none =
                |slot: &Slot| is_cli_output && &text[slot.start as usize..slot.end as usize] == "\"None\"";
            columns[column].extend(slot.filter(|slot| !is_none(slot)));
            column += 1;
            next = json.next_key().map_err(failed)?;
        }
        Ok(())
    })?;
    Ok(Grid { text, rows, columns, keys: Some(keys), ..Grid::default() })
}

/// Splits arrays of `width` values by position.
pub(super) fn split_rows(text: &str, width: usize) -> Result<Grid<'_>, Flaw> {
    let mut columns = vec![Vec::new(); width];
    let rows = each_record(text, b'[', |json, start, row| {
        let failed = |error| invalid(start, &error);
        let mut count = 0;
        let mut next = json.next_array().map_err(failed)?;
        while let Some(peek) = next {
            let slot = value(json, peek, start, row, Spelling::JsonText).map_err(failed)?;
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
fn value(
    json: &mut Jiter,
    peek: Peek,
    base: usize,
    row: usize,
    strings: Spelling,
) -> Result<Option<Slot>, JiterError> {
    let start = base + json.current_index();
    json.known_skip(peek)?;
    let spelling = if peek == Peek::String { strings } else { Spelling::Json };
    Ok((peek != Peek::Null).then(|| Slot::new(row, start, base + json.current_index(), spelling)))
}
