//! A `git status` that runs while its caller does other work.

use anyhow::Result;

use super::STATUS;
use crate::git::call::StartedCall;
use crate::git::project::Project;

/// The user waits for a hook, and git takes as long as all that the hook does before it needs the answer.
pub struct EarlyStatus {
    project: Project,
    call: Option<StartedCall>,
}

impl EarlyStatus {
    pub fn start(project: &Project) -> Option<EarlyStatus> {
        let call = project.git()?.call(STATUS).start();
        Some(EarlyStatus { project: project.clone(), call: Some(call) })
    }

    /// `None` if it was taken in another tree.
    pub(super) fn output_for(mut self, project: &Project) -> Option<Result<Vec<u8>>> {
        if self.project != *project {
            return None;
        }
        self.call.take().map(StartedCall::bytes)
    }
}

impl Drop for EarlyStatus {
    /// No child outlives ralph.
    fn drop(&mut self) {
        drop(self.call.take().map(StartedCall::bytes));
    }
}
