//! `summarize`, `distinct` and `count`. Each thread groups a run of batches, and the runs merge in order.

mod grouping;
mod sharded;

use std::sync::OnceLock;

use self::grouping::{GroupTable, Grouping};
use self::sharded::Sharded;
use super::upstream;
use crate::error::Result;
use crate::keys::Groups;
use crate::plan::{Aggregation, Expr, Plan};
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::stream::Stream;
use crate::types::{Batch, Schema};

/// A small batch may keep a large one's memory alive, so only this many wait for more rows.
const MOST_WAITING: usize = 64;

/// One run of batches. Only one of `whole` and `sharded` is ever used, and the same one in every run.
struct Partial {
    /// Evaluated rows, buffered until there are enough to choose between the two, or to partition.
    waiting: Vec<Batch>,
    whole: GroupTable,
    sharded: Sharded,
}

pub fn open<'a>(
    input: &'a Plan,
    keys: &'a [Expr],
    aggregations: &'a [Aggregation],
    seeds: Option<&Batch>,
    schema: &Schema,
    demand: &Demand,
    control: &'a Control,
) -> Result<Stream<'a>> {
    let grouping = Grouping::new(keys, aggregations, schema, &demand.columns, control);
    let sample_rows = control.batch_rows.div_ceil(4);
    let is_sharded = if keys.is_empty() || seeds.is_some() { false.into() } else { OnceLock::new() };
    let start = || {
        let mut whole = grouping.start(Groups::new);
        seeds.inspect(|seeds| drop(whole.groups.assign(seeds.columns(), seeds.rows())));
        Partial { waiting: Vec::new(), whole, sharded: Sharded::default() }
    };
    let settle = |partial: &mut Partial| {
        let waiting = std::mem::take(&mut partial.waiting);
        if *is_sharded.get_or_init(|| sharded::pays(&grouping, &waiting, sample_rows)) {
            return partial.sharded.add(&grouping, &waiting);
        }
        waiting.iter().try_for_each(|operands| grouping.update(&mut partial.whole, operands).map(drop))
    };
    let step = |partial: &mut Partial, batch: Batch| {
        partial.waiting.push(grouping.evaluate(&batch)?);
        let is_due = is_sharded.get() == Some(&false)
            || partial.waiting.len() == MOST_WAITING
            || partial.waiting.iter().map(Batch::rows).sum::<usize>() >= sample_rows
            || partial.waiting.iter().map(Batch::byte_size).sum::<usize>() > control.buffer_bytes();
        if is_due { settle(partial) } else { Ok(()) }
    };
    let merge = |partial: &mut Partial, mut later: Partial| {
        settle(partial)?;
        settle(&mut later)?;
        grouping.merge(&mut partial.whole, later.whole)?;
        partial.sharded.merge(&grouping, later.sharded)
    };
    let stream = input.scan(&upstream(&input.schema, [], grouping.operands()), control)?;
    let mut total = stream.fold(control, start, step, merge)?;
    settle(&mut total)?;
    if is_sharded.get() == Some(&true) {
        return total.sharded.finish(&grouping, &demand.columns);
    }
    Ok(Stream::of_batches(grouping.finish(total.whole)?.split(control.batch_rows)))
}
