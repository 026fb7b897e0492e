//! Calls to the user's own functions and patterns, which are expanded in place.

use std::rc::Rc;

use super::scope::{Entry, Meaning};
use super::{Binding, Planner, Row};
use crate::error::{Error, Result, Span};
use crate::parser::ast::{self, ParameterType};
use crate::plan::{Expr, Plan};
use crate::types::{Scalar, Type};
use crate::workspace::library::Function;

pub(super) const MOST_NESTED_CALLS: usize = 600;

impl Planner<'_> {
    /// `span` is where it is called, which an error inside it will show.
    pub(super) fn stored_function(&self, name: &str, span: Span) -> Result<Option<Rc<Entry>>> {
        let stored = self.catalog.function(name)?.map(Function::new);
        let function = match (&stored, self.catalog.library().function(name)) {
            (Some(function), _) => function,
            // A table of the session's hides it, so that a test can stand in for a parser.
            (None, Some(function)) if !self.catalog.table_names()?.iter().any(|table| table == name) => {
                function
            }
            _ => return Ok(None),
        };
        self.entry_for(name, function, span).map(Some)
    }

    pub(super) fn entry_for(&self, name: &str, function: &Function, span: Span) -> Result<Rc<Entry>> {
        let source = self.source.calling(name, span, function.text.clone());
        let in_function =
            |error: Error| error.prefixed("").at(error.span().unwrap_or_default()).in_source(&source);
        let syntax = function.syntax().map_err(in_function)?;
        Ok(Entry::stored(name, syntax, source, self.scope.clone()))
    }

    /// `piped` is the input of `invoke`, which is the first argument.
    pub(super) fn invoke(
        &mut self,
        entry: &Entry,
        piped: Option<Plan>,
        arguments: &[ast::Named],
        row: Row,
    ) -> Result<Binding> {
        let name = &entry.name;
        let Meaning::Function(function) = &entry.meaning else {
            return Err(Error::translation(format!("`{name}` is not a function")));
        };
        let parameters = &function.parameters;
        let mut given: Vec<Option<Binding>> = vec![None; parameters.len()];
        let offset = usize::from(piped.is_some());
        if let Some(plan) = piped {
            let first =
                parameters.first().ok_or_else(|| Error::translation(format!("`{name}` takes no table")))?;
            given[0] = Some(self.pass(Binding::Table(plan), first)?);
        }
        for (index, argument) in arguments.iter().enumerate() {
            let position = match argument.names.first() {
                Some(label) => parameters.iter().position(|parameter| parameter.name.text == label.text),
                None => Some(index + offset).filter(|position| *position < parameters.len()),
            };
            let position = position.filter(|&position| given[position].is_none()).ok_or_else(|| {
                let names: Vec<&str> =
                    parameters.iter().map(|parameter| parameter.name.text.as_str()).collect();
                let error = Error::translation(format!("`{name}` has no parameter for this argument"));
                error.at(argument.expr.span).hint(format!("{name}({})", names.join(", ")))
            })?;
            let value = match parameters[position].ty {
                ParameterType::Table(_) => Binding::Table(self.table(&argument.expr)?),
                ParameterType::Scalar(_) => Binding::Scalar(self.scalar(&argument.expr, row)?),
            };
            given[position] =
                Some(self.pass(value, &parameters[position]).map_err(|error| error.at(argument.expr.span))?);
        }
        if let Some((parameter, _)) =
            parameters.iter().zip(&given).find(|(it, given)| it.default.is_none() && given.is_none())
        {
            return Err(Error::translation(format!("`{name}` needs a value for `{}`", parameter.name.text)));
        }
        let inner = Row { allows_windows: row.allows_windows, ..Row::default() };
        self.expand(entry, &function.body, inner, |planner| {
            for (parameter, given) in parameters.iter().zip(given) {
                let value = match (given, &parameter.default) {
                    (Some(value), _) => value,
                    (None, default) => {
                        let default =
                            default.as_ref().map(|default| planner.constant(default)).transpose()?;
                        planner.pass(
                            Binding::Scalar(default.map_or(Expr::null(Type::Dynamic), Expr::constant)),
                            parameter,
                        )?
                    }
                };
                planner.define(&parameter.name.text, Meaning::Known(value));
            }
            Ok(())
        })
    }

    /// `name(arguments)`, or `name(arguments).path`.
    pub(super) fn pattern(
        &mut self,
        entry: &Entry,
        arguments: &[ast::Named],
        path: Option<&str>,
    ) -> Result<Binding> {
        let given = arguments
            .iter()
            .map(|it| Ok(self.constant(&it.expr)?.value().to_string()))
            .collect::<Result<Vec<_>>>()?;
        let rules = if let Meaning::Pattern(pattern) = &entry.meaning { &pattern.rules[..] } else { &[] };
        let rule = rules.iter().find(|rule| rule.arguments == given && rule.path.as_deref() == path);
        let rule = rule.ok_or_else(|| {
            Error::translation(format!("the pattern `{}` has no rule for these arguments", entry.name))
        })?;
        self.expand(entry, &rule.body, Row::default(), |_| Ok(()))
    }

    pub(super) fn expand(
        &mut self,
        entry: &Entry,
        body: &ast::Body,
        row: Row,
        enter: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Binding> {
        if self.calls == MOST_NESTED_CALLS {
            // To bind on would meet this again in each branch of each call.
            self.steps_left = 0;
            return Err(Error::translation(format!(
                "`{}` is nested in {MOST_NESTED_CALLS} other calls",
                entry.name
            ))
            .hint("a function cannot call itself, directly or through others"));
        }
        self.calls += 1;
        let result = self.at_declaration(entry, |planner| {
            let outer = planner.scope.clone();
            enter(planner)?;
            body.statements.iter().try_for_each(|statement| planner.declaration(statement))?;
            let result = planner.bind(&body.result, row)?;
            planner.check_unused(&outer).map(|()| result)
        });
        self.calls -= 1;
        result
    }

    /// Checks an argument against its parameter's type.
    fn pass(&mut self, value: Binding, parameter: &ast::Parameter) -> Result<Binding> {
        let name = &parameter.name.text;
        match (value, &parameter.ty) {
            (Binding::Scalar(expr), ParameterType::Scalar(ty)) => {
                // Any value is converted, but a constant that would only become null is a mistake. Published
                // parsers have such mistakes, which their callers cannot mend.
                let is_lost = |given: &Scalar| {
                    !given.value().is_empty() && given.clone().convert(*ty).value().is_null()
                };
                if !self.source.is_stored_function()
                    && expr.ty.common(*ty).is_none()
                    && expr.as_constant().is_some_and(is_lost)
                {
                    return Err(Error::translation(format!(
                        "`{name}` must be {ty:#}, and this is {:#}",
                        expr.ty
                    )));
                }
                self.cast(expr, *ty).map(Binding::Scalar)
            }
            (Binding::Table(plan), ParameterType::Table(required)) => {
                let names = required.iter().map(|column| &column.name);
                let plan = if plan.schema.is_open() { plan.assuming(names) } else { plan };
                let mut columns = plan.columns();
                for ast::ColumnDeclaration { name: column, ty } in required {
                    let index = plan.schema.position(&column.text).filter(|&index| {
                        plan.schema[index].ty == Type::String || plan.schema[index].ty.common(*ty).is_some()
                    });
                    let index = index.ok_or_else(|| {
                        Error::translation(format!(
                            "the table for `{name}` needs a column `{}` of type {ty}",
                            column.text
                        ))
                    })?;
                    columns[index].1 = self.cast(plan.column(index), *ty)?;
                }
                Ok(Binding::Table(plan.project(columns)))
            }
            (_, ParameterType::Scalar(ty)) => {
                Err(Error::translation(format!("`{name}` must be {ty:#}, not a table")))
            }
            (_, ParameterType::Table(_)) => Err(Error::translation(format!("`{name}` must be a table"))),
        }
    }
}
