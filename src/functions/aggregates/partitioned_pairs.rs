//! Counts each group's distinct values where they are many, a shard of the values at a time and in parallel.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use crate::keys::{Groups, RadixPartition, SHARDS};
use crate::runtime::memory::{self, poll};
use crate::runtime::parallel;
use crate::types::{Batch, Column, Type};

const FIRST_BYTES: usize = 12 << 20;

/// Batches of a value and its group, in which a pair may come more than once.
#[derive(Default)]
pub struct PartitionedPairs {
    batches: Vec<RadixPartition>,
    bytes: usize,
    /// Past this, the repeats are removed.
    most_bytes: usize,
}

impl PartitionedPairs {
    pub fn add(&mut self, values: Column, groups: &[u32]) {
        let owners = Column::from_vec::<i32>(Type::Int, bytemuck::cast_slice(groups).to_vec(), None);
        self.push(&Batch::new(vec![values, owners], groups.len()));
        let holding = memory::holding_bytes(parallel::thread_count());
        if self.bytes > self.most_bytes.max(FIRST_BYTES.min(holding)) {
            let before = self.bytes;
            let distinct = std::mem::take(self).per_shard(|pairs| pairs);
            distinct.into_iter().for_each(|pairs| self.push(&pairs));
            // Where hardly any pair came twice, removing repeats again soon would be wasted.
            let slack = if self.bytes > before / 10 * 9 { 16 * self.bytes } else { 0 };
            self.most_bytes = 2 * self.bytes + slack.min(holding);
        }
    }

    fn push(&mut self, pairs: &Batch) {
        let partitioned = RadixPartition::new(pairs, 1);
        self.bytes += partitioned.byte_size();
        self.batches.push(partitioned);
    }

    /// `later`'s group `g` is our `groups[g]`.
    pub fn merge(&mut self, later: PartitionedPairs, groups: &[u32]) {
        for mut partitioned in later.batches {
            let ours = owners(&partitioned.rows).map(|group| groups[group].cast_signed()).collect();
            let columns =
                vec![partitioned.rows.columns()[0].clone(), Column::from_vec::<i32>(Type::Int, ours, None)];
            partitioned.rows = Batch::new(columns, partitioned.rows.rows());
            self.batches.push(partitioned);
        }
        self.bytes += later.bytes;
    }

    pub fn counts(self, groups: usize) -> Vec<i64> {
        let counts: Vec<AtomicI64> = (0..groups).map(|_| AtomicI64::new(0)).collect();
        self.per_shard(|pairs| {
            if pairs.rows() < groups {
                return owners(&pairs).for_each(|group| _ = counts[group].fetch_add(1, Relaxed));
            }
            // With few groups, threads would contend for the shared counts, so each adds up its own first.
            let mut own = vec![0; groups];
            owners(&pairs).for_each(|group| own[group] += 1);
            counts.iter().zip(own).for_each(|(count, own)| _ = count.fetch_add(own, Relaxed));
        });
        counts.into_iter().map(AtomicI64::into_inner).collect()
    }

    /// Hands each shard's distinct pairs to `work`.
    fn per_shard<T: Send>(self, work: impl Fn(Batch) -> T + Sync) -> Vec<T> {
        let results = parallel::map((0..SHARDS).collect(), |shard| {
            poll();
            let pairs = RadixPartition::shard(self.batches.iter(), shard)?;
            let mut distinct = Groups::of_shard(&[pairs.columns()[0].ty(), Type::Int]);
            distinct.assign(pairs.columns(), pairs.rows());
            let rows = distinct.len();
            Some(work(Batch::new(distinct.into_keys(), rows)))
        });
        results.into_iter().flatten().collect()
    }
}

fn owners(pairs: &Batch) -> impl Iterator<Item = usize> + use<> {
    let owners = pairs.columns()[1].numbers::<i32>().unwrap_or_default().values().clone();
    (0..owners.len()).map(move |row| owners[row].cast_unsigned() as usize)
}
