//! A Bloom filter in which a key's bits all lie in one word. A term index stores these words.

const KEYS_PER_WORD: usize = 6;
/// With this share of its bits set, a filter passes about one absent key in sixty.
const FULL_PERCENT: usize = 33;

pub struct BloomFilter<Words = Vec<u64>>(pub Words);

impl BloomFilter {
    pub fn new(keys: usize) -> BloomFilter {
        BloomFilter(vec![0; keys.div_ceil(KEYS_PER_WORD).next_power_of_two()])
    }

    #[inline(always)]
    pub fn insert(&mut self, hash: u64) {
        let (word, bits) = self.place(hash);
        self.0[word] |= bits;
    }

    /// Halves a filter that got fewer keys than it has room for.
    pub fn shrink_to_fit(&mut self) {
        while self.0.len() > 1 {
            let half: Vec<u64> = self.0.as_chunks().0.iter().map(|[even, odd]| even | odd).collect();
            let set: usize = half.iter().map(|word| word.count_ones() as usize).sum();
            if 100 * set > FULL_PERCENT * 64 * half.len() {
                break;
            }
            self.0 = half;
        }
    }
}

impl<Words: AsRef<[u64]>> BloomFilter<Words> {
    #[inline(always)]
    pub fn may_hold(&self, hash: u64) -> bool {
        let (word, bits) = self.place(hash);
        self.0.as_ref().get(word).is_none_or(|word| word & bits == bits)
    }

    #[inline(always)]
    fn place(&self, hash: u64) -> (usize, u64) {
        let word = ((hash >> 32) * self.0.as_ref().len() as u64) >> 32;
        (word as usize, [0, 6, 12, 18].iter().fold(0, |bits, shift| bits | 1 << (hash >> shift & 63)))
    }
}
