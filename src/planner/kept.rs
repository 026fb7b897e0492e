//! The declarations that a session keeps between cells. Unlike a query's own, they go by name: each sees all
//! the others, whatever their order, and its own name means what lies beneath it.

use std::cell::OnceCell;
use std::rc::Rc;

use super::Planner;
use super::scope::{Entry, Meaning, Scope};
use crate::error::{Error, Result, SourceText};
use crate::parser::ast::{Statement, StatementKind};
use crate::types::quote_name;

/// A `let`, `set` or `declare`, with the text that it was written in.
pub type Declaration = (Statement, SourceText);

#[derive(Default)]
pub(super) struct KeptNames {
    scope: Scope,
    /// Those that are being planned, outermost first.
    in_progress: Vec<Rc<Entry>>,
}

impl Planner<'_> {
    /// Takes in the kept declarations, before any other. A mistake in one shows only where it is used.
    pub fn declare_kept(&mut self, kept: &[Declaration]) -> Result<()> {
        self.define_kept_names(kept)?;
        let mut has_options = false;
        for (statement, source) in kept {
            let StatementKind::Set { name, .. } = &statement.kind else { continue };
            has_options = true;
            if let Err(error) = self.declare(statement, source) {
                self.control.check()?;
                self.settings.invalid_options.insert(name.text.clone(), error);
            }
        }
        // A `let` that an option's value used was planned without that option.
        if has_options { self.define_kept_names(kept) } else { Ok(()) }
    }

    fn define_kept_names(&mut self, kept: &[Declaration]) -> Result<()> {
        self.scope = Scope::default();
        for (statement, source) in kept {
            match &statement.kind {
                StatementKind::Set { .. } => {}
                StatementKind::QueryParameters(parameters) => {
                    self.source = source.clone();
                    for parameter in parameters {
                        let meaning = Meaning::QueryParameter(Box::new(parameter.clone()), OnceCell::new());
                        self.define(&parameter.name.text, meaning);
                    }
                }
                _ => self.declare(statement, source)?,
            }
        }
        self.kept.scope = self.scope.clone();
        Ok(())
    }

    /// Plans a kept statement now, so that a mistake in it shows at once.
    pub fn verify(&mut self, statement: &Statement) -> Result<()> {
        match &statement.kind {
            StatementKind::Let { name, .. } => self.verify_name(&name.text),
            StatementKind::QueryParameters(parameters) => {
                parameters.iter().try_for_each(|parameter| self.verify_name(&parameter.name.text))
            }
            StatementKind::Set { name, .. } => self.settings.option(&name.text).map(drop),
            _ => Ok(()),
        }
    }

    fn verify_name(&mut self, name: &str) -> Result<()> {
        let has_value =
            |entry: &Rc<Entry>| matches!(entry.meaning, Meaning::Let(..) | Meaning::QueryParameter(..));
        let Some(entry) = self.scope.find(name).filter(has_value) else { return Ok(()) };
        self.resolve(&entry).map(drop).map_err(|error| {
            if error.message() == Error::table_not_found(name).message() {
                error.hint("in a kept `let`, its own name means the table of that name; choose a new name")
            } else {
                error
            }
        })
    }

    /// A kept name may have been declared long ago, in a cell that is no longer in sight.
    pub(super) fn notify_if_hiding(&self, entry: &Rc<Entry>) -> Result<()> {
        let is_kept = self.kept.scope.entries().any(|kept| Rc::ptr_eq(kept, entry));
        if is_kept && self.catalog.table_names()?.contains(&entry.name) {
            let name = quote_name(&entry.name);
            self.control.notify(format!(
                "`{name}` is a kept `let` that hides the table of that name; `.drop declaration {name}` uncovers the table."
            ));
        }
        Ok(())
    }

    /// Runs `work` on `entry`'s definition. If that is a kept one, the kept names are in force.
    pub(super) fn with_kept_names<T>(
        &mut self,
        entry: &Entry,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let is_entry = |other: &Rc<Entry>| std::ptr::eq(&**other, entry);
        // A cell may define a name several times, each in terms of the one before.
        let mut namesakes: Vec<Rc<Entry>> =
            self.kept.scope.entries().filter(|kept| kept.name == entry.name).cloned().collect();
        let Some(position) = namesakes.iter().position(is_entry) else { return work(self) };
        if let Some(start) = self.kept.in_progress.iter().position(is_entry) {
            return Err(cycle(&self.kept.in_progress[start..]));
        }
        self.kept.in_progress.push(namesakes[position].clone());
        namesakes.truncate(position + 1);
        self.scope = self.kept.scope.without(namesakes);
        let outcome = work(self);
        self.kept.in_progress.pop();
        outcome
    }
}

fn cycle(entries: &[Rc<Entry>]) -> Error {
    let mut names: Vec<String> = entries.iter().map(|entry| format!("`{}`", entry.name)).collect();
    names.dedup();
    let first = names.remove(0);
    names.push(first.clone());
    Error::translation(format!(
        "kept declarations form a cycle: {first} uses {}",
        names.join(", which uses ")
    ))
    .hint("a kept name has one meaning for all that use it; give one of them a new name")
}
