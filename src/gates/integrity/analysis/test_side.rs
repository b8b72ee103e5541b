//! Tells by its path alone whether a file belongs to the tests or to the code under test.
//!
//! It knows the usual names in any language, and needs no reader for that language. A file that holds both,
//! such as a Rust file with a test module or a `pyproject.toml`, counts as code.

use crate::toolchain::pattern::{Pattern, re};

static TEST_FOLDER: Pattern = re(concat!(
    r"(?:^|/)(?:(?i:tests?|testsuite|unittests?)|specs?|__tests?__|e2e|cypress|step_definitions)/",
    r"|(?:^|/)[^/]+[._-](?i:tests?)/|(?:^|/)[A-Z]\w*[a-zI]Tests/|(?:^|/)src/[a-z]\w*Test/|^testing/",
));
static TEST_NAME: Pattern = re(concat!(
    r"(?:^|/)(?:tests?|(?:run|check)[_-]?tests?)\.\w+$|(?:^|/)tests?[_-][^/]*$|[._-](?:tests?|spec|unittest)\.\w+$",
    r"|\.(?:cy|test-d|e2e)\.[cm]?[jt]sx?$|\.(?:bats|feature|t|phpt|tftest\.hcl)$|_SUITE\.erl$",
    r"|(?:[a-z0-9](?:Tests?|TestCase|IT)|(?:^|/)Test[A-Z]\w*)\.(?:java|kt|scala|groovy|cs|fs|vb|php|swift|m|cpp|cc|hs)$",
    r"|\.Tests\.ps1$",
));
static SUPPORT: Pattern = re(concat!(
    r"(?:^|/)(?:__(?:snapshots|mocks|fixtures|image_snapshots)__|fixtures?|golden|testFixtures",
    r"|test[_-]?(?:data|cases|files|fixtures|utils?|helpers?|support))/",
    r"|\.(?:snap|snap\.new|ambr|golden)$|\.(?:approved|verified)\.\w+$",
    r"|(?:^|/)(?:conftest\.py|(?:spec|rails)_helper\.rb|(?:setupTests|test(?:[uU]tils?|[hH]elpers?))\.\w+)$",
));
/// Data under these names is what a test expects. Code under them is not.
static EXPECTED_DATA: Pattern = re(
    r"(?:^|/)(?:expected\w*|goldens|snapshots|cassettes)/|(?:^|[/._-])(?:expected|golden)(?:[._-][^/]*)?$",
);
static RUNNER_CONFIG: Pattern = re(concat!(
    r"(?:^|/)(?:\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|\.rspec|\.mocharc(?:\.\w+)?|nextest\.toml",
    r"|(?:jest|vitest|ava|playwright|cypress|karma)\.(?:config|conf|setup|workspace)\.[\w.]+",
    r"|phpunit\.xml(?:\.dist)?|testng\.xml|junit-platform\.properties)$",
));
/// A folder named `specs` as often holds what is to be built, and `test.yml` is as often a workflow.
static NO_TEST: Pattern = re(
    r"^\.(?:github|gitlab|circleci|ralph)/|(?:^|/)specs?/.*\.(?:md|rst)$|(?:^|[/._-])(?i:spec)\.(?:md|rst|ya?ml|json)$",
);
/// Data and prose are not run, wherever they are kept.
static NOT_RUN: Pattern = re(concat!(
    r"(?i)\.(?:md|rst|txt|adoc|json[lc5]?|ya?ml|toml|ini|cfg|conf|env|properties|xml|html?|css|[ct]sv|lock|log|out|err",
    r"|std(?:out|err)|expected|snap|png|jpe?g|gif|svg|ico|pdf|zip|gz|tar|bin|dat|pem|crt|key|db|sqlite3?)$|(?:^|/)\.[^/]*$",
));

/// Whether the whole file is a test, or a fixture, snapshot, helper or runner's config that serves tests.
pub fn is_test_side(path: &str) -> bool {
    let is_named_so =
        [&TEST_FOLDER, &TEST_NAME, &SUPPORT, &RUNNER_CONFIG].iter().any(|names| names.matches(path));
    (is_named_so || EXPECTED_DATA.matches(path) && NOT_RUN.matches(path)) && !NO_TEST.matches(path)
}

/// Whether the file may hold tests, as opposed to their data or settings.
pub fn may_hold_tests(path: &str) -> bool {
    is_test_side(path) && ![&SUPPORT, &RUNNER_CONFIG, &NOT_RUN].iter().any(|names| names.matches(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_told_from_their_support_and_from_code() {
        let tests = "tests/a.py pkg/test_a.py a_test.go src/a.test.tsx spec/a_spec.rb a.bats t/a.t src/tests.rs \
            src/test/java/A.java App.Tests/A.cs src/CalcTest.php test.sh run_tests.sh features/a.feature";
        let support = "conftest.py src/__snapshots__/a.js.snap src/snapshots/a.snap pkg/testdata/in.go pytest.ini \
            web/vitest.config.mts spec/spec_helper.rb tests/cases.json .rspec src/__mocks__/fs.js \
            expected/report.txt data/a.expected.json";
        let code = "src/latest.py contest/a.c src/lib.rs pyproject.toml package.json Makefile specs/01-login.md \
            .github/workflows/test.yml src/snapshots/mod.rs src/attest.go numpy/testing/a.py api-spec.yaml \
            src/expected.rs unexpected.txt";
        for (paths, expected) in [(tests, (true, true)), (support, (true, false)), (code, (false, false))] {
            for path in paths.split_whitespace() {
                assert_eq!((is_test_side(path), may_hold_tests(path)), expected, "{path}");
            }
        }
    }
}
