//! `graph-match` and `graph-shortest-paths`: the pattern, and where each of its conditions is tested.

use std::collections::HashMap;

use super::elements::Elements;
use crate::error::{Error, Result};
use crate::parser::ast::{self, EdgeDirection, OperatorKind};
use crate::parser::grammar;
use crate::plan::graph::{Cycles, Element, Fold, GraphPlan, Hop, Matches, Reading, Selection};
use crate::plan::{Expr, Op, Plan};
use crate::planner::Planner;
use crate::planner::columns::{Item, ItemName, check_names, name_items};
use crate::planner::operators::word;
use crate::types::Field;

const MOST_HOPS: usize = 200;
const DEFAULT_MOST_STEPS: usize = 2_000_000_000;

#[derive(Default)]
pub(super) struct Shape {
    node_count: usize,
    hops: Vec<Hop>,
    /// Per hop, whether it is written with `*`.
    is_variable: Vec<bool>,
    pub names: HashMap<String, Element>,
}

impl Shape {
    pub fn is_variable(&self, element: Element) -> bool {
        matches!(element, Element::Edges(hop) if self.is_variable[hop])
    }

    /// What the name already stands for, or else `new`.
    fn named(&mut self, name: Option<&ast::Name>, new: Element) -> Result<usize> {
        let Some(name) = name else { return Ok(position(new)) };
        match (*self.names.entry(name.text.clone()).or_insert(new), new) {
            (Element::Node(known), Element::Node(_)) | (Element::Edges(known), Element::Edges(_)) => {
                Ok(known)
            }
            _ => {
                Err(Error::translation(format!("`{}` names both a node and an edge", name.text))
                    .at(name.span))
            }
        }
    }

    fn node(&mut self, name: Option<&ast::Name>) -> Result<usize> {
        let node = self.named(name, Element::Node(self.node_count))?;
        self.node_count = self.node_count.max(node + 1);
        Ok(node)
    }

    fn is_connected(&self) -> bool {
        let mut reached = vec![0];
        while let Some(hop) =
            self.hops.iter().find(|hop| reached.contains(&hop.from) != reached.contains(&hop.to))
        {
            reached.push(if reached.contains(&hop.from) { hop.to } else { hop.from });
        }
        reached.len() == self.node_count
    }
}

fn position(element: Element) -> usize {
    let (Element::Node(position) | Element::Edges(position) | Element::InnerNodes(position)) = element;
    position
}

fn terms<'e>(condition: &'e ast::Expr, found: &mut Vec<&'e ast::Expr>) {
    match &condition.kind {
        ast::ExprKind::And(parts) => parts.iter().for_each(|part| terms(part, found)),
        _ => found.push(condition),
    }
}

fn readings_of<'r>(condition: &Expr, readings: &'r [Reading]) -> impl Iterator<Item = &'r Reading> + use<'r> {
    let used = crate::engine::reading(vec![false; readings.len()], [condition]);
    readings.iter().zip(used).filter_map(|(reading, is_used)| is_used.then_some(reading))
}

/// The same condition over one element's table, if it needs nothing else.
fn as_filter(condition: &Expr, readings: &[Reading], graph: &GraphPlan) -> Option<(Element, Expr)> {
    let Reading { element, fold, expr } = readings_of(condition, readings).next()?;
    let filter = match fold {
        Fold::All if condition.as_column().is_some() => expr.clone(),
        _ => condition.substitute(&|index| {
            let reading = &readings[index];
            (reading.element == *element && reading.fold == Fold::Single).then(|| reading.expr.clone())
        })?,
    };
    let used = crate::engine::reading(vec![false; graph.width(*element) + readings.len()], [&filter]);
    (!filter.is_volatile && !used[graph.width(*element)..].contains(&true)).then_some((*element, filter))
}

impl Planner<'_> {
    pub(super) fn graph_match(
        &mut self,
        graph: &GraphPlan,
        query: &ast::GraphQuery,
        operator: &ast::Operator,
        keeps_partition: bool,
    ) -> Result<Plan> {
        let shape = self.shape(&query.paths, graph.is_directed)?;
        let (cycles, finds_all) = if matches!(operator.kind, OperatorKind::GraphShortestPaths(_)) {
            if query.paths.len() > 1 || !shape.is_variable.contains(&true) {
                return Err(Error::translation(
                    "`graph-shortest-paths` needs one path with a variable-length edge",
                )
                .hint("as in `(a)-[e*1..5]->(b)`"));
            }
            let [cycles, output] = self.properties(operator, &grammar::GRAPH_SHORTEST_PATHS)?;
            (cycles, Some(word(&output) == "all"))
        } else {
            let [cycles] = self.properties(operator, &grammar::GRAPH_MATCH)?;
            (cycles, None)
        };
        let cycles = match (word(&cycles), finds_all) {
            ("", Some(_)) | ("none", _) => Cycles::None,
            ("all", _) => Cycles::All,
            _ => Cycles::UniqueEdges,
        };
        if query.project.is_empty() {
            return Err(Error::translation(format!("`{}` needs a `project` clause", operator.keyword.text))
                .hint("write it after the pattern and any `where`, with no `|` before it"));
        }

        let elements = Elements::new(graph, &shape);
        let (mut written, mut items) = (Vec::new(), Vec::new());
        query.condition.iter().for_each(|condition| terms(condition, &mut written));
        let conditions = written.into_iter().map(|term| elements.bind(self, term, Fold::All));
        let conditions = conditions.collect::<Result<Vec<_>>>()?;
        for ast::Named { names, expr } in &query.project {
            check_names(names, 1)?;
            let natural = || ItemName::Natural(elements.name(self, expr));
            let name = names.first().cloned().map_or_else(natural, ItemName::Written);
            items.push(Item { name, expr: elements.bind(self, expr, Fold::Map)? });
        }
        if keeps_partition {
            items.push(Item { name: ItemName::Output(super::PARTITION.into()), expr: elements.partition() });
        }
        let readings = elements.into_readings();

        // A condition on the two ends cannot change which path between them is shortest.
        let ends = [0, shape.hops.last().map_or(0, |hop| hop.to)].map(Element::Node);
        let (mut filters, mut on_paths, mut afterwards) = (Vec::new(), Vec::new(), Vec::new());
        for condition in conditions {
            let is_on_ends =
                readings_of(&condition, &readings).all(|reading| ends.contains(&reading.element));
            match as_filter(&condition, &readings, graph) {
                Some(filter) => filters.push(filter),
                None if finds_all.is_some() && !is_on_ends => on_paths.push(condition),
                None => afterwards.push(condition),
            }
        }
        let most_steps = self.settings.option("graph_max_steps")?.map(|steps| {
            let steps = steps.value().as_long().and_then(|steps| usize::try_from(steps).ok());
            steps.ok_or_else(|| Error::translation("`graph_max_steps` must be a whole number, zero or more"))
        });
        let schema = readings.iter().map(|reading| Field::new("", reading.ty())).collect();
        let matches = Matches {
            graph: graph.clone(),
            node_count: shape.node_count,
            hops: shape.hops,
            cycles,
            filters,
            readings,
            selection: finds_all.map_or(Selection::Every, |finds_all| Selection::Shortest {
                finds_all,
                conditions: on_paths,
            }),
            most_steps: most_steps.unwrap_or(Ok(DEFAULT_MOST_STEPS))?,
        };
        let matches = Plan::new(schema, Op::GraphMatch(Box::new(matches)));
        let kept = afterwards.into_iter().fold(matches, |plan, condition| self.filter(&plan, condition));
        Ok(kept.project(name_items(items)?))
    }

    fn shape(&mut self, paths: &[ast::GraphPath], is_directed: bool) -> Result<Shape> {
        if paths.iter().map(|path| path.hops.len()).sum::<usize>() > MOST_HOPS {
            return Err(Error::translation(format!("a pattern cannot have more than {MOST_HOPS} edges")));
        }
        let mut shape = Shape::default();
        for path in paths {
            let mut from = shape.node(path.start.as_ref())?;
            for (edge, node) in &path.hops {
                let (shortest, longest) = match &edge.length {
                    None => (1, 1),
                    Some((low, high)) => match (self.count(low)?, self.count(high)?) {
                        (shortest, longest) if shortest <= longest => (shortest, longest),
                        _ => {
                            return Err(Error::translation(
                                "an edge's least length is more than its greatest",
                            )
                            .at(low.span.to(high.span)));
                        }
                    },
                };
                let name = shape.named(edge.name.as_ref(), Element::Edges(shape.hops.len()))?;
                shape.is_variable.push(edge.length.is_some());
                if let Some(repeated) = edge.name.as_ref().filter(|_| name < shape.hops.len())
                    && (edge.length.is_some() || shape.is_variable[name])
                {
                    return Err(
                        Error::translation("a variable-length edge cannot be named twice").at(repeated.span)
                    );
                }
                let to = shape.node(node.as_ref())?;
                let direction = if is_directed { edge.direction } else { EdgeDirection::Either };
                shape.hops.push(Hop { from, to, direction, shortest, longest, name });
                from = to;
            }
        }
        if !shape.is_connected() {
            return Err(Error::translation("the pattern's paths are not connected")
                .hint("give each path a node that another path names too"));
        }
        Ok(shape)
    }
}
