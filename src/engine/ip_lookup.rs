//! `ipv4_lookup` and `ipv6_lookup`: joins addresses to the networks that they overlap.

use std::cmp::Reverse;

use super::{evaluate, gather, reading};
use crate::error::Result;
use crate::functions::Version;
use crate::keys::{ABSENT, GroupIndex, Groups};
use crate::plan::IpLookup;
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::stream::Stream;
use crate::types::{Batch, Column};

/// The group of the other keys, and the first and last addresses. A network sorts before those inside it.
type Range = (u32, u128, Reverse<u128>);

fn range(version: Version, group: u32, text: &str) -> Option<Range> {
    let network = version.parse(text)?.comparable();
    (group != ABSENT).then(|| (group, network.first(), Reverse(network.last())))
}

struct Network {
    range: Range,
    /// The smallest network that holds this one.
    parent: Option<usize>,
    rows: std::ops::Range<usize>,
}

/// Two prefixes are either nested or apart, so the networks form a forest, held here in preorder.
struct Index {
    networks: Vec<Network>,
    rows: Vec<u32>,
    groups: GroupIndex,
}

impl Index {
    fn new(keys: &[Column], version: Version) -> Index {
        let mut groups = Groups::new(&keys[1..].iter().map(Column::ty).collect::<Vec<_>>());
        let entries = groups.assign(&keys[1..], keys[0].len()).into_iter().zip(keys[0].iter()).zip(0..);
        let entries =
            entries.filter_map(|((group, text), row)| Some((range(version, group, text.as_str())?, row)));
        let mut entries: Vec<(Range, u32)> = entries.collect();
        entries.sort_unstable();
        let mut index = Index { networks: Vec::new(), rows: Vec::new(), groups: groups.into_index() };
        for same in entries.chunk_by(|a, b| a.0 == b.0) {
            let (range, start) = (same[0].0, index.rows.len());
            let parent = index.holding(index.networks.len(), range).next();
            index.rows.extend(same.iter().map(|(_, row)| row));
            index.networks.push(Network { range, parent, rows: start..index.rows.len() });
        }
        index
    }

    /// The networks that hold a range, among the `before` that sort before it, from the inside out.
    fn holding(&self, before: usize, (group, _, last): Range) -> impl Iterator<Item = usize> {
        let ancestors = std::iter::successors(before.checked_sub(1), |&at| self.networks[at].parent);
        ancestors
            .filter(move |&at| self.networks[at].range.0 == group && self.networks[at].range.2.0 >= last.0)
    }

    fn overlapping(&self, range: Range) -> impl Iterator<Item = u32> {
        let start = self.networks.partition_point(|network| network.range < range);
        let inside = (start..self.networks.len()).take_while(move |&at| {
            self.networks[at].range.0 == range.0 && self.networks[at].range.1 <= range.2.0
        });
        inside
            .chain(self.holding(start, range))
            .flat_map(|at| &self.rows[self.networks[at].rows.clone()])
            .copied()
    }
}

impl IpLookup {
    pub(super) fn open<'a>(&'a self, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        let (ours, theirs) = demand.columns.split_at(self.input.schema.len());
        let keys = move |side: usize, rows: &Batch| -> Result<Vec<Column>> {
            self.keys[side].iter().map(|key| evaluate(key, rows, control)).collect()
        };
        let table = gather(&self.table, &Demand::of(reading(theirs.to_vec(), &self.keys[1])), control)?;
        control.ensure_room(160 * table.rows())?;
        let (index, missing) = (Index::new(&keys(1, &table)?, self.version), table.rows() as u32);
        let table: Vec<Column> = table.keeping(theirs).columns().iter().map(Column::with_null_row).collect();
        let (upstream, ours) = (Demand::of(reading(ours.to_vec(), &self.keys[0])), ours.to_vec());
        Ok(self.input.scan(&upstream, control)?.expand(move |batch, emit| {
            let keys = keys(0, &batch)?;
            let (groups, batch) = (index.groups.find(&keys[1..], batch.rows()), batch.keeping(&ours));
            let (mut rows, mut found) = (Vec::new(), Vec::new());
            for ((group, text), row) in groups.into_iter().zip(keys[0].iter()).zip(0..) {
                if let Some(range) = range(self.version, group, text.as_str()) {
                    found.extend(index.overlapping(range));
                }
                if self.keeps_unmatched && found.len() == rows.len() {
                    found.push(missing);
                }
                rows.resize(found.len(), row);
                if rows.len() >= control.batch_rows || row as usize + 1 == batch.rows() {
                    let (mut joined, found) =
                        (batch.take(&rows.split_off(0).into()), found.split_off(0).into());
                    table.iter().for_each(|column| joined.push(column.take(&found)));
                    emit(joined)?;
                }
            }
            Ok(())
        }))
    }
}
