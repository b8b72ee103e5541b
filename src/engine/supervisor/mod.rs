//! The only caller of `decide`. It runs the probes that a decision asks for, stores the ledger, and
//! tells what happened.

mod hearing;
mod lifecycle;
mod notify;
pub mod probe;
mod report;
mod requests;

use std::cell::RefCell;
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::{SecondsFormat, Utc};

pub use self::hearing::{Hearing, StoredDecision};
pub use self::lifecycle::{NewRun, ResumeResult, Seat, StartedAtStop};
use self::probe::HookLimit;
use super::event::{Counters, Event, Record};
use super::owner;
use super::run::Run;
use super::turn::Trigger;
use crate::git::project::Project;
use crate::os::interrupt::Interrupt;
use crate::os::process::Control;
use crate::store::{State, Store};
use crate::{messages, text};

const LOOK_FOR_CANCEL_EVERY: Duration = Duration::from_millis(200);

pub type Listener = Box<dyn Fn(&Record)>;
pub type Amendment = Box<dyn Fn(&mut State)>;

pub struct Supervisor {
    pub project: Project,
    pub store: Store,
    /// Hears every event as it is written to the journal.
    pub listener: Option<Listener>,
    /// Gets the last word on a run that is about to end, to add cost that was still on its way.
    pub before_ending: Option<Amendment>,
    pub interrupt: Interrupt,
    pub hook_limit: Option<HookLimit>,
    /// How much of a failed command's output is kept.
    pub output_chars: usize,
    /// Another phase starts when this run is complete, so that ending is not worth a notification.
    pub more_phases_follow: bool,
    /// What the user should know besides the verdict.
    warnings: RefCell<Vec<String>>,
}

impl Supervisor {
    pub fn new(project: Project) -> Supervisor {
        Supervisor {
            store: Store::of(&project),
            project,
            listener: None,
            before_ending: None,
            interrupt: Interrupt::default(),
            hook_limit: None,
            output_chars: probe::OUTPUT_CHARS,
            more_phases_follow: false,
            warnings: RefCell::default(),
        }
    }

    /// Changes the run under the lock. `None` if another run has taken its place.
    pub fn update<T>(
        &self,
        id: &str,
        change: impl FnOnce(&mut State, &mut Vec<Event>) -> T,
    ) -> Result<Option<T>> {
        let mut transaction = self.store.lock()?;
        let Some(loaded) = transaction.load()?.filter(|loaded| loaded.state.run.id == id) else {
            return Ok(None);
        };
        let (mut state, mut events) = (loaded.state, Vec::new());
        if loaded.was_tampered_with {
            let warning = format!(
                "{} was missing, unreadable or edited, so ralph restored it from its own copy. To end the run, use `ralph cancel`.",
                state.run.files.state.display()
            );
            events.push(Event::warning(&warning));
            self.warnings.borrow_mut().push(warning);
        }
        let result = change(&mut state, &mut events);
        transaction.save(&state)?;
        self.tell(&state.run, events);
        Ok(Some(result))
    }

    /// Decides on a moment that needs no preparation.
    pub fn rule_on(&self, id: &str, trigger: Trigger) -> Result<Option<StoredDecision>> {
        self.rule(id, |_, _| Some(trigger))
    }

    /// The latest run. One whose owner is gone is first marked as interrupted.
    pub fn latest(&self) -> Result<Option<Run>> {
        let Some(State { run, .. }) = self.store.latest()? else { return Ok(None) };
        if !run.ledger.is_running() || owner::absence(&run, Utc::now()).is_none() {
            return Ok(Some(run));
        }
        // Asked again under the lock, in case the owner has just come back.
        let ruling =
            self.rule(&run.id, |state, _| owner::absence(&state.run, Utc::now()).map(Trigger::OwnerGone))?;
        Ok(Some(ruling.map_or(run, |ruling| ruling.run)))
    }

    /// As `latest`, but in a tree that cannot be written the run is given as it is stored.
    pub fn latest_to_show(&self) -> Result<Option<Run>> {
        self.latest().or_else(|_| Ok(self.store.latest()?.map(|state| state.run)))
    }

    /// Writes events to the journal and the progress log, and shows them. A log that cannot be written
    /// changes no outcome.
    pub fn tell(&self, run: &Run, events: Vec<Event>) {
        if events.is_empty() {
            return;
        }
        let time = Utc::now();
        let progress = progress_line(run, &events);
        let records: Vec<_> = events.into_iter().map(|event| Record { time, event }).collect();
        if let Err(error) = self.store.record(&run.id, &records) {
            self.warn(format!("cannot write the run's journal: {error}"));
        }
        let stamped =
            progress.map(|line| format!("{} {line}", time.to_rfc3339_opts(SecondsFormat::Secs, true)));
        if let Some(Err(error)) = stamped.map(|line| self.store.log_progress(&run.files.progress, &line)) {
            self.warn(format!("cannot write {}: {error}", run.files.progress.display()));
        }
        if let Some(listener) = &self.listener {
            records.iter().for_each(listener);
        }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    /// Shows an event that belongs in no journal, or that another process has put there.
    pub fn show(&self, event: Event) {
        if let Some(listener) = &self.listener {
            listener(&Record { time: Utc::now(), event });
        }
    }

    /// Says whether a slow command should stop: on a signal, or because the run was ended elsewhere.
    pub fn watchdog<'a>(&'a self, ours: &'a Run) -> impl FnMut() -> Control + 'a {
        let goes_on =
            |run: &Run| run.id == ours.id && run.session_id == ours.session_id && run.ledger.is_running();
        let (mut looked, mut ended) = (Instant::now(), false);
        move || {
            if !ended && looked.elapsed() >= LOOK_FOR_CANCEL_EVERY {
                looked = Instant::now();
                ended = matches!(self.store.peek(), Ok(Some(state)) if !goes_on(&state.run));
            }
            self.interrupt.control().max(if ended { Control::Stop } else { Control::Continue })
        }
    }

    fn warn(&self, warning: String) {
        let mut warnings = self.warnings.borrow_mut();
        if !warnings.contains(&warning) {
            self.show(Event::warning(&warning));
            warnings.push(warning);
        }
    }
}

/// One line for an iteration, an ending between iterations, or a resume.
fn progress_line(run: &Run, events: &[Event]) -> Option<String> {
    let verdict = events.iter().rev().find_map(|event| match event {
        Event::Ended { .. } => Some(messages::user::outcome(run)),
        Event::Iteration { claimed: false, .. } => Some("continue".into()),
        Event::Iteration { gates, .. } => {
            let failed: Vec<_> =
                gates.iter().filter(|gate| gate.failed()).map(|gate| gate.name.name()).collect();
            Some(format!("continue: claim rejected ({})", failed.join(", ")))
        }
        Event::Started { resumed: true, announcement, .. } => {
            Some(format!("resumed: {}", announcement.join("; ")))
        }
        Event::AutoContinue { next } => Some(format!("auto-continue: {next}")),
        _ => None,
    })?;
    let counters = Counters::of(run);
    Some(format!(
        "iteration {} | tasks {}/{} | cost {} | commit {} | {}",
        counters.iterations(),
        counters.completed_tasks,
        counters.total_tasks,
        counters.cost(),
        counters.short_commit().unwrap_or("none"),
        text::one_line(&verdict, 400)
    ))
}
