//! `ralph undo`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::engine::run::Run;
use crate::engine::supervisor::Supervisor;
use crate::git::undo::{self, UndoPlan};
use crate::store::place;
use crate::text;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ralph undo\n  ralph undo 2 --yes")]
pub struct Args {
    /// A run's id, the start of one, or its number in `ralph history` [default: the latest run]
    run: Option<String>,
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let supervisor = Supervisor::new(place::current_project()?);
    let runs = supervisor.history()?;
    let latest = runs.first().context("no run has been started here, so there is nothing to undo; for work that was merged from a worktree, use `git revert`")?;
    ensure!(!latest.ledger().is_running(), "a run is active here; end it with `ralph cancel` first");
    let run = args.run.map_or(Ok(latest), |name| super::report::find(&runs, name.trim()))?;
    let target = run.to_undo().context("the run made no commit, so there is nothing to undo")?;
    let plan = undo::plan(&supervisor.project, &target)?;
    let mut out = anstream::stdout();
    let uncommitted = text::plain(&text::one_line(&supervisor.still_uncommitted(run).join(", "), 1_000));
    if !uncommitted.is_empty() {
        writeln!(out, "ralph reverts only commits, so the run's uncommitted work stays: {uncommitted}")?;
    }
    if plan.edits.is_empty() {
        writeln!(out, "Nothing to undo: this branch holds no change that run {} committed.", run.id)?;
        return Ok(ExitCode::SUCCESS);
    }
    writeln!(out, "{}", text::plain(&describe(run, &plan).join("\n")))?;
    if !args.yes && !is_confirmed(&mut out)? {
        writeln!(out, "Nothing was changed. With --yes, ralph does not ask.")?;
        return Ok(ExitCode::FAILURE);
    }
    let commit = undo::apply(&supervisor.project, &target, &plan)?;
    writeln!(out, "Undone by commit {0}. `git revert {0}` brings the work back.", commit.short())?;
    Ok(ExitCode::SUCCESS)
}

fn describe(run: &Run, plan: &UndoPlan) -> Vec<String> {
    let files = text::count(plan.edits.len(), "file");
    let mut lines =
        vec![format!("One new commit, which changes {files}, will revert these commits of run {}:", run.id)];
    for commit in &plan.reverted {
        lines.push(format!("  {} {}", commit.id.short(), text::one_line(&commit.subject, 100)));
    }
    for commit in &plan.kept {
        lines.push(format!(
            "This commit is not the run's, and stays: {} {}",
            commit.id.short(),
            text::one_line(&commit.subject, 100)
        ));
    }
    for file in &plan.given_back {
        lines.push(format!("Your file {} will be uncommitted again.", file.display()));
    }
    lines
}

fn is_confirmed(out: &mut impl Write) -> Result<bool> {
    write!(out, "Go ahead? [y/N] ")?;
    out.flush()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).context("cannot read the answer; use --yes")?;
    Ok(matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes"))
}
