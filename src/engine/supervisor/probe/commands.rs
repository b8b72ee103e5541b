//! The gates that run the user's commands.

use super::{Prober, Stopped};
use crate::config::rules::Goal;
use crate::engine::turn::Evidence;
use crate::gates::result::{AbnormalExit, CommandRun, Gate, GateResult, Outcome};
use crate::git::tree::Tree;
use crate::text;
use crate::toolchain::excerpt::first_failure;
use crate::toolchain::{detect, test_output};

impl Prober<'_> {
    pub(super) fn tests(&mut self, evidence: &mut Evidence) -> Result<GateResult, Stopped> {
        if self.run.test_command().is_none() {
            self.run.observed.test_command = detect::detect(&self.work_tree().root);
        }
        let Some(line) = self.run.test_command().map(str::to_owned) else {
            return Ok(Gate::Tests.skip("no test command is configured or detected, so no tests ran"));
        };
        let before = self.read_tree();
        let (mut runs, mut ran_none) = (Vec::new(), false);
        for attempt in 0..=self.run.rules.gates.test_retries {
            let log = if attempt == 0 { "tests".to_owned() } else { format!("tests-retry-{attempt}") };
            let (run, output) = self.run_command(Gate::Tests, &line, &log)?;
            ran_none = run.passed() && test_output::ran_no_test(&output);
            let settled = run.passed()
                || matches!(run.trouble, Some(AbnormalExit::HookTimeout { .. } | AbnormalExit::OutOfTime));
            runs.push(run);
            if settled {
                break;
            }
        }
        let after = self.settle(Gate::Tests, before.ok(), evidence);
        let attempts = runs.len();
        let mut result = result_of(Gate::Tests, runs.pop().into_iter().collect());
        if ran_none {
            result.summary += ", but ran no test";
            if self.run.rules.goal == Goal::Tested {
                result.result = Outcome::Skipped;
            }
        } else if !result.failed() {
            if attempts > 1 {
                result.summary += &format!(", but only on attempt {attempts}: the tests are flaky");
            }
            if let Some(tree) = after.filter(|tree| self.unexcused(tree).next().is_none()) {
                self.run.observed.last_green_commit = tree.head;
            }
        }
        Ok(result)
    }

    pub(super) fn guardrails(&mut self, evidence: &mut Evidence) -> Result<GateResult, Stopped> {
        let guardrails = self.run.rules.guardrails.clone();
        if guardrails.is_empty() {
            return Ok(Gate::Guardrails.skip("none configured"));
        }
        let before = self.read_tree();
        let mut runs = Vec::new();
        for (number, guardrail) in (1..).zip(guardrails) {
            let (run, _) =
                self.run_command(Gate::Guardrails, &guardrail.command, &format!("guardrail-{number}"))?;
            runs.push(CommandRun { hint: guardrail.hint, fail_action: guardrail.fail_action, ..run });
        }
        self.settle(Gate::Guardrails, before.ok(), evidence);
        Ok(result_of(Gate::Guardrails, runs))
    }

    /// Notes what a command did to the tree, and returns the tree as it left it.
    fn settle(&mut self, gate: Gate, before: Option<Tree>, evidence: &mut Evidence) -> Option<Tree> {
        let after = self.read_tree().ok()?;
        self.note_rewritten(gate, &before?, &after);
        evidence.settled_content = Some(self.note_content(&after));
        Some(after)
    }
}

fn result_of(gate: Gate, commands: Vec<CommandRun>) -> GateResult {
    let failed: Vec<_> = commands.iter().filter(|run| !run.passed()).collect();
    let result = match (&failed[..], &commands[..]) {
        ([], [only]) => gate.pass(only.describe()),
        ([], all) => gate.pass(format!("{} exited 0", text::count(all.len(), "command"))),
        _ => {
            let described: Vec<_> = failed.iter().map(|run| run.describe()).collect();
            let finding = |run: &&CommandRun| first_failure(&run.output).unwrap_or_else(|| run.describe());
            gate.fail(described.join("; "), failed.iter().map(finding).collect())
        }
    };
    GateResult { commands, ..result }
}
