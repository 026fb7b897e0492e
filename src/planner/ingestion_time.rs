//! `ingestion_time()`, which reads a column that no table shows.
//!
//! A call is bound like any other. Then the operators between it and its tables are rebuilt to carry one more column,
//! so a query that makes no call pays nothing.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Planner;
use super::build::NamedExpr;
use crate::error::Result;
use crate::functions::misplaced_ingestion_time;
use crate::plan::{Expr, Join, Node, Op, Plan};
use crate::runtime::stack::descend;
use crate::types::{Field, Schema, Type};
use crate::workspace::{TIME_COLUMNS, Workspace};

const NAME: &str = "$IngestionTime";

impl Planner<'_> {
    /// Replaces each call in a plan with a column.
    pub(super) fn resolve_ingestion_time(&mut self, plan: &Plan) -> Result<Plan> {
        if !plan.reads_ingestion_time || self.only_binds() {
            return Ok(plan.clone());
        }
        let inputs = plan.inputs().iter().map(|input| descend(|| self.resolve_ingestion_time(input)));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let plan = plan.map_inputs(|position, _| inputs[position].clone());
        if !plan.reads_ingestion_time {
            return Ok(plan);
        }
        let (input, keeps_columns) = match &plan.op {
            Op::Project { input, .. } | Op::Aggregate { input, .. } => (input, false),
            Op::Filter { input, .. }
            | Op::Sort { input, .. }
            | Op::Parse { input, .. }
            | Op::Expand { input, .. } => (input, true),
            _ => return Err(misplaced_ingestion_time()),
        };
        let (timed, time) = (self.timed(input)?, input.schema.len());
        let op = plan.map_op(|_, _| timed.clone(), |expr| with_column(expr, time));
        let resolved = match keeps_columns {
            true => Plan::new(inserted(&plan.schema, time), op).select(without(time, &plan.schema)),
            false => Plan::new(plan.schema.clone(), op),
        };
        Ok(resolved.serialized(plan.is_serialized))
    }

    /// A `where` whose condition is replaced first, so that it is moved and watched like any other.
    pub(super) fn filter_by_ingestion_time(&mut self, input: &Plan, condition: &Expr) -> Result<Plan> {
        let (timed, time) = (self.timed(input)?, input.schema.len());
        let condition = with_column(condition, time);
        self.watch_filter(&timed, &condition)?;
        Ok(self.filter(&timed, condition).select(0..time))
    }

    fn timed(&mut self, plan: &Plan) -> Result<Plan> {
        let at_origin = &mut |origin: &Plan| match &self.own_times(origin)[..] {
            [] => Ok(stored_times(origin, true)),
            [only] => Ok(origin.append([named(only.clone())])),
            several => Ok(origin.append([named(self.apply("coalesce", several.to_vec())?)])),
        };
        Tracer { at_origin, traced: HashMap::new() }.timed(plan)
    }

    /// The columns that stand in for it, if this scans a workspace's table. An export does not say when the workspace
    /// got its rows, and the time of loading it here would make all of them recent.
    fn own_times(&self, plan: &Plan) -> Vec<Expr> {
        let Op::Scan { source, name: Some(name) } = &plan.op else { return Vec::new() };
        let mut watched = self.blind_spots.tables();
        let is_of_workspace = Workspace::having(name).next().is_some()
            || name.ends_with("_CL")
            || watched.any(|table| table.is_of_workspace && std::ptr::addr_eq(table, Arc::as_ptr(source)));
        let times = TIME_COLUMNS.iter().filter_map(|name| Some(plan.column(plan.schema.position(name)?)));
        times.filter(|time| is_of_workspace && time.ty == Type::Datetime).collect()
    }
}

impl Plan {
    /// These rows, and then the times that their table recorded for them.
    pub fn with_stored_times(&self) -> Result<Plan> {
        Tracer { at_origin: &mut |origin| Ok(stored_times(origin, false)), traced: HashMap::new() }
            .timed(self)
    }
}

/// Carries the ingestion time up a plan, as a last column.
struct Tracer<'t> {
    /// Adds it where rows begin: at a scan, or at an operator that makes new ones.
    at_origin: &'t mut dyn FnMut(&Plan) -> Result<Plan>,
    /// A `let` may be reached in many ways.
    traced: HashMap<*const Node, Plan>,
}

impl Tracer<'_> {
    fn timed(&mut self, plan: &Plan) -> Result<Plan> {
        let node = std::ptr::from_ref::<Node>(plan);
        if let Some(timed) = self.traced.get(&node) {
            return Ok(timed.clone());
        }
        let timed = descend(|| self.rebuilt(plan))?.serialized(plan.is_serialized);
        self.traced.insert(node, timed.clone());
        Ok(timed)
    }

    fn rebuilt(&mut self, plan: &Plan) -> Result<Plan> {
        match &plan.op {
            Op::Project { input, columns } => {
                let columns = columns.iter().cloned().chain([time_at(input.schema.len())]).collect();
                let schema = inserted(&plan.schema, plan.schema.len());
                Ok(Plan::new(schema, Op::Project { input: self.timed(input)?, columns }))
            }
            Op::Filter { input, .. }
            | Op::Sort { input, .. }
            | Op::Take { input, .. }
            | Op::Parse { input, .. }
            | Op::Unpack { input, .. } => self.through(plan, 0, input.schema.len()),
            Op::IpLookup(lookup) => self.through(plan, 0, lookup.input.schema.len()),
            Op::IngestionTime { input, .. } => Ok(plan.append([named(time_at(input.schema.len()))])),
            Op::Union(legs) => {
                let legs = legs.iter().map(|leg| self.timed(leg)).collect::<Result<_>>()?;
                Ok(Plan::new(inserted(&plan.schema, plan.schema.len()), Op::Union(legs)))
            }
            Op::Join(join) if let Some(left) = join.repeating_left() => Ok(moved_last(
                &self.timed(left)?.join_unique(&join.right, join.keys.clone()),
                left.schema.len(),
            )),
            Op::Join(Join { kind, left, .. }) if kind.yields_left() => {
                self.through(plan, 0, left.schema.len())
            }
            Op::Join(_) => self.through(plan, 1, plan.schema.len()),
            // This runs its input a second time, which must give the rows of the first.
            Op::Materialize { input, .. } if !is_random(input, &mut HashSet::new()) => {
                Ok(self.timed(input)?.materialize())
            }
            Op::Materialize { .. } | Op::Subtable(_) => Err(misplaced_ingestion_time()),
            _ => (self.at_origin)(plan),
        }
    }

    /// For an operator that passes on the columns of one input, which end at `end`.
    fn through(&mut self, plan: &Plan, input: usize, end: usize) -> Result<Plan> {
        let timed = self.timed(&plan.inputs()[input])?;
        let op =
            plan.map_op(|position, old| if position == input { &timed } else { old }.clone(), Expr::clone);
        Ok(moved_last(&Plan::new(inserted(&plan.schema, end), op), end))
    }
}

fn is_random(plan: &Plan, seen: &mut HashSet<*const Node>) -> bool {
    seen.insert(std::ptr::from_ref::<Node>(plan))
        && (plan.is_volatile || plan.inputs().iter().any(|input| descend(|| is_random(input, seen))))
}

fn stored_times(origin: &Plan, notifies: bool) -> Plan {
    let schema = inserted(&origin.schema, origin.schema.len());
    Plan::new(schema, Op::IngestionTime { input: origin.clone(), notifies })
}

fn named(time: Expr) -> NamedExpr {
    (NAME.into(), time)
}

fn time_at(position: usize) -> Expr {
    Expr::column(position, Type::Datetime)
}

fn inserted(schema: &Schema, position: usize) -> Schema {
    [&schema[..position], &[Field::new(NAME, Type::Datetime)], &schema[position..]].concat().into()
}

/// Where the `schema`'s columns are, once the time is [`inserted`].
fn without(position: usize, schema: &[Field]) -> impl Iterator<Item = usize> {
    (0..=schema.len()).filter(move |&column| column != position)
}

fn moved_last(plan: &Plan, position: usize) -> Plan {
    plan.select(without(position, &plan.schema[1..]).chain([position]))
}

/// Puts the column at `position` for each call.
fn with_column(expr: &Expr, position: usize) -> Expr {
    match &expr.arguments[..] {
        _ if !expr.reads_ingestion_time => expr.clone(),
        [] => time_at(position),
        arguments => {
            let arguments = arguments.iter().map(|argument| descend(|| with_column(argument, position)));
            Expr::new(expr.kind.clone(), arguments.collect(), expr.ty)
        }
    }
}
