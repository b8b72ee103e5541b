//! A hand-made transcript of session "a", and the events that name it.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use crate::support::{Answer, Project};

pub struct Transcript<'a> {
    project: &'a Project,
    pub path: PathBuf,
    pub prompt_id: &'static str,
    pub model: &'static str,
    rows: u32,
}

impl Transcript<'_> {
    pub fn of(project: &Project) -> Transcript<'_> {
        let path = project.folder.join("a.jsonl");
        fs::write(&path, "").unwrap();
        Transcript { project, path, prompt_id: "first", model: "claude-opus-5-6", rows: 0 }
    }

    pub fn event(&self, name: &str, mut fields: Value) -> Answer {
        fields["hook_event_name"] = name.into();
        fields["transcript_path"] = json!(self.path);
        fields["prompt_id"] = self.prompt_id.into();
        self.project.hook(&[], fields)
    }

    pub fn prompt(&self, prompt: &str) -> Answer {
        self.event("UserPromptSubmit", json!({"prompt": prompt}))
    }

    /// Records a prompt that no hook saw.
    pub fn typed(&self, prompt: &str, minutes_ago: i64) {
        let at = Utc::now() - TimeDelta::minutes(minutes_ago);
        append(&self.path, json!({"type": "user", "timestamp": at, "message": {"content": prompt}}));
    }

    pub fn say(&mut self, text: &str, cents: u32) {
        self.reply(&self.path.clone(), json!({"type": "text", "text": text}), cents);
    }

    pub fn stop(&mut self, text: &str, cents: u32) -> Answer {
        self.say(text, cents);
        self.event("Stop", json!({"last_assistant_message": text}))
    }

    /// One request that calls a tool, by the main agent or a subagent, and the batch that follows.
    pub fn batch(&mut self, subagent: Option<&str>, cents: u32) -> Answer {
        let file = subagent.map(|id| self.project.folder.join(format!("a/subagents/agent-{id}.jsonl")));
        let id = self.call(&file.unwrap_or(self.path.clone()), "Read", json!({}), cents);
        let calls = json!([{"tool_name": "Read", "tool_input": {}, "tool_use_id": id}]);
        self.event("PostToolBatch", json!({"agent_id": subagent, "tool_calls": calls}))
    }

    /// A tool call and its result. A result that is a string is an error.
    pub fn tool(&mut self, name: &str, input: Value, result: Value) {
        let id = self.call(&self.path.clone(), name, input, 0);
        let content = result.as_str().unwrap_or("ok");
        let block = json!({"type": "tool_result", "tool_use_id": id, "content": content, "is_error": result.is_string()});
        append(&self.path, json!({"type": "user", "message": {"content": [block]}, "toolUseResult": result}));
    }

    fn call(&mut self, file: &Path, name: &str, input: Value, cents: u32) -> String {
        let id = format!("toolu_{}", self.rows);
        self.reply(file, json!({"type": "tool_use", "id": id, "name": name, "input": input}), cents);
        id
    }

    /// Like the client, it repeats the usage with each block. Output costs $20 a million tokens.
    fn reply(&mut self, file: &Path, block: Value, cents: u32) {
        self.rows += 1;
        for block in [json!({"type": "thinking", "thinking": "hm"}), block] {
            let (id, usage) = (format!("msg_{}", self.rows), json!({"output_tokens": cents * 500}));
            let message = json!({"id": id, "model": self.model, "content": [block], "usage": usage});
            append(file, json!({"type": "assistant", "timestamp": Utc::now(), "message": message}));
        }
    }
}

fn append(file: &Path, row: Value) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    writeln!(OpenOptions::new().append(true).create(true).open(file).unwrap(), "{row}").unwrap();
}
