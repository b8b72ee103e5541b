//! `ralph report`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use super::target::Target;
use crate::engine::run::Run;
use crate::{text, ui};

/// An id starts with its year, and far fewer runs than this are kept.
const FIRST_YEAR: usize = 1_000;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ralph report | gh pr create --title 'Import CSV' --body-file -")]
pub struct Args {
    /// A run's id, the start of one, or its number in `ralph history` [default: the latest]
    run: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let supervisor = args.target.supervisor()?;
    let runs = supervisor.history()?;
    let latest = runs.first().context(
        "no run has been started here, so there is nothing to report; start one with `/ralph TASK` in Claude Code, or `ralph run -p TASK`",
    )?;
    let run = args.run.map_or(Ok(latest), |name| find(&runs, name.trim()))?;
    let report = if run.id == latest.id {
        supervisor.report(&supervisor.compared_with_now(run.clone()), true)
    } else {
        supervisor.report(&supervisor.knowing_of_an_undo(run.clone()), false)
    };
    let output =
        if args.json { serde_json::to_string_pretty(&report)? } else { ui::report::markdown(&report) };
    writeln!(anstream::stdout(), "{output}")?;
    Ok(ExitCode::SUCCESS)
}

pub fn find<'a>(runs: &'a [Run], name: &str) -> Result<&'a Run> {
    ensure!(!name.is_empty(), "RUN is empty; leave it out for the latest run");
    let shown = text::one_line(name, 80);
    if let Some(number) = name.parse::<usize>().ok().filter(|number| *number < FIRST_YEAR) {
        let kept = text::count(runs.len(), "run");
        return (number.checked_sub(1).and_then(|index| runs.get(index))).with_context(|| {
            format!("there is no run {shown}; `ralph history` lists {kept}, numbered from 1")
        });
    }
    match runs.iter().filter(|run| run.id.starts_with(name)).collect::<Vec<_>>()[..] {
        [run] => Ok(run),
        [] => bail!("no run's id starts with `{shown}`; `ralph history` lists them"),
        ref all => bail!("{} runs start with `{shown}`; give more of the id from `ralph history`", all.len()),
    }
}
