//! The memory of one request.
//!
//! An operator that could do without memory asks for a [`MemoryReservation`], and may be told no. As a backstop, the
//! allocator counts all that the request's threads allocate, and a request that outgrows its budget fails.
//!
//! Code that returns no errors, such as copying a column or comparing two keys, calls [`claim`] or [`poll`]. These find
//! the pool through the thread, and stop the request by unwinding to [`Control::guard`](crate::runtime::Control::guard).

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering::Relaxed};

use super::allocator::{self, Account};
use super::process;
use crate::error::{Error, Result};
use crate::runtime::Cancellation;

/// Anything smaller is left to the batch's own check, so setting up a static never unwinds.
const SMALLEST_CLAIM: usize = 1 << 10;
const BYTES_BETWEEN_CHECKS: usize = 256 << 10;

thread_local! {
    static CURRENT: RefCell<Option<Arc<MemoryPool>>> = const { RefCell::new(None) };
    static UNCHECKED_BYTES: Cell<usize> = const { Cell::new(0) };
}

#[derive(Debug)]
pub struct MemoryPool {
    /// Here, so that one check serves for both ways in which a request is stopped.
    pub cancellation: Cancellation,
    /// The bytes that a statement may use.
    pub budget: AtomicUsize,
    allocated: Account,
    /// The lowest that `allocated` has been in this statement. Freeing older data, such as a table that is replaced,
    /// lowers the count, and must not raise the budget.
    floor: AtomicIsize,
    reserved: AtomicUsize,
}

impl Default for MemoryPool {
    fn default() -> MemoryPool {
        MemoryPool {
            cancellation: Cancellation::default(),
            budget: process::default_budget().into(),
            allocated: Account::default(),
            floor: 0.into(),
            reserved: 0.into(),
        }
    }
}

impl MemoryPool {
    /// Each statement starts with a whole budget.
    pub fn renew(&self) {
        self.budget.store(process::default_budget(), Relaxed);
        self.floor.store(self.allocated.load(Relaxed), Relaxed);
        process::forget_room();
    }

    fn used(&self) -> usize {
        let (allocated, floor) = (self.allocated.load(Relaxed), self.floor.load(Relaxed));
        if allocated < floor {
            self.floor.store(allocated, Relaxed);
        }
        (allocated - floor).max(0).cast_unsigned()
    }

    pub fn ensure_room(&self, bytes: usize) -> Result<()> {
        if self.cancellation.is_cancelled() {
            return Err(Error::interrupted());
        }
        let (used, budget) = (self.used(), self.budget.load(Relaxed));
        if used.saturating_add(bytes) > budget {
            return Err(over_budget(budget));
        }
        process::ensure_available(bytes, used)
    }
}

/// Part of a budget that one operator holds, until this is dropped.
#[derive(Debug)]
pub struct MemoryReservation {
    pool: Arc<MemoryPool>,
    bytes: usize,
}

impl MemoryReservation {
    pub fn new(pool: Arc<MemoryPool>) -> MemoryReservation {
        MemoryReservation { pool, bytes: 0 }
    }

    /// Whether the operator may hold `bytes` more. After a refusal nothing has changed, and the query can go on.
    #[must_use]
    pub fn try_grow(&mut self, bytes: usize) -> bool {
        let pool = &*self.pool;
        let budget = pool.budget.load(Relaxed).min(process::limit());
        // What was reserved earlier may or may not have been allocated yet.
        let grown = |reserved: usize| {
            (reserved.max(pool.used()).saturating_add(bytes) <= budget).then(|| reserved + bytes)
        };
        let is_granted = pool.reserved.try_update(Relaxed, Relaxed, grown).is_ok();
        self.bytes += if is_granted { bytes } else { 0 };
        is_granted
    }

    pub fn size(&self) -> usize {
        self.bytes
    }

    pub fn free(&mut self) {
        self.pool.reserved.fetch_sub(std::mem::take(&mut self.bytes), Relaxed);
    }
}

impl Drop for MemoryReservation {
    fn drop(&mut self) {
        self.free();
    }
}

#[cold]
fn over_budget(budget: usize) -> Error {
    let mebibytes = budget.div_ceil(1 << 20);
    Error::execution(format!("the query needs more than its {mebibytes} MiB of memory")).hint(
        "filter or aggregate earlier, or allow more with `set max_memory_consumption_per_query_per_node = BYTES;`",
    )
}

/// The pool of the request that this thread is working for.
pub fn current() -> Option<Arc<MemoryPool>> {
    CURRENT.with_borrow(Clone::clone)
}

/// Charges to `pool` all that `work` allocates and frees on this thread.
pub fn within<R>(pool: Option<Arc<MemoryPool>>, work: impl FnOnce() -> R) -> R {
    struct Restore(Option<Arc<MemoryPool>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            switch_to(self.0.take());
        }
    }
    let _restore = Restore(switch_to(pool));
    work()
}

fn switch_to(pool: Option<Arc<MemoryPool>>) -> Option<Arc<MemoryPool>> {
    allocator::charge_to(pool.as_ref().map(|pool| pool.allocated.clone()));
    CURRENT.replace(pool)
}

/// Wraps work for another thread, so that it is charged to this thread's request.
pub fn inheriting<R>(work: impl FnOnce() -> R) -> impl FnOnce() -> R {
    let pool = current();
    move || within(pool, work)
}

/// Called before allocating `bytes`.
#[inline]
pub fn claim(bytes: usize) {
    if bytes < SMALLEST_CLAIM {
        return;
    }
    match UNCHECKED_BYTES.take().saturating_add(bytes) {
        unchecked @ ..BYTES_BETWEEN_CHECKS => UNCHECKED_BYTES.set(unchecked),
        _ => ensure_or_unwind(bytes),
    }
}

/// Called before adding `bytes` to a buffer, which doubles when it is full.
#[inline]
pub fn claim_growth(length: usize, capacity: usize, bytes: usize) {
    if bytes > capacity - length {
        claim(bytes.max(capacity));
    }
}

/// Called now and then in a long loop.
pub fn poll() {
    ensure_or_unwind(0);
}

#[inline(never)]
fn ensure_or_unwind(bytes: usize) {
    let outcome = CURRENT.with_borrow(|current| current.as_ref().map(|it| it.ensure_room(bytes)));
    if let Some(Err(error)) = outcome
        && !std::thread::panicking()
    {
        std::panic::resume_unwind(Box::new(error));
    }
}

/// How much input each of `threads` may hold back, to process it all at once.
pub fn holding_bytes(threads: usize) -> usize {
    let budget = current().map_or(usize::MAX, |pool| pool.budget.load(Relaxed));
    (budget.min(process::limit()) / 16).min(384 << 20) / threads
}
