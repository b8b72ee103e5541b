//! What makes a run complete.

/// The terms of a run, which are fixed when it starts: what counts as a claim of completion, which gates judge
/// the claim, and whether tests must have run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contract {
    pub claim: Claim,
    pub gates: GateSet,
    /// A run in which no test ever ran is left to the user to review.
    pub tests_must_run: bool,
}

/// What counts as a claim of completion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// The agent's signal.
    Signal,
    /// The signal, or a table of specs that are all done.
    SignalOrSpecsDone,
    /// The signal, or the last turn that the cap allows.
    SignalOrLastTurn,
    /// Every turn, whatever the agent says.
    EveryTurn,
}

/// Which gates judge a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GateSet {
    None,
    /// The gates for work on the project: tests, guardrails, git, tasks and integrity.
    Work,
    /// The gate for a plan or requirements, which is checked after every turn.
    Document,
}

impl Contract {
    pub const TASK: Contract = Contract { claim: Claim::Signal, gates: GateSet::Work, tests_must_run: false };
    /// The hook with `--v1`.
    pub const UNCHECKED: Contract = Contract { gates: GateSet::None, ..Contract::TASK };
    pub const BUILD: Contract = Contract { claim: Claim::SignalOrSpecsDone, ..Contract::TASK };
    /// The planner's build.
    pub const TESTED_BUILD: Contract = Contract { tests_must_run: true, ..Contract::BUILD };
    /// `ralph plan`.
    pub const PLAN: Contract =
        Contract { claim: Claim::SignalOrLastTurn, gates: GateSet::Document, tests_must_run: false };
    /// The planner's first two phases.
    pub const PLANNERS_DOCUMENT: Contract = Contract { claim: Claim::EveryTurn, ..Contract::PLAN };

    pub fn checks_work(self) -> bool {
        self.gates == GateSet::Work
    }

    pub fn checks_document(self) -> bool {
        self.gates == GateSet::Document
    }
}

impl Default for Contract {
    fn default() -> Self {
        Contract::TASK
    }
}
