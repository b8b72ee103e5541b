//! The `guardrails` gate: each of the user's other commands exits 0.

use super::result::{CommandRun, Gate, GateResult};
use super::{Checkout, Effects, GateReport, GateRules, Stopped};

pub fn check(at: &Checkout, rules: GateRules, effects: &mut Effects) -> Result<GateReport, Stopped> {
    let guardrails = &rules.settings.guardrails;
    if guardrails.is_empty() {
        return Ok(GateReport::of(at, Gate::Guardrails.skip("none configured")));
    }
    let timeout = rules.settings.gates.timeout;
    let mut runs = Vec::new();
    for (number, guardrail) in (1..).zip(guardrails) {
        let log = format!("guardrail-{number}");
        let (run, _) =
            effects.run_command(Gate::Guardrails, &guardrail.command, &at.project().root, timeout, &log)?;
        runs.push(CommandRun { hint: guardrail.hint.clone(), fail_action: guardrail.fail_action, ..run });
    }
    Ok(GateReport::of(at, GateResult::of_commands(Gate::Guardrails, runs)))
}
