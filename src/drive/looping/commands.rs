//! What `ralph run`, `ralph plan` and `ralph build` do.

use anyhow::{Context, Result, ensure};

use super::hooks::PlanFile;
use super::request::{RunRequest, existing_plan, plan_file};
use super::{DryRun, Inheritance, Loop, PLAN};
use crate::config::Config;
use crate::engine::contract::Contract;
use crate::engine::run::{Phase, Run};
use crate::engine::status::Status;
use crate::engine::supervisor::SpentBefore;
use crate::plan::{find, pin};
use crate::text;

pub enum LoopJob {
    Task(String),
    Plan,
    Build {
        spec: Option<String>,
    },
    /// Plan first if there is no plan.
    PlanAndBuild,
    /// Go on with the latest run, whichever of these began it.
    Resume,
}

impl Loop {
    /// Returns how the job's last run ended.
    pub fn work(&mut self, job: &LoopJob) -> Result<Status> {
        let mut config = self.config()?;
        let mut plan = self.plan_file(&config);
        let run = match self.request(job, &config)? {
            Some(request) => {
                self.supervisor.more_phases_follow = request.job.then_build;
                self.start(&config, request, Inheritance::default(), &mut plan)?
            }
            None => {
                let run = self.run_to_resume()?;
                self.flags = self.flags.resuming(&run, &plan.root)?;
                self.subproject = run.rules.subproject.clone();
                config = self.config()?;
                plan = self.plan_file(&config);
                self.supervisor.more_phases_follow = run.job.then_build;
                self.resume(&run, &mut plan)?
            }
        };
        if !run.job.then_build || run.ledger().status != Status::Complete {
            return Ok(run.ledger().status);
        }
        let build =
            RunRequest::build(&plan.root, &config, Some(pin::read_or_absent(&plan.root, &plan.file)))?;
        self.supervisor.more_phases_follow = false;
        Ok(self
            .start(
                &config,
                build,
                Inheritance { spent: SpentBefore::by(&run), pins_of: Some(&run) },
                &mut plan,
            )?
            .ledger()
            .status)
    }

    /// A resume keeps the run's task, so one that names another would silently do the wrong job.
    pub fn check_is_the_same_job(&self, job: &LoopJob) -> Result<()> {
        let run = self.run_to_resume()?;
        let is_the_same = match job {
            LoopJob::Task(task) => run.job.task == *task,
            LoopJob::Plan => run.job.phase == Some(Phase::Plan),
            LoopJob::Build { spec: Some(_) } => {
                self.request(job, &self.config()?)?.is_some_and(|asked| asked.job.task == run.job.task)
            }
            LoopJob::Build { spec: None } => run.job.phase == Some(Phase::Build),
            LoopJob::PlanAndBuild | LoopJob::Resume => true,
        };
        if let Some(asked) = self.flags.0.get(PLAN)
            && run.contract.checks_work()
        {
            ensure!(
                run.plan().is_some_and(|plan| plan.file == *asked),
                "the last run did not have the plan {asked}; without --resume a new one starts"
            );
        }
        let task = text::one_line(&run.job.task, 80);
        ensure!(
            is_the_same,
            "the last run had another task (\"{task}\"); `ralph run --resume` goes on with it, and without --resume a new one starts"
        );
        Ok(())
    }

    /// The plans between which the user must choose before `job` can start.
    pub fn rival_plans(&self, job: &LoopJob) -> Result<Vec<String>> {
        let config = self.config()?;
        if config.files.plan.is_some()
            || !matches!(job, LoopJob::Build { spec: None } | LoopJob::PlanAndBuild)
        {
            return Ok(Vec::new());
        }
        Ok(find::plans(&self.supervisor.project.root, self.subproject.as_deref()).rivals)
    }

    pub fn dry_run_job(&mut self, job: &LoopJob) -> Result<DryRun> {
        let config = self.config()?;
        let mut plan = self.plan_file(&config);
        match self.request(job, &config)? {
            Some(request) => self.dry_run(&config, request, &mut plan),
            None => {
                let mut run = self.run_to_resume()?;
                let config = self.config_to_resume(&run)?;
                run.rules = run.rules.reread(&config.rules);
                let items = self.supervisor.tasks(&run);
                if let Some(pinned) = &mut run.checkout.plan {
                    pinned.items = items;
                }
                self.dry_run_turn(&config, &run, &mut plan)
            }
        }
    }

    /// `None` for a resume.
    fn request(&self, job: &LoopJob, config: &Config) -> Result<Option<RunRequest>> {
        let root = &self.supervisor.project.root;
        let request = match job {
            LoopJob::Resume => return Ok(None),
            LoopJob::Task(task) => RunRequest::task(root, config, task),
            LoopJob::Plan => RunRequest::plan(root, config, false),
            LoopJob::Build { spec: Some(name) } => RunRequest::spec(root, config, name),
            LoopJob::Build { spec: None } => RunRequest::build(root, config, existing_plan(root, config)?),
            LoopJob::PlanAndBuild => match existing_plan(root, config)? {
                None => RunRequest::plan(root, config, true),
                // Planning turns a plan in prose into a checklist.
                Some(plan) if plan.items.is_empty() && plan.file == plan_file(root, config) => {
                    RunRequest::plan(root, config, true)
                }
                plan => RunRequest::build(root, config, plan),
            },
        };
        request.map(Some)
    }

    fn plan_file(&self, config: &Config) -> PlanFile {
        let root = self.supervisor.project.root.clone();
        PlanFile { file: plan_file(&root, config), root }
    }

    fn run_to_resume(&self) -> Result<Run> {
        let run = self
            .supervisor
            .latest()?
            .context("there is no run to resume here; start one with `ralph run -p TASK`")?;
        ensure!(
            run.contract != Contract::PLANNERS_DOCUMENT,
            "the last run is one of the planner's; run `ralph-planner` again to resume it"
        );
        ensure!(
            !run.job.task.is_empty(),
            "the last run has no task that a fresh agent could be given; resume it with `/ralph resume`"
        );
        Ok(run)
    }
}
