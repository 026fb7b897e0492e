//! The SQLite database: its catalog, tables, extents and transactions. `docs/storage.md` gives the format.
//!
//! In a file, a table's SQL rows are the truth, and its extents a faster copy that is served only while
//! it is sure to match them. In memory there are no rows.
//!
//! Threads share a [`Database`]. Each reads a [`Snapshot`] of its own, and one at a time has a [`Transaction`].

mod blob;
mod cache;
mod catalog;
mod cells;
mod conform;
mod database;
mod dictionary;
mod layout;
mod link;
mod links;
mod load;
#[cfg(any(target_os = "linux", target_os = "macos"))]
mod locks;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
mod locks {
    //! On Windows, a lock already belongs to its handle.
    pub fn install() {}
    pub fn is_held_by_this_process() -> bool {
        false
    }
}
mod manifest;
mod packer;
mod pruning;
mod rows;
mod saved;
mod shred;
mod snapshot;
mod stamp;
mod store;
mod survey;
mod table;
mod terms;
mod transaction;
mod typed_json;

pub use catalog::{Notes, StoredFunction};
pub use database::{Database, is_database};
pub use snapshot::{Snapshot, count_rows};
pub use transaction::Transaction;
