//! Describes a tool call for the user, whatever the client calls the tool.

use serde_json::Value;

use super::attempt::{Activity, ToolKind};
use crate::text;

/// The most that is shown of a call's input, id or name.
pub const INPUT_CHARS: usize = 200;

/// The inputs that say most about a call, best first.
const KEY_INPUTS: &[&str] = &[
    "command",
    "cmd",
    "file_path",
    "filePath",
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

/// What one client calls its tools of each kind. Any other tool is of the kind `Other`.
pub struct ToolNames {
    pub shell: &'static [&'static str],
    pub read: &'static [&'static str],
    pub write: &'static [&'static str],
}

impl ToolNames {
    /// The kind of tool, and the call's key input on one line.
    pub fn describe(&self, name: &str, input: &Value) -> (ToolKind, String) {
        (self.kind_of(name), text::one_line(&key_input(input), INPUT_CHARS))
    }

    pub fn call(&self, id: &str, name: &str, input: &Value) -> Activity {
        let (kind, input) = self.describe(name, input);
        let (id, name) = (text::one_line(id, INPUT_CHARS), text::one_line(name, INPUT_CHARS));
        Activity::ToolCall { id, name, kind, input }
    }

    fn kind_of(&self, name: &str) -> ToolKind {
        if self.shell.contains(&name) {
            ToolKind::Shell
        } else if self.read.contains(&name) {
            ToolKind::Read
        } else if self.write.contains(&name) {
            ToolKind::Write
        } else {
            ToolKind::Other
        }
    }
}

fn key_input(input: &Value) -> String {
    if let Some(todos) = input["todos"].as_array() {
        return text::count(todos.len(), "task");
    }
    if let (Some(id), Some(status)) = (input["taskId"].as_str(), input["status"].as_str()) {
        return format!("#{id} {status}");
    }
    let known = KEY_INPUTS.iter().find_map(|key| input[key].as_str());
    let any_text = known.or_else(|| input.as_object()?.values().find_map(Value::as_str));
    text::head(any_text.unwrap_or_default(), INPUT_CHARS * 10)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::agents::host::Host;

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
            assert_eq!(Host::Claude.row().tools.describe(name, &input), (kind, line.to_owned()));
        }
    }
}
