//! Reads trees, blobs and differences from git's object store, many at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result};

use super::Git;

/// The content of blobs, by id.
pub type Contents = HashMap<String, Vec<u8>>;

/// A file going from one blob to another. `None` is no file.
pub struct Edit {
    pub path: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

/// The parts of the output of a command that was given `-z`.
pub fn fields(output: &[u8]) -> impl Iterator<Item = String> {
    output
        .split(|byte| *byte == 0)
        .filter(|field| !field.is_empty())
        .map(|field| String::from_utf8_lossy(field).into_owned())
}

/// Not a link or a submodule.
fn is_file(mode: &str) -> bool {
    mode.starts_with("100")
}

/// The blob of each file in `commit`.
pub fn files_of(git: &Git, commit: &str) -> Result<BTreeMap<String, String>> {
    let listing = git.call(["ls-tree", "-r", "-z", commit]).bytes();
    let listing =
        listing.with_context(|| format!("cannot read commit {commit} to compare the tests with it"))?;
    let file = |entry: String| {
        let (about, path) = entry.split_once('\t').filter(|(about, _)| is_file(about))?;
        Some((path.to_owned(), about.rsplit(' ').next()?.to_owned()))
    };
    Ok(fields(&listing).filter_map(file).collect())
}

pub fn read_blobs<'a>(git: &Git, ids: impl Iterator<Item = &'a String>) -> Result<Contents> {
    let ids: BTreeSet<&String> = ids.collect();
    let request: String = ids.iter().map(|id| format!("{id}\n")).collect();
    let output = git.call(["cat-file", "--batch"]).input(request).bytes()?;
    let mut rest = output.as_slice();
    let mut next = || {
        let (header, tail) = rest.split_at(memchr::memchr(b'\n', rest)?);
        let size: usize = std::str::from_utf8(header).ok()?.rsplit(' ').next()?.parse().ok()?;
        rest = tail.get(size + 2..)?;
        tail.get(1..=size).map(<[u8]>::to_vec)
    };
    let missing = |id| format!("git has no object {id}; run `git fsck`, or fetch the full history");
    ids.into_iter().map(|id| Ok((id.clone(), next().with_context(|| missing(id))?))).collect()
}

/// The edits of each line of `requests` in turn. A line is a commit, then what to compare it with
/// if not its parent.
pub fn edits(git: &Git, requests: &[String]) -> Result<Vec<Edit>> {
    let call = git.call(["diff-tree", "--stdin", "-r", "-z", "--root", "--no-commit-id", "--no-renames"]);
    let output = call.input(requests.iter().map(|line| format!("{line}\n")).collect::<String>()).bytes()?;
    let mut fields = fields(&output);
    let mut edits = Vec::new();
    while let (Some(about), Some(path)) = (fields.next(), fields.next()) {
        if let [old_mode, new_mode, from, to, _] =
            about.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..]
        {
            let blob = |mode, id: &str| is_file(mode).then(|| id.to_owned());
            edits.push(Edit { path, from: blob(old_mode, from), to: blob(new_mode, to) });
        }
    }
    Ok(edits)
}
