//! A `git status` that runs while its caller does other work.

use std::thread::{self, JoinHandle};

use anyhow::Result;

use super::STATUS;
use crate::git::project::Project;

/// The user waits for a hook, and git takes as long as all that the hook does before it needs the answer.
pub struct EarlyStatus {
    project: Project,
    output: Option<JoinHandle<Result<Vec<u8>>>>,
}

impl EarlyStatus {
    pub fn start(project: &Project) -> Option<EarlyStatus> {
        let git = project.git()?;
        let output = thread::Builder::new().spawn(move || git.call(STATUS).bytes()).ok()?;
        Some(EarlyStatus { project: project.clone(), output: Some(output) })
    }

    /// `None` if it was taken in another tree.
    pub(super) fn output_for(mut self, project: &Project) -> Option<Result<Vec<u8>>> {
        if self.project != *project {
            return None;
        }
        self.output.take()?.join().ok()
    }
}

impl Drop for EarlyStatus {
    /// No child outlives ralph.
    fn drop(&mut self) {
        drop(self.output.take().map(JoinHandle::join));
    }
}
