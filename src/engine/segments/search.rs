//! Hill climbing in a sample. From each frequent value, a pattern takes the value that raises its score most, again
//! and again, and then drops those that it is better without.

use std::collections::HashSet;

use polars_arrow::bitmap::Bitmap;

use super::sample::{Item, Sample};
use crate::error::Result;
use crate::runtime::{Control, parallel};

const MOST_DIMENSIONS: usize = 32;
/// Some values pay only together, so a climb goes on for this many steps without gain.
const PATIENCE: usize = 2;

#[derive(Clone, Copy)]
pub enum Goal {
    /// Many rows, and many values that go together.
    Coverage { size_weight: f64 },
    /// Much more of one set than of the other.
    Contrast,
}

pub struct Search<'s> {
    pub sample: &'s Sample,
    pub goal: Goal,
    /// What a pattern must have of some set.
    pub least_share: f64,
    pub most_dimensions: usize,
}

/// An item that a pattern may take.
#[derive(Clone, Copy)]
struct Choice<'s> {
    item: &'s Item,
    /// Its own share of the first set.
    share: f64,
}

#[derive(Clone)]
struct Pattern<'s> {
    choices: Vec<Choice<'s>>,
    rows: Bitmap,
    score: f64,
}

impl<'s> Search<'s> {
    /// Of the `seeds` best patterns, those that do not repeat a better one. Each comes with its score, the best
    /// first, and has all the values that its rows share.
    pub fn run(&self, seeds: usize, control: &Control) -> Result<Vec<(f64, Vec<&'s Item>)>> {
        // A value that every row has tells nothing, and is only added at the end.
        let telling =
            self.sample.items.iter().filter(|item| item.rows.unset_bits() > 0 && self.most_dimensions > 0);
        let choice = |item: &'s Item| Choice { item, share: self.sample.shares(&item.rows, &item.rows)[0] };
        let choices = Vec::from_iter(telling.map(choice));
        let climbs = parallel::map(choices.clone(), |start| {
            self.climb(start, choices.clone(), control).map(|pattern| self.pruned(pattern))
        });
        let mut peaks = climbs.into_iter().collect::<Result<Vec<_>>>()?;
        peaks.sort_by(|a, b| b.score.total_cmp(&a.score));

        let (mut seen, mut kept) = (HashSet::new(), Vec::<Pattern>::new());
        let is_new = |peak: &Pattern| {
            seen.insert(Vec::from_iter(peak.rows.chunks::<u64>().chain([peak.rows.chunks().remainder()])))
        };
        for peak in peaks.into_iter().filter(is_new).take(seeds) {
            if !kept.iter().any(|better| mostly_coincide(&better.rows, &peak.rows)) {
                kept.push(peak);
            }
        }
        Ok(kept.iter().map(|pattern| (pattern.score, self.sample.implied(&pattern.rows))).collect())
    }

    fn climb(&self, start: Choice<'s>, mut open: Vec<Choice<'s>>, control: &Control) -> Result<Pattern<'s>> {
        let mut pattern = self.pattern(vec![start]);
        let mut best = pattern.clone();
        while pattern.choices.len()
            < self.most_dimensions.min(MOST_DIMENSIONS).min(best.choices.len() + PATIENCE)
        {
            control.check()?;
            let mut next: Option<(f64, Choice)> = None;
            // A value that leaves too few rows now can never leave enough later.
            open.retain(|choice| {
                if pattern.choices.iter().any(|taken| taken.item.column == choice.item.column) {
                    return false;
                }
                let shares = self.sample.shares(&pattern.rows, &choice.item.rows);
                let is_frequent = shares[0].max(shares[1]) >= self.least_share;
                let score = self.score(shares, pattern.choices.iter().chain([choice]));
                if is_frequent && next.is_none_or(|(most, _)| score > most) {
                    next = Some((score, *choice));
                }
                is_frequent
            });
            let Some((score, choice)) = next else { break };
            pattern.choices.push(choice);
            (pattern.rows, pattern.score) = (&pattern.rows & &choice.item.rows, score);
            if score > best.score {
                best = pattern.clone();
            }
        }
        Ok(best)
    }

    /// The value that a climb began with may have nothing to do with where it ended.
    fn pruned(&self, mut pattern: Pattern<'s>) -> Pattern<'s> {
        let mut position = 0;
        while position < pattern.choices.len() && pattern.choices.len() > 1 {
            let shorter =
                self.pattern([&pattern.choices[..position], &pattern.choices[position + 1..]].concat());
            if shorter.score > pattern.score {
                pattern = shorter;
            } else {
                position += 1;
            }
        }
        pattern
    }

    fn pattern(&self, choices: Vec<Choice<'s>>) -> Pattern<'s> {
        let rows = choices.iter().fold(self.sample.every_row(), |rows, choice| &rows & &choice.item.rows);
        let score = self.score(self.sample.shares(&rows, &rows), choices.iter());
        Pattern { choices, rows, score }
    }

    fn score<'c>(&self, shares: [f64; 2], choices: impl Iterator<Item = &'c Choice<'c>>) -> f64 {
        let (length, by_chance) =
            choices.fold((0.0, 1.0), |(length, product), it| (length + 1.0, product * it.share));
        match self.goal {
            // Values that meet more often than by chance say more than their number. The half stops a pattern
            // from gaining by a value that any other row has.
            Goal::Coverage { size_weight } => {
                let surprise = (shares[0] / by_chance).log2().clamp(0.0, 2.0 * length);
                shares[0].powf(size_weight) * (0.5 + length + surprise).powf(1.0 - size_weight)
            }
            // Of two patterns that differ about as much, the longer says more.
            Goal::Contrast => (shares[0] - shares[1]).abs() * (1.0 + 0.02 * length),
        }
    }
}

/// Whether over half of the rows that either has are in both.
fn mostly_coincide(a: &Bitmap, b: &Bitmap) -> bool {
    3 * a.num_intersections_with(b) > a.set_bits() + b.set_bits()
}
