use super::*;

fn commit(repo: &Repo) -> Result<Option<CommitId>> {
    repo.scm(|scm| scm.commit(&FileHashes::new(), "#1 `work` $(done)"))
}

fn committed(repo: &Repo, file: &str) -> String {
    repo.sh(&format!("git show HEAD:{file}")).replace('\n', " ")
}

#[test]
fn the_agents_changes_are_committed_and_the_users_stay_as_they_were() {
    let repo = Repo::new().after(USERS_WORK);
    let before = repo.uncommitted();
    assert_eq!(repo.scm(|scm| scm.uncommitted(&FileHashes::new())).unwrap(), None);
    assert_eq!(commit(&repo).unwrap(), None);

    repo.sh("rm b; mkdir b; echo x > b/c; echo x > '*'; echo x > ':(top)n'; echo x > '-n\nl'; ln -s b link");
    assert!(repo.scm(|scm| scm.uncommitted(&FileHashes::new())).unwrap().unwrap().contains("b/c"));
    assert_eq!(commit(&repo).unwrap().map(|id| id.to_string()), Some(repo.sh("git rev-parse HEAD")));
    assert_eq!(repo.subjects(), "#1 `work` $(done), first");
    assert_eq!(repo.uncommitted(), before);
}

#[test]
fn own_files_and_unchanged_by_products_are_left_out() {
    let repo = Repo::new();
    repo.sh("echo 1 > coverage; echo 1 > report");
    let by_products = Tree::read(&repo.project, &OwnFiles::default()).unwrap().contents();
    repo.sh("echo 2 > report; echo plan > .ralph-plan.md");
    repo.scm(|scm| scm.commit(&by_products, "work")).unwrap();
    assert_eq!(repo.status(), "?? .ralph-plan.md\n?? coverage");
}

#[test]
fn of_a_shared_file_only_the_agents_part_is_committed() {
    let repo = Repo::new().after(USERS_WORK);
    let before = repo.uncommitted();
    for text in ["once", "twice"] {
        repo.sh(&format!("edit a 9 {text}"));
        commit(&repo).unwrap();
        assert_eq!(committed(&repo, "a"), format!("1 2 3 4 5 6 7 8 {text}"));
        assert_eq!(repo.uncommitted(), before);
    }
    assert_eq!(commit(&repo).unwrap(), None);
}

#[test]
fn a_file_where_both_changed_the_same_lines_stays_uncommitted() {
    let repo = Repo::new().after(USERS_WORK);
    repo.sh("edit a 3 agent; echo agent >> notes");
    assert_eq!(commit(&repo).unwrap(), None);
}

#[test]
fn what_the_agent_committed_of_the_users_is_not_taken_out_again() {
    let repo = Repo::new().after(USERS_WORK);
    repo.sh("edit a 9 once; echo once >> notes; commit all; edit a 9 twice; edit notes 2 twice");
    commit(&repo).unwrap();
    assert_eq!(repo.status(), "");
}

#[test]
fn a_first_commit_leaves_out_what_the_user_staged() {
    let repo = Repo::empty().after("echo mine > notes; git add notes");
    repo.sh("echo agent >> notes; echo x > new");
    commit(&repo).unwrap();
    assert_eq!(repo.status(), "AM notes");
}

#[test]
fn a_file_that_is_now_ignored_leaves_the_repository_and_stays_on_disk() {
    let repo = Repo::new();
    repo.sh("git rm -q --cached a b; echo a > .gitignore");
    commit(&repo).unwrap();
    assert_eq!(repo.sh("git ls-tree --name-only HEAD; git status --porcelain; ls"), ".gitignore\nb\na\nb");
}

#[test]
fn hooks_may_refuse_or_reformat() {
    let repo = Repo::new();
    repo.sh("echo x > new; hook pre-commit 'echo lint failed; exit 1'");
    assert!(commit(&repo).unwrap_err().to_string().contains("lint failed"));
    assert_eq!(repo.status(), "?? new");
    repo.sh("hook pre-commit 'echo tidy > new; git add new'");
    commit(&repo).unwrap();
    assert_eq!((committed(&repo, "new"), repo.status()), ("tidy".into(), String::new()));
}

#[test]
fn a_slow_hook_can_be_stopped() {
    let repo = Repo::new();
    repo.sh("echo x > new; hook pre-commit 'touch ../stop; sleep 300'");
    assert!(commit(&repo).unwrap_err().to_string().contains("stopped"));
    assert_eq!(repo.sh("git add new; git status --porcelain"), "A  new");
}

#[test]
fn an_open_merge_is_not_concluded() {
    let repo = Repo::new();
    repo.sh("git switch -qc side; edit a 1 side; commit side; git switch -q main; git merge -q --no-ff --no-commit side");
    assert!(commit(&repo).unwrap_err().to_string().contains("git merge --abort"));
}
