//! What the planner is given from outside: names and schemas always, and data only to run a query.

use std::sync::Arc;

use crate::error::Result;
use crate::formats::{FileSpec, OpenFiles};
use crate::plan::Plan;
use crate::source::Source;
use crate::types::{Scalar, Schema, Table, Type};
use crate::workspace::library::Library;

/// The names that a query may use without declaring them. It offers no way to reach a row.
pub trait Catalog {
    /// In the order that a wildcard takes them.
    fn table_names(&self) -> Result<Vec<String>>;
    /// It may be open, and its types unknown.
    fn schema(&self, table: &str) -> Result<Option<Schema>>;
    /// The files that the caller has given a table's name to, as `--table` does.
    fn named_files(&self, table: &str) -> Option<FileSpec>;
    fn function_names(&self) -> Result<Vec<String>>;
    /// The functions that a wildcard takes for tables.
    fn view_names(&self) -> Result<Vec<String>>;
    /// A stored function's text: `(parameters) { body }`.
    fn function(&self, name: &str) -> Result<Option<String>>;
    /// Its definitions lie beneath all of the above.
    fn library(&self) -> &Library;
}

/// The planner's one way to rows, files and the caller's values. Without it, a query is only bound.
pub trait Data {
    fn table(&self, name: &str) -> Result<Option<Arc<dyn Source>>>;
    /// Fails if a column of the table cannot be read.
    fn check_readable(&self, table: &str) -> Result<()>;
    fn files(&self) -> &OpenFiles;
    fn parameter(&self, name: &str, ty: Type) -> Result<Option<Scalar>>;
    /// Runs a part of the query whose rows the rest of the plan depends on.
    fn run(&self, plan: &Plan) -> Result<Table>;
}
