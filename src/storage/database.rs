//! A database that threads share, and its copying to a new file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::links::Links;
use super::snapshot::Snapshot;
use super::transaction::Transaction;
use crate::error::{Error, Result};
use crate::runtime::Control;

/// Cheap to clone.
#[derive(Clone)]
pub struct Database(Arc<Links>);

impl Database {
    /// Opens a file, which is created if absent, or a new database in memory.
    pub fn open(path: Option<&Path>, read_only: bool) -> Result<Database> {
        let Some(path) = path else { return Ok(Database::at(None, read_only)) };
        let open = || {
            if read_only && !path.exists() {
                return Err(Error::execution("there is no such file"));
            }
            // SQLite gives relative names such as `file:x` and `:memory:` other meanings.
            let path = std::path::absolute(path).map_err(|error| Error::execution(error.to_string()))?;
            let database = Database::at(Some(path), read_only);
            database.snapshot(&Control::default()).catalog()?;
            Ok(database)
        };
        open().map_err(|error: Error| error.prefixed(&format!("cannot open `{}`: ", path.display())))
    }

    fn at(path: Option<PathBuf>, read_only: bool) -> Database {
        Database(Arc::new(Links::new(path, read_only)))
    }

    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    pub fn is_read_only(&self) -> bool {
        self.0.read_only
    }

    /// All that has been committed by the time that it is first read. A file then stays locked against writers
    /// until the snapshot and its tables are dropped, so a thread must drop its own before it writes.
    pub fn snapshot(&self, control: &Control) -> Snapshot {
        Snapshot::new(self.0.clone(), control)
    }

    /// Waits for any other transaction to end. Dropping this one undoes it.
    pub fn begin<'a>(&'a self, control: &'a Control) -> Result<Transaction<'a>> {
        if self.is_read_only() {
            return Err(Error::execution("the database was opened read-only"));
        }
        Transaction::begin(&self.0, control)
    }

    /// Makes the changes of `work` all together, or none of them.
    pub fn write<T>(&self, control: &Control, work: impl FnOnce(&mut Transaction) -> Result<T>) -> Result<T> {
        let mut transaction = self.begin(control)?;
        let outcome = work(&mut transaction)?;
        transaction.commit().map(|()| outcome)
    }

    /// Copies every table and function to a new file, which appears only once it is complete.
    pub fn save(&self, path: &Path, control: &Control) -> Result<()> {
        let exists =
            || Error::execution("the file already exists").hint("choose another name, or delete it first");
        let failed = |error: std::io::Error| match error.kind() {
            std::io::ErrorKind::AlreadyExists => exists(),
            kind => Error::execution(kind.to_string()),
        };
        let snapshot = self.snapshot(control);
        let save = || {
            if path.symlink_metadata().is_ok() {
                return Err(exists());
            }
            let path = std::path::absolute(path).map_err(failed)?;
            let folder = tempfile::TempDir::with_prefix_in(".kqlite", path.parent().unwrap_or(&path))
                .map_err(failed)?;
            let (draft, catalog) = (folder.path().join("draft"), snapshot.catalog()?);
            Database::at(Some(draft.clone()), false).write(control, |copy| {
                for (name, entry) in catalog.tables_by_age() {
                    copy.copy(name, &snapshot.open_table(name)?)?;
                    copy.set_notes(name, &entry.notes)?;
                    copy.set_zoned(name, entry.zoned)?;
                }
                catalog.functions.iter().try_for_each(|(name, function)| copy.set_function(name, function))
            })?;
            let draft = tempfile::TempPath::try_from_path(draft).map_err(failed)?;
            draft.persist_noclobber(path).map_err(|error| failed(error.error))
        };
        save().map_err(|error| error.prefixed(&format!("cannot save to `{}`: ", path.display())))?;
        snapshot.mark_saved()
    }
}
