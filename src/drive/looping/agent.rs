//! The loop's agent: how it is started for a run, and how what it does reaches that run.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::agents::attempt::Activity;
use crate::agents::run::{AgentProcess, FinishedProcess, Observer};
use crate::agents::{self, Agent, Launch, Setup, UNDER_LOOP};
use crate::config::Config;
use crate::cost::money::Money;
use crate::engine::event::Event;
use crate::engine::run::Run;
use crate::engine::supervisor::{AttemptCost, Fact, Supervisor};
use crate::git::project::Project;
use crate::git::scratch::Redirection;
use crate::os::command_log::CommandLog;
use crate::os::process::{self, Control};
use crate::text;

/// The variable in which a job's agent finds the title of its item.
const TASK: &str = "RALPH_TASK";
/// A kill loses no more of the run's time than this.
const STORE_CLOCK_EVERY: Duration = Duration::from_secs(5);

/// The client that the settings chose.
pub struct LoopAgent<'a> {
    agent: Box<dyn Agent>,
    config: &'a Config,
    project: &'a Project,
}

struct RunObserver<'a> {
    supervisor: &'a Supervisor,
    run: &'a Run,
    watchdog: &'a mut dyn FnMut() -> Control,
    clock_stored: Instant,
}

impl<'a> LoopAgent<'a> {
    pub fn new(config: &'a Config, project: &'a Project) -> Result<LoopAgent<'a>> {
        Ok(LoopAgent {
            agent: agents::choose(config.agent.name.as_deref(), config.agent.command.as_deref())?,
            config,
            project,
        })
    }

    pub fn launch(&self, run: &Run) -> Launch {
        let Config { agent, claude, .. } = self.config;
        self.agent.launch(&Setup {
            command: agent.command.as_deref(),
            flags: &agent.flags,
            model: agent.model.as_deref(),
            max_turns: claude.max_turns,
            skip_permissions: claude.danger_skip_permissions,
            is_root: process::is_root(),
            budget_left: run.rules.limits.cost_budget.map(|budget| budget - run.ledger().spend.total()),
            folder: &self.project.root,
            git_dirs: &self.project.git_dirs(),
            is_file: &|path| self.project.root.join(path).is_file(),
            variable: &|name| std::env::var(name).ok(),
        })
    }

    /// The agent, its model and what it may do.
    pub fn describe(&self, run: &Run) -> Vec<String> {
        let Launch { model, permissions, program, .. } = self.launch(run);
        let name = self.config.agent.command.as_deref().unwrap_or(&program);
        let model = model.map_or("its default model".into(), |model| format!("model {model}"));
        vec![
            format!("Agent: {}, with {model}", text::one_line(name, 200)),
            format!("Permissions: {permissions}"),
        ]
    }

    /// Runs one agent process to its end.
    pub fn ask(&self, supervisor: &Supervisor, run: &Run, prompt: &str, log_name: &str) -> FinishedProcess {
        let launch = self.launch(run);
        let redirected =
            Redirection::of(self.project).map(|redirection| redirection.env()).unwrap_or_default();
        let mut env = Vec::from_iter(redirected.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        env.push((UNDER_LOOP, &run.id));
        env.extend(run.job.item.as_ref().map(|_| (TASK, run.job.task.as_str())));
        let process = AgentProcess {
            reader: self.agent.reader(launch.model.as_deref(), &run.rules.prices),
            launch,
            prices: &run.rules.prices,
            folder: &self.project.root,
            prompt,
            env: &env,
            hang_timeout: self.config.regent.hang_timeout,
            log: CommandLog::create(&supervisor.store.log_folder(&run.id), log_name),
        };
        let watchdog = &mut supervisor.watchdog(run);
        process.run(&mut RunObserver { supervisor, run, watchdog, clock_stored: Instant::now() })
    }
}

impl Observer for RunObserver<'_> {
    fn show(&mut self, activities: Vec<Activity>) {
        let events = activities.into_iter().map(|activity| Event::Agent { activity });
        self.supervisor.record_events(self.run, events.collect());
    }

    fn flooded(&mut self) {
        let warning =
            Event::warning("The agent has printed a great deal; from here on only samples are shown.");
        self.supervisor.record_events(self.run, vec![warning]);
    }

    /// The cost is stored at once, so that even a loop that is killed has it on record.
    fn cost_changed(&mut self, spent: Money) {
        // If the state cannot be written, the end of the turn finds that out and says so.
        let _ = self
            .supervisor
            .record(self.run, vec![Fact::RunningCost(spent), Fact::OwnerKeptWorking, Fact::CostChanged]);
    }

    fn limit_is_reached(&self, spent: Money) -> bool {
        self.supervisor.limit_is_reached(self.run, spent)
    }

    fn is_out_of_time(&self) -> bool {
        self.run.is_out_of_time()
    }

    fn control(&mut self) -> Control {
        if self.clock_stored.elapsed() >= STORE_CLOCK_EVERY {
            // The end of the turn reports a state that cannot be written.
            let _ = self.supervisor.record(self.run, vec![Fact::OwnerKeptWorking]);
            self.clock_stored = Instant::now();
        }
        (self.watchdog)()
    }
}

/// The program that a loop with these settings starts.
pub fn agent_program(config: &Config, project: &Project) -> Result<String> {
    Ok(LoopAgent::new(config, project)?.launch(&Run::default()).program)
}

/// An iteration with no known cost is charged the flat rate when it is counted, and any other attempt here.
pub fn cost_of(finished: &FinishedProcess, is_iteration: bool) -> Fact {
    Fact::AttemptEnded(AttemptCost {
        known: finished.attempt.spend(),
        owes_flat_rate: !is_iteration && finished.did_unmetered_work(),
    })
}
