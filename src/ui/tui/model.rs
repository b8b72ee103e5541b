//! What the view knows of a run, all of it learned from records.

use std::collections::{BTreeMap, VecDeque};

use chrono::{DateTime, Utc};

use super::keys::InputMode;
use super::log::Log;
use crate::agents::attempt::Activity;
use crate::cost::money::{Dollars, Money};
use crate::engine::event::{Counters, Event, JobState, JobSummary, Record, SourceAction};
use crate::engine::run::Phase;
use crate::engine::run::RunId;
use crate::engine::status::Status;
use crate::gates::result::{Gate, GateResult};
use crate::gates::review::history::Review;
use crate::messages::events::Wording;
use crate::plan::tasks::Task;

/// How many iterations' costs are kept, which is more than a sparkline has room for.
const COSTS_KEPT: usize = 64;

/// What the run is doing, as far as its records show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ShownState {
    #[default]
    Starting,
    Running,
    Verifying(Gate),
    Waiting(Option<DateTime<Utc>>),
    Ended(Status),
}

/// All that the screen is drawn from: the run as its records told it, the log, and what the user has asked
/// for since. Only records and keys change it, so it is tested without a terminal.
pub struct Model {
    wording: Wording,
    pub attached: bool,
    pub run: RunView,
    pub log: Log,
    pub mode: InputMode,
    /// The user asked for a pause, and the run has not ended since.
    pub pausing: bool,
    /// The user asked for a stop, and the run has not ended since.
    pub stopping: bool,
    /// The user asked for a start, and no record has come since.
    pub starting: bool,
}

/// The part of the model that belongs to one run, and is forgotten when another starts.
#[derive(Default)]
pub struct RunView {
    id: RunId,
    pub project: String,
    pub phase: Option<Phase>,
    pub state: ShownState,
    counters: Counters,
    /// The time at which `counters` was true.
    as_of: DateTime<Utc>,
    pub tasks: Vec<Task>,
    /// Each gate's latest result, with the iteration that it is from.
    pub gates: BTreeMap<Gate, (u32, GateResult)>,
    pub review: Option<Review>,
    /// The costs of the latest iterations.
    pub costs: VecDeque<Money>,
    /// Whether the last pull went well.
    pub pulled: Option<bool>,
    /// Whether the last push went well.
    pub pushed: Option<bool>,
    /// The jobs of a build that have not landed.
    pub jobs: Vec<JobView>,
}

/// One job of a build, with its own run as far as its records have told it.
pub struct JobView {
    pub summary: JobSummary,
    pub run: RunView,
}

impl Model {
    pub fn new(wording: Wording, attached: bool) -> Model {
        Model {
            wording,
            attached,
            run: RunView::default(),
            log: Log::default(),
            mode: InputMode::default(),
            pausing: false,
            stopping: false,
            starting: false,
        }
    }

    pub fn apply(&mut self, record: &Record) {
        self.run.apply(record);
        self.starting = false;
        let mut call = None;
        match &record.event {
            Event::Agent { activity: Activity::ToolCall { id, .. } } => call = Some(record.call_id(id)),
            Event::Agent { activity: Activity::ToolResult { id, exit_code, failed } } => {
                self.log.close_call(&record.call_id(id), *exit_code, *failed);
            }
            Event::Started { .. } | Event::Ended { .. } if record.job.is_none() => {
                self.pausing = false;
                self.stopping = false;
                // The question was about a run that is no longer there.
                if self.mode == InputMode::ConfirmCancel {
                    self.mode = InputMode::Log;
                }
            }
            _ => {}
        }
        for entry in self.wording.entries(record) {
            self.log.add(&entry, self.wording.clock, call.as_deref());
        }
    }

    /// Whether the run is under way, so that its clock moves.
    pub fn is_live(&self) -> bool {
        self.run.is_live()
    }
}

impl RunView {
    fn apply(&mut self, record: &Record) {
        match &record.job {
            None => self.apply_own(record),
            Some(name) => self
                .jobs
                .iter_mut()
                .filter(|job| job.summary.name == *name)
                .for_each(|job| job.run.apply_own(record)),
        }
    }

    fn apply_own(&mut self, record: &Record) {
        match &record.event {
            Event::Job { summary, counters, tasks } => {
                self.jobs.retain(|job| job.summary.name != summary.name);
                if summary.state != JobState::Landed {
                    self.jobs.push(JobView { summary: summary.clone(), run: RunView::default() });
                }
                self.jobs.sort_by_key(|job| job.summary.state != JobState::Running);
                self.tasks.clone_from(tasks);
                if self.is_live() {
                    self.set_counters(counters, record.time, ShownState::Running);
                }
            }
            Event::Started { run, project, phase, counters, tasks, .. } => {
                if *run != self.id {
                    *self = RunView { id: run.clone(), ..RunView::default() };
                }
                self.project.clone_from(project);
                self.phase = *phase;
                self.tasks.clone_from(tasks);
                self.set_counters(counters, record.time, ShownState::Running);
            }
            Event::Turn { iteration } => {
                self.counters.iteration = iteration.saturating_sub(1);
                self.counters.status = Status::Running;
                self.state = ShownState::Running;
            }
            // An agent's last output may arrive after the ending.
            Event::Agent { .. } if self.is_live() => self.state = ShownState::Running,
            Event::Checking { gate, .. } if self.is_live() => self.state = ShownState::Verifying(*gate),
            Event::Waiting { until, .. } if self.is_live() => self.state = ShownState::Waiting(*until),
            Event::Review { review } => self.review = Some(review.clone()),
            Event::Spent { cost } => self.counters.cumulative_cost = *cost,
            Event::Iteration { cost: Dollars(cost), gates, counters, tasks, .. } => {
                self.costs.push_back(*cost);
                self.costs.drain(..self.costs.len().saturating_sub(COSTS_KEPT));
                self.set_gates(gates, counters.iteration);
                self.tasks.clone_from(tasks);
                self.set_counters(counters, record.time, ShownState::Running);
            }
            Event::Source { action: SourceAction::Pull, ok, .. } => self.pulled = Some(*ok),
            Event::Source { action: SourceAction::Push, ok, .. } => self.pushed = Some(*ok),
            Event::Ended { gates, counters, .. } => {
                // A build that was killed never said that its jobs had stopped.
                self.jobs.retain(|job| job.summary.state != JobState::Running);
                self.set_gates(gates, counters.iteration);
                self.set_counters(counters, record.time, ShownState::Ended(counters.status))
            }
            _ => {}
        }
    }

    fn set_gates(&mut self, gates: &[GateResult], iteration: u32) {
        self.gates.extend(gates.iter().map(|gate| (gate.name, (iteration, gate.clone()))));
    }

    fn set_counters(&mut self, counters: &Counters, time: DateTime<Utc>, state: ShownState) {
        self.counters = counters.clone();
        self.as_of = time;
        self.state = state;
    }

    fn is_live(&self) -> bool {
        !matches!(self.state, ShownState::Starting | ShownState::Ended(_))
    }

    /// The counters to show. In a run under way, the clock is brought up to `now` and the current iteration
    /// is counted.
    pub fn counters(&self, now: DateTime<Utc>) -> Counters {
        let mut counters = self.counters.clone();
        if self.is_live() && counters.status == Status::Running {
            // Only whole seconds count, or the next record could set the clock back.
            let since = u64::try_from((now - self.as_of).num_seconds()).unwrap_or(0);
            counters.elapsed_seconds = counters.elapsed_seconds.saturating_add(since);
            counters.iteration = counters.iteration.saturating_add(u32::from(self.jobs.is_empty()));
        }
        counters
    }
}
