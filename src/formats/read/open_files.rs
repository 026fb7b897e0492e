//! The files that one statement reads.
//!
//! A column's type depends on all of its values, but the start of a file nearly always shows it. So a statement
//! runs on that guess, and its scan gathers the rest of the evidence. If the guess was wrong, it runs again.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::Files;
use super::file_set::FileSet;
use super::options::ReadOptions;
use crate::error::{Error, Result};
use crate::runtime::Control;
use crate::source::Source;

/// The default makes no guesses.
#[derive(Default)]
pub struct OpenFiles {
    may_guess: Cell<bool>,
    /// Kept for a second run, which needs their evidence and could not read a pipe again.
    sets: RefCell<Vec<Arc<FileSet>>>,
    unconfirmed: RefCell<Vec<(Arc<FileSet>, Arc<Files>)>>,
}

impl OpenFiles {
    /// Does `work`, and does it again if it ran on a wrong guess. Before anything that cannot be taken back,
    /// `work` must call [`OpenFiles::confirm`].
    pub fn guessing<T>(control: &Control, mut work: impl FnMut(&OpenFiles) -> Result<T>) -> Result<T> {
        let files = OpenFiles { may_guess: true.into(), ..OpenFiles::default() };
        let outcome = work(&files);
        if files.confirm(control).is_ok() {
            return outcome;
        }
        drop(outcome);
        control.check()?;
        files.unconfirmed.take();
        work(&files)
    }

    /// Fails unless every guess so far was right. No more are made.
    pub fn confirm(&self, control: &Control) -> Result<()> {
        self.may_guess.set(false);
        for (set, guess) in self.unconfirmed.borrow().iter() {
            set.survey_rest(control)?;
            if set.has_news() || !set.table()?.reads_as(guess) {
                return Err(wrong_guess());
            }
        }
        self.unconfirmed.take();
        Ok(())
    }

    /// The files that `patterns` match, with each column's type inferred from all of its values.
    pub fn open(
        &self,
        patterns: &[String],
        options: &ReadOptions,
        control: &Control,
    ) -> Result<Arc<dyn Source>> {
        let mut sets = self.sets.borrow_mut();
        if let Some(set) = sets.iter().find(|set| set.is_of(patterns, options)) {
            return self.table(set, control);
        }
        let set = Arc::new(FileSet::open(patterns, options, control)?);
        sets.push(set.clone());
        self.table(&set, control)
    }

    /// As [`OpenFiles::open`], for files that outlive the statement.
    pub fn table(&self, set: &Arc<FileSet>, control: &Control) -> Result<Arc<dyn Source>> {
        // What the start leaves ambiguous, the rest may settle.
        if self.may_guess.get()
            && !set.is_surveyed()
            && let Ok(guess) = set.table().map(Arc::new)
        {
            self.unconfirmed.borrow_mut().push((set.clone(), guess.clone()));
            return Ok(guess);
        }
        set.survey_rest(control)?;
        Ok(Arc::new(set.table()?))
    }
}

/// Ends the first run, so nobody sees it.
pub(super) fn wrong_guess() -> Error {
    Error::internal("a file's columns are not what its start suggested")
}
