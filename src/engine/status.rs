//! Where a run stands.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Running,
    Complete,
    /// The user accepted the findings of a run that needed a review.
    Approved,
    NeedsReview,
    Blocked,
    BudgetExceeded,
    TimeExceeded,
    MaxIterations,
    AgentFailed,
    RepeatedError,
    NoProgress,
    Paused,
    Cancelled,
    Interrupted,
}

impl Status {
    pub fn exit_code(self) -> u8 {
        match self {
            Status::Complete | Status::Approved => 0,
            Status::MaxIterations => 1,
            Status::NeedsReview | Status::Blocked => 3,
            Status::BudgetExceeded | Status::TimeExceeded => 4,
            Status::RepeatedError | Status::NoProgress => 5,
            Status::AgentFailed => 6,
            Status::Paused => 7,
            Status::Cancelled | Status::Interrupted | Status::Running => 130,
        }
    }

    /// Whether the job is done, so that there is nothing to resume.
    pub fn is_final(self) -> bool {
        matches!(self, Status::Complete | Status::Approved)
    }

    /// Whether the run ran out of something, and neither the work nor a person ended it.
    pub fn is_exhausted(self) -> bool {
        use Status::{AgentFailed, BudgetExceeded, MaxIterations, NoProgress, RepeatedError, TimeExceeded};
        matches!(
            self,
            BudgetExceeded | TimeExceeded | MaxIterations | AgentFailed | RepeatedError | NoProgress
        )
    }

    /// Whether this ending also stops an agent in the middle of its turn.
    pub fn halts_tools(self) -> bool {
        matches!(self, Status::BudgetExceeded | Status::TimeExceeded | Status::Cancelled)
    }

    pub fn name(self) -> &'static str {
        match self {
            Status::Running => "running",
            Status::Complete => "complete",
            Status::Approved => "approved",
            Status::NeedsReview => "needs_review",
            Status::Blocked => "blocked",
            Status::BudgetExceeded => "budget_exceeded",
            Status::TimeExceeded => "time_exceeded",
            Status::MaxIterations => "max_iterations",
            Status::AgentFailed => "agent_failed",
            Status::RepeatedError => "repeated_error",
            Status::NoProgress => "no_progress",
            Status::Paused => "paused",
            Status::Cancelled => "cancelled",
            Status::Interrupted => "interrupted",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
