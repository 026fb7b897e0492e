//! The files that one statement reads.
//!
//! A column's type depends on all of its values, but the start of a file nearly always shows it. So a statement
//! runs on that guess, and its scan gathers the rest of the evidence on the columns that it reads. If the guess was wrong, it runs again.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::file_set::FileSet;
use super::file_spec::{ByPosition, FileSpec};
use super::options::ReadOptions;
use super::remembered::{FileMemory, Loan};
use super::table::Files;
use crate::error::{ErrorKind, Result};
use crate::file::FileAccess;
use crate::runtime::{Control, lock};
use crate::source::Source;
use crate::types::Schema;

/// It makes guesses only inside [`OpenFiles::guessing`].
#[derive(Default)]
pub struct OpenFiles {
    access: FileAccess,
    loan: Option<Loan>,
    may_guess: Cell<bool>,
    all_types_matter: Cell<bool>,
    /// Kept for a second run, which needs their evidence and could not read a pipe again.
    sets: RefCell<Vec<Arc<FileSet>>>,
    tables: RefCell<Vec<OpenTable>>,
}

struct OpenTable {
    set: Arc<FileSet>,
    files: Arc<Files>,
    is_guess: bool,
}

/// What becomes of a run that was based on guesses.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Stands,
    RunAgain,
}

impl OpenFiles {
    pub fn new(access: FileAccess) -> OpenFiles {
        OpenFiles { access, ..OpenFiles::default() }
    }

    /// Uses what earlier statements learnt of the same files, and adds to it.
    pub fn remembering(self, memory: Option<Arc<FileMemory>>) -> OpenFiles {
        OpenFiles { loan: memory.map(Loan::new), ..self }
    }

    /// Declares that the statement may depend on the type of a column that it does not read.
    pub fn check_all_types(&self) {
        self.all_types_matter.set(true);
    }

    /// Takes each file's columns and types from its start, and never checks them. No query may use this.
    pub fn for_preview(access: FileAccess) -> OpenFiles {
        OpenFiles { may_guess: true.into(), ..OpenFiles::new(access) }
    }

    pub fn access(&self) -> &FileAccess {
        &self.access
    }

    /// Does `work`, and does it again if it ran on a wrong guess. It must do nothing that cannot be taken back, and
    /// return what is left to do, such as results to show or a transaction to commit.
    pub fn guessing<T>(self, control: &Control, mut work: impl FnMut(&OpenFiles) -> Result<T>) -> Result<T> {
        self.may_guess.set(true);
        let outcome = work(&self);
        let was_stopped = outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Replan);
        // A wrong guess about any column may have caused the error.
        self.all_types_matter.update(|matter| matter || outcome.is_err());
        let outcome = if self.verdict(control)? == Verdict::Stands && !was_stopped {
            outcome?
        } else {
            drop(outcome);
            control.take_notices();
            self.tables.take();
            work(&self)?
        };
        self.report(control).map(|()| outcome)
    }

    /// Gives the notices about the columns that have been read.
    pub fn report(&self, control: &Control) -> Result<()> {
        self.tables.take().iter().try_for_each(|table| table.set.report_outliers(&table.files, control))
    }

    /// Judges the guesses. No more are made.
    fn verdict(&self, control: &Control) -> Result<Verdict> {
        self.may_guess.set(false);
        for OpenTable { set, files, .. } in self.tables.borrow().iter().filter(|table| table.is_guess) {
            // A file that cannot be read fails the second run, which can point at its place in the query.
            if !set
                .confirms(files, self.all_types_matter.get(), control)
                .or_else(|_| control.check().map(|()| false))?
            {
                return Ok(Verdict::RunAgain);
            }
        }
        Ok(Verdict::Stands)
    }

    /// The files under a declared schema: delimited text by position, other formats by name.
    pub fn open_as(
        &self,
        patterns: &[String],
        schema: &Schema,
        options: &ReadOptions,
        control: &Control,
    ) -> Result<Arc<dyn Source>> {
        let spec =
            FileSpec::new(patterns.into(), options.clone()).by_position(ByPosition::Always(schema.clone()));
        self.read(&spec, control)
    }

    /// The files that `patterns` match, with each column's type inferred from all of its values.
    pub fn open(
        &self,
        patterns: &[String],
        options: &ReadOptions,
        control: &Control,
    ) -> Result<Arc<dyn Source>> {
        self.read(&FileSpec::new(patterns.into(), options.clone()), control)
    }

    pub fn read(&self, spec: &FileSpec, control: &Control) -> Result<Arc<dyn Source>> {
        self.table(&self.file_set(spec, control)?, control)
    }

    /// Opens the files, unless this statement or an earlier use of `spec` has.
    pub fn file_set(&self, spec: &FileSpec, control: &Control) -> Result<Arc<FileSet>> {
        let (mut sets, mut opened) = (self.sets.borrow_mut(), lock(&spec.opened));
        if let Some(set) = opened.iter().chain(&*sets).find(|set| set.is_of(spec)) {
            return Ok(set.clone());
        }
        let set = Arc::new(FileSet::open(&self.access, spec, self.loan.as_ref(), control)?);
        sets.push(set.clone());
        opened.push(set.clone());
        Ok(set)
    }

    pub fn table(&self, set: &Arc<FileSet>, control: &Control) -> Result<Arc<dyn Source>> {
        // What the start leaves ambiguous, the rest may settle.
        let guess = (self.may_guess.get() && !set.is_surveyed()).then(|| set.table(control).ok()).flatten();
        let is_guess = guess.is_some();
        let files =
            Arc::new(guess.map_or_else(|| set.survey_rest(control).and_then(|()| set.table(control)), Ok)?);
        self.tables.borrow_mut().push(OpenTable { set: set.clone(), files: files.clone(), is_guess });
        Ok(files)
    }
}
