//! Notices that a database's file was replaced or copied over, which SQLite does not.

use std::path::Path;
use std::time::SystemTime;

use crate::error::{Error, Result};
use crate::file::{Identity, read_start};

const HEADER_BYTES: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub struct Stamp {
    identity: Identity,
    size: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Stamp> {
        let file = path.metadata().ok()?;
        Some(Stamp { identity: Identity::of(&file), size: file.len(), modified: file.modified().ok() })
    }

    /// The stamp now, if `path` is still the same file.
    pub fn renewed(self, path: &Path) -> Result<Stamp> {
        Stamp::of(path).filter(|now| now.identity == self.identity).ok_or_else(replaced)
    }
}

/// A file as a transaction found it. While that holds the write lock, only a copy from outside can change it.
pub struct Baseline {
    stamp: Stamp,
    header: [u8; HEADER_BYTES],
    /// How many pages the connection had ever written.
    pages_written: i32,
}

impl Baseline {
    /// `None` if a write-ahead log has commits, which anyone may yet copy into the file.
    pub fn of(path: &Path, pages_written: i32) -> Option<Baseline> {
        if has_log(path) {
            return None;
        }
        Some(Baseline { stamp: Stamp::of(path)?, header: header(path)?, pages_written })
    }

    /// A large transaction writes pages before its commit, and so changes the stamp, but never the header.
    pub fn verify(&self, path: &Path, pages_written: i32) -> Result<()> {
        let is_same = header(path) == Some(self.header)
            && (pages_written != self.pages_written || Stamp::of(path) == Some(self.stamp));
        if is_same { Ok(()) } else { Err(replaced()) }
    }
}

fn header(path: &Path) -> Option<[u8; HEADER_BYTES]> {
    let mut bytes = [0; HEADER_BYTES];
    read_start(path, &mut bytes).ok().map(|_| bytes)
}

/// Whether the file has a write-ahead log that is not empty.
pub fn has_log(path: &Path) -> bool {
    // SQLite keeps the log beside a link's target.
    let mut log = path.canonicalize().unwrap_or_else(|_| path.into()).into_os_string();
    log.push("-wal");
    std::fs::metadata(log).is_ok_and(|log| log.len() > 0)
}

pub fn replaced() -> Error {
    Error::execution("the database file was replaced, moved or deleted during this command")
        .hint("the file that now has its name lacks this command's changes; run the command again")
}
