//! `mv-apply` and `partition`: cutting the input into subtables, and running the subquery on a batch of them.

use std::sync::Arc;

use polars_buffer::Buffer;

use super::lift::{self, numbered};
use super::{evaluate, gather, reading, upstream};
use crate::error::Result;
use crate::keys::{Buckets, Groups};
use crate::plan::{Expr, Plan};
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::stream::{Stream, Task};
use crate::types::{Batch, Column, Schema, Table, Type};

fn with_numbers(numbers: Vec<i64>, batch: Batch, schema: &Schema) -> Plan {
    let rows = batch.rows();
    let columns = [Column::from_vec(Type::Long, numbers, None)].into_iter().chain(batch.into_columns());
    Plan::scan(Arc::new(Table::new(numbered(schema), vec![Batch::new(columns.collect(), rows)])))
}

pub fn open_apply<'a>(
    input: &'a Plan,
    subquery: &'a Plan,
    demand: &Demand,
    control: &'a Control,
) -> Result<Stream<'a>> {
    let (carried, wanted) = demand.columns.split_at(input.schema.len());
    let (carried, wanted) = (carried.to_vec(), wanted.to_vec());
    let read = lift::demand(subquery, &input.schema, &wanted, control)?;
    let outer = demand.read_of(&input.schema);
    let upstream = upstream(&input.schema, outer.chain(read.read()), []);
    // Few enough rows that their items stay in the cache.
    let share = control.batch_rows.div_ceil(8);
    Ok(input.scan(&upstream, control)?.expand(move |batch, emit| {
        batch.split(share).try_for_each(|batch| {
            let rows = with_numbers((0..batch.rows() as i64).collect(), batch.clone(), &input.schema);
            let mut results = lift::run(subquery, rows, batch.rows(), &wanted, control)?.into_columns();
            let sources = crate::functions::vector::numbers::<i64>(&results.remove(0))?;
            let mut output =
                batch.keeping(&carried).take(&sources.values().iter().map(|&row| row as u32).collect());
            results.into_iter().for_each(|column| output.push(column));
            emit(output)
        })
    }))
}

pub fn open_partition<'a>(
    input: &'a Plan,
    key: &Expr,
    subquery: &'a Plan,
    demand: &Demand,
    control: &'a Control,
) -> Result<Stream<'a>> {
    let wanted = demand.columns.clone();
    let read = lift::demand(subquery, &input.schema, &wanted, control)?.columns;
    let all = gather(input, &Demand::of(reading(read.clone(), [key])), control)?;
    let (buckets, count) = split_by_key(&evaluate(key, &all, control)?);
    let shared = Arc::new((all.keeping(&read), buckets, wanted));
    let mut next = 0;
    Ok(Stream::new(std::iter::from_fn(move || {
        let (first, mut rows) = (next, 0);
        while next < count && rows < control.batch_rows {
            rows += shared.1.rows(next).len();
            next += 1;
        }
        let (groups, shared) = (first..next, shared.clone());
        (first < next).then(|| {
            Ok(Task::new(move |emit| {
                let (all, buckets, wanted) = &*shared;
                let members = groups.clone().map(|group| buckets.rows(group));
                let rows: Buffer<u32> = members.clone().collect::<Vec<_>>().concat().into();
                let numbers =
                    members.zip(0..).flat_map(|(rows, number)| std::iter::repeat_n(number, rows.len()));
                let subtables = with_numbers(numbers.collect(), all.take(&rows), &input.schema);
                let results = lift::run(subquery, subtables, groups.len(), wanted, control)?;
                Batch::new(results.columns()[1..].to_vec(), results.rows())
                    .split(control.batch_rows)
                    .try_for_each(emit)
            }))
        })
    })))
}

/// The rows of each distinct key, and the number of keys.
pub fn split_by_key(keys: &Column) -> (Buckets, usize) {
    let mut groups = Groups::new(&[keys.ty()]);
    let assigned = groups.assign(std::slice::from_ref(keys), keys.len());
    (Buckets::new(&assigned, groups.len()), groups.len())
}
