//! The typed plan: what the planner writes and the engine runs. Names are gone, and columns are positions.

mod expr;
mod steps;

use std::ops::Deref;
use std::sync::Arc;

pub use expr::{Expr, ExprKind, Origin};
pub use steps::{Step, StepOutput, Steps, Term};

use crate::error::Result;
use crate::functions::Accumulator;
use crate::keys::Direction;
use crate::runtime::Control;
use crate::source::Source;
use crate::types::{Batch, Schema, Type};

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
    /// The operators that would run, counting a shared one each time.
    pub size: usize,
}

#[derive(Clone)]
pub enum Op {
    /// A table, a file, or an operator that has nothing to offer the rewrites.
    Scan(Arc<dyn Source>),
    /// Keeps the rows that meet every condition, tested in this order.
    Filter {
        input: Plan,
        conditions: Vec<Expr>,
    },
    Project {
        input: Plan,
        columns: Vec<Expr>,
    },
    /// Yields the keys, then each aggregation's results. Groups come in order of first appearance,
    /// after those in `seeds`, which exist even if no row has their keys.
    Aggregate {
        input: Plan,
        keys: Vec<Expr>,
        aggregations: Vec<Aggregation>,
        seeds: Option<Batch>,
    },
    Sort {
        input: Plan,
        keys: Vec<(Expr, Direction)>,
    },
    Take {
        input: Plan,
        count: usize,
    },
    Join(Join),
    /// Appends a column per item, then each row's position in its array.
    Expand {
        input: Plan,
        expansion: Expansion,
    },
    /// `scan`: a row for each match, with the variables and the match id appended. If `is_partitioned`,
    /// the steps do not see the first column, and begin afresh wherever it changes.
    Sequences {
        input: Plan,
        steps: Arc<Steps>,
        is_partitioned: bool,
    },
    /// A function of the inputs' whole contents, each given as one batch.
    Transform {
        inputs: Vec<Plan>,
        function: Arc<TableFunction>,
    },
    /// In the subquery of `mv-apply` or `partition`, the subtable in hand. The number tells nested ones apart.
    Subtable(usize),
    /// The inputs have this node's column types.
    Union(Vec<Plan>),
    /// Appends a column per capture. With `filters`, drops the rows that do not match.
    Parse {
        input: Plan,
        text: Expr,
        pattern: Arc<Pattern>,
        filters: bool,
    },
}

pub type TableFunction = dyn Fn(&[Batch], &Control) -> Result<Batch> + Send + Sync;

#[derive(Clone)]
pub struct Expansion {
    /// Each dynamic value, and the type of its items.
    pub items: Vec<(Expr, Type)>,
    /// The most rows that one row may become.
    pub limit: usize,
    /// A bag's entry becomes `[key, value]` rather than `{key: value}`.
    pub entries_are_arrays: bool,
}

#[derive(Clone)]
pub struct Aggregation {
    pub start: Arc<dyn Fn() -> Box<dyn Accumulator> + Send + Sync>,
    pub arguments: Vec<Expr>,
    pub condition: Option<Expr>,
    /// The type that the body is told to make.
    pub ty: Type,
    /// How many columns it yields.
    pub width: usize,
    /// Each argument after the first only travels to the result in its position, so it may go unread.
    pub carries_arguments: bool,
}

/// Yields the left columns, then the right; a semi or anti join yields only its own side's.
#[derive(Clone)]
pub struct Join {
    pub left: Plan,
    pub right: Plan,
    /// Over the left and over the right, with one type.
    pub keys: Vec<(Expr, Expr)>,
    pub kind: JoinKind,
    pub nulls_match: bool,
    /// For `innerunique`, the rows from which `left` takes the first of each key.
    pub repeating_left: Option<Plan>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    LeftOuter,
    RightOuter,
    FullOuter,
    LeftSemi,
    LeftAnti,
    RightSemi,
    RightAnti,
}

impl JoinKind {
    /// The same join with its sides swapped.
    pub fn mirrored(self) -> JoinKind {
        match self {
            JoinKind::Inner | JoinKind::FullOuter => self,
            JoinKind::LeftOuter => JoinKind::RightOuter,
            JoinKind::RightOuter => JoinKind::LeftOuter,
            JoinKind::LeftSemi => JoinKind::RightSemi,
            JoinKind::RightSemi => JoinKind::LeftSemi,
            JoinKind::LeftAnti => JoinKind::RightAnti,
            JoinKind::RightAnti => JoinKind::LeftAnti,
        }
    }

    pub fn yields_left(self) -> bool {
        !matches!(self, JoinKind::RightSemi | JoinKind::RightAnti)
    }

    pub fn yields_right(self) -> bool {
        self.mirrored().yields_left()
    }
}

pub struct Pattern {
    pub parts: Vec<PatternPart>,
    pub kind: PatternKind,
}

pub enum PatternPart {
    Text(String),
    Skip,
    Capture(Type),
}

pub enum PatternKind {
    Simple,
    /// A capture that does not convert is null, and the row still matches.
    Relaxed,
    /// The texts are regular expressions, with these flags.
    Regex(String),
}

impl Plan {
    pub fn new(schema: Schema, op: Op) -> Plan {
        let (below, is_serialized) = match &op {
            Op::Scan(_) => (0, false),
            Op::Subtable(_) => (0, true),
            Op::Filter { input, .. }
            | Op::Project { input, .. }
            | Op::Take { input, .. }
            | Op::Parse { input, .. }
            | Op::Expand { input, .. } => (input.size, input.is_serialized),
            Op::Aggregate { input, .. } => (input.size, false),
            Op::Sort { input, .. } | Op::Sequences { input, .. } => (input.size, true),
            Op::Join(join) => (join.left.size.saturating_add(join.right.size), false),
            Op::Union(inputs) | Op::Transform { inputs, .. } => {
                (inputs.iter().fold(0, |size, input| input.size.saturating_add(size)), false)
            }
        };
        let follows_innerunique = match &op {
            Op::Join(Join { left, right, repeating_left, .. }) => {
                repeating_left.is_some() || left.follows_innerunique || right.follows_innerunique
            }
            Op::Union(legs) => legs.iter().any(|leg| leg.follows_innerunique),
            Op::Filter { input, .. }
            | Op::Project { input, .. }
            | Op::Sort { input, .. }
            | Op::Parse { input, .. }
            | Op::Expand { input, .. } => input.follows_innerunique,
            _ => false,
        };
        let constants = match &op {
            Op::Project { input, columns } => (columns.iter())
                .map(|column| match column.as_constant() {
                    Some(_) => Some(column.clone()),
                    None => input.constant_column(column.as_column()?),
                })
                .collect(),
            Op::Filter { input, .. } | Op::Sort { input, .. } | Op::Take { input, .. } => {
                input.constants.clone()
            }
            _ => Arc::default(),
        };
        let size = below.saturating_add(1);
        Plan(Arc::new(Node { schema, op, is_serialized, follows_innerunique, constants, size }))
    }

    pub fn constant_column(&self, index: usize) -> Option<Expr> {
        self.constants.get(index)?.clone()
    }

    pub fn scan(source: Arc<dyn Source>) -> Plan {
        Plan::new(source.schema().clone(), Op::Scan(source))
    }

    /// An operator of its own kind that reads `inputs`.
    pub fn operator(source: impl Source + 'static, inputs: &[&Plan]) -> Plan {
        let size = inputs.iter().fold(1, |size, input| input.size.saturating_add(size));
        let schema = source.schema().clone();
        Plan(Arc::new(Node {
            schema,
            op: Op::Scan(Arc::new(source)),
            is_serialized: false,
            follows_innerunique: false,
            constants: Arc::default(),
            size,
        }))
    }

    pub fn serialized(mut self, is_serialized: bool) -> Plan {
        Arc::make_mut(&mut self.0).is_serialized = is_serialized;
        self
    }

    /// A reference to one of this plan's columns.
    pub fn column(&self, index: usize) -> Expr {
        Expr::column(index, self.schema[index].ty)
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        crate::runtime::stack::descend(|| self.op = Op::Union(Vec::new()));
    }
}

impl Deref for Plan {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}
