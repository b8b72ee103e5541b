//! `ralph hook`, called as the client calls it.

mod bad_input;
mod breakers;
mod budget;
mod chat;
mod codex;
mod content;
mod dirty_files;
mod frozen_format;
mod gates;
mod hosts;
mod kills;
mod limits;
mod ownership;
mod plugin;
mod registration;
mod requests;
mod resume;
mod status;
mod steering;
mod store;
mod tasks;
pub mod transcript;
mod v1;
mod waiting;
mod worktrees;

use predicates::str::contains;
use serde_json::{Value, json};

use crate::support::{Answer, CLAIM, COMMIT, Project, assert_text};

const ON_REQUEST: &[&str] = &["--on-request"];
const STATE: &str = ".ralph-v2-state.json";
const CONTEXT: &str = "/hookSpecificOutput/additionalContext";
/// A test command that says where it is, outside the project, and then hangs.
const HANG: &str = "sleep 300 & echo $! > ../pid; wait";

impl Project {
    /// Starts a run as a user does, and returns what ralph announces.
    #[track_caller]
    pub fn request(&self, task: &str) -> String {
        let answer = self.prompt(&format!("/ralph {task}"));
        assert_text(answer.text(CONTEXT), contains("supervising"));
        answer.message().to_owned()
    }

    /// An event through the hook as `ralph init` registers it.
    fn event(&self, name: &str, mut fields: Value) -> Answer {
        fields["hook_event_name"] = name.into();
        self.hook(ON_REQUEST, fields)
    }

    fn prompt_from(&self, session: &str, prompt: &str) -> Answer {
        self.event("UserPromptSubmit", json!({"session_id": session, "prompt": prompt}))
    }

    fn stop_from(&self, session: &str, message: &str) -> Answer {
        self.hook(&[], json!({"session_id": session, "last_assistant_message": message}))
    }

    /// A turn that commits something new.
    fn work(&self, message: &str) -> Answer {
        self.sh(&format!("echo more >> work.txt && {COMMIT}"));
        self.stop(message)
    }

    pub fn claim(&self) -> Answer {
        self.stop(CLAIM)
    }

    fn status_json(&self) -> Value {
        serde_json::from_str(&self.output_of("ralph status --json")).unwrap()
    }

    #[track_caller]
    fn assert_at(&self, status: &str, iteration: u64) {
        let state = self.state();
        let found = (state["status"].as_str().unwrap(), state["iteration"].as_u64().unwrap());
        assert_eq!(found, (status, iteration), "{}", state["reason"]);
    }
}

impl Answer {
    /// Why no further model request is made.
    #[track_caller]
    fn halt(&self) -> &str {
        assert_eq!(self.0["continue"], false, "{}", self.0);
        self.text("/stopReason")
    }

    /// The message of an answer that holds nothing else, and so lets the agent stop.
    #[track_caller]
    fn farewell(&self) -> &str {
        assert_eq!(self.0.as_object().map(|keys| keys.len()), Some(1), "{}", self.0);
        self.message()
    }
}

fn with(mut project: Project, variables: &[(&str, &str)]) -> Project {
    for (name, value) in variables {
        project.set(name, value);
    }
    project
}
