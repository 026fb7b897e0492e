//! A table as aligned text that is safe to print on a terminal.

use unicode_width::UnicodeWidthStr;

use super::{LINE_CHARS, Shown, TableOptions, is_right_aligned};
use crate::display::words::Excerpt;
use crate::error::inert;
use crate::runtime::memory;
use crate::types::{Table, Value};

/// Nothing is aligned after the last column, so it can show more.
const LAST_COLUMN_CHARS: usize = 2_000;

/// Names, types, a rule, the rows and a footer, with no line break at the end.
pub fn table_text(table: &Table, options: &TableOptions) -> String {
    let shown = Shown::new(table, options);
    let fields = shown.fields;
    let is_last = |column: usize| column + 1 == fields.len();
    let text = |(column, value): (usize, Value)| match value {
        Value::Null => "null".to_owned(),
        _ => {
            let most = if is_last(column) { LAST_COLUMN_CHARS } else { LINE_CHARS };
            inert(&Excerpt::of(value, most).text).into_owned()
        }
    };
    let names = fields.iter().map(|field| Value::String(&field.name)).enumerate().map(text).collect();
    let types = fields.iter().map(|field| field.ty.to_string()).collect();
    let header: [Vec<String>; 2] = [names, types];
    // Formatted twice, to measure and to write, so that only the output is held in memory.
    let body = || shown.rows().map(|row| row.enumerate().map(text).collect::<Vec<_>>());

    let mut widths = vec![0; fields.len()];
    for line in header.clone().into_iter().chain(body()) {
        memory::poll();
        widths.iter_mut().zip(line).for_each(|(width, cell)| *width = cell.width().max(*width));
    }
    let rule = widths.iter().map(|&width| "-".repeat(width.min(LINE_CHARS + 1))).collect();

    memory::claim(shown.rows.saturating_mul(widths.iter().map(|width| width + 2).sum()));
    let mut out = String::new();
    for line in header.into_iter().chain([rule]).chain(body()) {
        memory::poll();
        for (column, cell) in line.iter().enumerate() {
            let padding = widths[column] - cell.width();
            let (before, after) = if is_right_aligned(&fields[column]) { (padding, 0) } else { (0, padding) };
            out.extend(std::iter::repeat_n(' ', before));
            out.push_str(cell);
            out.extend(std::iter::repeat_n(' ', if is_last(column) { 0 } else { after + 2 }));
        }
        out.truncate(out.trim_end_matches(' ').len());
        out.push('\n');
    }
    out + &shown.footer()
}
