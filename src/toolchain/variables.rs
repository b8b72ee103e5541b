//! Fills in the variables that a Makefile, a justfile or a shell script sets for itself.

use std::collections::BTreeMap;

use super::pattern::{Pattern, re};

/// How many variables may stand between one another.
const MAX_DEPTH: usize = 6;

static ASSIGNMENT: Pattern = re(r"^(?:export\s+|override\s+)?[\w.]+\s*(?::{0,2}|[?+])=.*");
static VARIABLE: Pattern = re(r"\$[({][\w.]+[)}]|\{\{\s*\w+\s*\}\}|\$[A-Z_]{2,}");

fn variables(text: &str) -> BTreeMap<&str, String> {
    let mut variables: BTreeMap<&str, String> = BTreeMap::new();
    for (left, value) in ASSIGNMENT.found(text).into_iter().filter_map(|line| line.split_once('=')) {
        let name = left.trim_end_matches([':', '?', '+', ' ', '\t']).rsplit(' ').next().unwrap_or_default();
        let known = variables.entry(name).or_default();
        let value = value.trim();
        let value = value.strip_prefix('"').and_then(|value| value.strip_suffix('"')).unwrap_or(value);
        *known = if left.ends_with('+') { format!("{known} {value}") } else { value.to_owned() };
    }
    variables
}

pub fn with_variables_filled(text: &str) -> String {
    let variables = variables(text);
    let mut text = text.to_owned();
    // Variables that name one another could otherwise grow without bound.
    let limit = text.len() * 4 + 4096;
    for _ in 0..MAX_DEPTH {
        for hit in VARIABLE.hits(&text).into_iter().rev() {
            let name = text[hit.whole.clone()].trim_matches(['$', '(', ')', '{', '}', ' ']);
            if text.len() < limit
                && let Some(value) = variables.get(name)
            {
                text.replace_range(hit.whole, value);
            }
        }
    }
    text
}
