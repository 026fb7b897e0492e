//! What the machine, the container and `ulimit` allow this process, and how much of it is taken.

use std::path::Path;
use std::sync::LazyLock;

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// Where the system does not say, a modest laptop's.
const USUAL_MEMORY: usize = 8 << 30;

/// The machine's memory, or the container's if that is less.
pub fn physical() -> usize {
    static BYTES: LazyLock<usize> = LazyLock::new(|| {
        let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let group = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
        Path::new(group)
            .ancestors()
            .map(|group| group.join("memory.max"))
            .chain(["memory/memory.limit_in_bytes".into()])
            .filter_map(|file| std::fs::read_to_string(Path::new("/sys/fs/cgroup").join(file)).ok())
            .filter_map(|text| text.trim().parse().ok())
            .fold(installed().unwrap_or(USUAL_MEMORY), usize::min)
    });
    *BYTES
}

/// The memory that this process occupies, and the address space that its tightest cap still leaves it.
pub struct Usage {
    pub resident: Option<usize>,
    pub addresses_left: Option<usize>,
}

pub fn usage() -> Usage {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let bytes = |label: &str| {
        let line = status.lines().find_map(|line| line.strip_prefix(label))?;
        Some(line.split_whitespace().next()?.parse::<usize>().ok()? << 10)
    };
    let left = address_caps().into_iter().zip(["VmSize:", "VmData:"]);
    Usage {
        resident: bytes("RssAnon:"),
        addresses_left: left.filter_map(|(cap, label)| Some(cap?.saturating_sub(bytes(label)?))).min(),
    }
}

/// `ulimit -v` and `ulimit -d`. The allocator asks, so this allocates nothing.
#[cfg(target_os = "linux")]
pub fn address_caps() -> [Option<usize>; 2] {
    [libc::RLIMIT_AS, libc::RLIMIT_DATA].map(|resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        #[expect(unsafe_code, reason = "the C library writes to the structure that it is lent")]
        unsafe {
            libc::getrlimit(resource, &raw mut limit)
        };
        usize::try_from(limit.rlim_cur).ok().filter(|_| limit.rlim_cur != libc::RLIM_INFINITY)
    })
}

#[cfg(not(target_os = "linux"))]
pub fn address_caps() -> [Option<usize>; 2] {
    [None; 2]
}

fn installed() -> Option<usize> {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    usize::try_from(system.ok()?.total_memory()).ok().filter(|bytes| *bytes > 0)
}
