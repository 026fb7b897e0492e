//! What every running query needs: cancellation, memory, stacks that grow, worker threads and progress.

mod control;
pub mod memory;
pub mod parallel;
pub mod progress;
pub mod stack;

pub use control::{BATCH_ROWS, Control};
