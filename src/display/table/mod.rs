//! Which part of a table is shown, and the footer that says so.

mod html;
mod text;

use std::time::Duration;

pub use html::table_html;
pub(super) use html::write_line;
pub use text::table_text;

use super::words::{counted, grouped};
use crate::types::{Field, Table, Type, Value};

const MOST_COLUMNS: usize = 100;
/// A value up to this long is always shown whole.
const LINE_CHARS: usize = 120;
const MOST_CELL_CHARS: usize = 20_000;
/// The cells on show share this many characters, so that a notebook stays small.
const TABLE_CHARS: usize = 1_000_000;

#[derive(Clone, Copy, Debug)]
pub struct TableOptions {
    /// `usize::MAX` shows every row, and also every column.
    pub max_rows: usize,
    /// Shown in the footer.
    pub elapsed: Option<Duration>,
}

impl Default for TableOptions {
    fn default() -> TableOptions {
        TableOptions { max_rows: 100, elapsed: None }
    }
}

/// The top left corner of a table.
struct Shown<'a> {
    table: &'a Table,
    fields: &'a [Field],
    rows: usize,
    elapsed: Option<Duration>,
}

impl<'a> Shown<'a> {
    fn new(table: &'a Table, options: &TableOptions) -> Shown<'a> {
        let most_columns = if options.max_rows == usize::MAX { usize::MAX } else { MOST_COLUMNS };
        let fields = &table.schema[..table.schema.len().min(most_columns)];
        Shown { table, fields, rows: table.row_count().min(options.max_rows), elapsed: options.elapsed }
    }

    /// A missing string is `""` here, so `Null` is a true null.
    fn rows(&self) -> impl Iterator<Item = impl Iterator<Item = Value<'a>>> {
        let columns = self.fields.len();
        let rows = self.table.batches.iter().flat_map(move |batch| {
            (0..batch.rows()).map(move |row| {
                batch.columns().iter().take(columns).map(move |column| match column.get(row) {
                    Value::Null if column.ty() == Type::String => Value::String(""),
                    value => value,
                })
            })
        });
        rows.take(self.rows)
    }

    /// How much of a long value there is room for.
    fn cell_chars(&self) -> usize {
        let long_columns =
            self.fields.iter().filter(|field| matches!(field.ty, Type::String | Type::Dynamic));
        let cells = self.rows.saturating_mul(long_columns.count());
        (TABLE_CHARS / cells.max(1)).clamp(LINE_CHARS, MOST_CELL_CHARS)
    }

    fn footer(&self) -> String {
        let part = |shown: usize, all: usize, noun: &str| {
            let all_text = counted(all, noun);
            if shown < all { format!("first {} of {all_text}", grouped(shown)) } else { all_text }
        };
        let mut parts = vec![part(self.rows, self.table.row_count(), "row")];
        if self.fields.len() < self.table.schema.len() {
            parts.push(part(self.fields.len(), self.table.schema.len(), "column"));
        }
        parts.extend(self.elapsed.map(|elapsed| match elapsed.as_millis() {
            0 => "under 1 ms".to_owned(),
            milliseconds @ ..1000 => format!("{milliseconds} ms"),
            _ => format!("{:.1} s", elapsed.as_secs_f64()),
        }));
        parts.join(" · ")
    }
}

fn is_right_aligned(field: &Field) -> bool {
    field.ty.is_number() || field.ty == Type::Timespan
}
