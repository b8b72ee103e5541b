//! Reads a growing file's lines from either end, holding about one line in memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use serde::de::IgnoredAny;

const CHUNK: usize = 64 * 1024;
/// A longer line is skipped like any other bad one.
const MAX_LINE: u64 = 256 * 1024 * 1024;

/// The size of a regular file. Anything else is refused, because opening a pipe would wait for ever.
pub fn size(path: &Path) -> io::Result<u64> {
    let metadata = path.metadata()?;
    if metadata.is_file() { Ok(metadata.len()) } else { Err(io::ErrorKind::InvalidInput.into()) }
}

/// Visits each whole line in `range`, and moves the range's start past it.
pub fn forward(mut file: &File, range: &mut Range<u64>, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
    file.seek(SeekFrom::Start(range.start))?;
    let mut reader = BufReader::with_capacity(CHUNK, file.take(range.end.saturating_sub(range.start)));
    let mut line = Vec::new();
    loop {
        line.clear();
        let length = reader.by_ref().take(MAX_LINE).read_until(b'\n', &mut line)? as u64;
        if length < MAX_LINE && !is_whole(&line) {
            return Ok(());
        }
        visit(&line);
        range.start += length;
    }
}

/// A last line without its newline is whole if nothing can be missing from its JSON.
fn is_whole(line: &[u8]) -> bool {
    line.ends_with(b"\n") || line.ends_with(b"}") && serde_json::from_slice::<IgnoredAny>(line).is_ok()
}

/// Whether `forward` could have stopped here.
pub fn ends_line(mut file: &File, offset: u64) -> io::Result<bool> {
    let Some(last) = offset.checked_sub(1) else { return Ok(true) };
    let mut byte = [0];
    file.seek(SeekFrom::Start(last))?;
    Ok(file.read(&mut byte)? == 1 && matches!(&byte, b"\n" | b"}"))
}

/// Tries lines from the last to the first, with each one's offset, until one gives an answer.
pub fn find_last<T>(path: &Path, mut try_line: impl FnMut(u64, &[u8]) -> Option<T>) -> Option<T> {
    let mut line_end = size(path).ok()?;
    let file = File::open(path).ok()?;
    let mut chunk = Vec::new();
    let mut long_line = Vec::new();
    let mut chunk_end = line_end;
    while chunk_end > 0 {
        let chunk_start = chunk_end.saturating_sub(CHUNK as u64);
        read_range(&file, chunk_start..chunk_end, &mut chunk).ok()?;
        let starts = memchr::memrchr_iter(b'\n', &chunk).map(|newline| newline + 1);
        let start_of_file = if chunk_start == 0 { Some(0) } else { None };
        for start in starts.chain(start_of_file) {
            let line_start = chunk_start + start as u64;
            let line = if line_end <= chunk_end {
                chunk.get(start..(line_end - chunk_start) as usize)?
            } else {
                read_range(&file, line_start..line_end.min(line_start + MAX_LINE), &mut long_line).ok()?;
                &long_line
            };
            if let Some(found) = try_line(line_start, line) {
                return Some(found);
            }
            line_end = line_start;
        }
        chunk_end = chunk_start;
    }
    None
}

fn read_range(mut file: &File, range: Range<u64>, buffer: &mut Vec<u8>) -> io::Result<()> {
    buffer.resize((range.end - range.start) as usize, 0);
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(buffer)
}
