//! What a query can name: the caller's tables, then the database's.

use std::sync::Arc;

use super::Environment;
use crate::error::Result;
use crate::formats::{OpenFiles, ReadOptions};
use crate::plan::Plan;
use crate::planner::{Catalog, Data};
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
