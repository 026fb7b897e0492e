//! `dcount_intersect`: how many values some sketches have in common.

use std::sync::Arc;

use super::Invocation;
use crate::error::Result;
use crate::functions::{Kernel, Nature, count_in_every_sketch};
use crate::plan::{Call, Expr, Plan};
use crate::planner::build::overlay;
use crate::planner::{Planner, Row};
use crate::types::{Column, Type, Value};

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
