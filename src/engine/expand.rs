//! `mv-expand`: a row for each item of an array or a bag. Several arrays advance side by side.

use super::{evaluate, upstream};
use crate::error::Result;
use crate::plan::{Expansion, Plan};
use crate::runtime::Control;
use crate::source::{Demand, Path, Source, Step};
use crate::stream::{Emit, Stream};
use crate::types::{Batch, Column, ColumnBuilder, Shreds, Type, Value, ranges};

pub fn open<'a>(
    input: &'a Plan,
    expansion: &'a Expansion,
    demand: &Demand,
    control: &'a Control,
) -> Result<Stream<'a>> {
    let wanted = demand.columns.clone();
    let (mut computed, mut parts) = (Vec::new(), Vec::<(usize, Vec<Path>)>::new());
    for ((expr, _), item) in expansion.items.iter().zip(input.schema.len()..) {
        match (expr.as_column_path(), demand.paths.get(&item)) {
            (Some((column, steps)), Some(paths)) if input.schema[column].ty == Type::Dynamic => parts
                .push((column, paths.iter().map(|it| [steps, &[Step::Items], it].concat().into()).collect())),
            _ => computed.push(expr),
        }
    }
    let carried = demand.read_of(&input.schema);
    let parts = parts.iter().map(|(column, paths)| (*column, Some(&paths[..])));
    let upstream = upstream(&input.schema, carried.chain(parts), computed);
    Ok(input
        .scan(&upstream, control)?
        .expand(move |batch, emit| expand(batch, expansion, &wanted, control, emit)))
}

/// The rows that each value gives.
fn lengths((values, arrays): (&Column, &Option<(Column, &Column)>)) -> Vec<usize> {
    if let Some((spans, _)) = arrays {
        let mut lengths = Vec::from_iter(ranges(spans).map(|span| span.len()));
        spans.validity().inspect(|present| (!present).true_idx_iter().for_each(|row| lengths[row] = 1));
        return lengths;
    }
    let length = |value| match value {
        Value::Array(array) => array.len(),
        Value::Bag(bag) => bag.len(),
        _ => 1,
    };
    values.iter().map(length).collect()
}

/// Each row's span, and the items, of arrays that are shredded.
fn arrays(values: &Column) -> Option<(Column, &Column)> {
    let Shreds::Arrays { spans, items } = values.shreds()? else { return None };
    Some((values.with_results(spans), items))
}

fn expand(batch: Batch, expansion: &Expansion, wanted: &[bool], control: &Control, emit: Emit) -> Result<()> {
    let values = expansion
        .items
        .iter()
        .map(|(expr, _)| evaluate(expr, &batch, control))
        .collect::<Result<Vec<_>>>()?;
    let (carried, added) = wanted.split_at(batch.columns().len());
    let batch = batch.keeping(carried);
    let shredded = Vec::from_iter(values.iter().map(arrays));
    let inputs = || values.iter().zip(&shredded);
    let longer = |a: Vec<usize>, b: Vec<usize>| a.into_iter().zip(b).map(|(a, b)| a.max(b)).collect();
    let mut counts = inputs().map(lengths).reduce(longer).unwrap_or_else(|| vec![0; batch.rows()]);
    counts.iter_mut().for_each(|count| *count = expansion.limit.min(*count));
    let mut row = 0;
    while row < batch.rows() {
        let (first, mut rows) = (row, 0);
        while row < batch.rows() && rows < control.batch_rows {
            (rows, row) = (rows + counts[row], row + 1);
        }
        let counts = &counts[first..row];
        let sources = spread(counts, rows, (first as u32..).map(|row| (row, 0)));
        let mut output = batch.take(&sources.into());
        for (((column, arrays), (_, ty)), is_wanted) in inputs().zip(&expansion.items).zip(added) {
            output.push(match arrays {
                _ if !is_wanted => Column::nulls(*ty, rows),
                Some((spans, items)) => {
                    converted(pick(&spans.slice(first, counts.len()), items, counts, rows), *ty)
                }
                None => {
                    let mut out = ColumnBuilder::with_capacity(*ty, rows);
                    for (row, &count) in (first..).zip(counts) {
                        push_items(column.get(row), count, expansion.entries_are_arrays, &mut out);
                    }
                    out.finish()
                }
            });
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

/// For each count, so many numbers that start and step as given. There are `total` in all.
#[inline(always)]
fn spread(counts: &[usize], total: usize, runs: impl Iterator<Item = (u32, u32)>) -> Vec<u32> {
    // Numbers are written eight at a time, whether or not there are that many, so few branches are missed.
    let (mut numbers, mut at) = (vec![0; total + 8], 0);
    for (&count, (start, step)) in counts.iter().zip(runs) {
        let number = |index: usize| start.wrapping_add(index as u32 * step);
        numbers[at..at + 8].copy_from_slice(&std::array::from_fn::<_, 8, _>(number));
        (8..count).for_each(|index| numbers[at + index] = number(index));
        at += count;
    }
    numbers.truncate(total);
    numbers
}

/// So many of each array's items, padded with nulls.
fn pick(spans: &Column, items: &Column, counts: &[usize], total: usize) -> Column {
    let mut picks = spread(counts, total, ranges(spans).map(|span| (span.start as u32, 1)));
    let (mut at, mut is_padded) = (0, false);
    for (span, &count) in ranges(spans).zip(counts) {
        if count > span.len() {
            picks[at + span.len()..at + count].fill(items.len() as u32);
            is_padded = true;
        }
        at += count;
    }
    if is_padded { items.with_null_row() } else { items.clone() }.take(&picks.into())
}

fn converted(items: Column, to: Type) -> Column {
    if matches!(to, Type::Dynamic | Type::String) || items.scalars().is_some_and(|it| it.ty() == to) {
        return items.convert(to);
    }
    Column::from_values(to, items.iter().map(|item| converts(item, to).then_some(item)))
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
