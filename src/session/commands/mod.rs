//! Management commands. Each one that writes is one transaction, which also plans and runs its query.

mod delete;
mod files;
mod functions;
mod properties;
mod query_plan;
mod tables;

use std::sync::Arc;

use self::properties::Properties;
use super::kept::stored_names;
use super::{Environment, OutputKind, Session};
use crate::error::{Error, Result};
use crate::formats::OpenFiles;
use crate::parser::ast::{Body, Command, CommandKind, Expr};
use crate::plan::Plan;
use crate::planner::Declaration;
use crate::runtime::Control;
use crate::source::Source;
use crate::storage::Database;
use crate::types::{Scalar, Table};

/// Hands part of a command to the planner, which looks its names up in the given database.
type Planning<'a, Syntax, Outcome> = &'a dyn Fn(&Database, &Syntax) -> Result<Outcome>;

/// What a command needs from the script around it.
pub(super) struct CommandContext<'a> {
    /// The text that the command's spans refer to.
    pub source: &'a str,
    pub control: &'a Control,
    pub kept: &'a [Declaration],
    pub declarations: &'a [Declaration],
    pub environment: Option<&'a dyn Environment>,
    pub files: &'a OpenFiles,
    pub plan: Planning<'a, Body, Plan>,
    pub constant: Planning<'a, Expr, Scalar>,
}

/// One command as it runs.
struct Runner<'a> {
    database: &'a Database,
    context: &'a CommandContext<'a>,
    properties: Properties<'a>,
}

impl Session {
    /// Runs any command but `.help` and a piped one, which are the caller's.
    pub(super) fn execute_command(
        &mut self,
        command: &Command,
        context: &CommandContext,
    ) -> Result<(OutputKind, Table)> {
        use CommandKind::*;
        let database = &self.database;
        let _watch = database.watch(context.control);
        let stored = stored_names(&command.kind, database)?;
        let runner =
            Runner { database, context, properties: Properties::of(&command.properties, database, context)? };
        let table = match &command.kind {
            CreateTables { tables, merge } => runner.create_tables(tables, *merge),
            Store { table, mode, query } => runner.store(table, *mode, query),
            IngestInline { table, data } => runner.ingest_inline(table, data),
            IngestFiles { table, paths } => runner.ingest_files(table, paths),
            RenameTables(names) => runner.rename_tables(names),
            ClearTable(table) => runner.clear_table(table),
            DeleteRecords { table, query } => runner.delete_records(table, query),
            DropTables { tables, if_exists } => runner.drop_tables(tables, *if_exists),
            ShowTables { details: false } => runner.list_tables(),
            ShowTables { details: true } => runner.list_details(&database.table_names()?),
            ShowTable { table, aspect } => runner.show_table(table, *aspect),
            DefineFunction { name, function, may_create, may_alter, if_not_exists } => {
                let rights = functions::Rights {
                    may_create: *may_create,
                    may_alter: *may_alter,
                    if_not_exists: *if_not_exists,
                };
                runner.define_function(name, function, rights)
            }
            ShowFunctions(name) => runner.show_functions(name.as_ref()),
            ShowQueryPlan(query) => runner.show_query_plan(query),
            DropFunctions { names, if_exists } => runner.drop_functions(names, *if_exists),
            ShowDeclarations => Ok(self.kept.list()),
            DropDeclarations { names, if_exists } => self.kept.forget(names, *if_exists),
            ClearDeclarations => Ok(self.kept.clear()),
            Export { format, compressed, paths, query } => runner.export(format, *compressed, paths, query),
            Save(path) => runner.save(path),
            Open(path) => runner.open(path).map(|(opened, receipt)| {
                self.database = opened;
                receipt
            }),
            Unsupported(words) => Err(Error::unsupported(format!("kqlite does not run `{}`", words.text))
                .at(words.span)
                .hint("`.help commands` lists those that it has")),
            Help(_) | Piped { .. } => Err(Error::internal("a query reached the command runner")),
        }?;
        stored.into_iter().for_each(|name| self.kept.uncover(&name.text));
        let only_shows = matches!(
            command.kind,
            ShowTables { .. } | ShowTable { .. } | ShowFunctions(_) | ShowQueryPlan(_) | ShowDeclarations
        );
        Ok((if only_shows { OutputKind::Rows } else { OutputKind::Receipt }, table))
    }
}

impl Runner<'_> {
    fn plan(&self, query: &Body) -> Result<Arc<dyn Source>> {
        Ok(Arc::new((self.context.plan)(self.database, query)?))
    }
}
