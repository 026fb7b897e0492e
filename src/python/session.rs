//! The session, as Python calls it.

use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::exceptions::concerning;
use super::from_objects::ObjectReader;
use super::namespace::{Lender, Namespace};
use super::output::{PyOutput, named_types};
use super::runner::wait_for;
use super::shared::SharedSession;
use crate::error::Result;
use crate::file::local_path;
use crate::formats::{FileSpec, ReadOptions};
use crate::parser::ast::StoreMode;
use crate::runtime::Control;
use crate::session::{Dialect, Options, Request, Session};
use crate::types::Type;
use crate::workspace::library::Library;
use pyo3::types::PyDict;

type Offered = (usize, usize, Vec<(String, &'static str)>);

#[pyclass(frozen, name = "Session", module = "kqlite._native")]
pub struct PySession(Arc<SharedSession>, Vec<String>);

#[pymethods]
impl PySession {
    #[new]
    #[pyo3(signature = (path, dialect, read_only, libraries = Vec::new()))]
    fn new(
        py: Python,
        path: Option<&str>,
        dialect: &str,
        read_only: bool,
        libraries: Vec<String>,
    ) -> PyResult<PySession> {
        let path = path.map(local_path).transpose()?;
        let options = Options { path, read_only, dialect: parse_dialect(dialect)?, ..Options::default() };
        let libraries = libraries.iter().map(|path| local_path(path)).collect::<Result<Vec<_>>>()?;
        wait_for(py, move |control| {
            let library = Arc::new(Library::load(&libraries, control)?);
            let session = Session::open(options)?.with_library(library).remembering_files();
            Ok(PySession(Arc::new(SharedSession::new(session)), control.take_notices()))
        })
    }

    /// Those that opening it gave.
    fn notices(&self) -> Vec<String> {
        self.1.clone()
    }

    fn preset(&self, py: Python, option: String, value: String) -> PyResult<()> {
        self.with(py, move |session, control| session.preset(&option, &value, control))
    }

    /// Runs a script in a session of its own.
    #[staticmethod]
    fn run_once(py: Python, dialect: &str, text: String, namespace: Py<PyAny>) -> PyResult<Vec<PyOutput>> {
        let options = Options { dialect: parse_dialect(dialect)?, ..Options::default() };
        wait_for(py, move |control| run(&Session::open(options)?, &text, &namespace, control))
    }

    fn run(&self, py: Python, text: String, namespace: Py<PyAny>) -> PyResult<Vec<PyOutput>> {
        self.with(py, move |session, control| run(session, &text, &namespace, control))
    }

    /// Like `run`, but returns the exception, after the results of the statements before it.
    fn run_until_error(
        &self,
        py: Python,
        text: String,
        namespace: Py<PyAny>,
    ) -> (Vec<PyOutput>, Option<PyErr>) {
        // An interrupt discards what the work returns.
        let (finished, outputs) = std::sync::mpsc::channel();
        let outcome = self.with(py, move |session, control| {
            let (outputs, outcome) = run_until_error(session, &text, &namespace, control)?;
            drop(finished.send(outputs));
            outcome
        });
        (outputs.try_recv().unwrap_or_default(), outcome.err())
    }

    /// The range of code points to replace, and each completion's text and kind.
    fn complete(&self, py: Python, text: String, cursor: usize, namespace: Py<PyAny>) -> PyResult<Offered> {
        self.with(py, move |session, control| {
            let lender = Lender::guessing(control);
            let found = session.complete(&text, cursor, Some(&Namespace::new(&namespace, &lender)));
            let items = found.items.into_iter().map(|item| (item.text, item.kind));
            Ok((found.replaced.start, found.replaced.end, items.collect()))
        })
    }

    fn ingest(
        &self,
        py: Python,
        name: String,
        table: Py<PyAny>,
        are_records: bool,
        append: bool,
    ) -> PyResult<()> {
        self.with(py, move |session, control| {
            Lender::with(None, control, |lender| {
                let source = Python::attach(|py| lender.lend(&name, table.bind(py)))?;
                session
                    .ingest(
                        &name,
                        source,
                        are_records,
                        store_mode(append),
                        Request { control, environment: Some(lender) },
                    )
                    .map(drop)
            })
        })
    }

    /// Returns the notices.
    fn ingest_file(
        &self,
        py: Python,
        name: String,
        pattern: String,
        append: bool,
        settings: &Bound<PyDict>,
    ) -> PyResult<Vec<String>> {
        let (mut options, control) = (ReadOptions::default(), Control::default());
        for (option, value) in settings {
            let option: String = option.extract()?;
            let value = ObjectReader::new(&control).scalar(value, Type::String);
            options.set(&option, value.map_err(|error| concerning("option", &option, error))?.value())?;
        }
        self.with(py, move |session, control| {
            let files = FileSpec::new(vec![pattern], options);
            session.ingest_files(&name, &files, store_mode(append), control).map(|_| control.take_notices())
        })
    }

    fn uncover(&self, py: Python, name: String) -> PyResult<()> {
        self.with(py, move |session, _| {
            session.uncover(&name);
            Ok(())
        })
    }

    fn table_names(&self, py: Python) -> PyResult<Vec<String>> {
        self.with(py, |session, control| session.table_names(control))
    }

    fn table_schema(&self, py: Python, name: String) -> PyResult<Vec<(String, &'static str)>> {
        self.with(py, move |session, control| Ok(named_types(&session.table_schema(&name, control)?)))
    }

    fn drop_table(&self, py: Python, name: String) -> PyResult<()> {
        self.with(py, move |session, control| session.drop_table(&name, control))
    }

    fn close(&self, py: Python) -> PyResult<()> {
        let shared = self.0.clone();
        wait_for(py, move |_| shared.close())
    }
}

impl PySession {
    fn with<T: Send + 'static>(
        &self,
        py: Python,
        work: impl FnOnce(&Session, &Control) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let shared = self.0.clone();
        wait_for(py, move |control| shared.with(|session| work(session, control)))
    }
}

fn run(session: &Session, text: &str, namespace: &Py<PyAny>, control: &Control) -> Result<Vec<PyOutput>> {
    let (outputs, outcome) = run_until_error(session, text, namespace, control)?;
    outcome.map(|()| outputs)
}

fn run_until_error(
    session: &Session,
    text: &str,
    namespace: &Py<PyAny>,
    control: &Control,
) -> Result<(Vec<PyOutput>, Result<()>)> {
    let work = |lender: &Lender| {
        let environment = Namespace::new(namespace, lender);
        let mut outputs = Vec::new();
        let outcome =
            session.run(text, Request { control, environment: Some(&environment) }, &mut |output| {
                outputs.push(PyOutput::new(output, lender.has_lent_frames()));
                Ok(())
            });
        (outputs, outcome)
    };
    Lender::checked(Some(text), control, work, |(_, outcome)| outcome.is_err())
}

fn store_mode(append: bool) -> StoreMode {
    if append { StoreMode::SetOrAppend } else { StoreMode::SetOrReplace }
}

fn parse_dialect(name: &str) -> PyResult<Dialect> {
    match name {
        "kusto" => Ok(Dialect::Kusto),
        "adxlite" => Ok(Dialect::Adxlite),
        _ => Err(PyValueError::new_err(format!("dialect must be \"kusto\" or \"adxlite\", not {name:?}"))),
    }
}
