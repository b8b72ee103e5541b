//! What tells this machine's clock and processes from another's.

use std::time::Duration;

/// A clock that all processes share and that nobody can set. It starts anew when the machine does.
#[cfg(unix)]
pub fn steady_clock() -> Option<Duration> {
    rustix::time::clock_gettime(rustix::time::ClockId::Monotonic).try_into().ok()
}

#[cfg(not(unix))]
pub fn steady_clock() -> Option<Duration> {
    None
}

/// Names the set of pids that this process can see. A sandbox or a container on Linux has one of its own.
pub fn pid_namespace() -> Option<String> {
    Some(std::fs::read_link("/proc/self/ns/pid").ok()?.to_string_lossy().into_owned())
}
