//! KQL values as Python objects.

use chrono::{Datelike, Timelike};
use foldhash::HashMap;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDateTime, PyDelta, PyDict, PyList, PyString, PyTzInfo};

use super::from_objects::{decimal_class, uuid_class};
use crate::types::{Column, Datetime, Layout, Table, Timespan, Type, Value, Values};

const MOST_SHARED_STRINGS: usize = 1 << 14;
const ROWS_BETWEEN_SIGNALS: usize = 4096;

pub struct ObjectWriter<'py, 't> {
    py: Python<'py>,
    zoned: bool,
    /// Bags repeat their keys and their texts, and one `str` serves them all.
    strings: HashMap<&'t str, Bound<'py, PyString>>,
}

impl<'py, 't> ObjectWriter<'py, 't> {
    pub fn new(py: Python<'py>, zoned: bool) -> Self {
        ObjectWriter { py, zoned, strings: HashMap::default() }
    }

    pub fn column(&mut self, table: &'t Table, index: usize) -> PyResult<Bound<'py, PyList>> {
        let rows = table.row_count();
        let _pause = (rows > ROWS_BETWEEN_SIGNALS).then(|| CollectorPause::new(self.py)).transpose()?;
        let mut objects = Vec::with_capacity(rows);
        let mut dictionaries: HashMap<*const Values, Vec<Option<Bound<PyAny>>>> = HashMap::default();
        for column in table.batches.iter().map(|batch| &batch.columns()[index]) {
            let mut made = shares_objects(column, rows).then(|| {
                let values = column.values();
                dictionaries.entry(&raw const **values).or_insert_with(|| vec![None; values.len()])
            });
            for row in 0..column.len() {
                if objects.len() % ROWS_BETWEEN_SIGNALS == 0 {
                    self.py.check_signals()?;
                }
                objects.push(match made.as_mut().map(|made| &mut made[column.slot(row)]) {
                    Some(Some(object)) => object.clone(),
                    Some(empty) => empty.insert(self.object(column.get(row))?).clone(),
                    None => self.object(column.get(row))?,
                });
            }
        }
        PyList::new(self.py, objects)
    }

    fn object(&mut self, value: Value<'t>) -> PyResult<Bound<'py, PyAny>> {
        let py = self.py;
        match value {
            Value::Null => Ok(py.None().into_bound(py)),
            Value::Bool(flag) => flag.into_bound_py_any(py),
            Value::Int(int) => int.into_bound_py_any(py),
            Value::Long(long) => long.into_bound_py_any(py),
            Value::Real(real) => real.into_bound_py_any(py),
            Value::String(text) => text.into_bound_py_any(py),
            Value::Decimal(decimal) => decimal_class(py)?.call1((decimal.to_string(),)),
            Value::Guid(guid) => uuid_class(py)?.call1((py.None(), PyBytes::new(py, guid.as_bytes()))),
            Value::Datetime(instant) => self.datetime(instant),
            Value::Timespan(span) => self.timedelta(span),
            Value::Array(array) => descend(|| {
                let items = array.iter().map(|item| self.part(item));
                Ok(PyList::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_any())
            }),
            Value::Bag(bag) => descend(|| {
                let dict = PyDict::new(py);
                bag.iter().try_for_each(|(key, value)| dict.set_item(self.shared(key), self.part(value)?))?;
                Ok(dict.into_any())
            }),
        }
    }

    fn part(&mut self, value: Value<'t>) -> PyResult<Bound<'py, PyAny>> {
        if let Value::String(text) = value { Ok(self.shared(text).into_any()) } else { self.object(value) }
    }

    fn shared(&mut self, text: &'t str) -> Bound<'py, PyString> {
        if self.strings.len() > MOST_SHARED_STRINGS {
            self.strings.clear();
        }
        self.strings.entry(text).or_insert_with(|| PyString::new(self.py, text)).clone()
    }

    fn datetime(&self, instant: Datetime) -> PyResult<Bound<'py, PyAny>> {
        let zone = self.zoned.then(|| PyTzInfo::utc(self.py)).transpose()?;
        if let Some(stamp) = self.in_nanoseconds("Timestamp", instant.0 - Datetime::UNIX_EPOCH.0)? {
            return stamp.call_method1("tz_localize", (zone,));
        }
        let at = instant.to_naive();
        let [month, day, hour, minute, second] =
            [at.month(), at.day(), at.hour(), at.minute(), at.second()].map(|part| part as u8);
        let micro = at.nanosecond() / 1000;
        Ok(PyDateTime::new(self.py, at.year(), month, day, hour, minute, second, micro, zone.as_deref())?
            .into_any())
    }

    fn timedelta(&self, Timespan(ticks): Timespan) -> PyResult<Bound<'py, PyAny>> {
        if let Some(delta) = self.in_nanoseconds("Timedelta", ticks)? {
            return Ok(delta);
        }
        let days = ticks.div_euclid(Timespan::DAY) as i32;
        let seconds = (ticks.rem_euclid(Timespan::DAY) / Timespan::SECOND) as i32;
        let micros = (ticks.rem_euclid(Timespan::SECOND) / Timespan::MICROSECOND) as i32;
        Ok(PyDelta::new(self.py, days, seconds, micros, false)?.into_any())
    }

    /// pandas' subclass, where the standard class would lose a digit and that one would not.
    fn in_nanoseconds(&self, class: &str, ticks: i64) -> PyResult<Option<Bound<'py, PyAny>>> {
        let nanoseconds = ticks.checked_mul(100).filter(|_| ticks % Timespan::MICROSECOND != 0);
        nanoseconds.map(|count| self.py.import("pandas")?.call_method1(class, (count,))).transpose()
    }
}

/// Keeps Python from searching millions of new dicts for cycles, again and again, while they are being made.
struct CollectorPause<'py>(Option<Bound<'py, PyModule>>);

impl<'py> CollectorPause<'py> {
    fn new(py: Python<'py>) -> PyResult<Self> {
        let collector = py.import("gc")?;
        let was_enabled = collector.call_method0("isenabled")?.is_truthy()?;
        collector.call_method0("disable")?;
        Ok(CollectorPause(was_enabled.then_some(collector)))
    }
}

impl Drop for CollectorPause<'_> {
    fn drop(&mut self) {
        self.0.iter().for_each(|collector| _ = collector.call_method0("enable"));
    }
}

/// Rows with one stored value can share an object, unless it is a list or dict that someone may edit.
fn shares_objects(column: &Column, rows: usize) -> bool {
    let repeats = match column.layout() {
        Layout::Flat => false,
        Layout::Constant(_) => true,
        Layout::Coded { distinct, .. } => {
            column.values().len() <= if *distinct { rows } else { column.len() }
        }
    };
    repeats && column.ty() != Type::Dynamic
}

/// This runs on Python's own thread, whose stack may be small.
fn descend<R>(work: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(64 << 10, 1 << 20, work)
}
