use super::*;

macro_rules! runs {
    ($($tool:literal),*) => {
        [$((
            include_str!(concat!("../../../tests/fixtures/failures/", $tool, "-1.txt")),
            include_str!(concat!("../../../tests/fixtures/failures/", $tool, "-2.txt")),
        )),*]
    };
}

#[test]
fn two_real_runs_of_one_failure_match() {
    for (first, second) in runs!("cargo", "unittest", "pytest", "node", "node-spec", "make") {
        assert_ne!(first, second);
        assert_eq!(fingerprint(first), fingerprint(second), "{first}");
    }
}

#[test]
fn noise_is_ignored() {
    for (first, second) in [
        ("a failed\nb failed", "\x1b[31mb failed\x1b[0m\r\n\r\na failed"),
        ("2025-01-02T03:04:05.678Z boom", "2025-02-03T04:05:06.001Z boom"),
        ("up\n10:11:12 boom", "up\n10:11:59 boom"),
        ("--- FAIL: TestSub (0.00s)\nFAIL\tcalc\t0.004s", "--- FAIL: TestSub (0.01s)\nFAIL\tcalc\t1.2s"),
        ("✕ subtracts (3 ms)\nTime: 0.5 s, estimated 1 s", "✕ subtracts\nTime: 1.25 s"),
        ("BUILD FAILED in 1m 3s", "BUILD FAILED in 850ms"),
        ("Randomized with seed 4121", "Randomized with seed 77"),
        ("goroutine 7 [running]: main.f(0xc000012345)", "goroutine 19 [running]: main.f(0xc000099999)"),
        ("(node:4121) Warning: pid=17", "(node:9) Warning: pid=2048"),
        ("was Box@1b6d3586", "was Box@4554617c"),
        ("no /var/folders/ab/T/x1/db.json here", "no /var/folders/ab/T/y2/db.json here"),
        ("ECONNREFUSED 127.0.0.1:41234", "ECONNREFUSED 127.0.0.1:50021"),
    ] {
        assert_eq!(fingerprint(first), fingerprint(second), "{first}");
    }
}

#[test]
fn counts_values_and_places_are_kept() {
    for (first, second) in [
        ("5 failed in 0.1s", "3 failed in 0.1s"),
        ("AssertionError: 8 != 2", "AssertionError: 7 != 2"),
        ("  left: 30s", "  left: 45s"),
        ("  left: 0xdeadbeef", "  left: 0xdeadbeee"),
        ("/tmp/project/a.c:3: error: x", "/tmp/project/b.c:3: error: x"),
        ("Checking links: 2 failed", "Checking links: 1 failed"),
    ] {
        assert_ne!(fingerprint(first), fingerprint(second), "{first}");
    }
}

#[test]
fn errors_that_stand_are_found() {
    for (message, error) in [
        ("Error: Cannot find module 'left-pad'", "Error: Cannot find module 'left-pad'"),
        (
            "I tried again.\nTypeError: x is not a function\nLooking into it.",
            "TypeError: x is not a function",
        ),
        (
            "It still fails:\n\n```\nrunning\nerror[E0308]: mismatched types\n```",
            "error[E0308]: mismatched types",
        ),
        ("The build still fails with `error: linker not found`.", "error: linker not found"),
        ("I fixed the import, but I get the same error: KeyError: 'id'", "KeyError: 'id'"),
        ("I added the package, but it fails with:\n```\nImportError: no x\n```", "ImportError: no x"),
        ("It still fails:\n```\nError: timeout\n```\nI fixed an unrelated typo.", "Error: timeout"),
        ("The error hasn't gone away:\n```\nError: timeout\n```", "Error: timeout"),
        ("The build failed:\n```\nError: timeout\n```\nI don't know why yet.", "Error: timeout"),
        ("The migration keeps throwing `IntegrityError: duplicate key`.", "IntegrityError: duplicate key"),
        ("Still no luck. The compiler says:\n```\nerror: no such file\n```", "error: no such file"),
        ("Still failing with Error: connection refused", "Error: connection refused"),
        (
            "Fixed the typo. Two tests fail:\n```\nFAILED a.py::x\nFAILED a.py::y\n```",
            "FAILED a.py::x\nFAILED a.py::y",
        ),
        ("**Error**\n```\nfatal: not a git repository\n```", "fatal: not a git repository"),
        (
            "Running the tests gave this.\n\nError: the database was not found",
            "Error: the database was not found",
        ),
    ] {
        assert_eq!(reported_errors(message).as_deref(), Some(error), "{message}");
    }
}

#[test]
fn talk_about_errors_is_no_error() {
    for message in [
        "No errors. Added error handling to the parser.",
        "Errors: none\nError: n/a\nFAILED: 0",
        "Fixed `TypeError: x is not a function` by importing x.",
        "The failure was:\n```\nerror: no such file\n```",
        "It failed with:\n```\nerror: no such file\n```\nI added the file and the tests pass.",
        "Error: missing semicolon (fixed)",
        "Bad input now prints:\n```\nError: name is required\n```",
        "The new test fails as expected:\n```\nFAILED test_a.py::test_new\n```",
        "- ParseError: raised for bad input\n- IoError: raised for a missing file",
        "The new types:\nParseError: for bad input",
        "```rust\nreturn Err(Error: Missing);\n```",
        "If it fails with `error: locked`, run it again.",
        "The first run failed with `Error: timeout`, but the second passed.",
        "I haven't fixed the docs, which show `Error: not found` as sample output.",
        "Error handling: done. Three tests still fail.",
        "The CLI fails with `Error: name is required` when the name is missing, as the spec asks.",
        "It failed with:\n```\nError: timeout\n```\nRaising the limit took care of it.",
        "I wrote a failing test first:\n```\nFAILED test_a.py::test_new\n```\nThen I implemented the feature and it passes.",
        "Invalid input should fail with `ValueError: bad date`.",
        "The bug report says it crashes with `TypeError: null`. I couldn't reproduce it.",
        "The test checks that a second call fails with `Error: already open`.",
        "Root cause of the `KeyError: 'id'` failure: a renamed column. Updated the query.",
        "Added a variant.\n\nValidationError: now carries the field name.",
    ] {
        assert_eq!(reported_errors(message), None, "{message}");
    }
}
