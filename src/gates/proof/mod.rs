//! The `proof` gate: running the tests shows that the work is real.
//!
//! |                       | the start's code | the final code   |
//! |-----------------------|------------------|------------------|
//! | **the start's tests** | the baseline     | the originals    |
//! | **the final tests**   | the control      | the `tests` gate |
//!
//! `sides` says what is a test, `trees` builds the mixed trees with the help of `renames`, `corners` picks those
//! that can tell something, and `runner` runs them in a scratch copy, which `trust` puts to the test. `memory`
//! keeps every result.
//! `judge` is the one pure function from all that to findings and doubts.

mod baseline;
mod builds;
mod corners;
mod diff;
mod judge;
mod memory;
mod renames;
mod runner;
mod sides;
mod suite_run;
mod trees;
mod trust;
pub(super) mod worktree;

use std::collections::BTreeSet;
use std::path::Path;

pub(super) use self::baseline::StartOfWork;
use self::corners::{SuiteCorners, Unjudged};
use self::diff::WorkDiff;
pub(super) use self::judge::Corner;
use self::judge::{Cause, Concern, EarlierTests, Judgement, Observations, judge};
pub(super) use self::memory::{LiveRun, SuiteMemory};
use self::runner::CornerRunner;
pub(super) use self::suite_run::{SuiteRun, TestSuite, WHOLE_SUITE, listed};
pub(super) use self::trees::CornerTrees;
use super::integrity::analysis::IntegrityReport;
use super::result::{Gate, GateResult};
use super::{Checkout, Effects, GateReport, GateRules, Objection, Pins, Stopped, checks, integrity};
use crate::config::rules::ProofMode;
use crate::git::{TreeId, own_files, scratch};
use crate::text;

/// What the gate has learnt of the work, over all suites.
#[derive(Default)]
struct Proof {
    findings: Vec<Objection>,
    doubts: Vec<Objection>,
    proved: Vec<String>,
    flaky: BTreeSet<String>,
    not_checked: Vec<String>,
    overruled: BTreeSet<String>,
    is_unchanged: bool,
}

pub fn check(
    at: &Checkout,
    start: &Pins,
    rules: GateRules,
    effects: &mut Effects,
) -> Result<GateReport, Stopped> {
    let mode = rules.settings.gates.proof;
    if mode == ProofMode::Off {
        return Ok(GateReport::of(at, Gate::Proof.switched_off()));
    }
    let doubts = integrity::lint_settings::loosened(at, start, rules);
    let mut proof = Proof { findings: checks::altered(at), doubts, ..Proof::default() };
    let outcome = match CornerTrees::new(at, start, rules) {
        Ok(trees) => proof.examine(at, start, rules, &trees, effects),
        Err(error) => {
            proof.examine_without_trees(at, start, rules, effects);
            Err(Unjudged::Unreadable(error))
        }
    };
    match outcome {
        Ok(()) => {}
        Err(Unjudged::Stopped) => return Err(Stopped),
        Err(Unjudged::Unreadable(error)) => proof.not_checked.push(format!("the change ({error:#})")),
    }
    Ok(proof.report(at, mode))
}

impl Proof {
    fn examine(
        &mut self,
        at: &Checkout,
        start: &Pins,
        rules: GateRules,
        trees: &CornerTrees,
        effects: &mut Effects,
    ) -> Result<(), Unjudged> {
        let mut live = SuiteMemory::of(effects).live_runs();
        live.retain(|run| run.content == *at.content());
        let last = match live.last().and_then(|run| run.tree.as_ref()) {
            Some(tree) => TreeId::new(tree),
            None => scratch::tree_of_checkout(at.project(), at.own_files())?,
        };
        self.look_for_work(at, start, &trees.changed_paths(&trees.start, &last)?);
        let folders: BTreeSet<&str> = live.iter().map(|run| run.suite.folder.as_str()).collect();
        let mut suites = Vec::from_iter(at.test_command(rules.settings).map(TestSuite::at_root));
        for folder in folders.iter().filter(|folder| !folder.is_empty()) {
            suites.extend(live.iter().rfind(|run| run.suite.folder == *folder).map(|run| run.suite.clone()));
        }
        if suites.is_empty() {
            self.not_checked.push("whether a test shows the change (there is no test command)".to_owned());
            return Ok(());
        }

        let first = trees.without_excused(&trees.start, &last)?;
        let diff = trees.diff(&first, &last)?;
        let integrity = integrity_view(at, start, rules, effects);
        let gates = &rules.settings.gates;
        let mut runner = CornerRunner::new(at.project(), Some(&last), gates, effects);
        for suite in &suites {
            let Some(run) = self.final_run(at, &mut runner, suite, &last)? else { continue };
            let diff = diff.only(|path| belongs_to(suite, &suites, path));
            let seen = Observations {
                last: run,
                start: EarlierTests { diff: diff.clone(), ..EarlierTests::default() },
                integrity: part_of(&integrity, suite, &suites),
                allow_failing: gates.allow_failing,
                ..Observations::default()
            };
            let is_new_suite = gates.test_command.is_none() && suite.folder.is_empty();
            let corners = SuiteCorners { trees, suite, start: &first, last: &last, is_new_suite };
            self.add(corners.judge(&mut runner, seen)?, &suite.folder, &diff);
        }
        Ok(())
    }

    /// Without git there are only the content's id and the runs in the project itself.
    fn examine_without_trees(&mut self, at: &Checkout, start: &Pins, rules: GateRules, effects: &Effects) {
        if at.work() == start.content {
            self.look_for_work(at, start, &[]);
        }
        let Some(suite) = at.test_command(rules.settings).map(TestSuite::at_root) else { return };
        let memory = SuiteMemory::of(effects);
        let Some(last) = memory.on_content(&suite, at.content()) else { return };
        let then = memory.on_content(&suite, &start.content).map_or(Corner::NotNeeded, Corner::from);
        let start = EarlierTests { then, ..EarlierTests::default() };
        let allow_failing = rules.settings.gates.allow_failing;
        let mut judgement = judge(&Observations { last, start, allow_failing, ..Observations::default() });
        // Nothing else can be told from an honest edit of the tests.
        judgement.concerns.retain(|concern| concern.cause == Cause::ExitsZero);
        self.add(judgement, "", &WorkDiff::default());
    }

    /// A run that began at a stop has not seen the agent's first turn, in which the work may have been done.
    fn look_for_work(&mut self, at: &Checkout, start: &Pins, changed: &[String]) {
        self.is_unchanged = changed.is_empty();
        if start.taken_at_stop {
            return;
        }
        let pinned = at.memory().plan.as_ref();
        let plan = pinned.and_then(|plan| own_files::within(&at.home().root, Path::new(&plan.file)));
        let mut concern = None;
        if changed.iter().all(|path| Some(path) == plan.as_ref()) {
            concern = pinned.and_then(|plan| judge::only_ticks(&plan.items, at.plan().items()));
        }
        if concern.is_none() && changed.is_empty() {
            concern = Some(Concern::general(Cause::NothingChanged, ""));
        }
        let judgement = Judgement { concerns: Vec::from_iter(concern), ..Judgement::default() };
        self.add(judgement, "", &WorkDiff::default());
    }

    /// The tests gate's run, or one in a copy if that gate was not asked for.
    fn final_run(
        &mut self,
        at: &Checkout,
        runner: &mut CornerRunner,
        suite: &TestSuite,
        last: &TreeId,
    ) -> Result<Option<SuiteRun>, Stopped> {
        let why = match runner.memory.on_content(suite, at.content()) {
            Some(run) if run.exited_zero || !run.failed_to_load => return Ok(Some(run)),
            Some(_) => "it cannot run".to_owned(),
            None => match runner.in_copy(suite, last, "final")? {
                Corner::Ran(run) if run.exited_zero => return Ok(Some(*run)),
                Corner::NotChecked(why) => why,
                Corner::Ran(_) | Corner::NotNeeded => "it fails in a copy of the project".to_owned(),
            },
        };
        self.not_checked.push(format!("`{}` ({why})", text::one_line(&suite.shown(), 200)));
        Ok(None)
    }

    fn add(&mut self, judgement: Judgement, folder: &str, diff: &WorkDiff) {
        let (findings, doubts): (Vec<_>, Vec<_>) =
            judgement.concerns.into_iter().partition(|it| it.cause.is_finding());
        self.findings.extend(judge::objections(findings, folder, diff));
        self.doubts.extend(judge::objections(doubts, folder, diff));
        self.overruled.extend(judgement.overruled);
        let place = if folder.is_empty() { String::new() } else { format!("in {folder}/, ") };
        self.proved.extend(judgement.proved.iter().map(|phrase| format!("{place}{phrase}")));
        self.not_checked.extend(judgement.not_checked.iter().map(|phrase| format!("{place}{phrase}")));
        self.flaky.extend(judgement.flaky);
    }

    fn report(mut self, at: &Checkout, mode: ProofMode) -> GateReport {
        let mut summary = self.summary();
        if mode == ProofMode::Strict {
            self.findings.append(&mut self.doubts);
            if !self.not_checked.is_empty() {
                let concern = Concern::general(Cause::NotChecked, self.not_checked.join("; "));
                self.findings.push(concern.objection("", &WorkDiff::default()));
            }
        }
        let lines: Vec<String> = self.findings.iter().map(|finding| finding.text.clone()).collect();
        if !lines.is_empty() {
            let allowed = if mode == ProofMode::Warn { ", allowed by gates.proof = \"warn\"" } else { "" };
            summary = format!("{}{allowed}; {summary}", text::count(lines.len(), "finding"));
        }
        let result = if lines.is_empty() && self.not_checked.is_empty() {
            Gate::Proof.pass(summary)
        } else if lines.is_empty() {
            Gate::Proof.skip(summary)
        } else if mode == ProofMode::Warn {
            GateResult { findings: Gate::Proof.fail("", lines).findings, ..Gate::Proof.pass(summary) }
        } else {
            Gate::Proof.fail(summary, lines)
        };
        let Proof { findings, doubts, overruled, .. } = self;
        GateReport { findings, doubts, overruled, ..GateReport::of(at, result) }
    }

    fn summary(&self) -> String {
        let mut parts = self.proved.clone();
        if self.is_unchanged {
            parts.push("nothing has changed".to_owned());
        } else if parts.is_empty() && self.not_checked.is_empty() {
            parts.push("no test shows the change".to_owned());
        }
        if !self.flaky.is_empty() {
            parts.push(format!("flaky: {}", listed(self.flaky.iter().map(String::as_str))));
        }
        if !self.not_checked.is_empty() {
            parts.push(format!("not checked: {}", self.not_checked.join("; ")));
        }
        text::one_line(&parts.join("; "), 2000)
    }
}

/// The integrity gate's comparison. If that gate was not checked, renames are traced all the same, and it has
/// no findings under which a cause could stay.
fn integrity_view(at: &Checkout, start: &Pins, rules: GateRules, effects: &mut Effects) -> IntegrityReport {
    if let Some(comparison) = rules.earlier.iter().find_map(|report| report.comparison.as_ref()) {
        return comparison.clone();
    }
    let comparison = integrity::compare_tests(at, start, rules, effects).unwrap_or_default();
    IntegrityReport { findings: Vec::new(), ..comparison }
}

/// Tests belong to the suite in the deepest folder that holds them. Any code may be under test in any suite.
fn belongs_to(suite: &TestSuite, suites: &[TestSuite], path: &str) -> bool {
    let holders = suites.iter().filter(|other| Path::new(path).starts_with(&other.folder));
    sides::Side::of(path) == sides::Side::Code
        || holders.max_by_key(|other| other.folder.len()) == Some(suite)
}

fn part_of(integrity: &IntegrityReport, suite: &TestSuite, suites: &[TestSuite]) -> IntegrityReport {
    let mut part = integrity.clone();
    part.lineage.earlier.retain(|earlier| belongs_to(suite, suites, &earlier.test.file));
    part.lineage.added.retain(|test| belongs_to(suite, suites, &test.file));
    part
}
