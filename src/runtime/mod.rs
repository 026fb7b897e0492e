//! What every running query needs: cancellation, memory, stacks that grow, worker threads and progress.

mod cancellation;
mod control;
pub mod memory;
pub mod parallel;
pub mod progress;
pub mod stack;
mod waiter;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use cancellation::{Cancellation, Deadline};
pub use control::{BATCH_ROWS, Control};
pub use waiter::Waiter;

/// A panic ends only its own request, and leaves nothing half-changed under our locks, so poisoning is ignored.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
