//! Files that others may lock, replace or rewrite while they are open here.

#[cfg(any(target_os = "linux", target_os = "macos"))]
pub mod descriptors;
mod version;

pub use version::{Identity, Version, VersionReader, is_read_failure, read_start};
