//! A column of one batch: Polars arrays, and a layout that maps rows onto them.

use std::sync::{Arc, LazyLock};

use polars_arrow::array::{
    Array as ArrowArray, BinaryArray, BooleanArray, PrimitiveArray, StaticArray, Utf8Array,
};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::types::NativeType;
use polars_buffer::Buffer;

use super::builder::bool_array;
use super::{AsValue, ColumnBuilder, Datetime, Decimal, Guid, Shredded, Timespan, Type, Value, dynamic};

/// How values lie in memory.
#[derive(Clone, Debug)]
pub enum Values {
    Bool(BooleanArray),
    Int(PrimitiveArray<i32>),
    /// Longs, and the ticks of datetimes and timespans.
    Long(PrimitiveArray<i64>),
    Real(PrimitiveArray<f64>),
    /// The bits of decimals and guids.
    Wide(PrimitiveArray<i128>),
    /// A missing string has no bytes, so code that ignores validity reads it as `""`.
    Text(Utf8Array<i64>),
    /// Null has no bytes, and is also marked in the validity.
    Dynamic(BinaryArray<i64>),
    Shredded(Shredded),
}

impl Values {
    pub fn as_arrow(&self) -> &dyn ArrowArray {
        match self {
            Values::Bool(array) => array,
            Values::Int(array) => array,
            Values::Long(array) => array,
            Values::Real(array) => array,
            Values::Wide(array) => array,
            Values::Text(array) => array,
            Values::Dynamic(array) => array,
            Values::Shredded(shredded) => shredded.whole(),
        }
    }

    /// The bytes of dynamic values.
    #[inline]
    pub fn encoded(&self) -> Option<&BinaryArray<i64>> {
        match self {
            Values::Dynamic(array) => Some(array),
            Values::Shredded(shredded) => Some(shredded.whole()),
            _ => None,
        }
    }

    pub fn len(&self) -> usize {
        if let Values::Shredded(shredded) = self { shredded.len() } else { self.as_arrow().len() }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// `None` when no value is null.
    pub fn validity(&self) -> Option<&Bitmap> {
        let validity = match self {
            Values::Shredded(shredded) => shredded.validity(),
            _ => self.as_arrow().validity(),
        };
        validity.filter(|validity| validity.unset_bits() > 0)
    }

    pub fn byte_size(&self) -> usize {
        match self {
            Values::Bool(array) => array.len() / 8,
            Values::Int(array) => 4 * array.len(),
            Values::Long(_) | Values::Real(_) => 8 * self.len(),
            Values::Wide(array) => 16 * array.len(),
            Values::Text(array) => 8 * array.len() + array.offsets().range() as usize,
            Values::Dynamic(array) => 8 * array.len() + array.offsets().range() as usize,
            Values::Shredded(shredded) => shredded.byte_size(),
        }
    }
}

/// A Rust number that a column holds directly.
pub trait Native: NativeType {
    fn array(values: &Values) -> Option<&PrimitiveArray<Self>>;
    fn wrap(array: PrimitiveArray<Self>) -> Values;
    /// The number that holds a value of a type that lies in memory this way. `None` for null.
    fn of(value: Value) -> Option<Self>;
    /// The value that this number holds in a column of `ty`.
    fn typed(self, ty: Type) -> Value<'static>;
}

macro_rules! native {
    ($($native:ty => $variant:ident, $of:expr, $typed:expr;)*) => {$(
        impl Native for $native {
            fn array(values: &Values) -> Option<&PrimitiveArray<Self>> {
                if let Values::$variant(array) = values { Some(array) } else { None }
            }

            fn wrap(array: PrimitiveArray<Self>) -> Values {
                Values::$variant(array)
            }

            #[inline]
            fn of(value: Value) -> Option<Self> {
                $of(value)
            }

            #[inline]
            fn typed(self, ty: Type) -> Value<'static> {
                $typed(self, ty)
            }
        }
    )*};
}

native! {
    i32 => Int, Value::to_int, |int, _| Value::Int(int);
    i64 => Long, Value::to_long, typed_long;
    f64 => Real, Value::as_real, |real, _| Value::Real(real);
    i128 => Wide, wide_bits, typed_wide;
}

#[inline]
fn typed_long(long: i64, ty: Type) -> Value<'static> {
    match ty {
        Type::Datetime => Value::Datetime(Datetime(long)),
        Type::Timespan => Value::Timespan(Timespan(long)),
        _ => Value::Long(long),
    }
}

fn typed_wide(bits: i128, ty: Type) -> Value<'static> {
    match ty {
        Type::Guid => Value::Guid(Guid::from_u128(bits.cast_unsigned())),
        _ => Value::Decimal(Decimal::from_bits(bits)),
    }
}

fn wide_bits(value: Value) -> Option<i128> {
    match value {
        Value::Guid(guid) => Some(guid.as_u128().cast_signed()),
        other => other.to_decimal().map(Decimal::to_bits),
    }
}

#[derive(Clone, Debug)]
pub enum Layout {
    /// Row `i` is value `i`.
    Flat,
    /// This many rows, all of them the one value.
    Constant(usize),
    /// Row `i` is value `codes[i]`. This is both a dictionary and a selection that copied no text.
    /// `distinct` promises that no value appears twice.
    Coded { codes: Buffer<u32>, distinct: bool },
}

/// Cheap to clone. Columns that share one `Arc` of values share a dictionary.
#[derive(Clone, Debug)]
pub struct Column {
    pub(super) ty: Type,
    pub(super) values: Arc<Values>,
    pub(super) layout: Layout,
}

impl Column {
    /// `values` must be the variant that holds `ty`.
    pub fn new(ty: Type, values: Values) -> Column {
        let column = Column { ty, values: Arc::new(values), layout: Layout::Flat };
        // Arrow lets a null string keep bytes.
        if let (Values::Text(array), Some(validity)) = (&*column.values, column.values.validity())
            && (!validity).true_idx_iter().any(|row| array.offsets().length_at(row) > 0)
        {
            return Column::from_values(ty, column.iter());
        }
        column
    }

    pub fn from_vec<T: Native>(ty: Type, values: Vec<T>, validity: Option<Bitmap>) -> Column {
        Column::new(ty, T::wrap(PrimitiveArray::from_vec(values).with_validity(validity)))
    }

    pub fn from_bits(bits: Bitmap, validity: Option<Bitmap>) -> Column {
        Column::new(Type::Bool, Values::Bool(bool_array(bits, validity)))
    }

    /// Converts each value as [`ColumnBuilder::push`] does.
    pub fn from_values(ty: Type, values: impl IntoIterator<Item = impl AsValue>) -> Column {
        let values = values.into_iter();
        let mut builder = ColumnBuilder::with_capacity(ty, values.size_hint().0);
        values.for_each(|value| builder.push(value));
        builder.finish()
    }

    /// Costs no memory, so it also stands in for a column that nothing reads.
    pub fn nulls(ty: Type, rows: usize) -> Column {
        static NULLS: LazyLock<Vec<Scalar>> = LazyLock::new(|| {
            Type::ALL.into_iter().chain([Type::Unknown]).map(|ty| Scalar::new(ty, Value::Null)).collect()
        });
        NULLS[ty as usize].repeat(rows)
    }

    /// A dictionary column over this one's rows. `distinct` promises that none of them repeats.
    pub fn coded(&self, codes: Buffer<u32>, distinct: bool) -> Column {
        Column { layout: Layout::Coded { codes, distinct }, ..self.flatten() }
    }

    #[inline]
    pub fn ty(&self) -> Type {
        self.ty
    }

    /// The same bits under another type that lies in memory the same way.
    pub fn retyped(self, ty: Type) -> Column {
        Column { ty, ..self }
    }

    #[inline]
    pub fn values(&self) -> &Arc<Values> {
        &self.values
    }

    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// One row per stored value.
    pub fn dictionary(&self) -> Column {
        Column { ty: self.ty, values: self.values.clone(), layout: Layout::Flat }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.layout, Layout::Constant(_))
    }

    pub fn len(&self) -> usize {
        match &self.layout {
            Layout::Flat => self.values.len(),
            Layout::Constant(rows) => *rows,
            Layout::Coded { codes, .. } => codes.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where a row's value is stored.
    #[inline]
    pub fn slot(&self, row: usize) -> usize {
        match &self.layout {
            Layout::Flat => row,
            Layout::Constant(_) => 0,
            Layout::Coded { codes, .. } => codes[row] as usize,
        }
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Value<'_> {
        let slot = self.slot(row);
        // Only the commonest case is inlined, since there are hundreds of callers.
        match &*self.values {
            Values::Text(array) if array.validity().is_none() => Value::String(array.value(slot)),
            _ => self.stored(slot),
        }
    }

    /// Starts loading a string that a selection refers to, since those lie far apart.
    #[inline(always)]
    pub fn fetch(&self, row: usize) {
        if let (Layout::Coded { codes, distinct: false }, Values::Text(array)) = (&self.layout, &*self.values)
            && let Some(&slot) = codes.get(row)
        {
            let start = array.offsets()[slot as usize] as usize;
            [0, 64].into_iter().for_each(|line| super::prefetch(array.values(), start + line));
        }
    }

    #[inline]
    fn stored(&self, slot: usize) -> Value<'_> {
        let value = match &*self.values {
            Values::Text(array) => array.get(slot).map(Value::String),
            Values::Long(array) => array.get(slot).map(|long| long.typed(self.ty)),
            Values::Dynamic(array) => Some(dynamic::decode(array.value(slot))),
            Values::Shredded(shredded) => Some(shredded.get(slot)),
            Values::Real(array) => array.get(slot).map(Value::Real),
            Values::Bool(array) => array.get(slot).map(Value::Bool),
            Values::Int(array) => array.get(slot).map(Value::Int),
            Values::Wide(array) => array.get(slot).map(|bits| bits.typed(self.ty)),
        };
        value.unwrap_or_default()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Value<'_>> + DoubleEndedIterator + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    /// The rows as a flat array, if they lie in memory as `T`.
    pub fn numbers<T: Native>(&self) -> Option<PrimitiveArray<T>> {
        T::array(&self.values)?;
        T::array(&self.flatten().values).cloned()
    }

    /// The stored strings, which [`Column::slot`] indexes.
    pub fn texts(&self) -> Option<&Utf8Array<i64>> {
        if let Values::Text(array) = &*self.values { Some(array) } else { None }
    }

    /// Which rows are neither null nor missing; `None` when all are.
    pub fn validity(&self) -> Option<Bitmap> {
        Some(self.spread(self.values.validity()?))
    }

    /// Which rows of a bool column are true.
    pub fn truth(&self) -> Bitmap {
        match (&*self.values, self.values.validity()) {
            (Values::Bool(array), Some(validity)) => self.spread(&(array.values() & validity)),
            (Values::Bool(array), None) => self.spread(array.values()),
            _ => Bitmap::new_zeroed(self.len()),
        }
    }

    /// The memory that keeping this column keeps alive, apart from a dictionary that its table shares.
    pub fn held_bytes(&self) -> usize {
        match &self.layout {
            Layout::Coded { codes, distinct: true } => 4 * codes.len(),
            _ => self.values.byte_size(),
        }
    }

    /// An estimate that counts a dictionary's values only as far as the rows could use them.
    pub fn byte_size(&self) -> usize {
        match &self.layout {
            Layout::Flat | Layout::Constant(_) => self.values.byte_size(),
            Layout::Coded { codes, .. } => {
                let value_size = self.values.byte_size() / self.values.len().max(1);
                4 * codes.len() + value_size * codes.len().min(self.values.len())
            }
        }
    }
}

/// One owned value with its type.
#[derive(Clone, Debug)]
pub struct Scalar(Column);

impl Scalar {
    /// Converts the value as [`ColumnBuilder::push`] does.
    pub fn new(ty: Type, value: impl AsValue) -> Scalar {
        Scalar(Column::from_values(ty, [value.as_value()]))
    }

    /// The value under its own type.
    pub fn of(value: impl AsValue) -> Scalar {
        Scalar::new(value.as_value().ty(), value)
    }

    pub fn null(ty: Type) -> Scalar {
        Scalar(Column::nulls(ty, 1).dictionary())
    }

    pub fn ty(&self) -> Type {
        self.0.ty
    }

    pub fn value(&self) -> Value<'_> {
        self.0.get(0)
    }

    pub fn repeat(&self, rows: usize) -> Column {
        Column { ty: self.0.ty, values: self.0.values.clone(), layout: Layout::Constant(rows) }
    }
}

impl AsValue for Scalar {
    fn as_value(&self) -> Value<'_> {
        self.value()
    }
}
