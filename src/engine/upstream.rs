//! What an operator demands of its input.

use std::sync::Arc;

use crate::functions::paths::Step;
use crate::plan::{Expr, ExprKind};
use crate::runtime::stack::descend;
use crate::source::Demand;
use crate::types::{Schema, Type};

/// Past this many, picking keys out of a document saves nothing.
const MOST_KEYS: usize = 16;

/// `wanted`, and the columns that `exprs` read.
pub fn reading<'e>(mut wanted: Vec<bool>, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<bool> {
    exprs.into_iter().for_each(|expr| expr.mark_columns(&mut wanted));
    wanted
}

/// What `exprs` read, and the columns that are `carried` to the consumer, as [`Demand::read`] gives them.
pub fn upstream<'e, 'k>(
    input: &Schema,
    carried: impl IntoIterator<Item = (usize, Option<&'k [Arc<str>]>)>,
    exprs: impl IntoIterator<Item = &'e Expr>,
) -> Demand {
    let mut demand = Demand::of(vec![false; input.len()]);
    carried.into_iter().for_each(|(column, keys)| note(&mut demand, column, keys));
    exprs.into_iter().for_each(|expr| note_expr(&mut demand, expr));
    demand
}

fn note_expr(demand: &mut Demand, expr: &Expr) {
    match (&expr.kind, &expr.arguments[..]) {
        (ExprKind::Column(column), _) => note(demand, *column, None),
        (ExprKind::Path { steps, .. }, [root])
            if let (Some(Step::Key(key)), Some(column), Type::Dynamic) =
                (steps.first(), root.as_column(), root.ty) =>
        {
            note(demand, column, Some(std::slice::from_ref(key)))
        }
        (_, arguments) if expr.reads_columns => {
            arguments.iter().for_each(|argument| descend(|| note_expr(demand, argument)))
        }
        _ => {}
    }
}

fn note(demand: &mut Demand, column: usize, keys: Option<&[Arc<str>]>) {
    let was_read = std::mem::replace(&mut demand.columns[column], true);
    let earlier = if was_read { demand.keys.remove(&column) } else { Some(Vec::new()) };
    if let (Some(mut all), Some(keys)) = (earlier, keys) {
        all.extend_from_slice(keys);
        all.sort_unstable();
        all.dedup();
        demand.keys.extend((all.len() <= MOST_KEYS).then_some((column, all)));
    }
}
