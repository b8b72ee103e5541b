//! The one spawner. Every child has a deadline, a closed stdin and pipes of its own, and leaves no
//! descendant behind.

#[cfg_attr(unix, path = "events/unix.rs")]
#[cfg_attr(windows, path = "events/windows.rs")]
mod events;
#[cfg(unix)]
mod table;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::ffi::OsStr;
use std::io::{self, PipeReader, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::RecvTimeoutError;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use self::events::ChildEvents;
#[cfg(unix)]
pub use self::table::start_time;
#[cfg(unix)]
pub use self::unix::is_root;
#[cfg(unix)]
use self::unix::{ProcessTree, command, shell};
#[cfg(windows)]
use self::windows::{ProcessTree, command, shell};
#[cfg(windows)]
pub use self::windows::{is_root, start_time};

/// How often a watcher is asked whether to go on.
const TICK: Duration = Duration::from_millis(50);
const PIPE_BYTES: usize = 64 * 1024;
/// How long to wait for a pipe that something outside the process tree holds open.
const LINGER: Duration = Duration::from_millis(500);

/// A child process that has yet to start: what to run, where, for how long, and how to end it.
///
/// `capture` or `watch` runs it, and returns only once the child and all that it started are gone.
pub struct Job {
    command: Command,
    input: Option<Vec<u8>>,
    keeps_stdin_open: bool,
    merges_output: bool,
    deadline: Duration,
    stop_method: StopMethod,
}

/// A child that is running. Only `capture` ends it, and its deadline counts from that call.
#[must_use]
pub struct StartedJob {
    tree: ProcessTree,
    outputs: Vec<OutputPipe>,
    deadline: Duration,
    /// A pipe that the thread returns stays open for as long as this handle lives.
    _writer: Option<JoinHandle<Option<ChildStdin>>>,
}

/// A pipe from the child, and the event that its bytes make.
type OutputPipe<Pipe = PipeReader> = (Pipe, fn(Vec<u8>) -> ChildEvent);

/// The signals with which a job is stopped early.
#[derive(Clone, Copy, PartialEq)]
enum StopMethod {
    /// Only its process group is ended.
    Group,
    /// SIGTERM to every descendant, then SIGKILL.
    Descendants,
    /// SIGINT to the child first, so that an agent can stop its tools and report its cost.
    InterruptFirst,
}

/// What a watcher is shown while a job runs.
pub enum JobEvent<'a> {
    Stdout(&'a [u8]),
    Stderr(&'a [u8]),
    /// Time passed. Comes at least every 50 ms, with or without output.
    Tick,
}

/// A watcher's answer. A greater one wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Control {
    Continue,
    Stop,
    /// Stop with no grace period.
    Kill,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    /// Ended by a signal that ralph did not send.
    Killed,
    TimedOut,
    /// The watcher asked for the job to stop.
    Stopped,
}

pub struct Output {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

enum ChildEvent {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Exited,
}

/// The file that a job in `folder` would run for this name or path.
pub fn locate(program: impl AsRef<OsStr>, folder: &Path) -> Option<PathBuf> {
    let found = which::which_in(&program, std::env::var_os("PATH"), folder).ok();
    #[cfg(windows)]
    let found = found.or_else(|| windows::from_git(program.as_ref()));
    found
}

impl Job {
    pub fn new(program: impl AsRef<OsStr>, folder: &Path, deadline: Duration) -> Self {
        Job::of(command(program.as_ref(), folder), folder, deadline)
    }

    /// A command line that the user wrote, run by the platform's shell.
    pub fn shell(line: &str, folder: &Path, deadline: Duration) -> Self {
        Job::of(shell(line), folder, deadline)
    }

    fn of(mut command: Command, folder: &Path, deadline: Duration) -> Self {
        command.current_dir(folder);
        Job {
            command,
            input: None,
            keeps_stdin_open: false,
            merges_output: false,
            deadline,
            stop_method: StopMethod::Descendants,
        }
    }

    pub fn folder(&self) -> Option<&Path> {
        self.command.get_current_dir()
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.command.env_remove(name);
        self
    }

    /// The bytes are written to stdin, which is then closed.
    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    /// For a server that would take the end of its input as the word to quit, and leave it unanswered.
    pub fn keep_stdin_open(mut self) -> Self {
        self.keeps_stdin_open = true;
        self
    }

    /// Both streams go into one pipe and arrive as stdout, in the order in which they were written.
    pub fn merge_output(mut self) -> Self {
        self.merges_output = true;
        self
    }

    /// For a program that runs none of the user's code: it starts faster, and a daemon that it
    /// starts on purpose, such as git's file monitor, may stay.
    pub fn quick(mut self) -> Self {
        self.stop_method = StopMethod::Group;
        self
    }

    pub fn interrupt_first(mut self) -> Self {
        self.stop_method = StopMethod::InterruptFirst;
        self
    }

    /// Runs the job to its end and keeps all that it printed.
    pub fn capture(self) -> io::Result<Output> {
        self.start()?.capture()
    }

    /// Runs the job, showing the watcher its output as it comes, also while it is being ended.
    pub fn watch(self, watcher: impl FnMut(JobEvent) -> Control) -> io::Result<Exit> {
        self.start()?.watch(watcher)
    }

    /// Lets the child get on while the caller does something else.
    pub fn start(mut self) -> io::Result<StartedJob> {
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::null() };
        let (stdout, writer) = io::pipe()?;
        let mut outputs: Vec<OutputPipe> = vec![(stdout, ChildEvent::Stdout)];
        if self.merges_output {
            self.command.stderr(writer.try_clone()?);
        } else {
            let (stderr, writer) = io::pipe()?;
            outputs.push((stderr, ChildEvent::Stderr));
            self.command.stderr(writer);
        }
        self.command.stdin(stdin).stdout(writer);
        // The command is dropped in here, and with it ralph's own copies of the writing ends.
        let (tree, stdin) = ProcessTree::spawn(self.command, self.stop_method)?;
        let writer = stdin.zip(self.input).map(|(mut pipe, input)| {
            thread::spawn(move || {
                // A child may exit without reading its input.
                let is_written = pipe.write_all(&input).is_ok();
                if is_written && self.keeps_stdin_open { Some(pipe) } else { None }
            })
        });
        Ok(StartedJob { tree, outputs, deadline: self.deadline, _writer: writer })
    }
}

impl StartedJob {
    pub fn capture(self) -> io::Result<Output> {
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let exit = self.watch(|activity| {
            match activity {
                JobEvent::Stdout(bytes) => stdout.extend_from_slice(bytes),
                JobEvent::Stderr(bytes) => stderr.extend_from_slice(bytes),
                JobEvent::Tick => {}
            }
            Control::Continue
        })?;
        Ok(Output { exit, stdout, stderr })
    }

    fn watch(mut self, mut watcher: impl FnMut(JobEvent) -> Control) -> io::Result<Exit> {
        let mut events = match ChildEvents::of(&self.tree, self.outputs) {
            Ok(events) => events,
            Err(error) => return self.tree.finish().and(Err(error)),
        };
        let cut_short = supervise(&mut self.tree, &mut events, self.deadline, &mut watcher);
        let status = self.tree.finish()?;
        let give_up = Instant::now() + LINGER;
        while let Some(wait) = give_up.checked_duration_since(Instant::now()) {
            match events.next(wait) {
                Ok(event) => drop(deliver(&event, &mut watcher)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(cut_short.unwrap_or(exit_of(status)))
    }
}

/// Returns once the child has exited or must be killed, with the reason if ralph cut it short.
fn supervise(
    tree: &mut ProcessTree,
    events: &mut ChildEvents,
    deadline: Duration,
    watcher: &mut impl FnMut(JobEvent) -> Control,
) -> Option<Exit> {
    let started = Instant::now();
    let mut next_tick = started + TICK;
    let mut stopping: Option<(Exit, Instant)> = None;
    loop {
        let mut control = match events.next(next_tick.saturating_duration_since(Instant::now())) {
            Ok(ChildEvent::Exited) | Err(RecvTimeoutError::Disconnected) => break,
            Ok(output) => deliver(&output, watcher),
            Err(RecvTimeoutError::Timeout) => Control::Continue,
        };
        let now = Instant::now();
        if now >= next_tick {
            next_tick = now + TICK;
            tree.note_members();
            control = control.max(watcher(JobEvent::Tick));
        }
        if control != Control::Continue {
            stopping.get_or_insert((Exit::Stopped, now));
        } else if now - started >= deadline {
            stopping.get_or_insert((Exit::TimedOut, now));
        }
        if let Some((_, since)) = stopping
            && (control == Control::Kill || !tree.escalate(now - since))
        {
            break;
        }
    }
    stopping.map(|(why, _)| why)
}

fn deliver(message: &ChildEvent, watcher: &mut impl FnMut(JobEvent) -> Control) -> Control {
    match message {
        ChildEvent::Stdout(bytes) => watcher(JobEvent::Stdout(bytes)),
        ChildEvent::Stderr(bytes) => watcher(JobEvent::Stderr(bytes)),
        ChildEvent::Exited => Control::Continue,
    }
}

fn exit_of(status: ExitStatus) -> Exit {
    status.code().map_or(Exit::Killed, Exit::Code)
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    const AMPLE: Duration = Duration::from_secs(60);

    fn sh(line: &str, deadline: Duration) -> Job {
        Job::shell(line, Path::new("/"), deadline)
    }

    fn printed_pid(output: &[u8]) -> u32 {
        String::from_utf8_lossy(output).trim().parse().unwrap()
    }

    #[test]
    fn output_and_exit_code_come_back() {
        let output = sh("cat; echo err >&2; exit 3", AMPLE).input("in").capture().unwrap();
        assert_eq!(
            (output.exit, &output.stdout[..], &output.stderr[..]),
            (Exit::Code(3), &b"in"[..], &b"err\n"[..])
        );
    }

    #[test]
    fn merged_streams_keep_their_order() {
        let output = sh("echo 1; echo 2 >&2; echo 3; echo 4 >&2", AMPLE).merge_output().capture().unwrap();
        assert_eq!((&output.stdout[..], &output.stderr[..]), (&b"1\n2\n3\n4\n"[..], &b""[..]));
    }

    #[test]
    fn stdin_is_closed_without_input() {
        assert_eq!(sh("cat", AMPLE).capture().unwrap().exit, Exit::Code(0));
    }

    #[test]
    fn the_deadline_ends_a_child_that_ignores_sigterm() {
        let output = sh("trap '' TERM; sleep 300", Duration::from_millis(100)).capture().unwrap();
        assert_eq!(output.exit, Exit::TimedOut);
    }

    #[test]
    fn a_background_child_does_not_outlive_the_job() {
        let output = sh("sleep 300 & echo $!", AMPLE).capture().unwrap();
        assert_eq!((output.exit, start_time(printed_pid(&output.stdout))), (Exit::Code(0), None));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_daemon_in_its_own_session_does_not_outlive_the_job() {
        let output = sh("setsid sh -c 'sleep 300 & echo $!'", AMPLE).capture().unwrap();
        assert_eq!(start_time(printed_pid(&output.stdout)), None);
    }

    #[test]
    fn a_descendant_in_another_group_does_not_outlive_the_job() {
        let output = sh("set -m; sleep 300 & echo $!", AMPLE).capture().unwrap();
        assert_eq!(start_time(printed_pid(&output.stdout)), None);
    }

    #[test]
    fn a_living_process_keeps_its_start_time() {
        let own = || start_time(std::process::id()).unwrap();
        assert_eq!(own(), own());
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_tool_that_an_interrupted_child_leaves_may_clean_up() {
        let mut seen = Vec::new();
        let tool = r#"trap "echo bye; exit" TERM; echo hi; sleep 300 & wait"#;
        let job = sh(&format!("trap exit INT; setsid sh -c '{tool}' & wait"), AMPLE);
        let exit = job.interrupt_first().watch(|activity| {
            if let JobEvent::Stdout(bytes) = activity {
                seen.extend_from_slice(bytes);
            }
            if seen.is_empty() { Control::Continue } else { Control::Stop }
        });
        assert_eq!((exit.unwrap(), &seen[..]), (Exit::Stopped, &b"hi\nbye\n"[..]));
    }

    #[test]
    fn an_interrupted_child_gets_its_last_words_out() {
        let mut seen = Vec::new();
        let job = sh("trap 'echo bye; exit 0' INT; echo hi; while :; do sleep 0.05; done", AMPLE);
        let exit = job.interrupt_first().watch(|activity| {
            if let JobEvent::Stdout(bytes) = activity {
                seen.extend_from_slice(bytes);
            }
            if seen.is_empty() { Control::Continue } else { Control::Stop }
        });
        assert_eq!((exit.unwrap(), &seen[..]), (Exit::Stopped, &b"hi\nbye\n"[..]));
    }
}
