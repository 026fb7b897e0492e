//! What a query can name: the caller's tables, then the database's.

use std::sync::Arc;

use super::Environment;
use crate::error::Result;
use crate::formats::OpenFiles;
use crate::planner::Catalog;
use crate::source::Source;
use crate::storage::Snapshot;
use crate::types::{Scalar, Type};

pub(super) struct Names<'a> {
    pub database: &'a Snapshot,
    pub environment: Option<&'a dyn Environment>,
    pub files: &'a OpenFiles,
}

impl Catalog for Names<'_> {
    fn table_names(&self) -> Result<Vec<String>> {
        let mut names = self.database.table_names_by_age()?;
        names.extend(self.environment.into_iter().flat_map(Environment::table_names));
        Ok(names)
    }

    fn table(&self, name: &str) -> Result<Option<Arc<dyn Source>>> {
        let Some(environment) = self.environment else { return self.database.table(name) };
        match environment.table(name, self.files)? {
            Some(table) => Ok(Some(table)),
            None => self.database.table(name),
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

    fn parameter(&self, name: &str, ty: Type) -> Result<Option<Scalar>> {
        self.environment.map_or(Ok(None), |environment| environment.parameter(name, ty))
    }

    fn files(&self) -> &OpenFiles {
        self.files
    }
}
