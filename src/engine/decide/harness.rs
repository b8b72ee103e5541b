//! A run on paper, for the tests of the decision.

use std::collections::VecDeque;

use super::decide;
use crate::config::rules::{Guardrail, Rules};
use crate::engine::contract::Contract;
use crate::engine::evidence::{ActionOutcome, Evidence, ProjectState};
use crate::engine::ledger::Ledger;
use crate::engine::turn::{Trigger, Turn};
use crate::engine::verdict::{ActionKind, Probe, Step, Verdict};
use crate::gates::result::{CommandRun, Gate, GateResult};
use crate::gates::review::history::{Review, Round};
use crate::gates::{self, GateReport, Objection};
use crate::git::{CommitId, ContentId};
use crate::plan::pin::Plan;
use crate::signals::DetectedSignals;

/// No decision takes this many steps.
const MOST_STEPS: usize = 200;

#[derive(Default)]
pub struct Harness {
    pub contract: Contract,
    pub rules: Rules,
    pub ledger: Ledger,
    pub content: u32,
    pub head: u32,
    pub checks_endings: bool,
    pub plan: Plan,
    /// These gates give this result whatever the content is.
    pub results: Vec<GateResult>,
    /// These gates fail on this content. Any other gate passes.
    pub red: Vec<(Gate, u32)>,
    /// The proof gate has these doubts.
    pub doubts: Vec<String>,
    /// What happens to the project during each of the next checks and actions.
    pub meanwhile: VecDeque<Meanwhile>,
    /// The files that the next pull cannot merge.
    pub conflicts: Vec<String>,
    pub safe_point: Option<u32>,
    pub review: Review,
    /// Each check, with the content that it began on and whether that stayed until its end.
    pub checks: Vec<(Gate, u32, bool)>,
    pub actions: Vec<ActionKind>,
    /// The results behind the last decision.
    pub gates: Vec<GateResult>,
}

#[derive(Clone, Copy, Debug)]
pub enum Meanwhile {
    Nothing,
    Edit(u32),
    Commit,
}

impl Harness {
    pub fn new() -> Harness {
        let mut harness = Harness::default();
        harness.ledger.see(&ContentId::new("0"));
        harness
    }

    /// Changes the project to something new.
    pub fn work(&mut self) -> &mut Harness {
        self.content = self.ledger.iteration + 1;
        self
    }

    pub fn failing(&mut self, gate: Gate, finding: &str) -> &mut Harness {
        self.results.retain(|result| result.name != gate);
        self.results.push(gate.fail("failed", vec![finding.into()]));
        self
    }

    pub fn with_guardrail(&mut self) -> &mut Harness {
        self.rules.guardrails =
            vec![Guardrail { command: "check".into(), fail_action: Default::default(), hint: None }];
        self
    }

    pub fn probed(&self) -> Vec<Gate> {
        self.checks.iter().map(|(gate, ..)| *gate).collect()
    }

    pub fn runs_of(&self, gate: Gate) -> usize {
        self.probed().into_iter().filter(|probed| *probed == gate).count()
    }

    pub fn stop(&mut self, turn: Turn) -> Verdict {
        self.meet(Trigger::Stop(Box::new(turn)))
    }

    pub fn meet(&mut self, trigger: Trigger) -> Verdict {
        let mut evidence = Evidence { may_check_ending: self.checks_endings, ..Evidence::default() };
        for _ in 0..MOST_STEPS {
            match decide(self.contract, &self.rules, &self.ledger, &trigger, &evidence) {
                Step::Probe(Probe::State) => evidence.add_state(self.state()),
                Step::Probe(Probe::InnerRepositories) => evidence.inner_work = Some(Vec::new()),
                Step::Probe(Probe::Gate(gate, _)) => {
                    let report = self.check(gate, &trigger);
                    evidence.add_report(report, self.state());
                }
                Step::Probe(Probe::ItemChecks(_)) => {
                    evidence.item_checks = Some(self.check(Gate::Checks, &trigger))
                }
                Step::Settle(decision) => evidence.settled = Some(decision),
                Step::Act(action) => {
                    assert!(!evidence.is_past(action.kind()), "{action:?} comes twice or too late");
                    evidence.add_action(action.kind(), self.act(action.kind()));
                }
                Step::Count(ledger) => {
                    assert_eq!(evidence.iteration.replace(ledger.iteration), None, "a turn is counted once");
                    self.ledger = *ledger;
                }
                Step::Decided(decision) => {
                    self.ledger = decision.ledger;
                    self.gates = decision.reports.into_iter().map(|report| report.result).collect();
                    return decision.verdict;
                }
            }
        }
        panic!("the decision does not end");
    }

    fn state(&self) -> ProjectState {
        let content = ContentId::new(self.content.to_string());
        let head = Some(CommitId::new(self.head.to_string()));
        ProjectState {
            work: content.clone(),
            content,
            head,
            is_committed: true,
            is_as_committed: true,
            plan: self.plan.clone(),
        }
    }

    fn check(&mut self, gate: Gate, trigger: &Trigger) -> GateReport {
        let before = self.state();
        let checked = self.content;
        let fails = self.red.contains(&(gate, checked));
        let result = match (self.results.iter().find(|result| result.name == gate), trigger) {
            (Some(result), _) => result.clone(),
            (None, Trigger::Stop(turn)) if gate == Gate::Tasks => {
                gates::tasks::judge(&self.plan, &turn.own_tasks)
            }
            _ if gate.runs_commands() => {
                GateResult::of_commands(gate, vec![command_that_exits(i32::from(fails))])
            }
            _ if fails && gate == Gate::Review => gate.fail("failed", vec!["always the same".into()]),
            _ if fails => gate.fail("failed", vec![checked.to_string()]),
            _ => gate.pass("fine"),
        };
        self.let_time_pass();
        let after = self.state();
        let was_disturbed = after.content != before.content || after.head != before.head;
        self.checks.push((gate, checked, !was_disturbed));
        let mut report = GateReport { was_disturbed, ..GateReport::new(before.content, before.head, result) };
        if gate == Gate::Review {
            if !self.review.has_verdict_on(&report.content) {
                let (content, iteration) = (report.content.clone(), self.ledger.iteration);
                let round = Round { content, iteration, reviewer: Some("it".into()), ..Round::default() };
                self.review.add_verdict(round, Vec::new());
            }
            report.review = Some(self.review.clone());
        }
        if matches!(gate, Gate::Integrity | Gate::Review) {
            let keyed = report.result.findings.iter().map(|text| Objection {
                key: key_of(text),
                text: text.clone(),
                basis: String::new(),
            });
            report.findings = keyed.collect();
        }
        if gate == Gate::Proof {
            report.doubts = self
                .doubts
                .iter()
                .map(|key| Objection { key: key.clone(), ..Objection::default() })
                .collect();
        }
        report
    }

    fn act(&mut self, action: ActionKind) -> ActionOutcome {
        self.actions.push(action);
        match action {
            ActionKind::MarkSafePoint => self.safe_point = Some(self.content),
            ActionKind::Commit => self.head += 1,
            ActionKind::RollBack => self.content = self.safe_point.take().expect("a safe point was marked"),
            ActionKind::Pull if !self.conflicts.is_empty() => {
                return ActionOutcome::Conflict(std::mem::take(&mut self.conflicts));
            }
            ActionKind::Merge => {
                let is_red = self.red.contains(&(Gate::Merge, self.content));
                let result =
                    if is_red { Gate::Merge.fail("red", Vec::new()) } else { Gate::Merge.pass("merged") };
                return ActionOutcome::Merged(Box::new(result));
            }
            ActionKind::Pull | ActionKind::Push | ActionKind::RunTasks => {}
        }
        self.let_time_pass();
        ActionOutcome::Done
    }

    fn let_time_pass(&mut self) {
        match self.meanwhile.pop_front() {
            Some(Meanwhile::Edit(content)) => self.content = content,
            Some(Meanwhile::Commit) => self.head += 1,
            Some(Meanwhile::Nothing) | None => {}
        }
    }
}

/// A finding's first word stands for its cause.
fn key_of(finding: &str) -> String {
    finding.split(' ').next().unwrap_or_default().to_owned()
}

fn command_that_exits(code: i32) -> CommandRun {
    CommandRun {
        command: "check".into(),
        exit_code: Some(code),
        abnormal_exit: None,
        output: String::new(),
        fingerprint: String::new(),
        log: None,
        hint: None,
        fail_action: Default::default(),
    }
}

pub fn says(message: &str) -> Turn {
    Turn { message: message.into(), ..Turn::default() }
}

pub fn claims() -> Turn {
    Turn {
        signals: DetectedSignals { claims_completion: true, blocker: None, ..DetectedSignals::default() },
        ..says("It is obsolete. RALPH_COMPLETE")
    }
}

pub fn is_stuck() -> Turn {
    Turn {
        signals: DetectedSignals {
            claims_completion: false,
            blocker: Some("I need the key".into()),
            ..DetectedSignals::default()
        },
        ..Turn::default()
    }
}
