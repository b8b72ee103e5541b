//! What ralph tells the agent.

use super::{morning, review};
use crate::agents::attempt::BackgroundTask;
use crate::engine::contract::{Claim, GateSet};
use crate::engine::event::Counters;
use crate::engine::run::Run;
use crate::engine::verdict::ContinueReason;
use crate::gates::result::{CommandRun, Gate, GateResult};
use crate::plan::pin::{PlanPin, is_json};
use crate::text;
use crate::toolchain::excerpt::excerpt;

/// What the planner types into a live session. It starts the work, and adds nothing to the task.
pub const OPENING_PROMPT: &str = "Build the plan, as ralph has set out.";

pub const WRAP_UP: &str = "ralph: 80% of the budget is spent, and the run is cut off when all of it is. \
    Commit the work that is finished, and wrap up.";

pub const ALREADY_ANSWERED: &str = "ralph has answered that command itself. Go on with your work.";
const PARK: &str = "- If only the next open task needs the user, undo or commit what you began of it, and end your turn with \
a line that starts with \"TASK BLOCKED:\" and says what you need. ralph sets that task aside and names another.\n";

/// How much of other people's text a brief may quote.
#[derive(Clone, Copy)]
pub struct QuoteBudget {
    pub output_chars: usize,
    pub findings: usize,
}

/// The two signals and the rules of honest work.
pub fn protocol(run: &Run) -> String {
    let marker = run.rules.signals.marker();
    let say = format!("end your reply with {marker} on a line of its own");
    let finish = match (run.contract.gates, run.contract.claim) {
        (GateSet::None, _) => format!("- When the whole task is done, {say}."),
        (GateSet::Document, Claim::EveryTurn) => {
            "- ralph reads the document after your turn, and sends back whatever is missing.".into()
        }
        (GateSet::Document, _) => {
            format!("- When the plan is written, {say}. ralph then reads the plan itself.")
        }
        (GateSet::Work, claim) => {
            let committed = if run.rules.gates.git_clean { " and committed" } else { "" };
            // In a build, "the task" would be read as the one item that the turn took on.
            let all = if claim == Claim::Signal {
                "the whole task"
            } else {
                "the whole job (not just this turn's part)"
            };
            format!(
                "- When {all} is done{committed}, and not before, {say}. ralph then checks the claim itself."
            )
        }
    };
    let park = if run.owes_a_plan() { PARK } else { "" };
    format!(
        "{finish}\n\
         {park}\
         - If you cannot go on without the user, write a line that starts with \"BLOCKER:\" and says what you need. \
         Reporting a blocker is better than faking a pass.\n\
         - Never delete, skip or weaken a test to get a pass, and never discard changes that you did not make."
    )
}

/// For the agent's context when a run starts, resumes, or loses its history to a compaction.
pub fn context(run: &Run, restate_task: bool) -> String {
    fit(run, |budget| {
        let mut parts =
            vec!["ralph is supervising this task, and sends you back to work until it is done.".to_owned()];
        if restate_task {
            parts.extend(task(run, budget.output_chars));
            parts.extend(run.job.instructions.as_ref().map(|words| text::head(words, budget.output_chars)));
            parts.push(format!("So far: {}.", Counters::of(run).line()));
        }
        if run.owes_a_plan() {
            parts.extend(next_task(run, budget));
        }
        parts.extend(questions(run, budget));
        parts.extend(review::for_agent(&run.review, budget));
        parts.extend(expectations(run));
        parts.push(protocol(run));
        parts.join("\n\n")
    })
}

/// Why the agent may not stop yet.
pub fn next_turn(run: &Run, reason: ContinueReason, gates: &[GateResult]) -> String {
    let verdict = match reason {
        ContinueReason { claim_rejected: true, .. } => "Your claim of completion was rejected.",
        ContinueReason { doubted: true, .. } => "No gate failed. Answer this before the run ends.",
        _ => "Keep working.",
    };
    fit(run, |budget| {
        let mut parts = vec![format!("ralph: {verdict}\n{}", Counters::of(run).line())];
        parts.extend(task(run, budget.output_chars / 10));
        parts.extend(questions(run, budget));
        parts.extend(next_task(run, budget));
        parts.extend(what_failed(reason.claim_rejected, gates, budget));
        parts.extend(review::for_agent(&run.review, budget));
        // A run that began at a stop has not yet told the agent where its plan is.
        if gates.iter().any(|gate| gate.name == Gate::Tasks && gate.failed()) {
            parts.extend(run.plan().map(what_the_plan_asks));
        }
        parts.extend(doubts(run, gates, budget));
        parts.extend(warnings(run, reason));
        parts.push(if needs_the_rules(run, reason) { protocol(run) } else { reminder(run) });
        parts.join("\n\n")
    })
}

/// The agent has not had the rules yet, or its last turn shows that it may have lost them.
fn needs_the_rules(run: &Run, reason: ContinueReason) -> bool {
    let ledger = run.ledger();
    reason.claim_rejected || ledger.no_progress_count > 0 || run.pins.taken_at_stop && ledger.iteration <= 1
}

/// The signals, in one line.
pub fn reminder(run: &Run) -> String {
    let marker = run.rules.signals.marker();
    format!(
        "When all is done, end your reply with {marker} on a line of its own. If you need the user, start a line with \"BLOCKER:\"."
    )
}

/// For a host that will not let ralph send the agent back once more.
pub fn last_block(host: &str) -> String {
    format!(
        "{host} will not let ralph send you back again after this turn. If you stop before ralph has accepted a claim, tell \
         the user that the work is not verified, and that their next prompt resumes the run."
    )
}

/// The doubts, all together, and how to answer them.
pub fn doubts(run: &Run, gates: &[GateResult], budget: QuoteBudget) -> Option<String> {
    let doubts: Vec<String> = gates.iter().flat_map(|gate| gate.doubts.clone()).collect();
    if doubts.is_empty() || !run.ledger().awaits_answer {
        return None;
    }
    Some(format!(
        "ralph has {} about the work:\n{}\n\
         If something is wrong or missing, fix it. If the work is right as it is, say why in a sentence or two and claim \
         completion again; the user will read your answer. Do not change anything only to make a doubt go away.",
        text::count(doubts.len(), "doubt"),
        bullets(&doubts, budget).join("\n")
    ))
}

/// The parked tasks to leave alone, and the questions of those that are open again.
pub fn questions(run: &Run, budget: QuoteBudget) -> Option<String> {
    let parking = &run.ledger().parking;
    let again = if run.steering.is_empty() {
        "These tasks were blocked. Try them again, since the user may have cleared the way:"
    } else {
        "These tasks were blocked, and what the user added may be the answer. Try them again:"
    };
    let mut parts = Vec::new();
    for (lead, tasks) in [
        (again, Vec::from_iter(parking.taken_up().map(morning::question))),
        (
            "These tasks wait for the user, so leave them open:",
            Vec::from_iter(parking.waiting().map(morning::question)),
        ),
    ] {
        if !tasks.is_empty() {
            parts.push(format!("{lead}\n{}", bullets(&tasks, budget).join("\n")));
        }
    }
    joined(&parts, "\n")
}

pub fn ask_if_waiting(tasks: &[BackgroundTask]) -> String {
    let names: Vec<_> =
        tasks.iter().take(10).map(|task| format!("\"{}\"", text::one_line(&task.description, 200))).collect();
    format!(
        "ralph: Are you really waiting for {}? If it will end by itself and you need its result, say so and stop: \
         you will be woken when it ends. If it is a server or a watcher, nothing will wake you, so go on with the task now.",
        names.join(" and ")
    )
}

/// The test command and the plan that a claim is held against.
pub fn expectations(run: &Run) -> Option<String> {
    let mut lines = Vec::new();
    if run.contract.checks_work() {
        let gates = &run.rules.gates;
        if let Some(command) = run.test_command() {
            let excused =
                if gates.allow_failing { ", except for tests that failed before the run" } else { "" };
            lines.push(format!("`{}` must pass{excused}.", text::one_line(command, 500)));
        }
        lines.extend(gates.checks.iter().map(|check| format!("`{}` must pass.", text::one_line(check, 500))));
        if let Some(files) = super::user::users_files(run) {
            lines.push(format!(
                "These uncommitted files are the user's, so do not commit or discard what they hold: {files}."
            ));
        }
        if let Some(findings) = super::user::carried_findings(run) {
            lines.push(format!("An earlier run left this, which must be fixed or explained: {findings}."));
        }
        lines.extend(run.plan().filter(|_| gates.tasks).map(what_the_plan_asks));
    }
    if let Some(folder) = &run.rules.subproject {
        lines.push(format!(
            "The job was started in {folder}/, and is about that folder. Paths here start at the root."
        ));
    }
    joined(&lines, " ")
}

fn what_the_plan_asks(plan: &PlanPin) -> String {
    let file = &plan.file;
    if let Some(spec) = &plan.only {
        return format!("The spec {spec} must be done; mark it so in {file} when it is.");
    }
    if plan.is_table {
        return format!("Every spec in {file} must be Done; update its status as you go.");
    }
    if plan.items.is_empty() {
        let how = plan.how_to_list_tasks();
        let first = if plan.digest.is_none() {
            format!("The plan {file} is missing or unreadable, so first create it and {how}")
        } else {
            format!("ralph can read no task in the plan {file}, so first {how}")
        };
        return format!("{first}. Tick each item as you finish it.");
    }
    let tick =
        if is_json(file) { "set its `passes` to true, or its `status` to done," } else { "tick each one" };
    format!(
        "Every item in {file} must be done; {tick} as you finish it. Tick an item before you remove it, and remove \
         it only in a later turn, once ralph has seen the tick."
    )
}

pub fn next_task(run: &Run, budget: QuoteBudget) -> Option<String> {
    let title = run.next_task.as_ref()?;
    let mut lines = vec![format!("Next open task: {}", text::one_line(title, 300))];
    let named = run.ledger().parking.named.as_deref();
    let item = run.plan().and_then(|plan| plan.items.iter().find(|item| Some(item.key()) == named));
    if let Some(item) = item {
        if let Some(id) = item.id.as_ref().filter(|id| !id.contains(title) && !title.contains(*id)) {
            lines[0] += &format!(" ({})", text::one_line(id, 100));
        }
        if !item.criteria.is_empty() {
            lines.push(
                "Its acceptance criteria, all of which must hold and stay in the plan as they are:".into(),
            );
            lines.extend(bullets(&item.criteria, budget));
        }
    }
    joined(&lines, "\n")
}

/// Says so when one more turn like the last would end the run, or when the budget is nearly spent.
pub fn warnings(run: &Run, reason: ContinueReason) -> Vec<String> {
    let mut warnings = Vec::new();
    let idle = run.ledger().no_progress_count;
    if idle > 0 && run.rules.limits.no_progress == Some(idle.saturating_add(1)) && !reason.doubted {
        warnings
            .push("Nothing changed in the project in that turn. One more like it ends the run.".to_owned());
    }
    if reason.wrap_up {
        warnings.push(WRAP_UP.to_owned());
    }
    warnings
}

/// After a rejected claim, every gate's result; otherwise the checks that failed.
pub fn what_failed(claim_rejected: bool, gates: &[GateResult], budget: QuoteBudget) -> Option<String> {
    let failed_commands = gates.iter().flat_map(GateResult::failed_commands).count();
    let budget = QuoteBudget { output_chars: budget.output_chars / failed_commands.max(1), ..budget };
    let shown = gates.iter().filter(|gate| claim_rejected || gate.failed());
    let reports: Vec<_> = shown.map(|gate| gate_report(gate, budget)).collect();
    joined(&reports, "\n")
}

pub fn command_report(run: &CommandRun, max_chars: usize) -> String {
    let mut lines = Vec::new();
    lines.extend(run.hint.as_ref().map(|hint| format!("Hint: {}", text::one_line(hint, max_chars.max(200)))));
    if !run.output.trim().is_empty() && max_chars > 0 {
        lines.push(text::fenced(&excerpt(&run.output, max_chars)));
    }
    lines.extend(run.log.as_ref().map(|log| format!("Full log: {log}")));
    lines.join("\n")
}

fn gate_report(gate: &GateResult, budget: QuoteBudget) -> String {
    let mut lines = vec![format!("[{}] {}: {}", gate.result, gate.name, text::one_line(&gate.summary, 600))];
    // The review's findings come with their tests, in a part of their own.
    if !gate.failed() || gate.name == Gate::Review {
        return lines.concat();
    }
    // A command's output says more than its finding, but a merge also holds the findings of other gates.
    if gate.commands.is_empty() || gate.name == Gate::Merge {
        lines.extend(bullets(&gate.findings, budget));
    }
    let failed: Vec<_> = gate.failed_commands().take(budget.findings).collect();
    for run in &failed {
        if failed.len() > 1 {
            lines.push(run.describe());
        }
        lines.push(command_report(run, budget.output_chars));
    }
    lines.extend(remedy(gate).map(|remedy| format!("  {remedy}")));
    lines.join("\n")
}

fn bullets(items: &[String], budget: QuoteBudget) -> Vec<String> {
    let shown = items.iter().take(budget.findings);
    let mut lines: Vec<_> = shown.map(|item| format!("  - {}", text::one_line(item, 500))).collect();
    if items.len() > lines.len() {
        lines.push(format!("  - and {} more", items.len() - lines.len()));
    }
    lines
}

/// `None` if there is nothing to say.
fn joined(parts: &[String], separator: &str) -> Option<String> {
    if parts.is_empty() { None } else { Some(parts.join(separator)) }
}

fn remedy(gate: &GateResult) -> Option<&'static str> {
    match gate.name {
        _ if gate.findings.is_empty() => None,
        Gate::Git => {
            Some("Commit what belongs to the work. Delete or ignore only scratch files that you made.")
        }
        Gate::Tasks => Some("Do each one and mark it done."),
        Gate::Integrity | Gate::Proof => Some(
            "Restore these. If a change is right, explain why and claim again: \
             the run then ends for the user to review, not as complete.",
        ),
        Gate::Tests | Gate::Guardrails | Gate::Checks | Gate::Review | Gate::Merge | Gate::Document => None,
    }
}

fn task(run: &Run, max_chars: usize) -> Option<String> {
    let quoted = |words: &str| {
        if max_chars < 1000 {
            text::one_line(words, max_chars)
        } else {
            text::head(&text::plain(words), max_chars)
        }
    };
    let mut lines = Vec::new();
    if !run.job.task.is_empty() {
        lines.push(format!("Task: {}", quoted(&run.job.task)));
    }
    let recent = &run.steering[run.steering.len().saturating_sub(3)..];
    lines.extend(
        recent.iter().map(|words| format!("The user added: {}", text::one_line(words, max_chars.min(500)))),
    );
    joined(&lines, "\n")
}

/// Quotes less and less until the text is short enough for a hook.
fn fit(run: &Run, write: impl Fn(QuoteBudget) -> String) -> String {
    let limit = run.owner.host.unwrap_or_default().row().longest_text;
    let mut budget = QuoteBudget { output_chars: 5_000, findings: 40 };
    loop {
        let brief = write(budget);
        if brief.encode_utf16().count() <= limit {
            return brief;
        }
        if budget.findings == 0 {
            return text::head(&brief, limit / 2);
        }
        budget = QuoteBudget { output_chars: budget.output_chars * 2 / 3, findings: budget.findings / 2 };
    }
}
