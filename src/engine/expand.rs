//! `mv-expand`: a row for each item of an array or a bag. Several arrays advance side by side.

use super::{evaluate, upstream};
use crate::error::Result;
use crate::plan::{Expansion, Plan};
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::stream::{Emit, Stream};
use crate::types::{Batch, Column, ColumnBuilder, Type, Value};

pub fn open<'a>(
    input: &'a Plan,
    expansion: &'a Expansion,
    demand: &Demand,
    control: &'a Control,
) -> Result<Stream<'a>> {
    let wanted = demand.columns.clone();
    let carried = demand.read().filter(|(column, _)| *column < input.schema.len());
    let upstream = upstream(&input.schema, carried, expansion.items.iter().map(|(expr, _)| expr));
    Ok(input
        .scan(&upstream, control)?
        .expand(move |batch, emit| expand(batch, expansion, &wanted, control, emit)))
}

fn length(value: Value) -> usize {
    match value {
        Value::Array(array) => array.len(),
        Value::Bag(bag) => bag.len(),
        _ => 1,
    }
}

fn expand(batch: Batch, expansion: &Expansion, wanted: &[bool], control: &Control, emit: Emit) -> Result<()> {
    let values = expansion
        .items
        .iter()
        .map(|(expr, _)| evaluate(expr, &batch, control))
        .collect::<Result<Vec<_>>>()?;
    let (carried, added) = wanted.split_at(batch.columns().len());
    let batch = batch.keeping(carried);
    let mut row = 0;
    while row < batch.rows() {
        let (first, mut counts, mut sources) = (row, Vec::new(), Vec::new());
        while row < batch.rows() && sources.len() < control.batch_rows {
            let count =
                values.iter().map(|column| length(column.get(row))).max().unwrap_or(0).min(expansion.limit);
            counts.push(count);
            sources.extend(std::iter::repeat_n(row as u32, count));
            row += 1;
        }
        let rows = sources.len();
        let mut output = batch.take(&sources.into());
        for ((column, (_, ty)), is_wanted) in values.iter().zip(&expansion.items).zip(added) {
            if !is_wanted {
                output.push(Column::nulls(*ty, rows));
                continue;
            }
            let mut out = ColumnBuilder::with_capacity(*ty, rows);
            for (row, &count) in (first..).zip(&counts) {
                push_items(column.get(row), count, expansion.entries_are_arrays, &mut out);
            }
            output.push(out.finish());
        }
        output.push(match added.last() {
            Some(true) => {
                Column::from_vec(Type::Long, counts.iter().flat_map(|&count| 0..count as i64).collect(), None)
            }
            _ => Column::nulls(Type::Long, rows),
        });
        emit(output)?;
    }
    Ok(())
}

/// `to typeof` converts less than the `to` functions do.
#[inline]
fn converts(item: Value, to: Type) -> bool {
    match (item, to) {
        (_, Type::Dynamic | Type::String) => true,
        (Value::String(_), _) => !(to.is_number() || to == Type::Bool),
        (Value::Bool(_), _) => to == Type::Bool,
        (_, Type::Bool) => item.as_real().is_some_and(|number| number.fract() == 0.0),
        (_, Type::Datetime) => !item.ty().is_number(),
        _ => true,
    }
}

/// Adds exactly `count` rows, padding with nulls.
fn push_items(value: Value, count: usize, entries_are_arrays: bool, out: &mut ColumnBuilder) {
    let end = out.len() + count;
    let ty = out.ty();
    let mut push = |item: Value| if converts(item, ty) { out.push_dynamic(item) } else { out.push_null() };
    match value {
        Value::Array(array) => array.iter().take(count).for_each(push),
        Value::Bag(bag) => {
            bag.iter().take(count).for_each(|(key, value)| match (out.ty(), entries_are_arrays) {
                (Type::Dynamic, true) => out.array().extend([Value::String(key), value]),
                (Type::Dynamic, false) => out.bag().insert(key, value),
                (_, true) => out.push(crate::types::Dynamic::array([Value::String(key), value])),
                (_, false) => out.push(crate::types::Dynamic::bag([(key, value)])),
            })
        }
        _ if count > 0 => push(value),
        _ => {}
    }
    (out.len()..end).for_each(|_| out.push_null());
}
