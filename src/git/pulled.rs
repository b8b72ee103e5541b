//! Moves the baseline forward by the commits that others made, so that only the agent's work is judged.
//!
//! Authors prove nothing, since a teammate may share the agent's identity. The reflogs tell which
//! commits were made in this clone and which arrived in it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::Git;
use super::blobs::{self, Contents, Edit};

/// For each file, the edits that turn the baseline's version into what others left.
#[derive(Default)]
pub struct Pulled {
    edits: BTreeMap<String, Vec<Edit>>,
}

struct Commit {
    id: String,
    parents: Vec<String>,
    time: i64,
    committer: String,
}

struct ReflogEntry {
    commit: String,
    reference: String,
    time: i64,
    message: String,
}

impl Pulled {
    pub fn find(git: &Git, start: Option<&str>, since: DateTime<Utc>) -> Result<Self> {
        if git.commit_id("HEAD").is_none() {
            return Ok(Pulled::default());
        }
        let new = commits(git, ["HEAD".to_owned()], start)?;
        let theirs = if new.is_empty() { BTreeSet::new() } else { made_by_others(git, &new, start, since)? };
        if theirs.is_empty() {
            return Ok(Pulled::default());
        }
        let tips =
            git.call(["merge-base", "--independent"].into_iter().chain(newest(&new, &theirs))).text()?;
        let mut edits = Vec::new();
        for tip in tips.lines().rev() {
            match start.and_then(|start| git.call(["merge-base", start, tip]).text().ok()) {
                Some(base) => edits.extend(blobs::edits(git, &[format!("{tip} {base}")])?),
                None => {
                    let files = blobs::files_of(git, tip)?.into_iter();
                    edits.extend(files.map(|(path, id)| Edit { path, from: None, to: Some(id) }));
                }
            }
        }
        // What the agent pushed may have come back underneath theirs, and is taken out again.
        let below = commits(git, tips.lines().map(String::from), start)?.into_iter();
        let own: Vec<String> =
            below.filter(|c| !theirs.contains(&c.id) && c.parents.len() < 2).map(|c| c.id).collect();
        edits.extend(blobs::edits(git, &own)?.into_iter().map(|Edit { path, from, to }| Edit {
            path,
            from: to,
            to: from,
        }));

        let mut pulled = Pulled::default();
        for edit in edits {
            pulled.edits.entry(edit.path.clone()).or_default().push(edit);
        }
        Ok(pulled)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.edits.keys().map(String::as_str)
    }

    /// The blobs that `replay` needs.
    pub fn blobs(&self, path: &str) -> impl Iterator<Item = &String> {
        self.edits.get(path).into_iter().flatten().flat_map(|edit| edit.from.iter().chain(&edit.to))
    }

    /// Whether the file exists after the edits, if there are any.
    pub fn leaves(&self, path: &str) -> Option<bool> {
        Some(self.edits.get(path)?.last()?.to.is_some())
    }

    pub fn replay(
        &self,
        git: &Git,
        path: &str,
        mut content: Option<Vec<u8>>,
        blobs: &Contents,
    ) -> Result<Option<Vec<u8>>> {
        for edit in self.edits.get(path).into_iter().flatten() {
            let [from, to] = [&edit.from, &edit.to].map(|id| id.as_ref().and_then(|id| blobs.get(id)));
            content = match (&content, to) {
                (Some(ours), Some(theirs)) if Some(ours) != from && ours != theirs => {
                    merge(git, [ours, from.map_or(&[], Vec::as_slice), theirs])?.or(content)
                }
                (None, _) if from.is_some() => None,
                _ => to.cloned(),
            };
        }
        Ok(content)
    }
}

/// The commits since `start` that came from a remote and were not made here, oldest first, without merges.
pub fn from_remotes(git: &Git, start: Option<&str>, since: DateTime<Utc>) -> Result<Vec<String>> {
    let new = commits(git, ["HEAD".to_owned()], start)?;
    let theirs = made_by_others(git, &new, start, since)?;
    let remotes = git.call(["rev-parse", "--remotes"]).text()?;
    let published = commits(git, remotes.lines().map(String::from), start)?.into_iter().rev();
    Ok(published.filter(|c| theirs.contains(&c.id) && c.parents.len() < 2).map(|c| c.id).collect())
}

/// Merges ours, the base and theirs. A conflict keeps both sides, so that it loses no test.
/// Git refuses a file that it takes for binary.
fn merge(git: &Git, versions: [&[u8]; 3]) -> Result<Option<Vec<u8>>> {
    let folder = tempfile::tempdir()?;
    let files = ["ours", "base", "theirs"].map(|name| folder.path().join(name));
    for (file, content) in files.iter().zip(versions) {
        fs::write(file, content)?;
    }
    let options = ["merge-file", "--stdout", "--union"].map(std::ffi::OsStr::new);
    Ok(git.call(options.into_iter().chain(files.iter().map(|file| file.as_os_str()))).bytes().ok())
}

/// Those of `chosen` that are no parent of another.
fn newest<'a>(commits: &[Commit], chosen: &'a BTreeSet<String>) -> Vec<&'a str> {
    let parents: BTreeSet<&String> =
        commits.iter().filter(|c| chosen.contains(&c.id)).flat_map(|c| &c.parents).collect();
    chosen.iter().filter(|id| !parents.contains(id)).map(String::as_str).collect()
}

/// The commits that lead to `tips` and not to `start`, newest first.
fn commits(git: &Git, tips: impl IntoIterator<Item = String>, start: Option<&str>) -> Result<Vec<Commit>> {
    let request: String =
        tips.into_iter().chain(start.map(|start| format!("^{start}"))).map(|line| line + "\n").collect();
    let call = git.call([
        "rev-list",
        "--topo-order",
        "--ignore-missing",
        "--format=%H%x09%P%x09%ct%x09%ce",
        "--stdin",
    ]);
    let commit = |line: &str| {
        let [id, parents, time, committer] = line.splitn(4, '\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        let parents = parents.split_whitespace().map(String::from).collect();
        Some(Commit { id: id.to_owned(), parents, time: time.parse().ok()?, committer: committer.to_owned() })
    };
    Ok(String::from_utf8_lossy(&call.input(request).bytes()?).lines().filter_map(commit).collect())
}

/// Those of `new` that were fetched or are older than the run, and that the run did not make.
fn made_by_others(
    git: &Git,
    new: &[Commit],
    start: Option<&str>,
    since: DateTime<Utc>,
) -> Result<BTreeSet<String>> {
    let since = since.timestamp();
    let (head, others): (Vec<_>, Vec<_>) =
        reflogs(git)?.into_iter().partition(|entry| entry.reference == "HEAD");
    let during_run =
        head.iter().take_while(|entry| Some(entry.commit.as_str()) != start || entry.time >= since);
    let elsewhere = others.iter().filter(|entry| entry.time > since);
    let mut own: BTreeSet<&String> =
        during_run.chain(elsewhere).filter(|e| e.made_its_commit()).map(|e| &e.commit).collect();
    if head.is_empty() {
        // Without a reflog, the committer is all there is to go by.
        let identity = git.call(["var", "GIT_COMMITTER_IDENT"]).text().unwrap_or_default();
        own.extend(new.iter().filter(|c| identity.contains(&format!("<{}>", c.committer))).map(|c| &c.id));
    }

    let remote = |entry: &&ReflogEntry| entry.reference.starts_with("refs/remotes/");
    let (pushes, fetches): (Vec<_>, Vec<_>) =
        others.iter().filter(remote).partition(|entry| entry.message == "update by push");
    let pulls = head.iter().filter(|entry| {
        entry.message.starts_with("pull") && !entry.made_its_commit() && !entry.message.contains("(finish)")
    });
    let mut tips: BTreeSet<String> =
        git.call(["rev-parse", "--remotes"]).text()?.lines().map(String::from).collect();
    tips.retain(|tip| pushes.iter().all(|push| push.commit != *tip));
    tips.extend(
        fetches
            .into_iter()
            .chain(pulls)
            .map(|entry| entry.commit.clone())
            .chain(git.commit_id("FETCH_HEAD").map(|id| id.to_string())),
    );
    let fetched: BTreeSet<String> = commits(git, tips, start)?.into_iter().map(|commit| commit.id).collect();

    let theirs = new.iter().filter(|c| !own.contains(&c.id) && (fetched.contains(&c.id) || c.time < since));
    Ok(theirs.map(|commit| commit.id.clone()).collect())
}

/// The entries of every reference, the newest of each first.
fn reflogs(git: &Git) -> Result<Vec<ReflogEntry>> {
    let entry = |line: &str| {
        let [commit, selector, message] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else { return None };
        let (reference, time) = selector.trim_end_matches('}').rsplit_once("@{")?;
        let time = time.parse().ok()?;
        Some(ReflogEntry {
            commit: commit.to_owned(),
            reference: reference.to_owned(),
            time,
            message: message.to_owned(),
        })
    };
    let call = git.call([
        "log",
        "--walk-reflogs",
        "--all",
        "--no-show-signature",
        "--date=unix",
        "--format=%H%x09%gD%x09%gs",
    ]);
    Ok(String::from_utf8_lossy(&call.bytes()?).lines().filter_map(entry).collect())
}

impl ReflogEntry {
    /// Whether the commit was written here, as opposed to a reference moving to one that existed.
    fn made_its_commit(&self) -> bool {
        let (action, detail) = self.message.split_once(": ").unwrap_or((&self.message, ""));
        let writes = ["commit", "cherry-pick", "revert", "am"].iter().any(|verb| action.starts_with(verb))
            || ["(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)", "(merge)"]
                .iter()
                .any(|step| action.ends_with(step));
        writes && (detail != "fast-forward" || action.starts_with("commit"))
            || detail.starts_with("Merge made by")
    }
}
