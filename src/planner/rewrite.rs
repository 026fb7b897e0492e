//! Places each condition as early as it can go, and tests the cheap ones first.
//!
//! Column pruning, `top` and early stopping need no rewrite: the engine passes that demand upstream.

use super::Planner;
use crate::plan::{Expr, ExprKind, Join, JoinKind, Op, Plan};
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
        let mut conditions = Vec::new();
        split(condition, &mut conditions);
        push(input, conditions, MOST_HOPS)
    }
}

fn split(condition: Expr, conditions: &mut Vec<Expr>) {
    match condition.kind {
        ExprKind::And => {
            condition.arguments.iter().for_each(|term| descend(|| split(term.clone(), conditions)))
        }
        _ => conditions.push(condition),
    }
}

fn filtered(input: &Plan, conditions: Vec<Expr>) -> Plan {
    match conditions.is_empty() {
        true => input.clone(),
        false => Plan::new(input.schema.clone(), Op::Filter { input: input.clone(), conditions }),
    }
}

/// `assert` must see exactly the rows that reach it.
fn asserts(expr: &Expr) -> bool {
    expr.callee() == Some("assert") || descend(|| expr.arguments.iter().any(asserts))
}

fn cost(expr: &Expr) -> usize {
    let own = match expr.kind {
        ExprKind::Column(_) | ExprKind::Constant(_) => 0,
        _ if expr.callee() == Some("==") || expr.callee() == Some("in") => 2,
        _ if expr.callee() == Some("matches regex") => 100,
        _ if expr.arguments.iter().any(|argument| matches!(argument.ty, Type::String | Type::Dynamic)) => 20,
        _ => 1,
    };
    own + descend(|| expr.arguments.iter().map(cost).sum::<usize>())
}

fn is_movable(condition: &Expr) -> bool {
    !(condition.is_windowed || condition.is_volatile || asserts(condition))
}

fn push(input: &Plan, mut conditions: Vec<Expr>, hops: usize) -> Plan {
    let is_unlimited = input.follows_innerunique;
    let hops = if is_unlimited { MOST_HOPS } else { hops };
    if conditions.is_empty() || hops == 0 || !conditions.iter().all(is_movable) {
        return filtered(input, conditions);
    }
    conditions.sort_by_cached_key(cost);
    // Moves below `below` the conditions whose columns all have a counterpart there.
    let mut lower = |below: &Plan, counterpart: &dyn Fn(usize) -> Option<Expr>| {
        let mut moved = Vec::new();
        conditions.retain(|condition| {
            condition.substitute(&counterpart).map(|lowered| moved.push(lowered)).is_none()
        });
        descend(|| push(below, moved, hops - 1))
    };
    let same = |below: &Plan, index: usize| (index < below.schema.len()).then(|| below.column(index));
    let op = match &input.op {
        Op::Filter { input: below, conditions: earlier }
            if earlier.len() < 64 && earlier.iter().all(is_movable) =>
        {
            let merged = earlier.iter().cloned().chain(conditions).collect();
            return descend(|| push(below, merged, hops - 1)).serialized(input.is_serialized);
        }
        Op::Filter { input: below, conditions: earlier }
            if is_unlimited && earlier.iter().all(is_movable) =>
        {
            Op::Filter { input: lower(below, &|index| same(below, index)), conditions: earlier.clone() }
        }
        Op::Project { input: below, columns } if !columns.iter().any(|column| column.is_windowed) => {
            let plain = |index: usize| {
                Some(columns[index].clone())
                    .filter(|column| column.as_column().is_some() || column.is_invariant())
            };
            Op::Project { input: lower(below, &plain), columns: columns.clone() }
        }
        Op::Sort { input: below, keys } => {
            Op::Sort { input: lower(below, &|index| same(below, index)), keys: keys.clone() }
        }
        Op::Parse { input: below, text, pattern, filters } => {
            let below = lower(below, &|index| same(below, index));
            Op::Parse { input: below, text: text.clone(), pattern: pattern.clone(), filters: *filters }
        }
        Op::Expand { input: below, expansion } => {
            Op::Expand { input: lower(below, &|index| same(below, index)), expansion: expansion.clone() }
        }
        Op::Union(legs) if is_unlimited || legs.len() <= 64 => {
            let all = std::mem::take(&mut conditions);
            Op::Union(legs.iter().map(|leg| descend(|| push(leg, all.clone(), hops / 2))).collect())
        }
        // As in Kusto, a later condition narrows the rows from which `innerunique` chooses.
        Op::Join(Join { repeating_left: Some(left), right, keys, .. }) => {
            let left = lower(left, &|index| same(left, index));
            let right = lower(right, &|index| same(right, index.checked_sub(left.schema.len())?));
            return filtered(&left.join_unique(&right, keys.clone()), conditions);
        }
        Op::Join(join) => {
            let Join { mut left, mut right, kind, .. } = join.clone();
            let offset = if kind.yields_left() { left.schema.len() } else { 0 };
            if kind.yields_left() && !matches!(kind, JoinKind::RightOuter | JoinKind::FullOuter) {
                left = lower(&left, &|index| same(&left, index));
            }
            if kind.yields_right() && !matches!(kind, JoinKind::LeftOuter | JoinKind::FullOuter) {
                right = lower(&right, &|index| same(&right, index.checked_sub(offset)?));
            }
            Op::Join(Join { left, right, ..join.clone() })
        }
        _ => return filtered(input, conditions),
    };
    filtered(&Plan::new(input.schema.clone(), op).serialized(input.is_serialized), conditions)
}
