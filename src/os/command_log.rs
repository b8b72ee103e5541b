//! A command's output, on disk and in memory, bounded in both however much it prints.

use std::char::REPLACEMENT_CHARACTER;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

const ON_DISK: usize = 64 << 20;
const HEAD: usize = 4 << 20;
const TAIL: usize = 1 << 20;
/// This stands where the middle of a long output was dropped.
pub const GAP: &str = "\n[... output left out ...]\n";

#[derive(Default)]
pub struct CommandLog {
    /// `None` if the log could not be written, which does not fail the command.
    file: Option<(File, PathBuf)>,
    length: usize,
    head: Vec<u8>,
    tail: Vec<u8>,
}

impl CommandLog {
    pub fn create(folder: &Path, name: &str) -> CommandLog {
        let path = folder.join(format!("{name}.log"));
        let file = fs::create_dir_all(folder).and_then(|()| File::create(&path));
        CommandLog { file: file.ok().map(|file| (file, path)), ..CommandLog::default() }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        if self.length < ON_DISK {
            self.write_file(bytes);
        }
        self.length = self.length.saturating_add(bytes.len());
        let (head, tail) = bytes.split_at(bytes.len().min(HEAD - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend_from_slice(tail);
        if self.tail.len() > 2 * TAIL {
            self.tail.drain(..self.tail.len() - TAIL);
        }
    }

    /// The output's start and end, and the path of the log.
    pub fn finish(mut self) -> (String, Option<PathBuf>) {
        let is_cut = self.length > self.head.len() + self.tail.len();
        if self.length > ON_DISK {
            self.write_file(&[GAP.as_bytes(), &self.tail].concat());
        }
        let output = if is_cut {
            // Either cut may have split a character.
            let (head, tail) = (String::from_utf8_lossy(&self.head), String::from_utf8_lossy(&self.tail));
            [head.trim_end_matches(REPLACEMENT_CHARACTER), tail.trim_start_matches(REPLACEMENT_CHARACTER)]
                .join(GAP)
        } else {
            String::from_utf8_lossy(&[self.head, self.tail].concat()).into_owned()
        };
        (output, self.file.map(|(_, path)| path))
    }

    fn write_file(&mut self, bytes: &[u8]) {
        self.file.take_if(|(file, _)| file.write_all(bytes).is_err());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_keeps_its_first_and_last_words() {
        let mut log = CommandLog::default();
        log.write(b"first");
        (0..200).for_each(|_| log.write(&[b'.'; 64 << 10]));
        log.write(b"last");
        let (output, _) = log.finish();
        assert!(output.starts_with("first") && output.contains("left out") && output.ends_with("last"));
        assert!(output.len() < HEAD + 3 * TAIL);
    }

    #[test]
    fn a_long_output_is_cut_between_characters() {
        let mut log = CommandLog::default();
        log.write("€".repeat(HEAD).as_bytes());
        assert_eq!(log.finish().0.replace('€', ""), GAP);
    }
}
