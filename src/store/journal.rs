//! A run's events, one JSON object a line, and the progress log that people read.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::{Store, wire};
use crate::engine::event::Record;
use crate::engine::run::RunId;

/// Reads a journal, and whatever is added to it later.
pub struct JournalReader {
    path: PathBuf,
    offset: u64,
}

impl Store {
    pub fn record(&self, id: &RunId, records: &[Record]) -> io::Result<()> {
        let mut lines = Vec::new();
        for record in records {
            lines.extend(wire::journal::encode(record)?.bytes());
            lines.push(b'\n');
        }
        append(&self.journal_path(id), &lines)
    }

    pub fn journal(&self, id: &RunId) -> JournalReader {
        JournalReader { path: self.journal_path(id), offset: 0 }
    }

    pub fn log_progress(&self, file: &Path, line: &str) -> io::Result<()> {
        append(&self.root.join(file), format!("{line}\n").as_bytes())
    }

    fn journal_path(&self, id: &RunId) -> PathBuf {
        self.run_folder(id).join("journal.jsonl")
    }
}

impl JournalReader {
    /// Visits the records that are new since the last call. A damaged line is passed over.
    pub fn read(&mut self, mut visit: impl FnMut(Record)) {
        let Ok(mut file) = File::open(&self.path) else { return };
        if file.seek(SeekFrom::Start(self.offset)).is_err() {
            return;
        }
        let mut lines = BufReader::new(file);
        let mut line = Vec::new();
        while lines.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
            self.offset += line.len() as u64;
            if let Some(record) = wire::journal::decode(&line) {
                visit(record);
            }
            line.clear();
        }
    }
}

/// One write, so that lines from processes that run side by side do not mix.
fn append(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let open = || OpenOptions::new().read(true).append(true).create(true).open(path);
    let mut file =
        open().or_else(|error| path.parent().map_or(Err(error), fs::create_dir_all).and_then(|()| open()))?;
    // A line that a kill or a full disk cut short must not take the next one with it.
    let mut last = [0];
    let is_torn =
        file.seek(SeekFrom::End(-1)).and_then(|_| file.read_exact(&mut last)).is_ok() && last != *b"\n";
    file.write_all(&[if is_torn { &b"\n"[..] } else { b"" }, bytes].concat())
}
