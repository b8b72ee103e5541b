//! What a driver tells the decision: what happened, and what the agent's turn held.

use super::status::Status;
use crate::agents::attempt::{BackgroundTask, Failure, Tokens};
use crate::gates::document::DocumentRules;
use crate::plan::tasks::Task;
use crate::signals::DetectedSignals;

/// The event that calls for a decision.
#[derive(Clone, Debug)]
pub enum Trigger {
    /// The user asks to go on with a run, which a limit that is still spent makes pointless.
    Resume,
    /// A first turn is about to start. A spent limit or a plan with nothing to build makes it pointless, and
    /// otherwise the tests are run for a baseline.
    BeforeFirstTurn,
    /// A turn is about to start that will be rolled back if it breaks the tests.
    BeforeRevertibleTurn,
    /// The agent is about to make another model request.
    MidTurn {
        /// Whether a word from ralph would reach the main agent.
        listening: bool,
    },
    /// The agent finished a turn.
    Stop(Box<Turn>),
    /// The agent's process failed.
    Failure(Failure),
    /// The agent's process was stopped because the budget or the time was used up.
    StoppedAtLimit,
    /// A build has items left, and no job is running or can start. This holds the ending of a job, if its cause
    /// would end every other job too.
    NoJobIsLeft(Option<(Status, String)>),
    /// The user accepts the findings of a run that needs a review.
    Approve,
    Cancel(String),
    Pause(String),
    /// The owner went away, in the way described.
    OwnerGone(String),
}

/// One finished turn of the agent, as its driver saw it.
#[derive(Clone, Debug, Default)]
pub struct Turn {
    pub message: String,
    pub signals: DetectedSignals,
    /// No cost could be read for the turn, so the flat rate applies.
    pub unmetered: bool,
    pub tokens: Option<Tokens>,
    /// The agent's own list of tasks.
    pub own_tasks: Vec<Task>,
    /// The agent's last shell command and its output, if it failed.
    pub failed_command: Option<String>,
    pub background: Vec<BackgroundTask>,
    /// Why the agent cannot commit, if its client is known to forbid that.
    pub obstacle_to_commits: Option<String>,
    /// The user asked to pause after this turn.
    pub pause: bool,
    pub automation: Automation,
    pub document: Option<TurnDocument>,
}

/// What the user has asked ralph to do with each turn's work.
#[derive(Clone, Copy, Debug, Default)]
pub struct Automation {
    pub commit: bool,
    /// Run the tests after each turn.
    pub test: bool,
    /// The tests passed before this turn and that state was marked, so the turn is undone if it breaks them.
    pub roll_back: bool,
    /// Check the work after each turn that finishes an item of the plan.
    pub check_ticks: bool,
    pub pull: bool,
    /// The run is a job of a build, and is not complete until its work is merged.
    pub merge: bool,
    pub push: bool,
    /// Run the user's other source-control tasks.
    pub tasks: bool,
}

/// The document that a turn worked on.
#[derive(Clone, Debug)]
pub struct TurnDocument {
    pub rules: DocumentRules,
    /// The digest changes when the document does, which is progress even where git does not see it.
    pub digest: String,
    /// The agent has questions that the user is there to answer, so it is not stuck.
    pub awaits_user: bool,
}

impl Turn {
    /// The agent's call for help in words of its own, if nobody is there to answer.
    pub fn plea(&self) -> Option<&str> {
        self.signals.plea.as_deref().filter(|_| !self.document.as_ref().is_some_and(|it| it.awaits_user))
    }

    /// What the agent is stuck on, if nobody is there to help.
    pub fn blocker(&self) -> Option<&str> {
        if self.document.as_ref().is_some_and(|document| document.awaits_user) {
            return None;
        }
        self.signals.blocker.as_deref().or(self.signals.task_blocker.as_deref())
    }
}
