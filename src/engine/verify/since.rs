//! Where the work to judge begins.

use anyhow::{Context, Result};
use serde::Serialize;

use crate::engine::owner;
use crate::engine::run::Run;
use crate::git::project::Project;
use crate::git::{CommitId, branch_point};
use crate::store::Store;

#[derive(Serialize)]
pub struct Since {
    /// `None` outside git and before the first commit.
    pub commit: Option<CommitId>,
    /// How it was chosen, or why there is none.
    pub why: String,
    #[serde(skip)]
    pub active_run: Option<Box<Run>>,
}

impl Since {
    pub fn find(project: &Project, revision: Option<&str>) -> Result<Since> {
        let git = project.git();
        if let Some(revision) = revision {
            let git = git.context("this is no git repository, so --since names nothing; leave it out")?;
            let point = branch_point::from_revision(&git, revision)?;
            return Ok(Since::new(Some(point.commit), point.why));
        }
        let store = Store::of(project);
        let is_active = |run: &Run| run.ledger.is_running() && owner::absence(run, &store).is_none();
        if let Some(run) = store.latest()?.filter(is_active) {
            let commit = run.pins.commit.clone();
            let why = "the start of the active run".into();
            return Ok(Since { commit, why, active_run: Some(Box::new(run)) });
        }
        let Some(git) = git else { return Ok(Since::new(None, "this is no git repository")) };
        match branch_point::from_default_branch(&git)? {
            Some(point) => Ok(Since::new(Some(point.commit), point.why)),
            None => Ok(Since::new(None, "there is no commit yet")),
        }
    }

    fn new(commit: Option<CommitId>, why: impl Into<String>) -> Since {
        Since { commit, why: why.into(), active_run: None }
    }
}
