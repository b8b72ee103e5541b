//! The project as it stood when the work began.

use super::integrity::settings::GateSettings;
use crate::git::ownership::Ownership;
use crate::git::{CommitId, ContentId};
use crate::plan::pin::PlanPin;

/// What the gates hold the work against. A run takes its pins once, at its start, and `ralph verify` takes
/// them from a commit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pins {
    /// The pins were taken at a stop, after the agent's first turn.
    pub taken_at_stop: bool,
    pub commit: Option<CommitId>,
    /// A commit that holds the uncommitted work, if there was any.
    pub snapshot: Option<CommitId>,
    /// What is the user's and not the work's.
    pub ownership: Ownership,
    pub content: ContentId,
    /// The plans that become the run's if the agent edits them.
    pub plans: Vec<PlanPin>,
    /// ralph's own settings, as the project's files had them.
    pub settings: Option<GateSettings>,
    /// The planner's document that this phase must leave as it is.
    pub document: Option<DocumentPin>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DocumentPin {
    pub file: String,
    pub text: String,
}
