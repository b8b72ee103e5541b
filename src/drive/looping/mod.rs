//! The headless driver: the same decision as the hook, with a fresh agent process for each iteration.

mod agent;
mod automation;
pub mod commands;
mod flags;
pub mod hooks;
pub mod jobs;
pub mod request;
mod turns;

use anyhow::{Result, bail};

use self::agent::LoopAgent;
pub use self::agent::agent_program;
pub use self::flags::{CHECK, Flags, JOBS, PLAN};
use self::hooks::PhaseHooks;
use self::request::{RunRequest, specialise};
use self::turns::Turns;
use crate::config::Config;
use crate::engine::contract::Contract;
use crate::engine::event::Event;
use crate::engine::owner;
use crate::engine::run::{Assignment, Owner, Phase, Run};
use crate::engine::supervisor::{Fact, NewRun, ResumeResult, SpentBefore, Submission, Supervisor};
use crate::engine::turn::Trigger;
use crate::gates::review;
use crate::git::branch_point;
use crate::git::scm;
use crate::messages;
use crate::messages::loop_prompt::Feedback;
use crate::os::process;
use crate::plan::pin::Choice;

/// Starts and resumes the runs of one command, with the flags that the user gave it.
pub struct Loop {
    pub supervisor: Supervisor,
    pub flags: Flags,
    /// The subproject in which the command was given, or that of the run that it resumes.
    pub subproject: Option<String>,
}

/// What a run takes over from the phase before it.
#[derive(Default)]
pub struct Inheritance<'a> {
    pub spent: SpentBefore,
    pub pins_of: Option<&'a Run>,
}

/// What a run would do first.
#[derive(serde::Serialize)]
pub struct DryRun {
    pub announcement: Vec<String>,
    pub command: Vec<String>,
    pub prompt: String,
}

impl Loop {
    pub fn config(&self) -> Result<Config> {
        self.flags.load(&self.supervisor.project.root, self.subproject.as_deref())
    }

    /// Starts a run and returns it as it ended. `config` is read once, before any agent could edit it.
    pub fn start(
        &mut self,
        config: &Config,
        request: RunRequest,
        from: Inheritance,
        hooks: &mut dyn PhaseHooks,
    ) -> Result<Run> {
        jobs::check_readiness(self, config, &request)?;
        if request.contract != Contract::PLANNERS_DOCUMENT {
            self.check_readiness(config, request.contract)?;
        }
        let (config, run) = self.begin(config, request, from, owner::of_loop())?;
        if run.contract.checks_work()
            && run.job.worktree().is_none()
            && jobs::count(&config, &run).is_none()
            && let Some(branch) =
                self.supervisor.project.git().and_then(|git| branch_point::checked_out_default(&git))
        {
            self.supervisor
                .record_events(&run, vec![Event::info(messages::user::on_default_branch(&branch))]);
        }
        self.drive(&config, run, hooks)
    }

    /// Starts a run, and no agent. Returns it with the settings that hold for its phase.
    pub fn begin(
        &self,
        config: &Config,
        request: RunRequest,
        from: Inheritance,
        owner: Owner,
    ) -> Result<(Config, Run)> {
        if let Some(active) = self.supervisor.latest()?.filter(|run| run.ledger().is_running()) {
            bail!(messages::user::taken(&active));
        }
        let (config, new) = self.prepare(config, request, from, owner);
        match self.supervisor.begin(&config, new)? {
            Ok(run) => Ok((config, run)),
            Err(active) => bail!(messages::user::taken(&active)),
        }
    }

    /// Resumes `run` and returns it as it ended, or as it would if a limit is still spent.
    pub fn resume(&mut self, run: &Run, hooks: &mut dyn PhaseHooks) -> Result<Run> {
        let config = self.config_to_resume(run)?;
        self.check_readiness(&config, run.contract)?;
        if jobs::count(&config, run).is_some() {
            scm::finish_fast_forward(&self.supervisor.project)?;
        }
        self.resume_with(&config, run, hooks)
    }

    fn resume_with(&mut self, config: &Config, run: &Run, hooks: &mut dyn PhaseHooks) -> Result<Run> {
        let facts = vec![Fact::FlagsChanged(self.flags.0.clone())];
        match self.supervisor.resume(run, config, owner::of_loop(), facts)? {
            ResumeResult::Resumed { run, .. } => self.drive(config, run, hooks),
            ResumeResult::LimitStillSpent(run) => {
                self.supervisor.display_event(Event::error(messages::user::still_spent(&run)));
                Ok(run)
            }
        }
    }

    /// The command and the first prompt of a run, which is not started.
    pub fn dry_run(
        &self,
        config: &Config,
        request: RunRequest,
        hooks: &mut dyn PhaseHooks,
    ) -> Result<DryRun> {
        let (config, new) = self.prepare(config, request, Inheritance::default(), owner::of_loop());
        self.dry_run_turn(&config, &self.supervisor.preview(&config, new), hooks)
    }

    fn dry_run_turn(&self, config: &Config, run: &Run, hooks: &mut dyn PhaseHooks) -> Result<DryRun> {
        match jobs::dry_run(self, config, run)? {
            Some(first_job) => Ok(first_job),
            None => self.dry_run_under(messages::user::announcement(run), config, run, hooks),
        }
    }

    fn dry_run_under(
        &self,
        mut announcement: Vec<String>,
        config: &Config,
        run: &Run,
        hooks: &mut dyn PhaseHooks,
    ) -> Result<DryRun> {
        let agent = LoopAgent::new(config, &self.supervisor.project)?;
        let launch = agent.launch(run);
        let instructions = hooks.instructions(run)?;
        announcement.extend(agent.describe(run));
        if process::locate(&launch.program, &self.supervisor.project.root).is_none() {
            announcement.push(format!(
                "Note: `{}` is not installed or not on PATH, so a run would fail",
                launch.program
            ));
        }
        Ok(DryRun {
            announcement,
            command: [vec![launch.program], launch.args].concat(),
            prompt: turns::prompt(run, instructions.as_deref(), &Feedback::recalled(run), config).text(),
        })
    }

    pub fn config_to_resume(&mut self, run: &Run) -> Result<Config> {
        self.flags = self.flags.resuming(run, &self.supervisor.project.root)?;
        self.subproject = run.rules.subproject.clone();
        let mut config = self.config()?;
        specialise(&mut config, run.job.phase.unwrap_or(Phase::Task), run.contract, run.plan());
        Ok(config)
    }

    fn prepare<'a>(
        &self,
        config: &Config,
        request: RunRequest,
        from: Inheritance<'a>,
        owner: Owner,
    ) -> (Config, NewRun<'a>) {
        let RunRequest { job, contract, plan, document } = request;
        let mut config = config.clone();
        let pinned_plan = if let Choice::Pinned(plan) = &plan { Some(plan) } else { None };
        specialise(&mut config, job.phase.unwrap_or(Phase::Task), contract, pinned_plan);
        let new = NewRun {
            owner,
            job: Assignment { flags: self.flags.0.clone(), ..job },
            contract,
            plan,
            document,
            at_stop: None,
            spent_before: from.spent,
            pinned_by: from.pins_of,
            facts: Vec::new(),
        };
        (config, new)
    }

    /// Finds what would otherwise fail only after a paid call.
    pub fn check_readiness(&self, config: &Config, contract: Contract) -> Result<()> {
        let project = &self.supervisor.project;
        let commits = contract != Contract::PLANNERS_DOCUMENT && config.rules.gates.git_clean;
        if project.git_dir.is_some() && (commits || config.regent.rollback_on_test_failure) {
            scm::check_identity(project)?;
        }
        LoopAgent::new(config, project)?;
        if config.rules.gates.review.enabled {
            review::check_readiness(project, &config.rules, &config.agent)?;
        }
        Ok(())
    }

    fn drive(&mut self, config: &Config, run: Run, hooks: &mut dyn PhaseHooks) -> Result<Run> {
        self.supervisor.output_chars = config.output.truncate_chars;
        self.supervisor.own_client = config.agent.clone();
        let agent = LoopAgent::new(config, &self.supervisor.project)?;
        let mut notices: Vec<_> = agent.describe(&run).into_iter().map(Event::info).collect();
        let is_capped = run.rules.limits.cost_budget.is_some() || run.rules.limits.max_time.is_some();
        if self.supervisor.build.is_some() {
            // The build has said all that.
            notices.clear();
        } else if !is_capped {
            notices.push(Event::warning(
                "Neither money nor time is capped. --budget and --max-time set limits.",
            ));
        }
        self.supervisor.record_events(&run, notices);
        Turns::new(self, config, &agent, hooks, run.clone()).take().inspect_err(|error| {
            let gone = Trigger::OwnerGone(format!("ralph could not go on: {error:#}"));
            // If even this cannot be stored, the run is found to be interrupted once this process is gone.
            let _ = self.supervisor.submit(&run, Submission::with(vec![Fact::OwnerKeptWorking], gone));
        })
    }

    pub fn interruption(&self) -> Trigger {
        if self.supervisor.interrupt.is_held() {
            Trigger::Pause("the user stopped the agent".into())
        } else {
            Trigger::OwnerGone("ralph was told to stop, or its output was closed".into())
        }
    }
}
