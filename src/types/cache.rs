//! Columns that are kept from one query to the next, up to a share of the memory that the process may use.

use std::hash::Hash;
use std::sync::{Arc, Mutex};

use hashlink::LruCache;

use super::Column;
use crate::runtime::lock;
use crate::runtime::memory::{self, Evict};

pub struct ColumnCache<Key: Eq + Hash> {
    /// With their size.
    columns: Mutex<(LruCache<Key, Column>, usize)>,
    budget: usize,
}

impl<Key: Eq + Hash + Send + 'static> ColumnCache<Key> {
    pub fn new(budget: usize) -> Arc<ColumnCache<Key>> {
        let cache = Arc::new(ColumnCache { columns: Mutex::new((LruCache::new_unbounded(), 0)), budget });
        memory::register_cache(Arc::<ColumnCache<Key>>::downgrade(&cache));
        cache
    }

    pub fn get(&self, key: Key) -> Option<Column> {
        lock(&self.columns).0.get(&key).cloned()
    }

    pub fn insert(&self, key: Key, column: &Column) {
        let cost = |column: &Column| column.byte_size() + 256;
        let (columns, bytes) = &mut *lock(&self.columns);
        let before = *bytes;
        *bytes += cost(column);
        *bytes -= columns.insert(key, column.clone()).as_ref().map_or(0, cost);
        while *bytes > self.budget
            && let Some((_, evicted)) = columns.remove_lru()
        {
            *bytes -= cost(&evicted);
        }
        memory::note_cache_size(before, *bytes);
    }
}

impl<Key: Eq + Hash> ColumnCache<Key> {
    fn clear(&self) {
        let (columns, bytes) = &mut *lock(&self.columns);
        columns.clear();
        memory::note_cache_size(std::mem::take(bytes), 0);
    }
}

impl<Key: Eq + Hash + Send> Evict for ColumnCache<Key> {
    fn evict_all(&self) {
        self.clear();
    }
}

impl<Key: Eq + Hash> Drop for ColumnCache<Key> {
    fn drop(&mut self) {
        self.clear();
    }
}
