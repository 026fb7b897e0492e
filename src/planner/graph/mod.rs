//! The operators that make a graph, add to it, and turn it back into tables.

mod elements;
mod pattern;

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;

use super::operators::word;
use super::scope::Meaning;
use super::{Binding, Planned, Planner};
use crate::error::{Error, Result};
use crate::parser::ast::{self, EdgeDirection, OperatorKind as Kind};
use crate::parser::grammar;
use crate::plan::graph::{GraphPlan, NodeColumn};
use crate::plan::{Expr, Plan};
use crate::types::{Field, Scalar, Type};

/// After their properties, nodes have an unnamed column for each of these, and then one for any partition.
const NODE_FUNCTIONS: [&str; 3] = ["node_id", "node_degree_in", "node_degree_out"];

/// The column that carries a row's partition out of a graph operator.
const PARTITION: &str = "$partition";

/// Whether `name` is a function that only a pattern's `where` and `project` can call.
pub(super) fn is_pattern_function(name: &str) -> bool {
    NODE_FUNCTIONS.contains(&name) || ["all", "any", "map", "inner_nodes", "labels"].contains(&name)
}

fn property_count(graph: &GraphPlan) -> usize {
    graph.node_columns.len() - NODE_FUNCTIONS.len() - (graph.ends[0].len() - 1)
}

pub(super) fn not_a_table() -> Error {
    Error::translation("this is a graph, where a table or a value is needed")
        .hint("follow it with `graph-match`, `graph-shortest-paths` or `graph-to-table`")
}

pub(super) fn not_a_graph(operator: &ast::Operator) -> Error {
    Error::translation(format!("`{}` needs a graph before it", operator.keyword.text))
        .hint("make one with `make-graph Source --> Target`")
}

/// Whether a query ends in a `graph-to-table` that names its tables, for the statements after it.
pub fn names_graph_tables(query: &ast::Expr) -> bool {
    matches!(&query.kind, ast::ExprKind::Pipeline { operators, .. }
        if matches!(operators.last().map(|last| &last.kind), Some(Kind::GraphToTable(outputs))
            if outputs.iter().all(|output| output.alias.is_some())))
}

fn text(name: &Scalar) -> Arc<str> {
    name.value().to_string().into()
}

impl Planner<'_> {
    pub(super) fn make_graph(
        &mut self,
        edges: &Plan,
        syntax: &ast::MakeGraph,
        operator: &ast::Operator,
    ) -> Result<Binding> {
        let [id_name] = self.properties(operator, &grammar::GRAPH_NODES)?;
        if syntax.nodes.len() > 2 || (id_name.is_some() && !syntax.nodes.is_empty()) {
            return Err(Error::translation(
                "`make-graph` takes either `with_node_id` or up to two tables of nodes",
            ));
        }
        let tables = syntax.nodes.iter().map(|(table, _)| self.table(table)).collect::<Result<Vec<_>>>()?;
        if tables.iter().chain([edges]).any(|table| table.schema.is_open()) {
            let unnamed =
                Error::unsupported("`make-graph` must know its columns, but no rows have named them")
                    .hint("list them with `project`, and convert each, as with `tostring`");
            return Err(if self.only_binds() { Error::undecided() } else { unnamed });
        }
        let mut ids = vec![(edges, &syntax.source), (edges, &syntax.target)];
        ids.extend(tables.iter().zip(syntax.nodes.iter().map(|(_, id)| id)));
        let mut keys: Vec<Vec<Expr>> = self.alike(&ids)?.into_iter().map(|id| vec![id]).collect();
        let partition = syntax.partitioned_by.as_ref().map(|(name, _)| name);
        if let Some(name) = partition {
            let columns = self.alike(&ids.iter().map(|(table, _)| (*table, name)).collect::<Vec<_>>())?;
            keys.iter_mut().zip(columns).for_each(|(keys, column)| keys.push(column));
        }

        let id_type = keys[0][0].ty;
        let mut given: IndexMap<Arc<str>, Vec<(usize, Expr)>> = IndexMap::new();
        for (position, table) in tables.iter().enumerate() {
            table
                .columns()
                .into_iter()
                .for_each(|(name, expr)| given.entry(name).or_default().push((position, expr)));
        }
        let mut node_columns: Vec<_> =
            id_name.iter().map(|name| (Field::new(text(name), id_type), NodeColumn::Key(0))).collect();
        for (name, given) in given {
            let first = given[0].1.ty;
            let ty = if given.iter().all(|(_, expr)| expr.ty == first) { first } else { Type::Dynamic };
            let column = if syntax.nodes.iter().all(|(_, id)| *id.text == *name) {
                NodeColumn::Key(0)
            } else if partition.is_some_and(|partition| *partition.text == *name) {
                NodeColumn::Key(1)
            } else {
                let cast = given.into_iter().map(|(table, expr)| Ok((table, self.cast(expr, ty)?)));
                let is_key = syntax.nodes.iter().any(|(_, id)| *id.text == *name);
                NodeColumn::Given { values: cast.collect::<Result<_>>()?, is_key }
            };
            node_columns.push((Field::new(name, ty), column));
        }
        node_columns.extend([
            (Field::new("", id_type), NodeColumn::Key(0)),
            (Field::new("", Type::Long), NodeColumn::Degree(EdgeDirection::Backward)),
            (Field::new("", Type::Long), NodeColumn::Degree(EdgeDirection::Forward)),
        ]);

        node_columns
            .extend(keys[0].get(1).map(|partition| (Field::new("", partition.ty), NodeColumn::Key(1))));

        let graph = Rc::new(GraphPlan {
            edges: edges.clone(),
            ends: [keys.remove(0), keys.remove(0)],
            node_tables: tables.into_iter().zip(keys).collect(),
            node_columns,
            is_directed: syntax.is_directed,
        });
        self.in_partitions(graph, syntax.partitioned_by.as_ref().map_or(&[], |(_, operators)| operators))
    }

    /// Graph operators run on all the partitions at once. Any tabular ones after them go to `partition`.
    fn in_partitions(&mut self, mut graph: Rc<GraphPlan>, operators: &[ast::Operator]) -> Result<Binding> {
        for (index, operator) in operators.iter().enumerate() {
            let rest = &operators[index + 1..];
            let result = self.graph_operator(&graph, operator, !rest.is_empty());
            match result.map_err(|error| error.at(operator.keyword.span))? {
                Binding::Graph(next) => graph = next,
                Binding::Table(table) if !rest.is_empty() => {
                    let name = ast::Name { text: PARTITION.into(), span: operator.span };
                    let key = ast::Expr { kind: ast::ExprKind::Name(name.text.clone()), span: name.span };
                    let kind = Kind::ProjectAway(vec![ast::NamePattern { name, is_wildcard: false }]);
                    let body = [&[ast::Operator { kind, properties: Vec::new(), ..operator.clone() }], rest]
                        .concat();
                    return self
                        .partition(&table, &key, &ast::PartitionBody::Operators(body))
                        .map(Binding::Table);
                }
                table => return Ok(table),
            }
        }
        Ok(Binding::Graph(graph))
    }

    /// Columns that identify nodes, brought to one type.
    fn alike(&mut self, named: &[(&Plan, &ast::Name)]) -> Result<Vec<Expr>> {
        let (mut columns, mut common) = (Vec::new(), None);
        for (table, name) in named {
            let column = table.column(self.position(&table.schema, name)?);
            let (ty, others) = (column.ty, common.unwrap_or(column.ty));
            let complaint = match ty {
                Type::Dynamic => "is dynamic, so it cannot identify a node".to_owned(),
                _ if ty == others || (ty.is_integer() && others.is_integer()) => {
                    common = ty.common(others);
                    columns.push(column);
                    continue;
                }
                _ => format!("is {ty:#}, but `{}` is {others:#}", named[0].1.text),
            };
            return Err(Error::translation(format!("`{}` {complaint}", name.text))
                .at(name.span)
                .hint("convert it first, as with `tostring`"));
        }
        columns.into_iter().map(|column| self.cast(column.clone(), common.unwrap_or(column.ty))).collect()
    }

    pub(super) fn graph_operator(
        &mut self,
        graph: &GraphPlan,
        operator: &ast::Operator,
        keeps_partition: bool,
    ) -> Result<Binding> {
        match &operator.kind {
            Kind::GraphMarkComponents => self.mark_components(graph, operator),
            Kind::GraphMatch(query) | Kind::GraphShortestPaths(query) => {
                self.graph_match(graph, query, operator, keeps_partition).map(Binding::Table)
            }
            Kind::GraphToTable(outputs) => match &outputs[..] {
                [only] => self.graph_table(graph, only, operator, keeps_partition).map(Binding::Table),
                _ => Err(Error::translation(
                    "this `graph-to-table` gives two results, so it must end the query",
                )),
            },
            _ => Err(not_a_table()),
        }
    }

    fn mark_components(&mut self, graph: &GraphPlan, operator: &ast::Operator) -> Result<Binding> {
        let [kind, name] = self.properties(operator, &grammar::GRAPH_MARK_COMPONENTS)?;
        let is_strong = word(&kind) == "strong";
        let name = name.as_ref().map_or("ComponentId".into(), text);
        if graph.node_schema().position(&name).is_some() {
            return Err(Error::translation(format!("the nodes already have a property `{name}`"))
                .hint("choose another name with `with_component_id`"));
        }
        let mut marked = graph.clone();
        let column = (Field::new(name, Type::Long), NodeColumn::Component { is_strong });
        marked.node_columns.insert(property_count(graph), column);
        Ok(Binding::Graph(Rc::new(marked)))
    }

    /// The results of a query whose `last` operator is `graph-to-table`.
    pub(super) fn graph_tables(
        &mut self,
        input: Option<&ast::Expr>,
        before: &[ast::Operator],
        last: &ast::Operator,
    ) -> Result<Vec<Planned>> {
        let (graph, outputs) = match (self.table_or_graph(input, before)?, &last.kind) {
            (Binding::Graph(graph), Kind::GraphToTable(outputs)) => (graph, outputs),
            (input, Kind::GraphToTable(outputs)) if input.is_unknown() => {
                let aliases = outputs.iter().filter_map(|output| output.alias.as_ref());
                aliases.for_each(|alias| self.define(&alias.text, Meaning::Known(Binding::unknown())));
                return Ok(Vec::new());
            }
            _ => return Err(not_a_graph(last).at(last.keyword.span)),
        };
        let result = |output: &ast::GraphOutput| {
            let plan =
                self.graph_table(&graph, output, last, false).map_err(|error| error.at(output.kind.span))?;
            Ok(Planned { name: output.alias.as_ref().map(|alias| alias.text.clone()), plan, render: None })
        };
        outputs.iter().map(result).collect()
    }

    fn graph_table(
        &mut self,
        graph: &GraphPlan,
        output: &ast::GraphOutput,
        operator: &ast::Operator,
        keeps_partition: bool,
    ) -> Result<Plan> {
        let options = ast::Operator { properties: output.properties.clone(), ..operator.clone() };
        let (table, width, ids) = if output.kind.text == "nodes" {
            let ([name], nodes) = (self.properties(&options, &grammar::GRAPH_NODES)?, graph.nodes());
            (nodes.clone(), property_count(graph), vec![(name, nodes.column(property_count(graph)))])
        } else {
            let names = self.properties(&options, &grammar::GRAPH_EDGES)?;
            let ids = names.into_iter().zip(graph.ends.iter().map(|keys| keys[0].clone()));
            (graph.edges.clone().serialized(false), graph.edges.schema.len(), ids.collect())
        };
        let mut columns = table.columns();
        let partition = if output.kind.text == "nodes" {
            columns.last().map(|(_, last)| last)
        } else {
            graph.ends[0].last()
        };
        let partition = partition.filter(|_| keeps_partition).map(|key| (PARTITION.into(), key.clone()));
        columns.splice(width.., partition);
        for (name, id) in ids.into_iter().rev().filter_map(|(name, id)| Some((text(&name?), id))) {
            if columns.iter().any(|(taken, _)| *taken == name) {
                return Err(Error::translation(format!("there is already a column `{name}`")));
            }
            let id = self.cast(id.clone(), if id.ty.is_integer() { Type::Long } else { Type::String })?;
            columns.insert(0, (name, self.apply("hash", vec![id])?));
        }
        let plan = table.project(columns);
        if let Some(alias) = &output.alias {
            self.define(&alias.text, Meaning::Known(Binding::Table(plan.clone())));
        }
        Ok(plan)
    }
}
