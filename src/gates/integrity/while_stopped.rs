//! Tests that were weakened while the run was stopped. The user may do that, but so may an agent in a chat.

use std::collections::HashSet;

use anyhow::Result;

use super::analysis::IntegrityReport;
use super::compare_tests;
use crate::gates::{Checkout, Effects, GateRules, Objection, Pins};

/// A doubt for each weakening that `excused` lacks only because it sets those edits aside.
pub fn doubts(
    excused: &IntegrityReport,
    at: &Checkout,
    start: &Pins,
    rules: GateRules,
    effects: &mut Effects,
) -> Result<Vec<Objection>> {
    if start.ownership.edits_while_stopped.is_empty() {
        return Ok(Vec::new());
    }
    let mut strict = start.clone();
    strict.ownership.edits_while_stopped.clear();
    let all = compare_tests(at, &strict, rules, effects)?;
    let known: HashSet<&String> =
        excused.findings.iter().chain(&excused.worth_a_look).map(|it| &it.key).collect();
    let weakenings = all.findings.iter().chain(&all.worth_a_look).filter(|it| !known.contains(&it.key));
    Ok(weakenings
        .map(|finding| Objection {
            key: finding.key.clone(),
            text: format!("while the run was stopped, {finding}"),
            basis: String::new(),
        })
        .collect())
}
