//! `ralph hook`. Whatever goes wrong, it exits 0 and says why: a client reads exit code 2 as "block",
//! and hides most other failures.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use std::{env, panic};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use serde_json::{Value, json};

use crate::agents::UNDER_LOOP;
use crate::agents::hook::wire;
use crate::drive::hook::{self, HookLaunch};

const LARGEST_INPUT_MEGABYTES: u64 = 64;

#[derive(Default, Parser)]
#[command(
    after_help = "Examples:\n  echo '{\"session_id\":\"a\",\"last_assistant_message\":\"working\"}' | ralph hook"
)]
pub struct Args {
    /// Leave ordinary chats alone: only `/ralph TASK`, or a prompt that asks for the exit signal, starts a run
    #[arg(long)]
    on_request: bool,
    /// Trust the exit signal and check no gate
    #[arg(long)]
    v1: bool,
    /// The client that runs the hook: claude, codex, copilot or gemini [default: told from its input]
    #[arg(long, value_name = "NAME")]
    host: Option<String>,
    /// The folder of the plugin that runs this hook, which then leaves to the settings each event that they cover
    #[arg(long, hide = true, value_name = "DIR")]
    plugin: Option<PathBuf>,
}

/// The arguments of a well-formed call. Nobody should wait for the parser of every other command, and the call that
/// `init` registers needs none.
pub fn own_arguments() -> Option<Args> {
    let words: Vec<OsString> = env::args_os().skip(1).collect();
    if words == ["hook", "--on-request"] {
        return Some(Args { on_request: true, ..Args::default() });
    }
    words.first().filter(|word| *word == "hook")?;
    Args::try_parse_from(words).ok()
}

pub fn run(args: Args) -> ExitCode {
    let started = Instant::now();
    let answer = panic::catch_unwind(|| answer(args, started)).unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        Err(anyhow!("it crashed ({}), which is a bug; please report it", message.unwrap_or("no message")))
    });
    print(answer.unwrap_or_else(|error| let_go(&format!("{error:#}"))))
}

pub fn bad_usage(error: &clap::Error) -> ExitCode {
    let rendered = error.to_string();
    let what = rendered.lines().next().unwrap_or_default().trim_start_matches("error: ");
    print(let_go(&format!(
        "{what}; `ralph hook` takes only --on-request, --host and --v1, so fix the registered command"
    )))
}

/// The host is not known here, so this is in the form that most hosts read.
fn let_go(why: &str) -> Vec<Value> {
    vec![wire::answer(&hook::let_go(why), "")]
}

fn answer(args: Args, started: Instant) -> Result<Vec<Value>> {
    let stdin = read_stdin()?;
    if variable(UNDER_LOOP).is_some() {
        return Ok(Vec::new());
    }
    let launch = HookLaunch {
        on_request: args.on_request,
        trusts_the_signal: args.v1,
        host: args.host,
        registration: env::args_os().chain(variable("CLAUDE_PLUGIN_ROOT")).collect(),
        plugin: args.plugin,
        started,
        project_dir: variable("CLAUDE_PROJECT_DIR").map(Into::into),
        // If it is gone, the event's own folder is still there to go by.
        working_dir: env::current_dir().unwrap_or_default(),
    };
    hook::answer(&stdin, &launch)
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn read_stdin() -> Result<Vec<u8>> {
    ensure!(
        !io::stdin().is_terminal(),
        "the hook reads the client's JSON on stdin; `ralph init` registers it"
    );
    let mut bytes = Vec::new();
    let largest = LARGEST_INPUT_MEGABYTES << 20;
    io::stdin().take(largest + 1).read_to_end(&mut bytes).context("cannot read the hook's stdin")?;
    ensure!(bytes.len() as u64 <= largest, "the hook's input is over {LARGEST_INPUT_MEGABYTES} MB");
    Ok(bytes)
}

fn print(lines: Vec<Value>) -> ExitCode {
    for line in lines.into_iter().filter(|line| *line != json!({})) {
        // A client that has stopped listening cannot be told.
        let _ = writeln!(io::stdout(), "{line}");
    }
    ExitCode::SUCCESS
}
