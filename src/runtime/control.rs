//! What a running query shares with whoever started it: cancellation, progress and its memory budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::error::Result;
use crate::runtime::memory::{self, Allowance};
use crate::runtime::stack;

/// The rows in an extent, and so in a batch.
pub const BATCH_ROWS: usize = 65_536;

/// One per request. Other threads may cancel it and read its progress.
#[derive(Debug)]
pub struct Control {
    /// The size that sources aim for. Tests shrink it, since no answer may depend on it.
    pub batch_rows: usize,
    /// How many ways work is split. No answer may depend on this either.
    pub threads: usize,
    allowance: Arc<Allowance>,
    rows_read: AtomicU64,
    read_zoned: AtomicBool,
}

impl Default for Control {
    fn default() -> Control {
        Control::new(BATCH_ROWS, crate::runtime::parallel::thread_count())
    }
}

impl Control {
    pub fn new(batch_rows: usize, threads: usize) -> Control {
        Control {
            batch_rows: batch_rows.max(1),
            threads: threads.max(1),
            allowance: Arc::default(),
            rows_read: AtomicU64::new(0),
            read_zoned: AtomicBool::new(false),
        }
    }

    pub fn cancel(&self) {
        self.allowance.cancelled.store(true, Relaxed);
    }

    /// Cheap enough to ask for each row.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.allowance.cancelled.load(Relaxed)
    }

    /// The flag that [`Control::cancel`] sets, for a callback that cannot borrow.
    pub fn cancellation(&self) -> Arc<AtomicBool> {
        self.allowance.cancelled.clone()
    }

    /// Runs a request, so that however it goes wrong the process lives and the caller gets an error.
    pub fn guard<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let outcome = memory::within(Some(self.allowance.clone()), || stack::guarded(work));
        outcome.inspect_err(|_| memory::release())
    }

    /// Each statement has a memory budget of its own.
    pub fn begin_statement(&self) {
        self.allowance.renew();
    }

    pub fn set_memory_budget(&self, bytes: usize) {
        self.allowance.budget.store(bytes, Relaxed);
    }

    /// How much input or output may wait between two operators.
    pub fn buffer_bytes(&self) -> usize {
        (self.allowance.budget.load(Relaxed).min(memory::limit()) / 16).clamp(1, 32 << 20)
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
        self.allowance.ensure_room(bytes)
    }

    pub fn count_rows_read(&self, rows: usize) {
        self.rows_read.fetch_add(rows as u64, Relaxed);
    }

    pub fn rows_read(&self) -> u64 {
        self.rows_read.load(Relaxed)
    }

    /// Called by a source as it reads datetimes. They are `zoned` if they came from Python with a time zone.
    pub fn note_datetimes(&self, zoned: bool) {
        self.read_zoned.fetch_or(zoned, Relaxed);
    }

    /// Whether any datetime so far was zoned, in which case Python gets its datetimes back marked as UTC.
    pub fn read_zoned(&self) -> bool {
        self.read_zoned.load(Relaxed)
    }
}
