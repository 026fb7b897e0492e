//! `bag_unpack`: appends a column for each of some keys, in one pass over each bag.

use foldhash::HashMap;

use crate::error::Result;
use crate::plan::Plan;
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::stream::Stream;
use crate::types::{Batch, Column, ColumnBuilder, Field, LooseNames, Schema};

pub fn open<'a>(
    input: &'a Plan,
    bags: usize,
    keys: &'a [Box<str>],
    is_loose: bool,
    schema: &'a Schema,
    demand: &Demand,
    control: &'a Control,
) -> Result<Stream<'a>> {
    let (carried, added) = demand.columns.split_at(input.schema.len());
    let fields = &schema[input.schema.len()..];
    let slots: HashMap<&str, usize> =
        keys.iter().map(|key| &**key).zip(0..).filter(|&(_, slot)| added[slot]).collect();
    let mut upstream = Demand { limit: demand.limit, ..Demand::of(carried.to_vec()) };
    upstream.columns[bags] |= !slots.is_empty();
    let loose = is_loose.then(|| (LooseNames::new(keys.iter().map(|key| &**key)), added.to_vec()));
    Ok(input.scan(&upstream, control)?.map(move |batch| match &loose {
        None => unpack(batch, bags, fields, |key| slots.get(key).copied(), control),
        Some((names, is_wanted)) => {
            // Respelling a key allocates, and a batch has few different ones.
            let mut known = HashMap::<Box<str>, _>::default();
            let slot_of = |key: &str| {
                known.get(key).copied().unwrap_or_else(|| {
                    *known.entry(key.into()).or_insert(names.position(key).filter(|&slot| is_wanted[slot]))
                })
            };
            unpack(batch, bags, fields, slot_of, control)
        }
    }))
}

/// `slot_of` gives each wanted key its place among the `fields`.
fn unpack(
    mut batch: Batch,
    bags: usize,
    fields: &[Field],
    mut slot_of: impl FnMut(&str) -> Option<usize>,
    control: &Control,
) -> Result<Batch> {
    let rows = batch.rows();
    // Each key's values, and the rows that they came from.
    let mut found: Vec<_> = fields.iter().map(|field| (ColumnBuilder::new(field.ty), Vec::new())).collect();
    let bags = batch.columns()[bags].iter().zip(0u32..);
    for (bag, row) in bags.filter_map(|(value, row)| Some((value.as_bag()?, row))) {
        for (key, value) in bag.iter() {
            if let Some(slot) = slot_of(key)
                && found[slot].1.last() != Some(&row)
            {
                found[slot].0.push_dynamic(value);
                found[slot].1.push(row);
            }
        }
    }
    control.ensure_room(8 * rows * found.iter().filter(|(values, _)| !values.is_empty()).count())?;
    for (mut values, sources) in found {
        batch.push(match sources.len() {
            0 => Column::nulls(values.ty(), rows),
            count if count == rows => values.finish(),
            count => {
                let mut picks = vec![count as u32; rows];
                sources.iter().zip(0..).for_each(|(&row, index)| picks[row as usize] = index);
                values.push_null();
                values.finish().take(&picks.into())
            }
        });
    }
    Ok(batch)
}
