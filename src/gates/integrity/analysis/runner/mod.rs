//! Compares the ways in which two trees run their tests.

pub mod cargo_features;
mod entry;
mod invocation;
pub mod jvm_engines;
mod makefile;
mod marks;
mod members;
mod packages;
mod recipes;
mod script_checks;
mod selector;
mod settings;
mod setup;
mod shell;
mod weakening;

use std::collections::BTreeSet;

use self::entry::Entry;
use self::invocation::Invocation;
use self::members::Membership;
use self::recipes::{MAX_CALLS, MAX_COMMANDS};
use self::settings::Settings;
use self::setup::Setup;
use self::weakening::Weakening;
use super::finding::{Finding, FindingKind};
use super::language::{JVM, Language};
use super::suite::Suite;
use super::tree::{folder, within};

/// Whether the file may say how tests are run.
pub fn is_config(path: &str) -> bool {
    recipes::is_recipe_file(path)
        || settings::is_settings_file(path)
        || members::is_member_list(path)
        || jvm_engines::is_convention_file(path)
}

pub struct Runners<'a> {
    before: Setup<'a>,
    after: Setup<'a>,
    /// If not, a file that stayed in place is spared the reading of every manifest above it.
    member_lists_changed: bool,
}

/// Why a test file is not collected, and the file that says so, if one does.
struct Loss {
    cause: Option<String>,
    why: String,
}

impl Loss {
    fn in_file(cause: &str, why: String) -> Self {
        Loss { cause: Some(cause.to_owned()), why }
    }
}

impl<'a> Runners<'a> {
    pub fn new(before: &'a Suite<'a>, after: &'a Suite<'a>, test_command: Option<&str>) -> Self {
        let [before, after] = [before, after].map(|suite| Setup::new(suite, test_command));
        let (old, new) = (before.suite.tree, after.suite.tree);
        let mut paths = old.texts().chain(new.texts()).map(|(path, _)| path);
        let member_lists_changed =
            paths.any(|path| members::is_member_list(path) && old.text(path) != new.text(path));
        Runners { before, after, member_lists_changed }
    }

    pub fn findings(&self, is_ignored: impl Fn(&str) -> bool) -> Vec<Finding> {
        let mut findings = self.new_switches();
        findings.extend(cargo_features::lost(&self.before, &self.after, &is_ignored));
        findings.extend(self.of_entries(|old, new| self.weakened_entry(old, new)));
        for path in
            self.before.test_files().filter(|path| self.after.suite.tree.has(path) && !is_ignored(path))
        {
            findings.extend(self.loss(path, path).map(|Loss { cause, why }| {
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
    pub fn doubtful_entries(&self) -> Vec<Finding> {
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

    /// Each harm once, however many entries lead to it, and in a file that changed.
    fn of_entries<'e>(
        &'e self,
        harm: impl Fn(&'e Entry, Option<&'e Entry>) -> Option<Weakening<'e>>,
    ) -> Vec<Finding> {
        let mut seen = BTreeSet::new();
        let finding = |(key, old): (&String, &'e Entry)| {
            let new = self.after.entries.get(key);
            self.blame(None, old, new)?;
            let Weakening { kind, subject, file, what } = harm(old, new)?;
            let file = self.blame(file, old, new)?;
            // The label is left out of the key, since it depends on the test command that the comparison was given.
            let finding = Finding::new(kind, &[&file, &subject], &file, format!("`{}` {what}", old.label));
            seen.insert((file, what)).then_some(finding)
        };
        self.before.entries.iter().filter_map(finding).collect()
    }

    /// `suspect` if it changed, or else the innermost file of the entry that did.
    fn blame(&self, suspect: Option<&str>, old: &Entry, new: Option<&Entry>) -> Option<String> {
        let (before, after) = (self.before.suite.tree, self.after.suite.tree);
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
        let loss = (from != to).then(|| self.loss(from, to))??;
        Some(format!("was moved to {to}, which is not collected: {}", loss.why))
    }

    fn loss(&self, from: &str, to: &str) -> Option<Loss> {
        let (before, after) = (&self.before, &self.after);
        let language = Language::of(to)?;
        let unnamed = |why: &str| Some(Loss { cause: None, why: why.to_owned() });
        if let Some(conditions) = before.crates.compiled.get(from) {
            match after.crates.compiled.get(to) {
                None => return unnamed("no `mod` line leads to the file"),
                Some(now) if now > conditions => return unnamed("a `#[cfg]` now stands on its `mod` line"),
                Some(_) => {}
            }
        }
        if language == &JVM
            && let Some((_, true)) = before.builds.runs(from)
            && let Some((framework, false)) = after.builds.runs(to)
        {
            return unnamed(&format!("the build does not run tests of `{framework}`"));
        }
        if before.left_out_by(from, false).is_none()
            && let Some(loss) = self.lost_to_build(from, to).or_else(|| self.lost_to_entry(from, to))
        {
            return Some(loss);
        }
        if let Some(settings) = self.newly_left_out_by(from, to) {
            return Some(Loss::in_file(&settings.file, format!("{} leaves it out", settings.file)));
        }
        let is_asked_for = || {
            after.calls().any(|call| call.has_glob_for(to))
                || after.settings.iter().any(|settings| settings.has_glob_for(to))
        };
        if from != to
            && before.is_well_named(language, from)
            && !after.is_well_named(language, to)
            && !is_asked_for()
        {
            return unnamed("the runner passes over that name");
        }
        None
    }

    fn newly_left_out_by(&self, from: &str, to: &str) -> Option<&Settings> {
        let had_browser_tests = self.before.settings.iter().any(Settings::is_for_browser_tests);
        let kinds = [false].into_iter().chain((had_browser_tests && from == to).then_some(true));
        let mut kinds = kinds.filter(|in_browser| self.before.left_out_by(from, *in_browser).is_none());
        kinds.find_map(|in_browser| self.after.left_out_by(to, in_browser))
    }

    /// Its target was switched off, or its package dropped.
    fn lost_to_build(&self, from: &str, to: &str) -> Option<Loss> {
        let (before, after) = (&self.before, &self.after);
        if let Some(off) =
            after.crates.untested.get(to).filter(|_| !before.crates.untested.contains_key(from))
        {
            return Some(Loss::in_file(&off.manifest, format!("its target has `{}`", off.setting)));
        }
        if from == to && !self.member_lists_changed {
            return None;
        }
        let Membership::Outside { list, package } = after.membership(to) else { return None };
        let runs_there = |step: &recipes::Step| step.folder == package || step.line().contains(&package);
        let is_run_apart = after.entries.values().any(|entry| {
            entry.files.first().is_none_or(|file| folder(file) != package)
                && entry.armed_calls().filter_map(|call| entry.steps.get(call.step)).any(runs_there)
        });
        (!is_run_apart && matches!(before.membership(from), Membership::Inside))
            .then(|| Loss::in_file(&list, format!("{list} does not take in {package}")))
    }

    fn lost_to_entry(&self, from: &str, to: &str) -> Option<Loss> {
        let language = Language::of(to)?;
        let collects = |setup: &Setup, entry: &Entry, path| {
            // A browser runner beside the main one has tests of its own.
            let has_main_runner =
                entry.calls.iter().any(|call| call.language == language && !call.is_for_browser_tests());
            let counts = |call: &&Invocation| {
                call.language == language && !(has_main_runner && call.is_for_browser_tests() && from == to)
            };
            entry.armed_calls().filter(counts).any(|call| call.collects(path, setup.suite.tree))
        };
        self.after.entries.iter().find_map(|(key, new)| {
            let old = self.before.entries.get(key)?;
            let call = new.armed_calls().find(|call| call.language == language)?;
            (collects(&self.before, old, from) && !collects(&self.after, new, to)).then(|| Loss {
                cause: self.blame(Some(&call.file), old, Some(new)),
                why: format!("`{}` does not reach it", new.label),
            })
        })
    }

    fn new_switches(&self) -> Vec<Finding> {
        let mut known: Vec<&String> = self.before.settings.iter().flat_map(|old| &old.switches).collect();
        let mut findings = Vec::new();
        // Files that had a switch claim it first; what is left may have moved to another file.
        let had = |file: &str, switch| {
            self.before.settings.iter().any(|old| old.file == file && old.switches.contains(switch))
        };
        let mut all: Vec<_> = self
            .after
            .settings
            .iter()
            .flat_map(|new| new.switches.iter().map(move |switch| (new, switch)))
            .collect();
        all.sort_by_key(|(settings, switch)| !had(&settings.file, switch));
        for (settings, switch) in all {
            if let Some(index) = known.iter().position(|old| *old == switch) {
                known.swap_remove(index);
            } else if self.before.test_files().any(|path| settings.governs(path))
                && !self.before.is_untouched_by(switch)
            {
                findings.push(Finding::new(
                    FindingKind::Narrowed,
                    &[&settings.file, switch],
                    &settings.file,
                    format!("now narrows or defuses the tests with `{switch}`"),
                ));
            }
        }
        findings
    }

    fn weakened_entry<'e>(&self, old: &'e Entry, new: Option<&'e Entry>) -> Option<Weakening<'e>> {
        let (before, after) = (&self.before, &self.after);
        if old.is_cut_short || new.is_some_and(|new| new.is_cut_short) {
            return Some(Weakening::new(FindingKind::NotCompared, too_long()));
        }
        if !old.runs_tests() {
            return None;
        }
        if let Some(new) = new {
            return new.harm_since(old, before, after);
        }
        let file = old.files.first()?;
        if old.label == "tox" && recipes::has_tox_in_toml(after.suite.tree, folder(file)) {
            return None;
        }
        let is_replacement = |(key, entry): (&String, &Entry)| {
            !before.entries.contains_key(key)
                && (!entry.calls.is_empty() || old.calls.is_empty() && entry.runs_tests())
        };
        let has_tests =
            after.suite.tree.has(file) || after.test_files().any(|path| within(folder(file), path).is_some());
        (has_tests && !after.entries.iter().any(is_replacement))
            .then(|| Weakening::new(FindingKind::CommandRemoved, "was removed").in_file(file))
    }
}

fn too_long() -> String {
    format!(
        "cannot be compared: it leads through more than {MAX_COMMANDS} commands, or {MAX_CALLS} calls deep"
    )
}
