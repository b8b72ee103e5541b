//! The keys of RalphKing's ralph.toml and of ralph-cli's settings.json for which ralph has no setting.

use super::layers::Layer;

/// Each entry has keys, and what ralph offers in their place.
const RALPH_KING: [(&[&str], &str); 3] = [
    (&["build.roam", "build.focus"], "a build follows its plan, and `ralph run -p` takes any task"),
    (
        &[
            "notifications.url",
            "notifications.on_complete",
            "notifications.on_error",
            "notifications.on_stop",
        ],
        "notify.command runs when a run ends",
    ),
    (
        &[
            "worktree.enabled",
            "worktree.max_parallel",
            "worktree.auto_merge",
            "worktree.merge_target",
            "worktree.path_template",
            "worktree.worktree_dir",
        ],
        "see --worktree NAME, --jobs N and worktree.dir",
    ),
];
const RALPH_CLI: [(&[&str], &str); 1] = [(
    &["reviews.reviewAfter", "reviews.guardrailRetryLimit", "reviews.prompts"],
    "review.enabled has a second agent review each claim",
)];

fn table(layer: Layer) -> &'static [(&'static [&'static str], &'static str)] {
    if layer.is_json() { &RALPH_CLI } else { &RALPH_KING }
}

/// The keys that this layer may hold to no effect.
pub fn keys(layer: Layer) -> impl Iterator<Item = &'static str> {
    table(layer).iter().flat_map(|(keys, _)| keys.iter().copied())
}

/// One warning for all the keys that were `found`. `None` if there are none.
pub fn warning(found: &[&str]) -> Option<String> {
    let mut groups = Vec::new();
    for (keys, instead) in RALPH_KING.iter().chain(&RALPH_CLI) {
        let present: Vec<&str> = keys.iter().copied().filter(|key| found.contains(key)).collect();
        if !present.is_empty() {
            groups.push(format!("{} ({instead})", present.join(", ")));
        }
    }
    if groups.is_empty() {
        return None;
    }
    Some(format!("These settings are another tool's, and have no effect: {}", groups.join("; ")))
}
