//! The counters and memory that decisions depend on.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::time::Duration;

use super::parking::Parking;
use super::status::Status;
use crate::config::rules::Limits;
use crate::cost::spend::Spend;
use crate::gates::result::GateResult;
use crate::git::{CommitId, ContentId};
use crate::plan::tasks::Task;
use crate::text;

const CONTENT_REMEMBERED: usize = 500;

/// The right to store a run. Only the engine can make one, so no driver can write a ledger.
pub struct WriteAccess(pub(super) ());

/// What a run has done and spent so far. `decide` takes a ledger and gives back the next one, and the
/// supervisor adds the cost and time that drivers report. Everyone else only reads it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    pub status: Status,
    /// Why the run ended. Empty while it runs.
    pub reason: String,
    pub iteration: u32,
    pub no_progress_count: u32,
    pub last_error_hash: Option<String>,
    pub error_repeat_count: u32,
    pub completed_tasks: usize,
    pub total_tasks: usize,
    pub spend: Spend,
    /// Time spent running. It stands still between an ending and a resume.
    pub elapsed: Duration,
    pub seen_content: VecDeque<ContentId>,
    /// Hashes of the titles of tasks that were seen done.
    pub seen_done: BTreeSet<String>,
    /// The keys of the findings that the agent has been shown.
    pub shown_findings: BTreeSet<String>,
    /// The keys of the doubts that have been put to the agent.
    pub shown_doubts: BTreeSet<String>,
    /// The agent's next reply answers those doubts.
    pub awaits_answer: bool,
    /// The content on which a claim passed every gate, and was held back only to put a doubt.
    pub doubted_content: Option<ContentId>,
    /// Background shell tasks that the agent was asked about.
    pub asked_about: BTreeSet<String>,
    /// Uncounted stops since the last iteration.
    pub waits: u32,
    /// How the run stood before the user's prompt, to return to if the answer is only a chat.
    pub before_steering: Option<(Status, String)>,
    pub told_to_wrap_up: bool,
    /// Agent failures in a row.
    pub failures: u32,
    /// Time spent on usage limits since the last iteration.
    pub limit_wait: Duration,
    /// The latest pass of each gate that runs commands.
    pub passes: Vec<Pass>,
    /// The content on which the tests last did not pass.
    pub tests_failed_on: Option<ContentId>,
    pub last_green_commit: Option<CommitId>,
    pub parking: Parking,
    /// What a check at a tick does not report: how the tests failed at the start, and the findings told before.
    pub known_faults: BTreeSet<String>,
}

/// A pass that holds for as long as the content and the commands are the same.
#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    pub content: ContentId,
    pub result: GateResult,
    pub ran_no_test: bool,
}

impl Ledger {
    pub fn is_running(&self) -> bool {
        self.status == Status::Running
    }

    /// Whether the ending also stops an agent in the middle of its turn. A claim that still waited for an
    /// answer was made `complete` by a limit, and that limit must hold.
    pub fn halts_tools(&self) -> bool {
        self.status.halts_tools() || self.status == Status::Complete && self.doubted_content.is_some()
    }

    pub fn has_seen(&self, content: &ContentId) -> bool {
        self.seen_content.contains(content)
    }

    pub(super) fn see(&mut self, content: &ContentId) {
        if !self.has_seen(content) {
            self.seen_content.push_back(content.to_owned());
        }
        if self.seen_content.len() > CONTENT_REMEMBERED {
            self.seen_content.pop_front();
        }
    }

    /// Ticking, unticking and ticking one item again finishes it once.
    pub fn newly_done<'a>(&self, tasks: &'a [Task]) -> Vec<&'a Task> {
        done_hashes(tasks).filter(|(hash, _)| !self.seen_done.contains(hash)).map(|(_, task)| task).collect()
    }

    pub(super) fn see_tasks(&mut self, tasks: &[Task]) {
        self.seen_done.extend(done_hashes(tasks).map(|(hash, _)| hash));
        self.completed_tasks = tasks.iter().filter(|task| task.is_done()).count();
        self.total_tasks = tasks.len();
    }

    /// Charges a turn or an attempt whose cost could not be read.
    pub(super) fn charge_flat_rate(&mut self, limits: &Limits) {
        self.spend.flat += limits.cost_per_iteration;
    }

    /// The user resumed the run: it keeps its counters and spend, and the breakers start again.
    pub(super) fn revive(&mut self) {
        self.reopen();
        self.no_progress_count = 0;
        self.last_error_hash = None;
        self.error_repeat_count = 0;
        self.waits = 0;
        self.failures = 0;
        self.limit_wait = Duration::ZERO;
        self.before_steering = None;
        // A hook that was killed during a review never replaced the running figure.
        self.spend.keep_in_flight();
        // Meanwhile the user may have changed what no content id covers, such as the installed packages.
        self.passes.clear();
        self.tests_failed_on = None;
    }

    /// The owner is back, and everything stands as it left it.
    pub(super) fn reopen(&mut self) {
        self.status = Status::Running;
        self.reason.clear();
    }

    /// The user typed a prompt into the run.
    pub(super) fn steer(&mut self) {
        let before = self.before_steering.take().unwrap_or_else(|| (self.status, self.reason.clone()));
        self.revive();
        self.before_steering = Some(before);
    }

    /// The user added words to a turn that is under way, which stays work or a chat as it began.
    pub(super) fn steer_mid_turn(&mut self) {
        let before = self.before_steering.take();
        self.revive();
        self.before_steering = before;
    }
}

/// Items with the same title are told apart by how many of them are done.
fn done_hashes(tasks: &[Task]) -> impl Iterator<Item = (String, &Task)> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    tasks.iter().filter(|task| task.is_done()).map(move |task| {
        let earlier = counts.entry(&task.title).and_modify(|count| *count += 1).or_default();
        (text::short_hash(format!("{earlier} {}", task.title)), task)
    })
}
