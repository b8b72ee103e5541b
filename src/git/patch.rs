//! The difference between two trees as patches to read.

use anyhow::Result;

use super::{Git, TreeId};

const HEADER: &str = "diff --git ";

pub struct FilePatch {
    /// For a file that was renamed, this is the new path.
    pub path: String,
    /// A binary file has no text.
    pub text: Option<String>,
}

impl Git {
    /// The attributes are those of `from`, so that a change cannot hide itself by calling its files binary.
    pub(super) fn patches(&self, from: &TreeId, to: &TreeId) -> Result<Vec<FilePatch>> {
        let diff = ["-c", "core.quotePath=false", "diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv"];
        let ask = |form: &[&str]| {
            let call =
                self.call(diff.iter().chain(form)).arg(&**from).arg(&**to).env("GIT_ATTR_SOURCE", &**from);
            call.bytes().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        };
        let names = ask(&["--name-only", "-z"])?;
        let patch = format!("\n{}", ask(&["--patch", "--unified=8"])?);

        // A file that becomes a link has two patches in a row, under one header.
        let mut texts: Vec<String> = Vec::new();
        for part in patch.trim_end_matches('\n').split(&format!("\n{HEADER}")).skip(1) {
            let text = format!("{HEADER}{part}\n");
            match texts.last_mut() {
                Some(last) if last.lines().next() == text.lines().next() => last.push_str(&text),
                _ => texts.push(text),
            }
        }
        let patches = names.split_terminator('\0').zip(texts).map(|(path, text)| FilePatch {
            path: path.to_owned(),
            text: if text.contains("\nBinary files ") { None } else { Some(text) },
        });
        Ok(patches.collect())
    }
}
