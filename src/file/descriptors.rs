//! Opens and closes files without disturbing the locks that other code in this process holds on them.
//!
//! A POSIX lock belongs to a process, which loses it on closing any descriptor of the file. Python's `sqlite3`
//! relies on such locks. So a descriptor of a locked file is parked, and is closed or used again later.
#![expect(unsafe_code, reason = "the standard library has neither byte-range locks nor fork handlers")]

use std::cell::Cell;
use std::ffi::{CStr, CString, OsStr, c_int, c_uint};
use std::fs::{File, Metadata};
use std::io;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, Once};

use crate::runtime::lock;

struct Descriptors {
    in_use: Vec<Descriptor>,
    parked: Vec<Descriptor>,
}

struct Descriptor {
    file: File,
    /// `O_RDONLY` or `O_RDWR`.
    access: c_int,
}

/// No fork happens while this is held.
fn descriptors() -> MutexGuard<'static, Descriptors> {
    static ALL: Mutex<Descriptors> = Mutex::new(Descriptors { in_use: Vec::new(), parked: Vec::new() });
    static HANDLERS: Once = Once::new();
    // SAFETY: the handlers are plain functions of a library that is never unloaded.
    HANDLERS.call_once(|| {
        _ = unsafe { libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child)) }
    });
    lock(&ALL)
}

/// As open(2), but the descriptor must be given to [`close`]. Read it by position: it may have been used before.
pub fn open(path: &CStr, flags: c_int, mode: c_uint) -> RawFd {
    let (mut all, access) = (descriptors(), flags & libc::O_ACCMODE);
    let identity = |file: Metadata| (file.dev(), file.ino());
    let may_reuse = !all.parked.is_empty() && flags & (libc::O_EXCL | libc::O_TRUNC) == 0;
    let reusable = may_reuse.then(|| std::fs::metadata(OsStr::from_bytes(path.to_bytes())).ok()).flatten();
    let parked = reusable.map(identity).and_then(|wanted| {
        let is_wanted = |it: &Descriptor| it.file.metadata().is_ok_and(|file| identity(file) == wanted);
        all.parked.iter().position(|it| it.access == access && is_wanted(it))
    });
    let descriptor = match parked {
        Some(index) => all.parked.swap_remove(index),
        // SAFETY: the path ends in a NUL, and nothing else owns the new descriptor.
        None => match unsafe { libc::open(path.as_ptr(), flags, mode) } {
            ..0 => return -1,
            number => Descriptor { file: unsafe { File::from_raw_fd(number) }, access },
        },
    };
    let number = descriptor.file.as_raw_fd();
    all.in_use.push(descriptor);
    number
}

/// Releases the locks of a descriptor from [`open`], and closes it as soon as that harms nobody.
pub fn close(number: RawFd) {
    let mut all = descriptors();
    if let Some(index) = all.in_use.iter().position(|it| it.file.as_raw_fd() == number) {
        let descriptor = all.in_use.swap_remove(index);
        _ = lock_whole(number, libc::F_OFD_SETLK, libc::F_UNLCK as _);
        all.parked.push(descriptor);
    }
    all.parked.retain(Descriptor::is_locked_by_others);
}

impl Descriptor {
    /// If not, a writable descriptor now holds the whole file, so no thread can lock it just before the close.
    fn is_locked_by_others(&self) -> bool {
        let number = self.file.as_raw_fd();
        if self.access == libc::O_RDONLY {
            let found = lock_whole(number, libc::F_OFD_GETLK, libc::F_WRLCK as _);
            return found.is_ok_and(|lock| lock.l_type != libc::F_UNLCK as libc::c_short);
        }
        let taken = lock_whole(number, libc::F_OFD_SETLK, libc::F_WRLCK as _);
        taken.is_err_and(|error| matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)))
    }
}

fn lock_whole(number: RawFd, command: c_int, kind: libc::c_short) -> io::Result<libc::flock> {
    // SAFETY: all zeros is a valid lock, from the start of the file to its end, and it outlives the call.
    unsafe {
        let mut lock = libc::flock { l_type: kind, ..std::mem::zeroed() };
        if libc::fcntl(number, command, &raw mut lock) == 0 {
            Ok(lock)
        } else {
            Err(io::Error::last_os_error())
        }
    }
}

/// Whether the system has locks that belong to an open file, and not to a process.
pub fn has_open_file_locks() -> bool {
    let probe = |file: File| lock_whole(file.as_raw_fd(), libc::F_OFD_GETLK, libc::F_WRLCK as _);
    File::open("/").and_then(probe).err().is_none_or(|error| error.raw_os_error() != Some(libc::EINVAL))
}

pub fn without_fork<T>(work: impl FnOnce() -> T) -> T {
    let _all = descriptors();
    work()
}

thread_local!(static FORKING: Cell<Option<MutexGuard<'static, Descriptors>>> = const { Cell::new(None) });

extern "C" fn before_fork() {
    _ = FORKING.try_with(|held| held.set(Some(descriptors())));
}

extern "C" fn in_parent() {
    _ = FORKING.try_with(Cell::take);
}

/// A child would share its parent's open files, and so keep their locks after the parent had gone. It holds no
/// POSIX locks yet, so it can let go of them all. The numbers stay taken, since their owners were copied too.
extern "C" fn in_child() {
    let Ok(Some(mut all)) = FORKING.try_with(Cell::take) else { return };
    all.parked.clear();
    let Ok(nothing) = File::open("/dev/null") else { return };
    for number in all.in_use.iter().map(|it| it.file.as_raw_fd()) {
        // SAFETY: both descriptors are open and ours.
        unsafe {
            libc::dup2(nothing.as_raw_fd(), number);
            libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC);
        }
    }
}

/// A file that is open for reading, and that might be someone's database.
pub struct SharedFile(ManuallyDrop<File>);

impl SharedFile {
    pub fn open(path: &Path) -> io::Result<SharedFile> {
        match open(&CString::new(path.as_os_str().as_bytes())?, libc::O_RDONLY | libc::O_CLOEXEC, 0) {
            ..0 => Err(io::Error::last_os_error()),
            // SAFETY: the descriptor stays open until this is dropped, and this `File` never closes it.
            number => Ok(SharedFile(ManuallyDrop::new(unsafe { File::from_raw_fd(number) }))),
        }
    }
}

impl Deref for SharedFile {
    type Target = File;

    fn deref(&self) -> &File {
        &self.0
    }
}

impl Drop for SharedFile {
    fn drop(&mut self) {
        close(self.0.as_raw_fd());
    }
}
