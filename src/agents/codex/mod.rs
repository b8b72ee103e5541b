//! Codex. This file starts it through `codex exec --json`, and `host` describes it as a host of the hook.

pub mod host;
pub mod rollout;
mod sandbox;
mod thread;
mod trust;
mod turn_settings;

use std::path::PathBuf;

use self::sandbox::{Choice, Settings};
use self::thread::ThreadReader;
use super::command::CommandLine;
use super::failure::ClientWords;
use super::records::Records;
use super::{Agent, AnswerSchema, Launch, Reader, Setup};
use crate::cost::price::Overrides;
use crate::text;

const CLIENT: ClientWords =
    ClientWords { name: "codex", login: "Run `codex login`, or set your provider's API key." };

const EXEC: &[&str] = &["exec", "e"];
const MODEL: &[&str] = &["--model", "-m"];
const SANDBOX: &[&str] = &["--sandbox", "-s"];
const NO_SANDBOX: &[&str] = &["--dangerously-bypass-approvals-and-sandbox", "--yolo"];
const READ_ONLY: &str = "read-only";
const WORKSPACE: &str = "workspace-write";
const FULL_ACCESS: &str = "danger-full-access";
const NO_NETWORK: &str = " and has no network: it cannot fetch a dependency or open a port, unless Codex's settings \
    have sandbox_workspace_write.network_access = true";

pub struct Codex;

impl Agent for Codex {
    fn name(&self) -> &'static str {
        CLIENT.name
    }

    fn launch(&self, setup: &Setup) -> Launch {
        exec(setup, |line| permit(line, setup))
    }

    fn launch_reviewer(&self, setup: &Setup, schema: &AnswerSchema) -> anyhow::Result<Launch> {
        let given = CommandLine::for_client(CLIENT.name, setup);
        anyhow::ensure!(
            given.value(SANDBOX).is_none_or(|sandbox| sandbox == READ_ONLY)
                && !given.has(NO_SANDBOX)
                && !given.has(&["--full-auto", "--approve-for-me"]),
            "a reviewer may only read, so its command cannot widen the sandbox; set review.command to one that does not"
        );
        Ok(exec(setup, |line| {
            line.or_add(SANDBOX, Some(READ_ONLY));
            // A saved rule would let its command out of the sandbox.
            line.push(&["--ignore-rules", "--disable", "hooks", "-c", "project_doc_max_bytes=0"]);
            line.push(&["--output-schema", &schema.file.to_string_lossy()]);
            "any shell command is allowed, in a sandbox that can write nothing".into()
        }))
    }

    fn reader(&self, model: Option<&str>, prices: &Overrides) -> Box<dyn Reader> {
        Box::new(ThreadReader::new(model.unwrap_or(CLIENT.name), prices))
    }
}

/// `permit` adds what the process may do, and puts that in words.
fn exec(setup: &Setup, permit: impl FnOnce(&mut CommandLine) -> String) -> Launch {
    let mut line = CommandLine::for_client(CLIENT.name, setup);
    if !line.has(EXEC) {
        line.args.insert(0, "exec".into());
    }
    line.args.retain(|arg| arg != "-");
    let users = line.args.len();

    line.or_add_switch("--json");
    if setup.git_dirs.is_empty() {
        line.or_add_switch("--skip-git-repo-check");
    }
    line.or_add(MODEL, setup.model);
    let permissions = permit(&mut line);
    let model = line.value(MODEL);

    // The options of `exec` must come before a subcommand of the user's, such as `resume`.
    let after_exec = line.args.iter().position(|arg| EXEC.contains(&arg.as_str())).map_or(0, |at| at + 1);
    let added = line.args.split_off(users);
    line.args.splice(after_exec.min(users)..after_exec.min(users), added);
    if !line.has(&["-"]) {
        line.push(&["-"]);
    }
    let records = home(&line, setup).map(|folder| Records {
        folder,
        session: None,
        files: rollout::files,
        request: rollout::request,
        priced_as: model.clone().unwrap_or(CLIENT.name.into()),
    });
    Launch { model, records, ..line.into_launch(permissions) }
}

/// Adds the sandbox that the user's flags and settings leave open, and puts the result in words.
fn permit(line: &mut CommandLine, setup: &Setup) -> String {
    let settings = Settings::read(line, home(line, setup).as_deref(), setup);
    let mode = match (line.value(SANDBOX), settings.choice()) {
        _ if line.has(NO_SANDBOX) => FULL_ACCESS.to_owned(),
        (Some(mode), _) => mode,
        _ if line.has(&["--approve-for-me"]) => WORKSPACE.to_owned(),
        (None, Some(Choice::Profile(name))) => {
            return format!(
                "what the permissions `{}` of your Codex settings allow",
                text::one_line(&name, 60)
            );
        }
        (None, Some(Choice::Mode(mode))) => mode,
        (None, None) => {
            line.or_add(SANDBOX, Some(WORKSPACE));
            WORKSPACE.to_owned()
        }
    };
    match mode.as_str() {
        FULL_ACCESS => "any shell command is allowed, with no sandbox".into(),
        WORKSPACE => {
            // The sandbox keeps git's directories read-only, which would forbid a commit.
            for folder in setup.git_dirs {
                line.push(&["--add-dir", &folder.to_string_lossy()]);
            }
            let network = if settings.allows_network() { "" } else { NO_NETWORK };
            format!("any shell command is allowed, in a sandbox that can write to the project and its git directory{network}")
        }
        READ_ONLY => r#"the sandbox that you chose for Codex is read-only, so the agent can change nothing; "--sandbox=workspace-write" in agent.flags lets it"#.into(),
        mode => format!("what the sandbox {} allows", text::one_line(mode, 60)),
    }
}

fn home(line: &CommandLine, setup: &Setup) -> Option<PathBuf> {
    line.client_folder("CODEX_HOME", ".codex", setup)
}
