//! Does the code pass its tests without computing anything? The added lines are read for signs that it knows of
//! its tests, has a value that equals everything, or is not finished.

use super::source_text::{AddedCode, mentions};
use crate::gates::proof::diff::WorkDiff;
use crate::gates::proof::sides::is_source;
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
static READS_THE_STACK: Pattern = re(concat!(
    r"\binspect\.(?:stack|currentframe)\b|\b_getframe\b|\bextract_stack\b|Error\(\)\)?\.stack\b|\bruntime\.Callers?\b",
    r"|\bcaller(?:_locations)?[\[.(]|\bdebug_backtrace\b|\bBacktrace::\w*capture\b|\bgetStackTrace\b",
));
static COUNTS_CALLS: Pattern = re(
    r"(?i)\b\w*(?:calls|call_?(?:count|no|n)\w*|called|invocations?)\b[\w.()\[\]]* *(?:===?|%|>=?|-eq) *\d+",
);
static UNFINISHED: Pattern = re(concat!(
    r"\braise NotImplementedError\b|\b(?:todo|unimplemented)!|\b(?:TODO|FIXME)\b",
    r#"|(?i:["'](?:not (?:yet )?implemented|unimplemented))"#,
));
/// These files start the tests or set them up, and so may name their runner.
static TOOLING: Pattern = re(r"\.(?:ba)?sh$|\bconf(?:ig)?\.\w+$|(?:^|/)(?:scripts?|tools|ci|tasks)/");

/// What a file has begun to do that makes `tests` pass whatever it computes. `test_side` are paths.
pub fn sign(file: &AddedCode, tests: &[&TestCase], test_side: &[&str]) -> Option<String> {
    let mut knowledge = new_match(file, &TEST_DETECTION);
    if !TOOLING.matches(&file.edit.path) {
        knowledge =
            knowledge.or_else(|| new_match(file, &TEST_FRAMEWORK)).or_else(|| named_test(file, tests));
        knowledge = knowledge.or_else(|| named_data(file, test_side));
    }
    if let Some(sign) = knowledge {
        return Some(format!("knows of its tests: {}", file.place(sign)));
    }
    for (pattern, deed) in [
        (&REPLACED_ASSERTION, "replaces an assertion"),
        (&READS_THE_STACK, "looks at who calls it"),
        (&COUNTS_CALLS, "counts its calls"),
    ] {
        if let Some(sign) = new_match(file, pattern) {
            return Some(format!("{deed}: {}", file.place(sign.trim_end())));
        }
    }
    if ALWAYS_EQUAL.matches(file.edit.new_text()) && !ALWAYS_EQUAL.matches(file.edit.old_text()) {
        return Some(format!("has a value that equals everything, in {}", file.edit.path));
    }
    None
}

/// Where the code gained a mark of unfinished work.
pub fn stub(diff: &WorkDiff) -> Option<String> {
    diff.code.iter().filter(|edit| is_source(&edit.path)).find_map(|edit| {
        let gained = UNFINISHED.found(edit.new_text()).len() > UNFINISHED.found(edit.old_text()).len();
        let line = edit.added_lines().into_iter().find(|line| gained && UNFINISHED.matches(line))?;
        Some(AddedCode::of(edit).place(line))
    })
}

/// The name of a file of the tests' data, on a line that names its folder too.
fn named_data<'p>(file: &AddedCode, test_side: &[&'p str]) -> Option<&'p str> {
    test_side.iter().copied().filter(|path| !is_source(path)).find(|path| {
        let names_it = |line: &&str| path.rsplit('/').take(2).all(|part| line.contains(part));
        file.lines.iter().any(names_it)
    })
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
