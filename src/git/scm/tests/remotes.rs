use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use chrono::Utc;

use super::*;
use crate::gates::integrity::changes::{self, Baseline};

fn pull(repo: &Repo) -> Pull {
    let outcome = repo.scm(|scm| scm.pull());
    assert_eq!(tree::open_operation(&repo.project), None);
    assert_eq!(repo.sh("git stash list; git for-each-ref refs/ralph/set-aside"), "");
    outcome
}

fn push(repo: &Repo) -> Push {
    repo.scm(|scm| scm.push())
}

fn pulled(how: &str) -> Pull {
    Pull::Pulled { how: how.into() }
}

#[test]
fn a_pull_leaves_uncommitted_work_as_it_was() {
    let cases = [
        ("true", pulled("fast-forwarded to origin/main")),
        ("edit b 9 ours; commit ours", pulled("rebased onto origin/main")),
        ("edit b 1 draft; commit draft; edit b 1 theirs; commit ours", pulled("merged origin/main")),
        ("edit b 1 ours; commit ours", Pull::Conflict { files: vec!["b".into()] }),
    ];
    for (ours, outcome) in cases {
        let repo = Repo::shared();
        repo.mate_pushes("edit b 1 theirs");
        repo.sh(&format!("git config merge.ff only; {ours}; {USERS_WORK}"));
        let before = repo.uncommitted();
        assert_eq!(pull(&repo), outcome);
        assert_eq!(repo.uncommitted(), before);
        assert_eq!(repo.read("b").starts_with("theirs"), matches!(outcome, Pull::Pulled { .. }));
    }
}

#[test]
fn uncommitted_files_in_the_way_are_named_and_kept() {
    let repo = Repo::shared();
    repo.mate_pushes("edit a 1 theirs; echo theirs > .env");
    repo.sh("edit b 1 ours; commit ours; edit a 1 mine; echo mine > .env; echo .env >> .git/info/exclude");
    assert!(matches!(pull(&repo), Pull::Failed { why } if why.contains(".env, a")));
    assert_eq!([repo.read(".env"), repo.subjects()], ["mine", "ours, first"]);
}

#[test]
fn a_file_that_was_once_committed_is_not_replayed_over() {
    let repo = Repo::shared();
    repo.mate_pushes("edit a 1 theirs");
    repo.sh("echo key > .env; commit oops; git rm -q --cached .env; echo .env > .gitignore; commit mend");
    assert_eq!((pull(&repo), repo.read(".env")), (pulled("merged origin/main"), "key".into()));
}

#[test]
fn published_commits_are_merged_and_not_rewritten() {
    let repo = Repo::shared();
    repo.mate_pushes("edit a 1 theirs");
    repo.sh("edit b 1 ours; commit ours; git push -q origin main:review");
    assert_eq!(pull(&repo), pulled("merged origin/main"));
}

#[test]
fn a_stopped_pull_leaves_everything_as_it_was() {
    for hook in ["pre-rebase", "post-checkout", "prepare-commit-msg", "pre-merge-commit", "commit-msg"] {
        let repo = Repo::shared();
        if matches!(hook, "pre-merge-commit" | "commit-msg") {
            repo.sh("hook pre-rebase 'exit 1'");
        }
        repo.mate_pushes("edit b 1 theirs");
        repo.sh(&format!("edit b 9 ours; commit ours; {USERS_WORK}; hook {hook} 'touch ../stop; sleep 300'"));
        let before = (repo.uncommitted(), repo.sh("git symbolic-ref HEAD; git rev-parse HEAD"));
        assert!(matches!(pull(&repo), Pull::Failed { why } if why.contains("stopped")), "{hook}");
        assert_eq!((repo.uncommitted(), repo.sh("git symbolic-ref HEAD; git rev-parse HEAD")), before);
    }
}

#[test]
fn without_an_upstream_origins_branch_of_the_same_name_is_pulled() {
    let repo = Repo::shared();
    repo.sh("git branch --unset-upstream");
    assert_eq!(pull(&repo), Pull::UpToDate);
    repo.mate_pushes("edit a 1 theirs");
    assert_eq!(pull(&repo), pulled("fast-forwarded to origin/main"));
}

#[test]
fn with_nowhere_to_go_both_are_skipped_and_an_unreachable_remote_fails() {
    for script in ["git remote remove origin", "git switch -q --detach"] {
        let repo = Repo::shared();
        repo.sh(script);
        assert!(
            matches!((pull(&repo), push(&repo)), (Pull::Skipped { .. }, Push::Skipped { .. })),
            "{script}"
        );
    }
    let repo = Repo::shared();
    repo.sh("mv ../origin ../moved");
    assert!(matches!((pull(&repo), push(&repo)), (Pull::Failed { .. }, Push::Failed { .. })));
}

#[test]
fn a_new_branch_is_pushed_under_its_own_name_and_then_tracks_it() {
    for start in ["--no-track", "--track"] {
        let repo = Repo::shared();
        repo.sh(&format!("git config push.default upstream; git switch -qc topic {start} origin/main"));
        repo.sh("edit a 1 ours; commit ours");
        assert_eq!(matches!(pull(&repo), Pull::Skipped { .. }), start == "--no-track");
        assert_eq!(push(&repo), Push::Pushed { to: "origin/topic".into() });
        assert_eq!(push(&repo), Push::UpToDate);
        assert_eq!(
            repo.sh("git rev-parse --abbrev-ref @{u}; git -C ../origin log --format=%s main"),
            "origin/topic\nfirst"
        );
    }
}

#[test]
fn nobody_is_asked_for_a_password() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            BufReader::new(&client).lines().map_while(Result::ok).find(String::is_empty);
            let refusal = "HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"git\"\r\n\r\n";
            client.write_all(refusal.as_bytes()).unwrap();
        }
    });
    let repo = Repo::shared();
    repo.sh(&format!(
        "hook ask 'touch ../asked'; git config core.askPass .git/hooks/ask; git config credential.helper ''
         git config http.proxy ''; git remote set-url origin http://{address}/repo"
    ));
    assert!(matches!((pull(&repo), push(&repo)), (Pull::Failed { .. }, Push::Failed { .. })));
    assert!(!repo.project.root.join("../asked").exists());
}

#[test]
fn a_push_never_forces() {
    let repo = Repo::shared();
    repo.mate_pushes("edit a 1 theirs");
    repo.sh("git config remote.origin.push '+refs/heads/*:refs/heads/*'; edit b 1 ours; commit ours");
    assert!(matches!(push(&repo), Push::Failed { why } if why.contains("rejected")));
    assert_eq!(repo.sh("git -C ../origin log -1 --format=%s"), "theirs");
}

#[test]
fn only_the_agents_commits_are_judged_after_pulls_and_pushes() {
    let repo = Repo::shared();
    repo.sh("for name in ours theirs; do printf 'def test_%s():\\n    assert %s() == 1\\n' $name $name > test_$name.py; done
             commit tests; git push -q");
    let git = Git::at(&repo.project.root);
    let baseline =
        Baseline { start_commit: git.commit_id("HEAD"), started_at: Some(Utc::now()), ..Baseline::default() };
    repo.sh("rm test_ours.py");
    for (round, theirs) in ["rm test_theirs.py", "edit a 1 theirs"].into_iter().enumerate() {
        repo.mate_pushes(theirs);
        repo.sh(&format!("edit b 1 {round}"));
        repo.scm(|scm| scm.commit(&FileHashes::new(), "ours")).unwrap();
        assert_eq!(pull(&repo), pulled("rebased onto origin/main"));
        assert!(matches!(push(&repo), Push::Pushed { .. }));
        let findings = changes::review(&git, &baseline, &[], std::time::Duration::MAX, &mut || {
            crate::os::process::Control::Continue
        })
        .unwrap()
        .findings;
        let blamed = format!("{findings:?}");
        assert!(blamed.contains("test_ours") && !blamed.contains("test_theirs"), "{blamed}");
    }
}
