//! The one front door: text in, results out.

mod assist;
mod catalog;
mod commands;
mod kept;
mod request;
mod run;

pub use assist::{Completion, Completions};
pub use request::{Dialect, Environment, Options, Output, OutputKind, Request};

use crate::error::{Error, Result};
use crate::formats::{OpenFiles, ReadOptions};
use crate::parser::ast::StoreMode;
use crate::runtime::Control;
use crate::source::Source;
use crate::storage::{Database, Transaction};
use crate::types::{Schema, Type};

pub struct Session {
    database: Database,
    dialect: Dialect,
    kept: kept::Kept,
}

impl Session {
    pub fn open(options: Options) -> Result<Session> {
        let database = Database::open(options.path.as_deref(), options.read_only)?;
        Ok(Session { database, dialect: options.dialect, kept: Default::default() })
    }

    /// For a forked process: opens the database's file anew. SQLite forbids using the parent's
    /// connection, even to close it.
    pub fn reconnect_after_fork(&mut self) -> Result<()> {
        if let Some(path) = self.database.path() {
            let own = Database::open(Some(path), self.database.is_read_only())?;
            std::mem::forget(std::mem::replace(&mut self.database, own));
        }
        Ok(())
    }

    /// Stores a source's rows in a table, as the command that `mode` names would. Returns their number.
    pub fn ingest(
        &mut self,
        name: &str,
        source: &dyn Source,
        mode: StoreMode,
        control: &Control,
    ) -> Result<usize> {
        let write =
            || self.database.write(control, |transaction| store(transaction, name, source, mode, false));
        control.guard(write).inspect(|_| self.uncover(name))
    }

    /// As [`Session::ingest`], from the files that `file(pattern)` reads. What is appended to a string column
    /// stays as written.
    pub fn ingest_files(
        &mut self,
        name: &str,
        pattern: &str,
        options: &ReadOptions,
        mode: StoreMode,
        control: &Control,
    ) -> Result<usize> {
        let ingest = |files: &OpenFiles| {
            self.database.write(control, |transaction| {
                let mut options = options.clone();
                if matches!(mode, StoreMode::Append | StoreMode::SetOrAppend)
                    && transaction.has_table(name)?
                {
                    let schema = self.database.table_schema(name)?;
                    let strings = schema.iter().filter(|field| field.ty == Type::String);
                    options.text.extend(strings.map(|field| field.name.to_string()));
                }
                let source = files.open(&[pattern.into()], &options, control)?;
                let rows = store(transaction, name, &*source, mode, false)?;
                files.confirm(control).map(|()| rows)
            })
        };
        control.guard(|| OpenFiles::guessing(control, ingest)).inspect(|_| self.uncover(name))
    }

    /// Forgets any kept declaration of `name`, because a table has taken the name.
    pub fn uncover(&mut self, name: &str) {
        self.kept.uncover(name);
    }

    pub fn table_names(&self) -> Result<Vec<String>> {
        self.database.table_names()
    }

    pub fn table_schema(&self, name: &str) -> Result<Schema> {
        self.database.table_schema(name)
    }

    pub fn drop_table(&mut self, name: &str) -> Result<()> {
        self.database.write(&Control::default(), |transaction| transaction.drop_table(name))
    }
}

fn store(
    transaction: &mut Transaction,
    name: &str,
    source: &dyn Source,
    mode: StoreMode,
    extends: bool,
) -> Result<usize> {
    match (mode, transaction.has_table(name)?) {
        (StoreMode::Set, true) => Err(Error::schema(format!("table `{name}` already exists"))
            .hint("replace it with `.set-or-replace`, or add to it with `.append`")),
        (StoreMode::Append, _) | (StoreMode::SetOrAppend, true) => transaction.append(name, source, extends),
        _ => transaction.replace(name, source),
    }
}
