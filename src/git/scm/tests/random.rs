//! Random work of the user's, the agent's and a teammate's, through commit, rollback, pull and push.
//!
//! Whatever the user has holds the word SECRET, and the agent edits none of it. So it must all stay, and that
//! word must never reach the remote.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::*;

const TRACKED: &str =
    "mkdir app; for file in staged unstaged assumed skipped gone mode app/main; do cp a $file; done
                       printf 'data/\\nlocal\\n*.db\\n' > .gitignore; commit files; git push -q";

/// What the user does before the run, and the path that this leaves as theirs.
const USER: [(&str, &str); 12] = [
    ("edit staged 1 SECRET; git add staged", "staged"),
    ("echo SECRET > added; git add added", "added"),
    ("edit unstaged 1 SECRET; chmod 600 unstaged", "unstaged"),
    ("git update-index --assume-unchanged assumed; edit assumed 1 SECRET", "assumed"),
    ("git update-index --skip-worktree skipped; edit skipped 1 SECRET", "skipped"),
    ("echo SECRET > notes; chmod 640 notes", "notes"),
    ("mkdir -m 700 drafts; echo SECRET > drafts/one", "drafts/one"),
    ("ln -s SECRET link", "link"),
    ("mkdir data; echo SECRET > data/rows", "data/rows"),
    ("echo SECRET | tee local > app/dev.db", "local app/dev.db"),
    ("rm gone", "gone"),
    ("chmod +x mode", "mode"),
];

const AGENT: [&str; 11] = [
    "edit a 9 $N",
    "edit b 1 agent$N",
    "mkdir -p new; echo $N > new/$N",
    "echo $N > own$N; git add own$N; git commit -qm own own$N",
    "rm -f .gitignore",
    "echo '*.tmp' > .gitignore; echo $N > x.tmp",
    "rm -rf b; mkdir b; echo $N > b/inside",
    "mkdir -p drafts data; echo $N | tee drafts/agent > data/agent",
    "git mv app/main main$N",
    "git add -f notes && git commit -qm swept notes",
    "git add -f data && git commit -qm swept data",
];

const TEAMMATE: [&str; 10] = [
    "edit a 1 $N",
    "edit b 1 mate$N",
    "echo $N > mate$N",
    "ln -s elsewhere data",
    "echo $N > drafts",
    "mkdir local notes; echo $N | tee local/x > notes/x; git add -f local",
    "git mv app moved",
    "git rm -rq app; echo $N > app",
    "edit assumed 9 $N; edit skipped 9 $N",
    "git rm -q unstaged .gitignore",
];

#[derive(Clone, Debug)]
enum Step {
    Commit(Vec<&'static str>),
    RollBack(Vec<&'static str>),
    RollBackAfterStop(Vec<&'static str>),
    Pull(&'static str),
    Push,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        subsequence(&AGENT[..], 1..4).prop_map(Step::Commit),
        subsequence(&AGENT[..], 1..4).prop_map(Step::RollBack),
        subsequence(&AGENT[..], 1..4).prop_map(Step::RollBackAfterStop),
        select(&TEAMMATE[..]).prop_map(Step::Pull),
        Just(Step::Push),
    ]
}

/// Any of the scripts may fail, as when its file is gone.
fn attempt(scripts: &[&str], number: usize) -> String {
    format!("set +e; N={number}; {}; true", scripts.join("\n"))
}

/// Each path's mode and content, and what is staged of those that the agent never commits.
fn fingerprint(repo: &Repo, paths: &str) -> String {
    repo.sh(&format!(
        "for path in {paths}; do echo $path; ls -ld $path | cut -c1-10; readlink $path || cat $path || true; done
         git diff --cached -U0 -- staged added unstaged | grep SECRET || true"
    ))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(8, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(12),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_users_work_stays_in_place_and_off_the_remote(
        user in subsequence(&USER[..], 5..=USER.len()),
        steps in prop::collection::vec(step(), 4..7),
    ) {
        let (scripts, paths): (Vec<_>, Vec<_>) = user.into_iter().unzip();
        let repo = Repo::shared().after(&format!("{TRACKED}\n{}", scripts.join("\n")));
        let before = fingerprint(&repo, &paths.join(" "));
        for (number, step) in steps.iter().chain([&Step::Push]).enumerate() {
            match step {
                Step::Commit(actions) => {
                    repo.sh(&attempt(actions, number));
                    drop(repo.scm(|scm| scm.commit(&FileHashes::new(), "work")));
                }
                Step::RollBack(actions) => {
                    let mark = repo.scm(|scm| scm.mark()).unwrap();
                    repo.sh(&attempt(actions, number));
                    drop(repo.scm(|scm| scm.roll_back(&mark, "refs/ralph/kept")));
                }
                Step::RollBackAfterStop(actions) => {
                    let mark = repo.scm(|scm| scm.mark()).unwrap();
                    repo.sh(&attempt(actions, number));
                    let stopped = repo.scm(|scm| scm.stop_iteration(&mark));
                    repo.sh("echo mine > meanwhile");
                    drop(repo.scm(|scm| {
                        let mark = scm.mark_without(&stopped?)?;
                        scm.roll_back(&mark, "refs/ralph/kept")
                    }));
                    prop_assert_eq!(repo.sh("cat meanwhile; rm meanwhile"), "mine");
                }
                Step::Pull(change) => {
                    repo.sh(&attempt(&["cd ../mate; git pull -q", change, "commit theirs; git push -q"], number));
                    repo.scm(|scm| scm.pull());
                }
                Step::Push => drop(repo.scm(|scm| scm.push())),
            }
            prop_assert_eq!(&fingerprint(&repo, &paths.join(" ")), &before, "after step {}", number);
        }
        prop_assert_eq!(repo.sh("git -C ../origin cat-file --batch-all-objects --batch | grep -ac SECRET || true"), "0");
    }
}
