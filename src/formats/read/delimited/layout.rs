//! Finds a delimited file's delimiter and header, and holds its records to them.

use super::sample::Sample;
use super::split::{Dialect, Escaping, Fields, Marks, SAY_UNQUOTED};
use crate::formats::read::grid::{Grid, MOST_COLUMNS, Slot, too_many_columns};
use crate::formats::read::input::{Flaw, line_end, not_utf8, utf8};
use crate::formats::read::lines::skipped;
use crate::formats::read::options::ReadOptions;

/// Windows' Event Viewer names every column but the last, the message.
const EVENT_VIEWER_NAMES: [&str; 4] = ["Date and Time", "Source", "Event ID", "Task Category"];

pub(super) struct Layout {
    pub dialect: Dialect,
    /// The bytes before the first row of data.
    pub skip: usize,
    /// One per column, as written. Empty where the column has none.
    pub names: Vec<String>,
    /// The fields that each record must have. Under a declared schema there is no such rule, as in Kusto.
    least_fields: Option<usize>,
    /// Nobody has said that the file quotes its fields.
    doubts_quotes: bool,
}

impl Layout {
    /// For a declared schema: nothing is detected.
    pub fn declared(
        head: &[u8],
        dialect: Dialect,
        columns: usize,
        options: &ReadOptions,
    ) -> Result<Layout, Flaw> {
        let start = skipped(head, options)?;
        let first = (options.header == Some(true))
            .then(|| Sample::new(head, start, dialect).records.into_iter().next());
        let skip = first.flatten().map_or(start, |header| header.end);
        Ok(Layout { least_fields: None, ..Layout::new(dialect, skip, vec![String::new(); columns], options) })
    }

    fn new(dialect: Dialect, skip: usize, names: Vec<String>, options: &ReadOptions) -> Layout {
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(names.len(), |last| last + 1);
        Layout { dialect, skip, names, least_fields: Some(named), doubts_quotes: options.quoted.is_none() }
    }

    pub fn detect(head: &[u8], mut usual: Dialect, options: &ReadOptions) -> Result<Layout, Flaw> {
        let mut is_settled = options.delimiter.is_some() || usual.delimiter != b',';
        let mut start = skipped(head, options)?;
        if let [b's', b'e', b'p', b'=', delimiter @ (b'\t' | b' ' | b'#'..=b'~'), b'\r' | b'\n', ..] = head {
            (usual.delimiter, is_settled, start) =
                (options.delimiter.unwrap_or(*delimiter), true, start.max(6));
        }
        let others = if is_settled { &b""[..] } else { b";\t|" };
        let mut sample = Sample::new(head, start, usual).unspaced(head, start);
        for &delimiter in others {
            let other = Sample::new(head, start, Dialect { delimiter, ..usual }).unspaced(head, start);
            let (fit, best) = (other.fit(), sample.fit());
            if fit > best || fit == best && fit.0 > 1 && other.has_decimal_commas() {
                sample = other;
            }
        }
        let is_told = options.header == Some(false) || options.skip.is_some();
        let Some(first) = (if is_told { sample.first_filled() } else { sample.header() }) else {
            return Ok(Layout::new(usual, start, Vec::new(), options));
        };
        let record = &sample.records[first];
        if !is_told && sample.may_be_table_above(first) {
            let lines = memchr::memchr_iter(line_end(head), &head[..record.start]).count();
            return Err(Flaw::new(
                record.start,
                "a table seems to start here, below rows that do not fit it",
            )
            .hint(&format!(
                "leave those out with file(path, skip={lines}), or read from the first line with skip=0"
            )));
        }
        if record.cells.len() > MOST_COLUMNS {
            return Err(too_many_columns(record.start));
        }
        if !options.header.unwrap_or_else(|| !sample.is_data(first)) {
            if options.header.is_none() && sample.may_head_pivot(first) {
                return Err(Flaw::new(record.start, "this row may be a header or data")
                    .hint("say which, as in file(path, header=true) or header=false"));
            }
            return Ok(Layout::new(
                sample.dialect,
                record.start,
                vec![String::new(); record.cells.len()],
                options,
            ));
        }
        utf8(&head[..record.end])?;
        if record.cells.iter().any(|name| name.contains('\0')) {
            return Err(not_utf8(record.start));
        }
        let names = record.cells.iter().map(|name| name.trim().to_owned()).collect();
        let mut layout = Layout::new(sample.dialect, record.end, names, options);
        if layout.names.get(1..).is_some_and(|names| names == EVENT_VIEWER_NAMES) {
            layout.names.push(String::new());
        }
        Ok(layout)
    }

    /// Notes the cells of the columns that are `wanted`.
    pub fn cells<'a>(&self, text: &'a str, wanted: &[bool]) -> Result<Grid<'a>, Flaw> {
        let bytes = text.as_bytes();
        let marks = Marks::new(bytes, self.dialect);
        let mut fields = Fields::in_order(bytes, &marks, self.dialect);
        let likely_rows =
            memchr::memchr_iter(b'\n', bytes).count().min(bytes.len() / wanted.len().max(1)) + 1;
        let mut columns: Vec<Vec<Slot>> =
            wanted.iter().map(|&wanted| Vec::with_capacity(if wanted { likely_rows } else { 0 })).collect();
        let may_join_rows = self.doubts_quotes
            && self.dialect.escaping == Escaping::Quotes
            && b"\t ".contains(&self.dialect.delimiter)
            && memchr::memchr(b'"', bytes).is_some();
        let mut rows = 0;
        while !fields.is_over() {
            let start = fields.at;
            let (mut count, mut filled) = (0, 0);
            loop {
                let field = fields.next(rows)?;
                count += 1;
                if field.slot.start < field.slot.end {
                    filled = count;
                    if wanted.get(count - 1) == Some(&true) {
                        columns[count - 1].push(field.slot);
                    }
                }
                if field.ends_record {
                    break;
                }
            }
            let record = &bytes[start..fields.at.min(bytes.len())];
            if may_join_rows && self.joins_rows(record) {
                return Err(Flaw::new(start, "a quote here joins lines that look like rows of their own")
                    .hint(&format!("{SAY_UNQUOTED}; if it does, with quoted=true")));
            }
            if self.is_blank(record, count, filled) {
                for column in columns.iter_mut().take(filled) {
                    column.pop_if(|slot| slot.row as usize == rows);
                }
                continue;
            }
            if self.least_fields.is_some_and(|least| count < least || filled > self.names.len()) {
                let plural = if count == 1 { "" } else { "s" };
                let message = format!("{count} field{plural}, where the table has {}", self.names.len());
                return Err(Flaw::new(start, message).hint(
                    "correct the line, or give the columns to `externaldata`, which takes records of any length",
                ));
            }
            rows += 1;
        }
        Ok(Grid { text, rows, columns, gaps_are_empty: true, ..Grid::default() })
    }

    /// Many programs write tabs or spaces without quoting. A quoted cell of several lines would hardly have just as
    /// many delimiters on each as a row does.
    fn joins_rows(&self, record: &[u8]) -> bool {
        let (record, width) = (record.strip_suffix(b"\n").unwrap_or(record), self.names.len());
        let is_row = |line: &[u8]| memchr::memchr_iter(self.dialect.delimiter, line).count() + 1 == width;
        memchr::memchr(b'\n', record).is_some()
            && width > 2
            && record.split(|&byte| byte == b'\n').all(is_row)
    }

    /// A spreadsheet's empty row has all of its `count` fields quoted, or none. One quoted field marks a
    /// real row of nulls, which is how we write one.
    #[inline]
    fn is_blank(&self, record: &[u8], count: usize, filled: usize) -> bool {
        let may_have_fields = self.least_fields.is_some();
        let is_padding = |&byte: &u8| {
            if byte == self.dialect.delimiter { may_have_fields } else { byte.is_ascii_whitespace() }
        };
        let is_all_quoted = || memchr::memchr_iter(b'"', record).count() == 2 * count;
        record.iter().all(is_padding) || may_have_fields && filled == 0 && count > 1 && is_all_quoted()
    }
}
