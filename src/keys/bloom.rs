//! A Bloom filter over a large set of strings. It fits the cache where their table does not, so looking up
//! strings that are mostly absent seldom waits for memory.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

const KEYS_PER_WORD: usize = 6;

pub struct BloomFilter {
    hasher: RandomState,
    words: Vec<u64>,
}

impl BloomFilter {
    pub fn new<'k>(keys: impl ExactSizeIterator<Item = &'k [u8]>) -> BloomFilter {
        let mut bloom =
            BloomFilter { hasher: RandomState::default(), words: vec![0; keys.len() / KEYS_PER_WORD + 1] };
        for key in keys {
            let (word, bits) = bloom.place(key);
            bloom.words[word] |= bits;
        }
        bloom
    }

    #[inline(always)]
    pub fn may_hold(&self, key: &[u8]) -> bool {
        let (word, bits) = self.place(key);
        self.words[word] & bits == bits
    }

    #[inline(always)]
    fn place(&self, key: &[u8]) -> (usize, u64) {
        let hash = self.hasher.hash_one(key);
        let word = ((hash >> 32) * self.words.len() as u64) >> 32;
        (word as usize, 1 << (hash & 63) | 1 << (hash >> 6 & 63) | 1 << (hash >> 12 & 63))
    }
}
