//! Makes repositories, and checks that git can work in one.

use anyhow::Result;

use super::Git;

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
