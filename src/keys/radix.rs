//! Radix partitioning: rows split into shards by a hash of their keys, so that equal keys meet in a table that fits the cache.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use polars_arrow::array::StaticArray;

use super::Buckets;
use super::integers::words;
use crate::types::{Batch, Column, Layout, Type, Values};

pub const SHARDS: usize = 128;

pub struct RadixPartition {
    /// Ordered by shard, and in input order within a shard.
    pub rows: Batch,
    origins: Buckets,
}

impl RadixPartition {
    /// The first `keys` columns decide a row's shard.
    pub fn new(batch: &Batch, keys: usize) -> RadixPartition {
        let mut hashes = vec![0; batch.rows()];
        batch.columns()[..keys].iter().for_each(|column| mix(column, &mut hashes));
        let shards: Vec<u32> = hashes.iter().map(|hash| (hash >> (64 - SHARDS.ilog2())) as u32).collect();
        let origins = Buckets::new(&shards, SHARDS);
        // Strings are copied now, while they are in the cache, unless a dictionary holds them.
        let own = |column: Column| match column.layout() {
            Layout::Coded { codes, distinct: false } if column.values().len() >= codes.len() => {
                column.flatten()
            }
            _ => column,
        };
        let columns = batch.take(origins.all_rows()).into_columns().into_iter().map(own);
        RadixPartition { rows: Batch::new(columns.collect(), batch.rows()), origins }
    }

    /// Where one shard's rows were in the batch.
    pub fn origins(&self, shard: usize) -> &[u32] {
        self.origins.rows(shard)
    }

    /// One shard's rows of all the batches, if it has any.
    pub fn shard<'d>(batches: impl Iterator<Item = &'d RadixPartition>, shard: usize) -> Option<Batch> {
        let ranges = batches.map(|partitioned| (partitioned, partitioned.origins.range(shard)));
        let parts = ranges.filter(|(_, range)| !range.is_empty());
        Batch::joined(
            &parts
                .map(|(partitioned, range)| partitioned.rows.slice(range.start, range.len()))
                .collect::<Vec<_>>(),
        )
    }

    pub fn byte_size(&self) -> usize {
        // A batch also takes its origins, and a table of where its shards start.
        self.rows.columns().iter().map(Column::held_bytes).sum::<usize>() + 4 * (self.rows.rows() + SHARDS)
    }
}

/// Adds a column to each row's hash, alike in every layout.
fn mix(column: &Column, hashes: &mut [u64]) {
    let add =
        |hash: &mut u64, word: u64| *hash = (hash.rotate_left(26) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    if !matches!(column.ty(), Type::String | Type::Dynamic | Type::Decimal | Type::Guid) {
        let (words, validity) = (words(column), column.validity());
        for (row, (hash, word)) in hashes.iter_mut().zip(words.iter()).enumerate() {
            add(
                hash,
                if validity.as_ref().is_none_or(|validity| validity.get_bit(row)) {
                    word.cast_unsigned()
                } else {
                    0
                },
            );
        }
        return;
    }
    let (stored, mut key) = (column.dictionary(), Vec::new());
    let texts = stored.texts();
    let mut of_slot = |slot: usize| match texts {
        Some(texts) => FixedState::default().hash_one(texts.value(slot)),
        None if let Values::Wide(array) = &**stored.values() => {
            FixedState::default().hash_one(array.get(slot))
        }
        None => {
            key.clear();
            stored.get(slot).write_key(&mut key);
            FixedState::default().hash_one(&key)
        }
    };
    let known: Option<Vec<u64>> =
        (stored.len() < column.len()).then(|| (0..stored.len()).map(&mut of_slot).collect());
    for (row, hash) in hashes.iter_mut().enumerate() {
        let slot = column.slot(row);
        add(hash, known.as_ref().map_or_else(|| of_slot(slot), |known| known[slot]));
    }
}
