//! One decision, from the moment to the verdict. The lock is released for every probe.

use anyhow::Result;
use chrono::Utc;

use super::Supervisor;
use super::probe::Prober;
use crate::engine::decide::decide;
use crate::engine::event::{Counters, Dollars, Event};
use crate::engine::run::{Check, Mark, Run};
use crate::engine::status::Status;
use crate::engine::turn::{Evidence, Probe, Trigger, Turn};
use crate::engine::verdict::{Decision, Step, Verdict};
use crate::gates::result::{Gate, GateResult};
use crate::plan::tasks::{self, Task};
use crate::store::State;
use crate::text;

const LAST_WORDS_KEPT: usize = 2_000;

pub struct StoredDecision {
    pub verdict: Verdict,
    pub run: Run,
    pub gates: Vec<GateResult>,
}

pub struct Hearing<'a> {
    supervisor: &'a Supervisor,
    pub trigger: Trigger,
    pub evidence: Evidence,
    /// The run as last stored, with what the probes have learned since.
    pub run: Run,
    next: Next,
}

enum Next {
    Probe(Probe),
    Ruled(Verdict, Vec<GateResult>),
}

impl Supervisor {
    /// Lets `prepare` update the run and say what happened, then decides. `None` if it declined, the run
    /// was replaced, or a signal cut the checks short.
    pub fn rule(
        &self,
        id: &str,
        prepare: impl FnOnce(&mut State, &mut Vec<Event>) -> Option<Trigger>,
    ) -> Result<Option<StoredDecision>> {
        self.hear(id, prepare)?.map_or(Ok(None), Hearing::close)
    }

    /// As `rule`, with the quick survey of `run` first, so that a turn that needs no slow check is stored once.
    pub fn survey_and_rule(
        &self,
        mut run: Run,
        prepare: impl FnOnce(&mut State, &mut Vec<Event>) -> Option<Trigger>,
    ) -> Result<Option<StoredDecision>> {
        let mut evidence = Evidence::default();
        self.probe(&mut run, Probe::ProjectState, &mut evidence);
        let hearing = self.hear_with(&run.id.clone(), evidence, |state, events| {
            prepare(state, events).inspect(|_| adopt_findings(&mut state.run, &mut run))
        });
        hearing?.map_or(Ok(None), Hearing::close)
    }

    /// The first half of `rule`: the turn is counted and stored, and no probe has run.
    pub fn hear(
        &self,
        id: &str,
        prepare: impl FnOnce(&mut State, &mut Vec<Event>) -> Option<Trigger>,
    ) -> Result<Option<Hearing<'_>>> {
        self.hear_with(id, Evidence::default(), prepare)
    }

    fn hear_with(
        &self,
        id: &str,
        evidence: Evidence,
        prepare: impl FnOnce(&mut State, &mut Vec<Event>) -> Option<Trigger>,
    ) -> Result<Option<Hearing<'_>>> {
        let opened = self.update(id, |state, events| {
            let mut trigger = prepare(state, events)?;
            let next = self.step(state, &mut trigger, &evidence, events);
            Some(Hearing { supervisor: self, trigger, evidence, run: state.run.clone(), next })
        });
        Ok(opened?.flatten())
    }

    /// Takes the project as it is now for seen, so that only later changes are progress.
    pub fn take_stock(&self, id: &str) -> Result<Option<Run>> {
        let Some(State { mut run, .. }) = self.store.peek()? else { return Ok(None) };
        let mut evidence = Evidence::default();
        self.probe(&mut run, Probe::ProjectState, &mut evidence);
        let survey = evidence.survey.unwrap_or_default();
        self.update(id, |state, _| {
            state.run.ledger.see(&survey.content);
            state.run.ledger.see_tasks(&survey.plan.with(&state.transcript.tasks()));
            state.run.clone()
        })
    }

    /// Checks one gate with no turn to judge. `None` if the check was told to stop.
    pub fn check_between_turns(&self, run: &mut Run, gate: Gate) -> Result<Option<GateResult>> {
        let mut evidence = Evidence::default();
        self.probe(run, Probe::Gate(gate), &mut evidence);
        self.update(&run.id, |state, _| {
            state.run.observed = run.observed.clone();
            evidence.settled_content.iter().for_each(|content| state.run.ledger.see(content));
        })?;
        Ok(evidence.gates.remove(&gate))
    }

    /// Whether the budget or the time would end the run if it were judged now. Nothing is stored.
    pub fn limit_is_reached(&self, run: &Run) -> bool {
        let mut ledger = run.ledger.clone();
        ledger.elapsed = run.elapsed_at(Utc::now());
        let step = decide(&run.rules, &ledger, &Trigger::MidTurn { listening: false }, &Evidence::default());
        matches!(step, Step::Decided(decision) if decision.verdict == Verdict::EndNow)
    }

    /// Returns false if the probe was told to stop.
    fn probe(&self, run: &mut Run, probe: Probe, evidence: &mut Evidence) -> bool {
        for file in run.documents.iter().filter(|_| probe == Probe::ProjectState) {
            match self.store.backup_or_restore(file) {
                Ok(false) => {}
                Ok(true) => self
                    .warn(format!("{} was missing, so ralph restored it from its own copy.", file.display())),
                Err(error) => self.warn(format!("{error:#}")),
            }
        }
        self.with_prober(run, |prober| prober.probe(probe, evidence).is_ok())
    }

    fn with_prober<T>(&self, run: &mut Run, look: impl FnOnce(&mut Prober) -> T) -> T {
        let told = Run { id: run.id.clone(), session_id: run.session_id.clone(), ..Run::default() };
        let mut prober = Prober {
            project: &self.project,
            logs: self.store.log_folder(&told.id),
            output_chars: self.output_chars,
            hook_limit: self.hook_limit.as_ref(),
            watchdog: &mut self.watchdog(&told),
            on_command: &|gate, command| {
                self.tell(&told, vec![Event::Checking { gate, command: command.to_owned() }])
            },
            run,
        };
        look(&mut prober)
    }

    fn step(
        &self,
        state: &mut State,
        trigger: &mut Trigger,
        evidence: &Evidence,
        events: &mut Vec<Event>,
    ) -> Next {
        // Nobody knows how long an owner has been gone, and that time was not the run's.
        if !matches!(trigger, Trigger::OwnerGone(_)) {
            state.run.advance_clock(Utc::now());
        }
        if let Trigger::Stop(turn) = trigger {
            turn.pause |= state.run.pause_requested;
        }
        loop {
            match decide(&state.run.rules, &state.run.ledger, trigger, evidence) {
                Step::Probe(probe) => return Next::Probe(probe),
                Step::Count(ledger) => {
                    state.run.ledger = *ledger;
                    if let Trigger::Stop(turn) = trigger {
                        turn.number = Some(state.run.ledger.iteration);
                        state.run.last_words = text::plain(&text::tail(&turn.message, LAST_WORDS_KEPT));
                    }
                }
                Step::Decided(decision) => return self.record(state, *decision, trigger, evidence, events),
            }
        }
    }

    fn record(
        &self,
        state: &mut State,
        decision: Decision,
        trigger: &Trigger,
        evidence: &Evidence,
        events: &mut Vec<Event>,
    ) -> Next {
        let Decision { verdict, ledger, gates } = decision;
        // A turn that is cut off is never surveyed, and what it committed is still the run's.
        if verdict == Verdict::EndNow && evidence.survey.is_none() && state.run.ledger.is_running() {
            state.run.last_commit_hash = self.head_of(&state.run);
        }
        state.run.ledger = ledger;
        if let Some(amend) = self.before_ending.as_ref().filter(|_| verdict == Verdict::EndNow) {
            amend(state);
        }
        let run = &mut state.run;
        if let (Trigger::Stop(turn), Some(survey), Verdict::Continue(_) | Verdict::EndNow) =
            (trigger, &evidence.survey, &verdict)
        {
            events.extend(record_iteration(run, turn, survey.plan.with(&turn.own_tasks), &gates));
        }
        if verdict == Verdict::EndNow {
            run.pause_requested = false;
            run.observed.uncommitted = match run.ledger.status {
                Status::Complete => Vec::new(),
                _ => self.with_prober(run, |prober| prober.uncommitted()),
            };
            events.push(Event::ended(run));
        }
        Next::Ruled(verdict, gates)
    }
}

/// Moves what the probes learned, outside the lock, into the run as it is stored now.
fn adopt_findings(stored: &mut Run, probed: &mut Run) {
    stored.observed = std::mem::take(&mut probed.observed);
    (stored.branch, stored.last_commit_hash) = (probed.branch.take(), probed.last_commit_hash.take());
}

fn record_iteration(run: &mut Run, turn: &Turn, tasks: Vec<Task>, gates: &[GateResult]) -> Option<Event> {
    let iteration = turn.number?;
    let claimed = turn.reading.claims_completion || gates.iter().any(|gate| gate.name == Gate::Tests);
    // Guardrails alone do not take the place of a claim's whole picture.
    if claimed || !gates.is_empty() && run.gates().len() <= gates.len() {
        let commit = run.last_commit_hash.clone();
        run.last_check = Some(Check { iteration, commit, gates: gates.to_vec() });
    }
    run.next_task = tasks::next(&tasks).map(|task| task.title.clone());
    let now = Mark { cost: run.ledger.spend.total(), elapsed: run.ledger.elapsed };
    let before = std::mem::replace(&mut run.last_mark, now);
    Some(Event::Iteration {
        claimed,
        cost: Dollars(now.cost - before.cost),
        tokens: turn.tokens,
        seconds: now.elapsed.saturating_sub(before.elapsed).as_secs_f64(),
        gates: gates.to_vec(),
        counters: Counters { iteration, ..Counters::of(run) },
        tasks,
    })
}

impl Hearing<'_> {
    /// Runs a probe now, ahead of the decision. Returns false if it was told to stop.
    pub fn probe(&mut self, probe: Probe) -> bool {
        self.supervisor.probe(&mut self.run, probe, &mut self.evidence)
    }

    /// Runs every probe that the decision needs, and stores no verdict yet. Returns false if told to stop.
    pub fn gather(&mut self) -> bool {
        while let Step::Probe(probe) =
            decide(&self.run.rules, &self.run.ledger, &self.trigger, &self.evidence)
        {
            if !self.probe(probe) {
                return false;
            }
        }
        true
    }

    /// Runs whatever else the decision asks for, and stores the verdict.
    pub fn close(mut self) -> Result<Option<StoredDecision>> {
        loop {
            let probe = match self.next {
                Next::Probe(probe) => probe,
                Next::Ruled(verdict, gates) => {
                    if verdict == Verdict::EndNow {
                        self.supervisor.notify(&self.run);
                    }
                    return Ok(Some(StoredDecision { verdict, run: self.run, gates }));
                }
            };
            if !self.evidence.holds(probe) && !self.probe(probe) && self.supervisor.interrupt.is_raised() {
                return Ok(None);
            }
            let Hearing { supervisor, trigger, evidence, run, .. } = &mut self;
            let next = supervisor.update(&run.id.clone(), |state, events| {
                adopt_findings(&mut state.run, run);
                let next = supervisor.step(state, trigger, evidence, events);
                *run = state.run.clone();
                next
            })?;
            let Some(next) = next else { return Ok(None) };
            self.next = next;
        }
    }
}
