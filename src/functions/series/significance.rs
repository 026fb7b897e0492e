//! Tells a period from a coincidence in noise or among a few bursts.
//!
//! Any series resembles itself at some lag, and two equal bursts do so strongly. So a period must show in
//! the ordinary points, or else in more bursts than would line up by chance.

use std::f64::consts::SQRT_2;

use super::numbers::{dot, mean, phase_medians, quantile};

/// The aim is a false period in fewer than 1 series in 100. The test of bursts counts its cases, and may
/// spend half of that.
const BURSTS_LEVEL: f64 = 0.005;
/// The test of correlation assumes normal noise. It spends a tenth, which leaves room for skewed counts.
const CORRELATION_LEVEL: f64 = 0.001;
/// In median absolute deviations, which are half of the interquartile range, Tukey's fences lie this far
/// from the median: 1 to the quartile, and 2 * 1.5 beyond.
const FENCE: f64 = 4.0;

pub struct Significance<'a> {
    items: &'a [f64],
    median: f64,
    /// How far from the median an ordinary point may lie.
    fence: f64,
}

impl<'a> Significance<'a> {
    /// `items` have no trend, and there are some.
    pub fn of(items: &'a [f64]) -> Significance<'a> {
        let median = quantile(&mut items.to_vec(), 0.5);
        let mut deviations: Vec<f64> = items.iter().map(|item| (item - median).abs()).collect();
        Significance { items, median, fence: FENCE * quantile(&mut deviations, 0.5) }
    }

    pub fn confirms(&self, period: usize) -> bool {
        self.chance_of_correlation(period) < CORRELATION_LEVEL || self.chance_of_bursts(period) < BURSTS_LEVEL
    }

    /// Fisher's z test on the ordinary points a period apart, with Bonferroni's correction for the number of
    /// lags that could have been chosen.
    fn chance_of_correlation(&self, period: usize) -> f64 {
        let is_ordinary = |item: f64| (item - self.median).abs() <= self.fence;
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
    /// burst is a run of points that are nearer to the season's peak than to the median.
    fn chance_of_bursts(&self, period: usize) -> f64 {
        let heights = phase_medians(self.items, period).map(|height| height - self.median);
        let peak =
            heights.fold(0.0, |peak: f64, height| if height.abs() > peak.abs() { height } else { peak });
        if peak == 0.0 {
            return 1.0;
        }
        let in_burst: Vec<bool> = self.items.iter().map(|item| (item - self.median) / peak > 0.5).collect();
        let chances = [[false, true], [true, false]].map(|edge| {
            let is_edge: Vec<bool> = in_burst.windows(2).map(|pair| pair == edge).collect();
            chance_of_alignment(&is_edge, period)
        });
        chances[0].min(chances[1])
    }
}

/// How many phases as long as this period's best would be expected to hold as many of the events. That
/// bounds the chance that one does.
fn chance_of_alignment(is_event: &[bool], period: usize) -> f64 {
    let (points, events) =
        (is_event.len() as f64, is_event.iter().filter(|is_event| **is_event).count() as f64);
    let expected = |first: usize| {
        let phase = is_event[first..].iter().step_by(period);
        let (cycles, hits) = (phase.len() as f64, phase.filter(|is_event| **is_event).count());
        // Summed over all periods, this many phases have `cycles` points. A short period has only its own.
        let phases = (points * points / ((cycles - 1.0) * cycles * (cycles + 1.0))).max(period as f64);
        // Each factor chooses one more of the cycles, and puts an event there. Their product can overflow.
        let factor = |hit: f64| (cycles - hit) / (hit + 1.0) * (events - hit) / (points - hit);
        phases * (0..hits).map(|hit| factor(hit as f64).ln()).sum::<f64>().exp()
    };
    (0..period.min(is_event.len())).map(expected).fold(1.0, f64::min)
}
