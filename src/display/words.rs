//! Numbers and values as a person reads them, at a cost that does not depend on the value's size.

use crate::error::inert;
use crate::types::{Datetime, Timespan, Value, descend, write_json_string};

/// Puts commas between the thousands of a plain decimal number.
pub fn grouped(number: impl ToString) -> String {
    let mut text = number.to_string();
    let start = usize::from(text.starts_with('-'));
    let mut end = text[start..].find(|c: char| !c.is_ascii_digit()).map_or(text.len(), |at| start + at);
    while end > start + 3 {
        end -= 3;
        text.insert(end, ',');
    }
    text
}

/// `1 row`, `2,000 rows`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// A measurement to about five digits, and every digit of a whole number: `1,234,567`, `0.33333`, `1.5e20`.
pub fn amount(number: f64) -> String {
    let size = number.abs();
    if !number.is_finite() {
        return Value::Real(number).to_string();
    }
    if size != 0.0 && !(1e-5..1e15).contains(&size) {
        return scientific(number, 4);
    }
    let decimals = (4.0 - size.log10().floor()).clamp(0.0, 9.0) as usize;
    grouped(without_zeros(&format!("{:.decimals$}", number + 0.0)))
}

pub fn scientific(number: f64, decimals: usize) -> String {
    let text = format!("{number:.decimals$e}");
    text.split_once('e').map_or(text.clone(), |(digits, power)| format!("{}e{power}", without_zeros(digits)))
}

/// Drops the zeros that end a fraction.
pub fn without_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}

/// A share from 0 to 1.
pub fn percent(share: f64) -> String {
    if share < 0.0005 { "<0.1%".to_owned() } else { format!("{:.1}%", 100.0 * share) }
}

/// A datetime or a timespan as a place on an axis.
pub fn seconds(value: Value) -> Option<f64> {
    let ticks = match value {
        Value::Datetime(instant) => instant.0 - Datetime::UNIX_EPOCH.0,
        Value::Timespan(span) => span.0,
        _ => return None,
    };
    Some(ticks as f64 / Timespan::SECOND as f64)
}

/// A value as one inert line, to name something in a chart.
pub fn label(value: Value) -> String {
    const MOST_CHARS: usize = 200;
    match value {
        Value::Null | Value::String("") => "(empty)".to_owned(),
        _ => inert(&Excerpt::of(value, MOST_CHARS).text).into_owned(),
    }
}

/// The first `most` characters.
fn head(text: &str, most: usize) -> &str {
    let mut rest = text.chars();
    rest.nth(most).map_or(text, |next| &text[..text.len() - rest.as_str().len() - next.len_utf8()])
}

/// The start of a value's text.
pub struct Excerpt {
    /// Ends in `…` when cut.
    pub text: String,
    pub is_cut: bool,
}

impl Excerpt {
    /// At most `most` characters, with arrays and bags as compact JSON. Null is empty.
    pub fn of(value: Value, most: usize) -> Excerpt {
        Excerpt::new(value, most, false)
    }

    /// As [`Excerpt::of`], with JSON spread over lines.
    pub fn indented(value: Value, most: usize) -> Excerpt {
        Excerpt::new(value, most, true)
    }

    fn new(value: Value, most: usize, indent: bool) -> Excerpt {
        let mut text = String::new();
        match value {
            Value::String(whole) => text.push_str(head(whole, most + 1)),
            Value::Datetime(instant) => instant.write_short(&mut text),
            Value::Array(_) | Value::Bag(_) => JsonStart { out: &mut text, most, indent }.write(value, 0),
            _ => value.write_dynamic_text(&mut text),
        }
        let end = head(&text, most).len();
        let is_cut = end < text.len();
        if is_cut {
            text.replace_range(end.., "…");
        }
        Excerpt { text, is_cut }
    }
}

/// Writes JSON until it has more than `most` characters.
struct JsonStart<'a> {
    out: &'a mut String,
    most: usize,
    indent: bool,
}

impl JsonStart<'_> {
    fn write(&mut self, value: Value, depth: usize) {
        match value {
            Value::String(text) => write_json_string(head(text, self.most), self.out),
            Value::Array(array) => {
                // A time series reads better as a paragraph than as a line per number.
                let is_flat = array.get(0).is_none_or(|item| item.as_real().is_some());
                self.items(['[', ']'], array.iter().map(|item| (None, item)), depth, !is_flat);
            }
            Value::Bag(bag) => {
                let entries = bag.iter().map(|(key, item)| (Some(key), item));
                self.items(['{', '}'], entries, depth, !bag.is_empty());
            }
            scalar => scalar.write_json(self.out),
        }
    }

    fn items<'v>(
        &mut self,
        [open, close]: [char; 2],
        items: impl Iterator<Item = (Option<&'v str>, Value<'v>)>,
        depth: usize,
        on_lines: bool,
    ) {
        self.out.push(open);
        for (index, (key, item)) in items.enumerate() {
            // A character takes at most four bytes.
            if self.out.len() > 4 * self.most {
                return;
            }
            if index > 0 {
                self.out.push_str(if self.indent && !on_lines { ", " } else { "," });
            }
            self.new_line(on_lines, depth + 1);
            if let Some(key) = key {
                self.write(Value::String(key), depth);
                self.out.push_str(if self.indent { ": " } else { ":" });
            }
            descend(|| self.write(item, depth + 1));
        }
        self.new_line(on_lines, depth);
        self.out.push(close);
    }

    fn new_line(&mut self, on_lines: bool, depth: usize) {
        if self.indent && on_lines {
            self.out.push('\n');
            self.out.push_str(&"  ".repeat(depth));
        }
    }
}
