//! Finds a session's run, wherever the agent has wandered.

use anyhow::Result;

use super::HookLaunch;
use crate::agents::hook::Input;
use crate::engine::run::Run;
use crate::git::project::Project;
use crate::store::{Reading, Store, place};

/// The git top level above the event's folder; outside git, the client's project, else that folder.
pub fn tree_of(input: &Input, launch: &HookLaunch) -> Project {
    let cwd = input.cwd.as_ref().map(|cwd| launch.working_dir.join(cwd));
    let folder = cwd.as_deref().unwrap_or(&launch.working_dir);
    Project::repository_above(folder).unwrap_or_else(|| {
        let existing =
            launch.project_dir.as_deref().into_iter().chain([folder]).find(|folder| folder.is_dir());
        Project::around(existing.unwrap_or(&launch.working_dir))
    })
}

/// The tree whose latest run this session owns, and that run; else `here`.
///
/// The agent may have entered a worktree, a submodule or a nested repository since its run began.
pub fn run_of(
    session_id: &str,
    here: &Project,
    launch: &HookLaunch,
    reading: Reading,
) -> Result<(Project, Option<Run>)> {
    let at_hand = Store::of(here).run_owned_by(session_id, reading)?;
    if at_hand.as_ref().is_some_and(|run| run.ledger().is_running()) {
        return Ok((here.clone(), at_hand));
    }
    let mut others = here.worktrees();
    others.extend(launch.project_dir.as_deref().filter(|dir| *dir != here.root).map(Project::around));
    others.extend(here.root.parent().and_then(Project::repository_above));
    others.extend(place::folders_above(here));
    // Another tree's damaged state is not this session's concern.
    let elsewhere = others.into_iter().filter(|other| other != here).filter_map(|other| {
        let run = Store::of(&other).run_owned_by(session_id, reading).ok()??;
        Some((other, run))
    });
    let found = at_hand.map(|run| (here.clone(), run)).into_iter().chain(elsewhere);
    let best = found.max_by_key(|(_, run)| (run.ledger().is_running(), run.updated_at));
    Ok(best.map_or((here.clone(), None), |(project, run)| (project, Some(run))))
}
