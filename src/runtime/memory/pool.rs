//! Whether a request may go on: it has not been cancelled, and it fits its memory.
//!
//! Operators ask their [`Control`](crate::runtime::Control). Code beneath them that returns no errors, such
//! as copying a column or comparing two keys, calls [`claim`] or [`poll`]. These find the request through
//! the thread, and stop it by unwinding to [`Control::guard`](crate::runtime::Control::guard).

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize, Ordering::Relaxed};

use crate::error::{Error, Result};
use crate::runtime::memory;

/// Anything smaller is left to the batch's own check, so setting up a static never unwinds.
const SMALLEST_CLAIM: usize = 1 << 10;
const BYTES_BETWEEN_CHECKS: usize = 256 << 10;

thread_local! {
    static CURRENT: RefCell<Option<Arc<Allowance>>> = const { RefCell::new(None) };
    static UNCHECKED_BYTES: Cell<usize> = const { Cell::new(0) };
}

#[derive(Debug)]
pub struct Allowance {
    pub cancelled: Arc<AtomicBool>,
    /// The bytes that the statement may add to `least_held`.
    pub budget: AtomicUsize,
    /// The least memory in use since the statement began.
    least_held: AtomicIsize,
}

impl Default for Allowance {
    fn default() -> Allowance {
        Allowance {
            cancelled: Arc::default(),
            budget: AtomicUsize::new(memory::default_budget()),
            least_held: AtomicIsize::new(memory::held()),
        }
    }
}

impl Allowance {
    pub fn renew(&self) {
        self.budget.store(memory::default_budget(), Relaxed);
        self.least_held.store(memory::held(), Relaxed);
        memory::forget_room();
    }

    pub fn ensure_room(&self, bytes: usize) -> Result<()> {
        if self.cancelled.load(Relaxed) {
            return Err(Error::interrupted());
        }
        let (held, least) = (memory::held(), self.least_held.load(Relaxed));
        if held < least {
            // What another request frees is no gift to this one.
            self.least_held.store(held, Relaxed);
        }
        let growth = (held - least).max(0).cast_unsigned();
        let budget = self.budget.load(Relaxed);
        if growth.saturating_add(bytes) > budget {
            return Err(over_budget(budget));
        }
        memory::ensure_available(bytes, growth)
    }
}

#[cold]
fn over_budget(budget: usize) -> Error {
    let mebibytes = budget.div_ceil(1 << 20);
    Error::execution(format!("the query needs more than its {mebibytes} MiB of memory")).hint(
        "filter or aggregate earlier, or allow more with `set max_memory_consumption_per_query_per_node = BYTES;`",
    )
}

/// The request that this thread is working for.
pub fn current() -> Option<Arc<Allowance>> {
    CURRENT.with_borrow(Clone::clone)
}

pub fn within<R>(allowance: Option<Arc<Allowance>>, work: impl FnOnce() -> R) -> R {
    struct Restore(Option<Arc<Allowance>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            CURRENT.set(self.0.take());
        }
    }
    let _restore = Restore(CURRENT.replace(allowance));
    work()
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
    let budget = current().map_or(usize::MAX, |allowance| allowance.budget.load(Relaxed));
    (budget.min(memory::limit()) / 16).min(384 << 20) / threads
}
