//! A child and its descendants, on Windows.
//!
//! The child starts suspended and joins a job object, which every descendant inherits. Windows ends the
//! members when the job's handle closes, so also when ralph itself is killed.

use std::ffi::{OsStr, OsString};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command, ExitStatus};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, io, thread};

use process_wrap::std::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};
use windows_sys::Win32::Foundation::{FILETIME, WAIT_TIMEOUT};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, GetProcessTimes, INFINITE, OpenProcess,
    PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE, WaitForSingleObject,
};

use super::{StopMethod, locate};
use crate::os::shell::cmd_arguments;

const AFTER_KILL: Duration = Duration::from_millis(1000);

/// Left to itself, std finds only `.exe` files, and reads a relative path from ralph's own folder. Given the
/// path of a shim such as npm's `claude.cmd`, it runs it through cmd and quotes the arguments for that.
pub fn command(program: &OsStr, folder: &Path) -> Command {
    locate(program, folder).map_or_else(|| Command::new(program), Command::new)
}

pub fn shell(line: &str) -> Command {
    // By its path, so that it is found when PATH holds nothing but git.
    let system = env::var_os("SystemRoot").map(|root| Path::new(&root).join("System32")).unwrap_or_default();
    let mut command = Command::new(system.join("cmd.exe"));
    command.raw_arg(cmd_arguments(line)).envs(path_with_sh().map(|path| ("PATH", path)));
    command
}

/// So that a line such as `sh test.sh` works. Git's folder comes last, and hides none of the user's programs.
fn path_with_sh() -> Option<OsString> {
    let folder = from_git("sh".as_ref())?.parent()?.to_owned();
    env::join_paths(env::split_paths(&env::var_os("PATH")?).chain([folder])).ok()
}

/// Git for Windows brings `sh` and `bash`, but keeps them off PATH.
pub fn from_git(program: &OsStr) -> Option<PathBuf> {
    if program != "sh" && program != "bash" {
        return None;
    }
    let git = which::which("git").ok()?;
    // git.exe is in Git\cmd or Git\mingw64\bin, and the shells are in Git\bin.
    let beside = |folder: &Path| folder.join("bin").join(program).with_extension("exe");
    git.ancestors().skip(2).take(2).map(beside).find(|shell| shell.is_file())
}

/// Clients refuse things to the user with id 0, and Windows has none: an administrator is not refused.
pub fn is_root() -> bool {
    false
}

pub struct ProcessTree {
    child: Box<dyn ChildWrapper>,
    leader: Arc<ProcessHandle>,
    stop_method: StopMethod,
}

impl ProcessTree {
    pub fn spawn(command: Command, stop_method: StopMethod) -> io::Result<(ProcessTree, Option<ChildStdin>)> {
        let mut command = CommandWrap::from(command);
        // Either flag keeps a Ctrl-C that is meant for ralph from the child.
        if stop_method == StopMethod::Group {
            command.wrap(CreationFlags(CREATE_NEW_PROCESS_GROUP));
        } else {
            // With a hidden console of its own, it can neither write on ralph's nor take its keys.
            command.wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(KillOnDrop);
        }
        let mut child = command.wrap(JobObject).spawn()?;
        // The child's own handle is open, so its pid cannot have passed to a stranger.
        let leader = Arc::new(ProcessHandle::open(child.id())?);
        let stdin = child.stdin().take();
        Ok((ProcessTree { child, leader, stop_method }, stdin))
    }

    pub fn on_exit(&self, notify: impl FnOnce() + Send + 'static) {
        let leader = Arc::clone(&self.leader);
        thread::spawn(move || {
            leader.outlasts(INFINITE);
            notify();
        });
    }

    /// The job object keeps the list.
    pub fn note_members(&mut self) {}

    /// There is no polite request to wait for: a console event cannot reach another console.
    pub fn escalate(&mut self, _waited: Duration) -> bool {
        false
    }

    /// Kills whatever is left, and waits until it is gone.
    pub fn finish(mut self) -> io::Result<ExitStatus> {
        if self.stop_method != StopMethod::Group || self.leader.outlasts(0) {
            self.child.start_kill()?;
            let give_up = Instant::now() + AFTER_KILL;
            while self.child.try_wait()?.is_none() && Instant::now() < give_up {
                thread::sleep(Duration::from_millis(1));
            }
        }
        // The wrapper's own `wait` would wait for a daemon that may stay.
        self.child.inner_mut().wait()
    }
}

/// `None` if no such process is alive. A later process with the same pid has another start time.
pub fn start_time(pid: u32) -> Option<u64> {
    // A process that has exited can be opened for as long as anyone holds a handle to it.
    ProcessHandle::open(pid).ok().filter(|process| process.outlasts(0))?.started()
}

/// A handle that can watch a process, but not end it.
struct ProcessHandle(OwnedHandle);

#[allow(unsafe_code)]
impl ProcessHandle {
    fn open(pid: u32) -> io::Result<ProcessHandle> {
        // SAFETY: the call takes no pointer.
        let handle = unsafe { OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE, 0, pid) };
        if handle.is_null() {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the handle is open, and nothing else owns it.
        Ok(ProcessHandle(unsafe { OwnedHandle::from_raw_handle(handle) }))
    }

    /// Waits for its exit, and says whether it still runs after that long.
    fn outlasts(&self, milliseconds: u32) -> bool {
        // SAFETY: the handle is open for as long as `self` lives.
        unsafe { WaitForSingleObject(self.0.as_raw_handle(), milliseconds) == WAIT_TIMEOUT }
    }

    fn started(&self) -> Option<u64> {
        let [mut start, mut exit, mut kernel, mut user] = [FILETIME::default(); 4];
        // SAFETY: the handle is open, and each pointer is to a FILETIME of its own.
        let read =
            unsafe { GetProcessTimes(self.0.as_raw_handle(), &mut start, &mut exit, &mut kernel, &mut user) };
        if read == 0 {
            return None;
        }
        Some((u64::from(start.dwHighDateTime) << 32) | u64::from(start.dwLowDateTime))
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Exit, Job};
    use super::*;

    const AMPLE: Duration = Duration::from_secs(120);

    fn printed(job: Job) -> (Exit, String) {
        let output = job.capture().unwrap();
        (output.exit, String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    fn cmd(line: &str, deadline: Duration) -> (Exit, String) {
        printed(Job::shell(line, &env::temp_dir(), deadline))
    }

    #[test]
    fn a_line_reaches_cmd_as_it_was_typed() {
        assert_eq!(cmd(r#"echo "a & b"&& exit 3"#, AMPLE), (Exit::Code(3), r#""a & b""#.into()));
        assert_eq!(cmd("echo a\r\nexit 4\r\n", AMPLE), (Exit::Code(4), "a".into()));
    }

    #[test]
    fn a_shim_is_found_without_its_extension_and_takes_arguments_as_data() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("agent.cmd"), "@echo %1\r\n").unwrap();
        let job = Job::new(r".\agent", folder.path(), AMPLE).args(["a & b"]);
        assert_eq!(printed(job), (Exit::Code(0), r#""a & b""#.into()));
    }

    #[test]
    fn the_deadline_ends_a_child() {
        let line = "powershell -NoProfile -Command Start-Sleep 300";
        assert_eq!(cmd(line, Duration::from_millis(100)).0, Exit::TimedOut);
    }

    #[test]
    fn a_background_child_does_not_outlive_the_job() {
        let script = "(Start-Process -PassThru -WindowStyle Hidden powershell 'Start-Sleep 300').Id";
        let (exit, pid) = cmd(&format!(r#"powershell -NoProfile -Command "{script}""#), AMPLE);
        assert_eq!((exit, start_time(pid.parse().unwrap())), (Exit::Code(0), None));
        assert!(start_time(std::process::id()).is_some());
    }
}
