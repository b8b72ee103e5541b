//! Claude Code. This file starts it headless, and `host` describes it as a host of the hook.

pub mod host;
mod schema;
mod settings;
pub mod transcript;

use super::command::CommandLine;
use super::failure::ClientWords;
use super::stream_json::{Dialect, StreamReader};
use super::tools::ToolNames;
use super::{Agent, AnswerSchema, Launch, Reader, Setup};
use crate::cost::money::Money;
use crate::cost::price::Overrides;

const CLIENT: ClientWords =
    ClientWords { name: "claude", login: "Run `claude` and log in, or set ANTHROPIC_API_KEY." };
const TOOLS: ToolNames = ToolNames {
    shell: &["Bash", "PowerShell"],
    read: &["Read", "Grep", "Glob", "LS", "NotebookRead", "WebFetch", "WebSearch"],
    write: &["Write", "Edit", "MultiEdit", "NotebookEdit"],
};
const DIALECT: Dialect = Dialect { client: CLIENT, tools: &TOOLS, how_to_allow };

const SKIP_PERMISSIONS: &str = "--dangerously-skip-permissions";
const MODE: &[&str] = &["--permission-mode"];
const ALLOWED: &[&str] = &["--allowedTools", "--allowed-tools"];
const DISALLOWED: &[&str] = &["--disallowedTools", "--disallowed-tools"];
const MODEL: &[&str] = &["--model"];

/// Each of these can hold the process after its result, and then start another turn.
const TOOLS_THAT_LINGER: &str = "ScheduleWakeup,CronCreate,Monitor";
/// Current models have no task list without this variable.
const TASK_TOOLS: &str = "CLAUDE_CODE_ENABLE_TODO_TOOLS";
/// On Windows the main shell is PowerShell, and without Git there is no Bash.
pub(super) const SHELLS: &str = if cfg!(windows) { "Bash,PowerShell" } else { "Bash" };

pub struct Claude;

impl Agent for Claude {
    fn name(&self) -> &'static str {
        CLIENT.name
    }

    fn launch(&self, setup: &Setup) -> Launch {
        let mut line = CommandLine::for_client(CLIENT.name, setup);
        let mut permissions = permit(&mut line, setup);
        if line.has(DISALLOWED) || line.has(&["--tools"]) {
            permissions.push_str(", except the tools that your flags deny");
        }
        line.push(&["--disallowedTools", TOOLS_THAT_LINGER]);
        headless(line, setup, permissions)
            .with_env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")
            .with_env(TASK_TOOLS, "1")
    }

    /// No permission mode is read-only, so the reviewer gets no tool that writes.
    fn launch_reviewer(&self, setup: &Setup, schema: &AnswerSchema) -> anyhow::Result<Launch> {
        let mut line = CommandLine::for_client(CLIENT.name, setup);
        line.refuse_in_a_reviewer(&["--tools"])?;
        line.push(&["--safe-mode", "--setting-sources", "user", "--no-session-persistence"]);
        line.push(&["--tools", "Read,Grep,Glob", "--json-schema", schema.text]);
        Ok(headless(line, setup, "files may be read, and nothing else".into()))
    }

    fn reader(&self, model: Option<&str>, prices: &Overrides) -> Box<dyn Reader> {
        Box::new(StreamReader::new(&DIALECT, model, prices))
    }
}

fn headless(mut line: CommandLine, setup: &Setup, permissions: String) -> Launch {
    line.or_add(MODEL, setup.model);
    line.or_add(&["--max-turns"], setup.max_turns.filter(|turns| *turns > 0));
    // The client refuses a budget of zero.
    line.or_add(
        &["--max-budget-usd"],
        setup.budget_left.map(|left| left.max(Money::from_micros(1)).dollars()),
    );
    // These come last, so that they win: no other format can be read. Partial messages carry the output tokens.
    line.push(&["-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"]);
    Launch { model: line.value(MODEL), ..line.into_launch(permissions) }
}

/// Adds the permissions that the user's flags leave open, and puts the result in words.
fn permit(line: &mut CommandLine, setup: &Setup) -> String {
    let mode = line.value(MODE);
    if setup.skip_permissions && !setup.is_root && mode.is_none() && !line.has(&[SKIP_PERMISSIONS]) {
        line.push(&[SKIP_PERMISSIONS]);
    }
    if line.has(&[SKIP_PERMISSIONS]) || mode.as_deref() == Some("bypassPermissions") {
        return "permission checks are off: every tool and any shell command is allowed".into();
    }
    if let Some(mode) = mode.filter(|mode| mode != "acceptEdits") {
        return format!("what the permission mode {mode} allows");
    }
    line.or_add(MODE, Some("acceptEdits"));
    if line.has(ALLOWED) {
        return "edits in the project are allowed, and so are the tools that your flags name".into();
    }
    if setup.skip_permissions && setup.is_root {
        line.or_add(ALLOWED, Some(format!("{SHELLS},Read,Edit,Write,WebFetch,WebSearch")));
        return "any shell command is allowed, and so are edits and the web (as root, checks cannot be skipped)".into();
    }
    line.or_add(ALLOWED, Some(SHELLS));
    "any shell command is allowed, and so are edits in the project".into()
}

/// A list in the user's flags replaces the default one, so it has to keep the shell.
fn how_to_allow(tool: &str) -> String {
    let tools = if SHELLS.split(',').any(|shell| shell == tool) {
        SHELLS.to_owned()
    } else {
        format!("{SHELLS},{tool}")
    };
    format!(
        r#"add "--allowedTools={tools}" to agent.flags, and check the deny rules in .claude/settings.json"#
    )
}
