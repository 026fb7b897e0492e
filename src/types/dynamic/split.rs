//! Takes encoded values apart and puts them together again, without decoding their parts.
//!
//! A *shape* is a bag in which some values have given way to the numbers of the fields that hold them.

pub use super::read::decode;
use super::read::{encoded_entries, encoded_items, text_bytes};
use super::write::{Container, append};
use super::{HEADER, tag};

/// Each key's text, and its value's bytes. `None` unless `value` is a bag.
#[inline]
pub fn entries(value: &[u8]) -> Option<impl Iterator<Item = (&[u8], &[u8])>> {
    Some(encoded_entries(body(value, tag::BAG)?).map(|(key, value)| (text_bytes(key), value)))
}

/// `None` unless `value` is an array that is not packed.
#[inline]
pub fn items(value: &[u8]) -> Option<impl Iterator<Item = &[u8]>> {
    Some(encoded_items(body(value, tag::ARRAY)?).take(super::Array(value).len()))
}

#[inline]
pub fn is_null(value: &[u8]) -> bool {
    value.first().is_none_or(|first| *first == tag::NULL)
}

#[inline]
fn body(value: &[u8], tag: u8) -> Option<&[u8]> {
    value.get(HEADER..).filter(|_| value[0] == tag)
}

/// Appends a value's shape. `take` is given each key's text and value, and answers with a field if it takes the value.
#[inline]
pub fn write_shape<'v>(
    value: &'v [u8],
    out: &mut Vec<u8>,
    mut take: impl FnMut(&[u8], &'v [u8]) -> Option<usize>,
) {
    rewrite(value, out, |key, value, out| match take(text_bytes(key), value) {
        Some(field) => {
            out.push(tag::FIELD);
            out.extend((field as u32).to_le_bytes());
        }
        None => append(value, out),
    });
}

/// Appends the value that has this shape. `write_field` appends that of a field.
#[inline]
pub fn fill_shape(shape: &[u8], out: &mut Vec<u8>, mut write_field: impl FnMut(usize, &mut Vec<u8>)) {
    rewrite(shape, out, |_, value, out| match *value {
        [tag::FIELD, a, b, c, d] => write_field(u32::from_le_bytes([a, b, c, d]) as usize, out),
        _ => append(value, out),
    });
}

/// Appends a value as the part of another, where null takes a byte.
#[inline]
pub fn write_part(value: &[u8], out: &mut Vec<u8>) {
    append(if value.is_empty() { &[tag::NULL] } else { value }, out);
}

/// Copies a value, but has `write_value` write the values of a bag.
#[inline]
fn rewrite<'v>(
    value: &'v [u8],
    out: &mut Vec<u8>,
    mut write_value: impl FnMut(&[u8], &'v [u8], &mut Vec<u8>),
) {
    let Some(body) = body(value, tag::BAG) else { return write_part(value, out) };
    let mut bag = Container::open(tag::BAG, out);
    for (key, value) in encoded_entries(body) {
        append(key, bag.out);
        write_value(key, value, bag.out);
        bag.count += 1;
    }
    bag.close();
}
