//! What the users of one database share: its idle connections, its cache and, in memory, its committed state.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::cache::{Cache, new_cache};
use super::catalog::Catalog;
use super::link::{Link, SqlTransaction};
use super::saved::SavedFile;
use super::stamp::Stamp;
use super::table::StoredTable;
use crate::error::{Error, Result};
use crate::runtime::{Waiter, lock};

/// More than this are closed once they are idle.
const MOST_IDLE: usize = 16;

/// What is known of one state of a database.
#[derive(Clone, Default)]
pub struct State {
    /// SQLite changes this number when another connection commits.
    data_version: Option<i64>,
    pub catalog: Option<Arc<Catalog>>,
    /// For a file, the tables that were read so far. In memory, the data itself.
    pub tables: HashMap<String, Arc<StoredTable>>,
    /// A file has a copy of this very state.
    pub is_saved: bool,
}

pub type SharedState = Arc<Mutex<State>>;

pub struct Links {
    pub path: Option<PathBuf>,
    pub read_only: bool,
    /// Held by the one transaction that writes.
    pub writer: Mutex<()>,
    /// Each with the state that it last saw. In memory there is one at most, for the writer.
    idle: Mutex<Vec<(Arc<Link>, SharedState)>>,
    /// In memory, the state that readers are given. A commit replaces it. For a file, the last state that was seen,
    /// which only a request that never waits is given, while the file is locked.
    pub published: Mutex<SharedState>,
    /// The files that `.save` wrote, by their real paths.
    pub saved: Mutex<HashMap<PathBuf, SavedFile>>,
    cache: Arc<Cache>,
    /// How many of the connections hold a lock on the file.
    holders: Arc<AtomicUsize>,
    /// Only the first connection may create the file.
    has_connected: AtomicBool,
}

/// A connection in use, inside a transaction. Dropping this rolls back, which releases the file.
pub struct Lease {
    links: Arc<Links>,
    pub sqlite: Arc<SqlTransaction>,
    /// What the connection's next user starts from.
    pub state: Mutex<SharedState>,
}

impl Links {
    pub fn new(path: Option<PathBuf>, read_only: bool) -> Links {
        let empty = State { catalog: Some(Arc::default()), ..State::default() };
        Links {
            path,
            read_only,
            writer: Mutex::default(),
            idle: Mutex::default(),
            published: Arc::new(Mutex::new(empty)).into(),
            saved: Mutex::default(),
            cache: new_cache(),
            holders: Arc::default(),
            has_connected: false.into(),
        }
    }

    /// Starts a transaction with `sql`.
    pub fn lease(self: &Arc<Links>, sql: &str, waiter: &Waiter) -> Result<Lease> {
        let (link, state) = self.take()?;
        let lease = Lease { links: self.clone(), sqlite: link.attach(waiter).into(), state: state.into() };
        let data_version = lease.sqlite.begin(sql)?;
        let mut state = lock(&lease.state);
        if self.path.is_none() {
            *state = lock(&self.published).clone();
        } else if lock(&state).data_version != data_version {
            *state = Arc::new(Mutex::new(State { data_version, ..State::default() }));
        }
        drop(state);
        Ok(lease)
    }

    /// An idle connection, unless someone else has touched the file since its last use. SQLite notices their
    /// transactions, but not that the file has been replaced or copied over.
    fn take(&self) -> Result<(Arc<Link>, SharedState)> {
        let idle = lock(&self.idle).pop();
        let now = self.path.as_deref().and_then(Stamp::of);
        match idle {
            Some((link, state)) if link.stamp() == now => return Ok((link, state)),
            _ if now.is_none() && self.path.is_some() && self.has_connected.load(Relaxed) => {
                return Err(Error::execution("the database file has been moved or deleted")
                    .hint("put it back, or `.open` another"));
            }
            _ => {}
        }
        let link =
            Link::open(self.path.as_deref(), self.read_only, self.cache.clone(), self.holders.clone())?;
        self.has_connected.store(true, Relaxed);
        Ok((Arc::new(link), SharedState::default()))
    }
}

impl Lease {
    /// After this, whoever still holds the lease gets errors.
    pub fn end(&self) {
        let Some(link) = self.sqlite.end() else { return };
        // An old state in memory would keep replaced tables alive.
        let state =
            if self.links.path.is_some() { lock(&self.state).clone() } else { SharedState::default() };
        if lock(&state).catalog.is_some() {
            *lock(&self.links.published) = state.clone();
        }
        let mut idle = lock(&self.links.idle);
        if idle.len() < MOST_IDLE {
            idle.push((link, state));
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.end();
    }
}
