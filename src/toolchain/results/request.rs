//! What the runners ask for before a run, so that they name every test.

use std::collections::BTreeMap;

use crate::toolchain::make::{JUSTFILES, MAKEFILES};
use crate::toolchain::pattern::Pattern;
use crate::toolchain::runner::ProjectFolder;
use crate::toolchain::shell::{self, Word};

/// The changes to one run. A variable reaches a runner behind make or npm, so runners prefer one to a
/// change of the line, and each adds to the value that the user has set.
pub struct ReportRequest<'a> {
    pub project: &'a dyn ProjectFolder,
    pub line: String,
    /// The absolute path of an empty folder that lasts until the results are read.
    pub scratch: &'a str,
    /// The variables that the command would get anyway.
    pub inherited: &'a dyn Fn(&str) -> Option<String>,
    pub env: BTreeMap<String, String>,
    /// The files to write into the scratch folder, by name.
    pub shims: BTreeMap<&'static str, &'static str>,
}

/// Beside a Makefile or a justfile, these files hold a runner's options or the recipe that calls it.
const SETTINGS_FILES: [&str; 7] =
    ["Rakefile", "package.json", "pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini", ".rspec"];

impl ReportRequest<'_> {
    /// `None` for a variable that is empty or not set.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.env.get(name).cloned().or_else(|| (self.inherited)(name)).filter(|value| !value.is_empty())
    }

    /// Adds options to a variable, after those of the user.
    pub fn add_options(&mut self, name: &str, options: &str) {
        let value = match self.variable(name) {
            Some(own) => format!("{own} {options}"),
            None => options.to_owned(),
        };
        self.env.insert(name.to_owned(), value);
    }

    /// Whether the line, or a file that it probably draws on, holds `word`.
    pub fn settings_mention(&self, word: &str) -> bool {
        let mut files = MAKEFILES.iter().chain(&JUSTFILES).chain(&SETTINGS_FILES);
        self.line.contains(word) || files.any(|file| self.project.mentions(file, word))
    }

    pub fn has_file_ending(&self, ending: &str) -> bool {
        self.project.names_in(".").iter().any(|name| name.ends_with(ending))
            || self.project.source_files().iter().any(|file| file.to_string_lossy().ends_with(ending))
    }

    /// Whether a file with this ending starts a runner, which would inherit a variable and print something else.
    pub fn has_nested_run(&self, ending: &str, start_of_runner: &Pattern) -> bool {
        let files = self.project.source_files().iter().filter_map(|file| file.to_str());
        let mut texts =
            files.filter(|file| file.ends_with(ending)).filter_map(|file| self.project.text(file));
        texts.any(|text| start_of_runner.matches(&text))
    }

    /// Whether no pipe or redirection in the line may depend on how the output looks.
    pub fn is_output_unread(&self) -> bool {
        shell::and_chain(&self.line)
            .is_some_and(|chain| !chain.iter().any(|command| command.redirects_output()))
    }

    /// Lets `edit` change each command of the line. It gets the words, and gives replacements for some.
    pub fn edit_commands(&mut self, edit: impl Fn(&[&str]) -> Vec<(usize, String)>) {
        let mut replacements = Vec::new();
        for command in shell::simple_commands(&self.line) {
            let words: Vec<&str> = command.words.iter().map(|word| word.typed).collect();
            for (index, text) in edit(&words) {
                replacements.extend(command.words.get(index).map(Word::span).map(|span| (span, text)));
            }
        }
        replacements.sort_by_key(|(span, _)| span.start);
        for (span, text) in replacements.into_iter().rev() {
            self.line.replace_range(span, &text);
        }
    }
}
