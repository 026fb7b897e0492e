//! What a query can name: the caller's tables, then the database's.

use std::sync::Arc;

use super::{Dialect, Environment};
use crate::error::Result;
use crate::formats::{FileSpec, OpenFiles};
use crate::plan::Plan;
use crate::planner::{Catalog, Data, Declaration, Latest, Planner, QUICK_STEPS};
use crate::runtime::Control;
use crate::source::Source;
use crate::storage::Snapshot;
use crate::types::{Scalar, Schema, Table, Type};
use crate::workspace::library::Library;

pub(super) struct Names<'a> {
    pub database: &'a Snapshot,
    pub environment: Option<&'a dyn Environment>,
    pub library: &'a Library,
    pub files: &'a OpenFiles,
    pub control: &'a Control,
}

impl Names<'_> {
    /// A planner over these names, which has taken in the `kept` declarations.
    pub fn planner<'n>(
        &'n self,
        data: Option<&'n dyn Data>,
        dialect: Dialect,
        kept: &[Declaration],
        latest: Option<Latest>,
    ) -> Result<Planner<'n>> {
        let mut planner = Planner::new(self, data, self.control, dialect == Dialect::Adxlite);
        planner.settings.database_name = self.database.database_name();
        planner.settings.files = self.files.access().clone();
        if data.is_none() {
            planner.steps_left = QUICK_STEPS;
        }
        planner.assume_latest_time(latest);
        planner.declare_kept(kept)?;
        Ok(planner)
    }

    fn callers_table(&self, name: &str) -> Result<Option<Arc<dyn Source>>> {
        self.environment.map_or(Ok(None), |environment| environment.table(name))
    }
}

impl Catalog for Names<'_> {
    fn table_names(&self) -> Result<Vec<String>> {
        let mut names = self.database.table_names_by_age()?;
        names.extend(self.environment.into_iter().flat_map(Environment::table_names));
        Ok(names)
    }

    fn schema(&self, table: &str) -> Result<Option<Schema>> {
        if let Some(spec) = self.named_files(table) {
            return Ok(Some(self.files.read(&spec, self.control)?.schema().clone()));
        }
        match self.callers_table(table)? {
            Some(table) => Ok(Some(table.schema().clone())),
            None => self.database.declared_schema(table),
        }
    }

    fn named_files(&self, table: &str) -> Option<FileSpec> {
        self.environment?.files(table)
    }

    fn function_names(&self) -> Result<Vec<String>> {
        let mut names = self.database.function_names()?;
        names.extend(self.library.function_names().map(String::from));
        Ok(names)
    }

    fn view_names(&self) -> Result<Vec<String>> {
        self.database.view_names()
    }

    fn function(&self, name: &str) -> Result<Option<String>> {
        let is_hidden = || {
            self.environment.is_some_and(|environment| environment.table_names().iter().any(|it| it == name))
        };
        Ok(self.database.function(name)?.filter(|_| !is_hidden()).map(|function| function.definition))
    }

    fn library(&self) -> &Library {
        self.library
    }
}

impl Data for Names<'_> {
    fn table(&self, name: &str) -> Result<Option<Arc<dyn Source>>> {
        match self.callers_table(name)? {
            Some(table) => Ok(Some(table)),
            None => self.database.table(name),
        }
    }

    fn check_readable(&self, table: &str) -> Result<()> {
        self.database.check_readable(table)
    }

    fn files(&self) -> &OpenFiles {
        self.files
    }

    fn parameter(&self, name: &str, ty: Type) -> Result<Option<Scalar>> {
        self.environment.map_or(Ok(None), |environment| environment.parameter(name, ty))
    }

    fn run(&self, plan: &Plan) -> Result<Table> {
        crate::engine::run(plan, self.control)
    }
}
