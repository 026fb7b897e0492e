//! A hash table from small keys to their numbers, which can fetch a key's slot ahead of time.
//!
//! Numbering millions of distinct keys is bound by cache misses. General tables offer no way to overlap
//! them, and measured several times slower for that.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::RandomState;

use super::ABSENT;
use crate::types::prefetch;

/// How many rows ahead a slot is fetched.
pub const LOOKAHEAD: usize = 12;

/// If nearly all of this many first rows of a new table are new keys, it grows at once for the other rows.
const SAMPLE_ROWS: usize = 2048;

/// Whether a loop that has made `keys` of its first `row`s should now [`Slots::scale`] its table.
#[inline(always)]
pub fn are_all_new(row: usize, keys: usize) -> bool {
    row == SAMPLE_ROWS && (SAMPLE_ROWS / 100 * 98..=SAMPLE_ROWS).contains(&keys)
}

/// Linear probing from the top bits of the hash, so that growing writes the new table in order.
pub struct Slots<K> {
    slots: Vec<(K, u32)>,
    len: usize,
    shift: u32,
    hasher: RandomState,
}

impl<K: Copy + Default> Default for Slots<K> {
    fn default() -> Slots<K> {
        Slots { slots: vec![(K::default(), ABSENT); 16], len: 0, shift: 60, hasher: RandomState::default() }
    }
}

impl<K: Copy + Default + Eq + Hash> Slots<K> {
    #[inline(always)]
    fn home(&self, key: K) -> usize {
        (self.hasher.hash_one(key) >> self.shift) as usize
    }

    /// Whether the table has outgrown the nearer caches.
    #[inline(always)]
    pub fn is_large(&self) -> bool {
        self.slots.len() > 1 << 15
    }

    #[inline(always)]
    pub fn fetch(&self, key: K) {
        let home = self.home(key);
        prefetch(&self.slots, home);
        // A probe often runs on into the next cache line.
        prefetch(&self.slots, home + 2);
    }

    /// The number under `key` if it lies near its first slot, and else 0. It has no branch to mispredict.
    #[inline(always)]
    pub fn likely(&self, key: K) -> u32 {
        let (home, last) = (self.home(key), self.slots.len() - 1);
        let near = [0, 1, 2, 3].map(|step| self.slots[(home + step) & last]);
        near.iter().fold(0, |found, &(other, id)| std::hint::select_unpredictable(other == key, id, found))
    }

    /// The number under `key` that `accepts`, or [`ABSENT`]. A key that is itself a hash may have several.
    #[inline(always)]
    pub fn find(&self, key: K, accepts: impl Fn(u32) -> bool) -> u32 {
        let mut at = self.home(key);
        loop {
            let (other, id) = self.slots[at];
            if id == ABSENT || (other == key && accepts(id)) {
                return id;
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    #[inline]
    pub fn insert(&mut self, key: K, id: u32) {
        // A small table stays sparse, since a collision costs a mispredicted branch.
        if self.len * if self.is_large() { 3 } else { 8 } >= 2 * self.slots.len() {
            self.rebuild(2 * self.slots.len(), ABSENT);
        }
        self.place(key, id);
    }

    #[inline(always)]
    fn place(&mut self, key: K, id: u32) {
        let mut at = self.home(key);
        while self.slots[at].1 != ABSENT {
            at = (at + 1) & (self.slots.len() - 1);
        }
        self.slots[at] = (key, id);
        self.len += 1;
    }

    /// Makes room for as many keys as `rows` would bring at the rate of the first ones.
    pub fn scale(&mut self, rows: usize) {
        let size = (self.len * rows / SAMPLE_ROWS * 3 / 2).next_power_of_two();
        if size > self.slots.len() {
            self.rebuild(size, ABSENT);
        }
    }

    /// Forgets the numbers from `end` on.
    pub fn truncate(&mut self, end: u32) {
        self.rebuild(self.slots.len(), end);
    }

    #[cold]
    fn rebuild(&mut self, size: usize, end: u32) {
        crate::runtime::memory::claim(size * size_of::<(K, u32)>());
        let old = std::mem::replace(&mut self.slots, vec![(K::default(), ABSENT); size]);
        (self.len, self.shift) = (0, 64 - size.ilog2());
        old.into_iter().filter(|(_, id)| *id < end).for_each(|(key, id)| self.place(key, id));
    }

    /// Replaces `ids[row]` with the number of `key(row)`. `new` numbers a key that is not there yet.
    #[inline]
    pub fn assign_all(&mut self, ids: &mut [u32], key: impl Fn(usize) -> K, mut new: impl FnMut(K) -> u32) {
        // Equal keys, such as binned times, often come in runs that need only one lookup.
        let mut last = None;
        let rows = ids.len();
        for (row, out) in ids.iter_mut().enumerate() {
            if self.is_large() && row + LOOKAHEAD < rows {
                self.fetch(key(row + LOOKAHEAD));
            }
            if are_all_new(row, self.len) {
                self.scale(rows);
            }
            let key = key(row);
            *out = match last {
                Some((same, id)) if same == key => id,
                _ => match self.find(key, |_| true) {
                    ABSENT => {
                        let id = new(key);
                        self.insert(key, id);
                        id
                    }
                    id => id,
                },
            };
            last = Some((key, *out));
        }
    }

    /// The number of `key(row)` for each row, or [`ABSENT`].
    #[inline]
    pub fn find_all(&self, rows: usize, key: impl Fn(usize) -> K) -> Vec<u32> {
        let find = |row: usize| {
            if self.is_large() && row + LOOKAHEAD < rows {
                self.fetch(key(row + LOOKAHEAD));
            }
            self.find(key(row), |_| true)
        };
        (0..rows).map(find).collect()
    }

    pub fn keys(&self) -> impl Iterator<Item = K> {
        self.slots.iter().filter(|(_, id)| *id != ABSENT).map(|(key, _)| *key)
    }
}

impl<K: Copy + Default + Eq + Hash> FromIterator<(K, u32)> for Slots<K> {
    fn from_iter<I: IntoIterator<Item = (K, u32)>>(entries: I) -> Slots<K> {
        let mut slots = Slots::default();
        entries.into_iter().for_each(|(key, id)| slots.insert(key, id));
        slots
    }
}
