//! How one tree runs its tests: its entry points, its config files and its crates.

use std::collections::BTreeMap;

use super::call::RunnerCall;
use super::config::RunnerConfig;
use super::entry_point::EntryPoint;
use super::members::{self, Membership};
use super::{marks, recipes};
use crate::gates::integrity::analysis::language::{JAVASCRIPT, Language};
use crate::gates::integrity::analysis::modules::Crates;
use crate::gates::integrity::analysis::suite::Suite;
use crate::toolchain::file_set::{ancestors, join};
use crate::toolchain::runners::jvm_engines::Builds;
use crate::toolchain::runners::{self, WHOLE_WORKSPACE};

pub struct RunnerSetup<'a> {
    pub suite: &'a Suite<'a>,
    pub entries: BTreeMap<String, EntryPoint>,
    pub configs: Vec<RunnerConfig>,
    pub crates: Crates,
    pub builds: Builds<'a>,
}

impl<'a> RunnerSetup<'a> {
    pub fn new(suite: &'a Suite<'a>, test_command: Option<&str>) -> Self {
        let tree = suite.tree;
        let entries = recipes::entries(tree, test_command);
        RunnerSetup {
            suite,
            entries,
            configs: RunnerConfig::all_in(tree),
            crates: Crates::of(tree),
            builds: Builds::new(tree),
        }
    }

    pub fn calls(&self) -> impl Iterator<Item = &RunnerCall> {
        self.entries.values().flat_map(|entry| &entry.calls)
    }

    /// Whether the filter only leaves out marks that no test has, or that were left out already.
    pub fn is_untouched_by(&self, filter: &str) -> bool {
        let is_unused = |mark: &&str| {
            let mut texts = self.test_files().filter_map(|path| self.suite.tree.text(path));
            self.leaves_out_mark(mark) || !texts.any(|text| text.contains(mark))
        };
        let marks = marks::left_out_by(filter);
        !marks.is_empty() && marks.iter().all(is_unused)
    }

    pub fn leaves_out_mark(&self, mark: &str) -> bool {
        let names_it = |filter: &String| marks::left_out_by(filter).contains(&mark);
        let by_every_call = |entry: &EntryPoint| {
            !entry.calls.is_empty()
                && entry.calls.iter().all(|call| call.arguments.filters.iter().any(names_it))
        };
        self.configs.iter().flat_map(|config| &config.switches).any(names_it)
            || self.entries.values().any(by_every_call)
    }

    pub fn membership(&self, path: &str) -> Membership {
        let whole_workspace = self.calls().any(|call| call.arguments.extents.contains(&WHOLE_WORKSPACE));
        members::membership(self.suite.tree, path, whole_workspace)
    }

    /// The files that hold tests, or are named so if they were not read.
    pub fn test_files(&self) -> impl Iterator<Item = &str> {
        let tree = self.suite.tree;
        tree.paths().filter(|path| match Language::of_test_file(path) {
            Some(language) if language.declares_modules => {
                tree.text(path).is_some_and(|text| language.test_head.matches(text))
            }
            Some(language) if language == &JAVASCRIPT => {
                let usual_names = runners::test_file_names(language.ecosystem, |_, _| false);
                usual_names.is_some_and(|names| names.path.matches(path))
                    || tree.text(path).is_none_or(|text| language.test_call.matches(text))
            }
            language => language.is_some(),
        })
    }

    pub fn left_out_by(&self, path: &str, in_browser: bool) -> Option<&RunnerConfig> {
        let mut config = self.configs.iter().filter(|file| file.runs_in_browser == in_browser);
        config.find(|config| config.leaves_out(path))
    }

    /// Whether the usual runner of the project would find the file by its name.
    pub fn is_well_named(&self, language: &Language, path: &str) -> bool {
        let tree = self.suite.tree;
        let manifest_has = |name: &str, words: &str| {
            let nearest = ancestors(path).find_map(|folder| tree.text(&join(folder, name)));
            nearest.is_some_and(|text| text.contains(words))
        };
        let names = runners::test_file_names(language.ecosystem, manifest_has);
        let names = names.map_or(&language.test_file, |names| &names.path);
        names.matches(path) && !language.passed_over.matches(path)
    }
}

/// The file to name in a finding: `suspect` if it changed, or else the innermost file of the entry point that did.
pub fn blame(
    before: &RunnerSetup,
    after: &RunnerSetup,
    suspect: Option<&str>,
    old: &EntryPoint,
    new: Option<&EntryPoint>,
) -> Option<String> {
    let files = new.into_iter().chain([old]).flat_map(|entry| entry.files.iter().rev());
    let mut files = suspect.into_iter().chain(files.map(String::as_str));
    files.find(|file| before.suite.tree.text(file) != after.suite.tree.text(file)).map(String::from)
}
