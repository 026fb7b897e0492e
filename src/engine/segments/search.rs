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
const LEAST_INTEREST: f64 = 0.05;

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
    /// Up to 1. A value that is no commoner than its column's others says little.
    interest: f64,
}

impl<'s> Choice<'s> {
    fn new(item: &'s Item, sample: &Sample) -> Choice<'s> {
        let [share, _] = sample.shares(&item.rows, &item.rows);
        Choice { item, share, interest: (share * item.among as f64).log2().clamp(LEAST_INTEREST, 1.0) }
    }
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
        let choices = Vec::from_iter(telling.map(|item| Choice::new(item, self.sample)));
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

    fn score<'c>(&self, [a, b]: [f64; 2], choices: impl Iterator<Item = &'c Choice<'c>>) -> f64 {
        // Interest starts above 0, so that a pattern does not gain by a value that any other row has.
        let (mut length, mut interest, mut by_chance) = (0.0, LEAST_INTEREST, 1.0);
        for choice in choices {
            (length, interest, by_chance) =
                (length + 1.0, interest + choice.interest, by_chance * choice.share);
        }
        let difference = (a - b).abs();
        match self.goal {
            // Values that meet more often than by chance say more than each does alone.
            Goal::Coverage { size_weight } => {
                let surprise = (a / by_chance).log2().clamp(0.0, 2.0 * length);
                a.powf(size_weight) * (interest + surprise).powf(1.0 - size_weight)
            }
            // Too small to report, but still a lead for the climb.
            Goal::Contrast if difference < self.least_share => difference / 100.0,
            // Of two patterns that differ about as much, the more one-sided says more, and then the longer.
            Goal::Contrast => difference * (difference / (a + b)).sqrt() * (1.0 + 0.02 * length),
        }
    }
}

/// Whether over half of the rows that either has are in both.
fn mostly_coincide(a: &Bitmap, b: &Bitmap) -> bool {
    3 * a.num_intersections_with(b) > a.set_bits() + b.set_bits()
}
