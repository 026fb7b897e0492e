//! KQL values as SQLite stores them, and back.

use polars_arrow::array::{PrimitiveArray, StaticArray};
use rusqlite::types::ValueRef;

use super::typed_json;
use crate::error::Result;
use crate::types::{
    Column, ColumnBuilder, Decimal, Timespan, Type, Value, WrittenDate, WrittenDatetime, parse_bool,
    parse_guid,
};

/// SQLite would turn a real NaN into NULL.
const NAN: &[u8] = b"NaN";

/// The type that our tables declare. Its last word gives SQLite's affinity, and the whole of it the
/// KQL type, which so survives a rename or a copy made by another program.
pub fn declared_type(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "BOOLEAN INTEGER",
        Type::Int => "INT32 INTEGER",
        Type::Long => "INTEGER",
        Type::Real => "REAL",
        Type::Decimal => "DECIMAL TEXT",
        Type::Datetime => "DATETIME TEXT",
        Type::Timespan => "TIMESPAN INTEGER",
        Type::Guid => "GUID TEXT",
        Type::String => "TEXT",
        Type::Dynamic | Type::Unknown => "JSON TEXT",
    }
}

/// Whether a real holds this integer exactly.
pub fn is_exact_as_real(integer: i64) -> bool {
    integer as f64 as i128 == i128::from(integer)
}

/// A column made ready for SQLite, so that the thread that inserts does nothing else.
pub enum Cells {
    Integers(PrimitiveArray<i64>),
    Reals(PrimitiveArray<f64>),
    Texts(Column),
}

impl Cells {
    pub fn of(column: &Column) -> Result<Cells> {
        Ok(match column.ty() {
            Type::Bool | Type::Int | Type::Long | Type::Timespan => Cells::Integers(
                column.numbers().unwrap_or_else(|| column.iter().map(Value::to_long).collect()),
            ),
            Type::Real => Cells::Reals(column.numbers().unwrap_or_default()),
            Type::String => Cells::Texts(column.clone()),
            Type::Decimal | Type::Datetime | Type::Guid => {
                Cells::Texts(Column::from_values(Type::String, column.iter()))
            }
            Type::Dynamic | Type::Unknown => {
                let mut texts = ColumnBuilder::with_capacity(Type::String, column.len());
                for value in column.iter() {
                    if value.is_null() { texts.push_null() } else { typed_json::write(value, texts.text())? }
                }
                Cells::Texts(texts.finish())
            }
        })
    }

    #[inline]
    pub fn get(&self, row: usize) -> ValueRef<'_> {
        let cell = match self {
            Cells::Integers(integers) => integers.get(row).map(ValueRef::Integer),
            Cells::Reals(reals) => reals
                .get(row)
                .map(|real| if real.is_nan() { ValueRef::Text(NAN) } else { ValueRef::Real(real) }),
            Cells::Texts(column) => column
                .texts()
                .and_then(|texts| texts.get(column.slot(row)))
                .map(|text| ValueRef::Text(text.as_bytes())),
        };
        cell.unwrap_or(ValueRef::Null)
    }
}

/// The cell as a value of a type other than string or dynamic, if that loses nothing.
#[inline]
pub fn scalar(cell: ValueRef, ty: Type) -> Option<Value<'static>> {
    Some(match (cell, ty) {
        (ValueRef::Null, _) => Value::Null,
        (ValueRef::Integer(bit @ (0 | 1)), Type::Bool) => Value::Bool(bit == 1),
        (ValueRef::Integer(integer), Type::Int) => Value::Int(integer.try_into().ok()?),
        (ValueRef::Integer(integer), Type::Long) => Value::Long(integer),
        (ValueRef::Integer(integer), Type::Real) if is_exact_as_real(integer) => Value::Real(integer as f64),
        (ValueRef::Integer(ticks), Type::Timespan) => Value::Timespan(Timespan(ticks)),
        (ValueRef::Real(real), Type::Real) => Value::Real(real),
        (ValueRef::Text(NAN), Type::Real) => Value::Real(f64::NAN),
        (ValueRef::Text(bytes), _) => {
            let text = std::str::from_utf8(bytes).ok()?;
            match ty {
                Type::Bool => Value::Bool(parse_bool(text)?),
                Type::Decimal => Value::Decimal(Decimal::parse(text)?),
                Type::Timespan => Value::Timespan(Timespan::parse(text)?),
                Type::Guid => Value::Guid(parse_guid(text)?),
                Type::Datetime => {
                    let written = WrittenDatetime::parse(text)?;
                    let is_ambiguous = matches!(written.date, WrittenDate::YearLast { .. });
                    Value::Datetime(written.to_datetime(false).filter(|_| !is_ambiguous)?)
                }
                _ => return None,
            }
        }
        _ => return None,
    })
}

/// Adds the cell to a column, and says whether it fitted. In a `mixed` column, text is never JSON.
#[inline]
pub fn push(cell: ValueRef, column: &mut ColumnBuilder, mixed: bool) -> bool {
    match (cell, column.ty()) {
        (ValueRef::Text(bytes), ty @ (Type::String | Type::Dynamic)) => {
            let text =
                simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
            if ty == Type::Dynamic && !mixed { typed_json::read(&text, column) } else { column.push(text) }
        }
        (ValueRef::Blob(bytes), Type::String | Type::Dynamic) => column.push(hex::encode(bytes)),
        (ValueRef::Integer(integer), Type::Dynamic) => column.push(integer),
        (ValueRef::Real(real), Type::Dynamic) => column.push(real),
        (cell, ty) => return scalar(cell, ty).map(|value| column.push(value)).is_some(),
    }
    true
}
