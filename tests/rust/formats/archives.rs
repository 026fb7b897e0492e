//! Folders, archives and compressed files.
