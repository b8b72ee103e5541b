//! Which tree's store is meant, when the agent or the user is not where the run began.

use std::fs;

use anyhow::Result;

use super::{IN_GIT_DIR, Store};
use crate::engine::run::Run;
use crate::git::own_files;
use crate::git::project::Project;

/// The current tree, unless it has had no run and belongs to another tree's: as the worktree that the
/// agent moved to, or as a subfolder outside git.
pub fn current_project() -> Result<Project> {
    let here = Project::current()?;
    if !matches!(Store::of(&here).peek(), Ok(None)) {
        return Ok(here);
    }
    let run_of = |tree: &Project| Store::of(tree).peek().ok().flatten();
    let works_here = |run: Run| run.checkout.work_tree.as_ref() == Some(&here.root);
    let home = here.worktrees().into_iter().find(|tree| run_of(tree).is_some_and(works_here));
    Ok(home.or_else(|| folders_above(&here).find(|folder| run_of(folder).is_some())).unwrap_or(here))
}

/// Outside git nothing marks a root, so any folder above may be one.
pub fn folders_above(project: &Project) -> impl Iterator<Item = Project> {
    let folders = project.root.ancestors().skip(1).filter(|_| project.git_dir.is_none());
    folders.map(|root| Project { root: root.to_owned(), git_dir: None })
}

/// After a `git init` in the middle of a run, puts its files where `git clean` and `git add` miss them.
/// If that fails the run goes on where it is.
pub fn move_into_git(project: &Project, run: &Run) {
    let store = Store::of(project);
    if let Some(git_dir) =
        project.git_dir.as_ref().filter(|_| store.folder.ends_with(own_files::STORE_OUTSIDE_GIT))
    {
        let _ = own_files::hide(project, &[&run.files.state, &run.files.progress]);
        let _ = store.lock().map(|_held| fs::rename(&store.folder, git_dir.join(IN_GIT_DIR)));
    }
}
