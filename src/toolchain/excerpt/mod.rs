//! Cuts a command's output down to what explains its failure.

#[cfg(test)]
mod tests;

use crate::text;

const LONGEST_LINE: usize = 400;
/// Lines kept above the first failure.
const LEAD: usize = 2;
/// Room for two notes of what was left out, with their line ends.
const NOTES: usize = 64;

/// How a failing test is announced, by cargo, unittest, pytest, go, jest, vitest, node and TAP.
const TEST_STARTS: [&str; 10] =
    ["FAIL: ", "FAILED ", "--- FAIL", "not ok ", "● ", "✕ ", "× ", "✖ ", "✗ ", "Failed "];
const ERROR_STARTS: [&str; 9] =
    ["error:", "error[", "Error:", "ERROR", "[ERROR]", "fatal:", "panic:", "FAIL", "E   "];
const ERROR_PARTS: [&str; 10] = [
    ": error",
    " - error ",
    "fatal error",
    "Error: ",
    "Error [",
    "Exception: ",
    "panicked at",
    "undefined reference",
    ": not found",
    "command not found",
];
const VAGUE_PARTS: [&str; 6] = ["error", "fail", "***", "traceback", "cannot", "segmentation fault"];

/// From most to least telling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Failure {
    Test,
    Error,
    Vague,
}

fn failure(line: &str) -> Option<Failure> {
    let line = line.trim();
    if is_success(line) || is_heading(line) {
        None
    } else if is_failed_test(line) {
        Some(Failure::Test)
    } else if is_error(line) {
        Some(Failure::Error)
    } else {
        let lower = line.to_lowercase();
        VAGUE_PARTS.iter().any(|part| lower.contains(part)).then_some(Failure::Vague)
    }
}

fn is_success(line: &str) -> bool {
    ["ok ", "✓", "✔", "PASS", "--- PASS", "=== RUN", "# Subtest", "Compiling ", "warning"]
        .iter()
        .any(|start| line.starts_with(start))
        || line.ends_with("... ok")
        || line.contains(" PASSED")
        || [" 0 failed", " 0 errors", "fail 0"].iter().any(|part| line.contains(part))
            && !line.contains("FAIL")
}

/// Says that failures follow, and names none.
fn is_heading(line: &str) -> bool {
    ["COMPILATION ERROR", "● Console", "✖ failing tests", "Failed Tests", "FAILED (", "Failed to "]
        .iter()
        .any(|part| line.contains(part))
}

fn is_failed_test(line: &str) -> bool {
    TEST_STARTS.iter().any(|start| line.starts_with(start))
        || line.ends_with(" FAILED") && !line.starts_with("> Task") && !line.starts_with("BUILD")
        || line.starts_with("ERROR: ") && line.ends_with(')')
        || line.starts_with("FAIL ") && line.contains(" > ")
        || (line.ends_with("<<< FAILURE!") || line.ends_with("<<< ERROR!")) && !line.contains("Tests run:")
}

fn is_error(line: &str) -> bool {
    ERROR_STARTS.iter().any(|start| line.starts_with(start))
        || ERROR_PARTS.iter().any(|part| line.contains(part))
        || line
            .split(' ')
            .next()
            .is_some_and(|place| place.contains(".go:") && place.matches(':').count() == 3)
}

/// Whether `line` has the shape of a tool's own report of an error or a failed test.
pub fn names_a_failure(line: &str) -> bool {
    failure(line).is_some_and(|kind| kind != Failure::Vague)
}

fn first_failure_index(lines: &[&str]) -> Option<usize> {
    lines
        .iter()
        .enumerate()
        .filter_map(|(index, line)| Some((failure(line)?, index)))
        .min()
        .map(|(_, index)| index)
}

/// The one line that best names the first failure.
pub fn first_failure(output: &str) -> Option<String> {
    let output = text::plain(output);
    let lines: Vec<&str> = output.lines().collect();
    Some(text::one_line(lines[first_failure_index(&lines)?], 200))
}

/// Where the first failure is explained. Runners that list results first explain further down.
fn explanation_index(lines: &[&str]) -> Option<usize> {
    let opens_details = |line: &&str| {
        let line = line.trim();
        line.starts_with("---- ") && line.ends_with(" stdout ----")
            || line.starts_with("==") && (line.contains(" FAILURES ") || line.contains(" ERRORS "))
            || line.starts_with("● ") && !is_heading(line)
            || line.starts_with("✖ failing tests")
            || line.contains("⎯ Failed ")
            || line == "Failures:"
    };
    lines.iter().position(opens_details).or_else(|| first_failure_index(lines))
}

/// Plain text of at most `max_chars` characters that keeps the first failure and the tail.
pub fn excerpt(output: &str, max_chars: usize) -> String {
    let output = text::plain(output);
    let output = output.trim_end().trim_start_matches('\n');
    if output.chars().nth(max_chars).is_none() {
        return output.to_owned();
    }
    let lines: Vec<&str> = output.lines().collect();
    let failure = explanation_index(&lines);
    let room = max_chars.saturating_sub(NOTES);
    if room < NOTES {
        return failure.map_or_else(|| text::tail(output, max_chars), |at| text::head(lines[at], max_chars));
    }
    let width =
        if lines.len() == 1 { room - 1 } else { (room / lines.len()).max(LONGEST_LINE).min(room / 3) };
    let lead = failure.map_or(0, |at| {
        lines[..at].iter().rev().take(LEAD).take_while(|line| line.len() < room / 20).count()
    });
    let start = failure.unwrap_or(0) - lead;
    let share = if failure.is_some() { room * 2 / 3 } else { room / 4 };
    let head = fitting(lines[start..].iter(), width, share);
    let head_end = start + head.len();
    let mut tail = fitting(lines[head_end..].iter().rev(), width, room - size(&head));
    tail.reverse();
    let gap = lines.len() - head_end - tail.len();
    [note(start), head, note(gap), tail].concat().join("\n")
}

/// As many of `lines` as `room` takes, each cut to `width`.
fn fitting<'a>(lines: impl Iterator<Item = &'a &'a str>, width: usize, mut room: usize) -> Vec<String> {
    let cut = lines.map(|line| shortened(line, width));
    cut.map_while(|line| {
        room = room.checked_sub(line.chars().count() + 1)?;
        Some(line)
    })
    .collect()
}

/// Keeps a long line's end, and its start or else the place where it names an error.
fn shortened(line: &str, width: usize) -> String {
    if line.chars().nth(width).is_none() {
        return line.to_owned();
    }
    let error = ERROR_PARTS.iter().filter_map(|part| line.find(part)).min().unwrap_or(0);
    let (before, rest) = line.split_at(error);
    let start = text::tail(before, width / 4) + rest;
    start.chars().take(width * 2 / 3).collect::<String>() + &text::tail(line, width - width * 2 / 3)
}

fn size(lines: &[String]) -> usize {
    lines.iter().map(|line| line.chars().count() + 1).sum()
}

fn note(left_out: usize) -> Vec<String> {
    (left_out > 0).then(|| format!("[… {} left out]", text::count(left_out, "line"))).into_iter().collect()
}
