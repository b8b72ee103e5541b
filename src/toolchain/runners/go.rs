//! `go test`, and gotestsum.

use std::path::Path;

use super::shared::go_output;
use crate::toolchain::pattern::{Pattern, never, re};
use crate::toolchain::results::SuiteResults;
use crate::toolchain::results::finished_run::FinishedRun;
use crate::toolchain::results::request::ReportRequest;
use crate::toolchain::runner::LineShape::{Contains, Starts, Where};
use crate::toolchain::runner::{
    ArgumentSyntax, CallSyntax, ConfigFile, ConfigFormat, Ecosystem, Operands, OptionMeaning, OutputFormat,
    Precedence, ProjectFolder, ResultFormat, TestRunner, WorkspaceFormat,
};

pub static RUNNER: TestRunner = TestRunner {
    name: "go test",
    detectors: &[(Precedence::BuildTool, detect)],
    call: Some(&CALL),
    config_files: &[&TEST_MAIN],
    output: OutputFormat {
        no_tests: &[Contains("[no test files]"), Contains("[no tests to run]")],
        successes: &[Starts("ok "), Starts("PASS"), Starts("--- PASS"), Starts("=== RUN")],
        failed_tests: &[Starts("--- FAIL")],
        errors: &[Starts("panic:"), Where(is_compile_error)],
        progress: &["go: (?:downloading|finding)"],
        ..OutputFormat::BLANK
    },
    covers,
    workspace: Some(&WORKSPACE),
    results: ResultFormat {
        request,
        read,
        without_added_lines: go_output::without_passing_tests,
        ..ResultFormat::BLANK
    },
    ..TestRunner::BLANK
};

static CALL: CallSyntax =
    CallSyntax { command: re(r"(?:^|[ /])(?:go test|gotestsum)(?: |$)"), arguments: &ARGUMENTS };

static ARGUMENTS: ArgumentSyntax = ArgumentSyntax {
    ecosystem: Ecosystem::Go,
    narrowing: re(r"\A--?(?:test\.)?(?:run|skip|short|list|c|n|exec)\z"),
    excluding: never(),
    takes_value: re(
        r"\A--?(?:run|skip|list|exec|tags|count|timeout|coverprofile|coverpkg|covermode|bench|p|o)\z",
    ),
    has_unlisted_values: false,
    special_options: &[("-count", OptionMeaning::Repeats)],
    operands: Operands::GoPackages,
    name_filter: never(),
    variable: Some("GOFLAGS"),
    runs_no_tests: never(),
};

static STARTS_GO_TEST: Pattern = re(r#"Command(?:Context)?\(.*"(?:go )?test[" ]|"go", *"test""#);

static TEST_MAIN: ConfigFile = ConfigFile { path: re(r"_test\.go$"), format: &TEST_MAIN_FORMAT };

static TEST_MAIN_FORMAT: ConfigFormat = ConfigFormat {
    ecosystem: Ecosystem::Go,
    noise: re(r"//.*"),
    section: re(r"^func TestMain\(m .*\n(?:(?:\t.*)?\n)*\}"),
    include: never(),
    exclude: never(),
    arguments: None,
    // It exits 0 whatever happened, or never mentions `m`.
    switch: re(r"\Afunc (TestMain).*\n(?:(?s:.*)^\tos\.Exit\(0\)|(?:[^m]|\Bm|m\B)*\z)"),
};

static WORKSPACE: WorkspaceFormat = WorkspaceFormat {
    ecosystem: Ecosystem::Go,
    manifests: &["go.mod"],
    lists: &["go.work", "go.mod"],
    takes_in: |listing| listing.names_package(&MEMBER),
};

/// The group is a package. A comment matches without one, so that nothing in it is found.
static MEMBER: Pattern = re(r#"//.*|"([^"\n]+)"|^\s*(?:use\s+)?(\./\S+)"#);

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    let Some(workspace) = folder.text("go.work") else {
        return if folder.has("go.mod") { Some("go test ./...".to_owned()) } else { None };
    };
    // `./...` stops at the border of a module, so each module of a workspace is named.
    let modules: Vec<String> = workspace
        .lines()
        .filter(|line| !line.contains("=>"))
        .flat_map(|line| line.split("//").next().unwrap_or(line).split_whitespace())
        .map(|word| word.trim_matches(['"', '(', ')']).trim_end_matches('/'))
        .filter(|path| !path.is_empty() && !path.starts_with("..") && folder.has(&format!("{path}/go.mod")))
        .filter_map(|path| folder.quote(&packages_of(path)))
        .collect();
    if modules.is_empty() { None } else { Some(format!("go test {}", modules.join(" "))) }
}

fn packages_of(module: &str) -> String {
    let prefix = if module.starts_with(['.', '/']) { "" } else { "./" };
    format!("{prefix}{module}/...")
}

/// The compiler's lines start with a place such as `calc.go:3:9:`.
fn is_compile_error(line: &str) -> bool {
    line.split(' ').next().is_some_and(|place| place.contains(".go:") && place.matches(':').count() == 3)
}

/// A package with a Makefile of its own is still part of the module.
fn covers(project: &dyn ProjectFolder, words: &[String], subfolder: &str) -> bool {
    let mut folders = Path::new(subfolder).ancestors().filter(|folder| folder.parent().is_some());
    CALL.command.matches(&words.join(" "))
        && words.iter().any(|word| word == "./...")
        && project.names_in(subfolder).iter().any(|name| name.ends_with(".go"))
        && !folders.any(|folder| project.has(&format!("{}/go.mod", folder.display())))
}

fn request(request: &mut ReportRequest) {
    if !request.has_file_ending("go.mod") {
        return;
    }
    if request.has_nested_run(".go", &STARTS_GO_TEST) {
        if request.is_output_unread() {
            request.edit_commands(|words| match words {
                ["go", "test", ..] => vec![(1, "test -v".to_owned())],
                _ => Vec::new(),
            });
        }
        return;
    }
    if request.variable("GOFLAGS").is_none()
        && let Some(saved) = saved_flags(request)
    {
        request.add_options("GOFLAGS", &saved);
    }
    // Only `go test` takes `-test.v`. That spares the other commands, unless a script hands it to them.
    let is_handed_on = request.settings_mention("GOFLAGS") || !request.settings_mention("go test");
    request.add_options("GOFLAGS", if is_handed_on { "-v" } else { "-test.v" });
}

/// The flags from `go env -w`, which the variable would hide.
fn saved_flags(request: &ReportRequest) -> Option<String> {
    let file = request.variable("GOENV").or_else(|| {
        let folder = if cfg!(windows) {
            request.variable("APPDATA")?
        } else if cfg!(target_os = "macos") {
            request.variable("HOME")? + "/Library/Application Support"
        } else {
            request.variable("XDG_CONFIG_HOME").or_else(|| Some(request.variable("HOME")? + "/.config"))?
        };
        Some(folder + "/go/env")
    })?;
    request.project.text(&file)?.lines().find_map(|line| line.strip_prefix("GOFLAGS=")).map(str::to_owned)
}

fn read(run: &FinishedRun) -> Vec<SuiteResults> {
    let is_verbose = run.line.starts_with("go test") && !run.line.contains(['|', '>']);
    let parts = go_output::read(&run.output, is_verbose);
    if parts.is_empty() {
        return parts;
    }
    let mut results = SuiteResults::combined(parts);
    results.ran_to_end &=
        results.failed == 0 || !(run.line.contains("-failfast") || run.output.contains("-failfast"));
    vec![results]
}
