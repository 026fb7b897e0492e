//! `where`.

use polars_arrow::bitmap::Bitmap;

use super::project::on_input;
use super::{evaluate, reading, row_wise, upstream};
use crate::error::Result;
use crate::functions::Pushdown;
use crate::plan::{Expr, ExprKind, Plan};
use crate::runtime::Control;
use crate::source::{Demand, Predicate, Test};
use crate::stream::Stream;
use crate::types::{Batch, Type};

/// Each filter copies the predicates of those after it, so a long pipeline needs a limit to stay linear.
const MOST_PREDICATES: usize = 64;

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
    let predicates = conditions.iter().filter_map(predicate).chain(demand.predicates.iter().cloned());
    let predicates = predicates.take(MOST_PREDICATES).collect();
    let alternatives = conditions.iter().filter_map(alternatives).chain(demand.alternatives.iter().cloned());
    let alternatives = alternatives.take(MOST_PREDICATES).collect();
    let upstream = Demand { predicates, alternatives, ..upstream(&input.schema, demand.read(), conditions) };
    let is_windowed = conditions.iter().any(|condition| condition.is_windowed);
    let feeds_join = demand.feeds_join();
    row_wise(input, upstream, is_windowed, control, move |mut batch: Batch| {
        let mut passing: Option<Bitmap> = None;
        for (index, condition) in conditions.iter().enumerate() {
            let truth = evaluate(condition, &batch, control)?.truth();
            let passed = passing.take().map_or_else(|| truth.clone(), |passing| &passing & &truth);
            // While most rows pass, testing the others too costs less than moving them all.
            let narrows =
                |next: &Expr| !is_windowed && (next.can_fail || passed.set_bits() < batch.rows() / 4);
            if feeds_join && index + 1 == conditions.len() {
                batch = batch.keeping(&needed[index + 1]).select(&passed);
            } else if conditions.get(index + 1).is_none_or(narrows) {
                batch = batch.keeping(&needed[index + 1]).filter(&passed);
            } else {
                passing = Some(passed);
            }
        }
        Ok(batch)
    })
}

/// For an `or`, predicates of which a row must pass one.
fn alternatives(condition: &Expr) -> Option<Vec<Predicate>> {
    matches!(condition.kind, ExprKind::Or).then_some(())?;
    let (mut any, mut pending) = (Vec::new(), vec![condition]);
    while let Some(term) = pending.pop() {
        match term.kind {
            ExprKind::Or => pending.extend(term.arguments.iter().rev()),
            _ => any.push(term.conjuncts().iter().find_map(predicate)?),
        }
    }
    Some(any)
}

fn predicate(condition: &Expr) -> Option<Predicate> {
    let (subject, test) = match (condition.pushdown()?, &condition.arguments[..]) {
        (Pushdown::Comparison(comparison), [left, right]) if left.ty == right.ty => {
            match left.as_constant() {
                Some(value) => (right, Test::compare(comparison.mirrored(), value)?),
                None => (left, Test::compare(*comparison, right.as_constant()?)?),
            }
        }
        (Pushdown::Predicate(test), [subject, ..]) => (subject, test.clone()),
        _ => return None,
    };
    let subject = match subject.kind {
        ExprKind::Cast if subject.ty == Type::String && test.reads_text() => &subject.arguments[0],
        _ => subject,
    };
    on_input(&Predicate { column: 0, path: [].into(), test }, subject)
}
