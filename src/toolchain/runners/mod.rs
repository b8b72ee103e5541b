//! The test runners that ralph knows, and the questions that are put to all of them.
//!
//! To add a runner, write a file that fills in a [`TestRunner`], and name it in [`RUNNERS`].

mod ava;
mod bun;
mod cargo;
mod deno;
mod dotnet;
mod general;
mod go;
mod gradle;
mod jasmine;
mod jest;
mod just;
mod karma;
mod make;
mod maven;
mod minitest;
mod mix;
mod mocha;
mod nextest;
mod node_test;
mod npm;
mod playwright;
mod pytest;
mod rspec;
mod shared;
mod tape;
mod unittest;
mod uvu;
mod vitest;

pub use self::cargo::WHOLE_WORKSPACE;
pub use self::npm::Workspaces as NodeWorkspaces;
pub use self::shared::jvm_engines;
use super::runner::{
    ArgumentSyntax, ConfigFormat, Ecosystem, LineShape, OutputFormat, TestFileNames, TestRunner,
};

/// Where several runners fit equally well, the earlier one is taken. `node_test` follows the other
/// JavaScript runners, since `node` may start any of them.
pub static RUNNERS: &[&TestRunner] = &[
    &make::RUNNER,
    &just::RUNNER,
    &pytest::RUNNER,
    &unittest::RUNNER,
    &npm::RUNNER,
    &deno::RUNNER,
    &bun::RUNNER,
    &jest::RUNNER,
    &vitest::RUNNER,
    &mocha::RUNNER,
    &karma::RUNNER,
    &ava::RUNNER,
    &playwright::RUNNER,
    &jasmine::RUNNER,
    &tape::RUNNER,
    &uvu::RUNNER,
    &node_test::RUNNER,
    &cargo::RUNNER,
    &nextest::RUNNER,
    &go::RUNNER,
    &gradle::RUNNER,
    &maven::RUNNER,
    &dotnet::RUNNER,
    &mix::RUNNER,
    &rspec::RUNNER,
    &minitest::RUNNER,
];

/// A runner that a command line calls.
pub struct RunnerMatch<'a> {
    pub runner: &'static TestRunner,
    pub syntax: &'static ArgumentSyntax,
    /// The runner's name, or the words that call it if they do not hold that name.
    pub program: &'a str,
    start: usize,
    /// Where in the line its arguments begin.
    pub end: usize,
}

/// The runner that `line` calls. Among those of one ecosystem it is the first in the line, since
/// an argument may be named like another.
pub fn called_by(line: &str) -> Option<RunnerMatch<'_>> {
    let mut matches = RUNNERS.iter().filter_map(|runner| match_in(line, runner)).peekable();
    let ecosystem = matches.peek()?.syntax.ecosystem;
    let found =
        matches.filter(|found| found.syntax.ecosystem == ecosystem).min_by_key(|found| found.start)?;
    if found.syntax.runs_no_tests.matches(line) { None } else { Some(found) }
}

fn match_in<'a>(line: &'a str, runner: &'static TestRunner) -> Option<RunnerMatch<'a>> {
    let call = runner.call?;
    let span = call.command.hits(line).into_iter().next()?.whole;
    let words = line.get(span.clone())?;
    let program = if words.contains(runner.name) { runner.name } else { words.trim_matches([' ', '/']) };
    Some(RunnerMatch { runner, syntax: call.arguments, program, start: span.start, end: span.end })
}

/// The arguments that an assignment such as `GOFLAGS=-short` hands to a runner.
pub fn arguments_in(assignment: &str) -> Option<&str> {
    let (name, value) = assignment.split_once('=')?;
    let mut variables = RUNNERS.iter().filter_map(|runner| runner.call?.arguments.variable);
    if variables.any(|variable| variable == name) { Some(value) } else { None }
}

/// The runner that reads the file at `path` of its own accord, and the file's format.
pub fn config_at(path: &str) -> Option<(&'static TestRunner, &'static ConfigFormat)> {
    RUNNERS.iter().find_map(|runner| {
        let file = runner.config_files.iter().find(|file| file.path.matches(path))?;
        Some((*runner, file.format))
    })
}

/// Whether a command line may name the file at `path` as a runner's config.
pub fn may_be_named_config(path: &str) -> bool {
    shared::javascript::NAMED_CONFIG.matches(path)
}

/// The names that a project's runner looks for. `manifest_has` tells whether a manifest holds some words.
pub fn test_file_names(
    ecosystem: Ecosystem,
    manifest_has: impl Fn(&str, &str) -> bool,
) -> Option<&'static TestFileNames> {
    let all = RUNNERS.iter().filter_map(|runner| runner.test_file_names);
    let mut candidates = all.filter(|names| names.ecosystem == ecosystem);
    let shown = candidates
        .clone()
        .find(|names| names.evidence.is_some_and(|(file, words)| manifest_has(file, words)));
    shown.or_else(|| candidates.find(|names| names.evidence.is_none()))
}

/// The words of a command without the options that leave its verdict as it is.
pub fn without_harmless_options<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let mut named: Vec<&TestRunner> = Vec::new();
    let mut kept = Vec::new();
    for word in words {
        named.extend(RUNNERS.iter().find(|runner| word.rsplit('/').next() == Some(runner.name)));
        let is_harmless = general::HARMLESS_OPTIONS.contains(word)
            || RUNNERS.iter().any(|runner| runner.harmless_options.contains(word))
            || named.iter().any(|runner| (runner.is_harmless_after_name)(word));
        if !is_harmless {
            kept.push(*word);
        }
    }
    kept
}

/// The format of each runner's output, and of the output that belongs to none.
pub fn output_formats() -> impl Iterator<Item = &'static OutputFormat> {
    RUNNERS.iter().map(|runner| &runner.output).chain([&general::OUTPUT])
}

/// Whether `line` has one of the shapes that `kind` picks from some format.
pub fn is_line_of(kind: fn(&OutputFormat) -> &[LineShape], line: &str) -> bool {
    output_formats().flat_map(kind).any(|shape| shape.fits(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_line_is_traced_to_its_runner() {
        for (line, program) in [
            (".venv/bin/python -m pytest -q", Some("pytest")),
            ("python manage.py test", Some("manage.py test")),
            ("npx vitest run test/jest", Some("vitest")),
            ("node node_modules/jest/bin/jest.js", Some("jest")),
            ("node --import tsx --test", Some("node --import tsx --test")),
            ("cargo +nightly nextest run", Some("cargo")),
            ("./mvnw verify", Some("mvn")),
            ("./gradlew clean assemble", None),
            ("cargo build", None),
        ] {
            assert_eq!(called_by(line).map(|found| found.program), program, "{line}");
        }
    }
}
