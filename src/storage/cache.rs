//! Decoded columns of a database file, kept up to a share of the memory that the process may use.

use std::sync::{Arc, Mutex};

use hashlink::LruCache;

use crate::runtime::lock;
use crate::runtime::memory::{self, Evict};
use crate::types::{Column, Type};

/// Keys name contents, not places, so no write can make an entry wrong.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    /// `codes_below` is the size of the dictionary that the column was checked against.
    Blob { checksum: u64, ty: Type, rows: usize, codes_below: Option<usize> },
    /// `reading` is unique to one state of one table.
    Rows { reading: u64, extent: usize, column: usize },
}

pub struct Cache(Mutex<(LruCache<Key, Column>, usize)>);

impl Cache {
    pub fn new() -> Arc<Cache> {
        let cache = Arc::new(Cache(Mutex::new((LruCache::new_unbounded(), 0))));
        memory::register_cache(Arc::<Cache>::downgrade(&cache));
        cache
    }

    pub fn get(&self, key: Key) -> Option<Column> {
        lock(&self.0).0.get(&key).cloned()
    }

    pub fn insert(&self, key: Key, column: &Column) {
        let cost = |column: &Column| column.byte_size() + 256;
        let budget = memory::limit() / 4;
        let (columns, bytes) = &mut *lock(&self.0);
        let before = *bytes;
        *bytes += cost(column);
        *bytes -= columns.insert(key, column.clone()).as_ref().map_or(0, cost);
        while *bytes > budget
            && let Some((_, evicted)) = columns.remove_lru()
        {
            *bytes -= cost(&evicted);
        }
        memory::note_cache_size(before, *bytes);
    }
}

impl Evict for Cache {
    fn evict_all(&self) {
        let (columns, bytes) = &mut *lock(&self.0);
        columns.clear();
        memory::note_cache_size(std::mem::take(bytes), 0);
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        self.evict_all();
    }
}

/// The bytes that an extent aims to stay under.
pub fn extent_bytes() -> usize {
    (memory::limit() / 64).clamp(1 << 20, 32 << 20)
}
