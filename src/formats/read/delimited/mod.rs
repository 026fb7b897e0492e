//! Delimited text: CSV and its relatives.

mod identifier;
mod layout;
mod sample;
pub(super) mod split;

use self::layout::Layout;
use self::split::Escaping;
use super::grid::{Grid, Wanted};
use super::input::{Chunk, Flaw};
use super::options::ReadOptions;
use super::reader::{Opened, Opening};
use super::survey::Survey;
use super::text_file::{Cut, Records, TextFile};

/// `delimiter` is the format's usual one.
pub(super) fn open(opening: Opening, delimiter: u8, usually_quotes: bool) -> Opened {
    let is_quoted = opening.options.quoted.unwrap_or(usually_quotes);
    open_with(opening, delimiter, if is_quoted { Escaping::Quotes } else { Escaping::None })
}

pub(super) fn open_escaped(opening: Opening) -> Opened {
    open_with(opening, b'\t', Escaping::Backslashes)
}

/// The column names of a CSV table that starts in `head`, and the place of its first row of data.
pub(super) fn find_header(head: &[u8], options: &ReadOptions) -> Result<(Vec<String>, usize), Flaw> {
    let dialect = split::Dialect { delimiter: b',', escaping: Escaping::Quotes, is_spaced: false };
    let options = ReadOptions { delimiter: Some(b','), ..options.clone() };
    Layout::detect(head, dialect, &options).map(|layout| (layout.names, layout.skip))
}

fn open_with(opening: Opening, delimiter: u8, escaping: Escaping) -> Opened {
    let Opening { head, options, .. } = &opening;
    let dialect =
        split::Dialect { delimiter: options.delimiter.unwrap_or(delimiter), escaping, is_spaced: false };
    let layout = match opening.declared {
        Some(schema) => Layout::declared(head, dialect, schema.len(), options),
        None => Layout::detect(head, dialect, options),
    };
    let layout = layout.map_err(|flaw| opening.input.locate(&Chunk::at_start(head.clone()), flaw))?;
    Ok(Box::new(TextFile::new(opening, layout)))
}

impl Records for Layout {
    fn survey(&self) -> Survey {
        Survey::of_names(&self.names)
    }

    fn cutter(&self) -> Cut {
        let dialect = self.dialect;
        Box::new(move |text, is_last| Ok(if is_last { text.len() } else { dialect.whole_records(text) }))
    }

    fn split<'t>(&self, text: &'t str, wanted: &Wanted) -> Result<Grid<'t>, Flaw> {
        self.cells(text, wanted)
    }

    fn skip(&self) -> usize {
        self.skip
    }

    fn delimited(&self) -> Option<(u8, &[String])> {
        Some((self.dialect.delimiter, &self.names))
    }
}
