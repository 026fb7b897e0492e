//! Keeps the process inside the memory that it may use, so that a query fails before the process does.
//!
//! Each time the allocator's count reaches a new height the system is asked too, since Python, SQLite and the stacks
//! take memory as well.

use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, Weak};

use super::{allocator, system};
use crate::error::{Error, Result};
use crate::runtime::lock;

/// Up to this many bytes in use, the system is known to have room.
static VERIFIED: AtomicIsize = AtomicIsize::new(0);
static CACHES: Mutex<Vec<Weak<dyn Evict>>> = Mutex::new(Vec::new());

/// A cache, which is emptied before a query is refused.
pub trait Evict: Send + Sync {
    fn evict_all(&self);
}

pub fn register_cache(cache: Weak<dyn Evict>) {
    let mut caches = lock(&CACHES);
    caches.retain(|cache| cache.strong_count() > 0);
    caches.push(cache);
}

/// What a cache holds counts against no query.
pub fn note_cache_size(before: usize, after: usize) {
    allocator::refund(after.cast_signed() - before.cast_signed());
}

/// The bytes that this process may use, from which budgets and buffers take their sizes.
pub fn limit() -> usize {
    static LIMIT: LazyLock<usize> = LazyLock::new(|| {
        // Address space goes sooner than memory: a table that doubles holds both its blocks at once.
        let capped = system::usage().addresses_left.map_or(usize::MAX, |left| left / 4 * 3);
        system::physical().min(capped)
    });
    *LIMIT
}

/// The bytes that a query may use, unless it sets its own budget.
pub fn default_budget() -> usize {
    static BUDGET: LazyLock<usize> = LazyLock::new(|| {
        let chosen = std::env::var("KQLITE_QUERY_MEMORY_MB").ok().and_then(|text| text.parse::<usize>().ok());
        chosen.map_or_else(|| limit() / 2, |mebibytes| mebibytes.saturating_mul(1 << 20))
    });
    *BUDGET
}

/// Called as a query begins, since others may have taken what the system had free.
pub fn forget_room() {
    VERIFIED.store(allocator::in_use() + unasked_bytes(), Relaxed);
}

/// How much may be allocated before the system is asked again.
fn unasked_bytes() -> isize {
    (limit() / 64).cast_signed()
}

/// Fails unless the system has room for `bytes` more, and for a query's `growth` so far to double.
#[inline]
pub fn ensure_available(bytes: usize, growth: usize) -> Result<()> {
    let wanted = allocator::in_use().saturating_add_unsigned(bytes);
    if wanted <= VERIFIED.load(Relaxed) { Ok(()) } else { make_room(bytes, growth) }
}

#[cold]
fn make_room(bytes: usize, growth: usize) -> Result<()> {
    if !has_room(bytes, growth) {
        let caches = lock(&CACHES).clone();
        caches.iter().filter_map(Weak::upgrade).for_each(|cache| cache.evict_all());
        release();
        if !has_room(bytes, growth) {
            return Err(Error::execution("the query needs more memory than this process has left").hint(
                "filter or aggregate earlier, or keep large tables in a database file: see `.save` and `.open`",
            ));
        }
    }
    VERIFIED.store(allocator::in_use().saturating_add_unsigned(bytes) + unasked_bytes(), Relaxed);
    Ok(())
}

fn has_room(bytes: usize, growth: usize) -> bool {
    let usage = system::usage();
    let resident = usage.resident.unwrap_or_else(|| allocator::in_use().max(0).cast_unsigned());
    let needed = bytes.saturating_add(limit() / 8);
    // A new block takes addresses at once, but memory only as it fills.
    needed.saturating_add(growth / 4) <= system::physical().saturating_sub(resident)
        && usage.addresses_left.is_none_or(|left| needed.saturating_add(growth) <= left)
}

/// Gives freed memory back to the system now, where the allocator would wait for its next use.
pub fn release() {
    mimalloc::collect(true);
}
