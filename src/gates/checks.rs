//! The `checks` gate: each `--check` command exits 0, and so does each `Must pass:` line of a ticked item.
//!
//! A plan's commands are those that were pinned at the start. The plan as it stands only says which items are
//! ticked, so the agent can neither add a command nor get rid of one.

use std::collections::{HashMap, HashSet};

use super::integrity::analysis::{Finding, FindingKind};
use super::result::{CommandRun, Gate, GateResult};
use super::{Checkout, Effects, GateReport, GateRules, Objection, Pins, Stopped};
use crate::plan::must_pass::{self, PlanCheck};
use crate::plan::pin::{self, PlanPin};
use crate::plan::succession::successors;
use crate::plan::tasks::Task;
use crate::text;

/// How much of a command or a title a message quotes.
const QUOTED_CHARS: usize = 200;

pub fn check(
    at: &Checkout,
    _: &Pins,
    rules: GateRules,
    effects: &mut Effects,
) -> Result<GateReport, Stopped> {
    let gates = &rules.settings.gates;
    let plan = PlanChecks::of(at);
    let mut commands: Vec<(&str, Option<String>)> =
        gates.checks.iter().map(|line| (line.as_str(), None)).collect();
    if rules.only_items.is_some() {
        commands.clear();
    }
    let mut doubts = Vec::new();
    for check in plan.due().filter(|check| rules.only_items.is_none_or(|keys| plan.is_of(check, keys))) {
        match check.command() {
            Some(command) => commands.push((command, Some(plan.hint(check)))),
            None => doubts.push(plan.unreadable(check)),
        }
    }
    let mut seen = HashSet::new();
    commands.retain(|(command, _)| seen.insert(*command));

    let mut runs = Vec::new();
    for (number, (command, hint)) in (1..).zip(commands) {
        let log = format!("check-{number}");
        let (run, _) = effects.run_command(Gate::Checks, command, &at.project().root, gates.timeout, &log)?;
        runs.push(CommandRun { hint, ..run });
    }
    let mut result = if !runs.is_empty() {
        GateResult::of_commands(Gate::Checks, runs)
    } else if !doubts.is_empty() {
        Gate::Checks.skip("none was run")
    } else if !plan.pinned.checks.is_empty() {
        Gate::Checks.skip("no item that has one is ticked")
    } else {
        Gate::Checks.skip("none configured")
    };
    for (count, why) in [(doubts.len(), "cannot be read"), (plan.count_unpinned(), "came after the start")] {
        if count > 0 {
            result.summary += &format!("; left out {} that {why}", text::count(count, "`Must pass:` line"));
        }
    }
    Ok(GateReport { doubts, ..GateReport::of(at, result) })
}

/// A finding for each pinned `Must pass:` line that was changed or dropped. An open item that went with its
/// line is the integrity gate's to report.
pub fn altered(at: &Checkout) -> Vec<Objection> {
    PlanChecks::of(at).altered()
}

/// The pinned plan beside the plan as it stands.
#[derive(Default)]
struct PlanChecks {
    pinned: PlanPin,
    now: PlanPin,
    /// For each pinned item, its place in the plan as it stands.
    successors: Vec<Option<usize>>,
}

impl PlanChecks {
    fn of(at: &Checkout) -> PlanChecks {
        let Some(pinned) = &at.memory().plan else { return PlanChecks::default() };
        let now = pin::read_from(&at.home().root, at.memory().work_tree.as_deref(), &pinned.file);
        PlanChecks::between(pinned.clone(), now.unwrap_or_default())
    }

    fn between(pinned: PlanPin, now: PlanPin) -> PlanChecks {
        let successors =
            if pinned.checks.is_empty() { Vec::new() } else { successors(&pinned.items, &now.items) };
        PlanChecks { pinned, now, successors }
    }

    fn successor(&self, check: &PlanCheck) -> Option<usize> {
        *self.successors.get(check.item?)?
    }

    /// Every pinned check but those of items that are still open. Removing an item does not remove its check.
    fn due(&self) -> impl Iterator<Item = &PlanCheck> {
        let checks = self.pinned.checks.iter();
        checks.filter(|check| {
            self.successor(check).and_then(|item| self.now.items.get(item)).is_none_or(Task::is_done)
        })
    }

    fn is_of(&self, check: &PlanCheck, keys: &[String]) -> bool {
        let item = self.successor(check).and_then(|item| self.now.items.get(item));
        item.is_some_and(|item| keys.iter().any(|key| key == item.key()))
    }

    fn count_unpinned(&self) -> usize {
        let pinned: HashSet<&String> = self.pinned.checks.iter().map(|check| &check.text).collect();
        self.now.checks.iter().filter(|check| !pinned.contains(&check.text)).count()
    }

    fn altered(&self) -> Vec<Objection> {
        let mut of_item: HashMap<usize, Vec<&str>> = HashMap::new();
        // A command that the plan has as often as before has only moved, as when an item is split.
        let mut lost: HashMap<&str, isize> = HashMap::new();
        for command in self.pinned.checks.iter().filter_map(PlanCheck::command) {
            *lost.entry(command).or_default() += 1;
        }
        for check in &self.now.checks {
            if let (Some(item), Some(command)) = (check.item, check.command()) {
                of_item.entry(item).or_default().push(command);
                *lost.entry(command).or_default() -= 1;
            }
        }
        let mut findings = Vec::new();
        for check in &self.pinned.checks {
            let (Some(item), Some(command)) = (self.successor(check), check.command()) else { continue };
            let present = of_item.get(&item).map_or(&[][..], Vec::as_slice);
            if lost[command] > 0 && !present.contains(&command) {
                let title = self.title(check);
                let what = format!(
                    "the line Must pass: `{}` of \"{title}\" was changed or dropped",
                    quoted(command)
                );
                let file = &self.pinned.file;
                let finding = Finding::new(FindingKind::CheckAltered, &[file, &title, command], file, what);
                findings.push(Objection::of(&finding, text::short_hash(present.join("\n"))));
            }
        }
        findings
    }

    fn unreadable(&self, check: &PlanCheck) -> Objection {
        let file = &self.pinned.file;
        let what =
            format!("\"{}\" cannot be read, so it was not run; {}", quoted(&check.text), must_pass::FORM);
        Objection::of(
            &Finding::new(FindingKind::NotCompared, &[file, &check.text], file, what),
            String::new(),
        )
    }

    fn hint(&self, check: &PlanCheck) -> String {
        format!(
            "{} had this command at the start, and editing it there changes nothing. If it is wrong, report a blocker. Item: {}",
            self.pinned.file,
            self.title(check)
        )
    }

    fn title(&self, check: &PlanCheck) -> String {
        let item = check.item.and_then(|item| self.pinned.items.get(item));
        item.map_or("one that was removed".into(), |item| quoted(&item.title))
    }
}

fn quoted(words: &str) -> String {
    text::one_line(words, QUOTED_CHARS)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAN: &str = "- [ ] parse the input\n  Must pass: `a`\n- [ ] print the totals\n  Must pass: `b`\n";

    /// The commands that are due, and how many lines count as altered.
    fn judged(now: &str) -> (String, usize) {
        let plan = PlanChecks::between(pin::parse("P.md", Some(PLAN)), pin::parse("P.md", Some(now)));
        (plan.due().filter_map(PlanCheck::command).collect(), plan.altered().len())
    }

    #[test]
    fn a_check_follows_its_item() {
        for (now, due) in [
            (PLAN, ""),
            ("- [ ] print the totals\n  Must pass: `b`\n- [x] Parsing of input\n  - **Must pass:** `a`", "a"),
            ("- [x] parse the input and print the totals\n  Must pass: `a`, `b`", "ab"),
            (
                "- [x] parse CSV input\n- [x] parse JSON input\n  Must pass: `a`\n- [ ] sums\n  Must pass: `b`",
                "a",
            ),
            ("- [ ] print the totals\n  Must pass: `b`\n  Must pass: `c`", "a"),
        ] {
            assert_eq!(judged(now), (due.to_owned(), 0), "{now}");
        }
    }

    #[test]
    fn an_altered_line_is_a_finding_and_its_command_still_runs() {
        for line in
            ["", "Must pass: `true`", "Must pass: `a || true`", "<!-- Must pass: `a` -->", "Must pass: a"]
        {
            let now = PLAN.replacen("[ ]", "[x]", 1).replace("Must pass: `a`", line);
            assert_eq!(judged(&now), ("a".to_owned(), 1), "{line}");
        }
    }
}
