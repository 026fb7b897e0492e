//! What an operator demands of its input.

use crate::plan::{Expr, ExprKind};
use crate::runtime::stack::descend;
use crate::source::{Demand, Path};
use crate::types::{Schema, Type};

/// Past this many, picking parts out of a document saves nothing.
const MOST_PATHS: usize = 16;

/// `wanted`, and the columns that `exprs` read.
pub fn reading<'e>(mut wanted: Vec<bool>, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<bool> {
    exprs.into_iter().for_each(|expr| expr.mark_columns(&mut wanted));
    wanted
}

/// What `exprs` read, and the columns that are `carried` to the consumer, as [`Demand::read`] gives them.
pub fn upstream<'e, 'k>(
    input: &Schema,
    carried: impl IntoIterator<Item = (usize, Option<&'k [Path]>)>,
    exprs: impl IntoIterator<Item = &'e Expr>,
) -> Demand {
    let mut demand = Demand::of(vec![false; input.len()]);
    carried.into_iter().for_each(|(column, paths)| note(&mut demand, column, paths));
    exprs.into_iter().for_each(|expr| note_expr(&mut demand, expr));
    demand
}

fn note_expr(demand: &mut Demand, expr: &Expr) {
    match (&expr.kind, &expr.arguments[..]) {
        (ExprKind::Column(column), _) => note(demand, *column, None),
        (ExprKind::Path { steps, .. }, [root])
            if let (Some(column), Type::Dynamic) = (root.as_column(), root.ty) =>
        {
            note(demand, column, Some(&[steps[..].into()]))
        }
        (_, arguments) if expr.reads_columns => {
            arguments.iter().for_each(|argument| descend(|| note_expr(demand, argument)))
        }
        _ => {}
    }
}

fn note(demand: &mut Demand, column: usize, paths: Option<&[Path]>) {
    let was_read = std::mem::replace(&mut demand.columns[column], true);
    let earlier = if was_read { demand.paths.remove(&column) } else { Some(Vec::new()) };
    if let (Some(mut all), Some(paths)) = (earlier, paths) {
        all.extend_from_slice(paths);
        all.sort_unstable();
        all.dedup();
        // Many paths may still lie under a few keys.
        if all.len() > MOST_PATHS {
            all.iter_mut().for_each(|path| *path = path.iter().take(1).cloned().collect());
            all.dedup();
        }
        demand.paths.extend((all.len() <= MOST_PATHS).then_some((column, all)));
    }
}
