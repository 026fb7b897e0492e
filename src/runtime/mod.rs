//! What every running query needs: cancellation, memory, stacks that grow, worker threads and progress.

mod cancellation;
mod control;
pub mod memory;
pub mod parallel;
pub mod progress;
pub mod stack;

pub use cancellation::Cancellation;
pub use control::{BATCH_ROWS, Control};
