//! A result's columns in the layouts that pandas keeps, so that it adopts them without a copy.

use std::sync::Arc;

use polars_arrow::datatypes::{ArrowDataType as Arrow, Field as ArrowField};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::capsule::ArrowStream;
use super::runs::Runs;
use super::to_objects::{CollectorPause, ObjectWriter};
use crate::error::Result;
use crate::formats::arrow::bridge::exportable;
use crate::types::{Datetime, Native, Table, Timespan, Type};

/// NumPy's "not a time".
const NAT: i64 = i64::MIN;

/// A name, the values, and which of them are null if the values cannot say.
pub type PandasColumn<'py> = (String, Bound<'py, PyAny>, Option<NumpyMemory>);

#[derive(Clone, Copy)]
pub struct Style {
    pub arrow_strings: bool,
    /// pandas 3 uses nanoseconds only where it must. pandas 2 uses them wherever it can.
    pub prefer_microseconds: bool,
    pub zoned: bool,
}

/// Memory that `numpy.asarray` takes over, and may write to.
#[pyclass(frozen, module = "kqlite._native")]
pub struct NumpyMemory {
    address: usize,
    length: usize,
    typestr: &'static str,
    _owner: Box<dyn Send + Sync>,
}

impl NumpyMemory {
    fn new<T: Send + Sync + 'static>(mut values: Vec<T>, typestr: &'static str) -> NumpyMemory {
        let address = values.as_mut_ptr().expose_provenance();
        NumpyMemory { address, length: values.len(), typestr, _owner: Box::new(values) }
    }
}

#[pymethods]
impl NumpyMemory {
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("shape", (self.length,))?;
        interface.set_item("typestr", self.typestr)?;
        interface.set_item("data", (self.address, false))?;
        Ok(interface)
    }
}

enum Laid {
    Numbers {
        values: NumpyMemory,
        nulls: Option<NumpyMemory>,
    },
    Strings(ArrowStream),
    /// Made later, with the GIL.
    Objects,
}

pub fn columns<'py>(py: Python<'py>, table: &Arc<Table>, style: Style) -> PyResult<Vec<PandasColumn<'py>>> {
    let laid = Runs::convert(py, table, move |runs| {
        let indexes = (0..runs.table().schema.len()).collect();
        runs.each(indexes, |index| lay_out(runs, index, style))?.into_iter().collect::<Result<Vec<_>>>()
    })?;
    let _pause = (table.row_count() > 4096).then(|| CollectorPause::new(py)).transpose()?;
    let column = |(index, laid): (usize, Laid)| {
        let name = table.schema[index].name.to_string();
        Ok(match laid {
            Laid::Numbers { values, nulls } => (name, values.into_bound_py_any(py)?, nulls),
            Laid::Strings(stream) => (name, stream.into_bound_py_any(py)?, None),
            Laid::Objects => {
                (name, ObjectWriter::new(py, style.zoned).column(table, index)?.into_any(), None)
            }
        })
    };
    laid.into_iter().enumerate().map(column).collect()
}

fn lay_out(runs: &Runs, index: usize, style: Style) -> Result<Laid> {
    let ty = runs.table().schema[index].ty;
    let values = match ty {
        Type::Bool => {
            let flags =
                runs.fill(|run, part| write_all(part, run.column(index).truth().iter().map(u8::from)))?;
            NumpyMemory::new(flags, "b1")
        }
        Type::Int => NumpyMemory::new(numbers::<i32>(runs, index, 0, |int| int)?, "i4"),
        Type::Long => NumpyMemory::new(numbers::<i64>(runs, index, 0, |long| long)?, "i8"),
        Type::Real => NumpyMemory::new(numbers(runs, index, f64::NAN, |real| real)?, "f8"),
        Type::Datetime => times(runs, index, Datetime::UNIX_EPOCH.0, ["M8[ns]", "M8[us]"], style)?,
        Type::Timespan => times(runs, index, 0, ["m8[ns]", "m8[us]"], style)?,
        Type::String if style.arrow_strings => {
            let arrays =
                runs.map(|run| exportable(run.column(index).flatten().values().as_arrow().to_boxed()))?;
            let field = ArrowField::new("".into(), Arrow::LargeUtf8, true);
            return Ok(Laid::Strings(ArrowStream { field, arrays }));
        }
        Type::String | Type::Decimal | Type::Guid | Type::Dynamic | Type::Unknown => {
            return Ok(Laid::Objects);
        }
    };
    let needs_mask = ty == Type::Bool || ty.is_integer();
    Ok(Laid::Numbers { values, nulls: if needs_mask { null_mask(runs, index)? } else { None } })
}

fn write_all<T>(part: &mut [T], values: impl Iterator<Item = T>) {
    part.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
}

fn numbers<T: Native>(runs: &Runs, index: usize, null: T, change: impl Fn(T) -> T + Sync) -> Result<Vec<T>> {
    runs.fill(|run, part| {
        let array = run.column(index).numbers::<T>().unwrap_or_default();
        write_all(part, array.values().iter().map(|value| change(*value)));
        if let Some(validity) = array.validity() {
            (!validity).true_idx_iter().for_each(|row| part[row] = null);
        }
    })
}

fn null_mask(runs: &Runs, index: usize) -> Result<Option<NumpyMemory>> {
    let mut validities = runs.table().batches.iter().filter_map(|batch| batch.columns()[index].validity());
    if validities.all(|validity| validity.unset_bits() == 0) {
        return Ok(None);
    }
    let mask = runs.fill(|run, part: &mut [u8]| {
        if let Some(validity) = run.column(index).validity() {
            (!&validity).true_idx_iter().for_each(|row| part[row] = 1);
        }
    })?;
    Ok(Some(NumpyMemory::new(mask, "b1")))
}

fn times(
    runs: &Runs,
    index: usize,
    origin: i64,
    typestrs: [&'static str; 2],
    style: Style,
) -> Result<NumpyMemory> {
    let observed = runs.map(|run| {
        let array = run.column(index).numbers::<i64>().unwrap_or_default();
        let (mut has_nanoseconds, mut is_far) = (false, false);
        array.non_null_values_iter().for_each(|ticks| {
            has_nanoseconds |= ticks % Timespan::MICROSECOND != 0;
            is_far |= ticks.abs_diff(origin) > i64::MAX.unsigned_abs() / 100;
        });
        (has_nanoseconds, is_far)
    })?;
    let wants_nanoseconds =
        !style.prefer_microseconds || observed.iter().any(|(has_nanoseconds, _)| *has_nanoseconds);
    let [nanoseconds, microseconds] = typestrs;
    // The slot under a null may hold anything, so the arithmetic wraps.
    Ok(if wants_nanoseconds && !observed.iter().any(|(_, is_far)| *is_far) {
        let count = |ticks: i64| ticks.wrapping_sub(origin).wrapping_mul(100);
        NumpyMemory::new(numbers(runs, index, NAT, count)?, nanoseconds)
    } else {
        let count = |ticks: i64| ticks.wrapping_sub(origin).div_euclid(Timespan::MICROSECOND);
        NumpyMemory::new(numbers(runs, index, NAT, count)?, microseconds)
    })
}
