//! Reads the files that people type: settings, plans and prompts.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::encoding;

const MAX_MEGABYTES: u64 = 16;
const MAX_BYTES: u64 = MAX_MEGABYTES << 20;

/// The decoded text of a file of at most 16 MB. `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let name = path.display();
    let unreadable = || format!("cannot read {name}");
    // The kind is checked first because opening a FIFO waits for a writer.
    let metadata = match fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            ensure!(!path.is_symlink(), "{name} is a link to a file that is gone; mend or remove the link");
            return Ok(None);
        }
        found => found.with_context(unreadable)?,
    };
    if !metadata.is_file() {
        let kind = if metadata.is_dir() { "a folder" } else { "a pipe, socket or device" };
        bail!("{name} is {kind}; it must be an ordinary text file");
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .with_context(unreadable)?;
    ensure!(
        bytes.len() as u64 <= MAX_BYTES,
        "{name} is over the limit of {MAX_MEGABYTES} MB; shorten it or name another file"
    );
    let text = encoding::decode(&bytes);
    ensure!(!text.contains('\0'), "{name} is not text; save it as UTF-8");
    Ok(Some(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(path: &Path) -> String {
        read_text(path).unwrap_err().to_string()
    }

    #[test]
    fn a_file_is_decoded_and_a_missing_one_is_none() {
        let folder = tempfile::tempdir().unwrap();
        let plan = folder.path().join("plan.md");
        assert_eq!(read_text(&plan).unwrap(), None);
        fs::write(&plan, "\u{feff}a\r\n").unwrap();
        assert_eq!(read_text(&plan).unwrap().as_deref(), Some("a\n"));
        assert_eq!(read_text(&plan.join("below")).unwrap(), None);
    }

    #[test]
    fn folders_binaries_and_huge_files_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        assert!(refusal(folder.path()).contains("is a folder"));
        let file = folder.path().join("file");
        fs::write(&file, b"-\0 \0[\0").unwrap();
        assert!(refusal(&file).contains("save it as UTF-8"));
        File::create(&file).unwrap().set_len(MAX_BYTES + 1).unwrap();
        assert!(refusal(&file).contains("16 MB"));
    }

    #[cfg(unix)]
    #[test]
    fn devices_and_dangling_links_are_refused() {
        assert!(refusal(Path::new("/dev/null")).contains("device"));
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("ralph.toml");
        std::os::unix::fs::symlink("gone", &link).unwrap();
        assert!(refusal(&link).contains("is a link"));
    }
}
