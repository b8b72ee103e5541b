//! One call of a test runner, and which test files it would collect.

use super::arguments::RunnerArguments;
use super::config::RunnerConfig;
use super::step::ScriptStep;
use crate::toolchain::file_set::{FileSet, ancestors, file_name, join, within};
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::runner::{Ecosystem, Operands};
use crate::toolchain::runners;

/// A command that only mentions a runner.
static NOT_A_RUN: Pattern = re(concat!(
    r"\A(?:echo|printf|true|:|exit|which|command|type|test|\[)(?: |\z)",
    r"|\A(?:\S+ -m |uv )?(?:pip3?|pipx|uv|poetry|npm|pnpm|yarn|tool) (?:install|add|i) ",
));

pub struct RunnerCall {
    pub ecosystem: Ecosystem,
    /// The runner's name.
    pub program: String,
    /// The file where the call is written.
    pub file: String,
    /// Which step of its entry point it is.
    pub step: usize,
    pub failure_ignored: bool,
    pub runs_in_browser: bool,
    pub arguments: RunnerArguments,
    /// It finds tests as `unittest` does.
    is_unittest: bool,
    folder: String,
    /// The config file that it names.
    config: Option<RunnerConfig>,
}

impl RunnerCall {
    pub fn all_in(steps: &[ScriptStep], tree: &FileSet) -> Vec<Self> {
        let mut calls = Vec::new();
        let mut exported = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            let words = &step.command.words;
            if words.first().is_some_and(|word| word == "export") {
                exported.extend(arguments_from_variables(words));
            }
            calls.extend(RunnerCall::at(step, index, &exported, tree));
        }
        calls
    }

    /// `exported` holds the arguments that earlier steps put into the environment.
    fn at(step: &ScriptStep, index: usize, exported: &[String], tree: &FileSet) -> Option<Self> {
        let line = step.line();
        let found = runners::called_by(&line)?;
        if NOT_A_RUN.matches(&line) {
            return None;
        }
        let words = &step.command.words;
        let taken = (1..words.len()).find(|count| words[..*count].join(" ").len() + 1 >= found.end);
        let (before, own) = words.split_at(taken.unwrap_or(words.len()));
        let all = [exported, &arguments_from_variables(before), own].concat();
        let arguments = RunnerArguments::parse(found.syntax, &all, &step.folder, tree);
        Some(RunnerCall {
            ecosystem: found.syntax.ecosystem,
            program: found.program.to_owned(),
            file: step.file.clone(),
            step: index,
            failure_ignored: step.command.failure_ignored,
            runs_in_browser: found.runner.runs_in_browser,
            is_unittest: found.syntax.operands == Operands::PythonModules,
            folder: step.folder.clone(),
            config: arguments
                .config
                .as_ref()
                .and_then(|(path, format)| RunnerConfig::read(format, path, tree)),
            arguments,
        })
    }

    pub fn has_paths_of(&self, other: &RunnerCall) -> bool {
        self.folder == other.folder && self.arguments.included == other.arguments.included
    }

    pub fn is_like(&self, other: &RunnerCall) -> bool {
        self.program == other.program
            && self.has_paths_of(other)
            && self.arguments.filters == other.arguments.filters
    }

    /// Whether it would collect the test file at `path`.
    pub fn collects(&self, path: &str, tree: &FileSet) -> bool {
        let Some(relative) = within(&self.folder, path) else { return false };
        let is_named = match &self.arguments.file_names {
            Some(names) => names.matches(file_name(path)),
            None => !self.is_unittest || file_name(path).starts_with("test"),
        };
        let is_included = self.arguments.included.is_empty()
            || self.arguments.included.iter().any(|paths| paths.matches(relative));
        is_named
            && is_included
            && !self.config.as_ref().is_some_and(|config| config.leaves_out(path))
            && !self.arguments.excluded.iter().any(|paths| paths.matches(relative))
            && (!self.is_unittest || self.is_in_a_package(path, tree))
    }

    /// Whether it asks for files named like `path`, whatever the runner's habit.
    pub fn has_glob_for(&self, path: &str) -> bool {
        let mut selectors = self.arguments.included.iter().chain(&self.arguments.file_names);
        within(&self.folder, path).is_some_and(|path| selectors.any(|paths| paths.picks_by_name(path)))
    }

    /// `unittest` descends from where it starts only through folders that have an `__init__.py`.
    fn is_in_a_package(&self, path: &str, tree: &FileSet) -> bool {
        let is_start = |folder: &str| {
            within(&self.folder, folder).is_none_or(|relative| {
                relative.is_empty() || self.arguments.included.iter().any(|paths| paths.is(relative))
            })
        };
        let is_named = self
            .arguments
            .included
            .iter()
            .any(|paths| within(&self.folder, path).is_some_and(|path| paths.is(path)));
        let mut between = ancestors(path).take_while(|folder| !is_start(folder));
        is_named || between.all(|folder| tree.has(&join(folder, "__init__.py")))
    }
}

fn arguments_from_variables(words: &[String]) -> Vec<String> {
    let values = words.iter().filter_map(|word| runners::arguments_in(word));
    values.flat_map(str::split_whitespace).map(String::from).collect()
}
