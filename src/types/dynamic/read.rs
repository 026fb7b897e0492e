//! Views into encoded dynamic values.

use super::{HEADER, MOST_UNINDEXED, tag};
use crate::types::{Datetime, Decimal, Guid, Timespan, Value, same_bytes};

#[inline]
fn bytes_at<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

#[inline]
fn size_at(bytes: &[u8], at: usize) -> Option<usize> {
    bytes_at(bytes, at).map(|size| u32::from_le_bytes(size) as usize)
}

/// Splits off the first value's bytes.
#[inline]
pub(super) fn split_first(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let size = match *bytes.first()? {
        tag::SHORT_STRING => 2 + usize::from(*bytes.get(1)?),
        tag::NULL | tag::FALSE | tag::TRUE => 1,
        tag::SMALL_LONG | tag::FIELD => 5,
        tag::LONG | tag::REAL | tag::DATETIME | tag::TIMESPAN => 9,
        tag::DECIMAL | tag::GUID => 17,
        tag::STRING => 5 + size_at(bytes, 1)?,
        _ => size_at(bytes, 1)?.max(HEADER),
    };
    bytes.split_at_checked(size)
}

/// The text of an encoded string.
#[inline]
pub(super) fn text_bytes(string: &[u8]) -> &[u8] {
    string.get(if string.first() == Some(&tag::SHORT_STRING) { 2.. } else { 5.. }).unwrap_or_default()
}

/// Reads bytes that hold exactly one value.
#[inline]
pub fn decode(bytes: &[u8]) -> Value<'_> {
    try_decode(bytes).unwrap_or_default()
}

#[inline]
fn try_decode(bytes: &[u8]) -> Option<Value<'_>> {
    let long = || bytes_at(bytes, 1).map(i64::from_le_bytes);
    Some(match *bytes.first()? {
        tag::SHORT_STRING | tag::STRING => Value::String(std::str::from_utf8(text_bytes(bytes)).ok()?),
        tag::FALSE => Value::Bool(false),
        tag::TRUE => Value::Bool(true),
        tag::SMALL_LONG => Value::Long(i32::from_le_bytes(bytes_at(bytes, 1)?).into()),
        tag::LONG => Value::Long(long()?),
        tag::REAL => Value::Real(f64::from_le_bytes(bytes_at(bytes, 1)?)),
        tag::DATETIME => Value::Datetime(Datetime(long()?)),
        tag::TIMESPAN => Value::Timespan(Timespan(long()?)),
        tag::DECIMAL => Value::Decimal(Decimal::from_le_bytes(bytes_at(bytes, 1)?)?),
        tag::GUID => Value::Guid(Guid::from_bytes(bytes_at(bytes, 1)?)),
        tag::BAG if bytes.len() >= HEADER => Value::Bag(Bag(bytes)),
        tag::ARRAY..=tag::PACKED_TIMESPANS if bytes.len() >= HEADER => Value::Array(Array(bytes)),
        _ => return None,
    })
}

fn count_of(container: &[u8]) -> usize {
    size_at(container, 5).unwrap_or(0).min(container.len())
}

#[derive(Clone, Copy, Debug)]
pub struct Array<'a>(pub(super) &'a [u8]);

impl<'a> Array<'a> {
    pub fn len(self) -> usize {
        count_of(self.0)
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Takes constant time.
    pub fn get(self, index: usize) -> Option<Value<'a>> {
        let count = self.len();
        if index >= count {
            return None;
        }
        if self.0[0] != tag::ARRAY {
            return self.packed(index);
        }
        if count <= MOST_UNINDEXED {
            return encoded_items(&self.0[HEADER..]).nth(index).map(decode);
        }
        let offset = size_at(self.0, self.0.len().checked_sub(4 * (count - index))?)?;
        Some(decode(split_first(self.0.get(offset..)?)?.0))
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = Value<'a>> + Clone {
        let mut items = encoded_items(&self.0[HEADER..]);
        (0..self.len()).map(move |index| {
            if self.0[0] == tag::ARRAY { items.next().map(decode) } else { self.packed(index) }
                .unwrap_or_default()
        })
    }

    /// The items as reals, with NaN for whatever is not a number.
    pub fn to_reals(self) -> Vec<f64> {
        let words = self.0[HEADER..].as_chunks::<8>().0.iter();
        match self.0[0] {
            tag::PACKED_REALS => words.map(|word| f64::from_le_bytes(*word)).collect(),
            tag::PACKED_LONGS => words.map(|word| i64::from_le_bytes(*word) as f64).collect(),
            _ => self.iter().map(|item| item.as_real().unwrap_or(f64::NAN)).collect(),
        }
    }

    /// The memory that a copy takes.
    pub fn byte_size(self) -> usize {
        self.0.len()
    }

    fn packed(self, index: usize) -> Option<Value<'a>> {
        let word = bytes_at(self.0, HEADER + 8 * index)?;
        Some(match self.0[0] {
            tag::PACKED_REALS => Value::Real(f64::from_le_bytes(word)),
            tag::PACKED_LONGS => Value::Long(i64::from_le_bytes(word)),
            tag::PACKED_TIMESPANS => Value::Timespan(Timespan(i64::from_le_bytes(word))),
            _ => Value::Datetime(Datetime(i64::from_le_bytes(word))),
        })
    }
}

/// Keys are distinct, and keep the order in which they were written.
#[derive(Clone, Copy, Debug)]
pub struct Bag<'a>(pub(super) &'a [u8]);

impl<'a> Bag<'a> {
    pub fn len(self) -> usize {
        count_of(self.0)
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(self, key: &str) -> Option<Value<'a>> {
        let mut entries = encoded_entries(&self.0[HEADER..]);
        entries.find(|(name, _)| same_bytes(text_bytes(name), key.as_bytes())).map(|(_, value)| decode(value))
    }

    pub fn iter(self) -> impl Iterator<Item = (&'a str, Value<'a>)> + Clone {
        encoded_entries(&self.0[HEADER..]).map(|(key, value)| (decode(key).as_str(), decode(value)))
    }

    /// The memory that a copy takes.
    pub fn byte_size(self) -> usize {
        self.0.len()
    }
}

#[inline]
pub(super) fn encoded_items(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    std::iter::from_fn(move || {
        let (item, rest) = split_first(bytes)?;
        bytes = rest;
        Some(item)
    })
}

#[inline]
pub(super) fn encoded_entries(bytes: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> + Clone {
    let mut items = encoded_items(bytes);
    std::iter::from_fn(move || Some((items.next()?, items.next()?)))
}
