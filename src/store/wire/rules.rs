//! A run's rules and contract, as the state file holds them.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Wire, wire_enum, wire_struct};
use crate::config::rules::{
    FailAction, Gates, Guardrail, IntegrityMode, Limits, ProofMode, Retry, ReviewRules, Rules,
};
use crate::cost::money::Money;
use crate::cost::price::PriceOverride;
use crate::engine::contract::{Claim, Contract, GateSet};
use crate::signals::Signals;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct RulesV1 {
    goal: GoalV1,
    limits: LimitsV1,
    signals: SignalsV1,
    gates: GatesV1,
    guardrails: Vec<GuardrailV1>,
    retry: RetryV1,
    prices: BTreeMap<String, PriceOverrideV1>,
    notify_command: Option<String>,
    test_command_is_detected: bool,
    subproject: Option<String>,
}

/// One word for each contract.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum GoalV1 {
    #[default]
    Verified,
    Trusted,
    Built,
    Tested,
    Planned,
    Documented,
}

wire_enum!(IntegrityModeV1 for IntegrityMode { Off, Warn, Block, });
wire_enum!(ProofModeV1 for ProofMode { Off, Warn, Block, Strict, });
wire_enum!(FailActionV1 for FailAction { Append, Prepend, Replace, });

wire_struct!(LimitsV1 for Limits {
    max_iterations: Option<u32>,
    no_progress: Option<u32>,
    error_repeats: Option<u32>,
    cost_budget: Option<Money>,
    cost_per_iteration: Money,
    max_time: Option<Duration>,
});

wire_struct!(SignalsV1 for Signals {
    exit: Vec<String>,
    blocker: Vec<String>,
    closing: Option<String>,
});

wire_struct!(GatesV1 for Gates {
    test_command: Option<String>,
    timeout: Duration,
    test_retries: u32,
    git_clean: bool,
    tasks: bool,
    integrity: IntegrityModeV1,
    integrity_ignore: Vec<String>,
    proof: ProofModeV1,
    allow_failing: bool,
    on_tick: bool,
    test_report: Option<String>,
    checks: Vec<String>,
    review: ReviewRulesV1,
});

wire_struct!(ReviewRulesV1 for ReviewRules {
    enabled: bool,
    agent: Option<String>,
    command: Option<String>,
    model: Option<String>,
    max_rounds: usize,
    timeout: Duration,
});

wire_struct!(required GuardrailV1 for Guardrail {
    command: String,
    fail_action: FailActionV1,
    hint: Option<String>,
});

wire_struct!(RetryV1 for Retry {
    max_retries: u32,
    backoff: Duration,
});

wire_struct!(PriceOverrideV1 for PriceOverride {
    input: Option<Money>,
    output: Option<Money>,
    cache_write_5m: Option<Money>,
    cache_write_1h: Option<Money>,
    cache_read: Option<Money>,
    fast_multiplier: Option<f64>,
});

impl RulesV1 {
    pub(super) fn store(contract: Contract, rules: &Rules) -> RulesV1 {
        RulesV1 {
            goal: Wire::store(&contract),
            limits: Wire::store(&rules.limits),
            signals: Wire::store(&rules.signals),
            gates: Wire::store(&rules.gates),
            guardrails: Wire::store(&rules.guardrails),
            retry: Wire::store(&rules.retry),
            prices: Wire::store(&rules.prices),
            notify_command: rules.notify_command.clone(),
            test_command_is_detected: rules.test_command_is_detected,
            subproject: rules.subproject.clone(),
        }
    }

    pub(super) fn load(self) -> (Contract, Rules) {
        let rules = Rules {
            limits: self.limits.load(),
            signals: self.signals.load(),
            gates: self.gates.load(),
            guardrails: self.guardrails.load(),
            retry: self.retry.load(),
            prices: self.prices.load(),
            notify_command: self.notify_command,
            test_command_is_detected: self.test_command_is_detected,
            subproject: self.subproject,
        };
        (self.goal.load(), rules)
    }
}

impl Wire for GoalV1 {
    type Domain = Contract;

    fn store(contract: &Contract) -> Self {
        match (contract.gates, contract.claim) {
            (GateSet::None, _) => GoalV1::Trusted,
            (GateSet::Document, Claim::EveryTurn) => GoalV1::Documented,
            (GateSet::Document, _) => GoalV1::Planned,
            (GateSet::Work, _) if contract.tests_must_run => GoalV1::Tested,
            (GateSet::Work, Claim::SignalOrSpecsDone) => GoalV1::Built,
            (GateSet::Work, _) => GoalV1::Verified,
        }
    }

    fn load(self) -> Contract {
        match self {
            GoalV1::Verified => Contract::TASK,
            GoalV1::Trusted => Contract::UNCHECKED,
            GoalV1::Built => Contract::BUILD,
            GoalV1::Tested => Contract::TESTED_BUILD,
            GoalV1::Planned => Contract::PLAN,
            GoalV1::Documented => Contract::PLANNERS_DOCUMENT,
        }
    }
}
