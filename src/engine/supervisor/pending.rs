//! One decision, from its trigger to its verdict.
//!
//! The decision goes in rounds. Under the lock, the run is loaded, what was learned since the last round is
//! added, `decide` is asked, and the run is stored. Outside the lock, the step that `decide` asked for is carried
//! out. So nothing slow holds the lock, and a cancel that comes between two rounds wins.

use std::path::PathBuf;

use anyhow::{Context, Result};
use chrono::Utc;

use super::facts::{self, Fact, TranscriptNews};
use super::{Supervisor, probes};
use crate::agents::transcript::{self, Expected};
use crate::cost::money::Money;
use crate::engine::decide::decide;
use crate::engine::event::{Counters, Dollars, Event};
use crate::engine::evidence::{ActionOutcome, Evidence, ProjectState};
use crate::engine::run::{Check, Observed, Run, Totals};
use crate::engine::status::Status;
use crate::engine::turn::{Trigger, Turn};
use crate::engine::verdict::{Action, Decision, Probe, Step, Verdict};
use crate::gates::result::{Gate, GateResult};
use crate::gates::{Checkout, GateReport};
use crate::plan::tasks::{self, Task};

/// What a driver hands in for one decision.
pub struct Submission<'a> {
    /// The facts are applied in order, before the trigger is judged.
    pub facts: Vec<Fact>,
    pub trigger: Trigger,
    /// Carries out the actions that the turn's `Automation` allows.
    pub actions: Option<&'a mut dyn Actions>,
    /// A reply whose cost may still be on its way, and is waited for only if the run ends.
    pub last_reply: Option<LastReply>,
}

pub struct LastReply {
    pub transcript: PathBuf,
    pub text: String,
}

/// Changes the repository when `decide` orders it.
pub trait Actions {
    /// Returns what came of the action, and what the next agent must hear of it.
    fn perform(&mut self, action: &Action, run: &Run) -> Result<(ActionOutcome, Option<String>)>;
}

#[must_use]
pub enum Submitted {
    Decided(Box<StoredDecision>),
    /// The event had been dealt with already, or does not concern the run.
    Dropped,
    /// Another run or another owner has taken the place of the submitter's.
    Displaced,
    /// A signal cut the checks short. The turn is counted, and has no verdict.
    Interrupted,
}

/// A verdict, with the run as it was stored.
pub struct StoredDecision {
    pub verdict: Verdict,
    pub run: Run,
    pub gates: Vec<GateResult>,
}

pub(super) struct PendingDecision<'a, 'b> {
    supervisor: &'a Supervisor,
    submission: Submission<'b>,
    /// The run as it was last stored.
    run: Run,
    evidence: Evidence,
    /// `None` until the project has been looked at.
    checkout: Option<Checkout>,
    unstored: Unstored,
    /// Whether the things that only an ending needs have been fetched.
    is_ready_to_end: bool,
}

/// What was learned outside the lock, and goes into the run in the next round.
#[derive(Default)]
struct Unstored {
    vanished: Option<Vec<String>>,
    advice: Option<String>,
    cost: Money,
    /// The project as the run leaves it.
    at_ending: Option<Observed>,
}

/// What is to be done after a round.
enum Next {
    Probe(Probe),
    Act(Action),
    PrepareEnding(Status),
    Finish(Submitted),
}

impl Submission<'_> {
    pub fn of(trigger: Trigger) -> Self {
        Submission::with(Vec::new(), trigger)
    }

    pub fn with(facts: Vec<Fact>, trigger: Trigger) -> Self {
        Submission { facts, trigger, actions: None, last_reply: None }
    }
}

impl StoredDecision {
    /// How a run ended for an owner that has lost it. Another run or owner can take its place only after a cancel.
    pub fn displaced(run: &Run) -> StoredDecision {
        let mut run = run.clone();
        let cancel = Trigger::Cancel("another run has taken its place".into());
        if let Step::Decided(decision) =
            decide(run.contract, &run.rules, &run.ledger, &cancel, &Evidence::default())
        {
            run.ledger = decision.ledger;
        }
        StoredDecision { verdict: Verdict::AlreadyEnded, run, gates: Vec::new() }
    }
}

impl Submitted {
    pub fn decided(self) -> Option<StoredDecision> {
        match self {
            Submitted::Decided(decision) => Some(*decision),
            Submitted::Dropped | Submitted::Displaced | Submitted::Interrupted => None,
        }
    }
}

impl<'a, 'b> PendingDecision<'a, 'b> {
    pub(super) fn new(supervisor: &'a Supervisor, run: &Run, submission: Submission<'b>) -> Self {
        PendingDecision {
            supervisor,
            submission,
            run: run.clone(),
            evidence: Evidence::default(),
            checkout: None,
            unstored: Unstored::default(),
            is_ready_to_end: false,
        }
    }

    /// `may_decide` is asked in every round whether the stored run is still the submitter's to decide on.
    pub(super) fn finish(mut self, may_decide: &dyn Fn(&Run) -> bool) -> Result<Submitted> {
        let supervisor = self.supervisor;
        let tasks = supervisor.tasks_if_ended(&self.run);
        if matches!(self.submission.trigger, Trigger::Stop(_)) && !self.run.owner.is_loop {
            self.look_ahead();
        }
        loop {
            let id = self.run.id.clone();
            let next = supervisor.update(&id, |run, events| {
                if may_decide(run) {
                    self.round(run, &tasks, events)
                } else {
                    Next::Finish(Submitted::Displaced)
                }
            })?;
            match next.unwrap_or(Next::Finish(Submitted::Displaced)) {
                Next::Probe(Probe::State) => self.look(),
                Next::Probe(Probe::InnerRepositories) => {
                    self.evidence.inner_work = Some(probes::inner_work(supervisor, &self.run))
                }
                Next::Probe(Probe::Gate(..)) | Next::Act(_) if supervisor.interrupt.is_raised() => {
                    return Ok(Submitted::Interrupted);
                }
                Next::Probe(Probe::Gate(gate, earlier)) => self.check(gate, &earlier),
                Next::Act(action) => self.act(&action)?,
                Next::PrepareEnding(status) => self.prepare_ending(status),
                Next::Finish(submitted) => {
                    if matches!(&submitted, Submitted::Decided(decision) if decision.verdict == Verdict::EndNow)
                    {
                        supervisor.notify(&self.run);
                    }
                    return Ok(submitted);
                }
            }
        }
    }

    /// The user waits for a hook, so its stop looks at the project first. A plain turn then takes one round.
    fn look_ahead(&mut self) {
        for fact in &self.submission.facts {
            if let Fact::AgentWorksIn(work_tree) = fact {
                self.run.checkout.work_tree = work_tree.clone();
            }
        }
        self.look();
    }

    fn look(&mut self) {
        self.supervisor.restore_documents(&self.run);
        let checkout = match &mut self.checkout {
            Some(checkout) => {
                checkout.refresh(&self.run.pins);
                checkout
            }
            none => none.insert(self.supervisor.checkout(&self.run)),
        };
        self.unstored.vanished = Some(checkout.vanished(&self.run.pins));
        self.evidence.add_state(ProjectState::of(checkout, &self.run.pins));
    }

    fn check(&mut self, gate: Gate, earlier: &[GateReport]) {
        let checkout = self.checkout.get_or_insert_with(|| self.supervisor.checkout(&self.run));
        let turn = turn_of(&self.submission.trigger);
        // If the check is stopped, the next round finds the cancel or the signal that stopped it.
        if let Ok(report) = probes::check(self.supervisor, &self.run, turn, gate, earlier, checkout) {
            self.unstored.cost += report.cost;
            self.evidence.add_report(report, ProjectState::of(checkout, &self.run.pins));
        }
    }

    fn act(&mut self, action: &Action) -> Result<()> {
        let actions = self.submission.actions.as_mut().context("only a loop can change the repository")?;
        let (outcome, advice) = actions.perform(action, &self.run)?;
        self.unstored.advice = advice;
        self.evidence.add_action(action.kind(), outcome);
        Ok(())
    }

    fn prepare_ending(&mut self, status: Status) {
        self.is_ready_to_end = true;
        if let Some(LastReply { transcript, text }) = &self.submission.last_reply {
            transcript::await_reply(transcript, None, Expected::Text(text));
            let news = TranscriptNews::read(&self.run, Some(transcript));
            self.submission.facts.push(Fact::TranscriptGrew(Box::new(news)));
        }
        let checkout = self.checkout.take().unwrap_or_else(|| self.supervisor.checkout(&self.run));
        self.unstored.at_ending = Some(self.supervisor.observe_ending(&self.run, &checkout, status));
    }

    /// The part that runs under the lock.
    fn round(&mut self, run: &mut Run, tasks: &[Task], events: &mut Vec<Event>) -> Next {
        if facts::apply(std::mem::take(&mut self.submission.facts), run, tasks, events).is_break() {
            return Next::Finish(Submitted::Dropped);
        }
        self.store_what_was_learned(run);
        // Nobody knows how long an owner has been gone, and that time was not the run's.
        if !matches!(self.submission.trigger, Trigger::OwnerGone(_)) {
            run.advance_clock();
        }
        if let Trigger::Stop(turn) = &mut self.submission.trigger {
            turn.pause |= run.pause_requested;
        }
        let next = loop {
            match decide(run.contract, &run.rules, &run.ledger, &self.submission.trigger, &self.evidence) {
                Step::Probe(probe) => break Next::Probe(probe),
                Step::Act(action) => break Next::Act(action),
                Step::Count(ledger) => {
                    let is_an_answer = std::mem::replace(&mut run.ledger, *ledger).awaits_answer;
                    run.advice.clear();
                    run.way_back = None;
                    self.evidence.iteration = Some(run.ledger.iteration);
                    if let Some(turn) = turn_of(&self.submission.trigger) {
                        run.last_words = Run::last_words_of(&turn.message);
                    }
                    if is_an_answer {
                        run.answer_to_doubts = Some(run.last_words.clone());
                    }
                }
                Step::Decided(decision) if decision.verdict == Verdict::EndNow && !self.is_ready_to_end => {
                    break Next::PrepareEnding(decision.ledger.status);
                }
                Step::Decided(decision) => break Next::Finish(self.store_decision(run, *decision, events)),
            }
        };
        self.run = run.clone();
        next
    }

    fn store_what_was_learned(&mut self, run: &mut Run) {
        run.ledger.spend.reported += std::mem::take(&mut self.unstored.cost);
        run.advice.extend(self.unstored.advice.take());
        if let Some(vanished) = self.unstored.vanished.take() {
            run.observed.vanished = vanished;
        }
        let Some(checkout) = &self.checkout else { return };
        run.checkout = checkout.memory().clone();
        run.observed.work = checkout.work();
        if let Ok(tree) = checkout.tree() {
            run.observed.head = tree.head.clone();
            run.observed.branch = tree.branch.clone();
        }
    }

    fn store_decision(&mut self, run: &mut Run, decision: Decision, events: &mut Vec<Event>) -> Submitted {
        let Decision { verdict, ledger, reports, claimed } = decision;
        run.ledger = ledger;
        let had_uncommitted_files =
            self.evidence.present.as_ref().is_some_and(|present| !present.is_as_committed);
        let mut check =
            Check { commit: run.observed.head.clone(), had_uncommitted_files, ..Check::default() };
        for report in reports {
            if report.result.failed() {
                check.findings.extend(report.findings);
                check.only_old_failures |= report.only_old_failures;
            }
            if let Some(comparison) = report.comparison {
                run.observed.comparison = comparison;
            }
            check.gates.push(report.result);
        }
        let gates = check.gates.clone();
        if matches!(verdict, Verdict::Continue(_) | Verdict::EndNow) {
            events.extend(self.store_iteration(run, claimed, check));
        }
        if verdict == Verdict::EndNow {
            run.pause_requested = false;
            if let Some(observed) = self.unstored.at_ending.take() {
                let comparison = std::mem::take(&mut run.observed.comparison);
                run.observed = Observed { comparison, ..observed };
            }
            events.push(Event::ended(run));
        }
        Submitted::Decided(Box::new(StoredDecision { verdict, run: run.clone(), gates }))
    }

    /// `None` if no turn was counted.
    fn store_iteration(&self, run: &mut Run, claimed: bool, check: Check) -> Option<Event> {
        let iteration = self.evidence.iteration?;
        let turn = turn_of(&self.submission.trigger)?;
        let own_tasks = if self.evidence.was_rolled_back() { &[][..] } else { &turn.own_tasks };
        let tasks = self.evidence.present.as_ref()?.plan.with(own_tasks);
        let gates = check.gates.clone();
        // Guardrails alone do not take the place of a claim's whole picture.
        if claimed || !gates.is_empty() && run.gates().len() <= gates.len() {
            run.last_check = Some(Check { iteration, ..check });
        }
        run.observed.progress_counted_at = Some(Utc::now());
        run.next_task = tasks::next(&tasks).map(|task| task.title.clone());
        let now = Totals { cost: run.ledger.spend.total(), elapsed: run.ledger.elapsed };
        let before = std::mem::replace(&mut run.last_totals, now);
        Some(Event::Iteration {
            claimed,
            cost: Dollars(now.cost - before.cost),
            tokens: turn.tokens,
            seconds: now.elapsed.saturating_sub(before.elapsed).as_secs_f64(),
            gates,
            counters: Counters { iteration, ..Counters::of(run) },
            tasks,
        })
    }
}

fn turn_of(trigger: &Trigger) -> Option<&Turn> {
    match trigger {
        Trigger::Stop(turn) => Some(turn),
        _ => None,
    }
}
