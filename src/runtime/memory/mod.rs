//! Memory: each request's pool, the limits of the whole process, and the allocator that counts for both.

mod allocator;
mod pool;
mod process;
mod system;

pub(super) use pool::{MemoryPool, current, within};
pub use pool::{MemoryReservation, claim, claim_growth, holding_bytes, inheriting, poll};
pub use process::{Evict, limit, note_cache_size, register_cache, release};
