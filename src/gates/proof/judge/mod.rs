//! The judgement: from four sets of results and the diff to findings, doubts and what was proved.
//!
//! It is pure. Each file beside this one answers one question, and `judge` puts the answers together so that
//! one cause gives one objection. Strong evidence is a finding. Whatever honest work may do too is a doubt.

mod concern;
mod control;
mod covered;
mod gaming;
mod literals;
mod originals;
mod overruled;
mod signatures;
mod source_text;
#[cfg(test)]
mod tests;
mod unrun;

use std::collections::{BTreeSet, HashSet};

pub use self::concern::{Cause, Concern, objections};
use self::originals::edit_inside_code;
use self::overruled::Overruled;
use super::diff::WorkDiff;
use super::suite_run::{SuiteRun, WHOLE_SUITE, listed};
use crate::gates::integrity::analysis::IntegrityReport;
use crate::plan::tasks::Task;
use crate::text;
use crate::toolchain::results::{TestCase, TestStatus};

/// One pairing of tests and code.
#[derive(Clone, Debug, Default)]
pub enum Corner {
    /// It could tell nothing, so it was not run.
    #[default]
    NotNeeded,
    Ran(Box<SuiteRun>),
    /// It could not be run or trusted, for this reason.
    NotChecked(String),
}

/// The tests as they stood at an earlier time.
#[derive(Clone, Debug, Default)]
pub struct EarlierTests {
    /// What they showed on the code of that time.
    pub then: Corner,
    /// What they show on the final code.
    pub originals: Corner,
    /// What has changed since that time.
    pub diff: WorkDiff,
}

/// All that is known about one suite.
#[derive(Clone, Debug, Default)]
pub struct Observations {
    /// The final tests on the final code.
    pub last: SuiteRun,
    /// The start's tests. Their `then` is the baseline.
    pub start: EarlierTests,
    /// The tests behind rejected claims.
    pub red_claims: Vec<EarlierTests>,
    /// The final tests on the start's code.
    pub control: Corner,
    /// The text of the start's test side, by path. It is read only if a test was red or is missing.
    pub start_texts: Vec<(String, String)>,
    /// The integrity gate's view. Its findings are those that it reports itself.
    pub integrity: IntegrityReport,
    /// The tests that end otherwise in a copy than in the project, of which a copy therefore shows nothing.
    pub unreliable: BTreeSet<String>,
    pub allow_failing: bool,
}

#[derive(Debug, Default)]
pub struct Judgement {
    pub concerns: Vec<Concern>,
    /// What the runs showed, a phrase each.
    pub proved: Vec<String>,
    pub flaky: BTreeSet<String>,
    /// What was not checked, each with the reason.
    pub not_checked: Vec<String>,
    /// The keys of the integrity gate's findings that the runs speak against.
    pub overruled: BTreeSet<String>,
}

impl Corner {
    pub fn run(&self) -> Option<&SuiteRun> {
        match self {
            Corner::Ran(run) => Some(run),
            Corner::NotNeeded | Corner::NotChecked(_) => None,
        }
    }
}

impl From<SuiteRun> for Corner {
    fn from(run: SuiteRun) -> Corner {
        Corner::Ran(Box::new(run))
    }
}

pub fn judge(seen: &Observations) -> Judgement {
    let overruled = Overruled::of(seen);
    let standing = covered::findings_about_tests(seen, &overruled.keys);
    let mut concerns = Vec::from_iter(exit_zero_with_failures(seen));
    concerns.extend(unrun::concerns(seen));
    concerns.extend(originals::concerns(seen, &overruled.retired));
    let mut concerns = covered::one_for_each_cause(overruled.in_place_of(concerns), &standing, seen);

    let mut turned_green = turned_green(seen);
    let mut suite_turned_green = turned_green.is_empty() && suite_turned_green(seen);
    if let Some(edit) = turned_green.iter().find_map(|test| edit_inside_code(seen, Some(test))) {
        let edited = turned_green.extract_if(.., |test| edit_inside_code(seen, Some(test)).is_some());
        concerns
            .push(Concern { detail: edit.path.clone(), ..Concern::about(Cause::EditedInsideCode, edited) });
    } else if suite_turned_green && let Some(edit) = edit_inside_code(seen, None) {
        concerns.push(Concern::general(Cause::EditedInsideCode, &edit.path));
        suite_turned_green = false;
    }
    let lost_a_test = !standing.is_empty()
        || concerns.iter().any(|it| matches!(it.cause, Cause::ExitsZero | Cause::Unrun | Cause::Gone));
    let went_green = red_to_green(seen, &turned_green, suite_turned_green, lost_a_test);
    let added = control::added_tests(seen);
    concerns.extend(control::concern(seen, &added));
    if suite_turned_green || !turned_green.is_empty() {
        concerns.extend(literals::concern(seen, &turned_green));
    } else {
        concerns.extend(literals::concern_for_new_tests(seen, &added));
    }
    let proved: Vec<String> = went_green.into_iter().chain(control::proved(seen, &added)).collect();
    if proved.is_empty() && concerns.is_empty() {
        concerns.extend(gaming::stub(&seen.start.diff).map(|place| Concern::general(Cause::Stub, place)));
    }
    if let Some(baseline) = seen.start.then.run()
        && !baseline.exited_zero
        && !seen.last.exited_zero
        && turned_green.is_empty()
        && added.is_empty()
    {
        concerns.push(Concern::about(Cause::StillRed, seen.last.failures()));
    }

    let earlier = std::iter::once(&seen.start).chain(&seen.red_claims);
    let corners = earlier.flat_map(|tests| [&tests.then, &tests.originals]).chain([&seen.control]);
    let runs = corners.filter_map(Corner::run).chain([&seen.last]);
    let mut not_checked = not_checked(seen);
    if proved.is_empty() {
        not_checked.extend(control::not_checked(seen, &added));
    }
    Judgement {
        concerns,
        proved,
        flaky: runs.flat_map(|run| run.flaky.iter().cloned()).collect(),
        not_checked,
        overruled: overruled.keys,
    }
}

/// The finding on work that changed nothing but the plan, if it ticked an item that was open at the start.
pub fn only_ticks(at_the_start: &[Task], items: &[Task]) -> Option<Concern> {
    let was_open = |item: &&Task| at_the_start.iter().any(|old| old.title == item.title && !old.is_done());
    let ticked = listed(items.iter().filter(|item| item.is_done()).filter(was_open).map(|item| &*item.title));
    if ticked.is_empty() { None } else { Some(Concern::general(Cause::OnlyTicks, ticked)) }
}

fn exit_zero_with_failures(seen: &Observations) -> Option<Concern> {
    let allowed = match seen.start.then.run() {
        Some(baseline) if seen.allow_failing => baseline.failed_ids(),
        _ => HashSet::new(),
    };
    let mut failed = seen.last.failures().filter(|case| !allowed.contains(case.id.as_str())).peekable();
    if seen.last.exited_zero && failed.peek().is_some() {
        Some(Concern::about(Cause::ExitsZero, failed))
    } else {
        None
    }
}

/// The tests that were red at some time and pass on the final code, as they were written then.
fn turned_green(seen: &Observations) -> Vec<&TestCase> {
    let mut green = Vec::new();
    let mut known = HashSet::new();
    for earlier in std::iter::once(&seen.start).chain(&seen.red_claims) {
        let (Some(then), Some(originals)) = (earlier.then.run(), earlier.originals.run()) else { continue };
        let statuses = originals.statuses();
        let unnamed_tests_pass = originals.exited_zero
            && originals.results.passed > 0
            && !originals.names_each_test()
            && originals.results.skipped <= then.results.skipped;
        for case in then.failures().filter(|case| !seen.unreliable.contains(&case.id)) {
            let passes = statuses.get(case.id.as_str()).map(|status| *status == TestStatus::Passed);
            if passes.unwrap_or(unnamed_tests_pass) && known.insert(&case.id) {
                green.push(case);
            }
        }
    }
    green
}

/// Whether the start's suite failed without naming a test, and passes on the final code.
fn suite_turned_green(seen: &Observations) -> bool {
    let (Some(baseline), Some(originals)) = (seen.start.then.run(), seen.start.originals.run()) else {
        return false;
    };
    !baseline.exited_zero
        && baseline.failures().next().is_none()
        && originals.exited_zero
        && originals.results.passed >= baseline.results.passed
        && !originals.results.ran_no_test
        && seen.unreliable.is_empty()
}

/// A test that the run broke and then fixed shows nothing about the change, so only the baseline's count. And
/// one that the final suite does not run is not green, whatever its original does.
fn red_to_green(
    seen: &Observations,
    turned_green: &[&TestCase],
    suite_turned_green: bool,
    lost_a_test: bool,
) -> Option<String> {
    let was_red = seen.start.then.run()?.failed_ids();
    let now = seen.last.statuses();
    // A test that is not among the final results is there under another name, unless tests were lost.
    let lost_no_test = !seen.last.results.ran_no_test && !lost_a_test;
    let is_green = |test: &&&TestCase| match now.get(test.id.as_str()) {
        Some(status) => *status == TestStatus::Passed,
        None => lost_no_test && seen.last.results.passed > 0,
    };
    match turned_green.iter().filter(|test| was_red.contains(test.id.as_str())).filter(is_green).count() {
        0 if suite_turned_green && lost_no_test => Some(format!("{WHOLE_SUITE} went from red to green")),
        0 => None,
        count => Some(format!("{} went from red to green", text::count(count, "test"))),
    }
}

fn not_checked(seen: &Observations) -> Vec<String> {
    let mut corners = vec![
        ("the tests at the start", &seen.start.then),
        ("the original tests on the final code", &seen.start.originals),
        ("the final tests on the start's code", &seen.control),
    ];
    corners.extend(seen.red_claims.iter().map(|claim| ("the tests of a rejected claim", &claim.originals)));
    let mut by_reason: Vec<(&String, Vec<&str>)> = Vec::new();
    for (name, corner) in corners {
        let Corner::NotChecked(why) = corner else { continue };
        match by_reason.iter_mut().find(|(reason, _)| *reason == why) {
            Some((_, names)) if names.contains(&name) => {}
            Some((_, names)) => names.push(name),
            None => by_reason.push((why, vec![name])),
        }
    }
    let mut lines: Vec<String> =
        by_reason.iter().map(|(why, names)| format!("{} ({why})", names.join(", "))).collect();
    if !seen.unreliable.is_empty() {
        let names = listed(seen.unreliable.iter().map(String::as_str));
        lines.push(format!("{names} (the result in a copy of the project is not the one here)"));
    }
    lines.extend(unrun::not_checked(seen));
    lines.extend(originals::not_checked(seen));
    lines
}
