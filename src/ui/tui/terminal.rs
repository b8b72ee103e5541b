//! Takes the terminal over, and gives it back whatever happens.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, Once};

use anstream::{AutoStream, ColorChoice};
use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};

use super::lock;
use super::theme::Theme;

/// Whether the view has the terminal. Locked while a frame is written, so that none follows `give_back`.
static TAKEN: Mutex<bool> = Mutex::new(false);

/// Collects a frame and writes it in one piece.
#[derive(Default)]
pub struct Frames(Vec<u8>);

/// Whether there is a terminal that can show the view and send it keys.
pub fn is_available() -> bool {
    is_connected() && env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// Whether the view still has the terminal, which it loses to a hang-up or to a panic that restores it.
pub fn is_ours() -> bool {
    is_connected() && *lock(&TAKEN)
}

fn is_connected() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

pub fn theme(accent: (u8, u8, u8)) -> Theme {
    if AutoStream::choice(&io::stdout()) == ColorChoice::Never {
        Theme::Colourless
    } else if env::var_os("TERM_PROGRAM").is_some_and(|name| name == "Apple_Terminal") {
        // It misreads 24-bit colours, where other terminals show the nearest that they have.
        Theme::of_256_colours(accent)
    } else {
        Theme::of_true_colour(accent)
    }
}

pub fn take() -> io::Result<()> {
    static ON_PANIC: Once = Once::new();
    ON_PANIC.call_once(|| {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
        }));
    });
    terminal::enable_raw_mode()?;
    *lock(&TAKEN) = true;
    execute!(io::stdout(), EnterAlternateScreen, EnableMouseCapture).inspect_err(|_| give_back())?;
    // Keeps pasted text from being taken for keys. The old Windows console does without.
    let _ = execute!(io::stdout(), EnableBracketedPaste);
    Ok(())
}

pub fn give_back() {
    let mut taken = lock(&TAKEN);
    if std::mem::take(&mut *taken) {
        // Each step is worth trying even if another fails, and a dead terminal has nobody to tell.
        let _ = execute!(io::stdout(), DisableBracketedPaste);
        let _ = execute!(io::stdout(), DisableMouseCapture, LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

/// A write never fails: ratatui would report that on stderr, and panic when stderr is the same dead terminal.
impl Write for Frames {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let frame = std::mem::take(&mut self.0);
        let taken = lock(&TAKEN);
        if *taken {
            let mut out = io::stdout().lock();
            let _ = out.write_all(&frame).and_then(|()| out.flush());
        }
        Ok(())
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::io::Read;
    use std::sync::mpsc;

    use pty_process::Size;
    use pty_process::blocking::Command;

    use super::*;
    use crate::os::process::{Exit, Job};
    use crate::ui::tui::{Options, Request, Tui};

    const THIS_TEST: [&str; 2] = ["a_question_and_a_panic", "--nocapture"];
    const ALONE: &str = "TEST_IS_ALONE";
    const ON_TERMINAL: &str = "TEST_IS_ON_A_TERMINAL";

    fn suspend_then_panic() {
        let (ask, requests) = mpsc::channel();
        let options = Options { accent: (0, 0, 0), attached: false, show_agent_text: true };
        let view = Tui::open(options, move |request| ask.send(request).unwrap()).unwrap();
        let answer = view.suspend(|| {
            println!("Which one?");
            io::stdin().lines().next().unwrap().unwrap()
        });
        assert!(is_ours());
        std::thread::spawn(move || panic!("gave up on {answer}")).join().unwrap_err();
        assert!(!is_ours() && !terminal::is_raw_mode_enabled().unwrap());
        assert_eq!(requests.recv(), Ok(Request::Quit));
    }

    /// Runs itself again on a pseudo-terminal.
    #[test]
    fn a_question_and_a_panic_both_get_the_terminal_back() {
        if env::var_os(ON_TERMINAL).is_some() {
            return suspend_then_panic();
        }
        // Beside other tests, their clean-up would take a child in a session of its own for an orphan.
        if env::var_os(ALONE).is_none() {
            let job =
                Job::new(env::current_exe().unwrap(), &env::temp_dir(), std::time::Duration::from_secs(120));
            let output = job.args(THIS_TEST).env(ALONE, "1").capture().unwrap();
            return assert_eq!(output.exit, Exit::Code(0), "{}", String::from_utf8_lossy(&output.stderr));
        }
        let (mut pty, program_side) = pty_process::blocking::open().unwrap();
        pty.resize(Size::new(24, 80)).unwrap();
        let again = Command::new(env::current_exe().unwrap()).args(THIS_TEST);
        let mut child = again.env(ON_TERMINAL, "1").env("RUST_BACKTRACE", "0").spawn(program_side).unwrap();
        let (mut parser, mut bytes, mut answer) = (vt100::Parser::default(), [0; 4096], Some("squids\n"));
        while let Ok(count @ 1..) = pty.read(&mut bytes) {
            parser.process(&bytes[..count]);
            if let Some(answer) = answer.take_if(|_| parser.screen().contents().contains("Which one?")) {
                pty.write_all(answer.as_bytes()).unwrap();
            }
        }
        let left = parser.screen().contents();
        assert!(child.wait().unwrap().success() && !parser.screen().alternate_screen(), "{left}");
        assert!(left.contains("Which one?\nsquids") && left.contains("gave up on squids"), "{left}");
    }
}
