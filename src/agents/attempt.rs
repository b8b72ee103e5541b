//! What an agent process did and how it ended, in no vendor's terms.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use crate::cost::money::Money;
use crate::cost::price::{Charge, Usage};
use crate::cost::spend::Spend;
use crate::plan::tasks::Task;

/// Something to show while the agent works. Its text holds no escape codes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Activity {
    Text {
        text: String,
    },
    ToolCall {
        id: String,
        name: String,
        kind: ToolKind,
        /// The key input, on one line.
        input: String,
    },
    ToolResult {
        id: String,
        exit_code: Option<i32>,
        failed: bool,
    },
    Denied {
        tool: String,
        fix: String,
    },
    Warning {
        text: String,
    },
    Error {
        text: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolKind {
    Read,
    Write,
    Shell,
    Other,
}

/// One agent process, from its start to its end.
#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    /// The final message, or why there is none.
    pub outcome: Result<String, Failure>,
    /// Messages that would have been final, had a hook or a background task not sent the agent back. Oldest first.
    pub earlier_answers: Vec<String>,
    pub reported_cost: Option<Money>,
    /// As much of the reported cost as the client put down to a model.
    pub reported_by_model: BTreeMap<String, Money>,
    /// The whole cost, metered, when the client's own figure is missing or not to be trusted.
    pub charges: Vec<Charge>,
    pub tokens: Option<Tokens>,
    /// The agent's own task list.
    pub tasks: Vec<Task>,
    /// The command and its output, if the last shell command failed.
    pub last_failed_command: Option<String>,
}

impl Attempt {
    /// What the attempt is known to have cost.
    pub fn spend(&self) -> Spend {
        let mut spend = Spend {
            reported: self.reported_cost.unwrap_or_default(),
            reported_by_model: self.reported_by_model.clone(),
            ..Spend::default()
        };
        spend.meter(&self.charges);
        spend
    }

    /// An attempt of which only the outcome is known.
    pub fn that_ended(outcome: Result<String, Failure>) -> Attempt {
        Attempt {
            outcome,
            earlier_answers: Vec::new(),
            reported_cost: None,
            reported_by_model: BTreeMap::new(),
            charges: Vec::new(),
            tokens: None,
            tasks: Vec::new(),
            last_failed_command: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(default)]
pub struct Tokens {
    /// The input includes cached tokens.
    pub input: u64,
    pub output: u64,
}

impl Tokens {
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }

    pub fn add(&mut self, usage: &Usage) {
        self.input = self.input.saturating_add(usage.prompt_tokens());
        self.output = self.output.saturating_add(usage.output);
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: FailureKind,
    /// The cause, and what to do.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// Another try may work.
    Transient,
    /// Only the user can fix it.
    Fatal,
    UsageLimit {
        resets_in: Option<Duration>,
    },
    /// The client stopped at the budget that it was given.
    BudgetReached,
}

/// Work that the agent left running when its turn ended.
#[derive(Clone, Debug, PartialEq)]
pub struct BackgroundTask {
    pub id: String,
    /// The task may be a server, a monitor or the like, which never wakes the agent.
    pub may_never_end: bool,
    pub description: String,
}
