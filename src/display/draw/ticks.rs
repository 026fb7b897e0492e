//! Picks round values along an axis, and words them.

use super::time_ticks;
use crate::display::words::{grouped, scientific, without_zeros};
use crate::display::{Axis, Unit, timespan_label};

pub struct Tick {
    pub value: f64,
    pub label: String,
    /// A second line, such as the date under a time of day.
    pub context: Option<String>,
}

impl Tick {
    pub fn new(value: f64, label: String) -> Tick {
        Tick { value, label, context: None }
    }

    pub fn one_line(&self) -> String {
        self.context.as_ref().map_or(self.label.clone(), |context| format!("{context}  {}", self.label))
    }
}

/// About `most` ticks or fewer, in ascending order.
pub fn ticks(axis: &Axis, most: usize) -> Vec<Tick> {
    let most = most.max(1);
    let least_step = (axis.max - axis.min) / most as f64;
    let mut ticks = match axis.unit {
        Unit::Category => {
            let labels =
                axis.categories.iter().enumerate().step_by(axis.categories.len().div_ceil(most).max(1));
            labels.map(|(at, label)| Tick::new(at as f64, label.clone())).collect()
        }
        Unit::Datetime => time_ticks::datetimes(axis, least_step),
        _ if axis.log && axis.max >= 8.0 * axis.min => logarithmic(axis, most),
        Unit::Timespan => time_ticks::timespans(axis, least_step),
        _ => {
            let is_whole = axis.unit == Unit::Integer && axis.max - axis.min >= 1.0;
            let step = round_step(if is_whole { least_step.max(1.0) } else { least_step });
            let size = axis.min.abs().max(axis.max.abs());
            multiples(axis, step)
                .map(|value| Tick::new(value, number_label(value, step, size, axis.unit)))
                .collect()
        }
    };
    let slack = |end: f64| if axis.log { 1e-9 * end } else { 1e-9 * least_step };
    ticks.retain(|tick| tick.value >= axis.min - slack(axis.min) && tick.value <= axis.max + slack(axis.max));
    ticks
}

/// The least of 1, 2 or 5 times a power of ten that is not below `least`.
pub fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power).find(|step| *step >= least).unwrap_or(10.0 * power)
}

/// From the last one before the axis to the first one after it.
pub fn multiples(axis: &Axis, step: f64) -> impl Iterator<Item = f64> {
    let first = (axis.min / step).floor();
    let count = ((axis.max - axis.min) / step) as usize + 2;
    (0..=count).map(move |index| (first + index as f64) * step)
}

fn logarithmic(axis: &Axis, most: usize) -> Vec<Tick> {
    let (low, high) = (axis.min.log10(), axis.max.log10());
    let digits: &[f64] =
        if high - low < 2.0 || 3.0 * (high - low) <= most as f64 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let stride = ((high - low) / most as f64).ceil().max(1.0) as i32;
    let powers = (low.floor() as i32..=high.ceil() as i32).filter(|power| power % stride == 0);
    let values = powers.flat_map(|power| digits.iter().map(move |digit| digit * 10f64.powf(power.into())));
    let label = |value| match axis.unit {
        Unit::Timespan => timespan_label(value),
        unit => number_label(value, value, value, unit),
    };
    let is_allowed = |value: &f64| axis.unit != Unit::Integer || *value >= 1.0;
    values.filter(is_allowed).map(|value| Tick::new(value, label(value))).collect()
}

/// Has the digits that tell `value` from its neighbours `step` away, on an axis that reaches `size`.
fn number_label(value: f64, step: f64, size: f64, unit: Unit) -> String {
    let decimals = |of: f64| (-((step / of).log10() + 1e-9).floor()).max(0.0) as usize;
    let suffixes = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "K")];
    let suffix = suffixes.into_iter().find(|(of, _)| size >= *of && size >= 1e4 && decimals(*of) <= 2);
    let text = match suffix {
        _ if value == 0.0 => "0".to_owned(),
        _ if !(1e-4..1e15).contains(&size) => scientific(value, decimals(10f64.powf(size.log10().floor()))),
        Some((of, suffix)) => without_zeros(&format!("{:.*}", decimals(of), value / of)).to_owned() + suffix,
        // Years have no comma.
        None if size < 1e4 => format!("{value:.*}", decimals(1.0)),
        None => grouped(format!("{value:.*}", decimals(1.0))),
    };
    if unit == Unit::Percent { text + "%" } else { text }
}
