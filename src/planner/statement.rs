//! Statements: the declarations before a query, and the query's results.

use std::cell::OnceCell;
use std::sync::Arc;

use super::scope::Meaning;
use super::{Binding, Planned, Planner};
use crate::error::{Error, Result, SourceText};
use crate::parser::ast::{self, ExprKind, OperatorKind, ParameterType, StatementKind};
use crate::plan::{Expr, Plan};
use crate::render::Render;
use crate::types::{Scalar, Table, Type, Value};

impl Planner<'_> {
    /// Takes in a `let`, a `set` or a `declare` that was written in `source`.
    pub fn declare(&mut self, statement: &ast::Statement, source: &SourceText) -> Result<()> {
        self.source = source.clone();
        self.declaration(statement).map_err(|error| error.at(statement.span).in_source(source))
    }

    pub fn query(&mut self, query: &ast::Expr, source: &SourceText) -> Result<Vec<Planned>> {
        let mut results = self.whole_results(query, source)?;
        let most = self.settings.option("query_take_max_records")?.and_then(|most| most.value().as_long());
        if let Some(most) = most.and_then(|most| usize::try_from(most).ok()) {
            results.iter_mut().for_each(|result| result.plan = result.plan.take(most));
        }
        Ok(results)
    }

    fn whole_results(&mut self, query: &ast::Expr, source: &SourceText) -> Result<Vec<Planned>> {
        // Every query uses these, so none may run without them.
        self.settings.option("dialect")?;
        self.settings.option("workspace")?;
        self.settings.option("max_memory_consumption_per_query_per_node")?;
        self.source = source.clone();
        let results = self.results(query).map_err(|error| error.in_source(source))?;
        Ok(results.into_iter().map(|result| Planned { plan: self.closed(&result.plan), ..result }).collect())
    }

    pub fn whole_table(&mut self, name: &str) -> Result<Plan> {
        self.stored_table(name)?.ok_or_else(|| Error::table_not_found(name))
    }

    /// A command's query.
    pub fn body(&mut self, body: &ast::Body, source: &SourceText) -> Result<Plan> {
        body.statements.iter().try_for_each(|statement| self.declare(statement, source))?;
        let mut results = self.whole_results(&body.result, source)?;
        let only = results.pop().filter(|_| results.is_empty()).map(|result| result.plan);
        only.ok_or_else(|| Error::translation("a command needs a query with one result").at(body.result.span))
    }

    /// The operators that follow a command.
    pub fn continue_from(
        &mut self,
        table: Table,
        operators: &[ast::Operator],
        source: &SourceText,
    ) -> Result<Plan> {
        self.source = source.clone();
        self.operators(Plan::scan(Arc::new(table)), None, operators).map(|plan| self.closed(&plan))
    }

    /// A command's argument.
    pub fn value(&mut self, expr: &ast::Expr, source: &SourceText) -> Result<Scalar> {
        self.source = source.clone();
        self.column_name(expr, super::Row::default())
    }

    fn results(&mut self, query: &ast::Expr) -> Result<Vec<Planned>> {
        let ExprKind::Pipeline { input, operators } = &query.kind else {
            // A `let` or a function that ends in `render` is drawn when it is the whole query.
            let plan = self.table(query)?;
            let inner = self.inner_render.take().filter(|(schema, _)| *schema == plan.schema);
            return Ok(vec![Planned { name: None, plan, render: inner.map(|(_, render)| render) }]);
        };
        let (operators, name, render) = self.ending(operators)?;
        if let [before @ .., last] = operators
            && matches!(&last.kind, OperatorKind::GraphToTable(outputs) if outputs.len() > 1 || outputs[0].alias.is_some())
        {
            return self.graph_tables(input.as_deref(), before, last);
        }
        if let [before @ .., last] = operators
            && super::operators::may_give_several(last)
        {
            let mut results = self.ending_in_several(input.as_deref(), before, last)?;
            results.iter_mut().for_each(|result| result.render = result.render.take().or(render.clone()));
            return Ok(results);
        }
        Ok(vec![Planned { name, plan: self.pipeline(input.as_deref(), operators)?, render }])
    }

    /// The operators before any `render`, the name that a final `as` gives their result, and the `render`.
    pub(super) fn ending<'o>(
        &mut self,
        operators: &'o [ast::Operator],
    ) -> Result<(&'o [ast::Operator], Option<String>, Option<Render>)> {
        let (operators, render) = match operators {
            [before @ .., last] if let OperatorKind::Render(visualization) = &last.kind => {
                (before, self.attempt(last.span, |planner| planner.render(visualization, &last.properties))?)
            }
            all => (all, None),
        };
        let name = match operators.last().map(|last| &last.kind) {
            Some(OperatorKind::As(name)) => Some(name.text.clone()),
            _ => None,
        };
        Ok((operators, name, render))
    }

    pub(super) fn declaration(&mut self, statement: &ast::Statement) -> Result<()> {
        match &statement.kind {
            StatementKind::Let { name, value } => {
                self.define(&name.text, Meaning::Let(value.clone(), OnceCell::new()))
            }
            StatementKind::LetFunction { name, function } => {
                self.define(&name.text, Meaning::Function(function.clone()))
            }
            StatementKind::Pattern(pattern) => {
                self.define(&pattern.name.text, Meaning::Pattern(pattern.clone()))
            }
            StatementKind::Set { name, value } => self.set(name, value.as_ref())?,
            StatementKind::QueryParameters(parameters) => {
                for parameter in parameters {
                    let value = self.query_parameter(parameter)?;
                    self.define(&parameter.name.text, Meaning::Known(value));
                }
            }
            StatementKind::Unsupported(words) => return Err(needs_cluster(words)),
            StatementKind::Query(query) if super::names_graph_tables(query) => {
                self.results(query).map(drop)?
            }
            StatementKind::Query(_) | StatementKind::Command(_) => {
                return Err(Error::translation("only `let` statements may come before a function's result")
                    .at(statement.span));
            }
        }
        Ok(())
    }

    pub(super) fn query_parameter(&mut self, parameter: &ast::Parameter) -> Result<Binding> {
        let ast::Parameter { name, ty: ParameterType::Scalar(ty), default } = parameter else {
            return Err(Error::translation("a query parameter cannot be a table").at(parameter.name.span));
        };
        let Some(data) = self.data else { return Ok(Binding::Scalar(Expr::unknown(*ty))) };
        let given = match (data.parameter(&name.text, *ty)?, default) {
            (Some(value), _) => value,
            (None, Some(default)) => self.constant(default)?,
            (None, None) => {
                return Err(Error::translation(format!("the query parameter `{}` has no value", name.text))
                    .at(name.span)
                    .hint("pass one, or give it a default"));
            }
        };
        let misfit = || {
            let message =
                format!("the query parameter `{}` must be {ty:#}, and `{}` is not", name.text, given.value());
            Error::translation(message).at(name.span)
        };
        if converts_as_ticks(given.value(), *ty) {
            return Err(misfit().hint(match ty {
                Type::Datetime => "pass a datetime, or text such as '2024-03-07T09:00Z'",
                Type::Timespan => "pass a duration, such as Python's `timedelta`, or text such as '90s'",
                _ => "declare it as a datetime or a timespan",
            }));
        }
        let value = given.clone().convert(*ty);
        let is_changed = match (given.value().as_real(), value.value()) {
            (Some(number), Value::Bool(_)) => number != 0.0 && number != 1.0,
            _ => given.value().compare(value.value()).is_some_and(|ordering| ordering.is_ne()),
        };
        if is_changed || (value.value().is_null() && !given.value().is_null()) {
            return Err(misfit());
        }
        Ok(Binding::Scalar(Expr::constant(value)))
    }
}

/// Whether the conversion would count in units of 100 ns, which no caller who passes seconds or days expects.
pub(super) fn converts_as_ticks(given: Value, to: Type) -> bool {
    let is_time = |ty| matches!(ty, Type::Datetime | Type::Timespan);
    let types = [given.ty(), to];
    !given.is_null()
        && given.ty() != to
        && types.into_iter().any(is_time)
        && types.into_iter().all(|ty| is_time(ty) || ty.is_number() || ty == Type::Bool)
}

pub fn needs_cluster(keywords: &str) -> Error {
    Error::unsupported(format!("`{keywords}` needs a cluster")).hint(super::tables::ONE_DATABASE)
}
