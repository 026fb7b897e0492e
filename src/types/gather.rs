//! Rearranging a column's rows: slices, selections and concatenation.

use std::sync::Arc;

use polars_arrow::array::{BinaryArray, PrimitiveArray};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::compute::concatenate::concatenate;
use polars_buffer::Buffer;

use super::builder::{binary_array, bool_array, text_array};
use super::{Column, Layout, Native, Shredded, Shreds, Type, Value, Values, vectorized};
use crate::runtime::memory::claim;

/// Applies one generic expression to whichever array `$values` holds.
macro_rules! map_array {
    ($values:expr, $array:ident => $result:expr) => {
        match $values {
            Values::Bool($array) => Values::Bool($result),
            Values::Int($array) => Values::Int($result),
            Values::Long($array) => Values::Long($result),
            Values::Real($array) => Values::Real($result),
            Values::Wide($array) => Values::Wide($result),
            Values::Text($array) => Values::Text($result),
            Values::Dynamic($array) => Values::Dynamic($result),
            Values::Shredded(shredded) => {
                let $array = shredded.whole();
                Values::Dynamic($result)
            }
        }
    };
}

impl Column {
    pub fn slice(&self, start: usize, rows: usize) -> Column {
        match &self.layout {
            _ if rows == self.len() => self.clone(),
            Layout::Flat if let Some(shreds) = self.shreds() => {
                Column::shredded(shreds.map(|part| part.slice(start, rows)))
            }
            Layout::Flat => {
                self.holding(map_array!(&*self.values, array => array.clone().sliced(start, rows)))
            }
            Layout::Constant(_) => self.laid_out(Layout::Constant(rows)),
            Layout::Coded { codes, distinct } => {
                self.selecting(codes.clone().sliced(start..start + rows), *distinct)
            }
        }
    }

    /// The first row, so many times.
    pub fn first_repeated(&self, rows: usize) -> Column {
        let first = self.slice(0, 1);
        if first.is_constant() { first } else { first.flatten() }.laid_out(Layout::Constant(rows))
    }

    /// The given rows, in the given order. Strings and dynamic values are referred to, not copied.
    pub fn take(&self, rows: &Buffer<u32>) -> Column {
        match &self.layout {
            Layout::Constant(_) => self.laid_out(Layout::Constant(rows.len())),
            Layout::Coded { codes, distinct } => self.selecting(gather(codes, rows).into(), *distinct),
            Layout::Flat if matches!(self.ty, Type::String | Type::Dynamic) => {
                self.selecting(rows.clone(), false)
            }
            Layout::Flat => self.holding(self.values.gather(rows)),
        }
    }

    /// A copy with one stored value per row, unless the column is flat already.
    pub fn flatten(&self) -> Column {
        match &self.layout {
            Layout::Flat => self.clone(),
            Layout::Constant(1) => self.dictionary(),
            Layout::Constant(rows) => self.holding(self.values.gather(&vec![0; *rows].into())),
            Layout::Coded { codes, .. } => self.holding(self.values.gather(codes)),
        }
    }

    /// Lets go of a larger buffer that a selection would keep alive. Call it on rows that are kept.
    pub fn compact(&self) -> Column {
        match &self.layout {
            Layout::Coded { codes, distinct: false } if codes.len() < self.values.len() => {
                self.flatten().compact()
            }
            Layout::Flat if let Some(shreds) = self.shreds() => Column::shredded(shreds.compact()),
            _ => self.clone(),
        }
    }

    /// Each value that some row has, with few repeats.
    pub fn used_values(&self) -> Column {
        match &self.layout {
            Layout::Flat => self.clone(),
            Layout::Constant(rows) => self.slice(0, 1.min(*rows)),
            Layout::Coded { codes, .. } if codes.len() < self.values.len() / 16 => self.clone(),
            Layout::Coded { codes, .. } => {
                let mut is_used = vec![false; self.values.len()];
                codes.iter().for_each(|&code| is_used[code as usize] = true);
                self.dictionary().take(&set_rows(&pack_bits(&is_used, |is_used| is_used)))
            }
        }
    }

    /// Lays this column's rows over `results`, which has one row per stored value.
    pub fn with_results(&self, results: &Column) -> Column {
        match (&self.layout, &results.layout) {
            (Layout::Flat, _) => results.clone(),
            (_, Layout::Constant(_)) => results.laid_out(Layout::Constant(self.len())),
            (Layout::Constant(rows), _) => results.flatten().laid_out(Layout::Constant(*rows)),
            (Layout::Coded { codes, .. }, _) => results.take(codes),
        }
    }

    /// The rows followed by one null, which an outer join takes for rows without a match.
    pub fn with_null_row(&self) -> Column {
        let (codes, distinct) = match &self.layout {
            Layout::Coded { codes, distinct: false } if codes.len() < self.values.len() / 2 => {
                return self.flatten().with_null_row();
            }
            Layout::Coded { codes, distinct } => (codes, distinct),
            Layout::Flat if let Some(shreds) = self.shreds() => {
                return Column::shredded(shreds.map(Column::with_null_row));
            }
            // Its value may be large, as the shape of a wide bag is.
            Layout::Constant(rows @ 2..) if matches!(self.ty, Type::Dynamic) => {
                return self.dictionary().coded(Buffer::zeroed(*rows), false).with_null_row();
            }
            _ => return Column::concat(self.ty, &[self.clone(), Column::nulls(self.ty, 1)]),
        };
        let (dictionary, null) = match self.values.validity() {
            Some(validity) => (self.dictionary(), validity.leading_ones()),
            None => (self.dictionary().with_null_row(), self.values.len()),
        };
        dictionary.coded(codes.iter().copied().chain([null as u32]).collect(), *distinct)
    }

    /// Parts that share a dictionary stay coded.
    pub fn concat(ty: Type, parts: &[Column]) -> Column {
        let parts: Vec<&Column> = parts.iter().filter(|part| !part.is_empty()).collect();
        let first = match parts[..] {
            [] => return Column::from_values(ty, [Value::Null; 0]),
            [only] => return only.clone(),
            [first, ..] => first,
        };
        if parts.iter().all(|part| Arc::ptr_eq(&part.values, &first.values)) {
            if parts.iter().all(|part| part.is_constant()) {
                return first.laid_out(Layout::Constant(parts.iter().map(|part| part.len()).sum()));
            }
            let codes = parts.iter().map(|part| match &part.layout {
                Layout::Coded { codes, .. } => Some(codes.as_slice()),
                _ => None,
            });
            if let (Some(codes), Layout::Coded { distinct, .. }) =
                (codes.collect::<Option<Vec<_>>>(), &first.layout)
            {
                return first.laid_out(Layout::Coded { codes: codes.concat().into(), distinct: *distinct });
            }
        }
        let flat: Vec<Column> = parts.iter().map(|part| part.flatten()).collect();
        claim(flat.iter().map(Column::byte_size).sum());
        let joined = concatenate(&flat.iter().map(|part| part.values.as_arrow()).collect::<Vec<_>>()).ok();
        let typed = || Some(map_array!(&*first.values, like => same_kind(like, joined.as_ref()?.as_any())?));
        match typed() {
            Some(values) => first.holding(values),
            None => Column::from_values(ty, flat.iter().flat_map(Column::iter)),
        }
    }

    /// Turns one bit per stored value into one bit per row.
    pub fn spread(&self, bits: &Bitmap) -> Bitmap {
        match &self.layout {
            Layout::Flat => bits.clone(),
            Layout::Constant(rows) => Bitmap::new_with_value(bits.get_bit(0), *rows),
            Layout::Coded { codes, .. } => gather_bits(bits, codes),
        }
    }

    /// Reading one shredded bag puts them all together, so a few rows do not share the others' values.
    pub(super) fn selecting(&self, codes: Buffer<u32>, distinct: bool) -> Column {
        match self.shreds() {
            Some(Shreds::Bags { .. } | Shreds::Arrays { .. }) if codes.len() < self.values.len() / 2 => {
                self.holding(self.values.gather(&codes))
            }
            _ => self.laid_out(Layout::Coded { codes, distinct }),
        }
    }

    fn laid_out(&self, layout: Layout) -> Column {
        Column { ty: self.ty, values: self.values.clone(), layout }
    }

    fn holding(&self, values: Values) -> Column {
        Column { ty: self.ty, values: Arc::new(values), layout: Layout::Flat }
    }
}

fn same_kind<A: Clone + 'static>(_like: &A, array: &dyn std::any::Any) -> Option<A> {
    array.downcast_ref().cloned()
}

impl Values {
    fn gather(&self, slots: &Buffer<u32>) -> Values {
        claim(8 * slots.len());
        let validity = || self.validity().map(|validity| gather_bits(validity, slots));
        match self {
            Values::Bool(array) => Values::Bool(bool_array(gather_bits(array.values(), slots), validity())),
            Values::Int(array) => gather_numbers(array, slots, validity()),
            Values::Long(array) => gather_numbers(array, slots, validity()),
            Values::Real(array) => gather_numbers(array, slots, validity()),
            Values::Wide(array) => gather_numbers(array, slots, validity()),
            Values::Text(array) => {
                let (ends, bytes) = gather_bytes(&array.to_binary(), slots);
                Values::Text(text_array(ends, bytes, validity()))
            }
            Values::Dynamic(array) => {
                let (ends, bytes) = gather_bytes(array, slots);
                Values::Dynamic(binary_array(ends, bytes, validity()))
            }
            Values::Shredded(it) => Values::Shredded(Shredded::new(it.shreds().map(|part| part.take(slots)))),
        }
    }
}

pub(super) fn gather<T: Copy>(values: &[T], slots: &[u32]) -> Vec<T> {
    slots.iter().map(|&slot| values[slot as usize]).collect()
}

fn gather_numbers<T: Native>(array: &PrimitiveArray<T>, slots: &[u32], validity: Option<Bitmap>) -> Values {
    T::wrap(PrimitiveArray::from_vec(gather(array.values(), slots)).with_validity(validity))
}

fn gather_bytes(array: &BinaryArray<i64>, slots: &[u32]) -> (Vec<i64>, Vec<u8>) {
    let (source, bounds) = (array.values().as_slice(), array.offsets().as_slice());
    let range = |slot: u32| bounds[slot as usize] as usize..bounds[slot as usize + 1] as usize;
    let mut end = 0;
    let ends = slots.iter().map(|&slot| {
        end += range(slot).len() as i64;
        end
    });
    let offsets: Vec<i64> = std::iter::once(0).chain(ends).collect();
    claim(end as usize);
    let mut bytes = Vec::with_capacity(end as usize);
    slots.iter().for_each(|&slot| bytes.extend_from_slice(&source[range(slot)]));
    (offsets, bytes)
}

fn gather_bits(bits: &Bitmap, slots: &[u32]) -> Bitmap {
    if bits.unset_bits() == 0 || bits.set_bits() == 0 {
        return Bitmap::new_with_value(bits.unset_bits() == 0, slots.len());
    }
    if bits.len() <= slots.len() / 4 {
        let table: Vec<bool> = bits.iter().collect();
        return pack_bits(slots, |slot| table[slot as usize]);
    }
    let (bytes, offset, _) = bits.as_slice();
    pack_bits(slots, |slot| {
        let bit = slot as usize + offset;
        bytes[bit / 8] >> (bit % 8) & 1 == 1
    })
}

/// One bit per item. The tests fill whole bytes first, which compilers vectorise.
#[inline]
pub fn pack_bits<T: Copy>(items: &[T], test: impl Fn(T) -> bool) -> Bitmap {
    let mut packed = vec![0u8; 8 * items.len().div_ceil(64)];
    vectorized(
        #[inline(always)]
        || {
            let (whole, rest) = items.as_chunks::<64>();
            let words = packed.as_chunks_mut::<8>().0;
            for (word, chunk) in words.iter_mut().zip(whole) {
                let mut flags = [0u8; 64];
                for (flag, &item) in flags.iter_mut().zip(chunk) {
                    *flag = test(item).into();
                }
                for (byte, eight) in word.iter_mut().zip(flags.as_chunks::<8>().0) {
                    // The product gathers the low bit of each byte in its top byte.
                    *byte = (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
                }
            }
            if let Some(last) = words.get_mut(whole.len()) {
                *last =
                    rest.iter().rfold(0u64, |word, &item| word << 1 | u64::from(test(item))).to_le_bytes();
            }
        },
    );
    Bitmap::from_u8_vec(packed, items.len())
}

/// The positions of the set bits.
pub fn set_rows(bits: &Bitmap) -> Buffer<u32> {
    let count = bits.set_bits();
    // Rows are written eight at a time, whether or not there are that many, so few branches are missed.
    let mut rows = vec![0u32; count + 8];
    let mut words = bits.chunks::<u64>();
    let last = words.remainder() & !(u64::MAX << words.remainder_len());
    vectorized(
        #[inline(always)]
        || {
            let mut end = 0;
            for (index, mut word) in words.by_ref().chain([last]).enumerate() {
                let (base, mut at) = (64 * index as u32, end);
                end += word.count_ones() as usize;
                while at < end {
                    for row in &mut rows[at..at + 8] {
                        *row = base + word.trailing_zeros();
                        word &= word.wrapping_sub(1);
                    }
                    at += 8;
                }
            }
        },
    );
    rows.truncate(count);
    rows.into()
}
