//! Finds a test in the text of any language, by the name that its runner gives it, and the lines
//! that the code gained.

use std::collections::BTreeSet;

use memchr::memmem;

use crate::gates::proof::diff::{TextEdit, is_same_file};
use crate::text;
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::results::TestCase;

static COMMENT: Pattern = re(r"\A(?:#[^\[d]|//|/?\*|--|>>>)");

/// The lines that a file of code gained, its comments and docstrings apart.
pub struct AddedCode<'a> {
    pub edit: &'a TextEdit,
    pub lines: Vec<&'a str>,
    old_lines: BTreeSet<&'a str>,
}

impl AddedCode<'_> {
    pub fn of(edit: &TextEdit) -> AddedCode<'_> {
        let old_lines = BTreeSet::from_iter(code_lines(edit.old_text()));
        let mut lines = code_lines(edit.new_text());
        lines.retain(|line| !old_lines.contains(line));
        AddedCode { edit, lines, old_lines }
    }

    pub fn is_new(&self, literal: &str) -> bool {
        !self.old_lines.iter().any(|line| mentions(line, literal).next().is_some())
    }

    pub fn place(&self, what: &str) -> String {
        format!("`{}` in {}", text::one_line(what, 80), self.edit.path)
    }
}

pub fn code_lines(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut is_in_long_string = false;
    for line in text.lines().map(str::trim) {
        let is_docstring = is_in_long_string || line.trim_start_matches('r').starts_with("\"\"\"");
        if !is_docstring && !COMMENT.matches(line) {
            lines.push(line);
        }
        is_in_long_string ^= line.matches("\"\"\"").count() % 2 == 1;
    }
    lines
}

/// Where `name` stands in `text` as a whole name, and not as the start of a longer title.
pub fn mentions<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = usize> + 'a {
    memmem::find_iter(text.as_bytes(), name).filter(move |at| {
        let (before, after) = (&text.as_bytes()[..*at], &text.as_bytes()[at + name.len()..]);
        !name.is_empty()
            && !before.last().is_some_and(is_in_word)
            && !after.strip_prefix(b" ").unwrap_or(after).first().is_some_and(is_in_word)
    })
}

/// Whether the source's `name` is that of this test, or of the test that it is a case of.
pub fn is_named(test: &TestCase, name: &str) -> bool {
    test.name == name || mentions(&test.id, name).next().is_some()
}

/// Whether this is the test that the source of `path` calls `name`, or a case of it.
pub fn is_about(test: &TestCase, path: &str, name: &str) -> bool {
    // A Rust runner may know only the root of the crate, and Go's has no spaces in its names.
    test.file.as_deref().is_none_or(|file| file.ends_with(".rs") || is_same_file(path, file))
        && (is_named(test, name) || path.ends_with(".go") && is_named(test, &name.replace(' ', "_")))
}

/// The id without its parameters, which the cases of one test share.
pub fn family(test: &TestCase) -> &str {
    test.id.rfind(&test.name).map_or(&test.id, |at| &test.id[..at + test.name.len()])
}

/// The line that names the test and those indented below it. A test on one line is that line.
pub fn body<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let at = mentions(text, name).next()?;
    let mut start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    let depth = indentation(&text[start..]);
    let mut lines = text[start..].split_inclusive('\n');
    let mut end = start + lines.next()?.len();
    for line in lines {
        if indentation(line) <= depth && !["", "{"].contains(&line.trim()) {
            break;
        }
        end += line.len();
    }
    // The cases of a table may stand in a decorator above.
    for line in text[..start].split_inclusive('\n').rev() {
        if !line.trim_start().starts_with(['@', '#']) {
            break;
        }
        start -= line.len();
    }
    Some(&text[start..end])
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}
