//! The test side of `pyproject.toml`, `setup.cfg` and `Cargo.toml`: the sections that a runner reads.
//!
//! Dependencies stay with the code, since the lock file and what is installed go with them.

use super::{TestPiece, lines_of};
use crate::toolchain::pattern::{Pattern, re};

static HEADER: Pattern = re(r#"\A\[\[?([\w.:"' ()=*-]+)\]\]?\s*(?:#.*)?\s*\z"#);
static FOR_TESTS: Pattern = re(r"\A(?:test\z|tool[.:](?:pytest|tox)\b|(?:tool\.)?coverage\b)");

pub(super) fn pieces(text: &str) -> Vec<TestPiece> {
    let mut pieces: Vec<TestPiece> = Vec::new();
    let mut is_in_piece = false;
    for (span, line) in lines_of(text) {
        if let Some(name) = HEADER.found(line).first() {
            is_in_piece = FOR_TESTS.matches(name);
            if is_in_piece {
                pieces.push(TestPiece { name: (*name).to_owned(), span });
            }
        } else if is_in_piece
            && !line.trim().is_empty()
            && let Some(piece) = pieces.last_mut()
        {
            piece.span.end = span.end;
        }
    }
    pieces
}
