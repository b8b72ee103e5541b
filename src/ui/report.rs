//! A run's report as Markdown for a pull request, and the list of runs.

use std::time::Duration;

use chrono::Local;

use super::markdown::{block, code, prose, table};
use crate::cost::money::Money;
use crate::cost::spend::CostSource;
use crate::engine::event::JobSummary;
use crate::engine::report::{CheckedCriterion, CheckedGate, Iteration, ModelCost, Overview, Report};
use crate::engine::run::Phase;
use crate::gates::result::{Gate, Outcome};
use crate::gates::review::history::{FindingState, Review};
use crate::git::CommitId;
use crate::git::history::FileChange;
use crate::plan::tasks::{Task, TaskState};
use crate::toolchain::excerpt::excerpt;
use crate::{messages, text};

/// These two limits keep a usual page within the 65,536 characters of a pull request's description.
const MOST_ROWS: usize = 50;
const QUOTED_CHARS: usize = 3_000;

/// The paragraphs of one section. A section without any is left out.
type Paragraphs = Vec<String>;

pub fn markdown(report: &Report) -> String {
    let sections = [
        ("Task", task(report)),
        ("Gates", gates(report)),
        ("Review", report.review.as_ref().map(review).unwrap_or_default()),
        ("Worth a look", list(report.worth_a_look.iter().map(|line| prose(line)))),
        ("Changes", changes(report)),
        ("Not committed when the run ended", list(report.uncommitted.iter().map(|file| code(file)))),
        ("Tests", tests(report)),
        ("Acceptance criteria", criteria(report)),
        ("Tasks", tasks(&report.tasks)),
        ("Jobs", jobs(&report.jobs)),
        ("Cost", cost(report)),
        ("The agent's last words", quoted(&report.last_words)),
        ("Warnings", list(report.warnings.iter().map(|line| prose(line)))),
    ];
    let mut page = outcome(report);
    for (title, paragraphs) in sections.into_iter().filter(|(_, paragraphs)| !paragraphs.is_empty()) {
        page.push(format!("## {title}"));
        page.extend(paragraphs);
    }
    page.join("\n\n")
}

/// A line for each run under a line of headings, numbered from the latest.
pub fn history(runs: &[Overview]) -> String {
    let heads = ["#", "Run", "Started", "Status", "Iterations", "Cost", "Time", "Task"].map(String::from);
    let mut rows = vec![heads];
    rows.extend((1..).zip(runs).map(|(number, run)| history_row(number, run)));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0) + 2;
    let widths: [usize; 8] = std::array::from_fn(width);
    let line = |row: &[String; 8]| {
        let padded: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        padded.trim_end().to_owned()
    };
    let mut lines = Vec::from_iter(rows.iter().map(line));
    if runs.iter().skip(1).any(|run| matches!(run.phase, Some(Phase::Requirements | Phase::Plan))) {
        lines.push("\nWhere one command went through several phases, each one's cost and time include those before it.".into());
    }
    lines.join("\n")
}

fn history_row(number: usize, run: &Overview) -> [String; 8] {
    let counters = &run.counters;
    let task = match run.phase {
        Some(phase) if run.task.is_empty() || phase != Phase::Task => {
            format!("({}) {}", phase.name(), run.task)
        }
        _ => run.task.clone(),
    };
    [
        number.to_string(),
        run.run.to_string(),
        run.started_at.with_timezone(&Local).format("%F %R").to_string(),
        counters.status.to_string(),
        counters.iterations(),
        counters.cumulative_cost.0.to_string(),
        text::duration(Duration::from_secs(counters.elapsed_seconds)),
        text::one_line(&task, 50),
    ]
}

fn outcome(report: &Report) -> Paragraphs {
    let Overview { run, project, counters, reason, started_at, .. } = &report.overview;
    let on_branch = counters.branch.as_deref().map(|name| format!(", branch {}", code(name)));
    let green = report.last_green_commit.as_ref().map_or("none that ralph saw".into(), commit);
    let facts = [
        format!("Run {} in {}{}", code(run), prose(project), on_branch.unwrap_or_default()),
        format!("Started {}, ran {}", started_at.format("%F %R UTC"), counters.time()),
        format!("Iterations {}, cost {}", counters.iterations(), counters.cost()),
        format!("Last commit at which the tests passed: {green}"),
    ];
    let mut page = vec![format!("# ralph: {}", counters.status)];
    if !reason.is_empty() {
        page.push(format!("**Why:** {}", prose(reason)));
    }
    page.extend(report.doubts.iter().map(|doubt| format!("**Doubt:** {}", prose(doubt))));
    if let Some(answer) = &report.answer_to_doubts {
        page.push("**The agent's answer:**".into());
        page.extend(quoted(answer));
    }
    page.extend(report.merge.iter().map(|answer| format!("**Merge:** {}", prose(answer))));
    page.extend(report.left.iter().map(|left| format!("**Left:** {}", prose(left))));
    page.extend(report.questions.iter().map(|question| format!("**Question:** {}", prose(question))));
    page.push(format!("**Next:** {}", prose(&report.next)));
    page.extend(list(facts));
    page.extend(report.notes.iter().map(|note| format!("> {}", prose(note))));
    page
}

fn task(report: &Report) -> Paragraphs {
    let added = list(report.steering.iter().map(|words| format!("The user added: {}", prose(words))));
    [quoted(&report.overview.task), added].concat()
}

fn gates(report: &Report) -> Paragraphs {
    let Some(first) = report.gates.first() else { return vec!["No gate was checked.".into()] };
    let mut section = Vec::new();
    let last = report.overview.counters.iteration;
    if first.iteration != last {
        section.push(format!("Last checked in iteration {} of {last}.", first.iteration));
    }
    let heads = ["Gate", "Result", "Command or summary", "Exit code", "Checked on"];
    section.push(table(heads, report.gates.iter().flat_map(gate_rows)));
    for CheckedGate { gate, .. } in &report.gates {
        if gate.commands.is_empty() && !gate.findings.is_empty() {
            section.push(format!("**{}** found:", gate.name));
            section.extend(list(gate.findings.iter().enumerate().map(|(index, finding)| {
                match gate.keys.get(index) {
                    Some(key) => format!("{} ({})", prose(finding), code(key)),
                    None => prose(finding),
                }
            })));
        }
        for command in gate.failed_commands() {
            section.push(format!("**{}:** {}", gate.name, prose(&command.describe())));
            section.extend(quoted(&excerpt(&command.output, QUOTED_CHARS)));
        }
    }
    let tests = report.gates.iter().map(|checked| &checked.gate).filter(|gate| gate.name == Gate::Tests);
    // A summary says more than its command's row when the pass took a retry.
    let remarks = tests.filter(|gate| gate.commands.iter().any(|run| run.describe() != gate.summary));
    section.extend(remarks.map(|gate| format!("**{}:** {}", gate.name, prose(&gate.summary))));
    section
}

/// A row for each command of the gate, or one for its summary.
fn gate_rows(
    CheckedGate { gate, commit: checked_on, with_uncommitted_files, .. }: &CheckedGate,
) -> Vec<[String; 5]> {
    let besides = if *with_uncommitted_files { " with uncommitted files" } else { "" };
    let row = |result: Outcome, what: String, exit_code: String| {
        let shown = match result {
            Outcome::Pass => "✓ pass",
            Outcome::Fail => "✗ **fail**",
            Outcome::Skipped => "skipped",
        };
        let checked_on = if result == Outcome::Skipped { None } else { checked_on.as_ref() };
        [
            gate.name.to_string(),
            shown.into(),
            what,
            exit_code,
            checked_on.map(|id| commit(id) + besides).unwrap_or_default(),
        ]
    };
    if gate.commands.is_empty() {
        return vec![row(gate.result, prose(&gate.summary), String::new())];
    }
    let rows = gate.commands.iter().map(|run| {
        let result = if run.passed() { Outcome::Pass } else { Outcome::Fail };
        row(result, code(&run.command), run.exit_code.map_or("none".into(), |code| code.to_string()))
    });
    rows.collect()
}

fn review(review: &Review) -> Paragraphs {
    let mut section = vec![format!("{}.", messages::review::figures(review))];
    section.extend(review.failure.iter().map(|why| format!("**No verdict:** {}", prose(why))));
    if !review.rounds.is_empty() {
        let rows = (1..).zip(&review.rounds).map(|(number, round): (usize, _)| {
            let reviewer = prose(messages::review::reviewer_of(round));
            let said = prose(&text::tail(&round.claim, 300));
            [number.to_string(), round.iteration.to_string(), reviewer, round.cost.0.to_string(), said]
        });
        section.push(table(["Round", "Iteration", "Reviewer", "Cost", "The agent said"], rows));
    }
    section.extend(list(review.distinct().into_iter().map(|finding| {
        let round =
            if finding.round == 0 { "An earlier run".into() } else { format!("Round {}", finding.round) };
        format!("{round}: {}", prose(&finding.describe_within(900)))
    })));
    for finding in review.standing() {
        let Some(test) = &finding.test else { continue };
        let fate = if finding.state == FindingState::Confirmed { "fails" } else { "does not run" };
        section.push(format!("The test for {}, {}, {fate}:", code(&finding.place()), code(&test.path)));
        section.extend(quoted(&test.content));
        section.extend(quoted(&excerpt(&finding.output, QUOTED_CHARS)));
    }
    section
}

fn changes(report: &Report) -> Paragraphs {
    let Report { commits, files, .. } = report;
    if commits.is_empty() && files.is_empty() {
        return vec!["No commits to show.".into()];
    }
    let since = report.start_commit.as_ref().map(|start| format!(" since {}", commit(start)));
    [
        vec![format!("{}{}:", text::count(commits.len(), "commit"), since.unwrap_or_default())],
        list(commits.iter().map(|made| format!("{} {}", commit(&made.id), prose(&made.subject)))),
        vec![format!(
            "{} changed{}",
            text::count(files.len(), "file"),
            if files.is_empty() { '.' } else { ':' }
        )],
        list(files.iter().map(file_change)),
    ]
    .concat()
}

fn file_change(file: &FileChange) -> String {
    match file.added.zip(file.removed) {
        Some((added, removed)) => format!("{} +{added} −{removed}", code(&file.path)),
        None => format!("{} (binary)", code(&file.path)),
    }
}

fn tests(report: &Report) -> Paragraphs {
    if !report.tests_compared {
        return vec!["Not compared with the start: the integrity gate did not run.".into()];
    }
    let added = &report.tests_added;
    let changed = &report.tests_changed;
    let removed = &report.tests_removed;
    let unread = &report.tests_not_compared;
    let mut counts = format!("{} added, {} changed", added.len(), changed.len());
    if !removed.is_empty() {
        counts += &format!(", {} removed", removed.len());
    }
    if !unread.is_empty() {
        counts += &format!(", and {} not compared", text::count(unread.len(), "file"));
    }
    let named = [("Added", added), ("Changed", changed), ("Removed", removed), ("Not compared", unread)]
        .into_iter()
        .flat_map(|(how, tests)| tests.iter().map(move |test| format!("{how}: {}", code(test))));
    [vec![format!("{counts}.")], list(named)].concat()
}

/// Each criterion, with its tasks under it and their checks under them.
fn criteria(report: &Report) -> Paragraphs {
    list(report.criteria.iter().map(|checked| criterion_item(checked, &report.tasks)))
}

fn criterion_item(CheckedCriterion { criterion, checks }: &CheckedCriterion, tasks: &[Task]) -> String {
    let mut item = format!("**{}** {}", criterion.id(), prose(&criterion.text));
    if criterion.tasks.is_empty() {
        item += " (no task names it)";
    }
    for title in &criterion.tasks {
        item += &match tasks.iter().find(|task| task.title == *title) {
            Some(task) => format!("\n  - [{}] {}", if task.is_done() { 'x' } else { ' ' }, prose(title)),
            None => format!("\n  - {} (since reworded or removed)", prose(title)),
        };
        for check in checks.iter().filter(|check| check.task == *title) {
            let result = match check.result {
                Outcome::Pass => "✓ pass",
                Outcome::Fail => "✗ **fail**",
                Outcome::Skipped => "not run",
            };
            item += &format!("\n    - {result}: {}", code(&check.command));
        }
    }
    item
}

fn tasks(tasks: &[Task]) -> Paragraphs {
    if tasks.is_empty() {
        return Vec::new();
    }
    let done = tasks.iter().filter(|task| task.is_done()).count();
    [vec![format!("{done} of {} done.", tasks.len())], list(tasks.iter().map(task_item))].concat()
}

fn task_item(task: &Task) -> String {
    let (tick, remark) = match task.state {
        TaskState::Done => ('x', ""),
        TaskState::Open => (' ', ""),
        TaskState::InProgress => (' ', " (in progress)"),
        TaskState::Blocked => (' ', " (blocked)"),
    };
    format!("[{tick}] {}{remark}", prose(&task.title))
}

fn jobs(jobs: &[JobSummary]) -> Paragraphs {
    let Some(first) = jobs.first() else { return Vec::new() };
    let rows = jobs.iter().take(MOST_ROWS).map(|job| {
        let outcome =
            format!("{}: {}", job.state.name(), prose(&job.detail)).trim_end_matches([':', ' ']).to_owned();
        [prose(&job.title), code(&job.name), outcome, job.iterations.to_string(), job.cost.0.to_string()]
    });
    let mut section = vec![table(["Task", "Worktree", "Outcome", "Iterations", "Cost"], rows)];
    if jobs.len() > MOST_ROWS {
        section.push(format!("The last {} are in `ralph report --json`.", jobs.len() - MOST_ROWS));
    }
    let example = code(&format!("ralph report --worktree {}", first.name));
    section.push(format!("Each job has a report of its own, as in {example}."));
    section
}

fn cost(report: &Report) -> Paragraphs {
    let mut section = vec![format!("{} in all.", report.overview.counters.cost())];
    let left_out = report.iterations.len().saturating_sub(MOST_ROWS);
    if !report.iterations.is_empty() {
        let rows = report.iterations.iter().skip(left_out).map(iteration_row);
        section.push(table(["Iteration", "Cost", "Time", "Commit", "Outcome"], rows));
    }
    if left_out > 0 {
        section.push(format!("The first {left_out} are in `ralph report --json`."));
    }
    let outside = report.cost_outside_iterations();
    if outside > Money::ZERO {
        section.push(format!("{outside} was spent outside a finished iteration, or in an earlier phase."));
    }
    if !report.cost_by_model.is_empty() {
        section.push(table(["Model", "Cost", "Source"], report.cost_by_model.iter().map(model_row)));
    }
    section
}

fn iteration_row(turn: &Iteration) -> [String; 5] {
    let failed = turn.failed_gates.iter().map(|gate| gate.name()).collect::<Vec<_>>().join(", ");
    let outcome = match (turn.claimed, failed.is_empty()) {
        (true, true) => "claimed, and no gate failed".to_owned(),
        (true, false) => format!("claim rejected: {failed}"),
        (false, true) => "no claim".to_owned(),
        (false, false) => format!("no claim; failed: {failed}"),
    };
    let time = messages::events::span(turn.seconds);
    let at = turn.commit.as_ref().map(commit).unwrap_or_default();
    [turn.iteration.to_string(), turn.cost.0.to_string(), time, at, outcome]
}

fn model_row(part: &ModelCost) -> [String; 3] {
    let model = match (&part.model, part.source) {
        (Some(model), _) => code(model),
        (None, CostSource::Reported) => "the agent's own total".into(),
        (None, _) => "flat rate for each iteration".into(),
    };
    [model, part.cost.0.to_string(), part.source.to_string()]
}

/// A commit's id is written without backticks, so that a forge links it.
fn commit(id: &CommitId) -> String {
    prose(id.short())
}

fn quoted(words: &str) -> Paragraphs {
    if words.trim().is_empty() {
        return Vec::new();
    }
    vec![block(&text::head(words, QUOTED_CHARS))]
}

/// A list of items that are Markdown already, cut at `MOST_ROWS`.
fn list(items: impl IntoIterator<Item = String>) -> Paragraphs {
    let mut items = items.into_iter();
    let mut lines: Vec<_> = items.by_ref().take(MOST_ROWS).map(|item| format!("- {item}")).collect();
    let more = items.count();
    if more > 0 {
        lines.push(format!("- and {more} more, in `ralph report --json`"));
    }
    if lines.is_empty() { Vec::new() } else { vec![lines.join("\n")] }
}
