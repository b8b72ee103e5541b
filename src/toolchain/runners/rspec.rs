//! RSpec.

use std::mem::take;

use serde::Deserialize;

use crate::os::shell::sh_line;
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::results::finished_run::FinishedRun;
use crate::toolchain::results::request::ReportRequest;
use crate::toolchain::results::{Detail, SuiteResults, TestCase, TestStatus};
use crate::toolchain::runner::LineShape::Where;
use crate::toolchain::runner::{OutputFormat, Precedence, ProjectFolder, ResultFormat, TestRunner};
use crate::toolchain::test_output::count_of;

pub static RUNNER: TestRunner = TestRunner {
    name: "rspec",
    detectors: &[(Precedence::BuildTool, detect)],
    output: OutputFormat {
        counts: &[("", " example")],
        details: &[Where(|line| line == "Failures:")],
        ..OutputFormat::BLANK
    },
    results: ResultFormat { request, read, ..ResultFormat::BLANK },
    ..TestRunner::BLANK
};

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    let uses_rspec = folder.has_any(&[".rspec", "spec/spec_helper.rb"])
        || (folder.has("spec") && folder.mentions("Gemfile", "rspec"))
        || folder.names_in("spec").iter().any(|name| name.ends_with("_spec.rb"));
    if !uses_rspec {
        return None;
    }
    Some(if folder.has("Gemfile") { "bundle exec rspec" } else { "rspec" }.to_owned())
}

const REPORT: &str = "rspec.json";

static STARTS_RSPEC: Pattern = re(
    r#"^[^#\n]*(?:`|%x.|\b(?:system|spawn|sh|run\w*|capture\w*|popen\w*)[( ].*["' ])(?:bundle exec |bin/)?rspec\b"#,
);
static SUMMARY: Pattern = re(r"\A\d+ examples?, \d+ failures?");
static FAILURE: Pattern = re(r"\Arspec '?(.+?)(?::\d+|\[[\d:]+\]'?) # (.*)");
/// RSpec describes an example that has no description by its objects' addresses, or by its line.
static VOLATILE: Pattern = re(r":0x[0-9a-f]+|\.rb(:\d+)");

#[derive(Deserialize)]
struct RspecReport {
    examples: Vec<RspecExample>,
}

#[derive(Deserialize)]
struct RspecExample {
    description: String,
    full_description: String,
    file_path: String,
    status: String,
}

/// The variable replaces the project's formatters, so a project that writes or tests their output keeps them.
fn request(request: &mut ReportRequest) {
    let names = request.project.names_in(".");
    let needs_own_formats = ["--out", " -o ", "Formatter"]
        .iter()
        .any(|word| request.line.contains(word) || request.project.mentions(".rspec", word))
        || request.variable("SPEC_OPTS").is_some_and(|own| own.contains("-f"))
        || request.project.mentions("Gemfile", "aruba")
        || names.iter().any(|name| name.contains("rspec") && name.ends_with(".gemspec"));
    if !needs_own_formats
        && request.has_file_ending("_spec.rb")
        && !request.has_nested_run(".rb", &STARTS_RSPEC)
        && let Some(path) = sh_line([format!("{}/{REPORT}", request.scratch).as_str()])
    {
        request.add_options("SPEC_OPTS", &format!("--format progress --format json --out {path}"));
    }
}

fn read(run: &FinishedRun) -> Vec<SuiteResults> {
    let mut parts = printed_results(run);
    let Some(text) = run.scratch_file(REPORT) else { return parts };
    match (serde_json::from_str::<RspecReport>(text), &mut parts[..]) {
        // Each run of RSpec overwrites the report.
        (Ok(report), [only]) if report.examples.len() == only.total() => {
            only.cases = report.examples.iter().map(|example| case(run, example)).collect();
            only.detail = Detail::EachTest;
        }
        (Ok(report), []) => {
            let cases = report.examples.iter().map(|example| case(run, example)).collect();
            parts.push(SuiteResults::of_cases(cases, true));
        }
        (Err(_), []) => parts.push(SuiteResults::of_cases(Vec::new(), false)),
        _ => {}
    }
    parts
}

fn case(run: &FinishedRun, example: &RspecExample) -> TestCase {
    let status = match example.status.as_str() {
        "passed" => TestStatus::Passed,
        "failed" => TestStatus::Failed,
        _ => TestStatus::Skipped,
    };
    let title = without_volatile(&example.full_description);
    TestCase::new(run.relative(&example.file_path), &title, &without_volatile(&example.description), status)
}

fn without_volatile(description: &str) -> String {
    let mut stable = description.to_owned();
    for hit in VOLATILE.hits(description).into_iter().rev() {
        stable.replace_range(hit.group, "");
    }
    stable
}

/// The failed examples are listed after the counts.
fn printed_results(run: &FinishedRun) -> Vec<SuiteResults> {
    let mut runs: Vec<(&str, Vec<TestCase>)> = Vec::new();
    let mut load_errors = Vec::new();
    for line in run.output.lines() {
        if line.contains(" example") && SUMMARY.matches(line) {
            runs.push((line, Vec::new()));
        } else if let Some(rest) = line.strip_prefix("An error occurred while loading ") {
            load_errors
                .extend(rest.split(". - ").next().and_then(|file| run.relative(file.trim_end_matches('.'))));
        } else if let Some((_, failures)) = runs.last_mut()
            && let Some([file, title]) = FAILURE.groups(line)
        {
            let title = without_volatile(title);
            failures.push(TestCase::new(run.relative(file), &title, &title, TestStatus::Failed));
        }
    }
    let fails_fast = run.line.contains("--fail-fast") || run.output.contains("--fail-fast");
    let mut parts = Vec::new();
    for (summary, failures) in runs {
        let failed = count_of("failure", summary);
        let skipped = count_of("pending", summary);
        let passed = count_of("example", summary).saturating_sub(failed + skipped);
        parts.push(SuiteResults {
            ran_to_end: !summary.contains("outside of examples") && (failed == 0 || !fails_fast),
            load_errors: take(&mut load_errors),
            ..SuiteResults::of_counts(failures, passed, failed, skipped)
        });
    }
    parts
}
