//! Tells whether two failures are the same one.

#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use regex::Regex;

use super::runners::output_formats;
use crate::text;

/// What differs from one run to the next whatever the runner, and what stands in for it.
const VOLATILE: [(&str, &str); 9] = [
    (r"[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T _][0-9]{2}[:_-][0-9]{2}[0-9:_.,-]*(?:Z|\+[0-9:]+)?", "TIME"),
    (r"(?m)(^|[ \[(])[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?", "${1}TIME"),
    (r"(?-u)\b0x[0-9a-fA-F]{9,}|\bat 0x[0-9a-fA-F]+|@[0-9a-f]{6,8}\b|\+0x[0-9a-f]+", "ADDRESS"),
    (r"(?i-u)\b(p?pid|tid|process|thread|goroutine|seed|shuffle)([ :=#(\[-]+)[0-9]+", "$1${2}ID"),
    (r"(localhost|127\.0\.0\.1):[3-6][0-9]{4}", "$1"),
    (r"==[0-9]+==|\[ *[0-9]+%\]|[=_-]{3,}", " "),
    // A source location keeps its file name: the project itself may be in a temporary folder.
    (r#"(?:/tmp|/var/folders|\\Temp)[/\\](?:[^\s'":,)]*[/\\])?([^\s'":,)/\\]+(?::[0-9]|", line))"#, "$1"),
    (r#"(?:/tmp|/var/folders|\\Temp)[/\\][^\s'":,)]*"#, "TEMP"),
    (r"(?-u)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|-[0-9a-f]{16}\b", "ID"),
];

/// A timing is dropped outright, since many runners print a timing only for a slow test.
const TIMING: &str = r"(?xi-u)
    (?:,\ estimated\ |\()? \b (?:[0-9]+(?:h|m|min)\ ?)* [0-9]+(?:[.,:][0-9]+)?
        \ ?(?:[nmu]?s|(?u:µ)s|secs?|(?:milli)?seconds?|min|minutes?)\b \)?
  | \b(?:duration(?:_ms)?|elapsed|time)[\ :=]+[0-9][0-9.:]*(?:\ ?m?s\b)?";

/// On such a line, "30s" is a value under test.
const ASSERTION: &str = r"(?i-u)^(?:left|right|expected|received|actual|got|want)\b|\bassert(?:ion|ionError|_eq|Equal)?\b|Error: (?u:.)*[!=]=";

struct CompiledPatterns {
    volatile: Vec<(Regex, &'static str)>,
    progress: Regex,
    timing: Regex,
    assertion: Regex,
}

static PATTERNS: LazyLock<CompiledPatterns> = LazyLock::new(|| {
    let volatile = output_formats().flat_map(|format| format.volatile).chain(&VOLATILE);
    let progress: Vec<&str> = output_formats().flat_map(|format| format.progress).copied().collect();
    CompiledPatterns {
        volatile: volatile.map(|(pattern, stand_in)| (compile(pattern), *stand_in)).collect(),
        progress: compile(&format!("^(?:{})", progress.join("|"))),
        timing: compile(TIMING),
        assertion: compile(ASSERTION),
    }
});

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a constant that the tests compile")
}

/// SHA-256, in hex, of `error` with its lines sorted and without what differs between two runs.
pub fn fingerprint(error: &str) -> String {
    // A command that passed has no error, and its caller should not pay for the patterns.
    if error.is_empty() {
        return text::sha256(error);
    }
    let mut masked = text::plain(error);
    for (pattern, stand_in) in &PATTERNS.volatile {
        masked = pattern.replace_all(&masked, *stand_in).into_owned();
    }
    let mut lines: Vec<String> = masked.lines().filter_map(|line| steady(line.trim())).collect();
    lines.sort_unstable();
    text::sha256(lines.join("\n"))
}

/// What is left of a line that says something about the failure.
fn steady(line: &str) -> Option<String> {
    if PATTERNS.progress.is_match(line) && !line.contains("FAIL") && !line.contains("failed") {
        return None;
    }
    let is_asserted = PATTERNS.assertion.is_match(line);
    let untimed = if is_asserted { line.into() } else { PATTERNS.timing.replace_all(line, "") };
    let words: Vec<&str> = untimed.split_whitespace().collect();
    if words.is_empty() { None } else { Some(words.join(" ")) }
}
