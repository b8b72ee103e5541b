//! A project at one moment: every path, and the text of the files that matter.

use std::collections::BTreeMap;

use crate::toolchain::pattern::{Pattern, re};

/// Other people's code, which is no part of the project's tests.
static VENDORED: Pattern = re(r"(?:^|/)(?:node_modules|vendor|\.?venv|site-packages|\.tox)/");

/// The files of a project at one moment. A file that was not read has a path and no text.
#[derive(Default)]
pub struct FileSet {
    files: BTreeMap<String, Option<Box<str>>>,
}

impl FileSet {
    /// Adds a file, with its content if that was read.
    pub fn add(&mut self, path: &str, content: Option<&[u8]>) {
        if !is_vendored(path) {
            self.files.insert(path.to_owned(), content.map(decoded));
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    pub fn has_folder(&self, folder: &str) -> bool {
        let prefix = format!("{folder}/");
        self.files.range(prefix.clone()..).next().is_some_and(|(path, _)| path.starts_with(&prefix))
    }

    /// Whether `path` is a file or a folder.
    pub fn has_path(&self, path: &str) -> bool {
        self.has(path) || self.has_folder(path)
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        self.files.get(path)?.as_deref()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.iter().filter_map(|(path, text)| Some((path.as_str(), text.as_deref()?)))
    }
}

/// Only a byte order mark changes the encoding. A guess could differ between two versions of one file.
fn decoded(bytes: &[u8]) -> Box<str> {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    text.replace("\r\n", "\n").into()
}

pub fn is_vendored(path: &str) -> bool {
    VENDORED.matches(path)
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The folders above `path`, nearest first, ending with the root, which is "".
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(
        Some(folder(path)),
        |above| if above.is_empty() { None } else { Some(folder(above)) },
    )
}

pub fn join(folder: &str, relative: &str) -> String {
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
pub fn within<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}
