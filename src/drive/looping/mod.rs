//! The headless driver: the same decision as the hook, with a fresh agent process for each iteration.

pub mod assignment;
mod attempt;
mod feed;
mod flags;
pub mod jobs;
mod source;
mod turns;

use anyhow::{Result, bail};
use chrono::Utc;

use self::assignment::{Assignment, PhaseHooks, specialise};
use self::attempt::Client;
pub use self::flags::Flags;
use self::turns::Turns;
use crate::config::Config;
use crate::config::rules::Goal;
use crate::engine::event::Event;
use crate::engine::ledger::Ledger;
use crate::engine::run::{Phase, Run};
use crate::engine::supervisor::{NewRun, ResumeResult, Seat, Supervisor};
use crate::engine::turn::Trigger;
use crate::git::scm;
use crate::messages;
use crate::messages::loop_prompt::Feedback;
use crate::plan::pin::Choice;
use crate::store::State;

pub struct Loop {
    pub supervisor: Supervisor,
    pub flags: Flags,
}

/// What a run takes over from the phase before it.
#[derive(Clone, Copy)]
pub enum Inheritance<'a> {
    Nothing,
    /// One budget and one clock cover all phases.
    Spend(&'a Ledger),
    /// Also its pins, so that what the agent did while it planned is still the agent's doing.
    SpendAndPins(&'a Run),
}

impl Loop {
    pub fn config(&self) -> Result<Config> {
        self.flags.load(&self.supervisor.project.root)
    }

    /// Starts a run and returns it as it ended. `config` is read once, before any agent could edit it.
    pub fn start(
        &mut self,
        config: &Config,
        assignment: Assignment,
        from: Inheritance,
        hooks: &mut dyn PhaseHooks,
    ) -> Result<Run> {
        if assignment.goal != Goal::Documented {
            self.check_readiness(config)?;
        }
        let (config, run) = self.begin(config, assignment, from, Seat::of_loop())?;
        self.drive(&config, run, hooks)
    }

    /// Starts a run, and no agent. Returns it with the settings that hold for its phase.
    pub fn begin(
        &self,
        config: &Config,
        assignment: Assignment,
        from: Inheritance,
        seat: Seat,
    ) -> Result<(Config, Run)> {
        if let Some(active) = self.supervisor.latest()?.filter(|run| run.ledger.is_running()) {
            bail!(messages::user::taken(&active));
        }
        let (config, opening, fill_in) = self.prepare(config, assignment, from);
        match self.supervisor.begin(&config, NewRun { seat, ..opening }, fill_in)? {
            Ok(run) => Ok((config, run)),
            Err(active) => bail!(messages::user::taken(&active)),
        }
    }

    /// Revives `run` and returns it as it ended, or as it would if a limit is still spent.
    pub fn resume(&mut self, run: &Run, hooks: &mut dyn PhaseHooks) -> Result<Run> {
        let config = self.config_to_resume(run)?;
        self.check_readiness(&config)?;
        let flags = self.flags.0.clone();
        match self.supervisor.revive(&run.id, &config, Seat::of_loop(), |state| state.run.flags = flags)? {
            ResumeResult::Revived { run, .. } => self.drive(&config, run, hooks),
            ResumeResult::LimitStillSpent(run) => {
                self.supervisor.show(Event::error(messages::user::still_spent(&run)));
                Ok(run)
            }
        }
    }

    /// The command and the first prompt of a run, which is not started.
    pub fn dry_run(
        &self,
        config: &Config,
        assignment: Assignment,
        hooks: &mut dyn PhaseHooks,
    ) -> Result<DryRun> {
        let (config, opening, fill_in) = self.prepare(config, assignment, Inheritance::Nothing);
        let mut state = State { run: self.supervisor.preview(&config, opening), ..State::default() };
        fill_in(&mut state);
        self.dry_run_turn(&config, &state.run, hooks)
    }

    fn dry_run_turn(&self, config: &Config, run: &Run, hooks: &mut dyn PhaseHooks) -> Result<DryRun> {
        let client = Client::new(config, &self.supervisor.project)?;
        let launch = client.launch(run);
        let instructions = hooks.instructions(run)?;
        Ok(DryRun {
            announcement: [messages::user::announcement(run), client.describe(run)].concat(),
            command: [vec![launch.program], launch.args].concat(),
            prompt: turns::prompt(run, instructions.as_deref(), &Feedback::recalled(run), config).text(),
        })
    }

    pub fn config_to_resume(&mut self, run: &Run) -> Result<Config> {
        self.flags = self.flags.resuming(run, &self.supervisor.project.root)?;
        let mut config = self.config()?;
        specialise(&mut config, run.phase.unwrap_or(Phase::Task), run.rules.goal, run.observed.plan.as_ref());
        Ok(config)
    }

    fn prepare<'a>(
        &self,
        config: &Config,
        assignment: Assignment,
        from: Inheritance<'a>,
    ) -> (Config, NewRun, impl FnOnce(&mut State) + use<'a>) {
        let Assignment { phase, goal, task, instructions, plan, then_build, documents, pinned, criteria } =
            assignment;
        let mut config = config.clone();
        specialise(
            &mut config,
            phase,
            goal,
            if let Choice::Pinned(plan) = &plan { Some(plan) } else { None },
        );
        let after = match from {
            Inheritance::Nothing => None,
            Inheritance::Spend(ledger) | Inheritance::SpendAndPins(Run { ledger, .. }) => {
                Some(ledger.clone())
            }
        };
        let flags = self.flags.0.clone();
        let fill_in = move |State { run, .. }: &mut State| {
            (run.instructions, run.then_build, run.flags) = (instructions, then_build, flags);
            (run.documents, run.pins.document, run.criteria) = (documents, pinned, criteria);
            if let Inheritance::SpendAndPins(earlier) = from {
                run.inherit_pins(earlier);
            }
        };
        (config, NewRun { seat: Seat::of_loop(), task, phase: Some(phase), plan, late: None, after }, fill_in)
    }

    /// What would otherwise fail only after a paid call.
    pub fn check_readiness(&self, config: &Config) -> Result<()> {
        let commits = config.rules.goal != Goal::Documented && config.rules.gates.git_clean;
        if self.supervisor.project.git_dir.is_some() && (commits || config.regent.rollback_on_test_failure) {
            scm::check_identity(&self.supervisor.project)?;
        }
        Client::new(config, &self.supervisor.project).map(drop)
    }

    fn drive(&mut self, config: &Config, run: Run, hooks: &mut dyn PhaseHooks) -> Result<Run> {
        self.supervisor.output_chars = config.output.truncate_chars;
        let client = Client::new(config, &self.supervisor.project)?;
        let mut notices: Vec<_> = client.describe(&run).into_iter().map(Event::info).collect();
        if run.rules.limits.cost_budget.is_none() && run.rules.limits.max_time.is_none() {
            notices.push(Event::warning(
                "Neither money nor time is capped. --budget and --max-time set limits.",
            ));
        }
        self.supervisor.tell(&run, notices);
        let id = run.id.clone();
        Turns::new(self, config, &client, hooks, run).take().inspect_err(|error| {
            // If even this cannot be stored, the run is found to be interrupted once this process is gone.
            let _ = self.supervisor.rule(&id, |state, _| {
                state.run.advance_clock(Utc::now());
                Some(Trigger::OwnerGone(format!("ralph could not go on: {error:#}")))
            });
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

#[derive(serde::Serialize)]
pub struct DryRun {
    pub announcement: Vec<String>,
    pub command: Vec<String>,
    pub prompt: String,
}
