//! Dynamic values: one run of bytes each, read by path without building a tree.
//!
//! A value is a tag byte and a payload; no bytes at all also mean null. Numbers are little-endian.
//! An array or a bag starts with its size in bytes and its count, four bytes each, so it can be skipped.
//! A bag's entries are a string and a value in turn. A long array ends with the offset of each item.
//! A packed array holds bare 8-byte numbers. Damaged bytes read as null, never as a panic.

mod json;
mod read;
pub mod split;
mod surrogates;
mod write;

pub(super) use json::encode_json;
pub use json::{MAX_JSON_DEPTH, write_json_string};
pub(super) use read::decode;
pub use read::{Array, Bag};
pub use surrogates::{allowing_lone_surrogates, replace_lone_surrogates};
pub(super) use write::encode;
pub use write::{ArrayWriter, BagWriter};

use super::{AsValue, Value};

mod tag {
    pub const NULL: u8 = 0;
    pub const FALSE: u8 = 1;
    pub const TRUE: u8 = 2;
    pub const SMALL_LONG: u8 = 3;
    pub const LONG: u8 = 4;
    pub const REAL: u8 = 5;
    pub const DATETIME: u8 = 6;
    pub const TIMESPAN: u8 = 7;
    pub const DECIMAL: u8 = 8;
    pub const GUID: u8 = 9;
    pub const SHORT_STRING: u8 = 10;
    pub const STRING: u8 = 11;
    pub const BAG: u8 = 12;
    pub const ARRAY: u8 = 13;
    pub const PACKED_LONGS: u8 = 14;
    pub const PACKED_REALS: u8 = 15;
    pub const PACKED_DATETIMES: u8 = 16;
    pub const PACKED_TIMESPANS: u8 = 17;
    /// Only in a shape: the number of the field that has this value. It reads as null.
    pub const FIELD: u8 = 18;
}

/// A container's tag, size and count.
const HEADER: usize = 9;
/// An array with more items than this has an offset table.
const MOST_UNINDEXED: usize = 16;

/// Goes one level into a value. A query can nest values without limit, so the stack grows as needed.
pub fn descend<R>(work: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(64 << 10, 1 << 20, work)
}

/// An owned value of any type, in the dynamic encoding. The default is null.
#[derive(Clone, Debug, Default)]
pub struct Dynamic(Vec<u8>);

impl Dynamic {
    pub fn new(value: impl AsValue) -> Dynamic {
        let mut bytes = Vec::new();
        encode(value.as_value(), &mut bytes);
        Dynamic(bytes)
    }

    pub fn array(items: impl IntoIterator<Item = impl AsValue>) -> Dynamic {
        Dynamic::write_array(|array| array.extend(items))
    }

    pub fn bag(entries: impl IntoIterator<Item = (impl AsRef<str>, impl AsValue)>) -> Dynamic {
        Dynamic::write_bag(|bag| entries.into_iter().for_each(|(key, value)| bag.insert(key.as_ref(), value)))
    }

    pub fn write_array(fill: impl FnOnce(&mut ArrayWriter)) -> Dynamic {
        let mut bytes = Vec::new();
        fill(&mut ArrayWriter::new(&mut bytes));
        Dynamic(bytes)
    }

    pub fn write_bag(fill: impl FnOnce(&mut BagWriter)) -> Dynamic {
        let mut bytes = Vec::new();
        fill(&mut BagWriter::new(&mut bytes));
        Dynamic(bytes)
    }

    /// A packed array, for time series.
    pub fn reals(items: &[f64]) -> Dynamic {
        Dynamic(write::pack(tag::PACKED_REALS, items))
    }

    pub fn longs(items: &[i64]) -> Dynamic {
        Dynamic(write::pack(tag::PACKED_LONGS, items))
    }

    pub fn datetimes(ticks: &[i64]) -> Dynamic {
        Dynamic(write::pack(tag::PACKED_DATETIMES, ticks))
    }

    pub fn timespans(ticks: &[i64]) -> Dynamic {
        Dynamic(write::pack(tag::PACKED_TIMESPANS, ticks))
    }

    pub fn repeat(item: Value, count: usize) -> Dynamic {
        Dynamic(write::repeat(item, count))
    }

    pub fn parse_json(text: &str) -> Result<Dynamic, jiter::JiterError> {
        let mut bytes = Vec::new();
        encode_json(text, &mut bytes)?;
        Ok(Dynamic(bytes))
    }

    pub fn value(&self) -> Value<'_> {
        decode(&self.0)
    }
}

impl AsValue for Dynamic {
    fn as_value(&self) -> Value<'_> {
        self.value()
    }
}
