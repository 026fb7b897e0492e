//! The depth-first search for a pattern. It stops at each match and can be resumed, so matches stream.

use std::sync::Arc;

use polars_arrow::bitmap::Bitmap;

use super::Graph;
use crate::error::{Error, Result};
use crate::keys::{ABSENT, Buckets};
use crate::parser::ast::EdgeDirection;
use crate::plan::graph::{Cycles, Hop};
use crate::runtime::Control;

/// A hop as it is walked.
#[derive(Clone, Copy)]
pub(super) struct Leg {
    pub position: usize,
    pub hop: Hop,
    pub is_reversed: bool,
}

impl Leg {
    pub fn reversed(self) -> Leg {
        let direction = match self.hop.direction {
            EdgeDirection::Forward => EdgeDirection::Backward,
            EdgeDirection::Backward => EdgeDirection::Forward,
            EdgeDirection::Either => EdgeDirection::Either,
        };
        let hop = Hop { from: self.hop.to, to: self.hop.from, direction, ..self.hop };
        Leg { hop, is_reversed: !self.is_reversed, ..self }
    }
}

/// The nodes or edges that meet an element's own conditions. `None` if it has none.
pub(super) struct Allowed(pub Option<Bitmap>);

impl Allowed {
    #[inline]
    pub fn has(&self, row: u32) -> bool {
        self.0.as_ref().is_none_or(|rows| rows.get_bit(row as usize))
    }

    pub fn count(&self) -> usize {
        self.0.as_ref().map_or(usize::MAX, Bitmap::set_bits)
    }
}

/// A graph, and where in it each element of a pattern may lie.
pub(super) struct Terrain {
    pub graph: Graph,
    pub nodes: Vec<Allowed>,
    /// These two are per hop.
    pub edges: Vec<Allowed>,
    pub inner_nodes: Vec<Allowed>,
}

impl Terrain {
    /// Leaves out the exits that lead nowhere, so that the edges of a busy node are not filtered on every visit.
    pub fn exits(&self, leg: &Leg) -> Buckets {
        self.graph.exits(leg.hop.direction, |edge, far| {
            let may_pass = leg.hop.longest > 1 && self.inner_nodes[leg.position].has(far);
            self.edges[leg.hop.name].has(edge) && (may_pass || self.nodes[leg.hop.to].has(far))
        })
    }
}

/// Counts a search's steps, and fails it at the limit.
pub(super) struct Effort<'a> {
    pub steps: usize,
    pub most: usize,
    pub control: &'a Control,
}

impl Effort<'_> {
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        if self.steps > self.most {
            return Err(Error::execution(format!("the graph search took more than {} steps", self.most)).hint(
                "shorten the variable-length edges, add conditions on single nodes or edges, use `cycles=none` \
                 or `graph-shortest-paths`, or raise the limit with `set graph_max_steps = ...`",
            ));
        }
        self.control.check()
    }
}

/// Where a walk may go next.
pub(super) trait Moves {
    /// The exit at `cursor`, which starts at 0 and is advanced. `length` edges have been walked so far.
    fn next(&mut self, leg: usize, node: u32, length: usize, cursor: &mut u32) -> Option<u32>;
}

/// Each leg's exits.
impl Moves for Vec<Buckets> {
    #[inline]
    fn next(&mut self, leg: usize, node: u32, _: usize, cursor: &mut u32) -> Option<u32> {
        *cursor += 1;
        self[leg].rows(node as usize).get(*cursor as usize - 1).copied()
    }
}

/// A node on the way. Each leg has one for its start, and one after each edge.
#[derive(Clone, Copy)]
struct Stop {
    leg: usize,
    /// The edges walked within the leg.
    count: usize,
    node: u32,
    /// What the stop has marked as used: the edge that led here, or its node.
    held: Option<u32>,
    edge: u32,
    cursor: u32,
    is_new: bool,
}

pub(super) struct Walk {
    legs: Vec<Leg>,
    /// Per leg: whether its far node is already decided, and the earlier leg whose edge it must repeat.
    repeats: Vec<(bool, Option<usize>)>,
    /// Per leg: whether it closes a loop of fixed edges, which even `cycles=none` lets a pattern spell out.
    closes_loop: Vec<bool>,
    pub cycles: Cycles,
    /// The graph's node for each of the pattern's.
    pub nodes: Vec<u32>,
    stops: Vec<Stop>,
    /// Where each leg begins among the stops.
    starts: Vec<usize>,
    /// The edges, or with `cycles=none` the nodes, that the walk is using.
    is_used: Vec<bool>,
}

impl Walk {
    /// Each leg begins at one of the `given` nodes, or where an earlier leg ends.
    pub fn new(terrain: &Terrain, legs: Vec<Leg>, given: &[usize], cycles: Cycles) -> Walk {
        let repeats = legs.iter().enumerate().map(|(index, Leg { hop, .. })| {
            let earlier = || legs[..index].iter().map(|leg| leg.hop);
            let is_decided = given.contains(&hop.to) || earlier().any(|other| other.to == hop.to);
            (is_decided, earlier().position(|other| other.name == hop.name))
        });
        Walk {
            repeats: repeats.collect(),
            closes_loop: fixed_loop_ends(&legs, terrain.nodes.len()),
            cycles,
            nodes: vec![ABSENT; terrain.nodes.len()],
            stops: Vec::new(),
            starts: vec![0; legs.len()],
            is_used: vec![false; terrain.graph.nodes.rows().max(terrain.graph.edges.rows())],
            legs,
        }
    }

    /// Abandons the search in hand, and begins one from the first leg's node in `nodes`.
    pub fn restart(&mut self) {
        while !self.stops.is_empty() {
            self.retreat();
        }
        self.begin_leg(0);
        if self.cycles == Cycles::None {
            let first = &mut self.stops[0];
            (first.held, self.is_used[first.node as usize]) = (Some(first.node), true);
        }
    }

    /// Goes on to the next match, if there is one.
    pub fn advance(
        &mut self,
        terrain: &Terrain,
        moves: &mut impl Moves,
        effort: &mut Effort,
    ) -> Result<bool> {
        while let Some(top) = self.stops.len().checked_sub(1) {
            effort.spend(1)?;
            let Stop { leg, count, node, is_new, .. } = self.stops[top];
            let (Leg { hop, position, .. }, (is_decided, repeated)) = (self.legs[leg], self.repeats[leg]);
            if is_new {
                self.stops[top].is_new = false;
                let fits =
                    if is_decided { self.nodes[hop.to] == node } else { terrain.nodes[hop.to].has(node) };
                if count >= hop.shortest && fits {
                    self.nodes[hop.to] = node;
                    if leg + 1 == self.legs.len() {
                        return Ok(true);
                    }
                    self.begin_leg(leg + 1);
                    continue;
                }
            }
            let may_go_on = count < hop.longest && (count == 0 || terrain.inner_nodes[position].has(node));
            let exit = may_go_on.then(|| moves.next(leg, node, top - leg, &mut self.stops[top].cursor));
            let Some(exit) = exit.flatten() else {
                self.retreat();
                continue;
            };
            let (edge, node) = (exit / 2, terrain.graph.far_node(exit));
            let held = match (repeated, self.cycles) {
                (Some(earlier), _) if self.stops[self.starts[earlier] + 1].edge != edge => continue,
                (Some(_), _) | (None, Cycles::All) => None,
                (None, Cycles::UniqueEdges) => Some(edge),
                (None, Cycles::None) if !self.closes_loop[leg] => Some(node),
                (None, Cycles::None) if self.stops.iter().any(|stop| stop.edge == edge) => continue,
                (None, Cycles::None) => None,
            };
            if held.is_none_or(|held| !std::mem::replace(&mut self.is_used[held as usize], true)) {
                if self.stops.len() == self.stops.capacity() {
                    effort.control.ensure_room(4 * size_of_val(&self.stops[..]))?;
                }
                self.stops.push(Stop { leg, count: count + 1, node, held, edge, cursor: 0, is_new: true });
            }
        }
        Ok(false)
    }

    fn begin_leg(&mut self, leg: usize) {
        let node = self.nodes[self.legs[leg].hop.from];
        self.starts[leg] = self.stops.len();
        self.stops.push(Stop { leg, count: 0, node, held: None, edge: ABSENT, cursor: 0, is_new: true });
    }

    fn retreat(&mut self) {
        if let Some(held) = self.stops.pop().and_then(|stop| stop.held) {
            self.is_used[held as usize] = false;
        }
    }

    /// Adds the match in hand.
    pub fn record(&self, found: &mut Found) {
        found.add_nodes(&self.nodes);
        for (index, leg) in self.legs.iter().enumerate() {
            let Some([edges, inner_nodes]) = &mut found.trails[leg.position] else { continue };
            let end = self.starts.get(index + 1).copied().unwrap_or(self.stops.len());
            let stops = &self.stops[self.starts[index] + 1..end];
            edges.add(stops.iter().map(|stop| stop.edge), leg.is_reversed);
            inner_nodes.add(stops.iter().rev().skip(1).map(|stop| stop.node), !leg.is_reversed);
            found.size += 2 * stops.len();
        }
    }
}

/// Which legs are fixed edges between two nodes that earlier fixed edges connect.
fn fixed_loop_ends(legs: &[Leg], nodes: usize) -> Vec<bool> {
    let mut components: Vec<usize> = (0..nodes).collect();
    let closes = legs.iter().map(|Leg { hop, .. }| {
        let (from, to) = (components[hop.from], components[hop.to]);
        let is_fixed = (hop.shortest, hop.longest) == (1, 1);
        if is_fixed {
            components
                .iter_mut()
                .filter(|component| **component == to)
                .for_each(|component| *component = from);
        }
        is_fixed && from == to
    });
    closes.collect()
}

/// A list of rows for each match.
#[derive(Clone, Default)]
pub(super) struct Lists {
    pub rows: Vec<u32>,
    pub lengths: Vec<usize>,
}

impl Lists {
    fn add(&mut self, rows: impl DoubleEndedIterator<Item = u32> + ExactSizeIterator, is_reversed: bool) {
        self.lengths.push(rows.len());
        if is_reversed { self.rows.extend(rows.rev()) } else { self.rows.extend(rows) }
    }
}

/// Some matches, as rows of the graph's nodes and edges.
#[derive(Clone)]
pub(super) struct Found {
    /// Per node of the pattern.
    pub nodes: Vec<Vec<u32>>,
    /// Per hop that anything reads: its edges and its inner nodes, in the order that the pattern is written.
    pub trails: Vec<Option<[Lists; 2]>>,
    pub count: usize,
    /// How many row numbers are held.
    pub size: usize,
}

impl Found {
    fn add_nodes(&mut self, nodes: &[u32]) {
        self.nodes.iter_mut().zip(nodes).for_each(|(rows, node)| rows.push(*node));
        self.count += 1;
        self.size += nodes.len();
    }
}

pub(super) trait Search {
    /// Adds one more match, or says that there is none.
    fn find(&mut self, found: &mut Found, effort: &mut Effort) -> Result<bool>;
}

/// Every match of a pattern.
pub(super) struct Everywhere {
    terrain: Arc<Terrain>,
    walk: Walk,
    exits: Vec<Buckets>,
    first: usize,
    untried: std::ops::Range<u32>,
}

impl Everywhere {
    /// Starts at the pattern's rarest node, closes each loop as soon as it can, and else heads for rare nodes.
    pub fn new(terrain: Arc<Terrain>, mut unwalked: Vec<Leg>, cycles: Cycles) -> Everywhere {
        let first = (0..terrain.nodes.len()).min_by_key(|&node| terrain.nodes[node].count()).unwrap_or(0);
        let (mut reached, mut legs) = (vec![first], Vec::new());
        while let Some(next) = (unwalked.iter().flat_map(|leg| [*leg, leg.reversed()]))
            .filter(|leg| reached.contains(&leg.hop.from))
            .min_by_key(|Leg { hop, .. }| (!reached.contains(&hop.to), terrain.nodes[hop.to].count()))
        {
            unwalked.retain(|leg| leg.position != next.position);
            reached.push(next.hop.to);
            legs.push(next);
        }
        Everywhere {
            exits: legs.iter().map(|leg| terrain.exits(leg)).collect(),
            walk: Walk::new(&terrain, legs, &[first], cycles),
            first,
            untried: 0..terrain.graph.nodes.rows() as u32,
            terrain,
        }
    }
}

impl Search for Everywhere {
    fn find(&mut self, found: &mut Found, effort: &mut Effort) -> Result<bool> {
        while !self.walk.advance(&self.terrain, &mut self.exits, effort)? {
            let Some(node) = self.untried.find(|&node| self.terrain.nodes[self.first].has(node)) else {
                return Ok(false);
            };
            self.walk.nodes[self.first] = node;
            if self.exits.is_empty() {
                break;
            }
            self.walk.restart();
        }
        self.walk.record(found);
        Ok(true)
    }
}
