//! Numbers the distinct values of key columns, for grouping, joins, sets and sorting.
//!
//! Numbers are dense and follow first appearance. Null is a key like any other, a missing string is `""`,
//! and NaN equals NaN.

mod bloom;
mod buckets;
mod bytes;
mod integers;
mod interner;
mod order;
mod pairs;
mod radix;
mod slots;

pub use bloom::BloomFilter;
pub use buckets::Buckets;
pub use interner::Interner;
pub use order::{Direction, from_ordered_bits, ordered_bits, sorted_rows};
pub use pairs::PairSet;
pub use radix::{RadixPartition, SHARDS};
pub use slots::LOOKAHEAD;

use crate::runtime::memory::poll;
use crate::types::{Batch, Column, Type};
use bytes::ByteKeys;
use integers::IntegerKeys;
use pairs::Pairs;

/// The number of a key that is not there.
pub const ABSENT: u32 = u32::MAX;

enum Keys {
    Integers(IntegerKeys),
    Bytes(Box<ByteKeys>),
}

impl Keys {
    fn len(&self) -> usize {
        match self {
            Keys::Integers(keys) => keys.len(),
            Keys::Bytes(keys) => keys.len(),
        }
    }
}

/// Each column is numbered alone. Then the numbers are combined, a pair at a time.
pub struct Groups {
    columns: Vec<Keys>,
    combinations: Vec<Pairs>,
}

impl Groups {
    /// Without columns there is exactly one group.
    pub fn new(types: &[Type]) -> Groups {
        Groups::with_arrays(types, 1 << 26)
    }

    /// For one of many shards. Its keys are thinly spread over their whole range, so arrays would be mostly empty.
    pub fn of_shard(types: &[Type]) -> Groups {
        Groups::with_arrays(types, 1 << 16)
    }

    /// `widest` limits the arrays in which a key has a position, whether or not it appears.
    fn with_arrays(types: &[Type], widest: usize) -> Groups {
        let keys = |&ty: &Type| match ty {
            Type::String | Type::Dynamic | Type::Decimal | Type::Guid => {
                Keys::Bytes(Box::new(ByteKeys::new(ty, widest)))
            }
            _ => Keys::Integers(IntegerKeys::new(ty, widest)),
        };
        Groups {
            columns: types.iter().map(keys).collect(),
            combinations: types.iter().skip(1).map(|_| Pairs::new(widest)).collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.combinations.last().map_or_else(|| self.columns.first().map_or(1, Keys::len), Pairs::len)
    }

    /// Whether finding a group takes a hash table, and not just a position in an array.
    pub fn is_hashed(&self) -> bool {
        let is_hashed = |keys: &Keys| match keys {
            Keys::Integers(keys) => keys.is_hashed(),
            Keys::Bytes(keys) => keys.is_hashed(),
        };
        self.columns.iter().any(is_hashed) || self.combinations.iter().any(Pairs::is_hashed)
    }

    /// The group of each row, making new groups as needed.
    pub fn assign(&mut self, columns: &[Column], rows: usize) -> Vec<u32> {
        const ROWS_BETWEEN_POLLS: usize = 1 << 21;
        if rows > ROWS_BETWEEN_POLLS {
            let parts = Batch::new(columns.to_vec(), rows).split(ROWS_BETWEEN_POLLS).inspect(|_| poll());
            return parts.flat_map(|part| self.assign(part.columns(), part.rows())).collect();
        }
        let mut numbered = self.columns.iter_mut().zip(columns).map(|(keys, column)| {
            let ids = match keys {
                Keys::Integers(keys) => keys.assign(column),
                Keys::Bytes(keys) => keys.assign(column),
            };
            (ids, keys.len())
        });
        let Some((mut groups, mut count)) = numbered.next() else { return vec![0; rows] };
        for (pairs, (ids, id_count)) in self.combinations.iter_mut().zip(numbered) {
            pairs.assign(&mut groups, count, &ids, id_count);
            count = pairs.len();
        }
        groups
    }

    /// The key columns, with a row per group.
    pub fn into_keys(self) -> Vec<Column> {
        let mut values = self.columns.into_iter().map(|keys| match keys {
            Keys::Integers(keys) => keys.into_column(),
            Keys::Bytes(keys) => keys.into_column(),
        });
        let mut columns: Vec<Column> = values.next().into_iter().collect();
        for (pairs, next) in self.combinations.into_iter().zip(values) {
            let (firsts, seconds) = pairs.into_parts();
            columns =
                columns.iter().map(|column| column.take(&firsts)).chain([next.take(&seconds)]).collect();
        }
        columns
    }

    pub fn into_index(self) -> GroupIndex {
        GroupIndex(self)
    }
}

/// Groups that are complete, which any thread may look up.
pub struct GroupIndex(Groups);

impl GroupIndex {
    /// The group of each row, or [`ABSENT`].
    pub fn find(&self, columns: &[Column], rows: usize) -> Vec<u32> {
        let mut numbered = self.0.columns.iter().zip(columns).map(|(keys, column)| match keys {
            Keys::Integers(keys) => keys.find(column),
            Keys::Bytes(keys) => keys.find(column),
        });
        let Some(mut groups) = numbered.next() else { return vec![0; rows] };
        self.0.combinations.iter().zip(numbered).for_each(|(pairs, ids)| pairs.find(&mut groups, &ids));
        groups
    }
}
