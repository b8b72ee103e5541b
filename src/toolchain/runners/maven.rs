//! Maven, with Surefire.

use super::shared::jvm;
use crate::toolchain::pattern::{Pattern, never, re};
use crate::toolchain::runner::LineShape::{Contains, Starts, Where};
use crate::toolchain::runner::{
    CallSyntax, ConfigFile, ConfigFormat, Ecosystem, OutputFormat, Precedence, ProjectFolder, TestFileNames,
    TestRunner, WHOLE_FILE,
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
