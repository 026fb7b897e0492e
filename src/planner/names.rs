//! Kusto's names for columns that a query leaves unnamed, and errors about names.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Planner, Row};
use crate::error::{Error, Missing, Result};
use crate::functions::{self, Naming};
use crate::parser::ast::{self, ExprKind};
use crate::types::Schema;

/// The names that a result already has.
#[derive(Default)]
pub(super) struct Namer {
    taken: HashSet<Arc<str>>,
    anonymous: usize,
    /// The last suffix given to each name that has clashed.
    suffixes: HashMap<String, usize>,
}

impl Namer {
    pub fn beside(schema: &Schema) -> Namer {
        Namer { taken: schema.iter().map(|field| field.name.clone()).collect(), ..Namer::default() }
    }

    /// Keeps generated names away from this one.
    pub fn reserve(&mut self, name: Arc<str>) {
        self.taken.insert(name);
    }

    /// Takes a name that the query spells out.
    pub fn claim(&mut self, name: &ast::Name) -> Result<Arc<str>> {
        let text: Arc<str> = name.text.as_str().into();
        match self.taken.insert(text.clone()) {
            true => Ok(text),
            false => Err(Error::translation(format!("there is already a column `{text}`")).at(name.span)),
        }
    }

    /// `name` if it is free, or else `name1`, `name2` and so on. No name gives `Column1`, `Column2`.
    pub fn unique(&mut self, name: Option<&str>) -> Arc<str> {
        let mut suffix = name.and_then(|name| self.suffixes.get(name).copied()).unwrap_or(0);
        loop {
            let candidate: Arc<str> = match name {
                Some(name) if suffix == 0 => name.into(),
                Some(name) => format!("{name}{suffix}").into(),
                None => {
                    self.anonymous += 1;
                    format!("Column{}", self.anonymous).into()
                }
            };
            if self.taken.insert(candidate.clone()) {
                self.suffixes.extend(name.filter(|_| suffix > 0).map(|name| (name.to_owned(), suffix)));
                return candidate;
            }
            suffix += 1;
        }
    }
}

/// Gets the first look at each expression that a name may come from. `Some(None)` leaves it anonymous.
pub(super) type NameHook<'h> = dyn Fn(&ast::Expr) -> Option<Option<String>> + 'h;

impl Planner<'_> {
    pub(super) fn natural_name(&self, expr: &ast::Expr) -> Option<String> {
        self.natural_name_with(expr, &|_| None)
    }

    pub(super) fn natural_name_with(&self, expr: &ast::Expr, hook: &NameHook) -> Option<String> {
        if let Some(name) = hook(expr) {
            return name;
        }
        let inner = |expr: &ast::Expr| crate::runtime::stack::descend(|| self.natural_name_with(expr, hook));
        let part = |target, part: &str| {
            Some(inner(target).map_or_else(|| part.to_owned(), |target| format!("{target}_{part}")))
        };
        match &expr.kind {
            ExprKind::Name(name) => Some(name.clone()),
            ExprKind::Member { target, name } => part(target, &name.text),
            ExprKind::Index { target, index } => match &index.kind {
                ExprKind::Literal(key) if key.ty().is_integer() => {
                    part(target, &key.value().to_string().replace('-', "_"))
                }
                ExprKind::Literal(key) => part(target, &key.value().to_string()),
                _ => inner(target).map(|target| target + "_"),
            },
            ExprKind::Call(call) if self.scope.has_function(&call.name.text) => None,
            ExprKind::Call(call) if is_column_choice(expr) => match &call.arguments.first()?.expr.kind {
                ExprKind::Literal(name) => Some(name.value().to_string()),
                ExprKind::Name(name) if self.scope.find(name).is_none() => Some(name.clone()),
                _ => None,
            },
            ExprKind::Call(call) => {
                let name = &call.name.text;
                // Of a name that is both, like `hll_merge`, the scalar function takes several arguments.
                let (scalar, aggregate) = (functions::scalar(name), functions::aggregate(name));
                let function =
                    if call.arguments.len() > 1 { scalar.or(aggregate) } else { aggregate.or(scalar) };
                let argument = || {
                    let ast::Named { names, expr } = call.arguments.first()?;
                    names.first().map(|name| name.text.clone()).or_else(|| inner(expr))
                };
                match function?.naming {
                    Naming::Argument => argument(),
                    Naming::OnlyArgument if call.arguments.len() == 1 => argument(),
                    Naming::Anonymous | Naming::OnlyArgument => None,
                    Naming::Prefixed(prefix) => Some(format!("{prefix}_{}", argument().unwrap_or_default())),
                    Naming::Fixed(name) => Some(name.to_owned()),
                }
            }
            _ => None,
        }
    }

    pub(super) fn argument_name(&self, argument: &ast::Named) -> Option<String> {
        argument.names.first().map(|name| name.text.clone()).or_else(|| self.natural_name(&argument.expr))
    }

    /// The position of a column that an operator names.
    pub(super) fn position(&self, schema: &Schema, name: &ast::Name) -> Result<usize> {
        let row = Row { schema: Some(schema), ..Row::default() };
        let absent =
            || if schema.is_open() { Error::undecided() } else { self.unknown_name(&name.text, row) };
        schema.position(&name.text).ok_or_else(|| absent().at(name.span))
    }

    pub(super) fn unknown_name(&self, name: &str, row: Row) -> Error {
        let declared = self.scope.entries().map(|entry| entry.name.as_str());
        let Some(schema) = row.schema else {
            let tables = self.table_names().unwrap_or_default();
            let error = if self.pipelines == 0 {
                Error::table_not_found(name)
            } else {
                Error::translation(format!("nothing is named `{name}`")).for_want_of(Missing::Table)
            };
            return error.suggest(name, declared.chain(tables.iter().map(String::as_str)));
        };
        let error = Error::translation(format!("no column `{name}`")).for_want_of(Missing::Column);
        // The two dialects name the right side of a join differently.
        let other_dialect = (name.strip_suffix("_right").map(|stem| format!("{stem}1")))
            .or_else(|| name.strip_suffix('1').map(|stem| format!("{stem}_right")));
        if let Some(other) = other_dialect.filter(|other| schema.position(other).is_some()) {
            return error.hint(format!("did you mean `{other}`? That is its name in this dialect"));
        }
        let listed: Vec<&str> = schema.names().take(12).collect();
        let more = if schema.len() > listed.len() { ", ..." } else { "" };
        let error = match name {
            "null" => error.hint("write `long(null)` and the like, or test with `isnull`"),
            _ if schema.is_empty() => error,
            _ => error.hint(format!("the columns here are {}{more}", listed.join(", "))),
        };
        error.suggest(name, schema.names().chain(declared))
    }
}

/// A call of `column_ifexists`.
pub(super) fn is_column_choice(expr: &ast::Expr) -> bool {
    matches!(&expr.kind, ExprKind::Call(call) if call.name.text.replace('_', "") == "columnifexists")
}

/// Whether `name` fits a pattern in which `*` is any text.
pub(super) fn matches_wildcard(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let (first, last) = (parts.next().unwrap_or(""), parts.next_back());
    let Some(last) = last else { return pattern == name };
    let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle.and_then(|middle| parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}
