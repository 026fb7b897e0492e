//! `sample-distinct`: the first few distinct rows, reading no further than it must.

use crate::error::Result;
use crate::keys::Groups;
use crate::plan::Plan;
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::stream::Stream;
use crate::types::Batch;

pub fn open<'a>(input: &'a Plan, count: usize, control: &'a Control) -> Result<Stream<'a>> {
    let mut seen = Groups::new(&input.schema.types().collect::<Vec<_>>());
    let mut batches = input.scan(&Demand::everything(&input.schema), control)?.batches(control);
    while seen.len() < count
        && let Some(batch) = batches.next().transpose()?
    {
        seen.assign(batch.columns(), batch.rows());
    }
    let rows = seen.len();
    let first = Batch::new(seen.into_keys(), rows).slice(0, rows.min(count));
    Ok(Stream::of_batches(first.split(control.batch_rows)))
}
