//! Gemini CLI. This file starts it headless.

pub mod host;
mod stream;
pub mod transcript;

use self::stream::EventReader;
use super::command::CommandLine;
use super::failure::ClientWords;
use super::records::Records;
use super::tools::ToolNames;
use super::{Agent, AnswerSchema, FileOption, Launch, Reader, Setup};
use crate::cost::price::Overrides;

const CLIENT: ClientWords =
    ClientWords { name: "gemini", login: "Run `gemini` and log in, or set GEMINI_API_KEY." };
const TOOLS: ToolNames = ToolNames {
    shell: &["run_shell_command"],
    read: &[
        "read_file",
        "read_many_files",
        "list_directory",
        "glob",
        "grep_search",
        "web_fetch",
        "google_web_search",
    ],
    write: &["write_file", "replace"],
};

const MODEL: &[&str] = &["--model", "-m"];
const MODE: &[&str] = &["--approval-mode"];
const YOLO: &[&str] = &["--yolo", "-y"];
const OWN_RULES: &[&str] = &["--allowed-tools"];
const ADMIN_POLICY: &str = "--admin-policy";

/// An administrator's policy outranks the tools that the user's settings allow. Gemini's plan mode would not do:
/// with no one to ask, it approves its own plan and then edits.
const READ_ONLY_POLICY: &str = r#"
[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
"#;

pub struct Gemini;

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        CLIENT.name
    }

    fn launch(&self, setup: &Setup) -> Launch {
        let mut line = CommandLine::for_client(CLIENT.name, setup);
        let permissions = permit(&mut line);
        headless(line, setup, permissions)
    }

    fn launch_reviewer(&self, setup: &Setup, _: &AnswerSchema) -> anyhow::Result<Launch> {
        let mut line = CommandLine::for_client(CLIENT.name, setup);
        line.refuse_in_a_reviewer(&[MODE, YOLO, OWN_RULES, &[ADMIN_POLICY]].concat())?;
        line.or_add(MODE, Some("default"));
        line.push(&["--extensions", "none", "--allowed-mcp-server-names", "none"]);
        let policy = FileOption { option: ADMIN_POLICY, extension: ".toml", content: READ_ONLY_POLICY };
        Ok(Launch {
            file: Some(policy),
            ..headless(line, setup, "files may be read, and nothing else".into())
        })
    }

    fn reader(&self, _: Option<&str>, prices: &Overrides) -> Box<dyn Reader> {
        Box::new(EventReader::new(prices))
    }
}

/// Adds the approval mode that the user's flags leave open, and puts the result in words.
fn permit(line: &mut CommandLine) -> String {
    if !line.has(YOLO) && !line.has(OWN_RULES) {
        line.or_add(MODE, Some("yolo"));
    }
    match line.value(MODE) {
        Some(mode) if mode != "yolo" => format!("what the approval mode {mode} allows"),
        None if !line.has(YOLO) => "the tools that your flags name are allowed".into(),
        _ => "every tool and any shell command is allowed, except what your Gemini policies deny".into(),
    }
}

fn headless(mut line: CommandLine, setup: &Setup, permissions: String) -> Launch {
    line.or_add(MODEL, setup.model);
    // Without this, Gemini refuses a folder that it has not seen, such as a new worktree.
    line.or_add_switch("--skip-trust");
    line.insist_on(&["--output-format", "-o"], "stream-json");
    let model = line.value(MODEL);
    // This variable stands for the home folder, and not for the client's own.
    let records = line.client_folder("GEMINI_CLI_HOME", "", setup).map(|home| Records {
        folder: home.join(".gemini"),
        session: None,
        files: transcript::files,
        request: transcript::request,
        priced_as: CLIENT.name.into(),
    });
    Launch { model, records, ..line.into_launch(permissions) }
}

fn how_to_allow(tool: &str) -> String {
    format!(r#"allow {tool} in Gemini's policies, or add "--approval-mode=yolo" to agent.flags"#)
}
