//! Series reduced to a few numbers: totals, statistics and similarity.

use super::elementwise::pairs;
use super::numbers::{are_finite, finite, mean, real, reals, squares, variance};
use super::with_results;
use crate::functions::{Function, row};
use crate::types::{Array, Dynamic, Type, Value};

const STATISTICS: [(&str, Type); 7] = [
    ("min", Type::Real),
    ("min_idx", Type::Long),
    ("max", Type::Real),
    ("max_idx", Type::Long),
    ("avg", Type::Real),
    ("stdev", Type::Real),
    ("variance", Type::Real),
];

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("series_sum", "The sum of the items, or null if one is not a number.")
            .alias("array_sum")
            .example("series_sum(dynamic([2, 0.5, 4]))", "6.5")
            .form(
                "(series: dynamic) -> real",
                row(|series: Array| series.iter().try_fold(0.0, |sum, item| Some(sum + real(item)?))),
            ),
        Function::new("series_product", "The product of the items, or null if one is not a number.")
            .example("series_product(dynamic([3, 0.5, 4]))", "6.0")
            .form(
                "(series: dynamic) -> real",
                row(|series: Array| series.iter().map(real).product::<Option<f64>>()),
            ),
        Function::new("series_magnitude", "The length of a series as a vector.")
            .example("series_magnitude(dynamic([5, 12]))", "13.0")
            .form(
                "(series: dynamic) -> real",
                row(|series: Array| {
                    Some(Products::of(Value::Array(series), Value::Array(series))?.across.sqrt())
                }),
            ),
        Function::new(
            "series_dot_product",
            "The sum of the products of the items that are numbers in both series.",
        )
        .example("series_dot_product(dynamic([2, 3, 9]), dynamic([10, 1]))", "23.0")
        .form(
            "(left: dynamic|long|real, right: dynamic|long|real) -> real",
            row(|left: Value, right: Value| Some(Products::of(left, right)?.across)),
        ),
        Function::new(
            "series_cosine_similarity",
            "The cosine of the angle between two vectors, whose magnitudes may be given.",
        )
        .example("series_cosine_similarity(dynamic([3, 4]), dynamic([1, 0]))", "0.6")
        .form(
            "(left: dynamic, right: dynamic, left_magnitude?: real, right_magnitude?: real) -> real",
            row(cosine),
        ),
        Function::new(
            "series_pearson_correlation",
            "How nearly two series of one length lie on a line, from -1 to 1.",
        )
        .example("round(series_pearson_correlation(dynamic([1, 2, 3]), dynamic([1, 3, 2])), 6)", "0.5")
        .form("(left: dynamic, right: dynamic) -> real", row(correlation)),
        with_results(
            Function::new(
                "series_stats",
                "Seven columns: `min`, `min_idx`, `max`, `max_idx`, `avg`, `stdev` and `variance`.",
            )
            .example(
                "print s = dynamic([4, 9, 2]) | extend series_stats(s) | project series_stats_s_max_idx",
                "1",
            ),
            "(series: dynamic, ignore_nonfinite: bool = false) -> dynamic",
            &STATISTICS,
            row(|series: Array, skips: bool| {
                Some(Dynamic::array(&statistics(series, skips)?[..STATISTICS.len()]))
            }),
        ),
        Function::new(
            "series_stats_dynamic",
            "The results of `series_stats` as a bag, with `sum` and `len`.",
        )
        .example("series_stats_dynamic(dynamic([4, null, 2]), true).avg", "3.0")
        .form(
            "(series: dynamic, ignore_nonfinite: bool = false) -> dynamic",
            row(|series: Array, skips: bool| {
                let names = STATISTICS.iter().map(|(name, _)| *name).chain(["sum", "len"]);
                Some(Dynamic::bag(names.zip(statistics(series, skips)?)))
            }),
        ),
    ]
}

/// Sums of products, over the places where both series hold a number.
#[derive(Default)]
struct Products {
    across: f64,
    left: f64,
    right: f64,
}

impl Products {
    fn of(left: Value, right: Value) -> Option<Products> {
        if [left, right].iter().any(|side| side.as_array().is_some_and(Array::is_empty)) {
            return None;
        }
        Some(Products::sum(pairs(left, right)?.filter_map(|(a, b)| real(a).zip(real(b)))))
    }

    fn sum(pairs: impl Iterator<Item = (f64, f64)>) -> Products {
        pairs.fold(Products::default(), |sums, (a, b)| Products {
            across: sums.across + a * b,
            left: sums.left + a * a,
            right: sums.right + b * b,
        })
    }

    fn cosine(&self, left_magnitude: Option<f64>, right_magnitude: Option<f64>) -> f64 {
        self.across
            / (left_magnitude.unwrap_or(self.left.sqrt()) * right_magnitude.unwrap_or(self.right.sqrt()))
    }
}

fn cosine(
    left: Array,
    right: Array,
    left_magnitude: Option<f64>,
    right_magnitude: Option<f64>,
) -> Option<f64> {
    Some(Products::of(Value::Array(left), Value::Array(right))?.cosine(left_magnitude, right_magnitude))
}

fn correlation(left: Array, right: Array) -> Option<f64> {
    if left.len() != right.len() || left.is_empty() {
        return None;
    }
    let (left, right) = (finite(left)?, finite(right)?);
    let (left_mean, right_mean) = (mean(&left), mean(&right));
    Some(
        Products::sum(left.iter().zip(&right).map(|(a, b)| (a - left_mean, b - right_mean)))
            .cosine(None, None),
    )
}

/// [`STATISTICS`], then the sum and the length.
fn statistics(series: Array, skips_gaps: bool) -> Option<[Value<'static>; 9]> {
    let mut items = reals(series);
    if !skips_gaps && !are_finite(&items) {
        return None;
    }
    let present = || items.iter().copied().zip(0..).filter(|(item, _)| item.is_finite());
    let (min, min_index) = present().reduce(|best, next| if next.0 < best.0 { next } else { best })?;
    let (max, max_index) = present().reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    items.retain(|item| item.is_finite());
    let variance = variance(squares(&items), items.len());
    Some([
        Value::Real(min),
        Value::Long(min_index),
        Value::Real(max),
        Value::Long(max_index),
        Value::Real(mean(&items)),
        Value::Real(variance.sqrt()),
        Value::Real(variance),
        Value::Real(items.iter().sum()),
        Value::Long(series.len() as i64),
    ])
}
