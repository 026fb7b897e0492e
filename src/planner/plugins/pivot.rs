//! `pivot`: one aggregation by the keys and the pivoted column together, whose results are then spread
//! out to columns. So its cost does not grow with the number of columns.

use std::slice;

use foldhash::HashSet;

use super::Invocation;
use crate::engine::Transform;
use crate::error::Result;
use crate::keys::{ABSENT, Groups};
use crate::parser::ast::{self, ExprKind};
use crate::plan::Plan;
use crate::planner::names::Namer;
use crate::planner::{Planner, Row};
use crate::runtime::Control;
use crate::types::{Batch, Column, Field, Provenance, Schema, Type};

pub(super) fn plan(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let input = invocation.input()?;
    let [pivoted, rest @ ..] = &invocation.call.arguments[..] else {
        return Err(invocation.misuse("needs a column"));
    };
    let written = |kind| ast::Named { names: Vec::new(), expr: ast::Expr { kind, span: pivoted.expr.span } };
    let count = ast::Call {
        name: ast::Name { text: "count".into(), span: pivoted.expr.span },
        arguments: Vec::new(),
    };
    let (aggregate, keys) = match rest {
        [first, keys @ ..] if planner.as_aggregate(&first.expr).is_some() => (first.clone(), keys),
        keys => (written(ExprKind::Call(count)), keys),
    };
    let mut by: Vec<ast::Named> = [pivoted].into_iter().chain(keys).cloned().collect();
    if let ([], ExprKind::Call(call)) = (keys, &aggregate.expr.kind) {
        let mut is_used = vec![false; input.schema.len()];
        for arguments in [slice::from_ref(pivoted), &call.arguments] {
            planner
                .operands(arguments, Row::of(input), &[])?
                .iter()
                .for_each(|it| it.expr.mark_columns(&mut is_used));
        }
        let unused = input.schema.names().zip(is_used).filter(|(_, is_used)| !is_used);
        by.extend(unused.map(|(name, _)| written(ExprKind::Name(name.into()))));
    }
    let of_nothing = planner.summarize(&input.take(0), slice::from_ref(&aggregate), &[])?;
    let of_nothing = planner.resolve_ingestion_time(&of_nothing)?;
    let [Field { ty, .. }] = of_nothing.schema[..] else {
        return Err(invocation.misuse("needs an aggregate with one result").at(aggregate.expr.span));
    };

    // Its columns are the pivoted value as text, the keys, and the aggregate.
    let grouped = planner.summarize(input, slice::from_ref(&aggregate), &by)?;
    let mut columns = grouped.columns();
    columns[0].1 = planner.cast(grouped.column(0), Type::String)?;
    let keys: Schema = grouped.schema[1..columns.len() - 1].iter().cloned().collect();
    let mut grouped = planner.resolve_ingestion_time(&grouped.project(columns))?;
    let values: Vec<String> = match &invocation.output {
        Some(output) => output.names().filter(|name| keys.position(name).is_none()).map(Into::into).collect(),
        None => {
            let table = planner.run(&grouped)?.filter(|table| table.row_count() > 0);
            let Some(table) = table else { return Ok(Plan::without_rows(keys).opened()) };
            let distinct: HashSet<&str> = table.cells(0).map(|value| value.as_str()).collect();
            let mut values: Vec<String> = distinct.into_iter().map(Into::into).collect();
            values.sort_unstable();
            grouped = Plan::scan(std::sync::Arc::new(table));
            values
        }
    };
    let mut namer = Namer::beside(&keys);
    let added = values
        .iter()
        .map(|value| Field::new(namer.unique(Some(value.as_str()).filter(|it| !it.is_empty())), ty))
        .map(|field| field.with_provenance(Provenance::Aggregate));
    let schema = keys.iter().cloned().chain(added).collect();
    let values = Column::from_values(Type::String, values);
    Ok(Transform::plan("pivot", schema, &[&grouped, &of_nothing], move |inputs, control| {
        rotate(&inputs[0], &inputs[1].columns()[0], &values, control)
    }))
}

/// A cell that no row reached holds `of_nothing`.
fn rotate(grouped: &Batch, of_nothing: &Column, values: &Column, control: &Control) -> Result<Batch> {
    let (all, count) = (grouped.columns(), grouped.rows());
    let (pivoted, keys, results) = (&all[..1], &all[1..all.len() - 1], &all[all.len() - 1]);
    let mut groups = Groups::new(&keys.iter().map(Column::ty).collect::<Vec<_>>());
    let row_of = groups.assign(keys, count);
    let mut names = Groups::new(&[Type::String]);
    names.assign(slice::from_ref(values), values.len());
    let column_of = names.into_index().find(pivoted, count);

    let rows = groups.len();
    control.ensure_room(rows.saturating_mul(values.len()).saturating_mul(12))?;
    let mut picks = vec![vec![count as u32; rows]; values.len()];
    for ((row, column), result) in row_of.into_iter().zip(column_of).zip(0..) {
        if column != ABSENT {
            picks[column as usize][row as usize] = result;
        }
    }
    let results = Column::concat(results.ty(), &[results.clone(), of_nothing.clone()]);
    let mut columns = groups.into_keys();
    columns.extend(picks.into_iter().map(|picks| results.take(&picks.into())));
    Ok(Batch::new(columns, rows))
}
