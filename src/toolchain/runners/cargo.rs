//! `cargo test`, and the tools that stand in for it, such as nextest.

use super::nextest;
use super::shared::libtest;
use crate::toolchain::file_set::{file_name, folder, join, within};
use crate::toolchain::pattern::{Pattern, never, re};
use crate::toolchain::results::SuiteResults;
use crate::toolchain::results::finished_run::FinishedRun;
use crate::toolchain::results::request::ReportRequest;
use crate::toolchain::runner::LineShape::{Contains, Ends, Starts, Where};
use crate::toolchain::runner::{
    ArgumentSyntax, CallSyntax, ConfigFile, ConfigFormat, Ecosystem, Extent, Listing, Operands,
    OptionMeaning, OutputFormat, Precedence, ProjectFolder, ResultFormat, TestRunner, WHOLE_FILE,
    WorkspaceFormat,
};
use crate::toolchain::selector::Selector;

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
    workspace: Some(&WORKSPACE),
    results: ResultFormat { request, read, ..ResultFormat::BLANK },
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

static WORKSPACE: WorkspaceFormat = WorkspaceFormat {
    ecosystem: Ecosystem::Rust,
    manifests: &["Cargo.toml"],
    lists: &["Cargo.toml"],
    takes_in,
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
    let runs_all = words.iter().any(|word| word == "--workspace" || word == "--all")
        || !(manifest.contains_key("package")
            || workspace.get("default-members").is_some()
            || words.iter().any(|word| word == "-p" || word == "--package"));
    runs_all && !is_excluded(workspace, subfolder)
}

fn takes_in(listing: &Listing) -> bool {
    let Ok(manifest) = listing.text.parse::<toml::Table>() else { return true };
    let Some(workspace) = manifest.get("workspace") else { return false };
    let package = listing.relative;
    if workspace.get("default-members").is_some() && !listing.whole_workspace {
        return has_glob_for(workspace, "default-members", package);
    }
    if paths_under(workspace, "members").any(|path| join("", path) == package) {
        return true;
    }
    !is_excluded(workspace, package)
        && (has_glob_for(workspace, "members", package) || is_path_dependency(listing))
}

fn paths_under<'a>(workspace: &'a toml::Value, key: &str) -> impl Iterator<Item = &'a str> {
    workspace.get(key).and_then(toml::Value::as_array).into_iter().flatten().filter_map(toml::Value::as_str)
}

fn has_glob_for(workspace: &toml::Value, key: &str, package: &str) -> bool {
    paths_under(workspace, key).any(|glob| Selector::whole(glob).matches(package))
}

fn is_excluded(workspace: &toml::Value, package: &str) -> bool {
    paths_under(workspace, "exclude").any(|path| within(&join("", path), &format!("{package}/")).is_some())
}

fn is_path_dependency(listing: &Listing) -> bool {
    static PATH: Pattern = re(r#"^[^#\n]*\bpath\s*=\s*"([^"]+)""#);
    let mut manifests = listing.files.texts().filter(|(path, _)| file_name(path) == "Cargo.toml");
    manifests.any(|(path, text)| PATH.found(text).iter().any(|to| join(folder(path), to) == listing.package))
}

/// No variable keeps cargo from stopping at the first binary that fails, or undoes `--quiet`.
fn request(request: &mut ReportRequest) {
    let may_be_louder = request.is_output_unread();
    request.edit_commands(|words| {
        let Some(cargo) = words.iter().position(|word| *word == "cargo") else { return Vec::new() };
        let mut rest = words.iter().enumerate().skip(cargo + 1);
        let Some((test, &"test")) = rest.find(|(_, word)| !word.starts_with(['+', '-'])) else {
            return Vec::new();
        };
        let mut edits = Vec::new();
        if !words.contains(&"--no-fail-fast") {
            edits.push((test, "test --no-fail-fast".to_owned()));
        }
        for (place, word) in words.iter().enumerate().skip(cargo) {
            if may_be_louder && (*word == "-q" || *word == "--quiet") {
                edits.push((place, String::new()));
            }
        }
        edits
    });
}

fn read(run: &FinishedRun) -> Vec<SuiteResults> {
    let mut lines = Vec::new();
    let mut is_nextest = false;
    for line in run.output.lines() {
        is_nextest = nextest::starts_run(line) || (is_nextest && !nextest::ends_run(line));
        if !is_nextest {
            lines.push(line);
        }
    }
    let mut parts = libtest::read(lines.iter().copied());
    let failed_crates =
        lines.iter().filter_map(|line| line.strip_prefix("error: could not compile `")?.split('`').next());
    let load_errors: Vec<String> = failed_crates.map(str::to_owned).collect();
    // After a binary has run, such a line is what some test printed.
    if parts.is_empty() && !load_errors.is_empty() {
        return vec![SuiteResults { load_errors, ..SuiteResults::of_cases(Vec::new(), false) }];
    }
    let has_gone_on =
        lines.iter().any(|line| line.ends_with(" target failed:") || line.ends_with(" targets failed:"));
    if !has_gone_on && lines.iter().any(|line| line.starts_with("error: test failed")) {
        for part in &mut parts {
            part.ran_to_end &= part.failed == 0;
        }
    }
    if parts.is_empty() { parts } else { vec![SuiteResults::combined(parts)] }
}
