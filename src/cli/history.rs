//! `ralph history`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use chrono::Utc;

use crate::engine::report::Overview;
use crate::engine::supervisor::Supervisor;
use crate::store::place;
use crate::ui;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph history
  ralph history --json")]
pub struct Args {
    /// Print one JSON array, the latest run first
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let runs = Supervisor::new(place::current_project()?).history()?;
    let runs: Vec<_> = runs.iter().map(|run| Overview::of(run, Utc::now())).collect();
    let output = match &runs[..] {
        _ if args.json => serde_json::to_string_pretty(&runs)?,
        [] => "No run has been started here.".into(),
        _ => ui::report::history(&runs),
    };
    writeln!(anstream::stdout(), "{output}")?;
    Ok(ExitCode::SUCCESS)
}
