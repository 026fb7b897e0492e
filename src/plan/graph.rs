//! Graphs, and the patterns that are matched in them.

use super::{Expr, Op, Plan};
use crate::parser::ast::EdgeDirection;
use crate::types::{Field, Schema, Type};

/// How to build a graph. A node's key is its id and then its partition, if there are partitions, so that
/// one graph holds all of them, unconnected.
#[derive(Clone)]
pub struct GraphPlan {
    pub edges: Plan,
    /// The keys of each edge's source and of its target.
    pub ends: [Vec<Expr>; 2],
    /// Each with its keys.
    pub node_tables: Vec<(Plan, Vec<Expr>)>,
    pub node_columns: Vec<(Field, NodeColumn)>,
    pub is_directed: bool,
}

#[derive(Clone)]
pub enum NodeColumn {
    Key(usize),
    Given {
        /// Expressions over the node tables with these positions. The first value that is not empty counts.
        values: Vec<(usize, Expr)>,
        /// It is some table's key, so it holds the id of a node that only edges mention.
        is_key: bool,
    },
    /// How many edges a node can be left by, going in this direction.
    Degree(EdgeDirection),
    Component {
        is_strong: bool,
    },
}

impl GraphPlan {
    pub fn node_schema(&self) -> Schema {
        self.node_columns.iter().map(|(field, _)| field.clone()).collect()
    }

    pub fn nodes(&self) -> Plan {
        Plan::new(self.node_schema(), Op::GraphNodes(Box::new(self.clone())))
    }

    /// The number of columns in an element's table.
    pub fn width(&self, element: Element) -> usize {
        if matches!(element, Element::Edges(_)) { self.edges.schema.len() } else { self.node_columns.len() }
    }
}

/// A part of a pattern, by the position of its node or its hop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Node(usize),
    Edges(usize),
    InnerNodes(usize),
}

/// How the values along an element become one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fold {
    /// There is just one.
    Single,
    Map,
    All,
    Any,
}

/// A value that each match has.
#[derive(Clone)]
pub struct Reading {
    pub element: Element,
    pub fold: Fold,
    /// Over the columns of the element's table, followed by the earlier readings.
    pub expr: Expr,
}

impl Reading {
    pub fn ty(&self) -> Type {
        if self.fold == Fold::Map { Type::Dynamic } else { self.expr.ty }
    }
}

#[derive(Clone)]
pub enum Selection {
    Every,
    /// The shortest of the paths that meet the `conditions`, which are over the readings.
    Shortest {
        finds_all: bool,
        conditions: Vec<Expr>,
    },
}

/// Yields a column per reading.
#[derive(Clone)]
pub struct Matches {
    pub graph: GraphPlan,
    pub node_count: usize,
    pub hops: Vec<Hop>,
    pub cycles: Cycles,
    /// Each is over its element's table alone, and must hold all along the element.
    pub filters: Vec<(Element, Expr)>,
    pub readings: Vec<Reading>,
    pub selection: Selection,
    pub most_steps: usize,
}

/// An edge of the pattern, between two of its nodes.
#[derive(Clone, Copy)]
pub struct Hop {
    pub from: usize,
    pub to: usize,
    pub direction: EdgeDirection,
    pub shortest: usize,
    pub longest: usize,
    /// The first hop with this one's name, which is itself unless the name is repeated.
    pub name: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cycles {
    UniqueEdges,
    All,
    None,
}
