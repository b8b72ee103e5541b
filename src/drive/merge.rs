//! Merges a worktree's run into the checked-out branch, which moves only if the gates pass on the merged content.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::worktrees::Origin;
use crate::config::rules::Rules;
use crate::engine::run::{AssignedItem, Run};
use crate::engine::verify::BeforeMerge;
use crate::gates::result::GateResult;
use crate::gates::{Effects, Stopped};
use crate::git::scm::{self, FastForward};
use crate::git::worktree::{Combined, MergeTree, Worktree};
use crate::git::{CommitId, Git};
use crate::os::files::Staged;
use crate::plan::by_item::Versions;
use crate::plan::tick::PlanFile;
use crate::store::Store;
use crate::text;

/// The merge is given up when the branch has moved under it this many times.
const MOST_ATTEMPTS: usize = 3;

pub struct Merge<'a> {
    pub into: Origin<'a>,
    pub worktree: &'a Worktree,
    pub run: &'a Run,
    pub rules: &'a Rules,
    /// The findings with these keys fail no gate.
    pub allowed_keys: &'a [String],
}

/// Only `Landed` has changed anything. `head` is the commit that the work was merged with.
pub enum MergeOutcome {
    Landed {
        commit: CommitId,
        gates: Vec<GateResult>,
    },
    Conflict {
        head: CommitId,
        files: Vec<String>,
    },
    Failed {
        head: CommitId,
        gates: Vec<GateResult>,
    },
    /// The user has uncommitted work in these files.
    InTheWay(String),
}

impl Merge<'_> {
    /// Waits until no other merge is under way.
    pub fn open_tree(&self, effects: &mut Effects) -> Result<MergeTree> {
        Ok(MergeTree::open(self.into.project, &self.into.own_place(), effects.watchdog)?.ok_or(Stopped)?)
    }

    pub fn attempt(&self, tree: &MergeTree, effects: &mut Effects) -> Result<MergeOutcome> {
        scm::finish_fast_forward(self.into.project)?;
        for _ in 0..MOST_ATTEMPTS {
            if let Some(outcome) = self.attempt_on_head(tree, effects)? {
                return Ok(outcome);
            }
        }
        bail!("the branch moved while the gates ran, {MOST_ATTEMPTS} times; stop whatever commits meanwhile")
    }

    /// `None` if HEAD moved meanwhile.
    fn attempt_on_head(&self, tree: &MergeTree, effects: &mut Effects) -> Result<Option<MergeOutcome>> {
        let head = self.git().head().context("there is no commit to merge into")?;
        let tip = self.worktree.git().head().context("the worktree has no commit")?;
        let merged = &tree.worktree;
        tree.check_out(&head)?;
        merged.copy_inputs(self.into.project, &self.into.inputs())?;
        let before = BeforeMerge::read(&merged.project, &head, self.run);

        let message =
            format!("Merge ralph/{}\n\n{}\n", self.worktree.name, text::one_line(&self.run.job.task, 200));
        let resolve = |file: &str, texts: [&str; 3]| self.merged_plan(file, texts);
        let mut commit =
            match tree.combine([&head, &tip], &self.kept_files(tree, &head), &resolve, &message)? {
                Combined::Commit(commit) => commit,
                Combined::Conflict(files) => return Ok(Some(MergeOutcome::Conflict { head, files })),
            };
        if let Some((file, text)) = self.committed_tick(tree, &commit)? {
            let message = format!("Mark as done: {}\n", text::one_line(&self.run.job.task, 58));
            commit = tree.commit_file(&commit, file, text, &message)?;
        }
        tree.check_out(&commit)?;
        if self.into.config.worktree.setup.is_none() {
            tree.drop_packages()?;
        }
        self.into.prepare(merged, Some(&self.worktree.project), effects)?;
        self.write_untracked_plans(&merged.project.root)?;
        let prepared = merged.beyond_commit(&self.run.files)?;
        let gates = before.check(&merged.project, self.run, self.rules, self.allowed_keys, effects)?;
        if gates.iter().any(GateResult::failed) {
            return Ok(Some(MergeOutcome::Failed { head, gates }));
        }

        // What the gates have written here they write anywhere, so it is no reason to keep the worktree.
        let mut output = merged.beyond_commit(&self.run.files)?;
        output.retain(|name, digest| prepared.get(name) != Some(digest));
        self.worktree.change_record(|record| {
            record.landing = Some(commit.clone());
            record.output = output.into_keys().collect();
        })?;
        match scm::fast_forward(self.into.project, &head, &commit)? {
            FastForward::Outdated => Ok(None),
            FastForward::InTheWay(files) => Ok(Some(MergeOutcome::InTheWay(files))),
            FastForward::Done => {
                self.finish_landing()?;
                Ok(Some(MergeOutcome::Landed { commit, gates }))
            }
        }
    }

    /// Brings the plans that no commit holds up to date. Doing it twice changes nothing.
    pub fn finish_landing(&self) -> Result<()> {
        let root = &self.into.project.root;
        self.write_untracked_plans(root)?;
        let Some(AssignedItem { plan, key }) = &self.run.job.item else { return Ok(()) };
        let text = fs::read_to_string(root.join(plan)).with_context(|| format!("cannot read {plan}"))?;
        let ticked = PlanFile { root, file: plan }.ticked(&text, key).with_context(|| cannot_tick(plan))?;
        if ticked == text { Ok(()) } else { Staged::new(&root.join(plan), ticked.as_bytes())?.commit() }
    }

    /// Removes the worktree after a merge, unless it holds something of its own. Returns what that is.
    pub fn clean_up(&self) -> Result<Vec<String>> {
        let mut accounted_for = BTreeSet::from_iter(self.run.checkout.rewritten.keys().cloned());
        accounted_for.extend(self.run.job.item.as_ref().map(|item| item.plan.clone()));
        accounted_for.extend(self.untracked_plans().into_iter().map(|(file, _)| file));
        let leftovers = self.worktree.leftovers(&self.run.files, &accounted_for)?;
        if leftovers.is_empty() {
            Store::outlive(self.worktree)?;
            self.worktree.clone().remove(self.into.project)?;
        }
        Ok(leftovers)
    }

    fn git(&self) -> Git {
        Git::at(&self.into.project.root)
    }

    /// A job's plan is ralph's to edit. An input that the agent has committed stays the user's untracked file.
    fn kept_files(&self, tree: &MergeTree, head: &CommitId) -> Vec<PathBuf> {
        let mut kept = Vec::from_iter(self.worktree.record().inputs.into_keys());
        kept.retain(|file| {
            self.into.project.root.join(file).exists()
                && tree.text_in(head, &file.to_string_lossy()).is_none()
        });
        kept.extend(
            self.run
                .job
                .item
                .as_ref()
                .map(|item| PathBuf::from(&item.plan))
                .filter(|plan| plan.is_relative()),
        );
        kept
    }

    /// The plan with the job's item ticked, if the user's file is as `commit` has it.
    fn committed_tick(&self, tree: &MergeTree, commit: &CommitId) -> Result<Option<(&str, String)>> {
        let Some(AssignedItem { plan, key }) = &self.run.job.item else { return Ok(None) };
        let root = &self.into.project.root;
        let on_disk = fs::read_to_string(root.join(plan)).unwrap_or_default();
        let Some(text) = tree.text_in(commit, plan).filter(|text| text.lines().eq(on_disk.lines())) else {
            return Ok(None);
        };
        let ticked = PlanFile { root, file: plan }.ticked(&text, key).with_context(|| cannot_tick(plan))?;
        Ok(if ticked == text { None } else { Some((plan, ticked)) })
    }

    /// `None` unless the file is a plan, and all that is left once its items agree merges by line.
    fn merged_plan(&self, file: &str, [ours, base, theirs]: [&str; 3]) -> Option<String> {
        let plan = PlanFile { root: &self.into.project.root, file };
        let is_a_document = [".md", ".json", ".txt"].iter().any(|end| file.to_lowercase().ends_with(end));
        if !is_a_document || plan.items(base).is_empty() {
            return None;
        }
        let equal =
            plan.with_equal_marks(Versions { base: base.into(), ours: ours.into(), theirs: theirs.into() });
        let merged =
            self.git().merge_lines([&equal.ours, &equal.base, &equal.theirs], equal.only_add_lines())?;
        if plan.items(&merged).is_empty() { None } else { Some(merged) }
    }

    /// The plans that the worktree got as copies and has changed, each merged with the user's.
    fn untracked_plans(&self) -> Vec<(String, String)> {
        let mut plans = Vec::new();
        for (file, base) in self.worktree.record().inputs.into_iter().filter(|_| self.run.job.item.is_none())
        {
            let [ours, theirs] = [self.into.project, &self.worktree.project]
                .map(|tree| fs::read_to_string(tree.root.join(&file)));
            let name = file.to_string_lossy().into_owned();
            if let (Ok(ours), Ok(theirs)) = (ours, theirs)
                && theirs != base
                && !self.git().tracks(&file)
            {
                plans.extend(self.merged_plan(&name, [&ours, &base, &theirs]).map(|text| (name, text)));
            }
        }
        plans
    }

    fn write_untracked_plans(&self, root: &Path) -> Result<()> {
        self.untracked_plans()
            .into_iter()
            .try_for_each(|(file, text)| Staged::new(&root.join(file), text.as_bytes())?.commit())
    }
}

pub fn cannot_tick(plan: &str) -> String {
    format!(
        "ralph finds no way to tick the item in {plan}; give it a `- [ ]` box, and save the file as UTF-8"
    )
}
