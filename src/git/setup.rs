//! Makes repositories, and checks that git can work in one.

use std::env;
use std::path::Path;

use anyhow::Result;

use super::Git;
use crate::os::process::Job;

impl Git {
    /// Makes a repository for the user, from the user's template.
    pub fn init(&self) -> Result<()> {
        self.call(["init", "--quiet"]).run()
    }

    /// Makes a throwaway repository, which gets none of the hooks in the user's template.
    pub fn init_without_template(&self) -> Result<()> {
        self.call(["init", "--quiet", "--template="]).run()
    }

    /// Commits every file. This is for a repository that ralph made, which holds nothing of the user's.
    pub fn commit_everything(&self, message: &str) -> Result<()> {
        self.call(["add", "--all"]).run()?;
        self.call(["commit", "--quiet", "--message", message]).run()
    }

    /// Fails, in git's own words, if git is missing or refuses the repository.
    pub fn check_repository(&self) -> Result<()> {
        self.call(["rev-parse", "--git-dir"]).run()
    }

    /// Fails, in git's own words, if git cannot compare the files with the index.
    pub fn check_status(&self) -> Result<()> {
        self.call(["status", "--porcelain"]).run()
    }

    /// Who git would commit as, like `Name <address>`. `None` if git would refuse to commit.
    pub fn identity(&self) -> Option<String> {
        self.call(["var", "GIT_AUTHOR_IDENT"]).run().ok()?;
        self.committer()
    }

    pub(super) fn committer(&self) -> Option<String> {
        let with_time = self.call(["var", "GIT_COMMITTER_IDENT"]).text().ok()?;
        with_time.split_inclusive('>').next().map(String::from)
    }
}

/// Keeps the user's git settings from `job` and its children. They read `home/.gitconfig` alone.
pub fn with_home(mut job: Job, home: &Path) -> Job {
    for (name, _) in env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"GIT_") {
            job = job.env_remove(name);
        }
    }
    job.env("GIT_CONFIG_NOSYSTEM", "1")
        .env("HOME", home)
        .env("USERPROFILE", home)
        .env("XDG_CONFIG_HOME", home)
}
