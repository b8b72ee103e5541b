//! The test side of a Rust file: its top-level items under `#[cfg(test)]` or `#[test]`, and the test modules
//! inside other modules.

use super::TestPiece;
use crate::toolchain::pattern::{Pattern, re};

/// Comments, strings and characters are matched only so that the brackets in them are passed over.
static TOKEN: Pattern = re(concat!(
    r"//.*|/\*(?s:.*?)\*/",
    r####"|\b[bc]?r(?s:###".*?"###|##".*?"##|#".*?"#|".*?")"####,
    r#"|"(?s:\\.|[^"\\])*"|'(?:\\.[^'\n]*|[^'\\\n][\x80-\xbf]*)'|[#{}()\[\];]"#,
));
static TEST_MARK: Pattern = re(r"\A#\[\s*(?:cfg\(\s*(?:test\s*\)|all\(\s*test\b)|(?:\w+::)*test\b)");
static ITEM_NAME: Pattern = re(r"\b((?:mod|fn|struct|enum|const|static|impl|use)\b[^{(;=\n]*)");

pub(super) fn pieces(text: &str) -> Vec<TestPiece> {
    let mut pieces = Vec::new();
    if !text.contains("test") {
        return pieces;
    }
    let mut depth = 0_usize;
    // The start of the test item that is being read, and the depth at which it stands.
    let mut open: Option<(usize, usize)> = None;
    for token in TOKEN.hits(text).into_iter().map(|hit| hit.whole) {
        let sign = text.as_bytes()[token.start];
        match sign {
            b'{' | b'(' | b'[' => depth += 1,
            b'}' | b')' | b']' => depth = depth.saturating_sub(1),
            b'#' if open.is_none() && starts_test_item(&text[token.start..], depth) => {
                let earliest = pieces.last().map_or(0, |piece: &TestPiece| piece.span.end);
                open = Some((item_start(text, token.start).max(earliest.min(token.start)), depth));
            }
            _ => {}
        }
        if matches!(sign, b'}' | b';')
            && let Some((start, _)) = open.take_if(|(_, item_depth)| depth <= *item_depth)
        {
            // The braces of `use a::{b, c};` do not end it.
            let rest = &text[token.end..];
            let end = text.len() - without_line_end(rest.strip_prefix(';').unwrap_or(rest)).len();
            let name = ITEM_NAME.found(&text[start..end]).first().map(|name| name.trim().to_owned());
            pieces.push(TestPiece { name: name.unwrap_or_default(), span: start..end });
        }
    }
    pieces
}

/// A field or a method under `#[cfg(test)]` cannot be moved without what is around it, so it is code.
fn starts_test_item(rest: &str, depth: usize) -> bool {
    TEST_MARK.matches(rest)
        && (depth == 0 || rest.split_once(']').is_some_and(|(_, item)| item.trim_start().starts_with("mod ")))
}

/// The start of the attributes and doc comments that stand above the mark at `at`.
fn item_start(text: &str, at: usize) -> usize {
    let mut start = text[..at].trim_end_matches([' ', '\t']).len();
    if !text[..start].ends_with('\n') {
        return start;
    }
    for line in text[..start].split_inclusive('\n').rev() {
        let content = line.trim();
        if !(content.starts_with("///") || content.starts_with("#[") && content.ends_with(']')) {
            break;
        }
        start -= line.len();
    }
    start
}

fn without_line_end(text: &str) -> &str {
    text.strip_prefix("\r\n").or(text.strip_prefix('\n')).unwrap_or(text)
}
