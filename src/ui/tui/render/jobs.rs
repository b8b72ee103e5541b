//! A row for each job of a build: its task, what it is doing, and its counters.

use chrono::{DateTime, Utc};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Text};

use super::{dotted, spread, toned};
use crate::engine::event::JobState;
use crate::gates::result::Gate;
use crate::messages::events::{Tone, job_look};
use crate::text;
use crate::ui::tui::model::{JobView, ShownState};

pub fn draw(frame: &mut Frame, area: Rect, jobs: &[JobView], now: DateTime<Utc>) {
    frame.render_widget(Text::from_iter(jobs.iter().map(|job| row(job, area.width, now))), area);
}

fn row(JobView { summary, run }: &JobView, width: u16, now: DateTime<Utc>) -> Line<'static> {
    let (icon, tone) = job_look(summary.state);
    let doing = match run.state {
        _ if summary.state != JobState::Running => summary.state.name(),
        ShownState::Starting => "preparing",
        ShownState::Running => "working",
        ShownState::Verifying(Gate::Merge) => "merging",
        ShownState::Verifying(_) => "verifying",
        ShownState::Waiting(_) => "waiting",
        ShownState::Ended(_) => "ending",
    };
    let counters = run.counters(now);
    let (iterations, cost) = match run.state {
        ShownState::Starting => (summary.iterations.to_string(), summary.cost.0),
        _ => (counters.iterations(), counters.cumulative_cost.0),
    };
    let task = vec![toned(format!(" {icon} "), tone), text::one_line(&summary.title, 200).into()];
    let figures = [
        toned(doing, tone),
        toned(format!("iter {iterations}"), Tone::Quiet),
        toned(format!("{cost} "), Tone::Quiet),
    ];
    spread(task.into(), dotted(figures), width)
}
