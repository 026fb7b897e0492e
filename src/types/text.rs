//! Values as text, and text as KQL.

use std::borrow::Cow;
use std::fmt::{self, Write};

use super::Value;

impl<'a> Value<'a> {
    /// Appends what `tostring` gives. It differs from the text of results only for the infinities.
    pub fn write_string(self, out: &mut String) {
        match self {
            Value::Real(f64::INFINITY) => out.push_str("inf"),
            Value::Real(f64::NEG_INFINITY) => out.push_str("-inf"),
            _ => self.write_text(out),
        }
    }

    /// Appends the text that results and messages show.
    pub fn write_text(self, out: &mut String) {
        match self {
            Value::Null => {}
            Value::Bool(value) => out.push_str(if value { "True" } else { "False" }),
            Value::Int(value) => out.push_str(itoa::Buffer::new().format(value)),
            Value::Long(value) => out.push_str(itoa::Buffer::new().format(value)),
            Value::Real(value) => write_real(value, out),
            Value::Decimal(value) => _ = write!(out, "{value}"),
            Value::Datetime(value) => value.write(out),
            Value::Timespan(value) => value.write(out),
            Value::Guid(value) => out.push_str(value.hyphenated().encode_lower(&mut [0; 36])),
            Value::String(text) => push_claimed(text, out),
            Value::Array(_) | Value::Bag(_) => self.write_json(out),
        }
    }

    /// [`Value::write_text`] for part of a dynamic value, where booleans are spelt as in JSON.
    pub fn write_dynamic_text(self, out: &mut String) {
        if let Value::Bool(_) = self { self.write_json(out) } else { self.write_text(out) }
    }

    /// [`Value::write_string`] for part of a dynamic value.
    pub fn write_dynamic_string(self, out: &mut String) {
        if let Value::Bool(_) = self { self.write_json(out) } else { self.write_string(out) }
    }

    /// [`Value::write_dynamic_string`], without copying a string.
    pub fn dynamic_text(self) -> Cow<'a, str> {
        if let Value::String(text) = self {
            return Cow::Borrowed(text);
        }
        let mut text = String::new();
        self.write_dynamic_string(&mut text);
        Cow::Owned(text)
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write_text(&mut text);
        f.write_str(&text)
    }
}

/// The shortest text that reads back as the same real: `2.0`, `0.1`, `1E+20`, `NaN`, `-Infinity`.
pub fn write_real(real: f64, out: &mut String) {
    if real.is_nan() {
        return out.push_str("NaN");
    }
    if real.is_infinite() {
        return out.push_str(if real > 0.0 { "Infinity" } else { "-Infinity" });
    }
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format_finite(real);
    match text.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((digits, power)) => _ = write!(out, "{digits}E{power:+03}"),
        None => out.push_str(text),
    }
}

/// A KQL string literal that holds exactly `text`.
pub fn quote_string(text: &str) -> String {
    let mut literal = String::from('\'');
    for c in text.chars() {
        match c {
            '\'' | '\\' | '\n' | '\r' | '\t' => literal.extend(c.escape_default()),
            _ if c.is_control() => _ = write!(literal, "\\u{:04x}", u32::from(c)),
            _ => literal.push(c),
        }
    }
    literal + "'"
}

/// A table's or column's name as a query must spell it.
pub fn quote_name(name: &str) -> Cow<'_, str> {
    const RESERVED: &str = "and asc between by contains datatable desc dynamic evaluate externaldata false find \
        has in let not on or print search set step to true union where with";
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !RESERVED.split(' ').any(|word| word == name)
        && super::parse_bool(name).is_none();
    if is_plain { Cow::Borrowed(name) } else { Cow::Owned(format!("[{}]", quote_string(name))) }
}

/// Appends text of a size that the query decides, perhaps once for each of many rows.
#[inline]
pub fn push_claimed(text: &str, out: &mut String) {
    crate::runtime::memory::claim_growth(out.len(), out.capacity(), text.len());
    out.push_str(text);
}
