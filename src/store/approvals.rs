//! The findings that a person has approved. They lie in the git directory, where no branch can add to them.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{IN_GIT_DIR, Store, unwritable, wire, written_by_newer};
use crate::gates::Objection;
use crate::git::project::Project;
use crate::os::files::{self, Staged};
use crate::os::lock::FileLock;

const FILE: &str = "approvals.json";

/// The approvals of one repository, which all its worktrees share.
pub struct Approvals {
    folder: PathBuf,
}

impl Approvals {
    pub fn of(project: &Project) -> Approvals {
        let folder =
            project.common_dir().map_or_else(|| Store::of(project).folder, |common| common.join(IN_GIT_DIR));
        Approvals { folder }
    }

    pub fn read(&self) -> Result<Vec<Objection>> {
        let path = self.folder.join(FILE);
        let Some(bytes) = files::read(&path)? else { return Ok(Vec::new()) };
        match wire::approvals::decode(&bytes) {
            Ok(approved) => approved
                .with_context(|| format!("{} is damaged; delete it, and approve again", path.display())),
            Err(version) => Err(written_by_newer(&path, version)),
        }
    }

    pub fn add(&self, findings: &[Objection]) -> Result<()> {
        let path = self.folder.join(FILE);
        fs::create_dir_all(&self.folder).with_context(|| unwritable(&path))?;
        let _lock = FileLock::wait_for(&self.folder.join("approvals-lock"))?;
        let mut approved = self.read()?;
        approved.retain(|earlier| !findings.contains(earlier));
        approved.extend_from_slice(findings);
        Staged::new(&path, &wire::approvals::encode(&approved)?)?.commit()
    }
}
