//! Distinct byte strings, numbered in the order in which they came.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use polars_arrow::array::Utf8Array;

use super::ABSENT;
use super::slots::{Slots, are_all_new};
use crate::types::{Column, Type, Values, prefetch, same_bytes, text_array};

/// How many strings are fetched together.
const BLOCK: usize = 64;

pub struct Interner {
    hasher: RandomState,
    /// A string of under 16 bytes lies in the table itself, so finding it reads nothing else.
    short: Slots<(u64, u64)>,
    /// Half of each longer string's hash, so that growing reads no strings.
    long: Slots<u32>,
    offsets: Vec<i64>,
    bytes: Vec<u8>,
}

impl Default for Interner {
    fn default() -> Interner {
        let (hasher, short, long, bytes) = Default::default();
        Interner { hasher, short, long, offsets: vec![0], bytes }
    }
}

/// A short string's bytes, padded with zeros and ending in its length. Reading on into the buffer and
/// masking is one load, where copying just the string would be a call.
#[inline]
fn inlined(buffer: &[u8], range: Range<usize>) -> Option<(u64, u64)> {
    let length = range.len();
    if length >= 16 {
        return None;
    }
    let word = buffer[range.start..].first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..length].copy_from_slice(&buffer[range]);
        padded
    });
    let word = u128::from_le_bytes(word) & ((1 << (8 * length)) - 1) | (length as u128) << 120;
    Some((word as u64, (word >> 64) as u64))
}

impl Interner {
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn byte_size(&self) -> usize {
        self.bytes.len()
    }

    /// The number of `buffer[range]`, or [`ABSENT`].
    #[inline(always)]
    pub fn find(&self, buffer: &[u8], range: Range<usize>) -> u32 {
        if let Some(word) = inlined(buffer, range.clone()) {
            return self.short.find(word, |_| true);
        }
        let key = &buffer[range];
        let stored = |id: usize| &self.bytes[self.offsets[id] as usize..self.offsets[id + 1] as usize];
        self.long.find(self.hasher.hash_one(key) as u32, |id| same_bytes(stored(id as usize), key))
    }

    /// Whether a loop over strings should call [`Interner::fetch`] on reaching this one.
    #[inline(always)]
    pub fn fetches_at(&self, row: usize) -> bool {
        row.is_multiple_of(BLOCK) && self.is_large()
    }

    /// Whether the table has outgrown the nearer caches.
    #[inline(always)]
    pub fn is_large(&self) -> bool {
        self.short.is_large() || self.long.is_large()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.offsets.windows(2).map(|bounds| &self.bytes[bounds[0] as usize..bounds[1] as usize])
    }

    /// Brings into the cache what looking up the first few of `slots` will read. Each step of a lookup waits
    /// for the one before, so all the strings take one step before any takes the next.
    pub fn fetch(&self, texts: &Utf8Array<i64>, slots: impl Iterator<Item = usize>) {
        let (buffer, mut ranges, mut count) = (texts.values().as_slice(), [(0, 0); BLOCK], 0);
        for (range, slot) in ranges.iter_mut().zip(slots) {
            (*range, count) = (texts.offsets().start_end(slot), count + 1);
            prefetch(buffer, range.0);
        }
        let (mut hashes, mut long_count) = ([0; BLOCK], 0);
        for &(start, end) in &ranges[..count] {
            match inlined(buffer, start..end) {
                Some(word) => self.short.fetch(word),
                None => {
                    hashes[long_count] = self.hasher.hash_one(&buffer[start..end]) as u32;
                    self.long.fetch(hashes[long_count]);
                    long_count += 1;
                }
            }
        }
        let ids = &mut hashes[..long_count];
        for id in ids.iter_mut() {
            *id = self.long.likely(*id);
            prefetch(&self.offsets, (*id as usize).min(self.len()));
        }
        for start in ids.iter().filter_map(|&id| self.offsets.get(id as usize)) {
            prefetch(&self.bytes, *start as usize);
            prefetch(&self.bytes, *start as usize + 32);
        }
    }

    /// The number of `buffer[range]`, which is added if it is new.
    #[inline(always)]
    pub fn intern(&mut self, buffer: &[u8], range: Range<usize>) -> u32 {
        match self.find(buffer, range.clone()) {
            ABSENT => self.add(buffer, range),
            id => id,
        }
    }

    fn add(&mut self, buffer: &[u8], range: Range<usize>) -> u32 {
        crate::runtime::memory::claim_growth(self.bytes.len(), self.bytes.capacity(), range.len());
        let (id, key) = (self.len() as u32, &buffer[range.clone()]);
        match inlined(buffer, range) {
            Some(word) => self.short.insert(word, id),
            None => self.long.insert(self.hasher.hash_one(key) as u32, id),
        }
        self.bytes.extend_from_slice(key);
        self.offsets.push(self.bytes.len() as i64);
        id
    }

    /// Called for each row of a loop over `rows`.
    #[inline(always)]
    pub fn foresee(&mut self, row: usize, rows: usize) {
        if are_all_new(row, self.len()) {
            self.short.scale(rows);
            self.long.scale(rows);
        }
    }

    /// Takes a number that no string will be given, with no bytes.
    pub fn reserve_number(&mut self) -> u32 {
        self.offsets.push(self.bytes.len() as i64);
        self.len() as u32 - 1
    }

    /// Forgets all but the first `len` strings.
    pub fn truncate(&mut self, len: usize) {
        self.short.truncate(len as u32);
        self.long.truncate(len as u32);
        self.bytes.truncate(self.offsets[len] as usize);
        self.offsets.truncate(len + 1);
    }

    /// The strings in order, of which the one numbered `missing` is missing.
    pub fn into_column(mut self, missing: Option<u32>) -> Column {
        let validity = missing.map(|missing| (0..self.len() as u32).map(|id| id != missing).collect());
        self.offsets.shrink_to_fit();
        self.bytes.shrink_to_fit();
        Column::new(Type::String, Values::Text(text_array(self.offsets, self.bytes, validity)))
    }
}
