//! Storing rows in a table, for the commands and for Python's `ingest` alike.

use std::sync::Arc;

use super::script::Script;
use super::{Request, Session};
use crate::error::{Error, Result};
use crate::formats::{FileSpec, OpenFiles};
use crate::parser::ast::StoreMode;
use crate::planner::Destination;
use crate::runtime::Control;
use crate::source::Source;
use crate::storage::Transaction;
use crate::types::{Schema, Table, quote_name};

impl Session {
    /// Stores a source's rows in a table, as the command that `mode` names would. Returns their number. A workspace's
    /// table keeps its own columns and types, and `are_records` refuses any other column.
    pub fn ingest(
        &self,
        name: &str,
        source: Arc<dyn Source>,
        are_records: bool,
        mode: StoreMode,
        request: Request,
    ) -> Result<usize> {
        let into = Destination::new(name, mode);
        self.ingest_with(name, request, |script, transaction, files| {
            let rows =
                script.planning(transaction, files, |it| it.fit_rows(source.clone(), are_records, &into))?;
            script.store(transaction, files, name, &rows, mode, false)
        })
    }

    /// As [`Session::ingest`], from the files that `file()` would read.
    pub fn ingest_files(
        &self,
        name: &str,
        spec: &FileSpec,
        mode: StoreMode,
        control: &Control,
    ) -> Result<usize> {
        self.ingest_with(name, Request { control, environment: None }, |script, transaction, files| {
            script.store_files(transaction, files, name, spec, mode)
        })
    }

    fn ingest_with(
        &self,
        name: &str,
        request: Request,
        work: impl Fn(&Script, &mut Transaction, &OpenFiles) -> Result<usize>,
    ) -> Result<usize> {
        let script = self.script("".into(), request);
        let write = || self.write(request.control, |transaction, files| work(&script, transaction, files));
        request.control.guard(write).inspect(|_| self.uncover(name))
    }
}

impl Script<'_> {
    /// The columns that rows must have to be added to a table.
    pub fn schema_for_append(
        &self,
        transaction: &Transaction,
        files: &OpenFiles,
        name: &str,
    ) -> Result<Schema> {
        self.unloaded(transaction, files, name)?.map_or_else(|| transaction.table_schema(name), Ok)
    }

    /// A workspace's table is in no database until something is first stored in it.
    fn unloaded(&self, transaction: &Transaction, files: &OpenFiles, name: &str) -> Result<Option<Schema>> {
        if transaction.has_table(name)? {
            return Ok(None);
        }
        self.planning(transaction, files, |planner| planner.workspace_schema(name))
    }

    /// With `extends`, an append may bring new columns and lack old ones.
    pub fn store(
        &self,
        transaction: &mut Transaction,
        files: &OpenFiles,
        name: &str,
        source: &dyn Source,
        mode: StoreMode,
        mut extends: bool,
    ) -> Result<usize> {
        if Destination::new(name, mode).appends
            && let Some(schema) = self.unloaded(transaction, files, name)?
        {
            // Beside all the table's columns, as in a file that was read as it, a further one is no misspelling.
            extends |= schema.names().all(|name| source.schema().position(name).is_some());
            transaction.replace(name, &Table::new(schema, Vec::new()))?;
        }
        let rows = match (mode, transaction.has_table(name)?) {
            (StoreMode::Set, true) => Err(Error::schema(format!("table `{name}` already exists"))
                .hint("replace it with `.set-or-replace`, or add to it with `.append`")),
            (StoreMode::Append, _) | (StoreMode::SetOrAppend, true) => {
                transaction.append(name, source, extends)
            }
            _ => transaction.replace(name, source),
        }?;
        if self.request.has_read_zoned() {
            transaction.set_zoned(name, true)?;
        }
        Ok(rows)
    }

    pub fn store_files(
        &self,
        transaction: &mut Transaction,
        files: &OpenFiles,
        name: &str,
        spec: &FileSpec,
        mode: StoreMode,
    ) -> Result<usize> {
        let destination = Destination::new(name, mode);
        let rows = self
            .planning(transaction, files, |planner| planner.read_files(spec.clone(), Some(&destination)))?;
        let table = if transaction.has_table(name)? { Some(transaction.table_schema(name)?) } else { None };
        // These callers cannot write `with (extend_schema=true)`, which is what the table would advise.
        if let Some(table) = table.filter(|_| destination.appends)
            && let Some(extra) = rows.schema.iter().find(|field| table.position(&field.name).is_none())
        {
            let (table_name, column) = (quote_name(name), quote_name(&extra.name));
            let message = format!(
                "`{}` has a column `{}`, which table `{name}` lacks",
                spec.patterns.join("`, `"),
                extra.name
            );
            return Err(Error::schema(message).hint(format!(
                "add it with `.create-merge table {table_name} ({column}: {})`, or drop it with \
                 `.append {table_name} <| file(path) | project-away {column}`",
                extra.ty
            )));
        }
        self.store(transaction, files, name, &rows, mode, false)
    }
}
