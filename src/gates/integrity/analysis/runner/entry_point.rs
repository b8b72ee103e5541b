//! An entry point: one way to run the tests, such as `make test`, with all the commands that it leads to.

use std::collections::HashSet;

use super::call::RunnerCall;
use super::step::{ScriptStep, is_check, is_idle, may_be_about_tests};
use crate::toolchain::file_set::FileSet;

pub struct EntryPoint {
    /// The name that a person would use for it.
    pub label: String,
    /// The files that it leads through, outermost first.
    pub files: Vec<String>,
    pub steps: Vec<ScriptStep>,
    /// The steps that call a known runner.
    pub calls: Vec<RunnerCall>,
    /// It leads further than is followed, so that steps are missing.
    pub is_cut_short: bool,
    lines: HashSet<String>,
}

impl EntryPoint {
    pub fn new(
        label: &str,
        files: Vec<String>,
        steps: Vec<ScriptStep>,
        is_cut_short: bool,
        tree: &FileSet,
    ) -> Self {
        let calls = RunnerCall::all_in(&steps, tree);
        let lines = steps.iter().map(ScriptStep::line).collect();
        EntryPoint { label: label.to_owned(), files, steps, calls, is_cut_short, lines }
    }

    pub fn counted_calls(&self) -> impl Iterator<Item = &RunnerCall> {
        self.calls.iter().filter(|call| !call.failure_ignored)
    }

    /// The lines that do something and whose failure counts.
    pub fn work(&self) -> impl Iterator<Item = String> {
        let counted = self.steps.iter().filter(|step| !step.command.failure_ignored);
        counted.map(ScriptStep::line).filter(|line| !is_idle(line) || is_check(line))
    }

    pub fn has_line(&self, line: &str) -> bool {
        self.lines.contains(line)
    }

    pub fn runs_tests(&self) -> bool {
        // `make check` is as often a linter.
        self.has_runner() || self.label != "make check" && self.work().next().is_some()
    }

    /// Whether it calls a known runner whose failure counts.
    pub fn has_runner(&self) -> bool {
        self.counted_calls().next().is_some()
    }

    pub fn works_on_tests(&self) -> bool {
        self.work().any(|line| may_be_about_tests(&line))
    }

    /// A line about tests that `old` had and this has not.
    pub fn line_gone_since(&self, old: &EntryPoint) -> Option<String> {
        let lines = old.steps.iter().map(ScriptStep::line);
        lines
            .filter(|line| may_be_about_tests(line) && !is_idle(line) || is_check(line))
            .find(|line| !self.has_line(line))
    }
}
