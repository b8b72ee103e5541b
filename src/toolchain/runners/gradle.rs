//! Gradle.

use super::shared::jvm;
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::runner::LineShape::Where;
use crate::toolchain::runner::{
    CallSyntax, ConfigFile, ConfigFormat, Ecosystem, OutputFormat, Precedence, ProjectFolder, TestRunner,
};

pub static RUNNER: TestRunner = TestRunner {
    name: "gradle",
    detectors: &[(Precedence::BuildTool, detect)],
    call: Some(&CALL),
    config_files: &[&CONFIG],
    excluded_marks: Some(&EXCLUDED_MARKS),
    output: OutputFormat {
        failed_tests: &[Where(is_failed_test)],
        progress: &[
            "Starting a Gradle Daemon",
            "> Task .*(?:UP-TO-DATE|NO-SOURCE|FROM-CACHE|[a-z])$",
            "[0-9]+ actionable task",
        ],
        ..OutputFormat::BLANK
    },
    covers,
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
