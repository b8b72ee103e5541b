//! An item of a plan or of the agent's own list.

use serde::Serialize;

/// One piece of work that a run owes, whichever list or plan format it was read from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Task {
    pub title: String,
    pub state: TaskState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    Open,
    InProgress,
    Done,
    /// Only a spec table can mark a task as blocked.
    Blocked,
}

impl Task {
    pub fn new(title: impl Into<String>, state: TaskState) -> Self {
        Task { title: title.into(), state }
    }

    pub fn is_done(&self) -> bool {
        self.state == TaskState::Done
    }
}

/// The task in progress, else the first that is open.
pub fn next(tasks: &[Task]) -> Option<&Task> {
    let first = |state| tasks.iter().find(|task| task.state == state);
    first(TaskState::InProgress).or_else(|| first(TaskState::Open))
}

/// An acceptance criterion, with the titles of the tasks that serve it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Criterion {
    pub number: u32,
    pub text: String,
    pub tasks: Vec<String>,
}

impl Criterion {
    pub fn id(&self) -> String {
        format!("AC{}", self.number)
    }
}
