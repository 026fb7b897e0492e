//! Plants spikes, trends and periods in generated series, and finds them.

use kqlite::runtime::Control;
use serde_json::{Value as Json, json};

use crate::support;

/// The one row of `query`, over a series `y` of `points` values of `formula`, which may read `t` and `noise`.
/// The noise is even between -0.5 and 0.5, and the same on every run.
fn answer(points: usize, formula: &str, query: &str) -> Json {
    let kql = format!(
        "range t from 0 to {points} - 1 step 1 | extend noise = hash(t, 1000) / 1000.0 - 0.5
        | make-series y = max(toreal({formula})) on t step 1 | {query}"
    );
    let table = support::last(&support::session(), &kql, &Control::default()).unwrap();
    support::rows(&table).remove(0)
}

fn near(found: &Json, expected: f64, tolerance: f64) -> bool {
    (found.as_f64().unwrap() - expected).abs() <= tolerance
}

/// Each anomaly's position and direction.
fn anomalies(points: usize, formula: &str, arguments: &str) -> Vec<(usize, i64)> {
    let row =
        answer(points, formula, &format!("extend f = series_decompose_anomalies({arguments}) | project f"));
    let flags = row[0].as_array().unwrap().iter().map(|flag| flag.as_i64().unwrap());
    flags.enumerate().filter(|(_, flag)| *flag != 0).collect()
}

const WORKING_WEEK: &str = "iff(t / 24 % 7 < 5, 20, 8) + iff(t % 24 between (9 .. 17), 15, 0) + 2 * noise";
const DETECT: &str = "extend (p, s) = series_periods_detect(y, 0, 1000, 2) | project p, s";

#[test]
fn periods_are_found_through_noise_and_trend() {
    for period in [4, 7, 12, 24, 50, 100, 168] {
        let wave = format!("sin(2 * pi() * t / {period})");
        for shape in [wave.clone(), format!("{wave} + t / 20.0"), format!("iff(t % {period} == 0, 9, 0)")] {
            let row = answer(1000, &format!("{shape} + noise"), DETECT);
            // The top of a long, smooth wave is too flat to place exactly.
            assert!(
                near(&row[0][0], f64::from(period), f64::from(period / 100)) && near(&row[1][0], 0.85, 0.15),
                "{shape}: {row}"
            );
        }
    }
}

#[test]
fn spikes_have_a_period_even_if_it_is_not_whole() {
    // Three periods come nearer to a whole number than one does.
    assert_eq!(answer(200, "iff(t % 24.3 < 1, 50, 0) + noise", DETECT)[0], json!([73.0, 24.0]));
}

#[test]
fn a_week_and_a_day_are_both_found() {
    assert_eq!(answer(840, WORKING_WEEK, DETECT)[0], json!([168.0, 24.0]));
    let row =
        answer(840, WORKING_WEEK, "extend (p, s) = series_periods_validate(y, 168, 60, 3, 500) | project s");
    assert!(near(&row[0][0], 0.9, 0.05), "{row}");
    assert_eq!(row[0].as_array().unwrap()[1..], [0.0, 0.0, 0.0]);
}

#[test]
fn noise_lines_and_steps_have_no_season() {
    for formula in ["noise", "t * 0.1", "t + 50 * noise", "iff(t < 300, 0, 9) + noise", "7.1"] {
        let row = answer(600, formula, DETECT);
        assert!(near(&row[1][0], 0.0, 0.3), "{formula}: {row}");
    }
}

#[test]
fn spikes_are_found_inside_the_normal_range() {
    // A night as busy as a day, and a day as quiet as a night.
    let planted = format!("{WORKING_WEEK} + case(t == 195, 12, t == 540, -12, 0)");
    assert_eq!(anomalies(840, &planted, "y, 3"), [(195, 1), (540, -1)]);
    assert_eq!(anomalies(840, &planted, "y, 3, 0"), []);
    assert_eq!(
        anomalies(840, &format!("{planted} + t / 200.0"), "y, 3, -1, 'linefit'"),
        [(195, 1), (540, -1)]
    );
}

#[test]
fn a_rare_event_is_an_anomaly_and_rounding_is_not() {
    assert_eq!(anomalies(200, "iff(t == 77, 3, 0)", "y"), [(77, 1)]);
    assert_eq!(anomalies(200, "0.1 * t + 0.3", "y, 1.5, 0, 'linefit'"), []);
    assert_eq!(anomalies(200, "0.1 * (t % 10)", "y"), []);
}

#[test]
fn points_held_back_are_judged_by_the_rest() {
    let found = anomalies(100, "noise + iff(t >= 80, 5, 0)", "y, 1.5, 0, 'avg', 20");
    assert_eq!(found, (80..100).map(|t| (t, 1)).collect::<Vec<_>>());
}

#[test]
fn a_forecast_carries_the_season_on() {
    let known = "iff(t < 480, 10 * sin(2 * pi() * t / 24) + noise, 0.0)";
    let row = answer(504, known, "project f = series_decompose_forecast(y, 24) | project f[486], f[498]");
    assert!(near(&row[0], 10.0, 0.5) && near(&row[1], -10.0, 0.5), "{row}");
}

#[test]
fn a_change_of_trend_is_found_on_a_high_level() {
    let formula = "1e9 + iff(t < 700, 0.5 * t, 100.0 - 0.25 * t) + noise";
    let query = "project f = series_fit_2lines_dynamic(y) | project f.split_idx, f.left.slope, f.right.slope";
    let row = answer(1000, formula, query);
    assert!(row[0] == 700 && near(&row[1], 0.5, 1e-3) && near(&row[2], -0.25, 1e-3), "{row}");
}

#[test]
fn a_polynomial_is_recovered() {
    let query = "extend (r2, c) = series_fit_poly(y, t, 5) | project c";
    let row = answer(500, "1e-9 * pow(t, 5) - 0.002 * pow(t, 2) + 4", query);
    assert!(
        near(&row[0][0], 1e-9, 1e-15) && near(&row[0][3], -0.002, 1e-9) && near(&row[0][5], 4.0, 1e-6),
        "{row}"
    );
}

#[test]
fn a_very_long_filter_gives_the_same_sums() {
    let query = "project f = series_fir(y, repeat(1, 9000), false) | project f[10], f[8999]";
    let row = answer(9000, "t", query);
    assert!(near(&row[0], 55.0, 1e-5) && near(&row[1], 8999.0 * 4500.0, 1e-5), "{row}");
}
