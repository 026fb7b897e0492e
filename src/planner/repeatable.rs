//! For an operator that reads its input more than once, and must see the same rows each time.

use crate::plan::{Expr, Op, Plan};
use crate::runtime::stack::descend;
use crate::types::Type;

impl Plan {
    /// The plan itself if it can simply run again, and otherwise its materialized rows.
    pub(super) fn repeatable(&self) -> Plan {
        if is_repeatable(self) { self.clone() } else { self.materialize() }
    }

    /// Whether running again costs less than keeping every column: it computes no dynamic value.
    pub(super) fn is_cheap_to_repeat(&self) -> bool {
        let picks_parts = |expr: &Expr| {
            expr.as_column_path().is_some_and(|_| expr.arguments.iter().all(|it| it.ty == Type::Dynamic))
        };
        let is_cheap = match &self.op {
            Op::Scan { source, .. } => source.is_cheap_to_scan(),
            Op::Project { columns, .. } => columns.iter().all(|it| it.ty != Type::Dynamic || picks_parts(it)),
            Op::Expand { expansion, .. } => expansion.items.iter().all(|(expr, _)| picks_parts(expr)),
            Op::Filter { .. } | Op::Union(_) | Op::Unpack { .. } => true,
            _ => false,
        };
        is_cheap
            && !self.is_volatile
            && self.inputs().iter().all(|input| descend(|| input.is_cheap_to_repeat()))
    }
}

/// Only operators that stream qualify: the others are costly to run twice, or may hide a volatile call.
fn is_repeatable(plan: &Plan) -> bool {
    match plan.op {
        Op::Scan { .. } | Op::Materialize { .. } => true,
        Op::Filter { .. } | Op::Project { .. } | Op::Parse { .. } | Op::Union(_) => {
            !plan.is_volatile && plan.inputs().iter().all(|input| descend(|| is_repeatable(input)))
        }
        _ => false,
    }
}
