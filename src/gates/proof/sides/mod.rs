//! Splits a project into its test side and its code, so that one tree's tests can meet another's code.
//!
//! Most files belong to one side by their path. A Rust file with a test module, a manifest or a Makefile
//! holds both, and is split into pieces by the reader for its format. Everything here is pure.

mod makefile;
mod package_json;
mod rust;
mod sections;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::gates::integrity::analysis::is_test_side;
use crate::toolchain::pattern::{Pattern, re};

static DOCUMENT: Pattern = re(concat!(
    r"(?i)\.(?:md|mdx|markdown|rst|adoc)$|^docs?/|(?:^|/)(?:readme|licen[cs]e|changelog|changes|authors|news)(?:\.txt)?$",
    r"|^\.(?:github|gitlab|circleci|claude|codex|ralph)/|(?:^|/)\.git[a-z]+$|^\.?ralph[\w.-]*\.(?:toml|json|log)$",
));
/// Python loads these before any test, or in the runner's place.
static RUNNER_STAND_IN: Pattern = re(r"(?:^|/)(?:site|user)customize\.py$|^(?:pytest|unittest)\.py$");
static MANIFEST: Pattern = re(concat!(
    r"(?:^|/)(?:package(?:-lock)?\.json|(?:GNUm|M|m)akefile|Gemfile|Rakefile|[Jj]ustfile|go\.(?:mod|sum|work)|pom\.xml",
    r"|composer\.json|setup\.py|requirements[^/]*\.txt|tsconfig[^/]*\.json|pnpm-[^/]*|CMakeLists\.txt|\.[^/]+)$",
    r"|\.(?:toml|lock|cfg|ini|gradle|gradle\.kts|gemspec|csproj)$",
));
static SOURCE: Pattern =
    re(r"\.(?:py|[cm]?[jt]sx?|rs|go|rb|php|java|kt|scala|cs|swift|exs?|c|cc|cpp|h|hpp|sh|bash|pl|pm|lua)$");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Tests, fixtures, snapshots, helpers and the runner's config.
    Tests,
    Code,
    Both(MixedFormat),
    /// Plans and documents. In a mixed tree they stay with the code, which they may be examples of.
    Neither,
}

/// A kind of file that can hold code and tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MixedFormat {
    Rust,
    Makefile,
    PackageJson,
    /// TOML and INI files, whose sections are of one side each.
    Sections,
}

/// A part of a mixed file that is on the test side.
struct TestPiece {
    /// The name tells which piece of another version of the file takes this one's place.
    name: String,
    span: Range<usize>,
}

impl Side {
    pub fn of(path: &str) -> Side {
        if is_test_side(path) || RUNNER_STAND_IN.matches(path) {
            return Side::Tests;
        }
        if DOCUMENT.matches(path) {
            return Side::Neither;
        }
        match path.rsplit('/').next().unwrap_or(path) {
            "Makefile" | "makefile" | "GNUmakefile" => Side::Both(MixedFormat::Makefile),
            "package.json" => Side::Both(MixedFormat::PackageJson),
            "pyproject.toml" | "setup.cfg" | "Cargo.toml" => Side::Both(MixedFormat::Sections),
            name if name.ends_with(".rs") => Side::Both(MixedFormat::Rust),
            _ => Side::Code,
        }
    }
}

/// Whether the file says how the project is built or tested, and holds none of its behaviour.
pub fn is_manifest(path: &str) -> bool {
    MANIFEST.matches(path)
}

/// Whether the file is a program's text, so that whatever loads it fails if it is broken.
pub fn is_source(path: &str) -> bool {
    SOURCE.matches(path) && !is_manifest(path)
}

impl MixedFormat {
    /// The test side of a file, which is empty if it has none.
    pub fn tests_in(self, text: &str) -> String {
        if self == MixedFormat::PackageJson {
            return package_json::tests_in(text);
        }
        self.pieces(text).iter().map(|piece| &text[piece.span.clone()]).collect()
    }

    pub fn code_in(self, text: &str) -> String {
        self.mix(text, "")
    }

    /// The file with the code of one version and the tests of another.
    pub fn mix(self, code_from: &str, tests_from: &str) -> String {
        if self == MixedFormat::PackageJson {
            return package_json::mix(code_from, tests_from);
        }
        let mut incoming = self.pieces(tests_from);
        let mut mixed = String::new();
        let mut copied = 0;
        for piece in self.pieces(code_from) {
            mixed += &code_from[copied..piece.span.start];
            copied = piece.span.end;
            if let Some(index) = incoming.iter().position(|other| other.name == piece.name) {
                push_lines(&mut mixed, &tests_from[incoming.remove(index).span]);
            }
        }
        mixed += &code_from[copied..];
        for piece in incoming {
            push_lines(&mut mixed, &tests_from[piece.span]);
        }
        mixed
    }

    /// The pieces are in order and do not overlap.
    fn pieces(self, text: &str) -> Vec<TestPiece> {
        match self {
            MixedFormat::Rust => rust::pieces(text),
            MixedFormat::Makefile => makefile::pieces(text),
            MixedFormat::Sections => sections::pieces(text),
            MixedFormat::PackageJson => Vec::new(),
        }
    }
}

fn push_lines(text: &mut String, lines: &str) {
    for part in [lines, ""] {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text.push_str(part);
    }
}

/// Each line with its ending, and the span that it takes.
fn lines_of(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.split_inclusive('\n').scan(0, |start, line| {
        let span = *start..*start + line.len();
        *start = span.end;
        Some((span, line))
    })
}
