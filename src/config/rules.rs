//! The settings that a run pins at its start.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use crate::cost::money::Money;
use crate::cost::price::PriceOverride;
use crate::signals::Signals;

/// The part of the settings that a decision depends on. A run copies it at its start, so an agent that edits a
/// settings file changes nothing for that run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    pub limits: Limits,
    pub signals: Signals,
    pub gates: Gates,
    pub guardrails: Vec<Guardrail>,
    pub retry: Retry,
    /// The user's changes to the built-in price table, by model.
    pub prices: BTreeMap<String, PriceOverride>,
    pub notify_command: Option<String>,
    /// ralph found `gates.test_command` itself, so it may find other suites too.
    pub test_command_is_detected: bool,
    /// The project below the root in which the work was started, as a path with `/` between its parts.
    pub subproject: Option<String>,
}

impl Rules {
    /// With the limits and commands of `now`. The signals stay pinned, and no gate is switched off.
    pub fn reread(&self, now: &Rules) -> Rules {
        let gates = Gates {
            test_command: now.gates.test_command.clone().or_else(|| self.gates.test_command.clone()),
            timeout: now.gates.timeout,
            test_retries: now.gates.test_retries,
            test_report: now.gates.test_report.clone(),
            allow_failing: now.gates.allow_failing,
            on_tick: now.gates.on_tick,
            checks: now.gates.checks.clone(),
            review: ReviewRules {
                enabled: self.gates.review.enabled || now.gates.review.enabled,
                ..now.gates.review.clone()
            },
            ..self.gates.clone()
        };
        let test_command_is_detected = self.test_command_is_detected && now.gates.test_command.is_none();
        let subproject = self.subproject.clone();
        Rules { signals: self.signals.clone(), gates, test_command_is_detected, subproject, ..now.clone() }
    }
}

/// `None` is unlimited.
#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    pub max_iterations: Option<u32>,
    pub no_progress: Option<u32>,
    pub error_repeats: Option<u32>,
    pub cost_budget: Option<Money>,
    pub cost_per_iteration: Money,
    pub max_time: Option<Duration>,
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            max_iterations: Some(15),
            no_progress: Some(3),
            error_repeats: Some(2),
            cost_budget: None,
            cost_per_iteration: Money::from_micros(500_000),
            max_time: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Gates {
    /// `None` until one is configured or detected.
    pub test_command: Option<String>,
    /// The time that each command may take.
    pub timeout: Duration,
    pub test_retries: u32,
    pub git_clean: bool,
    pub tasks: bool,
    pub integrity: IntegrityMode,
    /// Globs of files that the integrity gate leaves alone.
    pub integrity_ignore: Vec<String>,
    pub proof: ProofMode,
    /// Tests that were red at the start do not fail the tests gate.
    pub allow_failing: bool,
    /// A loop checks the work after each iteration that finishes an item.
    pub on_tick: bool,
    /// A glob of the JUnit XML or TAP files that the test command writes.
    pub test_report: Option<String>,
    /// Further commands that must exit 0 on a claim.
    pub checks: Vec<String>,
    pub review: ReviewRules,
}

/// The `[review]` table. With neither an agent nor a command, the client that did the work reviews it.
#[derive(Clone, Debug, PartialEq)]
pub struct ReviewRules {
    pub enabled: bool,
    pub agent: Option<String>,
    pub command: Option<String>,
    pub model: Option<String>,
    pub max_rounds: usize,
    /// The time that each attempt may take.
    pub timeout: Duration,
}

impl Default for ReviewRules {
    fn default() -> Self {
        let timeout = Duration::from_secs(20 * 60);
        ReviewRules { enabled: false, agent: None, command: None, model: None, max_rounds: 3, timeout }
    }
}

impl Default for Gates {
    fn default() -> Self {
        Gates {
            test_command: None,
            timeout: Duration::from_secs(600),
            test_retries: 0,
            git_clean: true,
            tasks: true,
            integrity: IntegrityMode::Block,
            integrity_ignore: Vec::new(),
            proof: ProofMode::Block,
            allow_failing: false,
            on_tick: true,
            test_report: None,
            checks: Vec::new(),
            review: ReviewRules::default(),
        }
    }
}

/// The modes are in order of strictness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProofMode {
    Off,
    /// Findings and doubts are only reported.
    Warn,
    Block,
    /// Doubts are findings, and what could not be checked fails.
    Strict,
}

/// The modes are in order of strictness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum IntegrityMode {
    Off,
    Warn,
    Block,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Guardrail {
    pub command: String,
    pub fail_action: FailAction,
    pub hint: Option<String>,
}

/// Where a failed guardrail's report goes, relative to the next prompt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FailAction {
    #[default]
    Append,
    Prepend,
    Replace,
}

/// How often a failed agent process is tried again.
#[derive(Clone, Debug, PartialEq)]
pub struct Retry {
    pub max_retries: u32,
    pub backoff: Duration,
}

impl Default for Retry {
    fn default() -> Self {
        Retry { max_retries: 3, backoff: Duration::from_secs(30) }
    }
}
