//! A pseudo-terminal with a program on it, and the screen that a user would see.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::os::fd::{AsFd, OwnedFd};
use std::process::Child;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use pty_process::Size;
use pty_process::blocking::{Command, Pty};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{LocalModes, tcgetattr};
use vt100::{MouseProtocolMode, Parser, Screen};

use crate::support::{Project, signal, until};

pub const ENTER: &str = "\r";
pub const CTRL_C: &str = "\x03";
pub const WHEEL_UP: &str = "\x1b[<64;10;10M";

pub struct Terminal {
    pub child: Child,
    /// `None` after a hang-up.
    line: Option<Arc<Mutex<Line>>>,
    /// Held open, so that its modes and the last output outlive the program.
    program_side: OwnedFd,
}

struct Line {
    pty: Pty,
    parser: Parser,
}

impl Project {
    /// Runs a shell line on a terminal of 100 by 30. One command alone is the terminal's own process.
    pub fn terminal(&self, line: &str) -> Terminal {
        let (pty, pts) = pty_process::blocking::open().unwrap();
        let program_side = pts.as_fd().try_clone_to_owned().unwrap();
        let like = self.background_command("/bin/sh");
        let exec = if line.contains([';', '|', '&']) { "" } else { "exec " };
        let command = Command::new("/bin/sh")
            .args(["-c", &format!("{exec}{line}")])
            .current_dir(&self.root)
            .env_clear()
            .env("TERM", "xterm-256color")
            .envs(like.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let mut line = Line { pty, parser: Parser::default() };
        line.resize(100, 30);
        let line = Arc::new(Mutex::new(line));
        let reader = Arc::downgrade(&line);
        std::thread::spawn(move || keep_reading(&reader));
        Terminal { child: with_hang_ups(command).spawn(pts).unwrap(), line: Some(line), program_side }
    }
}

/// Under `nohup cargo test` the program would inherit an ignored hang-up, which ralph honours.
#[allow(unsafe_code)]
fn with_hang_ups(command: Command) -> Command {
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGHUP, libc::SIG_DFL);
            Ok(())
        })
    }
}

impl Terminal {
    pub fn screen(&self) -> Screen {
        self.with_line(|line| {
            line.read();
            line.parser.screen().clone()
        })
    }

    pub fn text(&self) -> String {
        self.screen().contents()
    }

    /// Waits until all of `parts` are on the screen at once.
    #[track_caller]
    pub fn shows(&self, parts: &[&str]) {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let text = self.text();
            let Some(missing) = parts.iter().find(|part| !text.contains(**part)) else { return };
            assert!(Instant::now() < deadline, "{missing:?} never showed in:\n{text}");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    pub fn press(&self, keys: &str) {
        self.with_line(|line| line.pty.write_all(keys.as_bytes()).unwrap());
    }

    pub fn resize(&self, columns: u16, rows: u16) {
        self.with_line(|line| line.resize(columns, rows));
    }

    /// As when the window is closed.
    pub fn hang_up(&mut self) {
        self.line = None;
    }

    /// Waits for the program to exit, and checks that it left the terminal as it found it.
    #[track_caller]
    pub fn exit_code(&mut self) -> Option<i32> {
        until("the program to exit", || self.child.try_wait().unwrap().is_some());
        if self.line.is_some() {
            let screen = self.screen();
            assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
            assert_eq!(screen.mouse_protocol_mode(), MouseProtocolMode::None);
            // macOS revokes a terminal whose session has ended.
            if let Ok(modes) = tcgetattr(&self.program_side) {
                assert!(
                    modes.local_modes.contains(LocalModes::ECHO | LocalModes::ICANON),
                    "left in raw mode"
                );
            }
        }
        self.child.wait().unwrap().code()
    }

    fn with_line<T>(&self, work: impl FnOnce(&mut Line) -> T) -> T {
        work(&mut self.line.as_ref().unwrap().lock().unwrap())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            signal(&self.child, "TERM");
        }
    }
}

impl Line {
    fn resize(&mut self, columns: u16, rows: u16) {
        self.read();
        let cells = |count| NonZeroU16::new(count).unwrap();
        self.parser.screen_mut().set_size(cells(rows), cells(columns));
        self.pty.resize(Size::new(rows, columns)).unwrap();
    }

    /// Takes in what the program has written so far.
    fn read(&mut self) {
        let mut bytes = [0; 4096];
        while poll(&mut [PollFd::new(&self.pty, PollFlags::IN)], Some(&Timespec::default())) == Ok(1) {
            let Ok(count @ 1..) = self.pty.read(&mut bytes) else { return };
            self.parser.process(&bytes[..count]);
        }
    }
}

/// A program blocks once its terminal is full, also while the test waits for something else.
fn keep_reading(line: &Weak<Mutex<Line>>) {
    while line.upgrade().map(|line| line.lock().unwrap().read()).is_some() {
        std::thread::sleep(Duration::from_millis(5));
    }
}
