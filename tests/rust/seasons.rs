//! How often a season is found in seeded noise, with and without one planted in it.

use std::f64::consts::TAU;

use kqlite::parser::ast::StoreMode;
use kqlite::runtime::Control;
use kqlite::types::{Batch, Column, Dynamic, Schema, Table, Type};

use crate::support;

/// Poisson noise has its mean.
#[derive(Clone, Copy, Debug)]
enum Noise {
    White,
    Poisson(f64),
}

impl Noise {
    fn sample(self, random: &mut fastrand::Rng) -> f64 {
        let mut uniform = || 1.0 - random.f64();
        match self {
            Noise::White => (-2.0 * uniform().ln()).sqrt() * (TAU * uniform()).cos(),
            Noise::Poisson(mean) => {
                let arrivals = std::iter::successors(Some(-uniform().ln()), |at| Some(at - uniform().ln()));
                arrivals.take_while(|at| *at < mean).count() as f64
            }
        }
    }

    /// A standard deviation, or one event if that is more.
    fn unit(self) -> f64 {
        match self {
            Noise::White => 1.0,
            Noise::Poisson(mean) => mean.sqrt().max(1.0),
        }
    }
}

/// How many of the series `y` meet `condition`.
fn count(series: &[Vec<f64>], condition: &str) -> usize {
    let column = Column::from_values(Type::Dynamic, series.iter().map(|items| Dynamic::reals(items)));
    let table = Table::new(Schema::of(&[("y", Type::Dynamic)]), vec![Batch::new(vec![column], series.len())]);
    let (session, control) = (support::session(), Control::default());
    session
        .ingest(
            "T",
            std::sync::Arc::new(table),
            false,
            StoreMode::Set,
            kqlite::session::Request { control: &control, environment: None },
        )
        .unwrap();
    let query = format!(
        "T | extend (flags, score, baseline) = series_decompose_anomalies(y) | where {condition} | project 1"
    );
    support::last(&session, &query, &control).unwrap().row_count()
}

const HAS_SEASON: &str = "series_stats_dynamic(baseline).min < toreal(series_stats_dynamic(baseline).max)";

/// With `--nocapture` it prints the rates.
#[test]
fn fewer_than_one_noisy_series_in_a_hundred_has_a_season() {
    let noises = [Noise::White, Noise::Poisson(0.05), Noise::Poisson(0.5), Noise::Poisson(5.0)];
    let mut random = fastrand::Rng::with_seed(1);
    // How many bursts, of how many points, and how high in the noise's units.
    for (bursts, width, height) in
        [(0, 1, 0.0), (1, 3, 10.0), (2, 1, 10.0), (2, 3, 5.0), (2, 5, 10.0), (3, 1, 20.0)]
    {
        for (points, trials) in [(30, 2000), (60, 2000), (200, 400), (2000, 40)] {
            let noisy = |trial: usize| {
                let noise = noises[trial % noises.len()];
                let mut items: Vec<f64> = (0..points).map(|_| noise.sample(&mut random)).collect();
                for _ in 0..bursts {
                    let start = random.usize(..=points - width);
                    items[start..start + width].iter_mut().for_each(|item| *item += height * noise.unit());
                }
                items
            };
            let found = count(&(0..trials).map(noisy).collect::<Vec<_>>(), HAS_SEASON);
            let report = format!("{bursts} bursts of {width} in {points} points: {found} of {trials}");
            println!("{report}");
            assert!(found * 100 < trials, "{report}");
        }
    }
}

#[test]
fn two_equal_bursts_are_both_anomalies() {
    let mut random = fastrand::Rng::with_seed(2);
    let with_bursts = |_| {
        let burst = |at| if at == 30 || at == 80 { 60.0 } else { 0.0 };
        (0..120).map(|at| Noise::Poisson(3.0).sample(&mut random) + burst(at)).collect()
    };
    assert_eq!(count(&(0..50).map(with_bursts).collect::<Vec<_>>(), "flags[30] == 1 and flags[80] == 1"), 50);
}

#[test]
fn planted_seasons_are_found() {
    // Each takes the part of its cycle that has passed.
    let shapes: [fn(f64) -> f64; 5] = [
        |part| 4.0 * (TAU * part).sin(),
        |part| 10.0 * part,
        |part| if part < 0.375 { 7.0 } else { 0.0 },
        |part| if part < 0.375 { 0.0 } else { 50.0 },
        |part| if part == 0.0 { 50.0 } else { 0.0 },
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for (period, cycles) in [(7, 5), (12, 4), (24, 3), (24, 14), (168, 4), (24, 83)] {
        for (number, shape) in shapes.iter().enumerate() {
            let seasonal = |trial: usize| {
                let noise = [Noise::White, Noise::Poisson(1.0)][trial % 2];
                let first = random.usize(..period);
                let parts = (first..first + period * cycles).map(|at| (at % period) as f64 / period as f64);
                parts.map(|part| shape(part) + noise.sample(&mut random)).collect()
            };
            let found = count(&(0..40).map(seasonal).collect::<Vec<_>>(), HAS_SEASON);
            let report = format!("shape {number}, {cycles} cycles of {period}: {found} of 40");
            println!("{report}");
            assert!(found >= 38, "{report}");
        }
    }
}
