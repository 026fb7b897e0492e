//! What each statement of one script is planned with.

use std::sync::Arc;

use super::catalog::Names;
use super::{Dialect, Request};
use crate::error::{Error, ErrorKind, Result, SourceText};
use crate::formats::OpenFiles;
use crate::parser::ast::Statement;
use crate::planner::{Analysis, Declaration, Planner, Purpose, QUICK_STEPS};
use crate::storage::Snapshot;
use crate::workspace::library::Library;

pub(super) struct Script<'a> {
    /// The text that its spans refer to.
    pub source: SourceText,
    pub kept: Vec<Declaration>,
    /// The script's own, so far.
    pub declarations: Vec<Declaration>,
    pub dialect: Dialect,
    pub library: Arc<Library>,
    /// See `BlindSpots::is_thorough`.
    pub is_hunt: bool,
    pub request: Request<'a>,
}

impl Script<'_> {
    /// Each statement gets a new planner, and so a `now()` of its own. Under `set query_now = 'latest'`, `work` is
    /// done twice.
    pub fn planning<T>(
        &self,
        database: &Snapshot,
        files: &OpenFiles,
        mut work: impl FnMut(&mut Planner) -> Result<T>,
    ) -> Result<T> {
        let (names, mut latest) = (self.names(database, files), None);
        loop {
            let mut planner = names.planner(Some(&names), self.dialect, &self.kept, latest.take())?;
            planner.blind_spots.is_thorough = self.is_hunt;
            let mut declarations = self.declarations.iter();
            let declared =
                declarations.try_for_each(|(statement, source)| planner.declare(statement, source));
            let outcome = declared.and_then(|()| work(&mut planner));
            latest = planner.latest_time()?;
            if latest.is_none() {
                return outcome;
            }
        }
    }

    /// Binds the declarations so far and then `statements`, without data and in at most `steps`.
    pub fn analyze(
        &self,
        database: &Snapshot,
        files: &OpenFiles,
        statements: &[Statement],
        steps: usize,
        purpose: Purpose,
    ) -> Result<Analysis> {
        let declarations = self.declarations.iter().map(|(statement, _)| statement);
        let names = self.names(database, files);
        let mut planner = names.planner(None, self.dialect, &self.kept, None)?;
        planner.steps_left = steps;
        planner.analyze(declarations.chain(statements), &self.source, purpose)
    }

    /// Planning stops at the first wrong name or type. This adds the statement's other ones to its report.
    pub fn with_other_errors(
        &self,
        error: Error,
        database: &Snapshot,
        files: &OpenFiles,
        statement: &Statement,
    ) -> Error {
        if !matches!(error.kind(), ErrorKind::Translation | ErrorKind::TableNotFound) {
            return error;
        }
        let analysis =
            self.analyze(database, files, std::slice::from_ref(statement), QUICK_STEPS, Purpose::Explain);
        error.followed_by(analysis.unwrap_or_default().errors)
    }

    fn names<'n>(&'n self, database: &'n Snapshot, files: &'n OpenFiles) -> Names<'n> {
        let Request { environment, control } = self.request;
        Names { database, environment, library: &self.library, files, control }
    }
}
