//! Describes the first row as cards.

use super::gather::column_label;
use super::settings::Settings;
use super::{Body, Card};
use crate::display::words::{amount, counted, grouped, label};
use crate::types::{Table, Type, Value};

const MOST_CARDS: usize = 12;

pub fn describe(table: &Table, settings: &Settings, notes: &mut Vec<String>) -> Body {
    let all: Vec<usize> = (0..table.schema.len()).collect();
    let columns = if settings.y_columns.is_empty() { &all } else { &settings.y_columns };
    if table.row_count() > 1 {
        notes.push(format!("Showing the first of {}.", counted(table.row_count(), "row")));
    }
    if columns.len() > MOST_CARDS {
        notes.push(format!("Showing the first {MOST_CARDS} of {}.", counted(columns.len(), "column")));
    }
    let card = |&column: &usize| {
        let cell = table.cells(column).next().unwrap_or_default();
        let value = match cell {
            Value::Null if table.schema[column].ty != Type::String => "null".to_owned(),
            Value::Real(real) => amount(real),
            exact if exact.ty().is_number() => grouped(exact),
            other => label(other),
        };
        let exact = if cell.is_null() { value.clone() } else { label(cell) };
        Card { label: column_label(table, column), value, exact }
    };
    Body::Cards { cards: columns.iter().take(MOST_CARDS).map(card).collect() }
}
