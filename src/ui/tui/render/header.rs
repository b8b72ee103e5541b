//! Which run this is, what it is doing, and its counters.

use chrono::{DateTime, Utc};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span, Text};

use super::{dotted, nearness, spread, toned};
use crate::engine::event::Counters;
use crate::engine::status::Status;
use crate::messages::events::Tone;
use crate::ui::tui::model::{Model, ShownState};
use crate::{messages, text};

pub fn draw(frame: &mut Frame, area: Rect, model: &Model, counters: &Counters, now: DateTime<Utc>) {
    let run = &model.run;
    let mut names = vec![toned(text::one_line(&run.project, 100), Tone::Accent).bold()];
    names.extend(run.phase.map(|phase| phase.name().into()));
    names.extend(counters.branch.as_deref().map(|branch| text::one_line(branch, 100).into()));
    let title = [badge("ralph", Tone::Accent), " ".into()].into_iter().chain(dotted(names)).collect();
    let (state, tone) = state(model, now);
    let mut rows = vec![spread(title, badge(&state, tone).into(), area.width)];
    if run.state != ShownState::Starting {
        let pausing = if model.pausing { "pausing " } else { "" };
        rows.push(spread(counters_line(counters), toned(pausing, Tone::Warning).into(), area.width));
    }
    frame.render_widget(Text::from(rows), area);
}

/// A badge is drawn reversed, so that it stands out without colour too.
fn badge(words: &str, tone: Tone) -> Span<'static> {
    toned(format!(" {words} "), tone).reversed().bold()
}

fn state(model: &Model, now: DateTime<Utc>) -> (String, Tone) {
    let (name, tone) = match model.run.state {
        _ if model.stopping => ("STOPPING", Tone::Warning),
        _ if model.starting => ("STARTING", Tone::Normal),
        ShownState::Starting => ("STARTING", Tone::Normal),
        ShownState::Running => ("RUNNING", Tone::Good),
        ShownState::Verifying(_) => ("VERIFYING", Tone::Accent),
        ShownState::Waiting(None) => ("WAITING", Tone::Warning),
        ShownState::Waiting(Some(until)) => {
            return (format!("WAITING {}", countdown((until - now).as_seconds_f64())), Tone::Warning);
        }
        ShownState::Ended(Status::Paused) => ("IDLE", Tone::Normal),
        ShownState::Ended(Status::AgentFailed) => ("ERROR", Tone::Error),
        ShownState::Ended(status) => {
            return (status.name().replace('_', " ").to_uppercase(), messages::events::status_look(status).1);
        }
    };
    (name.into(), tone)
}

/// The time that is left, as "0:42" or "2:05:00".
fn countdown(seconds: f64) -> String {
    let left = seconds.ceil() as u64;
    match (left / 3600, left / 60 % 60, left % 60) {
        (0, minutes, seconds) => format!("{minutes}:{seconds:02}"),
        (hours, minutes, seconds) => format!("{hours}:{minutes:02}:{seconds:02}"),
    }
}

fn counters_line(counters: &Counters) -> Line<'static> {
    let budget = counters.cost_budget.map(|budget| budget.0.micros());
    let mut parts = vec![
        format!(" iter {}", counters.iterations()).into(),
        toned(counters.cost(), nearness(counters.cumulative_cost.0.micros(), budget)),
        toned(counters.time(), nearness(counters.elapsed_seconds, counters.max_seconds)),
    ];
    parts.extend(messages::events::tasks(counters).map(Span::raw));
    dotted(parts)
}
