//! What each statement of one script is planned with.

use std::sync::Arc;

use super::catalog::Names;
use super::{Dialect, Request};
use crate::error::Result;
use crate::formats::OpenFiles;
use crate::planner::{Declaration, Planner};
use crate::storage::Snapshot;

pub(super) struct Script<'a> {
    /// The text that its spans refer to.
    pub source: Arc<str>,
    pub kept: Vec<Declaration>,
    /// The script's own, so far.
    pub declarations: Vec<Declaration>,
    pub dialect: Dialect,
    pub request: Request<'a>,
}

impl Script<'_> {
    /// Each statement gets a new planner, and so a `now()` of its own.
    pub fn planning<T>(
        &self,
        database: &Snapshot,
        files: &OpenFiles,
        work: impl FnOnce(&mut Planner) -> Result<T>,
    ) -> Result<T> {
        let names = Names { database, environment: self.request.environment, files };
        let mut planner = Planner::new(&names, self.request.control, self.dialect == Dialect::Adxlite);
        planner.settings.database_name = database.database_name();
        planner.settings.files = files.access().clone();
        planner.declare_kept(&self.kept)?;
        self.declarations.iter().try_for_each(|(statement, source)| planner.declare(statement, source))?;
        work(&mut planner)
    }
}
