//! Everything that ralph knows about one run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::session::Session;
use crate::config::rules::Rules;
use crate::cost::money::Money;
use crate::gates::integrity::analysis::IntegrityReport;
use crate::gates::integrity::settings::GateSettings;
use crate::gates::result::GateResult;
use crate::git::CommitId;
use crate::git::own_files::RunFiles;
use crate::git::tree::Committed;
use crate::plan::tasks::{Criterion, Task};
use crate::text;

pub const LONGEST_TASK_MEGABYTES: usize = 8;
const STEERING_CHARS: usize = 4_000;
const STEERING_KEPT: usize = 50;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub id: String,
    /// The owner: an agent's session, or a loop.
    pub session_id: String,
    #[serde(flatten)]
    pub ledger: Ledger,
    pub last_commit_hash: Option<CommitId>,
    pub branch: Option<String>,
    pub project: String,
    pub phase: Option<Phase>,
    /// Empty if the run started at a stop and no transcript told it.
    pub task: String,
    /// The prompt that a loop feeds the agent, where that is not the task itself.
    pub instructions: Option<String>,
    /// A loop's flags, which a resume need not repeat.
    pub flags: BTreeMap<String, String>,
    /// A build follows when this run's plan is written.
    pub then_build: bool,
    /// The planner's documents, which are put back if they go missing.
    pub documents: Vec<PathBuf>,
    pub criteria: Vec<Criterion>,
    /// What the user added to the task while it ran.
    pub steering: Vec<String>,
    /// The user's notes that the agent has not been given yet.
    pub notes: Vec<String>,
    /// The user asked to pause after this iteration.
    pub pause_requested: bool,
    pub started_at: DateTime<Utc>,
    /// When the owner was last heard from, or the run ended.
    pub updated_at: DateTime<Utc>,
    pub root: String,
    pub files: RunFiles,
    pub owner: Owner,
    pub rules: Rules,
    pub pins: Pins,
    pub observed: Observed,
    pub last_check: Option<Check>,
    /// Where the last iteration left the cost and the clock.
    pub last_mark: Mark,
    pub next_task: Option<String>,
    pub last_words: String,
    /// What the loop did to the last turn's work, or could not do, which the next agent must hear.
    pub advice: Vec<String>,
    pub session: Session,
}

/// Which of the loop's jobs a run is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Task,
    Requirements,
    Plan,
    Build,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Owner {
    pub is_loop: bool,
    pub pid: Option<u32>,
    /// Tells the owner from a later process with the same pid.
    pub process_started: Option<u64>,
}

/// The project as the run found it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pins {
    /// The run started at a stop, after the agent's first turn.
    pub late: bool,
    pub commit: Option<CommitId>,
    /// A commit that holds the uncommitted work, if there was any.
    pub snapshot: Option<CommitId>,
    /// The content of each file that was dirty. A deleted one has none.
    pub dirty: BTreeMap<String, Option<String>>,
    /// The files that git had been told to pass over. `None` if that is not known.
    pub hidden: Option<BTreeSet<String>>,
    pub content: String,
    /// The plans that the run adopts if the agent edits them.
    pub plans: Vec<PlanPin>,
    pub safeguards: Option<GateSettings>,
    /// The planner's document that this phase must leave as it is.
    pub document: Option<DocumentPin>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DocumentPin {
    pub file: String,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanPin {
    pub file: String,
    /// Of its text. `None` if there was no such file.
    pub digest: Option<String>,
    pub is_table: bool,
    pub items: Vec<Task>,
    /// The one spec of the table that the run owes.
    pub only: Option<String>,
}

/// What the probes have learned so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observed {
    /// The linked worktree that the agent moved to.
    pub work_tree: Option<PathBuf>,
    pub committed: Committed,
    /// The content as last seen.
    pub content: String,
    /// Files that the checks rewrote, with the content that they left.
    pub rewritten: BTreeMap<String, Option<String>>,
    /// Uncommitted work from before the run that is now neither in the tree nor committed.
    pub vanished: Vec<String>,
    /// The run's work that no commit held when it ended short.
    pub uncommitted: Vec<String>,
    pub plan: Option<PlanPin>,
    /// Found after the start, in a project that had none.
    pub test_command: Option<String>,
    pub last_green_commit: Option<CommitId>,
    pub review: IntegrityReport,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mark {
    pub cost: Money,
    pub elapsed: Duration,
}

/// The gates as they last stood.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    pub iteration: u32,
    pub commit: Option<CommitId>,
    pub gates: Vec<GateResult>,
}

impl PlanPin {
    /// Drops the items that the run does not owe.
    pub fn narrow(&mut self) {
        self.items.retain(|item| self.only.as_ref().is_none_or(|only| item.title == *only));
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
    pub fn test_command(&self) -> Option<&str> {
        self.rules.gates.test_command.as_deref().or(self.observed.test_command.as_deref())
    }

    pub fn gates(&self) -> &[GateResult] {
        self.last_check.as_ref().map_or(&[], |check| &check.gates)
    }

    pub fn is_owned_by(&self, session_id: &str) -> bool {
        !self.owner.is_loop && self.session_id == session_id
    }

    /// Whether the run's ending stops the tools of this prompt.
    pub fn halts(&self, prompt_id: Option<&str>) -> bool {
        self.ledger.status.halts_tools() && self.session.owns(prompt_id)
    }

    /// Adds the user's words to the task.
    pub fn steer(&mut self, words: &str) {
        self.steering.push(text::head(words, STEERING_CHARS));
        self.steering.drain(..self.steering.len().saturating_sub(STEERING_KEPT));
    }

    /// From now on the notes are part of the task.
    pub fn hand_over_notes(&mut self) -> &Run {
        std::mem::take(&mut self.notes).iter().for_each(|note| self.steer(note));
        self
    }

    pub fn snapshot_ref(id: &str) -> String {
        format!("refs/ralph/{id}/start")
    }

    /// Adds the time since the owner was last heard from.
    pub fn advance_clock(&mut self, now: DateTime<Utc>) {
        if self.ledger.is_running() {
            (self.ledger.elapsed, self.updated_at) = (self.elapsed_at(now), now);
        }
    }

    pub fn elapsed_at(&self, now: DateTime<Utc>) -> Duration {
        let since = (now - self.updated_at).to_std().ok().filter(|_| self.ledger.is_running());
        self.ledger.elapsed + since.unwrap_or_default()
    }

    /// Whether the time limit alone is reached. A reply that crosses the budget is still heard out.
    pub fn is_out_of_time(&self, now: DateTime<Utc>) -> bool {
        self.rules.limits.max_time.is_some_and(|limit| self.elapsed_at(now) >= limit)
    }

    /// Holds this run against the project as `earlier` found it.
    pub fn inherit_pins(&mut self, earlier: &Run) {
        let Pins { commit, snapshot, dirty, hidden, safeguards, .. } = earlier.pins.clone();
        self.pins = Pins { commit, snapshot, dirty, hidden, safeguards, ..std::mem::take(&mut self.pins) };
        self.started_at = earlier.started_at;
    }
}
