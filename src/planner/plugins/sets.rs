//! The plugins about what rows have in common: `basket` and `dcount_intersect`.

use std::sync::Arc;

use super::Invocation;
use crate::engine::{Basket, Transform};
use crate::error::Result;
use crate::functions::{Kernel, Nature, count_in_every_sketch};
use crate::parser::ast;
use crate::plan::{Call, Expr, Plan};
use crate::planner::build::overlay;
use crate::planner::names::Namer;
use crate::planner::{Planner, Row};
use crate::types::{Column, Field, Scalar, Type, Value};

pub(super) fn basket(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let (input, arguments) = (invocation.input()?, invocation.positional());
    let is_default = |expr: &ast::Expr| matches!(&expr.kind, ast::ExprKind::Literal(value) if value.value().as_str() == "~");
    let given = |position: usize| arguments.get(position).copied().filter(|expr| !is_default(expr));
    let threshold = given(0).map_or(Ok(Scalar::of(0.05)), |expr| planner.constant(expr))?;
    let threshold = threshold.value().as_real().filter(|threshold| (0.015..=1.0).contains(threshold));
    let weight = given(1).map(|expr| planner.argument_column(input, expr)).transpose()?;
    if weight.as_ref().is_some_and(|(_, column)| !column.ty.is_number()) {
        return Err(invocation.misuse("needs a column of numbers for its weights"));
    }
    let wildcards = (3..arguments.len()).filter_map(given).map(|expr| planner.constant(expr));
    let wildcards = wildcards.collect::<Result<Vec<_>>>()?;
    let wildcard =
        |ty| wildcards.iter().find(|it| it.ty() == ty).cloned().unwrap_or_else(|| Scalar::null(ty));
    let basket = Basket {
        threshold: threshold.ok_or_else(|| invocation.misuse("needs a threshold from 0.015 to 1"))?,
        most_dimensions: given(2).map_or(Ok(5), |expr| planner.count(expr))?,
        weight: weight.and_then(|(_, column)| column.as_column()),
        wildcards: input.schema.types().map(wildcard).collect(),
    };
    let own = [("SegmentId", Type::Long), ("Count", Type::Long), ("Percent", Type::Real)];
    let mut namer = Namer::default();
    let fields = own.into_iter().chain(input.schema.names().zip(input.schema.types()));
    let schema = fields.map(|(name, ty)| Field::new(namer.unique(Some(name)), ty)).collect();
    Ok(Transform::plan("basket", schema, &[input], move |inputs, control| basket.run(&inputs[0], control)))
}

pub(super) fn dcount_intersect(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let input = invocation.input()?;
    let sketches = invocation.positional().into_iter().map(|expr| planner.scalar(expr, Row::of(input)));
    let sketches = sketches.collect::<Result<Vec<_>>>()?;
    if !(2..=16).contains(&sketches.len()) || sketches.iter().any(|sketch| sketch.ty != Type::Dynamic) {
        return Err(invocation.misuse("needs from 2 to 16 sketches made by `hll`"));
    }
    let kernel = Kernel::Columns(Arc::new(|sketches, context| {
        let count = |row| {
            context.control.check()?;
            count_in_every_sketch(&sketches.iter().map(|column| column.get(row)).collect::<Vec<Value>>())
        };
        Ok(Column::from_values(Type::Long, (0..context.rows).map(count).collect::<Result<Vec<_>>>()?))
    }));
    let call = Call::internal("dcount_intersect", kernel, Nature::Pure);
    let counts = (0..sketches.len()).map(|last| {
        (format!("s{last}").into(), Expr::new(call.clone().into(), sketches[..=last].to_vec(), Type::Long))
    });
    Ok(input.project(overlay(input.columns(), counts)))
}
