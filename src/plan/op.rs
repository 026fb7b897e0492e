//! The operators of a plan, as data.

use std::sync::{Arc, OnceLock};

use super::graph::{GraphPlan, Matches, NodeColumn, Selection};
use super::{Expr, Plan, Steps};
use crate::error::Result;
use crate::functions::{Function, NewAccumulator, Version};
use crate::keys::Direction;
use crate::runtime::Control;
use crate::source::Source;
use crate::types::{Batch, Scalar, Table, Type};

#[derive(Clone)]
pub enum Op {
    /// A leaf: a table, a file or a range.
    Scan {
        source: Arc<dyn Source>,
        /// For the printed plan. Rows that the planner made have none.
        name: Option<Arc<str>>,
    },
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
        name: &'static str,
        inputs: Vec<Plan>,
        function: Arc<TableFunction>,
    },
    /// In the subquery of `mv-apply` or `partition`, the subtable in hand. The number is its depth of nesting.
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
    /// Runs its input when it is first scanned, and keeps the rows for every later scan.
    Materialize {
        input: Plan,
        rows: Arc<OnceLock<Table>>,
    },
    /// `mv-apply`. Each input row is a subtable of one row, which the subquery expands. Yields the input's
    /// columns beside each row that the subquery gives for it.
    Apply {
        input: Plan,
        subquery: Plan,
    },
    /// The rows of each distinct key are a subtable. Subtables come in order of first appearance.
    Partition {
        input: Plan,
        key: Expr,
        subquery: Plan,
    },
    /// Appends a column for each key of the bags in the column `bags`.
    Unpack {
        input: Plan,
        bags: usize,
        keys: Arc<[Box<str>]>,
        /// Whether a bag may spell a key in another way, such as `ipAddress` for `IPAddress`.
        is_loose: bool,
    },
    /// Appends when each row was stored, which is null unless the input is the scan of a stored table.
    IngestionTime {
        input: Plan,
        /// Whether a null gets a notice.
        notifies: bool,
    },
    /// The first `count` distinct rows.
    FirstDistinct {
        input: Plan,
        count: usize,
    },
    /// Computes every column of its input, and yields nothing.
    Consume(Plan),
    IpLookup(Box<IpLookup>),
    /// A row for each node: first those of the node tables, then the others as the edges mention them.
    GraphNodes(Box<GraphPlan>),
    GraphMatch(Box<Matches>),
}

/// What an operator holds that a pass over the plan may read or replace.
#[derive(Default)]
pub(super) struct Parts<'o> {
    pub inputs: Vec<&'o mut Plan>,
    pub exprs: Vec<&'o mut Expr>,
}

impl Op {
    /// The one list of each operator's inputs and expressions, on which every traversal is built.
    pub(super) fn parts(&mut self) -> Parts<'_> {
        let (inputs, exprs) = match self {
            Op::Scan { .. } | Op::Subtable(_) => return Parts::default(),
            Op::Take { input, .. }
            | Op::Sequences { input, .. }
            | Op::Materialize { input, .. }
            | Op::Unpack { input, .. }
            | Op::IngestionTime { input, .. }
            | Op::FirstDistinct { input, .. }
            | Op::Consume(input) => (vec![input], Vec::new()),
            Op::Filter { input, conditions: exprs } | Op::Project { input, columns: exprs } => {
                (vec![input], exprs.iter_mut().collect())
            }
            Op::Aggregate { input, keys, aggregations, .. } => {
                let operands =
                    aggregations.iter_mut().flat_map(|it| it.arguments.iter_mut().chain(&mut it.condition));
                (vec![input], keys.iter_mut().chain(operands).collect())
            }
            Op::Sort { input, keys } => (vec![input], keys.iter_mut().map(|(key, _)| key).collect()),
            Op::Expand { input, expansion } => {
                (vec![input], expansion.items.iter_mut().map(|(item, _)| item).collect())
            }
            Op::Parse { input, text, .. } => (vec![input], vec![text]),
            Op::Union(inputs) | Op::Transform { inputs, .. } => (inputs.iter_mut().collect(), Vec::new()),
            Op::Join(Join { left, right, keys, .. }) => {
                (vec![left, right], keys.iter_mut().flat_map(|(left, right)| [left, right]).collect())
            }
            Op::Apply { input, subquery } => (vec![input, subquery], Vec::new()),
            Op::Partition { input, key, subquery } => (vec![input, subquery], vec![key]),
            Op::IpLookup(lookup) => {
                (vec![&mut lookup.input, &mut lookup.table], lookup.keys.iter_mut().flatten().collect())
            }
            Op::GraphNodes(graph) => return graph_parts(graph),
            Op::GraphMatch(matches) => {
                let Parts { inputs, mut exprs } = graph_parts(&mut matches.graph);
                exprs.extend(matches.filters.iter_mut().map(|(_, filter)| filter));
                exprs.extend(matches.readings.iter_mut().map(|reading| &mut reading.expr));
                if let Selection::Shortest { conditions, .. } = &mut matches.selection {
                    exprs.extend(conditions);
                }
                (inputs, exprs)
            }
        };
        Parts { inputs, exprs }
    }
}

fn graph_parts(graph: &mut GraphPlan) -> Parts<'_> {
    let mut parts =
        Parts { inputs: vec![&mut graph.edges], exprs: graph.ends.iter_mut().flatten().collect() };
    for (table, keys) in &mut graph.node_tables {
        parts.inputs.push(table);
        parts.exprs.extend(keys);
    }
    for (_, column) in &mut graph.node_columns {
        if let NodeColumn::Given { values, .. } = column {
            parts.exprs.extend(values.iter_mut().map(|(_, value)| value));
        }
    }
    parts
}

/// Yields the input's columns, then the lookup table's.
#[derive(Clone)]
pub struct IpLookup {
    pub input: Plan,
    pub table: Plan,
    /// Over the input and over the table: the address, and then the keys that must be equal.
    pub keys: [Vec<Expr>; 2],
    pub version: Version,
    pub keeps_unmatched: bool,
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
    pub function: &'static Function,
    /// The `const` arguments, each with its position in the call.
    pub constants: Vec<(usize, Scalar)>,
    /// The entry's body, prepared for those constants and for the types of the other arguments.
    pub start: NewAccumulator,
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
    /// `left` is then a projection of an aggregation that takes the first row of each key.
    pub is_innerunique: bool,
}

impl Join {
    /// For `innerunique`, the rows from which `left` takes the first of each key.
    pub fn repeating_left(&self) -> Option<&Plan> {
        self.left.inputs().first()?.inputs().first().filter(|_| self.is_innerunique)
    }

    /// Where the columns of the left (0) or the right (1) begin in the result, if dropping rows from that side
    /// only drops the results that hold them. On the other side of an outer join, it would add rows of nulls.
    pub fn filterable_offset(&self, side: usize) -> Option<usize> {
        let kind = if side == 0 { self.kind } else { self.kind.mirrored() };
        let is_filterable = kind.yields_left() && !matches!(kind, JoinKind::RightOuter | JoinKind::FullOuter);
        is_filterable.then(|| if side == 1 && self.kind.yields_left() { self.left.schema.len() } else { 0 })
    }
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
