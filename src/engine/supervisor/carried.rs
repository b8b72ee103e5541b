//! Findings that outlast their run. A new run starts from the project as it is, so it would not make them itself.

use std::collections::{BTreeMap, BTreeSet};

use super::Supervisor;
use crate::config::rules::{IntegrityMode, ProofMode};
use crate::engine::run::{CarriedFinding, Run, RunId};
use crate::gates::result::{Gate, Outcome};
use crate::gates::{self, Checkout, CheckoutMemory, Effects, GateReport, GateRules, Objection, Stopped};
use crate::git::own_files::OwnFiles;
use crate::store::approvals::Approvals;

impl Supervisor {
    /// Gives `new` the findings that stood when the last run on its branch ended short.
    pub(super) fn carry_findings(&self, new: &mut Run) {
        let previous = self
            .store
            .last_run_where(|run| run.contract.checks_work() && run.observed.branch == new.observed.branch);
        let Some(previous) =
            previous.filter(|run| !run.ledger.status.is_final() && new.contract.checks_work())
        else {
            return;
        };
        new.carried = self.findings_to_carry(&previous, new);
        if new.rules.gates.review.enabled {
            new.review = previous.review.handed_on();
        }
    }

    fn findings_to_carry(&self, previous: &Run, new: &Run) -> Vec<CarriedFinding> {
        let mut watchdog = || self.interrupt.control();
        let mut effects = Effects::unlogged(self.output_chars, &mut watchdog, &|_, _| {});
        let mut carried = recorded_findings(previous);
        // A run that was cancelled or out of time was not checked. While nothing has changed, that can be made up for.
        if self.checkout(previous).work() == previous.observed.work
            && let Ok(report) = self.check_as(previous, new, Gate::Integrity, &mut effects)
        {
            let findings = report.findings.into_iter();
            carried.extend(findings.map(|finding| CarriedFinding {
                run: previous.id.clone(),
                gate: Gate::Integrity,
                finding,
            }));
        }
        let mut keys = BTreeSet::new();
        carried.retain(|it| blocks(new, it.gate) && keys.insert(it.finding.key.clone()));
        // The integrity gate is quick, so what the user has put right since is not even mentioned.
        if let Ok(standing) = self.still_standing(new, Gate::Integrity, &carried, &mut effects) {
            carried.retain(|it| {
                it.gate != Gate::Integrity || standing.iter().any(|finding| finding.key == it.finding.key)
            });
        }
        carried
    }

    /// Those findings of `gate` that their own run would still make of the project as it is. One that cannot be
    /// checked again stands.
    pub(super) fn still_standing(
        &self,
        run: &Run,
        gate: Gate,
        carried: &[CarriedFinding],
        effects: &mut Effects,
    ) -> Result<Vec<Objection>, Stopped> {
        let mut by_run: BTreeMap<&RunId, Vec<&Objection>> = BTreeMap::new();
        for it in carried.iter().filter(|it| it.gate == gate) {
            by_run.entry(&it.run).or_default().push(&it.finding);
        }
        if by_run.is_empty() {
            return Ok(Vec::new());
        }
        let mut standing = Vec::new();
        for (id, findings) in by_run {
            let origin = self.store.last_run_where(|earlier| earlier.id == *id);
            match origin.map(|origin| self.check_as(&origin, run, gate, effects)).transpose()? {
                Some(report) if report.result.result != Outcome::Skipped && !report.is_plain_failure() => {
                    standing.extend(
                        report
                            .findings
                            .into_iter()
                            .filter(|now| findings.iter().any(|then| then.key == now.key)),
                    );
                }
                _ => standing.extend(findings.into_iter().cloned()),
            }
        }
        let approved = Approvals::of(&self.project).read().unwrap_or_default();
        standing.retain(|finding| !finding.is_among(&approved));
        Ok(standing)
    }

    /// Holds the project against the start of `origin`, under the rules of `run`.
    fn check_as(
        &self,
        origin: &Run,
        run: &Run,
        gate: Gate,
        effects: &mut Effects,
    ) -> Result<GateReport, Stopped> {
        let memory = CheckoutMemory { work_tree: run.checkout.work_tree.clone(), ..origin.checkout.clone() };
        let mut at =
            Checkout::open(&self.project, OwnFiles::of(&self.project.root, &run.files), memory, &origin.pins);
        let rules = GateRules { pulls_excused_since: Some(origin.started_at), ..GateRules::of(&run.rules) };
        effects.memory = Some(self.store.results_folder(&origin.id));
        gates::check(gate, &mut at, &origin.pins, rules, effects)
    }
}

/// The findings of the run's last check, and those that it took over and did not see go.
fn recorded_findings(run: &Run) -> Vec<CarriedFinding> {
    let mut carried = run.carried.clone();
    for gate in run.gates().iter().filter(|gate| gate.result != Outcome::Skipped) {
        carried.retain(|it| it.gate != gate.name || gate.keys.contains(&it.finding.key));
        let findings = run.last_check.iter().flat_map(|check| &check.findings);
        for finding in findings.filter(|finding| gate.keys.contains(&finding.key)) {
            carried.push(CarriedFinding { run: run.id.clone(), gate: gate.name, finding: finding.clone() });
        }
    }
    carried
}

fn blocks(run: &Run, gate: Gate) -> bool {
    match gate {
        Gate::Integrity => run.rules.gates.integrity == IntegrityMode::Block,
        // The review keeps its own findings, with their tests.
        Gate::Review => false,
        _ => matches!(run.rules.gates.proof, ProofMode::Block | ProofMode::Strict),
    }
}
