//! A database that threads share, and its copying to a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::links::Links;
use super::saved::SavedFile;
use super::snapshot::Snapshot;
use super::transaction::Transaction;
use crate::error::{Error, Result};
use crate::file::read_start;
use crate::runtime::{Control, lock};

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
            // Nobody could interrupt a wait here. A locked file is checked by its first query instead.
            database.snapshot(&Control::never_waiting()).catalog()?;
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

    /// Copies every table and function to a new file, or to one that an earlier call wrote and nothing else has
    /// changed. Either way the file is never seen half written.
    pub fn save(&self, path: &Path, control: &Control) -> Result<()> {
        let snapshot = self.snapshot(control);
        let save = || {
            let catalog = snapshot.catalog()?;
            let fill = |copy: &mut Transaction| {
                for (name, entry) in catalog.tables_by_age() {
                    copy.copy(name, &snapshot.open_table(name)?)?;
                    copy.set_notes(name, &entry.notes)?;
                    copy.set_zoned(name, entry.zoned)?;
                }
                catalog.functions.iter().try_for_each(|(name, function)| copy.set_function(name, function))
            };
            let real = path.canonicalize().ok();
            let earlier = real.as_ref().and_then(|real| lock(&self.0.saved).get(real).copied());
            match real.zip(earlier) {
                Some((real, earlier)) => self.update_copy(&real, earlier, control, fill),
                None if self.is_at(path) => Err(Error::execution("that file is the open database")
                    .hint("it keeps each change as it is made, so there is nothing to save")),
                None => self.create_copy(path, control, fill),
            }
        };
        save().map_err(|error| error.prefixed(&format!("cannot save to `{}`: ", path.display())))?;
        snapshot.mark_saved()
    }

    /// Whether `path` is the database's own file, under any name.
    pub fn is_at(&self, path: &Path) -> bool {
        let own = self.path().and_then(|own| own.canonicalize().ok());
        own.is_some() && own == path.canonicalize().ok()
    }

    fn create_copy(
        &self,
        path: &Path,
        control: &Control,
        fill: impl Fn(&mut Transaction) -> Result<()>,
    ) -> Result<()> {
        let exists = || {
            Error::execution("the file already exists, and this session did not save it")
                .hint("choose another name, or delete it first")
        };
        let failed = |error: std::io::Error| match error.kind() {
            std::io::ErrorKind::AlreadyExists => exists(),
            kind => Error::execution(kind.to_string()),
        };
        if path.symlink_metadata().is_ok() {
            return Err(exists());
        }
        let path = std::path::absolute(path).map_err(failed)?;
        let folder =
            tempfile::TempDir::with_prefix_in(".kqlite", path.parent().unwrap_or(&path)).map_err(failed)?;
        let draft = folder.path().join("draft");
        Database::at(Some(draft.clone()), false).write(control, fill)?;
        let written = SavedFile::of(&draft);
        let draft = tempfile::TempPath::try_from_path(draft).map_err(failed)?;
        draft.persist_noclobber(&path).map_err(|error| failed(error.error))?;
        lock(&self.0.saved).extend(path.canonicalize().ok().zip(written));
        Ok(())
    }

    /// In one transaction. A new file in its place would leave behind whoever has this one open.
    fn update_copy(
        &self,
        path: &Path,
        earlier: SavedFile,
        control: &Control,
        fill: impl Fn(&mut Transaction) -> Result<()>,
    ) -> Result<()> {
        let verify = || match SavedFile::of(path) == Some(earlier) {
            true => Ok(()),
            false => Err(Error::execution("something else has changed the file since this session saved it")
                .hint("choose another name, so that neither's work is lost")),
        };
        verify()?;
        let target = Database::at(Some(path.into()), false);
        let mut copy = target.begin(control)?;
        // Another program may have committed while this waited for the lock.
        verify()?;
        let rewrite = || {
            copy.table_names()?.iter().try_for_each(|name| copy.drop_table(name))?;
            copy.function_names()?.iter().try_for_each(|name| copy.drop_function(name))?;
            fill(&mut copy)?;
            copy.commit()
        };
        let outcome = rewrite();
        // Even a write that was undone may have changed the file's time.
        lock(&self.0.saved).extend(earlier.after(outcome.is_ok().into(), path).map(|now| (path.into(), now)));
        outcome
    }
}

/// Whether the file starts as SQLite's do.
pub fn is_database(path: &Path) -> bool {
    const START: [u8; 16] = *b"SQLite format 3\0";
    let mut start = [0; START.len()];
    path.is_file() && read_start(path, &mut start).is_ok() && start == START
}
