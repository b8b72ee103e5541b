//! Any tree of a repository as a folder in which its tests can run, while the user's tree stays as it is.
//!
//! `trees` names and mixes the trees. A [`ScratchCopy`] writes one out among the system's temporary files.
//! Each filling first draws up a `layout`, which is the tree's files and what `ignored`, `node` and `python`
//! add from the live tree, and then makes the folder match it. `lending` gives a worktree the same additions.

mod build_folder;
mod folder;
mod ignored;
mod layout;
pub(super) mod lending;
mod node;
mod python;
mod redirect;
mod repository;
mod siblings;
mod slot;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod trees;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use self::build_folder::BuildFolder;
use self::folder::FilledFolder;
pub(super) use self::ignored::{is_cache, is_output};
use self::layout::{Layout, Source};
pub use self::lending::Redirection;
use self::redirect::Redirects;
pub(super) use self::redirect::without_dots;
use self::slot::Slot;
pub(super) use self::slot::delete;
pub use self::slot::sweep;
pub use self::trees::{Replacement, diff, file_in, patches, replace, tree_of, tree_of_checkout};
use super::TreeId;
use super::project::Project;
use super::worktree::WorktreeRecord;

/// No language reads this as a program.
pub const BROKEN_SOURCE: &[u8] = b")( ralph broke this file for a moment, to see whether the tests load it\n";

/// Package managers would otherwise install into the dependency folders that the copy shares with the user.
const NO_INSTALLS: [(&str, &str); 3] = [
    ("UV_NO_SYNC", "1"),
    ("npm_config_verify_deps_before_run", "false"),
    ("pnpm_config_verify_deps_before_run", "false"),
];

/// A folder outside the project that holds one tree at a time, and is deleted on drop.
///
/// Run [`command`](Self::command) in [`root`](Self::root) with [`env`](Self::env), and believe the result only
/// if [`distrust`](Self::distrust) has no objection. All three are as of the latest [`fill`](Self::fill).
/// Build output and big ignored files are left out, so a test that needs them fails here on every tree.
pub struct ScratchCopy {
    project: Project,
    folder: FilledFolder,
    redirects: Redirects,
    /// What the copy gets from the live tree, whichever tree it holds.
    borrowed: Layout,
    package_builds: Vec<PathBuf>,
    build: Option<BuildFolder>,
    distrust: Option<String>,
    /// The slot is the last field, so that its lock outlasts the others.
    slot: Slot,
}

impl ScratchCopy {
    /// Makes an empty copy. Its path is the same each time, unless another copy of the project is in use.
    pub fn open(project: &Project) -> Result<ScratchCopy> {
        let mut copy = ScratchCopy::without_ignored_files(project)?;
        if let Some((_, files)) = python::prepare(copy.slot.path(), &mut copy.redirects)? {
            FilledFolder::new(python::stand_in(copy.slot.path())).fill(&files)?;
            copy.borrowed.distrust = files.distrust;
        }
        copy.package_builds = ignored::borrow(project, &copy.redirects, &mut copy.borrowed)?;
        Ok(copy)
    }

    /// A copy to read, which shares no dependencies with the live tree.
    pub fn without_ignored_files(project: &Project) -> Result<ScratchCopy> {
        sweep();
        let slot = Slot::for_project(project)?;
        ensure!(
            !slot.path().starts_with(&project.root),
            "the folder for temporary files lies inside the project; set TMPDIR to one outside it"
        );
        let root = slot.path().join("tree").join(project.name());
        let origins = WorktreeRecord::of(project).unwrap_or_default().origins;
        let redirects = Redirects::new(&project.root, &root).with_origins(&origins);
        let folder = FilledFolder::new(root);
        Ok(ScratchCopy {
            project: project.clone(),
            folder,
            redirects,
            borrowed: Layout::default(),
            package_builds: Vec::new(),
            build: None,
            distrust: None,
            slot,
        })
    }

    /// Makes the copy hold `tree`. Only what differs is written, and what earlier commands left is removed.
    pub fn fill(&mut self, tree: &TreeId) -> Result<()> {
        self.fill_with_builds(tree, &[], |_| false)
    }

    /// The ignored folders, from the root, in which the live tree has built its JavaScript packages.
    pub fn package_builds(&self) -> &[PathBuf] {
        &self.package_builds
    }

    /// Like [`fill`](Self::fill), with the wanted files of `builds` too. The caller knows that they suit `tree`.
    pub fn fill_with_builds(
        &mut self,
        tree: &TreeId,
        builds: &[PathBuf],
        is_wanted: fn(&Path) -> bool,
    ) -> Result<()> {
        let mut layout = Layout::of_tree(&self.project, tree, &self.redirects)?;
        for folder in builds {
            ignored::add_build(folder, is_wanted, &self.redirects, &mut layout);
        }
        layout.add_below(&self.borrowed);
        if self.build.is_none() && layout.files.keys().any(|path| path.ends_with("Cargo.toml")) {
            let build = BuildFolder::for_copy(&self.slot)?;
            self.folder.keep_times(build.take_file_times());
            self.build = Some(build);
        }
        if let Some(build) = &self.build {
            // Scripts look for what Cargo built in its usual place.
            layout.add("target".into(), Source::Link(build.path()));
        }
        self.folder.fill(&layout)?;
        siblings::link(&layout, &self.redirects);
        repository::create(&self.project, self.root(), tree)?;
        self.distrust =
            ignored::stale_extension(&layout, &self.project.root, self.root()).or(layout.distrust);
        Ok(())
    }

    pub fn root(&self) -> &Path {
        self.folder.root()
    }

    /// The variables that a command in the copy needs, on top of those that ralph was started with.
    pub fn env(&self) -> Vec<(String, String)> {
        let mut variables = self.redirects.variables();
        variables.extend(NO_INSTALLS.map(|(name, value)| (name.to_owned(), value.to_owned())));
        variables.extend(python::variables(self.slot.path(), &self.redirects));
        if let Some(build) = self.build.as_ref().map(BuildFolder::path) {
            for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
                variables.insert(name.to_owned(), build.display().to_string());
            }
        }
        variables.into_iter().collect()
    }

    /// A shell line of the user's, with each path into the live tree pointed at the copy.
    pub fn command(&self, line: &str) -> String {
        self.redirects.in_text(line)
    }

    /// Whether the live tree has a build or big files that the copy lacks.
    pub fn is_partial(&self) -> bool {
        self.borrowed.is_partial
    }

    /// Why a command in the copy may run other code than the copy's.
    pub fn distrust(&self) -> Option<String> {
        self.distrust.clone()
    }
}

impl Drop for ScratchCopy {
    fn drop(&mut self) {
        if let Some(build) = &self.build {
            build.store_file_times(&self.folder.times());
        }
    }
}

/// The entries of a folder, or none if it cannot be read.
fn entries_of(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
