//! Worktrees, the verified merge, and a build's jobs.

mod jobs;
#[cfg(target_os = "linux")]
mod kills;
mod merges;
mod worktrees;

use crate::support::Project;

const PLAN: &str = "IMPLEMENTATION_PLAN.md";
/// An agent's last step in a turn that does all the work.
const DONE: &str = "git add -A && git commit -qm work; echo RALPH_COMPLETE";
/// Sets `$name` to the last word of the job's item, and makes a file of that name.
const MAKE_IT: &str = "name=${RALPH_TASK##* }; echo $name > $name.txt";

impl Project {
    fn run_in(&self, worktree: &str) -> assert_cmd::assert::Assert {
        self.ralph(&["run", "-p", &format!("Do {worktree}."), "--worktree", worktree])
    }

    /// All that a merge may change in the checkout.
    fn checkout(&self) -> String {
        self.output_of("git rev-parse HEAD; git status --porcelain; git diff HEAD; git worktree list | wc -l")
    }
}

/// A plan of items that may all run together.
fn independent(names: &[&str]) -> String {
    names.iter().map(|name| format!("- [ ] [P] make {name}\n")).collect()
}
