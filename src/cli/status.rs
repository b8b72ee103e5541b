//! `ralph status`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::json;

use crate::judge::Judge;
use crate::policy::event::Standing;
use crate::policy::gate::GateResult;
use crate::policy::run::{Phase, Run};
use crate::policy::{summary, text};
use crate::sys::store::{FORMAT_VERSION, place};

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
}

#[derive(Serialize)]
struct Json<'a> {
    version: u64,
    run: &'a str,
    session_id: &'a str,
    #[serde(flatten)]
    standing: Standing,
    reason: &'a str,
    last_error_hash: Option<&'a str>,
    phase: Option<Phase>,
    task: &'a str,
    next_task: Option<&'a str>,
    test_command: Option<&'a str>,
    started_at: DateTime<Utc>,
    gates: &'a [GateResult],
    notes: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let judge = Judge::new(place::current_project()?);
    let latest = judge.latest_to_show()?;
    let output = match latest {
        Some(run) if args.json => serde_json::to_string_pretty(&to_json(&run))?,
        None if args.json => json!({"status": "none"}).to_string(),
        Some(run) if args.line && run.ledger.is_running() => line(&Standing::of(&run)),
        _ if args.line => return Ok(ExitCode::SUCCESS),
        Some(run) => text::plain(&summary::status(&run, Utc::now()).join("\n")),
        None => "No run has been started here. Start one with `/ralph TASK` in Claude Code, or `ralph run -p TASK`.".into(),
    };
    writeln!(anstream::stdout(), "{output}")?;
    Ok(ExitCode::SUCCESS)
}

fn to_json(run: &Run) -> Json<'_> {
    Json {
        version: FORMAT_VERSION,
        run: &run.id,
        session_id: &run.session_id,
        standing: Standing::at(run, Utc::now()),
        reason: &run.ledger.reason,
        last_error_hash: run.ledger.last_error_hash.as_deref(),
        phase: run.phase,
        task: &run.task,
        next_task: run.next_task.as_deref(),
        test_command: run.test_command(),
        started_at: run.started_at,
        gates: run.gates(),
        notes: summary::notes(run),
    }
}

fn line(standing: &Standing) -> String {
    let mut parts = vec![format!("ralph iter {}", standing.iterations())];
    parts.extend(
        (standing.total_tasks > 0)
            .then(|| format!("tasks {}/{}", standing.completed_tasks, standing.total_tasks)),
    );
    let budget = standing.cost_budget.map(|budget| format!("/{}", budget.0)).unwrap_or_default();
    parts.push(format!("{}{budget}", standing.cumulative_cost.0));
    parts.join(" · ")
}
