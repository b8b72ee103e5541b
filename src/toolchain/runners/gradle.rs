//! Gradle.

use super::shared::jvm;
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::results::SuiteResults;
use crate::toolchain::results::finished_run::FinishedRun;
use crate::toolchain::results::request::ReportRequest;
use crate::toolchain::runner::LineShape::Where;
use crate::toolchain::runner::{
    CallSyntax, ConfigFile, ConfigFormat, Ecosystem, OutputFormat, Precedence, ProjectFolder, ResultFormat,
    TestRunner, WorkspaceFormat,
};

pub static RUNNER: TestRunner = TestRunner {
    name: "gradle",
    detectors: &[(Precedence::BuildTool, detect)],
    call: Some(&CALL),
    config_files: &[&CONFIG],
    excluded_marks: Some(&EXCLUDED_MARKS),
    output: OutputFormat {
        failed_tests: &[Where(is_failed_test)],
        cache_hits: &[Where(is_reused_test_task)],
        progress: &[
            "Starting a Gradle Daemon",
            "> Task .*(?:UP-TO-DATE|NO-SOURCE|FROM-CACHE|[a-z])$",
            "[0-9]+ actionable task",
        ],
        ..OutputFormat::BLANK
    },
    covers,
    workspace: Some(&WORKSPACE),
    results: ResultFormat { request, read, report_globs, ..ResultFormat::BLANK },
    ..TestRunner::BLANK
};

const BUILD_FILES: [&str; 5] =
    ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", "gradlew"];

static CALL: CallSyntax =
    CallSyntax { command: re(r"(?:^|[ /])gradlew?(?: |$)"), arguments: &jvm::ARGUMENTS };

static CONFIG: ConfigFile = ConfigFile { path: re(r"\.gradle(?:\.kts)?$"), format: &CONFIG_FORMAT };

static CONFIG_FORMAT: ConfigFormat = ConfigFormat {
    ecosystem: Ecosystem::Jvm,
    // A task of the project's own leaves `test` as it is.
    noise: re(
        r"(?:^|\s)//.*|^(?:task \w+\(type|\S.*\b(?:register|registering|create)\b).*\{.*\n(?:(?:[ \t].*)?\n)*",
    ),
    section: re(r"^.*(?:\btest\b|\bTest\b).*\{.*\n(?:(?:[ \t].*)?\n)*|^.*\btest\.\w+.*"),
    include: re(r"\binclude\b"),
    exclude: re(r"\bexclude\b"),
    arguments: None,
    switch: re(
        r"\b(?:(?:isE|e)nabled\s*=?\s*false|(?:setI|i)gnoreFailures\s*[=(]?\s*true|onlyIf\s*\{\s*false|(?:exclude|include)(?:TestsMatching|Tags|Categories)\b.*)",
    ),
};

static EXCLUDED_MARKS: Pattern = re(r"excludeTags\b(.*)");

static WORKSPACE: WorkspaceFormat = WorkspaceFormat {
    ecosystem: Ecosystem::Jvm,
    manifests: &["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"],
    lists: &["settings.gradle", "settings.gradle.kts"],
    takes_in: |listing| listing.names_package(&MEMBER),
};

/// The group is a package. A comment matches without one, so that nothing in it is found.
static MEMBER: Pattern = re(r#"/\*(?s:.*?)\*/|//.*|["']([^"'\n]+)["']"#);

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    let is_maven = folder.has("mvnw") && !folder.has("gradlew");
    if is_maven || !folder.has_any(&BUILD_FILES) {
        return None;
    }
    Some(format!("{} test", jvm::launcher(folder, "gradlew", ".bat", "gradle")))
}

fn is_failed_test(line: &str) -> bool {
    line.ends_with(" FAILED") && !line.starts_with("> Task") && !line.starts_with("BUILD")
}

/// A build with no settings of its own is a part of the one above it.
fn covers(project: &dyn ProjectFolder, words: &[String], subfolder: &str) -> bool {
    let names = project.names_in(subfolder);
    CALL.command.matches(&words.join(" "))
        && names.iter().any(|name| name.starts_with("build.gradle"))
        && !names.iter().any(|name| name.starts_with("settings.gradle"))
}

static COMPILE_ERROR: Pattern = re(r"^(.+?\.java):\d+: error: |^e: (.+?\.kt):");
/// Only a task of a subproject has a second colon.
static FAILED_SUBPROJECT: Pattern = re(r"^Execution failed for task ':[^']*:");

fn is_reused_test_task(line: &str) -> bool {
    let task = line.strip_suffix(" UP-TO-DATE").or_else(|| line.strip_suffix(" FROM-CACHE"));
    let name = task.and_then(|task| task.rsplit_once(':')).map_or("", |(_, name)| name);
    name == "test" || (name.ends_with("Test") && !name.starts_with("compile"))
}

fn report_globs(project: &dyn ProjectFolder, output: &str) -> &'static [&'static str] {
    if project.has_any(&BUILD_FILES) || output.contains(" actionable task") {
        &["**/test-results/**/TEST-*.xml"]
    } else {
        &[]
    }
}

/// Without this option, the first project whose tests fail ends the build.
fn request(request: &mut ReportRequest) {
    request.edit_commands(|words| {
        let program = words.iter().position(|word| word.ends_with("gradlew") || *word == "gradle");
        match program {
            Some(place) if words.contains(&"test") && !words.contains(&"--continue") => {
                vec![(place, format!("{} --continue", words[place]))]
            }
            _ => Vec::new(),
        }
    });
}

/// The reports hold the tests. The output tells whether the build got to all of them.
fn read(run: &FinishedRun) -> Vec<SuiteResults> {
    if !run.output.contains("BUILD FAILED") {
        return Vec::new();
    }
    let files = COMPILE_ERROR.found(&run.output).into_iter();
    let load_errors: Vec<String> = files.filter_map(|file| run.relative(file)).collect();
    let has_gone_on = CALL.command.matches(&run.line) || run.output.contains("--continue");
    let has_left_projects = !has_gone_on && FAILED_SUBPROJECT.matches(&run.output);
    if load_errors.is_empty()
        && !has_left_projects
        && !run.output.contains("finished with non-zero exit value")
    {
        return Vec::new();
    }
    vec![SuiteResults { load_errors, ..SuiteResults::of_cases(Vec::new(), false) }]
}
