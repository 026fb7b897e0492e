//! Makes our SQLite's locks visible to any other SQLite in the process, such as Python's `sqlite3`.
//!
//! SQLite takes POSIX locks, which never conflict within one process, so two copies of it would corrupt a file
//! that they share. We swap a few of our copy's system calls. Each connection then takes open-file-description
//! locks, which conflict with every other lock, and so acts as a process of its own would.
#![expect(unsafe_code, reason = "SQLite calls these in place of the C library's functions")]

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rusqlite::ffi;

use crate::file::descriptors;

thread_local!(static HOLDER_IS_THIS_PROCESS: Cell<bool> = const { Cell::new(false) });

/// Whether the lock that last stopped this thread belongs to another SQLite in this process.
pub fn is_held_by_this_process() -> bool {
    HOLDER_IS_THIS_PROCESS.get()
}

/// Must precede the first connection.
pub fn install() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // On a 32-bit system, SQLite's `stat` and `flock` are not the libc crate's.
        if cfg!(not(target_pointer_width = "64")) || !descriptors::has_open_file_locks() {
            return;
        }
        let calls = [
            (c"open", open as *const ()),
            (c"close", close as *const ()),
            (c"fstat", fstat as *const ()),
            (c"fcntl", fcntl as *const ()),
            (c"mmap", mmap as *const ()),
        ];
        // SAFETY: no connection exists yet, and each function has the signature that SQLite calls it with.
        unsafe {
            let system = ffi::sqlite3_vfs_find(std::ptr::null());
            let Some(replace) = system.as_ref().and_then(|system| system.xSetSystemCall) else { return };
            for (name, call) in calls {
                replace(
                    system,
                    name.as_ptr(),
                    std::mem::transmute::<*const (), ffi::sqlite3_syscall_ptr>(call),
                );
            }
        }
    });
}

unsafe extern "C" fn open(path: *const c_char, flags: c_int, mode: c_int) -> c_int {
    // SAFETY: SQLite passes a C string.
    descriptors::open(unsafe { CStr::from_ptr(path) }, flags, mode.cast_unsigned())
}

extern "C" fn close(number: c_int) -> c_int {
    descriptors::close(number);
    0
}

/// SQLite pools the locks of all connections to one device and inode, also those that a fork has copied. A new
/// device number each time keeps every connection's locks on its own descriptor.
unsafe extern "C" fn fstat(number: c_int, status: *mut libc::stat) -> c_int {
    static DEVICE: AtomicU32 = AtomicU32::new(0);
    // SAFETY: SQLite passes room for a `stat`.
    unsafe {
        let outcome = libc::fstat(number, status);
        (*status).st_dev = DEVICE.fetch_add(1, Relaxed) as libc::dev_t;
        outcome
    }
}

/// SQLite calls this as a variadic function. Apple's arm64 passes such arguments on the stack, where a ninth
/// fixed one would be.
#[cfg(all(target_os = "macos", target_arch = "aarch64"))]
#[rustfmt::skip]
unsafe extern "C" fn fcntl(
    number: c_int, command: c_int, _: u64, _: u64, _: u64, _: u64, _: u64, _: u64, argument: *mut c_void,
) -> c_int {
    // SAFETY: the arguments are SQLite's.
    unsafe { control(number, command, argument) }
}

#[cfg(not(all(target_os = "macos", target_arch = "aarch64")))]
use control as fcntl;

unsafe extern "C" fn control(number: c_int, command: c_int, argument: *mut c_void) -> c_int {
    let command = match command {
        libc::F_GETLK => libc::F_OFD_GETLK,
        libc::F_SETLK => libc::F_OFD_SETLK,
        libc::F_SETLKW => libc::F_OFD_SETLKW,
        // SAFETY: the call is passed on unchanged.
        _ => return unsafe { libc::fcntl(number, command, argument) },
    };
    let lock = argument.cast::<libc::flock>();
    // SAFETY: with these commands SQLite passes a `flock`. It leaves `l_pid` unset, which must be zero here.
    unsafe {
        (*lock).l_pid = 0;
        let outcome = libc::fcntl(number, command, lock);
        if outcome != 0 {
            let mut holder = lock.read();
            libc::fcntl(number, libc::F_OFD_GETLK, &raw mut holder);
            HOLDER_IS_THIS_PROCESS.set(holder.l_pid == libc::getpid());
        }
        outcome
    }
}

/// On Linux a mapping keeps its file open, so a child that inherited one would keep its parent's locks.
unsafe extern "C" fn mmap(
    address: *mut c_void,
    length: usize,
    protection: c_int,
    flags: c_int,
    number: c_int,
    offset: libc::off_t,
) -> *mut c_void {
    // SAFETY: the call is passed on unchanged, and a child never uses its parent's connections.
    descriptors::without_fork(|| unsafe {
        let mapping = libc::mmap(address, length, protection, flags, number, offset);
        #[cfg(target_os = "linux")]
        if mapping != libc::MAP_FAILED {
            libc::madvise(mapping, length, libc::MADV_DONTFORK);
        }
        mapping
    })
}
