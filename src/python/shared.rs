//! A session that Python's threads, and its forked processes, can share and close.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};
use std::sync::{PoisonError, RwLock};

use crate::error::{Error, Result};
use crate::session::Session;

pub struct SharedSession {
    /// `None` once closed. Closing waits for the calls that are running.
    session: RwLock<Option<Session>>,
    /// The process that the session's connections belong to.
    process: AtomicU32,
    /// The number of running calls, and in the upper half their process. A fork copies their locks, but not their
    /// threads, and would wait for ever.
    calls: AtomicU64,
}

struct Call<'a>(&'a AtomicU64);

impl Drop for Call<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

impl SharedSession {
    pub fn new(session: Session) -> SharedSession {
        SharedSession { session: Some(session).into(), process: std::process::id().into(), calls: 0.into() }
    }

    pub fn with<T>(&self, work: impl FnOnce(&Session) -> Result<T>) -> Result<T> {
        let _call = self.call()?;
        if self.is_inherited() {
            let session = self.session.write().unwrap_or_else(PoisonError::into_inner);
            session.iter().filter(|_| self.is_inherited()).try_for_each(Session::reconnect_after_fork)?;
            self.process.store(std::process::id(), SeqCst);
        }
        let session = self.session.read().unwrap_or_else(PoisonError::into_inner);
        work(
            session
                .as_ref()
                .ok_or_else(|| Error::execution("the client is closed").hint("open a new one"))?,
        )
    }

    pub fn close(&self) -> Result<()> {
        let _call = self.call()?;
        let session = self.session.write().unwrap_or_else(PoisonError::into_inner).take();
        self.dispose(session);
        Ok(())
    }

    fn call(&self) -> Result<Call<'_>> {
        let process = u64::from(std::process::id());
        let one_more = |calls: u64| match (calls >> 32, calls & u64::from(u32::MAX)) {
            (owner, count) if owner == process || count == 0 => Some(process << 32 | (count + 1)),
            _ => None,
        };
        self.calls.try_update(SeqCst, SeqCst, one_more).map(|_| Call(&self.calls)).map_err(|_| {
            Error::execution("another thread was using this client when the process forked")
                .hint("open a new client in this process")
        })
    }

    fn is_inherited(&self) -> bool {
        self.process.load(SeqCst) != std::process::id()
    }

    /// SQLite forbids closing a connection of the parent process.
    fn dispose(&self, session: Option<Session>) {
        if self.is_inherited() {
            std::mem::forget(session);
        }
    }
}

impl Drop for SharedSession {
    fn drop(&mut self) {
        let session = self.session.get_mut().unwrap_or_else(PoisonError::into_inner).take();
        self.dispose(session);
    }
}
