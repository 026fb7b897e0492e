//! Binding on past an error, or past something that only data could decide.
//!
//! With data, the first error ends planning. Without it, each expression and operator is an attempt: an error
//! is recorded, the result is unknown, and binding goes on. An error about something unknown is only a
//! consequence, and is dropped.

use super::outline::declared;
use super::{Binding, Planner, Purpose};
use crate::error::{Error, ErrorKind, Missing, Result, Span};
use crate::parser::ast::{self, OperatorKind as Kind};
use crate::plan::{Expr, Plan};
use crate::types::{Field, Schema, Type};

const MAX_ERRORS: usize = 100;

#[derive(Default)]
pub(super) struct Recovery {
    pub errors: Vec<Error>,
    /// Whether the attempt in hand has been given an unknown operand.
    has_unknown: bool,
    handled: Vec<Handled>,
}

/// Errors that a caller is waiting to handle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Handled {
    /// Wrong names and types, where a test is tried on every column or table.
    Misfits,
    /// What `isfuzzy` forgives.
    Unresolved,
}

impl Binding {
    /// A value, a table or a graph, whichever is needed.
    pub(super) fn unknown() -> Binding {
        Binding::Scalar(Expr::unknown(Type::Unknown))
    }

    pub(super) fn is_unknown(&self) -> bool {
        matches!(self, Binding::Scalar(expr) if expr.ty == Type::Unknown)
    }
}

impl Planner<'_> {
    /// Binds one piece of syntax. `None` if that failed and binding goes on.
    pub(super) fn attempt<T>(
        &mut self,
        span: Span,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let outer = std::mem::take(&mut self.recovery.has_unknown);
        let outcome = work(self).map_err(|error| error.at(span));
        let had_unknown = std::mem::replace(&mut self.recovery.has_unknown, outer);
        let error = match outcome {
            Ok(bound) => return Ok(Some(bound)),
            Err(error) => error,
        };
        if self.is_fatal(&error) || !(had_unknown || error.kind() == ErrorKind::Undecided) {
            self.report(error)?;
        }
        self.recovery.has_unknown = true;
        Ok(None)
    }

    /// An [`attempt`](Self::attempt) at an expression.
    pub(super) fn attempt_binding(
        &mut self,
        span: Span,
        work: impl FnOnce(&mut Self) -> Result<Binding>,
    ) -> Result<Binding> {
        let bound = self.attempt(span, work)?.unwrap_or_else(Binding::unknown);
        self.recovery.has_unknown |= bound.is_unknown();
        Ok(bound)
    }

    /// Records an error, or hands it back if binding cannot go on.
    pub(super) fn report(&mut self, error: Error) -> Result<()> {
        if self.is_fatal(&error) || self.is_handled(&error) {
            return Err(error);
        }
        if error.missing() == Some(Missing::Table) && self.purpose() == Purpose::CheckOpen {
            return Ok(());
        }
        let (error, errors) = (error.in_source(&self.source), &mut self.recovery.errors);
        if !errors.iter().any(|known| known.has_same_place(&error)) {
            errors.push(error);
        }
        Ok(())
    }

    fn is_fatal(&self, error: &Error) -> bool {
        !self.only_binds()
            || self.steps_left == 0
            || self.recovery.errors.len() == MAX_ERRORS
            || matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::Replan | ErrorKind::Internal)
    }

    fn is_handled(&mut self, error: &Error) -> bool {
        let is_unresolved = match error.missing() {
            // A misspelt column would silently cost a fuzzy union its leg, so a check reports it.
            Some(Missing::Column) => !self.is_checked(),
            Some(Missing::Table) => self.purpose() != Purpose::CheckOpen,
            other => other.is_some(),
        };
        self.recovery.handled.iter().any(|handled| match handled {
            Handled::Misfits => error.kind() == ErrorKind::Translation,
            Handled::Unresolved => is_unresolved,
        })
    }

    /// Has `work` return some of its errors, so that the caller may forgive them.
    pub(super) fn handling<T>(&mut self, errors: Handled, work: impl FnOnce(&mut Self) -> T) -> T {
        self.recovery.handled.push(errors);
        let outcome = work(self);
        self.recovery.handled.pop();
        outcome
    }
}

/// The most that can be said of the result of an operator that failed. `input` is `None` for the first.
pub(super) fn fallback(input: Option<&Binding>, operator: &ast::Operator) -> Binding {
    let untyped = |name: &str| Field::new(name, Type::Unknown);
    let schema: Schema = match (input, &operator.kind) {
        (Some(input @ Binding::Table(_)), Kind::Where(_) | Kind::Sort(_) | Kind::Top { .. }) => {
            return input.clone();
        }
        (_, Kind::MakeGraph(_) | Kind::GraphMarkComponents) => return Binding::unknown(),
        (None, Kind::Range { name, .. }) => vec![untyped(&name.text)].into(),
        (None, Kind::Datatable { columns, .. } | Kind::Externaldata { columns, .. }) => declared(columns),
        (Some(Binding::Table(input)), _) => {
            input.schema.names().map(untyped).chain([Field::wildcard()]).collect()
        }
        _ => return Binding::Table(Plan::open()),
    };
    Binding::Table(Plan::without_rows(schema).serialized(true))
}
