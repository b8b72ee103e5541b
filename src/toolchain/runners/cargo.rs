//! `cargo test`, and the tools that stand in for it, such as nextest.

use std::path::Path;

use crate::toolchain::pattern::{never, re};
use crate::toolchain::runner::LineShape::{Contains, Ends, Starts, Where};
use crate::toolchain::runner::{
    ArgumentSyntax, CallSyntax, ConfigFile, ConfigFormat, Ecosystem, Extent, Operands, OptionMeaning,
    OutputFormat, Precedence, ProjectFolder, TestRunner, WHOLE_FILE,
};

pub static RUNNER: TestRunner = TestRunner {
    name: "cargo",
    detectors: &[(Precedence::BuildTool, detect)],
    call: Some(&CALL),
    config_files: &[&CONFIG],
    harmless_options: &["--no-fail-fast"],
    output: OutputFormat {
        counts: &[("running ", " test")],
        successes: &[Ends("... ok"), Starts("Compiling ")],
        errors: &[Starts("error["), Contains("panicked at")],
        failed_tests: &[Ends(" ... FAILED")],
        details: &[Where(|line| line.starts_with("---- ") && line.ends_with(" stdout ----"))],
        progress: &[
            "(?:Compiling|Checking|Building|Fresh|Finished|Blocking) [^:]",
            "(?:Downloading|Downloaded|Updating|Locking|Adding) [^:]",
        ],
        volatile: &[(r"(thread '[^'\n]*') \([0-9]+\)", "$1")],
        ..OutputFormat::BLANK
    },
    covers,
    ..TestRunner::BLANK
};

pub const WHOLE_WORKSPACE: Extent = Extent { option: "--workspace", description: "the whole workspace" };
const ALL_FEATURES: Extent = Extent { option: "--all-features", description: "with all features" };
const IGNORED_TESTS: Extent = Extent { option: "--include-ignored", description: "the ignored tests" };

static CALL: CallSyntax = CallSyntax {
    command: re(r"(?:^|[ /])(?:cargo|cross)(?: \+\S+)? (?:test|t|nextest run|llvm-cov|tarpaulin)(?: |$)"),
    arguments: &ARGUMENTS,
};

static ARGUMENTS: ArgumentSyntax = ArgumentSyntax {
    ecosystem: Ecosystem::Rust,
    narrowing: re(
        r"\A(?:-[pE]|--(?:skip|no-run|no-default-features|lib|doc|bins?|test|examples?|exclude|package|ignored|list|help))\z",
    ),
    excluding: never(),
    takes_value: re(
        r"\A(?:-[pEjFZ]|--(?:skip|bin|test|example|exclude|package|features|target|target-dir|profile|jobs|manifest-path|test-threads|color|format|output-path))\z",
    ),
    has_unlisted_values: false,
    special_options: &[
        ("--workspace", OptionMeaning::Widens(WHOLE_WORKSPACE)),
        ("--all", OptionMeaning::Widens(WHOLE_WORKSPACE)),
        ("--all-features", OptionMeaning::Widens(ALL_FEATURES)),
        ("--include-ignored", OptionMeaning::Widens(IGNORED_TESTS)),
    ],
    operands: Operands::NoPaths,
    name_filter: re(r"\A[A-Za-z_][\w:]*\z"),
    variable: None,
    runs_no_tests: never(),
};

static CONFIG: ConfigFile = ConfigFile {
    path: re(r"(?:^|/)(?:Cargo|\.cargo/config|\.config/nextest)\.toml$"),
    format: &CONFIG_FORMAT,
};

static CONFIG_FORMAT: ConfigFormat = ConfigFormat {
    ecosystem: Ecosystem::Rust,
    noise: re(r"#.*"),
    section: re(WHOLE_FILE),
    include: never(),
    exclude: never(),
    arguments: None,
    switch: re(r#"^\s*(?:doctest\s*=\s*false|default-filter\s*=.*|runner\s*=\s*"(?:true|echo)")"#),
};

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    let manifest = folder.text("Cargo.toml")?;
    let is_workspace = manifest.lines().any(|line| line.trim_start().starts_with("[workspace"));
    Some(if is_workspace { "cargo test --workspace" } else { "cargo test" }.to_owned())
}

fn covers(project: &dyn ProjectFolder, words: &[String], subfolder: &str) -> bool {
    let member = format!("{subfolder}/Cargo.toml");
    if !CALL.command.matches(&words.join(" "))
        || !project.has(&member)
        || project.mentions(&member, "[workspace")
    {
        return false;
    }
    let manifest: toml::Table =
        project.text("Cargo.toml").and_then(|text| text.parse().ok()).unwrap_or_default();
    let Some(workspace) = manifest.get("workspace") else { return false };
    let mut excluded = workspace.get("exclude").and_then(toml::Value::as_array).into_iter().flatten();
    let runs_all = words.iter().any(|word| word == "--workspace" || word == "--all")
        || !(manifest.contains_key("package")
            || workspace.get("default-members").is_some()
            || words.iter().any(|word| word == "-p" || word == "--package"));
    runs_all && !excluded.any(|path| path.as_str().is_some_and(|path| Path::new(subfolder).starts_with(path)))
}
