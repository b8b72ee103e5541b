//! Questions about the user's index. None of them writes it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::output::{self, IndexFlag};
use super::project::Project;
use super::{CommitId, Git, dependencies};

impl Git {
    pub fn tracks(&self, file: &Path) -> bool {
        let listed = self.call(["--literal-pathspecs", "ls-files", "--"]).arg(file).bytes();
        listed.is_ok_and(|listed| !listed.is_empty())
    }

    pub fn tracked_paths(&self) -> Result<BTreeSet<String>> {
        Ok(output::names(&self.call(["ls-files", "-z"]).bytes()?).collect())
    }

    /// The paths that `git ls-files` lists with these options, exact for a name that is not UTF-8.
    pub(super) fn list_files(&self, options: &[&str]) -> Result<BTreeSet<PathBuf>> {
        let listing = self.call(["ls-files", "-z"].iter().chain(options)).bytes()?;
        Ok(output::paths(&listing).collect())
    }

    /// The files that are tracked or that `git add` would track, with how the index treats each.
    pub fn flagged_paths(&self) -> Result<Vec<(String, IndexFlag)>> {
        let listing = self.call(["ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard"]);
        Ok(output::flagged_paths(&listing.bytes()?).collect())
    }

    /// The tracked files that may differ from `commit`. One whose time alone changed is among them.
    pub fn paths_touched_since(&self, commit: &CommitId) -> Result<BTreeSet<String>> {
        // Unlike `git diff`, this never refreshes the index.
        let diff = self.call(["diff-index", "-z", "--name-only", "--ignore-submodules", commit, "--"]);
        Ok(output::names(&diff.bytes()?).collect())
    }

    /// The ignored files. A folder that is ignored as a whole stands for what it holds.
    pub(super) fn ignored_paths(&self) -> Result<Vec<PathBuf>> {
        let status = ["status", "--porcelain=v2", "-z", "--no-renames", "--ignored=matching", "-unormal"];
        let mut paths = output::status(&self.call(status).bytes()?).ignored;
        // A virtual environment may ignore itself from within, and git then lists its parts.
        let rules = paths.iter().filter(|path| path.ends_with(".gitignore") && path.iter().count() > 1);
        let mut whole = Vec::from_iter(rules.filter_map(|file| Some(file.parent()?.join(""))));
        whole.retain(|folder| dependencies::kind_of(&self.root.join(folder)).is_some());
        paths.retain(|path| !whole.iter().any(|folder| path.starts_with(folder)));
        paths.extend(whole);
        Ok(paths)
    }

    /// The repositories that the index names by a commit, as far as they are checked out.
    pub(super) fn submodules(&self) -> Result<Vec<Project>> {
        let listing = self.call(["ls-files", "--stage", "-z"]).bytes()?;
        Ok(output::gitlinks(&listing)
            .filter_map(|path| Project::repository_at(&self.root.join(path)))
            .collect())
    }

    /// The tracked files that a sparse checkout leaves out. A partial clone would fetch each one to read it.
    pub fn paths_outside_checkout(&self) -> Result<BTreeSet<String>> {
        if !self.is_sparse_checkout() {
            return Ok(BTreeSet::new());
        }
        let skipped = self.flagged_paths()?.into_iter().filter(|(_, flag)| *flag == IndexFlag::Skipped);
        Ok(skipped.map(|(name, _)| name).filter(|name| !self.root.join(name).exists()).collect())
    }

    pub fn is_sparse_checkout(&self) -> bool {
        self.is_enabled("core.sparseCheckout")
    }
}
