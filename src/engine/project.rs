//! `project`, `extend` and every other operator that computes columns row by row.

use std::sync::Arc;

use super::{evaluate, row_wise, upstream};
use crate::error::Result;
use crate::functions::paths::json_keys;
use crate::plan::{Expr, ExprKind, Plan};
use crate::runtime::Control;
use crate::source::{Bound, Demand};
use crate::stream::Stream;
use crate::types::{Batch, Column};

pub fn open<'a>(
    input: &'a Plan,
    columns: &'a [Expr],
    demand: &Demand,
    control: &'a Control,
) -> Result<Stream<'a>> {
    let wanted = demand.columns.clone();
    let columns: Vec<Expr> =
        columns.iter().enumerate().map(|(index, expr)| narrowed(expr, demand.keys.get(&index))).collect();
    let computed =
        || demand.read().map(|(index, _)| &columns[index]).filter(|expr| expr.as_column().is_none());
    let carried = demand.read().filter_map(|(index, keys)| Some((columns[index].as_column()?, keys)));
    let bound = |bound: &Bound| Some(Bound { column: columns[bound.column].as_column()?, ..bound.clone() });
    let upstream = Demand {
        bounds: demand.bounds.iter().filter_map(bound).collect(),
        limit: demand.limit,
        ..upstream(&input.schema, carried, computed())
    };
    let is_windowed = computed().any(|expr| expr.is_windowed);
    let limit = demand.limit.filter(|_| !is_windowed).unwrap_or(usize::MAX);
    row_wise(input, upstream, is_windowed, control, move |batch| {
        let batch = if limit < batch.rows() { batch.slice(0, limit) } else { batch };
        let column = |(expr, &wanted): (&Expr, &bool)| match wanted {
            true => evaluate(expr, &batch, control),
            false => Ok(Column::nulls(expr.ty, batch.rows())),
        };
        Ok(Batch::new(columns.iter().zip(&wanted).map(column).collect::<Result<_>>()?, batch.rows()))
    })
}

/// `parse_json` need build only the keys that are read.
fn narrowed(expr: &Expr, keys: Option<&Vec<Arc<str>>>) -> Expr {
    let (Some(keys), ExprKind::Call { name: name @ "parse_json", nature, origin, .. }) = (keys, &expr.kind)
    else {
        return expr.clone();
    };
    let kind =
        ExprKind::Call { name, kernel: json_keys(keys.clone()), nature: *nature, origin: origin.clone() };
    Expr::new(kind, expr.arguments.clone(), expr.ty)
}
