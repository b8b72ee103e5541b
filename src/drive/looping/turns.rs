//! A run's turns, one fresh agent each, until the judge ends it.

use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::Utc;

use super::Loop;
use super::assignment::{PhaseHooks, UserInput};
use super::attempt::{Client, Cut, Outcome};
use super::source::Source;
use crate::agents::attempt::{Failure, FailureKind};
use crate::config::Config;
use crate::engine::event::Event;
use crate::engine::run::Run;
use crate::engine::status::Status;
use crate::engine::supervisor::{Hearing, StoredDecision};
use crate::engine::turn::{Probe, Trigger, Turn};
use crate::engine::verdict::Verdict;
use crate::gates::result::Gate;
use crate::messages::loop_prompt::{Feedback, Prompt};
use crate::os::process::Control;
use crate::store::State;
use crate::{signals, text};

const WAKE_EVERY: Duration = Duration::from_millis(50);

pub struct Turns<'a> {
    looping: &'a Loop,
    config: &'a Config,
    client: &'a Client<'a>,
    hooks: &'a mut dyn PhaseHooks,
    source: Source<'a>,
    run: Run,
    feedback: Feedback,
    /// Numbers the logs, since a failed attempt is no iteration.
    attempts: u32,
}

impl<'a> Turns<'a> {
    pub fn new(
        looping: &'a Loop,
        config: &'a Config,
        client: &'a Client,
        hooks: &'a mut dyn PhaseHooks,
        run: Run,
    ) -> Self {
        let source = Source::new(&looping.supervisor, config, client);
        Turns { looping, config, client, hooks, source, feedback: Feedback::recalled(&run), run, attempts: 0 }
    }

    /// Returns the run as it ended.
    pub fn take(mut self) -> Result<Run> {
        let outset = self
            .looping
            .supervisor
            .survey_and_rule(self.run.clone(), |state, _| self.if_ours(state, |_| Trigger::BeforeFirstTurn));
        let mut ruling = outset?.unwrap_or_else(|| self.displaced());
        loop {
            self.run = ruling.run;
            match ruling.verdict {
                Verdict::EndNow => return Ok(self.run),
                Verdict::AlreadyEnded => {
                    self.looping.supervisor.show(Event::ended(&self.run));
                    return Ok(self.run);
                }
                Verdict::Continue(reason) => {
                    self.feedback = Feedback { reason, gates: ruling.gates };
                    self.announce_next_spec();
                }
                Verdict::Retry { after, usage_limit } => self.wait(after, usage_limit),
                Verdict::Proceed { .. } | Verdict::Wait | Verdict::AskIfWaiting(_) | Verdict::Chat => {}
            }
            ruling = match self.turn()? {
                Some(ruling) => ruling,
                None => self.rule(|_| self.looping.interruption())?,
            };
        }
    }

    /// `None` if a signal or a key cut the turn short.
    fn turn(&mut self) -> Result<Option<StoredDecision>> {
        let supervisor = &self.looping.supervisor;
        match self.hooks.consult(&self.run)? {
            UserInput::NotNeeded => {}
            consulted => {
                // The time that the user took was not the run's.
                supervisor.update(&self.run.id, |state, _| state.run.updated_at = Utc::now())?;
                if matches!(consulted, UserInput::Left) && !supervisor.interrupt.is_raised() {
                    return self
                        .rule(|_| Trigger::Pause("the user left with questions open".into()))
                        .map(Some);
                }
            }
        }
        self.source.before_turn(&mut self.run)?;
        if supervisor.interrupt.is_raised() {
            return Ok(None);
        }
        let outset = self.rule(|state| {
            state.run.hand_over_notes();
            state.run.ledger.spend.keep_in_flight();
            Trigger::MidTurn { listening: false }
        })?;
        if !outset.run.ledger.is_running() {
            return Ok(Some(outset));
        }
        self.run = outset.run;

        let iteration = self.run.ledger.iteration.saturating_add(1);
        supervisor.tell(&self.run, vec![Event::Turn { iteration }]);
        let instructions = self.hooks.instructions(&self.run)?;
        let prompt = prompt(&self.run, instructions.as_deref(), &self.feedback, self.config);
        self.attempts += 1;
        let outcome = self.client.ask(
            supervisor,
            &self.run,
            &prompt.text(),
            &format!("{iteration:03}-agent-{}", self.attempts),
        );
        let failure = match (&outcome.attempt.outcome, outcome.cut) {
            (_, Some(Cut::Stopped)) => None,
            (_, Some(Cut::Limit)) => Some(Failure {
                kind: FailureKind::Transient,
                message: "the agent was stopped at a limit".into(),
            }),
            (Err(failure), _) => Some(failure.clone()),
            (Ok(message), _) => {
                let reading = signals::read(message, &self.run.rules.signals, &prompt.ralphs_words());
                return self
                    .judge_turn(Turn { message: message.clone(), reading, ..Turn::default() }, &outcome);
            }
        };
        self.fail(failure, &outcome).map(Some)
    }

    /// With no failure, the attempt was stopped.
    fn fail(&self, failure: Option<Failure>, outcome: &Outcome) -> Result<StoredDecision> {
        if let Some(failure) = failure.as_ref().filter(|_| outcome.cut != Some(Cut::Limit)) {
            self.looping.supervisor.tell(&self.run, vec![Event::error(&failure.message)]);
        }
        self.rule(|state| {
            outcome.charge(&mut state.run, false);
            failure.map_or_else(|| self.looping.interruption(), Trigger::Failure)
        })
    }

    fn judge_turn(&mut self, turn: Turn, outcome: &Outcome) -> Result<Option<StoredDecision>> {
        let turn = Turn {
            unmetered: !outcome.has_cost(),
            tokens: outcome.attempt.tokens,
            own_tasks: outcome.attempt.tasks.clone(),
            failed_command: outcome.attempt.last_failed_command.clone(),
            pause: !self.config.behavior.auto_continue,
            ..turn
        };
        let hearing = self.looping.supervisor.hear(&self.run.id, |state, _| {
            outcome.charge(&mut state.run, true);
            Some(Trigger::Stop(Box::new(turn)))
        })?;
        let Some(mut hearing) = hearing else { return Ok(None) };
        if hearing.run.ledger.is_running() {
            hearing.probe(Probe::ProjectState);
            self.source.before_the_gates(&mut hearing)?;
            let advice = self.source.take_advice();
            if advice != hearing.run.advice {
                self.looping.supervisor.update(&self.run.id, |state, _| state.run.advice = advice)?;
            }
            self.examine_document(&mut hearing)?;
            if hearing.gather() {
                self.source.after_the_gates(&mut hearing);
            }
        }
        if self.looping.supervisor.interrupt.is_raised() { Ok(None) } else { hearing.close() }
    }

    fn examine_document(&mut self, hearing: &mut Hearing) -> Result<()> {
        if let Some(document) = self.hooks.examine(&hearing.run)? {
            hearing.evidence.gates.insert(Gate::Document, document.result);
            hearing.evidence.survey.iter_mut().for_each(|survey| survey.content += &document.digest);
            if let (true, Trigger::Stop(turn)) = (document.awaits_user, &mut hearing.trigger) {
                turn.reading.blocker = None;
            }
        }
        Ok(())
    }

    fn rule(&self, trigger: impl FnOnce(&mut State) -> Trigger) -> Result<StoredDecision> {
        let ruling = self.looping.supervisor.rule(&self.run.id, |state, _| self.if_ours(state, trigger))?;
        Ok(ruling.unwrap_or_else(|| self.displaced()))
    }

    fn if_ours(&self, state: &mut State, trigger: impl FnOnce(&mut State) -> Trigger) -> Option<Trigger> {
        (state.run.session_id == self.run.session_id).then(|| {
            state.run.advance_clock(Utc::now());
            trigger(state)
        })
    }

    /// Another run, or another owner, can take this one's place only after a cancel.
    fn displaced(&self) -> StoredDecision {
        let mut run = self.run.clone();
        (run.ledger.status, run.ledger.reason) =
            (Status::Cancelled, "another run has taken its place".into());
        StoredDecision { verdict: Verdict::AlreadyEnded, run, gates: Vec::new() }
    }

    fn announce_next_spec(&self) {
        let builds_specs = self.run.observed.plan.as_ref().is_some_and(|plan| plan.is_table);
        if let Some(next) = self.run.next_task.clone().filter(|_| builds_specs) {
            self.looping.supervisor.tell(&self.run, vec![Event::AutoContinue { next }]);
        }
    }

    /// Returns early if the run is stopped or its time is up, which the next turn finds out.
    fn wait(&self, span: Duration, usage_limit: bool) {
        let (supervisor, run) = (&self.looping.supervisor, &self.run);
        let why = if usage_limit {
            "waiting for the usage limit to reset".to_owned()
        } else {
            format!(
                "retry {} of {} in {}",
                run.ledger.failures,
                run.rules.retry.max_retries,
                text::duration(span)
            )
        };
        // By the wall clock, so that a laptop that sleeps through the wait does not wait again.
        let until =
            chrono::TimeDelta::from_std(span).ok().and_then(|span| Utc::now().checked_add_signed(span));
        supervisor.tell(run, vec![Event::Waiting { why, until }]);
        let (mut watchdog, began) = (supervisor.watchdog(run), Instant::now());
        while began.elapsed() < span
            && until > Some(Utc::now())
            && watchdog() == Control::Continue
            && !run.is_out_of_time(Utc::now())
        {
            std::thread::sleep(WAKE_EVERY);
        }
    }
}

pub fn prompt<'a>(
    run: &'a Run,
    instructions: Option<&'a str>,
    feedback: &'a Feedback,
    config: &Config,
) -> Prompt<'a> {
    Prompt {
        run,
        body: instructions.or(run.instructions.as_deref()).unwrap_or(&run.task),
        feedback,
        output_chars: config.output.truncate_chars,
        show_iteration: config.output.include_iteration_count_in_prompt,
    }
}
