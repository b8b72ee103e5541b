//! The settings of the linters and type checkers that the guardrails run, held against those of the start.

use super::analysis::{is_needed_for_lints, loosened_lints};
use super::baseline_of;
use super::changes::BothSides;
use crate::gates::{Checkout, GateRules, Objection, Pins};

/// A doubt for each file in which the work made a guardrail accept more.
pub fn loosened(at: &Checkout, start: &Pins, rules: GateRules) -> Vec<Objection> {
    let commands: Vec<String> =
        rules.settings.guardrails.iter().map(|guardrail| guardrail.command.clone()).collect();
    if commands.is_empty() {
        return Vec::new();
    }
    let Some(git) = at.project().git() else { return Vec::new() };
    let sides = BothSides::read(&git, &baseline_of(at, start, rules), |changed, all| {
        all.iter().copied().filter(|path| is_needed_for_lints(path, changed)).collect()
    });
    // The integrity gate reads the same trees, and says why if they cannot be read.
    let Ok(sides) = sides else { return Vec::new() };
    Objection::on_files(&loosened_lints(&sides.before, &sides.after, &commands), &at.project().root)
}
