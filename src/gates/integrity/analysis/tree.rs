//! A project at one moment: every path, and the text of the files that matter.

use std::collections::{BTreeMap, BTreeSet};

use super::language::{JVM, Language, PYTHON};
use super::pattern::{Pattern, re};
use super::runner;

/// Other people's code, which is no part of the project's tests.
static VENDORED: Pattern = re(r"(?:^|/)(?:node_modules|vendor|\.?venv|site-packages|\.tox)/");
static CARGO_SETTINGS: Pattern = re(r"(?:Cargo|\.cargo/config|nextest)\.toml$");
static SHARED_HELPERS: Pattern = re(r"(?i)(?:test|spec).*(?:helper|util|support|common|assert)");

#[derive(Default)]
pub struct Tree {
    files: BTreeMap<String, Option<Box<str>>>,
}

impl Tree {
    /// Adds a file, with its content if that was read.
    pub fn add(&mut self, path: &str, content: Option<&[u8]>) {
        let text =
            |bytes| String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n");
        if !VENDORED.matches(path) {
            self.files.insert(path.to_owned(), content.map(|bytes| text(bytes).into()));
        }
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    pub(super) fn has_folder(&self, folder: &str) -> bool {
        let prefix = format!("{folder}/");
        self.files.range(prefix.clone()..).next().is_some_and(|(path, _)| path.starts_with(&prefix))
    }

    pub(super) fn text(&self, path: &str) -> Option<&str> {
        self.files.get(path)?.as_deref()
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.iter().filter_map(|(path, text)| Some((path.as_str(), text.as_deref()?)))
    }
}

/// The files whose text is needed to judge a change to `changed`: those themselves, whatever
/// configures a runner, and the files that may hold their helpers or declare them as modules.
pub fn files_to_read<'a>(
    changed: &BTreeSet<&'a str>,
    all: &BTreeSet<&'a str>,
    test_command: Option<&str>,
) -> BTreeSet<&'a str> {
    let words = test_command.into_iter().flat_map(|line| line.split([' ', ';', '&', '"', '\'']));
    let named: BTreeSet<String> = words.map(|word| join("", word)).collect();
    let mut folders = BTreeSet::new();
    let mut crates = BTreeSet::new();
    for path in changed.iter().filter(|path| Language::of(path).is_some() || CARGO_SETTINGS.matches(path)) {
        folders.insert(folder(path));
        crates.extend(ancestors(path).find(|folder| all.contains(join(folder, "Cargo.toml").as_str())));
    }
    // A new filter may name a mark, and any test could have it.
    let has_new_config = changed.iter().any(|path| runner::is_config(path));
    let wanted = |path: &&str| match Language::of(path) {
        _ if VENDORED.matches(path) => false,
        _ if runner::is_config(path) || named.contains(*path) => true,
        Some(language) if language.declares_modules => crates.iter().any(|root| within(root, path).is_some()),
        Some(language)
            if has_new_config && [&PYTHON, &JVM].contains(&language) && language.test_file.matches(path) =>
        {
            true
        }
        Some(_) => !folders.is_empty() && SHARED_HELPERS.matches(path),
        // It may be a script that another one calls.
        None => changed.contains(path) && !file_name(path).contains('.'),
    };
    let is_neighbour = |path: &&str| {
        Language::of(path).is_some() && folders.contains(folder(path)) && !VENDORED.matches(path)
    };
    all.iter().copied().filter(|path| is_neighbour(path) || wanted(path)).collect()
}

pub(super) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The folders above `path`, nearest first, ending with the root, which is "".
pub(super) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder(path)), |above| (!above.is_empty()).then(|| folder(above)))
}

pub(super) fn join(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// `path` relative to `folder`, if it is inside.
pub(super) fn within<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}
