//! Which repository a child's git works in, and that it starts no maintenance there.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::os::process::Job;

/// git sets these inside its hooks, and they would point every command at another repository.
pub const LOCATION_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

/// Git hands its `-c` options on in this variable, which leaves the user's `GIT_CONFIG_COUNT` as it is.
const SETTINGS_VARIABLE: &str = "GIT_CONFIG_PARAMETERS";
/// A job's children are killed when it ends, and maintenance that is killed leaves its lock files behind.
const NO_MAINTENANCE: &str = "'gc.auto=0' 'maintenance.auto=false'";

/// The working tree and the git directory that the user's variables name, if that tree has no `.git`.
static NAMED_BY_VARIABLES: LazyLock<Option<(PathBuf, PathBuf)>> = LazyLock::new(|| {
    let git_dir = dunce::canonicalize(env::var_os("GIT_DIR")?).ok()?;
    let root = dunce::canonicalize(env::var_os("GIT_WORK_TREE")?).ok()?;
    if root.join(".git").exists() || !git_dir.join("HEAD").exists() { None } else { Some((root, git_dir)) }
});

/// The git directory of `root`, where only `GIT_DIR` and `GIT_WORK_TREE` tie the two together.
pub fn git_dir_from_variables(root: &Path) -> Option<PathBuf> {
    let (named_root, git_dir) = NAMED_BY_VARIABLES.as_ref()?;
    if named_root == root { Some(git_dir.clone()) } else { None }
}

/// Lets any git that `job` runs find the repository of the job's folder, even when ralph runs inside one of
/// git's hooks, and keeps it from starting maintenance.
pub fn without_location(job: Job) -> Job {
    let mut settings = env::var_os(SETTINGS_VARIABLE).unwrap_or_default();
    if !settings.is_empty() {
        settings.push(" ");
    }
    settings.push(NO_MAINTENANCE);
    let job = LOCATION_VARIABLES.iter().fold(job, Job::env_remove).env(SETTINGS_VARIABLE, settings);
    match NAMED_BY_VARIABLES.as_ref() {
        Some((root, git_dir)) if job.folder() == Some(root) => {
            job.env("GIT_DIR", git_dir).env("GIT_WORK_TREE", root)
        }
        _ => job,
    }
}
