//! Sends a run's events to its journal, its progress log and the view.

use chrono::{SecondsFormat, Utc};

use super::Supervisor;
use crate::engine::event::{Counters, Event, Record};
use crate::engine::run::Run;
use crate::{messages, text};

impl Supervisor {
    /// Writes events to the journal and the progress log, and shows them. A log that cannot be written
    /// changes no outcome.
    pub fn record_events(&self, run: &Run, events: Vec<Event>) {
        if events.is_empty() {
            return;
        }
        let time = Utc::now();
        let progress = progress_line(run, &events);
        let records: Vec<_> = events
            .into_iter()
            .map(|event| Record { run: Some(run.id.clone()), ..Record::at(time, event) })
            .collect();
        if let Some(line) = progress {
            let stamped = format!("{} {line}", time.to_rfc3339_opts(SecondsFormat::Secs, true));
            if let Err(error) = self.store.log_progress(&run.files.progress, &stamped) {
                self.warn(format!("cannot write {}: {error}", run.files.progress.display()));
            }
        }
        self.add_to_stream(run, &records);
    }

    /// Writes records to the run's journal and shows them, also those of its jobs.
    pub fn add_to_stream(&self, run: &Run, records: &[Record]) {
        if let Err(error) = self.store.record(&run.id, records) {
            self.warn(format!("cannot write the run's journal: {error}"));
        }
        if let Some(listener) = &self.listener {
            records.iter().for_each(listener);
        }
    }

    /// Shows an event that belongs in no journal, or that another process has put there.
    pub fn display_event(&self, event: Event) {
        if let Some(listener) = &self.listener {
            listener(&Record::at(Utc::now(), event));
        }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    pub(super) fn warn(&self, warning: String) {
        let mut warnings = self.warnings.borrow_mut();
        if !warnings.contains(&warning) {
            self.display_event(Event::warning(&warning));
            warnings.push(warning);
        }
    }
}

/// One line for an iteration, an ending between iterations, or a resume.
fn progress_line(run: &Run, events: &[Event]) -> Option<String> {
    let verdict = events.iter().rev().find_map(|event| match event {
        Event::Ended { .. } => Some(messages::user::outcome(run)),
        Event::Iteration { claimed: false, .. } => Some("continue".into()),
        Event::Iteration { gates, .. } if !gates.iter().any(|gate| gate.failed()) => {
            Some("continue: claim doubted".into())
        }
        Event::Iteration { gates, .. } => {
            let failed: Vec<_> =
                gates.iter().filter(|gate| gate.failed()).map(|gate| gate.name.name()).collect();
            Some(format!("continue: claim rejected ({})", failed.join(", ")))
        }
        Event::Started { resumed: true, announcement, .. } => {
            Some(format!("resumed: {}", announcement.join("; ")))
        }
        Event::Job { summary, .. } => Some(format!("{}: {}", summary.state.name(), summary.title)),
        Event::AutoContinue { next } => Some(format!("auto-continue: {next}")),
        _ => None,
    })?;
    let counters = Counters::of(run);
    Some(format!(
        "iteration {} | tasks {}/{} | cost {} | commit {} | {}",
        counters.iterations(),
        counters.completed_tasks,
        counters.total_tasks,
        counters.cost(),
        counters.short_commit().unwrap_or("none"),
        text::one_line(&verdict, 400)
    ))
}
