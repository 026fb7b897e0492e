//! Which part of a table is shown, and the footer that says so.

mod budget;
mod explorer;
mod html;
mod notebook;
mod text;

use std::time::Duration;

pub use html::table_html;
pub(super) use html::write_sentence;
pub use text::table_text;

use serde_json::json;

use super::bundle::Bundle;
use super::words::{counted, grouped};
use crate::types::{Field, Table, Type, Value};
use budget::Budget;

const MOST_COLUMNS: usize = 100;
/// A value up to this long is always shown whole.
const LINE_CHARS: usize = 120;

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

/// A table for a notebook: plain HTML and text for any viewer, and the values for our extension.
pub fn table_bundle(table: &Table, options: &TableOptions, notices: &[String]) -> Bundle {
    let shown = Shown::new(table, options);
    let budget = Budget::share(&shown);
    let mut text = table_text(table, options);
    if !notices.is_empty() {
        text.extend(["\n", &super::notices_text(notices)]);
    }
    let mut data = json!({
        "text/html": notebook::html(&shown, &budget) + &super::notices_html(notices),
        "text/plain": text,
    });
    data[explorer::MIME_TYPE] = explorer::data(&shown, &budget, notices);
    Bundle { data, metadata: json!({}) }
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

    /// For each thing that is left out, how to see it. Backticks mark KQL.
    fn advice(&self, budget: &Budget) -> Vec<String> {
        let rows = (self.rows < self.table.row_count()).then(|| {
            let more = self.rows.max(10).saturating_mul(10).min(self.table.row_count());
            format!("For more rows, start the query with `set display_rows = {more};`")
        });
        let columns = (self.fields.len() < self.table.schema.len())
            .then(|| "For the other columns, choose them with `project`.".to_owned());
        Vec::from_iter([rows, columns, budget.advice()].into_iter().flatten())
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
