//! Plays the client: runs the registered commands on a made-up request and stop in a scratch repository.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::hook_setup::HookSetup;
use crate::agents::hook::HookEvent;
use crate::agents::hook_settings::files::Registration;
use crate::agents::hook_settings::{self, HookCommand, HookMode};
use crate::cli::checklist::Item;
use crate::engine::supervisor::Supervisor;
use crate::git::project::Project;
use crate::git::{Git, LOCATION_VARIABLES};
use crate::os::process::{Control, Exit, Job, JobEvent, Output};
use crate::{config, text};

const DEADLINE: Duration = Duration::from_secs(30);
/// Claude Code discards the answer of a hook whose output stays open this long after its exit.
const LINGER: Duration = Duration::from_millis(500);
/// Runs `$1`, writes its exit code to `$2`, and ends only when nothing holds its stdout or stderr.
const UNTIL_OUTPUT_CLOSES: &str =
    r#"{ { sh -c "$1" 3>&-; echo $? > "$2"; } 2>&1 >&3 | cat >&2; } 3>&1 | cat"#;
const SESSION: &str = "ralph-doctor";

/// This config outranks the user's own config, whose files and commands belong to real runs.
const SCRATCH_CONFIG: &str = r#"
guardrails = []
limits = { max_iterations = 15, no_progress = 3, error_repeats = 2, cost_budget = 1000 }
files = { state = "state.json", progress = "progress.log", plan = "plan.md" }
gates = { test_command = "exit 0" }
notify = { command = "exit 0" }
behavior = { auto_continue = true }
"#;

/// `None` if there is nothing to rehearse, which another check reports.
pub fn check(setup: &HookSetup) -> Option<Item> {
    let prompt = setup.entry_for(HookEvent::Prompt);
    let stop = setup.entry_for(HookEvent::Stop)?;
    if stop.hook.mode == HookMode::OnRequest && prompt.is_none() {
        return None;
    }
    Some(match rehearse(setup, prompt, stop) {
        Ok(()) => {
            let hook = if setup.is_the_plugins(&stop.file) {
                "the plugin".into()
            } else {
                format!("`{}`", stop.hook.command)
            };
            Item::good("hook", format!("{hook} blocked an early stop in a scratch repository"))
        }
        Err(error) if setup.is_the_plugins(&stop.file) => Item::failure(
            "hook",
            format!("{error:#}"),
            "put `ralph` on PATH, and run `claude plugin update ralph@ralph`",
        ),
        Err(error) => {
            let file = setup.name_of(&stop.file);
            let init = setup.init_for(stop);
            let fix = format!("fix the command in {file}, or delete ralph's entries there and run {init}");
            Item::failure("hook", format!("{error:#}"), fix)
        }
    })
}

fn rehearse(setup: &HookSetup, prompt: Option<&Registration>, stop: &Registration) -> Result<()> {
    let scratch =
        tempfile::Builder::new().prefix("ralph-doctor-").tempdir().context("cannot make a scratch folder")?;
    let folder = scratch.path();
    // Without a repository of its own, the hook would take CLAUDE_PROJECT_DIR for its root.
    Git::at(folder).init_without_template()?;
    fs::write(folder.join(config::PROJECT_FILE), SCRATCH_CONFIG)?;

    let request = format!("{} Write hello.txt", setup.client.command());
    let started = prompt.map(|entry| call(setup, entry, folder, json!({"prompt": request}))).transpose()?;
    let answer = call(
        setup,
        stop,
        folder,
        json!({"stop_hook_active": false, "last_assistant_message": "I have begun."}),
    )?;
    let said =
        [Some(&answer), started.as_ref()].into_iter().flatten().find_map(|a| a["systemMessage"].as_str());
    let said = said.map(|words| format!(" It said: {}", text::one_line(words, 400))).unwrap_or_default();
    ensure!(answer["decision"] == "block", "`{}` let an unfinished run stop.{said}", stop.hook.command);

    // The budget and the time limit hold inside a turn by the same answer as a cancel.
    if let Some(entry) = setup.entry_for(HookEvent::MidTurn) {
        Supervisor::new(Project::around(folder)).cancel()?;
        let is_halted = !call(setup, entry, folder, json!({}))?.is_null();
        ensure!(
            is_halted,
            "on {}, `{}` let a cancelled run go on",
            entry.hook.event_name,
            entry.hook.command
        );
    }
    Ok(())
}

/// The hook's answer, or null if it gave none.
fn call(setup: &HookSetup, entry: &Registration, folder: &Path, event: Value) -> Result<Value> {
    send_event(setup, entry, folder, event)
        .with_context(|| format!("on {}, `{}`", entry.hook.event_name, entry.hook.command))
}

fn send_event(setup: &HookSetup, entry: &Registration, folder: &Path, mut event: Value) -> Result<Value> {
    event["hook_event_name"] = entry.hook.event_name.as_str().into();
    event["session_id"] = SESSION.into();
    event["cwd"] = folder.to_string_lossy().into();
    if let Some(key) = setup.client.row().turn_key {
        event[key] = SESSION.into();
    }

    let deadline = entry.hook.timeout.min(DEADLINE);
    let line = without_ralph_variables(&shell_line(&entry.hook.command, &setup.project_dir));
    let job = Job::new("sh", folder, deadline).args(["-c", UNTIL_OUTPUT_CLOSES, "sh", &line]);
    let job = job.input(event.to_string());
    let job = setup.env().into_iter().fold(job, |job, (name, value)| job.env(&name, value));
    let job = unwanted_variables(setup.env()).fold(job, Job::env_remove);
    let job = job.env("CLAUDE_PROJECT_DIR", &setup.project_dir).env("CLAUDE_CODE_SESSION_ID", SESSION);
    let job = setup.plugin.iter().fold(job, |job, folder| job.env("CLAUDE_PLUGIN_ROOT", folder));
    let output = run(job.env("CLAUDE_PID", std::process::id().to_string()))?;

    match output.exit {
        Exit::Code(0) => {}
        Exit::TimedOut => bail!("gave no answer in {}", text::duration(deadline)),
        Exit::Code(code) => bail!("exited with {code}: {}", excerpt(&output.stderr)),
        Exit::Killed => bail!("was killed"),
        Exit::Stopped => bail!(
            "left a process that holds its output open, so {} would ignore its answer; send that process's output to /dev/null",
            setup.client.name()
        ),
    }
    let stdout = String::from_utf8_lossy(&output.stdout);
    match serde_json::from_str(setup.client.protocol().answer_in(&stdout)) {
        Ok(answer @ Value::Object(_)) => Ok(answer),
        _ if output.stdout.trim_ascii().is_empty() => Ok(Value::Null),
        _ => bail!(
            "printed something other than one JSON object, so {} would ignore it:\n{}",
            setup.client.name(),
            excerpt(&output.stdout)
        ),
    }
}

fn excerpt(output: &[u8]) -> String {
    text::one_line(&String::from_utf8_lossy(output), 120)
}

/// Runs `UNTIL_OUTPUT_CLOSES`, and gives the hook's own exit code. It is stopped if the output outlasts the hook.
fn run(job: Job) -> Result<Output> {
    let code_file = tempfile::NamedTempFile::new().context("cannot make a scratch file")?;
    let mut stdout = Vec::new();
    let mut stderr = Vec::new();
    let mut exited = None;
    let exit = job.args([code_file.path()]).watch(|activity| {
        match activity {
            JobEvent::Stdout(bytes) => stdout.extend_from_slice(bytes),
            JobEvent::Stderr(bytes) => stderr.extend_from_slice(bytes),
            JobEvent::Tick => {
                if exited.is_none() && exit_code_in(code_file.path()).is_some() {
                    exited = Some(Instant::now());
                }
            }
        }
        if exited.is_some_and(|at| at.elapsed() > LINGER) { Control::Kill } else { Control::Continue }
    });
    let exit = match exit.context("cannot start `sh`")? {
        Exit::Code(_) => exit_code_in(code_file.path()).map_or(Exit::Killed, Exit::Code),
        cut_short => cut_short,
    };
    Ok(Output { exit, stdout, stderr })
}

fn exit_code_in(file: &Path) -> Option<i32> {
    fs::read_to_string(file).ok()?.trim().parse().ok()
}

/// The exec form is quoted word by word, so the shell adds nothing to what the client would run.
fn shell_line(command: &HookCommand, project_dir: &Path) -> String {
    let HookCommand::Exec { program, args } = command else { return command.to_string() };
    let expand = |word: &String| word.replace("${CLAUDE_PROJECT_DIR}", &project_dir.to_string_lossy());
    HookCommand::Exec { program: expand(program), args: args.iter().map(expand).collect() }.to_string()
}

/// A line that sets or sources ralph's variables could point the rehearsal at a real run's files.
fn without_ralph_variables(line: &str) -> String {
    let names = line
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| word.starts_with("RALPH_"));
    let blanks: String =
        names.chain(["RALPH_STATE_FILE", "RALPH_PROGRESS_FILE"]).flat_map(|name| [name, "= "]).collect();
    let blanked = |ralph: &str| if ralph == line { ralph.to_owned() } else { format!("env {blanks}{ralph}") };
    hook_settings::with_invocation(line, blanked).unwrap_or_else(|| line.to_owned())
}

fn unwanted_variables(from_settings: BTreeMap<String, String>) -> impl Iterator<Item = String> {
    let inherited = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let ralphs = inherited.chain(from_settings.into_keys()).filter(|name| name.starts_with("RALPH_"));
    ralphs.chain(LOCATION_VARIABLES.map(String::from))
}
