//! `where`.

use polars_arrow::bitmap::Bitmap;

use super::{evaluate, reading, row_wise, upstream};
use crate::error::Result;
use crate::plan::{Expr, Plan};
use crate::runtime::Control;
use crate::source::{Bound, Comparison, Demand};
use crate::stream::Stream;
use crate::types::Batch;

/// Each filter copies the bounds of those after it, so a long pipeline needs a limit to stay linear.
const MOST_BOUNDS: usize = 64;

pub fn open<'a>(
    input: &'a Plan,
    conditions: &'a [Expr],
    demand: &Demand,
    control: &'a Control,
) -> Result<Stream<'a>> {
    // `needed[i]` is what is still read once `i` conditions have been tested.
    let mut needed = vec![demand.columns.clone()];
    for condition in conditions.iter().rev() {
        needed.push(reading(needed[needed.len() - 1].clone(), [condition]));
    }
    needed.reverse();
    let bounds =
        conditions.iter().filter_map(bound).chain(demand.bounds.iter().cloned()).take(MOST_BOUNDS).collect();
    let upstream = Demand { bounds, ..upstream(&input.schema, demand.read(), conditions) };
    let is_windowed = conditions.iter().any(|condition| condition.is_windowed);
    row_wise(input, upstream, is_windowed, control, move |mut batch: Batch| {
        let mut passing: Option<Bitmap> = None;
        for (index, condition) in conditions.iter().enumerate() {
            let truth = evaluate(condition, &batch, control)?.truth();
            let passed = passing.take().map_or_else(|| truth.clone(), |passing| &passing & &truth);
            // While most rows pass, testing the others too costs less than moving them all.
            if index + 1 == conditions.len() || (!is_windowed && passed.set_bits() < batch.rows() / 4) {
                batch = batch.keeping(&needed[index + 1]).filter(&passed);
            } else {
                passing = Some(passed);
            }
        }
        Ok(batch)
    })
}

fn bound(condition: &Expr) -> Option<Bound> {
    let comparison = match condition.callee()? {
        "<" => Comparison::Less,
        "<=" => Comparison::LessOrEqual,
        "==" => Comparison::Equal,
        ">=" => Comparison::GreaterOrEqual,
        ">" => Comparison::Greater,
        _ => return None,
    };
    let (column, value, comparison) = match &condition.arguments[..] {
        [left, right] if left.as_constant().is_some() => (right, left.as_constant()?, comparison.mirrored()),
        [left, right] => (left, right.as_constant()?, comparison),
        _ => return None,
    };
    let is_ordered = !value.value().is_empty() && value.value().compare(value.value()).is_some();
    let excludes_missing = column.ty != crate::types::Type::String || comparison == Comparison::Equal;
    let is_usable =
        column.ty == value.ty() && column.ty != crate::types::Type::Dynamic && is_ordered && excludes_missing;
    is_usable.then_some(Bound { column: column.as_column()?, comparison, value: value.clone() })
}
