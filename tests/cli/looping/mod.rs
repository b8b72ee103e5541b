//! The headless loop, with shell scripts for agents.

mod both_drivers;
mod commands;
mod guardrails;
#[cfg(target_os = "linux")]
mod memory;
mod night;
mod plans;
mod regent;
mod resume;
pub mod source_control;
mod specs;
mod stopping;
mod view;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use assert_cmd::assert::Assert;
use serde_json::Value;

use crate::support::{Project, stdout_of};

pub const SAY_DONE: &str = "echo RALPH_COMPLETE";
/// Makes progress in any turn.
pub const STEP: &str = "echo $n > step.txt && git add -A && git commit -qm step";

impl Project {
    /// Makes a program of these shell lines, one for each call and the last for ever. `$n` is the call's
    /// number, from 1. Returns its path.
    pub fn scripted(&self, name: &str, turns: &[&str]) -> String {
        let folder = self.folder.display();
        let (last, earlier) = turns.split_last().unwrap();
        let cases: String =
            (1..).zip(earlier).map(|(number, turn)| format!("{number}) {turn}\n;;\n")).collect();
        let script = format!(
            "#!/bin/sh\necho >> '{folder}/calls'\nn=$(($(wc -l < '{folder}/calls')))\ncat > \"{folder}/prompt-$n\"\n\
             printf '%s\\n' \"$@\" > \"{folder}/arguments-$n\"\ncase $n in\n{cases}*) {last}\n;;\nesac\n"
        );
        let path = self.folder.join(name);
        // Written by a shell, since a file that this process has open for writing cannot be run.
        fs::write(path.with_extension("text"), script).unwrap();
        self.sh(&format!("cp '{0}.text' '{0}'", path.display()));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path.display().to_string()
    }

    /// Configures the turns as the agent, with `settings` as the rest of ralph.toml.
    pub fn agent(&self, turns: &[&str], settings: &str) {
        self.configure_agent(&self.scripted("agent", turns), settings);
    }

    pub fn configure_agent(&self, program: &str, settings: &str) {
        self.write("ralph.toml", format!("agent.command = \"{program}\"\n{settings}\n"));
        self.sh("if [ -e .git ]; then git add ralph.toml && git commit -qm settings ralph.toml; fi");
    }

    pub fn calls(&self) -> usize {
        fs::read_to_string(self.folder.join("calls")).map_or(0, |calls| calls.lines().count())
    }

    /// What the agent was given in its call of this number.
    pub fn told(&self, call: usize) -> String {
        fs::read_to_string(self.folder.join(format!("prompt-{call}"))).unwrap()
    }
}

pub fn events(ended: &Assert) -> Vec<Value> {
    stdout_of(ended).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A shell line that prints one of Claude Code's `result` events.
pub fn claude_result(text: &str, dollars: f64) -> String {
    format!(
        r#"echo '{{"type":"result","subtype":"success","is_error":false,"result":"{text}","total_cost_usd":{dollars}}}'"#
    )
}
