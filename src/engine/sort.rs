//! `sort`, and `top`, which is a sort whose consumer reads only the first rows.

use polars_buffer::Buffer;

use super::top::TopN;
use super::{concatenate, evaluate, keep, upstream};
use crate::error::Result;
use crate::keys::{Direction, sorted_rows};
use crate::plan::{Expr, Plan};
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::stream::{Stream, Task};
use crate::types::{Batch, Field, Scalar, Schema};

pub fn open<'a>(
    input: &'a Plan,
    keys: &'a [(Expr, Direction)],
    demand: &Demand,
    control: &'a Control,
) -> Result<Stream<'a>> {
    let width = input.schema.len();
    let wanted = demand.columns.clone();
    let read = upstream(&input.schema, demand.read(), keys.iter().map(|(key, _)| key));
    let upstream =
        Demand { predicates: demand.predicates.clone(), alternatives: demand.alternatives.clone(), ..read };
    // The keys are computed once, and appended to the columns.
    let schema: Schema =
        input.schema.iter().cloned().chain(keys.iter().map(|(key, _)| Field::new("", key.ty))).collect();
    let keyed = input.scan(&upstream, control)?.map(move |batch| {
        let values =
            keys.iter().map(|(key, _)| evaluate(key, &batch, control)).collect::<Result<Vec<_>>>()?;
        let mut batch = batch.keeping(&wanted);
        values.into_iter().for_each(|column| batch.push(column));
        Ok(batch)
    });
    let limit = demand.limit.unwrap_or(usize::MAX);
    let order = |batches: &[Batch]| -> Result<(Batch, Buffer<u32>)> {
        let all = concatenate(&schema, batches, control)?;
        let keys: Vec<_> = all.columns()[width..]
            .iter()
            .cloned()
            .zip(keys.iter().map(|(_, direction)| *direction))
            .collect();
        let rows = sorted_rows(&keys, all.rows(), limit, control)?;
        Ok((all, rows.into()))
    };
    let batches = match (demand.limit, keys.first()) {
        (Some(limit), Some((_, direction))) => {
            let step = |(kept, cutoff): &mut (Vec<Batch>, Option<Scalar>), batch: Batch| {
                let top_n = TopN { key: width, direction: *direction, limit, ties_lose: keys.len() == 1 };
                kept.push(top_n.candidates(batch, cutoff.as_ref()).compact());
                if kept.iter().map(Batch::rows).sum::<usize>() / 4 > limit.max(1024) {
                    let (all, rows) = order(kept)?;
                    let best = all.take(&rows).compact();
                    *cutoff = best.columns()[width].iter().next_back().map(Scalar::of);
                    *kept = vec![best];
                }
                Ok(())
            };
            let merge = |(kept, _): &mut (Vec<Batch>, _), (later, _)| {
                kept.extend::<Vec<Batch>>(later);
                Ok(())
            };
            keyed.fold(control, Default::default, step, merge)?.0
        }
        _ => keep(keyed, control)?,
    };
    let (all, rows) = order(&batches)?;
    let all = Batch::new(all.columns()[..width].to_vec(), all.rows());
    Ok(Stream::new((0..rows.len()).step_by(control.batch_rows).map(move |start| {
        let (all, rows) =
            (all.clone(), rows.clone().sliced(start..rows.len().min(start + control.batch_rows)));
        Ok(Task::new(move |emit| emit(all.take(&rows))))
    })))
}
