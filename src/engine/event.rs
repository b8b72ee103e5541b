//! The one stream that every view shows and that a run's journal keeps. Its JSON is in `store::wire`.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::run::{Phase, Run, RunId};
use super::status::Status;
use crate::agents::attempt::{Activity, Tokens};
use crate::config::rules::Limits;
use crate::cost::money::{Dollars, Money};
use crate::cost::spend::CostSource;
use crate::gates::result::{Gate, GateResult};
use crate::gates::review::history::Review;
use crate::git::CommitId;
use crate::plan::tasks::Task;
use crate::{messages, text};

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub time: DateTime<Utc>,
    pub event: Event,
    /// The run that the event happened in, if any.
    pub run: Option<RunId>,
    /// In a build's stream, the name of the job whose run that is.
    pub job: Option<String>,
}

/// One task of a build, in a worktree and a run of its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct JobSummary {
    /// The name of its worktree.
    pub name: String,
    pub title: String,
    pub state: JobState,
    /// The commit at which it landed, or why it did not.
    pub detail: String,
    pub iterations: u32,
    pub cost: Dollars,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    #[default]
    Running,
    Landed,
    /// It ended short, and waits for the user.
    Parked,
    /// The whole build was stopped.
    Stopped,
}

impl Record {
    pub fn at(time: DateTime<Utc>, event: Event) -> Record {
        Record { time, event, run: None, job: None }
    }

    /// The agents of two jobs may give their tool calls the same id.
    pub fn call_id(&self, id: &str) -> String {
        format!("{}/{id}", self.job.as_deref().unwrap_or_default())
    }
}

impl JobState {
    pub fn name(self) -> &'static str {
        match self {
            JobState::Running => "running",
            JobState::Landed => "landed",
            JobState::Parked => "parked",
            JobState::Stopped => "stopped",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// A run began, or was resumed.
    Started {
        run: RunId,
        project: String,
        phase: Option<Phase>,
        resumed: bool,
        /// The root, limits, test command and plan, or on a resume what changed.
        announcement: Vec<String>,
        counters: Counters,
        tasks: Vec<Task>,
    },
    /// The agent began a turn.
    Turn {
        iteration: u32,
    },
    Agent {
        activity: Activity,
    },
    /// The run's cost so far, in the middle of a turn.
    Spent {
        cost: Dollars,
    },
    Steered {
        text: String,
    },
    Checking {
        gate: Gate,
        command: String,
    },
    /// The review gate was checked.
    Review {
        review: Review,
    },
    /// An iteration was judged. If the run goes on, `counters.status` is `running`.
    Iteration {
        claimed: bool,
        cost: Dollars,
        tokens: Option<Tokens>,
        seconds: f64,
        gates: Vec<GateResult>,
        counters: Counters,
        tasks: Vec<Task>,
    },
    Waiting {
        why: String,
        until: Option<DateTime<Utc>>,
    },
    /// The loop committed, rolled back, pulled or pushed, or tried to.
    Source {
        action: SourceAction,
        ok: bool,
        text: String,
    },
    /// A job of the build began or ended. The counters and the tasks are the build's.
    Job {
        summary: JobSummary,
        counters: Counters,
        tasks: Vec<Task>,
    },
    /// The loop goes on to the next spec by itself.
    AutoContinue {
        next: String,
    },
    Notice {
        level: Level,
        text: String,
    },
    Ended {
        reason: String,
        summary: Vec<String>,
        /// The gates, if they were checked in the last iteration or at the ending.
        gates: Vec<GateResult>,
        counters: Counters,
    },
    /// Written by a later version of ralph.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Info,
    Warning,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceAction {
    Commit,
    Rollback,
    Pull,
    Push,
    Task,
}

/// A run's counters against its limits. A limit of `None` is unlimited.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Counters {
    pub status: Status,
    pub iteration: u32,
    pub max_iterations: Option<u32>,
    pub completed_tasks: usize,
    pub total_tasks: usize,
    pub cumulative_cost: Dollars,
    pub cost_source: CostSource,
    pub cost_budget: Option<Dollars>,
    pub elapsed_seconds: u64,
    pub max_seconds: Option<u64>,
    pub no_progress_count: u32,
    pub no_progress_limit: Option<u32>,
    pub error_repeat_count: u32,
    pub error_repeat_limit: Option<u32>,
    pub branch: Option<String>,
    pub last_commit_hash: Option<CommitId>,
}

impl Event {
    /// The event for a run that begins or is resumed, with the plan's items.
    pub fn started(run: &Run, resumed: bool, announcement: Vec<String>, tasks: Vec<Task>) -> Event {
        Event::Started {
            run: run.id.clone(),
            project: run.project.clone(),
            phase: run.job.phase,
            resumed,
            announcement,
            counters: Counters::of(run),
            tasks,
        }
    }

    pub fn info(text: impl Into<String>) -> Event {
        Event::Notice { level: Level::Info, text: text.into() }
    }

    pub fn error(text: impl Into<String>) -> Event {
        Event::Notice { level: Level::Error, text: text.into() }
    }

    /// The event for a run that has ended.
    pub fn ended(run: &Run) -> Event {
        Event::Ended {
            reason: run.ledger.reason.clone(),
            summary: messages::user::ending(run),
            gates: run.latest_check().map(|check| check.gates.clone()).unwrap_or_default(),
            counters: Counters::of(run),
        }
    }

    pub fn warning(text: impl Into<String>) -> Event {
        Event::Notice { level: Level::Warning, text: text.into() }
    }
}

impl Counters {
    pub fn of(run: &Run) -> Counters {
        let ledger = &run.ledger;
        let Limits { max_iterations, no_progress, error_repeats, cost_budget, max_time, .. } =
            run.rules.limits;
        Counters {
            status: ledger.status,
            iteration: ledger.iteration,
            max_iterations,
            completed_tasks: ledger.completed_tasks,
            total_tasks: ledger.total_tasks,
            cumulative_cost: Dollars(ledger.spend.total()),
            cost_source: ledger.spend.source(),
            cost_budget: cost_budget.map(Dollars),
            elapsed_seconds: ledger.elapsed.as_secs(),
            max_seconds: max_time.map(|limit| limit.as_secs()),
            no_progress_count: ledger.no_progress_count,
            no_progress_limit: no_progress,
            error_repeat_count: ledger.error_repeat_count,
            error_repeat_limit: error_repeats,
            branch: run.observed.branch.clone(),
            last_commit_hash: run.observed.head.clone(),
        }
    }

    /// With the clock of a running run brought up to `now`.
    pub fn at(run: &Run, now: DateTime<Utc>) -> Counters {
        Counters { elapsed_seconds: run.elapsed_at(now).as_secs(), ..Counters::of(run) }
    }

    /// "3/15", or "3" without a cap.
    pub fn iterations(&self) -> String {
        self.max_iterations.map_or(self.iteration.to_string(), |cap| format!("{}/{cap}", self.iteration))
    }

    /// "$1.20 of $5.00 (metered)".
    pub fn cost(&self) -> String {
        let budget = self.cost_budget.map(|budget| format!(" of {}", budget.0)).unwrap_or_default();
        let has_a_figure = self.iteration > 0 || self.cumulative_cost.0 > Money::ZERO;
        let source = if has_a_figure { format!(" ({})", self.cost_source) } else { String::new() };
        format!("{}{budget}{source}", self.cumulative_cost.0)
    }

    /// "4m 10s of 1h".
    pub fn time(&self) -> String {
        let span = |seconds| text::duration(Duration::from_secs(seconds));
        span(self.elapsed_seconds)
            + &self.max_seconds.map(|limit| format!(" of {}", span(limit))).unwrap_or_default()
    }

    pub fn short_commit(&self) -> Option<&str> {
        self.last_commit_hash.as_ref().map(CommitId::short)
    }

    /// "iteration 3/15 · tasks 2/5 · cost $1.20 (metered)".
    pub fn line(&self) -> String {
        let mut parts = vec![format!("iteration {}", self.iterations())];
        if self.total_tasks > 0 {
            parts.push(format!("tasks {}/{}", self.completed_tasks, self.total_tasks));
        }
        parts.push(format!("cost {}", self.cost()));
        parts.join(" · ")
    }
}
