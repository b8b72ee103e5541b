//! Makes repositories, and checks that git can work in one.

use anyhow::{Result, ensure};

use super::Git;

/// The major and minor number of the oldest git that has every option ralph uses.
const OLDEST_GIT: (u32, u32) = (2, 25);

impl Git {
    /// Fails if git is missing or older than [`OLDEST_GIT`]. A version that cannot be read passes.
    pub fn check_version(&self) -> Result<()> {
        let printed = self.call(["version"]).text()?;
        let (major, minor) = OLDEST_GIT;
        ensure!(
            version_in(&printed).is_none_or(|version| version >= OLDEST_GIT),
            "{printed} is too old; install git {major}.{minor} or newer"
        );
        Ok(())
    }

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

fn version_in(printed: &str) -> Option<(u32, u32)> {
    let mut numbers = printed.strip_prefix("git version ")?.split(['.', ' ']).map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        assert!(version_in("git version 2.9.5").unwrap() < OLDEST_GIT);
        assert_eq!(version_in("git version 2.39.3 (Apple Git-146)"), Some((2, 39)));
        assert_eq!(version_in("git version 2.47.1.windows.2"), Some((2, 47)));
    }
}
