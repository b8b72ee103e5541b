//! Makes other people's text safe to show and short enough to send.
//!
//! Task text, file names and an agent's output are data: they must not send escape codes to the terminal,
//! close a code fence or be cut inside a character. The small formats that every message shares are here too.

use std::iter::Peekable;
use std::str::Chars;
use std::time::Duration;

use sha2::{Digest, Sha256};

/// Drops escape sequences and control characters, keeping newlines and tabs.
pub fn plain(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\x1b' => skip_escape_sequence(&mut chars),
            '\r' if chars.peek() != Some(&'\n') => kept.push('\n'),
            '\n' | '\t' => kept.push(c),
            // Direction overrides would let text rearrange what ralph prints beside it.
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {}
            _ if c.is_control() => {}
            _ => kept.push(c),
        }
    }
    kept
}

fn skip_escape_sequence(chars: &mut Peekable<Chars>) {
    match chars.next_if(char::is_ascii_graphic) {
        Some('[') => {
            while chars.next_if(|c| (' '..='?').contains(c)).is_some() {}
            chars.next_if(char::is_ascii_graphic);
        }
        // A string sequence ends at a control character, so an unfinished one hides one line at most.
        Some(']' | 'P' | '_' | '^') => while chars.next_if(|c| !c.is_control()).is_some() {},
        Some('(' | ')') => drop(chars.next_if(char::is_ascii_graphic)),
        _ => {}
    }
}

/// At most `max` characters from the start, ending in an ellipsis if any were cut.
pub fn head(text: &str, max: usize) -> String {
    match text.chars().nth(max) {
        None => text.to_owned(),
        Some(_) => text.chars().take(max.saturating_sub(1)).chain(['…']).take(max).collect(),
    }
}

/// At most `max` characters from the end, starting with an ellipsis if any were cut.
pub fn tail(text: &str, max: usize) -> String {
    let reversed: String = text.chars().rev().take(max + 1).collect();
    head(&reversed, max).chars().rev().collect()
}

/// Plain text on a single line of at most `max` characters.
pub fn one_line(text: &str, max: usize) -> String {
    head(&plain(text).split_whitespace().collect::<Vec<_>>().join(" "), max)
}

/// A Markdown code block that nothing in `text` can close.
pub fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}

/// A number with its noun: "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A length of time in its two largest units: "45s", "3m 20s", "1h 5m".
pub fn duration(span: Duration) -> String {
    let seconds = span.as_secs();
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, 0) if span.as_millis() > 0 => format!("{}ms", span.as_millis()),
        (0, 0, s) => format!("{s}s"),
        (0, m, 0) => format!("{m}m"),
        (0, m, s) => format!("{m}m {s}s"),
        (h, 0, _) => format!("{h}h"),
        (h, m, _) => format!("{h}h {m}m"),
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn sha256(data: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(data))
}

/// Enough of a hash to tell things apart within one run.
pub fn short_hash(data: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(data)[..8])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_codes_are_dropped() {
        let hostile = "\x1b[31mred\x1b[0m \x1b]0;title\x07\x1b]8;;url\x1b\\link\u{9b}\u{202e}\r\n\tend\x1b";
        assert_eq!(plain(hostile), "red link\n\tend");
    }

    #[test]
    fn text_is_cut_on_characters() {
        assert_eq!([head("日本語です", 3), head("日本語", 3), head("abc", 0)], ["日本…", "日本語", ""]);
        assert_eq!([tail("日本語です", 3), tail("日本語", 3)], ["…です", "日本語"]);
    }

    #[test]
    fn durations_keep_their_two_largest_units() {
        let shown = [0, 45, 120, 200, 3600, 3930].map(|seconds| duration(Duration::from_secs(seconds)));
        assert_eq!(shown, ["0s", "45s", "2m", "3m 20s", "1h", "1h 5m"]);
    }
}
