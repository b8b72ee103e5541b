//! The tests of the changed files, before and after.
//!
//! A test takes about a hundred times its text in memory. So in a large file, the tests that stayed exactly as
//! they were are set aside as they are read.

use std::collections::{HashMap, HashSet};

use super::language::Language;
use super::lineage::TestInSource;
use super::outline::{Outline, OutlineItem, Role};
use super::suite::{Suite, Test, TestReader};

/// A file with more tests than this is a large one.
const MANY_TESTS: usize = 2_000;
/// How many tests of one file may differ, on either side.
pub const MAX_CHANGED_TESTS: usize = 20_000;

/// Both lists of tests are in the order of their files.
#[derive(Default)]
pub struct ChangedTests<'a> {
    pub before: Vec<Test>,
    pub after: Vec<Test>,
    /// The tests that were set aside.
    pub unchanged: Vec<TestInSource>,
    /// For each file, how many of its earlier tests have a subject.
    pub spread: HashMap<&'a str, HashMap<String, usize>>,
    /// The files in which too many tests differ. None of their tests is listed.
    pub too_many: Vec<&'a str>,
}

impl<'a> ChangedTests<'a> {
    pub fn read(before: &Suite, after: &Suite, files: &[&'a str]) -> Self {
        let mut tests = ChangedTests::default();
        for file in files.iter().filter(|file| Language::of_test_file(file).is_some()) {
            let old_count = tests.before.len();
            let new_count = tests.after.len();
            if tests.add_file(before, after, file).is_none() {
                tests.before.truncate(old_count);
                tests.after.truncate(new_count);
                tests.too_many.push(file);
            }
        }
        tests
    }

    /// `None` if too many tests differ.
    fn add_file(&mut self, before: &Suite, after: &Suite, file: &'a str) -> Option<()> {
        let old = before.outline(file);
        let new = after.outline(file);
        let mut new_reader = new.as_deref().map(|outline| TestReader::new(after, file, outline));
        let mut set_aside = HashSet::new();
        if let Some(old) = &old {
            let is_large = tests_of(old).count() > MANY_TESTS;
            let mut reader = TestReader::new(before, file, old);
            let spread = self.spread.entry(file).or_default();
            let limit = self.before.len() + MAX_CHANGED_TESTS;
            for item in tests_of(old) {
                let test = reader.test(item);
                for subject in &test.subjects {
                    *spread.entry(subject.clone()).or_default() += 1;
                }
                let twin =
                    if is_large { new_reader.as_mut().and_then(|new| new.twin_of(&test)) } else { None };
                if twin.is_some_and(|start| set_aside.insert(start)) {
                    self.unchanged.push(TestInSource::of(&test));
                } else if self.before.len() < limit {
                    self.before.push(test);
                } else {
                    return None;
                }
            }
        }
        let (Some(new), Some(reader)) = (&new, &mut new_reader) else { return Some(()) };
        let items: Vec<_> = tests_of(new).filter(|item| !set_aside.contains(&item.head.start)).collect();
        // A new file weakens nothing, so it is enough to read its first tests.
        if items.len() > MAX_CHANGED_TESTS && old.is_some() {
            return None;
        }
        self.after.extend(items.into_iter().take(MAX_CHANGED_TESTS).map(|item| reader.test(item)));
        Some(())
    }
}

fn tests_of(outline: &Outline) -> impl Iterator<Item = &OutlineItem> {
    outline.items.iter().filter(|item| item.role == Role::Test)
}
