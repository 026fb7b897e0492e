//! What a caller gives a session, and what it gets back.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::error::Result;
use crate::file::FileAccess;
use crate::formats::FileSpec;
use crate::planner::Coverage;
use crate::render::Render;
use crate::runtime::Control;
use crate::source::Source;
use crate::types::{Scalar, Table, Type};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Kusto,
    Adxlite,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// In memory when `None`.
    pub path: Option<PathBuf>,
    pub read_only: bool,
    pub dialect: Dialect,
    pub files: FileAccess,
}

/// Tables and parameter values that belong to the caller, such as a notebook's variables.
/// Its tables hide the database's. It is asked only for what a query names, on the calling thread.
pub trait Environment {
    fn table_names(&self) -> Vec<String>;

    fn table(&self, name: &str) -> Result<Option<Arc<dyn Source>>>;

    /// For a table that is read from files, as `file()` would read them.
    fn files(&self, _name: &str) -> Option<FileSpec> {
        None
    }

    /// The value of a parameter that the query declares with type `ty`. The planner converts it.
    fn parameter(&self, _name: &str, _ty: Type) -> Result<Option<Scalar>> {
        Ok(None)
    }

    /// Whether it has given datetimes that had a time zone. See [`Output::is_zoned`].
    fn has_given_zoned(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub control: &'a Control,
    pub environment: Option<&'a dyn Environment>,
}

impl Request<'_> {
    pub(super) fn has_read_zoned(&self) -> bool {
        self.environment.is_some_and(Environment::has_given_zoned)
    }
}

#[derive(Clone, Debug)]
pub struct Output {
    pub kind: OutputKind,
    /// `PrimaryResult`, unless `as` or `fork` named it.
    pub name: String,
    pub table: Table,
    pub render: Option<Render>,
    /// See [`Control::notify`]. A chart adds its own, in `Chart::notes`.
    pub notices: Vec<String>,
    pub coverage: Coverage,
    pub elapsed: Duration,
    /// From `set display_rows`.
    pub display_rows: Option<usize>,
    /// Whether it read datetimes that came from Python with a time zone, so that Python marks its own as UTC.
    pub is_zoned: bool,
}

impl Output {
    pub fn new(kind: OutputKind, table: Table) -> Output {
        let (render, notices, coverage, elapsed, display_rows, is_zoned) = Default::default();
        let name = "PrimaryResult".into();
        Output { kind, name, table, render, notices, coverage, elapsed, display_rows, is_zoned }
    }

    /// The Markdown, if this is help.
    pub fn help(&self) -> Option<&str> {
        (self.kind == OutputKind::Help)
            .then(|| self.table.cells(0).next())
            .flatten()
            .map(|cell| cell.as_str())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputKind {
    /// The answer to a query or a `.show` command.
    Rows,
    /// What a command that changed something reports, such as the rows that it stored.
    Receipt,
    /// Markdown in the table's only cell, from `.help`.
    Help,
}
