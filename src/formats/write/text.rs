//! Rows as CSV and as JSON.

use std::io::{self, Write};

use crate::runtime::parallel;
use crate::types::{Batch, Schema, Table, Type, Value, parse_real, write_json_string};

/// The size of the rows that are turned into text at once.
pub(super) const SLICE_BYTES: usize = 4 << 20;

fn slices(table: &Table) -> impl Iterator<Item = Batch> {
    table.batches.iter().flat_map(|batch| batch.clone().split_by_size(SLICE_BYTES))
}

/// Writes a header and the rows. Returns how many cells were guarded against running as formulas.
pub fn write_csv(out: &mut dyn Write, table: &Table) -> io::Result<u64> {
    let format = Delimited(',');
    write_table(out, format.header(&table.schema), table, |batch| format.rows(&batch))
}

/// Writes one object per row, each on a line.
pub fn write_json_lines(out: &mut dyn Write, table: &Table) -> io::Result<()> {
    write_table(out, Piece::default(), table, |batch| json_lines(&table.schema, &batch)).map(drop)
}

fn write_table(
    out: &mut dyn Write,
    header: Piece,
    table: &Table,
    encode: impl Fn(Batch) -> Piece + Sync,
) -> io::Result<u64> {
    let mut slices = slices(table);
    let next_wave = || Ok(slices.by_ref().take(4 * parallel::thread_count()).collect());
    write_waves(header, next_wave, encode, |text| out.write_all(text))
}

/// Encodes each wave of slices on all threads, until one is empty. Returns how many cells were guarded.
pub(super) fn write_waves<E>(
    header: Piece,
    mut next_wave: impl FnMut() -> Result<Vec<Batch>, E>,
    encode: impl Fn(Batch) -> Piece + Sync,
    mut write: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<u64, E> {
    let (mut pieces, mut guarded) = (vec![header], 0);
    while !pieces.is_empty() {
        for piece in pieces {
            write(piece.text.as_bytes())?;
            guarded += piece.guarded;
        }
        pieces = parallel::map(next_wave()?, &encode);
    }
    Ok(guarded)
}

/// Writes named tables in the shape of a Log Analytics response.
pub fn write_json_response(out: &mut dyn Write, tables: &[(&str, &Table)]) -> io::Result<()> {
    let comma = |index: usize| if index > 0 { "," } else { "" };
    let mut text = String::from("{\"tables\":[");
    for (index, (name, table)) in tables.iter().enumerate() {
        text.extend([comma(index), "{\"name\":"]);
        write_json_string(name, &mut text);
        text.push_str(",\"columns\":[");
        for (index, field) in table.schema.iter().enumerate() {
            text.extend([comma(index), "{\"name\":"]);
            write_json_string(&field.name, &mut text);
            text.extend([",\"type\":\"", field.ty.name(), "\"}"]);
        }
        text.push_str("],\"rows\":[");
        let rows = table.batches.iter().flat_map(|batch| (0..batch.rows()).map(move |row| (batch, row)));
        for (index, (batch, row)) in rows.enumerate() {
            text.extend([comma(index), "["]);
            for (index, column) in batch.columns().iter().enumerate() {
                text.push_str(comma(index));
                write_json_cell(column.ty(), column.get(row), &mut text);
            }
            text.push(']');
            if text.len() > 1 << 16 {
                out.write_all(text.as_bytes())?;
                text.clear();
            }
        }
        text.push_str("]}");
    }
    text.push_str("]}\n");
    out.write_all(text.as_bytes())
}

#[derive(Default)]
pub(super) struct Piece {
    pub text: String,
    pub guarded: u64,
}

pub(super) fn json_lines(schema: &Schema, batch: &Batch) -> Piece {
    let key = |(index, name): (usize, &str)| {
        format!("{}{}:", if index > 0 { "," } else { "" }, Value::String(name).to_json())
    };
    let keys: Vec<String> = schema.names().enumerate().map(key).collect();
    let mut text = String::new();
    for row in 0..batch.rows() {
        text.push('{');
        for (key, column) in keys.iter().zip(batch.columns()) {
            text.push_str(key);
            write_json_cell(column.ty(), column.get(row), &mut text);
        }
        text.push_str("}\n");
    }
    Piece { text, guarded: 0 }
}

#[inline]
fn write_json_cell(ty: Type, value: Value, out: &mut String) {
    match (ty, value) {
        (Type::String, _) => write_json_string(value.as_str(), out),
        (Type::Datetime, Value::Datetime(_)) | (Type::Decimal, Value::Decimal(_)) => {
            out.push('"');
            write_plain(value, out);
            out.push('"');
        }
        _ => value.write_json(out),
    }
}

fn write_plain(value: Value, out: &mut String) {
    if let Value::Datetime(instant) = value {
        instant.write_short(out)
    } else {
        value.write_dynamic_text(out)
    }
}

/// Delimited text, with this delimiter.
#[derive(Clone, Copy)]
pub(super) struct Delimited(pub char);

impl Delimited {
    pub fn header(self, schema: &Schema) -> Piece {
        let mut piece = Piece::default();
        self.record(schema.names().map(Value::String), &mut piece, &mut String::new());
        piece
    }

    pub fn rows(self, batch: &Batch) -> Piece {
        let (mut piece, mut scratch) = (Piece::default(), String::new());
        for row in 0..batch.rows() {
            self.record(batch.columns().iter().map(|column| column.get(row)), &mut piece, &mut scratch);
        }
        piece
    }

    fn record<'v>(self, values: impl Iterator<Item = Value<'v>>, piece: &mut Piece, scratch: &mut String) {
        let (start, out) = (piece.text.len(), &mut piece.text);
        for (index, value) in values.enumerate() {
            out.extend((index > 0).then_some(self.0));
            match value {
                Value::String(text) => {
                    let is_guarded = is_formula(text);
                    piece.guarded += u64::from(is_guarded);
                    write_field(if is_guarded { "'" } else { "" }, text, out);
                }
                Value::Array(_) | Value::Bag(_) => {
                    scratch.clear();
                    value.write_json(scratch);
                    write_field("", scratch, out);
                }
                _ => write_plain(value, out),
            }
        }
        // Readers skip a blank record.
        if out[start..].chars().all(|c| c == self.0) {
            out.insert_str(start, "\"\"");
        }
        out.push('\n');
    }
}

fn write_field(guard: &str, text: &str, out: &mut String) {
    // Any usual delimiter is quoted, since a spreadsheet splits by that of its own locale.
    let is_special = |byte: u8| matches!(byte, b',' | b';' | b'\t' | b'"' | b'\r' | b'\n');
    if !text.bytes().any(is_special) && !text.starts_with(' ') {
        return out.extend([guard, text]);
    }
    out.extend(["\"", guard]);
    for (index, part) in text.split('"').enumerate() {
        out.extend([if index > 0 { "\"\"" } else { "" }, part]);
    }
    out.push('"');
}

/// Whether a spreadsheet would run the text. A lone sign or a signed number is harmless.
fn is_formula(text: &str) -> bool {
    match text.trim_ascii_start().as_bytes() {
        [b'=' | b'@', ..] => true,
        [b'+' | b'-', .., last] => !last.is_ascii_digit() || parse_real(text).is_none(),
        _ => text.starts_with(['\t', '\r']),
    }
}
