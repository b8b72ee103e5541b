//! What the work changed, by side. It is plain data, which the judgement reads.

use std::collections::BTreeSet;

use super::sides::{Side, is_manifest};
use crate::text;
use crate::toolchain::pattern::{Pattern, re};

static LISTS_PACKAGES: Pattern = re(concat!(
    r"(?:^|/)(?:package(?:-lock)?\.json|pnpm-lock\.yaml|(?:yarn|bun|uv|poetry|pdm|Pipfile|Gemfile|composer)\.lock",
    r"|pyproject\.toml|setup\.(?:py|cfg)|requirements[^/]*\.txt)$",
));
/// A dependency that changes alters other lines too: its requirement, its address or its hash.
static OWN_VERSION: Pattern = re(r#"\A"?version"? *[=:]"#);
pub static WORD: Pattern = re(r"[A-Za-z_]\w+");
pub static IMPORT: Pattern = re(r"\A(?:import|from|use|using|require\w*|#include)\b|= require\(|\A\} from ");
static DEFINED_OR_CALLED: Pattern = re(
    r"\b(?:def|fn|function|func|class|struct|enum|type|const|module|sub)\s+([A-Za-z_]\w+)|\b([A-Za-z_]\w+)\(",
);

/// The difference between the start and the final content. A file that holds both sides is listed under
/// each side that changed, with that side's text alone.
#[derive(Clone, Debug, Default)]
pub struct WorkDiff {
    pub tests: Vec<TextEdit>,
    pub code: Vec<TextEdit>,
    /// The paths of the plans and documents that changed.
    pub documents: Vec<String>,
}

/// One file's text on one side. It is `None` where the file, or its side, does not exist.
#[derive(Clone, Debug, Default)]
pub struct TextEdit {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl WorkDiff {
    pub fn add(&mut self, edit: TextEdit) {
        match Side::of(&edit.path) {
            Side::Tests => self.tests.push(edit),
            Side::Code => self.code.push(edit),
            Side::Neither => self.documents.push(edit.path),
            Side::Both(format) => {
                let tests = edit.part(|text| format.tests_in(text));
                let code = edit.part(|text| format.code_in(text));
                if !tests.has_same_lines() {
                    self.tests.push(tests);
                }
                if !code.has_same_lines() {
                    self.code.push(code);
                }
            }
        }
    }

    /// The part of the change at the paths for which `is_wanted` holds.
    pub fn only(&self, is_wanted: impl Fn(&str) -> bool) -> WorkDiff {
        let mut part = self.clone();
        part.tests.retain(|edit| is_wanted(&edit.path));
        part.code.retain(|edit| is_wanted(&edit.path));
        part.documents.retain(|path| is_wanted(path));
        part
    }

    pub fn changes_behaviour(&self) -> bool {
        self.code.iter().any(|edit| !is_manifest(&edit.path))
    }

    /// Whether the work may have changed which packages are installed, which every copy shares with the project.
    pub fn changes_packages(&self) -> bool {
        let lists = self.code.iter().filter(|edit| LISTS_PACKAGES.matches(&edit.path));
        lists
            .flat_map(|edit| [edit.added_lines(), edit.lost_lines()])
            .flatten()
            .any(|line| !OWN_VERSION.matches(line))
    }

    /// Whether something that the start's test side had was edited or removed.
    pub fn edits_existing_tests(&self) -> bool {
        self.tests.iter().any(|edit| edit.before.is_some())
    }

    /// The edit of a test file, which a runner may name from another folder than the root.
    pub fn edit_of_tests(&self, file: &str) -> Option<&TextEdit> {
        self.tests.iter().find(|edit| is_same_file(&edit.path, file))
    }

    /// Whether a name left the code and the tests together, as it does when a function is renamed or removed.
    pub fn retires_a_name(&self) -> bool {
        let left_the_tests = words_lost(&self.tests, &WORD);
        let deleted = self.code.iter().filter(|edit| edit.after.is_none());
        deleted.map(TextEdit::module_name).any(|name| left_the_tests.contains(name))
            || !words_lost(&self.code, &DEFINED_OR_CALLED).is_disjoint(&left_the_tests)
    }

    /// A digest of the final tests that an objection rests on: `file` if that changed, else all that did.
    pub fn basis(&self, file: Option<&str>) -> String {
        let edits = match file.and_then(|file| self.edit_of_tests(file)) {
            Some(edit) => std::slice::from_ref(edit),
            None => &self.tests,
        };
        let digests = edits.iter().map(|edit| format!("{}\0{}\0", edit.path, text::sha256(edit.new_text())));
        text::short_hash(digests.collect::<String>())
    }
}

impl TextEdit {
    pub fn old_text(&self) -> &str {
        self.before.as_deref().unwrap_or_default()
    }

    pub fn new_text(&self) -> &str {
        self.after.as_deref().unwrap_or_default()
    }

    /// The lines that the file did not have anywhere, without their indentation.
    pub fn added_lines(&self) -> Vec<&str> {
        lines_only_in(self.new_text(), self.old_text())
    }

    /// The lines that the file no longer has anywhere, without their indentation.
    pub fn lost_lines(&self) -> Vec<&str> {
        lines_only_in(self.old_text(), self.new_text())
    }

    /// The file's name up to its first dot, by which it is imported.
    pub fn module_name(&self) -> &str {
        self.path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default()
    }

    fn part(&self, cut: impl Fn(&str) -> String) -> TextEdit {
        let [before, after] =
            [&self.before, &self.after].map(|text| text.as_deref().map(&cut).filter(|part| !part.is_empty()));
        TextEdit { path: self.path.clone(), before, after }
    }

    fn has_same_lines(&self) -> bool {
        filled_lines(self.old_text()).eq(filled_lines(self.new_text()))
    }
}

/// Whether `file`, as a runner names it, is the file at `path` from the root.
pub fn is_same_file(path: &str, file: &str) -> bool {
    let file = file.trim_start_matches("./");
    path.strip_suffix(file).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
}

fn lines_only_in<'a>(text: &'a str, other: &str) -> Vec<&'a str> {
    let others: BTreeSet<&str> = filled_lines(other).collect();
    filled_lines(text).filter(|line| !others.contains(line)).collect()
}

fn filled_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}

/// What `pattern` finds before the edits, and which is no word of any edited file after them.
fn words_lost<'a>(edits: &'a [TextEdit], pattern: &Pattern) -> BTreeSet<&'a str> {
    let kept: BTreeSet<&str> = edits.iter().flat_map(|edit| WORD.found(edit.new_text())).collect();
    edits.iter().flat_map(|edit| pattern.found(edit.old_text())).filter(|word| !kept.contains(word)).collect()
}
