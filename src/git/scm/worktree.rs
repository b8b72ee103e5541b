//! A linked worktree with a branch of its own, so that loops can go side by side.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::git::Git;
use crate::git::own_files::{self, PLANNER_PLAN, PLANNER_STATE, REQUIREMENTS, WORKTREES};
use crate::git::project::Project;
use crate::os::lock::FileLock;

const LONGEST_NAME: usize = 100;
const LOCK: &str = "ralph-worktrees.lock";

/// What a loop reads and a checkout lacks unless it is committed, as git pathspecs.
const INPUTS: [&str; 8] = [
    "ralph.toml",
    ".ralph/settings*.json",
    "PROMPT*.md",
    "IMPLEMENTATION_PLAN.md",
    ".ralph/prompts",
    PLANNER_PLAN,
    REQUIREMENTS,
    // Without it, documents for one goal would pass for the user's own under another.
    PLANNER_STATE,
];

/// The worktree `.ralph/worktrees/NAME` on the branch `ralph/NAME`, made if need be.
/// `inputs` are the prompt and plan files that the settings name.
pub fn open_worktree(project: &Project, name: &str, inputs: &[PathBuf]) -> Result<Project> {
    let git = project.require_git()?;
    let branch = format!("ralph/{name}");
    let reference = format!("refs/heads/{branch}");
    ensure!(
        name.len() <= LONGEST_NAME
            && name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
            && git.call(["check-ref-format", &reference]).run().is_ok(),
        "`{name}` cannot name a worktree; use letters, digits, `-` and `_`, as in `fix-login`"
    );
    let _one_at_a_time = FileLock::wait_for(&project.common_dir().unwrap_or_default().join(LOCK))?;
    let main = project.main_tree();
    own_files::hide(&main, &[Path::new(WORKTREES)])?;
    let folder = main.root.join(WORKTREES).join(name);
    if let Some(existing) = worktree_at(&folder) {
        return Ok(existing);
    }

    // git still lists a worktree whose folder was deleted, and would refuse its place and its branch.
    if !folder.exists() {
        drop(git.call(["worktree", "remove"]).arg(&folder).run());
    }
    if git.commit_id(&reference).is_none() {
        let head = git.head().context("a worktree starts from a commit; make a first one")?;
        git.call(["branch", "--no-track", &branch, &head]).run()?;
    }
    git.call_with_hooks(["worktree", "add", "--quiet"]).arg(&folder).arg(&branch).run()?;
    let worktree =
        worktree_at(&folder).with_context(|| format!("git made no worktree at {}", folder.display()))?;
    copy_inputs(&git, &worktree.root, inputs)?;
    Ok(worktree)
}

pub fn find_worktree(project: &Project, name: &str) -> Option<Project> {
    worktree_at(&project.main_tree().root.join(WORKTREES).join(name))
}

fn worktree_at(folder: &Path) -> Option<Project> {
    let folder = dunce::canonicalize(folder).ok()?;
    Project::repository_above(&folder).filter(|found| found.root == folder)
}

fn copy_inputs(git: &Git, worktree: &Path, named: &[PathBuf]) -> Result<()> {
    let untracked = git.list_files(&[&["--others", "--"], &INPUTS[..]].concat())?;
    let named = named.iter().filter_map(|file| own_files::within(git.root(), file)).map(PathBuf::from);
    for file in untracked.into_iter().chain(named.filter(|file| !git.tracks(file))) {
        let source = git.root().join(&file);
        let copy = worktree.join(&file);
        if source.is_file() && copy.symlink_metadata().is_err() {
            fs::create_dir_all(copy.parent().unwrap_or(worktree))
                .and_then(|()| fs::copy(&source, &copy))
                .with_context(|| format!("cannot copy {} into the worktree", file.display()))?;
        }
    }
    Ok(())
}
