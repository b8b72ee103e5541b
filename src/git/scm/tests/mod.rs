mod commit;
mod ownership;
mod random;
mod remotes;
mod rollback;

use std::fs;
use std::path::Path;
use std::time::Duration;

use tempfile::TempDir;

use super::*;
use crate::git::export::Export;
use crate::git::own_files::RunFiles;
use crate::git::tree::{self, FileHashes, Tree, snapshot};
use crate::git::{CommitId, Git, without_location};
use crate::os::process::{Exit, Job};

/// `commit MESSAGE` commits everything; `edit FILE N TEXT` replaces a line; `hook NAME SCRIPT` installs one.
const HELPERS: &str = r#"set -e
commit() { git add -A; git commit -qm "$1"; }
edit() { sed "$2s/.*/$3/" "$1" > "$1.new"; mv "$1.new" "$1"; }
hook() { mkdir -p .git/hooks; printf '#!/bin/sh\n%s\n' "$2" > .git/hooks/$1; chmod +x .git/hooks/$1; }
configure() {
    git config user.name Dev; git config user.email dev@example.com
    git config commit.gpgSign false; git config core.hooksPath .git/hooks
}
"#;

/// A repository in the folder `work`, and a run in it.
pub struct Repo {
    _folder: TempDir,
    pub project: Project,
    ownership: Ownership,
    start: Option<CommitId>,
    snapshot: Option<CommitId>,
}

pub fn sh(folder: &Path, script: &str) -> String {
    let job = Job::shell(&format!("{HELPERS}{script}"), folder, Duration::from_secs(60));
    let job = without_location(job);
    let output = job.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").capture().unwrap();
    assert_eq!(output.exit, Exit::Code(0), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}

impl Repo {
    pub fn empty() -> Repo {
        let folder = tempfile::tempdir().unwrap();
        sh(folder.path(), "git init -q -b main work; cd work; configure");
        let project = Project::around(&folder.path().join("work"));
        Repo { _folder: folder, project, ownership: Ownership::default(), start: None, snapshot: None }
    }

    /// Has the files `a` and `b`, each with the lines 1 to 9.
    pub fn new() -> Repo {
        let repo = Repo::empty();
        repo.sh("printf '%s\\n' 1 2 3 4 5 6 7 8 9 | tee a > b; commit first");
        repo
    }

    /// With a bare `origin`, and a teammate's clone in `../mate`.
    pub fn shared() -> Repo {
        let repo = Repo::new();
        repo.sh(
            "git init -q --bare -b main ../origin; git remote add origin ../origin; git push -qu origin main
                 git clone -q ../origin ../mate; cd ../mate; configure",
        );
        repo
    }

    /// Starts the run after the user has done this.
    pub fn after(mut self, script: &str) -> Repo {
        self.sh(script);
        let tree = Tree::read(&self.project, &OwnFiles::default()).unwrap();
        self.ownership = Ownership::take(&self.project, &tree);
        self.start = tree.head.clone();
        self.snapshot = Some(snapshot::save(&self.project, &tree, "refs/ralph/start", "start").unwrap());
        self
    }

    pub fn sh(&self, script: &str) -> String {
        sh(&self.project.root, script)
    }

    fn mate_pushes(&self, script: &str) {
        self.sh(&format!("cd ../mate; git pull -q; {script}; commit theirs; git push -q"));
    }

    /// The run is stopped as soon as the file `../stop` appears.
    fn scm<T>(&self, act: impl FnOnce(&mut Scm) -> T) -> T {
        let stop = self.project.root.join("../stop");
        act(&mut Scm {
            project: &self.project,
            own: &OwnFiles::of(&self.project.root, &RunFiles::default()),
            ownership: &self.ownership,
            start: self.start.as_ref(),
            snapshot: self.snapshot.as_ref(),
            watchdog: &mut || if stop.exists() { Control::Stop } else { Control::Continue },
        })
    }

    pub fn status(&self) -> String {
        self.sh("git status --porcelain -uall")
    }

    /// Everything uncommitted: staged, unstaged and untracked.
    fn uncommitted(&self) -> String {
        self.sh("git status --porcelain -uall; git diff -U0 --cached | grep '^[-+]' || true
                 git diff -U0 | grep '^[-+]' || true; git ls-files -oz | xargs -0 cat /dev/null")
    }

    pub fn subjects(&self) -> String {
        self.sh("git log --topo-order --format=%s").replace('\n', ", ")
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.project.root.join(file)).unwrap().trim_end().replace('\n', " ")
    }
}

/// Staged, unstaged and untracked work.
const USERS_WORK: &str = "edit a 1 staged; git add a; edit a 3 unstaged; echo mine > notes; echo new > added
                          git add added";

#[test]
fn a_scratch_index_leaves_the_users_split_index_alone() {
    const INDEX_FILES: &str = "cksum .git/index .git/sharedindex.*; ls .git";
    let repo = Repo::new();
    repo.sh(&format!("git config core.splitIndex true; {USERS_WORK}"));
    let before = repo.sh(INDEX_FILES);

    let repo = repo.after("echo more > b");
    repo.sh("echo new > c");
    repo.scm(|scm| scm.mark()).unwrap();
    repo.scm(|scm| scm.uncommitted(&FileHashes::new())).unwrap().unwrap();
    let git = Git::at(&repo.project.root);
    Export::of(&git, &git.head().unwrap()).unwrap().add(|_| true).unwrap();
    assert_eq!(repo.sh(INDEX_FILES), before);

    let users_work = repo.status().replace("?? c\n", "");
    repo.scm(|scm| scm.commit(&FileHashes::new(), "work")).unwrap().unwrap();
    assert_eq!(repo.sh("git show --format= --name-only"), "c");
    assert_eq!(repo.status(), users_work);
}

#[test]
fn a_missing_identity_comes_with_its_fix() {
    let repo = Repo::new();
    check_identity(&repo.project).unwrap();
    repo.sh("git config user.name ''");
    // The environment outranks the setting.
    if std::env::var_os("GIT_AUTHOR_NAME").is_none() {
        assert!(
            check_identity(&repo.project).unwrap_err().to_string().contains("git config --global user.name")
        );
    }
}

/// A run that one version stored is carried on by the next, which must name its content alike.
#[test]
fn content_has_the_same_digest_committed_or_not() {
    const DIGEST: &str = "9fad3f5ec92f898f";
    let repo = Repo::empty();
    let git = Git::at(&repo.project.root);
    let own = OwnFiles::default();
    repo.sh("echo one > a; commit first");
    let mut committed = tree::Committed { head: git.head(), digest: String::new() };
    for step in ["echo two > a; echo new > b", "git commit -qam second", "commit third"] {
        repo.sh(step);
        let tree = Tree::read(&repo.project, &own).unwrap();
        tree.follow_head(&git, &own, &mut committed);
        assert_eq!(tree.digest(&committed, |_| false), DIGEST, "{step}");
    }
}
