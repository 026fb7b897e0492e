//! Ticks that follow the clock and the calendar.

use chrono::Datelike;

use super::ticks::{Tick, multiples, round_step};
use crate::display::words::seconds;
use crate::display::{Axis, timespan_label};
use crate::types::{Datetime, Timespan, Value};

const MINUTE: f64 = 60.0;
const HOUR: f64 = 60.0 * MINUTE;
const DAY: f64 = 24.0 * HOUR;
const MONTH: f64 = 30.4375 * DAY;
const YEAR: f64 = 12.0 * MONTH;

/// A round number of seconds, up to a fortnight.
fn clock_step(least: f64) -> Option<f64> {
    let sixtieths: &[f64] = &[1.0, 2.0, 5.0, 10.0, 15.0, 30.0];
    let units = [
        (1.0, sixtieths),
        (MINUTE, sixtieths),
        (HOUR, &[1.0, 2.0, 3.0, 6.0, 12.0]),
        (DAY, &[1.0, 2.0, 4.0, 7.0, 14.0]),
    ];
    if least < 1.0 {
        return Some(round_step(least.max(1e-7)));
    }
    units
        .into_iter()
        .flat_map(|(unit, counts)| counts.iter().map(move |count| count * unit))
        .find(|step| *step >= least)
}

pub fn datetimes(axis: &Axis, least_step: f64) -> Vec<Tick> {
    let [first, last] = [axis.min, axis.max].map(|seconds| {
        let ticks = Datetime::UNIX_EPOCH.0.saturating_add((seconds * Timespan::SECOND as f64) as i64);
        Datetime(ticks.clamp(Datetime::MIN.0, Datetime::MAX.0))
    });
    let (step, instants): (f64, Vec<Datetime>) = match clock_step(least_step) {
        Some(step) => {
            // Counted from the year 1, which began on a Monday, so weeks do too.
            let ticks = (step * Timespan::SECOND as f64).round() as i64;
            (
                step,
                (first.0 / ticks..=last.0 / ticks + 1)
                    .filter_map(|count| Datetime::from_ticks(count * ticks))
                    .collect(),
            )
        }
        None => {
            let months = [1.0, 2.0, 3.0, 6.0].into_iter().find(|months| months * MONTH >= least_step);
            let months = months.unwrap_or(12.0 * round_step((least_step / YEAR).max(1.0))) as i32;
            let count =
                |instant: Datetime| (instant.date().year() * 12 + instant.date().month0() as i32) / months;
            let starts = (count(first)..=count(last)).map(|count| count * months);
            (
                f64::from(months) * MONTH,
                starts.filter_map(|month| Datetime::from_ymd(month / 12, month as u32 % 12 + 1, 1)).collect(),
            )
        }
    };
    let (label, context) = match step {
        YEAR.. => ("%-Y", None),
        MONTH.. => ("%b", Some("%-Y")),
        DAY.. => ("%b %-d", Some("%-Y")),
        _ => {
            let steps =
                [(MINUTE, "%H:%M"), (1.0, "%H:%M:%S"), (0.001, "%H:%M:%S%.3f"), (0.0, "%H:%M:%S%.9f")];
            (
                steps.into_iter().find(|(least, _)| step >= *least).map_or("", |(_, format)| format),
                Some("%b %-d, %-Y"),
            )
        }
    };
    let mut last_context = None;
    let tick = |instant: Datetime| {
        let value =
            seconds(Value::Datetime(instant)).filter(|value| (axis.min..=axis.max).contains(value))?;
        let text = |format| instant.to_naive().format(format).to_string();
        let context = context.map(text);
        let is_new = context != std::mem::replace(&mut last_context, context.clone());
        // A datetime has seven decimals, not nine.
        let label = text(label).chars().take("00:00:00.0000000".len()).collect();
        Some(Tick { value, label, context: context.filter(|_| is_new) })
    };
    instants.into_iter().filter_map(tick).collect()
}

pub fn timespans(axis: &Axis, least_step: f64) -> Vec<Tick> {
    let step = clock_step(least_step)
        .filter(|step| *step <= DAY)
        .unwrap_or(DAY * round_step((least_step / DAY).max(1.0)));
    multiples(axis, step).map(|value| Tick::new(value, timespan_label(value))).collect()
}
