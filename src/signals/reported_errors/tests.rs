use super::reported_errors;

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
