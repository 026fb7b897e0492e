//! Follows columns and conditions down a plan, to the tables that they are about.

use crate::plan::{Aggregation, Expr, Op, Plan};
use crate::types::Type;

/// A shared `let` can be reached in very many ways, and a notice is not worth following them all.
const MOST_STEPS: usize = 5_000;
const MOST_CONDITION_SIZE: usize = 200;

/// What a column of an operator is made of, in one of its inputs.
struct Ingredient<'p> {
    input: &'p Plan,
    expr: Expr,
    /// The column holds values of `expr`, and not parts of them.
    is_value: bool,
}

pub fn columns_of(expr: &Expr, plan: &Plan) -> Vec<usize> {
    let mut is_read = vec![false; plan.schema.len()];
    expr.mark_columns(&mut is_read);
    (0..is_read.len()).filter(|&column| is_read[column]).collect()
}

/// The leaves' columns from which a column is computed. A leaf is a table, or the subtable of a subquery.
pub fn leaves(plan: &Plan, column: usize) -> Vec<(&Plan, usize)> {
    let (mut found, mut pending) = (Vec::new(), vec![(plan, column)]);
    for _ in 0..MOST_STEPS {
        let Some((plan, column)) = pending.pop() else { break };
        if matches!(plan.op, Op::Scan { .. } | Op::Subtable(_)) {
            found.push((plan, column));
        }
        for Ingredient { input, expr, .. } in ingredients(plan, column).into_iter().rev() {
            pending.extend(columns_of(&expr, input).into_iter().map(|column| (input, column)));
        }
    }
    found
}

/// The same condition on each scan that supplies all its columns.
pub fn lowered(plan: &Plan, condition: Expr) -> Vec<(&Plan, Expr)> {
    let (mut found, mut pending) = (Vec::new(), vec![(plan, condition)]);
    for _ in 0..MOST_STEPS {
        let Some((plan, condition)) = pending.pop() else { break };
        if condition.is_volatile
            || condition.is_windowed
            || condition.can_fail
            || condition.size > MOST_CONDITION_SIZE
        {
            continue;
        }
        let Some(&first) = columns_of(&condition, plan).first() else { continue };
        for Ingredient { input, .. } in ingredients(plan, first).into_iter().rev() {
            let counterpart = |column| {
                let mut all = ingredients(plan, column).into_iter();
                all.find(|it| it.is_value && std::ptr::eq(it.input, input)).map(|it| it.expr)
            };
            pending.extend(condition.substitute(&counterpart).map(|condition| (input, condition)));
        }
        if let Op::Scan { .. } = plan.op {
            found.push((plan, condition));
        }
    }
    found
}

fn ingredients<'p>(plan: &'p Plan, column: usize) -> Vec<Ingredient<'p>> {
    let value = |input: &'p Plan, expr: &Expr| Ingredient { input, expr: expr.clone(), is_value: true };
    let part = |input, expr: &Expr| Ingredient { is_value: false, ..value(input, expr) };
    let copy = |input: &'p Plan, column| value(input, &input.column(column));
    Vec::from_iter(match &plan.op {
        Op::Union(legs) => return legs.iter().map(|leg| copy(leg, column)).collect(),
        Op::Project { input, columns } => Some(value(input, &columns[column])),
        Op::Aggregate { input, keys, aggregations, .. } => match column.checked_sub(keys.len()) {
            None => Some(value(input, &keys[column])),
            Some(result) => {
                let Some((aggregation, position)) = aggregation_of(aggregations, result) else {
                    return Vec::new();
                };
                if let Some(argument) = chosen_from(aggregation, position) {
                    return vec![value(input, argument)];
                }
                let read =
                    aggregation.arguments.iter().chain(&aggregation.condition).map(|it| part(input, it));
                // A count of groups, as after `distinct`, depends on their keys.
                let counted = grouping(input).filter(|_| aggregation.arguments.is_empty());
                let keys = counted
                    .into_iter()
                    .flat_map(|(input, keys)| keys.iter().map(move |key| part(input, key)));
                return read.chain(keys).collect();
            }
        },
        Op::Join(join) => {
            let left = if join.kind.yields_left() { join.left.schema.len() } else { 0 };
            Some(match column.checked_sub(left) {
                Some(column) => copy(&join.right, column),
                None => copy(join.repeating_left().unwrap_or(&join.left), column),
            })
        }
        Op::Filter { input, .. }
        | Op::Sort { input, .. }
        | Op::Take { input, .. }
        | Op::Materialize { input, .. }
        | Op::Parse { input, .. }
        | Op::Expand { input, .. }
        | Op::Unpack { input, .. }
        | Op::IngestionTime { input, .. }
        | Op::Apply { input, .. }
        | Op::Sequences { input, .. }
            if column < input.schema.len() =>
        {
            Some(copy(input, column))
        }
        Op::FirstDistinct { input, .. } => Some(copy(input, column)),
        Op::Apply { input, subquery } => return within(input, subquery, column - input.schema.len()),
        Op::Partition { input, subquery, .. } => return within(input, subquery, column),
        Op::Parse { input, text, .. } => Some(part(input, text)),
        Op::Unpack { input, bags, .. } => Some(part(input, &input.column(*bags))),
        Op::Expand { input, expansion } => {
            expansion.items.get(column - input.schema.len()).map(|(item, _)| part(input, item))
        }
        _ => None,
    })
}

/// What a column of a subquery is made of, in the `input` whose subtables it runs on.
fn within<'p>(input: &'p Plan, subquery: &'p Plan, column: usize) -> Vec<Ingredient<'p>> {
    let is_subtable =
        |leaf: &Plan| matches!(leaf.op, Op::Subtable(_)) && leaf.schema.len() == input.schema.len();
    let read = leaves(subquery, column).into_iter().filter(|(leaf, _)| is_subtable(leaf));
    read.map(|(_, column)| Ingredient { input, expr: input.column(column), is_value: false }).collect()
}

/// The input and the keys of the `summarize` or `distinct` whose groups these rows are.
fn grouping(mut plan: &Plan) -> Option<(&Plan, &[Expr])> {
    loop {
        match &plan.op {
            Op::Aggregate { input, keys, .. } => return Some((input, keys)),
            Op::Project { input, .. } | Op::Filter { input, .. } | Op::Sort { input, .. } => plan = input,
            _ => return None,
        }
    }
}

/// The aggregation that yields a `result`, and which of its own results that is.
fn aggregation_of(aggregations: &[Aggregation], result: usize) -> Option<(&Aggregation, usize)> {
    aggregations.iter().flat_map(|it| (0..it.width).map(move |position| (it, position))).nth(result)
}

/// The argument from whose values an aggregate such as `arg_max` or `max` takes its result at `position`.
fn chosen_from(aggregation: &Aggregation, position: usize) -> Option<&Expr> {
    match &aggregation.arguments[..] {
        arguments if aggregation.carries_arguments => arguments.get(position),
        [only] if only.ty == Type::Datetime && aggregation.ty == Type::Datetime => Some(only),
        _ => None,
    }
}
