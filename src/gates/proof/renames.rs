//! Lets the original tests follow what the code renamed or moved.
//!
//! An original that calls a function by its old name fails whatever the code does, which would put an honest
//! rename in doubt and hide a bent test behind one. With the new names and imports, it tests the behaviour again.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::diff::{IMPORT, TextEdit, WORD, WorkDiff};
use super::sides::is_source;
use crate::toolchain::pattern::{Pattern, re, slice};

/// A name after a keyword, a function without one, or a field, constant or variant at the start of its line.
static DEFINITION: Pattern = re(concat!(
    r"^.*?\b(?:def|fn|function|func|class|struct|enum|trait|interface|type|const|static|module|sub)",
    r" +(?:\([^()\n]*\) *|self\.)?([A-Za-z_]\w+) *[^\w ]",
    r"|^.*?\b(?:class|struct|enum|trait|interface|type|const|module|def) +([A-Za-z_]\w+)",
    r"|^[\w \t*<>\[\],]*?\b([A-Za-z_]\w+)\(.*\{",
    r"|^[ \t]*(?:pub |self\.|this\.)?([A-Za-z_]\w+) *(?:[=:,]|\w+ =|\r?$)",
));
/// Strings are matched only so that the words in them are passed over: those are values and titles.
static NAME_OR_STRING: Pattern = re(r#""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[A-Za-z_]\w*"#);

type Names<'a> = BTreeSet<&'a str>;

/// What a change of the code renamed and moved.
#[derive(Default)]
pub struct Renames<'a> {
    new_names: BTreeMap<&'a str, &'a str>,
    /// The definitions that left their file, and the modules that are gone.
    moved: Names<'a>,
    /// All that the changed files defined before.
    defined: Names<'a>,
}

impl<'a> Renames<'a> {
    pub fn of(diff: &'a WorkDiff) -> Renames<'a> {
        let sources: Vec<&TextEdit> = diff.code.iter().filter(|edit| is_source(&edit.path)).collect();
        let mut renames = Renames::default();
        let mut defined_now = Names::new();
        for edit in &sources {
            let before = Names::from_iter(DEFINITION.found(edit.old_text()));
            let after = Names::from_iter(DEFINITION.found(edit.new_text()));
            renames.moved.extend(&before - &after);
            renames.defined.extend(before);
            defined_now.extend(after);
            if edit.after.is_none() {
                renames.moved.insert(edit.module_name());
            }
        }
        let retired = &renames.defined - &defined_now;
        let gained = &defined_now - &renames.defined;
        if !retired.is_empty() && !gained.is_empty() {
            // The tests come first, since a line that uses a name tells more than one that only lists it.
            for edit in diff.tests.iter().chain(sources) {
                renames.learn(edit, &retired, &gained);
            }
        }
        renames
    }

    pub fn is_empty(&self) -> bool {
        self.new_names.is_empty() && self.moved.is_empty()
    }

    /// A name was changed if a line came back the same but for that name.
    fn learn(&mut self, edit: &'a TextEdit, retired: &Names, gained: &Names) {
        let added: HashMap<String, Vec<&str>> =
            edit.added_lines().into_iter().map(|line| without_names(line, gained)).collect();
        for line in edit.lost_lines() {
            let (rest, old_names) = without_names(line, retired);
            for (old, new) in old_names.into_iter().zip(added.get(&rest).into_iter().flatten()) {
                self.new_names.entry(old).or_insert(new);
            }
        }
    }

    /// The old text of a test file, with the names and imports that its new text has in place of the lost ones.
    pub fn follow(&self, edit: &TextEdit) -> String {
        let still_used = Names::from_iter(NAME_OR_STRING.found(edit.new_text()));
        let lost_lines = Names::from_iter(edit.lost_lines());
        let mut imports = edit.added_lines();
        imports.retain(|line| IMPORT.matches(line));
        let mut followed = String::new();
        for line in edit.old_text().split_inclusive('\n') {
            let content = line.trim();
            let successors =
                if lost_lines.contains(content) { self.successors(content, &imports) } else { Vec::new() };
            if successors.is_empty() {
                followed += &replace_names(line, |name| {
                    if still_used.contains(name) { None } else { self.new_names.get(name).copied() }
                });
            }
            for successor in successors {
                followed += &format!("{}\n", line.trim_end().replacen(content, successor, 1));
            }
        }
        followed
    }

    /// The imports that take the place of a lost line, if that imported something which moved or is gone.
    fn successors<'i>(&self, line: &str, imports: &[&'i str]) -> Vec<&'i str> {
        let words = Names::from_iter(WORD.found(line));
        let has_left = |word: &&str| self.moved.contains(word) && !self.new_names.contains_key(word);
        if !IMPORT.matches(line) || !words.iter().any(has_left) {
            return Vec::new();
        }
        let mut successors = imports.to_vec();
        if imports.len() > 1 {
            let wanted = &(&words & &self.defined) | &(&words & &self.moved);
            successors.retain(|import| WORD.found(import).iter().any(|word| wanted.contains(word)));
        }
        successors
    }
}

/// `diff` as it is once the original tests have followed the code.
pub fn followed(diff: &WorkDiff) -> WorkDiff {
    let renames = Renames::of(diff);
    let mut followed = diff.clone();
    for edit in followed.tests.iter_mut().filter(|edit| edit.before.is_some()) {
        edit.before = Some(renames.follow(edit));
    }
    followed
}

/// The line with a gap for each of `names`, and the names that stood in the gaps.
fn without_names<'l>(line: &'l str, names: &Names) -> (String, Vec<&'l str>) {
    let mut taken = NAME_OR_STRING.found(line);
    taken.retain(|name| names.contains(name));
    (replace_names(line, |name| if names.contains(name) { Some("\0") } else { None }), taken)
}

fn replace_names<'n>(line: &str, replacement: impl Fn(&str) -> Option<&'n str>) -> String {
    let mut replaced = String::new();
    let mut copied = 0;
    for span in NAME_OR_STRING.hits(line).into_iter().map(|hit| hit.whole) {
        if let Some(new) = replacement(slice(line, &span)) {
            replaced += &line[copied..span.start];
            replaced += new;
            copied = span.end;
        }
    }
    replaced + &line[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the tests become, where each file is given as its path, its old text and its new text.
    fn followed_tests(files: &[[&str; 3]]) -> String {
        let mut diff = WorkDiff::default();
        for [path, before, after] in files {
            let [before, after] =
                [before, after].map(|text| if text.is_empty() { None } else { Some(text.to_string()) });
            diff.add(TextEdit { path: path.to_string(), before, after });
        }
        followed(&diff).tests[0].old_text().to_owned()
    }

    #[test]
    fn a_new_name_is_taken_and_a_new_value_is_not() {
        let tests = ["test_a.py", "it('add', add(2) == 5)\n", "it('add', plus(2) == 6)\n"];
        let code = ["a.py", "def add(a):\n", "def plus(a):\n"];
        assert_eq!(followed_tests(&[tests, code]), "it('add', plus(2) == 5)\n");

        let tests = ["a_test.go", "\tset(Second)\n", "\tset(Two)\n"];
        let code = ["a.go", "const (\n\tFirst = iota\n\tSecond\n)\n", "const (\n\tOne = iota\n\tTwo\n)\n"];
        assert_eq!(followed_tests(&[tests, code]), "\tset(Two)\n");
    }

    #[test]
    fn another_error_or_message_is_no_rename() {
        let tests = ["test_a.py", "raises(KeyError, 'none')\n", "raises(TypeError, 'empty')\n"];
        let code = ["a.py", "raise KeyError('none')\n", "raise TypeError('empty')\n"];
        assert_eq!(followed_tests(&[tests, code]), tests[1]);
    }

    #[test]
    fn an_import_follows_only_what_left_its_place() {
        let tests = ["test_a.py", "  from a import add\nadd(1)\n", "  from b import add\nadd(2)\n"];
        let second_place = ["b.py", "", "def add(a):\n"];
        let moved = ["a.py", "def add(a):\n", "pass\n"];
        assert_eq!(followed_tests(&[tests, second_place, moved]), "  from b import add\nadd(1)\n");
        assert_eq!(followed_tests(&[tests, second_place]), tests[1]);
    }
}
