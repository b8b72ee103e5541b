//! ralph's modules below the engine, which its library keeps private, and what the targets share.

#[allow(clippy::all, reason = "linted as part of ralph")]
#[path = "../src/agents/mod.rs"]
pub mod agents;
#[allow(clippy::all, reason = "linted as part of ralph")]
#[path = "../src/config/mod.rs"]
pub mod config;
#[allow(clippy::all, reason = "linted as part of ralph")]
#[path = "../src/cost/mod.rs"]
pub mod cost;
#[allow(clippy::all, reason = "linted as part of ralph")]
#[path = "../src/gates/mod.rs"]
pub mod gates;
#[allow(clippy::all, reason = "linted as part of ralph")]
#[path = "../src/git/mod.rs"]
pub mod git;
#[allow(clippy::all, reason = "linted as part of ralph")]
#[path = "../src/os/mod.rs"]
pub mod os;
#[allow(clippy::all, reason = "linted as part of ralph")]
#[path = "../src/plan/mod.rs"]
pub mod plan;
#[allow(clippy::all, reason = "linted as part of ralph")]
#[path = "../src/signals/mod.rs"]
pub mod signals;
#[allow(clippy::all, reason = "linted as part of ralph")]
#[path = "../src/text.rs"]
pub mod text;
#[allow(clippy::all, reason = "linted as part of ralph")]
#[path = "../src/toolchain/mod.rs"]
pub mod toolchain;

/// Nothing in `text` can steer a terminal.
#[track_caller]
pub fn assert_plain(text: &str) {
    assert!(!text.contains(|c: char| c.is_control() && c != '\n' && c != '\t'), "{text:?}");
}

#[track_caller]
pub fn assert_fits(text: &str, limit: usize) {
    assert!(text.chars().count() <= limit, "over {limit} characters: {text:?}");
}
