//! Reads each line of one growing file once, also after the file was cut or rewritten.

use std::fs::File;
use std::io;
use std::path::Path;

use chrono::{DateTime, Utc};

use super::lines;
use crate::agents::conversation::meter::Recent;

/// A session may have hundreds of subagents, and the rows of one's reply lie close together.
const RECENT_PER_SUBAGENT: usize = 4;

/// How far one file has been read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FilePosition {
    pub offset: u64,
    /// Older rows are history. This is set where the offset cannot tell history from news: in a file that is read from its start.
    pub skip_before: Option<DateTime<Utc>>,
    /// The time of the newest row read.
    pub newest: Option<DateTime<Utc>>,
    pub recent: Recent,
}

impl FilePosition {
    /// The start of a file, whose rows from before `since` do not count.
    pub fn unread(since: Option<DateTime<Utc>>) -> FilePosition {
        FilePosition { skip_before: since, ..FilePosition::default() }
    }

    /// The position at `offset`, where a row from the time `newest` starts or ends.
    pub fn at(offset: u64, newest: Option<DateTime<Utc>>) -> FilePosition {
        FilePosition { offset, newest, ..FilePosition::default() }
    }

    /// Keeps the stored state small.
    pub fn shrink_for_subagent(&mut self) {
        self.recent.keep_last(RECENT_PER_SUBAGENT);
    }

    /// Whether a row of this time is news. One without a time always is.
    pub fn admit(&mut self, at: Option<DateTime<Utc>>) -> bool {
        self.newest = self.newest.max(at);
        at.is_none() || at >= self.skip_before
    }

    /// Visits the new lines up to `end`.
    pub fn read(
        &mut self,
        path: &Path,
        end: u64,
        mut visit: impl FnMut(&mut FilePosition, &[u8]),
    ) -> io::Result<()> {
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
