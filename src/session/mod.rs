//! The one front door: text in, results out.

mod assist;
mod catalog;
mod check;
mod commands;
mod hunt;
mod ingestion;
mod kept;
mod request;
mod run;
mod script;

pub use crate::planner::{Analysis, Coverage, Purpose, Symbol};
pub use assist::{Completion, Completions};
pub use check::{Diagnostic, Strictness};
pub use hunt::{Finding, Outcome};
pub use request::{Dialect, Environment, Options, Output, OutputKind, Request};

use std::sync::{Arc, Mutex};

use crate::error::Result;
use crate::file::FileAccess;
use crate::formats::{FileMemory, OpenFiles};
use crate::runtime::{Control, lock};
use crate::storage::{Database, Transaction};
use crate::types::Schema;
use crate::workspace::library::Library;

/// Threads may share one. Their queries run side by side, and their changes take turns.
pub struct Session {
    /// `.open` puts another in its place.
    database: Mutex<Database>,
    /// Held by a command that changes the database, so that `.open` cannot take it away meanwhile.
    changing: Mutex<()>,
    dialect: Dialect,
    files: FileAccess,
    file_memory: Option<Arc<FileMemory>>,
    library: Arc<Library>,
    kept: Mutex<kept::Kept>,
}

impl Session {
    pub fn open(options: Options) -> Result<Session> {
        let database = Database::open(options.path.as_deref(), options.read_only)?;
        Ok(Session::connect(database, options.dialect, options.files))
    }

    /// A session with declarations of its own, on a database that others may be using. It costs next to nothing.
    pub fn connect(database: Database, dialect: Dialect, files: FileAccess) -> Session {
        Session {
            database: database.into(),
            changing: Mutex::default(),
            dialect,
            files,
            file_memory: None,
            library: Arc::default(),
            kept: Mutex::default(),
        }
    }

    /// Its definitions are never written to the database.
    pub fn with_library(self, library: Arc<Library>) -> Session {
        Session { library, ..self }
    }

    /// For a session that outlasts one question: its queries remember the types and columns of unchanged text files.
    pub fn remembering_files(self) -> Session {
        Session { file_memory: Some(Arc::default()), ..self }
    }

    fn database(&self) -> Database {
        lock(&self.database).clone()
    }

    fn open_files(&self) -> OpenFiles {
        OpenFiles::new(self.files.clone())
    }

    /// For a forked process: opens the database's file anew. SQLite forbids using the parent's
    /// connections, even to close them.
    pub fn reconnect_after_fork(&self) -> Result<()> {
        let mut database = lock(&self.database);
        if let Some(path) = database.path() {
            let own = Database::open(Some(path), database.is_read_only())?;
            std::mem::forget(std::mem::replace(&mut *database, own));
        }
        Ok(())
    }

    /// Makes the changes of `work` all together, or none of them. It runs again if it read a file on a wrong guess.
    fn write<T>(
        &self,
        control: &Control,
        mut work: impl FnMut(&mut Transaction, &OpenFiles) -> Result<T>,
    ) -> Result<T> {
        let _turn = lock(&self.changing);
        control.check()?;
        let database = self.database();
        let (transaction, outcome) = self.open_files().guessing(control, |files| {
            let mut transaction = database.begin(control)?;
            work(&mut transaction, files).map(|outcome| (transaction, outcome))
        })?;
        transaction.commit().map(|()| outcome)
    }

    /// Forgets any kept declaration of `name`, because a table has taken the name.
    pub fn uncover(&self, name: &str) {
        lock(&self.kept).uncover(name);
    }

    pub fn table_names(&self, control: &Control) -> Result<Vec<String>> {
        self.database().snapshot(control).table_names()
    }

    pub fn table_schema(&self, name: &str, control: &Control) -> Result<Schema> {
        self.database().snapshot(control).table_schema(name)
    }

    pub fn drop_table(&self, name: &str, control: &Control) -> Result<()> {
        self.write(control, |transaction, _| transaction.drop_table(name))
    }
}
