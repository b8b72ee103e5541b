//! Compares the ways in which two trees run their tests.
//!
//! For each tree, `setup` gathers the entry points (`recipes` follows each down to its steps, and
//! `call` reads the calls of runners among them) and the runners' config files (`config`).
//! `entry_changes` then compares each entry point with its earlier self, and this file asks for each
//! test file whether it is still collected. What a runner's options and files mean is in `toolchain`.

mod arguments;
mod call;
mod cargo_features;
mod config;
mod entry_changes;
mod entry_point;
mod jvm_engines;
mod marks;
mod members;
mod packages;
mod recipes;
mod script_checks;
mod selector;
mod setup;
mod step;
mod weakening;

use std::collections::BTreeSet;

use self::call::RunnerCall;
use self::config::RunnerConfig;
use self::entry_point::EntryPoint;
use self::members::Membership;
use self::recipes::{MAX_CALLS, MAX_COMMANDS};
use self::setup::RunnerSetup;
use self::step::ScriptStep;
use self::weakening::Weakening;
use super::finding::{Finding, FindingKind};
use super::language::{JVM, Language};
use super::suite::Suite;
use super::tree::{folder, within};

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
    /// While these lists are unchanged, a file that stayed in place is spared the reading of every manifest above it.
    member_lists_changed: bool,
}

/// Why a test file is not collected, and the file that says so, if one does.
struct NotCollected {
    cause: Option<String>,
    why: String,
}

impl NotCollected {
    fn because(why: &str) -> Self {
        NotCollected { cause: None, why: why.to_owned() }
    }

    fn in_file(cause: &str, why: String) -> Self {
        NotCollected { cause: Some(cause.to_owned()), why }
    }
}

impl<'a> RunnerComparison<'a> {
    pub fn new(before: &'a Suite<'a>, after: &'a Suite<'a>, test_command: Option<&str>) -> Self {
        let old = before.tree;
        let new = after.tree;
        let before = RunnerSetup::new(before, test_command);
        let after = RunnerSetup::new(after, test_command);
        let mut paths = old.texts().chain(new.texts()).map(|(path, _)| path);
        let member_lists_changed =
            paths.any(|path| members::is_member_list(path) && old.text(path) != new.text(path));
        RunnerComparison { before, after, member_lists_changed }
    }

    pub fn findings(&self, is_ignored: impl Fn(&str) -> bool) -> Vec<Finding> {
        let mut findings = self.new_switches();
        findings.extend(cargo_features::lost(&self.before, &self.after, &is_ignored));
        findings.extend(self.of_entries(|old, new| self.weakened_entry(old, new)));
        for path in
            self.before.test_files().filter(|path| self.after.suite.tree.has(path) && !is_ignored(path))
        {
            findings.extend(self.not_collected(path, path).map(|NotCollected { cause, why }| {
                match cause {
                    Some(cause) => Finding::new(
                        FindingKind::NotCollected,
                        &[path],
                        &cause,
                        format!("is no longer collected: {why}"),
                    )
                    .naming(path),
                    None => Finding::in_file(
                        FindingKind::NotCollected,
                        path,
                        format!("its tests are no longer collected: {why}"),
                    ),
                }
            }));
        }
        findings
    }

    /// The entries that no longer run one of the test commands that they ran, or were not followed to the end.
    pub fn advisories(&self) -> Vec<Finding> {
        let mut findings = self.of_entries(|old, new| {
            let line = new.filter(|new| !new.is_cut_short)?.line_gone_since(old)?;
            Some(
                Weakening::new(FindingKind::CommandChanged, format!("has changed: it ran `{line}`"))
                    .about(&line),
            )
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
            let Some(innermost_changed) = self.blame(None, old, new) else { continue };
            let Some(Weakening { kind, subject, file, what }) = judge(old, new) else { continue };
            let file = self.blame(file, old, new).unwrap_or(innermost_changed);
            if seen.insert((file.clone(), what.clone())) {
                // The label is left out of the key, since it depends on the test command that was given.
                findings.push(Finding::new(
                    kind,
                    &[&file, &subject],
                    &file,
                    format!("`{}` {what}", old.label),
                ));
            }
        }
        findings
    }

    /// `suspect` if it changed, or else the innermost file of the entry that did.
    fn blame(&self, suspect: Option<&str>, old: &EntryPoint, new: Option<&EntryPoint>) -> Option<String> {
        let before = self.before.suite.tree;
        let after = self.after.suite.tree;
        let files = new.into_iter().chain([old]).flat_map(|entry| entry.files.iter().rev());
        let mut files = suspect.into_iter().chain(files.map(String::as_str));
        files.find(|file| before.text(file) != after.text(file)).map(String::from)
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
        let not_collected = self.not_collected(from, to)?;
        Some(format!("was moved to {to}, which is not collected: {}", not_collected.why))
    }

    fn not_collected(&self, from: &str, to: &str) -> Option<NotCollected> {
        let RunnerComparison { before, after, .. } = self;
        let language = Language::of(to)?;
        if let Some(conditions) = before.crates.compiled.get(from) {
            match after.crates.compiled.get(to) {
                None => return Some(NotCollected::because("no `mod` line leads to the file")),
                Some(now) if now > conditions => {
                    return Some(NotCollected::because("a `#[cfg]` now stands on its `mod` line"));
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
            return Some(NotCollected::because("the runner passes over that name"));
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
        let RunnerComparison { before, after, .. } = self;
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
        Some(NotCollected::in_file(&list, format!("{list} does not take in {package}")))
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
            if !collects(&self.before, old, from) || collects(&self.after, new, to) {
                return None;
            }
            Some(NotCollected {
                cause: self.blame(Some(&call.file), old, Some(new)),
                why: format!("`{}` does not reach it", new.label),
            })
        })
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
                    format!("now narrows or defuses the tests with `{switch}`"),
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
