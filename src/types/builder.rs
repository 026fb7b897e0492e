//! Builds a column a row at a time.

use polars_arrow::array::{BinaryArray, BooleanArray, PrimitiveArray, Utf8Array};
use polars_arrow::bitmap::{Bitmap, MutableBitmap};
use polars_arrow::datatypes::ArrowDataType;
use polars_arrow::offset::OffsetsBuffer;

use super::{
    ArrayWriter, AsValue, BagWriter, Column, Native, Type, Value, Values, dynamic, pack_bits, push_claimed,
};

pub struct ColumnBuilder {
    ty: Type,
    data: Data,
    null_rows: Vec<usize>,
}

/// Variable-size rows record where they start, so a writer may keep appending to the last one.
enum Data {
    Bool(Vec<bool>),
    Int(Vec<i32>),
    Long(Vec<i64>),
    Real(Vec<f64>),
    Wide(Vec<i128>),
    Text { starts: Vec<i64>, text: String },
    Dynamic { starts: Vec<i64>, bytes: Vec<u8> },
}

impl ColumnBuilder {
    pub fn new(ty: Type) -> ColumnBuilder {
        ColumnBuilder::with_capacity(ty, 0)
    }

    pub fn with_capacity(ty: Type, rows: usize) -> ColumnBuilder {
        let data = match ty {
            Type::Bool => Data::Bool(Vec::with_capacity(rows)),
            Type::Int => Data::Int(Vec::with_capacity(rows)),
            Type::Long | Type::Datetime | Type::Timespan => Data::Long(Vec::with_capacity(rows)),
            Type::Real => Data::Real(Vec::with_capacity(rows)),
            Type::Decimal | Type::Guid => Data::Wide(Vec::with_capacity(rows)),
            Type::String => {
                Data::Text { starts: Vec::with_capacity(rows + 1), text: String::with_capacity(8 * rows) }
            }
            Type::Dynamic | Type::Unknown => {
                Data::Dynamic { starts: Vec::with_capacity(rows + 1), bytes: Vec::with_capacity(8 * rows) }
            }
        };
        ColumnBuilder { ty, data, null_rows: Vec::new() }
    }

    /// Makes room for this many bytes of text or dynamic values.
    pub fn reserve_heap(&mut self, room: usize) {
        match &mut self.data {
            Data::Text { text, .. } => text.reserve(room),
            Data::Dynamic { bytes, .. } => bytes.reserve(room),
            _ => {}
        }
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    #[inline]
    pub fn len(&self) -> usize {
        match &self.data {
            Data::Bool(values) => values.len(),
            Data::Int(values) => values.len(),
            Data::Long(values) => values.len(),
            Data::Real(values) => values.len(),
            Data::Wide(values) => values.len(),
            Data::Text { starts, .. } | Data::Dynamic { starts, .. } => starts.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes of text or dynamic values so far.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        match &self.data {
            Data::Text { text, .. } => text.len(),
            Data::Dynamic { bytes, .. } => bytes.len(),
            _ => 0,
        }
    }

    /// The newest row, or null if there is none.
    #[inline]
    pub fn last(&self) -> Value<'_> {
        let Some(row) = self.len().checked_sub(1).filter(|row| self.null_rows.last() != Some(row)) else {
            return Value::Null;
        };
        match &self.data {
            Data::Bool(values) => Value::Bool(values[row]),
            Data::Int(values) => Value::Int(values[row]),
            Data::Long(values) => values[row].typed(self.ty),
            Data::Real(values) => Value::Real(values[row]),
            Data::Wide(values) => values[row].typed(self.ty),
            Data::Text { starts, text } => Value::String(&text[starts[row] as usize..]),
            Data::Dynamic { starts, bytes } => dynamic::decode(&bytes[starts[row] as usize..]),
        }
    }

    /// Adds a cell of a column of type `from`, as a cast does.
    #[inline]
    pub fn push_cast(&mut self, from: Type, value: Value) {
        match (from, self.ty) {
            (Type::Dynamic, _) => self.push_dynamic(value),
            (Type::String, Type::Dynamic) => self.push(value.as_str()),
            _ => self.push(value),
        }
    }

    /// Adds a row. A value of another type is converted as `tolong`, `tostring` and their kin would.
    #[inline]
    pub fn push(&mut self, value: impl AsValue) {
        // Where the value's type is known, as in most functions, this spares a call.
        match (&mut self.data, value.as_value()) {
            (Data::Long(values), Value::Long(long)) if self.ty == Type::Long => values.push(long),
            (_, value) => self.push_value(value),
        }
    }

    /// Adds a row from part of a dynamic value, whose booleans become text as JSON spells them.
    #[inline]
    pub fn push_dynamic(&mut self, value: Value) {
        match value {
            Value::Bool(_) if self.ty == Type::String => value.write_dynamic_text(self.text()),
            _ => self.push_value(value),
        }
    }

    #[inline]
    fn push_value(&mut self, value: Value) {
        match (&mut self.data, value) {
            (Data::Text { starts, text }, Value::String(value)) => {
                starts.push(text.len() as i64);
                push_claimed(value, text);
            }
            (Data::Long(values), Value::Long(value)) if self.ty == Type::Long => values.push(value),
            (Data::Long(values), Value::Datetime(value)) if self.ty == Type::Datetime => values.push(value.0),
            (Data::Bool(values), Value::Bool(value)) => values.push(value),
            (Data::Real(values), Value::Real(value)) => values.push(value),
            _ => self.push_converted(value),
        }
    }

    fn push_converted(&mut self, value: Value) {
        match (&mut self.data, value.convert(self.ty)) {
            (_, Value::Null) => self.push_null(),
            (Data::Text { starts, text }, value) => {
                starts.push(text.len() as i64);
                value.write_string(text);
            }
            (Data::Dynamic { starts, bytes }, value) => {
                starts.push(bytes.len() as i64);
                dynamic::encode(value, bytes);
            }
            (Data::Bool(values), Value::Bool(value)) => values.push(value),
            (Data::Int(values), Value::Int(value)) => values.push(value),
            (Data::Long(values), Value::Long(value)) => values.push(value),
            (Data::Long(values), Value::Datetime(value)) => values.push(value.0),
            (Data::Long(values), Value::Timespan(value)) => values.push(value.0),
            (Data::Real(values), Value::Real(value)) => values.push(value),
            (Data::Wide(values), Value::Decimal(value)) => values.push(value.to_bits()),
            (Data::Wide(values), Value::Guid(value)) => values.push(value.as_u128().cast_signed()),
            _ => self.push_null(),
        }
    }

    pub fn push_null(&mut self) {
        self.null_rows.push(self.len());
        match &mut self.data {
            Data::Bool(values) => values.push(false),
            Data::Int(values) => values.push(0),
            Data::Long(values) => values.push(0),
            Data::Real(values) => values.push(0.0),
            Data::Wide(values) => values.push(0),
            Data::Text { starts, text } => starts.push(text.len() as i64),
            Data::Dynamic { starts, bytes } => starts.push(bytes.len() as i64),
        }
    }

    /// Adds a row to a string column, and gives the buffer to append its text to.
    ///
    /// # Panics
    /// On a column of another type: the signature of the caller is wrong, whatever the input.
    #[inline]
    pub fn text(&mut self) -> &mut String {
        let Data::Text { starts, text } = &mut self.data else {
            unreachable!("text in a {} column", self.ty)
        };
        starts.push(text.len() as i64);
        text
    }

    /// Adds a row to a dynamic column. Panics as [`ColumnBuilder::text`] does.
    pub fn array(&mut self) -> ArrayWriter<'_> {
        ArrayWriter::new(self.dynamic_row())
    }

    /// Adds a row to a dynamic column. Panics as [`ColumnBuilder::text`] does.
    pub fn bag(&mut self) -> BagWriter<'_> {
        BagWriter::new(self.dynamic_row())
    }

    /// Adds a row to a dynamic column if `json` is valid. Panics as [`ColumnBuilder::text`] does.
    pub fn push_json(&mut self, json: &str) -> Result<(), jiter::JiterError> {
        let bytes = self.dynamic_row();
        let start = bytes.len();
        let outcome = dynamic::encode_json(json, bytes);
        let is_null = bytes.len() == start + 1 && dynamic::decode(&bytes[start..]).is_null();
        if outcome.is_err() || is_null {
            self.truncate(self.len() - 1);
        }
        outcome.inspect(|()| {
            if is_null {
                self.push_null()
            }
        })
    }

    /// Adds what `parse_json` gives: text that is not JSON stays a string. Panics as [`ColumnBuilder::text`] does.
    pub fn push_parsed(&mut self, text: &str) {
        if text.is_empty() {
            self.push_null();
        } else if self.push_json(text).is_err() {
            self.push(text);
        }
    }

    fn dynamic_row(&mut self) -> &mut Vec<u8> {
        let Data::Dynamic { starts, bytes } = &mut self.data else {
            unreachable!("dynamic in a {} column", self.ty)
        };
        starts.push(bytes.len() as i64);
        bytes
    }

    /// Takes back every row after the first `rows`.
    pub fn truncate(&mut self, rows: usize) {
        while self.null_rows.pop_if(|row| *row >= rows).is_some() {}
        match &mut self.data {
            Data::Bool(values) => values.truncate(rows),
            Data::Int(values) => values.truncate(rows),
            Data::Long(values) => values.truncate(rows),
            Data::Real(values) => values.truncate(rows),
            Data::Wide(values) => values.truncate(rows),
            Data::Text { starts, text } => {
                text.truncate(starts.get(rows).map_or(text.len(), |&start| start as usize));
                starts.truncate(rows);
            }
            Data::Dynamic { starts, bytes } => {
                bytes.truncate(starts.get(rows).map_or(bytes.len(), |&start| start as usize));
                starts.truncate(rows);
            }
        }
    }

    pub fn finish(self) -> Column {
        let validity = (!self.null_rows.is_empty()).then(|| {
            let mut validity = MutableBitmap::from_len_set(self.len());
            self.null_rows.iter().for_each(|&row| validity.set(row, false));
            validity.freeze()
        });
        let values = match self.data {
            Data::Bool(values) => Values::Bool(bool_array(pack_bits(&values, |bit| bit), validity)),
            Data::Int(values) => numbers(values, validity),
            Data::Long(values) => numbers(values, validity),
            Data::Real(values) => numbers(values, validity),
            Data::Wide(values) => numbers(values, validity),
            Data::Text { mut starts, text } => {
                starts.push(text.len() as i64);
                Values::Text(text_array(starts, text.into_bytes(), validity))
            }
            Data::Dynamic { mut starts, bytes } => {
                starts.push(bytes.len() as i64);
                Values::Dynamic(binary_array(starts, bytes, validity))
            }
        };
        Column { ty: self.ty, values: values.into(), layout: super::Layout::Flat }
    }
}

fn numbers<T: Native>(values: Vec<T>, validity: Option<Bitmap>) -> Values {
    T::wrap(PrimitiveArray::from_vec(values).with_validity(validity))
}

/// `offsets` rise from 0 to the length of `bytes`, as both callers build them.
fn offsets_buffer(offsets: Vec<i64>) -> OffsetsBuffer<i64> {
    OffsetsBuffer::try_from(offsets).unwrap_or_default()
}

/// `bytes` are whole strings, which `offsets` mark out.
pub fn text_array(offsets: Vec<i64>, bytes: Vec<u8>, validity: Option<Bitmap>) -> Utf8Array<i64> {
    Utf8Array::new(ArrowDataType::LargeUtf8, offsets_buffer(offsets), bytes.into(), validity)
}

pub(super) fn binary_array(offsets: Vec<i64>, bytes: Vec<u8>, validity: Option<Bitmap>) -> BinaryArray<i64> {
    BinaryArray::new(ArrowDataType::LargeBinary, offsets_buffer(offsets), bytes.into(), validity)
}

pub(super) fn bool_array(bits: Bitmap, validity: Option<Bitmap>) -> BooleanArray {
    BooleanArray::new(ArrowDataType::Boolean, bits, validity)
}
