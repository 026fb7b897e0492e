//! `bag_unpack`: appends a column for each of some keys, in one pass over each bag.

use foldhash::HashMap;

use super::upstream;
use crate::error::Result;
use crate::plan::Plan;
use crate::runtime::Control;
use crate::source::{Demand, Path, Source, Step};
use crate::stream::Stream;
use crate::types::{Column, ColumnBuilder, Field, LooseNames, Schema, Shreds};

pub fn open<'a>(
    input: &'a Plan,
    bags: usize,
    keys: &'a [Box<str>],
    is_loose: bool,
    schema: &'a Schema,
    demand: &Demand,
    control: &'a Control,
) -> Result<Stream<'a>> {
    let added = &demand.columns[input.schema.len()..];
    let fields = &schema[input.schema.len()..];
    let slots: HashMap<&str, usize> =
        keys.iter().map(|key| &**key).zip(0..).filter(|&(_, slot)| added[slot]).collect();
    let paths = Vec::<Path>::from_iter(slots.keys().map(|key| [Step::Key((*key).into())].into()));
    let carried = demand.read_of(&input.schema);
    let unpacked = (!slots.is_empty()).then_some((bags, (!is_loose).then_some(&paths[..])));
    let upstream = Demand { limit: demand.limit, ..upstream(&input.schema, carried.chain(unpacked), []) };
    let loose = is_loose.then(|| (LooseNames::new(keys.iter().map(|key| &**key)), added.to_vec()));
    Ok(input.scan(&upstream, control)?.map(move |mut batch| {
        let bags = &batch.columns()[bags];
        let columns = match &loose {
            None => unpack_exactly(bags, fields, &slots, control),
            Some((names, is_wanted)) => {
                // Respelling a key allocates, and a batch has few different ones.
                let mut known = HashMap::<Box<str>, _>::default();
                let slot_of = |key: &str| {
                    known.get(key).copied().unwrap_or_else(|| {
                        *known
                            .entry(key.into())
                            .or_insert(names.position(key).filter(|&slot| is_wanted[slot]))
                    })
                };
                unpack(bags, fields, slot_of, control)
            }
        };
        columns?.into_iter().for_each(|column| batch.push(column));
        Ok(batch)
    }))
}

fn unpack_exactly(
    bags: &Column,
    fields: &[Field],
    slots: &HashMap<&str, usize>,
    control: &Control,
) -> Result<Vec<Column>> {
    let Some(Shreds::Bags { fields: shredded, .. }) = bags.shreds() else {
        return unpack(bags, fields, |key| slots.get(key).copied(), control);
    };
    let ready = Vec::from_iter(shredded.iter().filter_map(|(key, field)| Some((*slots.get(&**key)?, field))));
    let mut columns = match ready.len() == slots.len() {
        true => fields.iter().map(|field| Column::nulls(field.ty, bags.len())).collect(),
        false => unpack(&bags.outlines(), fields, |key| slots.get(key).copied(), control)?,
    };
    for (slot, field) in ready {
        columns[slot] = bags.with_results(&field.convert(fields[slot].ty));
    }
    Ok(columns)
}

/// `slot_of` gives each wanted key its place among the `fields`.
fn unpack(
    bags: &Column,
    fields: &[Field],
    mut slot_of: impl FnMut(&str) -> Option<usize>,
    control: &Control,
) -> Result<Vec<Column>> {
    let rows = bags.len();
    // Each key's values, and the rows that they came from.
    let mut found: Vec<_> = fields.iter().map(|field| (ColumnBuilder::new(field.ty), Vec::new())).collect();
    let bags = bags.iter().zip(0u32..);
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
    let column = |(mut values, sources): (ColumnBuilder, Vec<u32>)| match sources.len() {
        0 => Column::nulls(values.ty(), rows),
        count if count == rows => values.finish(),
        count => {
            let mut picks = vec![count as u32; rows];
            sources.iter().zip(0..).for_each(|(&row, index)| picks[row as usize] = index);
            values.push_null();
            values.finish().take(&picks.into())
        }
    };
    Ok(found.into_iter().map(column).collect())
}
