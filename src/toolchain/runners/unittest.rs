//! Python's unittest, by itself or behind Django's `manage.py test`.

use std::collections::BTreeSet;
use std::mem::take;
use std::path::Path;

use super::shared::python::{self, Framework};
use crate::toolchain::pattern::{Pattern, never, re};
use crate::toolchain::results::finished_run::FinishedRun;
use crate::toolchain::results::request::ReportRequest;
use crate::toolchain::results::{SuiteResults, TestCase, TestStatus, merge_steps, records};
use crate::toolchain::runner::LineShape::{Contains, Ends, Starts, Where};
use crate::toolchain::runner::{
    ArgumentSyntax, CallSyntax, Ecosystem, Operands, OptionMeaning, OutputFormat, Precedence, ProjectFolder,
    ResultFormat, TestRunner,
};

pub static RUNNER: TestRunner = TestRunner {
    name: "unittest",
    detectors: &[(Precedence::Manifest, detect_by_manifest), (Precedence::LooseFiles, detect)],
    call: Some(&CALL),
    output: OutputFormat {
        counts: &[("Ran ", " test")],
        successes: &[Ends("... ok")],
        failed_tests: &[Starts("FAIL: "), Where(|line| line.starts_with("ERROR: ") && line.ends_with(')'))],
        headings: &[Contains("FAILED (")],
        ..OutputFormat::BLANK
    },
    results: ResultFormat { request, read, ..ResultFormat::BLANK },
    ..TestRunner::BLANK
};

static CALL: CallSyntax =
    CallSyntax { command: re(r"-m ?unittest(?: discover)?(?: |$)"), arguments: &ARGUMENTS };

static ARGUMENTS: ArgumentSyntax = ArgumentSyntax {
    ecosystem: Ecosystem::Python,
    narrowing: re(r"\A(?:-k.*|-h|--help)\z"),
    excluding: never(),
    takes_value: re(r"\A(?:-[ktps]|--start-directory|--top-level-directory|--pattern)\z"),
    has_unlisted_values: false,
    special_options: &[
        ("-s", OptionMeaning::StartFolder),
        ("--start-directory", OptionMeaning::StartFolder),
        ("-p", OptionMeaning::FileNames),
        ("--pattern", OptionMeaning::FileNames),
    ],
    operands: Operands::PythonModules,
    name_filter: re(r"\."),
    variable: None,
    runs_no_tests: never(),
};

fn detect_by_manifest(folder: &dyn ProjectFolder) -> Option<String> {
    if python::is_declared(folder) { detect(folder) } else { None }
}

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    match python::framework(folder)? {
        Framework::Pytest => None,
        Framework::Django => Some(format!("{} manage.py test --noinput", python::interpreter(folder))),
        Framework::Unittest(files) => discovery(folder, &files),
    }
}

/// Discovery enters only packages and takes one pattern, so each plain folder and pattern gets its own run.
fn discovery(folder: &dyn ProjectFolder, files: &[&Path]) -> Option<String> {
    let mut runs = BTreeSet::new();
    for file in files {
        let start = file.ancestors().skip(1).find(|path| !is_package(folder, path)).unwrap_or(Path::new(""));
        let has_default_pattern = file.file_name()?.to_str()?.starts_with("test");
        runs.insert((start, has_default_pattern));
    }
    let interpreter = python::interpreter(folder);
    let mut commands = Vec::new();
    for (start, has_default_pattern) in runs {
        let start = match start.to_str()? {
            "" => String::new(),
            path => format!(" -s {}", folder.quote(path)?),
        };
        let pattern = if has_default_pattern { "" } else { " -p \"*_test.py\"" };
        commands.push(format!("{interpreter} -m unittest discover{start}{pattern}"));
    }
    Some(commands.join(" && "))
}

fn is_package(folder: &dyn ProjectFolder, path: &Path) -> bool {
    folder.has(&path.join("__init__.py").to_string_lossy())
}

static VERBOSE_LINE: Pattern =
    re(r"\A(\w+) \(([\w.]+)\) \.\.\. (ok|FAIL|ERROR|skipped|expected failure|unexpected success)\b");
static FAILURE_HEADING: Pattern = re(r"\A(?:FAIL|ERROR|UNEXPECTED SUCCESS): ([\w.]+) \(([\w.]+)\)");
static TOTAL: Pattern = re(r"\ARan (\d{1,9}) tests? in [\d.]+s\z");

fn request(request: &mut ReportRequest) {
    python::request_shim(request);
}

/// Reads the output of a Python that the shim did not reach.
fn read(run: &FinishedRun) -> Vec<SuiteResults> {
    // Where the shim recorded pytest, this output is from a run that one of the tests started.
    if !run.output.contains("Ran ") || !records::read(run, "pytest").is_empty() {
        return Vec::new();
    }
    let mut parts = Vec::new();
    let mut steps = Vec::new();
    let mut load_errors = Vec::new();
    let mut total: Option<usize> = None;
    for line in run.output.lines() {
        if let Some([name, place]) = FAILURE_HEADING.groups(line) {
            if place.starts_with("unittest.loader.") {
                load_errors.push(name.to_owned());
            } else {
                steps.push(case(name, place, TestStatus::Failed));
            }
        } else if let Some([name, place, word]) = VERBOSE_LINE.groups(line) {
            match word {
                "ok" => steps.push(case(name, place, TestStatus::Passed)),
                "skipped" | "expected failure" => steps.push(case(name, place, TestStatus::Skipped)),
                _ => {}
            }
        } else if let Some([count]) = TOTAL.groups(line) {
            total = count.parse().ok();
        } else if ["OK", "FAILED", "NO TESTS RAN"].iter().any(|verdict| line.starts_with(verdict))
            && let Some(total) = total.take()
        {
            let cases = merge_steps(take(&mut steps));
            let failed = cases.iter().filter(|case| case.status == TestStatus::Failed).count();
            let skipped = number_after("skipped=", line) + number_after("expected failures=", line);
            let passed = total.saturating_sub(failed + skipped + load_errors.len());
            // The output of a run that stopped at its first failure looks like any other.
            let ran_to_end =
                failed == 0 || !run.line.split(' ').any(|word| word == "-f" || word == "--failfast");
            let results = SuiteResults::of_counts(cases, passed, failed, skipped);
            parts.push(SuiteResults { ran_to_end, load_errors: take(&mut load_errors), ..results });
        }
    }
    parts
}

/// Python 3.11 and later repeat the name at the end of the place.
fn case(name: &str, place: &str, status: TestStatus) -> TestCase {
    let class = place.strip_suffix(&format!(".{name}")).unwrap_or(place);
    TestCase::new(None, &format!("{class}.{name}"), name, status)
}

fn number_after(label: &str, line: &str) -> usize {
    let number =
        line.split_once(label).and_then(|(_, rest)| rest.split([',', ')']).next()?.parse::<u32>().ok());
    number.unwrap_or(0) as usize
}
