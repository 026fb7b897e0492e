//! The global allocator: mimalloc, with a count of the bytes in use.
#![expect(unsafe_code, reason = "an allocator is an unsafe trait; each call is passed on unchanged")]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::sync::Once;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use mimalloc::MiMalloc;

use super::system;

/// A thread reports in steps of this size, so that threads seldom touch the shared count.
const STEP: usize = 128 << 10;

/// Batches are allocated and freed constantly, and the system allocator returns each to the OS.
#[global_allocator]
static ALLOCATOR: Counting = Counting;

static IN_USE: AtomicIsize = AtomicIsize::new(0);

thread_local! {
    static UNREPORTED: Unreported = {
        static FIRST_ALLOCATION: Once = Once::new();
        FIRST_ALLOCATION.call_once(fit_address_space);
        Unreported(Cell::new(0))
    };
}

struct Unreported(Cell<isize>);

impl Drop for Unreported {
    fn drop(&mut self) {
        IN_USE.fetch_add(self.0.get(), Relaxed);
    }
}

/// The bytes allocated and not yet freed, to within one step for each thread.
#[inline]
pub fn in_use() -> isize {
    IN_USE.load(Relaxed)
}

#[inline]
fn count(change: isize) {
    let due = UNREPORTED.try_with(|Unreported(bytes)| {
        let total = bytes.get().wrapping_add(change);
        let due = if total.unsigned_abs() < STEP { 0 } else { total };
        bytes.set(total - due);
        due
    });
    match due.unwrap_or(change) {
        0 => {}
        due => drop(IN_USE.fetch_add(due, Relaxed)),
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
