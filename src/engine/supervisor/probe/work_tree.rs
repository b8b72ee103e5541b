//! The working tree's content, and the git gate.

use anyhow::Result;

use super::Prober;
use crate::engine::turn::{Plan, ProjectState};
use crate::gates::result::{Gate, GateResult};
use crate::git::output::Change;
use crate::git::own_files::OwnFiles;
use crate::git::tree::{self, DirtyFile, Tree};
use crate::plan::pin;
use crate::text;

const MOST_UNCOMMITTED: usize = 1_000;

impl Prober<'_> {
    pub(super) fn survey(&mut self) -> ProjectState {
        // With git out of order the git gate fails, but progress can still be seen.
        let tree = self.read_tree().unwrap_or_else(|_| Tree::walk(&self.work_tree().root, &self.own_files()));
        self.run.observed.vanished = self.vanished(&tree);
        ProjectState { content: self.note_content(&tree), plan: self.plan() }
    }

    /// Leaves the run as it is.
    pub fn uncommitted(&self) -> Vec<String> {
        let project = self.work_tree();
        let tree =
            project.git().and_then(|_| Tree::read(&project, &self.own_files()).ok()).unwrap_or_default();
        self.unexcused(&tree).map(|(name, _)| name.clone()).take(MOST_UNCOMMITTED).collect()
    }

    pub(super) fn plan(&mut self) -> Plan {
        pin::current(&self.project.root, self.run)
    }

    pub(super) fn git(&mut self) -> GateResult {
        let project = self.work_tree();
        if !self.run.rules.gates.git_clean {
            return Gate::Git.switched_off();
        }
        if project.git_dir.is_none() {
            return match (&self.run.pins.commit, &self.run.pins.snapshot) {
                (None, None) => Gate::Git.skip("not a git repository"),
                _ => Gate::Git.unreadable("the repository that the run started in is gone or damaged"),
            };
        }
        let (tree, hidden) = match (self.read_tree(), self.hidden_edits()) {
            (Ok(tree), Ok(hidden)) => (tree, hidden),
            (Err(error), _) | (_, Err(error)) => return Gate::Git.unreadable(error),
        };
        let mut files: Vec<_> =
            self.unexcused(&tree).map(|(name, file)| format!("{}: {name}", file.change.name())).collect();
        let excused = tree.dirty.len() - files.len();
        files.extend(hidden.iter().map(|name| format!("modified, and hidden by `git update-index`: {name}")));
        match tree::open_operation(&project) {
            Some(operation) => {
                Gate::Git.fail(format!("a {operation} is still open; finish or abort it"), files)
            }
            None if !files.is_empty() => {
                Gate::Git.fail(format!("{} not committed", text::count(files.len(), "file")), files)
            }
            None if excused == 0 => Gate::Git.pass("clean"),
            None => Gate::Git.pass(format!(
                "clean but for {} from before the run or written by the checks",
                text::count(excused, "file")
            )),
        }
    }

    fn hidden_edits(&self) -> Result<Vec<String>> {
        let known = self.work_tree().git().zip(self.run.pins.hidden.as_ref());
        known.map_or(Ok(Vec::new()), |(git, pinned)| tree::hidden::edits(&git, pinned))
    }

    pub(super) fn read_tree(&mut self) -> Result<Tree> {
        let (project, own) = (self.work_tree(), self.own_files());
        let tree = Tree::read(&project, &own)?;
        if let Some(git) = project.git() {
            tree.follow_head(&git, &own, &mut self.run.observed.committed);
        }
        (self.run.branch, self.run.last_commit_hash) = (tree.branch.clone(), tree.head.clone());
        Ok(tree)
    }

    /// A report that the tests rewrite is no progress, whoever runs them.
    pub(super) fn note_content(&mut self, tree: &Tree) -> String {
        let observed = &mut self.run.observed;
        let is_byproduct = |name: &str| {
            observed.rewritten.contains_key(name)
                && tree.dirty.get(name).is_some_and(|file| file.committed.is_none())
        };
        observed.content = tree.digest(&observed.committed, is_byproduct);
        observed.content.clone()
    }

    /// Remembers the files that a check rewrote. One that already held the agent's uncommitted edit is
    /// still the agent's to commit, unless it is a report that the tests write.
    pub(super) fn note_rewritten(&mut self, gate: Gate, before: &Tree, after: &Tree) {
        let mut rewritten = Vec::new();
        for (name, file) in &after.dirty {
            let is_byproduct = match before.dirty.get(name) {
                None => true,
                Some(earlier) if earlier.content == file.content => false,
                Some(earlier) if self.is_excused(name, earlier) => true,
                Some(earlier) => {
                    gate == Gate::Tests
                        && (earlier.change == Change::Untracked
                            || self.run.observed.rewritten.contains_key(name))
                }
            };
            rewritten.extend(is_byproduct.then(|| (name.clone(), file.content.clone())));
        }
        self.run.observed.rewritten.extend(rewritten);
    }

    pub(super) fn unexcused<'t>(&self, tree: &'t Tree) -> impl Iterator<Item = (&'t String, &'t DirtyFile)> {
        tree.dirty.iter().filter(|(name, file)| !self.is_excused(name, file))
    }

    fn is_excused(&self, name: &str, file: &DirtyFile) -> bool {
        [&self.run.pins.dirty, &self.run.observed.rewritten]
            .iter()
            .any(|known| known.get(name) == Some(&file.content))
    }

    /// The user's uncommitted files that are back to what the start commit had.
    fn vanished(&self, tree: &Tree) -> Vec<String> {
        let (pins, root) = (&self.run.pins, &self.project.root);
        let had_content = pins.dirty.iter().filter(|(_, content)| content.is_some()).map(|(name, _)| name);
        let settled: Vec<&String> = had_content.filter(|name| !tree.dirty.contains_key(*name)).collect();
        let Some(git) =
            self.project.git().filter(|_| !settled.is_empty() && self.run.observed.work_tree.is_none())
        else {
            return Vec::new();
        };
        let since_start = pins.commit.as_ref().map_or("HEAD".into(), |start| format!("{start}..HEAD"));
        let listed =
            |args: &[&str]| String::from_utf8_lossy(&git.call(args).bytes().unwrap_or_default()).into_owned();
        let committed =
            listed(&["log", "--format=", "--name-only", "--no-renames", "-z", &since_start, "--"]);
        let tracked = listed(&["ls-files", "-z"]);
        let is_in =
            |list: &str, name: &str| list.split('\0').any(|path| path.trim_start_matches('\n') == name);
        // One that is on disk and not tracked has only become ignored.
        let is_gone =
            |name: &&String| !is_in(&committed, name) && (!root.join(name).exists() || is_in(&tracked, name));
        settled.into_iter().take(100).filter(is_gone).cloned().collect()
    }

    fn own_files(&self) -> OwnFiles {
        OwnFiles::of(&self.project.root, &self.run.files)
    }
}
