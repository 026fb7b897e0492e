//! Shortest paths.
//!
//! A breadth-first search from each source finds how soon each node can be reached, heeding only the
//! conditions on single nodes and edges. The pattern is then walked back from each target, along the edges
//! that fit within that length. Usually the first try is a match. If the other rules reject every such
//! path, the length grows to the next that admits a new one.

use std::collections::VecDeque;
use std::sync::Arc;

use super::walk::{Effort, Found, Leg, Moves, Search, Terrain, Walk};
use crate::error::Result;
use crate::keys::Buckets;
use crate::plan::graph::Cycles;

/// A way into a node, in a list of them.
#[derive(Clone, Copy, Default)]
struct Arrival {
    /// The exit that goes back.
    back: u32,
    /// The least length from the source, this edge included.
    length: u32,
    /// 0 ends the list.
    next: u32,
}

/// A node, on one leg of the pattern.
#[derive(Clone, Copy, Default)]
struct Place {
    is_reached: bool,
    first_arrival: u32,
    last_arrival: u32,
}

/// What the search from one source has learnt.
struct Reach {
    /// Per leg and node. One more leg at the end holds the targets.
    places: Vec<Vec<Place>>,
    touched: Vec<(usize, u32)>,
    /// The first is unused. Each list is in order of length.
    arrivals: Vec<Arrival>,
    /// Leg, node and length.
    frontier: VecDeque<(usize, u32, usize)>,
    /// Node and length.
    targets: VecDeque<(u32, usize)>,
    /// The length of the paths being tried, and the least that would admit another.
    length: usize,
    next_length: Option<usize>,
}

impl Reach {
    fn explore(
        &mut self,
        source: u32,
        terrain: &Terrain,
        legs: &[Leg],
        exits: &[Buckets],
        effort: &mut Effort,
    ) -> Result<()> {
        self.touched.drain(..).for_each(|(leg, node)| self.places[leg][node as usize] = Place::default());
        self.arrivals.truncate(1);
        self.enter(0, source, 0, terrain, legs);
        while let Some((leg, node, length)) = self.frontier.pop_front() {
            let Leg { hop, position, .. } = legs[leg];
            if length >= legs[..=leg].iter().fold(0, |sum, leg| leg.hop.longest.saturating_add(sum)) {
                continue;
            }
            let exits = exits[leg].rows(node as usize);
            effort.spend(1 + exits.len())?;
            for &exit in exits {
                let far = terrain.graph.far_node(exit);
                self.arrive(leg, far, Arrival { back: exit ^ 1, length: length as u32 + 1, next: 0 });
                if hop.longest > 1 && terrain.inner_nodes[position].has(far) {
                    self.reach(leg, far, length + 1);
                }
                if terrain.nodes[hop.to].has(far) {
                    self.enter(leg + 1, far, length + 1, terrain, legs);
                }
            }
        }
        Ok(())
    }

    /// Reaches the start of a leg, and of the later ones for as long as legs may be empty.
    fn enter(&mut self, mut leg: usize, node: u32, length: usize, terrain: &Terrain, legs: &[Leg]) {
        self.reach(leg, node, length);
        while legs
            .get(leg)
            .is_some_and(|Leg { hop, .. }| hop.shortest == 0 && terrain.nodes[hop.to].has(node))
        {
            leg += 1;
            self.reach(leg, node, length);
        }
    }

    fn reach(&mut self, leg: usize, node: u32, length: usize) {
        if !std::mem::replace(&mut self.places[leg][node as usize].is_reached, true) {
            self.touched.push((leg, node));
            match leg + 1 == self.places.len() {
                true => self.targets.push_back((node, length)),
                false => self.frontier.push_back((leg, node, length)),
            }
        }
    }

    fn arrive(&mut self, leg: usize, node: u32, arrival: Arrival) {
        let (place, index) = (&mut self.places[leg][node as usize], self.arrivals.len() as u32);
        match std::mem::replace(&mut place.last_arrival, index) {
            0 => {
                place.first_arrival = index;
                self.touched.push((leg, node));
            }
            last => self.arrivals[last as usize].next = index,
        }
        self.arrivals.push(arrival);
    }
}

/// The walk goes backwards, so its first leg is the last one here.
impl Moves for Reach {
    fn next(&mut self, leg: usize, node: u32, walked: usize, cursor: &mut u32) -> Option<u32> {
        *cursor = match *cursor {
            0 => self.places[self.places.len() - 2 - leg][node as usize].first_arrival,
            previous => self.arrivals[previous as usize].next,
        };
        let arrival = (*cursor != 0).then(|| self.arrivals[*cursor as usize])?;
        let length = walked + arrival.length as usize;
        if length > self.length {
            self.next_length = Some(self.next_length.map_or(length, |least| least.min(length)));
            return None;
        }
        Some(arrival.back)
    }
}

/// Tests the walk's match against the conditions on whole paths.
pub(super) type Judge<'a> = Box<dyn Fn(&Walk, &mut Effort) -> Result<bool> + 'a>;

pub(super) struct Shortest<'a> {
    terrain: Arc<Terrain>,
    legs: Vec<Leg>,
    exits: Vec<Buckets>,
    /// The pattern's nodes that stand for the source and the target.
    ends: [usize; 2],
    finds_all: bool,
    judge: Judge<'a>,
    untried: std::ops::Range<u32>,
    source: u32,
    reach: Reach,
    walk: Walk,
    /// Whether the target in hand has had a match. `None` between targets.
    is_matched: Option<bool>,
}

impl<'a> Shortest<'a> {
    /// `legs` are one path, of at least one leg. It is searched from the end with fewer candidates.
    pub fn new(
        terrain: Arc<Terrain>,
        legs: Vec<Leg>,
        cycles: Cycles,
        finds_all: bool,
        judge: Judge<'a>,
    ) -> Self {
        let (first, last) = (legs[0].hop.from, legs[legs.len() - 1].hop.to);
        let back = legs.iter().rev().map(|leg| leg.reversed()).collect();
        let (legs, back, ends) = match terrain.nodes[last].count() < terrain.nodes[first].count() {
            true => (back, legs, [last, first]),
            false => (legs, back, [first, last]),
        };
        let nodes = terrain.graph.nodes.rows();
        Shortest {
            exits: legs.iter().map(|leg| terrain.exits(leg)).collect(),
            ends,
            finds_all,
            judge,
            untried: 0..nodes as u32,
            source: 0,
            reach: Reach {
                places: vec![vec![Place::default(); nodes]; legs.len() + 1],
                touched: Vec::new(),
                arrivals: vec![Arrival::default()],
                frontier: VecDeque::new(),
                targets: VecDeque::new(),
                length: 0,
                next_length: None,
            },
            walk: Walk::new(&terrain, back, &ends, cycles),
            is_matched: None,
            legs,
            terrain,
        }
    }

    fn try_length(&mut self, length: usize) {
        (self.reach.length, self.reach.next_length, self.is_matched) = (length, None, Some(false));
        self.walk.restart();
    }

    /// Without cycles only the empty path ends where it began, and seeking another would try every path.
    fn admits(&self, target: u32, length: usize) -> bool {
        self.walk.cycles != Cycles::None || target != self.source || length == 0
    }

    /// Turns to the next pair of a source and a target, if there is one.
    fn next_pair(&mut self, effort: &mut Effort) -> Result<bool> {
        let [first, last] = self.ends;
        loop {
            match self.reach.targets.pop_front() {
                Some((target, _)) if first == last && target != self.source => {}
                Some((target, length)) if !self.admits(target, length) => {}
                Some((target, length)) => {
                    (self.walk.nodes[first], self.walk.nodes[last]) = (self.source, target);
                    self.try_length(length);
                    return Ok(true);
                }
                None => {
                    let Some(source) = self.untried.find(|&node| self.terrain.nodes[first].has(node)) else {
                        return Ok(false);
                    };
                    self.source = source;
                    self.reach.explore(source, &self.terrain, &self.legs, &self.exits, effort)?;
                }
            }
        }
    }
}

impl Search for Shortest<'_> {
    fn find(&mut self, found: &mut Found, effort: &mut Effort) -> Result<bool> {
        loop {
            if self.is_matched.is_none() && !self.next_pair(effort)? {
                return Ok(false);
            }
            if !self.walk.advance(&self.terrain, &mut self.reach, effort)? {
                let target = self.walk.nodes[self.ends[1]];
                match self.reach.next_length {
                    Some(length) if self.is_matched == Some(false) && self.admits(target, length) => {
                        self.try_length(length)
                    }
                    _ => self.is_matched = None,
                }
            } else if (self.judge)(&self.walk, effort)? {
                self.walk.record(found);
                self.is_matched = self.finds_all.then_some(true);
                return Ok(true);
            }
        }
    }
}
