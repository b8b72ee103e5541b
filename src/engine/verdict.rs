//! What a decision says.

use std::time::Duration;

use super::ledger::Ledger;
use crate::agents::attempt::BackgroundTask;
use crate::gates::GateReport;
use crate::gates::result::{Gate, GateResult};

/// One answer of `decide`. After any but `Decided`, it is asked again.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub enum Step {
    Probe(Probe),
    Act(Action),
    /// The turn is an iteration. This ledger is stored before any slow check, so a kill gives no free turn.
    Count(Box<Ledger>),
    /// The run will end so, once the state of the work has been checked.
    Settle(Box<Decision>),
    Decided(Box<Decision>),
}

/// A look at the project that a decision asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Probe {
    /// The content and the plan, which are quick to read.
    State,
    /// The repositories inside ignored folders, which are slow to find.
    InnerRepositories,
    /// The `Must pass:` commands of the plan's items with these keys.
    ItemChecks(Vec<String>),
    /// A gate, with the reports of those before it.
    Gate(Gate, Vec<GateReport>),
}

/// A change to the repository that a decision orders.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Remember the project as it is, to roll back to.
    MarkSafePoint,
    Commit {
        /// There is money and time left to have the agent write the message.
        ask_for_message: bool,
    },
    /// Undo the turn, which broke the tests with this result.
    RollBack(Box<GateResult>),
    Pull,
    Merge,
    Push,
    RunTasks,
}

/// The actions, in the order in which they are carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ActionKind {
    MarkSafePoint,
    Commit,
    RollBack,
    Pull,
    Merge,
    Push,
    RunTasks,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub verdict: Verdict,
    pub ledger: Ledger,
    /// The report of each gate that the verdict rests on.
    pub reports: Vec<GateReport>,
    /// The turn was judged as a claim of completion.
    pub claimed: bool,
    /// The reports of the check after a finished item, and what the next agent must hear of them.
    pub at_tick: Vec<GateReport>,
    pub newly_wrong: Vec<GateResult>,
    /// The reports of the check before the run ended short.
    pub at_ending: Vec<GateReport>,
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
    /// The claim passed every gate, and the agent is to answer the doubts first.
    pub doubted: bool,
    /// The budget is nearly spent.
    pub wrap_up: bool,
}

impl Decision {
    /// A decision that rests on no gate.
    pub fn new(verdict: Verdict, ledger: Ledger) -> Decision {
        Decision {
            verdict,
            ledger,
            reports: Vec::new(),
            claimed: false,
            at_tick: Vec::new(),
            newly_wrong: Vec::new(),
            at_ending: Vec::new(),
        }
    }
}

impl Action {
    pub fn kind(&self) -> ActionKind {
        match self {
            Action::MarkSafePoint => ActionKind::MarkSafePoint,
            Action::Commit { .. } => ActionKind::Commit,
            Action::RollBack(_) => ActionKind::RollBack,
            Action::Pull => ActionKind::Pull,
            Action::Merge => ActionKind::Merge,
            Action::Push => ActionKind::Push,
            Action::RunTasks => ActionKind::RunTasks,
        }
    }
}
