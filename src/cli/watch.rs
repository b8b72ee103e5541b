//! `ralph watch`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use chrono::Utc;

use super::display::view_options;
use super::target::Target;
use crate::config::{Config, files};
use crate::engine::event::{Counters, Event, Record};
use crate::engine::owner;
use crate::engine::run::Run;
use crate::engine::status::Status;
use crate::engine::supervisor::Supervisor;
use crate::os::interrupt::Interrupt;
use crate::store::journal::JournalReader;
use crate::store::wire;
use crate::ui::plain::Plain;
use crate::ui::tui::{self, Options, Request, Tui};
use crate::{messages, text};

const READ_JOURNAL_EVERY: Duration = Duration::from_millis(100);
/// The state costs more to read, and only says that the owner is gone or that another run has begun.
const READ_STATE_EVERY: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph watch
  ralph watch --json | jq .")]
pub struct Args {
    /// Print plain lines until the run ends, as in a pipe
    #[arg(long)]
    no_tui: bool,
    /// Print one JSON event a line until the run ends
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

/// When the view closes, besides on `q`.
#[derive(Clone, Copy, PartialEq)]
pub enum Closing {
    OnComplete,
    Never,
}

/// Reads the journal of whichever run is the latest.
struct Follower {
    supervisor: Supervisor,
    run: Run,
    journal: JournalReader,
    state_read: Instant,
    /// The run had ended before the watching began.
    is_replay: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let supervisor = args.target.supervisor()?;
    // A run keeps its own rules, so a broken setting is no reason not to show it.
    let config = files::load_here(&supervisor.project.root).unwrap_or_else(|error| {
        let _ = writeln!(anstream::stderr(), "ralph: warning: {}", text::plain(&format!("{error:#}")));
        Config::default()
    });
    if args.json {
        return print(supervisor, |record| writeln!(io::stdout(), "{}", wire::journal::encode(record)?));
    }
    if args.no_tui || !tui::is_available() {
        let mut plain = Plain::new(config.output.stream_agent_output);
        return print(supervisor, |record| plain.write(&mut anstream::stdout(), record));
    }
    let interrupt = Interrupt::on_signals()?;
    let run = show(supervisor, &config, &interrupt, Closing::OnComplete)?;
    let words = if run.ledger().is_running() {
        format!("Detached. The run goes on: {}.", Counters::of(&run).line())
    } else {
        messages::user::ending(&run).join("\n")
    };
    Ok(part_with(&words, &interrupt))
}

fn print(supervisor: Supervisor, mut write: impl FnMut(&Record) -> io::Result<()>) -> Result<ExitCode> {
    let mut follower = Follower::of(supervisor)?;
    loop {
        let mut written = Ok(());
        follower.advance(|record| {
            if written.is_ok() {
                written = write(record);
            }
        })?;
        written?;
        if follower.is_over() {
            return Ok(ExitCode::SUCCESS);
        }
        thread::sleep(READ_JOURNAL_EVERY);
    }
}

/// Shows the latest run in the terminal view, and returns it as it stands when the view has closed.
pub fn show(supervisor: Supervisor, config: &Config, interrupt: &Interrupt, closing: Closing) -> Result<Run> {
    let mut follower = Follower::of(supervisor)?;
    let options = Options { attached: true, ..view_options(config) };
    let (ask, requests) = mpsc::channel();
    let view = Tui::open(options, move |request| drop(ask.send(request)))?;
    let tell = view.sender();
    while !interrupt.is_raised() {
        follower.advance(&tell)?;
        if closing == Closing::OnComplete && follower.saw_it_complete() {
            break;
        }
        let supervisor = &follower.supervisor;
        let answer = match requests.recv_timeout(READ_JOURNAL_EVERY) {
            Ok(Request::Quit) => break,
            Ok(Request::Stop) => supervisor.cancel().map(drop),
            Ok(Request::Pause(wanted)) => supervisor.request_pause(wanted).map(drop),
            Ok(Request::Note(words)) => supervisor.note(&words).map(drop),
            Ok(Request::Start) | Err(_) => Ok(()),
        };
        if let Err(error) = answer {
            tell(&Record::at(Utc::now(), Event::warning(format!("{error:#}"))));
        }
    }
    drop(view);
    latest(&follower.supervisor)
}

/// Leaves `words` in the scrollback of a view that has closed.
pub fn part_with(words: &str, interrupt: &Interrupt) -> ExitCode {
    // The terminal may be gone, and then so is the reader.
    let _ = writeln!(anstream::stdout(), "{}", text::plain(words));
    if interrupt.is_raised() { Status::Interrupted.exit_code().into() } else { ExitCode::SUCCESS }
}

fn latest(supervisor: &Supervisor) -> Result<Run> {
    supervisor.latest_to_show()?.context(
        "there is no run to watch here. Start one with `/ralph TASK` in Claude Code, or `ralph run -p TASK`",
    )
}

impl Follower {
    fn of(supervisor: Supervisor) -> Result<Follower> {
        let run = latest(&supervisor)?;
        let journal = supervisor.store.journal(&run.id);
        let is_replay = !run.ledger().is_running();
        Ok(Follower { supervisor, run, journal, state_read: Instant::now(), is_replay })
    }

    /// Visits what has happened since the last call.
    fn advance(&mut self, mut visit: impl FnMut(&Record)) -> Result<()> {
        let mut began_or_ended = false;
        self.journal.read(|record| {
            began_or_ended |= matches!(record.event, Event::Started { .. } | Event::Ended { .. });
            visit(&record);
        });
        if !began_or_ended && self.state_read.elapsed() < READ_STATE_EVERY {
            return Ok(());
        }
        let run = latest(&self.supervisor)?;
        if run.ledger().status != self.run.ledger().status {
            self.supervisor.store.await_writer();
        }
        self.journal.read(|record| visit(&record));
        if run.id != self.run.id {
            self.journal = self.supervisor.store.journal(&run.id);
            self.journal.read(|record| visit(&record));
        }
        self.is_replay &= run.id == self.run.id && run.ledger().status == self.run.ledger().status;
        self.run = run;
        self.state_read = Instant::now();
        Ok(())
    }

    fn saw_it_complete(&self) -> bool {
        !self.is_replay && self.run.ledger().status == Status::Complete && self.is_over()
    }

    /// A loop that is still there after `complete` may go on to its next phase.
    fn is_over(&self) -> bool {
        match self.run.ledger().status {
            Status::Running => false,
            Status::Complete if self.run.owner.is_loop => {
                owner::absence(&self.run, &self.supervisor.store).is_some()
            }
            _ => true,
        }
    }
}
