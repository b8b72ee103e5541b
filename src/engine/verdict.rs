//! What a decision says.

use std::time::Duration;

use super::ledger::Ledger;
use super::turn::Probe;
use crate::agents::attempt::BackgroundTask;
use crate::gates::result::GateResult;

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Look at this, then ask again.
    Probe(Probe),
    /// The turn is an iteration. Store this ledger before any slow check, then ask again.
    Count(Box<Ledger>),
    Decided(Box<Decision>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub verdict: Verdict,
    pub ledger: Ledger,
    /// Every gate that was checked for it.
    pub gates: Vec<GateResult>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// Give the agent another turn.
    Continue(ContinueReason),
    /// Let the turn that is under way go on.
    Proceed {
        wrap_up: bool,
    },
    /// Let the agent stop until its background work wakes it.
    Wait,
    AskIfWaiting(Vec<BackgroundTask>),
    /// The turn only answered the user.
    Chat,
    /// Start the agent again after this long.
    Retry {
        after: Duration,
        usage_limit: bool,
    },
    /// The run ends now, as the ledger says.
    EndNow,
    /// The run had already ended.
    AlreadyEnded,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ContinueReason {
    pub claim_rejected: bool,
    /// The budget is nearly spent.
    pub wrap_up: bool,
}
