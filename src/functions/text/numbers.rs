//! Numbers as text, and text as code points.

use std::fmt::Write;

use crate::error::{Error, Result};
use crate::functions::{Function, Naming, write};
use crate::types::{ColumnBuilder, Value};

const BYTE_UNITS: [&str; 7] = ["Bytes", "KB", "MB", "GB", "TB", "PB", "EB"];

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("tohex", "An integer in hexadecimal, padded with zeros to at most 16 digits.")
            .naming(Naming::Argument)
            .example("tohex(3054, 4)", r#""0bee""#)
            .form(
                "(value: long, digits?: long) -> string",
                write(|out: &mut ColumnBuilder, value: i64, digits: Option<i64>| {
                    hex(out, value.cast_unsigned(), digits);
                }),
            )
            .form(
                "(value: int, digits?: long) -> string",
                write(|out: &mut ColumnBuilder, value: i32, digits: Option<i64>| {
                    hex(out, value.cast_unsigned().into(), digits);
                }),
            ),
        Function::new(
            "format_bytes",
            "A size in `Bytes`, `KB`, `MB` and so on to `EB`, each 1,024 of the last.",
        )
        .failing()
        .naming(Naming::Argument)
        .example("format_bytes(1536000, 2)", r#""1.46 MB""#)
        .form("(size: real, precision: long = 0, unit?: string) -> string", write(format_bytes)),
        Function::new("unicode_codepoints_from_string", "An array of a string's code points.")
            .alias("to_utf8")
            .example("unicode_codepoints_from_string('a€')", "[97,8364]")
            .form(
                "(text: text) -> dynamic",
                write(|out: &mut ColumnBuilder, text: &str| {
                    out.array().extend(text.chars().map(|c| c as i64))
                }),
            ),
        Function::new(
            "unicode_codepoints_to_string",
            "The string of some code points, or of arrays of them.",
        )
        .alias("make_string")
        .example("unicode_codepoints_to_string(97, dynamic([8364, 33]))", r#""a€!""#)
        .form("(code...: dynamic|long) -> string", write(from_code_points)),
    ]
}

fn hex(out: &mut ColumnBuilder, bits: u64, digits: Option<i64>) {
    let width = digits.unwrap_or(0).clamp(0, 16) as usize;
    _ = write!(out.text(), "{bits:0width$x}");
}

fn format_bytes(out: &mut ColumnBuilder, size: f64, precision: i64, unit: &str) -> Result<()> {
    let scaled = |power: usize| size / 1024_f64.powi(power as i32);
    let power = match unit {
        "" => (0..BYTE_UNITS.len()).rfind(|&power| scaled(power).abs() >= 1.0).unwrap_or(0),
        _ => BYTE_UNITS.iter().position(|name| name.eq_ignore_ascii_case(unit)).ok_or_else(|| {
            Error::execution("`format_bytes` does not know this unit")
                .hint(format!("use one of {}", BYTE_UNITS.join(", ")))
        })?,
    };
    if size.is_finite() {
        let shift = 10_f64.powi(precision.clamp(0, 15) as i32);
        let rounded = (scaled(power) * shift).round() / shift;
        let shown = if rounded.is_finite() { rounded + 0.0 } else { scaled(power) };
        _ = write!(out.text(), "{shown} {}", BYTE_UNITS[power]);
    }
    Ok(())
}

fn from_code_points(out: &mut ColumnBuilder, codes: &[Value]) -> Option<()> {
    let out = out.text();
    let mut add = |code: Value| char::from_u32(code.as_long()?.try_into().ok()?).map(|c| out.push(c));
    codes.iter().try_for_each(|&code| match code {
        Value::Array(array) => array.iter().try_for_each(&mut add),
        _ => add(code),
    })
}
