//! Reads each part of a session's transcripts once, however often the hook is called.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::{DateTime, SubsecRound, Utc};

use super::position::FilePosition;
use super::request::Request;
use super::{TypedPrompt, claude, lines};
use crate::agents::conversation::meter::Meter;
use crate::agents::conversation::work::Work;
use crate::agents::gemini;
use crate::cost::price::{Charge, Overrides};
use crate::plan::tasks::Task;

/// How far a run has read. It holds no folder, because the client moves a transcript on entering a worktree.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cursor {
    /// When the run began.
    pub since: Option<DateTime<Utc>>,
    /// When the user last typed.
    pub prompted: Option<DateTime<Utc>>,
    pub main: FilePosition,
    /// Claude Code's subagents, by path within the session's folder of subagents.
    pub subagents: BTreeMap<String, FilePosition>,
    /// The subagents of other hosts, by the whole path.
    pub threads: BTreeMap<PathBuf, FilePosition>,
    /// The model of the latest request to compact, whose usage follows in a later row.
    pub compacting_model: Option<String>,
    pub work: Work,
}

impl Cursor {
    /// For a run that starts now, at a prompt.
    pub fn at_end(path: Option<&Path>, now: DateTime<Utc>) -> Cursor {
        // Rows are stamped in whole milliseconds.
        let since = Some(now.trunc_subsecs(3));
        let mut cursor = Cursor { since, main: FilePosition::unread(since), ..Cursor::default() };
        if let Some(path) = path {
            cursor.main = after_last_reply(path, since);
            for (name, file) in claude::subagent_files(path) {
                cursor.subagents.insert(name, after_last_reply(&file, since));
            }
        }
        cursor
    }

    /// For a run that starts at a stop: cost counts from the user's last prompt, tasks from the file's start.
    pub fn at_last_prompt(path: Option<&Path>) -> (Cursor, Option<TypedPrompt>) {
        let Some(path) = path else { return (Cursor::default(), None) };
        let Some((offset, prompt)) = claude::last_prompt(path) else { return (Cursor::default(), None) };
        // If the file cannot be read, `advance` reports it.
        let mut work = claude::work_before(path, offset);
        work.failed_command = None;
        let main = FilePosition::at(offset, prompt.at);
        (Cursor { since: prompt.at, main, work, ..Cursor::default() }, Some(prompt))
    }

    /// Reads what is new and returns its cost by model. `None` if the transcript cannot be read.
    pub fn advance(&mut self, path: &Path, overrides: &Overrides) -> Option<Vec<Charge>> {
        let mut meter = Meter::new(overrides);
        meter.prompted = self.prompted;
        self.subagents.values().chain([&self.main]).for_each(|position| meter.remember(&position.recent));

        let read = self.main.read(path, lines::size(path).ok()?, |position, line| match Request::of(line) {
            Some(request) => request.count(position, &mut meter),
            None => claude::read_line(position, line, &mut self.work, &mut meter),
        });
        read.ok()?;
        self.prompted = meter.prompted;

        self.read_subagents(path, &mut meter);
        gemini::transcript::subagent_files(path).iter().for_each(|file| self.follow_thread(file));
        self.read_threads(&mut meter);
        Some(meter.charges)
    }

    pub fn follow_thread(&mut self, path: &Path) {
        self.threads.entry(path.to_owned()).or_insert_with(|| FilePosition::unread(self.since));
    }

    /// As `advance`, for an event that does not say where the session's own transcript is.
    pub fn advance_threads(&mut self, overrides: &Overrides) -> Option<Vec<Charge>> {
        if self.threads.is_empty() {
            return None;
        }
        let mut meter = Meter::new(overrides);
        self.read_threads(&mut meter);
        Some(meter.charges)
    }

    /// A file that cannot be read keeps its position for the next time.
    fn read_subagents(&mut self, path: &Path, meter: &mut Meter) {
        for (name, file) in claude::subagent_files(path) {
            let Ok(size) = lines::size(&file) else { continue };
            let position = self.subagents.entry(name).or_insert_with(|| FilePosition::unread(self.since));
            let _ = claude::read_subagent_file(position, &file, size, &mut self.compacting_model, meter);
        }
    }

    /// A file that cannot be read keeps its position for the next time.
    fn read_threads(&mut self, meter: &mut Meter) {
        for (file, position) in &mut self.threads {
            meter.remember(&position.recent);
            if let Ok(size) = lines::size(file) {
                let _ = position.read(file, size, |position, line| {
                    if let Some(request) = Request::of(line) {
                        request.count(position, meter);
                    }
                });
            }
            position.shrink_for_subagent();
        }
    }

    /// The main agent's own task list.
    pub fn tasks(&self) -> Vec<Task> {
        self.work.tasks()
    }

    /// The command and its cut output, if the main agent's last shell command of this turn failed.
    pub fn last_failed_command(&self) -> Option<&str> {
        self.work.failed_command.as_deref()
    }

    pub fn begin_turn(&mut self) {
        self.work.failed_command = None;
    }
}

/// A file with no reply yet counts as unread: a fork copies its history in after the prompt.
fn after_last_reply(path: &Path, since: Option<DateTime<Utc>>) -> FilePosition {
    let end = lines::find_last(path, |offset, line| {
        if Request::of(line).is_some() || claude::is_reply(line) {
            Some(offset + line.len() as u64)
        } else {
            None
        }
    });
    match end {
        Some(offset) => FilePosition::at(offset, since),
        None => FilePosition::unread(since),
    }
}
