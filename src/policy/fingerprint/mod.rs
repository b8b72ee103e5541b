//! Tells whether two failures are the same one.

mod standing;

use std::sync::LazyLock;

use regex::Regex;

use super::text;
pub use standing::standing_errors;

/// Lines that tell how a run went along, not how it failed.
const CHATTER: &str = r"(?x)
    ^(?:Compiling|Checking|Downloading|Downloaded|Updating|Locking|Adding|Blocking|Fresh|Finished|Building
       |Installing|Installed|Resolved|Prepared|Audited|Restored|Collecting|Determining\ projects)\ [^:]
  | ^(?:go:\ (?:downloading|finding)|npm\ notice|Starting\ a\ Gradle\ Daemon|Progress\ \(|Using\ CPython
       |Creating\ virtual|\[INFO\]|>\ Task\ .*(?:UP-TO-DATE|NO-SOURCE|FROM-CACHE|[a-z])$|[0-9]+\ actionable\ task)
  | ^make(?:\[[0-9]+\])?:\ (?:Entering|Leaving|Nothing\ to|.*is\ up\ to\ date)
  | ^(?:cc|gcc|g\+\+|c\+\+|clang|clang\+\+|ar|ranlib)\ +[^:\ ]
  | ^\[\ *[0-9]+(?:%|/[0-9]+)\]\ (?:Building|Built|Linking|Compiling)";

/// What differs from one run to the next, and what stands in for it.
const VOLATILE: [(&str, &str); 11] = [
    (r"[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T _][0-9]{2}[:_-][0-9]{2}[0-9:_.,-]*(?:Z|\+[0-9:]+)?", "TIME"),
    (r"(^|[ \[(])[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?", "${1}TIME"),
    (
        r"(?i-u)\b(?:[0-9]+(?:h|m|min) ?)*[0-9]+(?:[.,:][0-9]+)? ?(?:[nmu]?s|secs?|(?:milli)?seconds?|min|minutes?)\b|[0-9.]+ ?(?u:µ)s",
        "SPAN",
    ),
    (r"(?i-u)\b(duration(?:_ms)?|elapsed|time)[ :=]+[0-9.]+", "$1 SPAN"),
    (r"(?-u)\b0x[0-9a-fA-F]{6,}|@[0-9a-f]{6,8}\b|\+0x[0-9a-f]+", "ADDRESS"),
    (
        r"(?i-u)\b(p?pid|tid|process|thread|goroutine|worker|node|seed|shuffle|port)([ :=#(\[-]+)[0-9]+",
        "$1${2}ID",
    ),
    (r"(thread '[^']*') \([0-9]+\)|==[0-9]+==|\[gw[0-9]+\]|(localhost|127\.0\.0\.1):[0-9]{5}", "$1$2"),
    (r#"(?:/private)?(?:/tmp|/var/tmp|/var/folders|\\Temp)[/\\][^ \t'":,)]*"#, "TEMP"),
    (r"(?-u)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|-[0-9a-f]{16}\b", "ID"),
    (r" ?\(SPAN\)|, estimated SPAN|\[ *[0-9]+%\]", ""),
    (r"[=_-]{3,}", "-"),
];

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a constant that the tests compile")
}

/// SHA-256, in hex, of `error` with its lines sorted and without what differs between two runs.
pub fn fingerprint(error: &str) -> String {
    static IS_CHATTER: LazyLock<Regex> = LazyLock::new(|| compile(CHATTER));
    static MASKS: LazyLock<[(Regex, &str); 11]> =
        LazyLock::new(|| VOLATILE.map(|(from, to)| (compile(from), to)));
    let mut steady = text::plain(error);
    for (pattern, replacement) in MASKS.iter() {
        steady = pattern.replace_all(&steady, *replacement).into_owned();
    }
    let mut lines: Vec<String> =
        steady.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    lines.retain(|line| !line.is_empty() && !IS_CHATTER.is_match(line));
    lines.sort_unstable();
    text::sha256(lines.join("\n"))
}
