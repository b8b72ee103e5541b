//! The `tests` gate: the project's test command exits 0.

use super::result::{AbnormalExit, Gate, GateResult, Outcome};
use super::{Checkout, Effects, GateReport, GateRules, Stopped};
use crate::toolchain::detect::detect;
use crate::toolchain::test_output::ran_no_test;

pub fn check(at: &Checkout, rules: GateRules, effects: &mut Effects) -> Result<GateReport, Stopped> {
    let folder = &at.project().root;
    let Some(line) = at.test_command(rules.settings).map(str::to_owned).or_else(|| detect(folder)) else {
        let skipped = Gate::Tests.skip("no test command is configured or detected, so no tests ran");
        return Ok(GateReport::of(at, skipped));
    };
    let gates = &rules.settings.gates;
    let mut retries = 0;
    let (run, output) = loop {
        let log = if retries == 0 { "tests".to_owned() } else { format!("tests-retry-{retries}") };
        let (run, output) = effects.run_command(Gate::Tests, &line, folder, gates.timeout, &log)?;
        let is_out_of_time =
            matches!(run.abnormal_exit, Some(AbnormalExit::HookTimeout { .. } | AbnormalExit::OutOfTime));
        if run.passed() || is_out_of_time || retries == gates.test_retries {
            break (run, output);
        }
        retries += 1;
    };
    let ran_no_test = run.passed() && ran_no_test(&output);
    let mut result = GateResult::of_commands(Gate::Tests, vec![run]);
    if ran_no_test {
        result.summary += ", but ran no test";
        if rules.tests_must_run {
            result.result = Outcome::Skipped;
        }
    } else if !result.failed() && retries > 0 {
        result.summary += &format!(", but only on attempt {}: the tests are flaky", retries + 1);
    }
    Ok(GateReport { ran_no_test, ..GateReport::of(at, result) })
}
