//! The graph operators and their patterns.

use super::ast::{EdgeDirection, GraphEdge, GraphOutput, GraphPath, GraphQuery, MakeGraph, Name, Property};
use super::grammar;
use super::state::Parser;
use crate::error::Result;

impl Parser<'_> {
    pub fn make_graph(&mut self, properties: &mut Vec<Property>) -> Result<MakeGraph> {
        let source = self.column_name()?;
        let is_directed = self.eat_arrow("-->");
        if !is_directed && !self.eat_arrow("--") {
            return Err(self.expected("`-->`"));
        }
        let target = self.column_name()?;
        properties.extend(self.any_properties(&grammar::GRAPH_NODES)?);
        let node_table =
            |parser: &mut Self| Ok((parser.table_operand()?, parser.required("on", Self::column_name)?));
        let nodes = self.clause("with", |parser| parser.list(node_table))?.unwrap_or_default();
        let partitioned_by =
            self.clause("partitioned-by", |parser| Ok((parser.column_name()?, parser.subquery()?)))?;
        Ok(MakeGraph { source, target, is_directed, nodes, partitioned_by })
    }

    pub fn graph_query(&mut self) -> Result<GraphQuery> {
        Ok(GraphQuery {
            paths: self.list(Self::graph_path)?,
            condition: self.clause("where", Self::expression)?,
            project: self.clause("project", |parser| parser.list(Self::named))?.unwrap_or_default(),
        })
    }

    pub fn graph_output(&mut self) -> Result<GraphOutput> {
        let kind = self.eat_one_of(&["nodes", "edges"]).ok_or_else(|| self.expected("`nodes` or `edges`"))?;
        let specs: &[_] = if kind.text == "nodes" { &grammar::GRAPH_NODES } else { &grammar::GRAPH_EDGES };
        Ok(GraphOutput {
            kind,
            alias: self.clause("as", Self::name)?,
            properties: self.any_properties(specs)?,
        })
    }

    fn graph_path(&mut self) -> Result<GraphPath> {
        let start = self.enclosed("(", Self::element_name)?;
        let mut hops = Vec::new();
        while self.at("-") || self.at("<") {
            hops.push((self.graph_edge()?, self.enclosed("(", Self::element_name)?));
        }
        Ok(GraphPath { start, hops })
    }

    fn element_name(&mut self) -> Result<Option<Name>> {
        self.after_name(self.token).map(|_| self.name()).transpose()
    }

    /// `-->`, `<--` or `--`, with an optional `[name*1..3]` between the dashes.
    fn graph_edge(&mut self) -> Result<GraphEdge> {
        let is_backward = self.eat("<");
        self.expect("-")?;
        let (name, length) = if self.at("[") {
            let length = |parser: &mut Self| Ok((parser.unary()?, parser.required("..", Self::unary)?));
            self.enclosed("[", |parser| Ok((parser.element_name()?, parser.clause("*", length)?)))?
        } else {
            (None, None)
        };
        self.expect("-")?;
        let direction = if is_backward {
            EdgeDirection::Backward
        } else if self.eat(">") {
            EdgeDirection::Forward
        } else {
            EdgeDirection::Either
        };
        Ok(GraphEdge { name, direction, length })
    }

    fn eat_arrow(&mut self, arrow: &str) -> bool {
        let found = self.rest().starts_with(arrow);
        if found {
            self.take_text(arrow.len());
        }
        found
    }
}
