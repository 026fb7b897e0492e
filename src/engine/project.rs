//! `project`, `extend` and every other operator that computes columns row by row.

use super::absent_keys::Bags;
use super::{evaluate, row_wise, upstream};
use crate::error::Result;
use crate::functions::Pushdown;
use crate::functions::paths::json_keys;
use crate::plan::{Call, Expr, Plan};
use crate::runtime::Control;
use crate::source::{Demand, Path, Predicate};
use crate::stream::Stream;
use crate::types::{Batch, Column, Type};

pub fn open<'a>(
    input: &'a Plan,
    columns: &'a [Expr],
    demand: &Demand,
    control: &'a Control,
) -> Result<Stream<'a>> {
    let wanted = demand.columns.clone();
    let columns: Vec<Expr> = columns
        .iter()
        .enumerate()
        .map(|(index, expr)| {
            demand.paths.get(&index).and_then(|paths| narrowed(expr, paths)).unwrap_or_else(|| expr.clone())
        })
        .collect();
    let computed =
        || demand.read().map(|(index, _)| &columns[index]).filter(|expr| expr.as_column().is_none());
    let carried = demand.read().filter_map(|(index, paths)| Some((columns[index].as_column()?, paths)));
    let lowered = |predicate: &Predicate| on_input(predicate, &columns[predicate.column]);
    let upstream = Demand {
        predicates: demand.predicates.iter().filter_map(lowered).collect(),
        alternatives: demand
            .alternatives
            .iter()
            .filter_map(|any| any.iter().map(lowered).collect())
            .collect(),
        limit: demand.limit,
        ..upstream(&input.schema, carried, computed())
    };
    let is_windowed = computed().any(|expr| expr.is_windowed);
    let bags = Bags::searched_by(computed());
    let limit = demand.limit.filter(|_| !is_windowed).unwrap_or(usize::MAX);
    row_wise(input, upstream, is_windowed, control, move |batch| {
        let batch = if limit < batch.rows() { batch.slice(0, limit) } else { batch };
        let keys = bags.keys_in(&batch);
        let column = |(expr, &wanted): (&Expr, &bool)| match wanted {
            true => evaluate(keys.simplified(expr).as_ref().unwrap_or(expr), &batch, control),
            false => Ok(Column::nulls(expr.ty, batch.rows())),
        };
        Ok(Batch::new(columns.iter().zip(&wanted).map(column).collect::<Result<_>>()?, batch.rows()))
    })
}

/// The same test of the input, where the tested column is `expr`.
pub(super) fn on_input(predicate: &Predicate, expr: &Expr) -> Option<Predicate> {
    let (column, steps) = expr.as_column_path()?;
    // Past a conversion, a path goes into the JSON in a text, and a search into the converted value's text.
    let is_same_value =
        predicate.path.is_empty() && (expr.ty == Type::String || !predicate.test.reads_text());
    let is_one_path = steps.is_empty() || is_same_value || expr.ty == Type::Dynamic;
    is_one_path.then(|| Predicate {
        column,
        path: [steps, &predicate.path].concat().into(),
        test: predicate.test.clone(),
    })
}

/// A call that parses JSON need build only the keys that are read.
fn narrowed(expr: &Expr, paths: &[Path]) -> Option<Expr> {
    let call = expr.as_call().filter(|_| matches!(expr.pushdown(), Some(Pushdown::JsonPaths)))?;
    let call = Call { kernel: json_keys(paths)?, ..call.clone() };
    Some(Expr::new(call.into(), expr.arguments.clone(), expr.ty))
}
