//! Tells a period from a coincidence in noise or among a few bursts.
//!
//! Any series resembles itself at some lag, and two equal bursts do so strongly. So a period must show in
//! the ordinary points, or else in more bursts than would line up by chance.

use std::f64::consts::SQRT_2;

use super::numbers::{dot, mean};

/// The aim is a false period in fewer than 1 series in 100. The test of bursts counts its cases, and may
/// spend half of that.
const BURSTS_LEVEL: f64 = 0.005;
/// The test of correlation assumes normal noise. It spends a tenth, which leaves room for skewed counts.
const CORRELATION_LEVEL: f64 = 0.001;
/// Tukey's fences, in interquartile ranges from the middle: half to a quartile, and 1.5 or 3 beyond.
const INNER_FENCE: f64 = 0.5 + 1.5;
const OUTER_FENCE: f64 = 0.5 + 3.0;

pub struct Significance<'a> {
    items: &'a [f64],
    centre: f64,
    /// Of the range around `centre` that holds half of the items.
    width: f64,
}

impl<'a> Significance<'a> {
    /// `items` have no trend. The shortest range that holds half of them stands in for the interquartile
    /// range, which bursts would stretch once they were a quarter of the points.
    pub fn of(items: &'a [f64]) -> Significance<'a> {
        let mut sorted = items.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let halves = sorted.iter().zip(&sorted[items.len() / 2..]).map(|(low, high)| (*low, high - low));
        let (low, width) = halves.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        Significance { items, centre: low + width / 2.0, width }
    }

    pub fn confirms(&self, period: usize) -> bool {
        self.chance_of_correlation(period) < CORRELATION_LEVEL || self.chance_of_bursts(period) < BURSTS_LEVEL
    }

    /// Fisher's z test on the ordinary points a period apart, with Bonferroni's correction for the number of
    /// lags that could have been chosen.
    fn chance_of_correlation(&self, period: usize) -> f64 {
        // Any two bursts can pass for two cycles, so there even mild ones must be left out.
        let fence = if self.items.len() < 3 * period { INNER_FENCE } else { OUTER_FENCE };
        let is_ordinary = |item: f64| (item - self.centre).abs() <= fence * self.width;
        let pairs = self.items.iter().copied().zip(self.items[period..].iter().copied());
        let (mut earlier, mut later): (Vec<f64>, Vec<f64>) =
            pairs.filter(|&(a, b)| is_ordinary(a) && is_ordinary(b)).unzip();
        for side in [&mut earlier, &mut later] {
            // Equal items must come out as exactly 0, whatever the rounding of their mean.
            let first = side.first().copied().unwrap_or(0.0);
            side.iter_mut().for_each(|item| *item -= first);
            let level = mean(side);
            side.iter_mut().for_each(|item| *item -= level);
        }
        let spread = dot(&earlier, &earlier).sqrt() * dot(&later, &later).sqrt();
        if earlier.len() <= 3 || spread == 0.0 {
            return 1.0;
        }
        let correlation = (dot(&earlier, &later) / spread).clamp(-1.0, 1.0);
        let z = correlation.atanh() * ((earlier.len() - 3) as f64).sqrt();
        libm::erfc(z / SQRT_2) / 2.0 * (self.items.len() / 2) as f64
    }

    /// The chance that as many bursts, placed at random, would begin or end in step as well as these do. A
    /// burst is a run of points that are over halfway to the greatest height that recurs a period later.
    fn chance_of_bursts(&self, period: usize) -> f64 {
        let heights = || self.items.iter().map(|item| item - self.centre);
        let recurring = heights().zip(heights().skip(period)).filter(|(a, b)| a * b > 0.0);
        let lesser = recurring.map(|(a, b)| if a.abs() < b.abs() { a } else { b });
        let Some(peak) = lesser.max_by(|a, b| a.abs().total_cmp(&b.abs())) else { return 1.0 };
        let in_burst: Vec<bool> = heights().map(|height| height / peak > 0.5).collect();
        let chances = [[false, true], [true, false]].map(|edge| {
            let is_edge: Vec<bool> = in_burst.windows(2).map(|pair| pair == edge).collect();
            chance_of_phase(&is_edge, period).min(chance_of_intervals(&is_edge, period))
        });
        chances[0].min(chances[1])
    }
}

/// How many lags would be expected to separate as many pairs of events as `period` does. This finds events
/// whose phase drifts, as it does when the period is not whole, but needs more of them.
fn chance_of_intervals(is_event: &[bool], period: usize) -> f64 {
    let (points, events) = (is_event.len() as f64, count(is_event.iter()));
    let pairs = is_event.iter().zip(&is_event[period..]).filter(|(a, b)| **a && **b).count();
    points / 2.0 * chance_of_hits(pairs, events, events, points)
}

/// How many phases as long as this period's best would be expected to hold as many of the events. That
/// bounds the chance that one does.
fn chance_of_phase(is_event: &[bool], period: usize) -> f64 {
    let (points, events) = (is_event.len() as f64, count(is_event.iter()));
    let expected = |first: usize| {
        let phase = is_event[first..].iter().step_by(period);
        let (cycles, hits) = (phase.len() as f64, count(phase));
        // A season is each phase's median, which only most of the cycles can move.
        if 2.0 * hits <= cycles {
            return 1.0;
        }
        // Summed over all periods, this many phases have `cycles` points. A short period has only its own.
        let phases = (points * points / ((cycles - 1.0) * cycles * (cycles + 1.0))).max(period as f64);
        phases * chance_of_hits(hits as usize, cycles, events, points)
    };
    (0..period).map(expected).fold(1.0, f64::min)
}

/// Bounds the chance that `hits` of `tries` given points hold events, which lie at random among `points`.
fn chance_of_hits(hits: usize, tries: f64, events: f64, points: f64) -> f64 {
    // Each factor chooses one more of the tries, and puts an event there. Their product can overflow.
    let factor = |hit: f64| (tries - hit) / (hit + 1.0) * (events - hit) / (points - hit);
    (0..hits).map(|hit| factor(hit as f64).ln()).sum::<f64>().exp()
}

fn count<'a>(flags: impl Iterator<Item = &'a bool>) -> f64 {
    flags.filter(|flag| **flag).count() as f64
}
