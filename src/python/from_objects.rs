//! Python objects as KQL values. Each arrives unchanged, or is an error.

use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    PyBool, PyBytes, PyDate, PyDateTime, PyDelta, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple, PyType,
};

use crate::error::{Error, Result};
use crate::runtime::Control;
use crate::types::{
    ArrayWriter, BagWriter, ColumnBuilder, Datetime, Decimal, Guid, MAX_JSON_DEPTH, Scalar, Timespan, Type,
    Value,
};

/// A value may lie in an enum in an array of no dimensions, and such an array may hold itself.
const MOST_WRAPPERS: usize = 16;

/// The kinds of value seen in a column, which decide its type.
#[derive(Clone, Copy, Default)]
pub struct Kinds {
    /// A bit for each [`Type`].
    types: u16,
    has_long_beyond_reals: bool,
}

impl Kinds {
    /// `None` while there have only been nulls.
    pub fn ty(self) -> Option<Type> {
        let mut types = Type::ALL.into_iter().filter(|ty| self.types & 1 << *ty as u16 != 0);
        Some(match (types.next()?, types.next(), types.next()) {
            (only, None, _) => only,
            (Type::Long, Some(Type::Real), None) if !self.has_long_beyond_reals => Type::Real,
            (Type::Long, Some(Type::Decimal), None) => Type::Decimal,
            _ => Type::Dynamic,
        })
    }

    fn add(&mut self, cell: &Cell) {
        let ty = match cell {
            Cell::Plain(Value::Null) => return,
            Cell::Plain(Value::Long(long)) => {
                self.has_long_beyond_reals |= long.unsigned_abs() > 1 << f64::MANTISSA_DIGITS;
                Type::Long
            }
            Cell::Plain(value) => value.ty(),
            Cell::Text(_) => Type::String,
            Cell::Items(_) | Cell::Entries(_) => Type::Dynamic,
        };
        self.types |= 1 << ty as u16;
    }
}

/// An object, looked at one level deep.
enum Cell<'py> {
    Plain(Value<'static>),
    Text(Bound<'py, PyString>),
    Items(Bound<'py, PyList>),
    Entries(Bound<'py, PyDict>),
}

/// Where a value is written.
enum Slot<'s, 'b> {
    Row(&'s mut ColumnBuilder),
    Item(&'s mut ArrayWriter<'b>),
    Entry(&'s mut BagWriter<'b>, &'s str),
}

impl<'s> Slot<'s, '_> {
    fn put(self, value: Value) {
        match self {
            Slot::Row(column) => column.push(value),
            Slot::Item(array) => array.push(value),
            Slot::Entry(bag, key) => bag.insert(key, value),
        }
    }

    fn array(self) -> ArrayWriter<'s> {
        match self {
            Slot::Row(column) => column.array(),
            Slot::Item(array) => array.array(),
            Slot::Entry(bag, key) => bag.array(key),
        }
    }

    fn bag(self) -> BagWriter<'s> {
        match self {
            Slot::Row(column) => column.bag(),
            Slot::Item(array) => array.bag(),
            Slot::Entry(bag, key) => bag.bag(key),
        }
    }
}

/// Reads the objects of one column or parameter. Its errors are worded to follow a name.
pub struct ObjectReader<'c> {
    control: &'c Control,
    pub kinds: Kinds,
    /// Whether the latest cell is a datetime with a time zone.
    zoned: bool,
    /// Whether any that was converted is.
    pub has_read_zoned: bool,
    /// Python lets one object appear many times, so a small structure can unfold into a huge one.
    unfolded_bytes: usize,
}

impl<'c> ObjectReader<'c> {
    pub fn new(control: &'c Control) -> ObjectReader<'c> {
        ObjectReader {
            control,
            kinds: Kinds::default(),
            zoned: false,
            has_read_zoned: false,
            unfolded_bytes: 0,
        }
    }

    /// Only notes the object's kind. One that cannot be read fails later, if a query needs it.
    pub fn classify(&mut self, object: Bound<PyAny>) {
        match self.row(object) {
            Ok(cell) => self.kinds.add(&cell),
            Err(_) => self.kinds.types |= 1 << Type::Dynamic as u16,
        }
    }

    /// The row is right only if [`Kinds::ty`] turns out to be the column's type.
    pub fn push(&mut self, object: Bound<PyAny>, column: &mut ColumnBuilder) -> Result<()> {
        let cell = self.row(object)?;
        self.kinds.add(&cell);
        if matches!(cell, Cell::Items(_) | Cell::Entries(_)) && column.ty() != Type::Dynamic {
            column.push_null();
            return Ok(());
        }
        self.write(cell, Slot::Row(column), 0)
    }

    /// The object under its own type. A null has the type `wanted`.
    pub fn scalar(&mut self, object: Bound<PyAny>, wanted: Type) -> Result<Scalar> {
        let cell = self.cell(object)?;
        let mut kinds = Kinds::default();
        kinds.add(&cell);
        let mut column = ColumnBuilder::new(kinds.ty().unwrap_or(wanted));
        self.write(cell, Slot::Row(&mut column), 0)?;
        let column = column.finish();
        Ok(Scalar::new(column.ty(), column.get(0)))
    }

    /// In a column of objects, NaN is pandas' mark of a missing value.
    fn row<'py>(&mut self, object: Bound<'py, PyAny>) -> Result<Cell<'py>> {
        Ok(match self.cell(object)? {
            Cell::Plain(Value::Real(real)) if real.is_nan() => Cell::Plain(Value::Null),
            cell => cell,
        })
    }

    fn write(&mut self, cell: Cell, slot: Slot, depth: usize) -> Result<()> {
        self.has_read_zoned |= std::mem::take(&mut self.zoned);
        if depth > MAX_JSON_DEPTH {
            return Err(refusal(format!("a value that nests more than {MAX_JSON_DEPTH} levels deep")));
        }
        self.unfolded_bytes += 8;
        match cell {
            Cell::Plain(value) => slot.put(value),
            Cell::Text(string) => slot.put(Value::String(self.text(&string)?)),
            Cell::Items(items) => {
                let mut array = slot.array();
                for item in items {
                    let cell = self.cell(item)?;
                    self.write(cell, Slot::Item(&mut array), depth + 1)?;
                }
            }
            Cell::Entries(entries) => {
                let mut bag = slot.bag();
                for (key, value) in entries {
                    let key = key.cast_into().map_err(|_| refusal("a dict with a key that is not a str"))?;
                    let (key, cell) = (self.text(&key)?, self.cell(value)?);
                    self.write(cell, Slot::Entry(&mut bag, key), depth + 1)?;
                }
            }
        }
        self.control.ensure_room(self.unfolded_bytes)
    }

    fn text<'s>(&mut self, string: &'s Bound<PyString>) -> Result<&'s str> {
        let text =
            string.to_str().map_err(|_| refusal("text with a lone surrogate, which is not Unicode"))?;
        self.unfolded_bytes += text.len();
        Ok(text)
    }

    fn cell<'py>(&mut self, object: Bound<'py, PyAny>) -> Result<Cell<'py>> {
        self.unwrapped(object, MOST_WRAPPERS)
    }

    fn unwrapped<'py>(&mut self, object: Bound<'py, PyAny>, wrappers: usize) -> Result<Cell<'py>> {
        let py = object.py();
        let object = match object.cast_into::<PyString>() {
            Ok(string) => return Ok(Cell::Text(string)),
            Err(other) => other.into_inner(),
        };
        Ok(Cell::Plain(if object.is_none() {
            Value::Null
        } else if let Ok(flag) = object.cast::<PyBool>() {
            Value::Bool(flag.is_true())
        } else if object.is_instance_of::<PyInt>() {
            object.extract().map(Value::Long).or_else(|_| decimal(&decimal_class(py)?.call1((object,))?))?
        } else if let Ok(entries) = object.cast::<PyDict>() {
            return Ok(Cell::Entries(entries.clone()));
        } else if let Ok(items) = object.cast::<PyList>() {
            return Ok(Cell::Items(items.clone()));
        } else if let Ok(real) = object.cast::<PyFloat>() {
            Value::Real(real.value())
        } else if let Ok(items) = object.cast::<PyTuple>() {
            return Ok(Cell::Items(items.to_list()));
        } else if object.is_instance_of::<PyDate>() {
            self.datetime(&object)?
        } else if object.is_instance_of::<PyDelta>() {
            Value::Timespan(Timespan(delta_ticks(&object)?))
        } else if object.is_instance(decimal_class(py)?)? {
            decimal(&object)?
        } else if object.is_instance(uuid_class(py)?)? {
            let bytes = object.getattr(intern!(py, "bytes"))?.cast_into::<PyBytes>().map_err(PyErr::from)?;
            Value::Guid(Guid::from_slice(bytes.as_bytes()).map_err(Error::internal)?)
        } else {
            let wrappers = wrappers.checked_sub(1).ok_or_else(|| refusal("a value that wraps itself"))?;
            return self.unwrapped(plain(&object)?, wrappers);
        }))
    }

    fn datetime(&mut self, date: &Bound<PyAny>) -> Result<Value<'static>> {
        let py = date.py();
        // Only pandas' NaT differs from itself.
        if date.ne(date)? {
            return Ok(Value::Null);
        }
        let out_of_range = || refusal("a date outside the years 1 to 9999");
        let day = date.call_method0(intern!(py, "toordinal")).map_err(|_| out_of_range())?;
        let mut ticks = (day.extract::<i64>()? - 1) * Timespan::DAY;
        if date.is_instance_of::<PyDateTime>() {
            let parts = [
                (intern!(py, "hour"), Timespan::HOUR),
                (intern!(py, "minute"), Timespan::MINUTE),
                (intern!(py, "second"), Timespan::SECOND),
                (intern!(py, "microsecond"), Timespan::MICROSECOND),
            ];
            ticks += sum_of_parts(date, &parts)?;
            if !date.is_exact_instance_of::<PyDateTime>() {
                ticks += nanosecond_ticks(date, intern!(py, "nanosecond"))?;
            }
            let offset = date.call_method0(intern!(py, "utcoffset"))?;
            if !offset.is_none() {
                self.zoned = true;
                ticks -= delta_ticks(&offset)?;
            }
        }
        Datetime::from_ticks(ticks).map(Value::Datetime).ok_or_else(out_of_range)
    }
}

pub fn decimal_class(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    CLASS.import(py, "decimal", "Decimal")
}

pub fn uuid_class(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    CLASS.import(py, "uuid", "UUID")
}

fn refusal(what: impl std::fmt::Display) -> Error {
    Error::schema(format!("holds {what}")).hint("convert it to text first, or leave it out")
}

fn plain<'py>(object: &Bound<'py, PyAny>) -> Result<Bound<'py, PyAny>> {
    static PLAIN: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = object.py();
    PLAIN.import(py, "kqlite._objects", "plain")?.call1((object,)).map_err(|failure| {
        if failure.get_type(py).is(py.get_type::<PyValueError>()) {
            refusal(failure.value(py))
        } else {
            failure.into()
        }
    })
}

fn delta_ticks(delta: &Bound<PyAny>) -> Result<i64> {
    let py = delta.py();
    let parts = [
        (intern!(py, "days"), Timespan::DAY),
        (intern!(py, "seconds"), Timespan::SECOND),
        (intern!(py, "microseconds"), Timespan::MICROSECOND),
    ];
    Ok(sum_of_parts(delta, &parts)?.saturating_add(nanosecond_ticks(delta, intern!(py, "nanoseconds"))?))
}

fn sum_of_parts(object: &Bound<PyAny>, parts: &[(&Bound<PyString>, i64)]) -> Result<i64> {
    let mut ticks = 0;
    for (name, unit) in parts {
        ticks += i128::from(object.getattr(name)?.extract::<i64>()?) * i128::from(*unit);
    }
    ticks.try_into().map_err(|_| refusal("a duration longer than a timespan can be"))
}

/// pandas' subclasses of `datetime` and `timedelta` add this part.
fn nanosecond_ticks(object: &Bound<PyAny>, name: &Bound<PyString>) -> Result<i64> {
    Ok(object.getattr_opt(name)?.map_or(Ok(0), |part| part.extract::<i64>())? / 100)
}

fn decimal(object: &Bound<PyAny>) -> Result<Value<'static>> {
    let parts = object.call_method0(intern!(object.py(), "as_tuple"))?;
    let (sign, digits, exponent): (u8, Vec<u8>, Bound<PyAny>) = parts.extract()?;
    // The exponent of a number that is not finite is a letter.
    if let Ok(letter) = exponent.cast::<PyString>() {
        return if letter == "F" { Err(refusal("an infinite Decimal")) } else { Ok(Value::Null) };
    }
    let zeros = digits.iter().rev().take_while(|digit| **digit == 0).count();
    let exact = || {
        let mut significant = digits[..digits.len() - zeros].iter();
        let size =
            significant.try_fold(0i128, |sum, digit| sum.checked_mul(10)?.checked_add((*digit).into()))?;
        let exponent = exponent.extract::<i32>().ok()?.checked_add(zeros.try_into().ok()?)?;
        Decimal::from_parts(if sign == 1 { -size } else { size }, exponent)
    };
    exact().map(Value::Decimal).ok_or_else(|| refusal("a number with more than a decimal's 34 digits"))
}
