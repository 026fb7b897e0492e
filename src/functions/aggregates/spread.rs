//! Variance, standard deviation and covariance, by Welford's updates, which large values do not upset.

use std::convert::identity;

use super::fold::{State, fold, fold_numbers};
use crate::functions::vector::numbers;
use crate::functions::{Body, Function, prepare};
use crate::types::{Column, ColumnBuilder, Field, Type};

use Divisor::{Population, Sample};

pub fn functions() -> Vec<Function> {
    let one = "(value: real|timespan|datetime) -> real";
    let one_if = "(value: real|timespan|datetime, when condition: bool) -> real";
    let two = "(x: real|timespan|datetime, y: real|timespan|datetime) -> real";
    let two_if = "(x: real|timespan|datetime, y: real|timespan|datetime, when condition: bool) -> real";
    let paired = |name, about, signature, divisor| {
        Function::aggregate(name, about).form(signature, covariance(name, divisor))
    };
    vec![
        Function::aggregate(
            "variance",
            "The variance of a sample, ignoring nulls. Fewer than two values give 0.",
        )
        .example("datatable(ms: long)[2, 4, 9] | summarize variance(ms)", "13.0")
        .form(one, spread(Sample, identity)),
        Function::aggregate("varianceif", "`variance` over the rows that meet a condition.")
            .example("datatable(ms: long)[2, 4, 9] | summarize varianceif(ms, ms < 9)", "2.0")
            .form(one_if, spread(Sample, identity)),
        Function::aggregate("variancep", "The variance of a whole population, ignoring nulls.")
            .example("datatable(ms: long)[2, 8] | summarize variancep(ms)", "9.0")
            .form(one, spread(Population, identity)),
        Function::aggregate("variancepif", "`variancep` over the rows that meet a condition.")
            .example("datatable(ms: long)[2, 4, 9] | summarize variancepif(ms, ms < 9)", "1.0")
            .form(one_if, spread(Population, identity)),
        Function::aggregate(
            "stdev",
            "The standard deviation of a sample, ignoring nulls. Fewer than two values give 0.",
        )
        .example("datatable(ms: long)[10, 20, 30] | summarize stdev(ms)", "10.0")
        .form(one, spread(Sample, f64::sqrt)),
        Function::aggregate("stdevif", "`stdev` over the rows that meet a condition.")
            .example("datatable(ms: long)[1, 3, 5, 900] | summarize stdevif(ms, ms < 10)", "2.0")
            .form(one_if, spread(Sample, f64::sqrt)),
        Function::aggregate("stdevp", "The standard deviation of a whole population, ignoring nulls.")
            .example("datatable(ms: long)[2, 8] | summarize stdevp(ms)", "3.0")
            .form(one, spread(Population, f64::sqrt)),
        paired("covariance", "The covariance of a sample, over the rows that have both values.", two, Sample)
            .example("range n from 1 to 3 step 1 | summarize covariance(n, -4 * n)", "-4.0"),
        paired("covarianceif", "`covariance` over the rows that meet a condition.", two_if, Sample)
            .example("range n from 1 to 3 step 1 | summarize covarianceif(n, 4 * n, n > 1)", "2.0"),
        paired("covariancep", "The covariance of a whole population.", two, Population)
            .example("range n from 1 to 3 step 1 | summarize covariancep(n, 3 * n)", "2.0"),
        paired("covariancepif", "`covariancep` over the rows that meet a condition.", two_if, Population)
            .example("range n from 1 to 3 step 1 | summarize covariancepif(n, 4 * n, n > 1)", "1.0"),
    ]
}

#[derive(Clone, Copy)]
enum Divisor {
    Sample,
    Population,
}

#[derive(Clone)]
struct Moments {
    count: f64,
    means: (f64, f64),
    /// The sum of the products of the deviations from the means.
    products: f64,
    divisor: Divisor,
    present: fn(f64) -> f64,
}

impl Moments {
    fn new(divisor: Divisor, present: fn(f64) -> f64) -> Moments {
        Moments { count: 0.0, means: (0.0, 0.0), products: 0.0, divisor, present }
    }

    #[inline]
    fn add(&mut self, count: f64, (x, y): (f64, f64), products: f64) {
        let (dx, dy, share) = (x - self.means.0, y - self.means.1, count / (self.count + count));
        self.products += products + self.count * share * dx * dy;
        self.means = (self.means.0 + dx * share, self.means.1 + dy * share);
        self.count += count;
    }
}

impl State for Moments {
    fn merge(&mut self, later: Moments) {
        if later.count > 0.0 {
            self.add(later.count, later.means, later.products);
        }
    }

    fn finish(self, out: &mut ColumnBuilder) {
        let divisor = match self.divisor {
            Sample => self.count - 1.0,
            Population => self.count,
        };
        out.push((self.present)(self.products / divisor.max(1.0)));
    }
}

fn spread(divisor: Divisor, present: fn(f64) -> f64) -> Body {
    prepare(move |call| {
        call.convert(0, Type::Real);
        Ok(fold_numbers(Moments::new(divisor, present), |moments, x: f64| moments.add(1.0, (x, x), 0.0)))
    })
}

fn covariance(name: &'static str, divisor: Divisor) -> Body {
    prepare(move |call| {
        call.convert(0, Type::Real);
        call.convert(1, Type::Real);
        call.outputs = vec![Field::new(format!("{name}_{}_{}", call.name(0), call.name(1)), Type::Real)];
        Ok(fold(
            Moments::new(divisor, identity),
            |states: &mut [Moments], groups: &[u32], arguments: &[Column]| {
                let (xs, ys) = (numbers::<f64>(&arguments[0])?, numbers::<f64>(&arguments[1])?);
                for (&group, pair) in groups.iter().zip(xs.iter().zip(&ys)) {
                    if let (Some(&x), Some(&y)) = pair {
                        states[group as usize].add(1.0, (x, y), 0.0);
                    }
                }
                Ok(())
            },
        ))
    })
}
