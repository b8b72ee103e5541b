//! Turns paths into the live tree into paths into the copy.

use std::collections::BTreeMap;
use std::env;
use std::path::{Component, Path, PathBuf};

/// These name a tool's own store of downloads, which some projects keep in an ignored folder.
const TOOL_HOMES: [&str; 8] =
    ["HOME", "CARGO_HOME", "RUSTUP_HOME", "GOPATH", "GOROOT", "GOCACHE", "GOMODCACHE", "GRADLE_USER_HOME"];

/// Folders, each with the folder that stands in for it. The first is the project's root.
pub struct Redirects {
    pairs: Vec<(PathBuf, PathBuf)>,
}

impl Redirects {
    pub fn new(live_root: &Path, copy_root: &Path) -> Redirects {
        let mut redirects = Redirects { pairs: vec![(live_root.to_owned(), copy_root.to_owned())] };
        // A shell that entered the project through a link spells its paths that way.
        let shells_folder = PathBuf::from(env::var_os("PWD").unwrap_or_default());
        for spelling in
            shells_folder.ancestors().filter(|folder| folder.is_absolute() && *folder != live_root)
        {
            if dunce::canonicalize(spelling).is_ok_and(|real| real == live_root) {
                redirects.add(spelling, copy_root);
            }
        }
        redirects
    }

    /// The checkouts that a worktree was made from are named by the same variables, links and path files.
    pub fn with_origins(mut self, origins: &[PathBuf]) -> Redirects {
        let copy_root = self.copy_root().to_owned();
        for origin in origins {
            self.pairs.extend(Redirects::new(origin, &copy_root).pairs);
        }
        self
    }

    /// The folders that the copy's root stands in for.
    pub fn live_roots(&self) -> impl Iterator<Item = &Path> {
        self.pairs.iter().filter(|(_, to)| to == self.copy_root()).map(|(from, _)| from.as_path())
    }

    pub fn add(&mut self, from: &Path, to: &Path) {
        self.pairs.push((from.to_owned(), to.to_owned()));
    }

    pub fn live_root(&self) -> &Path {
        &self.pairs[0].0
    }

    pub fn copy_root(&self) -> &Path {
        &self.pairs[0].1
    }

    /// What stands in for an absolute path, unless it lies outside every redirected folder.
    pub fn of_path(&self, path: &Path) -> Option<PathBuf> {
        // A worktree may lie inside the live tree.
        if path.starts_with(self.copy_root()) {
            return Some(path.to_owned());
        }
        self.pairs.iter().find_map(|(from, to)| Some(to.join(path.strip_prefix(from).ok()?)))
    }

    pub fn in_text(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (from, to) in &self.pairs {
            text = replace_path(&text, &from.to_string_lossy(), &to.to_string_lossy());
        }
        text
    }

    /// Each variable of this process that names the live tree, with the value that names the copy.
    pub fn variables(&self) -> BTreeMap<String, String> {
        let mut variables = BTreeMap::new();
        for (name, value) in env::vars_os() {
            let (Some(name), Some(value)) = (name.to_str(), value.to_str()) else { continue };
            if TOOL_HOMES.contains(&name) || name.starts_with("RALPH_") || name.starts_with("GIT_") {
                continue;
            }
            let redirected =
                if name.ends_with("PATH") { self.in_search_path(value) } else { self.in_text(value) };
            if redirected != value {
                variables.insert(name.to_owned(), redirected);
            }
        }
        variables
    }

    /// Like `in_text`, and it also finds the entries that reach the live tree through a link.
    pub fn in_search_path(&self, list: &str) -> String {
        let entries = env::split_paths(list).map(|entry| match self.of_path(&entry) {
            None if entry.is_relative() => entry,
            None => dunce::canonicalize(&entry).ok().and_then(|real| self.of_path(&real)).unwrap_or(entry),
            Some(redirected) => redirected,
        });
        env::join_paths(entries)
            .map_or_else(|_| list.to_owned(), |joined| joined.to_string_lossy().into_owned())
    }
}

/// Replaces `from` where it is a whole path or the start of one, and so not in `/app2` or `/srv/app`.
fn replace_path(text: &str, from: &str, to: &str) -> String {
    let mut replaced = String::new();
    let mut done = 0;
    for (start, _) in text.match_indices(from) {
        let end = start + from.len();
        let is_inside_a_path = text[..start].ends_with(is_name_character) && !ends_with_flag(&text[..start]);
        let names_the_copy =
            text[start..].strip_prefix(to).is_some_and(|rest| !rest.starts_with(is_name_character));
        if !is_inside_a_path && !names_the_copy && !text[end..].starts_with(is_name_character) {
            replaced += &text[done..start];
            replaced += to;
            done = end;
        }
    }
    replaced + &text[done..]
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || "._-".contains(character)
}

/// Whether the text ends with a flag that takes a path without a space, such as `-I`.
fn ends_with_flag(text: &str) -> bool {
    text.rsplit(' ').next().is_some_and(|word| word.len() == 2 && word.starts_with('-'))
}

/// Where a link at `link` with this target leads, if no other link is on the way.
pub fn destination(link: &Path, target: &Path) -> PathBuf {
    without_dots(&link.parent().unwrap_or(link).join(target))
}

pub fn without_dots(full: &Path) -> PathBuf {
    let mut path = PathBuf::new();
    for part in full.components() {
        if part == Component::ParentDir {
            path.pop();
        } else {
            path.push(part);
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_are_replaced() {
        let text = "/app:/app/src /app2 /srv/app ./app -I/app/h file:///app '/app'";
        let replaced = "/c:/c/src /app2 /srv/app ./app -I/c/h file:///c '/c'";
        assert_eq!(replace_path(text, "/app", "/c"), replaced);
        assert_eq!(replace_path("/app/w/src /app/src", "/app", "/app/w"), "/app/w/src /app/w/src");
    }
}
