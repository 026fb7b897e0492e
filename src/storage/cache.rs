//! Decoded columns of a database file, kept up to a share of the memory that the process may use.

use std::sync::Arc;

use crate::runtime::memory;
use crate::types::{ColumnCache, Type};

/// Keys name contents, not places, so no write can make an entry wrong.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    /// `codes_below` is the size of the dictionary that the column was checked against.
    Blob { checksum: u64, ty: Type, rows: usize, codes_below: Option<usize> },
    /// `reading` is unique to one state of one table.
    Rows { reading: u64, extent: usize, column: usize },
}

pub type Cache = ColumnCache<Key>;

pub fn new_cache() -> Arc<Cache> {
    Cache::new(memory::limit() / 4)
}

/// The bytes that an extent aims to stay under.
pub fn extent_bytes() -> usize {
    (memory::limit() / 64).clamp(1 << 20, 32 << 20)
}
