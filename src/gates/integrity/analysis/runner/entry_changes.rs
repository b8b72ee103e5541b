//! How an entry point may be weaker than it was.

use super::call::RunnerCall;
use super::entry_point::EntryPoint;
use super::script_checks;
use super::setup::RunnerSetup;
use super::step::{ScriptStep, is_check, is_idle, may_be_about_tests};
use super::weakening::Weakening;
use crate::gates::integrity::analysis::finding::FindingKind;
use crate::toolchain::pattern::{Pattern, re};

static READS_ARGUMENTS: Pattern = re(r"\$\{?[1#]|\bgetopts\b|--help");

/// The first way in which `new` is weaker than `old`.
pub fn weakening<'a>(
    old: &'a EntryPoint,
    new: &'a EntryPoint,
    before: &RunnerSetup,
    after: &RunnerSetup,
) -> Option<Weakening<'a>> {
    if !old.has_runner() {
        if new.has_runner() {
            return None;
        }
        if has_become_idle(old, new) {
            return Some(Weakening::new(FindingKind::CannotFail, "can no longer fail on a failing test"));
        }
    }
    let found = old
        .counted_calls()
        .find_map(|call| weakened_call(call, old, new, before))
        .or_else(|| script_checks::lost(old, new, before.suite, after.suite));
    if found.is_none() && early_exits(new) > early_exits(old) {
        return Some(Weakening::new(FindingKind::ExitsEarly, "may now succeed before it has run the tests"));
    }
    found
}

fn has_become_idle(old: &EntryPoint, new: &EntryPoint) -> bool {
    let has_checks = new.work().any(|line| is_check(&line));
    new.work().next().is_none() || old.works_on_tests() && !new.works_on_tests() && !has_checks
}

fn early_exits(entry: &EntryPoint) -> usize {
    entry.steps.iter().enumerate().filter(|(index, step)| is_early_exit(entry, *index, step)).count()
}

/// Whether a script says `exit 0` with tests to come. One that reads arguments may only be printing help.
fn is_early_exit(entry: &EntryPoint, index: usize, exit: &ScriptStep) -> bool {
    if exit.line() != "exit 0" || exit.file.ends_with("akefile") {
        return false;
    }
    let mut script = entry.steps.iter().enumerate().filter(|(_, step)| step.file == exit.file);
    let has_tests_to_come = script.clone().any(|(later, step)| {
        later > index && (entry.calls.iter().any(|call| call.step == later) || is_check(&step.line()))
    });
    has_tests_to_come
        && !script.any(|(earlier, step)| earlier < index && READS_ARGUMENTS.matches(&step.line()))
}

fn weakened_call<'a>(
    old_call: &RunnerCall,
    old: &EntryPoint,
    new: &'a EntryPoint,
    before: &RunnerSetup,
) -> Option<Weakening<'a>> {
    let successors = successors(old_call, old, new);
    let Some(nearest) = successors.first() else { return dropped_call(old_call, old, new) };
    let counted: Vec<&RunnerCall> = successors.iter().copied().filter(|call| !call.failure_ignored).collect();
    let Some(first) = counted.first() else {
        let what = "now succeeds even when tests fail";
        return Some(Weakening::new(FindingKind::FailureIgnored, what).in_file(&nearest.file));
    };
    let all_narrow = counted
        .iter()
        .all(|call| added_filters(call, old_call).any(|filter| !before.is_untouched_by(filter)));
    if all_narrow && !together_run_all(&counted) {
        let added = added_filters(first, old_call).collect::<Vec<_>>().join(" ");
        let what = format!("now narrows the tests with `{added}`");
        return Some(Weakening::new(FindingKind::Narrowed, what).about(&added).in_file(&first.file));
    }
    let mut extents = old_call.arguments.extents.iter();
    let dropped =
        extents.find(|extent| !counted.iter().any(|call| call.arguments.extents.contains(extent)))?;
    let what = format!("no longer runs {}", dropped.description);
    Some(Weakening::new(FindingKind::Narrowed, what).about(dropped.option).in_file(&first.file))
}

fn dropped_call<'a>(old_call: &RunnerCall, old: &EntryPoint, new: &EntryPoint) -> Option<Weakening<'a>> {
    // The runner may have gone behind a program that ralph cannot read.
    if new.work().any(|line| !old.has_line(&line) && may_be_about_tests(&line) && !is_idle(&line)) {
        return None;
    }
    let which = if new.calls.is_empty() { "" } else { &format!(" of `{}`", old_call.program) };
    let what = format!("no longer runs the tests{which}");
    Some(Weakening::new(FindingKind::RunnerDropped, what).about(&old_call.program))
}

fn added_filters<'a>(call: &'a RunnerCall, old_call: &'a RunnerCall) -> impl Iterator<Item = &'a str> {
    call.arguments.filters.difference(&old_call.arguments.filters).map(String::as_str)
}

/// The calls that stand where `old_call` stood, by the closest likeness that any has.
fn successors<'a>(old_call: &RunnerCall, old: &EntryPoint, new: &'a EntryPoint) -> Vec<&'a RunnerCall> {
    let mut same_program: Vec<&RunnerCall> =
        new.calls.iter().filter(|call| call.program == old_call.program).collect();
    if same_program.is_empty() {
        let same_ecosystem = new.calls.iter().filter(|call| call.ecosystem == old_call.ecosystem);
        return same_ecosystem.filter(|call| !old.calls.iter().any(|known| known.is_like(call))).collect();
    }
    if same_program.iter().any(|call| call.has_paths_of(old_call)) {
        same_program.retain(|call| call.has_paths_of(old_call));
    }
    same_program
}

/// Whether one call runs `-m slow` and another `-m "not slow"`.
fn together_run_all(calls: &[&RunnerCall]) -> bool {
    let filters: Vec<&String> = calls.iter().flat_map(|call| &call.arguments.filters).collect();
    filters
        .iter()
        .any(|filter| filter.contains(" not ") && filters.contains(&&filter.replacen(" not ", " ", 1)))
}
