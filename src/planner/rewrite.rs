//! Places each condition as early as it can go, and tests the cheap ones first.
//!
//! Column pruning, `top` and early stopping need no rewrite: the engine passes that demand upstream.

use super::Planner;
use crate::plan::{Expr, ExprKind, Op, Plan};
use crate::runtime::stack::descend;
use crate::types::Type;

/// How many operators a condition may pass, which keeps planning a long pipeline linear. On the way to an
/// `innerunique` join there is no limit, because whether the condition arrives decides the answer.
const MOST_HOPS: usize = 12;

impl Planner<'_> {
    /// For a condition that the query did not write, and that must not sway an `innerunique` join.
    pub(super) fn restrict(&self, input: &Plan, condition: Expr) -> Plan {
        if input.follows_innerunique {
            filtered(input, vec![condition])
        } else {
            self.filter(input, condition)
        }
    }

    pub(super) fn filter(&self, input: &Plan, condition: Expr) -> Plan {
        if !(self.optimizes() || input.follows_innerunique) || condition.is_windowed || condition.is_volatile
        {
            return filtered(input, vec![condition]);
        }
        push(input, condition.conjuncts(), MOST_HOPS)
    }
}

fn filtered(input: &Plan, conditions: Vec<Expr>) -> Plan {
    match conditions.is_empty() {
        true => input.clone(),
        false => Plan::new(input.schema.clone(), Op::Filter { input: input.clone(), conditions }),
    }
}

fn cost(expr: &Expr) -> usize {
    let own = match &expr.kind {
        ExprKind::Column(_) | ExprKind::Constant(_) => 0,
        ExprKind::Call(call) if let Some(cost) = call.properties.cost => cost,
        _ if expr.arguments.iter().any(|argument| matches!(argument.ty, Type::String | Type::Dynamic)) => 20,
        _ => 1,
    };
    own + descend(|| expr.arguments.iter().map(cost).sum::<usize>())
}

fn push(input: &Plan, mut conditions: Vec<Expr>, hops: usize) -> Plan {
    let is_unlimited = input.follows_innerunique;
    let hops = if is_unlimited { MOST_HOPS } else { hops };
    let is_movable = |it: &Expr| !(it.is_windowed || it.is_volatile) && (is_unlimited || !it.can_fail);
    if conditions.is_empty() || hops == 0 || !conditions.iter().all(is_movable) {
        return filtered(input, conditions);
    }
    conditions.sort_by_cached_key(|it| if it.can_fail { usize::MAX } else { cost(it) });
    // Moves below `below` the conditions whose columns all have a counterpart there.
    let mut lower = |below: &Plan, counterpart: &dyn Fn(usize) -> Option<Expr>| {
        let mut moved = Vec::new();
        conditions.retain(|condition| {
            condition.substitute(&counterpart).map(|lowered| moved.push(lowered)).is_none()
        });
        descend(|| push(below, moved, hops - 1))
    };
    // The columns of `below` are the operator's own from `offset` on.
    let same = |below: &Plan, offset: usize, index: usize| {
        index.checked_sub(offset).filter(|index| *index < below.schema.len()).map(|index| below.column(index))
    };
    let mut lower_at = |below: &Plan, offset: usize| lower(below, &|index| same(below, offset, index));
    let lowered = match &input.op {
        Op::Filter { input: below, conditions: earlier }
            if earlier.len() < 64 && earlier.iter().all(is_movable) =>
        {
            let merged = earlier.iter().cloned().chain(conditions).collect();
            return descend(|| push(below, merged, hops - 1)).serialized(input.is_serialized);
        }
        Op::Filter { conditions: earlier, .. } if is_unlimited && earlier.iter().all(is_movable) => {
            input.map_inputs(|_, below| lower_at(below, 0))
        }
        Op::Sort { .. } | Op::Parse { .. } | Op::Expand { .. } => {
            input.map_inputs(|_, below| lower_at(below, 0))
        }
        Op::Project { columns, .. } if !columns.iter().any(|column| column.is_windowed) => {
            let plain = |index: usize| {
                Some(columns[index].clone())
                    .filter(|column| column.as_column().is_some() || column.is_invariant())
            };
            input.map_inputs(|_, below| lower(below, &plain))
        }
        Op::Union(legs) if is_unlimited || legs.len() <= 64 => {
            return input.map_inputs(|_, leg| push(leg, conditions.clone(), hops / 2));
        }
        // As in Kusto, a later condition narrows the rows from which `innerunique` chooses.
        Op::Join(join) if let Some(left) = join.repeating_left() => {
            lower_at(left, 0).join_unique(&lower_at(&join.right, left.schema.len()), join.keys.clone())
        }
        Op::Join(join) => input.map_inputs(|side, below| match join.filterable_offset(side) {
            Some(offset) => lower_at(below, offset),
            None => below.clone(),
        }),
        _ => input.clone(),
    };
    filtered(&lowered, conditions)
}
