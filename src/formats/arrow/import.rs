//! Arrow arrays as columns. A value arrives unchanged, apart from digits below 100 ns, or is an error.

use std::fmt::Display;
use std::hash::Hash;
use std::ops::Range;

use foldhash::HashSet;
use polars_arrow::array::{
    Array, BinaryArray, BinaryViewArray, BooleanArray, DictionaryArray, DictionaryKey, FixedSizeBinaryArray,
    FixedSizeListArray, ListArray, MapArray, PrimitiveArray, StructArray, Utf8Array, Utf8ViewArray,
};
use polars_arrow::datatypes::{ArrowDataType as Arrow, Field, IntegerType, TimeUnit};
use polars_arrow::offset::{Offset, OffsetsBuffer};
use polars_arrow::types::{NativeType, i256};
use polars_utils::float16::pf16;

use super::{EXTENSION_KEY, JSON_EXTENSION, TYPE_KEY, UUID_EXTENSION};
use crate::error::{Error, Result};
use crate::runtime::memory::claim;
use crate::types::{
    Column, ColumnBuilder, Datetime, Decimal, Guid, MAX_JSON_DEPTH, Native, Shreds, Timespan, Type, Value,
    Values,
};

/// Why a column cannot be imported, worded to follow its name.
type Outcome<T> = Result<T, String>;

const UNMATCHED: &str = "has a type that KQL has no match for";

pub fn kql_type(field: &Field) -> Result<Type> {
    type_of(field, 0).map_err(|reason| refusal(&field.name, &reason))
}

/// The column has the type that [`kql_type`] gives. Dictionaries stay coded, and large strings, longs and
/// reals are not copied.
pub fn import(field: &Field, array: &dyn Array) -> Result<Column> {
    import_field(field, array).map_err(|reason| refusal(&field.name, &reason))
}

pub fn unmatched_type(column: &str) -> Error {
    refusal(column, UNMATCHED)
}

fn refusal(column: &str, reason: &str) -> Error {
    Error::schema(format!("column `{column}` {reason}"))
        .hint("convert the column to text first, or leave it out")
}

fn metadata<'f>(field: &'f Field, key: &str) -> Option<&'f str> {
    Some(field.metadata.as_ref()?.get(key)?.as_str())
}

fn extension(field: &Field) -> Option<&str> {
    match &field.dtype {
        Arrow::Extension(extension) => Some(&extension.name),
        _ => metadata(field, EXTENSION_KEY),
    }
}

fn type_of(field: &Field, depth: usize) -> Outcome<Type> {
    if depth > MAX_JSON_DEPTH {
        return Err(format!("nests more than {MAX_JSON_DEPTH} levels deep"));
    }
    if extension(field) == Some("pandas.period") {
        return Err("holds periods, which KQL has no type for".into());
    }
    Ok(match field.dtype.to_storage() {
        Arrow::Boolean => Type::Bool,
        Arrow::Int8 if extension(field) == Some("arrow.bool8") => Type::Bool,
        Arrow::Int8 | Arrow::Int16 | Arrow::Int32 | Arrow::UInt8 | Arrow::UInt16 => Type::Int,
        Arrow::Int64 | Arrow::UInt32 | Arrow::UInt64 => Type::Long,
        Arrow::Float16 | Arrow::Float32 | Arrow::Float64 => Type::Real,
        Arrow::Int128 | Arrow::UInt128 => Type::Decimal,
        Arrow::Decimal(..) | Arrow::Decimal32(..) | Arrow::Decimal64(..) | Arrow::Decimal256(..) => {
            Type::Decimal
        }
        Arrow::Timestamp(..) | Arrow::Date32 | Arrow::Date64 => Type::Datetime,
        Arrow::Time32(_) | Arrow::Time64(_) | Arrow::Duration(_) => Type::Timespan,
        Arrow::FixedSizeBinary(16) if extension(field) == Some(UUID_EXTENSION) => Type::Guid,
        Arrow::Null
        | Arrow::Utf8
        | Arrow::LargeUtf8
        | Arrow::Utf8View
        | Arrow::Binary
        | Arrow::LargeBinary
        | Arrow::BinaryView
        | Arrow::FixedSizeBinary(_) => match extension(field) {
            Some(JSON_EXTENSION) => Type::Dynamic,
            _ => metadata(field, TYPE_KEY).and_then(Type::from_name).unwrap_or(Type::String),
        },
        Arrow::Dictionary(_, values, _) => type_of(&field.with_dtype((**values).clone()), depth + 1)?,
        Arrow::List(item) | Arrow::LargeList(item) | Arrow::FixedSizeList(item, _) | Arrow::Map(item, _) => {
            type_of(item, depth + 1).map(|_| Type::Dynamic)?
        }
        Arrow::Struct(fields) => {
            fields.iter().try_for_each(|field| type_of(field, depth + 1).map(drop))?;
            if let Some(name) = first_repeat(fields.iter().map(|field| &field.name)) {
                return Err(format!("has two fields named `{name}`, and a bag holds only one"));
            }
            Type::Dynamic
        }
        Arrow::Interval(_) => return Err("holds calendar intervals, which KQL has no type for".into()),
        _ => return Err(UNMATCHED.into()),
    })
}

fn import_field(field: &Field, array: &dyn Array) -> Outcome<Column> {
    let ty = type_of(field, 0)?;
    // Nulls and empty structs take no room in a file, so nothing else bounds their number.
    claim(array.len());
    let instant = |ticks: Option<i64>| Datetime::UNIX_EPOCH.plus(ticks?).map(|instant| instant.0);
    let scaled =
        |digits: i128, scale: usize| Decimal::from_parts(digits, -(scale as i32)).map(Decimal::to_bits);
    match field.dtype.to_storage() {
        Arrow::Null => Ok(Column::nulls(ty, array.len())),
        Arrow::Boolean => {
            Ok(Column::from_bits(typed::<BooleanArray>(array)?.values().clone(), array.validity().cloned()))
        }
        Arrow::Int8 if ty == Type::Bool => {
            let flags = typed::<PrimitiveArray<i8>>(array)?.iter();
            Ok(Column::from_values(ty, flags.map(|flag| flag.map(|flag| *flag != 0))))
        }
        Arrow::Int8 => numbers(ty, array, |value: i8| Some(i32::from(value))),
        Arrow::Int16 => numbers(ty, array, |value: i16| Some(i32::from(value))),
        Arrow::UInt8 => numbers(ty, array, |value: u8| Some(i32::from(value))),
        Arrow::UInt16 => numbers(ty, array, |value: u16| Some(i32::from(value))),
        Arrow::UInt32 => numbers(ty, array, |value: u32| Some(i64::from(value))),
        Arrow::UInt64 => numbers(ty, array, |value: u64| i64::try_from(value).ok()),
        Arrow::Int32 => shared::<i32>(ty, array),
        Arrow::Int64 => shared::<i64>(ty, array),
        Arrow::Float64 => shared::<f64>(ty, array),
        Arrow::Float32 => numbers(ty, array, |value: f32| Some(f64::from(value))),
        Arrow::Float16 => numbers(ty, array, |value: pf16| Some(f64::from(f32::from(value)))),
        Arrow::Int128 => numbers(ty, array, |value: i128| scaled(value, 0)),
        Arrow::UInt128 => numbers(ty, array, |value: u128| scaled(value.try_into().ok()?, 0)),
        Arrow::Decimal(_, scale) => numbers(ty, array, |value: i128| scaled(value, *scale)),
        Arrow::Decimal32(_, scale) => numbers(ty, array, |value: i32| scaled(value.into(), *scale)),
        Arrow::Decimal64(_, scale) => numbers(ty, array, |value: i64| scaled(value.into(), *scale)),
        Arrow::Decimal256(_, scale) => numbers(ty, array, |i256(mut value)| {
            let mut exponent = -(*scale as i32);
            while i128::try_from(value).is_err() && value % 10 == 0 {
                (value, exponent) = (value / 10, exponent + 1);
            }
            Decimal::from_parts(value.try_into().ok()?, exponent).map(Decimal::to_bits)
        }),
        Arrow::Timestamp(unit, _) => numbers(ty, array, |count| instant(ticks(count, *unit))),
        Arrow::Date32 => numbers(ty, array, |days: i32| instant(Timespan::DAY.checked_mul(days.into()))),
        Arrow::Date64 => numbers(ty, array, |count| instant(ticks(count, TimeUnit::Millisecond))),
        Arrow::Time32(unit) => numbers(ty, array, |count: i32| ticks(count.into(), *unit)),
        Arrow::Time64(unit) | Arrow::Duration(unit) => numbers(ty, array, |count| ticks(count, *unit)),
        Arrow::FixedSizeBinary(_) if ty == Type::Guid => {
            let guids = typed::<FixedSizeBinaryArray>(array)?.iter();
            Ok(Column::from_values(ty, guids.map(|bytes| Guid::from_slice(bytes?).ok())))
        }
        Arrow::Dictionary(key, values, _) => {
            let field = field.with_dtype((**values).clone());
            match key {
                IntegerType::Int8 => coded::<i8>(&field, array),
                IntegerType::Int16 => coded::<i16>(&field, array),
                IntegerType::Int32 => coded::<i32>(&field, array),
                IntegerType::Int64 => coded::<i64>(&field, array),
                IntegerType::Int128 => coded::<i128>(&field, array),
                IntegerType::UInt8 => coded::<u8>(&field, array),
                IntegerType::UInt16 => coded::<u16>(&field, array),
                IntegerType::UInt32 => coded::<u32>(&field, array),
                IntegerType::UInt64 => coded::<u64>(&field, array),
                IntegerType::UInt128 => coded::<u128>(&field, array),
            }
        }
        Arrow::List(item) => {
            let list = typed::<ListArray<i32>>(array)?;
            lists(item, array, list.values().as_ref(), &ranges(list.offsets()), false)
        }
        Arrow::LargeList(item) => {
            let list = typed::<ListArray<i64>>(array)?;
            lists(item, array, list.values().as_ref(), &ranges(list.offsets()), false)
        }
        Arrow::FixedSizeList(item, size) => {
            claim(array.len().saturating_mul(size_of::<Range<usize>>()));
            let rows: Vec<_> = (0..array.len()).map(|row| row * size..(row + 1) * size).collect();
            lists(item, array, typed::<FixedSizeListArray>(array)?.values().as_ref(), &rows, false)
        }
        Arrow::Map(entry, _) => {
            let map = typed::<MapArray>(array)?;
            lists(entry, array, map.field().as_ref(), &ranges(map.offsets()), true)
        }
        Arrow::Struct(_) => {
            let fields = members(field, array)?.into_iter().map(|(name, it)| (name.into(), it.as_parts()));
            let bags = Column::bags(fields.collect(), array.len());
            if array.null_count() == 0 {
                return Ok(bags);
            }
            // Under a null, the members may hold anything.
            claim(array.len().saturating_mul(16));
            let slot = |row| if array.is_valid(row) { row } else { array.len() } as u32;
            Ok(bags.with_null_row().take(&(0..array.len()).map(slot).collect()))
        }
        _ => parsed(ty, texts(array)?),
    }
}

fn typed<A: 'static>(array: &dyn Array) -> Outcome<&A> {
    array.as_any().downcast_ref().ok_or_else(|| "does not hold the type that it declares".into())
}

#[inline]
fn ticks(count: i64, unit: TimeUnit) -> Option<i64> {
    match unit {
        TimeUnit::Second => count.checked_mul(Timespan::SECOND),
        TimeUnit::Millisecond => count.checked_mul(Timespan::MILLISECOND),
        TimeUnit::Microsecond => count.checked_mul(Timespan::MICROSECOND),
        TimeUnit::Nanosecond => Some(count.div_euclid(100)),
    }
}

fn shared<T: Native>(ty: Type, array: &dyn Array) -> Outcome<Column> {
    Ok(Column::new(ty, T::wrap(typed::<PrimitiveArray<T>>(array)?.clone().to(T::PRIMITIVE.into()))))
}

fn numbers<S: NativeType + Display, T: Native>(
    ty: Type,
    array: &dyn Array,
    convert: impl Fn(S) -> Option<T>,
) -> Outcome<Column> {
    let mut misfit = None;
    let values = typed::<PrimitiveArray<S>>(array)?.values().iter().enumerate().map(|(row, &value)| {
        convert(value).unwrap_or_else(|| {
            // The slot under a null may hold anything.
            misfit = misfit.or(array.is_valid(row).then_some(value));
            T::default()
        })
    });
    let column = Column::from_vec(ty, values.collect(), array.validity().cloned());
    match (misfit, ty) {
        (None, _) => Ok(column),
        (Some(_), Type::Datetime) => Err("holds a date outside the years 1 to 9999".into()),
        (Some(_), Type::Timespan) => Err("holds a duration longer than a timespan can be".into()),
        (Some(_), Type::Decimal) => Err("holds a number with more than a decimal's 34 digits".into()),
        (Some(value), _) => Err(format!("holds {value}, which is too large for {ty:#}")),
    }
}

fn texts(array: &dyn Array) -> Outcome<Column> {
    fn decoded<'a>(cells: impl Iterator<Item = Option<&'a [u8]>>) -> Outcome<Column> {
        let cells: Result<Vec<_>, _> = cells.map(|cell| cell.map(str::from_utf8).transpose()).collect();
        Ok(Column::from_values(Type::String, cells.map_err(|_| "holds bytes that are not UTF-8 text")?))
    }
    match array.dtype().to_storage() {
        Arrow::LargeUtf8 => {
            Ok(Column::new(Type::String, Values::Text(typed::<Utf8Array<i64>>(array)?.clone())))
        }
        Arrow::Utf8 => Ok(Column::from_values(Type::String, typed::<Utf8Array<i32>>(array)?.iter())),
        Arrow::Utf8View => Ok(Column::from_values(Type::String, typed::<Utf8ViewArray>(array)?.iter())),
        Arrow::Binary => decoded(typed::<BinaryArray<i32>>(array)?.iter()),
        Arrow::LargeBinary => decoded(typed::<BinaryArray<i64>>(array)?.iter()),
        Arrow::BinaryView => decoded(typed::<BinaryViewArray>(array)?.iter()),
        _ => decoded(typed::<FixedSizeBinaryArray>(array)?.iter()),
    }
}

/// Reads the values of a column that was written as text.
fn parsed(ty: Type, texts: Column) -> Outcome<Column> {
    if ty == Type::String {
        return Ok(texts);
    }
    let mut out = ColumnBuilder::with_capacity(ty, texts.len());
    for text in texts.iter() {
        match text.convert(ty) {
            _ if text.is_empty() => out.push_null(),
            _ if ty == Type::Dynamic => {
                out.push_json(text.as_str()).map_err(|_| "is marked as JSON but holds other text")?;
            }
            Value::Null => return Err(format!("is marked as {ty} but holds other text")),
            value => out.push(value),
        }
    }
    Ok(out.finish())
}

fn coded<K: DictionaryKey>(field: &Field, array: &dyn Array) -> Outcome<Column> {
    let array = typed::<DictionaryArray<K>>(array)?;
    let mut dictionary = import_field(field, array.values().as_ref())?;
    let size = dictionary.len();
    if array.null_count() > 0 {
        dictionary = dictionary.with_null_row();
    }
    let null_code = u32::try_from(size).map_err(|_| "has too large a dictionary")?;
    // Every key is clamped and then counted, as loops without a branch are vectorised.
    let code = |key: &K| (*key).try_into().unwrap_or(size).min(size) as u32;
    let mut codes: Vec<u32> = array.keys().values().iter().map(code).collect();
    if let Some(validity) = array.validity() {
        (!validity).true_idx_iter().for_each(|row| codes[row] = null_code);
    }
    if codes.iter().filter(|code| **code == null_code).count() != array.null_count() {
        return Err("holds a code that its dictionary lacks".into());
    }
    // Arrow does not promise distinct values, and grouping is much faster where they are.
    let is_distinct = dictionary.ty() == Type::String && size <= array.len() / 16 && {
        let mut seen = HashSet::with_capacity_and_hasher(size, Default::default());
        dictionary.iter().all(|value| seen.insert(value.as_str()))
    };
    Ok(dictionary.coded(codes.into(), is_distinct))
}

fn ranges<O: Offset>(offsets: &OffsetsBuffer<O>) -> Vec<Range<usize>> {
    offsets.as_slice().windows(2).map(|ends| ends[0].to_usize()..ends[1].to_usize()).collect()
}

fn first_repeat<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut seen = HashSet::default();
    items.into_iter().find(|item| !seen.insert(item.clone()))
}

fn members<'f>(field: &'f Field, array: &dyn Array) -> Outcome<Vec<(&'f str, Column)>> {
    let Arrow::Struct(fields) = field.dtype.to_storage() else { return Ok(Vec::new()) };
    let members = fields.iter().zip(typed::<StructArray>(array)?.values());
    members.map(|(field, values)| Ok((field.name.as_str(), import_field(field, values.as_ref())?))).collect()
}

fn lists(
    item: &Field,
    array: &dyn Array,
    items: &dyn Array,
    rows: &[Range<usize>],
    is_map: bool,
) -> Outcome<Column> {
    // A slice of a list still holds every item of the whole.
    let first = rows.first().map_or(0, |row| row.start);
    let items = items.sliced(first, rows.last().map_or(0, |row| row.end) - first);
    let slots = |row: usize| rows[row].start - first..rows[row].end - first;
    if is_map && let [(_, keys), (_, values)] = &members(item, items.as_ref())?[..] {
        let key = |slot: usize| keys.get(slot).dynamic_text();
        claim(array.len().saturating_mul(16));
        let mut out = ColumnBuilder::with_capacity(Type::Dynamic, array.len());
        for row in 0..array.len() {
            if array.is_valid(row) {
                let mut bag = out.bag();
                slots(row).for_each(|slot| bag.insert(&key(slot), values.get(slot)));
            } else {
                out.push_null();
            }
        }
        let bags = out.finish();
        let has_shrunk = |&row: &usize| bags.get(row).as_bag().is_some_and(|bag| bag.len() < rows[row].len());
        return match (0..rows.len()).find(has_shrunk).and_then(|row| first_repeat(slots(row).map(key))) {
            Some(key) => Err(format!("has a map with the key `{key}` twice, and a bag holds only one")),
            None => Ok(bags),
        };
    }
    i32::try_from(items.len()).map_err(|_| "has too many items in one batch")?;
    let spans = (0..rows.len()).map(|row| if array.is_valid(row) { Shreds::span(slots(row)) } else { 0 });
    let spans = Column::from_vec(Type::Long, spans.collect(), array.validity().cloned());
    Ok(Column::shredded(Shreds::Arrays { spans, items: import_field(item, items.as_ref())?.as_parts() }))
}
