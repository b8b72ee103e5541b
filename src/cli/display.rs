//! Joins a loop to a view of its events, and the view's keys to the loop.

use std::cell::{Cell, RefCell};
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::config::Config;
use crate::drive::looping::Loop;
use crate::judge::Listener;
use crate::policy::status::Status;
use crate::sys::interrupt::Interrupt;
use crate::ui::plain::Plain;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Tui,
    Plain,
    Json,
}

/// The terminal, for a command that must ask the user something.
pub struct Screen;

impl Mode {
    pub fn choose(json: bool, no_tui: bool) -> Mode {
        let can_draw = io::stdout().is_terminal()
            && io::stdin().is_terminal()
            && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        match (json, can_draw && !no_tui) {
            (true, _) => Mode::Json,
            (false, true) => Mode::Tui,
            (false, false) => Mode::Plain,
        }
    }
}

pub fn drive(
    mode: Mode,
    mut looping: Loop,
    mut work: impl FnMut(&mut Loop, bool, &Screen) -> Result<Status>,
) -> Result<ExitCode> {
    let config = looping.config()?;
    looping.judge.interrupt = Interrupt::on_signals().context("cannot handle signals")?;
    looping.judge.listener = Some(print(mode, &config, looping.judge.interrupt.clone()));
    let status = work(&mut looping, false, &Screen)?;
    Ok(ExitCode::from(status.exit_code()))
}

/// An output that nobody reads any more interrupts the run.
fn print(mode: Mode, config: &Config, interrupt: Interrupt) -> Listener {
    let (plain, closed) = (RefCell::new(Plain::new(config.output.stream_agent_output)), Cell::new(false));
    Box::new(move |record| {
        let written = match mode {
            Mode::Json => serde_json::to_string(record)
                .map_err(io::Error::from)
                .and_then(|line| writeln!(io::stdout(), "{line}")),
            _ => plain.borrow_mut().write(&mut anstream::stdout().lock(), record),
        };
        if written.is_err() && !closed.replace(true) {
            interrupt.raise();
        }
    })
}
