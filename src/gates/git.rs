//! The `git` gate: all of the work is committed.

use super::result::{Gate, GateResult};
use super::{Checkout, GateReport, GateRules, Pins};
use crate::git::tree;
use crate::text;

pub fn check(at: &Checkout, start: &Pins, rules: GateRules) -> GateReport {
    let result = if rules.settings.gates.git_clean { judge(at, start) } else { Gate::Git.switched_off() };
    GateReport::of(at, result)
}

fn judge(at: &Checkout, start: &Pins) -> GateResult {
    let Some(git) = at.project().git() else {
        return match (&start.commit, &start.snapshot) {
            (None, None) => Gate::Git.skip("not a git repository"),
            _ => Gate::Git.unreadable("the repository that the run started in is gone or damaged"),
        };
    };
    let tree = match at.tree() {
        Ok(tree) => tree,
        Err(error) => return Gate::Git.unreadable(error),
    };
    let hidden =
        match start.ownership.hidden.as_ref().map(|pinned| tree::hidden::edits(&git, pinned)).transpose() {
            Ok(hidden) => hidden.unwrap_or_default(),
            Err(error) => return Gate::Git.unreadable(error),
        };
    let mut files: Vec<_> =
        at.uncommitted(start).map(|(name, file)| format!("{}: {name}", file.change.name())).collect();
    let excused = tree.dirty.len() - files.len();
    files.extend(hidden.iter().map(|name| format!("modified, and hidden by `git update-index`: {name}")));
    match tree::open_operation(at.project()) {
        Some(operation) => Gate::Git.fail(format!("a {operation} is still open; finish or abort it"), files),
        None if !files.is_empty() => {
            Gate::Git.fail(format!("{} not committed", text::count(files.len(), "file")), files)
        }
        None if excused == 0 => Gate::Git.pass("clean"),
        None => Gate::Git.pass(format!(
            "clean but for {} from before the run or written by the checks",
            text::count(excused, "file")
        )),
    }
}
