//! Reads the items of a series as numbers, and packs results.

use crate::types::{Array, Dynamic, Value};

/// An item as a whole number. Booleans count as 0 and 1, and times as their ticks.
pub fn whole(item: Value) -> Option<i64> {
    match item {
        Value::Bool(_) | Value::Datetime(_) | Value::Timespan(_) => item.to_long(),
        _ => item.as_long(),
    }
}

pub fn real(item: Value) -> Option<f64> {
    item.as_real().or_else(|| whole(item).map(|long| long as f64))
}

/// One fraction makes a whole series real.
pub fn is_fractional(item: Value) -> bool {
    matches!(item, Value::Real(_) | Value::Decimal(_))
}

/// The items, with NaN for whatever is not a number.
pub fn reals(series: Array) -> Vec<f64> {
    let mut items = series.to_reals();
    if items.iter().any(|item| item.is_nan()) {
        items.iter_mut().zip(series.iter()).for_each(|(slot, item)| *slot = real(item).unwrap_or(f64::NAN));
    }
    items
}

pub fn are_finite(items: &[f64]) -> bool {
    items.iter().all(|item| item.is_finite())
}

/// The items, if there is no gap among them.
pub fn finite(series: Array) -> Option<Vec<f64>> {
    Some(reals(series)).filter(|items| are_finite(items))
}

pub fn mean(items: &[f64]) -> f64 {
    items.iter().sum::<f64>() / items.len() as f64
}

/// A sum of squared deviations as a sample's variance.
pub fn variance(squares: f64, count: usize) -> f64 {
    if count < 2 { 0.0 } else { squares / (count - 1) as f64 }
}

/// The sum of squared deviations from the mean.
pub fn squares(items: &[f64]) -> f64 {
    let mean = mean(items);
    items.iter().map(|item| (item - mean).powi(2)).sum()
}

pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

/// Interpolates between the two nearest ranks, and reorders `items`, of which there must be some.
pub fn quantile(items: &mut [f64], share: f64) -> f64 {
    let rank = share * (items.len() - 1) as f64;
    let (_, &mut below, above) = items.select_nth_unstable_by(rank as usize, f64::total_cmp);
    match above.iter().copied().reduce(f64::min) {
        Some(above) => below + (above - below) * rank.fract(),
        None => below,
    }
}

/// An array, which is packed if its items are all reals or all longs.
pub fn pack<'a>(items: impl Iterator<Item = Value<'a>> + Clone) -> Dynamic {
    let exactly_real = |item| if let Value::Real(real) = item { Some(real) } else { None };
    if let Some(reals) = items.clone().map(exactly_real).collect::<Option<Vec<_>>>() {
        Dynamic::reals(&reals)
    } else if let Some(longs) = items.clone().map(Value::as_long).collect::<Option<Vec<_>>>() {
        Dynamic::longs(&longs)
    } else {
        Dynamic::array(items)
    }
}
