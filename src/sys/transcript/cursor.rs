//! Reads each part of a session's transcripts once, however often the hook is called.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;

use chrono::{DateTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};

use super::{lines, subagent_files};
use crate::format::transcript::meter::{Meter, Recent};
use crate::format::transcript::work::Work;
use crate::format::transcript::{Prompt, Row};
use crate::policy::price::{Charge, Overrides};
use crate::policy::tasks::Task;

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
    work: Work,
}

/// How far one file has been read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Place {
    offset: u64,
    /// Set where the offset cannot tell history from news: in a file that is read from its start.
    #[serde(skip_serializing_if = "Option::is_none")]
    skip_before: Option<DateTime<Utc>>,
    #[serde(skip_serializing_if = "Option::is_none")]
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
            let files = subagent_files(path);
            cursor.subagents =
                files.map(|(name, file)| (name, Place::after_last_reply(&file, since))).collect();
        }
        cursor
    }

    /// For a run that starts at a stop: cost counts from the user's last prompt, tasks from the file's start.
    pub fn at_last_prompt(path: Option<&Path>) -> (Cursor, Option<Prompt>) {
        let last_prompt =
            |path| lines::find_last(path, |offset, line| Some((offset, Row::parse(line)?.prompt()?)));
        let Some((path, (offset, prompt))) = path.and_then(|path| Some((path, last_prompt(path)?))) else {
            return (Cursor::default(), None);
        };
        let mut cursor = Cursor { since: prompt.at, ..Cursor::default() };
        // If this fails, so will `advance`, which reports it.
        let _ = cursor.main.read(path, offset, |row, _| follow(&mut cursor.work, row));
        cursor.main = Place { offset, newest: prompt.at, ..Place::default() };
        cursor.begin_turn();
        (cursor, Some(prompt))
    }

    /// Reads what is new and returns its cost by model. `None` if the transcript cannot be read.
    pub fn advance(&mut self, path: &Path, overrides: &Overrides) -> Option<Vec<Charge>> {
        let Cursor { since, prompted, main, subagents, work } = self;
        let places = std::iter::once(&*main).chain(subagents.values());
        let mut meter = Meter::new(overrides, places.map(|place| &place.recent));

        let read = main.read(path, lines::size(path).ok()?, |row, recent| {
            *prompted = row.prompt().and_then(|prompt| prompt.at).max(*prompted);
            follow(work, row);
            meter.count(row, *prompted, recent);
        });
        read.ok()?;

        for (name, file) in subagent_files(path) {
            let place = subagents.entry(name).or_insert_with(|| Place::unread(*since));
            // A file that cannot be read now keeps its place for the next time.
            let _ = lines::size(&file)
                .and_then(|size| place.read(&file, size, |row, recent| meter.count(row, *prompted, recent)));
            place.recent.keep_last(RECENT_PER_SUBAGENT);
        }
        Some(meter.into_charges())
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
    if !row.is_subagents() {
        work.follow(&row.message, row.tool_use_result);
    }
}

impl Place {
    fn unread(since: Option<DateTime<Utc>>) -> Place {
        Place { skip_before: since, ..Place::default() }
    }

    /// A file with no reply yet counts as unread: a fork copies its history in after the prompt.
    fn after_last_reply(path: &Path, since: Option<DateTime<Utc>>) -> Place {
        let end_of_reply =
            |offset, line: &[u8]| Row::parse(line)?.is_reply().then(|| offset + line.len() as u64);
        match lines::find_last(path, end_of_reply) {
            Some(offset) => Place { offset, newest: since, ..Place::default() },
            None => Place::unread(since),
        }
    }

    /// Visits the new rows up to `end`.
    fn read(&mut self, path: &Path, end: u64, mut visit: impl FnMut(&Row, &mut Recent)) -> io::Result<()> {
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
        // An error half way is no reason to lose what was read: the rest comes next time.
        let outcome = lines::forward(&file, &mut range, |line| {
            let Some(row) = Row::parse(line) else { return };
            let at = row.at();
            if at.is_none() || at >= self.skip_before {
                self.newest = self.newest.max(at);
                visit(&row, &mut self.recent);
            }
        });
        let read_some = range.start > self.offset;
        self.offset = range.start;
        if read_some { Ok(()) } else { outcome }
    }
}
