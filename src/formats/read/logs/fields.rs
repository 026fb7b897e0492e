//! Splits the lines under one header of a Zeek or W3C log, and holds them to it.

use super::padding;
use crate::formats::read::delimited::split::{Dialect, Escaping, Fields, Marks, SAY_UNQUOTED};
use crate::formats::read::grid::{Grid, MOST_COLUMNS, Names, Slot};
use crate::formats::read::input::Flaw;
use crate::formats::read::text_file::Cut;

#[derive(Clone)]
pub(super) struct Layout {
    pub dialect: Dialect,
    /// Each is different.
    pub names: Vec<String>,
}

impl Layout {
    pub fn new(delimiter: u8, is_quoted: bool) -> Layout {
        let escaping = if is_quoted { Escaping::Quotes } else { Escaping::None };
        Layout { dialect: Dialect { delimiter, escaping, is_spaced: false }, names: Vec::new() }
    }

    /// Sections merge by name, so a repeated one gets its number here.
    pub fn set_names<'n>(&mut self, written: impl Iterator<Item = &'n str>) -> Result<(), String> {
        let mut names = Names::default();
        let mut repeats = foldhash::HashMap::<&str, usize>::default();
        for name in written.map(str::trim).filter(|name| !name.is_empty()) {
            let mut unique = name.to_owned();
            while !names.insert(unique) {
                let count = repeats.entry(name).or_default();
                *count += 1;
                unique = format!("{name}{count}");
            }
        }
        if !(1..=MOST_COLUMNS).contains(&names.len()) {
            return Err(format!("this header must name between 1 and {MOST_COLUMNS} columns"));
        }
        self.names = names.into_iter().collect();
        Ok(())
    }

    /// Only between commas may a quoted field hold a line end.
    fn spans_lines(&self) -> bool {
        self.dialect.delimiter == b','
    }

    pub fn cutter(&self) -> Cut {
        let escaping = if self.spans_lines() { self.dialect.escaping } else { Escaping::None };
        let dialect = Dialect { escaping, ..self.dialect };
        Box::new(move |text, is_last| Ok(if is_last { text.len() } else { dialect.whole_records(text) }))
    }

    /// `cell` is given a wanted field's column, slot and bytes, and answers with its slot if it has a value.
    pub fn split<'t>(
        &self,
        text: &'t str,
        wanted: &[bool],
        cell: impl Fn(usize, Slot, &[u8]) -> Option<Slot>,
    ) -> Result<Grid<'t>, Flaw> {
        let (bytes, width) = (text.as_bytes(), self.names.len());
        let marks = Marks::new(bytes, self.dialect);
        let mut fields = Fields::in_order(bytes, &marks, self.dialect);
        let mut aligned = Fields::new(bytes, &marks, Dialect { is_spaced: true, ..self.dialect });
        let likely_rows = memchr::memchr_iter(b'\n', bytes).count().min(bytes.len() / width.max(1)) + 1;
        let room = |column| if wanted.get(column) == Some(&true) { likely_rows } else { 0 };
        let mut columns: Vec<Vec<Slot>> = (0..width).map(|column| Vec::with_capacity(room(column))).collect();
        let checks_quotes = self.dialect.escaping == Escaping::Quotes && !self.spans_lines();
        let header_line = self.header_line();
        // Answers how many fields the line has, and how many up to the last that is not empty.
        let read = |fields: &mut Fields, row: usize, columns: &mut [Vec<Slot>]| {
            let (mut count, mut filled) = (0, 0);
            loop {
                let field =
                    fields.next(row).map_err(|flaw| if checks_quotes { unclosed(flaw.at) } else { flaw })?;
                let written = &bytes[field.slot.start as usize..field.slot.end as usize];
                if checks_quotes && memchr::memchr2(b'\r', b'\n', written).is_some() {
                    return Err(unclosed(field.slot.start as usize));
                }
                if wanted.get(count) == Some(&true)
                    && let Some(slot) = cell(count, field.slot, written)
                {
                    columns[count].push(slot);
                }
                count += 1;
                filled = if written.is_empty() { filled } else { count };
                if field.ends_record {
                    return Ok((count, filled));
                }
            }
        };
        let take_back = |row: usize, columns: &mut [Vec<Slot>]| {
            columns.iter_mut().for_each(|slots| _ = slots.pop_if(|slot| slot.row as usize == row));
        };
        let mut rows = 0;
        loop {
            fields.at += padding(bytes.get(fields.at..).unwrap_or_default());
            if fields.is_over() {
                let keys = Some(self.names.iter().cloned().collect());
                return Ok(Grid { text, rows, columns, keys, ..Grid::default() });
            }
            let start = fields.at;
            let (mut count, mut filled) = read(&mut fields, rows, &mut columns)?;
            let is_blank =
                filled == 0 || count == 1 && bytes[start..fields.at.min(bytes.len())].trim_ascii().is_empty();
            if is_blank || header_line.as_ref().is_some_and(|line| text[start..].starts_with(line)) {
                take_back(rows, &mut columns);
                continue;
            }
            // Some proxies put several spaces between fields.
            if filled > width && self.dialect.delimiter == b' ' {
                take_back(rows, &mut columns);
                aligned.at = start;
                (count, filled) = read(&mut aligned, rows, &mut columns)?;
                // Spaces at the end of a line are no field.
                count = filled.min(count);
            }
            if count < width || filled > width {
                return Err(self.misfit(start, count, &bytes[start..fields.at.min(bytes.len())]));
            }
            rows += 1;
        }
    }

    /// How a line starts that repeats the names without a `#`, as Exchange writes above or below its directives.
    fn header_line(&self) -> Option<String> {
        let [first, second, ..] = &self.names[..] else { return None };
        (self.dialect.delimiter == b',').then(|| format!("{first},{second}"))
    }

    fn misfit(&self, at: usize, count: usize, line: &[u8]) -> Flaw {
        let (plural, width) = (if count == 1 { "" } else { "s" }, self.names.len());
        let may_quote = count > width && self.dialect.escaping == Escaping::None && line.contains(&b'"');
        Flaw::new(at, format!("{count} field{plural}, where the header above names {width}")).hint(
            if may_quote {
                "if this file quotes its fields, say so with file(path, quoted=true)"
            } else {
                "correct the line, or read the file as lines with format='txt'"
            },
        )
    }
}

fn unclosed(at: usize) -> Flaw {
    Flaw::new(at, "a quote is not closed on its line").hint(SAY_UNQUOTED)
}
