//! Maven, with Surefire.

use super::shared::jvm;
use crate::toolchain::pattern::{Pattern, never, re};
use crate::toolchain::results::SuiteResults;
use crate::toolchain::results::finished_run::FinishedRun;
use crate::toolchain::runner::LineShape::{Contains, Starts, Where};
use crate::toolchain::runner::{
    CallSyntax, ConfigFile, ConfigFormat, Ecosystem, OutputFormat, Precedence, ProjectFolder, ResultFormat,
    TestFileNames, TestRunner, WHOLE_FILE, WorkspaceFormat,
};

pub static RUNNER: TestRunner = TestRunner {
    name: "mvn",
    detectors: &[(Precedence::BuildTool, detect)],
    call: Some(&CALL),
    config_files: &[&POM, &MAVEN_CONFIG],
    test_file_names: Some(&TEST_FILE_NAMES),
    excluded_marks: Some(&EXCLUDED_MARKS),
    output: OutputFormat {
        counts: &[("Tests run: ", ",")],
        failed_tests: &[Where(is_failed_test)],
        errors: &[Starts("[ERROR]")],
        headings: &[Contains("COMPILATION ERROR")],
        progress: &[r"Progress \(", r"\[INFO\]"],
        ..OutputFormat::BLANK
    },
    covers,
    workspace: Some(&WORKSPACE),
    results: ResultFormat { read, report_globs, ..ResultFormat::BLANK },
    ..TestRunner::BLANK
};

static CALL: CallSyntax = CallSyntax { command: re(r"(?:^|[ /])mvnw?(?: |$)"), arguments: &jvm::ARGUMENTS };

static POM: ConfigFile = ConfigFile { path: re(r"(?:^|/)pom\.xml$"), format: &POM_FORMAT };

static POM_FORMAT: ConfigFormat = ConfigFormat {
    ecosystem: Ecosystem::Jvm,
    noise: re(r"<!--(?s:.*?)-->"),
    section: re(r"<properties>(?s:.*?)</properties>|maven-surefire-plugin(?s:.*?)</plugin>"),
    include: re("<includes>"),
    exclude: re("<excludes>"),
    arguments: None,
    switch: re(
        r"<(?:skip|skipTests|skipExec|testFailureIgnore|maven\.test\.(?:skip|skip\.exec|failure\.ignore))>\s*true|<(?:excludedGroups|groups|test)>[^<$]+",
    ),
};

static MAVEN_CONFIG: ConfigFile =
    ConfigFile { path: re(r"(?:^|/)\.mvn/maven\.config$"), format: &MAVEN_CONFIG_FORMAT };

static MAVEN_CONFIG_FORMAT: ConfigFormat = ConfigFormat {
    ecosystem: Ecosystem::Jvm,
    noise: re(r"#.*"),
    section: re(WHOLE_FILE),
    include: never(),
    exclude: never(),
    arguments: Some((re(r"\A"), &jvm::ARGUMENTS)),
    switch: never(),
};

static TEST_FILE_NAMES: TestFileNames = TestFileNames {
    ecosystem: Ecosystem::Jvm,
    evidence: Some(("pom.xml", "")),
    path: re(r"/Test\w*\.\w+$|(?:Tests?|TestCase)\.\w+$"),
};

static EXCLUDED_MARKS: Pattern = re(r"excludedGroups\b(.*)");

static WORKSPACE: WorkspaceFormat = WorkspaceFormat {
    ecosystem: Ecosystem::Jvm,
    manifests: &["pom.xml"],
    lists: &["pom.xml"],
    takes_in: |listing| listing.names_package(&MEMBER),
};

/// The group is a package. A comment matches without one, so that nothing in it is found.
static MEMBER: Pattern = re(r"<!--(?s:.*?)-->|<(?:module|subproject)>\s*([^<\s]+)");

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    if !folder.has("pom.xml") {
        return None;
    }
    Some(format!("{} test", jvm::launcher(folder, "mvnw", ".cmd", "mvn")))
}

fn is_failed_test(line: &str) -> bool {
    (line.ends_with("<<< FAILURE!") || line.ends_with("<<< ERROR!")) && !line.contains("Tests run:")
}

fn covers(project: &dyn ProjectFolder, words: &[String], subfolder: &str) -> bool {
    let top = subfolder.split('/').next().unwrap_or(subfolder);
    CALL.command.matches(&words.join(" "))
        && project.has(&format!("{subfolder}/pom.xml"))
        && [top, subfolder].iter().any(|module| project.mentions("pom.xml", &format!("<module>{module}<")))
}

static COMPILE_ERROR: Pattern = re(r"^\[ERROR\] (.+?\.(?:java|kt|scala)): ?[\[(]\d+");

fn report_globs(project: &dyn ProjectFolder, output: &str) -> &'static [&'static str] {
    if project.has("pom.xml") || output.contains("Tests run: ") {
        &["**/{surefire,failsafe}-reports/TEST-*.xml"]
    } else {
        &[]
    }
}

/// The reports hold the tests. The output tells whether the build got to all of them.
fn read(run: &FinishedRun) -> Vec<SuiteResults> {
    if !run.output.contains("[ERROR] Failed to execute goal") {
        return Vec::new();
    }
    let files = COMPILE_ERROR.found(&run.output).into_iter();
    let load_errors: Vec<String> = files.filter_map(|file| run.relative(file)).collect();
    // Maven says how to resume only in a build of several modules.
    let has_left_modules = run.output.contains(" -rf :")
        && (!run.output.contains("Reactor Summary")
            || run.output.lines().any(|line| line.ends_with(". SKIPPED")));
    if load_errors.is_empty() && !has_left_modules && !run.output.contains("forked VM terminated") {
        return Vec::new();
    }
    vec![SuiteResults { load_errors, ..SuiteResults::of_cases(Vec::new(), false) }]
}
