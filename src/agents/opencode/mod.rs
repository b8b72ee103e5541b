//! OpenCode. This file starts it through `opencode run`. It has no stop hook, so it is no host.

mod stream;

use serde_json::{Map, Value, json};

use self::stream::EventReader;
use super::command::CommandLine;
use super::failure::ClientWords;
use super::tools::ToolNames;
use super::{Agent, AnswerSchema, Launch, Reader, Setup};
use crate::cost::price::Overrides;

const CLIENT: ClientWords =
    ClientWords { name: "opencode", login: "Run `opencode auth login`, or set your provider's API key." };
const TOOLS: ToolNames = ToolNames {
    shell: &["bash"],
    read: &["read", "grep", "glob", "list", "webfetch", "websearch"],
    write: &["write", "edit", "apply_patch"],
};
const SUBAGENT_TOOL: &str = "task";

const MODEL: &[&str] = &["--model", "-m"];
const AUTO: &str = "--auto";
/// Both variables hold a JSON object that is laid over the user's settings.
const PERMISSION: &str = "OPENCODE_PERMISSION";
const SETTINGS: &str = "OPENCODE_CONFIG_CONTENT";
const REVIEWER: &str = "ralph-review";

pub struct OpenCode;

impl Agent for OpenCode {
    fn name(&self) -> &'static str {
        CLIENT.name
    }

    fn launch(&self, setup: &Setup) -> Launch {
        let mut line = CommandLine::for_client(CLIENT.name, setup);
        let asks = line.has(&["--no-auto"]) || line.value(&[AUTO]).as_deref() == Some("false");
        let mut permissions = if asks {
            "what your OpenCode settings allow without asking".to_owned()
        } else {
            line.or_add_switch(AUTO);
            "every tool and any shell command is allowed, except what your OpenCode settings deny".to_owned()
        };
        let mut rules = object_in(PERMISSION, setup);
        if setup.budget_left.is_none() || rules.contains_key(SUBAGENT_TOOL) {
            return run(line, setup, permissions);
        }
        rules.insert(SUBAGENT_TOOL.into(), "deny".into());
        permissions.push_str(
            "; subagents are off, since OpenCode leaves their cost out and the budget would not hold",
        );
        run(line, setup, permissions).with_env(PERMISSION, Value::Object(rules).to_string())
    }

    /// An agent's own permissions outrank those of the user's settings.
    fn launch_reviewer(&self, setup: &Setup, _: &AnswerSchema) -> anyhow::Result<Launch> {
        let mut line = CommandLine::for_client(CLIENT.name, setup);
        line.refuse_in_a_reviewer(&["--agent", "--attach"])?;
        line.push(&["--agent", REVIEWER]);
        line.or_add_switch("--pure");
        let permission = json!({"*": "deny", "read": "allow", "grep": "allow", "glob": "allow"});
        let mut settings = object_in(SETTINGS, setup);
        settings.insert("agent".into(), json!({REVIEWER: {"mode": "primary", "permission": permission}}));
        Ok(run(line, setup, "files may be read, and nothing else".into())
            .with_env(SETTINGS, Value::Object(settings).to_string())
            .with_env("OPENCODE_DISABLE_PROJECT_CONFIG", "1"))
    }

    fn reader(&self, model: Option<&str>, prices: &Overrides) -> Box<dyn Reader> {
        Box::new(EventReader::new(model.unwrap_or(CLIENT.name), prices))
    }
}

fn run(mut line: CommandLine, setup: &Setup, permissions: String) -> Launch {
    if !line.has(&["run"]) {
        line.args.insert(0, "run".into());
    }
    line.or_add(MODEL, setup.model);
    // Without a title, OpenCode pays a model for one and leaves that out of its stream.
    line.or_add(&["--title"], Some("ralph"));
    line.insist_on(&["--format"], "json");
    Launch { model: line.value(MODEL), ..line.into_launch(permissions) }
}

/// What the user has put in this variable, so that ralph adds to it.
fn object_in(variable: &str, setup: &Setup) -> Map<String, Value> {
    (setup.variable)(variable).and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
}

fn how_to_allow(tool: &str) -> String {
    format!("allow {tool} under `permission` in opencode.json")
}
