//! Filters that leave tests out by a pytest marker or a JUnit tag.

use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::runners::RUNNERS;

static WORD: Pattern = re(r"\w[\w-]*");

/// The marks that `filter` leaves out. There are none for a filter that does anything else.
pub fn left_out_by(filter: &str) -> Vec<&str> {
    let lists =
        RUNNERS.iter().filter_map(|runner| runner.excluded_marks).flat_map(|pattern| pattern.found(filter));
    let words = lists.flat_map(|list| WORD.found(list));
    words.filter(|word| !["not", "and"].contains(word)).collect()
}
