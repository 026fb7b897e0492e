//! Least-squares fits: a line, two lines, and a polynomial.

use super::line::{Line, Quality};
use super::numbers::{dot, finite, mean, squares};
use super::with_results;
use crate::error::{Error, Result};
use crate::functions::{Function, row};
use crate::types::Type::{Dynamic as Series, Long, Real};
use crate::types::{Array, Dynamic, Type};

const HIGHEST_DEGREE: usize = 100;

const LINE: [(&str, Type); 6] = [
    ("rsquare", Real),
    ("slope", Real),
    ("variance", Real),
    ("rvariance", Real),
    ("interception", Real),
    ("line_fit", Series),
];

const TWO_LINES: [(&str, Type); 15] = [
    ("rsquare", Real),
    ("split_idx", Long),
    ("variance", Real),
    ("rvariance", Real),
    ("line_fit", Series),
    ("right_rsquare", Real),
    ("right_slope", Real),
    ("right_interception", Real),
    ("right_variance", Real),
    ("right_rvariance", Real),
    ("left_rsquare", Real),
    ("left_slope", Real),
    ("left_interception", Real),
    ("left_variance", Real),
    ("left_rvariance", Real),
];

const POLYNOMIAL: [(&str, Type); 5] = [
    ("rsquare", Real),
    ("coefficients", Series),
    ("variance", Real),
    ("rvariance", Real),
    ("poly_fit", Series),
];

pub fn functions() -> Vec<Function> {
    vec![
        with_results(
            Function::new(
                "series_fit_line",
                "The best line, as `rsquare`, `slope`, `variance`, `rvariance`, `interception` and `line_fit`. The first point is at x = 1.",
            )
            .example("print s = dynamic([3, 5, 7]) | extend (r2, slope) = series_fit_line(s) | project slope", "2.0"),
            "(series: dynamic) -> dynamic",
            &LINE,
            row(|series: Array| one_line(series).map(Dynamic::array)),
        ),
        Function::new("series_fit_line_dynamic", "The results of `series_fit_line` as a bag.")
            .example("series_fit_line_dynamic(dynamic([3, 5, 7])).interception", "1.0")
            .form(
                "(series: dynamic) -> dynamic",
                row(|series: Array| Some(Dynamic::bag(LINE.iter().map(|(name, _)| name).zip(one_line(series)?)))),
            ),
        with_results(
            Function::new(
                "series_fit_2lines",
                "The best two lines, as `rsquare`, `split_idx` (where the second begins), `variance`, `rvariance`, `line_fit`, and five columns for each side.",
            )
            .example("print s = dynamic([1, 2, 3, 9, 9]) | extend (r2, split) = series_fit_2lines(s) | project split", "3"),
            "(series: dynamic) -> dynamic",
            &TWO_LINES,
            row(|series: Array| {
                let (overall, sides) = two_lines(series)?;
                let sides = sides.into_iter().flat_map(side).map(|(_, value)| Dynamic::new(value));
                Some(Dynamic::array(overall.into_iter().chain(sides)))
            }),
        ),
        Function::new("series_fit_2lines_dynamic", "The results of `series_fit_2lines` as a bag, with a bag each for `left` and `right`.")
            .example("series_fit_2lines_dynamic(dynamic([1, 2, 3, 9, 9])).right.interception", "9.0")
            .form(
                "(series: dynamic) -> dynamic",
                row(|series: Array| {
                    let (overall, sides) = two_lines(series)?;
                    let sides = ["right", "left"].into_iter().zip(sides.map(|line| Dynamic::bag(side(line))));
                    Some(Dynamic::bag(TWO_LINES.iter().map(|(name, _)| *name).zip(overall).chain(sides)))
                }),
            ),
        with_results(
            Function::new(
                "series_fit_poly",
                "The best polynomial, as `rsquare`, `coefficients` (highest power first), `variance`, `rvariance` and `poly_fit`.",
            ).failing()
            .example(
                "print s = dynamic([3, 12, 27]) | extend (r2, c) = series_fit_poly(s, dynamic(null), 2) | project round(toreal(c[0]), 6)",
                "3.0",
            ),
            "(y: dynamic, x?: dynamic, degree: long = 1) -> dynamic",
            &POLYNOMIAL,
            row(polynomial),
        ),
    ]
}

fn points(series: Array) -> Option<Vec<f64>> {
    finite(series).filter(|items| !items.is_empty())
}

fn one_line(series: Array) -> Option<impl Iterator<Item = Dynamic> + use<>> {
    let line = Line::through(&points(series)?);
    let quality = line.quality();
    let numbers =
        [quality.rsquare(), line.slope(), quality.variance(), quality.rvariance(), line.interception()];
    let heights: Vec<f64> = line.heights().take(series.len()).collect();
    Some(numbers.into_iter().map(Dynamic::new).chain([Dynamic::reals(&heights)]))
}

/// The results for the whole series, then the right line and the left. Each line has at least two points.
fn two_lines(series: Array) -> Option<([Dynamic; 5], [Line; 2])> {
    let items = points(series)?;
    let count = items.len();
    // A line leaves the same residue whichever end it is built from.
    let residues = |line: &mut Line, item: &f64| {
        *line = line.with(*item);
        Some(line.quality().residue)
    };
    let heads: Vec<f64> = items.iter().scan(Line::default(), residues).collect();
    let tails: Vec<f64> = items.iter().rev().scan(Line::default(), residues).collect();
    let squares = squares(&items);
    // The first of equals wins, whatever rounding says.
    let splits = (2..count - 1).map(|split| (split, heads[split - 1] + tails[count - split - 1]));
    let (split, residue) =
        splits.reduce(|best, next| if next.1 < best.1 - 1e-13 * squares { next } else { best })?;

    let (left, right) = (Line::through(&items[..split]), Line::through(&items[split..]));
    let heights: Vec<f64> = left.heights().take(split).chain(right.heights()).take(count).collect();
    let quality = Quality { count, squares, residue };
    let overall = [
        Dynamic::new(quality.rsquare()),
        Dynamic::new(split as i64),
        Dynamic::new(quality.variance()),
        Dynamic::new(quality.rvariance()),
        Dynamic::reals(&heights),
    ];
    Some((overall, [right, left]))
}

fn side(line: Line) -> [(&'static str, f64); 5] {
    let quality = line.quality();
    [
        ("rsquare", quality.rsquare()),
        ("slope", line.slope()),
        ("interception", line.interception()),
        ("variance", quality.variance()),
        ("rvariance", quality.rvariance()),
    ]
}

fn polynomial(y: Array, x: Option<Array>, degree: i64) -> Result<Option<Dynamic>> {
    let degree =
        usize::try_from(degree).ok().filter(|degree| *degree <= HIGHEST_DEGREE).ok_or_else(|| {
            Error::execution(format!("the degree of `series_fit_poly` must be from 0 to {HIGHEST_DEGREE}"))
        })?;
    let x = x.map_or_else(|| Some((1..=y.len()).map(|x| x as f64).collect()), finite);
    let Some((x, y)) = x.zip(points(y)).filter(|(x, y)| x.len() == y.len()) else { return Ok(None) };
    let Polynomial { heights, mut coefficients } = Polynomial::fit(&x, &y, degree);
    coefficients.reverse();
    let residue = y.iter().zip(&heights).map(|(y, height)| (y - height).powi(2)).sum();
    let quality = Quality { count: y.len(), squares: squares(&y), residue };
    Ok(Some(Dynamic::array([
        Dynamic::new(quality.rsquare()),
        Dynamic::reals(&coefficients),
        Dynamic::new(quality.variance()),
        Dynamic::new(quality.rvariance()),
        Dynamic::reals(&heights),
    ])))
}

#[derive(Clone)]
struct Polynomial {
    /// Its value at each x.
    heights: Vec<f64>,
    /// Lowest power first.
    coefficients: Vec<f64>,
}

impl Polynomial {
    /// Forsythe's method: projects `y` on polynomials that are orthogonal over `x`, each made from the two
    /// before it. It needs no matrix, and stays accurate where powers of x are nearly parallel.
    fn fit(x: &[f64], y: &[f64], degree: usize) -> Polynomial {
        let centre = mean(x);
        let x: Vec<f64> = x.iter().map(|x| x - centre).collect();
        let negligible = 1e-10 * x.iter().fold(0.0, |widest, x| x.abs().max(widest));
        let zero = Polynomial { heights: vec![0.0; x.len()], coefficients: vec![0.0; degree + 1] };
        let (mut fit, mut previous, mut basis) = (zero.clone(), zero.clone(), zero);
        let level = (x.len() as f64).sqrt().recip();
        basis.heights.fill(level);
        basis.coefficients[0] = level;
        for _ in 0..=degree {
            let unexplained =
                y.iter().zip(&fit.heights).zip(&basis.heights).map(|((y, fit), basis)| (y - fit) * basis);
            fit.add(unexplained.sum(), &basis);

            let mut next = basis.times(&x, centre);
            next.add(-dot(&next.heights, &basis.heights), &basis);
            next.add(-dot(&next.heights, &previous.heights), &previous);
            let norm = dot(&next.heights, &next.heights).sqrt();
            // There are too few distinct x for a higher power.
            if norm <= negligible {
                break;
            }
            next.heights.iter_mut().chain(&mut next.coefficients).for_each(|number| *number /= norm);
            previous = std::mem::replace(&mut basis, next);
        }
        fit
    }

    fn add(&mut self, factor: f64, other: &Polynomial) {
        let ours = self.heights.iter_mut().chain(&mut self.coefficients);
        ours.zip(other.heights.iter().chain(&other.coefficients))
            .for_each(|(ours, theirs)| *ours += factor * theirs);
    }

    /// Multiplies by (x - `centre`), whose values are `offsets`.
    fn times(&self, offsets: &[f64], centre: f64) -> Polynomial {
        let raised = [0.0].iter().chain(&self.coefficients);
        Polynomial {
            heights: self.heights.iter().zip(offsets).map(|(height, offset)| height * offset).collect(),
            coefficients: raised.zip(&self.coefficients).map(|(raised, own)| raised - centre * own).collect(),
        }
    }
}
