//! Tells from a test runner's output that it passed because it found nothing to run.

use super::runners::{is_line_of, output_formats};
use crate::text;

/// False for a runner that is not known, and where any part of the output shows a test.
pub fn ran_no_test(output: &str) -> bool {
    let output = text::plain(output);
    let mut counts = output.lines().filter_map(|line| tests_in(line.trim())).peekable();
    counts.peek().is_some() && counts.all(|count| count == 0)
}

/// Whether a build tool says, in plain `output`, that it reused the result of some tests.
pub fn is_cache_hit(output: &str) -> bool {
    let shapes: Vec<_> = output_formats().flat_map(|format| format.cache_hits).collect();
    output.lines().any(|line| shapes.iter().any(|shape| shape.fits(line.trim())))
}

/// The number before `word` in a summary such as "1 failed, 3 passed", or 0.
pub fn count_of(word: &str, summary: &str) -> usize {
    let words: Vec<&str> = summary.split([' ', ',', ';', '.', '(', ')']).collect();
    let mut counts =
        words.windows(2).filter(|pair| pair[1] == word || pair[1].strip_suffix('s') == Some(word));
    counts.find_map(|pair| pair[0].parse::<u32>().ok()).unwrap_or(0) as usize
}

/// How many tests one line speaks of.
fn tests_in(line: &str) -> Option<u64> {
    if is_line_of(|format| format.no_tests, line) {
        return Some(0);
    }
    let mut counts = output_formats().flat_map(|format| format.counts);
    counts.find_map(|(before, after)| number_between(line, before, after)).or_else(|| passes_in(line))
}

fn number_between(line: &str, before: &str, after: &str) -> Option<u64> {
    let rest = line.strip_prefix(before)?;
    let (number, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    if rest.starts_with(after) { number.parse().ok() } else { None }
}

/// Many runners say "3 passed", or start the line of a passing test in one of two ways.
fn passes_in(line: &str) -> Option<u64> {
    let counted = line.split_once(" passed").and_then(|(before, _)| before.rsplit(' ').next()?.parse().ok());
    if counted.is_none() && (line.starts_with("ok ") || line.starts_with("PASS")) {
        return Some(1);
    }
    counted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_suite_is_told_from_one_with_an_empty_part() {
        let empty = [
            "running 0 tests\n\ntest result: ok. 0 passed; 0 failed\n",
            "Ran 0 tests in 0.000s\n\nOK",
            "?   \texample.com/a\t[no test files]",
            "ok  \texample.com/a\t0.01s [no tests to run]",
            "\x1b[34mℹ tests 0\x1b[39m",
            "No tests found, exiting with code 0",
            "  0 passing (1ms)",
        ];
        for output in empty {
            assert!(ran_no_test(output), "{output}");
            for part in [
                "running 1 test",
                "ok  \texample.com/b\t0.01s",
                "=== 3 passed in 0.1s ===",
                "Tests: 2 passed, 2 total",
            ] {
                assert!(!ran_no_test(&format!("{output}\n{part}")), "{output}\n{part}");
            }
        }
        assert!(!ran_no_test("") && !ran_no_test("all good"));
    }
}
