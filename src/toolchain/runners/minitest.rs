//! Minitest, by itself or behind Rake or Rails.

use std::collections::BTreeMap;
use std::mem::take;

use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::results::finished_run::FinishedRun;
use crate::toolchain::results::request::ReportRequest;
use crate::toolchain::results::{SuiteResults, TestCase, TestStatus};
use crate::toolchain::runner::LineShape::Ends;
use crate::toolchain::runner::{OutputFormat, Precedence, ProjectFolder, ResultFormat, TestRunner};
use crate::toolchain::test_output::count_of;

pub static RUNNER: TestRunner = TestRunner {
    name: "minitest",
    detectors: &[(Precedence::Manifest, detect)],
    output: OutputFormat {
        counts: &[("", " runs, ")],
        details: &[Ends(") Failure:"), Ends(") Error:")],
        ..OutputFormat::BLANK
    },
    results: ResultFormat { request, read, without_added_lines, ..ResultFormat::BLANK },
    ..TestRunner::BLANK
};

/// Tests that run at the same time may start on one line.
static STARTED: Pattern = re(r"(\S[^=]*?#test_.*?) = ");
static EXPLAINED: Pattern = re(r"\A(\S.*?#test_.*?)(?: \[.*\])?:\z");
static SUMMARY: Pattern = re(r"\A\d+ (?:runs|tests), \d+ assertions, \d+ failures, \d+ errors, \d+ skips");
static STARTS_RAKE: Pattern =
    re(r#"^[^#\n]*(?:["'`]|%[xw].)(?:bundle exec |bin/)?rake(?: +test|["'], *["']test)"#);
static PASSING_LINE: Pattern = re(r"#test_.* = [\d.]+ s = [.S]\s*\z");

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    if !folder.has("Rakefile") || !folder.has("test") {
        return None;
    }
    if folder.has("bin/rails") {
        return Some("ruby bin/rails test".to_owned());
    }
    if !folder.mentions("Rakefile", "TestTask") {
        return None;
    }
    Some(if folder.has("Gemfile") { "bundle exec rake test" } else { "rake test" }.to_owned())
}

fn request(request: &mut ReportRequest) {
    // The variable would replace the options that a Rakefile gives, and those in its other spellings.
    let has_own_options = request.project.mentions("Rakefile", ".options")
        || ["TESTOPT", "TEST_OPTS", "TEST_OPT"].iter().any(|name| request.variable(name).is_some());
    if request.project.has("Rakefile") && !has_own_options && !request.has_nested_run(".rb", &STARTS_RAKE) {
        request.add_options("TESTOPTS", "-v");
    }
    if request.is_output_unread() {
        request.edit_commands(|words| match words.last() {
            Some(last) if runs_test_file(words) => vec![(words.len() - 1, format!("{last} -v"))],
            _ => Vec::new(),
        });
    }
}

fn runs_test_file(words: &[&str]) -> bool {
    let is_test_file =
        |word: &&str| word.ends_with("_test.rb") || (word.contains("/test_") && word.ends_with(".rb"));
    let is_rails = words.windows(2).any(|pair| pair[0].ends_with("rails") && pair[1] == "test");
    !words.contains(&"-v")
        && (is_rails || (words.contains(&"ruby") && words.last().is_some_and(is_test_file)))
}

fn read(run: &FinishedRun) -> Vec<SuiteResults> {
    let mut parts = Vec::new();
    let mut is_running = false;
    let mut statuses = BTreeMap::new();
    let mut last_started = None;
    let mut heading = None;
    for line in run.output.lines() {
        if line.contains(" assertions, ") && SUMMARY.matches(line) {
            is_running = false;
            let failed = count_of("failure", line) + count_of("error", line);
            let skipped = count_of("skip", line);
            let passed = (count_of("run", line) + count_of("test", line)).saturating_sub(failed + skipped);
            parts.push(SuiteResults::of_counts(cases(take(&mut statuses)), passed, failed, skipped));
        } else if !is_running {
            is_running = line.starts_with("Run options: ") && line.contains("--seed")
                || line.starts_with("Started with run options");
        } else if let (Some(status), Some([test])) = (heading, EXPLAINED.groups(line)) {
            statuses.insert(test, status);
        } else {
            let (result, rest) =
                line.split_once(" s = ").map_or((None, line), |(start, end)| (Some(end), start));
            for test in STARTED.found(rest) {
                statuses.insert(test, TestStatus::Passed);
                last_started = Some(test);
            }
            match (result, last_started) {
                (Some("S"), Some(test)) => drop(statuses.insert(test, TestStatus::Skipped)),
                (Some("F" | "E"), Some(test)) => drop(statuses.insert(test, TestStatus::Failed)),
                _ => {}
            }
        }
        heading = match line.rsplit(' ').next() {
            Some("Failure:" | "Error:") => Some(TestStatus::Failed),
            Some("Skipped:") => Some(TestStatus::Skipped),
            _ => None,
        };
    }
    if is_running {
        // The test that started last is the one in which the process ended.
        last_started.and_then(|test| statuses.remove(test));
        parts.push(SuiteResults::of_cases(cases(statuses), false));
    }
    parts
}

fn cases(statuses: BTreeMap<&str, TestStatus>) -> Vec<TestCase> {
    let mut cases = Vec::new();
    for (test, status) in statuses {
        let Some((class, rest)) = test.split_once("#test_") else { continue };
        // The spec style numbers its tests, as in `test_0001_adds`.
        let name = match rest.split_once('_') {
            Some((number, name)) if number.len() == 4 && number.parse::<u16>().is_ok() => name.to_owned(),
            _ => format!("test_{rest}"),
        };
        cases.push(TestCase::new(None, &format!("{class}#{name}"), &name, status));
    }
    cases
}

fn without_added_lines(output: &str) -> Option<String> {
    if !output.contains(" s = .") {
        return None;
    }
    Some(output.split_inclusive('\n').filter(|line| !PASSING_LINE.matches(line)).collect())
}
