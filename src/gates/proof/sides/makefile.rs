//! The test side of a Makefile: the rules and variables that are named for tests.

use super::{TestPiece, lines_of};
use crate::toolchain::pattern::{Pattern, re};

static DEFINITION: Pattern = re(r"\A(?:export +)?([\w./%-]+) *(?:[:?+]?=|:)");
static FOR_TESTS: Pattern = re(r"(?i)(?:\A|[_./-])(?:(?:py|unit)?tests?|check|specs?)(?:\z|[_./-])");

pub(super) fn pieces(text: &str) -> Vec<TestPiece> {
    let mut pieces: Vec<TestPiece> = Vec::new();
    let mut is_in_piece = false;
    let mut is_continued = false;
    for (span, line) in lines_of(text) {
        if is_continued || line.starts_with('\t') {
            if is_in_piece && let Some(piece) = pieces.last_mut() {
                piece.span.end = span.end;
            }
        } else if !line.trim().is_empty() && !line.starts_with('#') {
            let name = DEFINITION.found(line).into_iter().find(|name| FOR_TESTS.matches(name));
            is_in_piece = name.is_some();
            pieces.extend(name.map(|name| TestPiece { name: name.to_owned(), span }));
        }
        is_continued = line.trim_end().ends_with('\\');
    }
    pieces
}
