//! The results of cargo-nextest. Its arguments and its config are read with cargo's.

use std::collections::BTreeMap;
use std::mem::take;

use super::shared::libtest;
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::results::finished_run::FinishedRun;
use crate::toolchain::results::request::ReportRequest;
use crate::toolchain::results::{SuiteResults, TestCase, TestStatus};
use crate::toolchain::runner::{ResultFormat, TestRunner};
use crate::toolchain::test_output::count_of;

pub static RUNNER: TestRunner = TestRunner {
    name: "nextest",
    results: ResultFormat { request, read, ..ResultFormat::BLANK },
    ..TestRunner::BLANK
};

static STATUS_LINE: Pattern = re(
    r"\A *(?:TRY \d+ )?(PASS|LEAK|SKIP|FAIL|XFAIL|LEAK-FAIL|FAIL \+ LEAK|TIMEOUT|TMT|ABORT|SIG[A-Z]+|SEGV|ABRT) \[[ \d.s]*\] (?:\([^)]*\) )?(\S+) +(.+)",
);

fn request(request: &mut ReportRequest) {
    if request.settings_mention("nextest") && request.variable("NEXTEST_STATUS_LEVEL").is_none() {
        request.add_options("NEXTEST_STATUS_LEVEL", "skip");
    }
    request.edit_commands(|words| {
        let has_own_word =
            words.iter().any(|word| word.contains("fail") || *word == "--ff" || *word == "--nff");
        match words.windows(2).position(|pair| pair == ["nextest", "run"]) {
            Some(place) if !has_own_word => vec![(place + 1, "run --no-fail-fast".to_owned())],
            _ => Vec::new(),
        }
    });
}

pub fn starts_run(line: &str) -> bool {
    line.starts_with("    Starting ") && line.contains(" across ")
}

pub fn ends_run(line: &str) -> bool {
    line.starts_with("     Summary [")
}

fn read(run: &FinishedRun) -> Vec<SuiteResults> {
    let mut parts = Vec::new();
    let mut is_running = false;
    // The last try of a test counts.
    let mut cases = BTreeMap::new();
    for line in run.output.lines() {
        if !is_running {
            is_running = starts_run(line);
        } else if ends_run(line) {
            is_running = false;
            let failed = count_of("failed", line) + count_of("timed", line) + count_of("exec", line);
            let cases = take(&mut cases).into_values().collect();
            let results =
                SuiteResults::of_counts(cases, count_of("passed", line), failed, count_of("skipped", line));
            // A run that was cut short counts as in "5/6 tests run".
            parts.push(SuiteResults { ran_to_end: !line.contains('/'), ..results });
        } else if let Some([word, binary, test]) = STATUS_LINE.groups(line) {
            let status = match word {
                "PASS" | "LEAK" => TestStatus::Passed,
                "SKIP" => TestStatus::Skipped,
                _ => TestStatus::Failed,
            };
            let case = TestCase::new(None, &format!("{binary} {test}"), libtest::last_part(test), status);
            cases.insert((binary, test), case);
        }
    }
    if is_running {
        parts.push(SuiteResults::of_cases(cases.into_values().collect(), false));
    }
    parts
}
