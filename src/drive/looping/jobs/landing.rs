//! A job's merge into its build's branch, which its own decision orders.

use anyhow::{Context, Result};

use crate::config::Config;
use crate::drive::merge::{Merge, MergeOutcome};
use crate::drive::worktrees::Origin;
use crate::engine::event::Event;
use crate::engine::evidence::ActionOutcome;
use crate::engine::run::Run;
use crate::engine::supervisor::{Fact, Supervisor, deadline};
use crate::gates::result::Gate;
use crate::gates::{Effects, Stopped};
use crate::git::worktree::Worktree;
use crate::messages;
use crate::os::process::Control;

pub fn merge(supervisor: &Supervisor, config: &Config, run: &Run) -> Result<ActionOutcome> {
    let announce = |_, command: &str| {
        supervisor
            .record_events(run, vec![Event::Checking { gate: Gate::Merge, command: command.to_owned() }]);
    };
    let mut of_the_run = supervisor.watchdog(run);
    // The merge of a run that has ended is stopped only with the build.
    let mut watchdog = || match (run.ledger().is_running(), supervisor.is_told_to_stop()) {
        (true, _) => of_the_run(),
        (false, true) => Control::Stop,
        (false, false) => Control::Continue,
    };
    let mut effects = Effects {
        logs: Some(supervisor.store.log_folder(&run.id)),
        log_prefix: format!("{:03}-merge-", run.ledger().iteration),
        deadline: deadline(run),
        ..Effects::unlogged(config.output.truncate_chars, &mut watchdog, &announce)
    };
    let outcome = with_merge(supervisor, config, run, |merge| {
        let tree = merge.open_tree(&mut effects)?;
        let outcome = merge.attempt(&tree, &mut effects)?;
        tree.keep();
        Ok(outcome)
    });
    let result = match outcome {
        Ok(MergeOutcome::Landed { commit, .. }) => {
            supervisor.record(run, vec![Fact::Merged(commit.clone())])?;
            Gate::Merge.pass(format!("merged at {}", commit.short()))
        }
        Ok(MergeOutcome::Conflict { head, files }) => messages::jobs::conflict(&head, &files),
        Ok(MergeOutcome::Failed { head, gates }) => messages::jobs::red_merge(&head, &gates),
        Ok(MergeOutcome::InTheWay(files)) => {
            return Ok(ActionOutcome::NeedsTheUser(messages::jobs::in_the_way(&files)));
        }
        Err(error) if error.is::<Stopped>() => return Ok(ActionOutcome::NotDone),
        Err(error) => Gate::Merge.unreadable(error),
    };
    Ok(ActionOutcome::Merged(Box::new(result)))
}

/// Does what is left after a kill that came just as the branch had moved.
pub fn finish(supervisor: &Supervisor, config: &Config, run: &Run) -> Result<()> {
    with_merge(supervisor, config, run, |merge| {
        // Another job may be ticking its own item in the same file.
        let mut watchdog = || Control::Continue;
        let tree = merge.open_tree(&mut Effects::unlogged(0, &mut watchdog, &|_, _| {}))?;
        merge.finish_landing()?;
        tree.keep();
        supervisor.record(run, Vec::from_iter(merge.worktree.record().landing.map(Fact::Merged))).map(drop)
    })
}

fn with_merge<T>(
    supervisor: &Supervisor,
    config: &Config,
    run: &Run,
    act: impl FnOnce(&Merge) -> Result<T>,
) -> Result<T> {
    let build = supervisor.build.as_ref().context("only a job of a build merges by itself")?;
    let worktree = Worktree {
        name: run.job.worktree().unwrap_or_default().to_owned(),
        project: supervisor.project.clone(),
    };
    let into = Origin { project: &build.supervisor.project, config };
    act(&Merge { into, worktree: &worktree, run, rules: &run.rules, allowed_keys: &[] })
}
