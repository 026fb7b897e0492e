//! Grouping by keys that seldom repeat. One table of them would outgrow the caches, and merging two would take
//! as long as filling them. So rows are partitioned into shards by their keys, and each shard is grouped alone.

use std::sync::Arc;

use super::grouping::{GroupTable, Grouping};
use crate::error::Result;
use crate::keys::{ABSENT, Groups, RadixPartition, SHARDS};
use crate::runtime::memory::{MemoryReservation, holding_bytes};
use crate::runtime::parallel;
use crate::stream::{Stream, Task};
use crate::types::{Batch, Column};

/// In 16,384 rows, this share of distinct keys suggests over half a million in all.
const LEAST_NOVELTY: f64 = 0.988;
/// Partitioning copies each row. For rows wider than this, that costs more than it saves.
const MOST_ARGUMENT_BYTES: usize = 128;

/// Judges by the first `rows` of the evaluated batches.
pub fn pays(grouping: &Grouping, batches: &[Batch], rows: usize) -> bool {
    let all_rows: usize = batches.iter().map(Batch::rows).sum();
    let arguments = batches.iter().flat_map(|batch| &batch.columns()[grouping.keys.len()..]);
    if all_rows < rows || arguments.map(Column::byte_size).sum::<usize>() > MOST_ARGUMENT_BYTES * all_rows {
        return false;
    }
    let (GroupTable { mut groups, accumulators }, mut seen) = (grouping.start(Groups::new), 0);
    if accumulators.iter().any(|accumulator| accumulator.numbers_values()) {
        return false;
    }
    // Repeats usually show in the first rows, so the sample is read in small steps and can stop early.
    for part in batches.iter().flat_map(|batch| batch.clone().split(rows.div_ceil(8))) {
        groups.assign(&part.columns()[..grouping.keys.len()], part.rows());
        seen += part.rows();
        if (groups.len() as f64) < LEAST_NOVELTY * seen as f64 {
            return false;
        }
        if seen >= rows {
            break;
        }
    }
    groups.is_hashed()
}

#[derive(Default)]
pub struct Sharded {
    /// Empty until the first rows are grouped.
    shards: Vec<Shard>,
    /// Rows that have been partitioned and not yet grouped, each batch with the number of its first row.
    pending: Vec<(usize, RadixPartition)>,
    /// The memory for those rows.
    reservations: Vec<MemoryReservation>,
    rows: usize,
}

struct Shard {
    table: GroupTable,
    /// The number of each group's first row, by which the groups are put back in order.
    firsts: Vec<usize>,
}

impl Shard {
    fn note_firsts(&mut self, groups: &[u32], rows: impl Iterator<Item = usize>) {
        self.firsts.reserve(self.table.groups.len() - self.firsts.len());
        for (&group, row) in groups.iter().zip(rows) {
            if group as usize == self.firsts.len() {
                self.firsts.push(row);
            }
        }
    }
}

impl Sharded {
    pub fn add(&mut self, grouping: &Grouping, batches: &[Batch]) -> Result<()> {
        let (mut reservation, mut has_room) = (grouping.control.reservation(), true);
        if let Some(batch) = Batch::joined(batches) {
            has_room = reservation.try_grow(batch.columns().iter().map(Column::byte_size).sum());
            self.pending.push((self.rows, RadixPartition::new(&batch, grouping.keys.len())));
            self.rows += batch.rows();
        }
        self.reservations.push(reservation);
        // Pending rows are grouped from time to time, so that memory grows with the groups and not the rows.
        let bytes: usize = self.pending.iter().map(|(_, partitioned)| partitioned.byte_size()).sum();
        if !has_room
            || bytes > holding_bytes(grouping.control.threads)
            || self.pending.len() > grouping.control.batch_rows
        {
            self.shards = self.group_pending(grouping, Ok)?;
        }
        Ok(())
    }

    pub fn merge(&mut self, grouping: &Grouping, later: Sharded) -> Result<()> {
        let offset = self.rows;
        if !later.shards.is_empty() {
            let pairs = self.group_pending(grouping, Ok)?.into_iter().zip(later.shards).collect();
            let merged = parallel::map(pairs, |(mut ours, theirs): (Shard, Shard)| {
                let groups = grouping.merge(&mut ours.table, theirs.table)?;
                ours.note_firsts(&groups, theirs.firsts.iter().map(|row| offset + row));
                Ok(ours)
            });
            self.shards = merged.into_iter().collect::<Result<_>>()?;
        }
        self.pending
            .extend(later.pending.into_iter().map(|(first, partitioned)| (offset + first, partitioned)));
        self.reservations.extend(later.reservations);
        self.rows += later.rows;
        Ok(())
    }

    /// `then` takes each shard while it is still in the cache.
    fn group_pending<T: Send>(
        &mut self,
        grouping: &Grouping,
        then: impl Fn(Shard) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (mut shards, pending) = (std::mem::take(&mut self.shards), std::mem::take(&mut self.pending));
        shards.resize_with(SHARDS, || Shard { table: grouping.start(Groups::of_shard), firsts: Vec::new() });
        let grouped = parallel::map(shards.into_iter().enumerate().collect(), |(index, mut shard)| {
            grouping.control.check()?;
            if let Some(operands) =
                RadixPartition::shard(pending.iter().map(|(_, partitioned)| partitioned), index)
            {
                let groups = grouping.update(&mut shard.table, &operands)?;
                let rows = pending.iter().flat_map(|(first, partitioned)| {
                    partitioned.origins(index).iter().map(move |&row| first + row as usize)
                });
                shard.note_firsts(&groups, rows);
            }
            then(shard)
        });
        self.reservations.clear();
        grouped.into_iter().collect()
    }

    /// Each task yields the groups that first appeared in one batch's worth of rows.
    pub fn finish<'a>(mut self, grouping: &Grouping, wanted: &[bool]) -> Result<Stream<'a>> {
        let finish = |shard: Shard| Ok((grouping.finish(shard.table)?.keeping(wanted), shard.firsts));
        let shards = Arc::new(self.group_pending(grouping, finish)?);
        let span = grouping.control.batch_rows;
        Ok(Stream::new((0..self.rows).step_by(span).map(move |start| {
            let shards = shards.clone();
            Ok(Task::new(move |emit| {
                let (mut parts, mut places, mut count) = (Vec::new(), vec![ABSENT; span], 0);
                for (results, firsts) in shards.iter() {
                    let [from, to] =
                        [start, start + span].map(|end| firsts.partition_point(|&row| row < end));
                    for row in &firsts[from..to] {
                        (places[row - start], count) = (count, count + 1);
                    }
                    parts.extend((from < to).then(|| results.slice(from, to - from)));
                }
                places.retain(|&place| place != ABSENT);
                Batch::joined(&parts).map_or(Ok(()), |groups| emit(groups.take(&places.into())))
            }))
        })))
    }
}
