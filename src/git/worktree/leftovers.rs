//! What a worktree holds besides its commit, which would be lost with it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::Result;
use walkdir::WalkDir;

use super::Worktree;
use crate::git::own_files::{OwnFiles, PLANNER_STATE, RunFiles, TASK_CHECKLISTS};
use crate::git::scratch;
use crate::git::tree::hidden;
use crate::text;

impl Worktree {
    /// Each uncommitted file and each ignored file or folder, with a digest. Caches and packages are left out.
    pub fn beyond_commit(&self, files: &RunFiles) -> Result<BTreeMap<String, String>> {
        let root = &self.project.root;
        let own = [&files.state, &files.progress, Path::new(PLANNER_STATE), Path::new(TASK_CHECKLISTS)];
        let own = own.map(|file| root.join(file));
        let tree = hidden::read_all(&self.project, &OwnFiles::default())?;
        let mut found: BTreeMap<String, String> = BTreeMap::new();
        for (name, file) in tree.dirty.into_iter().filter(|(_, file)| !own.contains(&root.join(&file.path))) {
            found.insert(name, file.content.unwrap_or_default());
        }
        for entry in self.git().ignored_paths()? {
            let walk =
                WalkDir::new(root.join(entry.components())).follow_root_links(false).sort_by_file_name();
            let is_kept = |path: &Path| !own.iter().any(|own| own == path) && !scratch::is_cache(path);
            let inside = walk.into_iter().filter_entry(|it| is_kept(it.path())).flatten();
            let stamps =
                String::from_iter(inside.filter(|it| !it.file_type().is_dir()).map(|it| stamp(it.path())));
            if !stamps.is_empty() {
                found.insert(entry.to_string_lossy().into_owned(), text::short_hash(stamps));
            }
        }
        Ok(found)
    }

    /// Notes that the tree is ready for an agent, and what it holds now.
    pub fn mark_as_prepared(&self) -> Result<()> {
        let prepared = self.beyond_commit(&RunFiles::default())?;
        self.change_record(|record| record.prepared = Some(prepared))
    }

    /// What is neither committed, nor as the preparation left it, nor the gates' output, nor named in `accounted_for`.
    pub fn leftovers(&self, files: &RunFiles, accounted_for: &BTreeSet<String>) -> Result<Vec<String>> {
        let record = self.record();
        let prepared = record.prepared.unwrap_or_default();
        let mut found = self.beyond_commit(files)?;
        found.retain(|name, digest| {
            let path = self.project.root.join(name);
            let is_prepared =
                prepared.get(name).is_some_and(|then| then == digest || scratch::is_output(&path));
            let is_an_input = record
                .inputs
                .get(Path::new(name))
                .is_some_and(|text| fs::read(&path).is_ok_and(|now| now == text.as_bytes()));
            !is_prepared && !is_an_input && !accounted_for.contains(name) && !record.output.contains(name)
        });
        Ok(found.into_keys().collect())
    }
}

fn stamp(file: &Path) -> String {
    let metadata = file.symlink_metadata().ok();
    format!("{} {:?}\n", file.display(), metadata.map(|it| (it.len(), it.modified().ok())))
}
