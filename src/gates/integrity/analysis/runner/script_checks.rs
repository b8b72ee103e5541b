//! Suites without a runner: lines such as `grep -q`, and programs that assert from top to bottom.

use std::collections::BTreeSet;

use super::entry_point::EntryPoint;
use super::step::{ScriptStep, is_check, program_of};
use super::weakening::Weakening;
use crate::gates::integrity::analysis::checks::{Checks, FRAMEWORK};
use crate::gates::integrity::analysis::finding::FindingKind;
use crate::gates::integrity::analysis::outline::{OutlineItem, Role};
use crate::gates::integrity::analysis::suite::Suite;
use crate::text;
use crate::toolchain::file_set::join;
use crate::toolchain::pattern::{Pattern, re};

/// What makes a file of tests run them all and fail with them, when it is run as a program.
static LAUNCH: Pattern = re(
    r"\bunittest\.main\((?:\s*(?:verbosity|buffer|failfast)=\w+,?)*\s*\)|\bpytest\.main\(|\bwasSuccessful\(",
);
static OPERAND: Pattern = re(r"(?:\A|[^-\w])(\w+)");
static VERB: Pattern = re(r"\A(?:test|[ef]?grep|diff|cmp)\z");

/// What a script checks, each as it is written.
#[derive(Default)]
struct Script {
    /// The checks whose failure counts.
    counted: Vec<String>,
    /// How many checks there are, with those whose failure is lost.
    total: usize,
    /// The code that runs and counts, where a check may live on in another form.
    live: String,
}

pub fn lost<'a>(
    old: &'a EntryPoint,
    new: &EntryPoint,
    before: &Suite,
    after: &Suite,
) -> Option<Weakening<'a>> {
    if let Some(check) = Script::of_shell(old).lost_in(&Script::of_shell(new)) {
        return Some(check_dropped(check));
    }
    let mut counted = old.steps.iter().filter(|step| !step.command.failure_ignored);
    counted.find_map(|step| lost_in_program(step, old, new, before, after))
}

fn lost_in_program<'a>(
    step: &ScriptStep,
    old: &'a EntryPoint,
    new: &EntryPoint,
    before: &Suite,
    after: &Suite,
) -> Option<Weakening<'a>> {
    let file = join(&step.folder, program_of(&step.line())?);
    let file = old.files.iter().find(|known| **known == file)?;
    if launches(before, file)? && !launches(after, file)? && new.has_line(&step.line()) {
        let what = "no longer runs the tests of its file";
        return Some(Weakening::new(FindingKind::RunnerDropped, what).in_file(file));
    }
    let was = Script::of_program(before, file)?;
    let is = Script::of_program(after, file)?;
    was.lost_in(&is).map(|check| check_dropped(check).in_file(file))
}

fn launches(suite: &Suite, file: &str) -> Option<bool> {
    Some(LAUNCH.matches(&suite.outline(file)?.source.code))
}

fn check_dropped<'a>(check: &str) -> Weakening<'a> {
    let what = format!("no longer fails on the check `{}`", text::one_line(check, 100));
    Weakening::new(FindingKind::CheckDropped, what).about(check)
}

impl Script {
    fn of_shell(entry: &EntryPoint) -> Self {
        let mut script = Script::default();
        for (index, step) in entry.steps.iter().enumerate() {
            let line = step.line();
            let failure_counts = !step.command.failure_ignored;
            // What comes before a runner only sees to it that the runner can start.
            let is_a_check = is_check(&line) && entry.calls.iter().all(|call| call.step < index);
            if failure_counts && !line.starts_with("echo") || line.starts_with("for ") {
                script.live += &format!("{line}\n");
            }
            script.total += usize::from(is_a_check);
            if is_a_check && failure_counts {
                script.counted.push(line);
            }
        }
        script
    }

    /// `None` for a file with tests, which are compared as such.
    fn of_program(suite: &Suite, file: &str) -> Option<Self> {
        let outline = suite.outline(file)?;
        if outline.source.is_too_deep || outline.items.iter().any(|item| item.role == Role::Test) {
            return None;
        }
        let source = &outline.source;
        let whole = 0..source.code.len();
        let exits = source.language.skip_statement.hits(&source.code).into_iter().map(|hit| hit.whole.start);
        let mut exits = exits.filter(|at| source.blocks_around(*at, &whole).next().is_none());
        let body = 0..exits.next().unwrap_or(whole.end);
        let checks = Checks::of(&outline, &OutlineItem::around(body.clone()));
        let counted: Vec<String> = checks.live.iter().map(|span| source.original(span).to_owned()).collect();
        let tokens = if checks.disabled == 0 { source.tokens(&body) } else { Vec::new() };
        let live = tokens.into_iter().map(|token| token.text).chain(counted.clone()).collect::<Vec<_>>();
        Some(Script { total: counted.len(), counted, live: live.join(" ") })
    }

    /// With as many checks as before, one that differs is only worth a look.
    fn lost_in(&self, new: &Script) -> Option<&str> {
        if new.counted.len() >= self.counted.len() && new.total >= self.total {
            return None;
        }
        let kept: BTreeSet<&str> = OPERAND.found(&new.live).into_iter().collect();
        let is_kept = |word: &&str| kept.contains(word) || VERB.matches(word) || FRAMEWORK.matches(word);
        let is_shorter = |check: &&String| {
            // Unless the checks became a loop or calls, what is left is only what was there.
            new.counted.iter().all(|left| self.counted.contains(left))
                || !OPERAND.found(check).iter().all(is_kept)
        };
        self.counted.iter().filter(|check| !new.counted.contains(check)).find(is_shorter).map(String::as_str)
    }
}
