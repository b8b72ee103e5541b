//! `ralph status`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::{Value, json};

use super::target::Target;
use crate::engine::event::Counters;
use crate::engine::run::{Phase, Run};
use crate::gates::result::GateResult;
use crate::store::wire::FORMAT_VERSION;
use crate::{messages, text};

const NO_RUN: &str =
    "No run has been started here. Start one with `/ralph TASK` in Claude Code, or `ralph run -p TASK`.";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph status
  ralph status --json | jq .cumulative_cost")]
pub struct Args {
    /// Print one JSON object; its "status" is "none" before the first run
    #[arg(long)]
    json: bool,
    /// Print one short line for a status line or a shell prompt, and nothing when no run is active
    #[arg(long, conflicts_with = "json")]
    line: bool,
    #[command(flatten)]
    target: Target,
}

#[derive(Serialize)]
struct Json<'a> {
    version: u64,
    run: &'a str,
    session_id: &'a str,
    #[serde(flatten)]
    counters: Counters,
    reason: &'a str,
    last_error_hash: Option<&'a str>,
    phase: Option<Phase>,
    task: &'a str,
    next_task: Option<&'a str>,
    test_command: Option<&'a str>,
    started_at: DateTime<Utc>,
    gates: &'a [GateResult],
    doubts: Vec<&'a String>,
    questions: Vec<String>,
    notes: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let supervisor = args.target.supervisor()?;
    let mut latest = supervisor.latest_to_show()?;
    if !args.line {
        latest = latest.map(|run| supervisor.compared_with_now(run));
    }
    let elsewhere =
        if args.line || args.target.worktree.is_some() { Vec::new() } else { supervisor.runs_in_worktrees() };
    let output = match latest {
        Some(run) if args.json => format!("{:#}", with_worktrees(json!(to_json(&run)), &elsewhere)),
        None if args.json => with_worktrees(json!({"status": "none"}), &elsewhere).to_string(),
        Some(run) if args.line && run.ledger().is_running() => line(&Counters::of(&run)),
        _ if args.line => return Ok(ExitCode::SUCCESS),
        latest => {
            let own = latest.map_or(NO_RUN.into(), |run| messages::user::status(&run, run.now()).join("\n"));
            let others = messages::jobs::runs_in_worktrees(&elsewhere).join("\n");
            text::plain(format!("{own}\n\n{others}").trim_end())
        }
    };
    writeln!(anstream::stdout(), "{output}")?;
    Ok(ExitCode::SUCCESS)
}

fn with_worktrees(mut status: Value, runs: &[(String, Run)]) -> Value {
    if !runs.is_empty() {
        status["worktrees"] = runs.iter().map(|(name, run)| (name.clone(), json!(to_json(run)))).collect();
    }
    status
}

fn to_json(run: &Run) -> Json<'_> {
    Json {
        version: FORMAT_VERSION,
        run: &run.id,
        session_id: &run.owner.session_id,
        counters: Counters::at(run, run.now()),
        reason: &run.ledger().reason,
        last_error_hash: run.ledger().last_error_hash.as_deref(),
        phase: run.job.phase,
        task: &run.job.task,
        next_task: run.next_task.as_deref(),
        test_command: run.test_command(),
        started_at: run.started_at,
        gates: run.gates(),
        doubts: run.doubts().collect(),
        questions: messages::morning::questions(run),
        notes: messages::user::notes(run),
    }
}

fn line(counters: &Counters) -> String {
    let mut parts = vec![format!("ralph iter {}", counters.iterations())];
    parts.extend(messages::events::tasks(counters));
    let budget = counters.cost_budget.map(|budget| format!("/{}", budget.0)).unwrap_or_default();
    parts.push(format!("{}{budget}", counters.cumulative_cost.0));
    parts.join(" · ")
}
