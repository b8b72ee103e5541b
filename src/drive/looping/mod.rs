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

use self::assignment::{Assignment, Companion, specialise};
use self::attempt::Client;
pub use self::flags::Flags;
use self::turns::Turns;
use crate::config::Config;
use crate::judge::plans::Choice;
use crate::judge::{Judge, Opening, Revival, Seat};
use crate::policy::event::Event;
use crate::policy::ledger::Ledger;
use crate::policy::prompt::Feedback;
use crate::policy::rules::Goal;
use crate::policy::run::{Phase, Run};
use crate::policy::summary;
use crate::policy::turn::Moment;
use crate::sys::scm;
use crate::sys::store::State;

pub struct Loop {
    pub judge: Judge,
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
        self.flags.load(&self.judge.project.root)
    }

    /// Starts a run and returns it as it ended. `config` is read once, before any agent could edit it.
    pub fn start(
        &mut self,
        config: &Config,
        assignment: Assignment,
        from: Inheritance,
        companion: &mut dyn Companion,
    ) -> Result<Run> {
        if assignment.goal != Goal::Documented {
            self.check_readiness(config)?;
        }
        let (config, run) = self.begin(config, assignment, from, Seat::of_loop())?;
        self.drive(&config, run, companion)
    }

    /// Starts a run, and no agent. Returns it with the settings that hold for its phase.
    pub fn begin(
        &self,
        config: &Config,
        assignment: Assignment,
        from: Inheritance,
        seat: Seat,
    ) -> Result<(Config, Run)> {
        if let Some(active) = self.judge.latest()?.filter(|run| run.ledger.is_running()) {
            bail!(summary::taken(&active));
        }
        let (config, opening, fill_in) = self.prepare(config, assignment, from);
        match self.judge.begin(&config, Opening { seat, ..opening }, fill_in)? {
            Ok(run) => Ok((config, run)),
            Err(active) => bail!(summary::taken(&active)),
        }
    }

    /// Revives `run` and returns it as it ended, or as it would if a limit is still spent.
    pub fn resume(&mut self, run: &Run, companion: &mut dyn Companion) -> Result<Run> {
        let config = self.config_to_resume(run)?;
        self.check_readiness(&config)?;
        let flags = self.flags.0.clone();
        match self.judge.revive(&run.id, &config, Seat::of_loop(), |state| state.run.flags = flags)? {
            Revival::Revived { run, .. } => self.drive(&config, run, companion),
            Revival::LimitStillSpent(run) => {
                self.judge.show(Event::error(summary::still_spent(&run)));
                Ok(run)
            }
        }
    }

    /// The command and the first prompt of a run, which is not started.
    pub fn rehearse(
        &self,
        config: &Config,
        assignment: Assignment,
        companion: &mut dyn Companion,
    ) -> Result<Rehearsal> {
        let (config, opening, fill_in) = self.prepare(config, assignment, Inheritance::Nothing);
        let mut state = State { run: self.judge.preview(&config, opening), ..State::default() };
        fill_in(&mut state);
        self.rehearse_turn(&config, &state.run, companion)
    }

    fn rehearse_turn(&self, config: &Config, run: &Run, companion: &mut dyn Companion) -> Result<Rehearsal> {
        let client = Client::new(config, &self.judge.project)?;
        let launch = client.launch(run);
        let instructions = companion.instructions(run)?;
        Ok(Rehearsal {
            announcement: [summary::announcement(run), client.describe(run)].concat(),
            command: [vec![launch.program], launch.args].concat(),
            prompt: turns::prompt(run, instructions.as_deref(), &Feedback::recalled(run), config).text(),
        })
    }

    pub fn config_to_resume(&mut self, run: &Run) -> Result<Config> {
        self.flags = self.flags.resuming(run, &self.judge.project.root)?;
        let mut config = self.config()?;
        specialise(&mut config, run.phase.unwrap_or(Phase::Task), run.rules.goal, run.observed.plan.as_ref());
        Ok(config)
    }

    fn prepare<'a>(
        &self,
        config: &Config,
        assignment: Assignment,
        from: Inheritance<'a>,
    ) -> (Config, Opening, impl FnOnce(&mut State) + use<'a>) {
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
        (
            config,
            Opening { seat: Seat::of_loop(), task, phase: Some(phase), plan, late: None, after },
            fill_in,
        )
    }

    /// What would otherwise fail only after a paid call.
    pub fn check_readiness(&self, config: &Config) -> Result<()> {
        let commits = config.rules.goal != Goal::Documented && config.rules.gates.git_clean;
        if self.judge.project.git_dir.is_some() && (commits || config.regent.rollback_on_test_failure) {
            scm::check_identity(&self.judge.project)?;
        }
        Client::new(config, &self.judge.project).map(drop)
    }

    fn drive(&mut self, config: &Config, run: Run, companion: &mut dyn Companion) -> Result<Run> {
        self.judge.output_chars = config.output.truncate_chars;
        let client = Client::new(config, &self.judge.project)?;
        let mut notices: Vec<_> = client.describe(&run).into_iter().map(Event::info).collect();
        if run.rules.limits.cost_budget.is_none() && run.rules.limits.max_time.is_none() {
            notices.push(Event::warning(
                "Neither money nor time is capped. --budget and --max-time set limits.",
            ));
        }
        self.judge.tell(&run, notices);
        let id = run.id.clone();
        Turns::new(self, config, &client, companion, run).take().inspect_err(|error| {
            // If even this cannot be stored, the run is found to be interrupted once this process is gone.
            let _ = self.judge.rule(&id, |state, _| {
                state.run.advance_clock(Utc::now());
                Some(Moment::Abandoned(format!("ralph could not go on: {error:#}")))
            });
        })
    }

    pub fn interruption(&self) -> Moment {
        if self.judge.interrupt.is_held() {
            Moment::Pause("the user stopped the agent".into())
        } else {
            Moment::Abandoned("ralph was told to stop, or its output was closed".into())
        }
    }
}

#[derive(serde::Serialize)]
pub struct Rehearsal {
    pub announcement: Vec<String>,
    pub command: Vec<String>,
    pub prompt: String,
}
