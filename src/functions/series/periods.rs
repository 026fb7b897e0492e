//! Finding periods: the lags at which a series most resembles itself.

use std::f64::consts::SQRT_2;

use super::fourier::lagged_products;
use super::line::Line;
use super::numbers::{dot, finite, mean};
use super::significance::Significance;
use super::with_results;
use crate::error::{Error, Result};
use crate::functions::{Function, row};
use crate::types::{Array, Dynamic, Type, Value};

/// As in Kusto.
const SHORTEST_PERIOD: usize = 4;
const MOST_DETECTED: usize = 1024;
const MOST_VALIDATED: usize = 16;
/// A line that explains more of the variance than this is a trend, which would make every lag look alike.
/// Of a series with `k` whole cycles a line explains at most `1 / k²`, as it does of a sawtooth, and a period
/// needs two cycles.
const TREND_RSQUARE: f64 = 1.0 / 4.0;
/// Correlations that differ by less than this differ only in the Fourier transform's rounding.
const ROUNDING: f64 = 1e-9;
/// The standard errors within which 99 in 100 normally distributed values lie.
const CHANCE_ERRORS: f64 = 2.576;

const RESULTS: [(&str, Type); 2] = [("periods", Type::Dynamic), ("scores", Type::Dynamic)];

pub fn functions() -> Vec<Function> {
    vec![
        with_results(
            Function::new(
                "series_periods_detect",
                "The strongest `periods`, in points, and their `scores` from 0 to 1. Zeros stand for those not found.",
            ).failing()
            .example(
                "range x from 1 to 60 step 1 | summarize s = make_list(x % 6) | extend (p, score) = series_periods_detect(s, 0, 30, 2) | project p",
                "[6.0,0.0]",
            ),
            "(series: dynamic, min_period: real, max_period: real, num_periods: long) -> dynamic",
            &RESULTS,
            row(detect),
        ),
        with_results(
            Function::new("series_periods_validate", "The given `periods`, and their `scores` from 0 to 1.").failing().example(
                "range x from 1 to 60 step 1 | summarize s = make_list(x % 6) | extend (p, score) = series_periods_validate(s, 6, 9) | project series_greater(score, 0.9)",
                "[true,false]",
            ),
            "(series: dynamic, period...: real) -> dynamic",
            &RESULTS,
            row(validate),
        ),
    ]
}

fn detect(series: Array, shortest: f64, longest: f64, count: i64) -> Result<Option<Dynamic>> {
    let count = usize::try_from(count).ok().filter(|count| *count <= MOST_DETECTED).ok_or_else(|| {
        Error::execution(format!("`series_periods_detect` can find from 0 to {MOST_DETECTED} periods"))
    })?;
    Ok(finite(series).map(|items| {
        let found = periods(&items).into_iter().map(|period| (period.length as f64, period.score));
        let wanted = found.filter(|(length, _)| (shortest..=longest).contains(length));
        results(wanted.chain(std::iter::repeat((0.0, 0.0))).take(count))
    }))
}

fn validate(series: Array, periods: &[Value]) -> Result<Option<Dynamic>> {
    if periods.len() > MOST_VALIDATED {
        return Err(Error::execution(format!(
            "`series_periods_validate` takes at most {MOST_VALIDATED} periods"
        )));
    }
    let periods: Option<Vec<f64>> = periods.iter().map(|period| period.as_real()).collect();
    Ok(finite(series).zip(periods).map(|(items, periods)| {
        let correlogram = Correlogram::of(&items);
        let score = |period: f64| {
            let is_possible = (SHORTEST_PERIOD as f64..=(items.len() / 2) as f64).contains(&period);
            let Some(correlogram) = correlogram.as_ref().filter(|_| is_possible) else { return 0.0 };
            let lags = [period.floor() as usize, period.ceil() as usize].into_iter();
            let crests = lags.filter(|&lag| correlogram.is_crest(lag, correlogram.noise(lag)));
            crests.map(|lag| correlogram.score(lag)).fold(0.0, f64::max)
        };
        results(periods.into_iter().map(|period| (period, score(period))))
    }))
}

fn results(scored: impl Iterator<Item = (f64, f64)>) -> Dynamic {
    let (periods, scores): (Vec<f64>, Vec<f64>) = scored.unzip();
    Dynamic::array([Dynamic::reals(&periods), Dynamic::reals(&scores)])
}

#[derive(Clone, Copy)]
pub(super) struct Period {
    pub length: usize,
    pub score: f64,
}

/// The periods of a series without gaps, strongest first.
pub(super) fn periods(items: &[f64]) -> Vec<Period> {
    let Some(correlogram) = Correlogram::of(items) else { return Vec::new() };
    // Cycles too short to report are still found, so that their multiples are not taken for periods.
    let mut found: Vec<Period> = Vec::new();
    let mut lag = 2;
    while lag <= items.len() / 2 {
        if correlogram.is_crest(lag, 0.0) {
            let length = correlogram.centre(lag);
            let period = Period { length, score: correlogram.score(length) };
            if period.score > 0.0 && !found.iter().any(|&shorter| correlogram.echoes(period, shorter)) {
                found.push(period);
            }
            lag += reach(lag);
        }
        lag += 1;
    }
    let significance = Significance::of(&correlogram.detrended);
    found.retain(|period| period.length >= SHORTEST_PERIOD && significance.confirms(period.length));
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    found
}

/// How far to either side of a lag its hill extends. A sine's autocorrelation is positive for a quarter
/// of a period to each side of its top.
fn reach(lag: usize) -> usize {
    (lag / 4).max(1)
}

/// A series compared with itself at every lag.
struct Correlogram {
    detrended: Vec<f64>,
    products: Vec<f64>,
    /// The correlation of the two overlapping parts, which is 1 at an exact period.
    correlations: Vec<f64>,
    /// The lowest correlation up to each lag.
    troughs: Vec<f64>,
}

impl Correlogram {
    /// `None` for a series that is too short, or is a straight line.
    fn of(items: &[f64]) -> Option<Correlogram> {
        if items.len() < 2 * SHORTEST_PERIOD {
            return None;
        }
        let (line, level) = (Line::through(items), mean(items));
        let has_trend = line.quality().rsquare() >= TREND_RSQUARE;
        let rest = items
            .iter()
            .zip(line.heights())
            .map(|(item, trend)| item - if has_trend { trend } else { level });
        let rest: Vec<f64> = rest.collect();
        let energy = dot(&rest, &rest);
        if !energy.is_finite() || energy <= 1e-24 * dot(items, items) {
            return None;
        }
        let products = lagged_products(&rest);
        let (mut head, mut tail, mut trough) = (energy, energy, 1.0f64);
        let lags = products.iter().zip(rest.iter().zip(rest.iter().rev())).map(|(product, (first, last))| {
            let correlation = product / (head.max(1e-12 * energy).sqrt() * tail.max(1e-12 * energy).sqrt());
            head -= last * last;
            tail -= first * first;
            trough = trough.min(correlation);
            (correlation, trough)
        });
        let (correlations, troughs) = lags.unzip();
        Some(Correlogram { detrended: rest, products, correlations, troughs })
    }

    /// The geometric mean of the two usual estimates of autocorrelation, one of which divides by the
    /// series' length and the other by the overlap. It marks a lag down where few cycles fit.
    fn score(&self, lag: usize) -> f64 {
        let overlap = 1.0 - lag as f64 / self.products.len() as f64;
        (self.products[lag] / self.products[0] / overlap.sqrt()).clamp(0.0, 1.0)
    }

    /// How much correlations near `lag` may differ by chance. Noise is the share `1 - r` of the variance, so
    /// by Bartlett's formula it gives each a standard error of `(1 - r) / √n`, and a difference √2 times that.
    fn noise(&self, lag: usize) -> f64 {
        let error = (1.0 - self.correlations[lag]).max(0.0) / (self.products.len() as f64).sqrt();
        CHANCE_ERRORS * SQRT_2 * error + ROUNDING
    }

    /// Whether `period` is only `shorter` happening several times, and no better for it than chance allows.
    fn echoes(&self, period: Period, shorter: Period) -> bool {
        let times = (period.length as f64 / shorter.length as f64).round();
        let unit = period.length as f64 / times;
        let noise = self.noise(shorter.length);
        // `shorter` is known only to the nearest lag, or as well as the top of its hill is.
        let is_multiple = (unit - shorter.length as f64).abs() <= 0.5
            || (times > 1.0
                && self.correlations[unit.round() as usize] >= self.correlations[shorter.length] - noise);
        is_multiple && period.score <= shorter.score + noise
    }

    /// Whether `lag` tops its hill, give or take `slack`, after a dip at some shorter lag that is more than
    /// chance. Looking outwards rules most lags out at once.
    fn is_crest(&self, lag: usize, slack: f64) -> bool {
        let height = self.correlations[lag];
        let mut around = (1..=reach(lag)).flat_map(|distance| [lag - distance, lag + distance]);
        height - self.troughs[lag] > self.noise(lag)
            && around.all(|near| self.correlations[near] <= height + slack)
    }

    /// Noise moves the top of a broad hill, but hardly its flanks. So of the lags that are about as high as
    /// `crest`, this takes the one with the most correlation around it.
    fn centre(&self, crest: usize) -> usize {
        let (reach, lowest) = (reach(crest), self.correlations[crest] - self.noise(crest));
        let (first, last) = (crest - reach / 2, (crest + reach / 2).min(self.products.len() / 2));
        let (mut best, mut mass) = ((f64::MIN, crest), 0.0);
        for lag in first..=last {
            if self.correlations[lag] >= lowest && mass > best.0 {
                best = (mass, lag);
            }
            mass += self.correlations[lag + reach + 1] - self.correlations[lag - reach];
        }
        best.1
    }
}
