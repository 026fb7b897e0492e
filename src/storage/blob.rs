//! A column as a compressed, checksummed blob. Anything unexpected in one reads as `None`.

use polars_arrow::array::{BinaryArray, Utf8Array};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::datatypes::ArrowDataType;
use polars_arrow::offset::OffsetsBuffer;
use polars_buffer::Buffer;
use xxhash_rust::xxh3::xxh3_64;

use crate::types::{Column, Type, Values};

/// Raise this with any change to this file, to the manifest, or to the encoding of dynamic values.
const VERSION: u8 = 1;
/// The version, the checksum of all that follows it, and the size before compression.
const HEADER: usize = 17;
/// The most that LZ4 can shrink its input by.
const BEST_RATIO: usize = 256;

pub fn seal(body: &[u8]) -> Vec<u8> {
    let mut blob = vec![0; HEADER + lz4_flex::block::get_maximum_output_size(body.len())];
    let size = lz4_flex::block::compress_into(body, &mut blob[HEADER..]).unwrap_or_default();
    blob.truncate(HEADER + size);
    blob[0] = VERSION;
    blob[9..HEADER].copy_from_slice(&(body.len() as u64).to_le_bytes());
    let checksum = xxh3_64(&blob[9..]);
    blob[1..9].copy_from_slice(&checksum.to_le_bytes());
    blob.shrink_to_fit();
    blob
}

/// The checksum that a blob claims.
pub fn checksum(blob: &[u8]) -> Option<u64> {
    Some(u64::from_le_bytes(*blob.get(1..)?.first_chunk()?))
}

pub fn unseal(blob: &[u8]) -> Option<Vec<u8>> {
    let (header, compressed) = blob.split_at_checked(HEADER)?;
    let size = usize::try_from(u64::from_le_bytes(*header.last_chunk()?)).ok()?;
    if header[0] != VERSION || checksum(blob)? != xxh3_64(&blob[9..]) || size / BEST_RATIO > blob.len() {
        return None;
    }
    let mut body = vec![0; size];
    (lz4_flex::block::decompress_into(compressed, &mut body).ok()? == size).then_some(body)
}

pub fn encode(column: &Column) -> Vec<u8> {
    let column = column.flatten();
    let mut body = Vec::with_capacity(column.byte_size() + column.len() / 4 + 32);
    let validity = column.values().validity();
    body.push(validity.is_some().into());
    validity.inspect(|validity| put_bits(validity, &mut body));
    match &**column.values() {
        Values::Bool(array) => put_bits(array.values(), &mut body),
        Values::Int(array) => put_integers(array.values().iter().map(|&int| int.into()), &mut body),
        Values::Long(array) => put_integers(array.values().iter().copied(), &mut body),
        Values::Real(array) => body.extend(array.values().iter().flat_map(|real| real.to_le_bytes())),
        Values::Wide(array) => body.extend(array.values().iter().flat_map(|bits| bits.to_le_bytes())),
        Values::Text(array) => put_bytes(&array.to_binary(), &mut body),
        Values::Dynamic(array) => put_bytes(array, &mut body),
    }
    seal(&body)
}

fn put_bits(bits: &Bitmap, body: &mut Vec<u8>) {
    let end = body.len() + bits.len().div_ceil(8);
    let mut words = bits.chunks::<u64>();
    let last = words.remainder();
    body.extend(words.by_ref().chain([last]).flat_map(u64::to_le_bytes));
    body.truncate(end);
}

/// The least value, then each value's distance from it in as few bytes as all of them allow.
fn put_integers(values: impl Iterator<Item = i64> + Clone, body: &mut Vec<u8>) {
    let least = values.clone().min().unwrap_or(0);
    let distances = values.map(move |value| value.abs_diff(least));
    body.extend(least.to_le_bytes());
    match distances.clone().max().unwrap_or(0) {
        ..0x100 => put_narrowed::<1>(distances, body),
        0x100..0x1_0000 => put_narrowed::<2>(distances, body),
        0x1_0000..0x1_0000_0000 => put_narrowed::<4>(distances, body),
        _ => put_narrowed::<8>(distances, body),
    }
}

fn put_narrowed<const WIDTH: usize>(distances: impl Iterator<Item = u64>, body: &mut Vec<u8>) {
    body.push(WIDTH as u8);
    body.extend(
        distances.flat_map(|distance| -> [u8; WIDTH] {
            std::array::from_fn(|index| distance.to_le_bytes()[index])
        }),
    );
}

fn put_bytes(array: &BinaryArray<i64>, body: &mut Vec<u8>) {
    let offsets = array.offsets();
    put_integers(offsets.as_slice().windows(2).map(|pair| pair[1] - pair[0]), body);
    body.extend_from_slice(&array.values()[*offsets.first() as usize..*offsets.last() as usize]);
}

pub fn decode(blob: &[u8], ty: Type, rows: usize) -> Option<Column> {
    let mut body = Body { rest: unseal(blob)?.into(), rows };
    let validity = if body.take(1)?[0] == 0 { None } else { Some(body.bits()?) };
    let column = match ty {
        Type::Bool => Column::from_bits(body.bits()?, validity),
        Type::Int => Column::from_vec(ty, body.integers(|int| int as i32)?, validity),
        Type::Long | Type::Datetime | Type::Timespan => {
            Column::from_vec(ty, body.integers(|long| long)?, validity)
        }
        Type::Real => Column::from_vec(ty, body.words(f64::from_le_bytes)?, validity),
        Type::Decimal | Type::Guid => Column::from_vec(ty, body.words(i128::from_le_bytes)?, validity),
        Type::String | Type::Dynamic | Type::Unknown => {
            let mut offsets = vec![0];
            let mut end = 0i64;
            offsets.extend(body.integers(|length| {
                end = end.wrapping_add(length);
                end
            })?);
            let bytes = body.take(end.try_into().ok()?)?;
            variable_column(ty, offsets, bytes, validity)?
        }
    };
    body.rest.is_empty().then_some(column)
}

/// A string or dynamic column, if the parts agree.
pub fn variable_column(
    ty: Type,
    offsets: Vec<i64>,
    bytes: Buffer<u8>,
    validity: Option<Bitmap>,
) -> Option<Column> {
    let offsets = OffsetsBuffer::try_from(offsets).ok()?;
    let values = if ty == Type::String {
        Values::Text(Utf8Array::try_new(ArrowDataType::LargeUtf8, offsets, bytes, validity).ok()?)
    } else {
        Values::Dynamic(BinaryArray::try_new(ArrowDataType::LargeBinary, offsets, bytes, validity).ok()?)
    };
    Some(Column::new(ty, values))
}

struct Body {
    rest: Buffer<u8>,
    rows: usize,
}

impl Body {
    fn take(&mut self, bytes: usize) -> Option<Buffer<u8>> {
        let taken = (bytes <= self.rest.len()).then(|| self.rest.clone().sliced(..bytes))?;
        self.rest.slice_in_place(bytes..);
        Some(taken)
    }

    fn bits(&mut self) -> Option<Bitmap> {
        Bitmap::try_new(self.take(self.rows.div_ceil(8))?.as_slice().to_vec(), self.rows).ok()
    }

    fn words<const WIDTH: usize, T>(&mut self, read: impl FnMut([u8; WIDTH]) -> T) -> Option<Vec<T>> {
        Some(self.take(self.rows.checked_mul(WIDTH)?)?.as_chunks().0.iter().copied().map(read).collect())
    }

    fn integers<T>(&mut self, mut finish: impl FnMut(i64) -> T) -> Option<Vec<T>> {
        let least = i64::from_le_bytes(*self.take(8)?.first_chunk()?);
        let mut restore = |distance: u64| finish(least.wrapping_add_unsigned(distance));
        match self.take(1)?[0] {
            1 => self.words(|word| restore(u8::from_le_bytes(word).into())),
            2 => self.words(|word| restore(u16::from_le_bytes(word).into())),
            4 => self.words(|word| restore(u32::from_le_bytes(word).into())),
            8 => self.words(|word| restore(u64::from_le_bytes(word))),
            _ => None,
        }
    }
}
