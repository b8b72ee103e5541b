//! A run on paper, for the tests of the decision.

use super::decide;
use crate::policy::gate::{Gate, GateResult};
use crate::policy::ledger::Ledger;
use crate::policy::rules::Rules;
use crate::policy::signal::Reading;
use crate::policy::turn::{Evidence, Moment, Plan, Probe, Survey, Turn};
use crate::policy::verdict::{Step, Verdict};

pub struct Bench {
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

impl Bench {
    pub fn new() -> Bench {
        let mut ledger = Ledger::default();
        ledger.see("0");
        let (results, probed, gates) = Default::default();
        Bench { rules: Rules::default(), ledger, content: 0, plan: Plan::None, results, probed, gates }
    }

    /// Changes the project to something new.
    pub fn work(&mut self) -> &mut Bench {
        self.content = self.ledger.iteration + 1;
        self
    }

    pub fn failing(&mut self, gate: Gate, finding: &str) -> &mut Bench {
        self.results.retain(|result| result.name != gate);
        self.results.push(gate.fail("failed", vec![finding.into()]));
        self
    }

    pub fn stop(&mut self, turn: Turn) -> Verdict {
        self.meet(Moment::Stop(Box::new(turn)))
    }

    pub fn meet(&mut self, mut moment: Moment) -> Verdict {
        let mut evidence = Evidence::default();
        loop {
            match decide(&self.rules, &self.ledger, &moment, &evidence) {
                Step::Probe(probe) if evidence.holds(probe) => panic!("{probe:?} was asked for twice"),
                Step::Probe(Probe::Survey) => {
                    evidence.survey =
                        Some(Survey { content: self.content.to_string(), plan: self.plan.clone() });
                }
                Step::Probe(Probe::Gate(gate)) => {
                    self.probed.push(gate);
                    let result = self.results.iter().find(|result| result.name == gate).cloned();
                    evidence.gates.insert(gate, result.unwrap_or_else(|| gate.pass("fine")));
                }
                Step::Count(ledger) => {
                    let Moment::Stop(turn) = &mut moment else { panic!("only a stop is counted") };
                    assert_eq!(turn.number.replace(ledger.iteration), None, "a turn is counted once");
                    self.ledger = *ledger;
                }
                Step::Rule(decision) => {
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
        reading: Reading { claims_completion: true, blocker: None },
        ..says("It is obsolete. RALPH_COMPLETE")
    }
}

pub fn is_stuck() -> Turn {
    Turn {
        reading: Reading { claims_completion: false, blocker: Some("I need the key".into()) },
        ..Turn::default()
    }
}
