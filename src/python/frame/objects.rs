//! Python objects as a column, whose type is the narrowest that holds every value. They come from `fetch`,
//! a function from a slice of rows to a list.

use std::ops::Range;

use pyo3::prelude::*;
use pyo3::types::{PyList, PySlice};

use crate::error::Result;
use crate::python::from_objects::ObjectReader;
use crate::runtime::Control;
use crate::types::{Column, ColumnBuilder, Type};

const SAMPLE_ROWS: usize = 128;
/// Few enough that the objects, which making the list touches, are still in the cache when they are read.
const LIST_ROWS: usize = 2048;

pub struct Objects {
    pub columns: Vec<Column>,
    /// The type of the rows that were checked.
    pub ty: Type,
    /// Whether a datetime among them had a time zone.
    pub is_zoned: bool,
}

/// `None` if the column is short, or the sample holds only nulls.
pub fn guess_type(fetch: &Bound<PyAny>, rows: usize, control: &Control) -> Result<Option<Type>> {
    if rows < 4 * SAMPLE_ROWS {
        return Ok(None);
    }
    let mut reader = ObjectReader::new(control);
    listed(fetch, 0..rows, rows / SAMPLE_ROWS)?.iter().for_each(|object| reader.classify(object));
    Ok(reader.kinds.ty())
}

pub fn exact_type(fetch: &Bound<PyAny>, rows: usize, control: &Control) -> Result<Type> {
    Ok(read(fetch, Type::Dynamic, 0, rows, control)?.ty)
}

/// Converts the first `rows` to `ty`, and finds the type of the first `checked_rows`.
pub fn read(
    fetch: &Bound<PyAny>,
    ty: Type,
    rows: usize,
    checked_rows: usize,
    control: &Control,
) -> Result<Objects> {
    let mut reader = ObjectReader::new(control);
    let mut columns = Vec::new();
    for batch in pieces(0..rows, control.batch_rows) {
        let mut column = ColumnBuilder::with_capacity(ty, batch.len());
        for piece in pieces(batch, LIST_ROWS) {
            listed(fetch, piece, 1)?.iter().try_for_each(|object| reader.push(object, &mut column))?;
        }
        // Other Python threads, and Ctrl-C, get their turn here.
        columns.push(fetch.py().detach(|| column.finish()));
    }
    for batch in pieces(rows..checked_rows, control.batch_rows) {
        for piece in pieces(batch, LIST_ROWS) {
            listed(fetch, piece, 1)?.iter().for_each(|object| reader.classify(object));
        }
        fetch.py().detach(|| control.check())?;
    }
    Ok(Objects { columns, ty: reader.kinds.ty().unwrap_or(Type::String), is_zoned: reader.has_read_zoned })
}

fn pieces(rows: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(most).map(move |start| start..rows.end.min(start + most))
}

fn listed<'py>(fetch: &Bound<'py, PyAny>, rows: Range<usize>, step: usize) -> PyResult<Bound<'py, PyList>> {
    let slice =
        PySlice::new(fetch.py(), rows.start.cast_signed(), rows.end.cast_signed(), step.cast_signed());
    Ok(fetch.call1((slice,))?.cast_into()?)
}
