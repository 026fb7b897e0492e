//! A column as a compressed, checksummed blob. Anything unexpected in one reads as `None`.

use polars_arrow::array::{BinaryArray, Utf8Array};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::datatypes::ArrowDataType;
use polars_arrow::offset::OffsetsBuffer;
use polars_buffer::Buffer;
use xxhash_rust::xxh3::xxh3_64;

use super::shred::MOST_DEPTH;
use crate::types::{Column, Decimal, Layout, Shreds, Type, Values, ranges};

/// Raise this with any change to this file, to the manifest, or to the encoding of dynamic values.
const VERSION: u8 = 2;
/// It had decimals in IEEE 754's form, and dynamic values only whole. Its blobs are still read.
const FIRST_VERSION: u8 = 1;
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
    let is_known = (FIRST_VERSION..=VERSION).contains(&header[0]);
    if !is_known || checksum(blob)? != xxh3_64(&blob[9..]) || size / BEST_RATIO > blob.len() {
        return None;
    }
    let mut body = vec![0; size];
    (lz4_flex::block::decompress_into(compressed, &mut body).ok()? == size).then_some(body)
}

/// The byte that a column starts with.
mod form {
    pub const PLAIN: u8 = 0;
    pub const WITH_NULLS: u8 = 1;
    pub const CODED: u8 = 2;
    pub const SCALARS: u8 = 3;
    pub const BAGS: u8 = 4;
    pub const ARRAYS: u8 = 5;
}

pub fn encode(column: &Column) -> Vec<u8> {
    let mut body = Vec::new();
    put_column(column, &mut body);
    seal(&body)
}

fn put_count(count: usize, body: &mut Vec<u8>) {
    body.extend((count as u32).to_le_bytes());
}

fn put_column(column: &Column, body: &mut Vec<u8>) {
    match (column.layout(), column.shreds()) {
        (Layout::Coded { codes, .. }, _) => {
            body.push(form::CODED);
            put_integers(codes.iter().map(|&code| code.into()), body);
            put_count(column.values().len(), body);
            put_column(&column.dictionary(), body);
        }
        (Layout::Flat, Some(Shreds::Scalars(values))) => {
            body.extend([form::SCALARS, values.ty() as u8]);
            put_plain(values, body);
        }
        (Layout::Flat, Some(Shreds::Bags { shapes, fields })) => {
            body.push(form::BAGS);
            put_column(shapes, body);
            put_count(fields.len(), body);
            for (key, field) in fields {
                put_count(key.len(), body);
                body.extend(key.as_bytes());
                put_column(field, body);
            }
        }
        (Layout::Flat, Some(Shreds::Arrays { spans, items })) => {
            body.push(form::ARRAYS);
            put_plain(spans, body);
            put_count(items.len(), body);
            put_column(items, body);
        }
        _ => put_plain(column, body),
    }
}

fn put_plain(column: &Column, body: &mut Vec<u8>) {
    let column = column.flatten();
    body.reserve(column.byte_size() + column.len() / 4 + 32);
    let validity = column.values().validity();
    body.push(if validity.is_some() { form::WITH_NULLS } else { form::PLAIN });
    validity.inspect(|validity| put_bits(validity, body));
    match &**column.values() {
        Values::Bool(array) => put_bits(array.values(), body),
        Values::Int(array) => put_integers(array.values().iter().map(|&int| int.into()), body),
        Values::Long(array) => put_integers(array.values().iter().copied(), body),
        Values::Real(array) => body.extend(array.values().iter().flat_map(|real| real.to_le_bytes())),
        Values::Wide(array) => body.extend(array.values().iter().flat_map(|bits| bits.to_le_bytes())),
        Values::Text(array) => put_bytes(&array.to_binary(), body),
        Values::Dynamic(array) => put_bytes(array, body),
        Values::Shredded(shredded) => put_bytes(shredded.whole(), body),
    }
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
    let column = match ty {
        Type::Decimal if blob[0] == FIRST_VERSION => {
            let packed = body.plain(ty, rows)?.numbers::<i128>()?;
            Column::from_values(ty, packed.iter().map(|bits| Decimal::from_le_bytes(bits?.to_le_bytes())))
        }
        _ => body.column(ty, rows, 0)?,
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
    fn plain(&mut self, ty: Type, rows: usize) -> Option<Column> {
        self.rows = rows;
        let validity = if self.take(1)?[0] == form::PLAIN { None } else { Some(self.bits()?) };
        Some(match ty {
            Type::Bool => Column::from_bits(self.bits()?, validity),
            Type::Int => Column::from_vec(ty, self.integers(|int| int as i32)?, validity),
            Type::Long | Type::Datetime | Type::Timespan => {
                Column::from_vec(ty, self.integers(|long| long)?, validity)
            }
            Type::Real => Column::from_vec(ty, self.words(f64::from_le_bytes)?, validity),
            Type::Decimal | Type::Guid => Column::from_vec(ty, self.words(i128::from_le_bytes)?, validity),
            Type::String | Type::Dynamic | Type::Unknown => {
                let mut offsets = vec![0];
                let mut end = 0i64;
                offsets.extend(self.integers(|length| {
                    end = end.wrapping_add(length);
                    end
                })?);
                let bytes = self.take(end.try_into().ok()?)?;
                variable_column(ty, offsets, bytes, validity)?
            }
        })
    }

    fn column(&mut self, ty: Type, rows: usize, depth: usize) -> Option<Column> {
        let form = *self.rest.first()?;
        // Each level of a value may have codes as well as parts.
        (depth <= 2 * MOST_DEPTH + 2).then_some(())?;
        if matches!(form, form::PLAIN | form::WITH_NULLS) {
            return self.plain(ty, rows);
        }
        self.take(1)?;
        Some(Column::shredded(match form {
            form::CODED => {
                self.rows = rows;
                let (codes, count) = (self.integers(|code| code as u32)?, self.count()?);
                codes.iter().all(|&code| (code as usize) < count).then_some(())?;
                return Some(self.column(ty, count, depth + 1)?.coded(codes.into(), false));
            }
            _ if ty != Type::Dynamic => return None,
            form::SCALARS => {
                let ty = *Type::ALL.get(usize::from(self.take(1)?[0])).filter(|ty| **ty != Type::Dynamic)?;
                Shreds::Scalars(self.plain(ty, rows)?)
            }
            form::BAGS => {
                let shapes = self.column(ty, rows, depth + 1)?;
                let fields = (0..self.count()?).map(|_| {
                    let length = self.count()?;
                    let key = str::from_utf8(&self.take(length)?).ok()?.into();
                    Some((key, self.column(ty, rows, depth + 1)?))
                });
                Shreds::Bags { shapes, fields: fields.collect::<Option<_>>()? }
            }
            form::ARRAYS => {
                let (spans, count) = (self.plain(Type::Long, rows)?, self.count()?);
                ranges(&spans).all(|span| span.end <= count).then_some(())?;
                Shreds::Arrays { spans, items: self.column(ty, count, depth + 1)? }
            }
            _ => return None,
        }))
    }

    fn count(&mut self) -> Option<usize> {
        Some(u32::from_le_bytes(*self.take(4)?.first_chunk()?) as usize)
    }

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
