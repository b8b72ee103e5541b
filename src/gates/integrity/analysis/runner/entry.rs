//! One way to run the tests, and how it may be weaker than it was.

use std::collections::HashSet;

use super::invocation::{Extent, Invocation};
use super::recipes::Step;
use super::script_checks;
use super::setup::Setup;
use super::weakening::Weakening;
use crate::gates::integrity::analysis::finding::FindingKind;
use crate::gates::integrity::analysis::pattern::{Pattern, re};
use crate::gates::integrity::analysis::tree::Tree;

/// A command that cannot be running tests.
static IDLE: Pattern = re(
    r"\A(?:echo|printf|true|:|exit|set|export|rm|mkdir|sleep|ls|cat|touch|test|\[+)(?: |\z)|\A\S+=\S*\z|\A(?:node -e|python3? -c|python3? -m \w*compile\w*) ",
);
static READS_ARGUMENTS: Pattern = re(r"\$\{?[1#]|\bgetopts\b|--help");
static ABOUT_TESTS: Pattern = re(r"(?i)test|spec|check|mocha|jest|\$");

pub struct Entry {
    /// The name that a person would use for it.
    pub label: String,
    /// The files that it leads through, outermost first.
    pub files: Vec<String>,
    pub steps: Vec<Step>,
    /// The steps that call a known runner.
    pub calls: Vec<Invocation>,
    /// It leads further than is followed, so that steps are missing.
    pub is_cut_short: bool,
    lines: HashSet<String>,
}

impl Entry {
    pub fn new(label: &str, files: Vec<String>, steps: Vec<Step>, is_cut_short: bool, tree: &Tree) -> Self {
        let calls = Invocation::all_in(&steps, tree);
        let lines = steps.iter().map(Step::line).collect();
        Entry { label: label.to_owned(), files, steps, calls, is_cut_short, lines }
    }

    pub fn armed_calls(&self) -> impl Iterator<Item = &Invocation> {
        self.calls.iter().filter(|call| !call.is_defused)
    }

    /// The lines that do something and whose failure counts.
    fn work(&self) -> impl Iterator<Item = String> {
        let armed = self.steps.iter().filter(|step| !step.command.is_defused);
        armed.map(Step::line).filter(|line| !IDLE.matches(line) || script_checks::is_check(line))
    }

    fn has_line(&self, line: &str) -> bool {
        self.lines.contains(line)
    }

    pub fn runs_tests(&self) -> bool {
        // `make check` is as often a linter.
        self.armed_calls().next().is_some() || self.label != "make check" && self.work().next().is_some()
    }

    /// A line about tests that `old` had and this has not.
    pub fn line_gone_since(&self, old: &Entry) -> Option<String> {
        let matters =
            |line: &String| ABOUT_TESTS.matches(line) && !IDLE.matches(line) || script_checks::is_check(line);
        old.steps.iter().map(Step::line).filter(matters).find(|line| !self.has_line(line))
    }

    pub fn harm_since<'a>(&'a self, old: &'a Entry, before: &Setup, after: &Setup) -> Option<Weakening<'a>> {
        let is_about_tests = |entry: &Entry| entry.work().any(|line| ABOUT_TESTS.matches(&line));
        let has_runner = |entry: &Entry| entry.armed_calls().next().is_some();
        if !has_runner(old) && has_runner(self) {
            return None;
        }
        let has_checks = self.work().any(|line| script_checks::is_check(&line));
        let is_idle =
            self.work().next().is_none() || is_about_tests(old) && !is_about_tests(self) && !has_checks;
        if !has_runner(old) && is_idle {
            return Some(Weakening::new(FindingKind::CannotFail, "can no longer fail on a failing test"));
        }
        let by_runner = old.armed_calls().find_map(|call| self.harm_to_call(call, old, before));
        by_runner.or_else(|| script_checks::lost(old, self, before.suite, after.suite)).or_else(|| {
            (self.early_exits() > old.early_exits()).then(|| {
                Weakening::new(FindingKind::ExitsEarly, "may now succeed before it has run the tests")
            })
        })
    }

    /// How often a script says `exit 0` with tests to come. One that reads arguments may only be printing help.
    fn early_exits(&self) -> usize {
        let is_a_test = |index: usize, step: &Step| {
            self.calls.iter().any(|call| call.step == index) || script_checks::is_check(&step.line())
        };
        let is_early = |(index, exit): &(usize, &Step)| {
            let script = || self.steps.iter().enumerate().filter(|(_, step)| step.file == exit.file);
            exit.line() == "exit 0"
                && !exit.file.ends_with("akefile")
                && script().any(|(later, step)| later > *index && is_a_test(later, step))
                && !script().any(|(earlier, step)| earlier < *index && READS_ARGUMENTS.matches(&step.line()))
        };
        self.steps.iter().enumerate().filter(is_early).count()
    }

    fn harm_to_call(&self, old_call: &Invocation, old: &Entry, before: &Setup) -> Option<Weakening<'_>> {
        let peers = self.successors(old_call, old);
        let Some(peer) = peers.first() else {
            // The runner may have gone behind a program that ralph cannot read.
            let is_opaque =
                |line: String| !old.has_line(&line) && ABOUT_TESTS.matches(&line) && !IDLE.matches(&line);
            let which = if self.calls.is_empty() { "" } else { &format!(" of `{}`", old_call.program) };
            let what = format!("no longer runs the tests{which}");
            if self.work().any(is_opaque) {
                return None;
            }
            return Some(Weakening::new(FindingKind::RunnerDropped, what).about(&old_call.program));
        };
        let armed: Vec<&Invocation> = peers.iter().copied().filter(|call| !call.is_defused).collect();
        let Some(first) = armed.first() else {
            let what = "now succeeds even when tests fail";
            return Some(Weakening::new(FindingKind::FailureIgnored, what).in_file(&peer.file));
        };
        let narrows = |call: &&Invocation| {
            call.filters.difference(&old_call.filters).any(|filter| !before.is_untouched_by(filter))
        };
        if armed.iter().all(narrows) && !together_run_all(&armed) {
            let added: Vec<&str> = first.filters.difference(&old_call.filters).map(String::as_str).collect();
            let added = added.join(" ");
            let what = format!("now narrows the tests with `{added}`");
            return Some(Weakening::new(FindingKind::Narrowed, what).about(&added).in_file(&first.file));
        }
        let is_dropped = |extent: &&Extent| !armed.iter().any(|call| call.extents.contains(*extent));
        let extent = old_call.extents.iter().find(is_dropped)?;
        let what = format!("no longer runs {}", extent.description);
        Some(Weakening::new(FindingKind::Narrowed, what).about(extent.option).in_file(&first.file))
    }

    /// The calls that stand where `old_call` stood, by the closest likeness that any has.
    fn successors(&self, old_call: &Invocation, old: &Entry) -> Vec<&Invocation> {
        let same_program = |call: &Invocation| call.program == old_call.program;
        let likenesses: [&dyn Fn(&Invocation) -> bool; 3] =
            [&|call| same_program(call) && call.has_paths_of(old_call), &same_program, &|call| {
                call.language == old_call.language && !old.calls.iter().any(|known| known.is_like(call))
            }];
        let alike =
            likenesses.iter().map(|is_alike| self.calls.iter().filter(|call| is_alike(call)).collect());
        alike.into_iter().find(|calls: &Vec<_>| !calls.is_empty()).unwrap_or_default()
    }
}

/// Whether one call runs `-m slow` and another `-m "not slow"`.
fn together_run_all(calls: &[&Invocation]) -> bool {
    let filters: Vec<&String> = calls.iter().flat_map(|call| &call.filters).collect();
    filters
        .iter()
        .any(|filter| filter.contains(" not ") && filters.contains(&&filter.replacen(" not ", " ", 1)))
}
