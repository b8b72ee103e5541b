//! A run's turns, one fresh agent each, until the judge ends it.

use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::Utc;

use super::Loop;
use super::assignment::{Companion, Consultation};
use super::attempt::{Client, Cut, Outcome};
use super::source::Source;
use crate::config::Config;
use crate::judge::{Hearing, Ruling};
use crate::policy::agent::{Failure, FailureKind};
use crate::policy::event::Event;
use crate::policy::gate::Gate;
use crate::policy::prompt::{Feedback, Prompt};
use crate::policy::run::Run;
use crate::policy::status::Status;
use crate::policy::turn::{Moment, Probe, Turn};
use crate::policy::verdict::Verdict;
use crate::policy::{signal, text};
use crate::sys::process::Control;
use crate::sys::store::State;

const WAKE_EVERY: Duration = Duration::from_millis(50);

pub struct Turns<'a> {
    looping: &'a Loop,
    config: &'a Config,
    client: &'a Client<'a>,
    companion: &'a mut dyn Companion,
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
        companion: &'a mut dyn Companion,
        run: Run,
    ) -> Self {
        let source = Source::new(&looping.judge, config, client);
        Turns {
            looping,
            config,
            client,
            companion,
            source,
            feedback: Feedback::recalled(&run),
            run,
            attempts: 0,
        }
    }

    /// Returns the run as it ended.
    pub fn take(mut self) -> Result<Run> {
        let outset = self
            .looping
            .judge
            .survey_and_rule(self.run.clone(), |state, _| self.if_ours(state, |_| Moment::Outset));
        let mut ruling = outset?.unwrap_or_else(|| self.displaced());
        loop {
            self.run = ruling.run;
            match ruling.verdict {
                Verdict::End => return Ok(self.run),
                Verdict::Over => {
                    self.looping.judge.show(Event::ended(&self.run));
                    return Ok(self.run);
                }
                Verdict::Continue(shortfall) => {
                    self.feedback = Feedback { shortfall, gates: ruling.gates };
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
    fn turn(&mut self) -> Result<Option<Ruling>> {
        let judge = &self.looping.judge;
        match self.companion.consult(&self.run)? {
            Consultation::NotNeeded => {}
            consulted => {
                // The time that the user took was not the run's.
                judge.update(&self.run.id, |state, _| state.run.updated_at = Utc::now())?;
                if matches!(consulted, Consultation::Left) && !judge.interrupt.is_raised() {
                    return self
                        .rule(|_| Moment::Pause("the user left with questions open".into()))
                        .map(Some);
                }
            }
        }
        self.source.before_turn(&mut self.run)?;
        if judge.interrupt.is_raised() {
            return Ok(None);
        }
        let outset = self.rule(|state| {
            state.run.hand_over_notes();
            state.run.ledger.spend.keep_in_flight();
            Moment::Underway { listening: false }
        })?;
        if !outset.run.ledger.is_running() {
            return Ok(Some(outset));
        }
        self.run = outset.run;

        let iteration = self.run.ledger.iteration.saturating_add(1);
        judge.tell(&self.run, vec![Event::Turn { iteration }]);
        let instructions = self.companion.instructions(&self.run)?;
        let prompt = prompt(&self.run, instructions.as_deref(), &self.feedback, self.config);
        self.attempts += 1;
        let outcome = self.client.ask(
            judge,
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
                let reading = signal::read(message, &self.run.rules.signals, &prompt.ralphs_words());
                return self
                    .judge_turn(Turn { message: message.clone(), reading, ..Turn::default() }, &outcome);
            }
        };
        self.fail(failure, &outcome).map(Some)
    }

    /// With no failure, the attempt was stopped.
    fn fail(&self, failure: Option<Failure>, outcome: &Outcome) -> Result<Ruling> {
        if let Some(failure) = failure.as_ref().filter(|_| outcome.cut != Some(Cut::Limit)) {
            self.looping.judge.tell(&self.run, vec![Event::error(&failure.message)]);
        }
        self.rule(|state| {
            outcome.charge(&mut state.run, false);
            failure.map_or_else(|| self.looping.interruption(), Moment::Failure)
        })
    }

    fn judge_turn(&mut self, turn: Turn, outcome: &Outcome) -> Result<Option<Ruling>> {
        let turn = Turn {
            unmetered: !outcome.has_cost(),
            tokens: outcome.attempt.tokens,
            own_tasks: outcome.attempt.tasks.clone(),
            failed_command: outcome.attempt.last_failed_command.clone(),
            pause: !self.config.behavior.auto_continue,
            ..turn
        };
        let hearing = self.looping.judge.hear(&self.run.id, |state, _| {
            outcome.charge(&mut state.run, true);
            Some(Moment::Stop(Box::new(turn)))
        })?;
        let Some(mut hearing) = hearing else { return Ok(None) };
        if hearing.run.ledger.is_running() {
            hearing.probe(Probe::Survey);
            self.source.before_the_gates(&mut hearing)?;
            let advice = self.source.take_advice();
            if advice != hearing.run.advice {
                self.looping.judge.update(&self.run.id, |state, _| state.run.advice = advice)?;
            }
            self.examine_document(&mut hearing)?;
            if hearing.gather() {
                self.source.after_the_gates(&mut hearing);
            }
        }
        if self.looping.judge.interrupt.is_raised() { Ok(None) } else { hearing.close() }
    }

    fn examine_document(&mut self, hearing: &mut Hearing) -> Result<()> {
        if let Some(document) = self.companion.examine(&hearing.run)? {
            hearing.evidence.gates.insert(Gate::Document, document.result);
            hearing.evidence.survey.iter_mut().for_each(|survey| survey.content += &document.digest);
            if let (true, Moment::Stop(turn)) = (document.awaits_user, &mut hearing.moment) {
                turn.reading.blocker = None;
            }
        }
        Ok(())
    }

    fn rule(&self, moment: impl FnOnce(&mut State) -> Moment) -> Result<Ruling> {
        let ruling = self.looping.judge.rule(&self.run.id, |state, _| self.if_ours(state, moment))?;
        Ok(ruling.unwrap_or_else(|| self.displaced()))
    }

    fn if_ours(&self, state: &mut State, moment: impl FnOnce(&mut State) -> Moment) -> Option<Moment> {
        (state.run.session_id == self.run.session_id).then(|| {
            state.run.advance_clock(Utc::now());
            moment(state)
        })
    }

    /// Another run, or another owner, can take this one's place only after a cancel.
    fn displaced(&self) -> Ruling {
        let mut run = self.run.clone();
        (run.ledger.status, run.ledger.reason) =
            (Status::Cancelled, "another run has taken its place".into());
        Ruling { verdict: Verdict::Over, run, gates: Vec::new() }
    }

    fn announce_next_spec(&self) {
        let builds_specs = self.run.observed.plan.as_ref().is_some_and(|plan| plan.is_table);
        if let Some(next) = self.run.next_task.clone().filter(|_| builds_specs) {
            self.looping.judge.tell(&self.run, vec![Event::AutoContinue { next }]);
        }
    }

    /// Returns early if the run is stopped or its time is up, which the next turn finds out.
    fn wait(&self, span: Duration, usage_limit: bool) {
        let (judge, run) = (&self.looping.judge, &self.run);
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
        judge.tell(run, vec![Event::Waiting { why, until }]);
        let (mut watchdog, began) = (judge.watchdog(run), Instant::now());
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
