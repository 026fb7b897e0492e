//! Checking a script without data: all its errors, and what each name in it stands for.

use std::rc::Rc;

use super::scope::{Entry, Meaning, Scope};
use super::{Planner, Row};
use crate::error::{Error, Result, SourceText, Span};
use crate::parser::ast::{Statement, StatementKind};
use crate::types::{Schema, Type};

#[derive(Debug, Default)]
pub struct Analysis {
    /// The independent errors, in the order of the text.
    pub errors: Vec<Error>,
    /// Valid KQL that quietly gives what its author seldom wants.
    pub warnings: Vec<Error>,
    /// What kqlite accepts and Kusto refuses.
    pub extensions: Vec<Error>,
    /// What ended binding early, such as a limit on the query's size or on the number of errors.
    pub stopped_by: Option<Error>,
    /// The names that the script uses, in the order of the text.
    pub references: Vec<(Span, Symbol)>,
    /// The columns of each query's results.
    pub results: Vec<Schema>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To list the errors that would stop the script here.
    Explain,
    /// To find mistakes, also those that `isfuzzy` would hide. The catalog has all the tables.
    Check,
    /// As `Check`, but any table may exist.
    CheckOpen,
}

/// The text that [`Planner::analyze`] was given, and what has been found in it so far.
pub(super) struct Analyzed {
    source: SourceText,
    purpose: Purpose,
    found: Analysis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    Column(Type),
    /// By `let`, `as` or a list of parameters.
    Declared,
    Table,
    StoredFunction,
    BuiltIn,
}

impl Planner<'_> {
    /// Binds every statement, and every declaration that none of them uses. The planner must have no data.
    pub fn analyze<'s>(
        mut self,
        statements: impl IntoIterator<Item = &'s Statement>,
        source: &SourceText,
        purpose: Purpose,
    ) -> Result<Analysis> {
        self.analyzed = Some(Analyzed { source: source.clone(), purpose, found: Analysis::default() });
        let (outer, mut results) = (self.scope.clone(), Vec::new());
        let outcome = statements.into_iter().try_for_each(|statement| {
            self.source = source.clone();
            self.attempt(statement.span, |planner| planner.check(statement, &mut results)).map(drop)
        });
        let stopped_by =
            outcome.and_then(|()| self.check_unused(&outer)).err().map(|it| it.in_source(source));
        self.control.check()?;
        let mut errors = self.recovery.errors;
        errors.sort_by_key(|error| error.span().map(|span| span.start));
        let mut found = self.analyzed.map(|analyzed| analyzed.found).unwrap_or_default();
        // A function's body is bound once for each call.
        found.references.sort_by_key(|(span, _)| span.start);
        found.references.dedup_by_key(|(span, _)| *span);
        Ok(Analysis { errors, stopped_by, results, ..found })
    }

    fn check(&mut self, statement: &Statement, results: &mut Vec<Schema>) -> Result<()> {
        let source = self.source.clone();
        self.lint_statement(statement);
        match &statement.kind {
            StatementKind::Query(query) => {
                let scope = self.scope.clone();
                let planned = self.query(query, &source);
                if !super::names_graph_tables(query) {
                    self.scope = scope;
                }
                results.extend(planned?.iter().map(|result| result.plan.schema.clone()));
                Ok(())
            }
            _ => self.assume_run(statement, &source),
        }
    }

    /// Binds the declarations since `outer` that nothing has used. The newest go first, since they may use
    /// the others in a way that forgives an error, as `isfuzzy` does.
    pub(super) fn check_unused(&mut self, outer: &Scope) -> Result<()> {
        if self.analyzed.is_none() || self.source.is_stored_function() {
            return Ok(());
        }
        let entries: Vec<Rc<Entry>> = self.scope.entries_since(outer).cloned().collect();
        for entry in entries.iter().filter(|entry| !entry.is_used.get()) {
            match &entry.meaning {
                Meaning::Let(expr, _) => _ = self.attempt(expr.span, |planner| planner.resolve(entry))?,
                Meaning::Function(function) => {
                    let row = Row { allows_windows: true, ..Row::default() };
                    self.attempt(function.body_span, |planner| {
                        planner.expand(entry, &function.body, row, |planner| {
                            planner.assume_parameters(&function.parameters);
                            Ok(())
                        })
                    })?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Records what the name at `span` stands for.
    pub(super) fn refer(&mut self, span: Span, symbol: Symbol) {
        if let Some(found) = self.findings() {
            found.references.push((span, symbol));
        }
    }

    /// `None` unless the text in hand is the one that is being analyzed, and not some stored function's.
    pub(super) fn findings(&mut self) -> Option<&mut Analysis> {
        let analyzed = self.analyzed.as_mut()?;
        std::ptr::eq::<str>(&*analyzed.source, &*self.source).then_some(&mut analyzed.found)
    }

    pub(super) fn purpose(&self) -> Purpose {
        self.analyzed.as_ref().map_or(Purpose::Explain, |analyzed| analyzed.purpose)
    }

    /// Whether the text in hand is being searched for mistakes.
    pub(super) fn is_checked(&mut self) -> bool {
        self.purpose() != Purpose::Explain && self.findings().is_some()
    }
}
