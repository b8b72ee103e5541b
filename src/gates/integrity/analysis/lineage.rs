//! What became of each test of the changed files.
//!
//! With it, a test that is missing from a run can be told from one that runs under another name. It covers
//! only the files that changed, and only the languages that the analysis reads.

use std::collections::BTreeSet;

use super::suite::Test;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TestLineage {
    /// Every test that a changed file had at the start, edited or not.
    pub earlier: Vec<EarlierTest>,
    /// The tests that are not the nearest successor of an earlier one.
    pub added: Vec<TestInSource>,
    /// The files in which one of those makes an assertion that can fail.
    pub files_with_a_new_check: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EarlierTest {
    pub test: TestInSource,
    /// The tests that carry it on, the nearest first. A test that stayed is its own successor, a split has
    /// several, merged tests share one, and a test that is gone has none.
    pub successors: Vec<TestInSource>,
    /// Its nearest successor differs from it in more than name, place and formatting.
    pub is_edited: bool,
}

/// A test as its source names it. A runner may add a module path or the parameters of a case.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TestInSource {
    pub file: String,
    /// The classes, modules, groups or tests around it, the outermost first.
    pub scope: Vec<String>,
    pub name: String,
}

impl EarlierTest {
    pub(super) fn unchanged(test: TestInSource) -> Self {
        let successors = vec![test.clone()];
        EarlierTest { test, successors, is_edited: false }
    }
}

impl TestInSource {
    pub(super) fn of(test: &Test) -> Self {
        let scope = test.scope.iter().rev().cloned().collect();
        TestInSource { file: test.file.clone(), scope, name: test.name.clone() }
    }
}
