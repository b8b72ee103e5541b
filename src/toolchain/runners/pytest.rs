//! pytest. Calls of nose and of Django's `manage.py test` are read as its own, since they take like arguments.

use std::mem::take;

use super::shared::python::{self, Framework};
use crate::os::shell::sh_line;
use crate::toolchain::pattern::{Pattern, never, re};
use crate::toolchain::results::finished_run::FinishedRun;
use crate::toolchain::results::request::ReportRequest;
use crate::toolchain::results::{SuiteResults, TestCase, TestStatus, junit, merge_steps};
use crate::toolchain::runner::LineShape::{Contains, Starts, Where};
use crate::toolchain::runner::{
    ArgumentSyntax, CallSyntax, ConfigFile, ConfigFormat, Ecosystem, Operands, OutputFormat, Precedence,
    ProjectFolder, ResultFormat, TestFileNames, TestRunner, WHOLE_FILE,
};
use crate::toolchain::test_output::count_of;

pub static RUNNER: TestRunner = TestRunner {
    name: "pytest",
    detectors: &[(Precedence::Manifest, detect_by_manifest), (Precedence::LooseFiles, detect)],
    call: Some(&CALL),
    config_files: &[&INI, &CONFTEST],
    test_file_names: Some(&TEST_FILE_NAMES),
    excluded_marks: Some(&EXCLUDED_MARKS),
    harmless_options: &["--exitfirst"],
    is_harmless_after_name: is_harmless,
    output: OutputFormat {
        counts: &[("collected ", " item")],
        no_tests: &[Contains("no tests ran")],
        successes: &[Contains(" PASSED")],
        failed_tests: &[Starts("FAILED ")],
        errors: &[Starts("E   ")],
        details: &[Where(opens_details)],
        volatile: &[(r"\[gw[0-9]+\]", " ")],
        ..OutputFormat::BLANK
    },
    results: ResultFormat { request, read, ..ResultFormat::BLANK },
    covers,
    ..TestRunner::BLANK
};

static CALL: CallSyntax = CallSyntax {
    command: re(r"(?:^|[ /])(?:py\.?test|nose2|nosetests|manage\.py test)(?: |$)"),
    arguments: &ARGUMENTS,
};

static ARGUMENTS: ArgumentSyntax = ArgumentSyntax {
    ecosystem: Ecosystem::Python,
    narrowing: re(
        r"\A(?:-k.*|-m|--(?:deselect|co|collect-only|lf|last-failed|setup-only|setup-plan|version|help|exclude-tag|tag))\z",
    ),
    excluding: re(r"\A--ignore(?:-glob)?\z"),
    takes_value: re(
        r"\A(?:-[kmpcnoW]|--(?:deselect|ignore|ignore-glob|cov|cov-report|rootdir|junitxml|tb|maxfail))\z",
    ),
    has_unlisted_values: false,
    special_options: &[],
    operands: Operands::Paths,
    name_filter: re("::"),
    variable: Some("PYTEST_ADDOPTS"),
    runs_no_tests: never(),
};

static INI: ConfigFile = ConfigFile {
    path: re(r"(?:^|/)(?:\.?pytest\.(?:ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini)$"),
    format: &INI_FORMAT,
};

static INI_FORMAT: ConfigFormat = ConfigFormat {
    ecosystem: Ecosystem::Python,
    noise: re(r"(?:^|\s)[#;].*"),
    section: re(r"^\[(?:tool[.:])?(?:pytest|testenv\])(?:.*\n?)(?:(?:[^\[\n].*)?\n?)*"),
    include: re(r"^\s*(?:testpaths|python_files)\s*[=:]"),
    exclude: re(r"^\s*norecursedirs\s*[=:]"),
    arguments: Some((re(r"^\s*addopts\s*[=:]"), &ARGUMENTS)),
    switch: re(
        r#"^\s*(?:python_(?:functions|classes)\s*=[ \["']*(?:[tT]est_?[^\s_*"']|[^tT\s*\["'])\S*$|ignore_outcome\s*=\s*[tT]rue)"#,
    ),
};

static CONFTEST: ConfigFile = ConfigFile {
    path: re(r"(?:^|/)(?:conftest|tests?/__init__|sitecustomize)\.py$"),
    format: &CONFTEST_FORMAT,
};

static CONFTEST_FORMAT: ConfigFormat = ConfigFormat {
    ecosystem: Ecosystem::Python,
    noise: re(r"#.*"),
    section: re(WHOLE_FILE),
    include: never(),
    exclude: re(r"\bcollect_ignore(?:_glob)?\s*(?:\+?=|\.append|\.extend)"),
    arguments: None,
    switch: re(concat!(
        r#"\bif ["']\w+["'] in item\.keywords:\s*item\.add_marker\(.*(?:skip|xfail).*|"#,
        r"\bdef (?:pytest_ignore_collect|load_tests)\b|\badd_marker\(.*(?:skip|xfail).*|\bitems\[:\]\s*=.*\bif\b.*",
        r"|\bitems(?:\[:\]\s*=\s*\[\s*$|\.(?:remove|clear|pop)\()|\bdel items\b|\bexitstatus\s*=\s*(?:0|.*OK)|\.outcome\s*=\s*.(?:passed|skipped).",
        r"|\bos\._exit\(0\)|^(?:pytest\.skip\(|raise .*SkipTest)|autouse=True\)\s*def .*\n(?:[ \t].*\n){0,3}?.*pytest\.(?:skip|xfail)\(",
    )),
};

static TEST_FILE_NAMES: TestFileNames = TestFileNames {
    ecosystem: Ecosystem::Python,
    evidence: None,
    path: re(r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests?)\.py$"),
};

static EXCLUDED_MARKS: Pattern = re(concat!(
    r"\A-m (not [\w-]+(?: and not [\w-]+)*)\z|--exclude-tag\b(.*)",
    r#"|\Aif ["'](\w+)["'] in item\.keywords"#,
));

fn detect_by_manifest(folder: &dyn ProjectFolder) -> Option<String> {
    if python::is_declared(folder) { detect(folder) } else { None }
}

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    if !matches!(python::framework(folder)?, Framework::Pytest) {
        return None;
    }
    // From pipx or Homebrew, pytest is a program but no module. Only the module puts the root on the import path.
    if cfg!(unix) && python::has_pytest_program(folder) {
        Some("PYTHONPATH=\".:$PYTHONPATH\" pytest".to_owned())
    } else {
        Some(format!("{} -m pytest", python::interpreter(folder)))
    }
}

/// Other programs give these options other meanings: Gradle's `-x` leaves a task out.
fn is_harmless(word: &str) -> bool {
    let letters = word.strip_prefix('-').filter(|letters| !letters.is_empty());
    letters.is_some_and(|letters| letters.chars().all(|letter| "xqvs".contains(letter)))
        || ["--maxfail=", "--tb=", "--durations="].iter().any(|option| word.starts_with(option))
}

fn opens_details(line: &str) -> bool {
    line.starts_with("==") && (line.contains(" FAILURES ") || line.contains(" ERRORS "))
}

const REPORT: &str = "pytest.xml";

static SUMMARY: Pattern =
    re(r"\A=* ?((?:\d+ [a-z ]+, )*\d+ [a-z ]+|no tests ran) in [\d.]+(?:s| seconds)(?: \(.*\))? ?=*\z");
static VERBOSE_LINE: Pattern = re(r"\A(\S+\.py::.+?) (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)(?: .*)?\z");
static SUMMARY_LINE: Pattern = re(
    r"\A(?:\[gw\d+\] \[.*?\] )?(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS) ([^\s\[]+\.\w+(?:::[^\s\[]+(?:\[.*?\])?)?)(?: - .*| *)\z",
);

/// A recipe that sets `PYTHONPATH` hides the shim, so pytest is asked for a report too. The shim withdraws
/// that request. A project with its own word on JUnit is left to it.
fn request(request: &mut ReportRequest) {
    let has_own_word = request.variable("PYTEST_ADDOPTS").is_some_and(|own| own.contains("junit"));
    if python::request_shim(request)
        && !has_own_word
        && !request.settings_mention("junit")
        && let Some(path) = sh_line([format!("{}/{REPORT}", request.scratch).as_str()])
    {
        request.add_options("PYTEST_ADDOPTS", &format!("-o junit_family=xunit1 --junitxml={path}"));
    }
}

fn read(run: &FinishedRun) -> Vec<SuiteResults> {
    let printed = printed_results(run);
    // Each run of pytest overwrites the report, which also does not tell whether the run was cut short.
    match (run.scratch_file(REPORT).and_then(|xml| reported_results(run, xml)), &printed[..]) {
        (Some(reported), [only]) => vec![SuiteResults { ran_to_end: only.ran_to_end, ..reported }],
        (Some(reported), []) if run.output.contains(REPORT) => {
            vec![SuiteResults { ran_to_end: !run.output.contains("!!!!! "), ..reported }]
        }
        _ => printed,
    }
}

fn reported_results(run: &FinishedRun, xml: &str) -> Option<SuiteResults> {
    let document = junit::parse(xml)?;
    let mut steps = Vec::new();
    let mut load_errors = Vec::new();
    for element in junit::test_elements(&document) {
        let (Some(name), Some(file)) = (element.attribute("name"), element.attribute("file")) else {
            continue;
        };
        let status = junit::status(element);
        let class = element.attribute("classname").unwrap_or_default();
        if class.is_empty() {
            if status == TestStatus::Failed {
                load_errors.push(file.to_owned());
            }
            continue;
        }
        let module = file.trim_end_matches(".py").replace(['/', '\\'], ".");
        let id = match class.strip_prefix(&module) {
            Some(classes) => format!("{file}{}::{name}", classes.replace('.', "::")),
            // The test is inherited from a class in `file`.
            None => format!("{file}::{class}::{name}"),
        };
        steps.push(case(run, &id, status));
    }
    Some(SuiteResults { load_errors, ..SuiteResults::of_cases(merge_steps(steps), true) })
}

fn printed_results(run: &FinishedRun) -> Vec<SuiteResults> {
    let mut parts = Vec::new();
    let mut steps = Vec::new();
    let mut load_errors = Vec::new();
    let mut was_stopped = false;
    for line in run.output.lines() {
        if line.starts_with("!!!!! ") {
            was_stopped = true;
        } else if let Some((id, status)) = named_test(line) {
            if id.contains("::") {
                steps.push(case(run, id, status));
            } else if status == TestStatus::Failed {
                load_errors.push(id.to_owned());
            }
        } else if let Some(summary) = summary(line) {
            let failed = count_of("failed", summary) + count_of("error", summary);
            let results = SuiteResults::of_counts(
                merge_steps(take(&mut steps)),
                count_of("passed", summary) + count_of("xpassed", summary),
                failed.saturating_sub(load_errors.len()),
                count_of("skipped", summary) + count_of("xfailed", summary),
            );
            let ran_to_end = !take(&mut was_stopped);
            parts.push(SuiteResults { ran_to_end, load_errors: take(&mut load_errors), ..results });
        }
    }
    parts
}

fn summary(line: &str) -> Option<&str> {
    if !line.contains(" in ") {
        return None;
    }
    let [summary] = SUMMARY.groups(line)?;
    let words =
        [" passed", " failed", " skipped", " error", " xfailed", " xpassed", " deselected", "no tests"];
    if words.iter().any(|word| summary.contains(word)) { Some(summary) } else { None }
}

fn named_test(line: &str) -> Option<(&str, TestStatus)> {
    if !line.contains("::") && !line.starts_with("ERROR ") {
        return None;
    }
    let [word, id] =
        SUMMARY_LINE.groups(line).or_else(|| VERBOSE_LINE.groups(line).map(|[id, word]| [word, id]))?;
    let status = match word {
        "PASSED" | "XPASS" => TestStatus::Passed,
        "FAILED" | "ERROR" => TestStatus::Failed,
        _ => TestStatus::Skipped,
    };
    Some((id, status))
}

fn case(run: &FinishedRun, id: &str, status: TestStatus) -> TestCase {
    let (file, title) = id.split_once("::").unwrap_or(("", id));
    let plain = title.split('[').next().unwrap_or(title);
    TestCase::new(run.relative(file), title, plain.rsplit("::").next().unwrap_or(plain), status)
}

/// pytest searches every folder, unless it is given paths.
fn covers(project: &dyn ProjectFolder, words: &[String], subfolder: &str) -> bool {
    let Some(program) = words.iter().position(|word| word.ends_with("pytest")) else { return false };
    let is_python =
        ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "conftest.py", "tests/conftest.py"]
            .iter()
            .any(|name| project.has(&format!("{subfolder}/{name}")));
    let mut texts =
        ["pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"].iter().filter_map(|file| project.text(file));
    let test_paths =
        texts.find_map(|text| Some(text.split_once("testpaths")?.1.split(']').next()?.to_owned()));
    let top = subfolder.split('/').next().unwrap_or(subfolder);
    is_python
        && !words[program + 1..].iter().any(|word| word != "." && project.has(word))
        && test_paths.is_none_or(|paths| {
            paths.split(|c: char| c.is_whitespace() || "\"',/[".contains(c)).any(|word| word == top)
        })
}
