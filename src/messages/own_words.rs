//! Knows ralph's own messages to the agent when they come back as a prompt, from a host or from the user's clipboard.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// How each of those messages starts.
const OPENINGS: [&str; 5] = [
    "ralph: Keep working",
    "ralph: Your claim of completion",
    "ralph: No gate failed",
    "ralph: Are you really waiting",
    "ralph is supervising this",
];
/// How the rules and the reminder end, one of which closes each message that holds the marker.
const CLOSINGS: [&str; 2] = ["changes that you did not make", r#"start a line with "BLOCKER:""#];
/// The sentence with the marker, should somebody paste it alone.
const MARKER_RULE: &str = r"end your reply with \S+ on a line of its own\. (?:ralph|If you need the user)";

/// Some hosts send the reason for a block through the hook again, as if the user had typed it.
pub fn is_own_message(prompt: &str) -> bool {
    OPENINGS.iter().any(|opening| prompt.starts_with(opening))
}

/// A host may join the reasons of several hooks.
pub fn holds_own_message(prompt: &str) -> bool {
    OPENINGS.iter().any(|opening| prompt.contains(opening))
}

/// The prompt without what it quotes of ralph's messages. A terminal may have broken their lines anywhere.
pub fn without_own_messages(prompt: &str) -> Cow<'_, str> {
    static QUOTED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let pattern =
            format!(r"(?s)(?:{}).*?(?:{}|\z)|{MARKER_RULE}", OPENINGS.join("|"), CLOSINGS.join("|"));
        Regex::new(&pattern.replace(' ', r"[\s>]+")).ok()
    });
    if !prompt.contains("ralph") && !prompt.contains("BLOCKER") {
        return prompt.into();
    }
    QUOTED.as_ref().map_or(prompt.into(), |quoted| quoted.replace_all(prompt, "…"))
}
