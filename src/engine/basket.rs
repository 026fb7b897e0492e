//! `basket`: the frequent combinations of values.
//!
//! Only closed patterns are kept: those to which no value can be added without losing a row. They are found
//! level by level, each level choosing one more value and then adding all that it implies.

use std::collections::HashSet;

use polars_arrow::bitmap::Bitmap;

use super::Dimensions;
use crate::error::{Error, Result};
use crate::keys::Groups;
use crate::runtime::Control;
use crate::types::{Batch, Column, Type, pack_bits};

const MOST_TRIED: usize = 1_000_000;

pub struct Basket {
    /// The least share of the weight that a pattern must have.
    pub threshold: f64,
    /// The most values that may be chosen, not counting those that they imply.
    pub most_dimensions: usize,
    pub dimensions: Dimensions,
}

/// A frequent value of one column.
struct Item {
    column: usize,
    rows: Bitmap,
}

impl Basket {
    /// A row per pattern, the heaviest first: its number, weight and percentage, and then the input's columns.
    pub fn run(&self, input: &Batch, control: &Control) -> Result<Batch> {
        let (Dimensions { weight, wildcards }, weights) = (&self.dimensions, self.dimensions.weights(input));
        let weight_of = |row: usize| weights.as_ref().map_or(1.0, |weights| weights[row]);
        let weigh = |rows: &Bitmap| match weights {
            Some(_) => rows.true_idx_iter().map(weight_of).sum(),
            None => rows.set_bits() as f64,
        };
        let every = Bitmap::new_with_value(true, input.rows());
        let total = weigh(&every);
        // 7% of 100 is 7, though the product of the reals is slightly more.
        let is_frequent =
            |weight: f64| weight > 0.0 && weight >= self.threshold * total * (1.0 - 4.0 * f64::EPSILON);

        let mut items = Vec::new();
        for (column, values) in input.columns().iter().enumerate().filter(|(at, _)| Some(*at) != *weight) {
            control.ensure_room(input.rows() * (16 + items.len() / 8))?;
            let mut groups = Groups::new(&[values.ty()]);
            let numbers = groups.assign(std::slice::from_ref(values), input.rows());
            let mut totals = vec![0.0; groups.len()];
            numbers.iter().enumerate().for_each(|(row, &value)| totals[value as usize] += weight_of(row));
            let frequent = (0..).zip(totals).filter(|(_, total)| is_frequent(*total));
            items.extend(
                frequent.map(|(value, _)| Item { column, rows: pack_bits(&numbers, |it| it == value) }),
            );
        }

        let (mut closed, mut patterns) = (HashSet::new(), Vec::new());
        let (mut level, mut tried): (Vec<Vec<usize>>, _) = (vec![Vec::new()], HashSet::new());
        for depth in 0..=self.most_dimensions.min(input.columns().len()) {
            for chosen in std::mem::take(&mut level) {
                let rows = chosen.iter().fold(every.clone(), |rows, &item| &rows & &items[item].rows);
                let (mut implied, mut others) = (Vec::new(), Vec::new());
                for (index, item) in items.iter().enumerate() {
                    control.check()?;
                    let shared = rows.num_intersections_with(&item.rows);
                    let weight =
                        || if weights.is_some() { weigh(&(&rows & &item.rows)) } else { shared as f64 };
                    if shared == rows.set_bits() {
                        implied.push(index);
                    } else if depth < self.most_dimensions && shared > 0 && is_frequent(weight()) {
                        others.push(index);
                    }
                }
                if !closed.insert(implied.clone()) {
                    continue;
                }
                for other in others {
                    let mut larger = implied.clone();
                    larger.insert(implied.partition_point(|&item| item < other), other);
                    level.extend(tried.insert(larger.clone()).then_some(larger));
                }
                if tried.len() > MOST_TRIED {
                    return Err(Error::execution("`basket` finds too many patterns")
                        .hint("raise its threshold, lower its dimensions, or project fewer columns"));
                }
                patterns.extend((!implied.is_empty()).then(|| (weigh(&rows), implied)));
            }
        }
        patterns.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut columns = vec![
            Column::from_values(Type::Long, 0..patterns.len()),
            Column::from_values(Type::Long, patterns.iter().map(|(weight, _)| weight.round())),
            Column::from_values(Type::Real, patterns.iter().map(|(weight, _)| 100.0 * weight / total)),
        ];
        for (column, (values, wildcard)) in input.columns().iter().zip(wildcards).enumerate() {
            let cells = patterns.iter().map(|(_, implied)| {
                let item = implied.iter().map(|&item| &items[item]).find(|item| item.column == column);
                item.map_or(wildcard.value(), |item| values.get(item.rows.leading_zeros()))
            });
            columns.push(Column::from_values(values.ty(), cells));
        }
        Ok(Batch::new(columns, patterns.len()))
    }
}
