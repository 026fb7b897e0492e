//! The caller's DataFrames and parameter values, lent to one script.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use foldhash::HashMap;
use pyo3::exceptions::PyKeyError;
use pyo3::intern;
use pyo3::prelude::*;

use super::exceptions::concerning;
use super::frame::{Frame, Terms};
use super::from_objects::ObjectReader;
use super::output::{LentOutput, PyOutput};
use crate::error::Result;
use crate::parser::ast::StatementKind;
use crate::parser::parse_script;
use crate::runtime::Control;
use crate::session::Environment;
use crate::source::Source;
use crate::types::{Scalar, Type};

/// Turns Python's tables into sources, and remembers what became of them.
pub struct Lender<'c> {
    /// `None` for an ingestion.
    script: Option<&'c str>,
    is_second_try: bool,
    control: &'c Control,
    terms: OnceCell<Terms>,
    frames: RefCell<Vec<Arc<Frame>>>,
    /// Set once datetimes with a time zone are read.
    read_zoned: Arc<AtomicBool>,
}

impl<'c> Lender<'c> {
    /// For completion, where a type judged from a sample is good enough.
    pub fn guessing(control: &'c Control) -> Lender<'c> {
        Lender {
            script: Some(""),
            is_second_try: false,
            control,
            terms: OnceCell::new(),
            frames: RefCell::default(),
            read_zoned: Arc::default(),
        }
    }

    /// Does `work`, and does it again with exact types if a guessed one was wrong.
    pub fn with<T>(
        script: Option<&'c str>,
        control: &'c Control,
        work: impl FnMut(&Lender) -> Result<T>,
    ) -> Result<T> {
        Lender::checked(script, control, work, Result::is_err)?
    }

    /// As [`Lender::with`], for work that has something to give even when it fails.
    pub fn checked<T>(
        script: Option<&'c str>,
        control: &'c Control,
        mut work: impl FnMut(&Lender) -> T,
        has_failed: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let lender = |is_second_try| Lender { script, is_second_try, ..Lender::guessing(control) };
        let first = lender(false);
        let outcome = work(&first);
        for frame in first.frames.take() {
            if frame.misled(script.unwrap_or(""), has_failed(&outcome), control)? {
                return Ok(work(&lender(true)));
            }
        }
        Ok(outcome)
    }

    fn terms(&self) -> Terms {
        *self.terms.get_or_init(|| {
            let statements = self.script.and_then(|text| parse_script(text).ok()).unwrap_or_default();
            let has_command = statements.iter().any(|each| matches!(each.kind, StatementKind::Command(_)));
            Terms {
                may_guess: !has_command && !self.is_second_try,
                must_copy: has_command || self.script.is_none(),
            }
        })
    }

    /// `table` is an earlier result or a `kqlite._frame.Frame`.
    pub fn lend(&self, name: &str, table: &Bound<PyAny>) -> Result<Arc<dyn Source>> {
        if let Ok(result) = table.cast::<PyOutput>() {
            return Ok(Arc::new(LentOutput {
                output: result.get().clone(),
                read_zoned: self.read_zoned.clone(),
            }));
        }
        let frame = Frame::new(table, self.terms(), self.read_zoned.clone(), self.control)
            .map_err(|error| concerning("table", name, error))?;
        let frame = Arc::new(frame);
        self.frames.borrow_mut().push(frame.clone());
        Ok(frame)
    }

    pub fn has_lent_frames(&self) -> bool {
        !self.frames.borrow().is_empty()
    }
}

/// For an ingestion, which names no table.
impl Environment for Lender<'_> {
    fn table_names(&self) -> Vec<String> {
        Vec::new()
    }

    fn table(&self, _: &str) -> Result<Option<Arc<dyn Source>>> {
        Ok(None)
    }

    fn has_given_zoned(&self) -> bool {
        self.read_zoned.load(Relaxed)
    }
}

/// A `kqlite._tables.Namespace`.
pub struct Namespace<'a> {
    object: &'a Py<PyAny>,
    lender: &'a Lender<'a>,
    tables: RefCell<HashMap<String, Option<Arc<dyn Source>>>>,
}

impl<'a> Namespace<'a> {
    pub fn new(object: &'a Py<PyAny>, lender: &'a Lender<'a>) -> Namespace<'a> {
        Namespace { object, lender, tables: RefCell::default() }
    }
}

impl Environment for Namespace<'_> {
    fn table_names(&self) -> Vec<String> {
        Python::attach(|py| self.object.call_method0(py, "table_names")?.extract(py)).unwrap_or_default()
    }

    fn table(&self, name: &str) -> Result<Option<Arc<dyn Source>>> {
        if let Some(known) = self.tables.borrow().get(name) {
            return Ok(known.clone());
        }
        let source = Python::attach(|py| {
            let table = self.object.bind(py).call_method1(intern!(py, "table"), (name,));
            let table = table.map_err(|failure| concerning("table", name, failure.into()))?;
            (!table.is_none()).then(|| self.lender.lend(name, &table)).transpose()
        })?;
        self.tables.borrow_mut().insert(name.to_owned(), source.clone());
        Ok(source)
    }

    fn parameter(&self, name: &str, ty: Type) -> Result<Option<Scalar>> {
        let mut reader = ObjectReader::new(self.lender.control);
        let value = Python::attach(|py| match self.object.bind(py).getattr("parameters")?.get_item(name) {
            Err(failure) if failure.is_instance_of::<PyKeyError>(py) => Ok(None),
            object => reader.scalar(object?, ty).map(Some),
        });
        self.lender.read_zoned.fetch_or(reader.has_read_zoned, Relaxed);
        value.map_err(|error| concerning("parameter", name, error))
    }

    fn has_given_zoned(&self) -> bool {
        self.lender.has_given_zoned()
    }
}
