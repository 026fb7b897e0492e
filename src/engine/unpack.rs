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
    let loose = is_loose.then(|| LooseNames::new(keys.iter().map(|key| &**key)));
    let added = added.to_vec();
    let slot = move |key: &str| match &loose {
        Some(names) => names.position(key).filter(|&slot| added[slot]),
        None => slots.get(key).copied(),
    };
    Ok(input.scan(&upstream, control)?.map(move |batch| unpack(batch, bags, fields, &slot, control)))
}

/// `slot_of` gives each wanted key its place among the `fields`.
fn unpack(
    mut batch: Batch,
    bags: usize,
    fields: &[Field],
    slot_of: &dyn Fn(&str) -> Option<usize>,
    control: &Control,
) -> Result<Batch> {
    let rows = batch.rows();
    // Each key's values, and the rows that they came from.
    let mut found: Vec<_> = fields.iter().map(|field| (ColumnBuilder::new(field.ty), Vec::new())).collect();
    let mut slots = HashMap::default();
    let bags = batch.columns()[bags].iter().zip(0u32..);
    for (bag, row) in bags.filter_map(|(value, row)| Some((value.as_bag()?, row))) {
        for (key, value) in bag.iter() {
            if let Some(slot) = *slots.entry(key).or_insert_with(|| slot_of(key))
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
