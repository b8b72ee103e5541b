//! The one answer to "whose is this path?", for the git gate, commit, rollback, pull, push and undo.
//!
//! ralph touches only what the run made. The user's is whatever was uncommitted, ignored or hidden from git
//! when the run began, and whatever appeared or changed while it was stopped. A file that is made from another
//! terminal during a turn cannot be told from the agent's, so `secrets` guards the worst of those by name.

pub(super) mod identity;
pub mod secrets;
mod while_stopped;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::{DateTime, Utc};

pub use self::while_stopped::LeftBehind;
use super::output::Change;
use super::project::Project;
use super::scm::has_change;
use super::tree::{DirtyFile, FileHashes, Tree, hidden, snapshot};
use super::{CommitId, Git, dependencies, provenance};

/// A run that ends short lists at most this many of its uncommitted files.
pub const MOST_LEFT_BEHIND: usize = 1_000;
/// The files inside ignored folders are known one by one up to this number, since every turn stores them.
const MOST_KNOWN_INSIDE: usize = 500;

/// What is the user's in a working tree. A run takes it at its start and adds to it at each resume.
///
/// It holds names and hashes, never content: that is in the commits of `tree::snapshot`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ownership {
    /// When the run last took over the tree. `None` if only `dirty` and `hidden` are known.
    pub taken_at: Option<DateTime<Utc>>,
    /// The content of each uncommitted file. A deleted one has none.
    pub dirty: FileHashes,
    /// The files that git had been told to pass over. `None` if that is not known.
    pub hidden: Option<BTreeSet<String>>,
    /// The untracked and ignored files and folders, each with the identity that it keeps when it is moved.
    pub never_committed: BTreeMap<String, String>,
    /// The uncommitted files and folders that no snapshot holds.
    pub unsaved: BTreeSet<String>,
    /// The files of `dirty` that changed while the run was stopped, each with the snapshot that holds it.
    pub saved_on_resume: BTreeMap<String, CommitId>,
    /// The content of the files that both the run and the user may have written, as after a kill.
    pub unclear: FileHashes,
    /// The commits that were made while the run was stopped.
    pub commits: BTreeSet<String>,
    /// The commits from after the last sign of life before a kill, which may be anybody's.
    pub unclear_commits: BTreeSet<String>,
    /// For each stop, a commit that holds just the edits that were made meanwhile, committed or not.
    pub edits_while_stopped: Vec<CommitId>,
    pub stashes: BTreeSet<String>,
    /// The branch that the user had checked out.
    pub branch: Option<String>,
}

/// Whose an uncommitted change is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Whose {
    /// The run made it, perhaps on top of a change of the user's.
    Run,
    User,
    /// It is neither committed by ralph nor passed over in silence.
    Unclear,
}

/// Answers for many paths of one working tree.
pub struct Owners<'a> {
    ownership: &'a Ownership,
    root: &'a Path,
    identities: HashSet<&'a str>,
}

impl Ownership {
    /// Everything that is not committed in `tree` is the user's.
    pub fn take(project: &Project, tree: &Tree) -> Ownership {
        let Some(git) = project.git() else { return Ownership::default() };
        let mut ownership = Ownership::of_repository(&git, tree, Utc::now());
        ownership.dirty = tree.contents();
        ownership.add_files(&project.root, tree);
        ownership.add_ignored(&git, |_| true);
        ownership
    }

    /// For a run that starts after the agent's first turn, whose uncommitted files count as its work.
    pub fn take_after_turn(project: &Project, tree: &Tree, began: Option<DateTime<Utc>>) -> Ownership {
        let Some(git) = project.git() else { return Ownership::default() };
        let began = began.unwrap_or_else(Utc::now);
        let mut ownership = Ownership::of_repository(&git, tree, began);
        ownership.add_ignored(&git, |path| !identity::was_made_after(path, began));
        ownership
    }

    fn of_repository(git: &Git, tree: &Tree, taken_at: DateTime<Utc>) -> Ownership {
        Ownership {
            taken_at: Some(taken_at),
            hidden: hidden::pin(git),
            stashes: git.stashes().into_iter().map(|stash| stash.id.to_string()).collect(),
            branch: tree.branch.clone(),
            ..Ownership::default()
        }
    }

    fn add_files(&mut self, root: &Path, tree: &Tree) {
        self.unsaved.extend(snapshot::left_out(root, tree).iter().map(|path| name_of(path)));
        let mut dependencies = dependencies::Finder::new(root);
        for file in tree.dirty.values().filter(|file| file.change == Change::Untracked) {
            self.add_never_committed(root, dependencies.folder_of(&file.path).unwrap_or(&file.path));
        }
    }

    fn add_ignored(&mut self, git: &Git, is_users: impl Fn(&Path) -> bool) {
        let mut ignored = git.ignored_paths().unwrap_or_default();
        ignored.retain(|path| is_users(&git.root().join(path)));
        let inside = identity::files_inside(git.root(), &ignored, MOST_KNOWN_INSIDE);
        for path in ignored.iter().chain(inside.iter().filter(|path| is_users(&git.root().join(path)))) {
            self.add_never_committed(git.root(), path);
        }
    }

    fn add_never_committed(&mut self, root: &Path, path: &Path) {
        self.never_committed.insert(name_of(path), identity::of(&root.join(path)).unwrap_or_default());
    }

    pub fn may_be_users(&self, commit: &CommitId) -> bool {
        self.commits.contains(&**commit) || self.unclear_commits.contains(&**commit)
    }

    /// Whether a snapshot holds this uncommitted file of the user's.
    pub fn is_saved(&self, name: &str) -> bool {
        !Path::new(name).ancestors().any(|part| self.unsaved.contains(&name_of(part)))
    }

    pub fn saved_files(&self) -> impl Iterator<Item = &String> {
        self.dirty.keys().filter(|name| self.is_saved(name))
    }

    /// The commit that holds the user's version of an uncommitted file. `start` is the run's first snapshot.
    pub fn snapshot_of<'a>(&'a self, name: &str, start: Option<&'a CommitId>) -> Option<&'a CommitId> {
        if self.is_saved(name) { self.saved_on_resume.get(name).or(start) } else { None }
    }

    pub fn in_tree<'a>(&'a self, root: &'a Path) -> Owners<'a> {
        Owners {
            ownership: self,
            root,
            identities: self.never_committed.values().map(String::as_str).collect(),
        }
    }
}

impl Ownership {
    /// The user's untracked or ignored files that are in commits of the run which no remote has.
    pub fn unpushed_private_files(&self, git: &Git, start: Option<&CommitId>) -> Result<Vec<String>> {
        if self.never_committed.is_empty() {
            return Ok(Vec::new());
        }
        let pushed = provenance::commits_between(git, start, &provenance::remote_tips(git)?)?;
        let pushed = BTreeSet::from_iter(pushed.into_iter().map(|commit| commit.id));
        let mut commits = self.commits_of_run(git, start)?;
        commits.retain(|commit| !pushed.contains(commit));
        let owners = self.in_tree(git.root());
        let paths = git.paths_of_commits(commits.iter())?;
        Ok(paths.iter().filter(|path| owners.was_never_committed(path)).map(|path| name_of(path)).collect())
    }

    /// The files in which the run has committed something of the user's. `snapshot` is the run's first.
    pub fn committed_by_run(
        &self,
        git: &Git,
        start: Option<&CommitId>,
        snapshot: Option<&CommitId>,
    ) -> Result<Vec<String>> {
        if self.never_committed.is_empty() && self.dirty.is_empty() {
            return Ok(Vec::new());
        }
        let owners = self.in_tree(git.root());
        let mut names = Vec::new();
        for path in git.paths_of_commits(self.commits_of_run(git, start)?.iter())? {
            if owners.was_never_committed(&path) || self.is_users_edit_committed(git, &path, snapshot)? {
                names.push(name_of(&path));
            }
        }
        Ok(names)
    }

    fn commits_of_run(&self, git: &Git, start: Option<&CommitId>) -> Result<Vec<CommitId>> {
        let commits = provenance::commits_between(git, start, &git.head())?.into_iter();
        Ok(commits.map(|commit| commit.id).filter(|id| !self.commits.contains(&**id)).collect())
    }

    /// The run may have committed only its own part of a file that the user had edited.
    fn is_users_edit_committed(&self, git: &Git, path: &Path, snapshot: Option<&CommitId>) -> Result<bool> {
        let name = name_of(path);
        if !self.dirty.contains_key(&name) {
            return Ok(false);
        }
        let Some(saved) = self.snapshot_of(&name, snapshot) else { return Ok(true) };
        let (original, users) = snapshot::edit_in(git, saved, path)?;
        let committed = git.version_in(&git.tree_of(git.head().as_ref())?, path)?;
        Ok(!has_change(git, &committed, &users, &original)?)
    }
}

impl Owners<'_> {
    pub fn of_change(&self, name: &str, file: &DirtyFile) -> Whose {
        let ownership = self.ownership;
        if ownership.dirty.get(name) == Some(&file.content) {
            Whose::User
        } else if ownership.unclear.get(name) == Some(&file.content) {
            Whose::Unclear
        } else if ownership.dirty.contains_key(name) {
            Whose::Run
        } else if file.committed.is_none() && self.was_never_committed(&file.path) {
            Whose::User
        } else if ownership.hidden.as_ref().is_some_and(|hidden| hidden.contains(name)) {
            Whose::Unclear
        } else {
            Whose::Run
        }
    }

    /// Whether the file was the user's and untracked or ignored, at this path or at one that it was moved from.
    pub fn was_never_committed(&self, path: &Path) -> bool {
        let on_disk = self.root.join(path);
        if self.is_known(path) {
            return true;
        }
        // The run may add files of its own to a folder of the user's.
        path.ancestors().skip(1).any(|folder| !folder.as_os_str().is_empty() && self.is_known(folder))
            && !self.ownership.taken_at.is_some_and(|taken_at| identity::was_made_after(&on_disk, taken_at))
    }

    fn is_known(&self, path: &Path) -> bool {
        self.ownership.never_committed.contains_key(&name_of(path))
            || !self.identities.is_empty()
                && identity::of(&self.root.join(path)).is_some_and(|id| self.identities.contains(id.as_str()))
    }
}

/// A path as git writes it, without the slash that git puts after a folder.
fn name_of(path: &Path) -> String {
    let parts: PathBuf = path.components().collect();
    parts.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
