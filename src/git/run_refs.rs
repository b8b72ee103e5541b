//! The refs under `refs/ralph/RUN/`, which hold the user's saved work and the iterations that were rolled back.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{BlobId, CommitId, Git, output, provenance};

/// Deletes those refs of a run whose files all exist elsewhere, and returns the names of the others.
pub fn prune(git: &Git, run: &str) -> Result<Vec<String>> {
    let names = git.call(["for-each-ref", "--format=%(refname)", &format!("refs/ralph/{run}/")]).text()?;
    let mut kept = Vec::new();
    for name in names.lines() {
        match git.commit_id(name) {
            Some(commit) if !is_only_copy(git, &commit)? => {
                git.call(["update-ref", "-d", name, &commit]).run()?
            }
            _ => kept.push(name.to_owned()),
        }
    }
    Ok(kept)
}

/// Whether the commit leads to a version of a file that is on no branch or tag, and is not the one on disk.
fn is_only_copy(git: &Git, commit: &CommitId) -> Result<bool> {
    let unshared = git.call(["rev-list", commit, "--not", "--branches", "--tags", "--"]).text()?;
    let mut versions = git.edits_of(output::commit_ids(&unshared).iter())?;
    // A snapshot with staged work has two parents, and so no edits of its own above.
    versions.extend(git.diff_commits(git.first_parent(commit).as_ref(), Some(commit))?);
    if unshared.is_empty() {
        return Ok(false);
    }
    let tips = output::commit_ids(&git.call(["rev-parse", "--branches"]).text()?);
    let later = provenance::commits_between(git, Some(commit), &tips)?;
    let committed = git.edits_of(later.iter().map(|commit| &commit.id))?;
    let mut elsewhere: BTreeSet<BlobId> =
        committed.into_iter().filter_map(|edit| Some(edit.after?.id)).collect();
    let on_disk = versions.iter().map(|edit| &edit.path).filter(|path| git.root().join(path).is_file());
    elsewhere.extend(git.blob_ids_on_disk(on_disk)?);
    Ok(versions.iter().filter_map(|edit| edit.after.as_ref()).any(|version| !elsewhere.contains(&version.id)))
}
