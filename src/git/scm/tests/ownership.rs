//! The user's files through every action, in the situations in which git alone would lose or publish them.

use chrono::Utc;

use super::*;
use crate::git::ownership::LeftBehind;
use crate::git::run_refs;
use crate::git::undo::{self, RunToUndo};

fn commit(repo: &Repo) -> String {
    repo.scm(|scm| scm.commit(&FileHashes::new(), "work")).unwrap();
    repo.sh("git ls-tree -r --name-only HEAD").replace('\n', " ")
}

fn roll_back(repo: &Repo, iteration: &str) -> Result<Rollback> {
    let mark = repo.scm(|scm| scm.mark()).unwrap();
    repo.sh(iteration);
    repo.scm(|scm| scm.roll_back(&mark, "refs/ralph/run/iteration-1"))
}

/// The run stops with these files of its own uncommitted, the user does something, and the run is resumed.
fn resume(repo: &mut Repo, uncommitted: &[String], meanwhile: &str) {
    let head = Git::at(&repo.project.root).head();
    let at = Utc::now() - chrono::Duration::minutes(1);
    repo.sh(meanwhile);
    let written_by_checks = &FileHashes::new();
    let left = LeftBehind {
        at,
        was_killed: false,
        head: head.as_ref(),
        branch: Some("main"),
        uncommitted,
        written_by_checks,
    };
    let tree = Tree::read(&repo.project, &OwnFiles::default()).unwrap();
    repo.ownership.add_changes_since(&repo.project, &tree, &left, "refs/ralph/run/resume").unwrap();
}

fn undo(repo: &Repo, end: &str) -> Result<CommitId> {
    let run = RunToUndo {
        id: "run",
        started_at: Utc::now() - chrono::Duration::minutes(1),
        start: repo.start.as_ref(),
        end: &Git::at(&repo.project.root).commit_id(end).unwrap(),
        snapshot: repo.snapshot.as_ref(),
        ownership: &repo.ownership,
    };
    undo::apply(&repo.project, &run, &undo::plan(&repo.project, &run)?)
}

const IGNORED: &str =
    "printf '/app/db\\ndata/\\nlocal\\n' > .gitignore; mkdir app data; echo x > app/main; commit ignore
                       echo mine | tee app/db data/rows > local";

#[test]
fn what_was_ignored_or_hidden_is_not_committed_wherever_it_turns_up() {
    let repo = Repo::new().after(&format!("{IGNORED}; git update-index --assume-unchanged a; edit a 1 mine"));
    repo.sh("rm .gitignore; git mv app src; cp local kept; mv data/rows rows; git update-index --no-assume-unchanged a
             echo KEY=1 | tee .env > .env.example");
    assert_eq!(commit(&repo), ".env.example a b kept src/main");
    assert_eq!(repo.sh("git show HEAD:a | head -1"), "1");
}

#[test]
fn what_changed_while_the_run_was_stopped_is_the_users() {
    let mut repo = Repo::new().after("edit a 1 before");
    resume(
        &mut repo,
        &["both".into()],
        "echo mine > notes; edit a 3 meanwhile; edit b 1 mine; echo x > both",
    );
    repo.sh("edit a 9 agent; edit b 9 agent; echo x > new");
    assert_eq!(commit(&repo), "a b new");
    assert_eq!(repo.sh("git show HEAD:a HEAD:b | grep '[a-z]'"), "agent\nagent");
}

#[test]
fn a_commit_with_the_users_untracked_file_is_not_pushed_unless_the_user_made_it() {
    for sweep in
        ["commit all", "git add -f data; git commit -qm x; git rm -rq --cached data; git commit -qm y"]
    {
        let repo = Repo::shared().after(&format!("{IGNORED}; echo mine > notes"));
        repo.sh(sweep);
        let refusal = repo.scm(|scm| scm.push());
        assert!(
            matches!(&refusal, Push::Failed { why } if why.contains("notes") || why.contains("data/rows"))
        );
        assert_eq!(repo.sh("git -C ../origin log --format=%s main"), "first");
    }
    let mut repo = Repo::shared().after("echo mine > notes");
    resume(&mut repo, &[], "commit mine");
    repo.sh("echo more >> notes; commit agent");
    assert!(matches!(repo.scm(|scm| scm.push()), Push::Pushed { .. }));
}

#[test]
fn a_pull_declines_every_collision_with_an_ignored_or_hidden_file() {
    for theirs in [
        "ln -s /nowhere data",
        "mkdir local; echo x > local/x; git add -f local",
        "rm -r app; echo x > app",
        "edit a 9 x",
    ] {
        let repo = Repo::shared();
        repo.sh(&format!("{IGNORED}; git push -q; git update-index --assume-unchanged a; edit a 1 mine"));
        repo.mate_pushes(theirs);
        assert!(
            matches!(repo.scm(|scm| scm.pull()), Pull::Failed { why } if why.contains("uncommitted")),
            "{theirs}"
        );
        assert_eq!(repo.sh("cat app/db data/rows local; head -1 a"), "mine\nmine\nmine\nmine");
    }
}

#[test]
fn a_pull_keeps_hidden_edits_and_modes() {
    for ours in ["edit b 9 ours", "edit b 1 conflict"] {
        let repo = Repo::shared();
        repo.mate_pushes("edit b 1 theirs");
        repo.sh(&format!(
            "{ours}; commit ours; git update-index --assume-unchanged a; edit a 1 mine; chmod 600 a b"
        ));
        assert!(matches!(repo.scm(|scm| scm.pull()), Pull::Pulled { .. } | Pull::Conflict { .. }));
        assert_eq!(
            repo.sh("head -1 a; ls -l a b | cut -c1-10; git ls-files -v a"),
            "mine\n-rw-------\n-rw-------\nh a"
        );
        assert_eq!(repo.status(), "");
    }
}

#[test]
fn a_pull_merges_where_a_rebase_would_write_a_file_with_uncommitted_work() {
    let repo = Repo::shared();
    repo.mate_pushes("edit a 1 theirs");
    repo.sh("edit b 1 ours; commit ours; edit b 9 mine");
    assert_eq!(repo.scm(|scm| scm.pull()), Pull::Pulled { how: "merged origin/main".into() });
    assert_eq!([repo.read("b"), repo.status()], ["ours 2 3 4 5 6 7 8 mine", " M b"]);
}

#[test]
fn a_pull_moves_a_submodule() {
    let repo = Repo::shared();
    repo.sh("git init -q -b main ../lib; (cd ../lib; configure; echo 1 > v; commit one)
             git -c protocol.file.allow=always submodule -q add \"$PWD/../lib\" lib; commit lib; git push -q
             cd ../lib; echo 2 > v; commit two");
    repo.sh(
        "cd ../mate; git pull -q; git update-index --cacheinfo 160000,$(git -C ../lib rev-parse HEAD),lib
             git commit -qm bump; git push -q; git -C ../work config fetch.recurseSubmodules false",
    );
    assert!(matches!(repo.scm(|scm| scm.pull()), Pull::Pulled { .. }));
    assert_eq!([repo.read("lib/v"), repo.status()], ["2", ""]);
}

#[test]
fn a_rollback_brings_back_moved_and_hidden_files_with_their_modes() {
    let repo = Repo::new();
    repo.sh(&format!(
        "{IGNORED}; git update-index --assume-unchanged a; edit a 1 mine; echo mine > notes; chmod 600 notes"
    ));
    let iteration = "git mv app src; git commit -qm move; mv data/rows rows; rm notes
                     git update-index --no-assume-unchanged a; edit a 9 x; git commit -qam a";
    roll_back(&repo, iteration).unwrap();
    assert_eq!(repo.sh("cat app/db data/rows; ls -l notes | cut -c1-10"), "mine\nmine\n-rw-------");
    assert_eq!(repo.read("a"), "mine 2 3 4 5 6 7 8 9");
}

#[test]
fn a_rollback_declines_to_write_over_an_ignored_file() {
    for iteration in ["mv local b", "rm b; mv data b", "rm b; mkdir b; mv local b/local"] {
        let repo = Repo::new();
        repo.sh(IGNORED);
        assert!(roll_back(&repo, iteration).unwrap_err().to_string().contains("in the way"), "{iteration}");
        assert_eq!(repo.sh("grep -rl --exclude-dir=.git mine . | wc -l").trim(), "3");
    }
}

#[test]
fn the_start_snapshot_leaves_out_installed_packages_and_says_so() {
    let repo = Repo::new()
        .after("mkdir -p node_modules/x; echo x > node_modules/x/i; echo mine > notes; git init -q inner");
    assert_eq!(repo.sh("git ls-tree -r --name-only refs/ralph/start"), "a\nb\nnotes");
    assert_eq!(Vec::from_iter(&repo.ownership.unsaved), ["inner", "node_modules"]);
    assert_eq!(Vec::from_iter(repo.ownership.saved_files()), ["notes"]);
}

#[test]
fn a_ref_is_pruned_once_its_files_exist_elsewhere() {
    let repo = Repo::new().after(USERS_WORK);
    repo.sh("git update-ref refs/ralph/run/start refs/ralph/start");
    let git = Git::at(&repo.project.root);
    repo.sh("git commit -qm staged; mv notes ../notes");
    assert_eq!(run_refs::prune(&git, "run").unwrap(), ["refs/ralph/run/start"]);
    repo.sh("mv ../notes notes");
    assert_eq!(run_refs::prune(&git, "run").unwrap(), [""; 0]);
    assert_eq!(repo.sh("git for-each-ref refs/ralph/run"), "");
}

#[test]
fn an_undo_reverts_the_runs_commits_and_gives_the_users_work_back() {
    let repo = Repo::shared().after("edit a 1 mine; echo mine > notes");
    repo.mate_pushes("edit b 1 theirs");
    repo.sh("edit a 9 x; mkdir d; echo x > d/new; commit one; git pull -q --rebase; edit b 9 x; commit two; git tag end
             edit b 5 later; git commit -qam later; edit b 3 loose");
    undo(&repo, "end").unwrap();
    assert_eq!(repo.subjects(), "Revert 2 commits of ralph's run run, later, two, one, theirs, first");
    assert_eq!([repo.read("a"), repo.read("b")], ["mine 2 3 4 5 6 7 8 9", "theirs 2 loose 4 later 6 7 8 9"]);
    assert_eq!(repo.status(), " M a\n M b\n?? notes");
    assert!(undo(&repo, "end").unwrap_err().to_string().contains("nothing to undo"));
}

#[test]
fn an_undo_declines_where_it_would_lose_later_work() {
    for (later, cause) in [
        ("edit a 9 mine", "uncommitted work"),
        ("edit a 9 mine; commit mine", "other commits"),
        ("echo mine > b", "uncommitted work"),
    ] {
        let repo = Repo::new().after("true");
        repo.sh(&format!("edit a 9 x; rm b; commit one; git tag end; {later}"));
        let before = (repo.uncommitted(), repo.subjects());
        assert!(undo(&repo, "end").unwrap_err().to_string().contains(cause), "{later}");
        assert_eq!((repo.uncommitted(), repo.subjects()), before);
    }
}

#[test]
fn every_unfinished_operation_is_named() {
    let series = "git switch -qc side; edit a 1 x; commit x; edit b 1 y; commit y; git switch -q main; edit a 1 z; commit z";
    let cases = [
        ("git cherry-pick side~ side || true; edit a 1 settled; commit settled", "cherry-pick"),
        ("git format-patch -1 --stdout side~ | git am || true", "am"),
    ];
    for (script, operation) in cases {
        let repo = Repo::new();
        repo.sh(&format!("{series}; {script}"));
        assert_eq!(tree::open_operation(&repo.project), Some(operation));
    }
}

#[test]
fn a_file_has_the_id_that_git_gives_it() {
    let repo = Repo::new();
    repo.sh(r"git config core.autocrlf true; git config filter.up.clean 'tr a-z A-Z'; echo '*.up filter=up' > .gitattributes
              printf 'x\r\n' > crlf; echo x > a.up; touch .bashrc; chmod 444 .bashrc");
    let tree = Tree::read(&repo.project, &OwnFiles::default()).unwrap();
    assert_eq!(Vec::from_iter(tree.dirty.keys()), [".gitattributes", "a.up", "crlf"]);
    for (name, file) in &tree.dirty {
        assert_eq!(file.content, Some(repo.sh(&format!("git hash-object {name}"))), "{name}");
    }
}
