//! One agent process, watched from its start to its end.

use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::{Local, Utc};

use super::feed::Feed;
use crate::agents::attempt::{Attempt, Failure, FailureKind};
use crate::agents::{self, Agent, Launch, Reader, Setup};
use crate::config::Config;
use crate::cost::money::Money;
use crate::drive::UNDER_LOOP;
use crate::engine::event::{Dollars, Event};
use crate::engine::run::Run;
use crate::engine::supervisor::Supervisor;
use crate::git::LOCATION_VARIABLES;
use crate::git::project::Project;
use crate::os::command_log::CommandLog;
use crate::os::process::{self, Activity, Control, Job};
use crate::text;

/// How long a client may stay after its result.
const LINGER: Duration = Duration::from_secs(3);
const STDERR_KEPT: usize = 64 << 10;

pub struct Client<'a> {
    agent: Box<dyn Agent>,
    config: &'a Config,
    project: &'a Project,
}

pub struct Outcome {
    pub attempt: Attempt,
    pub cut: Option<Cut>,
    /// The agent did something, so it cost something, whatever the stream says.
    pub was_active: bool,
}

/// Why ralph ended the process.
#[derive(Clone, Copy, PartialEq)]
pub enum Cut {
    /// A signal, a key or `ralph cancel`.
    Stopped,
    /// The budget or the time is used up.
    Limit,
    Silent,
    Doomed,
    Lingered,
}

struct Watch<'a> {
    supervisor: &'a Supervisor,
    run: Run,
    reader: Box<dyn Reader>,
    feed: Feed,
    hang_timeout: Option<Duration>,
    heard_at: Instant,
    result_at: Option<Instant>,
    cut: Option<Cut>,
}

impl<'a> Client<'a> {
    pub fn new(config: &'a Config, project: &'a Project) -> Result<Client<'a>> {
        Ok(Client {
            agent: agents::choose(config.agent.name.as_deref(), config.agent.command.as_deref())?,
            config,
            project,
        })
    }

    pub fn launch(&self, run: &Run) -> Launch {
        let Config { agent, claude, .. } = self.config;
        let mut git_dirs: Vec<_> =
            self.project.git_dir.clone().into_iter().chain(self.project.common_dir()).collect();
        git_dirs.dedup();
        self.agent.launch(&Setup {
            command: agent.command.as_deref(),
            flags: &agent.flags,
            model: agent.model.as_deref(),
            max_turns: claude.max_turns,
            skip_permissions: claude.danger_skip_permissions,
            is_root: process::is_root(),
            budget_left: run.rules.limits.cost_budget.map(|budget| budget - run.ledger.spend.total()),
            git_dirs: &git_dirs,
            is_file: &|path| self.project.root.join(path).is_file(),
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

    pub fn ask(&self, supervisor: &Supervisor, run: &Run, prompt: &str, log_name: &str) -> Outcome {
        let launch = self.launch(run);
        let root = &self.project.root;
        let Some(program) = process::locate(&launch.program, root) else {
            return not_started(&launch, "it is not installed, not on PATH or not executable");
        };
        // Silence and the time limit bound it, and the watch sees to both.
        let job =
            Job::new(program, root, Duration::MAX).args(&launch.args).env(UNDER_LOOP, &run.id).input(prompt);
        let job = launch.env.iter().fold(job, |job, (name, value)| job.env(name, value));
        let mut watch = Watch {
            supervisor,
            run: run.clone(),
            reader: self.agent.reader(launch.model.as_deref(), &run.rules.prices),
            feed: Feed::default(),
            hang_timeout: self.config.regent.hang_timeout,
            heard_at: Instant::now(),
            result_at: None,
            cut: None,
        };
        let mut log = CommandLog::create(&supervisor.store.log_folder(&run.id), log_name);
        let (mut watchdog, mut stderr) = (supervisor.watchdog(run), Vec::new());
        let exit = LOCATION_VARIABLES.iter().fold(job, Job::env_remove).interrupt_first().watch(|activity| {
            if let Activity::Stdout(bytes) | Activity::Stderr(bytes) = activity {
                log.write(bytes);
                watch.heard_at = Instant::now();
            }
            match activity {
                Activity::Stdout(bytes) => watch.hear(bytes),
                Activity::Stderr(bytes) => {
                    stderr.extend_from_slice(bytes);
                    stderr.drain(..stderr.len().saturating_sub(STDERR_KEPT));
                }
                Activity::Tick => return watch.tick(watchdog()),
            }
            Control::Continue
        });
        log.finish();
        match exit {
            Ok(exit) => watch.finish(exit, &String::from_utf8_lossy(&stderr)),
            Err(error) => not_started(&launch, &error.to_string()),
        }
    }
}

impl Watch<'_> {
    fn hear(&mut self, bytes: &[u8]) {
        // What a lingering client says when it is interrupted must not take the place of its result.
        if self.cut == Some(Cut::Lingered) {
            return;
        }
        let heard = self.feed.push(bytes, &mut *self.reader);
        self.supervisor.tell(&self.run, heard.events);
        self.note_cost();
        self.result_at = self.reader.has_result().then(|| self.result_at.unwrap_or_else(Instant::now));
        // An answer that crosses the budget may be the last one, and is judged. More work is not begun.
        if heard.tools_returned && self.supervisor.limit_is_reached(&self.run) {
            self.cut.get_or_insert(Cut::Limit);
        }
    }

    /// Stored at once, so that even a loop that is killed has its cost on record.
    fn note_cost(&mut self) {
        let spent = self.reader.spent();
        if std::mem::replace(&mut self.run.ledger.spend.in_flight, spent) != spent {
            // If the state cannot be written, the end of the turn finds that out and says so.
            let _ = self.supervisor.update(&self.run.id, |state, events| {
                state.run.ledger.spend.in_flight = spent;
                state.run.advance_clock(Utc::now());
                events.push(Event::Spent { cost: Dollars(state.run.ledger.spend.total()) });
            });
        }
    }

    fn tick(&mut self, watchdog: Control) -> Control {
        self.supervisor.tell(&self.run, self.feed.sample());
        let cut = match self.result_at {
            _ if watchdog != Control::Continue => Some(Cut::Stopped),
            Some(since) => (since.elapsed() >= LINGER).then_some(Cut::Lingered),
            None if self.run.is_out_of_time(Utc::now()) => Some(Cut::Limit),
            None if self.reader.doomed() => Some(Cut::Doomed),
            None => {
                self.hang_timeout.filter(|timeout| self.heard_at.elapsed() >= *timeout).map(|_| Cut::Silent)
            }
        };
        self.cut = self.cut.or(cut);
        watchdog.max(if self.cut.is_some() { Control::Stop } else { Control::Continue })
    }

    fn finish(mut self, exit: process::Exit, stderr: &str) -> Outcome {
        self.hear(b"\n");
        self.supervisor.tell(&self.run, self.feed.sample());
        let code = if let process::Exit::Code(code) = exit { Some(code) } else { None };
        let (spent, has_result) = (self.reader.spent(), self.reader.has_result());
        let mut attempt = self.reader.finish(code, stderr, Local::now());
        // An answer that was whole before the agent could be stopped is paid for, and is judged.
        self.cut.take_if(|cut| *cut == Cut::Limit && has_result && attempt.outcome.is_ok());
        if let (Some(Cut::Silent), Some(timeout)) = (self.cut, self.hang_timeout) {
            let message = format!(
                "the agent was silent for {} (regent.hang_timeout_seconds) and was ended",
                text::duration(timeout)
            );
            attempt.outcome = Err(Failure { kind: FailureKind::Transient, message });
        }
        // A client that is interrupted may leave the request under way out of its own total.
        if self.cut == Some(Cut::Limit) {
            attempt.reported_cost = attempt.reported_cost.map(|reported| reported.max(spent));
        }
        Outcome { attempt, cut: self.cut, was_active: self.feed.was_active() }
    }
}

impl Outcome {
    pub fn has_cost(&self) -> bool {
        self.attempt.reported_cost.is_some() || !self.attempt.charges.is_empty()
    }

    /// Puts the attempt's cost in the place of the running figure. One that is no iteration, did work and
    /// has no known cost is charged the flat rate here.
    pub fn charge(&self, run: &mut Run, is_iteration: bool) {
        let spend = &mut run.ledger.spend;
        spend.in_flight = Money::ZERO;
        spend.reported += self.attempt.reported_cost.unwrap_or_default();
        for (model, cost) in &self.attempt.reported_by_model {
            *spend.reported_by_model.entry(model.clone()).or_default() += *cost;
        }
        spend.meter(&self.attempt.charges);
        let was_refused = self.cut.is_none()
            && self.attempt.outcome.as_ref().is_err_and(|failure| failure.kind != FailureKind::Transient);
        if !is_iteration && !self.has_cost() && self.was_active && !was_refused {
            spend.flat += run.rules.limits.cost_per_iteration;
        }
    }
}

fn not_started(launch: &Launch, why: &str) -> Outcome {
    let message = format!(
        "cannot run the agent `{}`: {why}. Install it, or correct agent.command or --agent",
        launch.program
    );
    let attempt = Attempt::that_ended(Err(Failure { kind: FailureKind::Fatal, message }));
    Outcome { attempt, cut: None, was_active: false }
}
