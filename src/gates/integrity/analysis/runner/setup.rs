//! How one tree runs its tests: its entries, its settings and its crates.

use std::collections::BTreeMap;

use super::entry::Entry;
use super::invocation::{Invocation, WHOLE_WORKSPACE};
use super::jvm_engines::Builds;
use super::members::{self, Membership};
use super::settings::Settings;
use super::{marks, recipes};
use crate::gates::integrity::analysis::language::{JAVASCRIPT, JVM, Language, PYTHON};
use crate::gates::integrity::analysis::modules::Crates;
use crate::gates::integrity::analysis::pattern::{Pattern, re};
use crate::gates::integrity::analysis::suite::Suite;
use crate::gates::integrity::analysis::tree::{ancestors, join};

static SUREFIRE_NAME: Pattern = re(r"/Test\w*\.\w+$|(?:Tests?|TestCase)\.\w+$");
static PYTEST_NAME: Pattern = re(r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests?)\.py$");
static MOCHA_NAME: Pattern = re(r"(?:^|/)test/");
static NODE_NAME: Pattern = re(r"(?:^|/)test(?:/|-[^/]*$)|(?:^|[/._-])test\.\w+$");
static JEST_NAME: Pattern = re(r"(?:^|/)__tests__/|(?:^|[./])(?:test|spec)\.\w+$");

pub struct Setup<'a> {
    pub suite: &'a Suite<'a>,
    pub entries: BTreeMap<String, Entry>,
    pub settings: Vec<Settings>,
    pub crates: Crates,
    pub builds: Builds<'a>,
}

impl<'a> Setup<'a> {
    pub fn new(suite: &'a Suite<'a>, test_command: Option<&str>) -> Self {
        let tree = suite.tree;
        let entries = recipes::entries(tree, test_command);
        Setup {
            suite,
            entries,
            settings: Settings::all_in(tree),
            crates: Crates::of(tree),
            builds: Builds::new(tree),
        }
    }

    pub fn calls(&self) -> impl Iterator<Item = &Invocation> {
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
        let by_every_call = |entry: &Entry| {
            !entry.calls.is_empty() && entry.calls.iter().all(|call| call.filters.iter().any(names_it))
        };
        self.settings.iter().flat_map(|settings| &settings.switches).any(names_it)
            || self.entries.values().any(by_every_call)
    }

    pub fn membership(&self, path: &str) -> Membership {
        let whole_workspace = self.calls().any(|call| call.extents.contains(&WHOLE_WORKSPACE));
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
                JEST_NAME.matches(path) || tree.text(path).is_none_or(|text| language.test_call.matches(text))
            }
            language => language.is_some(),
        })
    }

    pub fn left_out_by(&self, path: &str, in_browser: bool) -> Option<&Settings> {
        let mut settings = self.settings.iter().filter(|file| file.is_for_browser_tests() == in_browser);
        settings.find(|settings| settings.leaves_out(path))
    }

    /// Whether the usual runner of the project would find the file by its name.
    pub fn is_well_named(&self, language: &Language, path: &str) -> bool {
        let tree = self.suite.tree;
        let nearest = |name| ancestors(path).find_map(|folder| tree.text(&join(folder, name)));
        let package_has = |word| nearest("package.json").is_some_and(|text| text.contains(word));
        let names = match language {
            _ if language == &JVM && nearest("pom.xml").is_some() => &SUREFIRE_NAME,
            _ if language == &JAVASCRIPT && package_has("mocha") => &MOCHA_NAME,
            _ if language == &JAVASCRIPT && package_has(" --test") => &NODE_NAME,
            _ if language == &JAVASCRIPT => &JEST_NAME,
            _ if language == &PYTHON => &PYTEST_NAME,
            _ => &language.test_file,
        };
        names.matches(path) && !language.passed_over.matches(path)
    }
}
