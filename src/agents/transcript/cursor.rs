//! Reads each part of a session's transcripts once, however often the hook is called.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use chrono::{DateTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};

use super::{lines, subagent_files};
use crate::agents::claude::rows::compaction::{self, Compaction};
use crate::agents::claude::rows::meter::{Meter, Recent, Reply};
use crate::agents::claude::rows::work::Work;
use crate::agents::claude::rows::{Prompt, Row, UNKNOWN_MODEL};
use crate::agents::codex::rollout::Request;
use crate::cost::price::{Charge, Overrides};
use crate::plan::tasks::Task;

/// A session may have hundreds of subagents, and the rows of one's reply lie close together.
const RECENT_PER_SUBAGENT: usize = 4;

/// How far a run has read. It holds no folder, because the client moves a transcript on entering a worktree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursor {
    /// When the run began.
    since: Option<DateTime<Utc>>,
    /// When the user last typed.
    prompted: Option<DateTime<Utc>>,
    main: Place,
    /// By path within the session's folder of subagents.
    subagents: BTreeMap<String, Place>,
    /// Codex's subagents, by the whole path, since nothing in it ties them to the session.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    threads: BTreeMap<PathBuf, Place>,
    /// The model of the latest request to compact, whose usage follows in a later row.
    compacting_model: Option<String>,
    work: Work,
}

/// How far one file has been read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Place {
    offset: u64,
    /// Set where the offset cannot tell history from news: in a file that is read from its start.
    skip_before: Option<DateTime<Utc>>,
    /// The time of the newest row read.
    newest: Option<DateTime<Utc>>,
    recent: Recent,
}

impl Cursor {
    /// For a run that starts now, at a prompt.
    pub fn at_end(path: Option<&Path>, now: DateTime<Utc>) -> Cursor {
        // Rows are stamped in whole milliseconds.
        let since = Some(now.trunc_subsecs(3));
        let mut cursor = Cursor { since, main: Place::unread(since), ..Cursor::default() };
        if let Some(path) = path {
            cursor.main = Place::after_last_reply(path, since);
            let place = |(name, file): (String, PathBuf)| (name, Place::after_last_reply(&file, since));
            cursor.subagents = subagent_files(path).map(place).collect();
        }
        cursor
    }

    /// For a run that starts at a stop: cost counts from the user's last prompt, tasks from the file's start.
    pub fn at_last_prompt(path: Option<&Path>) -> (Cursor, Option<Prompt>) {
        let prompt_at = |offset, line: &[u8]| Some((offset, Row::parse(line)?.prompt()?));
        let Some(path) = path else { return (Cursor::default(), None) };
        let Some((offset, prompt)) = lines::find_last(path, prompt_at) else {
            return (Cursor::default(), None);
        };

        let mut work = Work::default();
        // If this fails, so will `advance`, which reports it.
        let _ = Place::default().read(path, offset, |place, line| {
            if let Some(row) = place.news(line, &mut work) {
                follow(&mut work, &row);
            }
        });
        work.forget_failed_command();
        let main = Place { offset, newest: prompt.at, ..Place::default() };
        (Cursor { since: prompt.at, main, work, ..Cursor::default() }, Some(prompt))
    }

    /// Reads what is new and returns its cost by model. `None` if the transcript cannot be read.
    pub fn advance(&mut self, path: &Path, overrides: &Overrides) -> Option<Vec<Charge>> {
        let mut meter = Meter::new(overrides);
        meter.prompted = self.prompted;
        self.subagents.values().chain([&self.main]).for_each(|place| meter.remember(&place.recent));

        let read = self.main.read(path, lines::size(path).ok()?, |place, line| {
            if place.count_request(line, &mut meter) {
                return;
            }
            let Some(row) = place.news(line, &mut self.work) else { return };
            meter.prompted = row.prompt().and_then(|prompt| prompt.at).max(meter.prompted);
            follow(&mut self.work, &row);
            if let Some(reply) = row.reply() {
                meter.count(&reply, &mut place.recent);
            }
        });
        read.ok()?;
        self.prompted = meter.prompted;

        for (name, file) in subagent_files(path) {
            // A file that cannot be read now keeps its place for the next time.
            let _ = self.advance_subagent(name, &file, &mut meter);
        }
        self.read_threads(&mut meter);
        Some(meter.charges)
    }

    pub fn follow_thread(&mut self, path: &Path) {
        self.threads.entry(path.to_owned()).or_insert_with(|| Place::unread(self.since));
    }

    /// As `advance`, for an event that does not say where the session's own transcript is.
    pub fn advance_threads(&mut self, overrides: &Overrides) -> Option<Vec<Charge>> {
        let mut meter = Meter::new(overrides);
        self.read_threads(&mut meter);
        (!self.threads.is_empty()).then_some(meter.charges)
    }

    fn read_threads(&mut self, meter: &mut Meter) {
        for (file, place) in &mut self.threads {
            meter.remember(&place.recent);
            // A file that cannot be read now keeps its place for the next time.
            let _ = lines::size(file).and_then(|size| {
                place.read(file, size, |place, line| {
                    place.count_request(line, meter);
                })
            });
            place.recent.keep_last(RECENT_PER_SUBAGENT);
        }
    }

    fn advance_subagent(&mut self, name: String, file: &Path, meter: &mut Meter) -> io::Result<()> {
        let size = lines::size(file)?;
        let place = self.subagents.entry(name).or_insert_with(|| Place::unread(self.since));
        if !file.ends_with(compaction::FILE_NAME) {
            place.read(file, size, |place, line| {
                if let Some(reply) = place.news(line, &mut Work::default()).as_ref().and_then(Row::reply) {
                    meter.count(&reply, &mut place.recent);
                }
            })?;
            place.recent.keep_last(RECENT_PER_SUBAGENT);
            return Ok(());
        }
        place.read(file, size, |place, line| {
            let Some(row) = Compaction::parse(line) else { return };
            if let Some(model) = row.model() {
                self.compacting_model = Some(model.to_owned());
            }
            if let Some(usage) = row.usage().filter(|_| place.admit(row.timestamp)) {
                let model = self.compacting_model.as_deref().unwrap_or(UNKNOWN_MODEL);
                meter.count(&Reply { id: None, model, usage, at: row.timestamp }, &mut place.recent);
            }
        })
    }

    /// The main agent's own list.
    pub fn tasks(&self) -> Vec<Task> {
        self.work.tasks()
    }

    /// The command and its cut output, if the main agent's last shell command of this turn failed.
    pub fn last_failed_command(&self) -> Option<&str> {
        self.work.failed_command()
    }

    pub fn begin_turn(&mut self) {
        self.work.forget_failed_command();
    }
}

fn follow(work: &mut Work, row: &Row) {
    if !row.is_by_subagent() {
        work.follow(&row.message, row.tool_use_result);
    }
}

impl Place {
    fn unread(since: Option<DateTime<Utc>>) -> Place {
        Place { skip_before: since, ..Place::default() }
    }

    /// A file with no reply yet counts as unread: a fork copies its history in after the prompt.
    fn after_last_reply(path: &Path, since: Option<DateTime<Utc>>) -> Place {
        let end_of_reply = |offset, line: &[u8]| {
            let is_reply = Request::parse(line).is_some() || Row::parse(line)?.is_reply();
            is_reply.then(|| offset + line.len() as u64)
        };
        match lines::find_last(path, end_of_reply) {
            Some(offset) => Place { offset, newest: since, ..Place::default() },
            None => Place::unread(since),
        }
    }

    /// Whether a row of this time is news. One without a time always is.
    fn admit(&mut self, at: Option<DateTime<Utc>>) -> bool {
        self.newest = self.newest.max(at);
        at.is_none() || at >= self.skip_before
    }

    /// Returns whether the line is Codex's record of a request.
    fn count_request(&mut self, line: &[u8], meter: &mut Meter) -> bool {
        let Some(request) = Request::parse(line) else { return false };
        if self.admit(request.at) {
            meter.count(&request.reply(), &mut self.recent);
        }
        true
    }

    /// The line's row, if it is new and `work` cannot follow it unparsed.
    fn news<'a>(&mut self, line: &'a [u8], work: &mut Work) -> Option<Row<'a>> {
        if work.skim(line) { None } else { Row::parse(line).filter(|row| self.admit(row.at())) }
    }

    /// Visits the new lines up to `end`.
    fn read(&mut self, path: &Path, end: u64, mut visit: impl FnMut(&mut Place, &[u8])) -> io::Result<()> {
        if end == self.offset {
            return Ok(());
        }
        let file = File::open(path)?;
        if !lines::ends_line(&file, self.offset)? {
            // The file was cut or rewritten, and may still hold rows that were counted.
            self.offset = 0;
            self.skip_before = self.newest.max(self.skip_before);
        }
        let mut range = self.offset..end;
        let outcome = lines::forward(&file, &mut range, |line| visit(self, line));
        // An error half way is no reason to lose what was read: the rest comes next time.
        let read_some = range.start > self.offset;
        self.offset = range.start;
        if read_some { Ok(()) } else { outcome }
    }
}
