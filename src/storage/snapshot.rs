//! One state of a database, which no writer changes while it is read.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::catalog::{Catalog, Notes, StoredFunction};
use super::link::SqlTransaction;
use super::links::{Lease, Links, SharedState, State};
use super::survey::declared_schema;
use super::table::OpenTable;
use crate::error::{Error, Result};
use crate::runtime::{Control, Waiter, lock};
use crate::source::{Demand, Source};
use crate::stream::Stream;
use crate::translator::quote;
use crate::types::Schema;

pub struct Snapshot {
    pub(super) links: Arc<Links>,
    waiter: Waiter,
    /// Set at the first use, so that a query which names nothing waits for no lock.
    begun: OnceLock<Begun>,
    read_zoned: Arc<AtomicBool>,
}

struct Begun {
    /// `None` for a reader in memory, and for one that did not wait for a locked file.
    lease: Option<Arc<Lease>>,
    state: SharedState,
}

/// How a table is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableDetails {
    pub rows: usize,
    /// None, for a table that is read from its SQL rows.
    pub extents: usize,
}

impl Snapshot {
    pub(super) fn new(links: Arc<Links>, control: &Control) -> Snapshot {
        Snapshot {
            links,
            waiter: control.waiter().clone(),
            begun: OnceLock::new(),
            read_zoned: Arc::default(),
        }
    }

    /// A writer's view, on a copy of the state that it may change.
    pub(super) fn of_writer(links: Arc<Links>, lease: Arc<Lease>, control: &Control) -> Snapshot {
        let mut copy = lock(&lock(&lease.state)).clone();
        copy.is_saved = false;
        let begun = Begun { lease: Some(lease), state: Arc::new(Mutex::new(copy)) };
        Snapshot { begun: begun.into(), ..Snapshot::new(links, control) }
    }

    /// The file's name without its extension.
    pub fn database_name(&self) -> String {
        let stem = self.links.path.as_deref().and_then(Path::file_stem);
        stem.map_or("memory".into(), |stem| stem.to_string_lossy().into())
    }

    /// In the order of their names.
    pub fn table_names(&self) -> Result<Vec<String>> {
        Ok(self.catalog()?.tables.keys().cloned().collect())
    }

    /// In the order of their creation.
    pub fn table_names_by_age(&self) -> Result<Vec<String>> {
        Ok(self.catalog()?.tables_by_age().into_iter().map(|(name, _)| name.clone()).collect())
    }

    pub fn has_table(&self, name: &str) -> Result<bool> {
        Ok(self.catalog()?.tables.contains_key(name))
    }

    /// The table may outlive a reader's snapshot, and then keeps its state and its lock.
    pub fn table(&self, name: &str) -> Result<Option<Arc<dyn Source>>> {
        if !self.has_table(name)? {
            return Ok(None);
        }
        let open = self.open_table(name)?;
        open.sqlite
            .iter()
            .for_each(|sqlite| _ = sqlite.serves_rows.fetch_or(!open.table.has_extents, Relaxed));
        Ok(Some(Arc::new(Leased { open, _lease: self.begun()?.lease.clone() })))
    }

    /// Fails if SQLite cannot compute one of the table's columns, which opening it need not show.
    pub fn check_readable(&self, name: &str) -> Result<()> {
        let catalog = self.catalog()?;
        if let Some(entry) = catalog.tables.get(name)
            && !self.open_table(name)?.table.has_extents
        {
            let nothing = format!("SELECT * FROM main.{} LIMIT 0", quote(&entry.sql_name));
            self.sqlite()?.integer(&nothing, []).map_err(|error| unreadable(name, &error))?;
        }
        Ok(())
    }

    pub fn table_schema(&self, name: &str) -> Result<Schema> {
        Ok(self.open_table(name)?.schema().clone())
    }

    /// A table's columns, found without reading a row. In another program's table that no query has read yet, the
    /// types are only those that it declares.
    pub fn declared_schema(&self, name: &str) -> Result<Option<Schema>> {
        let catalog = self.catalog()?;
        let Some(entry) = catalog.tables.get(name) else { return Ok(None) };
        let known = self.state()?.tables.get(name).map(|table| table.schema.clone());
        known.map_or_else(|| declared_schema(self.sqlite()?, &catalog, entry), Ok).map(Some)
    }

    pub fn table_notes(&self, name: &str) -> Result<Notes> {
        Ok(self.catalog()?.entry(name)?.notes.clone())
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
        Ok(self.catalog()?.functions.keys().cloned().collect())
    }

    /// The functions that were stored as views.
    pub fn view_names(&self) -> Result<Vec<String>> {
        let catalog = self.catalog()?;
        let views = catalog.functions.iter().filter(|(_, function)| function.is_view);
        Ok(views.map(|(name, _)| name.clone()).collect())
    }

    pub fn function(&self, name: &str) -> Result<Option<StoredFunction>> {
        Ok(self.catalog()?.functions.get(name).cloned())
    }

    /// Set once a scan reads datetimes that were stored from Python with a time zone.
    pub fn read_zoned(&self) -> &Arc<AtomicBool> {
        &self.read_zoned
    }

    /// Whether dropping the database would lose a table or a function.
    pub fn has_unsaved_work(&self) -> Result<bool> {
        if self.links.path.is_some() || self.state()?.is_saved {
            return Ok(false);
        }
        let catalog = self.catalog()?;
        Ok(!catalog.tables.is_empty() || !catalog.functions.is_empty())
    }

    pub(super) fn mark_saved(&self) -> Result<()> {
        self.state().map(|mut state| state.is_saved = true)
    }

    pub(super) fn catalog(&self) -> Result<Arc<Catalog>> {
        let mut state = self.state()?;
        match &state.catalog {
            Some(catalog) => Ok(catalog.clone()),
            None => {
                let catalog = Catalog::read(self.sqlite()?, self.links.path.is_some())?;
                Ok(state.catalog.insert(catalog.into()).clone())
            }
        }
    }

    pub(super) fn open_table(&self, name: &str) -> Result<OpenTable> {
        let catalog = self.catalog()?;
        let entry = catalog.entry(name)?;
        let mut state = self.state()?;
        let table = match state.tables.get(name) {
            Some(table) => table.clone(),
            None => {
                let table = catalog.load(self.sqlite()?, entry);
                let table = table.map_err(|error| unreadable(name, &error))?;
                state.tables.entry(name.to_owned()).or_insert(table).clone()
            }
        };
        let (sqlite, read_zoned) = (
            self.begun()?.lease.as_ref().map(|it| it.sqlite.clone()),
            entry.zoned.then(|| self.read_zoned.clone()),
        );
        Ok(OpenTable { table, sqlite, read_zoned })
    }

    pub(super) fn state(&self) -> Result<MutexGuard<'_, State>> {
        Ok(lock(&self.begun()?.state))
    }

    fn sqlite(&self) -> Result<&Arc<SqlTransaction>> {
        let lease = self.begun()?.lease.as_ref();
        lease.map(|lease| &lease.sqlite).ok_or_else(|| Error::execution("the database file is locked"))
    }

    fn begun(&self) -> Result<&Begun> {
        if let Some(begun) = self.begun.get() {
            return Ok(begun);
        }
        let begun = match self.links.path.as_ref().map(|_| self.links.lease("BEGIN", &self.waiter)) {
            Some(Ok(lease)) => {
                let state = lock(&lease.state).clone();
                Begun { lease: Some(lease.into()), state }
            }
            Some(Err(error)) if !self.waiter.has_given_up() => return Err(error),
            _ => Begun { lease: None, state: lock(&self.links.published).clone() },
        };
        Ok(self.begun.get_or_init(|| begun))
    }
}

/// A table that keeps its transaction open.
struct Leased {
    open: OpenTable,
    _lease: Option<Arc<Lease>>,
}

impl Source for Leased {
    fn schema(&self) -> &Schema {
        self.open.schema()
    }

    fn is_cheap_to_scan(&self) -> bool {
        self.open.is_cheap_to_scan()
    }

    fn scan<'a>(&'a self, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        self.open.scan(demand, control)
    }
}

/// Scans a source without asking for any column.
pub fn count_rows(source: &dyn Source, control: &Control) -> Result<usize> {
    let nothing = Demand::of(vec![false; source.schema().len()]);
    source.scan(&nothing, control)?.batches(control).map(|batch| Ok(batch?.rows())).sum()
}

fn unreadable(table: &str, error: &Error) -> Error {
    error.prefixed(&format!("cannot read `{table}`: "))
}
