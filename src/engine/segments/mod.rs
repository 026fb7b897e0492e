//! `autocluster` and `diffpatterns`: a few patterns that describe many rows, or that tell two sets of rows apart.
//!
//! Patterns are searched for in a sample, so the search costs the same for any number of rows. Those that it finds
//! are then counted in all the rows.

mod sample;
mod search;

use std::slice;

use polars_arrow::bitmap::Bitmap;

use self::sample::{Item, Sample};
use self::search::{Goal, Search};
use crate::error::Result;
use crate::keys::{ABSENT, Groups};
use crate::runtime::{Control, parallel};
use crate::types::{Batch, Column, Scalar, Type, pack_bits};

/// `autocluster` leaves out a pattern with a smaller share of the rows.
const LEAST_SHARE: f64 = 0.01;
/// `autocluster` leaves out a pattern whose score is a smaller part of the best one's.
const LEAST_SCORE: f64 = 0.3;
/// A sample may understate a difference, so the search aims a little below the threshold.
const SAMPLING_MARGIN: f64 = 0.8;
const DIFFERENCE_SEEDS: usize = 25;

/// The parts that a table's columns play in a search for patterns.
pub struct Dimensions {
    /// The column of weights, which takes no part in patterns.
    pub weight: Option<usize>,
    /// Per column, what stands for any value.
    pub wildcards: Vec<Scalar>,
}

impl Dimensions {
    /// Per row. One that is null, negative or not finite counts for nothing.
    pub(super) fn weights(&self, input: &Batch) -> Option<Vec<f64>> {
        let weights = input.columns()[self.weight?].iter().map(|weight| weight.to_real());
        Some(weights.map(|weight| weight.filter(|it| it.is_finite()).unwrap_or(0.0).max(0.0)).collect())
    }
}

/// Some of the input's rows.
struct Set<'a> {
    rows: Bitmap,
    weights: Option<&'a [f64]>,
    total: f64,
}

impl<'a> Set<'a> {
    fn new(rows: Bitmap, weights: Option<&'a [f64]>) -> Set<'a> {
        let mut set = Set { rows, weights, total: 0.0 };
        set.total = set.weigh(&set.rows);
        set
    }

    /// Of those among `rows` that are in this set.
    fn weigh(&self, rows: &Bitmap) -> f64 {
        match self.weights {
            Some(weights) => (rows & &self.rows).true_idx_iter().map(|row| weights[row]).sum(),
            None => rows.num_intersections_with(&self.rows) as f64,
        }
    }

    fn percent(&self, weight: f64) -> f64 {
        if weight > 0.0 { 100.0 * weight / self.total } else { 0.0 }
    }
}

/// A pattern, and the weight of its rows in each set.
struct Segment<'s> {
    items: Vec<&'s Item>,
    weights: Vec<f64>,
}

pub struct Autocluster {
    pub dimensions: Dimensions,
    /// From 0 to 1: how much a pattern's share of the rows matters, against how much it says about them.
    pub size_weight: f64,
    pub seeds: usize,
}

impl Autocluster {
    /// A row per pattern, the best first: its number, weight and percentage, and then the input's columns.
    pub fn run(&self, input: &Batch, control: &Control) -> Result<Batch> {
        let weights = self.dimensions.weights(input);
        let sets = [Set::new(Bitmap::new_with_value(true, input.rows()), weights.as_deref())];
        // One row alone is no pattern.
        let least_share = LEAST_SHARE.max(2.0 / sets[0].total);
        let sample = Sample::new(input, &sets, &self.dimensions, None, least_share, control)?;
        let goal = Goal::Coverage { size_weight: self.size_weight };
        let search = Search { sample: &sample, goal, least_share, most_dimensions: usize::MAX };
        let found = search.run(self.seeds, control)?;
        let least_score = found.first().map_or(0.0, |(best, _)| LEAST_SCORE * best);
        let good = found.into_iter().filter(|(score, _)| *score >= least_score);
        let mut patterns = Vec::from_iter(good.map(|(_, items)| items));
        if patterns.is_empty() && sets[0].total > 0.0 {
            patterns.push(sample.implied(&sample.every_row()));
        }
        let segments = counted(patterns, input, &sets, control)?;
        let own = vec![
            Column::from_values(Type::Long, segments.iter().map(|it| it.weights[0].round())),
            Column::from_values(Type::Real, segments.iter().map(|it| sets[0].percent(it.weights[0]))),
        ];
        Ok(listed(&segments, own, input, &self.dimensions))
    }
}

pub struct Diffpatterns {
    pub dimensions: Dimensions,
    /// The column that says which set a row is in.
    pub split: usize,
    /// Its text in the rows of each set.
    pub labels: [Scalar; 2],
    /// The least difference between a pattern's shares of the two sets.
    pub threshold: f64,
    /// The most values that may be chosen, not counting those that they imply.
    pub most_dimensions: usize,
}

impl Diffpatterns {
    /// A row per pattern, the greatest difference first: its number, its weight in each set, its percentage of each
    /// and the difference, and then the input's columns.
    pub fn run(&self, input: &Batch, control: &Control) -> Result<Batch> {
        let (weights, labels) =
            (self.dimensions.weights(input), input.columns()[self.split].convert(Type::String));
        let sets = self
            .labels
            .each_ref()
            .map(|label| Set::new(rows_with(&labels, &label.repeat(1)), weights.as_deref()));
        let empty = sets.iter().zip(&self.labels).find(|(set, _)| set.total == 0.0);
        if let Some((_, label)) = empty.filter(|_| input.rows() > 0) {
            control.notify(format!(
                "`diffpatterns` had nothing to compare, as no row's split column is `{}`; spell the value as \
                 `tostring` does.",
                label.value()
            ));
        }
        let least_share = SAMPLING_MARGIN * self.threshold;
        let sample = Sample::new(input, &sets, &self.dimensions, Some(self.split), least_share, control)?;
        let most_dimensions = if empty.is_some() { 0 } else { self.most_dimensions };
        let search = Search { sample: &sample, goal: Goal::Contrast, least_share, most_dimensions };
        let patterns = search.run(DIFFERENCE_SEEDS, control)?.into_iter().map(|(_, items)| items).collect();

        let percent = |segment: &Segment, set: usize| sets[set].percent(segment.weights[set]);
        let difference = |segment: &Segment| (percent(segment, 0) - percent(segment, 1)).abs();
        let mut segments = counted(patterns, input, &sets, control)?;
        // A difference of exactly the threshold may be rounded to just below it.
        segments.retain(|segment| difference(segment) >= 100.0 * self.threshold - 1e-9);
        segments.sort_by(|a, b| difference(b).total_cmp(&difference(a)));
        let column = |ty, cell: &dyn Fn(&Segment) -> f64| Column::from_values(ty, segments.iter().map(cell));
        let own = vec![
            column(Type::Long, &|segment| segment.weights[0].round()),
            column(Type::Long, &|segment| segment.weights[1].round()),
            column(Type::Real, &|segment| percent(segment, 0)),
            column(Type::Real, &|segment| percent(segment, 1)),
            column(Type::Real, &difference),
        ];
        Ok(listed(&segments, own, input, &self.dimensions))
    }
}

/// The rows of `column` that hold the one value of `value`.
fn rows_with(column: &Column, value: &Column) -> Bitmap {
    let mut groups = Groups::new(&[column.ty()]);
    groups.assign(slice::from_ref(value), 1);
    pack_bits(&groups.into_index().find(slice::from_ref(column), column.len()), |group| group != ABSENT)
}

/// Weighs each pattern in all the rows.
fn counted<'s>(
    patterns: Vec<Vec<&'s Item>>,
    input: &Batch,
    sets: &[Set],
    control: &Control,
) -> Result<Vec<Segment<'s>>> {
    let segments = parallel::map(patterns, |items| {
        let mut rows = Bitmap::new_with_value(true, input.rows());
        for item in &items {
            control.check()?;
            rows = &rows & &rows_with(&input.columns()[item.column], &item.value);
        }
        Ok(Segment { items, weights: sets.iter().map(|set| set.weigh(&rows)).collect() })
    });
    segments.into_iter().collect()
}

/// Each segment's number, the plugin's `own` columns, and then the pattern.
fn listed(segments: &[Segment], own: Vec<Column>, input: &Batch, dimensions: &Dimensions) -> Batch {
    let mut columns = [vec![Column::from_values(Type::Long, 0..segments.len())], own].concat();
    for (column, (values, wildcard)) in input.columns().iter().zip(&dimensions.wildcards).enumerate() {
        let cells = segments.iter().map(|segment| {
            let item = segment.items.iter().find(|item| item.column == column);
            item.map_or(wildcard.value(), |item| item.value.get(0))
        });
        columns.push(Column::from_values(values.ty(), cells));
    }
    Batch::new(columns, segments.len())
}
