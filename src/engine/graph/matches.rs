//! `graph-match` and `graph-shortest-paths`: runs the search, and reads values off what it finds.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use polars_buffer::Buffer;

use super::shortest::{Judge, Shortest};
use super::walk::{Allowed, Effort, Everywhere, Found, Leg, Search, Terrain};
use crate::engine::{evaluate, reading};
use crate::error::Result;
use crate::plan::Expr;
use crate::plan::graph::{Element, Fold, Matches, Reading, Selection};
use crate::runtime::Control;
use crate::source::Demand;
use crate::stream::{Stream, Task};
use crate::types::{Batch, Column, ColumnBuilder, Type};

/// What testing one path against a condition costs, in steps of the search.
const JUDGING_STEPS: usize = 100;
/// A batch of long paths ends early, at this many nodes and edges for each row that it could have had.
const SIZE_PER_ROW: usize = 16;

impl super::Graph {
    fn table(&self, element: Element) -> &Batch {
        if matches!(element, Element::Edges(_)) { &self.edges } else { &self.nodes }
    }
}

impl Matches {
    pub(in crate::engine) fn open<'a>(&'a self, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        let conditions = match &self.selection {
            Selection::Every => &[][..],
            Selection::Shortest { conditions, .. } => conditions,
        };
        let wanted = Arc::new(self.with_dependencies(demand.columns.clone()));
        let judged = self.with_dependencies(reading(vec![false; self.readings.len()], conditions));
        let terrain = Arc::new(self.terrain(self.chosen(&wanted).chain(self.chosen(&judged)), control)?);
        let legs =
            self.hops.iter().enumerate().map(|(position, &hop)| Leg { position, hop, is_reversed: false });
        let mut search: Box<dyn Search> = match self.selection {
            Selection::Every => Box::new(Everywhere::new(terrain.clone(), legs.collect(), self.cycles)),
            Selection::Shortest { finds_all, .. } => {
                let judge = self.judge(terrain.clone(), conditions, judged);
                Box::new(Shortest::new(terrain.clone(), legs.collect(), self.cycles, finds_all, judge))
            }
        };
        let mut effort = Effort { steps: 0, most: self.most_steps, control };
        let (mut left, bytes) = (demand.limit.unwrap_or(usize::MAX), Arc::new(AtomicUsize::new(0)));
        let mut next_task = move || {
            let mut found = self.nothing_found(&wanted);
            while left > 0
                && found.count < control.batch_rows
                && found.size < SIZE_PER_ROW * control.batch_rows
            {
                left = if search.find(&mut found, &mut effort)? { left - 1 } else { 0 };
            }
            let (terrain, wanted, bytes) = (terrain.clone(), wanted.clone(), bytes.clone());
            let (is_empty, held_bytes) = (found.count == 0, 8 * found.size);
            let task = Task::new(move |emit| {
                let batch = self.read(&terrain, &found, &wanted, control)?;
                // Matches can far outnumber the edges, and whoever asked for them may be keeping them all.
                control.ensure_room(bytes.fetch_add(batch.byte_size(), Relaxed))?;
                emit(batch)
            });
            Ok((!is_empty).then(|| task.holding(held_bytes)))
        };
        Ok(Stream::new(std::iter::from_fn(move || next_task().transpose())))
    }

    fn chosen<'s>(&'s self, wanted: &'s [bool]) -> impl Iterator<Item = &'s Reading> {
        self.readings.iter().zip(wanted).filter(|(_, wanted)| **wanted).map(|(reading, _)| reading)
    }

    /// Which of its table's columns, and then which readings, an expression reads.
    fn used_by(&self, element: Element, expr: &Expr) -> Vec<bool> {
        reading(vec![false; self.graph.width(element) + self.readings.len()], [expr])
    }

    fn with_dependencies(&self, mut wanted: Vec<bool>) -> Vec<bool> {
        for (index, Reading { element, expr, .. }) in self.readings.iter().enumerate().rev() {
            if wanted[index] {
                let used = self.used_by(*element, expr).split_off(self.graph.width(*element));
                wanted.iter_mut().zip(used).for_each(|(wanted, used)| *wanted |= used);
            }
        }
        wanted
    }

    /// Builds the graph, and evaluates each filter once over its whole table.
    fn terrain<'s>(&'s self, read: impl Iterator<Item = &'s Reading>, control: &Control) -> Result<Terrain> {
        let mut of_nodes = vec![false; self.graph.node_columns.len()];
        let mut of_edges = vec![false; self.graph.edges.schema.len()];
        let filters = self.filters.iter().map(|(element, expr)| (*element, expr));
        for (element, expr) in read.map(|reading| (reading.element, &reading.expr)).chain(filters) {
            let columns = if matches!(element, Element::Edges(_)) { &mut of_edges } else { &mut of_nodes };
            columns.iter_mut().zip(self.used_by(element, expr)).for_each(|(wanted, used)| *wanted |= used);
        }
        let graph = self.graph.build(&of_nodes, &of_edges, control)?;
        control.ensure_room(32 * (graph.nodes.rows() + graph.edges.rows()) * self.hops.len())?;
        let allowed = |element: Element| {
            let mut rows = None;
            for (_, condition) in self.filters.iter().filter(|(filtered, _)| *filtered == element) {
                let truth = evaluate(condition, graph.table(element), control)?.truth();
                rows = Some(rows.map_or_else(|| truth.clone(), |rows| &rows & &truth));
            }
            Ok(Allowed(rows))
        };
        Ok(Terrain {
            nodes: (0..self.node_count).map(Element::Node).map(allowed).collect::<Result<_>>()?,
            edges: (0..self.hops.len()).map(Element::Edges).map(allowed).collect::<Result<_>>()?,
            inner_nodes: (0..self.hops.len()).map(Element::InnerNodes).map(allowed).collect::<Result<_>>()?,
            graph,
        })
    }

    fn nothing_found(&self, wanted: &[bool]) -> Found {
        let mut trails = vec![None; self.hops.len()];
        for reading in self.chosen(wanted) {
            if let Element::Edges(hop) | Element::InnerNodes(hop) = reading.element {
                trails[hop] = Some(Default::default());
            }
        }
        Found { nodes: vec![Vec::new(); self.node_count], trails, count: 0, size: 0 }
    }

    fn judge<'a>(&'a self, terrain: Arc<Terrain>, conditions: &'a [Expr], wanted: Vec<bool>) -> Judge<'a> {
        Box::new(move |walk, effort| {
            if conditions.is_empty() {
                return Ok(true);
            }
            effort.spend(JUDGING_STEPS)?;
            let mut found = self.nothing_found(&wanted);
            walk.record(&mut found);
            let path = self.read(&terrain, &found, &wanted, effort.control)?;
            conditions.iter().try_fold(true, |holds, condition| {
                Ok(holds && evaluate(condition, &path, effort.control)?.truth().get_bit(0))
            })
        })
    }

    fn read(&self, terrain: &Terrain, found: &Found, wanted: &[bool], control: &Control) -> Result<Batch> {
        let mut columns: Vec<Column> = Vec::with_capacity(self.readings.len());
        for (reading @ Reading { element, fold, expr }, is_wanted) in self.readings.iter().zip(wanted) {
            let (rows, lengths) = match *element {
                Element::Node(node) if *is_wanted => (&found.nodes[node], &[][..]),
                Element::Edges(hop) | Element::InnerNodes(hop)
                    if *is_wanted && let Some([edges, inner_nodes]) = &found.trails[hop] =>
                {
                    let lists = if matches!(element, Element::Edges(_)) { edges } else { inner_nodes };
                    (&lists.rows, &lists.lengths[..])
                }
                _ => {
                    columns.push(Column::nulls(reading.ty(), found.count));
                    continue;
                }
            };
            let owners =
                lengths.iter().zip(0..).flat_map(|(&length, owner)| std::iter::repeat_n(owner, length));
            let (rows, owners): (Buffer<u32>, Buffer<u32>) = (rows.clone().into(), owners.collect());
            let own = terrain.graph.table(*element).columns().iter().map(|column| (column, &rows));
            let inputs =
                own.chain(columns.iter().map(|column| (column, &owners))).zip(self.used_by(*element, expr));
            let inputs = inputs.map(|((column, picked), is_used)| match is_used {
                true => column.take(picked),
                false => Column::nulls(column.ty(), rows.len()),
            });
            let values = evaluate(expr, &Batch::new(inputs.collect(), rows.len()), control)?;
            columns.push(folded(values, lengths, *fold, control)?);
        }
        Ok(Batch::new(columns, found.count))
    }
}

fn folded(values: Column, lengths: &[usize], fold: Fold, control: &Control) -> Result<Column> {
    let runs = lengths.iter().scan(0, |end, length| {
        *end += length;
        Some(*end - length..*end)
    });
    let holds = |row| values.get(row).as_bool() == Some(true);
    Ok(match fold {
        Fold::Single => values,
        Fold::All => Column::from_values(Type::Bool, runs.map(|mut run| run.all(holds))),
        Fold::Any => Column::from_values(Type::Bool, runs.map(|mut run| run.any(holds))),
        Fold::Map => {
            let mut arrays = ColumnBuilder::with_capacity(Type::Dynamic, lengths.len());
            for run in runs {
                control.ensure_room(arrays.heap_bytes())?;
                match values.ty() {
                    Type::String => arrays.array().extend(run.map(|row| values.get(row).as_str())),
                    _ => arrays.array().extend(run.map(|row| values.get(row))),
                }
            }
            arrays.finish()
        }
    })
}
