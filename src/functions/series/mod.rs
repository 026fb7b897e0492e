//! Functions of series: dynamic arrays of numbers, as `make-series` builds them.

pub mod anomalies;
pub mod elementwise;
pub mod fills;
pub mod filters;
pub mod fits;
mod fourier;
mod line;
mod numbers;
pub mod periods;
mod significance;
pub mod summaries;

use super::{Body, Function, prepare};
use crate::types::{Field, Type};

/// A function with several results, which Kusto names after the function, the series and the result.
/// `body` returns them as one array, unless there is only one.
fn with_results(
    function: Function,
    signature: &'static str,
    results: &'static [(&'static str, Type)],
    body: Body,
) -> Function {
    let name = function.name;
    let named = prepare(move |call| {
        let field =
            |&(result, ty): &(&str, Type)| Field::new(format!("{name}_{}_{result}", call.name(0)), ty);
        call.outputs = results.iter().map(field).collect();
        Ok(body.clone())
    });
    function.form(signature, named)
}
