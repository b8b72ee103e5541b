//! Compares the ways in which two trees run their tests.
//!
//! For each tree, `setup` gathers the entry points (`recipes` follows each down to its steps, and
//! `call` reads the calls of runners among them) and the runners' config files (`config`).
//! `entry_changes` then compares each entry point with its earlier self, and `collection` asks for
//! each test file whether it is still collected. `toolchain` knows what a runner's options and files mean.

mod arguments;
mod call;
mod cargo_features;
mod collection;
mod config;
mod entry_changes;
mod entry_point;
mod marks;
mod members;
mod packages;
mod recipes;
mod script_checks;
mod setup;
mod step;
mod weakening;

use std::collections::BTreeSet;

use self::collection::Collection;
use self::entry_point::EntryPoint;
pub use self::recipes::steps_of;
use self::recipes::{MAX_CALLS, MAX_COMMANDS};
use self::setup::{RunnerSetup, blame};
pub use self::step::{ScriptStep, is_idle};
use self::weakening::Weakening;
use super::finding::{Finding, FindingKind};
use super::suite::Suite;
use crate::toolchain::file_set::{folder, within};
use crate::toolchain::runners::jvm_engines;

/// Whether the file may say how tests are run.
pub fn is_config(path: &str) -> bool {
    recipes::is_recipe_file(path)
        || config::is_config_file(path)
        || members::is_member_list(path)
        || jvm_engines::is_convention_file(path)
}

/// How the tests were run before and how they are run now.
pub struct RunnerComparison<'a> {
    before: RunnerSetup<'a>,
    after: RunnerSetup<'a>,
    member_lists_changed: bool,
}

impl<'a> RunnerComparison<'a> {
    pub fn new(before: &'a Suite<'a>, after: &'a Suite<'a>, test_command: Option<&str>) -> Self {
        RunnerComparison {
            before: RunnerSetup::new(before, test_command),
            after: RunnerSetup::new(after, test_command),
            member_lists_changed: members::lists_differ(before.tree, after.tree),
        }
    }

    fn collection(&self) -> Collection<'_, 'a> {
        Collection {
            before: &self.before,
            after: &self.after,
            member_lists_changed: self.member_lists_changed,
        }
    }

    pub fn findings(&self, is_ignored: impl Fn(&str) -> bool) -> Vec<Finding> {
        let mut findings = self.new_switches();
        findings.extend(cargo_features::lost(&self.before, &self.after, &is_ignored));
        findings.extend(self.of_entries(|old, new| self.weakened_entry(old, new)));
        for path in self.before.test_files() {
            if self.after.suite.tree.has(path)
                && !is_ignored(path)
                && let Some(reason) = self.collection().not_collected(path, path)
            {
                findings.push(reason.into_finding(path));
            }
        }
        findings
    }

    /// The entries that no longer run one of the test commands that they ran, or were not followed to the end.
    pub fn advisories(&self) -> Vec<Finding> {
        let mut findings = self.of_entries(|old, new| {
            let line = new.filter(|new| !new.is_cut_short)?.line_gone_since(old)?;
            // A command that led nowhere at the start stands for itself, and has lost nothing by leading somewhere.
            if line == old.label {
                return None;
            }
            let what = format!("has changed: it ran `{line}`");
            Some(Weakening::new(FindingKind::CommandChanged, what).about(&line))
        });
        let cut_short = self.after.entries.values().filter(|entry| entry.is_cut_short);
        findings.extend(cut_short.filter_map(|entry| {
            Some(Finding::in_test(FindingKind::NotCompared, entry.files.first()?, &entry.label, too_long()))
        }));
        findings
    }

    /// Each weakening is reported once, however many entries lead to it, and in a file that changed.
    fn of_entries<'e>(
        &'e self,
        judge: impl Fn(&'e EntryPoint, Option<&'e EntryPoint>) -> Option<Weakening<'e>>,
    ) -> Vec<Finding> {
        let mut seen = BTreeSet::new();
        let mut findings = Vec::new();
        for (key, old) in &self.before.entries {
            let new = self.after.entries.get(key);
            let Some(innermost_changed) = blame(&self.before, &self.after, None, old, new) else { continue };
            let Some(Weakening { kind, subject, file, what }) = judge(old, new) else { continue };
            let file = blame(&self.before, &self.after, file, old, new).unwrap_or(innermost_changed);
            if seen.insert((file.clone(), what.clone())) {
                // The label is left out of the key, since it depends on the test command that was given.
                let what = format!("`{}` {what}", old.label);
                findings.push(Finding::new(kind, &[&file, &subject], &file, what));
            }
        }
        findings
    }

    /// Whether a test command led through the file.
    pub fn runs(&self, path: &str) -> bool {
        self.before.entries.values().flat_map(|entry| &entry.files).any(|file| file == path)
    }

    /// Whether the usual run passes over tests with this pytest marker or JUnit tag.
    pub fn leaves_out_mark(&self, mark: &str) -> bool {
        self.after.leaves_out_mark(mark)
    }

    /// What a test lost by moving from one file to another.
    pub fn lost_by_moving(&self, from: &str, to: &str) -> Option<String> {
        if from == to {
            return None;
        }
        let not_collected = self.collection().not_collected(from, to)?;
        Some(format!("was moved to {to}, which is not collected: {}", not_collected.why))
    }

    fn new_switches(&self) -> Vec<Finding> {
        let mut known: Vec<&String> = self.before.configs.iter().flat_map(|old| &old.switches).collect();
        let mut findings = Vec::new();
        // Files that had a switch claim it first; what is left may have moved to another file.
        let had = |file: &str, switch| {
            self.before.configs.iter().any(|old| old.file == file && old.switches.contains(switch))
        };
        let mut all: Vec<_> = self
            .after
            .configs
            .iter()
            .flat_map(|new| new.switches.iter().map(move |switch| (new, switch)))
            .collect();
        all.sort_by_key(|(config, switch)| !had(&config.file, switch));
        for (config, switch) in all {
            if let Some(index) = known.iter().position(|old| *old == switch) {
                known.swap_remove(index);
            } else if self.before.test_files().any(|path| config.governs(path))
                && !self.before.is_untouched_by(switch)
            {
                findings.push(Finding::new(
                    FindingKind::Narrowed,
                    &[&config.file, switch],
                    &config.file,
                    format!("now narrows the tests, or hides their failures, with `{switch}`"),
                ));
            }
        }
        findings
    }

    fn weakened_entry<'e>(&self, old: &'e EntryPoint, new: Option<&'e EntryPoint>) -> Option<Weakening<'e>> {
        let RunnerComparison { before, after, .. } = self;
        if old.is_cut_short || new.is_some_and(|new| new.is_cut_short) {
            return Some(Weakening::new(FindingKind::NotCompared, too_long()));
        }
        if !old.runs_tests() {
            return None;
        }
        if let Some(new) = new {
            return entry_changes::weakening(old, new, before, after);
        }
        let file = old.files.first()?;
        if old.label == "tox" && recipes::has_tox_in_toml(after.suite.tree, folder(file)) {
            return None;
        }
        let is_replacement = |(key, entry): (&String, &EntryPoint)| {
            !before.entries.contains_key(key)
                && (!entry.calls.is_empty() || old.calls.is_empty() && entry.runs_tests())
        };
        let has_tests =
            after.suite.tree.has(file) || after.test_files().any(|path| within(folder(file), path).is_some());
        if !has_tests || after.entries.iter().any(is_replacement) {
            return None;
        }
        Some(Weakening::new(FindingKind::CommandRemoved, "was removed").in_file(file))
    }
}

fn too_long() -> String {
    format!(
        "cannot be compared: it leads through more than {MAX_COMMANDS} commands, or {MAX_CALLS} calls deep"
    )
}
