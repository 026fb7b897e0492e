//! Graphs: numbering the nodes that a table of edges connects, and giving them their properties.

mod components;
mod matches;
mod shortest;
mod walk;

use super::{evaluate, gather, reading};
use crate::error::{Error, Result};
use crate::keys::{ABSENT, Buckets, Groups};
use crate::parser::ast::EdgeDirection;
use crate::plan::Expr;
use crate::plan::graph::{GraphPlan, NodeColumn};
use crate::runtime::Control;
use crate::source::Demand;
use crate::stream::Stream;
use crate::types::{Batch, Column, Type};

struct Graph {
    nodes: Batch,
    edges: Batch,
    /// Edge `e` goes from node `ends[2 * e]` to node `ends[2 * e + 1]`. A position here is an *exit*: an
    /// edge, together with the end that it is entered from.
    ends: Vec<u32>,
}

impl Graph {
    /// The exits of each node that go in `direction` and that `allows(edge, far node)`.
    fn exits(&self, direction: EdgeDirection, allows: impl Fn(u32, u32) -> bool) -> Buckets {
        let owner = |exit: usize| {
            let (near, far, is_forward) = (self.ends[exit], self.ends[exit ^ 1], exit.is_multiple_of(2));
            let fits = match direction {
                EdgeDirection::Forward => is_forward,
                EdgeDirection::Backward => !is_forward,
                EdgeDirection::Either => true,
            };
            if fits && allows(exit as u32 / 2, far) { near } else { ABSENT }
        };
        Buckets::new(&(0..self.ends.len()).map(owner).collect::<Vec<_>>(), self.nodes.rows())
    }

    #[inline]
    fn far_node(&self, exit: u32) -> u32 {
        self.ends[exit as usize ^ 1]
    }
}

impl GraphPlan {
    /// Reads and computes only the wanted columns.
    fn build(&self, of_nodes: &[bool], of_edges: &[bool], control: &Control) -> Result<Graph> {
        let wanted = || self.node_columns.iter().zip(of_nodes).filter(|(_, wanted)| **wanted);
        let keys_of = |keys: &[Expr], rows: &Batch| -> Result<Vec<Column>> {
            keys.iter().map(|key| evaluate(key, rows, control)).collect()
        };
        let mut groups = Groups::new(&self.ends[0].iter().map(|key| key.ty).collect::<Vec<_>>());
        let mut tables = Vec::new();
        for (position, (table, keys)) in self.node_tables.iter().enumerate() {
            let given = wanted().flat_map(|((_, column), _)| match column {
                NodeColumn::Given { values, .. } => &values[..],
                _ => &[],
            });
            let exprs = given.filter(|(table, _)| *table == position).map(|(_, expr)| expr).chain(keys);
            let rows = gather(table, &Demand::of(reading(vec![false; table.schema.len()], exprs)), control)?;
            tables.push((groups.assign(&keys_of(keys, &rows)?, rows.rows()), rows));
        }

        let listed = groups.len();
        let read = reading(of_edges.to_vec(), self.ends.iter().flatten());
        let edges = gather(&self.edges, &Demand::of(read), control)?;
        let count = u32::try_from(edges.rows()).ok().filter(|count| *count < 1 << 30);
        let count = count.ok_or_else(|| Error::execution("a graph cannot have a billion edges"))?;
        control.ensure_room(edges.byte_size() + 64 * edges.rows())?;
        let in_turn = (0..count).flat_map(|edge| [edge, count + edge]).collect();
        let both = keys_of(&self.ends[0], &edges)?.into_iter().zip(keys_of(&self.ends[1], &edges)?);
        let both = both.map(|(source, target)| Column::concat(source.ty(), &[source, target]).take(&in_turn));
        let ends = groups.assign(&both.collect::<Vec<_>>(), 2 * edges.rows());

        let (count, keys) = (groups.len(), groups.into_keys());
        let mut graph = Graph { nodes: Batch::new(Vec::new(), count), edges, ends };
        for ((field, column), is_wanted) in self.node_columns.iter().zip(of_nodes) {
            control.check()?;
            let column = match column {
                _ if !is_wanted => Column::nulls(field.ty, count),
                NodeColumn::Key(position) => keys[*position].convert(field.ty),
                NodeColumn::Given { values, is_key } => {
                    let unlisted = match is_key {
                        true => keys[0].slice(listed, count - listed).convert(field.ty),
                        false => Column::nulls(field.ty, count - listed),
                    };
                    Column::concat(
                        field.ty,
                        &[given_property(values, &tables, field.ty, listed, control)?, unlisted],
                    )
                }
                NodeColumn::Degree(direction) => {
                    let exits = graph.exits(*direction, |_, _| true);
                    Column::from_values(Type::Long, (0..count).map(|node| exits.rows(node).len()))
                }
                NodeColumn::Component { is_strong } => {
                    components::mark(&graph, *is_strong && self.is_directed, &keys[1..])
                }
            };
            graph.nodes.push(column);
        }
        Ok(graph)
    }
}

/// `tables` has each node table's rows, after the node that each row describes.
fn given_property(
    given: &[(usize, Expr)],
    tables: &[(Vec<u32>, Batch)],
    ty: Type,
    nodes: usize,
    control: &Control,
) -> Result<Column> {
    let parts = given.iter().map(|(table, expr)| evaluate(expr, &tables[*table].1, control));
    let values = Column::concat(ty, &parts.collect::<Result<Vec<_>>>()?);
    let missing = values.len() as u32;
    let mut rows = vec![missing; nodes];
    for (&node, row) in given.iter().flat_map(|(table, _)| &tables[*table].0).zip(0..) {
        let chosen = &mut rows[node as usize];
        if *chosen == missing || values.get(*chosen as usize).is_empty() {
            *chosen = row;
        }
    }
    Ok(values.with_null_row().take(&rows.into()))
}

pub fn open_nodes<'a>(graph: &GraphPlan, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
    let graph = graph.build(&demand.columns, &vec![false; graph.edges.schema.len()], control)?;
    Ok(Stream::of_batches(graph.nodes.split(control.batch_rows)))
}
