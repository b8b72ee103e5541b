//! What a rollback needs of an iteration that was cut short.

use std::collections::BTreeMap;

use super::{Wire, wire_struct};
use crate::engine::run::WayBack;
use crate::git::scm::{StoppedIteration, Trees};
use crate::git::{CommitId, TreeId};

wire_struct!(required WayBackV1 for WayBack {
    files: StoppedIterationV1,
    untracked_plan: Option<(String, String)>,
});

wire_struct!(required StoppedIterationV1 for StoppedIteration {
    branch: Option<String>,
    head_before: Option<CommitId>,
    head_at_stop: Option<CommitId>,
    before: TreesV1,
    at_stop: TreesV1,
    modes: BTreeMap<String, u32>,
});

wire_struct!(required TreesV1 for Trees {
    committed: TreeId,
    staged: TreeId,
    on_disk: TreeId,
});
