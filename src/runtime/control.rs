//! What a running query shares with whoever started it: cancellation, progress, notices and its memory budget.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use indexmap::IndexSet;

use crate::error::Result;
use crate::runtime::memory::{self, MemoryPool, MemoryReservation};
use crate::runtime::{Cancellation, Waiter, lock, stack};

/// The rows in an extent, and so in a batch.
pub const BATCH_ROWS: usize = 65_536;

/// One per request. Other threads may cancel it and read its progress.
#[derive(Debug)]
pub struct Control {
    /// The size that sources aim for. Tests shrink it, since no answer may depend on it.
    pub batch_rows: usize,
    /// How many ways work is split. No answer may depend on this either.
    pub threads: usize,
    pool: Arc<MemoryPool>,
    waiter: Waiter,
    rows_read: AtomicU64,
    notices: Mutex<IndexSet<String>>,
}

impl Default for Control {
    fn default() -> Control {
        Control::new(BATCH_ROWS, crate::runtime::parallel::thread_count())
    }
}

impl Control {
    pub fn new(batch_rows: usize, threads: usize) -> Control {
        let pool = Arc::<MemoryPool>::default();
        Control {
            batch_rows: batch_rows.max(1),
            threads: threads.max(1),
            waiter: Waiter::new(pool.cancellation.clone(), false),
            pool,
            rows_read: AtomicU64::new(0),
            notices: Mutex::default(),
        }
    }

    /// For a request that cannot be interrupted, such as completion. What is locked fails at once.
    pub fn never_waiting() -> Control {
        let control = Control::default();
        Control { waiter: Waiter::new(control.cancellation(), true), ..control }
    }

    pub fn waiter(&self) -> &Waiter {
        &self.waiter
    }

    pub fn cancel(&self) {
        self.pool.cancellation.cancel();
    }

    /// The flag that [`Control::cancel`] sets, for a callback that cannot borrow.
    pub fn cancellation(&self) -> Cancellation {
        self.pool.cancellation.clone()
    }

    /// Runs a request, so that however it goes wrong the process lives and the caller gets an error.
    pub fn guard<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let outcome = memory::within(Some(self.pool.clone()), || stack::guarded(work));
        outcome.inspect_err(|_| memory::release())
    }

    /// Each statement has a memory budget and notices of its own.
    pub fn begin_statement(&self) {
        self.pool.renew();
        self.take_notices();
    }

    /// Tells the reader of this statement's result something true that could have changed it. A notice is one
    /// sentence that ends with the next step, and is never the fix for a wrong answer.
    pub fn notify(&self, notice: String) {
        lock(&self.notices).insert(notice);
    }

    /// The notices since this was last called, each once.
    pub fn take_notices(&self) -> Vec<String> {
        lock(&self.notices).drain(..).collect()
    }

    pub fn set_memory_budget(&self, bytes: usize) {
        self.pool.budget.store(bytes, Relaxed);
    }

    /// How much input or output may wait between two operators.
    pub fn buffer_bytes(&self) -> usize {
        (self.pool.budget.load(Relaxed).min(memory::limit()) / 16).clamp(1, 32 << 20)
    }

    /// Called once per batch, and inside any loop that can run long. Fails if the request was cancelled,
    /// or has outgrown its memory.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.ensure_room(0)
    }

    /// Called before allocating an amount that the query or its data decides. A buffer that is growing
    /// passes its size so far, which is what doubling it would add.
    pub fn ensure_room(&self, bytes: usize) -> Result<()> {
        self.pool.ensure_room(bytes)
    }

    /// An empty reservation, for an operator that has another way to go on if memory is refused.
    pub fn reservation(&self) -> MemoryReservation {
        MemoryReservation::new(self.pool.clone())
    }

    pub fn count_rows_read(&self, rows: usize) {
        self.rows_read.fetch_add(rows as u64, Relaxed);
    }

    pub fn rows_read(&self) -> u64 {
        self.rows_read.load(Relaxed)
    }
}
