//! A child and its descendants, on Unix.
//!
//! Agents and test runners move their children into new sessions, so a process group is not enough.
//! On Linux, orphans are handed to ralph. Elsewhere, descendants are noted while they can be traced.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdin, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{self as os, Pid, Signal, WaitId, WaitIdOptions, WaitOptions};

use super::table::{self, Process};
use super::{StopMethod, TICK};

const AFTER_INTERRUPT: Duration = Duration::from_millis(2000);
const AFTER_TERMINATE: Duration = Duration::from_millis(500);
const AFTER_KILL: Duration = Duration::from_millis(1000);
const NOTE_EVERY: Duration = Duration::from_millis(500);
const ADOPTS_ORPHANS: bool = cfg!(target_os = "linux");

/// The children that lead a process tree. Any other child of ralph outside its session is an orphan.
static LEADERS: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());

pub fn command(program: &OsStr, _folder: &Path) -> Command {
    Command::new(program)
}

pub fn shell(line: &str) -> Command {
    // By its path, so that it is found when PATH holds nothing but git.
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(line);
    command
}

pub fn is_root() -> bool {
    os::geteuid().is_root()
}

/// A running child, and every process that it has started.
pub struct ProcessTree {
    child: Child,
    stop_method: StopMethod,
    /// Pids with their start times, which tell a descendant from a stranger that got the same pid.
    noted: BTreeSet<(u32, u64)>,
    noted_at: Instant,
    sent: Option<Signal>,
}

impl ProcessTree {
    pub fn spawn(
        mut command: Command,
        stop_method: StopMethod,
    ) -> io::Result<(ProcessTree, Option<ChildStdin>)> {
        let mut child = if stop_method == StopMethod::Group {
            command.process_group(0).spawn()?
        } else {
            detach(&mut command);
            let mut leaders = leaders();
            adopt_orphans(true);
            let child = command.spawn();
            leaders.extend(child.as_ref().map(Child::id));
            adopt_orphans(!leaders.is_empty());
            child?
        };
        let stdin = child.stdin.take();
        Ok((
            ProcessTree { child, stop_method, noted: BTreeSet::new(), noted_at: Instant::now(), sent: None },
            stdin,
        ))
    }

    /// A file that becomes readable when the child has exited.
    pub fn exit_notice(&self) -> io::Result<OwnedFd> {
        let pid = Pid::from_child(&self.child);
        #[cfg(target_os = "linux")]
        if let Ok(process) = os::pidfd_open(pid, os::PidfdFlags::empty()) {
            return Ok(process);
        }
        let (notice, closed_at_exit) = io::pipe()?;
        thread::Builder::new().spawn(move || {
            // The child stays a zombie until `finish`, so its pid cannot pass to a stranger.
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            loop {
                match os::waitid(WaitId::Pid(pid), options) {
                    Err(rustix::io::Errno::INTR) => {}
                    // macOS also reports a child that is only suspended.
                    Ok(Some(status)) if status.stopped() => thread::sleep(TICK),
                    _ => break,
                }
            }
            drop(closed_at_exit);
        })?;
        Ok(notice.into())
    }

    pub fn note_members(&mut self) {
        if !ADOPTS_ORPHANS && self.noted_at.elapsed() >= NOTE_EVERY {
            self.members();
        }
    }

    /// Sends the signal that is due this long after the first. Returns false when patience is over.
    pub fn escalate(&mut self, waited: Duration) -> bool {
        let polite =
            if self.stop_method == StopMethod::InterruptFirst { AFTER_INTERRUPT } else { Duration::ZERO };
        let signal = if waited < polite { Signal::INT } else { Signal::TERM };
        if self.sent.replace(signal) != Some(signal) {
            let members = self.members();
            if signal == Signal::INT {
                send(self.child.id(), signal);
            } else {
                self.signal_all(&members, signal);
            }
        }
        waited < polite + AFTER_TERMINATE
    }

    /// Kills whatever is left, and waits until it is gone.
    pub fn finish(mut self) -> io::Result<ExitStatus> {
        if self.sent == Some(Signal::INT) {
            self.terminate_the_rest();
        }
        let give_up = Instant::now() + AFTER_KILL;
        loop {
            let members = self.members();
            self.signal_all(&members, Signal::KILL);
            if members.iter().all(|member| member.pid == self.child.id()) || Instant::now() >= give_up {
                break;
            }
            self.reap(&members);
            thread::sleep(Duration::from_millis(1));
        }
        let mut leaders = leaders();
        if leaders.remove(&self.child.id()) {
            adopt_orphans(!leaders.is_empty());
        }
        self.child.wait()
    }

    /// Some agents die of the interrupt and leave their tools running. Those get their moment to clean up too.
    fn terminate_the_rest(&mut self) {
        let give_up = Instant::now() + AFTER_TERMINATE;
        let mut members = self.members();
        self.signal_all(&members, Signal::TERM);
        while members.iter().any(|member| member.pid != self.child.id()) && Instant::now() < give_up {
            self.reap(&members);
            thread::sleep(Duration::from_millis(10));
            members = self.members();
        }
    }

    fn reap(&self, members: &[Process]) {
        let orphans = members.iter().filter(|member| member.parent == std::process::id());
        for orphan in orphans.filter(|member| member.pid != self.child.id()) {
            // Fails only if it is already reaped.
            let _ = pid_of(orphan.pid).map(|pid| os::waitpid(Some(pid), WaitOptions::NOHANG));
        }
    }

    fn signal_all(&self, members: &[Process], signal: Signal) {
        // Fails only if the group is already empty.
        let _ = os::kill_process_group(Pid::from_child(&self.child), signal);
        members.iter().for_each(|member| send(member.pid, signal));
    }

    fn members(&mut self) -> Vec<Process> {
        if self.stop_method == StopMethod::Group {
            return Vec::new();
        }
        let leaders = leaders();
        let all = table::processes();
        let ralph = all.iter().find(|process| process.pid == std::process::id());
        let leader = all.iter().find(|process| process.pid == self.child.id());
        let is_orphan = |process: &Process| {
            ADOPTS_ORPHANS
                && ralph.is_some_and(|ralph| process.parent == ralph.pid && process.session != ralph.session)
                && leader.is_some_and(|leader| process.started >= leader.started)
                && !leaders.contains(&process.pid)
                && !leaders.contains(&process.session)
        };
        let (mut members, mut others): (Vec<_>, Vec<_>) = all.iter().copied().partition(|process| {
            process.session == self.child.id()
                || self.noted.contains(&(process.pid, process.started))
                || is_orphan(process)
        });
        let mut next = 0;
        while let Some(parent) = members.get(next).map(|member| member.pid) {
            members.extend(others.extract_if(.., |process| process.parent == parent));
            next += 1;
        }
        self.noted = members.iter().map(|member| (member.pid, member.started)).collect();
        self.noted_at = Instant::now();
        members
    }
}

fn leaders() -> MutexGuard<'static, BTreeSet<u32>> {
    LEADERS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn pid_of(pid: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(pid).ok()?)
}

fn send(pid: u32, signal: Signal) {
    // Fails only if the process is already gone.
    let _ = pid_of(pid).map(|pid| os::kill_process(pid, signal));
}

/// A session of its own has no terminal, so nothing in it can wait for a password or a key.
#[allow(unsafe_code)]
fn detach(command: &mut Command) {
    // SAFETY: the closure makes only system calls, and neither allocates nor locks.
    unsafe {
        command.pre_exec(|| {
            os::setsid()?;
            // A script's `&` hands down an ignored interrupt, and the child could then not be asked to stop.
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            #[cfg(target_os = "linux")]
            os::set_parent_process_death_signal(Some(Signal::TERM))?;
            Ok(())
        });
    }
}

#[cfg(target_os = "linux")]
fn adopt_orphans(adopt: bool) {
    // Where the kernel refuses, members are still found by session and by parent.
    let _ = os::set_child_subreaper(if adopt { Some(os::getpid()) } else { None });
}

#[cfg(not(target_os = "linux"))]
fn adopt_orphans(_: bool) {}
