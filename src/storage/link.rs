//! One SQLite connection: its transactions, its waiting and cancellation, and its errors in our words.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::Value as SqlValue;
use rusqlite::{Connection, ErrorCode, OpenFlags, Row, Statement, ffi};

use super::cache::Cache;
use super::locks;
use super::stamp::{self, Baseline, Stamp};
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::{Waiter, lock};

/// A locked file is tried this often, for about a minute.
const RETRY_PAUSE: Duration = Duration::from_millis(5);
const MOST_RETRIES: u32 = 12_000;
/// A lock of this very process may be held by the thread that waits for us, so it gets five seconds.
const MOST_RETRIES_WITHIN_PROCESS: u32 = 1_000;
const STEPS_BETWEEN_CHECKS: i32 = 20_000;

/// What SQLite's callbacks ask before they go on working or waiting.
#[derive(Default)]
struct Patience {
    /// Of the request that has the connection.
    waiter: Mutex<Waiter>,
    never_waits: AtomicBool,
    /// Whether this connection is one of the `holders`.
    holds_lock: AtomicBool,
    /// How many connections of the same database hold a lock on the file.
    holders: Arc<AtomicUsize>,
    retries: AtomicU32,
}

impl Patience {
    fn is_cancelled(&self) -> bool {
        lock(&self.waiter).is_cancelled()
    }

    fn wait_for_lock(&self, is_first_try: bool) -> bool {
        // Another query of the same database is waited for as long as it runs.
        let is_ours = self.holders.load(Relaxed) > usize::from(self.holds_lock.load(Relaxed));
        if is_first_try || is_ours {
            self.retries.store(0, Relaxed);
        }
        let (most, awaited) = match locks::is_held_by_this_process() {
            true => (
                MOST_RETRIES_WITHIN_PROCESS,
                "another connection in this program to unlock the database file",
            ),
            false if is_ours => (MOST_RETRIES, "another query to finish with the database file"),
            false => (MOST_RETRIES, "another program to unlock the database file"),
        };
        let waiter = lock(&self.waiter).clone();
        !self.never_waits.load(Relaxed)
            && self.retries.fetch_add(1, Relaxed) < most
            && waiter.pause(RETRY_PAUSE, awaited)
    }
}

pub struct Link {
    connection: Mutex<Connection>,
    patience: Arc<Patience>,
    pub cache: Arc<Cache>,
    /// The file as it was opened or last written here.
    stamp: Mutex<Option<Stamp>>,
}

impl Link {
    pub fn open(
        path: Option<&Path>,
        read_only: bool,
        cache: Arc<Cache>,
        holders: Arc<AtomicUsize>,
    ) -> Result<Link> {
        locks::install();
        let earlier = path.and_then(Stamp::of);
        let mut connection = match path {
            Some(path) => open_file(path, read_only)?,
            None => Connection::open_in_memory()?,
        };
        let patience = Arc::new(Patience { holders, ..Patience::default() });
        let (waiting, working) = (patience.clone(), patience.clone());
        connection.busy_handler(Some(move |retries| waiting.wait_for_lock(retries == 0)))?;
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
        let stamp = earlier.or_else(|| Stamp::of(path?)).into();
        Ok(Link { connection: Mutex::new(connection), patience, cache, stamp })
    }

    pub fn stamp(&self) -> Option<Stamp> {
        *lock(&self.stamp)
    }

    /// Gives the connection to one request, whose cancellation also stops SQLite's own work and waiting.
    pub fn attach(self: Arc<Link>, waiter: &Waiter) -> SqlTransaction {
        *lock(&self.patience.waiter) = waiter.clone();
        SqlTransaction { link: self, has_ended: false.into(), serves_rows: false.into() }
    }

    fn explain(&self, error: Error) -> Error {
        if self.patience.is_cancelled() { Error::interrupted() } else { error }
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

/// One request's use of a connection.
pub struct SqlTransaction {
    pub link: Arc<Link>,
    has_ended: AtomicBool,
    /// Whether a table that is read from its rows was handed out.
    pub serves_rows: AtomicBool,
}

impl SqlTransaction {
    /// Starts with `sql`, and takes the file's lock. Gives SQLite's count of the commits of other connections.
    pub fn begin(&self, sql: &str) -> Result<Option<i64>> {
        lock(&self.link.connection).execute_batch(sql).map_err(|error| self.link.explain(error.into()))?;
        let data_version = self.integer("PRAGMA data_version", [])?;
        self.link.patience.holds_lock.store(true, Relaxed);
        self.link.patience.holders.fetch_add(1, Relaxed);
        Ok(data_version)
    }

    pub fn with<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let connection = lock(&self.link.connection);
        // SQLite ends a transaction by itself after some errors. What follows must not run outside it.
        if self.has_ended.load(Relaxed) || connection.is_autocommit() {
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
            Ok(Cursor { sqlite: self, statement: Some(statement) })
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
        let known = self.link.stamp().ok_or_else(stamp::replaced)?;
        known.renewed(path)?;
        baseline.map_or(Ok(()), |baseline| baseline.verify(path, self.pages_written()))?;
        self.execute("COMMIT")?;
        // Commits left in a write-ahead log would be missing from a copy of the file, and be applied to a file
        // that replaced it. If others are using the log, it is emptied another time.
        self.link.patience.never_waits.store(true, Relaxed);
        _ = lock(&self.link.connection).execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
        self.link.patience.never_waits.store(false, Relaxed);
        *lock(&self.link.stamp) = Some(known.renewed(path)?);
        Ok(())
    }

    /// Rolls back what is not committed, and gives up the connection. `None` if it has done so before.
    pub fn end(&self) -> Option<Arc<Link>> {
        let (connection, patience) = (lock(&self.link.connection), &self.link.patience);
        if self.has_ended.swap(true, Relaxed) {
            return None;
        }
        *lock(&patience.waiter) = Waiter::default();
        if !connection.is_autocommit() {
            // Should this fail, the journal stays, and the next reader rolls back from it.
            _ = connection.execute_batch("ROLLBACK");
        }
        patience.holders.fetch_sub(usize::from(patience.holds_lock.swap(false, Relaxed)), Relaxed);
        Some(self.link.clone())
    }
}

/// A running SQL query that lets go of the connection between reads, so that scans can interleave.
pub struct Cursor<'a> {
    sqlite: &'a SqlTransaction,
    statement: Option<Statement<'a>>,
}

impl Cursor<'_> {
    /// Hands rows to `take` until it returns false or there are no more.
    pub fn read(&mut self, mut take: impl FnMut(&Row) -> Result<bool>) -> Result<()> {
        self.sqlite.with(|_| {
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
        let _connection = lock(&self.sqlite.link.connection);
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
            // The code of a fault in SQL, which in a view or a generated column is another program's.
            Some(ErrorCode::Unknown) => {
                return Error::new(ErrorKind::Unreadable, format!("the database refused: {detail}"));
            }
            _ => return Error::execution(format!("the database refused: {detail}")),
        };
        Error::execution(message).hint(hint)
    }
}
