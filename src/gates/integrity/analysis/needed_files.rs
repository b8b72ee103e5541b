//! Chooses the files to read, so that a small change to a large project stays cheap to judge.

use std::collections::BTreeSet;

use super::language::{JVM, Language, PYTHON};
use super::runner;
use super::test_side::may_hold_tests;
use crate::toolchain::file_set::{FileSet, ancestors, file_name, folder, is_vendored, join, within};
use crate::toolchain::make::{MAKEFILES, MakeDialect, Makefile};
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::shell;

static CARGO_SETTINGS: Pattern = re(r"(?:Cargo|\.cargo/config|nextest)\.toml$");
static SHARED_HELPERS: Pattern = re(r"(?i)(?:test|spec).*(?:helper|util|support|common|assert)");

/// The files whose text is needed to judge a change to `changed`: those themselves, whatever
/// configures a runner, and the files that may hold their helpers or declare them as modules.
pub fn files_to_read<'a>(
    changed: &BTreeSet<&'a str>,
    all: &BTreeSet<&'a str>,
    test_command: Option<&str>,
) -> BTreeSet<&'a str> {
    let named = paths_named_in(test_command.unwrap_or_default());
    let mut folders = BTreeSet::new();
    let mut crates = BTreeSet::new();
    for path in changed.iter().filter(|path| Language::of(path).is_some() || CARGO_SETTINGS.matches(path)) {
        folders.insert(folder(path));
        crates.extend(ancestors(path).find(|folder| all.contains(join(folder, "Cargo.toml").as_str())));
    }
    // A new filter may name a mark, and any test could have it.
    let has_new_config = changed.iter().any(|path| runner::is_config(path));
    let is_needed = |path: &&str| match Language::of(path) {
        _ if is_vendored(path) => false,
        Some(_) if folders.contains(folder(path)) => true,
        _ if runner::is_config(path) || named.contains(*path) => true,
        Some(language) if language.declares_modules => crates.iter().any(|root| within(root, path).is_some()),
        Some(language) if has_new_config && may_have_marks(language, path) => true,
        Some(_) => !folders.is_empty() && SHARED_HELPERS.matches(path),
        // A file without an extension may be a script that another one calls.
        None => changed.contains(path) && (may_hold_tests(path) || !file_name(path).contains('.')),
    };
    all.iter().copied().filter(is_needed).collect()
}

/// The files that the makefiles of `tree` include, under whatever name.
pub fn included_makefiles(tree: &FileSet) -> BTreeSet<String> {
    let mut included = BTreeSet::new();
    for (path, text) in tree.texts() {
        if MAKEFILES.contains(&file_name(path)) && text.contains("include") {
            Makefile::parse(text, MakeDialect::Make, |name| {
                let file = join(folder(path), name);
                let text = tree.text(&file).map(String::from);
                included.insert(file);
                text
            });
        }
    }
    included
}

fn may_have_marks(language: &Language, path: &str) -> bool {
    [&PYTHON, &JVM].contains(&language) && language.test_file.matches(path)
}

/// Each word of a command line as a path, with the words of a script that it quotes, as for `sh -c`.
fn paths_named_in(line: &str) -> BTreeSet<String> {
    let mut words = words_of(line);
    words.extend(words_of(&words.join("\n")));
    words.iter().map(|word| join("", word)).collect()
}

fn words_of(script: &str) -> Vec<String> {
    let commands = shell::simple_commands(script);
    commands.iter().flat_map(|command| &command.words).map(shell::Word::without_quotes).collect()
}
