//! The words for each event, the same in every view.

use std::time::Duration;

use chrono::{DateTime, FixedOffset, Local, Utc};

use super::user;
use crate::agents::attempt::{Activity, Tokens, ToolKind};
use crate::cost::money::Dollars;
use crate::engine::event::{Counters, Event, JobState, JobSummary, Level, Record, SourceAction};
use crate::engine::status::Status;
use crate::gates::result::GateResult;
use crate::gates::review::history::ReviewFinding;
use crate::text;

/// Tool names are padded to this, so that their inputs line up.
const TOOL_NAME_WIDTH: usize = 5;

/// What a colour means. Each view picks the colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Normal,
    Quiet,
    Accent,
    Read,
    Write,
    Shell,
    Good,
    Warning,
    Error,
}

/// One event as people read it. No part holds an escape code or a line break.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub time: DateTime<Utc>,
    /// Tells the kinds of entry apart where there is no colour.
    pub icon: char,
    /// Of the icon and the title.
    pub tone: Tone,
    pub bold: bool,
    pub title: String,
    /// Follows the title, uncoloured.
    pub text: String,
    /// Further lines.
    pub details: Vec<(Tone, String)>,
}

/// The time zone that times are shown in.
#[derive(Clone, Copy, Debug)]
pub struct Clock(pub fn(DateTime<Utc>) -> DateTime<FixedOffset>);

#[derive(Clone, Copy, Debug)]
pub struct Wording {
    pub show_agent_text: bool,
    /// After each iteration, for a view that has no header to keep them in.
    pub show_totals: bool,
    pub clock: Clock,
}

impl Clock {
    pub const LOCAL: Clock = Clock(|time| time.with_timezone(&Local).fixed_offset());

    pub fn show(self, time: DateTime<Utc>) -> String {
        self.0(time).format("%H:%M:%S").to_string()
    }
}

impl Wording {
    /// Nothing for an event that only moves a counter. A tool's result belongs to its call: see `result`.
    pub fn entries(self, record: &Record) -> Vec<Entry> {
        let Some(job) = &record.job else { return self.entries_of_one_run(record) };
        // The build tells of a job's beginning and ending, and keeps the totals.
        if matches!(record.event, Event::Started { .. } | Event::Ended { .. }) {
            return Vec::new();
        }
        let entries = Wording { show_totals: false, ..self }.entries_of_one_run(record);
        entries.into_iter().map(|entry| entry.of_job(job)).collect()
    }

    fn entries_of_one_run(self, record: &Record) -> Vec<Entry> {
        let entry = |icon, tone, title: &str| Entry::new(record.time, icon, tone, title);
        let only = match &record.event {
            Event::Started { phase, resumed, announcement, .. } => {
                let verb = if *resumed { "Resumed" } else { "Started" };
                let title = phase.map_or(verb.into(), |phase| format!("{verb} the {} run", phase.name()));
                entry('◆', Tone::Accent, &title).bold().details(Tone::Normal, announcement)
            }
            Event::Turn { iteration } => entry('▸', Tone::Accent, &format!("Iteration {iteration}")),
            Event::Agent { activity } => return self.activity(record.time, activity).into_iter().collect(),
            Event::Steered { text } => entry('»', Tone::Accent, "From you:").text(text),
            Event::Checking { gate, command } => {
                entry('?', Tone::Accent, &format!("Checking {gate}:")).text(&text::one_line(command, 200))
            }
            Event::Review { review } => {
                let findings = Vec::from_iter(review.distinct().into_iter().map(ReviewFinding::describe));
                let figures = super::review::figures(review);
                entry('?', Tone::Accent, "Review so far:").text(&figures).details(Tone::Normal, &findings)
            }
            Event::Iteration { claimed, cost, tokens, seconds, gates, counters, .. } => {
                let title = format!("Iteration {} done", counters.iterations());
                let mut figures = figures(*cost, *tokens, *seconds);
                if self.show_totals {
                    figures.extend(totals(counters));
                }
                let done = entry('■', Tone::Accent, &title).text(&figures.join(" · "));
                let doubted =
                    if counters.status == Status::Running { doubts(record.time, gates) } else { None };
                return failures(record.time, *claimed, gates)
                    .into_iter()
                    .chain(doubted)
                    .chain([done])
                    .collect();
            }
            Event::Waiting { why, until } => {
                let end = until.map(|until| {
                    let span = span((until - record.time).as_seconds_f64().round());
                    format!(" {span}, until {}", self.clock.show(until))
                });
                entry('…', Tone::Warning, &format!("Waiting{}:", end.unwrap_or_default())).text(why)
            }
            Event::Source { action, ok, text } => {
                let (icon, name) = source_action(*action);
                match (ok, action) {
                    (false, _) => entry('!', Tone::Warning, &format!("{name} failed:")),
                    (true, SourceAction::Rollback) => entry(icon, Tone::Warning, &format!("{name}:")),
                    (true, _) => entry(icon, Tone::Good, &format!("{name}:")),
                }
                .text(text)
            }
            Event::Job { summary, counters, .. } => self.job(record.time, summary, counters),
            Event::AutoContinue { next } => entry('»', Tone::Accent, "Auto-continue:").text(next).bold(),
            Event::Notice { level, text } => notice(record.time, *level, text),
            Event::Ended { summary, counters, .. } => ending(record.time, counters.status, summary),
            Event::Spent { .. } | Event::Unknown => return Vec::new(),
        };
        vec![only]
    }

    fn job(self, time: DateTime<Utc>, job: &JobSummary, counters: &Counters) -> Entry {
        let (icon, tone) = job_look(job.state);
        let title = match job.state {
            JobState::Running => "Started:".to_owned(),
            JobState::Landed => format!("Merged at {}:", job.detail),
            JobState::Parked => "Parked:".to_owned(),
            JobState::Stopped => "Stopped:".to_owned(),
        };
        let mut parts = vec![text::one_line(&job.title, 200)];
        if self.show_totals && job.state != JobState::Running {
            parts.extend(totals(counters));
        }
        let why = if job.state == JobState::Parked { std::slice::from_ref(&job.detail) } else { &[] };
        Entry::new(time, icon, tone, &title)
            .text(&parts.join(" · "))
            .bold()
            .details(Tone::Warning, why)
            .of_job(&job.name)
    }

    fn activity(self, time: DateTime<Utc>, activity: &Activity) -> Option<Entry> {
        Some(match activity {
            Activity::Text { text } if self.show_agent_text && !text.trim().is_empty() => {
                Entry::new(time, '│', Tone::Quiet, "").text(text)
            }
            Activity::Text { .. } | Activity::ToolResult { .. } => return None,
            Activity::ToolCall { name, kind, input, .. } => {
                let (icon, tone) = match kind {
                    ToolKind::Read => ('○', Tone::Read),
                    ToolKind::Write => ('●', Tone::Write),
                    ToolKind::Shell => ('$', Tone::Shell),
                    ToolKind::Other => ('◇', Tone::Normal),
                };
                let title = format!("{:TOOL_NAME_WIDTH$}", text::one_line(name, 80));
                Entry { title, ..Entry::new(time, icon, tone, "") }.text(input)
            }
            Activity::Denied { tool, fix } => {
                Entry::new(time, '!', Tone::Warning, &format!("{tool} was denied.")).text(fix)
            }
            Activity::Warning { text } => notice(time, Level::Warning, text),
            Activity::Error { text } => notice(time, Level::Error, text),
        })
    }
}

impl Entry {
    /// Lines of `title` after the first become details in its tone.
    pub fn new(time: DateTime<Utc>, icon: char, tone: Tone, title: &str) -> Entry {
        let mut lines = lines(title).into_iter();
        let title = lines.next().unwrap_or_default();
        let details = lines.map(|line| (tone, line)).collect();
        Entry { time, icon, tone, bold: false, title, text: String::new(), details }
    }

    pub fn text(mut self, text: &str) -> Entry {
        let mut lines = lines(text).into_iter();
        self.text = lines.next().unwrap_or_default();
        self.details.extend(lines.map(|line| (Tone::Normal, line)));
        self
    }

    pub fn of_job(self, name: &str) -> Entry {
        Entry {
            title: format!("[{}] {}", text::one_line(name, 40), self.title).trim_end().to_owned(),
            ..self
        }
    }

    fn bold(self) -> Entry {
        Entry { bold: true, ..self }
    }

    fn details(mut self, tone: Tone, details: &[String]) -> Entry {
        self.details.extend(details.iter().flat_map(|detail| lines(detail)).map(|line| (tone, line)));
        self
    }
}

fn lines(text: &str) -> Vec<String> {
    text::plain(text).trim().lines().map(|line| line.trim_end().replace('\t', "    ")).collect()
}

/// How a tool call ended: "exit 1", "failed", or nothing for a success without a code.
pub fn result(exit_code: Option<i32>, failed: bool) -> String {
    match exit_code {
        Some(code) => format!("exit {code}"),
        None if failed => "failed".into(),
        None => String::new(),
    }
}

pub fn source_action(action: SourceAction) -> (char, &'static str) {
    match action {
        SourceAction::Commit => ('+', "Commit"),
        SourceAction::Rollback => ('←', "Rollback"),
        SourceAction::Pull => ('↓', "Pull"),
        SourceAction::Push => ('↑', "Push"),
        SourceAction::Task => ('+', "Source control"),
    }
}

pub fn job_look(state: JobState) -> (char, Tone) {
    match state {
        JobState::Running => ('▸', Tone::Accent),
        JobState::Landed => ('✓', Tone::Good),
        JobState::Parked | JobState::Stopped => ('■', Tone::Warning),
    }
}

pub fn status_look(status: Status) -> (char, Tone) {
    match status {
        Status::Running => ('▸', Tone::Accent),
        Status::Complete | Status::Approved => ('✓', Tone::Good),
        Status::AgentFailed | Status::RepeatedError | Status::NoProgress => ('✗', Tone::Error),
        _ => ('■', Tone::Warning),
    }
}

/// Rounded down, as a run's total is, so that no part of a run seems longer than the whole.
pub fn span(seconds: f64) -> String {
    text::duration(Duration::try_from_secs_f64(seconds.floor()).unwrap_or_default())
}

fn notice(time: DateTime<Utc>, level: Level, text: &str) -> Entry {
    match level {
        Level::Info => Entry::new(time, '·', Tone::Normal, text),
        Level::Warning => Entry::new(time, '!', Tone::Warning, text),
        Level::Error => Entry::new(time, '✗', Tone::Error, text),
    }
}

fn doubts(time: DateTime<Utc>, gates: &[GateResult]) -> Option<Entry> {
    let doubts: Vec<String> = gates.iter().flat_map(|gate| gate.doubts.clone()).collect();
    if doubts.is_empty() {
        return None;
    }
    Some(Entry::new(time, '?', Tone::Warning, "Claim doubted").details(Tone::Warning, &doubts))
}

fn failures(time: DateTime<Utc>, claimed: bool, gates: &[GateResult]) -> Option<Entry> {
    let failed: Vec<_> = gates.iter().filter(|gate| gate.failed()).map(user::gate_line).collect();
    let entry = if claimed {
        Entry::new(time, '✗', Tone::Error, "Claim rejected").bold()
    } else {
        Entry::new(time, '!', Tone::Warning, "Checks failed")
    };
    if failed.is_empty() { None } else { Some(entry.details(Tone::Error, &failed)) }
}

fn figures(cost: Dollars, tokens: Option<Tokens>, seconds: f64) -> Vec<String> {
    let tokens = tokens.map(|used| format!("{} tokens in, {} out", short(used.input), short(used.output)));
    [format!("in {}", span(seconds)), cost.0.to_string()].into_iter().chain(tokens).collect()
}

fn totals(counters: &Counters) -> impl Iterator<Item = String> {
    tasks(counters).into_iter().chain([format!("total {}", counters.cost())])
}

/// "tasks 2/5", if there are any.
pub fn tasks(counters: &Counters) -> Option<String> {
    if counters.total_tasks == 0 {
        return None;
    }
    Some(format!("tasks {}/{}", counters.completed_tasks, counters.total_tasks))
}

/// "950", "12.3k", "1.2M".
fn short(count: u64) -> String {
    match count {
        ..10_000 => count.to_string(),
        10_000..999_950 => format!("{:.1}k", count as f64 / 1e3),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}

fn ending(time: DateTime<Utc>, status: Status, summary: &[String]) -> Entry {
    let (icon, tone) = status_look(status);
    let mut entry =
        Entry::new(time, icon, tone, summary.first().map_or(status.name(), String::as_str)).bold();
    for line in summary.iter().skip(1) {
        let tone = match line.chars().next() {
            Some('✓') => Tone::Good,
            Some('✗') => Tone::Error,
            _ => Tone::Normal,
        };
        entry = entry.details(tone, std::slice::from_ref(line));
    }
    entry
}
