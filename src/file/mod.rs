//! Files on this machine: which of them a session may use, and what others do to them while they are open here.

#[cfg(any(target_os = "linux", target_os = "macos"))]
pub mod descriptors;
mod near;
mod paths;
mod search;
mod selection;
mod version;

pub use paths::{FileAccess, folder_of, io_error, local_path};
pub use search::Found;
pub use selection::Selection;
pub use version::{Identity, Version, VersionReader, is_read_failure, read_start};
