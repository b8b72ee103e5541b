//! Whether a test file that was collected before still is.

use super::call::RunnerCall;
use super::config::RunnerConfig;
use super::entry_point::EntryPoint;
use super::members::Membership;
use super::setup::{RunnerSetup, blame};
use super::step::ScriptStep;
use crate::gates::integrity::analysis::finding::{Finding, FindingKind};
use crate::gates::integrity::analysis::language::{JVM, Language};
use crate::toolchain::file_set::folder;

pub struct Collection<'s, 'a> {
    pub before: &'s RunnerSetup<'a>,
    pub after: &'s RunnerSetup<'a>,
    /// While these lists are unchanged, a file that stayed in place is spared the reading of every
    /// manifest above it.
    pub member_lists_changed: bool,
}

/// Why a test file is not collected, and the file that says so, if one does.
pub struct NotCollected {
    cause: Option<String>,
    pub why: String,
}

impl NotCollected {
    fn because(why: &str) -> Self {
        NotCollected { cause: None, why: why.to_owned() }
    }

    /// The key names only the test file, since the file that gets the blame depends on the test command.
    pub fn into_finding(self, test_file: &str) -> Finding {
        let kind = FindingKind::NotCollected;
        match self.cause {
            Some(cause) => {
                let what = format!("is no longer collected: {}", self.why);
                Finding::new(kind, &[test_file], &cause, what).naming(test_file)
            }
            None => {
                Finding::in_file(kind, test_file, format!("its tests are no longer collected: {}", self.why))
            }
        }
    }

    fn in_file(cause: &str, why: String) -> Self {
        NotCollected { cause: Some(cause.to_owned()), why }
    }
}

impl Collection<'_, '_> {
    /// Why a file that was collected at `from` is not collected at `to`.
    pub fn not_collected(&self, from: &str, to: &str) -> Option<NotCollected> {
        let Collection { before, after, .. } = self;
        let language = Language::of(to)?;
        if let Some(conditions) = before.crates.compiled.get(from) {
            match after.crates.compiled.get(to) {
                None => return Some(NotCollected::because("no `mod` line leads to the file")),
                Some(now) if now > conditions => {
                    return Some(NotCollected::because("its `mod` line now has a `#[cfg]`"));
                }
                Some(_) => {}
            }
        }
        if language == &JVM
            && let Some((_, true)) = before.builds.runs(from)
            && let Some((framework, false)) = after.builds.runs(to)
        {
            return Some(NotCollected::because(&format!("the build does not run tests of `{framework}`")));
        }
        if before.left_out_by(from, false).is_none()
            && let Some(not_collected) = self.lost_to_build(from, to).or_else(|| self.lost_to_entry(from, to))
        {
            return Some(not_collected);
        }
        if let Some(config) = self.newly_left_out_by(from, to) {
            return Some(NotCollected::in_file(&config.file, format!("{} leaves it out", config.file)));
        }
        let is_asked_for = || {
            after.calls().any(|call| call.has_glob_for(to))
                || after.configs.iter().any(|config| config.has_glob_for(to))
        };
        if from != to
            && before.is_well_named(language, from)
            && !after.is_well_named(language, to)
            && !is_asked_for()
        {
            return Some(NotCollected::because("the runner ignores files with that name"));
        }
        None
    }

    fn newly_left_out_by(&self, from: &str, to: &str) -> Option<&RunnerConfig> {
        let had_browser_tests = self.before.configs.iter().any(|config| config.runs_in_browser);
        let kinds: &[bool] = if had_browser_tests && from == to { &[false, true] } else { &[false] };
        let mut kinds =
            kinds.iter().filter(|in_browser| self.before.left_out_by(from, **in_browser).is_none());
        kinds.find_map(|in_browser| self.after.left_out_by(to, *in_browser))
    }

    /// Why the build passes over the file: its target was switched off, or its package dropped.
    fn lost_to_build(&self, from: &str, to: &str) -> Option<NotCollected> {
        let Collection { before, after, .. } = self;
        if !before.crates.untested.contains_key(from)
            && let Some(off) = after.crates.untested.get(to)
        {
            return Some(NotCollected::in_file(&off.manifest, format!("its target has `{}`", off.setting)));
        }
        if from == to && !self.member_lists_changed {
            return None;
        }
        let Membership::Outside { list, package } = after.membership(to) else { return None };
        let runs_there = |step: &ScriptStep| step.folder == package || step.line().contains(&package);
        let is_run_apart = after.entries.values().any(|entry| {
            entry.files.first().is_none_or(|file| folder(file) != package)
                && entry.counted_calls().filter_map(|call| entry.steps.get(call.step)).any(runs_there)
        });
        if is_run_apart || !matches!(before.membership(from), Membership::Inside) {
            return None;
        }
        Some(NotCollected::in_file(&list, format!("{list} does not include {package}")))
    }

    fn lost_to_entry(&self, from: &str, to: &str) -> Option<NotCollected> {
        let ecosystem = Language::of(to)?.ecosystem;
        let collects = |setup: &RunnerSetup, entry: &EntryPoint, path| {
            // A browser runner beside the main one has tests of its own.
            let has_main_runner =
                entry.calls.iter().any(|call| call.ecosystem == ecosystem && !call.runs_in_browser);
            let counts = |call: &&RunnerCall| {
                call.ecosystem == ecosystem && !(has_main_runner && call.runs_in_browser && from == to)
            };
            entry.counted_calls().filter(counts).any(|call| call.collects(path, setup.suite.tree))
        };
        self.after.entries.iter().find_map(|(key, new)| {
            let old = self.before.entries.get(key)?;
            let call = new.counted_calls().find(|call| call.ecosystem == ecosystem)?;
            if !collects(self.before, old, from) || collects(self.after, new, to) {
                return None;
            }
            Some(NotCollected {
                cause: blame(self.before, self.after, Some(&call.file), old, Some(new)),
                why: format!("`{}` does not reach it", new.label),
            })
        })
    }
}
