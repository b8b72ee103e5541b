//! A working tree as it was last seen, and the id of its content.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::Pins;
use super::integrity::settings_files;
use super::result::Gate;
use crate::config::rules::Rules;
use crate::git::output::Change;
use crate::git::own_files::OwnFiles;
use crate::git::ownership::{Owners, Whose};
use crate::git::project::Project;
use crate::git::tree::{Committed, DirtyFile, EarlyStatus, FileHashes, Tree};
use crate::git::{CommitId, ContentId};
use crate::plan::pin::{self, Plan, PlanPin};

const MOST_NAMED: usize = 100;

/// What a gate looks at: a working tree, its plan, and the id of its content.
///
/// Checks write files too, and their output must not outdate their own results. A change during a check is
/// taken for its output if the file is new and untracked, or if the file changed in that check's run before
/// as well. The content then keeps its id. Any other change gives a new id, so the check is run again.
pub struct Checkout {
    /// The tree that holds the settings and any untracked plan.
    home: Project,
    /// The tree in which the work is done: `home`, or a worktree that the agent moved to.
    project: Project,
    own: OwnFiles,
    memory: CheckoutMemory,
    tree: Tree,
    /// Why git could not list the tree. `tree` then comes from a walk of the folder.
    git_error: Option<String>,
    content: ContentId,
    plan: Plan,
    /// The files that changed during each gate's latest commands.
    changed_during: BTreeMap<Gate, BTreeSet<String>>,
    /// The tracked files whose only uncommitted change is a check's, with the content that it left.
    fixed_by_checks: FileHashes,
}

/// What one look at a working tree hands on to the next.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CheckoutMemory {
    /// The linked worktree that the agent moved to.
    pub work_tree: Option<PathBuf>,
    pub committed: Committed,
    /// The files that the checks wrote and nobody has to commit, with the content that the checks left.
    pub rewritten: FileHashes,
    /// The files that a check changed in two runs in a row.
    pub always_rewritten: BTreeSet<String>,
    pub same_content: Option<SameContent>,
    /// The commit at the git gate's last check, and the files that were not committed then.
    pub uncommitted_at_check: Option<(CommitId, BTreeSet<String>)>,
    /// The plan that the work must finish, as it was pinned.
    pub plan: Option<PlanPin>,
    /// The command that was found after the start, in a project that had none.
    pub test_command: Option<String>,
}

/// Two states of a tree that differ only by the output of checks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SameContent {
    pub checked: ContentId,
    pub with_output: ContentId,
}

impl CheckoutMemory {
    /// The memory for a first look, which counts content from the present commit.
    pub fn at_head(project: &Project) -> CheckoutMemory {
        let committed = Committed { head: project.git().and_then(|git| git.head()), ..Committed::default() };
        CheckoutMemory { committed, ..CheckoutMemory::default() }
    }
}

impl Checkout {
    /// Looks at the tree with one `git status`.
    pub fn open(home: &Project, own: OwnFiles, memory: CheckoutMemory, start: &Pins) -> Checkout {
        Checkout::open_with(home, own, memory, start, None)
    }

    pub fn open_with(
        home: &Project,
        own: OwnFiles,
        memory: CheckoutMemory,
        start: &Pins,
        early: Option<EarlyStatus>,
    ) -> Checkout {
        let mut checkout = Checkout {
            home: home.clone(),
            project: memory.work_tree.as_deref().map_or_else(|| home.clone(), Project::around),
            own,
            memory,
            tree: Tree::default(),
            git_error: None,
            content: ContentId::default(),
            plan: Plan::None,
            changed_during: BTreeMap::new(),
            fixed_by_checks: FileHashes::new(),
        };
        checkout.refresh_with(start, early);
        checkout
    }

    pub fn refresh(&mut self, start: &Pins) {
        self.refresh_with(start, None);
    }

    fn refresh_with(&mut self, start: &Pins, early: Option<EarlyStatus>) {
        // With git out of order the git gate fails, but a change of content can still be seen.
        (self.tree, self.git_error) = match Tree::read_with(&self.project, &self.own, early) {
            Ok(tree) => (tree, None),
            Err(error) => (Tree::walk(&self.project.root, &self.own), Some(format!("{error:#}"))),
        };
        if let (Some(git), None) = (self.project.git(), &self.git_error) {
            self.tree.follow_head(&git, &self.own, &mut self.memory.committed);
        }
        let on_disk = self.content_on_disk();
        self.content = match &self.memory.same_content {
            Some(same) if same.with_output == on_disk => same.checked.clone(),
            _ => on_disk,
        };
        let work_tree = self.memory.work_tree.as_deref();
        self.plan = pin::current(&self.home.root, work_tree, &start.plans, &mut self.memory.plan);
    }

    /// Looks again after a gate's commands, and notes what they wrote.
    pub(super) fn refresh_after_commands(&mut self, gate: Gate, start: &Pins) {
        let before = std::mem::take(&mut self.tree);
        let checked = self.content.clone();
        let was_readable = self.git_error.is_none();
        self.refresh(start);
        if !was_readable || self.git_error.is_some() {
            return;
        }
        let changed = changed_files(&before, &self.tree);
        if let Some(earlier) = self.changed_during.get(&gate) {
            self.memory.always_rewritten.extend(changed.intersection(earlier).cloned());
        }
        let is_only_output = changed.iter().all(|name| self.is_output(name, &before));
        if is_only_output && !changed.is_empty() && before.head == self.tree.head {
            let with_output = self.content_on_disk();
            self.memory.same_content = Some(SameContent { checked: checked.clone(), with_output });
            self.content = checked;
        }
        self.excuse_rewritten(gate, &before, start);
        self.changed_during.insert(gate, changed);
    }

    pub(super) fn remember_uncommitted(&mut self, start: &Pins) {
        let names = self.uncommitted(start).take(MOST_NAMED).map(|(name, _)| name.clone()).collect();
        self.memory.uncommitted_at_check = self.tree.head.clone().map(|head| (head, names));
    }

    pub(super) fn remember_test_command(&mut self, command: &str) {
        self.memory.test_command = Some(command.to_owned());
    }

    pub fn home(&self) -> &Project {
        &self.home
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    pub fn own_files(&self) -> &OwnFiles {
        &self.own
    }

    pub fn memory(&self) -> &CheckoutMemory {
        &self.memory
    }

    /// The tree as git lists it, or why git cannot.
    pub fn tree(&self) -> Result<&Tree, &str> {
        self.git_error.as_deref().map_or(Ok(&self.tree), Err)
    }

    pub fn content(&self) -> &ContentId {
        &self.content
    }

    pub fn head(&self) -> Option<&CommitId> {
        self.tree.head.as_ref()
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn test_command<'a>(&'a self, settings: &'a Rules) -> Option<&'a str> {
        settings.gates.test_command.as_deref().or(self.memory.test_command.as_deref())
    }

    /// The content without the untracked files that checks write, which are no progress whoever runs the checks.
    pub fn work(&self) -> ContentId {
        if self.memory.rewritten.is_empty() && self.memory.same_content.is_none() {
            return self.content.clone();
        }
        ContentId::new(self.tree.digest(&self.memory.committed, |name| {
            self.memory.rewritten.contains_key(name) && is_untracked(&self.tree, name)
        }))
    }

    /// The dirty files that are neither from before the work nor written by the checks.
    pub fn uncommitted<'a>(&'a self, start: &'a Pins) -> impl Iterator<Item = (&'a String, &'a DirtyFile)> {
        let owners = start.ownership.in_tree(&self.project.root);
        self.tree.dirty.iter().filter(move |(name, file)| !self.is_excused(name, file, &owners))
    }

    /// Whether a result for this content is one for its commit. The checks' own output does not count, and neither
    /// do untracked notes, plans and settings of ralph or its client.
    pub fn is_as_committed(&self) -> bool {
        self.git_error.is_none()
            && self.tree.dirty.iter().all(|(name, file)| {
                self.memory.rewritten.get(name) == Some(&file.content)
                    || file.committed.is_none() && self.is_no_input(name)
            })
    }

    fn is_no_input(&self, name: &str) -> bool {
        name.ends_with(".md")
            || settings_files::is_one(name)
            || self.memory.plan.as_ref().is_some_and(|plan| plan.file == name)
    }

    /// The user's uncommitted files that are back to what the start commit had.
    pub fn vanished(&self, start: &Pins) -> Vec<String> {
        let had_content =
            start.ownership.dirty.iter().filter(|(_, content)| content.is_some()).map(|(name, _)| name);
        let settled: Vec<&String> = had_content.filter(|name| !self.tree.dirty.contains_key(*name)).collect();
        if settled.is_empty() || self.memory.work_tree.is_some() {
            return Vec::new();
        }
        let Some(git) = self.home.git() else { return Vec::new() };
        let committed = git.paths_committed_since(start.commit.as_ref()).unwrap_or_default();
        let tracked = git.tracked_paths().unwrap_or_default();
        let mut vanished = Vec::new();
        for name in settled.into_iter().take(MOST_NAMED) {
            // A file that is on disk and not tracked has only become ignored.
            if !committed.contains(name) && (!self.home.root.join(name).exists() || tracked.contains(name)) {
                vanished.push(name.clone());
            }
        }
        vanished
    }

    fn content_on_disk(&self) -> ContentId {
        ContentId::new(self.tree.digest(&self.memory.committed, |_| false))
    }

    fn is_output(&self, name: &str, before: &Tree) -> bool {
        let is_new = !before.dirty.contains_key(name) && is_untracked(&self.tree, name);
        let was_output = self.memory.rewritten.contains_key(name) && is_untracked(before, name);
        is_new || was_output || self.memory.always_rewritten.contains(name)
    }

    /// A file that already held the agent's uncommitted edit is still the agent's to commit, unless it is a
    /// report that the tests write.
    fn excuse_rewritten(&mut self, gate: Gate, before: &Tree, start: &Pins) {
        let owners = start.ownership.in_tree(&self.project.root);
        for (name, file) in &self.tree.dirty {
            let earlier = before.dirty.get(name);
            if earlier.is_some_and(|earlier| earlier.content == file.content) {
                continue;
            }
            let is_byproduct = match earlier {
                Some(earlier) if self.is_excused(name, earlier, &owners) => true,
                Some(earlier) if self.fixed_by_checks.get(name) != Some(&earlier.content) => {
                    gate == Gate::Tests
                        && (earlier.change == Change::Untracked || self.memory.rewritten.contains_key(name))
                }
                // A check's fix to a tracked file is part of the work, unless the check never stops changing it.
                _ if file.committed.is_some() && !self.memory.always_rewritten.contains(name) => {
                    self.fixed_by_checks.insert(name.clone(), file.content.clone());
                    false
                }
                _ => true,
            };
            if is_byproduct {
                self.memory.rewritten.insert(name.clone(), file.content.clone());
            }
        }
    }

    fn is_excused(&self, name: &str, file: &DirtyFile, owners: &Owners) -> bool {
        self.memory.rewritten.get(name) == Some(&file.content) || owners.of_change(name, file) == Whose::User
    }
}

fn is_untracked(tree: &Tree, name: &str) -> bool {
    tree.dirty.get(name).is_some_and(|file| file.committed.is_none())
}

fn changed_files(before: &Tree, after: &Tree) -> BTreeSet<String> {
    let mut changed = BTreeSet::new();
    for name in before.dirty.keys().chain(after.dirty.keys()) {
        let [then, now] = [before, after].map(|tree| tree.dirty.get(name).map(|file| &file.content));
        if then != now {
            changed.insert(name.clone());
        }
    }
    changed
}
