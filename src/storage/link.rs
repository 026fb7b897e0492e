//! The one SQLite connection: its transactions, its waiting and cancellation, and its errors in our words.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::Value as SqlValue;
use rusqlite::{Connection, ErrorCode, OpenFlags, Row, Statement, ffi};

use super::cache::Cache;
use super::locks;
use super::stamp::{self, Baseline, Stamp};
use crate::error::{Error, Result};
use crate::runtime::Control;

/// A locked file is tried this often, for about a minute.
const RETRY_PAUSE: Duration = Duration::from_millis(5);
const MOST_RETRIES: i32 = 12_000;
/// A lock of this very process may be held by the thread that waits for us, so it gets five seconds.
const MOST_RETRIES_WITHIN_PROCESS: i32 = 1_000;
const STEPS_BETWEEN_CHECKS: i32 = 20_000;

/// The cancellation flag of the request that is running, if any.
#[derive(Clone, Default)]
struct Watched(Arc<Mutex<Option<Arc<AtomicBool>>>>);

impl Watched {
    fn is_cancelled(&self) -> bool {
        lock(&self.0).as_ref().is_some_and(|cancelled| cancelled.load(Relaxed))
    }
}

/// While this lives, cancelling the request also stops SQLite's own work and waiting.
pub struct Watch {
    watched: Watched,
    outer: Option<Arc<AtomicBool>>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        *lock(&self.watched.0) = self.outer.take();
    }
}

/// A panic leaves nothing half-changed under our locks: the transaction's guard rolls it back.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Link {
    connection: Mutex<Connection>,
    watched: Watched,
    /// Counts transactions, so that a snapshot knows when its own has ended.
    serial: AtomicU64,
    pub cache: Arc<Cache>,
    /// The file as it was opened or last written here.
    stamp: Mutex<Option<Stamp>>,
    waits_for_locks: Arc<AtomicBool>,
}

impl Link {
    pub fn open(path: Option<&Path>, read_only: bool) -> Result<Link> {
        Link::connect(path, read_only, Watched::default(), Cache::new())
    }

    /// A new link, if someone else has touched the file. SQLite notices their transactions, but not that
    /// the file has been replaced or copied over.
    pub fn renewed(&self, path: &Path, read_only: bool) -> Result<Option<Link>> {
        let now = Stamp::of(path).ok_or_else(|| {
            Error::execution("the database file has been moved or deleted")
                .hint("put it back, or `.open` another")
        })?;
        if *lock(&self.stamp) == Some(now) {
            return Ok(None);
        }
        self.end(&lock(&self.connection));
        Link::connect(Some(path), read_only, self.watched.clone(), self.cache.clone()).map(Some)
    }

    fn connect(path: Option<&Path>, read_only: bool, watched: Watched, cache: Arc<Cache>) -> Result<Link> {
        locks::install();
        let earlier = path.and_then(Stamp::of);
        let mut connection = match path {
            Some(path) => open_file(path, read_only)?,
            None => Connection::open_in_memory()?,
        };
        let (waiting, working) = (watched.clone(), watched.clone());
        let waits_for_locks = Arc::new(AtomicBool::new(true));
        let waits = waits_for_locks.clone();
        connection.busy_handler(Some(move |retries| {
            let most =
                if locks::is_held_by_this_process() { MOST_RETRIES_WITHIN_PROCESS } else { MOST_RETRIES };
            let tries_again = waits.load(Relaxed) && retries < most && !waiting.is_cancelled();
            if tries_again {
                std::thread::sleep(RETRY_PAUSE);
            }
            tries_again
        }))?;
        connection.progress_handler(STEPS_BETWEEN_CHECKS, Some(move || working.is_cancelled()))?;
        connection.set_prepared_statement_cache_capacity(64);
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
        for off in [
            DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA,
            DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY,
            // Our triggers are there to notice other programs.
            DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER,
        ] {
            connection.set_db_config(off, false)?;
        }
        if path.is_some() {
            // This only affects a file that is still empty.
            connection.execute_batch("PRAGMA page_size = 16384")?;
        }
        Ok(Link {
            connection: Mutex::new(connection),
            watched,
            serial: AtomicU64::new(0),
            cache,
            stamp: earlier.or_else(|| Stamp::of(path?)).into(),
            waits_for_locks,
        })
    }

    pub fn watch(&self, control: &Control) -> Watch {
        Watch { watched: self.watched.clone(), outer: lock(&self.watched.0).replace(control.cancellation()) }
    }

    /// Ends any transaction that is still open, and starts another with `sql`.
    pub fn begin(self: &Arc<Link>, sql: &str) -> Result<Snapshot> {
        let connection = lock(&self.connection);
        self.end(&connection);
        connection.execute_batch(sql).map_err(|error| self.explain(error.into()))?;
        Ok(Snapshot {
            link: self.clone(),
            serial: self.serial.load(Relaxed),
            serves_rows: AtomicBool::new(false),
        })
    }

    fn end(&self, connection: &Connection) {
        self.serial.fetch_add(1, Relaxed);
        if !connection.is_autocommit() {
            // Should this fail, the journal stays, and the next reader rolls back from it.
            _ = connection.execute_batch("ROLLBACK");
        }
    }

    fn explain(&self, error: Error) -> Error {
        if self.watched.is_cancelled() { Error::interrupted() } else { error }
    }
}

fn open_file(path: &Path, read_only: bool) -> Result<Connection> {
    let access = if read_only {
        OpenFlags::SQLITE_OPEN_READ_ONLY
    } else {
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE
    };
    let connection = Connection::open_with_flags(path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    // Closing would fold someone else's write-ahead log into their file.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, stamp::has_log(path))?;
    Ok(connection)
}

/// An open transaction. Dropping it rolls back, which releases the file.
pub struct Snapshot {
    pub link: Arc<Link>,
    serial: u64,
    /// Whether a table that is read from its rows was handed out.
    pub serves_rows: AtomicBool,
}

impl Snapshot {
    pub fn with<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let connection = lock(&self.link.connection);
        // SQLite ends a transaction by itself after some errors. What follows must not run outside it.
        if !self.is_current() || connection.is_autocommit() {
            return Err(self.link.explain(Error::execution("the database changed while it was being read")));
        }
        work(&connection).map_err(|error| self.link.explain(error))
    }

    pub fn execute(&self, sql: &str) -> Result<()> {
        self.with(|connection| Ok(connection.execute_batch(sql)?))
    }

    /// Runs one statement that is worth keeping prepared.
    pub fn change(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<()> {
        self.with(|connection| Ok(connection.prepare_cached(sql)?.execute(parameters).map(drop)?))
    }

    pub fn query<T>(
        &self,
        sql: &str,
        parameters: impl rusqlite::Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.with(|connection| {
            Ok(connection.prepare_cached(sql)?.query_map(parameters, read)?.collect::<Result<_, _>>()?)
        })
    }

    /// The first cell of a query's answer, if that is an integer.
    pub fn integer(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<Option<i64>> {
        Ok(self.query(sql, parameters, |row| Ok(row.get(0).ok()))?.into_iter().next().flatten())
    }

    /// Runs SQL with one of SQLite's switches on.
    pub fn execute_with(&self, switch: DbConfig, sql: &str) -> Result<()> {
        self.with(|connection| {
            connection.set_db_config(switch, true)?;
            let outcome = connection.execute_batch(sql);
            connection.set_db_config(switch, false)?;
            Ok(outcome?)
        })
    }

    pub fn cursor(&self, sql: &str, parameters: &[SqlValue]) -> Result<Cursor<'_>> {
        self.with(|connection| {
            // SAFETY: the connection lives in `self.link`, which outlives the cursor, and is never borrowed
            // mutably. The cursor touches its statement only while it holds the connection's lock.
            #[allow(unsafe_code)]
            let connection: &Connection = unsafe { &*std::ptr::from_ref(connection) };
            let mut statement = connection.prepare(sql)?;
            for (index, parameter) in parameters.iter().enumerate() {
                statement.raw_bind_parameter(index + 1, parameter)?;
            }
            Ok(Cursor { snapshot: self, statement: Some(statement) })
        })
    }

    pub fn pages_written(&self) -> i32 {
        let (mut pages, mut unused) = (0, 0);
        let connection = lock(&self.link.connection);
        // SAFETY: the connection is open and locked, and the call only fills the two integers.
        #[allow(unsafe_code)]
        unsafe {
            let counter = ffi::SQLITE_DBSTATUS_CACHE_WRITE;
            ffi::sqlite3_db_status(connection.handle(), counter, &raw mut pages, &raw mut unused, 0);
        }
        pages
    }

    /// Commits to the file at `path`. Fails if that is no longer the file on which the transaction began, since the
    /// changes would be lost without a word.
    pub fn commit_to(&self, path: &Path, baseline: Option<&Baseline>) -> Result<()> {
        let known = lock(&self.link.stamp).ok_or_else(stamp::replaced)?;
        known.renewed(path)?;
        baseline.map_or(Ok(()), |baseline| baseline.verify(path, self.pages_written()))?;
        self.execute("COMMIT")?;
        // Commits left in a write-ahead log would be missing from a copy of the file, and be applied to a file
        // that replaced it. If others are using the log, it is emptied another time.
        self.link.waits_for_locks.store(false, Relaxed);
        _ = lock(&self.link.connection).execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
        self.link.waits_for_locks.store(true, Relaxed);
        *lock(&self.link.stamp) = Some(known.renewed(path)?);
        Ok(())
    }

    pub fn is_current(&self) -> bool {
        self.link.serial.load(Relaxed) == self.serial
    }

    pub fn end(&self) {
        let connection = lock(&self.link.connection);
        if self.is_current() {
            self.link.end(&connection);
        }
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        self.end();
    }
}

/// A running SQL query that lets go of the connection between reads, so that scans can interleave.
pub struct Cursor<'a> {
    snapshot: &'a Snapshot,
    statement: Option<Statement<'a>>,
}

impl Cursor<'_> {
    /// Hands rows to `take` until it returns false or there are no more.
    pub fn read(&mut self, mut take: impl FnMut(&Row) -> Result<bool>) -> Result<()> {
        self.snapshot.with(|_| {
            let Some(mut statement) = self.statement.take() else { return Ok(()) };
            let mut rows = statement.raw_query();
            while let Some(row) = rows.next()? {
                if !take(row)? {
                    // Dropping `rows` would rewind the statement.
                    std::mem::forget(rows);
                    self.statement = Some(statement);
                    break;
                }
            }
            Ok(())
        })
    }
}

impl Drop for Cursor<'_> {
    fn drop(&mut self) {
        let _connection = lock(&self.snapshot.link.connection);
        self.statement = None;
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Error {
        let (code, detail) = match &error {
            rusqlite::Error::SqlInputError { error, msg, .. } => (Some(error.code), msg.clone()),
            rusqlite::Error::SqliteFailure(failure, _) => (Some(failure.code), error.to_string()),
            _ => (None, error.to_string()),
        };
        let extended = error.sqlite_error().map(|failure| failure.extended_code.get());
        let (message, hint) = match code {
            Some(ErrorCode::OperationInterrupted) => return Error::interrupted(),
            Some(ErrorCode::ConstraintViolation | ErrorCode::TypeMismatch) => {
                return Error::schema(format!("the table's own rules refuse these rows: {detail}"));
            }
            Some(ErrorCode::DatabaseBusy) if locks::is_held_by_this_process() => (
                "the database is locked by another connection in this program, such as one of Python's sqlite3",
                "commit or roll back its transaction, and finish or close its cursors",
            ),
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                ("another program has locked the database", "try again when it has finished")
            }
            Some(ErrorCode::DiskFull) => ("the disk is full", "nothing was changed; make room and try again"),
            Some(ErrorCode::SystemIoFailure) => (
                "the database file could not be read or written",
                "nothing was changed; check the disk, its free space and any limit on file size",
            ),
            _ if extended == Some(ffi::SQLITE_READONLY_DBMOVED) => return stamp::replaced(),
            _ if extended == Some(ffi::SQLITE_READONLY_ROLLBACK) => (
                "a write to the database was cut off, and must be undone",
                "open it once with writing allowed",
            ),
            Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => {
                ("the database file cannot be written", "check the permissions of the file and its folder")
            }
            Some(ErrorCode::CannotOpen) => {
                ("the file cannot be opened", "check that its folder exists, and the permissions of both")
            }
            Some(ErrorCode::NotADatabase) => {
                ("the file is not a SQLite database", "to read a data file, use file('path')")
            }
            Some(ErrorCode::DatabaseCorrupt) => {
                ("the database file is damaged", "restore a copy, or try `.recover` in the sqlite3 command")
            }
            Some(ErrorCode::TooBig) => ("a row is too large for a database file", "the limit is 1 GB"),
            _ => return Error::execution(format!("the database refused: {detail}")),
        };
        Error::execution(message).hint(hint)
    }
}
