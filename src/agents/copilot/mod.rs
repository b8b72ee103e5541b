//! GitHub Copilot CLI. This file starts it headless.

mod background;
pub mod host;
mod stream;
pub mod transcript;

use std::hash::{BuildHasher, RandomState};

use serde_json::Value;

use self::stream::EventReader;
use super::command::CommandLine;
use super::failure::ClientWords;
use super::records::Records;
use super::tools::ToolNames;
use super::{Agent, AnswerSchema, Launch, Reader, Setup};
use crate::cost::price::Overrides;
use crate::text;

const CLIENT: ClientWords = ClientWords {
    name: "copilot",
    login: "Run `copilot login`, or set COPILOT_GITHUB_TOKEN or your provider's key.",
};
const TOOLS: ToolNames = ToolNames {
    shell: &["bash", "powershell"],
    read: &["view", "grep", "rg", "glob", "web_fetch"],
    write: &["create", "edit", "apply_patch"],
};

const MODEL: &[&str] = &["--model"];
const SESSION: &[&str] = &["--session-id"];
const RESUME: &[&str] = &["--resume", "-r", "--continue", "--connect"];
const AVAILABLE: &str = "--available-tools";
const ALL_TOOLS: &[&str] = &["--allow-all-tools", "--allow-all", "--yolo"];
const OWN_RULES: &[&str] = &["--allow-tool", "--assisted-approval", "--plan"];
const NARROWING: &[&str] = &["--deny-tool", "--deny-url", "--excluded-tools", AVAILABLE];

pub struct Copilot;

impl Agent for Copilot {
    fn name(&self) -> &'static str {
        CLIENT.name
    }

    fn launch(&self, setup: &Setup) -> Launch {
        let mut line = CommandLine::for_client(CLIENT.name, setup);
        let mut permissions = permit(&mut line).to_owned();
        if line.has(NARROWING) {
            permissions.push_str(", except what your flags deny");
        }
        headless(line, setup, permissions)
    }

    fn launch_reviewer(&self, setup: &Setup, _: &AnswerSchema) -> anyhow::Result<Launch> {
        let mut line = CommandLine::for_client(CLIENT.name, setup);
        line.refuse_in_a_reviewer(&[AVAILABLE, "--trust-folder"])?;
        line.push(&[
            "--available-tools=view,grep,rg,glob",
            "--no-custom-instructions",
            "--disable-builtin-mcps",
        ]);
        let launch = headless(line, setup, "files may be read, and nothing else".into());
        // With `true`, Copilot would trust the folder and run the hooks in `.github`.
        Ok(launch.with_env("COPILOT_ALLOW_ALL", "false"))
    }

    fn reader(&self, _: Option<&str>, _: &Overrides) -> Box<dyn Reader> {
        Box::<EventReader>::default()
    }
}

/// Adds the permissions that the user's flags leave open, and puts the result in words.
fn permit(line: &mut CommandLine) -> &'static str {
    if line.has(ALL_TOOLS) {
        return "every tool and any shell command is allowed, on the paths and addresses that your flags allow";
    }
    if line.has(OWN_RULES) || line.value(&["--mode"]).as_deref() == Some("plan") {
        return "the tools that your flags name are allowed";
    }
    line.push(&["--allow-all-tools"]);
    // Copilot refuses a shell command that names a path outside the project, or an address.
    let keeps_paths = line.has(&["--add-dir", "--disallow-temp-dir"]);
    let keeps_addresses = line.has(&["--allow-url"]);
    for (is_kept, flag) in [(keeps_paths, "--allow-all-paths"), (keeps_addresses, "--allow-all-urls")] {
        if !is_kept {
            line.or_add_switch(flag);
        }
    }
    if keeps_paths || keeps_addresses {
        "every tool and any shell command is allowed, on the paths and addresses that your flags allow"
    } else {
        "every tool and any shell command is allowed"
    }
}

fn headless(mut line: CommandLine, setup: &Setup, permissions: String) -> Launch {
    line.or_add(MODEL, setup.model);
    // The stream names the session only at its end, which is too late to hold a budget.
    if !line.has(RESUME) {
        line.or_add(SESSION, Some(new_session_id()));
    }
    line.or_add_switch("--no-ask-user");
    line.insist_on(&["--output-format"], "json");
    let model = line.value(MODEL);
    let records = line.client_folder("COPILOT_HOME", ".copilot", setup).map(|folder| Records {
        folder,
        session: line.value(SESSION),
        files: transcript::files,
        request: transcript::request,
        priced_as: CLIENT.name.into(),
    });
    Launch { model, records, ..line.into_launch(permissions) }
}

/// A random UUID. Each `RandomState` has keys of its own, from the system's source of randomness.
fn new_session_id() -> String {
    let hex = text::hex(&[0, 1].map(|half| RandomState::new().hash_one(half).to_le_bytes()).concat());
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}

fn how_to_allow(tool: &str) -> String {
    format!("allow {tool} with --allow-tool in agent.flags, or take out the flag that denies it")
}

/// In autopilot, the agent ends its turn by calling a tool with its last words.
fn closing_summary(tool_requests: &[Value]) -> Option<&str> {
    tool_requests.iter().find(|request| request["name"] == "task_complete")?["arguments"]["summary"].as_str()
}

fn words_of_reply(content: &str, tool_requests: &[Value]) -> String {
    closing_summary(tool_requests).map_or(content.to_owned(), |summary| format!("{content}\n\n{summary}"))
}
