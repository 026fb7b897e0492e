//! Which sheet of a workbook is meant.

use super::book::Book;
use super::header::SAMPLE_ROWS;
use super::sheet::{Cell, Sheet};
use crate::error::{Error, Result};
use crate::formats::read::options::ReadOptions;
use crate::runtime::Control;
use crate::types::quote_string;

/// How much a sheet's start looks like the table that is wanted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likelihood {
    Notes,
    HiddenTable,
    Table,
}

/// The sheet's name, and those of the others that a user might miss.
pub fn choose(book: &mut Book, options: &ReadOptions, control: &Control) -> Result<(String, Vec<String>)> {
    let (label, sheets) = (book.input.label.clone(), book.sheets());
    if let Some(wanted) = &options.sheet {
        let names = || sheets.iter().map(|(name, _)| name.as_str());
        // Excel allows no two names that differ only in case.
        let found = names().find(|name| name.to_lowercase() == wanted.to_lowercase());
        return found.map(|name| (name.into(), Vec::new())).ok_or_else(|| {
            Error::execution(format!("`{label}` has no sheet `{wanted}`"))
                .hint(format!("its sheets are `{}`", Vec::from_iter(names()).join("`, `")))
        });
    }
    let mut filled = Vec::new();
    for (name, is_visible) in sheets {
        let start = book.read(&name, SAMPLE_ROWS, control)?;
        let likelihood = match is_visible {
            _ if start.rows(&start.cells).next().is_none() => continue,
            _ if is_notes(&start) => Likelihood::Notes,
            false => Likelihood::HiddenTable,
            true => Likelihood::Table,
        };
        filled.push((name, likelihood));
    }
    let best = filled.iter().map(|(_, likelihood)| *likelihood).max();
    let names = |is_best: bool| {
        let sheets = filled.iter().filter(|(_, likelihood)| (Some(*likelihood) == best) == is_best);
        Vec::from_iter(sheets.map(|(name, _)| name.clone()))
    };
    match &names(true)[..] {
        [] => Err(Error::execution(format!("`{label}` is empty: none of its sheets has a value"))),
        [only] => Ok((only.clone(), names(false))),
        all @ [first, ..] => Err(Error::execution(format!(
            "`{label}` has several sheets to choose from: `{}`",
            all.join("`, `")
        ))
        .hint(format!("name one, as in file(path, sheet={})", quote_string(first)))),
    }
}

/// Below its heading there are only sentences, or labelled values such as `Owner:` and a name.
fn is_notes(sheet: &Sheet) -> bool {
    let is_note = |row: &[Cell]| {
        let text = sheet.text_of(&row[0]).unwrap_or_default().trim();
        text.ends_with(':') && row.len() <= 2 || row.len() == 1 && text.split_whitespace().count() > 2
    };
    sheet.rows(&sheet.cells).skip(1).all(is_note)
}
