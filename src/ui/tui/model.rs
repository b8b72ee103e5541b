//! What the view knows of a run, all of it learned from records.

use std::collections::{BTreeMap, VecDeque};

use chrono::{DateTime, Utc};

use super::keys::Mode;
use super::log::Log;
use crate::agents::attempt::Activity;
use crate::cost::money::Money;
use crate::engine::event::{Counters, Dollars, Event, Record, SourceAction};
use crate::engine::run::Phase;
use crate::engine::status::Status;
use crate::gates::result::{Gate, GateResult};
use crate::messages::events::Wording;
use crate::plan::tasks::Task;

/// More than a sparkline has room for.
const COSTS_KEPT: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Starting,
    Running,
    Verifying(Gate),
    Waiting(Option<DateTime<Utc>>),
    Ended(Status),
}

pub struct Model {
    wording: Wording,
    pub attached: bool,
    pub run: RunView,
    pub log: Log,
    pub mode: Mode,
    /// The user asked for a pause, and the run has not ended since.
    pub pausing: bool,
    /// Likewise for a stop.
    pub stopping: bool,
    /// The user asked for a start, and nothing has been heard since.
    pub starting: bool,
}

/// What is forgotten when another run starts.
#[derive(Default)]
pub struct RunView {
    id: String,
    pub project: String,
    pub phase: Option<Phase>,
    pub state: State,
    counters: Counters,
    /// When `counters` was true.
    as_of: DateTime<Utc>,
    pub tasks: Vec<Task>,
    pub gates: BTreeMap<Gate, GateResult>,
    /// Of the latest iterations.
    pub costs: VecDeque<Money>,
    /// Whether the last one went well.
    pub pulled: Option<bool>,
    pub pushed: Option<bool>,
}

impl Model {
    pub fn new(wording: Wording, attached: bool) -> Model {
        let (run, log, mode) = Default::default();
        Model { wording, attached, run, log, mode, pausing: false, stopping: false, starting: false }
    }

    pub fn hear(&mut self, record: &Record) {
        self.run.hear(record);
        self.starting = false;
        let mut call = None;
        match &record.event {
            Event::Agent { activity: Activity::ToolCall { id, .. } } => call = Some(id.as_str()),
            Event::Agent { activity: Activity::ToolResult { id, exit_code, failed } } => {
                self.log.close_call(id, *exit_code, *failed);
            }
            Event::Started { .. } | Event::Ended { .. } => {
                (self.pausing, self.stopping) = (false, false);
                // The question was about a run that is no longer there.
                if self.mode == Mode::ConfirmCancel {
                    self.mode = Mode::Log;
                }
            }
            _ => {}
        }
        for entry in self.wording.entries(record) {
            self.log.add(&entry, self.wording.clock, call);
        }
    }

    /// Whether the run is under way, so that its clock moves.
    pub fn is_live(&self) -> bool {
        self.run.is_live()
    }
}

impl RunView {
    fn hear(&mut self, record: &Record) {
        match &record.event {
            Event::Started { run, project, phase, counters, tasks, .. } => {
                if *run != self.id {
                    *self = RunView { id: run.clone(), ..RunView::default() };
                }
                (self.project, self.phase, self.tasks) = (project.clone(), *phase, tasks.clone());
                self.stand(counters, record.time, State::Running);
            }
            Event::Turn { iteration } => {
                (self.counters.iteration, self.counters.status) =
                    (iteration.saturating_sub(1), Status::Running);
                self.state = State::Running;
            }
            // An agent's last output may arrive after the ending.
            Event::Agent { .. } if self.is_live() => self.state = State::Running,
            Event::Checking { gate, .. } if self.is_live() => self.state = State::Verifying(*gate),
            Event::Waiting { until, .. } if self.is_live() => self.state = State::Waiting(*until),
            Event::Spent { cost } => self.counters.cumulative_cost = *cost,
            Event::Iteration { cost: Dollars(cost), gates, counters, tasks, .. } => {
                self.costs.push_back(*cost);
                self.costs.drain(..self.costs.len().saturating_sub(COSTS_KEPT));
                self.gates.extend(gates.iter().map(|gate| (gate.name, gate.clone())));
                self.tasks.clone_from(tasks);
                self.stand(counters, record.time, State::Running);
            }
            Event::Source { action: SourceAction::Pull, ok, .. } => self.pulled = Some(*ok),
            Event::Source { action: SourceAction::Push, ok, .. } => self.pushed = Some(*ok),
            Event::Ended { counters, .. } => self.stand(counters, record.time, State::Ended(counters.status)),
            _ => {}
        }
    }

    fn stand(&mut self, counters: &Counters, time: DateTime<Utc>, state: State) {
        (self.counters, self.as_of, self.state) = (counters.clone(), time, state);
    }

    fn is_live(&self) -> bool {
        !matches!(self.state, State::Starting | State::Ended(_))
    }

    /// In a run under way, with the clock brought up to `now` and the current iteration counted.
    pub fn counters(&self, now: DateTime<Utc>) -> Counters {
        let mut counters = self.counters.clone();
        if self.is_live() && counters.status == Status::Running {
            let since = u64::try_from(now.timestamp() - self.as_of.timestamp()).unwrap_or(0);
            counters.elapsed_seconds = counters.elapsed_seconds.saturating_add(since);
            counters.iteration = counters.iteration.saturating_add(1);
        }
        counters
    }
}
