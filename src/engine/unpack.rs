//! `bag_unpack`: appends a column for each of some keys, in one pass over each bag.

use foldhash::HashMap;

use crate::error::Result;
use crate::plan::Plan;
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::stream::Stream;
use crate::types::{Batch, Column, ColumnBuilder, Field, Schema};

pub struct Unpack {
    input: Plan,
    bags: usize,
    keys: Vec<Box<str>>,
    schema: Schema,
}

impl Unpack {
    /// `bags` is a column of `input`. Each key comes with the column that its values make.
    pub fn plan(input: &Plan, bags: usize, keys: Vec<(Box<str>, Field)>) -> Plan {
        let (keys, fields): (Vec<_>, Vec<_>) = keys.into_iter().unzip();
        let schema = input.schema.iter().cloned().chain(fields).collect();
        Plan::operator(Unpack { input: input.clone(), bags, keys, schema }, &[input])
            .serialized(input.is_serialized)
    }

    fn unpack(&self, mut batch: Batch, slots: &HashMap<&str, usize>, control: &Control) -> Result<Batch> {
        let rows = batch.rows();
        let fields = &self.schema[self.input.schema.len()..];
        // Each key's values, and the rows that they came from.
        let mut found: Vec<_> =
            fields.iter().map(|field| (ColumnBuilder::new(field.ty), Vec::new())).collect();
        let bags = batch.columns()[self.bags].iter().zip(0u32..);
        for (bag, row) in bags.filter_map(|(value, row)| Some((value.as_bag()?, row))) {
            for (key, value) in bag.iter() {
                if let Some(&slot) = slots.get(key) {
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
}

impl Source for Unpack {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        let (carried, added) = demand.columns.split_at(self.input.schema.len());
        let slots: HashMap<&str, usize> =
            self.keys.iter().map(|key| &**key).zip(0..).filter(|&(_, slot)| added[slot]).collect();
        let mut upstream = Demand { limit: demand.limit, ..Demand::of(carried.to_vec()) };
        upstream.columns[self.bags] |= !slots.is_empty();
        Ok(self.input.scan(&upstream, control)?.map(move |batch| self.unpack(batch, &slots, control)))
    }
}
