use super::*;

const KEPT: &str = "refs/ralph/kept";

fn roll_back(repo: &Repo, iteration: &str) -> Result<usize> {
    let mark = repo.scm(|scm| scm.mark()).unwrap();
    repo.sh(iteration);
    repo.scm(|scm| scm.roll_back(&mark, KEPT)).map(|done| done.reverted_commits)
}

#[test]
fn whatever_the_agent_did_the_content_comes_back_and_history_only_grows() {
    let iterations = [
        ("edit b 1 x; mkdir -p c/d; echo x > c/d/e; rm notes", 0),
        ("edit b 1 x; commit one; edit a 3 x; echo x > c; commit two; echo x > loose", 2),
        (
            "git stash -qu; git switch -qc side; edit b 1 x; commit side; git switch -q main; git merge -q --no-ff side",
            2,
        ),
        ("edit b 1 x; git commit -qa --amend -m amended", 1),
        ("git reset -q --hard HEAD^; git clean -qfd", 0),
        ("rm b; mkdir b; echo x > b/c; chmod +x a", 0),
        ("edit b 1 x; commit one; hook pre-commit 'exit 1'; hook commit-msg 'exit 1'", 1),
    ];
    for (iteration, commits) in iterations {
        let repo = Repo::new().after(&format!("edit b 9 y; commit second; git tag start; {USERS_WORK}"));
        let before = repo.uncommitted();
        assert_eq!(roll_back(&repo, &format!("{iteration}; git tag end")).unwrap(), commits, "{iteration}");
        assert_eq!(repo.uncommitted(), before, "{iteration}");
        assert_eq!(repo.sh("git diff start HEAD; git rev-list start end ^HEAD"), "", "{iteration}");
    }
}

#[test]
fn the_work_is_kept_committed_or_not() {
    let repo = Repo::new();
    roll_back(&repo, "echo 1 > c; commit one; echo 2 > d").unwrap();
    assert_eq!(repo.subjects(), "Revert \"one\", one, first");
    assert_eq!(repo.sh(&format!("git show {KEPT}:c {KEPT}:d; ls")), "1\n2\na\nb");
}

#[test]
fn a_root_commit_is_reverted() {
    let repo = Repo::empty().after("echo mine > notes");
    assert_eq!(roll_back(&repo, "echo x > new; commit root").unwrap(), 1);
    assert_eq!(repo.sh("git fsck --no-dangling; git ls-tree HEAD; git status --porcelain"), "?? notes");
}

#[test]
fn ignored_files_and_ralphs_own_survive_being_committed() {
    let repo = Repo::new();
    repo.sh("printf '.env\\ncache/\\n' > .gitignore; commit ignore; echo key > .env; mkdir cache; echo 1 > cache/x");
    roll_back(&repo, "rm .gitignore; echo plan > .ralph-plan.md; commit all").unwrap();
    assert_eq!([".env", "cache/x", ".ralph-plan.md"].map(|file| repo.read(file)), ["key", "1", "plan"]);
    assert_eq!(repo.status(), "?? .ralph-plan.md");
}

#[test]
fn commits_that_the_agent_pulled_are_not_reverted() {
    for pull in ["--rebase", "--no-rebase"] {
        let repo = Repo::shared();
        repo.mate_pushes("edit a 1 theirs");
        roll_back(&repo, &format!("edit a 9 x; commit one; git pull -q {pull}; git push -q")).unwrap();
        assert_eq!((repo.read("a"), repo.status()), ("theirs 2 3 4 5 6 7 8 9".into(), String::new()));
    }
}

#[test]
fn another_branch_or_an_open_merge_is_refused_untouched() {
    let merging = "git switch -qc side; edit a 1 x; commit x; git switch -q main; git merge -q --no-ff --no-commit side";
    for (iteration, cause) in
        [("git switch -qc side; edit a 1 x", "ended on side"), (merging, "merge is in progress")]
    {
        let repo = Repo::new();
        assert!(roll_back(&repo, iteration).unwrap_err().to_string().contains(cause));
        assert!(repo.read("a").starts_with('x'));
    }
}
