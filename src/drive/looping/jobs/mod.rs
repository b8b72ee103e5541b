//! A build whose tasks go side by side, each as a job: a child ralph with a worktree and a run of its own.
//!
//! `crew` is the build's side, which starts jobs and takes in how they end. `worker` is the child's side, and
//! `landing` its merge. `child` is the process between them.

mod child;
mod crew;
mod landing;
mod worker;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

pub use self::child::ARGUMENT;
pub use self::crew::{Crew, CrewEnding};
pub use self::landing::merge;
pub use self::worker::Worker;
use super::request::RunRequest;
use super::{DryRun, Inheritance, JOBS, Loop};
use crate::config::Config;
use crate::drive::looping::hooks::PlanFile;
use crate::engine::owner;
use crate::engine::run::{Phase, Run};
use crate::messages;
use crate::plan::markdown::words;
use crate::plan::order;
use crate::plan::pin::Choice;
use crate::plan::tasks::Task;
use crate::text;

const LONGEST_SLUG: usize = 20;

/// How many jobs this run has at once. `None` if one agent works in the project itself.
pub fn count(config: &Config, run: &Run) -> Option<usize> {
    let has_a_whole_plan = run.plan().is_some_and(|plan| plan.only.is_none() && !plan.items.is_empty());
    let count = config.build.jobs.filter(|_| run.job.phase == Some(Phase::Build) && has_a_whole_plan)?;
    count.try_into().ok()
}

/// What a build with jobs would give its first agent, under the build's own announcement.
pub fn dry_run(looping: &Loop, config: &Config, build: &Run) -> Result<Option<DryRun>> {
    let Some(count) = count(config, build) else { return Ok(None) };
    let items = looping.supervisor.tasks(build);
    let Some(item) = order::startable(&items, &BTreeSet::new()).into_iter().next() else { return Ok(None) };
    let mut hooks = PlanFile { root: looping.supervisor.project.root.clone(), file: String::new() };
    let config = worker::config_of(config.clone(), build, item);
    let (config, new) =
        looping.prepare(&config, worker::request_of(build, item), Inheritance::default(), owner::of_loop());
    let job = looping.supervisor.preview(&config, new);
    let mut announcement = messages::user::announcement(build);
    announcement.push(messages::jobs::how_many(count) + " The prompt is the first job's.");
    looping.dry_run_under(announcement, &config, &job, &mut hooks).map(Some)
}

/// Refuses a build that was asked to have jobs and cannot.
pub fn check_readiness(looping: &Loop, config: &Config, request: &RunRequest) -> Result<()> {
    if config.build.jobs.is_none() || request.job.phase != Some(Phase::Build) {
        return Ok(());
    }
    let has_items = matches!(&request.plan, Choice::Pinned(plan) if !plan.items.is_empty());
    ensure!(
        has_items || !looping.flags.0.contains_key(JOBS),
        "--jobs needs a plan whose tasks ralph can read; run `ralph plan` first"
    );
    ensure!(
        !has_items || looping.supervisor.project.git().and_then(|git| git.head()).is_some(),
        "jobs work in worktrees, which start from a commit; make a first one, or leave out --jobs"
    );
    Ok(())
}

/// The name of the job's worktree, which is the same each time that this build is resumed.
fn name_of(build: &Run, item: &Task) -> String {
    let mut slug = String::new();
    for word in words(&item.title.replace("[P]", "")).iter().filter(|word| word.is_ascii()) {
        if slug.len() + word.len() >= LONGEST_SLUG {
            break;
        }
        slug += &format!("{word}-");
    }
    format!("{slug}{:.6}", text::short_hash(format!("{} {}", build.id, item.key())))
}
