//! The SQLite database: its catalog, tables, extents and transactions. `docs/storage.md` gives the format.
//!
//! In a file, a table's SQL rows are the truth, and its extents a faster copy that is served only while
//! it is sure to match them. In memory there are no rows. A table that a query was handed holds a read
//! transaction open, and all tables handed out meanwhile share it.

mod blob;
mod cache;
mod catalog;
mod cells;
mod conform;
mod dictionary;
mod layout;
mod link;
mod load;
#[cfg(any(target_os = "linux", target_os = "macos"))]
mod locks;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
mod locks {
    //! On Windows, a lock already belongs to its handle.
    pub fn install() {}
    pub fn is_held_by_this_process() -> bool {
        false
    }
}
mod manifest;
mod packer;
mod rows;
mod stamp;
mod store;
mod survey;
mod table;
mod transaction;
mod typed_json;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use catalog::Catalog;
pub use catalog::{Notes, StoredFunction};
pub use link::Watch;
use link::{Link, Snapshot, lock};
use table::{OpenTable, StoredTable};
pub use transaction::Transaction;

use crate::error::{Error, ErrorKind, Result};
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::types::Schema;

pub struct Database {
    link: Mutex<Arc<Link>>,
    path: Option<PathBuf>,
    read_only: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    snapshot: Weak<Snapshot>,
    /// SQLite changes this number when another connection commits.
    data_version: Option<i64>,
    catalog: Option<Arc<Catalog>>,
    /// For a file, the tables that were read so far. In memory, the data itself.
    tables: HashMap<String, Arc<StoredTable>>,
    /// Nothing was written since the last [`Database::save`].
    is_saved: bool,
}

/// How a table is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableDetails {
    pub rows: usize,
    /// None, for a table that is read from its SQL rows.
    pub extents: usize,
}

impl Database {
    /// Opens a file, which is created if absent, or a new database in memory.
    pub fn open(path: Option<&Path>, read_only: bool) -> Result<Database> {
        let Some(path) = path else { return Database::connect(None, read_only) };
        let open = || {
            if read_only && !path.exists() {
                return Err(Error::execution("there is no such file"));
            }
            // SQLite gives relative names such as `file:x` and `:memory:` other meanings.
            let path = std::path::absolute(path).map_err(|error| Error::execution(error.to_string()))?;
            let database = Database::connect(Some(path), read_only)?;
            database.view()?;
            Ok(database)
        };
        open().map_err(|error| in_context(&format!("cannot open `{}`", path.display()), error))
    }

    fn connect(path: Option<PathBuf>, read_only: bool) -> Result<Database> {
        let link = Mutex::new(Arc::new(Link::open(path.as_deref(), read_only)?));
        Ok(Database { link, path, read_only, state: Mutex::default() })
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The file's name without its extension.
    pub fn name(&self) -> String {
        self.path().and_then(Path::file_stem).map_or("memory".into(), |stem| stem.to_string_lossy().into())
    }

    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    /// Lets `control` interrupt the reading of the catalog and any wait for a lock, until this is dropped.
    pub fn watch(&self, control: &Control) -> Watch {
        lock(&self.link).watch(control)
    }

    /// In the order of their names.
    pub fn table_names(&self) -> Result<Vec<String>> {
        Ok(self.view()?.1.tables.keys().cloned().collect())
    }

    /// In the order of their creation.
    pub fn table_names_by_age(&self) -> Result<Vec<String>> {
        Ok(self.view()?.1.tables_by_age().into_iter().map(|(name, _)| name.clone()).collect())
    }

    /// The file stays locked against other writers until every table from here has been dropped.
    pub fn table(&self, name: &str) -> Result<Option<Arc<dyn Source>>> {
        let (snapshot, catalog) = self.view()?;
        if !catalog.tables.contains_key(name) {
            return Ok(None);
        }
        let open = self.open_table(name)?;
        snapshot.serves_rows.fetch_or(!open.table.has_extents, Relaxed);
        Ok(Some(Arc::new(open)))
    }

    pub fn table_schema(&self, name: &str) -> Result<Schema> {
        Ok(self.open_table(name)?.schema().clone())
    }

    pub fn table_notes(&self, name: &str) -> Result<Notes> {
        Ok(self.view()?.1.entry(name)?.notes.clone())
    }

    pub fn table_details(&self, name: &str, control: &Control) -> Result<TableDetails> {
        let open = self.open_table(name)?;
        Ok(TableDetails {
            rows: count_rows(&open, control)?,
            extents: if open.table.has_extents { open.table.manifest.extents.len() } else { 0 },
        })
    }

    /// In the order of their names.
    pub fn function_names(&self) -> Result<Vec<String>> {
        Ok(self.view()?.1.functions.keys().cloned().collect())
    }

    /// The functions that were stored as views.
    pub fn view_names(&self) -> Result<Vec<String>> {
        let catalog = self.view()?.1;
        Ok(catalog
            .functions
            .iter()
            .filter(|(_, function)| function.is_view)
            .map(|(name, _)| name.clone())
            .collect())
    }

    pub fn function(&self, name: &str) -> Result<Option<StoredFunction>> {
        Ok(self.view()?.1.functions.get(name).cloned())
    }

    /// Makes the changes of `work` all together, or none of them. The tables that `work` gets from this
    /// database are read in the same transaction; those that were got before can no longer be read.
    pub fn write<T>(&self, control: &Control, work: impl FnOnce(&mut Transaction) -> Result<T>) -> Result<T> {
        if self.read_only {
            return Err(Error::execution("the database was opened read-only"));
        }
        let mut transaction = Transaction::begin(self, control)?;
        let outcome = work(&mut transaction)?;
        transaction.commit()?;
        Ok(outcome)
    }

    /// Copies every table and function to a new file, which appears only once it is complete.
    pub fn save(&self, path: &Path, control: &Control) -> Result<()> {
        let exists =
            || Error::execution("the file already exists").hint("choose another name, or delete it first");
        let failed = |error: std::io::Error| match error.kind() {
            std::io::ErrorKind::AlreadyExists => exists(),
            kind => Error::execution(kind.to_string()),
        };
        let save = || {
            if path.symlink_metadata().is_ok() {
                return Err(exists());
            }
            let path = std::path::absolute(path).map_err(failed)?;
            let folder = tempfile::TempDir::with_prefix_in(".kqlite", path.parent().unwrap_or(&path))
                .map_err(failed)?;
            let draft = folder.path().join("draft");
            let (_snapshot, catalog) = self.view()?;
            Database::connect(Some(draft.clone()), false)?.write(control, |copy| {
                for (name, entry) in catalog.tables_by_age() {
                    copy.replace(name, &self.open_table(name)?)?;
                    copy.set_notes(name, &entry.notes)?;
                    copy.set_zoned(name, entry.zoned)?;
                }
                catalog.functions.iter().try_for_each(|(name, function)| copy.set_function(name, function))
            })?;
            let draft = tempfile::TempPath::try_from_path(draft).map_err(failed)?;
            draft.persist_noclobber(path).map_err(|error| failed(error.error))
        };
        save().map_err(|error| in_context(&format!("cannot save to `{}`", path.display()), error))?;
        lock(&self.state).is_saved = true;
        Ok(())
    }

    /// Whether dropping the database would lose a table or a function.
    pub fn has_unsaved_work(&self) -> Result<bool> {
        if self.path.is_some() || lock(&self.state).is_saved {
            return Ok(false);
        }
        let catalog = self.view()?.1;
        Ok(!catalog.tables.is_empty() || !catalog.functions.is_empty())
    }

    /// The open transaction, or else a new one that reads, and the catalog as it sees it.
    fn view(&self) -> Result<(Arc<Snapshot>, Arc<Catalog>)> {
        let mut state = lock(&self.state);
        let snapshot = match state.snapshot.upgrade().filter(|snapshot| snapshot.is_current()) {
            Some(snapshot) => snapshot,
            None => self.begin(&mut state, "BEGIN")?,
        };
        let catalog = match &state.catalog {
            Some(catalog) => catalog.clone(),
            None => state.catalog.insert(Arc::new(Catalog::read(&snapshot, self.path.is_some())?)).clone(),
        };
        Ok((snapshot, catalog))
    }

    fn begin(&self, state: &mut State, sql: &str) -> Result<Arc<Snapshot>> {
        let mut link = lock(&self.link);
        if let Some(path) = &self.path
            && let Some(renewed) = link.renewed(path, self.read_only)?
        {
            (*link, *state) = (Arc::new(renewed), State::default());
        }
        let snapshot = Arc::new(link.begin(sql)?);
        if self.path.is_some() {
            let data_version = snapshot.integer("PRAGMA data_version", [])?;
            if data_version != state.data_version {
                *state = State { data_version, ..State::default() };
            }
        }
        state.snapshot = Arc::downgrade(&snapshot);
        Ok(snapshot)
    }

    fn open_table(&self, name: &str) -> Result<OpenTable> {
        let (snapshot, catalog) = self.view()?;
        let entry = catalog.entry(name)?;
        let mut state = lock(&self.state);
        if let Some(table) = state.tables.get(name) {
            return Ok(OpenTable { table: table.clone(), snapshot, zoned: entry.zoned });
        }
        let table = catalog
            .load(&snapshot, entry)
            .map_err(|error| in_context(&format!("cannot read `{name}`"), error))?;
        state.tables.insert(name.to_owned(), table.clone());
        Ok(OpenTable { table, snapshot, zoned: entry.zoned })
    }
}

/// Scans a source without asking for any column.
pub fn count_rows(source: &dyn Source, control: &Control) -> Result<usize> {
    let nothing = Demand::of(vec![false; source.schema().len()]);
    source.scan(&nothing, control)?.batches(control).map(|batch| Ok(batch?.rows())).sum()
}

fn in_context(context: &str, error: Error) -> Error {
    if error.kind() == ErrorKind::Interrupted {
        return error;
    }
    error.prefixed(&format!("{context}: "))
}
