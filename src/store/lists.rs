//! A run's lists of uncommitted files. Long ones lie in a file beside its journal, so that a batch of tools,
//! which needs none of them, costs the same in any tree.
//!
//! The file is named by its hash and never changed, so the state's rename switches both at once.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::wire::{lists, state};
use super::{COPY, Store, read_file, unwritable};
use crate::engine::run::Run;
use crate::os::files::Staged;
use crate::text;

const MOST_IN_THE_STATE: usize = 1_000;
const PREFIX: &str = "lists-";

/// How much of a run is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Whole,
    /// Long lists stay on disk until [`Store::with_lists`]. Nothing may look at the project before that.
    WithoutLists,
}

impl Store {
    pub fn with_lists(&self, mut run: Run) -> Result<Run> {
        let Some(hash) = run.unread_lists.take() else { return Ok(run) };
        let path = self.lists_file(&run, &hash);
        let bytes = read_file(&path).filter(|bytes| text::short_hash(bytes) == hash);
        // Without the lists, the user's files would pass for the run's.
        bytes.and_then(|bytes| lists::put_into(&mut run, &bytes).ok()).with_context(|| {
            format!(
                "{}, the list of your uncommitted files, is missing or damaged; delete {} and {} to start afresh",
                path.display(),
                self.folder.join(COPY).display(),
                run.files.state.display()
            )
        })?;
        Ok(run)
    }

    /// The bytes of the run's state. Long lists are written first, so no state names a file that is not there.
    pub(super) fn encode(&self, run: &Run) -> Result<Vec<u8>> {
        if lists::entries(run) <= MOST_IN_THE_STATE {
            return state::encode(run).context("cannot encode the state");
        }
        let mut short = run.clone();
        let bytes = lists::take_from(&mut short)?;
        let hash = text::short_hash(&bytes);
        let path = self.lists_file(run, &hash);
        if !path.exists() {
            self.drop_old_lists(run);
            Staged::new(&path, &bytes).and_then(Staged::commit).with_context(|| unwritable(&path))?;
        }
        short.unread_lists = Some(hash);
        state::encode(&short).context("cannot encode the state")
    }

    /// Keeps only the file that the stored state names.
    fn drop_old_lists(&self, run: &Run) {
        let Ok(Some(stored)) = self.peek_at(Reading::WithoutLists) else { return };
        let Some(hash) = stored.unread_lists.filter(|_| stored.id == run.id) else { return };
        let in_use = self.lists_file(run, &hash);
        for entry in fs::read_dir(self.run_folder(&run.id)).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(PREFIX) && entry.path() != in_use {
                // One that stays goes with its run.
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    fn lists_file(&self, run: &Run, hash: &str) -> PathBuf {
        self.run_folder(&run.id).join(format!("{PREFIX}{hash}.json"))
    }
}
