//! Limits the bars on a category axis.

use super::axis::Extent;
use super::extremes::{Reach, most_extreme};
use super::{Series, kept_note};

/// Bars for more categories than this could not each have a label.
pub const MOST_CATEGORIES: usize = 50;

/// The categories with the longest bars. Each series comes with the number of its y axis.
pub fn with_longest_bars<'a>(
    count: usize,
    series: impl Iterator<Item = (usize, &'a Series)>,
    notes: &mut Vec<String>,
) -> Vec<usize> {
    let mut reaches = Vec::new();
    for (axis, series) in series {
        reaches.extend(series.x.iter().zip(&series.y).map(|(&x, &y)| Reach {
            thing: x as usize,
            axis,
            extent: Extent::of([0.0, y]),
            has_anomaly: false,
        }));
    }
    let kept = most_extreme(count, &reaches, MOST_CATEGORIES);
    if kept.len() < count {
        notes.push(kept_note(kept.len(), count, "largest", "categories", false));
    }
    kept
}

/// Drops the bars of other categories, and renumbers those that stay.
pub fn keep_only(series: &mut Series, kept: &[usize]) {
    let stays = |(at, x): (usize, &f64)| Some((at, kept.binary_search(&(*x as usize)).ok()? as f64));
    let (positions, x): (Vec<usize>, Vec<f64>) = series.x.iter().enumerate().filter_map(stays).unzip();
    series.x = x;
    series.readings = positions.iter().map(|&at| series.readings[at]).collect();
    for values in [&mut series.y].into_iter().chain(&mut series.base) {
        *values = positions.iter().map(|&at| values[at]).collect();
    }
}
