//! Joins a loop to a view of its events, and the view's keys to the loop.

use std::cell::RefCell;
use std::process::ExitCode;
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};

use super::printer::Printer;
use crate::config::{Color, Config};
use crate::drive::looping::Loop;
use crate::engine::event::{Event, Record};
use crate::engine::run::Run;
use crate::engine::status::Status;
use crate::engine::supervisor::Supervisor;
use crate::os::interrupt::Interrupt;
use crate::ui::plain::Plain;
use crate::ui::tui::{self, Options, Request, Tui};

pub const LOOK_FOR_SIGNALS_EVERY: Duration = Duration::from_millis(100);

/// Empty until the view is open, which is after its keys are given their meaning.
type ViewSlot = Arc<Mutex<Option<Box<dyn Fn(&Record) + Send>>>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Tui,
    Plain,
    Json,
}

/// The terminal, for a command that must ask the user something.
pub struct Screen(Option<Tui>);

impl Mode {
    pub fn choose(json: bool, no_tui: bool) -> Mode {
        match (json, !no_tui && tui::is_available()) {
            (true, _) => Mode::Json,
            (false, true) => Mode::Tui,
            (false, false) => Mode::Plain,
        }
    }
}

impl Screen {
    /// Gives `ask` the ordinary terminal.
    pub fn borrow<T>(&self, ask: impl FnOnce() -> T) -> T {
        match &self.0 {
            Some(tui) => tui.suspend(ask),
            None => ask(),
        }
    }
}

pub fn drive(
    mode: Mode,
    mut looping: Loop,
    mut work: impl FnMut(&mut Loop, bool, &Screen) -> Result<Status>,
) -> Result<ExitCode> {
    let config = looping.config()?;
    looping.supervisor.interrupt = Interrupt::on_signals().context("cannot handle signals")?;
    let status = if mode == Mode::Tui {
        in_the_tui(&config, looping, work)?
    } else {
        let plain =
            if mode == Mode::Plain { Some(Plain::new(config.output.stream_agent_output)) } else { None };
        let printer = Rc::new(Printer::start(plain, looping.supervisor.interrupt.clone()));
        let listening = Rc::clone(&printer);
        looping.supervisor.listener = Some(Box::new(move |record| listening.show(record)));
        let status = work(&mut looping, false, &Screen(None));
        printer.finish();
        status?
    };
    Ok(ExitCode::from(status.exit_code()))
}

pub fn view_options(config: &Config) -> Options {
    let Color(red, green, blue) = config.tui.accent_color;
    Options {
        accent: (red, green, blue),
        attached: false,
        show_agent_text: config.output.stream_agent_output,
    }
}

fn in_the_tui(
    config: &Config,
    mut looping: Loop,
    mut work: impl FnMut(&mut Loop, bool, &Screen) -> Result<Status>,
) -> Result<Status> {
    let view = ViewSlot::default();
    let (on_request, starts) = keys(&looping, Arc::clone(&view));
    let tui =
        Tui::open(view_options(config), on_request).context("cannot draw on this terminal; use --no-tui")?;
    if let Ok(mut view) = view.lock() {
        *view = Some(Box::new(tui.sender()));
    }
    let show = tui.sender();
    let ending = Rc::new(RefCell::new(None::<Record>));
    let last_ending = Rc::clone(&ending);
    looping.supervisor.listener = Some(Box::new(move |record| {
        if matches!(record.event, Event::Ended { .. }) && record.job.is_none() {
            ending.replace(Some(record.clone()));
        }
        show(record);
    }));

    let screen = Screen(Some(tui));
    let mut status = work(&mut looping, false, &screen)?;
    // With no ending shown, the run never started, and there is nothing to stay for.
    while status != Status::Complete && last_ending.borrow().is_some() && wait_for_start(&looping, &starts) {
        match work(&mut looping, true, &screen) {
            Ok(next) => status = next,
            Err(error) => looping.supervisor.display_event(Event::error(format!("{error:#}"))),
        }
    }
    drop(screen);
    if let Some(record) = last_ending.take() {
        // After a hang-up there is no terminal to leave the summary on.
        let _ = Plain::new(false).write(&mut anstream::stdout(), &record);
    }
    Ok(status)
}

/// What the keys do, on the view's thread. A wish to start comes back through the channel.
fn keys(looping: &Loop, view: ViewSlot) -> (impl Fn(Request) + Send + 'static, Receiver<()>) {
    let (start, starts) = mpsc::channel();
    let project = looping.supervisor.project.clone();
    let interrupt = looping.supervisor.interrupt.clone();
    let ask = move |request: &dyn Fn(&Supervisor) -> Result<Run>| {
        let mut supervisor = Supervisor::new(project.clone());
        let view = Arc::clone(&view);
        supervisor.listener = Some(Box::new(move |record| {
            view.lock().iter().flat_map(|show| &**show).for_each(|show| show(record))
        }));
        if let Err(error) = request(&supervisor) {
            supervisor.display_event(Event::error(format!("{error:#}")));
        }
    };
    let on_request = move |request| match request {
        Request::Stop => interrupt.hold(),
        Request::Quit => interrupt.raise(),
        // The loop is gone only while the view is closing.
        Request::Start => start.send(()).unwrap_or_default(),
        Request::Pause(wanted) => ask(&|supervisor| supervisor.request_pause(wanted)),
        Request::Note(words) => ask(&|supervisor| supervisor.note(&words)),
    };
    (on_request, starts)
}

/// Returns false when the user quits.
fn wait_for_start(looping: &Loop, starts: &Receiver<()>) -> bool {
    let interrupt = &looping.supervisor.interrupt;
    loop {
        interrupt.release();
        if interrupt.is_raised() && !interrupt.is_held() {
            return false;
        }
        match starts.recv_timeout(LOOK_FOR_SIGNALS_EVERY) {
            Ok(()) => {
                // A key that was pressed twice starts once.
                starts.try_iter().for_each(drop);
                return true;
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return false,
        }
    }
}
