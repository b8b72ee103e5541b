//! The list of what a copy is to hold, and where each file comes from.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::{fs, str};

use anyhow::Result;

use super::redirect::{Redirects, destination};
use super::trees::tree_of_checkout;
use crate::git::output::TreeEntry;
use crate::git::own_files::OwnFiles;
use crate::git::project::Project;
use crate::git::tree::hidden;
use crate::git::{CommitId, TreeId};

/// Larger files are programs or data, in which no path is rewritten.
const LARGEST_REWRITTEN: u64 = 1 << 20;

/// Where one entry of a copy comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// Git writes it, from the innermost of the layout's `trees` above it.
    Git(TreeEntry),
    /// A copy of this file, with its mode and time.
    File(PathBuf),
    /// This text, with the mode of the original.
    Rewritten {
        original: PathBuf,
        text: String,
    },
    Link(PathBuf),
    /// An installed package, which is too big to copy. A link stands for it.
    Shared(PathBuf),
    /// The same as a folder of hard links, which a package manager can change without touching the original.
    HardLinked(PathBuf),
    EmptyFolder,
}

/// The entries of a copy, by their paths from its root. No entry lies below another, so nothing is ever
/// written through a link.
#[derive(Default)]
pub struct Layout {
    pub files: BTreeMap<PathBuf, Source>,
    /// The project's tree at the empty path, and each submodule's at its folder.
    pub trees: BTreeMap<PathBuf, (Project, TreeId)>,
    /// The first reason why the copy may run other code than its own.
    pub distrust: Option<String>,
    /// Something that tests may need was left out.
    pub is_partial: bool,
}

impl Layout {
    pub fn of_tree(project: &Project, tree: &TreeId, redirects: &Redirects) -> Result<Layout> {
        let mut layout = Layout::default();
        layout.add_tree(Path::new(""), project, tree, redirects)?;
        Ok(layout)
    }

    /// Adds an entry, unless the path, a folder above it or a path below it is taken.
    pub fn add(&mut self, path: PathBuf, source: Source) {
        let next = self.files.range::<Path, _>((Bound::Excluded(path.as_path()), Bound::Unbounded)).next();
        let is_taken = path.ancestors().any(|part| self.files.contains_key(part))
            || next.is_some_and(|(other, _)| other.starts_with(&path));
        if !is_taken {
            self.files.insert(path, source);
        }
    }

    /// Adds the entries of `other` wherever this layout has none.
    pub fn add_below(&mut self, other: &Layout) {
        for (path, source) in &other.files {
            self.add(path.clone(), source.clone());
        }
        if let Some(reason) = &other.distrust {
            self.distrust(reason.clone());
        }
    }

    /// Adds an entry of a dependency folder. A folder or a big file is shared through a link. A link or a
    /// small text, such as a launcher script, is pointed at the copy.
    pub fn share(&mut self, path: PathBuf, original: &Path, redirects: &Redirects) {
        let source = if let Ok(target) = fs::read_link(original) {
            let target = destination(original, &target);
            let redirected =
                redirects.of_path(&target).or_else(|| redirects.of_path(&dunce::canonicalize(&target).ok()?));
            Source::Link(redirected.unwrap_or(target))
        } else if let Some(text) = small_text(original) {
            Source::Rewritten { original: original.to_owned(), text: redirects.in_text(&text) }
        } else {
            Source::Shared(original.to_owned())
        };
        self.add(path, source);
    }

    /// For a tree in which an agent works, and may install or upgrade a package.
    pub fn with_hard_links(mut self) -> Layout {
        for source in self.files.values_mut() {
            if let Source::Shared(original) = source {
                *source = Source::HardLinked(std::mem::take(original));
            }
        }
        self
    }

    pub fn distrust(&mut self, reason: String) {
        self.distrust.get_or_insert(reason);
    }

    fn add_tree(&mut self, at: &Path, project: &Project, tree: &TreeId, redirects: &Redirects) -> Result<()> {
        let git = project.require_git()?;
        let mut entries = git.entries_of(tree)?;
        for name in git.paths_outside_checkout()? {
            entries.remove(Path::new(&name));
        }
        // An edit that the user hid from git, such as a local setting, is in no tree.
        for (name, blob) in hidden::on_disk(&git)? {
            if entries.get(Path::new(&name)).is_some_and(|entry| entry.id == blob) {
                entries.remove(Path::new(&name));
                self.files.insert(at.join(&name), Source::File(project.root.join(name)));
            }
        }
        let links =
            git.read_blobs(entries.values().filter(|entry| entry.is_link()).map(|entry| &entry.id))?;
        for (path, entry) in entries {
            let live = project.root.join(&path);
            if entry.is_submodule() {
                self.add_submodule(&at.join(path), &live, &CommitId::new(entry.id), redirects)?;
                continue;
            }
            let source = match links.get(&entry.id).map(|target| str::from_utf8(target)) {
                Some(Ok(target)) if entry.is_link() => self.link_source(&live, Path::new(target), redirects),
                _ => None,
            };
            self.files.insert(at.join(path), source.unwrap_or(Source::Git(entry)));
        }
        self.trees.insert(at.to_owned(), (project.clone(), tree.clone()));
        Ok(())
    }

    /// What a tracked link must become, unless it can stay as git writes it.
    fn link_source(&mut self, live: &Path, target: &Path, redirects: &Redirects) -> Option<Source> {
        if target.is_absolute() {
            return redirects.of_path(target).map(Source::Link);
        }
        let outside = destination(live, target);
        if let Some(inside) = redirects.of_path(&outside) {
            // A link that climbs out of the project and back in would miss a copy of another depth.
            let in_copy = destination(&redirects.of_path(live)?, target);
            return if in_copy == inside { None } else { Some(Source::Link(inside)) };
        }
        if outside.is_file() {
            return Some(Source::File(outside));
        }
        if outside.is_dir() {
            self.distrust(format!("the link {} leads to a folder outside the project", live.display()));
        }
        None
    }

    fn add_submodule(
        &mut self,
        at: &Path,
        live: &Path,
        commit: &CommitId,
        redirects: &Redirects,
    ) -> Result<()> {
        let Some(inner) = Project::repository_at(live) else {
            self.files.insert(at.to_owned(), Source::EmptyFolder);
            return Ok(());
        };
        let git = inner.require_git()?;
        let tree = if git.head().as_ref() == Some(commit) {
            tree_of_checkout(&inner, &OwnFiles::default())
        } else {
            git.tree_of(Some(commit))
        };
        match tree {
            Ok(tree) => self.add_tree(at, &inner, &tree, redirects)?,
            Err(_) => {
                self.distrust(format!("the submodule {} lacks commit {}", at.display(), commit.short()))
            }
        }
        Ok(())
    }
}

pub fn small_text(file: &Path) -> Option<String> {
    let metadata = file.metadata().ok()?;
    if metadata.is_file() && metadata.len() <= LARGEST_REWRITTEN {
        fs::read_to_string(file).ok()
    } else {
        None
    }
}
