//! Runs a plan. Every operator is a [`Source`]: it is told what its consumer will read, tells its inputs
//! in turn, and returns a stream.

mod absent_keys;
mod aggregate;
mod basket;
mod combine;
mod consume;
mod evaluate;
mod expand;
mod filter;
mod first_distinct;
mod graph;
mod ingestion_time;
mod ip_lookup;
mod items;
mod join;
mod key_values;
mod lift;
mod parse;
mod project;
mod range;
mod reduce;
mod segments;
mod sequences;
mod series;
mod sort;
mod subtables;
mod take;
pub mod timeline;
mod top;
mod transform;
mod unpack;
mod upstream;

pub use basket::Basket;
pub use evaluate::{evaluate, evaluate_constant};
pub use items::{ItemTest, each_item};
pub use key_values::{PairSyntax, Quoting, key_values};
pub use range::Range;
pub use reduce::{OTHERS, Reducer};
pub use segments::{Autocluster, Diffpatterns, Dimensions};
pub use series::{Grid, SeriesLayout};
pub use subtables::split_by_key;
pub use transform::Transform;
pub use upstream::reading;
use upstream::upstream;

use std::sync::OnceLock;

use crate::error::Result;
use crate::plan::{Op, Plan};
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::stream::Stream;
use crate::types::{Batch, Schema, Table};

impl Source for Plan {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        crate::runtime::stack::descend(|| match &self.op {
            Op::Scan { source, .. } => source.scan(demand, control),
            Op::Filter { input, conditions } => filter::open(input, conditions, demand, control),
            Op::Project { input, columns } => project::open(input, columns, demand, control),
            Op::Aggregate { input, keys, aggregations, seeds } => {
                aggregate::open(input, keys, aggregations, seeds.as_ref(), &self.schema, demand, control)
            }
            Op::Sort { input, keys } => sort::open(input, keys, demand, control),
            Op::Take { input, count } => take::open(input, *count, demand, control),
            Op::Join(join) => join::open(join, demand, control),
            Op::Parse { input, text, pattern, filters } => {
                parse::open(input, text, pattern, *filters, demand, control)
            }
            Op::Expand { input, expansion } => expand::open(input, expansion, demand, control),
            Op::Transform { inputs, function, .. } => transform::open(inputs, &**function, control),
            Op::Sequences { input, steps, is_partitioned } => {
                sequences::open(input, steps, *is_partitioned, demand, control)
            }
            Op::Subtable(_) => Err(crate::error::Error::internal("a subquery ran without its subtables")),
            Op::Materialize { input, rows } => materialized(input, rows, control)?.scan(demand, control),
            Op::Apply { input, subquery } => subtables::open_apply(input, subquery, demand, control),
            Op::Partition { input, key, subquery } => {
                subtables::open_partition(input, key, subquery, demand, control)
            }
            Op::Unpack { input, bags, keys, is_loose } => {
                unpack::open(input, *bags, keys, *is_loose, &self.schema, demand, control)
            }
            Op::IngestionTime { input, notifies } => ingestion_time::open(input, *notifies, demand, control),
            Op::FirstDistinct { input, count } => first_distinct::open(input, *count, control),
            Op::Consume(input) => consume::open(input, control),
            Op::IpLookup(lookup) => lookup.open(demand, control),
            Op::GraphNodes(graph) => graph::open_nodes(graph, demand, control),
            Op::GraphMatch(matches) => matches.open(demand, control),
            Op::Union(inputs) => {
                let demand = demand.clone();
                Ok(Stream::chain(inputs.iter().map(move |input| {
                    let demand = demand.clone();
                    Stream::deferred(move || input.scan(&demand, control))
                })))
            }
        })
    }
}

/// All of a plan's rows.
pub fn run(plan: &Plan, control: &Control) -> Result<Table> {
    let stream = plan.scan(&Demand::everything(&plan.schema), control)?;
    Ok(Table::new(plan.schema.clone(), keep(stream, control)?))
}

/// A plan is opened by one thread, so the input runs once.
fn materialized<'a>(input: &Plan, rows: &'a OnceLock<Table>, control: &Control) -> Result<&'a Table> {
    match rows.get() {
        Some(table) => Ok(table),
        None => run(input, control).map(|table| rows.get_or_init(|| table)),
    }
}

/// Collects batches that will outlive the ones they came from.
fn keep<'a>(stream: Stream<'a>, control: &'a Control) -> Result<Vec<Batch>> {
    stream.map(|batch| Ok(batch.compact())).collect(control)
}

/// The demanded columns of all the rows as one batch, for an operator that must see them together.
pub fn gather(input: &Plan, demand: &Demand, control: &Control) -> Result<Batch> {
    let batches =
        keep(input.scan(demand, control)?.map(|batch| Ok(batch.keeping(&demand.columns))), control)?;
    concatenate(&input.schema, &batches, control)
}

fn concatenate(schema: &Schema, batches: &[Batch], control: &Control) -> Result<Batch> {
    let rows: usize = batches.iter().map(Batch::rows).sum();
    if rows >= u32::MAX as usize {
        return Err(crate::error::Error::execution("an operator cannot hold 4 billion rows at once"));
    }
    control.ensure_room(batches.iter().map(Batch::byte_size).sum())?;
    Ok(Batch::concat(schema, batches))
}

/// Applies `step` to each batch, or to all the rows at once when it holds a window function.
fn row_wise<'a>(
    input: &'a Plan,
    demand: Demand,
    is_windowed: bool,
    control: &'a Control,
    step: impl Fn(Batch) -> Result<Batch> + Send + Sync + 'a,
) -> Result<Stream<'a>> {
    if !is_windowed {
        return Ok(input.scan(&demand, control)?.map(step));
    }
    let whole = step(gather(input, &Demand::of(demand.columns), control)?)?;
    Ok(Stream::of_batches(whole.split(control.batch_rows)))
}
