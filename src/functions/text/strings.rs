//! Joining, measuring, cutting and recasing strings.

use polars_arrow::array::Utf8Array;
use polars_arrow::bitmap::Bitmap;

use super::{first_characters, signed_byte_offset};
use crate::error::{Error, Result};
use crate::functions::{Body, Context, Function, Naming, columns, ensure_value_fits, row, write};
use crate::types::{Column, ColumnBuilder, Layout, Type, Value, Values, pack_bits, text_array};

const MOST_REPEATS: i64 = 1 << 26;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("strcat", "Joins values as text. Null adds nothing.")
            .example("strcat('web-', 7, ':', 443)", r#""web-7:443""#)
            .form("(value...: text) -> string", columns(concatenate)),
        Function::new("strcat_delim", "Joins values as text, with a delimiter between them.")
            .example("strcat_delim('/', 'var', 'log', 2)", r#""var/log/2""#)
            .form(
                "(delimiter: text, value...: text) -> string",
                columns(|arguments, context| {
                    let parts = arguments[1..].iter().flat_map(|part| [arguments[0].clone(), part.clone()]);
                    concatenate(&parts.skip(1).collect::<Vec<_>>(), context)
                }),
            ),
        Function::new(
            "strcat_array",
            "Joins an array's items as text, with a delimiter between them. A dynamic string gives itself.",
        )
        .alias("array_strcat")
        .example("strcat_array(dynamic(['ssh', 22]), ':')", r#""ssh:22""#)
        .form("(array: dynamic, delimiter: text) -> string", write(join_array)),
        Function::new("strrep", "Repeats a value's text, up to 67,108,864 times.")
            .failing()
            .example("strrep('ab', 3, '-')", r#""ab-ab-ab""#)
            .form("(value: text, count: long, delimiter?: text) -> string", write(repeat)),
        Function::new("strlen", "The number of code points in a string.")
            .naming(Naming::Prefixed("strlen"))
            .example("strlen('café')", "4")
            .form("(text: string) -> long", columns(|arguments, _| lengths(&arguments[0]))),
        Function::new("string_size", "The number of bytes in a string, as UTF-8.")
            .naming(Naming::Prefixed("string_size"))
            .example("string_size('café')", "5")
            .form("(text: string) -> long", row(|text: &str| text.len())),
        Function::new("substring", "Part of a string. A negative start counts from the end.")
            .example("substring('firewall', 4, 3)", r#""wal""#)
            .form(
                "(text: text, start: long) -> string",
                write(|out: &mut ColumnBuilder, text: &str, start: i64| out.push(tail(text, start))),
            )
            .form(
                "(text: text, start: long, length: long) -> string",
                write(|out: &mut ColumnBuilder, text: &str, start: i64, length: i64| {
                    out.push(first_characters(tail(text, start), length));
                }),
            ),
        Function::new("tolower", "Puts every letter in lower case.")
            .example("tolower('ÉCOLE-1')", r#""école-1""#)
            .form("(text: text) -> string", recase(<[u8]>::to_ascii_lowercase, lower)),
        Function::new("toupper", "Puts every letter in upper case.")
            .example("toupper('école-1')", r#""ÉCOLE-1""#)
            .form("(text: text) -> string", recase(<[u8]>::to_ascii_uppercase, upper)),
        Function::new("reverse", "A value's text, backwards.").example("reverse('stop')", r#""pots""#).form(
            "(value: text) -> string",
            write(|out: &mut ColumnBuilder, text: &str| out.text().extend(text.chars().rev())),
        ),
        Function::new("strcmp", "-1, 0 or 1, as the first string sorts before, with or after the second.")
            .example("strcmp('Zoo', 'ant')", "-1")
            .form("(first: text, second: text) -> long", row(|a: &str, b: &str| a.cmp(b) as i64)),
        Function::new("isascii", "Whether a string holds only ASCII.")
            .example("isascii('café')", "false")
            .form("(text: text) -> bool", row(|text: &str| text.is_ascii())),
        Function::new("isutf8", "Whether a string is valid UTF-8, which every string in kqlite is.")
            .example("isutf8('café')", "true")
            .form("(text: text) -> bool", row(|_: &str| true)),
    ]
}

/// Works a column at a time, so the loads from a large dictionary overlap.
fn concatenate(parts: &[Column], context: &Context) -> Result<Column> {
    let mut ends = vec![0i64; context.rows + 1];
    for part in parts {
        let offsets = texts(part)?.offsets();
        ends[1..]
            .iter_mut()
            .enumerate()
            .for_each(|(row, size)| *size += offsets.length_at(part.slot(row)) as i64);
    }
    ensure_value_fits(ends.iter().max().map_or(0, |size| *size as usize))?;
    // Each entry now becomes where its row starts, and moves to where it ends as the parts are written.
    let mut total = 0;
    ends[1..].iter_mut().for_each(|size| total += std::mem::replace(size, total));
    context.control.ensure_room(total as usize)?;
    let mut bytes = vec![0u8; total as usize];
    for part in parts {
        let texts = texts(part)?;
        for (row, end) in ends[1..].iter_mut().enumerate() {
            let text = texts.value(part.slot(row)).as_bytes();
            match (&mut bytes[*end as usize..][..text.len()], text) {
                ([only], [byte]) => *only = *byte,
                (room, _) => room.copy_from_slice(text),
            }
            *end += text.len() as i64;
        }
    }
    Ok(Column::new(Type::String, Values::Text(text_array(ends, bytes, None))))
}

fn join_array(out: &mut ColumnBuilder, value: Value, delimiter: &str) -> Result<()> {
    let Some(array) = value.as_array() else {
        out.push(value.as_str());
        return Ok(());
    };
    ensure_value_fits(array.len().saturating_mul(delimiter.len()))?;
    let out = out.text();
    for (index, item) in array.iter().enumerate() {
        out.push_str(if index > 0 { delimiter } else { "" });
        item.write_dynamic_string(out);
    }
    Ok(())
}

fn repeat(out: &mut ColumnBuilder, text: &str, count: i64, delimiter: &str) -> Result<()> {
    if count > MOST_REPEATS {
        return Err(Error::execution(format!("`strrep` repeats at most {MOST_REPEATS} times, not {count}")));
    }
    let count = usize::try_from(count).unwrap_or(0);
    let size = count.saturating_mul(text.len() + delimiter.len()).saturating_sub(delimiter.len());
    ensure_value_fits(size)?;
    let out = out.text();
    let start = out.len();
    out.extend([text, delimiter]);
    while out.len() - start < size {
        out.extend_from_within(start..out.len().min(2 * start + size - out.len()));
    }
    out.truncate(start + size);
    Ok(())
}

fn tail(text: &str, start: i64) -> &str {
    signed_byte_offset(text, start).map_or("", |at| &text[at..])
}

fn texts(column: &Column) -> Result<&Utf8Array<i64>> {
    column.texts().ok_or_else(|| Error::internal("a string function got something other than text"))
}

fn lengths(column: &Column) -> Result<Column> {
    let texts = texts(column)?;
    if !matches!(column.layout(), Layout::Flat) {
        let lengths = (0..column.len()).map(|row| super::characters(texts.value(column.slot(row))));
        return Ok(Column::from_vec::<i64>(Type::Long, lengths.collect(), None));
    }
    let offsets = texts.offsets();
    let mut lengths: Vec<i64> = offsets.lengths().map(|length| length as i64).collect();
    let (first, mut row) = (*offsets.first(), 0);
    let bytes = &texts.values()[first as usize..*offsets.last() as usize];
    for at in beyond_ascii(bytes, |byte| byte & 0xc0 == 0x80).true_idx_iter() {
        while offsets[row + 1] <= first + at as i64 {
            row += 1;
        }
        lengths[row] -= 1;
    }
    Ok(Column::from_vec(Type::Long, lengths, None))
}

/// Marks the bytes that pass a test which no ASCII passes.
fn beyond_ascii(bytes: &[u8], test: impl Fn(u8) -> bool) -> Bitmap {
    if bytes.is_ascii() { Bitmap::new() } else { pack_bits(bytes, test) }
}

fn recase(ascii: fn(&[u8]) -> Vec<u8>, letter: fn(char) -> char) -> Body {
    columns(move |arguments, _| {
        let column = arguments[0].flatten();
        let texts = texts(&column)?;
        let first = *texts.offsets().first();
        let mut bytes = ascii(&texts.values()[first as usize..*texts.offsets().last() as usize]);
        if recase_in_place(&mut bytes, letter).is_some() {
            let offsets = texts.offsets().iter().map(|offset| offset - first).collect();
            return Ok(Column::new(Type::String, Values::Text(text_array(offsets, bytes, None))));
        }
        let mut out = ColumnBuilder::with_capacity(Type::String, column.len());
        texts.values_iter().for_each(|text| out.text().extend(text.chars().map(letter)));
        Ok(out.finish())
    })
}

/// Changes the letters beyond ASCII. `None` if one would take another number of bytes.
fn recase_in_place(bytes: &mut [u8], letter: fn(char) -> char) -> Option<()> {
    for at in beyond_ascii(bytes, |byte| byte >= 0xc0).true_idx_iter() {
        let length = bytes[at].leading_ones() as usize;
        let written = bytes.get_mut(at..at + length)?;
        let changed = letter(std::str::from_utf8(written).ok()?.chars().next()?);
        (changed.len_utf8() == length).then(|| changed.encode_utf8(written))?;
    }
    Some(())
}

/// One letter always gives one letter, so `İ` loses its dot.
fn lower(letter: char) -> char {
    letter.to_lowercase().next().unwrap_or(letter)
}

/// One letter always gives one letter, so `ß` stays.
fn upper(letter: char) -> char {
    let mut capitals = letter.to_uppercase();
    if capitals.len() == 1 { capitals.next().unwrap_or(letter) } else { letter }
}
