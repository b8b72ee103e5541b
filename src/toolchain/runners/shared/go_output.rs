//! Reads what `go test` prints, with or without `-v` and `-json`.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use serde::Deserialize;

use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::results::{Detail, SuiteResults, TestCase, TestStatus};

static OUTCOME: Pattern = re(r"--- (PASS|FAIL|SKIP): (\S+) \(-?[\d.]+s\)");

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GoEvent {
    #[serde(default)]
    package: String,
    output: String,
}

/// The lines of one package, as far as they have been read.
#[derive(Default)]
struct PackageRun<'a> {
    outcomes: BTreeMap<&'a str, TestStatus>,
    unfinished: BTreeSet<&'a str>,
    /// The test binary said `PASS` or `FAIL`, which it does not when it crashes or exits early.
    has_verdict: bool,
}

/// The results of each package. `is_verbose` tells that `-v` is known to have reached `go test`.
pub fn read(output: &str, is_verbose: bool) -> Vec<SuiteResults> {
    if output.contains("{\"Time\":") {
        return read_text(&text_of_events(output), true);
    }
    read_text(output, is_verbose || output.contains("=== RUN "))
}

/// Packages run at the same time, so their events are sorted apart.
fn text_of_events(output: &str) -> String {
    let mut packages: BTreeMap<String, String> = BTreeMap::new();
    for line in output.lines() {
        let event = serde_json::from_str(line)
            .unwrap_or(GoEvent { package: String::new(), output: format!("{line}\n") });
        packages.entry(event.package).or_default().push_str(&event.output);
    }
    packages.into_values().collect()
}

fn read_text(output: &str, is_verbose: bool) -> Vec<SuiteResults> {
    let mut parts = Vec::new();
    let mut run = PackageRun::default();
    for line in output.lines() {
        if let Some(rest) = line.strip_prefix("ok  \t").or_else(|| line.strip_prefix("FAIL\t")) {
            parts.push(take(&mut run).results(rest, line.starts_with("ok"), is_verbose));
        } else if let Some((name, status)) = outcome(line) {
            run.unfinished.remove(name);
            // With `-count`, one failure among the repeats counts.
            if run.outcomes.get(name) != Some(&TestStatus::Failed) {
                run.outcomes.insert(name, status);
            }
        } else if let Some(name) = line.strip_prefix("=== RUN ") {
            run.unfinished.insert(name.trim());
            run.has_verdict = false;
        } else if line.ends_with("PASS") || line == "FAIL" {
            run.has_verdict = true;
        }
    }
    parts
}

fn outcome(line: &str) -> Option<(&str, TestStatus)> {
    if !line.contains("--- ") {
        return None;
    }
    match OUTCOME.groups(line)? {
        ["PASS", name] => Some((name, TestStatus::Passed)),
        ["FAIL", name] => Some((name, TestStatus::Failed)),
        [_, name] => Some((name, TestStatus::Skipped)),
    }
}

impl PackageRun<'_> {
    fn results(self, summary: &str, has_passed: bool, is_verbose: bool) -> SuiteResults {
        let package = summary.split_whitespace().next().unwrap_or_default();
        let mut cases = Vec::new();
        for (test, status) in self.outcomes {
            let function = test.split('/').next().unwrap_or(test);
            // A package that passed has no failed test: that line is from a program that a test ran.
            let is_foreign = has_passed && status == TestStatus::Failed;
            if !has_ordinal(test) && !is_foreign {
                cases.push(TestCase::new(None, &format!("{package}::{test}"), function, status));
            }
        }
        let is_silent_pass = has_passed && !is_verbose;
        let mut results =
            SuiteResults::of_cases(cases, is_silent_pass || (self.has_verdict && self.unfinished.is_empty()));
        if summary.ends_with(" failed]") {
            results.load_errors.push(package.to_owned());
        } else if !is_verbose {
            results.detail = Detail::FailuresAndCounts;
            // With `-v`, the cache replays each test's line.
            results.from_cache = summary.contains("(cached)");
        }
        results
    }
}

/// Go numbers the subtests that share a name or have none. Their parent stands for them.
fn has_ordinal(test: &str) -> bool {
    test.split('#').skip(1).any(|rest| rest.bytes().take_while(u8::is_ascii_digit).count() >= 2)
}

/// The output as it would be without `-v`: only failed tests, each with its messages below it.
pub fn without_passing_tests(output: &str) -> Option<String> {
    if !output.contains("=== RUN ") || output.contains("{\"Time\":") {
        return None;
    }
    let mut kept = String::new();
    let mut messages: BTreeMap<&str, String> = BTreeMap::new();
    let mut speaker = None;
    for line in output.split_inclusive('\n') {
        let is_switch =
            ["=== RUN ", "=== CONT ", "=== NAME ", "=== PAUSE "].iter().any(|start| line.starts_with(start));
        if is_switch {
            speaker = line.split_whitespace().nth(2);
        } else if let Some((name, status)) = outcome(line) {
            speaker = None;
            let own = messages.remove(name).unwrap_or_default();
            if status == TestStatus::Failed {
                kept.extend([line, &own]);
            }
        } else if line.starts_with("ok  \t") || line.starts_with("FAIL\t") {
            speaker = None;
            kept.extend(take(&mut messages).into_values());
            kept.push_str(line);
        } else if let Some(name) = speaker {
            messages.entry(name).or_default().push_str(line);
        } else {
            kept.push_str(line);
        }
    }
    kept.extend(messages.into_values());
    Some(kept)
}
