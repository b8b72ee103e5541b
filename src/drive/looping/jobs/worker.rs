//! One job of a build, in its own process: the ordinary loop, on one item and in a worktree.

use anyhow::{Context, Result};

use super::{landing, name_of};
use crate::config::Config;
use crate::config::rules::Limits;
use crate::drive::looping::hooks::PlanFile;
use crate::drive::looping::request::{BUILD_PROMPT, RunRequest};
use crate::drive::looping::{Flags, Inheritance, Loop};
use crate::drive::worktrees::Origin;
use crate::engine::contract::Contract;
use crate::engine::evidence::ActionOutcome;
use crate::engine::owner;
use crate::engine::run::{AssignedItem, Phase, Run};
use crate::engine::status::Status;
use crate::engine::supervisor::{BuildLink, Fact, Supervisor};
use crate::gates::{Effects, Stopped};
use crate::git::project::Project;
use crate::git::worktree::Worktree;
use crate::messages;
use crate::os::interrupt::Interrupt;
use crate::os::lock::FileLock;
use crate::plan::pin::Choice;
use crate::plan::tasks::Task;

pub struct Worker {
    /// The tree that the build works in.
    origin: Project,
    config: Config,
    item: Task,
    worktree: Worktree,
    /// A job that a killed build has left may still be ending, and is waited for.
    _only_one: FileLock,
}

impl Worker {
    /// Makes the worktree of the job with this name, in the build that is active in `origin`.
    pub fn open(origin: Project, name: &str, interrupt: &Interrupt) -> Result<(Worker, Loop)> {
        let supervisor = Supervisor::new(origin.clone());
        let build = supervisor.store.peek()?.context("only a build can start a job")?;
        let items = supervisor.tasks(&build);
        let item = items
            .into_iter()
            .find(|item| name_of(&build, item) == name)
            .context("the plan no longer has this item")?;
        let mut flags = Flags(build.job.flags.clone());
        let config = config_of(flags.load(&origin.root, build.rules.subproject.as_deref())?, &build, &item);
        flags.0.insert("--worktree".into(), name.to_owned());

        let lock = supervisor.store.run_folder(&build.id).join(format!("job-{name}"));
        let only_one = FileLock::wait_while(&lock, || !interrupt.is_raised())?.ok_or(Stopped)?;
        let place = Origin { project: &origin, config: &config }.own_place();
        let worktree = Worktree::open(&origin, name, &place)?;
        let mut looping = Loop {
            supervisor: Supervisor::new(worktree.project.clone()),
            flags,
            subproject: build.rules.subproject.clone(),
        };
        looping.supervisor.build = Some(Box::new(BuildLink { supervisor, run: build }));
        Ok((Worker { origin, config, item, worktree, _only_one: only_one }, looping))
    }

    pub fn work(&self, looping: &mut Loop) -> Result<Status> {
        let mut hooks = PlanFile { root: self.worktree.project.root.clone(), file: String::new() };
        let mut run = match looping.supervisor.latest()? {
            Some(run) if run.ledger().status.is_final() || self.worktree.has_landed_in(&self.origin) => run,
            Some(run) => looping.resume_with(&self.config, &run, &mut hooks)?,
            None => {
                self.prepare(&looping.supervisor)?;
                self.start(looping, None, &mut hooks)?
            }
        };
        if self.worktree.has_landed_in(&self.origin) {
            if run.observed.merged_at.is_none() {
                landing::finish(&looping.supervisor, &self.config, &run)?;
            }
        } else if run.ledger().status.is_final() {
            // The user has approved the run, or a limit has cut its answer to a doubt short.
            match landing::merge(&looping.supervisor, &self.config, &run)? {
                ActionOutcome::Merged(result) if result.failed() => {
                    run = self.start(looping, Some(messages::jobs::was_not_merged(&result)), &mut hooks)?;
                }
                ActionOutcome::NeedsTheUser(why) => anyhow::bail!(why),
                _ => {}
            }
        }
        Ok(run.ledger().status)
    }

    fn prepare(&self, supervisor: &Supervisor) -> Result<()> {
        let mut watchdog = || supervisor.interrupt.control();
        let announce = |_, command: &str| supervisor.display_event(messages::jobs::trying_out(command));
        let mut effects = Effects::unlogged(self.config.output.truncate_chars, &mut watchdog, &announce);
        Origin { project: &self.origin, config: &self.config }.prepare(&self.worktree, None, &mut effects)?;
        self.worktree.mark_as_prepared()
    }

    fn start(&self, looping: &mut Loop, advice: Option<String>, hooks: &mut PlanFile) -> Result<Run> {
        let build = &looping.supervisor.build.as_ref().context("only a build can start a job")?.run;
        let request = request_of(build, &self.item);
        let (config, run) = looping.begin(&self.config, request, Inheritance::default(), owner::of_loop())?;
        let advised = looping.supervisor.record(&run, Vec::from_iter(advice.map(Fact::Advised)))?;
        looping.drive(&config, advised.unwrap_or(run), hooks)
    }
}

pub(super) fn request_of(build: &Run, item: &Task) -> RunRequest {
    let plan = build.plan().map(|plan| plan.file.clone()).unwrap_or_default();
    let own_prompt = build.job.instructions.as_deref().filter(|prompt| *prompt != BUILD_PROMPT.built_in);
    let instructions = messages::jobs::instructions(own_prompt, &plan, item);
    let mut request = RunRequest::new(Phase::Task, Contract::TASK, item.title.clone(), Choice::Nothing);
    request.job.item = Some(AssignedItem { plan, key: item.key().to_owned() });
    request.with_instructions(instructions)
}

/// A job is judged by the build's pinned rules. What concerns the whole, or the world outside, is left to the build.
pub(super) fn config_of(mut config: Config, build: &Run, item: &Task) -> Config {
    let cap = config.build.max_iterations.or(Limits::default().max_iterations);
    config.rules = build.rules.clone();
    config.rules.limits.max_iterations = cap.filter(|cap| *cap > 0);
    config.rules.gates.git_clean = true;
    config.rules.gates.review.enabled = false;
    // A check of the whole job cannot pass before its last item.
    config.rules.gates.checks = checks_of(build, item);
    config.rules.notify_command = None;
    config.agent.model = config.build.model.clone();
    config.files.state = None;
    config.files.progress = None;
    config.warning = None;
    config.git = Default::default();
    config.scm.tasks.retain(|task| task.trim() == "commit");
    config.behavior.auto_continue = true;
    config
}

/// The item's `Must pass:` commands, as the build pinned them.
fn checks_of(build: &Run, item: &Task) -> Vec<String> {
    let Some(plan) = build.plan() else { return Vec::new() };
    let place = plan.items.iter().position(|pinned| pinned.key() == item.key());
    let own = plan.checks.iter().filter(|check| place.is_some() && check.item == place);
    own.filter_map(|check| check.command()).map(str::to_owned).collect()
}
