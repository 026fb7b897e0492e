//! A point's own x and value in words.

use super::{Axis, Series, Unit};
use crate::display::words::{amount, label};
use crate::types::{Timespan, Value};

/// From here on, floating point skips whole numbers.
const FIRST_INEXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

impl Series {
    pub(crate) fn x_text(&self, at: usize, axis: &Axis) -> String {
        match self.readings[at].instant {
            Some(instant) => label(Value::Datetime(instant)),
            None if axis.unit == Unit::Category => axis.categories[self.x[at] as usize].clone(),
            None => exact(self.x[at], axis.unit),
        }
    }

    pub(crate) fn value_text(&self, at: usize) -> String {
        exact(self.readings[at].value, self.unit)
    }
}

/// As a table shows it. A whole number that floating point may have rounded starts with `≈`.
pub fn exact(number: f64, unit: Unit) -> String {
    let whole = if unit == Unit::Timespan { (number * Timespan::SECOND as f64).round() } else { number };
    let text = match unit {
        Unit::Timespan => label(Value::Timespan(Timespan(whole as i64))),
        Unit::Integer => (whole + 0.0).to_string(),
        _ => return label(Value::Real(number)),
    };
    if whole.abs() < FIRST_INEXACT { text } else { format!("≈{text}") }
}

/// To about five digits.
pub fn rounded(value: f64, unit: Unit) -> String {
    if unit == Unit::Timespan { timespan_label(value) } else { amount(value) }
}

/// `250ms`, `1.5s`, `1h 30m`.
pub fn timespan_label(seconds: f64) -> String {
    let sign = if seconds < 0.0 { "-" } else { "" };
    let mut rest = seconds.abs();
    let mut parts = Vec::new();
    for (unit, letter) in [(86_400.0, 'd'), (3600.0, 'h'), (60.0, 'm')] {
        if rest >= unit {
            parts.push(format!("{}{letter}", amount((rest / unit).floor())));
            rest %= unit;
        }
    }
    match rest {
        ..5e-8 if parts.is_empty() => return "0".to_owned(),
        ..5e-8 => {}
        ..0.001 => parts.push(amount(rest * 1e6) + "µs"),
        ..1.0 => parts.push(amount(rest * 1e3) + "ms"),
        _ => parts.push(amount(rest) + "s"),
    }
    format!("{sign}{}", parts.join(" "))
}
