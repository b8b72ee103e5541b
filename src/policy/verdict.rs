//! What a decision says.

use std::time::Duration;

use super::gate::GateResult;
use super::ledger::Ledger;
use super::turn::{BackgroundTask, Probe};

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Look at this, then ask again.
    Probe(Probe),
    /// The turn is an iteration. Store this ledger before any slow check, then ask again.
    Count(Box<Ledger>),
    Rule(Box<Decision>),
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
    Continue(Shortfall),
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
    End,
    /// The run had already ended.
    Over,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shortfall {
    pub claim_rejected: bool,
    /// The budget is nearly spent.
    pub wrap_up: bool,
}
