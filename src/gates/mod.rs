//! The checks that a claim of completion must pass.
//!
//! A gate gets a [`Checkout`], the [`Pins`] from the start of the work and the [`GateRules`], and answers with
//! a [`GateReport`] that names the content it checked. It knows nothing of runs, the store or drivers, so a
//! run, `ralph verify` and `ralph doctor` all call [`check`]. A gate passes, fails or does not apply; one that
//! should apply and cannot be checked has failed.

mod checkout;
pub mod checks;
pub mod document;
mod effects;
mod git;
mod guardrails;
pub mod integrity;
mod pins;
mod proof;
mod report;
pub mod result;
pub mod review;
pub mod tasks;
mod tests_gate;

use chrono::{DateTime, Utc};

pub use self::checkout::{Checkout, CheckoutMemory, SameContent};
use self::document::DocumentRules;
pub use self::effects::{Effects, HookLimit, Stopped};
pub use self::pins::{DocumentPin, Pins};
pub use self::proof::worktree::fault_of;
pub use self::report::{GateReport, Objection};
use self::result::{Gate, Outcome};
use crate::config::rules::Rules;
use crate::plan::tasks::Task;

/// What the gates demand of the work.
#[derive(Clone, Copy)]
pub struct GateRules<'a> {
    pub settings: &'a Rules,
    /// A test command that finds no test proves nothing, so the gate then does not apply.
    pub tests_must_run: bool,
    /// The agent's own list, which must be done as well as the plan.
    pub agents_tasks: &'a [Task],
    /// Why the agent cannot commit. Uncommitted work is then a doubt, since no turn could change it.
    pub obstacle_to_commits: Option<&'a str>,
    /// Commits that others made after this time are set aside. With `None`, every commit is judged.
    pub pulls_excused_since: Option<DateTime<Utc>>,
    /// The document to judge, where the job is to write one.
    pub document: Option<&'a DocumentRules>,
    /// The work is said to be done, as opposed to a baseline or a turn along the way.
    pub is_claim: bool,
    /// The `checks` gate runs only the commands of the plan's items with these keys.
    pub only_items: Option<&'a [String]>,
    /// The reports of the gates that have been checked on the present content.
    pub earlier: &'a [GateReport],
    /// What a reviewer is told. Without it, there is no review.
    pub review: Option<&'a review::Brief>,
}

impl GateRules<'_> {
    /// The settings alone, as for a check that follows no agent's turn.
    pub fn of(settings: &Rules) -> GateRules<'_> {
        GateRules {
            settings,
            tests_must_run: false,
            agents_tasks: &[],
            obstacle_to_commits: None,
            pulls_excused_since: None,
            document: None,
            is_claim: true,
            only_items: None,
            earlier: &[],
            review: None,
        }
    }
}

/// Checks one gate, and leaves `at` as the project stands afterwards.
pub fn check(
    gate: Gate,
    at: &mut Checkout,
    start: &Pins,
    rules: GateRules,
    effects: &mut Effects,
) -> Result<GateReport, Stopped> {
    effects.enter(at.project());
    let mut report = match gate {
        Gate::Tests => tests_gate::check(at, start, rules, effects)?,
        Gate::Guardrails => guardrails::check(at, rules, effects)?,
        Gate::Git => {
            let report = git::check(at, start, rules);
            at.remember_uncommitted(start);
            report
        }
        Gate::Tasks => tasks::check(at, rules),
        Gate::Integrity => integrity::check(at, start, rules, effects)?,
        Gate::Proof => proof::check(at, start, rules, effects)?,
        Gate::Checks => checks::check(at, start, rules, effects)?,
        Gate::Review => review::check(at, start, rules, effects)?,
        Gate::Merge => GateReport::of(at, gate.skip("there is nothing to merge with")),
        Gate::Document => document::check(at, start, rules, effects),
    };
    if !report.result.commands.is_empty() {
        at.refresh_after_commands(gate, start);
    } else if gate.reads_files() && report.result.result != Outcome::Skipped {
        at.refresh(start);
    }
    report.result.keys = report.findings.iter().map(|finding| finding.key.clone()).collect();
    report.result.doubts = report.doubts.iter().map(|doubt| doubt.text.clone()).collect();
    report.was_disturbed = report.content != *at.content() || report.head.as_ref() != at.head();
    Ok(report)
}
