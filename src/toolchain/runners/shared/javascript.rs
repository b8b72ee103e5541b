//! The options and settings of the JavaScript runners.
//!
//! They borrow these from one another, and a wrapper such as `react-scripts` hides which of them it
//! starts, so all are read by one syntax.

use crate::toolchain::pattern::{Pattern, never, re};
use crate::toolchain::results::request::ReportRequest;
use crate::toolchain::runner::{
    ArgumentSyntax, ConfigFormat, Ecosystem, Operands, OptionMeaning, ProjectFolder, WHOLE_FILE,
};

pub static ARGUMENTS: ArgumentSyntax = ArgumentSyntax {
    ecosystem: Ecosystem::JavaScript,
    narrowing: re(
        r"\A(?:-[tgfo]|--(?:testNamePattern|test-name-pattern|test-skip-pattern|test-only|f?grep|invert|match|filter|onlyChanged|changed|listTests|shard|dry-run|version|help|project|pass-on-failing-test-suite|testFailureExitCode))\z",
    ),
    excluding: re(r"\A--(?:testPathIgnorePatterns|modulePathIgnorePatterns|exclude|ignore)\z"),
    takes_value: re(
        r"\A(?:-[tgfcrRu]|--(?:testNamePattern|test-name-pattern|test-skip-pattern|f?grep|match|filter|project|\w+IgnorePatterns|exclude|ignore|config|require|import|loader|reporters?|test-reporter|file|env|environment|ui|timeout))\z",
    ),
    has_unlisted_values: true,
    special_options: &[
        ("-c", OptionMeaning::ConfigFile(&CONFIG_FORMAT)),
        ("--config", OptionMeaning::ConfigFile(&CONFIG_FORMAT)),
        ("--testPathPattern", OptionMeaning::Paths),
        ("--testPathPatterns", OptionMeaning::Paths),
        ("--testMatch", OptionMeaning::Paths),
    ],
    operands: Operands::Paths,
    name_filter: re(r"\A[A-Za-z][\w-]*\z"),
    variable: None,
    runs_no_tests: never(),
};

pub static CONFIG_FORMAT: ConfigFormat = ConfigFormat {
    ecosystem: Ecosystem::JavaScript,
    noise: re(
        r"(?:^|\s)(?://|#).*|\b(?:coverage|optimizeDeps|deps|typecheck|benchmark|build)\s*:\s*\{(?:[^{}]|\{[^{}]*\})*\}|\bplugins\s*:\s*\[(?:[^\[\]]|\[[^\[\]]*\])*\]",
    ),
    section: re(WHOLE_FILE),
    include: re(r#"\b(?:testMatch|testRegex|roots|include|spec|testDir)["']?\s*:"#),
    exclude: re(r#"\b(?:(?:test|module)PathIgnorePatterns|testIgnore|exclude|ignore)["']?\s*:"#),
    arguments: None,
    switch: re(r#"\b(?:testNamePattern|f?grep|grepInvert|testFailureExitCode|dry-?[rR]un)["']?\s*:.*"#),
};

/// A config file that counts only where a command line names it.
pub static NAMED_CONFIG: Pattern = re(r"(?:jest|vitest)[\w.-]*\.(?:json|[cm]?[jt]s)$");

static TEST_FILE: Pattern = re(r"[._](?:test|spec)\.[cm]?[jt]sx?$");

pub fn test_files(folder: &dyn ProjectFolder) -> impl Iterator<Item = &str> {
    folder.source_files().iter().filter_map(|file| file.to_str()).filter(|file| TEST_FILE.matches(file))
}

/// Has every Node load the shim that instructs Jest, Vitest and Mocha, if the project may use `runner`.
pub fn request_shim(request: &mut ReportRequest, runner: &str) {
    const SHIM: &str = "preload.cjs";
    // Node's permission model would refuse to read the shim.
    if request.shims.contains_key(SHIM)
        || request.scratch.contains('"')
        || !(request.settings_mention(runner) || has_package_with(request.project, runner))
        || request.settings_mention("-permission")
    {
        return;
    }
    request.shims.insert(SHIM, include_str!("../../shims/preload.cjs"));
    let option = format!("--require \"{}/{SHIM}\"", request.scratch.replace('\\', "/"));
    request.add_options("NODE_OPTIONS", &option);
}

fn has_package_with(project: &dyn ProjectFolder, runner: &str) -> bool {
    let mut packages = project.source_files().iter().filter(|file| file.ends_with("package.json"));
    project.has(&format!("node_modules/{runner}"))
        || packages.any(|file| project.mentions(&file.to_string_lossy(), runner))
}
