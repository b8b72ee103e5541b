//! The stored types that more than one file holds.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::rules::FailActionV1;
use super::{Wire, wire_enum, wire_struct};
use crate::agents::host::Host;
use crate::cost::money::{Dollars, Money};
use crate::cost::spend::{CostSource, Spend};
use crate::engine::run::Phase;
use crate::engine::status::Status;
use crate::gates::Objection;
use crate::gates::result::{AbnormalExit, CommandRun, Gate, GateResult, Outcome};
use crate::plan::tasks::{Task, TaskState};

wire_enum!(StatusV1 for Status {
    Running, Complete, Approved, NeedsReview, Blocked, BudgetExceeded, TimeExceeded, MaxIterations, AgentFailed,
    RepeatedError, NoProgress, Paused, Cancelled, Interrupted,
});
wire_enum!(HostV1 for Host { Claude, Codex, Copilot, Gemini, });
wire_enum!(PhaseV1 for Phase { Task, Requirements, Plan, Build, });
wire_enum!(CostSourceV1 for CostSource { Reported, Metered, Estimated, });
wire_enum!(TaskStateV1 for TaskState { Open, InProgress, Done, Blocked, });
wire_enum!(GateV1 for Gate { Tests, Guardrails, Git, Tasks, Integrity, Proof, Checks, Review, Merge, Document, });
wire_enum!(OutcomeV1 for Outcome { Pass, Fail, Skipped, });

wire_struct!(required TaskV1 for Task {
    title: String,
    state: TaskStateV1,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    depends_on: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    criteria: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
} without declares_order);

wire_struct!(ObjectionV1 for Objection {
    key: String,
    text: String,
    basis: String,
});

wire_struct!(SpendV1 for Spend {
    reported: Money,
    reported_by_model: BTreeMap<String, Money>,
    metered: BTreeMap<String, Money>,
    unpriced_models: BTreeSet<String>,
    flat: Money,
    in_flight: Money,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    jobs: BTreeMap<String, SpendV1>,
});

wire_struct!(required GateResultV1 for GateResult {
    name: GateV1,
    result: OutcomeV1,
    summary: String,
    #[serde(default)]
    findings: Vec<String>,
    #[serde(default)]
    keys: Vec<String>,
    #[serde(default)]
    doubts: Vec<String>,
    #[serde(default)]
    commands: Vec<CommandRunV1>,
});

wire_struct!(required CommandRunV1 for CommandRun {
    command: String,
    exit_code: Option<i32>,
    #[serde(rename = "trouble")]
    abnormal_exit: Option<AbnormalExitV1>,
    output: String,
    fingerprint: String,
    log: Option<String>,
    hint: Option<String>,
    fail_action: FailActionV1,
});

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum AbnormalExitV1 {
    TimedOut(Duration),
    HookTimeout { timeout: Duration, file: String },
    OutOfTime,
    Killed,
    NotStarted(String),
}

/// Money as a number of dollars, where scripts read it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct DollarsV1(f64);

impl Wire for AbnormalExitV1 {
    type Domain = AbnormalExit;

    fn store(exit: &AbnormalExit) -> Self {
        match exit.clone() {
            AbnormalExit::TimedOut(limit) => Self::TimedOut(limit),
            AbnormalExit::HookTimeout { timeout, file } => Self::HookTimeout { timeout, file },
            AbnormalExit::OutOfTime => Self::OutOfTime,
            AbnormalExit::Killed => Self::Killed,
            AbnormalExit::NotStarted(why) => Self::NotStarted(why),
        }
    }

    fn load(self) -> AbnormalExit {
        match self {
            Self::TimedOut(limit) => AbnormalExit::TimedOut(limit),
            Self::HookTimeout { timeout, file } => AbnormalExit::HookTimeout { timeout, file },
            Self::OutOfTime => AbnormalExit::OutOfTime,
            Self::Killed => AbnormalExit::Killed,
            Self::NotStarted(why) => AbnormalExit::NotStarted(why),
        }
    }
}

impl Wire for DollarsV1 {
    type Domain = Dollars;

    fn store(amount: &Dollars) -> Self {
        DollarsV1(amount.0.dollars())
    }

    fn load(self) -> Dollars {
        Dollars(Money::from_dollars(self.0).unwrap_or_default())
    }
}
