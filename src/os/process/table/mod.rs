//! The system's list of processes.

#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(not(target_os = "macos"), path = "linux.rs")]
mod system;

use self::system::process;
pub use self::system::processes;

#[derive(Clone, Copy)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    pub session: u32,
    /// In the system's own unit: only good for comparing.
    pub started: u64,
    pub zombie: bool,
}

/// `None` if no such process is alive. A later process with the same pid has another start time.
pub fn start_time(pid: u32) -> Option<u64> {
    process(pid).filter(|process| !process.zombie).map(|process| process.started)
}
