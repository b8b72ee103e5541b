//! What a test command leaves. Its output comes first; after a NUL comes a file that a runner wrote.
#![no_main]

use std::collections::BTreeSet;

use ralph_fuzz::assert_plain;
use ralph_fuzz::text;
use ralph_fuzz::toolchain::results::finished_run::FinishedRun;
use ralph_fuzz::toolchain::runners::RUNNERS;

/// Some readers look at the command line, to tell whether the runner went on after a failure.
const LINES: [&str; 4] =
    ["make test", "go test ./...", "./gradlew test", "pytest -f --bail --fail-fast && npm test"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = String::from_utf8_lossy(bytes);
    let (output, file) = input.split_once('\0').unwrap_or((&input, ""));
    let mut run = FinishedRun {
        line: LINES[bytes.len() % LINES.len()].to_owned(),
        output: text::plain(output),
        exit_code: [Some(1), Some(0), None][bytes.len() % 3],
        folder_paths: vec!["/project".to_owned()],
        ..FinishedRun::default()
    };
    if !file.is_empty() {
        run.reports.push(file.to_owned());
        for name in ["1.jsonl", "jest-1.json", "vitest-1.json", "pytest.xml", "rspec.json"] {
            run.scratch_files.push((name.to_owned(), file.to_owned()));
        }
    }
    let results = run.results();
    let mut ids = BTreeSet::new();
    for case in &results.cases {
        assert_plain(&case.id);
        assert!(ids.insert(&case.id), "{:?} is not unique", case.id);
    }
    for runner in RUNNERS {
        (runner.results.without_added_lines)(output);
    }
});
