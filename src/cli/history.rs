//! `ralph history`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use super::target::Target;
use crate::engine::report::Overview;
use crate::ui;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph history
  ralph history --json")]
pub struct Args {
    /// Print one JSON array, the latest run first
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let runs = args.target.supervisor()?.history()?;
    let runs: Vec<_> = runs.iter().map(|run| Overview::of(run, run.now())).collect();
    let output = match &runs[..] {
        _ if args.json => serde_json::to_string_pretty(&runs)?,
        [] => "No run has been started here.".into(),
        _ => ui::report::history(&runs),
    };
    writeln!(anstream::stdout(), "{output}")?;
    Ok(ExitCode::SUCCESS)
}
