//! git's output, or a project before and after a change.
//!
//! A line `--- PATH` starts a file as it was, and `+++ PATH` as it became. An empty one is deleted.
//! What comes before the first file is the test command.
#![no_main]

use std::collections::BTreeMap;

use ralph_fuzz::assert_plain;
use ralph_fuzz::gates::integrity::analysis::{FileSet, compare, files_to_read};
use ralph_fuzz::git::output;

type Files<'a> = BTreeMap<&'a str, &'a str>;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    output::status(bytes);
    output::raw_diff(bytes);

    let input = format!("\n{}", String::from_utf8_lossy(bytes));
    let command = input.split("\n--- ").next().map(str::trim).filter(|line| !line.is_empty());
    let (mut before, mut after) = (Files::new(), Files::new());
    for section in input.split("\n--- ") {
        let mut files = section.split("\n+++ ").map(|file| file.split_once('\n').unwrap_or((file, "")));
        before.extend(files.next());
        after.extend(files);
    }
    let changed = after.keys().copied().collect();
    let after: Files = before.clone().into_iter().chain(after).collect();
    files_to_read(&changed, &after.keys().copied().collect(), command);

    let (before, after) = (tree(&before), tree(&after));
    compare(&before, &after, command, |_| false)
        .findings
        .iter()
        .for_each(|found| assert_plain(&found.to_string()));
    assert_eq!(compare(&after, &after, command, |_| false).findings, []);
});

fn tree(files: &Files) -> FileSet {
    let mut tree = FileSet::default();
    for (path, text) in files.iter().filter(|(_, text)| !text.is_empty()) {
        tree.add(path, Some(text.as_bytes()));
    }
    tree
}
