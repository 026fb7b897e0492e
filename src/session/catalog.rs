//! What a query can name: the caller's tables, then the database's.

use std::sync::Arc;

use super::{Dialect, Environment};
use crate::error::Result;
use crate::formats::{OpenFiles, ReadOptions};
use crate::plan::Plan;
use crate::planner::{Catalog, Data, Declaration, Planner, QUICK_STEPS};
use crate::runtime::Control;
use crate::source::Source;
use crate::storage::Snapshot;
use crate::types::{Scalar, Schema, Table, Type};

pub(super) struct Names<'a> {
    pub database: &'a Snapshot,
    pub environment: Option<&'a dyn Environment>,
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
    ) -> Result<Planner<'n>> {
        let mut planner = Planner::new(self, data, self.control, dialect == Dialect::Adxlite);
        planner.settings.database_name = self.database.database_name();
        planner.settings.files = self.files.access().clone();
        if data.is_none() {
            planner.steps_left = QUICK_STEPS;
        }
        planner.declare_kept(kept)?;
        Ok(planner)
    }

    fn callers_table(&self, name: &str) -> Result<Option<Arc<dyn Source>>> {
        self.environment.map_or(Ok(None), |environment| environment.table(name, self.files))
    }
}

impl Catalog for Names<'_> {
    fn table_names(&self) -> Result<Vec<String>> {
        let mut names = self.database.table_names_by_age()?;
        names.extend(self.environment.into_iter().flat_map(Environment::table_names));
        Ok(names)
    }

    fn schema(&self, table: &str) -> Result<Option<Schema>> {
        match self.callers_table(table)? {
            Some(table) => Ok(Some(table.schema().clone())),
            None => self.database.declared_schema(table),
        }
    }

    fn function_names(&self) -> Result<Vec<String>> {
        self.database.function_names()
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
}

impl Data for Names<'_> {
    fn table(&self, name: &str) -> Result<Option<Arc<dyn Source>>> {
        match self.callers_table(name)? {
            Some(table) => Ok(Some(table)),
            None => self.database.table(name),
        }
    }

    fn open(
        &self,
        paths: &[String],
        schema: Option<&Schema>,
        options: &ReadOptions,
    ) -> Result<Arc<dyn Source>> {
        match schema {
            Some(schema) => self.files.open_as(paths, schema, options, self.control),
            None => self.files.open(paths, options, self.control),
        }
    }

    fn parameter(&self, name: &str, ty: Type) -> Result<Option<Scalar>> {
        self.environment.map_or(Ok(None), |environment| environment.parameter(name, ty))
    }

    fn run(&self, plan: &Plan) -> Result<Table> {
        crate::engine::run(plan, self.control)
    }
}
