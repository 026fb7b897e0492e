//! One version of a file. Reading it gives the bytes that it had at first, or else an error.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

#[cfg(any(target_os = "linux", target_os = "macos"))]
use super::descriptors::SharedFile;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
type SharedFile = File;

/// This much of each end tells a file that has grown from one that was written anew.
const FINGERPRINT_BYTES: u64 = 4096;
/// A write sets the file's time before its size, so an append that is under way looks like a rewrite.
const APPEND_PAUSE: Duration = Duration::from_millis(2);
const MOST_PAUSES: usize = 250;

/// It keeps no descriptor, since a pattern may match more files than a process can have open.
pub struct Version {
    path: PathBuf,
    identity: Identity,
    size: u64,
    modified: Option<SystemTime>,
    fingerprint: u64,
    /// When it last changed in any way, unless that was so lately that another change could have the same time.
    changed: Option<SystemTime>,
}

/// The time of birth tells apart two files that had one inode in turn.
#[derive(Clone, Copy, PartialEq)]
pub struct Identity {
    inode: u64,
    created: Option<SystemTime>,
}

impl Identity {
    pub fn of(metadata: &Metadata) -> Identity {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata);
        #[cfg(not(unix))]
        let inode = 0;
        Identity { inode, created: metadata.created().ok() }
    }
}

impl Version {
    pub fn current(path: &Path) -> io::Result<Arc<Version>> {
        let file = SharedFile::open(path)?;
        let metadata = file.metadata()?;
        Ok(Arc::new(Version {
            path: std::path::absolute(path)?,
            identity: Identity::of(&metadata),
            size: metadata.len(),
            modified: metadata.modified().ok(),
            fingerprint: fingerprint(&file, metadata.len())?,
            changed: change_time(&metadata).filter(has_passed),
        }))
    }

    /// Whether the file surely has not changed between this version and a `later` one.
    pub fn is_still(&self, later: &Version) -> bool {
        let marks = |it: &Version| (it.identity, it.size, it.modified, it.changed, it.fingerprint);
        self.changed.is_some() && self.path == later.path && marks(self) == marks(later)
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn open(self: &Arc<Version>) -> io::Result<VersionReader> {
        let file = SharedFile::open(&self.path)?;
        if Identity::of(&file.metadata()?) != self.identity {
            return Err(changed("replaced"));
        }
        Ok(VersionReader { version: self.clone(), file })
    }
}

pub struct VersionReader {
    version: Arc<Version>,
    file: SharedFile,
}

impl VersionReader {
    pub fn size(&self) -> u64 {
        self.version.size
    }

    /// Fills `buffer`, unless the version ends first. What was appended since is left out.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let length = self.version.size.saturating_sub(offset).min(buffer.len() as u64) as usize;
        let read = read_at(&self.file, &mut buffer[..length], offset)?;
        // Checked afterwards, so that it vouches for what was read.
        self.verify(read < length)?;
        Ok(read)
    }

    fn verify(&self, has_ended_early: bool) -> io::Result<()> {
        let version = &*self.version;
        for _ in 0..MOST_PAUSES {
            let now = self.file.metadata()?;
            // The files that the kernel makes up, as in /sys, may be shorter than they claim.
            if now.len() == version.size && now.modified().ok() == version.modified {
                return Ok(());
            } else if now.len() < version.size || has_ended_early {
                return Err(changed("truncated"));
            } else if fingerprint(&self.file, version.size)? != version.fingerprint {
                break;
            } else if now.len() > version.size {
                return Ok(());
            }
            std::thread::sleep(APPEND_PAUSE);
        }
        Err(changed("rewritten"))
    }
}

/// Reads the start of whatever file has this path now.
pub fn read_start(path: &Path, buffer: &mut [u8]) -> io::Result<usize> {
    let file = SharedFile::open(path)?;
    read_at(&file, buffer, 0)
}

#[derive(Debug)]
struct Changed(&'static str);

impl std::fmt::Display for Changed {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "it was {} while it was being read; run the query again", self.0)
    }
}

impl std::error::Error for Changed {}

fn changed(how: &'static str) -> io::Error {
    io::Error::other(Changed(how))
}

/// Whether an error that came through a decoder is about the file, and not about the bytes in it.
pub fn is_read_failure(error: &io::Error) -> bool {
    error.raw_os_error().is_some() || error.get_ref().is_some_and(|cause| cause.is::<Changed>())
}

/// Unlike the time of modification, a program cannot set this one back.
#[cfg(unix)]
fn change_time(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let since = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since)
}

#[cfg(not(unix))]
fn change_time(metadata: &Metadata) -> Option<SystemTime> {
    metadata.modified().ok()
}

/// Whether the file system's clock has moved on from `time`. Some tick only every two seconds.
fn has_passed(time: &SystemTime) -> bool {
    let is_coarse =
        time.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|since| since.subsec_nanos() % 10_000_000 == 0);
    time.elapsed().is_ok_and(|age| age > Duration::from_millis(if is_coarse { 2000 } else { 20 }))
}

fn fingerprint(file: &File, size: u64) -> io::Result<u64> {
    let length = size.min(FINGERPRINT_BYTES);
    let mut ends = vec![0; 2 * length as usize];
    let (head, tail) = ends.split_at_mut(length as usize);
    read_at(file, head, 0)?;
    read_at(file, tail, size - length)?;
    Ok(xxhash_rust::xxh3::xxh3_64(&ends))
}

/// Reads less than asked only at the end of the file.
fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_at(file, &mut buffer[filled..], offset + filled as u64);
        #[cfg(windows)]
        let read =
            std::os::windows::fs::FileExt::seek_read(file, &mut buffer[filled..], offset + filled as u64);
        match read {
            Ok(0) => break,
            Ok(read) => filled += read,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}
