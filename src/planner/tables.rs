//! Where rows come from: names and wildcards.

use std::sync::Arc;

use indexmap::IndexSet;

use super::files::Destination;
use super::invocation::MOST_NESTED_CALLS;
use super::names::matches_wildcard;
use super::recovery::Handled;
use super::scope::Meaning;
use super::{Binding, Planner, Purpose, Row, Symbol};
use crate::error::{Error, ErrorKind, Missing, Result, Span};
use crate::parser::ast::{self, ExprKind, OperatorKind};
use crate::plan::Plan;
use crate::types::{Schema, Table, Type};
use crate::workspace::Workspace;

pub(super) const ONE_DATABASE: &str =
    "kqlite is local and has one database; load an export with `file('...')`, or switch files with `.open`";

pub(super) fn other_database() -> Error {
    Error::unsupported("another cluster or database cannot be reached")
        .hint(ONE_DATABASE)
        .for_want_of(Missing::Remote)
}

impl Planner<'_> {
    pub(super) fn table(&mut self, expr: &ast::Expr) -> Result<Plan> {
        as_table(self.bind_source(expr)?).map_err(|error| error.at(expr.span))
    }

    /// Binds what should be a table or a graph, so that an unknown name is reported as a table's.
    pub(super) fn bind_source(&mut self, expr: &ast::Expr) -> Result<Binding> {
        match &expr.kind {
            ExprKind::Name(name) => {
                self.attempt_binding(expr.span, |planner| planner.source_named(name, expr.span))
            }
            _ => self.bind(expr, Row::default()),
        }
    }

    pub(super) fn table_named(&mut self, name: &str, span: Span) -> Result<Plan> {
        as_table(self.source_named(name, span)?)
    }

    fn source_named(&mut self, name: &str, span: Span) -> Result<Binding> {
        self.named(name, span)?.ok_or_else(|| {
            let mut names = self.table_names().unwrap_or_default();
            let error = Error::table_not_found(name);
            let error = match Workspace::having(name).last() {
                Some(workspace) if self.workspace.is_some() => {
                    return error.hint(format!("it is a table of the `{}` workspace", workspace.name()));
                }
                Some(workspace) => {
                    return error.hint(format!(
                        "start with `set workspace = '{}';`, and load it with `.set-or-replace {name} <| file('export.csv')`",
                        workspace.name()
                    ));
                }
                None if self.workspace.is_some() => {
                    error.hint("define a custom table or a parser in a library, which `--library` or `library=` names")
                }
                None if names.is_empty() => {
                    error.hint("load one with `.set-or-replace Logs <| file('logs.csv')`")
                }
                None => error.hint("`.show tables` lists the tables"),
            };
            names.extend(self.catalog.function_names().unwrap_or_default());
            error.suggest(
                name,
                names.iter().chain(self.scope.entries().map(|entry| &entry.name)).map(String::as_str),
            )
        })
    }

    /// What a name stands for if it is no column. A declaration hides what the database holds.
    pub(super) fn named(&mut self, name: &str, span: Span) -> Result<Option<Binding>> {
        let Some(entry) = self.scope.find(name) else { return self.stored(name, span) };
        self.refer(span, Symbol::Declared);
        let bound = self.resolve(&entry)?;
        if matches!(bound, Binding::Table(_)) {
            self.notify_if_hiding(&entry)?;
        }
        Ok(Some(bound))
    }

    /// What the database holds under a name. As in Kusto, a function hides a table.
    fn stored(&mut self, name: &str, span: Span) -> Result<Option<Binding>> {
        if let Some(entry) = self.stored_function(name, span)? {
            self.refer(span, Symbol::StoredFunction);
            return self.resolve(&entry).map(Some);
        }
        Ok(self.stored_table(name)?.inspect(|_| self.refer(span, Symbol::Table)).map(Binding::Table))
    }

    pub(super) fn stored_table(&mut self, name: &str) -> Result<Option<Plan>> {
        if let Some(files) = self.catalog.named_files(name) {
            return self.read_files(files, Some(&Destination::replacing(name))).map(Some);
        }
        let Some(data) = self.data else { return Ok(self.table_schema(name)?.map(Plan::without_rows)) };
        let source = match data.table(name)? {
            None => self.workspace_schema(name)?.map(|schema| Arc::new(Table::new(schema, Vec::new())) as _),
            found => found,
        };
        Ok(source.map(|source| self.scan_table(name, source)))
    }

    /// The session's tables, then those of the library and the workspace that it has not loaded.
    pub fn table_names(&self) -> Result<Vec<String>> {
        let shipped = self.workspace.into_iter().flat_map(Workspace::table_names).map(String::from);
        let unloaded = self.catalog.library().table_names().map(String::from).chain(shipped);
        Ok(IndexSet::<String>::from_iter(self.catalog.table_names()?.into_iter().chain(unloaded))
            .into_iter()
            .collect())
    }

    /// The workspace's or the library's table whose name differs from this one only in case.
    pub(super) fn miscased_table(&self, name: &str) -> Result<Option<String>> {
        let loaded = self.catalog.table_names()?;
        let is_meant =
            |known: &String| known != name && known.eq_ignore_ascii_case(name) && !loaded.contains(known);
        Ok(self.table_names()?.into_iter().find(is_meant))
    }

    pub fn table_schema(&self, name: &str) -> Result<Option<Schema>> {
        self.catalog.schema(name)?.map_or_else(|| self.workspace_schema(name), |schema| Ok(Some(schema)))
    }

    /// Of a table that exists whether or not it is loaded. The library's replaces a shipped one.
    pub fn workspace_schema(&self, name: &str) -> Result<Option<Schema>> {
        match (self.catalog.library().schema(name), self.workspace) {
            (Some(own), Some(workspace)) => Ok(Some(workspace.with_standard_columns(name, own))),
            (None, Some(workspace)) => workspace.schema(name),
            (own, None) => Ok(own.cloned()),
        }
    }

    /// What fits a wildcard: the tables in the catalog's order, then stored views, then the query's own.
    pub(super) fn tables_matching(&mut self, pattern: &str, span: Span) -> Result<Vec<(String, Plan)>> {
        let views = self
            .scope
            .entries()
            .filter(|entry| matches!(&entry.meaning, Meaning::Function(function) if function.is_view));
        let views: Vec<String> = views.map(|entry| entry.name.clone()).collect();
        let further =
            self.workspace.filter(|_| pattern != "*").into_iter().flat_map(Workspace::further_table_names);
        let stored = self
            .table_names()?
            .into_iter()
            .chain(further.map(String::from))
            .chain(self.catalog.view_names()?);
        let names: IndexSet<String> =
            stored.chain(views.into_iter().rev()).filter(|name| matches_wildcard(pattern, name)).collect();
        let mut tables = Vec::new();
        for name in names {
            let is_readable = self.data.map_or(Ok(()), |data| data.check_readable(&name));
            match is_readable.and_then(|()| self.table_named(&name, span)) {
                Err(error) if error.kind() == ErrorKind::Unreadable => self.control.notify(format!(
                    "`{pattern}` left out a table ({}); if its rows matter, export them from the program that made it.",
                    error.message()
                )),
                plan => tables.push((name, plan?)),
            }
        }
        tables.extend((self.purpose() == Purpose::CheckOpen).then(|| (pattern.to_owned(), Plan::open())));
        Ok(tables)
    }

    /// The inputs of `union`, `search` or `find`, each with the name that it is reported under, if any.
    pub(super) fn sources(
        &mut self,
        exprs: &[ast::Expr],
        is_fuzzy: bool,
    ) -> Result<Vec<(Option<String>, Plan)>> {
        let mut sources = Vec::new();
        for expr in exprs {
            let found = match &expr.kind {
                ExprKind::Wildcard(pattern) => self.tables_matching(pattern, expr.span),
                ExprKind::Star => self.tables_matching("*", expr.span),
                _ => {
                    let plan = if is_fuzzy { self.fuzzy_table(expr)? } else { Some(self.table(expr)?) };
                    sources.extend(plan.map(|plan| (self.source_name(expr), plan)));
                    continue;
                }
            };
            sources.extend(found?.into_iter().map(|(name, plan)| (Some(name), plan)));
        }
        Ok(sources)
    }

    /// `None` if a name in it cannot be resolved.
    fn fuzzy_table(&mut self, expr: &ast::Expr) -> Result<Option<Plan>> {
        let error = match self.handling(Handled::Unresolved, |planner| planner.table(expr)) {
            Err(error) if error.missing().is_some() => error,
            found => return found.map(Some),
        };
        if self.is_checked() {
            self.warn_of_fuzzy_leg(error);
            // Where the rule is deployed, the leg may resolve and bring columns.
            return Ok(Some(Plan::open()));
        }
        let first = match &expr.kind {
            ExprKind::Pipeline { input: Some(input), .. } => input,
            _ => expr,
        };
        let leg = match &first.kind {
            ExprKind::Name(name) | ExprKind::Call(ast::Call { name: ast::Name { text: name, .. }, .. }) => {
                format!("`{name}`")
            }
            _ => "a subquery".into(),
        };
        let finding = format!("`isfuzzy` left {leg} out of a union ({})", error.message());
        self.blind_spots.note(finding, "load or define what it lacks if its rows matter", self.control);
        Ok(None)
    }

    pub(super) fn source_name(&self, expr: &ast::Expr) -> Option<String> {
        match &expr.kind {
            ExprKind::Name(name) | ExprKind::Call(ast::Call { name: ast::Name { text: name, .. }, .. }) => {
                let is_plain_let =
                    self.scope.find(name).is_some_and(|entry| matches!(entry.meaning, Meaning::Let(..)));
                let is_builtin = matches!(expr.kind, ExprKind::Call(_))
                    && ["file", "table", "materialize"].contains(&name.as_str());
                match (is_builtin, self.settings.is_adxlite) {
                    (true, _) => None,
                    (false, true) => Some(name.clone()),
                    (false, false) => {
                        self.aliased_table(name).or_else(|| (!is_plain_let).then(|| name.clone()))
                    }
                }
            }
            ExprKind::Pipeline { operators, .. } => match &operators.last()?.kind {
                OperatorKind::As(name) => Some(name.text.clone()),
                _ => None,
            },
            _ => None,
        }
    }

    /// The table that a name comes to, through `let`s and functions that are nothing but another name.
    fn aliased_table(&self, name: &str) -> Option<String> {
        let (mut name, mut scope) = (name.to_owned(), self.scope.clone());
        for _ in 0..MOST_NESTED_CALLS {
            let (entry, outer) = match scope.find(&name) {
                Some(entry) => (entry.clone(), entry.outer.clone()),
                None => match self.stored_function(&name, Span::default()).ok()? {
                    Some(_) if self.catalog.view_names().ok()?.contains(&name) => return None,
                    Some(entry) => (entry, scope),
                    None => return Some(name),
                },
            };
            let body = match &entry.meaning {
                Meaning::Let(expr, _) => expr,
                Meaning::Function(function)
                    if !function.is_view
                        && function.parameters.is_empty()
                        && function.body.statements.is_empty() =>
                {
                    &function.body.result
                }
                _ => return None,
            };
            name = match &body.kind {
                ExprKind::Name(name) => name.clone(),
                ExprKind::Call(call) if call.arguments.is_empty() => call.name.text.clone(),
                _ => return None,
            };
            scope = outer;
        }
        None
    }

    /// Whether a path begins at `cluster()`, `database()` or a pattern, rather than at a value.
    pub(super) fn is_qualified(&self, expr: &ast::Expr) -> bool {
        let (ExprKind::Member { target, .. }
        | ExprKind::Index { target, .. }
        | ExprKind::MemberCall { target, .. }) = &expr.kind
        else {
            return false;
        };
        matches!(&target.kind, ExprKind::Call(call) if match self.scope.find(&call.name.text) {
            Some(entry) => matches!(entry.meaning, Meaning::Pattern(_)),
            None => ["cluster", "database", "workspace", "app", "adx", "arg", "resource"].contains(&call.name.text.as_str()),
        }) || matches!(target.kind, ExprKind::MemberCall { .. })
    }

    pub(super) fn qualified(&mut self, expr: &ast::Expr, row: Row) -> Result<Binding> {
        let (target, part) = match &expr.kind {
            ExprKind::Member { target, name } => (target, name.text.clone()),
            ExprKind::Index { target, index } => (target, self.constant(index)?.value().to_string()),
            ExprKind::MemberCall { target, call } if self.is_this_database(target)? => {
                return self.call(call, row);
            }
            _ => return Err(other_database()),
        };
        match &target.kind {
            _ if self.is_this_database(target)? => {
                self.stored(&part, expr.span)?.ok_or_else(|| Error::table_not_found(&part))
            }
            ExprKind::Call(call) => {
                let entry = self.scope.find(&call.name.text).ok_or_else(other_database)?;
                self.pattern(&entry, &call.arguments, Some(&part))
            }
            _ => Err(other_database()),
        }
    }

    /// `database()`, or `database(name)` with the name that `current_database()` gives, in any case.
    fn is_this_database(&mut self, expr: &ast::Expr) -> Result<bool> {
        let ExprKind::Call(call) = &expr.kind else { return Ok(false) };
        Ok(match (call.name.text.as_str(), &call.arguments[..]) {
            ("database", []) => true,
            ("database", [name]) => {
                self.constant(&name.expr)?.value().as_str().eq_ignore_ascii_case(&self.settings.database_name)
            }
            _ => false,
        })
    }
}

pub(super) fn as_table(bound: Binding) -> Result<Plan> {
    match bound {
        Binding::Table(plan) => Ok(plan),
        Binding::Graph(_) => Err(super::graph::not_a_table()),
        Binding::Scalar(expr) if expr.ty == Type::Unknown => Ok(Plan::open()),
        Binding::Scalar(_) => {
            Err(Error::translation("this is a value, where a table is needed")
                .hint("show a value with `print`"))
        }
    }
}
