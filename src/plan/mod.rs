//! The typed plan: what the planner writes and the engine runs. Names are gone, and columns are positions.

mod expr;
pub mod graph;
mod op;
mod print;
mod steps;

use std::ops::Deref;
use std::sync::Arc;

pub use expr::{Call, Expr, ExprKind, Origin};
pub use op::{
    Aggregation, Expansion, IpLookup, Join, JoinKind, Op, Pattern, PatternKind, PatternPart, TableFunction,
};
pub use steps::{Step, StepOutput, Steps, Term};

use crate::runtime::stack::descend;
use crate::source::Source;
use crate::types::Schema;

/// Cheap to clone. A `let` that is used twice is one node with two parents, and runs twice.
#[derive(Clone)]
pub struct Plan(Arc<Node>);

#[derive(Clone)]
pub struct Node {
    pub schema: Schema,
    pub op: Op,
    /// Whether KQL promises the rows' order, as `prev` and `row_number` need.
    pub is_serialized: bool,
    /// Whether a condition on these rows might reach an `innerunique` join, and so decide the rows it keeps.
    pub follows_innerunique: bool,
    /// The constant that a projection gave each column, if one did. Empty after most operators.
    constants: Arc<[Option<Expr>]>,
    /// The operators that would run, counting a shared one each time. A materialized table counts as one.
    pub size: usize,
    /// Whether one of this operator's own expressions is volatile.
    pub is_volatile: bool,
    /// Whether an expression here or upstream [reads the ingestion time](expr::Node::reads_ingestion_time).
    pub reads_ingestion_time: bool,
    /// The outermost [`Op::Subtable`] that these rows depend on. Such a plan cannot run by itself.
    pub subtable: Option<usize>,
    /// Whether it reads nothing but that subtable, through operators that can run on many subtables at once.
    pub is_liftable: bool,
    inputs: Vec<Plan>,
}

impl Plan {
    pub fn new(schema: Schema, mut op: Op) -> Plan {
        let parts = op.parts();
        let is_volatile = parts.exprs.iter().any(|expr| expr.is_volatile);
        let reads_ingestion_time = parts.exprs.iter().any(|expr| expr.reads_ingestion_time)
            || parts.inputs.iter().any(|input| input.reads_ingestion_time);
        let inputs: Vec<Plan> = parts.inputs.into_iter().map(|input| input.clone()).collect();
        let size = match op {
            Op::Materialize { .. } => 1,
            _ => inputs.iter().fold(1, |size, input| input.size.saturating_add(size)),
        };
        let is_serialized = match op {
            Op::Subtable(_) | Op::Sort { .. } | Op::Sequences { .. } => true,
            Op::Filter { .. }
            | Op::Project { .. }
            | Op::Take { .. }
            | Op::Parse { .. }
            | Op::Expand { .. }
            | Op::Materialize { .. }
            | Op::Apply { .. }
            | Op::Unpack { .. } => inputs[0].is_serialized,
            _ => false,
        };
        let follows_innerunique = match op {
            Op::Join(Join { is_innerunique: true, .. }) => true,
            Op::Join(_)
            | Op::Union(_)
            | Op::Filter { .. }
            | Op::Project { .. }
            | Op::Sort { .. }
            | Op::Parse { .. }
            | Op::Expand { .. } => inputs.iter().any(|input| input.follows_innerunique),
            _ => false,
        };
        let subtable = match &op {
            Op::Subtable(depth) => Some(*depth),
            // These supply their subquery's subtable themselves.
            Op::Apply { input, .. } | Op::Partition { input, .. } => input.subtable,
            _ => inputs.iter().filter_map(|input| input.subtable).min(),
        };
        let can_be_lifted = match op {
            Op::Subtable(_)
            | Op::Filter { .. }
            | Op::Project { .. }
            | Op::Parse { .. }
            | Op::Expand { .. }
            | Op::Sort { .. }
            | Op::Take { .. }
            | Op::Union(_)
            | Op::Aggregate { seeds: None, .. }
            | Op::Sequences { is_partitioned: false, .. } => true,
            Op::Transform { .. } => inputs.len() == 1,
            _ => false,
        };
        let is_liftable =
            can_be_lifted && inputs.iter().all(|input| input.is_liftable && input.subtable == subtable);
        let constants = match &op {
            Op::Project { input, columns } => (columns.iter())
                .map(|column| {
                    match column.as_constant().is_some() || column.is_unknown && column.is_invariant() {
                        true => Some(column.clone()),
                        false => input.constant_column(column.as_column()?),
                    }
                })
                .collect(),
            Op::Filter { input, .. } | Op::Sort { input, .. } | Op::Take { input, .. } => {
                input.constants.clone()
            }
            _ => Arc::default(),
        };
        Plan(Arc::new(Node {
            schema,
            op,
            is_serialized,
            follows_innerunique,
            constants,
            size,
            is_volatile,
            reads_ingestion_time,
            subtable,
            is_liftable,
            inputs,
        }))
    }

    /// The plans that this operator reads, a subquery included. The one before the `|` comes first.
    pub fn inputs(&self) -> &[Plan] {
        &self.inputs
    }

    /// This operator with each input replaced by `input(position, old)`, and each expression by `expr(old)`.
    pub fn map_op(
        &self,
        mut input: impl FnMut(usize, &Plan) -> Plan,
        mut expr: impl FnMut(&Expr) -> Expr,
    ) -> Op {
        let mut op = self.op.clone();
        let parts = op.parts();
        for (position, old) in parts.inputs.into_iter().enumerate() {
            *old = descend(|| input(position, old));
        }
        parts.exprs.into_iter().for_each(|old| *old = expr(old));
        op
    }

    /// The same node over other inputs, which have the same columns.
    pub fn map_inputs(&self, input: impl FnMut(usize, &Plan) -> Plan) -> Plan {
        Plan::new(self.schema.clone(), self.map_op(input, Expr::clone)).serialized(self.is_serialized)
    }

    pub fn constant_column(&self, index: usize) -> Option<Expr> {
        self.constants.get(index)?.clone()
    }

    pub fn scan(source: Arc<dyn Source>) -> Plan {
        Plan::new(source.schema().clone(), Op::Scan { source, name: None })
    }

    pub fn named_scan(name: &str, source: Arc<dyn Source>) -> Plan {
        Plan::new(source.schema().clone(), Op::Scan { source, name: Some(name.into()) })
    }

    pub fn serialized(mut self, is_serialized: bool) -> Plan {
        Arc::make_mut(&mut self.0).is_serialized = is_serialized;
        self
    }

    /// A reference to one of this plan's columns.
    pub fn column(&self, index: usize) -> Expr {
        match &self.op {
            // A long chain of `extend`s then has one reference for each column, and not one for each step too.
            Op::Project { columns, .. }
                if columns[index].as_column() == Some(index)
                    && columns[index].ty == self.schema[index].ty =>
            {
                columns[index].clone()
            }
            Op::Filter { input, .. } if matches!(input.op, Op::Project { .. }) => input.column(index),
            _ => Expr::column(index, self.schema[index].ty),
        }
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        descend(|| {
            self.inputs.clear();
            self.op = Op::Union(Vec::new());
        });
    }
}

impl Deref for Plan {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}
