//! The side panel: tasks, gates, cost and limits.

use std::collections::BTreeMap;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::symbols::bar;
use ratatui::text::{Line, Text};

use super::{boxed, heading, nearness, spread, toned};
use crate::cost::money::Money;
use crate::engine::event::Counters;
use crate::gates::result::{Gate, Outcome};
use crate::gates::review::history::{FindingState, Severity};
use crate::messages::events::Tone;
use crate::plan::tasks::{self, Task, TaskState};
use crate::ui::tui::model::{RunView, ShownState};
use crate::ui::tui::wrap::cut;
use crate::{messages, text};

type Rows = Vec<Line<'static>>;

/// The columns on either side of a limit's meter.
const NAME_WIDTH: usize = 12;
const FIGURE_WIDTH: usize = 8;
const FINDINGS_SHOWN: usize = 3;
const HEIGHTS: [&str; 8] = [
    bar::ONE_EIGHTH,
    bar::ONE_QUARTER,
    bar::THREE_EIGHTHS,
    bar::HALF,
    bar::FIVE_EIGHTHS,
    bar::THREE_QUARTERS,
    bar::SEVEN_EIGHTHS,
    bar::FULL,
];

pub fn draw(frame: &mut Frame, area: Rect, run: &RunView, counters: &Counters) {
    let inner = boxed().inner(area);
    let width = inner.width;
    let height = usize::from(inner.height);
    let others = [gates(run, width), review(run, width), costs(run, width), limits(counters, width)];
    // The task list gets what the other sections leave. On a low screen, the gaps go first.
    let needed = others.iter().map(Vec::len).sum::<usize>() + task_list(&run.tasks, width, 1).len();
    let gaps = others.len() - usize::from(run.review.is_none());
    let gap = usize::from(needed + gaps <= height);
    let titles = (height + 1).saturating_sub(needed + gap * gaps);
    let sections = [task_list(&run.tasks, width, titles)].into_iter().chain(others);
    let sections: Vec<_> = sections.filter(|rows| !rows.is_empty()).collect();
    frame.render_widget(boxed(), area);
    frame.render_widget(Text::from(sections.join(&vec![Line::default(); gap][..])), inner);
}

fn title(name: &str, figure: String, width: u16) -> Line<'static> {
    spread(heading(name).into(), toned(figure, Tone::Quiet).into(), width)
}

/// The count of tasks and at most `titles` of their titles, from just before the next one to do.
fn task_list(all: &[Task], width: u16, titles: usize) -> Rows {
    if all.is_empty() {
        return Rows::new();
    }
    let done = all.iter().filter(|task| task.is_done()).count();
    let mut rows = vec![
        title("Tasks", format!("{done}/{}", all.len()), width),
        meter(done as u64, all.len() as u64, width.into(), Tone::Good),
    ];
    let next = tasks::next(all).and_then(|next| all.element_offset(next));
    let first = next.unwrap_or(all.len()).saturating_sub(titles / 3).min(all.len().saturating_sub(titles));
    for (index, task) in all.iter().enumerate().skip(first).take(titles) {
        let name = |tone| toned(text::one_line(&task.title, 200), tone);
        let row = match task.state {
            TaskState::Done => [toned("✓ ", Tone::Good), name(Tone::Quiet)],
            TaskState::Blocked => [toned("✗ ", Tone::Error), name(Tone::Normal)],
            _ if next == Some(index) => [toned("▸ ", Tone::Accent), name(Tone::Normal).bold()],
            _ => [toned("○ ", Tone::Quiet), name(Tone::Normal)],
        };
        rows.push(cut(row.into_iter().collect(), width.into()));
    }
    rows
}

fn gates(run: &RunView, width: u16) -> Rows {
    let row = |gate: Gate, mark: &str, tone, words: &str| {
        let name = format!(" {gate:<11}").into();
        cut(
            vec![toned(mark, tone), name, toned(text::one_line(words, 200), Tone::Quiet)].into(),
            width.into(),
        )
    };
    let mut rows: BTreeMap<_, _> = (run.gates.values())
        .map(|(iteration, gate)| {
            let (mark, tone) = match gate.result {
                Outcome::Pass => ("✓", Tone::Good),
                Outcome::Fail => ("✗", Tone::Error),
                Outcome::Skipped => ("–", Tone::Quiet),
            };
            (gate.name, row(gate.name, mark, tone, &format!("#{iteration} {}", gate.summary)))
        })
        .collect();
    if let ShownState::Verifying(gate) = run.state {
        rows.insert(gate, row(gate, "?", Tone::Accent, "checking…"));
    }
    let note = if rows.is_empty() { "not checked yet" } else { "by iteration" };
    [title("Gates", note.into(), width)].into_iter().chain(rows.into_values()).collect()
}

/// The latest findings. The log beside the panel has them all.
fn review(run: &RunView, width: u16) -> Rows {
    let Some(review) = &run.review else { return Rows::new() };
    let mut rows = vec![title("Review", messages::review::figures(review), width)];
    for finding in review.findings.iter().skip(review.findings.len().saturating_sub(FINDINGS_SHOWN)) {
        let (mark, tone) = match finding.state {
            FindingState::Fixed => ("✓", Tone::Good),
            FindingState::Dropped => ("–", Tone::Quiet),
            _ if finding.severity == Severity::Minor => ("·", Tone::Quiet),
            FindingState::Confirmed => ("✗", Tone::Error),
            FindingState::Unproved => ("!", Tone::Warning),
        };
        let row = vec![
            toned(mark, tone),
            format!(" {:<11}", finding.state).into(),
            toned(finding.place(), Tone::Quiet),
        ];
        rows.push(cut(row.into(), width.into()));
    }
    rows
}

fn costs(run: &RunView, width: u16) -> Rows {
    let Some(last) = run.costs.back() else { return Rows::new() };
    let width_of_each = (usize::from(width) / run.costs.len()).clamp(1, 3);
    let shown = run.costs.iter().skip(run.costs.len().saturating_sub(width.into()));
    let dearest = shown.clone().max().map_or(0, |cost| cost.micros()).max(1);
    let column = |cost: &Money| {
        let height = share(cost.micros(), dearest, HEIGHTS.len() - 1);
        format!("{:width_of_each$}", HEIGHTS[height].repeat((width_of_each - 1).max(1)))
    };
    let sparkline: String = shown.map(column).collect();
    vec![title("Cost per iteration", last.to_string(), width), toned(sparkline, Tone::Accent).into()]
}

fn limits(counters: &Counters, width: u16) -> Rows {
    let row = |name: &str, used: u64, limit: u64, tone, figure: String| {
        let room = usize::from(width).saturating_sub(NAME_WIDTH + FIGURE_WIDTH);
        let meter = meter(used, limit, room, if tone == Tone::Normal { Tone::Accent } else { tone });
        [format!("{name:<NAME_WIDTH$}").into()]
            .into_iter()
            .chain(meter)
            .chain([toned(format!("{figure:>FIGURE_WIDTH$}"), tone)])
            .collect()
    };
    let amount =
        |name, used, limit: Option<u64>, figure| Some(row(name, used, limit?, nearness(used, limit), figure));
    // A breaker counts to two or three, so it is near when one more would trip it.
    let breaker = |name, count: u32, limit: Option<u32>| {
        let count = u64::from(count);
        let limit = u64::from(limit?);
        let tone = if count > 0 && count + 1 == limit { Tone::Warning } else { nearness(count, Some(limit)) };
        Some(row(name, count, limit, tone, format!("{count}/{limit}")))
    };
    let cost = counters.cumulative_cost.0;
    let budget = counters.cost_budget.map(|budget| budget.0.micros());
    let seconds = counters.elapsed_seconds;
    let rows = [
        amount(
            "iterations",
            counters.iteration.into(),
            counters.max_iterations.map(u64::from),
            counters.iterations(),
        ),
        amount("budget", cost.micros(), budget, cost.to_string()),
        amount("time", seconds, counters.max_seconds, messages::events::span(seconds as f64)),
        breaker("no progress", counters.no_progress_count, counters.no_progress_limit),
        breaker("same error", counters.error_repeat_count, counters.error_repeat_limit),
    ];
    let note = if rows.iter().all(Option::is_none) { "none" } else { "" };
    [title("Limits", note.into(), width)].into_iter().chain(rows.into_iter().flatten()).collect()
}

/// The two parts differ in shape, so that the meter reads without colour.
fn meter(used: u64, whole: u64, width: usize, tone: Tone) -> Line<'static> {
    let filled = share(used, whole, width);
    vec![toned("━".repeat(filled), tone), toned("┄".repeat(width - filled), Tone::Quiet)].into()
}

/// `part / whole` of `steps`, to the nearest and never more.
fn share(part: u64, whole: u64, steps: usize) -> usize {
    ((part as f64 / whole as f64 * steps as f64).round() as usize).min(steps)
}
