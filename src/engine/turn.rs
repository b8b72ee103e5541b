//! The facts that a decision is made from.

use std::collections::BTreeMap;

use crate::agents::attempt::BackgroundTask;
use crate::agents::attempt::{Failure, Tokens};
use crate::gates::result::{Gate, GateResult};
use crate::plan::tasks::Task;
use crate::signals::DetectedSignals;

/// What happened.
#[derive(Clone, Debug)]
pub enum Trigger {
    /// The agent finished a turn.
    Stop(Box<Turn>),
    /// The agent is about to make another model request.
    MidTurn {
        /// Whether a word from ralph would reach the main agent.
        listening: bool,
    },
    /// A first turn is about to start, which a spent limit or a plan with nothing to build makes pointless.
    BeforeFirstTurn,
    /// The agent's process failed.
    Failure(Failure),
    Cancel(String),
    Pause(String),
    /// The owner went away, in the way described.
    OwnerGone(String),
}

#[derive(Clone, Debug, Default)]
pub struct Turn {
    /// Its iteration, once it has been counted.
    pub number: Option<u32>,
    pub message: String,
    pub reading: DetectedSignals,
    /// No cost could be read for it, so the flat rate applies.
    pub unmetered: bool,
    pub tokens: Option<Tokens>,
    pub own_tasks: Vec<Task>,
    /// The agent's last shell command and its output, if it failed.
    pub failed_command: Option<String>,
    pub background: Vec<BackgroundTask>,
    /// The files that a pull could not merge.
    pub conflicts: Vec<String>,
    /// The user asked to pause after this turn.
    pub pause: bool,
}

/// A look at the project that a decision asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// The content and the plan: quick.
    ProjectState,
    Gate(Gate),
}

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub survey: Option<ProjectState>,
    pub gates: BTreeMap<Gate, GateResult>,
    /// The content after ralph's own commands ran. What they changed is not the next turn's progress.
    pub settled_content: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct ProjectState {
    /// Equal for equal project content, whether it is committed or not.
    pub content: String,
    pub plan: Plan,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Plan {
    #[default]
    None,
    Checklist(Vec<Task>),
    Specs(Vec<Task>),
    /// It is configured and has never been readable, for this reason.
    Missing(String),
    /// The run had it and it is gone, in this way.
    Lost(String),
}

impl Plan {
    pub fn items(&self) -> &[Task] {
        match self {
            Plan::Checklist(items) | Plan::Specs(items) => items,
            Plan::None | Plan::Missing(_) | Plan::Lost(_) => &[],
        }
    }

    /// The plan's items, then the agent's own.
    pub fn with(&self, own_tasks: &[Task]) -> Vec<Task> {
        [self.items(), own_tasks].concat()
    }

    pub fn gate(&self, own_tasks: &[Task]) -> GateResult {
        match self {
            Plan::Missing(why) | Plan::Lost(why) => Gate::Tasks.unreadable(why),
            _ => GateResult::of_tasks(&self.with(own_tasks)),
        }
    }
}

impl Evidence {
    pub fn holds(&self, probe: Probe) -> bool {
        match probe {
            Probe::ProjectState => self.survey.is_some(),
            Probe::Gate(gate) => self.gates.contains_key(&gate),
        }
    }
}
