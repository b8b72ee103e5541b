//! Gives a copy a git repository of its own, for tests and build scripts that call git.
//!
//! It reads the project's objects and has its branches and tags, but no remote and no hook, and whatever is
//! committed in it stays in it.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::git::project::Project;
use crate::git::tree::snapshot;
use crate::git::{CommitId, Git, TreeId};

const SHA256_LENGTH: usize = 64;
const MESSAGE: &str = "The tree under test";

/// Makes `root`, which has no repository, a clean checkout of a commit of `tree` on top of the project's HEAD.
///
/// Every claim pays for each process here, so what `gitrepository-layout` documents is written as files.
pub fn create(project: &Project, root: &Path, tree: &TreeId) -> Result<()> {
    let live = project.require_git()?;
    let live_dir = project.common_dir().unwrap_or_default();
    let dir = root.join(".git");
    for folder in ["objects/info", "refs/heads", "refs/tags", "info"] {
        fs::create_dir_all(dir.join(folder))?;
    }
    fs::write(dir.join("config"), config(&live, tree))?;
    fs::write(dir.join("objects/info/alternates"), live_dir.join("objects").as_os_str().as_encoded_bytes())?;
    for name in ["shallow", "info/exclude"] {
        if live_dir.join(name).is_file() {
            fs::copy(live_dir.join(name), dir.join(name))?;
        }
    }

    let format = "--format=%(HEAD)%(tree) %(objectname) %(refname)";
    let listing = live.call(["for-each-ref", format, "refs/heads", "refs/tags", "refs/remotes"]).text()?;
    let mut references = String::new();
    let mut checked_out = None;
    for line in listing.lines() {
        let mut fields = line.rsplitn(3, ' ');
        let (Some(name), Some(id), Some(rest)) = (fields.next(), fields.next(), fields.next()) else {
            continue;
        };
        references += &format!("{id} {name}\n");
        if let Some(its_tree) = rest.strip_prefix('*') {
            checked_out = Some((name, CommitId::new(id), its_tree));
        }
    }
    fs::write(dir.join("packed-refs"), references)?;
    let branch = checked_out.as_ref().map_or("refs/heads/detached", |(name, ..)| name);
    fs::write(dir.join("HEAD"), format!("ref: {branch}\n"))?;

    let copy = Git::at(root);
    let commit = match checked_out {
        Some((_, head, its_tree)) if its_tree == &**tree => head,
        Some((_, head, _)) => snapshot::commit(&copy, tree, &[head], MESSAGE)?,
        None => match live.head() {
            Some(head) if live.tree_of(Some(&head))? == *tree => head,
            head => snapshot::commit(&copy, tree, head.as_slice(), MESSAGE)?,
        },
    };
    let branch_file = dir.join(branch);
    fs::create_dir_all(branch_file.parent().unwrap_or(&dir))?;
    fs::write(branch_file, format!("{commit}\n"))?;
    copy.call(["-c", "core.hooksPath=no-hooks", "read-tree", tree]).run()
}

/// The repository's format, and the user's identity for tests that commit.
fn config(live: &Git, tree: &TreeId) -> String {
    let mut config = format!("[core]\nfilemode = {}\n", cfg!(unix));
    if tree.len() == SHA256_LENGTH {
        config += "repositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n";
    } else {
        config += "repositoryformatversion = 0\n";
    }
    config += "[user]\n";
    let identity = live.call(["config", "--get-regexp", r"^user\.(name|email)$"]).text().unwrap_or_default();
    for (key, value) in identity.lines().filter_map(|line| line.strip_prefix("user.")?.split_once(' ')) {
        config += &format!("{key} = \"{}\"\n", value.replace('\\', r"\\").replace('"', "\\\""));
    }
    config
}
