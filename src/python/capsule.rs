//! Arrow streams from and to Python, by the PyCapsule protocol.

use std::ffi::CStr;

use polars_arrow::array::Array;
use polars_arrow::datatypes::Field;
use polars_arrow::ffi::{ArrowArrayStream, ArrowArrayStreamReader, export_iterator};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::error::{Error, Result};

const CAPSULE_NAME: &CStr = c"arrow_array_stream";

/// Arrays of one type. It may be read any number of times.
#[pyclass(frozen, module = "kqlite._native")]
pub struct ArrowStream {
    pub field: Field,
    pub arrays: Vec<Box<dyn Array>>,
}

impl ArrowStream {
    #[expect(unsafe_code, reason = "the protocol hands over a C structure")]
    pub fn read(producer: &Bound<PyAny>) -> Result<ArrowStream> {
        let unreadable = |_| Error::schema("has an Arrow type that KQL has no match for");
        let capsule = producer.call_method0(intern!(producer.py(), "__arrow_c_stream__"))?;
        let pointer =
            capsule.cast::<PyCapsule>().map_err(PyErr::from)?.pointer_checked(Some(CAPSULE_NAME))?;
        // SAFETY: a capsule of this name holds a valid stream. A consumer takes it by leaving a released
        // one in its place, and the arrays that it yields own their memory.
        let mut reader = unsafe {
            let stream = pointer.cast::<ArrowArrayStream>().replace(ArrowArrayStream::empty());
            ArrowArrayStreamReader::try_new(Box::new(stream)).map_err(unreadable)?
        };
        // SAFETY: as above.
        let arrays = std::iter::from_fn(|| unsafe { reader.next() });
        let arrays = arrays.collect::<Result<_, _>>().map_err(unreadable)?;
        Ok(ArrowStream { field: reader.field().clone(), arrays })
    }
}

#[pymethods]
impl ArrowStream {
    /// The protocol lets a producer ignore the schema that is asked for.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let arrays = Box::new(self.arrays.clone().into_iter().map(Ok));
        PyCapsule::new_with_value(py, export_iterator(arrays, self.field.clone()), CAPSULE_NAME)
    }
}
