//! The arithmetic on series: running totals and stacks.

use super::settings::{Settings, Stacking};
use super::{Mark, Reading, Series, settings::Visualization};

/// Applies `accumulate` and `kind` to one panel's series. To be stacked, they must not repeat an x.
pub fn combine(panel: &mut [Series], settings: &Settings) {
    let is_stacked = settings.stacking != Stacking::None;
    if is_stacked {
        align(panel);
    }
    if settings.accumulate {
        for series in panel.iter_mut() {
            accumulate(&mut series.y, is_stacked);
            series.readings.iter_mut().zip(&series.y).for_each(|(reading, total)| reading.value = *total);
        }
    }
    if is_stacked {
        let is_area = settings.visualization == Visualization::Plot(Mark::Area);
        stack(panel, settings.stacking == Stacking::Shares, is_area);
    }
}

/// Every x of any series, in order.
pub fn all_x<'a>(series: impl IntoIterator<Item = &'a Series>) -> Vec<f64> {
    let mut all: Vec<f64> = series.into_iter().flat_map(|series| &series.x).copied().collect();
    all.sort_by(f64::total_cmp);
    all.dedup();
    all
}

/// Gives all the series the same x values, with gaps where they had none.
fn align(panel: &mut [Series]) {
    let places = panel.iter().flat_map(|series| series.x.iter().zip(&series.readings));
    let mut gaps: Vec<_> = places.map(|(x, reading)| (*x, Reading { value: f64::NAN, ..*reading })).collect();
    gaps.sort_by(|a, b| a.0.total_cmp(&b.0));
    gaps.dedup_by_key(|(x, _)| *x);
    for series in panel {
        let mut own = series.x.iter().zip(&series.readings).peekable();
        let reading = |(x, gap): &(f64, Reading)| *own.next_if(|(own, _)| *own == x).map_or(gap, |own| own.1);
        series.readings = gaps.iter().map(reading).collect();
        series.x = gaps.iter().map(|(x, _)| *x).collect();
        series.y = series.readings.iter().map(|reading| reading.value).collect();
    }
}

pub fn accumulate<'a>(values: impl IntoIterator<Item = &'a mut f64>, fill_gaps: bool) {
    let mut total = 0.0;
    for value in values {
        if !value.is_nan() {
            total += *value;
            *value = total;
        } else if fill_gaps {
            *value = total;
        }
    }
}

/// Positive values pile up from zero, and negative ones down. An area thins to nothing where only others
/// have a value, as a hole would leave those above it hanging.
fn stack(panel: &mut [Series], as_shares: bool, is_area: bool) {
    let points = panel.first().map_or(0, |series| series.x.len());
    let mut sizes: Vec<Option<f64>> = vec![None; points];
    for series in panel.iter() {
        for (size, y) in sizes.iter_mut().zip(&series.y).filter(|(_, y)| !y.is_nan()) {
            *size.get_or_insert(0.0) += y.abs();
        }
    }
    let mut piles = vec![[0.0; 2]; points];
    for series in panel {
        let is_negative = series.y.iter().filter(|y| !y.is_nan()).sum::<f64>() < 0.0;
        let place = |((y, pile), size): ((&mut f64, &mut [f64; 2]), &Option<f64>)| {
            let value = match *size {
                Some(_) if y.is_nan() && is_area => 0.0,
                Some(size) if as_shares && size > 0.0 => *y / size * 100.0,
                _ => *y,
            };
            let top = &mut pile[usize::from(value < 0.0 || (value == 0.0 && is_negative))];
            let base = *top;
            *y = base + value;
            if !y.is_nan() {
                *top = *y;
            }
            base
        };
        series.base = Some(series.y.iter_mut().zip(&mut piles).zip(&sizes).map(place).collect());
    }
}
