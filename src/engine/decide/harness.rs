//! A run on paper, for the tests of the decision.

use super::decide;
use crate::config::rules::Rules;
use crate::engine::ledger::Ledger;
use crate::engine::turn::{Evidence, Plan, Probe, ProjectState, Trigger, Turn};
use crate::engine::verdict::{Step, Verdict};
use crate::gates::result::{Gate, GateResult};
use crate::signals::DetectedSignals;

pub struct Harness {
    pub rules: Rules,
    pub ledger: Ledger,
    pub content: u32,
    pub plan: Plan,
    /// Any other gate passes.
    pub results: Vec<GateResult>,
    pub probed: Vec<Gate>,
    /// Those of the last decision.
    pub gates: Vec<GateResult>,
}

impl Harness {
    pub fn new() -> Harness {
        let mut ledger = Ledger::default();
        ledger.see("0");
        let (results, probed, gates) = Default::default();
        Harness { rules: Rules::default(), ledger, content: 0, plan: Plan::None, results, probed, gates }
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

    pub fn stop(&mut self, turn: Turn) -> Verdict {
        self.meet(Trigger::Stop(Box::new(turn)))
    }

    pub fn meet(&mut self, mut trigger: Trigger) -> Verdict {
        let mut evidence = Evidence::default();
        loop {
            match decide(&self.rules, &self.ledger, &trigger, &evidence) {
                Step::Probe(probe) if evidence.holds(probe) => panic!("{probe:?} was asked for twice"),
                Step::Probe(Probe::ProjectState) => {
                    evidence.survey =
                        Some(ProjectState { content: self.content.to_string(), plan: self.plan.clone() });
                }
                Step::Probe(Probe::Gate(gate)) => {
                    self.probed.push(gate);
                    let result = self.results.iter().find(|result| result.name == gate).cloned();
                    evidence.gates.insert(gate, result.unwrap_or_else(|| gate.pass("fine")));
                }
                Step::Count(ledger) => {
                    let Trigger::Stop(turn) = &mut trigger else { panic!("only a stop is counted") };
                    assert_eq!(turn.number.replace(ledger.iteration), None, "a turn is counted once");
                    self.ledger = *ledger;
                }
                Step::Decided(decision) => {
                    (self.ledger, self.gates) = (decision.ledger, decision.gates);
                    return decision.verdict;
                }
            }
        }
    }
}

pub fn says(message: &str) -> Turn {
    Turn { message: message.into(), ..Turn::default() }
}

pub fn claims() -> Turn {
    Turn {
        reading: DetectedSignals { claims_completion: true, blocker: None },
        ..says("It is obsolete. RALPH_COMPLETE")
    }
}

pub fn is_stuck() -> Turn {
    Turn {
        reading: DetectedSignals { claims_completion: false, blocker: Some("I need the key".into()) },
        ..Turn::default()
    }
}
