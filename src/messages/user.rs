//! What ralph tells the user about a run.

use chrono::{DateTime, Utc};

use super::morning::{self, next_step};
use crate::config::Config;
use crate::config::rules::{Limits, ProofMode, Rules};
use crate::engine::contract::GateSet;
use crate::engine::event::{Counters, Event};
use crate::engine::run::Run;
use crate::engine::status::Status;
use crate::gates::Objection;
use crate::gates::result::{AbnormalExit, Gate, GateResult, Outcome};
use crate::plan::pin::Unread;
use crate::signals::request::forbids_commits;
use crate::text;

/// The root, limits, test command and plan of a run that starts.
pub fn announcement(run: &Run) -> Vec<String> {
    let mut lines = vec![format!("Project: {}", run.root), format!("Limits: {}", limits(&run.rules.limits))];
    if run.contract.checks_work() {
        lines.push(match run.test_command() {
            Some(command) => format!("Tests: `{}`", text::one_line(command, 200)),
            None => {
                "Tests: none found yet. ralph looks again at each claim; or set gates.test_command".into()
            }
        });
        lines.push(match run.plan() {
            Some(plan) if plan.items.is_empty() && plan.remarks.unread == Some(Unread::Prose) => format!(
                "Plan: {}, in which ralph can read no task. The agent is asked to add a checklist, and the run \
                 cannot complete without one",
                plan.file
            ),
            Some(plan) if plan.items.is_empty() && !plan.is_table => {
                format!("Plan: {}. The run cannot complete while {}", plan.file, plan.why_unread())
            }
            Some(plan) => {
                let open = plan.items.iter().filter(|item| !item.is_done()).count();
                format!("Plan: {} ({open} of {} open)", plan.file, plan.items.len())
            }
            None => "Plan: none".into(),
        });
        if run.rules.gates.git_clean && run.pins.commit.is_some() && forbids_commits(&run.job.task) {
            lines.push(
                "The task says not to commit, but only committed work is complete. To allow that, set \
                 gates.git_clean = false in ralph.toml and start again"
                    .into(),
            );
        }
        let review = &run.rules.gates.review;
        if review.enabled {
            let reviewer =
                review.command.as_deref().or(review.agent.as_deref()).unwrap_or("the run's own client");
            let rounds = text::count(review.max_rounds, "round");
            lines.push(format!("Review: by {}, in at most {rounds}", text::one_line(reviewer, 200)));
        }
    }
    lines.extend(run.notices.iter().cloned());
    lines.extend(carried_findings(run).map(|findings| format!("Unresolved from an earlier run: {findings}")));
    let ownership = &run.pins.ownership;
    let saved = ownership.saved_files().count();
    if run.pins.snapshot.is_some() && saved > 0 {
        lines.push(format!(
            "Saved first: your {}, in {}",
            text::count(saved, "uncommitted file"),
            run.id.snapshot_ref()
        ));
    }
    if !ownership.unsaved.is_empty() {
        let names: Vec<&str> = ownership.unsaved.iter().map(String::as_str).collect();
        lines.push(format!(
            "Not saved, so ralph cannot bring it back: {}",
            text::one_line(&names.join(", "), 300)
        ));
    }
    lines
}

/// Where the work was started, if that is below the root.
pub fn subproject(config: &Config) -> Option<String> {
    let folder = config.rules.subproject.as_ref()?;
    let settings = match &config.subproject_files[..] {
        [] => String::new(),
        files => format!(", with the settings in {}", files.join(" and ")),
    };
    let adds_its_tests = config.rules.gates.test_command.is_none();
    let tests = if adds_its_tests { ". Its tests, if it has any, run as well as the root's" } else { "" };
    Some(format!("Subproject: {folder}{settings}{tests}"))
}

pub fn sandbox_forbids_commits(client: &str, flags: &str) -> String {
    format!(
        "{client}'s sandbox allows no commit, so that is left to the user; `{flags}` at its start would allow it"
    )
}

pub fn several_plans(files: &[String]) -> String {
    let files = text::one_line(&files.join(", "), 2_000);
    format!("several plans have open work ({files}); say which with `--plan FILE`, or set files.plan")
}

pub fn on_default_branch(branch: &str) -> String {
    format!(
        "The agent works on {branch}, the default branch. With --worktree NAME it gets a branch of its own."
    )
}

pub fn limits(limits: &Limits) -> String {
    [
        limits.max_iterations.map_or("no iteration cap".into(), |cap| text::count(cap as usize, "iteration")),
        limits.cost_budget.map_or("no budget".into(), |budget| format!("a budget of {budget}")),
        limits.max_time.map_or("no time limit".into(), |limit| format!("at most {}", text::duration(limit))),
    ]
    .join(", ")
}

/// What a resume changed.
pub fn changes(before: &Rules, after: &Rules) -> Vec<String> {
    let changed = settings(before).into_iter().zip(settings(after)).filter(|(old, new)| old != new);
    changed.map(|((key, old), (_, new))| format!("{key}: {old} → {new}")).collect()
}

fn settings(rules: &Rules) -> [(&'static str, String); 14] {
    fn or_none(value: Option<impl ToString>) -> String {
        value.map_or("none".into(), |value| value.to_string())
    }
    let Rules { limits, gates, guardrails, .. } = rules;
    [
        ("limits.max_iterations", or_none(limits.max_iterations)),
        ("limits.no_progress", or_none(limits.no_progress)),
        ("limits.error_repeats", or_none(limits.error_repeats)),
        ("limits.cost_budget", or_none(limits.cost_budget)),
        ("limits.cost_per_iteration", limits.cost_per_iteration.to_string()),
        ("limits.max_time", or_none(limits.max_time.map(text::duration))),
        ("gates.test_command", or_none(gates.test_command.as_ref().map(|command| format!("`{command}`")))),
        ("gates.timeout", text::duration(gates.timeout)),
        ("gates.test_retries", gates.test_retries.to_string()),
        ("gates.allow_failing", gates.allow_failing.to_string()),
        ("gates.checks", commands(gates.checks.iter())),
        ("review.enabled", gates.review.enabled.to_string()),
        ("review.max_rounds", gates.review.max_rounds.to_string()),
        ("guardrails", commands(guardrails.iter().map(|guardrail| &guardrail.command))),
    ]
}

fn commands<'a>(lines: impl Iterator<Item = &'a String>) -> String {
    let quoted: Vec<_> = lines.map(|line| format!("`{line}`")).collect();
    if quoted.is_empty() { "none".into() } else { quoted.join(", ") }
}

/// The outcome, the doubts, the counters, the gates, the caveats and what to do next, a line each.
pub fn ending(run: &Run) -> Vec<String> {
    let counters = Counters::of(run);
    let mut lines = vec![outcome(run)];
    lines.extend(doubts(run));
    lines.push(format!("{} · {}", counters.line(), counters.time()));
    if let Some(check) = &run.last_check {
        if check.iteration != run.ledger().iteration || run.ended_unchecked() {
            lines.push(format!("Last checked in iteration {}:", check.iteration));
        }
        // Nobody should take a run for proved when the proof could not be had.
        let says_why_unproved = run.rules.gates.proof != ProofMode::Off && run.ledger().status.is_final();
        let shown = check
            .gates
            .iter()
            .filter(|gate| gate.result != Outcome::Skipped || gate.name == Gate::Proof && says_why_unproved);
        lines.extend(shown.map(gate_line));
    }
    lines.extend(notes(run));
    let unsaid = run.ledger().parking.waiting().filter(|task| !run.ledger().reason.contains(&task.title));
    lines.extend(unsaid.map(|task| format!("Question: {}", morning::question(task))));
    lines.extend(next_step(run).map(|step| format!("Next: {step}")));
    lines
}

/// The doubts that stand, and what the agent said to them.
pub fn doubts(run: &Run) -> Vec<String> {
    let mut lines: Vec<_> =
        run.doubts().map(|doubt| format!("Doubt: {}", text::one_line(doubt, 600))).collect();
    if lines.is_empty() {
        return lines;
    }
    match &run.answer_to_doubts {
        Some(answer) => {
            let words = answer.trim_end().trim_end_matches(run.rules.signals.marker());
            match text::one_line(words, 1_000).as_str() {
                "" => lines.push("The agent claimed completion again, and gave no reason.".into()),
                words => lines.push(format!("The agent's answer: \"{words}\"")),
            }
        }
        None if !run.ledger().is_running() => lines.push("The agent has given no answer.".into()),
        None => {}
    }
    lines
}

/// What the user should know of the tests before the first turn. `None` if they pass.
pub fn baseline(tests: &GateResult) -> Option<Event> {
    let run = tests.failed_commands().next()?;
    if morning::cannot_run(tests) {
        let said = run.cause();
        return Some(Event::warning(format!(
            "Before any change, {}: {said}. If the tests cannot run here, stop ralph and install what is missing, or set gates.test_command.",
            run.describe()
        )));
    }
    Some(Event::info(format!("The tests fail before any change: {}", text::one_line(&tests.headline(), 400))))
}

/// What an approval covers.
pub fn approved(run: &Run, findings: &[Objection]) -> Vec<String> {
    let mut lines = vec![outcome(run)];
    if findings.is_empty() {
        let failed = run.gates().iter().filter(|gate| gate.failed());
        lines.extend(failed.flat_map(|gate| &gate.findings).map(|finding| format!("- {finding}")));
    } else {
        lines.extend(
            findings
                .iter()
                .map(|finding| format!("- {} [{}]", text::one_line(&finding.text, 600), finding.key)),
        );
        lines.push(
            "`ralph verify` in this repository lets these through for as long as their tests stay as they are. \
             Elsewhere, give it `--allow KEY`."
                .into(),
        );
    }
    lines.extend(notes(run));
    lines
}

/// The whole picture of a run, active or ended.
pub fn status(run: &Run, now: DateTime<Utc>) -> Vec<String> {
    let counters = Counters::of(run);
    // Jobs have iterations of their own, and an order that no one next task describes.
    let has_jobs = !run.ledger().spend.jobs.is_empty();
    let next = run
        .next_task
        .as_ref()
        .filter(|_| !has_jobs)
        .map(|title| format!(", next: {}", text::one_line(title, 100)))
        .unwrap_or_default();
    let mut rows = vec![("Status", outcome(run))];
    rows.extend(doubts(run).into_iter().map(|line| ("", line)));
    rows.extend(morning::merge(run).map(|answer| ("Merge", answer)));
    rows.extend(morning::left(run).map(|left| ("Left", left)));
    rows.extend(morning::questions(run).into_iter().map(|question| ("Question", question)));
    rows.extend(next_step(run).map(|step| ("Next", step)));
    if !run.job.task.is_empty() {
        rows.push(("Task", text::one_line(&run.job.task, 200)));
    }
    match (&run.observed.branch, counters.short_commit()) {
        (branch, Some(commit)) => {
            rows.push(("Branch", format!("{} at {commit}", branch.as_deref().unwrap_or("detached HEAD"))))
        }
        (Some(branch), None) => rows.push(("Branch", branch.clone())),
        (None, None) => {}
    }
    let of_jobs = if has_jobs { ", apart from its jobs', which `ralph report` lists" } else { "" };
    rows.push(("Iterations", counters.iterations() + of_jobs));
    if counters.total_tasks > 0 {
        rows.push(("Tasks", format!("{}/{}{next}", counters.completed_tasks, counters.total_tasks)));
    }
    rows.push(("Cost", counters.cost()));
    // The silence may turn out to be a wait for the user, which does not count.
    let silence = run.elapsed_at(now).saturating_sub(run.ledger().elapsed);
    let mut duration = counters.time();
    if silence.as_secs() > 0 {
        duration += &format!(", and {} since the run was last heard from", text::duration(silence));
    }
    rows.push(("Duration", duration));
    match &run.last_check {
        Some(_) if has_jobs => rows.push(("Gates", "as of the last check of the whole build".into())),
        Some(check) => rows.push(("Gates", format!("as of iteration {}", check.iteration))),
        None => rows.push(("Gates", "not checked yet".into())),
    }
    rows.extend(run.gates().iter().map(|gate| ("", gate_line(gate))));
    let lines = rows.into_iter().map(|(label, value)| format!("{label:<11} {value}"));
    lines.chain(notes(run)).collect()
}

/// Why a resume changed nothing. `run` is as it would end again.
pub fn still_spent(run: &Run) -> String {
    format!(
        "the run cannot resume, because {}. Next: {}",
        run.ledger().reason,
        next_step(run).unwrap_or_default()
    )
}

/// "blocked: the agent is stuck: …".
pub fn outcome(run: &Run) -> String {
    match run.ledger().reason.as_str() {
        "" => run.ledger().status.to_string(),
        reason => format!("{}: {reason}", run.ledger().status),
    }
}

pub fn gate_line(gate: &GateResult) -> String {
    let mark = match gate.result {
        Outcome::Pass => '✓',
        Outcome::Fail => '✗',
        Outcome::Skipped => '–',
    };
    format!("{mark} {}: {}", gate.name, text::one_line(&gate.headline(), 400))
}

/// What a reader must know before trusting the outcome.
pub fn notes(run: &Run) -> Vec<String> {
    let mut notes = Vec::new();
    let is_a_job = run.contract.checks_work();
    // A run that is still active may have changed something since ralph last looked.
    let changed_nothing = !run.ledger().is_running() && morning::changed_nothing(run);
    if run.observed.has_changed_since {
        let checked = run.observed.head.as_ref().map(|commit| format!(" at {}", commit.short()));
        notes.push(format!(
            "Note: the project has changed since the run ended{}. `ralph verify` checks it as it is now.",
            checked.unwrap_or_default()
        ));
    }
    if run.contract.gates == GateSet::None || is_a_job && run.test_command().is_none() {
        let why = if is_a_job { "ralph found no test command" } else { "--v1 trusts the signal" };
        notes.push(format!("Note: no tests ran, because {why}."));
    }
    if is_a_job && run.pins.taken_at_stop {
        notes.push(
            "Note: the run started at the first stop, and ralph did not see the project before that. Earlier commits \
             are not checked for weakened tests, and all uncommitted files count as the agent's."
                .into(),
        );
    } else if is_a_job && run.ledger().iteration > 0 && changed_nothing {
        notes.push("Note: the run changed nothing.".into());
    }
    if let Some(tree) = &run.checkout.work_tree {
        notes.push(format!("Note: the work was checked in the worktree {}.", tree.display()));
    }
    let has_unmerged_work = is_a_job && !changed_nothing && run.observed.merged_at.is_none();
    if let Some(name) = run.job.worktree().filter(|_| has_unmerged_work) {
        let how = if run.ledger().status.is_final() {
            format!(" `ralph merge {name}` brings it in.")
        } else {
            String::new()
        };
        notes.push(format!("Note: the work is in {}.{how}", run.root));
    }
    if !run.observed.users_files_committed.is_empty() {
        let files = text::one_line(&run.observed.users_files_committed.join(", "), 600);
        notes.push(format!("Note: the run committed work of yours in {files}. Look before you push."));
    }
    if let Some(files) = users_files(run) {
        notes.push(format!("Note: these uncommitted files were yours, not the run's: {files}."));
    }
    let (saved, unsaved): (Vec<&str>, Vec<&str>) =
        run.observed.vanished.iter().map(String::as_str).partition(|name| run.pins.ownership.is_saved(name));
    if !saved.is_empty() {
        let files = text::one_line(&saved.join(", "), 300);
        let source = run.id.snapshot_ref();
        notes.push(format!(
            "Note: your earlier uncommitted work in {files} is gone from the tree. `git restore --source {source} -- FILE` brings it back."
        ));
    }
    if !unsaved.is_empty() {
        let files = text::one_line(&unsaved.join(", "), 300);
        notes.push(format!("Note: your earlier uncommitted work in {files} is gone from the tree, and ralph has no copy of it."));
    }
    let checkout = &run.checkout;
    let rewritten: Vec<_> = checkout
        .always_rewritten
        .iter()
        .filter(|name| checkout.rewritten.contains_key(*name))
        .map(String::as_str)
        .collect();
    if !rewritten.is_empty() {
        let files = text::one_line(&rewritten.join(", "), 300);
        notes.push(format!(
            "Note: the checks rewrite {files} at every run, so those changes were not committed."
        ));
    }
    notes.extend(limits_passed(run));
    for model in &run.ledger().spend.merged().unpriced_models {
        notes.push(format!(
            "Note: {model} has no known price, so its cost is estimated. Set one under [prices.\"{model}\"] in ralph.toml."
        ));
    }
    notes.extend(hook_timeout(run.gates()));
    notes
}

/// A run that ends for a weightier reason may have passed a limit in its last turn.
fn limits_passed(run: &Run) -> impl Iterator<Item = String> {
    let limits = &run.rules.limits;
    let ledger = &run.ledger();
    let is_unsaid = |ending| !ledger.is_running() && ledger.status != ending;
    let spent = ledger.spend.total();
    let budget = (limits.cost_budget.filter(|budget| spent > *budget && is_unsaid(Status::BudgetExceeded)))
        .map(|budget| format!("Note: the run went {} over its budget of {budget}.", spent - budget));
    let time = (limits.max_time.filter(|limit| ledger.elapsed > *limit && is_unsaid(Status::TimeExceeded)))
        .map(|limit| format!("Note: the run went past its time limit of {}.", text::duration(limit)));
    budget.into_iter().chain(time)
}

/// The findings that the run took over, on one line.
pub fn carried_findings(run: &Run) -> Option<String> {
    let findings = Vec::from_iter(run.carried.iter().map(|it| it.finding.text.as_str()));
    if findings.is_empty() { None } else { Some(text::one_line(&findings.join("; "), 1_000)) }
}

/// The user's uncommitted files, on one line.
pub fn users_files(run: &Run) -> Option<String> {
    let names: Vec<&str> = run
        .pins
        .ownership
        .dirty
        .keys()
        .filter(|name| !run.observed.users_files_committed.contains(name))
        .map(String::as_str)
        .collect();
    if names.is_empty() { None } else { Some(text::one_line(&names.join(", "), 600)) }
}

/// What to raise when the hook's own timeout cut a check short.
pub fn hook_timeout(gates: &[GateResult]) -> Option<String> {
    gates.iter().flat_map(|gate| &gate.commands).find_map(|run| match &run.abnormal_exit {
        Some(AbnormalExit::HookTimeout { timeout, file }) => Some(format!(
            "The checks need longer than the hook's timeout of {} seconds. Raise \"timeout\" on ralph's Stop hook in {file}, \
             or run `ralph init`, which sets a day.",
            timeout.as_secs()
        )),
        _ => None,
    })
}

/// Why a second run cannot start, and the two ways out.
pub fn taken(active: &Run) -> String {
    let owner = if active.owner.is_loop { "a ralph loop" } else { "another session" };
    format!(
        "this working tree already has an active run, owned by {owner} and at iteration {}. To work side by side, use a worktree \
         (`claude --worktree NAME`, or `ralph run --worktree NAME`). To end that run, use `ralph cancel`.",
        Counters::of(active).iterations()
    )
}
