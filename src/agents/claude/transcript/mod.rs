//! Claude Code's transcript files: the session's own, one for each subagent, and a record of compactions.

mod compaction;
pub mod last_reply;
pub mod row;

use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use self::compaction::Compaction;
use self::row::{TranscriptRow, TypedPrompt};
use crate::agents::conversation::meter::{Meter, Reply, UNKNOWN_MODEL};
use crate::agents::conversation::work::Work;
use crate::agents::transcript::lines;
use crate::agents::transcript::position::FilePosition;

/// Each subagent's transcript and the record of compactions, with its path within their folder.
pub fn subagent_files(transcript: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let folder = transcript.with_extension("").join("subagents");
    WalkDir::new(&folder).sort_by_file_name().into_iter().flatten().filter_map(move |entry| {
        let name = entry.path().strip_prefix(&folder).ok()?.to_str()?.to_owned();
        if !name.ends_with(".jsonl") && !name.ends_with(compaction::FILE_NAME) {
            return None;
        }
        Some((name, entry.into_path()))
    })
}

pub fn is_reply(line: &[u8]) -> bool {
    TranscriptRow::parse(line).is_some_and(|row| row.is_reply())
}

/// What the user typed last, with the offset of its row.
pub fn last_prompt(path: &Path) -> Option<(u64, TypedPrompt)> {
    lines::find_last(path, |offset, line| Some((offset, TranscriptRow::parse(line)?.prompt()?)))
}

/// What the rows before `offset` show of the main agent's work. A file that cannot be read shows nothing.
pub fn work_before(path: &Path, offset: u64) -> Work {
    let mut work = Work::default();
    let _ = FilePosition::default().read(path, offset, |position, line| {
        if let Some(row) = new_row(position, line, &mut work) {
            follow(&mut work, &row);
        }
    });
    work
}

/// Takes in one line of the session's own transcript.
pub fn read_line(position: &mut FilePosition, line: &[u8], work: &mut Work, meter: &mut Meter) {
    let Some(row) = new_row(position, line, work) else { return };
    meter.prompted = row.prompt().and_then(|prompt| prompt.at).max(meter.prompted);
    follow(work, &row);
    if let Some(reply) = row.reply() {
        meter.count(&reply, &mut position.recent);
    }
}

/// Meters what is new in one of the `subagent_files`, which is `size` bytes long.
pub fn read_subagent_file(
    position: &mut FilePosition,
    file: &Path,
    size: u64,
    compacting_model: &mut Option<String>,
    meter: &mut Meter,
) -> io::Result<()> {
    if file.ends_with(compaction::FILE_NAME) {
        return position
            .read(file, size, |position, line| count_compaction(position, line, compacting_model, meter));
    }
    position.read(file, size, |position, line| {
        if let Some(row) = new_row(position, line, &mut Work::default())
            && let Some(reply) = row.reply()
        {
            meter.count(&reply, &mut position.recent);
        }
    })?;
    position.shrink_for_subagent();
    Ok(())
}

fn count_compaction(position: &mut FilePosition, line: &[u8], model: &mut Option<String>, meter: &mut Meter) {
    let Some(row) = Compaction::parse(line) else { return };
    if let Some(named) = row.model() {
        *model = Some(named.to_owned());
    }
    if let Some(usage) = row.usage()
        && position.admit(row.timestamp)
    {
        let model = model.as_deref().unwrap_or(UNKNOWN_MODEL);
        meter.count(&Reply { id: None, model, usage, at: row.timestamp }, &mut position.recent);
    }
}

/// The line's row, if it is new and `work` cannot follow it unparsed.
fn new_row<'a>(position: &mut FilePosition, line: &'a [u8], work: &mut Work) -> Option<TranscriptRow<'a>> {
    if work.skim(line) {
        return None;
    }
    TranscriptRow::parse(line).filter(|row| position.admit(row.at()))
}

fn follow(work: &mut Work, row: &TranscriptRow) {
    if !row.is_by_subagent() {
        work.follow(&row.message, row.tool_use_result);
    }
}
