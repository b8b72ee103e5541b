//! Lines for a pipe, a log file or `--no-tui`.

use std::collections::VecDeque;
use std::fmt::Write as _;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::agents::attempt::Activity;
use crate::engine::event::{Event, Record};
use crate::messages::events::{Clock, Entry, Tone, Wording};
use crate::{messages, text};

/// More calls than an agent makes side by side.
const OPEN_CALLS_KEPT: usize = 64;

/// The view that prints each record as it comes and never takes a line back.
pub struct Plain {
    wording: Wording,
    /// The id and description of each call that has no result yet.
    open_calls: VecDeque<(String, String)>,
}

impl Plain {
    pub fn new(show_agent_text: bool) -> Plain {
        Plain {
            wording: Wording { show_agent_text, show_totals: true, clock: Clock::LOCAL },
            open_calls: VecDeque::new(),
        }
    }

    /// Writes colour codes, so `out` should be an `anstream` stream, which drops them where they are unwanted.
    pub fn write(&mut self, out: &mut impl Write, record: &Record) -> io::Result<()> {
        let mut lines = String::new();
        let failed_call = self
            .failed_call(record)
            .map(|entry| record.job.iter().fold(entry, |entry, job| entry.of_job(job)));
        for entry in failed_call.into_iter().chain(self.wording.entries(record)) {
            self.lay_out(&entry, &mut lines).map_err(io::Error::other)?;
        }
        out.write_all(lines.as_bytes())?;
        out.flush()
    }

    /// A printed line cannot be amended, so a failure gets its own, which names the call again.
    fn failed_call(&mut self, record: &Record) -> Option<Entry> {
        match &record.event {
            Event::Agent { activity: Activity::ToolCall { id, name, input, .. } } => {
                self.open_calls.truncate(OPEN_CALLS_KEPT);
                self.open_calls
                    .push_front((record.call_id(id), text::one_line(&format!("{name} {input}"), 80)));
                None
            }
            Event::Agent { activity: Activity::ToolResult { id, exit_code, failed } } => {
                let place = self.open_calls.iter().position(|(open, _)| *open == record.call_id(id));
                let call = place.and_then(|place| self.open_calls.remove(place));
                let call = call.map_or("a tool call".into(), |(_, call)| call);
                if !failed {
                    return None;
                }
                let title = format!("{}:", messages::events::result(*exit_code, *failed));
                Some(Entry::new(record.time, '✗', Tone::Error, &title).text(&call))
            }
            _ => None,
        }
    }

    fn lay_out(&self, entry: &Entry, lines: &mut String) -> std::fmt::Result {
        let weight = |style: Style| if entry.bold { style.bold() } else { style };
        let quiet = style(Tone::Quiet);
        let head = weight(style(entry.tone));
        let body = weight(Style::new());
        let time = self.wording.clock.show(entry.time);
        let title = format!("{} {}", entry.icon, entry.title);
        let title = if entry.title.is_empty() || entry.text.is_empty() { title.trim_end() } else { &title };
        write!(lines, "{quiet}{time}{quiet:#} {head}{title}{head:#}")?;
        if !entry.text.is_empty() {
            write!(lines, " {body}{}{body:#}", entry.text)?;
        }
        for (tone, detail) in &entry.details {
            let tint = style(*tone);
            let indent = if detail.is_empty() { 0 } else { time.len() + 3 };
            write!(lines, "\n{:indent$}{tint}{detail}{tint:#}", "")?;
        }
        writeln!(lines)
    }
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Normal => Style::new(),
        Tone::Quiet => Style::new().dimmed(),
        Tone::Accent => AnsiColor::Magenta.on_default(),
        Tone::Read => AnsiColor::Blue.on_default(),
        Tone::Write | Tone::Good => AnsiColor::Green.on_default(),
        Tone::Shell | Tone::Warning => AnsiColor::Yellow.on_default(),
        Tone::Error => AnsiColor::Red.on_default(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::status::Status;
    use crate::ui::samples::{self, UTC};

    fn written(show_agent_text: bool, events: Vec<Event>) -> String {
        let (mut plain, mut out) = (Plain::new(show_agent_text), Vec::new());
        plain.wording.clock = UTC;
        samples::timed(events).iter().for_each(|record| plain.write(&mut out, record).unwrap());
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn a_whole_run() {
        let events = [samples::two_iterations(), samples::troubles(), vec![samples::ended(Status::Blocked)]];
        insta::assert_snapshot!(anstream::adapter::strip_str(&written(true, events.concat())));
    }

    #[test]
    fn errors_are_red_and_the_agent_cannot_send_codes() {
        let error = Activity::Error { text: "over\x1b]0;title\x07loaded\x1b[2J".into() };
        let shown = written(true, vec![Event::Agent { activity: error }]);
        assert!(shown.ends_with("\x1b[31m✗ overloaded\x1b[0m\n"), "{shown:?}");
    }

    #[test]
    fn the_agents_text_can_be_left_out() {
        assert_eq!(written(false, vec![samples::says("Hello.")]), "");
    }
}
