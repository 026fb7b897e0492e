//! Splitting a series into season, trend and the rest, and scoring what stands out.

use super::line::Line;
use super::numbers::{are_finite, mean, pack, quantile, real, reals, squares, variance};
use super::periods::periods;
use super::with_results;
use crate::error::{Error, Result};
use crate::functions::{Function, Naming, row};
use crate::types::Type::Dynamic as Series;
use crate::types::{Array, Dynamic, Value};

/// The score that a period needs before it is taken for the season: Kusto's default `seasonality_threshold`.
const SEASON_THRESHOLD: f64 = 0.6;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("series_seasonal", "The repeating part: the median of the points in each phase. A period of -1 is detected.").failing()
            .example("series_seasonal(dynamic([1, 8, 3, 6]), 2)", "[2.0,7.0,2.0,7.0]")
            .form(
                "(series: dynamic, period: long = -1, test_points: long = 0) -> dynamic",
                row(|series: Array, period: i64, test_points: i64| -> Result<_> {
                    let parts = Parts::of(series, period, "none", test_points, SEASON_THRESHOLD)?;
                    Ok(parts.map(|parts| Dynamic::reals(&parts.seasonal)))
                }),
            ),
        Function::new("series_outliers", "Scores each point by Tukey's test. Beyond 1.5 either way is an outlier, and gaps score 0.").failing()
            .naming(Naming::Argument)
            .example("series_outliers(dynamic([1, 2, 3, 4, 10]), 'tukey')", "[-0.5,0.0,0.0,0.0,3.0]")
            .form(
                "(series: dynamic, kind: string = 'ctukey', ignore_val?: real, min_percentile: real = 10, max_percentile: real = 90, test_points: long = 0) -> dynamic",
                row(outliers),
            ),
        with_results(
            Function::new(
                "series_decompose",
                "The columns `baseline`, `seasonal`, `trend` and `residual`. The trend is `avg`, `linefit` or `none`.",
            ).failing()
            .example(
                "print s = dynamic([1, 8, 3, 6]) | extend (b, season, trend, rest) = series_decompose(s, 2) | project rest",
                "[-1.0,1.0,1.0,-1.0]",
            ),
            "(series: dynamic, period: long = -1, trend: string = 'avg', test_points: long = 0, seasonality_threshold: real = 0.6) -> dynamic",
            &[("baseline", Series), ("seasonal", Series), ("trend", Series), ("residual", Series)],
            row(decompose),
        ),
        with_results(
            Function::new("series_decompose_forecast", "The baseline, learnt without the last `points` and carried on over them.").failing()
                .example("series_decompose_forecast(dynamic([2, 4, 6, 0, 0]), 2)", "[2.0,4.0,6.0,8.0,10.0]"),
            "(series: dynamic, points: long, period: long = -1, trend: string = 'linefit', seasonality_threshold: real = 0.6) -> dynamic",
            &[("baseline", Series)],
            row(|series: Array, points: i64, period: i64, trend: &str, threshold: f64| -> Result<_> {
                Ok(Parts::of(series, period, trend, points, threshold)?.map(|parts| Dynamic::reals(&parts.baseline)))
            }),
        ),
        with_results(
            Function::new(
                "series_decompose_anomalies",
                "The columns `ad_flag` (1 for a spike, -1 for a dip), `ad_score` and `baseline`, from the outliers of the residual.",
            ).failing()
            .example(
                "print s = dynamic([5, 6, 5, 4, 5, 60, 6, 5, 4, 6, 5]) | extend flags = series_decompose_anomalies(s) | project flags",
                "[0,0,0,0,0,1,0,0,0,0,0]",
            ),
            "(series: dynamic, threshold: real = 1.5, period: long = -1, trend: string = 'avg', test_points: long = 0, method: string = 'ctukey', seasonality_threshold: real = 0.6) -> dynamic",
            &[("ad_flag", Series), ("ad_score", Series), ("baseline", Series)],
            row(anomalies),
        ),
    ]
}

fn decompose(
    series: Array,
    period: i64,
    trend: &str,
    test_points: i64,
    threshold: f64,
) -> Result<Option<Dynamic>> {
    Ok(Parts::of(series, period, trend, test_points, threshold)?.map(|parts| {
        let residual = pack(
            parts.residual.iter().map(|&rest| if rest.is_nan() { Value::Null } else { Value::Real(rest) }),
        );
        let model = [parts.baseline, parts.seasonal, parts.trend].map(|part| Dynamic::reals(&part));
        Dynamic::array(model.into_iter().chain([residual]))
    }))
}

fn anomalies(
    series: Array,
    threshold: f64,
    period: i64,
    trend: &str,
    test_points: i64,
    method: &str,
    season_threshold: f64,
) -> Result<Option<Dynamic>> {
    let fences = Fences::new(method, 10.0, 90.0)?;
    Ok(Parts::of(series, period, trend, test_points, season_threshold)?.map(|parts| {
        // What is left of a perfect fit is rounding, and no anomaly.
        let rounding = 1e-12 * parts.baseline.iter().fold(0.0, |largest, height| height.abs().max(largest));
        let scores = fences.scores(&parts.residual, parts.learnt, rounding);
        let flag = |score: &f64| i64::from(*score > threshold) - i64::from(*score < -threshold);
        let flags: Vec<i64> = scores.iter().map(flag).collect();
        Dynamic::array([Dynamic::longs(&flags), Dynamic::reals(&scores), Dynamic::reals(&parts.baseline)])
    }))
}

fn outliers(
    series: Array,
    kind: &str,
    ignored: Option<f64>,
    low: f64,
    high: f64,
    test_points: i64,
) -> Result<Dynamic> {
    let fences = Fences::new(kind, low, high)?;
    let item = |item| real(item).filter(|item| Some(*item) != ignored).unwrap_or(f64::NAN);
    let items: Vec<f64> = series.iter().map(item).collect();
    Ok(Dynamic::reals(&fences.scores(&items, learnt(series, test_points)?, 0.0)))
}

/// How many points come before those that are held back.
fn learnt(series: Array, test_points: i64) -> Result<usize> {
    let held_back = usize::try_from(test_points)
        .map_err(|_| Error::execution("the number of points to hold back cannot be negative"))?;
    Ok(series.len().saturating_sub(held_back))
}

struct Parts {
    learnt: usize,
    seasonal: Vec<f64>,
    trend: Vec<f64>,
    baseline: Vec<f64>,
    residual: Vec<f64>,
}

impl Parts {
    /// `None` if there are no points to learn from, or a gap among them.
    fn of(
        series: Array,
        period: i64,
        trend: &str,
        test_points: i64,
        threshold: f64,
    ) -> Result<Option<Parts>> {
        let fit_trend: fn(&[f64], usize) -> Vec<f64> = match trend {
            "avg" => |known, length| vec![mean(known); length],
            "linefit" => |known, length| Line::through(known).heights().take(length).collect(),
            "none" => |_, length| vec![0.0; length],
            _ => {
                return Err(Error::execution(format!("the trend cannot be `{trend}`"))
                    .hint("use 'avg', 'linefit' or 'none'"));
            }
        };
        let (items, learnt) = (reals(series), learnt(series, test_points)?);
        let known = &items[..learnt];
        if known.is_empty() || !are_finite(known) {
            return Ok(None);
        }
        let period = match period {
            -1 => periods(known).first().filter(|best| best.score >= threshold).map_or(0, |best| best.length),
            given => usize::try_from(given).unwrap_or(0),
        };
        let seasonal = season(known, period, items.len());
        let trend = fit_trend(&minus(known, &seasonal), items.len());
        let baseline: Vec<f64> = seasonal.iter().zip(&trend).map(|(season, trend)| season + trend).collect();
        Ok(Some(Parts { learnt, residual: minus(&items, &baseline), seasonal, trend, baseline }))
    }
}

fn minus(left: &[f64], right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(a, b)| a - b).collect()
}

/// Each phase's median, repeated to `length`. A phase with no known point, like a period of 0, gives zeros.
fn season(known: &[f64], period: usize, length: usize) -> Vec<f64> {
    let (mut season, mut phase) = (vec![0.0; length], Vec::new());
    for first in 0..period.min(known.len()) {
        phase.clear();
        phase.extend(known[first..].iter().step_by(period));
        let median = quantile(&mut phase, 0.5);
        season[first..].iter_mut().step_by(period).for_each(|point| *point = median);
    }
    season
}

/// Tukey's test: a point scores its distance outside a range of quantiles, in widths of that range.
struct Fences {
    low: f64,
    high: f64,
}

impl Fences {
    fn new(kind: &str, low_percentile: f64, high_percentile: f64) -> Result<Fences> {
        match kind {
            "tukey" => Ok(Fences { low: 0.25, high: 0.75 }),
            "ctukey"
                if 2.0 <= low_percentile && low_percentile < high_percentile && high_percentile <= 98.0 =>
            {
                Ok(Fences { low: low_percentile / 100.0, high: high_percentile / 100.0 })
            }
            "ctukey" => {
                Err(Error::execution("the percentiles must be from 2 to 98, with the lower one first"))
            }
            _ => Err(Error::execution(format!("the outlier test cannot be `{kind}`"))
                .hint("use 'ctukey' or 'tukey'")),
        }
    }

    /// The factors for scores below and above the range. They make 1.5 mean for normally distributed data
    /// what it means with quartiles: a point at Tukey's fence, 1.5 interquartile ranges beyond a quartile.
    fn weights(&self) -> [f64; 2] {
        if (self.low, self.high) == (0.25, 0.75) {
            return [1.0; 2];
        }
        let [low, high, quartile] = [self.low, self.high, 0.75].map(normal_quantile);
        let fence = quartile + 1.5 * (2.0 * quartile);
        [fence + low, fence - high].map(|gap| 1.5 * (high - low) / gap)
    }

    /// The range comes from the first `learnt` items. NaN scores 0, as does a distance within `rounding`.
    fn scores(&self, items: &[f64], learnt: usize, rounding: f64) -> Vec<f64> {
        let finite =
            |items: &[f64]| items.iter().copied().filter(|item| item.is_finite()).collect::<Vec<_>>();
        let mut known = finite(&items[..learnt]);
        if known.is_empty() {
            return vec![0.0; items.len()];
        }
        let (low, high) = (quantile(&mut known, self.low), quantile(&mut known, self.high));
        let mut width = high - low;
        if width <= rounding {
            // Nearly all points are alike, as rare events' counts are. Take the width that their spread implies.
            let all = finite(items);
            let deviation = variance(squares(&all), all.len()).sqrt();
            width = deviation * (normal_quantile(self.high) - normal_quantile(self.low));
        }
        let [below, above] = self.weights();
        let score = |&item: &f64| match item {
            _ if item > high + rounding => (item - high) / width * above,
            _ if item < low - rounding => (item - low) / width * below,
            _ => 0.0,
        };
        items.iter().map(score).collect()
    }
}

/// By Newton's method, which from 0 settles within these steps for shares from 0.02 to 0.98.
fn normal_quantile(share: f64) -> f64 {
    use std::f64::consts::{SQRT_2, TAU};
    (0..10)
        .fold(0.0, |z: f64, _| z - (libm::erfc(-z / SQRT_2) / 2.0 - share) * TAU.sqrt() * (z * z / 2.0).exp())
}
