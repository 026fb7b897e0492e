//! Groups that are complete, which any thread may look up. Many strings are numbered on all threads, a shard on each.

use polars_buffer::Buffer;

use super::radix::mix;
use super::{ABSENT, Buckets, Groups};
use crate::runtime::{Control, parallel};
use crate::types::{Batch, Column, Layout, Type};

/// With fewer batches of rows than this, one table fits the cache.
const LEAST_SHARDED_BATCHES: usize = 4;

pub struct GroupIndex {
    /// Where there are several, each comes with the group of each of its own.
    shards: Vec<(Groups, Vec<u32>)>,
    /// The key that decides a row's shard.
    sharding_key: usize,
    len: usize,
}

impl GroupIndex {
    /// Also gives the group of each row, as [`Groups::assign`] does.
    pub fn new(keys: &[Column], rows: usize, control: &Control) -> (GroupIndex, Vec<u32>) {
        let types = Vec::from_iter(keys.iter().map(Column::ty));
        let is_hashed =
            |key: &Column| matches!((key.ty(), key.layout()), (Type::String | Type::Guid, Layout::Flat));
        let is_large = control.threads > 1 && rows >= LEAST_SHARDED_BATCHES * control.batch_rows;
        let Some(sharding_key) = keys.iter().position(is_hashed).filter(|_| is_large) else {
            let mut groups = Groups::new(&types);
            let assigned = groups.assign(keys, rows);
            return (GroupIndex::of(groups), assigned);
        };
        let (keys, count) = (Batch::new(keys.to_vec(), rows), control.threads);
        let parts = keys.clone().split(control.batch_rows).collect();
        let places =
            parallel::map(parts, |part: Batch| shards_of(&part.columns()[sharding_key], count)).concat();
        let members = Buckets::new(&places, count);
        let numbered = parallel::map((0..count).collect(), |shard| {
            let (mut groups, own) = (Groups::new(&types), keys.take(&rows_of(&members, shard)));
            let assigned = groups.assign(own.columns(), own.rows());
            ((groups, Vec::new()), assigned.into_iter())
        });
        let (mut shards, mut assigned): (Vec<(Groups, Vec<u32>)>, Vec<_>) = numbered.into_iter().unzip();
        let mut len = 0;
        let group = |&shard: &u32| {
            let (known, own) = (&mut shards[shard as usize].1, assigned[shard as usize].next().unwrap_or(0));
            if own as usize == known.len() {
                known.push(len as u32);
                len += 1;
            }
            known[own as usize]
        };
        let groups = places.iter().map(group).collect();
        (GroupIndex { shards, sharding_key, len }, groups)
    }

    pub(super) fn of(groups: Groups) -> GroupIndex {
        GroupIndex { len: groups.len(), shards: vec![(groups, Vec::new())], sharding_key: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The group of each row, or [`ABSENT`].
    pub fn find(&self, keys: &[Column], rows: usize) -> Vec<u32> {
        if let [(only, _)] = &self.shards[..] {
            return only.find(keys, rows);
        }
        let members =
            Buckets::new(&shards_of(&keys[self.sharding_key], self.shards.len()), self.shards.len());
        let (keys, mut groups) = (Batch::new(keys.to_vec(), rows), vec![ABSENT; rows]);
        for (shard, (own, known)) in self.shards.iter().enumerate() {
            let rows = rows_of(&members, shard);
            for (&row, found) in rows.iter().zip(own.find(keys.take(&rows).columns(), rows.len())) {
                groups[row as usize] = known.get(found as usize).copied().unwrap_or(ABSENT);
            }
        }
        groups
    }
}

fn shards_of(key: &Column, count: usize) -> Vec<u32> {
    let mut hashes = vec![0; key.len()];
    mix(key, &mut hashes);
    hashes.iter().map(|hash| (((hash >> 32) * count as u64) >> 32) as u32).collect()
}

fn rows_of(members: &Buckets, shard: usize) -> Buffer<u32> {
    members.all_rows().clone().sliced(members.range(shard))
}
