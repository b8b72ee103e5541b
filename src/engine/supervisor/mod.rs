//! The only caller of `decide`, and the only writer of a run.
//!
//! Drivers submit [`Fact`]s and a `Trigger`. The supervisor applies them to the stored run under the lock,
//! carries out the steps that `decide` asks for outside it, stores the verdict and records what happened.

mod approve;
mod carried;
mod events;
mod facts;
mod jobs;
mod lifecycle;
mod notify;
mod pending;
mod probes;
mod record;
mod report;
mod requests;
mod stopped;
mod worktrees;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

pub use self::facts::{AttemptCost, Fact, TranscriptNews};
pub use self::jobs::{BuildLink, JobNews};
pub use self::lifecycle::{NewRun, ResumeResult, SpentBefore, StartedAtStop};
use self::pending::PendingDecision;
pub use self::pending::{Actions, LastReply, StoredDecision, Submission, Submitted};
pub use self::probes::deadline;
use super::decide::decide;
use super::event::{Event, Record};
use super::evidence::Evidence;
use super::ledger::WriteAccess;
use super::owner;
use super::run::{Run, RunId};
use super::turn::Trigger;
use super::verdict::{Step, Verdict};
use crate::config::model::AgentSection;
use crate::cost::money::Money;
use crate::gates::HookLimit;
use crate::git::project::Project;
use crate::git::tree::EarlyStatus;
use crate::os::interrupt::Interrupt;
use crate::os::lock::FileLock;
use crate::os::process::Control;
use crate::store::{Reading, Store, Transaction};

const LOOK_FOR_CANCEL_EVERY: Duration = Duration::from_millis(200);
const OUTPUT_CHARS: usize = 5_000;

pub type Listener = Box<dyn Fn(&Record)>;

/// Supervises the runs of one working tree, for one process.
pub struct Supervisor {
    pub project: Project,
    pub store: Store,
    /// The listener hears every event as it is written to the journal.
    pub listener: Option<Listener>,
    pub interrupt: Interrupt,
    /// What a hook puts off until it has slow work: it starts to catch signals, and finds its timeout.
    pub prepare_hook: Option<Box<dyn Fn() -> Option<HookLimit>>>,
    hook_limit: OnceCell<Option<HookLimit>>,
    /// This serves the first look at the project.
    pub early_status: Cell<Option<EarlyStatus>>,
    /// How much of a failed command's output is kept.
    pub output_chars: usize,
    /// The client that does the work, which also reviews it unless the settings choose another.
    pub own_client: AgentSection,
    /// Another phase starts when this run is complete, so that ending is not worth a notification.
    pub more_phases_follow: bool,
    /// The build that the runs here are a job of.
    pub build: Option<Box<BuildLink>>,
    /// The store is that of a worktree which was removed, and `project` only lends its history.
    tree_is_gone: bool,
    /// What the user should know besides the verdict.
    warnings: RefCell<Vec<String>>,
    /// The locks that show that this process is there, by their files.
    presence: RefCell<BTreeMap<PathBuf, FileLock>>,
}

impl Supervisor {
    pub fn new(project: Project) -> Supervisor {
        Supervisor {
            store: Store::of(&project),
            project,
            listener: None,
            interrupt: Interrupt::default(),
            prepare_hook: None,
            hook_limit: OnceCell::new(),
            early_status: Cell::new(None),
            output_chars: OUTPUT_CHARS,
            own_client: AgentSection::default(),
            more_phases_follow: false,
            build: None,
            tree_is_gone: false,
            warnings: RefCell::default(),
            presence: RefCell::default(),
        }
    }

    /// Decides on what the run's owner has to report. `run` is the owner's copy.
    pub fn submit(&self, run: &Run, submission: Submission) -> Result<Submitted> {
        PendingDecision::new(self, run, submission).finish(&|stored| has_same_owner(stored, run))
    }

    /// Stores facts that call for no decision, and returns the run with them. `None` if the run has changed
    /// hands or been replaced, or if the facts do not concern it.
    pub fn record(&self, run: &Run, facts: Vec<Fact>) -> Result<Option<Run>> {
        let tasks = self.tasks_for(&facts, run);
        let recorded = self.update(&run.id, |stored, events| {
            if has_same_owner(stored, run) && facts::apply(facts, stored, &tasks, events).is_continue() {
                Some(stored.clone())
            } else {
                None
            }
        });
        Ok(recorded?.flatten())
    }

    /// The latest run. One whose owner is gone is first marked as interrupted.
    pub fn latest(&self) -> Result<Option<Run>> {
        let Some(run) = self.store.latest()? else { return Ok(None) };
        if !run.ledger.is_running() {
            return Ok(Some(run));
        }
        let Some(how) = owner::absence(&run, &self.store) else { return Ok(Some(run)) };
        // The owner is looked for again under the lock, in case it has just come back.
        let pending = PendingDecision::new(self, &run, Submission::of(Trigger::OwnerGone(how)));
        let submitted = pending.finish(&|stored| owner::absence(stored, &self.store).is_some())?;
        Ok(Some(submitted.decided().map_or(run, |decision| decision.run)))
    }

    /// As `latest`, but in a tree that cannot be written the run is given as it is stored.
    pub fn latest_to_show(&self) -> Result<Option<Run>> {
        self.latest().or_else(|_| self.store.latest())
    }

    /// Whether the budget or the time would end the run now, with this much spent by the agent under way.
    pub fn limit_is_reached(&self, run: &Run, running_cost: Money) -> bool {
        let mut run = run.clone();
        if let Some(build) = self.stored_build() {
            jobs::take_share(&mut run, &build);
        }
        let mut ledger = run.ledger.clone();
        ledger.elapsed = run.elapsed_at(run.now());
        ledger.spend.in_flight = running_cost;
        // Only the limit is asked about, and not what a claim would make of it.
        ledger.doubted_content = None;
        let trigger = Trigger::MidTurn { listening: false };
        let step = decide(run.contract, &run.rules, &ledger, &trigger, &Evidence::default());
        matches!(step, Step::Decided(decision) if decision.verdict == Verdict::EndNow)
    }

    /// Whether the run goes on under the same owner, as far as can be told without the lock.
    pub fn goes_on(&self, run: &Run) -> bool {
        if self.build.as_ref().is_some_and(|build| build.is_over()) {
            return false;
        }
        match self.store.peek_at(Reading::WithoutLists) {
            Ok(Some(stored)) => {
                stored.id == run.id && has_same_owner(&stored, run) && stored.ledger.is_running()
            }
            Ok(None) | Err(_) => true,
        }
    }

    /// Whether a signal has come, or the build that this is a job of is over.
    pub fn is_told_to_stop(&self) -> bool {
        self.interrupt.is_raised() || self.build.as_ref().is_some_and(|build| build.is_over())
    }

    /// Says whether a slow command should stop: on a signal, or because the run was ended elsewhere.
    pub fn watchdog<'a>(&'a self, run: &'a Run) -> impl FnMut() -> Control + 'a {
        let mut looked = Instant::now();
        let mut ended = false;
        move || {
            if !ended && looked.elapsed() >= LOOK_FOR_CANCEL_EVERY {
                looked = Instant::now();
                ended = !self.goes_on(run);
            }
            self.interrupt.control().max(if ended { Control::Stop } else { Control::Continue })
        }
    }

    /// Returns how long the client waits, if this is a hook.
    fn before_slow_work(&self) -> Option<&HookLimit> {
        self.hook_limit.get_or_init(|| self.prepare_hook.as_ref()?()).as_ref()
    }

    /// Lets others see that the run's loop is alive. If the lock cannot be had, they go by its pid.
    fn show_presence(&self, run: &Run) {
        let file = self.store.presence_file(run);
        let mut held = self.presence.borrow_mut();
        if !run.owner.is_loop || held.contains_key(&file) {
            return;
        }
        // Whoever asks whether the lock is held takes it for a moment.
        if let Ok(opened) = File::create(&file)
            && let Ok(lock) = FileLock::within(Duration::from_secs(1), opened, &file)
        {
            held.insert(file, lock);
        }
    }

    fn lock(&self) -> Result<Transaction<'_>> {
        self.store.begin(WriteAccess(()))
    }

    /// Changes the run under the lock, so `change` must be quick. `None` if another run has taken its place.
    fn update<T>(
        &self,
        id: &RunId,
        change: impl FnOnce(&mut Run, &mut Vec<Event>) -> T,
    ) -> Result<Option<T>> {
        self.update_reading(Reading::Whole, id, change)
    }

    fn update_reading<T>(
        &self,
        reading: Reading,
        id: &RunId,
        change: impl FnOnce(&mut Run, &mut Vec<Event>) -> T,
    ) -> Result<Option<T>> {
        let build = self.stored_build();
        let mut transaction = self.lock()?;
        let Some(loaded) = transaction.load(reading)?.filter(|loaded| loaded.run.id == *id) else {
            return Ok(None);
        };
        let mut run = loaded.run;
        let mut events = Vec::new();
        if loaded.was_tampered_with {
            let warning = format!(
                "{} was missing, unreadable or edited, so ralph restored it from its own copy. To end the run, use `ralph cancel`.",
                run.files.state.display()
            );
            events.push(Event::warning(&warning));
            self.warnings.borrow_mut().push(warning);
        }
        if let Some(build) = &build {
            jobs::take_share(&mut run, build);
        }
        let result = change(&mut run, &mut events);
        transaction.save(&run)?;
        self.record_events(&run, events);
        drop(transaction);
        if let Some((link, build)) = self.build.as_ref().zip(build) {
            link.report_cost(&run, &build)?;
        }
        Ok(Some(result))
    }
}

fn has_same_owner(stored: &Run, copy: &Run) -> bool {
    stored.owner.session_id == copy.owner.session_id
}
