//! A result that Python holds, and the forms that it can take.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use polars_arrow::array::StructArray;
use polars_arrow::datatypes::{ArrowDataType as Arrow, Field as ArrowField};
use pyo3::prelude::*;

use super::capsule::ArrowStream;
use super::frame::unshared;
use super::pandas::{self, PandasColumn};
use super::runner::wait_for;
use super::runs::Runs;
use crate::display::{self, Chart, TableOptions};
use crate::error::{Error, Result};
use crate::formats::arrow::bridge::exportable;
use crate::formats::arrow::{ColumnExport, Destination};
use crate::render::Render;
use crate::runtime::Control;
use crate::runtime::parallel;
use crate::session::{Output, OutputKind};
use crate::source::{Demand, Source};
use crate::stream::Stream;
use crate::types::{Batch, Schema, Table, Type};

#[derive(Clone)]
#[pyclass(frozen, name = "Output", module = "kqlite._native")]
pub struct PyOutput {
    table: Arc<Table>,
    /// Whether datetimes are to be marked as UTC.
    #[pyo3(get)]
    zoned: bool,
    #[pyo3(get)]
    name: String,
    #[pyo3(get)]
    notices: Vec<String>,
    kind: OutputKind,
    render: Option<Render>,
    display_rows: Option<usize>,
    elapsed: Duration,
}

impl PyOutput {
    /// A result that `may_share_memory` with a DataFrame must not change when that does.
    pub fn new(output: Output, may_share_memory: bool) -> PyOutput {
        let Output { kind, name, mut table, render, notices, display_rows, elapsed, is_zoned: zoned, .. } =
            output;
        if may_share_memory {
            let copy =
                |batch: Batch| Batch::new(batch.columns().iter().map(unshared).collect(), batch.rows());
            table.batches = parallel::map(table.batches, copy);
        }
        PyOutput { table: Arc::new(table), zoned, name, notices, kind, render, display_rows, elapsed }
    }

    fn table_options(&self) -> TableOptions {
        let default = TableOptions::default();
        TableOptions { max_rows: self.display_rows.unwrap_or(default.max_rows), ..default }
    }

    fn with_chart<T: Send + 'static>(&self, py: Python, work: fn(Chart) -> Result<T>) -> PyResult<Option<T>> {
        let (table, Some(render)) = (self.table.clone(), self.render.clone()) else { return Ok(None) };
        wait_for(py, move |_| display::describe(&table, &render)?.map(work).transpose())
    }
}

/// A result that a later query reads.
pub struct LentOutput {
    pub output: PyOutput,
    pub read_zoned: Arc<AtomicBool>,
}

impl Source for LentOutput {
    fn schema(&self) -> &Schema {
        &self.output.table.schema
    }

    fn scan<'a>(&'a self, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        self.read_zoned.fetch_or(self.output.zoned && demand.may_read_datetimes(self.schema()), Relaxed);
        self.output.table.scan(demand, control)
    }
}

#[pymethods]
impl PyOutput {
    #[staticmethod]
    fn empty() -> PyOutput {
        PyOutput {
            table: Arc::default(),
            zoned: false,
            name: "PrimaryResult".into(),
            notices: Vec::new(),
            kind: OutputKind::Rows,
            render: None,
            display_rows: None,
            elapsed: Duration::ZERO,
        }
    }

    #[getter]
    fn kind(&self) -> &'static str {
        match self.kind {
            OutputKind::Rows => "rows",
            OutputKind::Receipt => "receipt",
            OutputKind::Help => "help",
        }
    }

    #[getter]
    fn schema(&self) -> Vec<(String, &'static str)> {
        named_types(&self.table.schema)
    }

    #[getter]
    fn rows(&self) -> usize {
        self.table.row_count()
    }

    #[getter]
    fn visualization(&self) -> Option<&str> {
        Some(&self.render.as_ref()?.visualization)
    }

    fn pandas_columns<'py>(
        &self,
        py: Python<'py>,
        arrow_strings: bool,
        prefer_microseconds: bool,
    ) -> PyResult<Vec<PandasColumn<'py>>> {
        pandas::columns(
            py,
            &self.table,
            pandas::Style { arrow_strings, prefer_microseconds, zoned: self.zoned },
        )
    }

    /// Without `extension_types`, guids and dynamic values are plain text.
    fn arrow_stream(&self, py: Python, extension_types: bool) -> PyResult<ArrowStream> {
        let zoned = self.zoned;
        let destination = move |ty| match ty {
            Type::Guid | Type::Dynamic if !extension_types => Destination::File,
            _ => Destination::DataFrame { zoned },
        };
        Runs::convert(py, &self.table, move |runs| record_batches(runs, destination))
    }

    fn html(&self) -> String {
        display::table_html(&self.table, &self.table_options())
    }

    fn text(&self) -> String {
        display::table_text(&self.table, &self.table_options())
    }

    /// The chart as JSON, and its notes.
    fn chart(&self, py: Python) -> PyResult<Option<(String, Vec<String>)>> {
        self.with_chart(py, |chart| Ok((to_json(&chart)?, chart.notes)))
    }

    /// The bundle as JSON. With `rows`, those stand in for this result's own, as after an edit.
    fn table_bundle(&self, py: Python, notices: Vec<String>, rows: Option<&PyOutput>) -> PyResult<String> {
        let table = rows.unwrap_or(self).table.clone();
        let options = TableOptions { elapsed: Some(self.elapsed), ..self.table_options() };
        wait_for(py, move |_| to_json(&display::table_bundle(&table, &options, &notices)))
    }

    /// The bundle as JSON, with nothing yet as its plain text.
    fn chart_bundle(&self, py: Python) -> PyResult<Option<String>> {
        self.with_chart(py, |chart| to_json(&display::chart_bundle(&chart, "")?))
    }
}

fn to_json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}

#[pyfunction]
pub fn notices_html(notices: Vec<String>) -> String {
    display::notices_html(&notices)
}

#[pyfunction]
pub fn notices_text(notices: Vec<String>) -> String {
    display::notices_text(&notices)
}

pub fn named_types(schema: &Schema) -> Vec<(String, &'static str)> {
    schema.iter().map(|field| (field.name.to_string(), field.ty.name())).collect()
}

fn record_batches(runs: &Runs, destination: impl Fn(Type) -> Destination + Sync) -> Result<ArrowStream> {
    let table = runs.table();
    if let Some(name) = table.schema.names().find(|name| name.contains('\0')) {
        return Err(Error::schema(format!("Arrow cannot name a column `{name}`")).hint("use project-rename"));
    }
    let exports = runs.each(table.schema.iter().enumerate().collect(), |(index, field)| {
        let mut export = ColumnExport::new(field, destination(field.ty));
        table.batches.iter().for_each(|batch| export.observe(&batch.columns()[index]));
        export
    })?;
    let dtype = Arrow::Struct(exports.iter().map(ColumnExport::field).collect());
    let arrays = runs.map(|run| {
        let columns = exports.iter().enumerate().map(|(index, export)| export.array(&run.column(index)));
        StructArray::new(dtype.clone(), run.rows(), columns.map(exportable).collect(), None).boxed()
    })?;
    Ok(ArrowStream { field: ArrowField::new("".into(), dtype, false), arrays })
}
