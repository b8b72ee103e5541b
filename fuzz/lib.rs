//! ralph's pure modules, which its library keeps private, and what the targets share.

#[allow(clippy::all, reason = "linted as part of ralph")]
#[path = "../src/format/mod.rs"]
pub mod format;
#[allow(clippy::all, reason = "linted as part of ralph")]
#[path = "../src/policy/mod.rs"]
pub mod policy;

/// Nothing in `text` can steer a terminal.
#[track_caller]
pub fn assert_plain(text: &str) {
    assert!(!text.contains(|c: char| c.is_control() && c != '\n' && c != '\t'), "{text:?}");
}

#[track_caller]
pub fn assert_fits(text: &str, limit: usize) {
    assert!(text.chars().count() <= limit, "over {limit} characters: {text:?}");
}
