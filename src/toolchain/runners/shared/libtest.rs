//! Reads what `cargo test` prints: cargo's line for each test binary, and then the lines of Rust's harness.

use std::collections::BTreeMap;

use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::results::{SuiteResults, TestCase, TestStatus};
use crate::toolchain::test_output::count_of;

static BINARY: Pattern = re(r" Running (?:(unittests )?(\S.*\.rs) \(|`)(?:.*?[/\\])?([\w-]+)-[0-9a-f]{16}\b");
static START: Pattern = re(r"\Arunning (\d{1,9}) tests?\z");
/// What a test's child process prints may stand before or after these words.
static TEST: Pattern = re(r"test (\S+|\S.*? - .*?\(line \d+\))(?: - [a-z ]+)? \.\.\. ?(.*)");
static DOCTEST: Pattern = re(r"\A(.+?) - (.*?) ?\(line (\d+)\)");

/// The tests of one binary, as far as they have been read.
#[derive(Default)]
struct BinaryRun<'a> {
    announced: usize,
    /// A test that has started has no status until its line ends.
    tests: BTreeMap<&'a str, Option<TestStatus>>,
    /// The names in the list of failures that was read last.
    failures: Vec<&'a str>,
    /// From here on, the lines are what failed tests printed.
    is_in_details: bool,
    /// A test has started a harness of its own.
    is_in_inner_run: bool,
}

/// What the ids of a binary's tests start with, and the file of those tests if it is known.
#[derive(Default)]
struct BinaryName {
    label: String,
    file: Option<String>,
}

/// The results of each test binary.
pub fn read<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<SuiteResults> {
    let mut parts = Vec::new();
    let mut name = BinaryName::default();
    let mut open: Option<BinaryRun> = None;
    for line in lines {
        if !open.as_ref().is_some_and(|run| run.is_in_details)
            && let Some(next) = binary_name(line)
        {
            parts.extend(open.take().map(|run| run.cut_short(&name)));
            name = next;
            continue;
        }
        let announced = if line.starts_with("running ") { START.groups(line) } else { None };
        match (&mut open, announced) {
            (None, None) => {}
            (None, Some([count])) => {
                open = Some(BinaryRun { announced: count.parse().unwrap_or(0), ..BinaryRun::default() });
            }
            (Some(run), Some(_)) => run.is_in_inner_run = !run.is_in_details,
            (Some(run), None) if run.ends_at(line) => {
                parts.extend(open.take().map(|run| run.ended(&name, line)))
            }
            (Some(run), None) => run.read_line(line),
        }
    }
    parts.extend(open.map(|run| run.cut_short(&name)));
    parts
}

fn binary_name(line: &str) -> Option<BinaryName> {
    if line.contains("   Doc-tests ") {
        return Some(BinaryName::default());
    }
    if !line.contains("    Running ") {
        return None;
    }
    let [unit, source, stem] = BINARY.groups(line)?;
    let source = source.replace('\\', "/");
    Some(match (unit, source.as_str()) {
        (_, "" | "src/lib.rs") => BinaryName { label: stem.to_owned(), file: None },
        ("", _) => BinaryName { label: source.clone(), file: Some(source) },
        // A package's library and its program often have the same name.
        _ => BinaryName { label: format!("{stem} ({source})"), file: None },
    })
}

impl<'a> BinaryRun<'a> {
    fn ends_at(&self, line: &str) -> bool {
        let counts = ["passed", "failed", "ignored", "measured"].iter().map(|word| count_of(word, line));
        line.starts_with("test result: ") && !self.is_in_inner_run && counts.sum::<usize>() == self.announced
    }

    fn read_line(&mut self, line: &'a str) {
        if self.is_in_inner_run {
            self.is_in_inner_run = !line.starts_with("test result: ");
        } else if line == "failures:" || line == "successes:" {
            self.is_in_details = true;
            self.failures.clear();
        } else if self.is_in_details {
            self.failures.extend(line.strip_prefix("    "));
        } else if line.contains(" ...")
            && let Some([name, outcome]) = TEST.groups(line)
        {
            let status = match outcome {
                "ok" => Some(TestStatus::Passed),
                "FAILED" => Some(TestStatus::Failed),
                _ if outcome == "ignored" || outcome.starts_with("ignored, ") => Some(TestStatus::Skipped),
                _ => None,
            };
            self.tests.insert(name, status);
        }
    }

    fn ended(mut self, name: &BinaryName, summary: &str) -> SuiteResults {
        let failed = count_of("failed", summary);
        for status in self.tests.values_mut() {
            status.get_or_insert(TestStatus::Passed);
        }
        for test in self.failures.iter().take(failed) {
            self.tests.insert(test, Some(TestStatus::Failed));
        }
        SuiteResults::of_counts(
            self.cases(name),
            count_of("passed", summary),
            failed,
            count_of("ignored", summary),
        )
    }

    fn cut_short(self, name: &BinaryName) -> SuiteResults {
        SuiteResults::of_cases(self.cases(name), false)
    }

    fn cases(&self, binary: &BinaryName) -> Vec<TestCase> {
        let mut cases = Vec::new();
        for (test, status) in &self.tests {
            let Some(status) = *status else { continue };
            if test.contains("(line ")
                && let Some([file, item, line]) = DOCTEST.groups(test)
            {
                // A doctest's line moves with every edit, so it only orders the examples of one item.
                let title = format!("{item} (doctest)");
                let case =
                    TestCase::new(Some(file.replace('\\', "/")), title.trim(), last_part(item), status);
                cases.push((line.parse().unwrap_or(0_u32), case));
                continue;
            }
            let id = if binary.label.is_empty() {
                (*test).to_owned()
            } else {
                format!("{}::{test}", binary.label)
            };
            cases.push((
                0,
                TestCase { id, name: last_part(test).to_owned(), file: binary.file.clone(), status },
            ));
        }
        cases.sort_by_key(|(line, _)| *line);
        cases.into_iter().map(|(_, case)| case).collect()
    }
}

pub fn last_part(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}
