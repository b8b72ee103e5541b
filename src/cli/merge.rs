//! `ralph merge`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::checklist::{self, BOLD};
use super::verify;
use crate::drive::looping::Flags;
use crate::drive::merge::{Merge, MergeOutcome};
use crate::drive::worktrees::Origin;
use crate::engine::run::Run;
use crate::engine::status::Status;
use crate::engine::supervisor::{Fact, Supervisor};
use crate::gates::result::GateResult;
use crate::gates::{Effects, Stopped};
use crate::git::project::Project;
use crate::git::scm;
use crate::git::worktree::Worktree;
use crate::os::interrupt::Interrupt;
use crate::{messages, text};

/// No log is kept, so more of the output is.
const OUTPUT_CHARS: usize = 20_000;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph merge login

Exits 0 if the branch has moved, 1 on a conflict or a failed gate, and 2 if the run cannot be merged at all.")]
pub struct Args {
    /// The name that was given with --worktree
    name: String,
    /// Let the finding with this key through (repeat it, or use commas)
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    allow: Vec<String>,
}

pub fn run(Args { name, allow }: Args) -> Result<ExitCode> {
    let here = Project::current()?;
    let supervisor = Supervisor::of_worktree(&here, &name)?;
    let run =
        supervisor.latest()?.with_context(|| format!("no run has been started in the worktree `{name}`"))?;
    let worktree = worktree_to_merge(&here, &name, &run)?;
    let config = Flags(run.job.flags.clone()).load(&here.root, run.rules.subproject.as_deref())?;
    let rules = if run.job.item.is_some() { run.rules.clone() } else { run.rules.reread(&config.rules) };
    let into = Origin { project: &here, config: &config };
    let merge = Merge { into, worktree: &worktree, run: &run, rules: &rules, allowed_keys: &allow };

    let interrupt = Interrupt::on_signals()?;
    let mut watchdog = || interrupt.control();
    let announce = |_, command: &str| verify::tell(&format!("Running `{}`", text::one_line(command, 200)));
    let mut effects = Effects::unlogged(OUTPUT_CHARS, &mut watchdog, &announce);
    let outcome = merge.open_tree(&mut effects).and_then(|tree| {
        let outcome = merge.attempt(&tree, &mut effects);
        tree.remove().and(outcome)
    });
    let root = worktree.project.root.display();
    let (gates, verdict) = match outcome {
        Err(error) if error.is::<Stopped>() => {
            verify::tell("ralph: interrupted, so nothing is merged");
            return Ok(ExitCode::from(Status::Interrupted.exit_code()));
        }
        Err(error) => return Err(error),
        Ok(MergeOutcome::Landed { commit, gates }) => {
            supervisor.record(&run, vec![Fact::Merged(commit.clone())])?;
            let after = match &merge.clean_up()?[..] {
                [] => format!(
                    "The worktree is removed. `ralph report --worktree {name}` still has its evidence."
                ),
                leftovers => messages::jobs::worktree_is_kept(&worktree.project.root, leftovers),
            };
            print(&gates, &format!("Merged at {}.", commit.short()), &after)?;
            return Ok(ExitCode::SUCCESS);
        }
        Ok(MergeOutcome::Conflict { head, files }) => {
            let files = text::one_line(&files.join(", "), 600);
            let fix = format!(
                "In {root}, run `git merge {}`, resolve them and commit; then merge again.",
                head.short()
            );
            (Vec::new(), format!("There are conflicts in {files}. {fix}"))
        }
        Ok(MergeOutcome::Failed { head, gates }) => {
            let fix =
                format!("In {root}, run `git merge {}`, fix it and commit; then merge again.", head.short());
            let has_findings = gates.iter().any(|gate| gate.failed() && !gate.keys.is_empty());
            let allow = if has_findings { " `--allow KEY` lets a finding through." } else { "" };
            (gates, format!("A gate fails on the merged content. {fix}{allow}"))
        }
        Ok(MergeOutcome::InTheWay(files)) => (
            Vec::new(),
            format!("You have uncommitted work in {files}; commit or move it, then merge again."),
        ),
    };
    print(&gates, "Not merged, and nothing has changed.", &verdict)?;
    Ok(ExitCode::FAILURE)
}

fn worktree_to_merge(here: &Project, name: &str, run: &Run) -> Result<Worktree> {
    let worktree = Worktree::find(here, name).with_context(|| match &run.observed.merged_at {
        Some(commit) => format!("`{name}` has been merged already, at {}", commit.short()),
        None => format!(
            "the worktree `{name}` is gone; `git merge ralph/{name}` and `ralph verify` do the same by hand"
        ),
    })?;
    ensure!(
        worktree.project != *here,
        "this is the worktree `{name}` itself; merge it from the checkout that is to get its work"
    );
    ensure!(run.ledger().status.is_final(), messages::jobs::cannot_be_merged(name, run));
    ensure!(
        run.contract.checks_work(),
        "the run in `{name}` only wrote a document; build from it there, then merge"
    );
    if let Some(active) = Supervisor::new(here.clone()).latest()?.filter(|run| run.ledger().is_running()) {
        anyhow::bail!(messages::user::taken(&active));
    }
    scm::check_identity(here)?;
    Ok(worktree)
}

fn print(gates: &[GateResult], verdict: &str, more: &str) -> Result<()> {
    let out = &mut anstream::stdout();
    checklist::print(out, &Vec::from_iter(gates.iter().map(verify::item)))?;
    Ok(writeln!(out, "\n{BOLD}{verdict}{BOLD:#} {}", text::plain(more))?)
}
