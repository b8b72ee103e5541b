//! A run's turns, one fresh agent each, until the supervisor ends it.

use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::Utc;

use super::Loop;
use super::agent::{self, LoopAgent};
use super::automation::GitAutomation;
use super::hooks::{PhaseHooks, UserInput};
use super::jobs::{self, Crew, CrewEnding};
use crate::agents::attempt::Failure;
use crate::agents::run::{FinishedProcess, StopReason};
use crate::config::Config;
use crate::engine::event::Event;
use crate::engine::run::Run;
use crate::engine::supervisor::{Fact, StoredDecision, Submission, Submitted};
use crate::engine::turn::{Trigger, Turn};
use crate::engine::verdict::Verdict;
use crate::messages::loop_prompt::{Feedback, LoopPrompt};
use crate::os::process::Control;
use crate::signals::DetectedSignals;
use crate::{messages, signals};

const WAKE_EVERY: Duration = Duration::from_millis(50);

pub struct Turns<'a> {
    looping: &'a Loop,
    config: &'a Config,
    agent: &'a LoopAgent<'a>,
    hooks: &'a mut dyn PhaseHooks,
    automation: GitAutomation<'a>,
    run: Run,
    feedback: Feedback,
    /// The count of attempts numbers the logs, since a failed attempt is no iteration.
    attempts: u32,
    /// How many iterations had been counted when the last attempt began.
    iterations_before: Option<u32>,
}

impl<'a> Turns<'a> {
    pub fn new(
        looping: &'a Loop,
        config: &'a Config,
        agent: &'a LoopAgent,
        hooks: &'a mut dyn PhaseHooks,
        run: Run,
    ) -> Self {
        Turns {
            looping,
            config,
            agent,
            hooks,
            automation: GitAutomation::new(&looping.supervisor, config, agent),
            feedback: Feedback::recalled(&run),
            run,
            attempts: 0,
            iterations_before: None,
        }
    }

    /// Returns the run as it ended.
    pub fn take(mut self) -> Result<Run> {
        let mut decision = self.submit(Vec::new(), Trigger::BeforeFirstTurn)?;
        if let (Verdict::Proceed { .. }, [baseline]) = (&decision.verdict, &decision.gates[..]) {
            self.looping
                .supervisor
                .record_events(&self.run, Vec::from_iter(messages::user::baseline(baseline)));
            self.feedback.gates = decision.gates.clone();
        }
        if let Some(count) =
            jobs::count(self.config, &decision.run).filter(|_| decision.run.ledger().is_running())
        {
            self.run = decision.run.clone();
            decision = self.work_side_by_side(count)?.unwrap_or(decision);
        }
        loop {
            self.run = decision.run;
            match decision.verdict {
                Verdict::EndNow => return self.finish(),
                Verdict::AlreadyEnded => {
                    self.looping.supervisor.display_event(Event::ended(&self.run));
                    return self.finish();
                }
                Verdict::Continue(reason) => {
                    self.feedback = Feedback { reason, gates: decision.gates };
                    self.announce_next_spec();
                }
                Verdict::Retry { after, usage_limit } => self.wait(after, usage_limit)?,
                Verdict::Proceed { .. } | Verdict::Wait | Verdict::AskIfWaiting(_) | Verdict::Chat => {}
            }
            decision = match self.prepare_turn()? {
                Some(ending) => ending,
                None => self.turn()?,
            };
        }
    }

    /// Has jobs do the plan's items, and returns the decision on what they leave. `None` if an agent here goes on.
    fn work_side_by_side(&mut self, count: usize) -> Result<Option<StoredDecision>> {
        let trigger = match Crew::new(self.looping, self.config, &self.run, count).work()? {
            // The gates judge the whole, and what they reject goes to an agent here as after any claim.
            CrewEnding::AllLanded => Trigger::Stop(Box::new(Turn {
                signals: DetectedSignals { claims_completion: true, ..DetectedSignals::default() },
                automation: self.automation.allowed(&self.run),
                ..Turn::default()
            })),
            CrewEnding::Short(trigger) => trigger,
            CrewEnding::HandedOver => return Ok(None),
        };
        self.submit(Vec::new(), trigger).map(Some)
    }

    fn finish(mut self) -> Result<Run> {
        self.automation.keep_safe_point(&self.run)?;
        Ok(self.run)
    }

    /// Returns the decision that ends the run, if the turn is not to be taken.
    fn prepare_turn(&mut self) -> Result<Option<StoredDecision>> {
        let supervisor = &self.looping.supervisor;
        let input = self.hooks.consult(&self.run)?;
        if input != UserInput::NotNeeded
            && let Some(run) = supervisor.record(&self.run, vec![Fact::ClockStoodStill])?
            && input == UserInput::Answered
        {
            // A view learns from this that the wait was not counted.
            supervisor
                .record_events(&run, vec![Event::started(&run, true, Vec::new(), supervisor.tasks(&run))]);
        }
        if input == UserInput::Left && !supervisor.interrupt.is_raised() {
            return self
                .submit(Vec::new(), Trigger::Pause("the user left with questions open".into()))
                .map(Some);
        }
        // A retry goes back to where the iteration's first attempt began.
        let iterations = self.run.ledger().iteration;
        let is_first = self.iterations_before.is_none();
        let is_retry = self.iterations_before.replace(iterations) == Some(iterations);
        if !is_retry && self.automation.allowed(&self.run).test {
            let decision = self.submit(Vec::new(), Trigger::BeforeRevertibleTurn)?;
            if !decision.run.ledger().is_running() {
                return Ok(Some(decision));
            }
        }
        if is_first && (self.run.way_back.is_some() || self.run.observed.was_killed) {
            self.automation.take_up_safe_point(&self.run)?;
        }
        if let Some(until) = supervisor.build_waits_until() {
            self.wait((until - Utc::now()).to_std().unwrap_or_default(), true)?;
        }
        if supervisor.is_told_to_stop() {
            return self.submit(Vec::new(), self.looping.interruption()).map(Some);
        }
        let decision = self.submit(vec![Fact::PromptIsDue], Trigger::MidTurn { listening: false })?;
        if !decision.run.ledger().is_running() {
            return Ok(Some(decision));
        }
        self.run = decision.run;
        Ok(None)
    }

    fn turn(&mut self) -> Result<StoredDecision> {
        let supervisor = &self.looping.supervisor;
        let iteration = self.run.ledger().iteration.saturating_add(1);
        supervisor.record_events(&self.run, vec![Event::Turn { iteration }]);
        let instructions = self.hooks.instructions(&self.run)?;
        let prompt = prompt(&self.run, instructions.as_deref(), &self.feedback, self.config);
        self.attempts += 1;
        let log = format!("{iteration:03}-agent-{}", self.attempts);
        let finished = self.agent.ask(supervisor, &self.run, &prompt.text(), &log);
        let trigger = match (&finished.attempt.outcome, finished.stopped_for) {
            (_, Some(StopReason::Asked)) => self.looping.interruption(),
            (_, Some(StopReason::Limit)) => Trigger::StoppedAtLimit,
            (Err(failure), _) => self.failed(failure),
            (Ok(message), _) => {
                let ralphs_words = prompt.ralphs_words();
                let earlier = &finished.attempt.earlier_answers;
                let message =
                    signals::deciding_answer(earlier, message, &self.run.rules.signals, &ralphs_words);
                Trigger::Stop(Box::new(self.describe_turn(message, &ralphs_words, &finished)))
            }
        };
        let is_iteration = matches!(trigger, Trigger::Stop(_));
        self.submit(vec![agent::cost_of(&finished, is_iteration)], trigger)
    }

    fn failed(&self, failure: &Failure) -> Trigger {
        self.looping.supervisor.record_events(&self.run, vec![Event::error(&failure.message)]);
        Trigger::Failure(failure.clone())
    }

    fn describe_turn(&mut self, message: &str, ralphs_words: &str, finished: &FinishedProcess) -> Turn {
        self.looping.supervisor.restore_documents(&self.run);
        Turn {
            message: message.to_owned(),
            signals: signals::read(message, &self.run.rules.signals, ralphs_words),
            unmetered: !finished.has_cost(),
            tokens: finished.attempt.tokens,
            own_tasks: finished.attempt.tasks.clone(),
            obstacle_to_commits: None,
            failed_command: finished.attempt.last_failed_command.clone(),
            background: Vec::new(),
            pause: !self.config.behavior.auto_continue,
            automation: self.automation.allowed(&self.run),
            document: self.hooks.document(&self.run, message),
        }
    }

    fn submit(&mut self, mut facts: Vec<Fact>, trigger: Trigger) -> Result<StoredDecision> {
        let supervisor = &self.looping.supervisor;
        facts.push(Fact::OwnerKeptWorking);
        let ends_an_iteration = matches!(trigger, Trigger::Stop(_));
        let submission =
            Submission { actions: Some(&mut self.automation), ..Submission::with(facts, trigger) };
        match supervisor.submit(&self.run, submission)? {
            Submitted::Decided(decision) => {
                if ends_an_iteration && decision.verdict != Verdict::AlreadyEnded {
                    self.automation.forget_safe_point();
                }
                Ok(*decision)
            }
            Submitted::Interrupted => self.submit(Vec::new(), self.looping.interruption()),
            Submitted::Displaced | Submitted::Dropped => Ok(StoredDecision::displaced(&self.run)),
        }
    }

    fn announce_next_spec(&self) {
        if let Some(next) = self.run.next_task.clone()
            && self.run.plan().is_some_and(|plan| plan.is_table)
        {
            self.looping.supervisor.record_events(&self.run, vec![Event::AutoContinue { next }]);
        }
    }

    /// Returns early if the run is stopped or its time is up, which the next turn finds out.
    fn wait(&self, span: Duration, usage_limit: bool) -> Result<()> {
        let supervisor = &self.looping.supervisor;
        let run = &self.run;
        let why = if usage_limit {
            "waiting for the usage limit to reset".to_owned()
        } else {
            format!("retry {} of {}", run.ledger().failures, run.rules.retry.max_retries)
        };
        // By the wall clock, so that a laptop that sleeps through the wait does not wait again.
        let until =
            chrono::TimeDelta::from_std(span).ok().and_then(|span| Utc::now().checked_add_signed(span));
        if let Some(until) = until.filter(|_| usage_limit) {
            supervisor.make_the_build_wait(until)?;
        }
        supervisor.record_events(run, vec![Event::Waiting { why, until }]);
        let mut watchdog = supervisor.watchdog(run);
        let began = Instant::now();
        while began.elapsed() < span
            && until > Some(Utc::now())
            && watchdog() == Control::Continue
            && !run.is_out_of_time()
        {
            std::thread::sleep(WAKE_EVERY);
        }
        Ok(())
    }
}

pub fn prompt<'a>(
    run: &'a Run,
    instructions: Option<&'a str>,
    feedback: &'a Feedback,
    config: &Config,
) -> LoopPrompt<'a> {
    LoopPrompt {
        run,
        body: instructions.or(run.job.instructions.as_deref()).unwrap_or(&run.job.task),
        feedback,
        output_chars: config.output.truncate_chars,
        show_iteration: config.output.include_iteration_count_in_prompt,
    }
}
