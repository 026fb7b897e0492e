//! The global allocator: mimalloc, with a count of the bytes in use, in all and for each request.
#![expect(unsafe_code, reason = "an allocator is an unsafe trait; each call is passed on unchanged")]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::sync::{Arc, Once};

use mimalloc::MiMalloc;

use super::system;

/// A thread reports in steps of this size, so that threads seldom touch the shared count.
const STEP: usize = 128 << 10;

/// Batches are allocated and freed constantly, and the system allocator returns each to the OS.
#[global_allocator]
static ALLOCATOR: Counting = Counting;

static IN_USE: AtomicIsize = AtomicIsize::new(0);

/// The bytes that one request's threads have allocated, less those that they have freed.
pub type Account = Arc<AtomicIsize>;

thread_local! {
    static TALLY: Tally = {
        static FIRST_ALLOCATION: Once = Once::new();
        FIRST_ALLOCATION.call_once(fit_address_space);
        Tally { unreported: Cell::new(0), account: Cell::new(None) }
    };
}

struct Tally {
    unreported: Cell<isize>,
    account: Cell<Option<Account>>,
}

impl Tally {
    #[cold]
    fn report(&self) {
        let bytes = self.unreported.take();
        IN_USE.fetch_add(bytes, Relaxed);
        self.charge(bytes);
    }

    fn charge(&self, bytes: isize) {
        let account = self.account.take();
        account.iter().for_each(|account| _ = account.fetch_add(bytes, Relaxed));
        self.account.set(account);
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        self.report();
    }
}

/// From now on, this thread allocates for `account`.
pub fn charge_to(account: Option<Account>) {
    _ = TALLY.try_with(|tally| {
        tally.report();
        tally.account.replace(account)
    });
}

/// Takes bytes that are still in use off this thread's account.
pub fn refund(bytes: isize) {
    _ = TALLY.try_with(|tally| tally.charge(-bytes));
}

/// The bytes allocated and not yet freed, to within one step for each thread.
#[inline]
pub fn in_use() -> isize {
    IN_USE.load(Relaxed)
}

#[inline]
fn count(change: isize) {
    let counted = TALLY.try_with(|tally| {
        tally.unreported.update(|bytes| bytes.wrapping_add(change));
        if tally.unreported.get().unsigned_abs() >= STEP {
            tally.report();
        }
    });
    if counted.is_err() {
        IN_USE.fetch_add(change, Relaxed);
    }
}

/// Counts first, so that [`fit_address_space`] precedes the first allocation.
#[inline]
fn counted(change: isize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    count(change);
    let block = allocate();
    if block.is_null() {
        count(-change);
    }
    block
}

struct Counting;

// SAFETY: every method hands its arguments to mimalloc, and returns its answer.
unsafe impl GlobalAlloc for Counting {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        counted(layout.size().cast_signed(), || unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        counted(layout.size().cast_signed(), || unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let change = size.cast_signed() - layout.size().cast_signed();
        counted(change, || unsafe { MiMalloc.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-layout.size().cast_signed());
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

/// Under `ulimit -v` or `-d`, a reservation counts though it is never touched. So mimalloc gets one small
/// arena, for the batches that come and go, and returns all else to the system as it is freed.
fn fit_address_space() {
    use mimalloc::sys;
    let Some(cap) = system::address_caps().into_iter().flatten().min() else { return };
    mimalloc::option_set(sys::mi_option_arena_reserve, 0);
    mimalloc::option_set(sys::mi_option_remap_threshold, 0);
    // SAFETY: neither call takes a pointer. If one fails, the allocators carry on as they were.
    unsafe {
        sys::mi_reserve_os_memory(cap / 6, false, false);
        // SQLite allocates through glibc, which would reserve 64 MiB for each thread.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}
