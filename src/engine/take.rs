//! `take`: the first rows, reading no further than it must.

use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::stream::{Stream, Task};

pub fn open<'a>(input: &'a Plan, count: usize, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
    let count = count.min(demand.limit.unwrap_or(usize::MAX));
    if count == 0 {
        return Ok(Stream::of_batches([]));
    }
    let upstream =
        input.scan(&Demand { limit: Some(count), ..Demand::of(demand.columns.clone()) }, control)?;
    let mut batches = upstream.map_tasks(move |task| stopping_after(count, task)).batches(control);
    let mut left = count;
    Ok(Stream::new(std::iter::from_fn(move || {
        let batch = (left > 0).then(|| batches.next())??;
        Some(batch.map(|batch| {
            let batch = batch.slice(0, left.min(batch.rows()));
            left -= batch.rows();
            let held_bytes = batch.byte_size();
            Task::ready(batch).holding(held_bytes)
        }))
    })))
}

/// One task of a join or an `mv-expand` can yield far more rows than are wanted.
fn stopping_after(count: usize, task: Task) -> Task {
    task.around(move |task, emit| {
        let mut rows = 0;
        let outcome = task.run(&mut |batch| {
            let batch_rows = batch.rows();
            emit(batch)?;
            rows += batch_rows;
            if rows < count { Ok(()) } else { Err(Error::interrupted()) }
        });
        if rows < count { outcome } else { Ok(()) }
    })
}
