//! Cargo features: which are on by default, and which tests need one.

use std::collections::BTreeSet;

use toml::Value;

use super::outline::{Outline, Role};
use crate::toolchain::pattern::{Pattern, re};

/// The group is the conditions, which must all hold.
static CONDITIONS: Pattern = re(r"^[ \t]*#!?\[cfg\(\s*(?:all\()?((?:[^()]|\([^()]*\))*)\)");
static ALTERNATIVES: Pattern = re(r"\([^()]*\)");
static FILE_CONDITION: Pattern = re(r"^#!\[cfg\([^\]]*\]");

/// The features that `default` turns on in a manifest, directly or through others.
pub fn by_default(manifest: &str) -> BTreeSet<String> {
    let table = manifest.parse::<toml::Table>().unwrap_or_default();
    let mut features = BTreeSet::new();
    let mut pending = vec!["default"];
    while let Some(name) = pending.pop() {
        let implied = table.get("features").and_then(|all| all.get(name)?.as_array());
        let implied = implied.into_iter().flatten().filter_map(Value::as_str);
        // `serde/derive` turns on `serde` too.
        let names = implied.filter_map(|entry| entry.split('/').next());
        pending.extend(names.filter(|name| features.insert((*name).to_owned())));
    }
    features
}

/// Whether a `#[cfg]` among `attributes` cannot hold without `feature`.
pub fn is_required_by(attributes: &str, feature: &str) -> bool {
    let wanted = format!("feature=\"{feature}\"");
    CONDITIONS.found(attributes).iter().any(|conditions| {
        let conditions = conditions.replace(char::is_whitespace, "");
        let nested = ALTERNATIVES.hits(&conditions);
        conditions.match_indices(&wanted).any(|(at, _)| nested.iter().all(|hit| !hit.whole.contains(&at)))
    })
}

pub fn gates_a_test(outline: &Outline, feature: &str) -> bool {
    let source = &outline.source;
    let tests = outline.items.iter().filter(|item| item.role == Role::Test);
    let heads = tests.flat_map(|test| outline.ancestors(test)).map(|item| item.head.clone());
    let of_file = FILE_CONDITION.hits(&source.code).into_iter().map(|hit| hit.whole);
    of_file.chain(heads).any(|span| is_required_by(source.original(&span), feature))
}
