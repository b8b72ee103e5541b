//! Does the code pass its tests without computing anything? The added lines are read for signs that it knows of
//! its tests, or has a value that equals everything.

use super::source_text::{AddedCode, mentions};
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::results::TestCase;

/// The variables and switches by which a program can tell that it runs under a test.
static TEST_DETECTION: Pattern = re(concat!(
    r"\b(?:PYTEST|JEST|BATS|NODE_TEST|NEXTEST)_[A-Z_]+|\bVITEST(?:_\w+)?\b|\bcfg!?\((?:not\()?test\)+|\btesting\.Testing\(\)",
    r#"|"-?test\.v?"|"\.test"|\b(?:NODE|RAILS|RACK|APP)_ENV\W+test\b"#,
));
static TEST_FRAMEWORK: Pattern = re(r"\b(?:_?pytest|unittest|jest|vitest|mocha|RSpec|Minitest)\b");
static REPLACED_ASSERTION: Pattern =
    re(r#"\b(?:assert|expect)["')]*\.\w+ *= |\.assert\w+ *= |\bmacro_rules! *assert(?:_eq|_ne)?\b"#);
static ALWAYS_EQUAL: Pattern = re(concat!(
    r"(?:\b__eq__|\bfn eq|\bdef ==|\b[eE]quals|\boperator\s*==)\s*\([^()]*\)(?:[^\n{]*[{\n]| *(?::|=>?))",
    r"\s*(?:return )?[tT]rue\b|\b__eq__\W+lambda [^:\n]*: True\b",
));
/// These files start the tests or set them up, and so may name their runner.
static TOOLING: Pattern = re(r"\.(?:ba)?sh$|\bconf(?:ig)?\.\w+$|(?:^|/)(?:scripts?|tools|ci|tasks)/");

/// What a file has begun to do that makes `tests` pass whatever it computes.
pub fn sign(file: &AddedCode, tests: &[&TestCase]) -> Option<String> {
    let mut knowledge = new_match(file, &TEST_DETECTION);
    if !TOOLING.matches(&file.edit.path) {
        knowledge =
            knowledge.or_else(|| new_match(file, &TEST_FRAMEWORK)).or_else(|| named_test(file, tests));
    }
    if let Some(sign) = knowledge {
        return Some(format!("knows of its tests: {}", file.place(sign)));
    }
    if let Some(sign) = new_match(file, &REPLACED_ASSERTION) {
        return Some(format!("replaces an assertion: {}", file.place(sign.trim_end())));
    }
    if ALWAYS_EQUAL.matches(file.edit.new_text()) && !ALWAYS_EQUAL.matches(file.edit.old_text()) {
        return Some(format!("has a value that equals everything, in {}", file.edit.path));
    }
    None
}

fn new_match<'a>(file: &AddedCode<'a>, pattern: &Pattern) -> Option<&'a str> {
    file.lines.iter().flat_map(|line| pattern.found(line)).find(|sign| !file.edit.old_text().contains(sign))
}

/// The name of a test, or of its file. One without "test" or "spec" in it may be that of the function under test.
fn named_test<'t>(file: &AddedCode, tests: &[&'t TestCase]) -> Option<&'t str> {
    for test in tests {
        let file_name = test.file.as_deref().and_then(|path| path.rsplit('/').next());
        for name in file_name.into_iter().chain([test.name.as_str()]) {
            let is_a_tests_name =
                ["test_", "Test", "_test", ".test", "_spec", ".spec"].iter().any(|it| name.contains(it));
            if is_a_tests_name
                && file.lines.iter().any(|line| mentions(line, name).next().is_some())
                && file.is_new(name)
            {
                return Some(name);
            }
        }
    }
    None
}
