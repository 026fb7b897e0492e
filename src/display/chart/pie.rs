//! Describes a pie.

use super::abbreviate::abbreviate_to;
use super::axis::LARGEST;
use super::gather::{Distinct, column_label, column_names, number};
use super::palette::{OTHER, PALETTE, colors_of_keys, other_name};
use super::readings::{exact, rounded};
use super::roles::Roles;
use super::{Body, LONGEST_NAME, LONGEST_SHORT_NAME, Slice, empty, kept_note, largest};
use crate::display::words::{counted, percent};
use crate::types::Table;

/// The x and series columns together name the slices, and the first measure sizes them.
pub fn describe(table: &Table, roles: &Roles, notes: &mut Vec<String>) -> Body {
    let columns: Vec<usize> = roles.x.iter().chain(&roles.series).copied().collect();
    let (names, row_names) = Distinct::of_rows(table, &columns);
    let (measure, unit) = roles.measures[0];
    let mut sizes = vec![0.0; names.count()];
    for (name, size) in row_names.into_iter().zip(table.cells(measure).map(number)) {
        sizes[name] += if size.is_nan() { 0.0 } else { size };
    }
    let is_drawable = |size: f64| (0.0..=LARGEST).contains(&size);
    let left_out = sizes.iter().filter(|size| !is_drawable(**size)).count();
    if left_out > 0 {
        notes.push(format!("Left out: {} below zero or too large to draw.", counted(left_out, "slice")));
    }
    if roles.measures.len() > 1 {
        notes.push(format!("Showing {}, the first numeric column.", column_label(table, measure)));
    }
    let (numbers, mut sizes): (Vec<usize>, Vec<f64>) =
        sizes.into_iter().enumerate().filter(|(_, size)| is_drawable(*size) && *size > 0.0).unzip();
    if sizes.is_empty() {
        return empty("There are no values above zero to draw.");
    }

    let total: f64 = sizes.iter().sum();
    let has_other = sizes.len() > PALETTE.len();
    let mut kept = largest(&sizes, PALETTE.len() - usize::from(has_other));
    kept.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    let name = |&at: &usize| {
        if columns.is_empty() { column_label(table, measure) } else { names.label(numbers[at]) }
    };
    let mut labels: Vec<String> = kept.iter().map(name).collect();
    let mut colors = colors_of_keys(&labels, &column_names(table, &columns));
    let mut values: Vec<f64> = kept.iter().map(|&at| std::mem::take(&mut sizes[at])).collect();
    if has_other {
        notes.push(kept_note(kept.len(), sizes.len(), "largest", "slices", true));
        labels.push(other_name(sizes.len() - kept.len(), "slices"));
        colors.push(OTHER);
        values.push(sizes.iter().sum());
    }
    let labels = abbreviate_to(&labels, LONGEST_NAME);
    let short_labels = abbreviate_to(&labels, LONGEST_SHORT_NAME);
    let slice = |(at, value): (usize, f64)| Slice {
        label: labels[at].clone(),
        short_label: short_labels[at].clone(),
        value,
        amount: rounded(value, unit),
        percent: percent(value / total),
        exact: exact(value, unit),
        share: value / total,
        color: colors[at],
    };
    Body::Pie { slices: values.into_iter().enumerate().map(slice).collect() }
}
