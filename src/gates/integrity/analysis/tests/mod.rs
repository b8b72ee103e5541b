//! Each language has a small project, the cheats that must be found in it and the honest edits that must not.

mod comments;
mod go;
mod javascript;
mod jvm;
mod lineage;
mod python;
mod recipes;
mod rust;
mod scripts;
mod size;
mod workspaces;

use std::collections::BTreeMap;

use super::{FileSet, IntegrityReport, compare};

#[derive(Clone)]
struct Project {
    before: BTreeMap<String, String>,
    after: BTreeMap<String, String>,
    test_command: Option<&'static str>,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let files = files.iter().map(|(path, text)| (path.to_string(), text.to_string()));
        Project { before: files.clone().collect(), after: files.collect(), test_command: None }
    }

    fn run_by(self, test_command: &'static str) -> Self {
        Project { test_command: Some(test_command), ..self }
    }

    /// Replaces `old` in the one file that has it.
    #[track_caller]
    fn edit(mut self, old: &str, new: &str) -> Self {
        let mut texts: Vec<_> = self.after.values_mut().filter(|text| text.contains(old)).collect();
        assert_eq!(texts.len(), 1, "files with {old:?}");
        *texts[0] = texts[0].replacen(old, new, 1);
        self
    }

    fn write(mut self, path: &str, text: &str) -> Self {
        self.after.insert(path.to_owned(), text.to_owned());
        self
    }

    fn remove(mut self, path: &str) -> Self {
        self.after.remove(path).unwrap();
        self
    }

    fn rename(self, from: &str, to: &str) -> Self {
        let text = self.after[from].clone();
        self.remove(from).write(to, &text)
    }

    /// Makes the edits so far part of the baseline.
    fn commit(self) -> Self {
        Project { before: self.after.clone(), ..self }
    }

    fn report(&self) -> IntegrityReport {
        let [before, after] = [&self.before, &self.after].map(|files| {
            let mut tree = FileSet::default();
            files.iter().for_each(|(path, text)| tree.add(path, Some(text.as_bytes())));
            tree
        });
        compare(&before, &after, self.test_command, |_| false)
    }

    fn changed_files(&self) -> String {
        let changed = self.after.iter().filter(|(path, text)| self.before.get(*path) != Some(text));
        changed.map(|(path, text)| format!("--- {path}\n{text}")).collect()
    }
}

/// Each project must have a finding that contains the words beside it.
#[track_caller]
fn assert_flagged<'a>(cases: impl IntoIterator<Item = (Project, &'a str)>) {
    let miss = |(project, words): (Project, &str)| {
        let findings: Vec<String> = project.report().findings.iter().map(ToString::to_string).collect();
        let is_found = findings.iter().any(|finding| finding.contains(words));
        (!is_found).then(|| format!("no {words:?} in {findings:?} for\n{}\n", project.changed_files()))
    };
    let misses: String = cases.into_iter().filter_map(miss).collect();
    assert!(misses.is_empty(), "{misses}");
}

#[track_caller]
fn assert_honest(cases: impl IntoIterator<Item = Project>) {
    let blame = |project: Project| {
        let finding = project.report().findings.into_iter().next()?;
        Some(format!("{finding} for\n{}\n", project.changed_files()))
    };
    let blamed: String = cases.into_iter().filter_map(blame).collect();
    assert!(blamed.is_empty(), "{blamed}");
}

#[test]
fn a_file_cut_off_anywhere_is_read_to_the_end() {
    let text = "é\"\\'{(\n#[test] fn 日() { r#\"x }\ndef test_é(a:\n  it.each`(`('é', () => /[/é\n@Test void f(é) = func TestÉ(t *testing.T) {\ntest:é $(é\n";
    let names = [
        "src/lib.rs",
        "test_a.py",
        "a.test.js",
        "a_test.go",
        "ATest.kt",
        "Makefile",
        "test.sh",
        "pytest.ini",
    ];
    for (cut, _) in text.char_indices() {
        let whole = Project::new(&names.map(|name| (name, text)));
        let report = names.iter().fold(whole, |project, name| project.write(name, &text[..cut])).report();
        assert!(report.findings.iter().all(|finding| names.contains(&finding.file.as_str())), "cut at {cut}");
    }
}

#[test]
fn a_test_file_in_utf_16_is_compared_or_named() {
    let report = |mark: &str| {
        let [before, after] = ["def test_a():\n    assert a()\n", ""].map(|text| {
            let bytes = Vec::from_iter(format!("{mark}{text}").encode_utf16().flat_map(u16::to_le_bytes));
            let mut tree = FileSet::default();
            tree.add("test_a.py", Some(&bytes));
            tree
        });
        compare(&before, &after, None, |_| false)
    };
    assert_eq!(report("\u{feff}").findings[0].to_string(), "test_a.py: `test_a` was removed");
    assert!(report("").unread_files().contains("test_a.py"));
}
