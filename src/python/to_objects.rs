//! KQL values as Python objects.

use std::sync::Arc;

use chrono::{Datelike, Timelike};
use foldhash::HashMap;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDateTime, PyDelta, PyDict, PyList, PyString, PyTzInfo};

use super::from_objects::{decimal_class, uuid_class};
use crate::types::{Bag, Column, Datetime, Layout, Shreds, Table, Timespan, Type, Value, Values};

const MOST_SHARED_KEYS: usize = 4096;
const ROWS_BETWEEN_SIGNALS: usize = 4096;

pub struct ObjectWriter<'py, 't> {
    py: Python<'py>,
    zoned: bool,
    /// Bags repeat their keys, and one `str` serves them all.
    keys: HashMap<&'t str, Bound<'py, PyString>>,
}

impl<'py, 't> ObjectWriter<'py, 't> {
    pub fn new(py: Python<'py>, zoned: bool) -> Self {
        ObjectWriter { py, zoned, keys: HashMap::default() }
    }

    pub fn column(&mut self, table: &'t Table, index: usize) -> PyResult<Bound<'py, PyList>> {
        let rows = table.row_count();
        let mut objects = Vec::with_capacity(rows);
        let mut dictionaries: HashMap<*const Values, Made> = HashMap::default();
        for column in table.batches.iter().map(|batch| &batch.columns()[index]) {
            let made =
                dictionaries.entry(&raw const **column.values()).or_insert_with(|| Made::of(column, rows));
            for row in 0..column.len() {
                if objects.len() % ROWS_BETWEEN_SIGNALS == 0 {
                    self.py.check_signals()?;
                }
                objects.push(self.cell(column, row, made)?);
            }
        }
        PyList::new(self.py, objects)
    }

    fn cell(
        &mut self,
        column: &'t Column,
        row: usize,
        made: &mut Made<'py, 't>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let slot = column.slot(row);
        match (column.shreds(), made) {
            (Some(Shreds::Arrays { spans, items }), Made::Arrays(made)) => descend(|| {
                let Some(span) = spans.get(slot).as_long() else { return self.object(Value::Null) };
                let items = Shreds::items_in(span).map(|item| self.cell(items, item, made));
                let items = items.collect::<PyResult<Vec<_>>>()?;
                Ok(PyList::new(self.py, items)?.into_any())
            }),
            (Some(Shreds::Bags { shapes, fields }), Made::Bags(entries, made)) => descend(|| {
                let entries = match &mut entries[shapes.slot(slot)] {
                    Some(entries) => entries,
                    unknown => match shapes.get(slot) {
                        Value::Bag(shape) => unknown.insert(self.entries(shape, fields)),
                        other => return self.object(other),
                    },
                };
                let dict = PyDict::new(self.py);
                for (key, value, field) in entries {
                    let value = match *field {
                        Some(field) => self.cell(&fields[field].1, slot, &mut made[field])?,
                        None => self.object(*value)?,
                    };
                    dict.set_item(&*key, value)?;
                }
                Ok(dict.into_any())
            }),
            (_, Made::Shared(objects)) => Ok(match &mut objects[slot] {
                Some(object) => object.clone(),
                unmade => unmade.insert(self.object(column.get(row))?).clone(),
            }),
            _ => self.object(column.get(row)),
        }
    }

    fn entries(&mut self, shape: Bag<'t>, fields: &[(Arc<str>, Column)]) -> Entries<'py, 't> {
        // A shape mostly has the fields in their order.
        let mut next = 0;
        let entry = |(key, value): (&'t str, Value<'t>)| {
            let mut likely = (next..fields.len()).chain(0..next).filter(|_| value.is_null());
            let field = likely.find(|&field| *fields[field].0 == *key).inspect(|field| next = field + 1);
            (self.key(key), value, field)
        };
        shape.iter().map(entry).collect()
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
                let items = array.iter().map(|item| self.object(item));
                Ok(PyList::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_any())
            }),
            Value::Bag(bag) => descend(|| {
                let dict = PyDict::new(py);
                bag.iter().try_for_each(|(key, value)| dict.set_item(self.key(key), self.object(value)?))?;
                Ok(dict.into_any())
            }),
        }
    }

    fn key(&mut self, key: &'t str) -> Bound<'py, PyString> {
        if self.keys.len() > MOST_SHARED_KEYS {
            self.keys.clear();
        }
        self.keys.entry(key).or_insert_with(|| PyString::new(self.py, key)).clone()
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
pub struct CollectorPause<'py>(Option<Bound<'py, PyModule>>);

impl<'py> CollectorPause<'py> {
    pub fn new(py: Python<'py>) -> PyResult<Self> {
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

/// Each key of a shape, with its value or else the field that has it.
type Entries<'py, 't> = Vec<(Bound<'py, PyString>, Value<'t>, Option<usize>)>;

/// What has been made of a column's stored values, for later rows to use again.
enum Made<'py, 't> {
    Nothing,
    Shared(Vec<Option<Bound<'py, PyAny>>>),
    /// For each shape, and for each field.
    Bags(Vec<Option<Entries<'py, 't>>>, Vec<Made<'py, 't>>),
    Arrays(Box<Made<'py, 't>>),
}

impl Made<'_, '_> {
    /// Rows with one stored value can share an object, unless it is a list or dict that someone may edit.
    fn of(column: &Column, rows: usize) -> Self {
        let repeats = match column.layout() {
            Layout::Flat => false,
            Layout::Constant(_) => true,
            Layout::Coded { distinct, .. } => {
                column.values().len() <= if *distinct { rows } else { column.len() }
            }
        };
        descend(|| match column.shreds() {
            Some(Shreds::Bags { shapes, fields }) => Made::Bags(
                vec![None; shapes.values().len()],
                fields.iter().map(|(_, field)| Made::of(field, 0)).collect(),
            ),
            Some(Shreds::Arrays { items, .. }) => Made::Arrays(Made::of(items, 0).into()),
            shreds if repeats && (shreds.is_some() || column.ty() != Type::Dynamic) => {
                Made::Shared(vec![None; column.values().len()])
            }
            _ => Made::Nothing,
        })
    }
}

/// This runs on Python's own thread, whose stack may be small.
fn descend<R>(work: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(64 << 10, 1 << 20, work)
}
