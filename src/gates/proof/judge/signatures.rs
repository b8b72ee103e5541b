//! Did the tests only follow a function that takes other parameters now?

use std::collections::{BTreeMap, BTreeSet};

use crate::gates::proof::diff::WorkDiff;
use crate::toolchain::pattern::{Pattern, re, slice};

/// The group is a function's name, and its parameters follow the match.
static DEFINITION: Pattern =
    re(r"\b(?:def|fn|function|func|const) +(?:\([^()\n]*\) *|self\.)?(\w+)(?: = (?:async )?)?\(");
static CALL: Pattern = re(r"\b(\w+)\(");

/// Whether the tests changed in the arguments of such functions, and lost no line that differs in anything else.
pub fn are_followed(diff: &WorkDiff) -> bool {
    let mut changed = BTreeSet::new();
    for edit in &diff.code {
        let now = parameter_counts(edit.new_text());
        let before = parameter_counts(edit.old_text()).into_iter();
        changed.extend(
            before.filter(|(name, count)| now.get(name).is_some_and(|it| it != count)).map(|it| it.0),
        );
    }
    let without_arguments = |lines: Vec<&str>| -> BTreeSet<String> {
        lines.into_iter().map(|line| without_arguments(line, &changed)).collect()
    };
    !changed.is_empty()
        && diff.tests.iter().any(|edit| !edit.lost_lines().is_empty())
        && diff
            .tests
            .iter()
            .all(|it| without_arguments(it.lost_lines()).is_subset(&without_arguments(it.added_lines())))
}

fn parameter_counts(text: &str) -> BTreeMap<&str, usize> {
    let count = |list: &str| list.split(',').filter(|parameter| !parameter.trim().is_empty()).count();
    let hits = DEFINITION.hits(text).into_iter();
    hits.map(|hit| (slice(text, &hit.group), count(up_to_closing_bracket(&text[hit.whole.end..])))).collect()
}

fn without_arguments(line: &str, functions: &BTreeSet<&str>) -> String {
    let mut rest = line.to_owned();
    for hit in CALL.hits(line).iter().rev().filter(|hit| functions.contains(slice(line, &hit.group))) {
        let start = hit.whole.end;
        rest.replace_range(start..start + up_to_closing_bracket(&rest[start..]).len(), "");
    }
    rest
}

fn up_to_closing_bracket(text: &str) -> &str {
    let mut depth = 1;
    for (at, bracket) in text.match_indices(['(', ')']) {
        depth += if bracket == "(" { 1 } else { -1 };
        if depth == 0 {
            return &text[..at];
        }
    }
    text
}
