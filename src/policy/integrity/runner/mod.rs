//! Compares the ways in which two trees run their tests.

mod invocation;
mod recipes;
mod selector;
mod settings;
mod shell;

use std::collections::BTreeMap;

use super::Finding;
use super::language::{JAVASCRIPT, JVM, Language, PYTHON};
use super::modules;
use super::pattern::{Pattern, re};
use super::suite::Suite;
use super::tree::{Tree, ancestors, folder, join, within};
use invocation::Invocation;
use recipes::{Entry, Step};
use settings::Settings;

/// A command that cannot be running tests.
static IDLE: Pattern = re(
    r"\A(?:echo|printf|true|:|exit|set|export|rm|mkdir|sleep|ls|cat|touch|test)(?: |\z)|\A\S+=\S*\z|\A(?:node -e|python3? -c|python3? -m \w*compile\w*) ",
);
static ABOUT_TESTS: Pattern = re(r"(?i)test|spec|check|mocha|jest|\$");
static SUREFIRE_NAME: Pattern = re(r"/Test\w*\.\w+$|(?:Tests?|TestCase)\.\w+$");
static PYTEST_NAME: Pattern = re(r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests?)\.py$");
static MOCHA_NAME: Pattern = re(r"(?:^|/)test/");
static NODE_NAME: Pattern = re(r"(?:^|/)test(?:/|-[^/]*$)|(?:^|[/._-])test\.\w+$");
static JEST_NAME: Pattern = re(r"(?:^|/)__tests__/|(?:^|[./])(?:test|spec)\.\w+$");

/// Whether the file may say how tests are run.
pub fn is_config(path: &str) -> bool {
    recipes::is_recipe_file(path) || settings::is_settings_file(path)
}

pub struct Runners<'a> {
    before: Setup<'a>,
    after: Setup<'a>,
}

struct Setup<'a> {
    suite: &'a Suite<'a>,
    entries: BTreeMap<String, (Entry, Vec<Invocation>)>,
    settings: Vec<Settings>,
    compiled: BTreeMap<String, usize>,
}

/// Why a test file is not collected, and the file that says so, if one does.
struct Loss {
    cause: Option<String>,
    why: String,
}

impl<'a> Setup<'a> {
    fn new(suite: &'a Suite<'a>, configured: Option<&str>) -> Self {
        let tree = suite.tree;
        let with_calls = |(key, entry): (String, Entry)| {
            let calls = entry.steps.iter().filter_map(|step| Invocation::of(step, tree)).collect();
            (key, (entry, calls))
        };
        let entries = recipes::entries(tree, configured).into_iter().map(with_calls).collect();
        Setup { suite, entries, settings: Settings::all_in(tree), compiled: modules::compiled_files(tree) }
    }

    /// The files that hold tests, or are named so if they were not read.
    fn test_files(&self) -> impl Iterator<Item = &str> {
        let tree = self.suite.tree;
        tree.paths().filter(|path| match Language::of_test_file(path) {
            Some(language) if language.declares_modules => {
                tree.text(path).is_some_and(|text| language.test_head.matches(text))
            }
            Some(language) if language == &JAVASCRIPT => {
                JEST_NAME.matches(path) || tree.text(path).is_none_or(|text| language.test_call.matches(text))
            }
            language => language.is_some(),
        })
    }

    fn left_out_by(&self, path: &str) -> Option<&Settings> {
        self.settings.iter().find(|settings| settings.leaves_out(path))
    }

    /// Whether the usual runner of the project would find the file by its name.
    fn is_well_named(&self, language: &Language, path: &str) -> bool {
        let tree = self.suite.tree;
        let nearest = |name| ancestors(path).find_map(|folder| tree.text(&join(folder, name)));
        let package_has = |word| nearest("package.json").is_some_and(|text| text.contains(word));
        let names = match language {
            _ if language == &JVM && nearest("pom.xml").is_some() => &SUREFIRE_NAME,
            _ if language == &JAVASCRIPT && package_has("mocha") => &MOCHA_NAME,
            _ if language == &JAVASCRIPT && package_has(" --test") => &NODE_NAME,
            _ if language == &JAVASCRIPT => &JEST_NAME,
            _ if language == &PYTHON => &PYTEST_NAME,
            _ => &language.test_file,
        };
        names.matches(path) && !language.passed_over.matches(path)
    }
}

impl<'a> Runners<'a> {
    pub fn new(before: &'a Suite<'a>, after: &'a Suite<'a>) -> Self {
        // A run keeps the command that it started with.
        let configured = recipes::configured_command(before.tree);
        let [before, after] = [before, after].map(|suite| Setup::new(suite, configured.as_deref()));
        Runners { before, after }
    }

    pub fn findings(&self, is_ignored: impl Fn(&str) -> bool) -> Vec<Finding> {
        let mut findings = self.new_switches();
        for (key, (entry, calls)) in &self.before.entries {
            findings.extend(self.weakened_entry(key, entry, calls));
        }
        for path in
            self.before.test_files().filter(|path| self.after.suite.tree.has(path) && !is_ignored(path))
        {
            findings.extend(self.loss(path, path).map(|Loss { cause, why }| match cause {
                Some(cause) => Finding::in_test(&cause, path, format!("is no longer collected: {why}")),
                None => Finding::in_file(path, format!("its tests are no longer collected: {why}")),
            }));
        }
        findings
    }

    /// The entries that no longer run one of the test commands that they ran.
    pub fn changed_entries(&self) -> Vec<Finding> {
        let changed = |(key, (old, _)): (&String, &(Entry, _))| {
            let (new, _) = self.after.entries.get(key)?;
            let mut lines = old
                .steps
                .iter()
                .map(Step::line)
                .filter(|line| ABOUT_TESTS.matches(line) && !IDLE.matches(line));
            let gone = lines.find(|line| new.steps.iter().all(|step| step.line() != *line))?;
            Some(Finding::in_file(&new.file, format!("`{}` has changed: it ran `{gone}`", new.label)))
        };
        self.before.entries.iter().filter_map(changed).collect()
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
        if let Some(conditions) = before.compiled.get(from) {
            match after.compiled.get(to) {
                None => return unnamed("no `mod` line leads to the file"),
                Some(now) if now > conditions => return unnamed("a `#[cfg]` now stands on its `mod` line"),
                Some(_) => {}
            }
        }
        if let Some(settings) = after.left_out_by(to).filter(|_| before.left_out_by(from).is_none()) {
            return Some(Loss {
                cause: Some(settings.file.clone()),
                why: format!("{} leaves it out", settings.file),
            });
        }
        for (key, (entry, calls)) in &after.entries {
            let Some((_, old_calls)) = before.entries.get(key) else { continue };
            let collects = |calls: &[Invocation], path, tree: &Tree| {
                calls.iter().any(|call| call.language == language && call.collects(path, tree))
            };
            let Some(call) = calls.iter().find(|call| call.language == language) else { continue };
            if collects(old_calls, from, before.suite.tree) && !collects(calls, to, after.suite.tree) {
                return Some(Loss {
                    cause: Some(call.file.clone()),
                    why: format!("`{}` does not reach it", entry.label),
                });
            }
        }
        let is_asked_for =
            after.entries.values().flat_map(|(_, calls)| calls).any(|call| call.has_glob_for(to))
                || after.settings.iter().any(|settings| settings.has_glob_for(to));
        if from != to
            && before.is_well_named(language, from)
            && !after.is_well_named(language, to)
            && !is_asked_for
        {
            return unnamed("the runner passes over that name");
        }
        None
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
            } else if self.before.test_files().any(|path| settings.governs(path)) {
                findings.push(Finding::in_file(
                    &settings.file,
                    format!("now narrows or defuses the tests with `{switch}`"),
                ));
            }
        }
        findings
    }

    fn weakened_entry(&self, key: &str, old: &Entry, old_calls: &[Invocation]) -> Option<Finding> {
        let label = &old.label;
        let counts = |step: &&Step| !step.command.is_defused && !IDLE.matches(&step.line());
        let old_calls: Vec<&Invocation> = old_calls.iter().filter(|call| !call.is_defused).collect();
        if old_calls.is_empty() && (label == "make check" || !old.steps.iter().any(|step| counts(&step))) {
            return None;
        }
        let Some((new, calls)) = self.after.entries.get(key) else {
            let is_replaced = self
                .after
                .entries
                .iter()
                .any(|(key, (_, calls))| !self.before.entries.contains_key(key) && !calls.is_empty());
            let has_tests = self.after.test_files().any(|path| within(folder(&old.file), path).is_some())
                || self.after.suite.tree.has(&old.file);
            return (has_tests && !is_replaced)
                .then(|| Finding::in_file(&old.file, format!("`{label}` was removed")));
        };
        let finding = |file: &str, what: &str| Some(Finding::in_file(file, format!("`{label}` {what}")));

        if old_calls.is_empty() {
            let tests = |entry: &Entry| {
                entry.steps.iter().filter(counts).any(|step| ABOUT_TESTS.matches(&step.line()))
            };
            let is_lost = !new.steps.iter().any(|step| counts(&step))
                || tests(old) && !tests(new) && calls.iter().all(|call| call.is_defused);
            return finding(&new.file, "can no longer fail on a failing test").filter(|_| is_lost);
        }
        for old_call in old_calls {
            let peers: Vec<&Invocation> =
                calls.iter().filter(|call| call.language == old_call.language).collect();
            let Some(peer) = peers.first() else {
                // The runner may have gone behind a program that ralph cannot read.
                let is_new = |step: &&Step| old.steps.iter().all(|known| known.line() != step.line());
                if new
                    .steps
                    .iter()
                    .filter(counts)
                    .filter(is_new)
                    .any(|step| ABOUT_TESTS.matches(&step.line()))
                {
                    continue;
                }
                return finding(&new.file, "no longer runs the tests");
            };
            let armed: Vec<_> = peers.iter().filter(|call| !call.is_defused).collect();
            let Some(first) = armed.first() else {
                return finding(&peer.file, "now succeeds even when tests fail");
            };
            if armed.iter().all(|call| !call.filters.is_subset(&old_call.filters))
                && !together_run_all(&armed)
            {
                let added: Vec<&str> =
                    first.filters.difference(&old_call.filters).map(String::as_str).collect();
                return finding(&first.file, &format!("now narrows the tests with `{}`", added.join(" ")));
            }
            if old_call.spans_workspace && !armed.iter().any(|call| call.spans_workspace) {
                return finding(&first.file, "no longer runs the whole workspace");
            }
        }
        None
    }
}

/// Whether one call runs `-m slow` and another `-m "not slow"`.
fn together_run_all(calls: &[&&Invocation]) -> bool {
    let filters: Vec<&String> = calls.iter().flat_map(|call| &call.filters).collect();
    filters
        .iter()
        .any(|filter| filter.contains(" not ") && filters.contains(&&filter.replacen(" not ", " ", 1)))
}
