//! What `ralph run`, `ralph plan` and `ralph build` do.

use anyhow::{Context, Result, ensure};

use super::assignment::{Assignment, PlanFile, existing_plan, plan_file};
use super::{DryRun, Inheritance, Loop};
use crate::config::Config;
use crate::config::rules::Goal;
use crate::engine::run::{Phase, Run};
use crate::engine::status::Status;
use crate::plan::pin;
use crate::text;

pub enum Job {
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
    pub fn work(&mut self, job: &Job) -> Result<Status> {
        let mut config = self.config()?;
        let mut plan = self.plan_file(&config);
        let run = match self.assignment(job, &config)? {
            Some(assignment) => {
                self.supervisor.more_phases_follow = assignment.then_build;
                self.start(&config, assignment, Inheritance::Nothing, &mut plan)?
            }
            None => {
                let run = self.run_to_resume()?;
                self.flags = self.flags.resuming(&run, &plan.root)?;
                config = self.config()?;
                self.supervisor.more_phases_follow = run.then_build;
                self.resume(&run, &mut plan)?
            }
        };
        if !run.then_build || run.ledger.status != Status::Complete {
            return Ok(run.ledger.status);
        }
        let build =
            Assignment::build(&plan.root, &config, Some(pin::read_or_absent(&plan.root, &plan.file)))?;
        self.supervisor.more_phases_follow = false;
        Ok(self.start(&config, build, Inheritance::SpendAndPins(&run), &mut plan)?.ledger.status)
    }

    /// A resume keeps the run's task, so one that names another would silently do the wrong job.
    pub fn check_is_the_same_job(&self, job: &Job) -> Result<()> {
        let run = self.run_to_resume()?;
        let is_the_same = match job {
            Job::Task(task) => run.task == *task,
            Job::Plan => run.phase == Some(Phase::Plan),
            Job::Build { spec: Some(_) } => {
                self.assignment(job, &self.config()?)?.is_some_and(|asked| asked.task == run.task)
            }
            Job::Build { spec: None } => run.phase == Some(Phase::Build),
            Job::PlanAndBuild | Job::Resume => true,
        };
        let task = text::one_line(&run.task, 80);
        ensure!(
            is_the_same,
            "the last run had another task (\"{task}\"); `ralph run --resume` goes on with it, and without --resume a new one starts"
        );
        Ok(())
    }

    pub fn dry_run_job(&mut self, job: &Job) -> Result<DryRun> {
        let config = self.config()?;
        let mut plan = self.plan_file(&config);
        match self.assignment(job, &config)? {
            Some(assignment) => self.dry_run(&config, assignment, &mut plan),
            None => {
                let run = self.run_to_resume()?;
                let config = self.config_to_resume(&run)?;
                let rules = run.rules.reread(&config.rules);
                self.dry_run_turn(&config, &Run { rules, ..run }, &mut plan)
            }
        }
    }

    /// `None` for a resume.
    fn assignment(&self, job: &Job, config: &Config) -> Result<Option<Assignment>> {
        let root = &self.supervisor.project.root;
        let assignment = match job {
            Job::Resume => return Ok(None),
            Job::Task(task) => Assignment::task(config, task),
            Job::Plan => Assignment::plan(root, config, false),
            Job::Build { spec: Some(name) } => Assignment::spec(root, config, name),
            Job::Build { spec: None } => Assignment::build(root, config, existing_plan(root, config)),
            Job::PlanAndBuild => match existing_plan(root, config) {
                None => Assignment::plan(root, config, true),
                plan => Assignment::build(root, config, plan),
            },
        };
        assignment.map(Some)
    }

    fn plan_file(&self, config: &Config) -> PlanFile {
        PlanFile { root: self.supervisor.project.root.clone(), file: plan_file(config) }
    }

    fn run_to_resume(&self) -> Result<Run> {
        let run = self
            .supervisor
            .latest()?
            .context("there is no run to resume here; start one with `ralph run -p TASK`")?;
        ensure!(
            run.rules.goal != Goal::Documented,
            "the last run is one of the planner's; run `ralph-planner` again to resume it"
        );
        ensure!(
            !run.task.is_empty(),
            "the last run has no task that a fresh agent could be given; resume it with `/ralph resume`"
        );
        Ok(run)
    }
}
