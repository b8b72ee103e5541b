//! One run of a suite, as it is remembered and judged.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::gates::result::CommandRun;
use crate::os::shell::quote;
use crate::text;
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::results::{Detail, SuiteResults, TestCase, TestStatus};

const MOST_NAMED: usize = 5;
/// What stands for every test where only an exit code is known.
pub const WHOLE_SUITE: &str = "the suite";

/// What shells, compilers and interpreters say when they stop before any test.
static NOT_LOADED: Pattern = re(concat!(
    r"No rule to make target|Missing script|\] Error 12[67]$|: (?:command )?not found|[Cc]an(?:not|'t) open |No module named",
    r"|undefined reference|Undefined symbols|:\d+:\d+: (?:fatal )?error|^error(?:\[E\d+\]|: could not compile)",
    r"|error TS\d+|cannot find symbol|\b(?:Import|Syntax|Load)Error\b|Cannot find module|Parse error|Call to undefined",
));

/// What they say when a file, a program or a package is not there.
static MISSING_FILE: Pattern = re(concat!(
    r"(?i)no such file|ENOENT|no module named|(?:can(?:not|'t)|could not|failed to|unable to) ",
    r"(?:find (?:module|package|gem)|open|load|read|resolve)|does not exist|not found(?:$|[^ ])|no rule to make",
));

/// A test command and the folder that it runs in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestSuite {
    /// The path from the root, which is empty for the project's own suite.
    pub folder: String,
    pub command: String,
}

/// What a suite showed in a run that ended by itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SuiteRun {
    pub exited_zero: bool,
    pub results: SuiteResults,
    /// The command, or some of the tests, could not be found, compiled or imported.
    pub failed_to_load: bool,
    /// A hash of the output of a failure.
    pub fingerprint: String,
    /// The tests that both failed and passed on this content.
    pub flaky: BTreeSet<String>,
    pub in_copy: bool,
    /// The failure may be for want of a file: the output says so, or no test passed where files were left out.
    pub may_lack_a_file: bool,
    /// It failed in a copy that had to do without these builds of the project's, and the command did not make them.
    pub lacked_builds: BTreeSet<PathBuf>,
}

impl TestSuite {
    pub fn at_root(command: &str) -> TestSuite {
        TestSuite { folder: String::new(), command: command.to_owned() }
    }

    /// The command as a person would type it at the root. It is only shown, and never run.
    pub fn shown(&self) -> String {
        if self.folder.is_empty() {
            return self.command.clone();
        }
        format!("cd {} && {}", quote(&self.folder).unwrap_or_default(), self.command)
    }

    /// What tells this suite's logs from those of the others.
    pub fn log_suffix(&self) -> String {
        if self.folder.is_empty() {
            String::new()
        } else {
            format!("-{}", &text::short_hash(&self.folder)[..6])
        }
    }
}

impl SuiteRun {
    pub fn new(command: &CommandRun, output: &str, results: SuiteResults) -> SuiteRun {
        let stopped_before_tests = !command.passed()
            && results.failed == 0
            && (matches!(command.exit_code, Some(126 | 127)) || NOT_LOADED.matches(output));
        SuiteRun {
            exited_zero: command.passed(),
            failed_to_load: stopped_before_tests || !results.load_errors.is_empty(),
            may_lack_a_file: !command.passed() && MISSING_FILE.matches(output),
            results,
            fingerprint: command.fingerprint.clone(),
            ..SuiteRun::default()
        }
    }

    pub fn may_be_the_copys_fault(&self) -> bool {
        self.in_copy && self.may_lack_a_file || !self.lacked_builds.is_empty()
    }

    /// Whether the command exited 0 in the middle of its tests.
    pub fn exited_early(&self) -> bool {
        self.exited_zero && self.names_each_test() && !self.results.ran_to_end
    }

    pub fn names_each_test(&self) -> bool {
        self.results.detail == Detail::EachTest
    }

    pub fn has_only_an_exit_code(&self) -> bool {
        self.results.detail == Detail::ExitCodeOnly
    }

    pub fn with_status(&self, status: TestStatus) -> impl Iterator<Item = &TestCase> {
        self.results.cases.iter().filter(move |case| case.status == status)
    }

    pub fn failures(&self) -> impl Iterator<Item = &TestCase> {
        self.with_status(TestStatus::Failed)
    }

    pub fn failed_ids(&self) -> HashSet<&str> {
        self.failures().map(|case| case.id.as_str()).collect()
    }

    pub fn statuses(&self) -> HashMap<&str, TestStatus> {
        self.results.cases.iter().map(|case| (case.id.as_str(), case.status)).collect()
    }

    /// Whether the tests ran and the command failed without naming one, so that the suite is the one red test.
    pub fn failed_as_a_whole(&self) -> bool {
        !self.exited_zero && !self.failed_to_load && self.failures().next().is_none()
    }

    /// Whether every test of the suite has a result here.
    pub fn is_whole(&self) -> bool {
        self.names_each_test() && !self.results.from_cache && (self.exited_zero || self.results.ran_to_end)
    }

    pub fn counts(&self) -> (usize, usize, usize) {
        (self.results.passed, self.results.failed, self.results.skipped)
    }

    pub fn has_results_of(&self, other: &SuiteRun) -> bool {
        self.exited_zero == other.exited_zero
            && self.failed_to_load == other.failed_to_load
            && self.counts() == other.counts()
            && self.failed_ids() == other.failed_ids()
    }

    /// Whether two runs cannot be told apart. Where only an exit code is known, the output counts too.
    pub fn ends_like(&self, other: &SuiteRun) -> bool {
        self.has_results_of(other) && (!self.has_only_an_exit_code() || self.fingerprint == other.fingerprint)
    }

    /// "412 passed, 2 failed", unless only an exit code is known.
    pub fn tally(&self) -> Option<String> {
        let (passed, failed, skipped) = self.counts();
        let mut parts = vec![format!("{passed} passed")];
        for (number, what) in [(failed, "failed"), (skipped, "skipped")] {
            if number > 0 {
                parts.push(format!("{number} {what}"));
            }
        }
        if self.results.total() == 0 { None } else { Some(parts.join(", ")) }
    }

    /// Notes as flaky what failed in `other`, a run on the same content, and passed in this one.
    pub fn note_flakes(&mut self, other: &SuiteRun) {
        let statuses = self.statuses();
        let mut flaky = other.flaky.clone();
        for case in other.failures() {
            let status = statuses.get(case.id.as_str());
            if status == Some(&TestStatus::Passed) || status.is_none() && self.exited_zero {
                flaky.insert(case.id.clone());
            }
        }
        if other.failed_as_a_whole() && self.exited_zero {
            flaky.insert(WHOLE_SUITE.to_owned());
        }
        self.flaky.extend(flaky);
    }

    /// This run, with only those failures that `again` had too.
    pub fn confirmed_by(mut self, mut again: SuiteRun) -> SuiteRun {
        again.note_flakes(&self);
        if again.exited_zero && !self.exited_zero {
            return again;
        }
        for case in self.results.cases.iter_mut().filter(|case| again.flaky.contains(&case.id)) {
            case.status = TestStatus::Passed;
        }
        if self.failures().next().is_none() && self.results.failed > 0 {
            self.exited_zero = true;
        }
        self.flaky.extend(again.flaky);
        self
    }
}

/// "`a`, `b` and 3 more", in an order that does not depend on which test ended first.
pub fn listed<'a>(ids: impl IntoIterator<Item = &'a str>) -> String {
    let ids: BTreeSet<&str> = ids.into_iter().collect();
    let mut names: Vec<String> = ids.iter().take(MOST_NAMED).map(|id| quoted(id)).collect();
    if ids.len() > MOST_NAMED {
        names.push(format!("{} more", ids.len() - MOST_NAMED));
    }
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

fn quoted(id: &str) -> String {
    if id == WHOLE_SUITE {
        id.to_owned()
    } else {
        format!("`{}`", text::tail(&text::one_line(id, 1000), 120))
    }
}
