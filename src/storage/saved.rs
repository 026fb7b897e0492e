//! A file as `.save` left it, to tell later whether anything else has changed it.

use std::path::Path;

use super::stamp::{Stamp, has_log};
use crate::file::read_start;

/// In SQLite's header, after which come four bytes that count the commits.
const COUNTER_OFFSET: usize = 24;

/// A file's time may be too coarse to show a commit, and its count of commits misses a copy over it.
#[derive(Clone, Copy, PartialEq)]
pub struct SavedFile {
    stamp: Stamp,
    commits: u32,
}

impl SavedFile {
    /// `None` if it has a write-ahead log, which `.save` never leaves.
    pub fn of(path: &Path) -> Option<SavedFile> {
        let mut header = [0; COUNTER_OFFSET + 4];
        let stamp = Stamp::of(path).filter(|_| path.is_file() && !has_log(path))?;
        read_start(path, &mut header).ok()?;
        Some(SavedFile { stamp, commits: u32::from_be_bytes(*header.last_chunk()?) })
    }

    /// The file now, unless it has had more than our own commits.
    pub fn after(self, own_commits: u32, path: &Path) -> Option<SavedFile> {
        self.stamp.renewed(path).ok()?;
        SavedFile::of(path).filter(|now| now.commits.wrapping_sub(self.commits) <= own_commits)
    }
}
