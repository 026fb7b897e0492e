//! The declarations of cells that held nothing else, by name, and the commands that list and forget them.

use indexmap::IndexMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result, Span};
use crate::parser::ast::{CommandKind, Name, Parameter, ParameterType, Statement, StatementKind};
use crate::planner::Declaration;
use crate::storage::Snapshot;
use crate::types::{Scalar, Schema, Table, Type, quote_name};

/// Each name has the statements of the last cell that defined it, and keeps its place when redefined.
#[derive(Clone, Default)]
pub(super) struct Kept {
    cells: IndexMap<(Namespace, String), Vec<Declaration>>,
    /// The options that the session was opened with. A cell may override one, but not forget it.
    presets: Vec<Declaration>,
    /// The latest `let` names that were not kept, each with a hash of its cell's text.
    lapsed: IndexMap<String, u64>,
}

const MOST_LAPSED: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Namespace {
    Names,
    Options,
}

impl Kept {
    pub fn declarations(&self) -> Vec<Declaration> {
        self.presets.iter().chain(self.cells.values().flatten()).cloned().collect()
    }

    pub fn preset(&mut self, options: Vec<Declaration>) {
        self.presets.extend(options);
    }

    /// These declarations, with a cell's in place of those of the same names.
    pub fn with(&self, cell: &[Declaration]) -> Result<Kept> {
        let mut added = Kept::default();
        for (statement, source) in cell {
            let mut add = |namespace, name: &Name, kind| {
                let declaration = (Statement { kind, span: statement.span }, source.clone());
                added.cells.entry((namespace, name.text.clone())).or_default().push(declaration);
            };
            match &statement.kind {
                kind @ (StatementKind::Let { name, .. } | StatementKind::LetFunction { name, .. }) => {
                    add(Namespace::Names, name, kind.clone())
                }
                kind @ StatementKind::Pattern(pattern) => add(Namespace::Names, &pattern.name, kind.clone()),
                kind @ StatementKind::Set { name, .. } => add(Namespace::Options, name, kind.clone()),
                StatementKind::QueryParameters(parameters) => parameters.iter().for_each(|parameter| {
                    add(
                        Namespace::Names,
                        &parameter.name,
                        StatementKind::QueryParameters(vec![parameter.clone()]),
                    )
                }),
                StatementKind::Unsupported(words) => {
                    return Err(crate::planner::needs_cluster(words).at(statement.span));
                }
                StatementKind::Query(_) | StatementKind::Command(_) => {}
            }
        }
        let mut all = self.clone();
        all.lapsed.retain(|name, _| added.names().all(|kept| kept != name));
        all.cells.extend(added.cells);
        Ok(all)
    }

    /// Remembers the `let` names of a cell that runs something, to explain why a later cell lacks them.
    pub fn note_lapsed(&mut self, cell: &[Statement], text: &str) {
        let mut hash = None;
        for statement in cell {
            if let StatementKind::Let { name, .. } | StatementKind::LetFunction { name, .. } = &statement.kind
            {
                self.lapsed.insert(name.text.clone(), *hash.get_or_insert_with(|| xxh3_64(text.as_bytes())));
            }
        }
        self.lapsed.drain(..self.lapsed.len().saturating_sub(MOST_LAPSED));
    }

    /// Whether `name` was last a `let` of a cell that ran something, other than the one with this text.
    pub fn has_lapsed(&self, name: &str, text: &str) -> bool {
        self.lapsed.get(name).is_some_and(|cell| *cell != xxh3_64(text.as_bytes()))
    }

    /// Of declarations and options alike.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.cells.keys().map(|(_, name)| name.as_str())
    }

    /// Lets `name` mean the table or the stored function again.
    pub fn uncover(&mut self, name: &str) {
        self.cells.shift_remove(&(Namespace::Names, name.to_owned()));
    }

    /// `.drop declarations`. Returns those that remain.
    pub fn forget(&mut self, names: &[Name], if_exists: bool) -> Result<Table> {
        let missing = names.iter().find(|name| !if_exists && self.names().all(|kept| kept != name.text));
        if let Some(name) = missing {
            return Err(Error::translation(format!("no kept declaration `{}`", name.text))
                .at(name.span)
                .hint("`.show declarations` lists them")
                .suggest(&name.text, self.names()));
        }
        self.cells.retain(|(_, kept), _| names.iter().all(|name| name.text != *kept));
        Ok(self.list())
    }

    /// `.clear declarations`.
    pub fn clear(&mut self) -> Table {
        self.cells.clear();
        self.list()
    }

    /// `.show declarations`.
    pub fn list(&self) -> Table {
        let mut rows = Vec::new();
        for ((_, name), declarations) in &self.cells {
            for (statement, source) in declarations {
                let (kind, text) = described(statement, source);
                rows.push(vec![Scalar::of(name), Scalar::of(kind), Scalar::of(text)]);
            }
        }
        Table::from_rows(Schema::of(&["Name", "Kind", "Statement"].map(|name| (name, Type::String))), &rows)
    }
}

/// The names that `command` is about to store a table or a function under.
pub(super) fn stored_names<'c>(command: &'c CommandKind, database: &Snapshot) -> Result<Vec<&'c Name>> {
    use CommandKind::*;
    Ok(match command {
        Store { table: name, .. }
        | IngestInline { table: name, .. }
        | IngestFiles { table: name, .. }
        | DefineFunction { name, .. } => vec![name],
        CreateTables { tables, .. } => tables.iter().map(|(name, _)| name).collect(),
        RenameTables(pairs) => {
            // With `ifexists`, a pair may be skipped.
            let tables = database.table_names()?;
            pairs.iter().filter(|(old, ..)| tables.contains(&old.text)).map(|(_, new, _)| new).collect()
        }
        _ => Vec::new(),
    })
}

/// A statement's keyword and text. A query parameter is kept apart from those that it was declared with.
fn described(statement: &Statement, source: &str) -> (&'static str, String) {
    let text = |span: Span| source.get(span.start..span.end).unwrap_or_default();
    match &statement.kind {
        StatementKind::QueryParameters(parameters)
            if let [Parameter { name, ty: ParameterType::Scalar(ty), default }] = &parameters[..] =>
        {
            let default = default.as_ref().map_or(String::new(), |value| format!(" = {}", text(value.span)));
            ("declare", format!("declare query_parameters({}: {ty}{default})", quote_name(&name.text)))
        }
        StatementKind::Let { .. } | StatementKind::LetFunction { .. } => ("let", text(statement.span).into()),
        StatementKind::Set { .. } => ("set", text(statement.span).into()),
        _ => ("declare", text(statement.span).into()),
    }
}
