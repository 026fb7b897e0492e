//! For an operator that reads its input more than once, and must see the same rows each time.

use crate::plan::{Op, Plan};
use crate::runtime::stack::descend;

impl Plan {
    /// The plan itself if it can simply run again, and otherwise its materialized rows.
    pub(super) fn repeatable(&self) -> Plan {
        if is_repeatable(self) { self.clone() } else { self.materialize() }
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
