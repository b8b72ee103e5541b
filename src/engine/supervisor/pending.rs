//! One decision, from its trigger to its verdict.
//!
//! The decision goes in rounds. Under the lock, the run is loaded, what was learned since the last round is
//! added, `decide` is asked, and the run is stored. Outside the lock, the step that `decide` asked for is carried
//! out. So nothing slow holds the lock, and a cancel that comes between two rounds wins.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::facts::{self, Fact, TranscriptNews};
use super::probes::{self, Occasion};
use super::{Supervisor, record};
use crate::agents::transcript::{self, Expected};
use crate::cost::money::Money;
use crate::cost::spend::Spend;
use crate::engine::decide::decide;
use crate::engine::event::Event;
use crate::engine::evidence::{ActionOutcome, Evidence, ProjectState};
use crate::engine::run::{Observed, Run};
use crate::engine::status::Status;
use crate::engine::turn::{Trigger, Turn};
use crate::engine::verdict::{Action, Decision, Probe, Step, Verdict};
use crate::gates::result::{Gate, GateResult};
use crate::gates::review::history::Review;
use crate::gates::{Checkout, GateReport};
use crate::messages::loop_prompt;
use crate::plan::tasks::Task;
use crate::store::Reading;

/// What a driver hands in for one decision.
pub struct Submission<'a> {
    /// The facts are applied in order, before the trigger is judged.
    pub facts: Vec<Fact>,
    pub trigger: Trigger,
    /// Carries out the actions that the turn's `Automation` allows.
    pub actions: Option<&'a mut dyn Actions>,
    /// A reply whose cost may still be on its way, and is waited for only if the run ends.
    pub last_reply: Option<LastReply>,
    /// An ending may wait for a check of the work.
    pub may_check_ending: bool,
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
    /// The review after a check, and what that check cost.
    review: Option<(Review, Spend)>,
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
        Submission { facts, trigger, actions: None, last_reply: None, may_check_ending: true }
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
            evidence: Evidence { may_check_ending: submission.may_check_ending, ..Evidence::default() },
            submission,
            run: run.clone(),
            checkout: None,
            unstored: Unstored::default(),
            is_ready_to_end: false,
        }
    }

    /// `may_decide` is asked in every round whether the stored run is still the submitter's to decide on.
    pub(super) fn finish(mut self, may_decide: &dyn Fn(&Run) -> bool) -> Result<Submitted> {
        let supervisor = self.supervisor;
        let tasks = supervisor.tasks_for(&self.submission.facts, &self.run);
        if matches!(self.submission.trigger, Trigger::Stop(_)) && !self.run.owner.is_loop {
            self.look_ahead();
        }
        // In the middle of a turn, only an ending looks at the project.
        let is_mid_turn = matches!(self.submission.trigger, Trigger::MidTurn { .. });
        let mut reading = if is_mid_turn { Reading::WithoutLists } else { Reading::Whole };
        loop {
            let id = self.run.id.clone();
            let next = supervisor.update_reading(reading, &id, |run, events| {
                if may_decide(run) {
                    self.round(run, &tasks, events)
                } else {
                    Next::Finish(Submitted::Displaced)
                }
            })?;
            let next = next.unwrap_or(Next::Finish(Submitted::Displaced));
            if !matches!(next, Next::Finish(_)) {
                reading = Reading::Whole;
                self.run = supervisor.store.with_lists(self.run)?;
            }
            let is_told_to_stop = supervisor.is_told_to_stop();
            match next {
                Next::Probe(Probe::State) => self.look(),
                Next::Probe(Probe::InnerRepositories) => {
                    self.evidence.inner_work = Some(probes::inner_work(supervisor, &self.run))
                }
                Next::Probe(_) if is_told_to_stop && self.evidence.settled.is_some() => {
                    self.evidence.may_check_ending = false;
                }
                Next::Probe(_) | Next::Act(_) if is_told_to_stop => {
                    return Ok(Submitted::Interrupted);
                }
                Next::Probe(Probe::Gate(gate, earlier)) => {
                    if let Some((report, state)) = self.check(gate, &earlier, None) {
                        self.evidence.add_report(report, state);
                    }
                }
                Next::Probe(Probe::ItemChecks(keys)) => {
                    if let Some((report, state)) = self.check(Gate::Checks, &[], Some(&keys)) {
                        self.evidence.item_checks = Some(report);
                        self.evidence.add_state(state);
                    }
                }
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

    /// Returns the report, and the project after the check. If the check is stopped, the next round finds the
    /// cancel or the signal that stopped it.
    fn check(
        &mut self,
        gate: Gate,
        earlier: &[GateReport],
        only_items: Option<&[String]>,
    ) -> Option<(GateReport, ProjectState)> {
        let checkout = self.checkout.get_or_insert_with(|| self.supervisor.checkout(&self.run));
        let turn = turn_of(&self.submission.trigger);
        // The run of the tests that follows each turn comes before the other gates, and serves a claim too.
        let is_claim = turn.is_some_and(|turn| turn.signals.claims_completion)
            || !earlier.is_empty() && self.evidence.settled.is_none();
        let occasion = Occasion { turn, is_claim, earlier, only_items };
        let report = probes::check(self.supervisor, &self.run, gate, occasion, checkout).ok()?;
        self.unstored.review = report.review.clone().map(|review| (review, report.cost.clone()));
        Some((report, ProjectState::of(checkout, &self.run.pins)))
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
        self.store_what_was_learned(run, events);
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
                Step::Settle(decision) => self.evidence.settled = Some(decision),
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

    fn store_decision(&mut self, run: &mut Run, decision: Decision, events: &mut Vec<Event>) -> Submitted {
        let verdict = decision.verdict.clone();
        let gates = decision.reports.iter().map(|report| report.result.clone()).collect();
        if verdict == Verdict::EndNow
            && let Some(observed) = self.unstored.at_ending.take()
        {
            run.observed = Observed { merged_at: run.observed.merged_at.take(), ..observed };
        }
        if matches!(verdict, Verdict::Continue(_)) {
            run.advice.extend(loop_prompt::newly_wrong(&decision.newly_wrong, self.supervisor.output_chars));
        }
        events.extend(record::decision(run, decision, &self.evidence, turn_of(&self.submission.trigger)));
        Submitted::Decided(Box::new(StoredDecision { verdict, run: run.clone(), gates }))
    }

    fn store_what_was_learned(&mut self, run: &mut Run, events: &mut Vec<Event>) {
        // What was paid for is kept, even if the project changed meanwhile and the report does not count.
        if let Some((review, cost)) = self.unstored.review.take() {
            run.ledger.spend.in_flight = Money::ZERO;
            run.ledger.spend.add(&cost);
            run.review = review.clone();
            events.push(Event::Review { review });
        }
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
}

fn turn_of(trigger: &Trigger) -> Option<&Turn> {
    match trigger {
        Trigger::Stop(turn) => Some(turn),
        _ => None,
    }
}
