//! pytest. Calls of nose and of Django's `manage.py test` are read as its own, since they take like arguments.

use super::shared::python::{self, Framework};
use crate::toolchain::pattern::{Pattern, never, re};
use crate::toolchain::runner::LineShape::{Contains, Starts, Where};
use crate::toolchain::runner::{
    ArgumentSyntax, CallSyntax, ConfigFile, ConfigFormat, Ecosystem, Operands, OutputFormat, Precedence,
    ProjectFolder, TestFileNames, TestRunner, WHOLE_FILE,
};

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
