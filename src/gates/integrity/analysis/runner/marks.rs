//! Filters that leave tests out by a pytest marker or a JUnit tag.

use crate::gates::integrity::analysis::pattern::{Pattern, re};

/// The group lists the marks.
static LEAVES_OUT: Pattern = re(concat!(
    r"\A-m (not [\w-]+(?: and not [\w-]+)*)\z|(?:excludeTags|excludedGroups|--exclude-tag)\b(.*)",
    r#"|\Aif ["'](\w+)["'] in item\.keywords"#,
));
static WORD: Pattern = re(r"\w[\w-]*");

/// Empty for a filter that does anything else.
pub fn left_out_by(filter: &str) -> Vec<&str> {
    let words = LEAVES_OUT.found(filter).into_iter().flat_map(|list| WORD.found(list));
    words.filter(|word| !["not", "and"].contains(word)).collect()
}
