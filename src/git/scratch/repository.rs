//! Gives a copy a git repository of its own, for tests and build scripts that call git.
//!
//! It reads the project's objects and has its branches and tags, but no remote and no hook, and whatever is
//! committed in it stays in it.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::git::project::Project;
use crate::git::tree::snapshot;
use crate::git::{Git, TreeId};

const SHA256_LENGTH: usize = 64;

/// Makes `root`, which has no repository, a clean checkout of a commit of `tree` on top of the project's HEAD.
pub fn create(project: &Project, root: &Path, tree: &TreeId) -> Result<()> {
    let live = project.require_git()?;
    let live_dir = project.common_dir().unwrap_or_default();
    let copy = Git::at(root);
    let dir = root.join(".git");

    let format = if tree.len() == SHA256_LENGTH { "sha256" } else { "sha1" };
    copy.call(["init", "--quiet", "--template="])
        .env("GIT_DEFAULT_HASH", format)
        .env("GIT_DEFAULT_REF_FORMAT", "files")
        .run()?;
    fs::write(dir.join("objects/info/alternates"), live_dir.join("objects").as_os_str().as_encoded_bytes())?;
    fs::create_dir_all(dir.join("info"))?;
    for name in ["shallow", "info/exclude"] {
        if live_dir.join(name).is_file() {
            fs::copy(live_dir.join(name), dir.join(name))?;
        }
    }
    let format = "--format=%(objectname) %(refname)";
    let references =
        live.call(["for-each-ref", format, "refs/heads", "refs/tags", "refs/remotes"]).bytes()?;
    fs::write(dir.join("packed-refs"), references)?;
    for key in ["user.name", "user.email"] {
        if let Some(value) = live.config(key) {
            copy.call(["config", "--", key, &value]).run()?;
        }
    }

    let branch = live.current_branch().unwrap_or_else(|| "detached".to_owned());
    fs::write(dir.join("HEAD"), format!("ref: refs/heads/{branch}\n"))?;
    let head = live.head();
    let commit = match head {
        Some(head) if live.tree_of(Some(&head))? == *tree => head,
        _ => snapshot::commit(&copy, tree, head.as_slice(), "The tree under test")?,
    };
    copy.call(["-c", "core.hooksPath=no-hooks", "update-ref", "HEAD", &commit]).run()?;
    copy.call(["-c", "core.hooksPath=no-hooks", "read-tree", tree]).run()
}
