//! Cuts a command's output down to what explains its failure.

#[cfg(test)]
mod tests;

use super::runner::LineShape;
use super::runners::{is_line_of, output_formats};
use crate::text;

const LONGEST_LINE: usize = 400;
/// How many lines are kept above the first failure.
const LEAD: usize = 2;
/// Room for two notes of what was left out, with their line ends.
const NOTES: usize = 64;

/// Words that hint at a failure in the output of a tool that is not known.
const VAGUE_PARTS: [&str; 6] = ["error", "fail", "***", "traceback", "cannot", "segmentation fault"];

/// How well a line names a failure, from most to least telling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FailureRank {
    Test,
    Error,
    Vague,
}

fn failure(line: &str) -> Option<FailureRank> {
    let line = line.trim();
    if is_line_of(|format| format.successes, line) || is_line_of(|format| format.headings, line) {
        return None;
    }
    if is_line_of(|format| format.failed_tests, line) {
        return Some(FailureRank::Test);
    }
    if is_line_of(|format| format.errors, line) {
        return Some(FailureRank::Error);
    }
    let lower = line.to_lowercase();
    if VAGUE_PARTS.iter().any(|part| lower.contains(part)) { Some(FailureRank::Vague) } else { None }
}

/// Whether `line` has the shape of a tool's own report of an error or a failed test.
pub fn names_a_failure(line: &str) -> bool {
    failure(line).is_some_and(|kind| kind != FailureRank::Vague)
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
    let details = lines.iter().position(|line| is_line_of(|format| format.details, line.trim()));
    details.or_else(|| first_failure_index(lines))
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
    let (before, rest) = line.split_at(error_position(line).unwrap_or(0));
    let start = text::tail(before, width / 4) + rest;
    start.chars().take(width * 2 / 3).collect::<String>() + &text::tail(line, width - width * 2 / 3)
}

fn error_position(line: &str) -> Option<usize> {
    let positions = output_formats().flat_map(|format| format.errors).filter_map(|shape| match shape {
        LineShape::Contains(part) => line.find(part),
        _ => None,
    });
    positions.min()
}

fn size(lines: &[String]) -> usize {
    lines.iter().map(|line| line.chars().count() + 1).sum()
}

fn note(left_out: usize) -> Vec<String> {
    if left_out == 0 {
        return Vec::new();
    }
    vec![format!("[… {} left out]", text::count(left_out, "line"))]
}
