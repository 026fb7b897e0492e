//! A sample of each set of rows, as a bitmap for each of its frequent values.

use std::cmp::Reverse;
use std::ops::Range;
use std::slice;

use polars_arrow::bitmap::Bitmap;
use xxhash_rust::xxh3::xxh3_64;

use super::{Dimensions, Set};
use crate::error::Result;
use crate::keys::Groups;
use crate::runtime::Control;
use crate::types::{Batch, Column, pack_bits};

/// Of each set. A share is then right to about half a percentage point.
const SAMPLE_ROWS: usize = 16_384;
/// The search takes time in the square of this.
const MOST_ITEMS: usize = 1_000;

/// A frequent value of one column.
pub struct Item {
    pub column: usize,
    /// It has one row.
    pub value: Column,
    /// The sampled rows that have it.
    pub rows: Bitmap,
    /// How many values its column has in the sample.
    pub among: usize,
}

pub struct Sample {
    /// In the order of their columns.
    pub items: Vec<Item>,
    /// Where each set's rows lie in the sample. They all count alike.
    sets: Vec<Range<usize>>,
}

impl Sample {
    /// Keeps the values that have `least_share` of some set, or all of its rows. A wildcard is never one of them, as
    /// a pattern with it would read as another.
    pub fn new(
        input: &Batch,
        sets: &[Set],
        dimensions: &Dimensions,
        split: Option<usize>,
        least_share: f64,
        control: &Control,
    ) -> Result<Sample> {
        let (mut drawn, mut sample) = (Vec::new(), Sample { items: Vec::new(), sets: Vec::new() });
        for set in sets {
            let start = drawn.len();
            drawn.extend(draw(set));
            sample.sets.push(start..drawn.len());
        }
        let drawn = drawn.into();
        for (column, (values, wildcard)) in input.columns().iter().zip(&dimensions.wildcards).enumerate() {
            control.check()?;
            if [dimensions.weight, split].contains(&Some(column)) {
                continue;
            }
            let mut groups = Groups::new(&[values.ty()]);
            let wildcard = groups.assign(&[wildcard.repeat(1)], 1)[0];
            let values = values.take(&drawn);
            let numbers = groups.assign(slice::from_ref(&values), values.len());
            let among = groups.len() - usize::from(!numbers.contains(&wildcard));
            let mut is_frequent = vec![false; groups.len()];
            for set in sample.sets.iter().filter(|set| !set.is_empty()) {
                let mut counts = vec![0; groups.len()];
                numbers[set.clone()].iter().for_each(|&number| counts[number as usize] += 1);
                for (is_frequent, count) in is_frequent.iter_mut().zip(counts) {
                    *is_frequent |= share(count, set) >= least_share.min(1.0);
                }
            }
            for number in (0..).zip(is_frequent).filter(|(_, is)| *is).map(|(number, _)| number) {
                let rows = pack_bits(&numbers, |it| it == number);
                let value = values.slice(rows.leading_zeros(), 1);
                sample.items.extend((number != wildcard).then_some(Item { column, value, rows, among }));
            }
            if sample.items.len() > MOST_ITEMS {
                sample.items.sort_by_key(|item| Reverse(item.rows.set_bits()));
                sample.items.truncate(MOST_ITEMS);
                sample.items.sort_by_key(|item| item.column);
            }
        }
        Ok(sample)
    }

    pub fn every_row(&self) -> Bitmap {
        Bitmap::new_with_value(true, self.sets.last().map_or(0, |set| set.end))
    }

    /// The values that all of these rows have.
    pub fn implied(&self, rows: &Bitmap) -> Vec<&Item> {
        self.items.iter().filter(|item| rows.num_intersections_with(&item.rows) == rows.set_bits()).collect()
    }

    /// The share of each set that is among both `rows` and `others`. Of a second set that is absent, it is 0.
    pub fn shares(&self, rows: &Bitmap, others: &Bitmap) -> [f64; 2] {
        std::array::from_fn(|set| {
            self.sets.get(set).map_or(0.0, |set| {
                let part = |all: &Bitmap| all.clone().sliced(set.start, set.len());
                share(part(rows).num_intersections_with(&part(others)), set)
            })
        })
    }
}

fn share(count: usize, set: &Range<usize>) -> f64 {
    count as f64 / set.len().max(1) as f64
}

/// All the rows of a small set without weights. Otherwise one from each equal slice of its weight, at a place that a
/// hash picks, since a fixed step could fall in with a cycle in the data.
fn draw(set: &Set) -> Vec<u32> {
    let rows = set.rows.true_idx_iter();
    if set.weights.is_none() && set.rows.set_bits() <= SAMPLE_ROWS {
        return rows.map(|row| row as u32).collect();
    }
    let point = |slice: usize| {
        let within = f64::from(xxh3_64(&(slice as u64).to_le_bytes()) as u32) / 2f64.powi(32);
        (slice as f64 + within) / SAMPLE_ROWS as f64 * set.total
    };
    let (mut points, mut passed, mut drawn) = ((0..SAMPLE_ROWS).map(point).peekable(), 0.0, Vec::new());
    for row in rows {
        passed += set.weights.map_or(1.0, |weights| weights[row]);
        while points.next_if(|point| *point < passed).is_some() {
            drawn.push(row as u32);
        }
    }
    drawn
}
