//! Which columns of which tables a column of a plan comes from.

use std::sync::Arc;

use crate::plan::{Expr, Op, Plan};
use crate::source::Source;

/// A shared `let` can be reached in very many ways, and a notice is not worth following them all.
const MOST_STEPS: usize = 5_000;

pub struct Origin<'p> {
    pub table: &'p Arc<dyn Source>,
    pub column: usize,
    /// The values arrive unchanged.
    pub is_copy: bool,
}

pub fn columns_of(expr: &Expr, width: usize) -> impl Iterator<Item = usize> + use<> {
    let mut is_read = vec![false; width];
    expr.mark_columns(&mut is_read);
    (0..width).filter(move |&column| is_read[column])
}

pub fn origins(plan: &Plan, column: usize) -> Vec<Origin<'_>> {
    let (mut found, mut pending) = (Vec::new(), vec![(plan, column, true)]);
    for _ in 0..MOST_STEPS {
        let Some((plan, column, is_copy)) = pending.pop() else { break };
        let mut follow = |input, expr: &Expr| {
            let is_copy = is_copy && expr.as_column().is_some();
            let columns = columns_of(expr, Plan::schema(input).len());
            pending.extend(columns.map(|column| (input, column, is_copy)));
        };
        match &plan.op {
            Op::Scan { source, .. } => found.push(Origin { table: source, column, is_copy }),
            Op::Project { input, columns } => follow(input, &columns[column]),
            Op::Aggregate { input, keys, .. } if column < keys.len() => follow(input, &keys[column]),
            Op::Union(legs) => legs.iter().rev().for_each(|leg| follow(leg, &leg.column(column))),
            Op::Join(join) => {
                let left = if join.kind.yields_left() { join.left.schema.len() } else { 0 };
                match column.checked_sub(left) {
                    Some(column) => follow(&join.right, &join.right.column(column)),
                    None => {
                        let left = join.repeating_left().unwrap_or(&join.left);
                        follow(left, &left.column(column))
                    }
                }
            }
            Op::Filter { input, .. }
            | Op::Sort { input, .. }
            | Op::Take { input, .. }
            | Op::Materialize { input, .. }
            | Op::Parse { input, .. }
            | Op::Expand { input, .. }
            | Op::Unpack { input, .. }
            | Op::Apply { input, .. }
                if column < input.schema.len() =>
            {
                follow(input, &input.column(column))
            }
            Op::Parse { input, text, .. } => follow(input, text),
            Op::Unpack { input, bags, .. } => pending.push((input, *bags, false)),
            Op::Expand { input, expansion } => expansion
                .items
                .get(column - input.schema.len())
                .into_iter()
                .for_each(|(item, _)| follow(input, item)),
            _ => {}
        }
    }
    found
}
