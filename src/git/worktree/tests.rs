use std::thread;

use super::*;
use crate::git::scm::tests::{Repo, sh};

fn open_worktree(project: &Project, name: &str) -> Result<Project> {
    let worktree = Worktree::open(project, name, &Place::users(project, None))?;
    worktree.copy_inputs(project, &[])?;
    Ok(worktree.project)
}

#[test]
fn a_worktree_has_its_own_branch_and_the_uncommitted_settings() {
    let repo = Repo::new();
    repo.sh("mkdir .ralph; touch ralph.toml .ralph/settings.local.json PROMPT_build.md notes; echo .ralph/s* > .gitignore");
    let before = repo.status();
    let worktree = open_worktree(&repo.project, "one").unwrap();
    assert_eq!(worktree.root, repo.project.root.join(".ralph/worktrees/one"));
    assert_eq!(
        sh(&worktree.root, "git branch --show-current; git ls-files -o"),
        "ralph/one\n.ralph/settings.local.json\nPROMPT_build.md\nralph.toml"
    );
    assert_eq!(repo.status(), before);
    assert_eq!(open_worktree(&worktree, "one").unwrap(), worktree);
}

#[test]
fn a_deleted_folder_comes_back_with_the_work_of_its_branch() {
    let repo = Repo::new();
    let worktree = open_worktree(&repo.project, "one").unwrap();
    sh(&worktree.root, "echo work > c; commit work");
    repo.sh("rm -rf .ralph");
    open_worktree(&repo.project, "one").unwrap();
    assert_eq!(repo.read(".ralph/worktrees/one/c"), "work");
}

#[test]
fn loops_that_start_together_create_each_worktree_once() {
    let repo = Repo::new();
    let [one, two, one_again, two_again] = thread::scope(|scope| {
        let loops =
            ["one", "two", "one", "two"].map(|name| scope.spawn(|| open_worktree(&repo.project, name)));
        loops.map(|opening| opening.join().unwrap().unwrap())
    });
    assert_eq!((one, two, repo.project.worktrees().len()), (one_again, two_again, 3));
}

#[test]
fn a_bad_name_or_no_commit_is_refused() {
    let repo = Repo::empty();
    for name in ["", "..", "../x", "a/b", "-f", "a b", "a..b", "a.lock"] {
        assert!(
            open_worktree(&repo.project, name).unwrap_err().to_string().contains("cannot name"),
            "{name}"
        );
    }
    assert!(open_worktree(&repo.project, "one").unwrap_err().to_string().contains("make a first one"));
}
