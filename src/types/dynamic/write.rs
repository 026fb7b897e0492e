//! Encodes dynamic values in place. A container is completed when its writer is dropped.

use std::hash::BuildHasher;

use indexmap::IndexMap;

use super::read::{encoded_entries, encoded_items};
use super::{HEADER, MOST_UNINDEXED, tag};
use crate::runtime::memory::{claim, claim_growth};
use crate::types::{AsValue, Value};

#[inline]
pub fn encode(value: Value, out: &mut Vec<u8>) {
    let mut put = |tag: u8, payload: &[u8]| {
        out.push(tag);
        out.extend_from_slice(payload);
    };
    match value {
        Value::Null => put(tag::NULL, &[]),
        Value::Bool(value) => put(if value { tag::TRUE } else { tag::FALSE }, &[]),
        Value::Int(value) => put(tag::SMALL_LONG, &value.to_le_bytes()),
        Value::Long(value) => match i32::try_from(value) {
            Ok(small) => put(tag::SMALL_LONG, &small.to_le_bytes()),
            Err(_) => put(tag::LONG, &value.to_le_bytes()),
        },
        Value::Real(value) => put(tag::REAL, &value.to_le_bytes()),
        Value::Decimal(value) => put(tag::DECIMAL, &value.to_le_bytes()),
        Value::Datetime(value) => put(tag::DATETIME, &value.0.to_le_bytes()),
        Value::Timespan(value) => put(tag::TIMESPAN, &value.0.to_le_bytes()),
        Value::Guid(value) => put(tag::GUID, value.as_bytes()),
        Value::String(text) => {
            match u8::try_from(text.len()) {
                Ok(length) => put(tag::SHORT_STRING, &[length]),
                Err(_) => put(tag::STRING, &(text.len() as u32).to_le_bytes()),
            }
            append(text.as_bytes(), out);
        }
        Value::Array(array) => append(array.0, out),
        Value::Bag(bag) => append(bag.0, out),
    }
}

#[inline]
pub(super) fn append(bytes: &[u8], out: &mut Vec<u8>) {
    claim_growth(out.len(), out.capacity(), bytes.len());
    out.extend_from_slice(bytes);
}

pub(super) fn pack<Word: bytemuck::Pod>(tag: u8, words: &[Word]) -> Vec<u8> {
    const { assert!(cfg!(target_endian = "little") && size_of::<Word>() == 8) };
    let mut bytes = Vec::with_capacity(HEADER + 8 * words.len());
    let mut container = Container::open(tag, &mut bytes);
    container.count = words.len();
    container.out.extend_from_slice(bytemuck::cast_slice(words));
    container.close();
    bytes
}

/// An array of `count` copies of `item`.
pub(super) fn repeat(item: Value, count: usize) -> Vec<u8> {
    let (mut encoded, mut bytes) = (Vec::new(), Vec::new());
    encode(item, &mut encoded);
    claim(count.saturating_mul(2 * encoded.len() + 4));
    let mut container = Container::open(tag::ARRAY, &mut bytes);
    container.count = count;
    container.out.extend_from_slice(&encoded.repeat(count));
    if count > MOST_UNINDEXED {
        let offsets: Vec<u32> = (0..count).map(|index| (HEADER + index * encoded.len()) as u32).collect();
        container.out.extend_from_slice(bytemuck::cast_slice(&offsets));
    }
    container.close();
    bytes
}

pub(super) struct Container<'b> {
    pub out: &'b mut Vec<u8>,
    start: usize,
    pub count: usize,
}

impl<'b> Container<'b> {
    pub fn open(tag: u8, out: &'b mut Vec<u8>) -> Container<'b> {
        let start = out.len();
        out.extend_from_slice(&[tag, 0, 0, 0, 0, 0, 0, 0, 0]);
        Container { out, start, count: 0 }
    }

    fn body(&self) -> &[u8] {
        &self.out[self.start + HEADER..]
    }

    pub fn close(&mut self) {
        let size = (self.out.len() - self.start) as u32;
        self.out[self.start + 1..][..4].copy_from_slice(&size.to_le_bytes());
        self.out[self.start + 5..][..4].copy_from_slice(&(self.count as u32).to_le_bytes());
    }
}

pub struct ArrayWriter<'b>(Container<'b>);

impl<'b> ArrayWriter<'b> {
    pub(crate) fn new(out: &'b mut Vec<u8>) -> ArrayWriter<'b> {
        ArrayWriter(Container::open(tag::ARRAY, out))
    }

    pub fn push(&mut self, item: impl AsValue) {
        encode(item.as_value(), self.slot());
    }

    pub fn extend(&mut self, items: impl IntoIterator<Item = impl AsValue>) {
        items.into_iter().for_each(|item| self.push(item));
    }

    pub fn array(&mut self) -> ArrayWriter<'_> {
        ArrayWriter::new(self.slot())
    }

    pub fn bag(&mut self) -> BagWriter<'_> {
        BagWriter::new(self.slot())
    }

    /// Where the next item's bytes go.
    pub(in crate::types) fn slot(&mut self) -> &mut Vec<u8> {
        self.0.count += 1;
        self.0.out
    }
}

impl Drop for ArrayWriter<'_> {
    fn drop(&mut self) {
        // Unwinding may leave the last item half written, and nobody will read the array.
        if self.0.count > MOST_UNINDEXED && !std::thread::panicking() {
            let mut offsets = Vec::with_capacity(4 * self.0.count);
            let mut offset = HEADER;
            for item in encoded_items(self.0.body()) {
                offsets.extend_from_slice(&(offset as u32).to_le_bytes());
                offset += item.len();
            }
            self.0.out.extend_from_slice(&offsets);
        }
        self.0.close();
    }
}

/// A repeated key keeps its first place and takes its last value.
pub struct BagWriter<'b> {
    container: Container<'b>,
    /// One bit per key hash, so that most bags skip the search for repeats.
    seen: [u64; 8],
    may_repeat: bool,
}

impl<'b> BagWriter<'b> {
    pub(crate) fn new(out: &'b mut Vec<u8>) -> BagWriter<'b> {
        BagWriter { container: Container::open(tag::BAG, out), seen: [0; 8], may_repeat: false }
    }

    pub fn insert(&mut self, key: &str, value: impl AsValue) {
        encode(value.as_value(), self.slot(key));
    }

    pub fn array(&mut self, key: &str) -> ArrayWriter<'_> {
        ArrayWriter::new(self.slot(key))
    }

    pub fn bag(&mut self, key: &str) -> BagWriter<'_> {
        BagWriter::new(self.slot(key))
    }

    /// Where the bytes of `key`'s value go.
    pub(super) fn slot(&mut self, key: &str) -> &mut Vec<u8> {
        let hash = foldhash::fast::FixedState::default().hash_one(key.as_bytes());
        let (word, bit) = (&mut self.seen[(hash >> 6) as usize % 8], 1 << (hash % 64));
        self.may_repeat |= *word & bit != 0;
        *word |= bit;
        self.container.count += 1;
        encode(Value::String(key), self.container.out);
        self.container.out
    }

    fn merge_repeats(&mut self) {
        let entries = encoded_entries(self.container.body());
        if self.container.count <= 32 {
            let mut keys: [&[u8]; 32] = [&[]; 32];
            let repeats = entries.clone().take(32).enumerate().any(|(at, (key, _))| {
                keys[at] = key;
                keys[..at].contains(&key)
            });
            if !repeats {
                return;
            }
        }
        let merged: IndexMap<_, _, foldhash::fast::RandomState> = entries.collect();
        if merged.len() < self.container.count {
            let body = merged.iter().flat_map(|(key, value)| [*key, *value]).collect::<Vec<_>>().concat();
            self.container.count = merged.len();
            self.container.out.truncate(self.container.start + HEADER);
            self.container.out.extend_from_slice(&body);
        }
    }
}

impl Drop for BagWriter<'_> {
    fn drop(&mut self) {
        if self.may_repeat && !std::thread::panicking() {
            self.merge_repeats();
        }
        self.container.close();
    }
}
