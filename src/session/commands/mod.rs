//! Management commands. Each one that writes is one transaction, which also plans and runs its query.

mod delete;
mod files;
mod functions;
mod properties;
mod query_plan;
mod tables;

use self::properties::Properties;
use super::kept::stored_names;
use super::script::Script;
use super::{OutputKind, Session};
use crate::error::{Error, Result};
use crate::formats::OpenFiles;
use crate::parser::ast::{Body, Command, CommandKind};
use crate::plan::Plan;
use crate::runtime::{Control, lock};
use crate::storage::Snapshot;
use crate::types::Table;

/// One command as it runs.
struct Runner<'a> {
    session: &'a Session,
    script: &'a Script<'a>,
    control: &'a Control,
    properties: Properties<'a>,
}

impl Session {
    /// Runs any command but `.help` and a piped one, which are the caller's.
    pub(super) fn execute_command(&self, command: &Command, script: &Script) -> Result<(OutputKind, Table)> {
        use CommandKind::*;
        let properties = Properties::of(&command.properties, |value| {
            self.planning(script, |planner| planner.value(value, &script.source))
        })?;
        let runner = Runner { session: self, script, control: script.request.control, properties };
        let stored = stored_names(&command.kind, &runner.snapshot())?;
        let table = match &command.kind {
            CreateTables { tables, merge } => runner.create_tables(tables, *merge),
            Store { table, mode, query } => runner.store(table, *mode, query),
            IngestInline { table, data } => runner.ingest_inline(table, data),
            IngestFiles { table, paths } => runner.ingest_files(table, paths),
            RenameTables(names) => runner.rename_tables(names),
            ClearTable(table) => runner.clear_table(table),
            DeleteRecords { table, query } => runner.delete_records(table, query),
            DropTables { tables, if_exists } => runner.drop_tables(tables, *if_exists),
            ShowTables { details: false } => tables::list_tables(&runner.snapshot()),
            ShowTables { details: true } => runner.show_details(),
            ShowTable { table, aspect } => runner.show_table(table, *aspect),
            DefineFunction { name, function, may_create, may_alter, if_not_exists } => {
                let rights = functions::Rights {
                    may_create: *may_create,
                    may_alter: *may_alter,
                    if_not_exists: *if_not_exists,
                };
                runner.define_function(name, function, rights)
            }
            ShowFunctions(name) => functions::list_functions(&runner.snapshot(), name.as_ref()),
            ShowQueryPlan(query) => runner.show_query_plan(query),
            DropFunctions { names, if_exists } => runner.drop_functions(names, *if_exists),
            ShowDeclarations => Ok(lock(&self.kept).list()),
            DropDeclarations { names, if_exists } => lock(&self.kept).forget(names, *if_exists),
            ClearDeclarations => Ok(lock(&self.kept).clear()),
            Export { format, compressed, paths, query } => runner.export(format, *compressed, paths, query),
            Save(path) => runner.save(path),
            Open(path) => runner.open(path),
            Unsupported(words) => Err(Error::unsupported(format!("kqlite does not run `{}`", words.text))
                .at(words.span)
                .hint("`.help commands` lists those that it has")),
            Help(_) | Piped { .. } => Err(Error::internal("a query reached the command runner")),
        }?;
        stored.into_iter().for_each(|name| self.uncover(&name.text));
        let only_shows = matches!(
            command.kind,
            ShowTables { .. } | ShowTable { .. } | ShowFunctions(_) | ShowQueryPlan(_) | ShowDeclarations
        );
        Ok((if only_shows { OutputKind::Rows } else { OutputKind::Receipt }, table))
    }
}

impl Runner<'_> {
    /// For a command that only reads.
    fn snapshot(&self) -> Snapshot {
        self.session.database().snapshot(self.control)
    }

    fn plan(&self, database: &Snapshot, files: &OpenFiles, query: &Body) -> Result<Plan> {
        self.script.planning(database, files, |planner| planner.body(query, &self.script.source))
    }
}
