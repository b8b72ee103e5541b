//! The linked worktrees in which runs go side by side: finding, making and removing them.
//!
//! `prepare` makes the tests run in one, and `record` remembers how. `leftovers` says what removing it would lose.
//! `merge_tree` is the one in which branches are merged.

mod leftovers;
mod merge_tree;
mod prepare;
mod record;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub use self::merge_tree::{Combined, MergeTree};
pub use self::prepare::Supplies;
pub use self::record::WorktreeRecord;
use super::own_files::{self, WORKTREES};
use super::project::{NAME_FILE, Project};
use super::{CommitId, Git, scratch};
use crate::os::lock::FileLock;
use crate::os::machine;
use crate::text;

const LONGEST_NAME: usize = 100;
const LOCK: &str = "ralph-worktrees.lock";

/// A linked worktree that ralph knows by name.
#[derive(Clone, Debug, PartialEq)]
pub struct Worktree {
    pub name: String,
    pub project: Project,
}

/// The folder that holds new worktrees.
pub enum Place {
    /// For one that the user named.
    Users(PathBuf),
    /// For one that ralph makes for itself. What it finds half made there is its own to delete.
    Own(PathBuf),
}

impl Place {
    /// `dir` is the setting, from the main working tree.
    pub fn users(project: &Project, dir: Option<&Path>) -> Place {
        let dir = dir.unwrap_or(Path::new(WORKTREES));
        let in_home = dir.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        Place::Users(in_home.unwrap_or_else(|| scratch::without_dots(&project.main_tree().root.join(dir))))
    }

    /// The place is outside the project, where no test runner collects it and no tool looks upwards into the project.
    pub fn own(project: &Project, dir: Option<&Path>) -> Place {
        let main = project.main_tree();
        let configured = Place::users(project, dir).folder().to_owned();
        let for_all = machine::state_folder().map(|state| state.join("ralph/worktrees"));
        let mut places = [configured].into_iter().chain(for_all);
        let outside =
            places.find(|place| !place.starts_with(&main.root) && fs::create_dir_all(place).is_ok());
        let hash = text::short_hash(main.root.as_os_str().as_encoded_bytes());
        Place::Own(outside.unwrap_or_else(std::env::temp_dir).join(format!("{}-{hash:.8}", main.name())))
    }

    fn folder(&self) -> &Path {
        let (Place::Users(folder) | Place::Own(folder)) = self;
        folder
    }
}

impl Worktree {
    pub fn all(project: &Project) -> Vec<Worktree> {
        let mut all = Vec::from_iter(project.worktrees().into_iter().filter_map(Worktree::of));
        all.sort_by(|one, other| one.name.cmp(&other.name));
        all
    }

    pub fn find(project: &Project, name: &str) -> Option<Worktree> {
        Worktree::all(project).into_iter().find(|worktree| worktree.name == name)
    }

    /// The first release gave a worktree no name but its folder's.
    fn of(project: Project) -> Option<Worktree> {
        let in_the_usual_place = project.root.parent().is_some_and(|folder| folder.ends_with(WORKTREES));
        let name = match project.worktree_name() {
            Some(name) => name,
            None if in_the_usual_place => project.name(),
            None => return None,
        };
        Some(Worktree { name, project })
    }

    pub fn branch_for(origin: &Project, name: &str) -> Result<String> {
        let branch = format!("ralph/{name}");
        let check = ["check-ref-format", &format!("refs/heads/{branch}")];
        ensure!(
            is_a_name(name) && origin.require_git()?.call(check).run().is_ok(),
            "`{name}` cannot name a worktree; use letters, digits, `-` and `_`, as in `fix-login`"
        );
        Ok(branch)
    }

    /// The worktree of this name on the branch `ralph/NAME`, made from `origin`'s HEAD if need be.
    pub fn open(origin: &Project, name: &str, place: &Place) -> Result<Worktree> {
        let git = origin.require_git()?;
        let branch = Worktree::branch_for(origin, name)?;
        Worktree::find_or_add(origin, name, place, |head| {
            // A branch that has nothing of its own was merged, and new work starts from the present commit.
            if git.commit_id(&format!("refs/heads/{branch}")).is_none_or(|tip| git.is_ancestor(&tip, head)) {
                git.call(["branch", "--force", "--no-track", &branch, head]).run()?;
            }
            Ok(vec![branch.clone()])
        })
    }

    /// `start` gets HEAD, and gives what `git worktree add` is to check out.
    fn find_or_add(
        origin: &Project,
        name: &str,
        place: &Place,
        start: impl FnOnce(&CommitId) -> Result<Vec<String>>,
    ) -> Result<Worktree> {
        let git = origin.require_git()?;
        let _one_at_a_time = lock(origin)?;
        let folder = place.folder().join(name);
        own_files::hide(&origin.main_tree(), &[Path::new(WORKTREES), &folder])?;
        let worktree = match Worktree::find(origin, name) {
            Some(existing) => existing,
            None => {
                let head = git.head().context("a worktree starts from a commit; make a first one")?;
                // git still lists a worktree whose folder was deleted, and would refuse its place and its branch.
                if !folder.exists() || matches!(place, Place::Own(_)) {
                    remove_folder(&git, &folder)?;
                }
                let start = start(&head)?;
                let add = git.call_with_hooks(["worktree", "add", "--quiet"]).arg(&folder);
                start.iter().fold(add, |add, word| add.arg(word)).run()?;
                let made =
                    dunce::canonicalize(&folder).ok().and_then(|folder| Project::repository_at(&folder));
                let project =
                    made.with_context(|| format!("git made no worktree at {}", folder.display()))?;
                Worktree { name: name.to_owned(), project }
            }
        };
        if worktree.project.worktree_name().is_none() {
            fs::write(worktree.git_dir().join(NAME_FILE), name)
                .context("cannot write in the git directory")?;
        }
        Ok(worktree)
    }

    pub fn git(&self) -> Git {
        Git::at(&self.project.root)
    }

    fn git_dir(&self) -> &Path {
        self.project.git_dir.as_deref().unwrap_or(&self.project.root)
    }

    /// Whether a merge of this worktree's work has reached the branch that `into` has checked out.
    pub fn has_landed_in(&self, into: &Project) -> bool {
        let git = Git::at(&into.root);
        self.record()
            .landing
            .is_some_and(|merge| git.head().is_some_and(|head| git.is_ancestor(&merge, &head)))
    }

    /// Deletes the worktree with all that it holds. `from` is another tree of the repository.
    pub fn remove(self, from: &Project) -> Result<()> {
        let _one_at_a_time = lock(from)?;
        // A kill in the middle then leaves a folder that has no name, and not a worktree that lacks files.
        let _ = fs::remove_file(self.git_dir().join(NAME_FILE));
        remove_folder(&from.require_git()?, &self.project.root)?;
        // This fails unless it was the last one there.
        let _ = self.project.root.parent().map(fs::remove_dir);
        Ok(())
    }

    /// Removes what is left of one of ralph's own worktrees, and its branch if `into` has all its commits.
    pub fn forget(into: &Project, name: &str, place: &Place) -> Result<()> {
        let git = into.require_git()?;
        let branch = format!("ralph/{name}");
        let Some(tip) = git.commit_id(&format!("refs/heads/{branch}")) else { return Ok(()) };
        let _one_at_a_time = lock(into)?;
        if Worktree::find(into, name).is_none() && git.head().is_some_and(|head| git.is_ancestor(&tip, &head))
        {
            remove_folder(&git, &place.folder().join(name))?;
            git.call(["update-ref", "-d", &format!("refs/heads/{branch}"), &tip]).run()?;
        }
        Ok(())
    }
}

/// A name becomes a folder's and a branch's.
pub fn is_a_name(name: &str) -> bool {
    name.len() <= LONGEST_NAME
        && name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}

fn lock(project: &Project) -> Result<FileLock> {
    FileLock::wait_for(&project.common_dir().unwrap_or_default().join(LOCK))
}

fn remove_folder(git: &Git, folder: &Path) -> Result<()> {
    scratch::delete(folder).with_context(|| format!("cannot remove {}", folder.display()))?;
    // This fails if git does not list it. The second flag is for one that git locked while it was making it.
    drop(git.call(["worktree", "remove", "--force", "--force"]).arg(folder).run());
    Ok(())
}
