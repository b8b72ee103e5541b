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

/// Where programs keep what the user does not edit, and would miss if it were deleted.
pub fn state_folder() -> Option<std::path::PathBuf> {
    let variable = if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_STATE_HOME" };
    let named =
        std::env::var_os(variable).map(std::path::PathBuf::from).filter(|folder| folder.is_absolute());
    named.or_else(|| Some(std::env::home_dir()?.join(".local/state")))
}
