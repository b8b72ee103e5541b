//! What an agent process did and how it ended, in no vendor's terms.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cost::money::Money;
use crate::cost::price::{Charge, Usage};
use crate::plan::tasks::Task;
use crate::text;

/// Something to show while the agent works. Its text holds no escape codes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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
    pub reported_cost: Option<Money>,
    /// As much of that as the client put down to a model.
    pub reported_by_model: BTreeMap<String, Money>,
    /// The whole cost, metered, when the client's own figure is missing or not to be trusted.
    pub charges: Vec<Charge>,
    pub tokens: Option<Tokens>,
    /// The agent's own list.
    pub tasks: Vec<Task>,
    /// The command and its output, if the last shell command failed.
    pub last_failed_command: Option<String>,
}

impl Attempt {
    /// One of which nothing else is known.
    pub fn that_ended(outcome: Result<String, Failure>) -> Attempt {
        Attempt {
            outcome,
            reported_cost: None,
            reported_by_model: BTreeMap::new(),
            charges: Vec::new(),
            tokens: None,
            tasks: Vec::new(),
            last_failed_command: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    /// Cached tokens included.
    pub input: u64,
    pub output: u64,
}

impl Tokens {
    pub fn add(&mut self, usage: &Usage) {
        self.input = self.input.saturating_add(usage.prompt_tokens());
        self.output = self.output.saturating_add(usage.output);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// The cause, and what to do.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// Another try may work.
    Transient,
    /// Only the user can mend it.
    Fatal,
    UsageLimit {
        resets_in: Option<Duration>,
    },
    /// The client stopped at the budget that it was given.
    BudgetReached,
}

pub const INPUT_CHARS: usize = 200;

/// The inputs that say most about a call, best first.
const KEY_INPUTS: &[&str] = &[
    "command",
    "cmd",
    "file_path",
    "notebook_path",
    "pattern",
    "filePattern",
    "path",
    "url",
    "query",
    "subject",
    "description",
    "skill",
    "prompt",
];

/// The kind of tool, and the call's key input on one line. Amp's tools are known too.
pub fn describe_tool(name: &str, input: &Value) -> (ToolKind, String) {
    let kind = match name {
        "Bash" | "PowerShell" => ToolKind::Shell,
        "Read" | "Grep" | "Glob" | "LS" | "NotebookRead" | "WebFetch" | "WebSearch" | "glob" => {
            ToolKind::Read
        }
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" | "create_file" | "edit_file" => ToolKind::Write,
        _ => ToolKind::Other,
    };
    let field = |key: &&str| input.get(key)?.as_str();
    let summary = if let Some(todos) = input.get("todos").and_then(Value::as_array) {
        text::count(todos.len(), "task")
    } else if let (Some(id), Some(status)) = (field(&"taskId"), field(&"status")) {
        format!("#{id} {status}")
    } else {
        let any_text = || input.as_object()?.values().find_map(Value::as_str);
        text::head(KEY_INPUTS.iter().find_map(field).or_else(any_text).unwrap_or_default(), INPUT_CHARS * 10)
    };
    (kind, text::one_line(&summary, INPUT_CHARS))
}

#[derive(Clone, Debug, PartialEq)]
pub struct BackgroundTask {
    pub id: String,
    /// A shell task may be a server that never ends.
    pub is_shell: bool,
    pub description: String,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_call_is_described_by_its_key_input() {
        for (name, input, kind, line) in [
            (
                "Bash",
                json!({"description": "d", "command": "make\n\u{1b}[31mtest"}),
                ToolKind::Shell,
                "make test",
            ),
            ("Write", json!({"content": "c", "file_path": "a.rs"}), ToolKind::Write, "a.rs"),
            ("Grep", json!({"path": "src", "pattern": "fn main"}), ToolKind::Read, "fn main"),
            ("TodoWrite", json!({"todos": [{}, {}]}), ToolKind::Other, "2 tasks"),
            ("TaskUpdate", json!({"taskId": "1", "status": "completed"}), ToolKind::Other, "#1 completed"),
            ("mcp__db__ask", json!({"limit": 1, "sql": "select 1"}), ToolKind::Other, "select 1"),
            ("Odd", json!(null), ToolKind::Other, ""),
        ] {
            assert_eq!(describe_tool(name, &input), (kind, line.to_owned()));
        }
    }
}
