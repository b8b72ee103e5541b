//! Everything that ralph knows about one run.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::contract::Contract;
use super::ledger::Ledger;
use super::session::Session;
use crate::agents::host::Host;
use crate::agents::transcript::Cursor;
use crate::config::rules::Rules;
use crate::cost::money::Money;
use crate::engine::status::Status;
use crate::gates::integrity::analysis::IntegrityReport;
use crate::gates::result::{Gate, GateResult};
use crate::gates::review::history::Review;
use crate::gates::{CheckoutMemory, Objection, Pins};
use crate::git::own_files::RunFiles;
use crate::git::scm::StoppedIteration;
use crate::git::undo::RunToUndo;
use crate::git::{CommitId, ContentId};
use crate::plan::pin::PlanPin;
use crate::plan::tasks::{self, Criterion, Task};
use crate::text;

pub const LONGEST_TASK_MEGABYTES: usize = 8;
const LAST_WORDS_KEPT: usize = 2_000;
const STEERING_CHARS: usize = 4_000;
const STEERING_KEPT: usize = 50;

/// One supervised job, from its start to its ending.
///
/// A driver holds a copy, to read. The supervisor takes only the id and the owner from that copy, and makes
/// every change on the run as it is stored. The file format is in `store::wire`, so a field here may be renamed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub id: RunId,
    pub owner: Owner,
    pub job: Assignment,
    pub contract: Contract,
    pub rules: Rules,
    pub pins: Pins,
    pub(super) ledger: Ledger,
    /// The project's name.
    pub project: String,
    pub root: String,
    pub files: RunFiles,
    pub started_at: DateTime<Utc>,
    /// When the owner was last heard from, or the run ended.
    pub updated_at: DateTime<Utc>,
    /// The machine's steady clock at `updated_at`, which nobody can set back.
    pub updated_steady: Option<Duration>,
    /// What the user should know of the settings at the start. It is not stored.
    pub notices: Vec<String>,
    /// What the user added to the task while it ran.
    pub steering: Vec<String>,
    /// The user's notes that the agent has not been given yet.
    pub notes: Vec<String>,
    /// The user asked to pause after this iteration.
    pub pause_requested: bool,
    pub checkout: CheckoutMemory,
    pub observed: Observed,
    /// The hash of the file that holds `pins.ownership` and the checks' output, while those are left on disk.
    pub unread_lists: Option<String>,
    pub last_check: Option<Check>,
    /// The findings that stood when the run before this one ended short.
    pub carried: Vec<CarriedFinding>,
    pub review: Review,
    /// Where the last iteration left the cost and the clock.
    pub last_totals: Totals,
    pub next_task: Option<String>,
    pub last_words: String,
    /// What the agent replied when doubts were last put to it.
    pub answer_to_doubts: Option<String>,
    /// What the loop did to the last turn's work, or could not do, which the next agent must hear.
    pub advice: Vec<String>,
    /// The way back from an iteration that was cut short, for the loop that resumes the run.
    pub way_back: Option<WayBack>,
    /// A job of this build has met a usage limit, so none of them takes a turn before this time.
    pub usage_limit_until: Option<DateTime<Utc>>,
    pub session: Session,
    /// How far the session's transcript has been metered.
    pub transcript: Cursor,
}

/// Names a run's folder and its refs. Ids sort by the time of the start.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RunId(String);

/// The agent's session or the loop that a run belongs to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Owner {
    pub session_id: String,
    /// The client that runs the hook. A loop has none, and neither has a run from before this was stored.
    pub host: Option<Host>,
    pub is_loop: bool,
    pub pid: Option<u32>,
    /// The start time tells the owner from a later process with the same pid.
    pub process_started: Option<u64>,
    /// The pid means nothing to a process in another namespace.
    pub pid_namespace: Option<String>,
}

/// What the user asked for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assignment {
    /// The task is empty if the run started at a stop and no transcript told it.
    pub task: String,
    pub phase: Option<Phase>,
    /// The prompt that a loop feeds the agent, where that is not the task itself.
    pub instructions: Option<String>,
    /// The user's flags, which a resume need not repeat.
    pub flags: BTreeMap<String, String>,
    /// A build follows when this run's plan is written.
    pub then_build: bool,
    /// The planner's documents and the task's own checklist, which are put back if they go missing.
    pub documents: Vec<PathBuf>,
    /// The acceptance criteria of the planner's requirements.
    pub criteria: Vec<Criterion>,
    /// The item of a plan that this run does alone, as one job of a build.
    pub item: Option<AssignedItem>,
}

/// One item of a plan, which ralph ticks when the work on it is merged.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AssignedItem {
    pub plan: String,
    pub key: String,
}

/// Which of the loop's jobs a run is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Task,
    Requirements,
    Plan,
    Build,
}

/// The project as it was last seen, for the summary and the report. No decision depends on it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observed {
    pub head: Option<CommitId>,
    pub branch: Option<String>,
    /// The content, without the files that checks write.
    pub work: ContentId,
    /// Uncommitted work from before the run that is now neither in the tree nor committed.
    pub vanished: Vec<String>,
    /// The run's work that no commit held when it ended short.
    pub uncommitted: Vec<String>,
    /// The plan as it stood when the run ended short.
    pub plan_at_ending: Option<PlanPin>,
    /// The owner went without a word, so the project was looked at only some time later.
    pub was_killed: bool,
    /// The project is no longer as the ended run left it. This is looked at for each view, and never stored.
    pub has_changed_since: bool,
    /// Later commits have reverted all of the run's. This is never stored either.
    pub is_undone: bool,
    /// The commit at which a branch of the user's took in the run's work.
    pub merged_at: Option<CommitId>,
    /// The files in which the run has committed something of the user's.
    pub users_files_committed: Vec<String>,
    /// Changes from before this time are no progress of the coming turn.
    pub progress_counted_at: Option<DateTime<Utc>>,
    /// How the tests had changed when the integrity gate last compared them.
    pub comparison: IntegrityReport,
}

/// The cost and the time of a run up to some point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    pub cost: Money,
    pub elapsed: Duration,
}

/// What a rollback needs of an iteration that began before the run was stopped.
#[derive(Clone, Debug, PartialEq)]
pub struct WayBack {
    pub files: StoppedIteration,
    /// A plan that git does not track: its text before the iteration, and its hash at the stop.
    pub untracked_plan: Option<(String, String)>,
}

/// A finding of an earlier run, which stands until that run's gate no longer makes it.
#[derive(Clone, Debug, PartialEq)]
pub struct CarriedFinding {
    pub run: RunId,
    pub gate: Gate,
    pub finding: Objection,
}

/// The gates as they last stood.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Check {
    pub iteration: u32,
    pub commit: Option<CommitId>,
    /// The check was made at a tick or an ending, and judged no claim.
    pub is_unclaimed: bool,
    /// What was checked is not that commit alone.
    pub had_uncommitted_files: bool,
    pub gates: Vec<GateResult>,
    /// The findings that made a gate fail, which the user may approve.
    pub findings: Vec<Objection>,
    /// Every test that failed was red before the run too.
    pub only_old_failures: bool,
}

impl RunId {
    pub fn new(id: impl Into<String>) -> RunId {
        RunId(id.into())
    }

    /// The ref that holds the user's uncommitted work from before the run.
    pub fn snapshot_ref(&self) -> String {
        format!("refs/ralph/{self}/start")
    }
}

impl Deref for RunId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Assignment {
    /// The name that the user gave with `--worktree`.
    pub fn worktree(&self) -> Option<&str> {
        self.flags.get("--worktree").map(String::as_str)
    }
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Phase::Task => "task",
            Phase::Requirements => "requirements",
            Phase::Plan => "plan",
            Phase::Build => "build",
        }
    }
}

impl Run {
    /// A run that holds only this ledger, for the store to fill in.
    pub fn with_ledger(ledger: Ledger) -> Run {
        Run { ledger, ..Run::default() }
    }

    /// As much of a final message as a run keeps.
    pub fn last_words_of(message: &str) -> String {
        text::plain(&text::tail(message, LAST_WORDS_KEPT))
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub fn test_command(&self) -> Option<&str> {
        self.rules.gates.test_command.as_deref().or(self.checkout.test_command.as_deref())
    }

    /// The plan that the run must finish, as it was pinned.
    pub fn plan(&self) -> Option<&PlanPin> {
        self.checkout.plan.as_ref()
    }

    pub fn gates(&self) -> &[GateResult] {
        self.last_check.as_ref().map_or(&[], |check| &check.gates)
    }

    /// `None` if the project had no commit when the run ended.
    pub fn to_undo(&self) -> Option<RunToUndo<'_>> {
        Some(RunToUndo {
            id: &self.id,
            started_at: self.started_at,
            start: self.pins.commit.as_ref(),
            end: self.observed.head.as_ref()?,
            snapshot: self.pins.snapshot.as_ref(),
            ownership: &self.pins.ownership,
        })
    }

    /// Whether a turn that was cut short may have changed the work after its last check.
    pub fn ended_unchecked(&self) -> bool {
        let was_cut_short = matches!(
            self.ledger.status,
            Status::Cancelled | Status::Interrupted | Status::TimeExceeded | Status::Paused
        );
        let is_as_checked = self.last_check.as_ref().is_some_and(|check| {
            check.commit.is_some() && check.commit == self.observed.head && !check.had_uncommitted_files
        });
        was_cut_short && !(is_as_checked && self.observed.uncommitted.is_empty())
    }

    /// The last check, unless a later iteration has outdated it.
    pub fn latest_check(&self) -> Option<&Check> {
        self.last_check.as_ref().filter(|check| check.iteration == self.ledger.iteration)
    }

    /// The doubts that stood at the last check.
    pub fn doubts(&self) -> impl Iterator<Item = &String> {
        self.gates().iter().flat_map(|gate| &gate.doubts)
    }

    pub fn is_owned_by(&self, session_id: &str) -> bool {
        !self.owner.is_loop && self.owner.session_id == session_id
    }

    /// Whether the run's ending stops the tools of this prompt.
    pub fn halts(&self, prompt_id: Option<&str>) -> bool {
        self.ledger.halts_tools() && self.session.owns(prompt_id)
    }

    pub fn elapsed_at(&self, now: DateTime<Utc>) -> Duration {
        if !self.ledger.is_running() {
            return self.ledger.elapsed;
        }
        self.ledger.elapsed + (now - self.updated_at).to_std().unwrap_or_default()
    }

    /// Whether the run has a plan to finish, whose items can be parked.
    pub fn owes_a_plan(&self) -> bool {
        self.contract.checks_work() && self.rules.gates.tasks && self.plan().is_some()
    }

    /// The user has been heard from, so each parked item of the plan gets another turn.
    pub(super) fn take_up_parked(&mut self, items: &[Task]) {
        self.ledger.parking.see(items);
        self.ledger.parking.take_up();
        self.name_next_task(items, &[]);
    }

    /// The plan's items come before the agent's own.
    pub(super) fn name_next_task(&mut self, items: &[Task], own_tasks: &[Task]) {
        self.ledger.parking.see(items);
        let items = self.ledger.parking.applied_to(items);
        self.next_task = tasks::next(&items).or(tasks::next(own_tasks)).map(|task| task.title.clone());
    }

    /// Adds the user's words to the task.
    pub(super) fn steer(&mut self, words: &str) {
        self.steering.push(text::head(words, STEERING_CHARS));
        self.steering.drain(..self.steering.len().saturating_sub(STEERING_KEPT));
    }
}
