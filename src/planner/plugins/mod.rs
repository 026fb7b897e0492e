//! `evaluate`: finding a plugin, and handing it its arguments.

mod activity;
mod bag_unpack;
mod ip_lookup;
mod narrow;
mod patterns;
mod pivot;
mod schema_merge;
mod sequences;
mod sets;
mod table;
mod timeline;

pub use table::{PLUGINS, REFUSED};

use super::Planner;
use crate::error::{Error, Result};
use crate::parser::ast;
use crate::plan::Plan;
use crate::types::Schema;

pub struct Plugin {
    pub name: &'static str,
    pub usage: &'static str,
    pub description: &'static str,
    plan: Planning,
}

enum Planning {
    One(fn(&mut Planner, &Invocation) -> Result<Plan>),
    Several(fn(&mut Planner, &Invocation) -> Result<Vec<Plan>>),
}

/// One use of a plugin.
struct Invocation<'i> {
    plugin: &'static Plugin,
    input: Option<&'i Plan>,
    call: &'i ast::Call,
    /// The columns declared after `:`. A plugin may ignore them, since its result is checked against them.
    output: Option<Schema>,
}

impl<'i> Invocation<'i> {
    fn input(&self) -> Result<&Plan> {
        self.input.ok_or_else(|| self.misuse("needs a table before it, as in `T | evaluate ...`"))
    }

    /// The arguments, given by position or by name.
    fn arguments<const N: usize>(&self, names: [&str; N]) -> Result<[Option<&ast::Expr>; N]> {
        self.matched(&self.call.arguments, names)
    }

    fn matched<const N: usize>(
        &self,
        arguments: &'i [ast::Named],
        names: [&str; N],
    ) -> Result<[Option<&'i ast::Expr>; N]> {
        let mut given = [None; N];
        for (index, argument) in arguments.iter().enumerate() {
            let position = match argument.names.first() {
                Some(label) => names.iter().position(|name| name.eq_ignore_ascii_case(&label.text)),
                None => Some(index),
            };
            let slot = position.and_then(|position| given.get_mut(position)).filter(|slot| slot.is_none());
            let extra = || self.misuse("has no parameter for this argument").at(argument.expr.span);
            *slot.ok_or_else(extra)? = Some(&argument.expr);
        }
        Ok(given)
    }

    /// The arguments of a plugin that takes any number.
    fn positional(&self) -> Vec<&'i ast::Expr> {
        self.call.arguments.iter().map(|argument| &argument.expr).collect()
    }

    /// The first `N` of some arguments, which must be there, and the rest.
    fn leading<const N: usize>(
        &self,
        arguments: Vec<&'i ast::Expr>,
    ) -> Result<([&'i ast::Expr; N], Vec<&'i ast::Expr>)> {
        let (first, rest) =
            arguments.split_first_chunk().ok_or_else(|| self.misuse("needs more arguments"))?;
        Ok((*first, rest.to_vec()))
    }

    fn flag(&self, planner: &mut Planner, expr: &ast::Expr) -> Result<bool> {
        planner
            .constant(expr)?
            .value()
            .as_bool()
            .ok_or_else(|| self.misuse("needs `true` or `false` here").at(expr.span))
    }

    /// An error that names the plugin and shows its usage.
    fn misuse(&self, complaint: &str) -> Error {
        Error::translation(format!("`{}` {complaint}", self.plugin.name)).hint(self.plugin.usage)
    }
}

impl Planner<'_> {
    /// The plugin's results. `keeps_input` is a `*` before the `output` columns.
    pub(super) fn evaluate(
        &mut self,
        input: Option<&Plan>,
        call: &ast::Call,
        output: Option<&[ast::ColumnDeclaration]>,
        keeps_input: bool,
    ) -> Result<Vec<Plan>> {
        let plugin = find(&call.name)?;
        let input = input.map(|input| self.with_named_columns(input, call));
        let input = input.as_ref();
        input.map_or(Ok(()), |input| self.watch_subject(input, call))?;
        let invocation =
            Invocation { plugin, input, call, output: output.map(super::operators::schema).transpose()? };
        let results = match plugin.plan {
            Planning::One(plan) => plan(self, &invocation).map(|plan| vec![plan]),
            Planning::Several(plan) => plan(self, &invocation),
        };
        let mut results = results.map_err(|error| error.at(call.name.span))?;
        if let (Some(output), Some(first)) = (output, results.first_mut()) {
            let declared =
                output.iter().map(|column| self.declared(first, column)).collect::<Result<Vec<_>>>()?;
            if !keeps_input {
                *first = first.select(declared);
            }
        }
        Ok(results)
    }

    /// A plugin may take a column by its name, so each that an open schema may have is made to exist.
    fn with_named_columns(&self, input: &Plan, call: &ast::Call) -> Plan {
        if !input.schema.is_open() || self.only_binds() {
            return input.clone();
        }
        let tables = self.table_names().unwrap_or_default();
        let names = call.arguments.iter().filter_map(|argument| match &argument.expr.kind {
            ast::ExprKind::Name(name) if self.scope.find(name).is_none() && !tables.contains(name) => {
                Some(ast::Name { text: name.clone(), span: argument.expr.span })
            }
            _ => None,
        });
        input.assuming(Vec::from_iter(names).iter())
    }

    fn declared(
        &self,
        result: &Plan,
        ast::ColumnDeclaration { name, ty }: &ast::ColumnDeclaration,
    ) -> Result<usize> {
        let position = self.position(&result.schema, name)?;
        match result.schema[position].ty {
            actual if actual == *ty => Ok(position),
            actual => {
                Err(Error::translation(format!("`{}` is declared as {ty}, but it is {actual}", name.text))
                    .at(name.span))
            }
        }
    }
}

fn find(name: &ast::Name) -> Result<&'static Plugin> {
    let text = name.text.as_str();
    PLUGINS.iter().find(|plugin| plugin.name == text).ok_or_else(|| {
        let error = match REFUSED.iter().find(|(names, ..)| names.contains(&text)) {
            Some((_, reason, instead)) => {
                Error::unsupported(format!("the plugin `{text}` {reason}")).hint(*instead)
            }
            None => Error::translation(format!("no plugin `{text}`"))
                .suggest(text, PLUGINS.iter().map(|it| it.name)),
        };
        error.at(name.span)
    })
}

fn preview(planner: &mut Planner, invocation: &Invocation) -> Result<Vec<Plan>> {
    let [Some(rows)] = invocation.arguments(["rows"])? else {
        return Err(invocation.misuse("needs a number of rows"));
    };
    let input = &invocation.input()?.repeatable();
    Ok(vec![input.take(planner.count(rows)?), planner.count_rows(input, "Count")?])
}
