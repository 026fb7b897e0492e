//! Takes an extent's dynamic values apart: those that repeat become codes, and frequent keys become columns.
//! Decimals and guids that repeat become codes too.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;
use polars_arrow::bitmap::Bitmap;

use super::blob::variable_column;
use crate::keys::{Groups, Interner};
use crate::runtime::{memory, parallel};
use crate::types::{Batch, Column, ColumnBuilder, Shreds, Type, pack_bits, same_bytes, split};

pub const MOST_DEPTH: usize = 12;
const MOST_FIELDS: usize = 256;
/// A field takes four bytes in every row, so a key must be in one row of this many.
const RAREST_KEY: usize = 16;
/// So many values show which keys are frequent, and whether values repeat at all.
const SAMPLE: usize = 1024;

/// The same values. The column is flat.
pub fn shred(column: Column) -> Column {
    if matches!(column.ty(), Type::Decimal | Type::Guid) {
        return few_values(&column).unwrap_or(column);
    }
    let shredded = column.values().encoded().and_then(|encoded| {
        coded(&Vec::from_iter(encoded.values_iter()), Level { buffer: encoded.values(), depth: 0 })
    });
    shredded.unwrap_or(column)
}

#[derive(Clone, Copy)]
struct Level<'a> {
    /// What every value is a part of. A short one is interned faster from there.
    buffer: &'a [u8],
    depth: usize,
}

impl Level<'_> {
    fn below(self) -> Self {
        Level { depth: self.depth + 1, ..self }
    }
}

/// As codes, which take a quarter of the room, if few of the values differ, as with rates and quantities.
fn few_values(column: &Column) -> Option<Column> {
    let (mut groups, mut codes) = (Groups::new(&[column.ty()]), Vec::with_capacity(column.len()));
    for part in Batch::new(vec![column.clone()], column.len()).split(SAMPLE) {
        codes.extend(groups.assign(part.columns(), part.rows()));
        (groups.len() <= column.len() / 16).then_some(())?;
    }
    Some(groups.into_keys().first()?.coded(codes.into(), false))
}

fn coded(values: &[&[u8]], level: Level) -> Option<Column> {
    match distinct(values, level.buffer) {
        Some((distinct, codes)) => Some(taken_apart(&distinct, level)?.coded(codes.into(), false)),
        None => taken_apart(values, level),
    }
}

/// The distinct values and each one's code, unless there are too many to pay.
fn distinct<'v>(values: &[&'v [u8]], buffer: &[u8]) -> Option<(Vec<&'v [u8]>, Vec<u32>)> {
    let (mut interner, mut distinct) = (Interner::default(), Vec::new());
    let mut codes = Vec::with_capacity(values.len());
    for &value in values {
        let start = value.first().and_then(|first| buffer.element_offset(first)).unwrap_or(0);
        let code = interner.intern(buffer, start..start + value.len());
        if code as usize == distinct.len() {
            distinct.push(value);
            let never_repeats = codes.len() >= SAMPLE && distinct.len() > codes.len() - codes.len() / 64;
            if never_repeats || 2 * distinct.len() > values.len() {
                return None;
            }
        }
        codes.push(code);
    }
    Some((distinct, codes))
}

fn taken_apart(values: &[&[u8]], level: Level) -> Option<Column> {
    let nested = || arrays(values, level).or_else(|| bags(values, level));
    (level.depth < MOST_DEPTH).then(nested).flatten().or_else(|| scalars(values)).or_else(|| plain(values))
}

fn plain(values: &[&[u8]]) -> Option<Column> {
    let (mut offsets, mut bytes) = (vec![0], Vec::with_capacity(values.iter().map(|it| it.len()).sum()));
    for value in values {
        bytes.extend_from_slice(if split::is_null(value) { &[] } else { value });
        offsets.push(bytes.len() as i64);
    }
    variable_column(Type::Dynamic, offsets, bytes.into(), presence(values))
}

fn presence(values: &[&[u8]]) -> Option<Bitmap> {
    Some(pack_bits(values, |value| !split::is_null(value))).filter(|it| it.unset_bits() > 0)
}

fn scalars(values: &[&[u8]]) -> Option<Column> {
    let ty = values.iter().map(|value| split::decode(value)).find(|value| !value.is_null())?.ty();
    let mut decoded = values.iter().map(|value| split::decode(value));
    let mut out = ColumnBuilder::with_capacity(ty, values.len());
    let is_uniform = ty != Type::Dynamic
        && decoded.all(|value| {
            out.push(value);
            value.is_null() || value.ty() == ty
        });
    is_uniform.then(|| out.finish().as_parts())
}

fn arrays(values: &[&[u8]], level: Level) -> Option<Column> {
    let (mut spans, mut items) = (Vec::new(), Vec::new());
    for value in values {
        let start = items.len();
        if !split::is_null(value) {
            items.extend(split::items(value)?);
        }
        spans.push(Shreds::span(start..items.len()));
    }
    let spans = Column::from_vec(Type::Long, spans, presence(values));
    (!items.is_empty()).then_some(())?;
    Some(Column::shredded(Shreds::Arrays { spans, items: coded(&items, level.below())? }))
}

/// In the order in which they appear.
fn frequent_keys<'v>(values: &[&'v [u8]]) -> Vec<&'v [u8]> {
    let sample = values.iter().step_by(values.len().div_ceil(SAMPLE).max(1));
    let mut counts = IndexMap::<_, usize, foldhash::fast::RandomState>::default();
    let least = (sample.len() / RAREST_KEY).max(2);
    for (key, _) in sample.filter_map(|value| split::entries(value)).flatten() {
        *counts.entry(key).or_default() += 1;
    }
    counts.into_iter().filter(|(_, count)| *count >= least).map(|(key, _)| key).take(MOST_FIELDS).collect()
}

fn bags(values: &[&[u8]], level: Level) -> Option<Column> {
    let keys = Some(frequent_keys(values)).filter(|keys| !keys.is_empty())?;
    let numbers: HashMap<&[u8], usize> = keys.iter().copied().zip(0..).collect();
    memory::claim(keys.len() * size_of_val(values));
    let mut fields = vec![vec![&[][..]; values.len()]; keys.len()];
    let (mut shapes, mut shape, mut codes) =
        (Interner::default(), Vec::new(), Vec::with_capacity(values.len()));
    for (row, value) in values.iter().enumerate() {
        // Bags mostly repeat the order of their keys.
        let mut next = 0;
        shape.clear();
        split::write_shape(value, &mut shape, |key, value| {
            let is_next = keys.get(next).is_some_and(|expected| same_bytes(expected, key));
            let field = if is_next { next } else { *numbers.get(key)? };
            (fields[field][row], next) = (value, field + 1);
            Some(field)
        });
        codes.push(shapes.intern(&shape, 0..shape.len()));
    }
    let shapes = plain(&Vec::from_iter(shapes.iter()))?.coded(codes.into(), false);
    let field = |(key, values): (&[u8], Vec<&[u8]>)| {
        Some((Arc::from(str::from_utf8(key).ok()?), coded(&values, level.below())?))
    };
    let fields = Vec::from_iter(keys.into_iter().zip(fields));
    let fields = if values.len() > SAMPLE {
        parallel::map(fields, field)
    } else {
        fields.into_iter().map(field).collect()
    };
    let fields = fields.into_iter().collect::<Option<_>>()?;
    Some(Column::shredded(Shreds::Bags { shapes, fields }))
}
