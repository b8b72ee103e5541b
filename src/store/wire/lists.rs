//! The file of a run's lists of files, when they are too long for its state.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use serde::{Deserialize, Serialize};

use super::Wire;
use super::state::OwnershipV1;
use crate::engine::run::Run;

#[derive(Serialize, Deserialize)]
struct ListsV1 {
    ownership: OwnershipV1,
    rewritten: BTreeMap<String, Option<String>>,
    always_rewritten: BTreeSet<String>,
}

/// How many entries the lists have that grow with the number of uncommitted files.
pub fn entries(run: &Run) -> usize {
    let ownership = &run.pins.ownership;
    ownership.dirty.len()
        + ownership.never_committed.len()
        + ownership.unclear.len()
        + run.checkout.rewritten.len()
        + run.checkout.always_rewritten.len()
}

/// Takes the lists out of `run`, and returns their file.
pub fn take_from(run: &mut Run) -> serde_json::Result<Vec<u8>> {
    serde_json::to_vec(&ListsV1 {
        ownership: Wire::store(&take(&mut run.pins.ownership)),
        rewritten: take(&mut run.checkout.rewritten),
        always_rewritten: take(&mut run.checkout.always_rewritten),
    })
}

pub fn put_into(run: &mut Run, bytes: &[u8]) -> serde_json::Result<()> {
    let lists: ListsV1 = serde_json::from_slice(bytes)?;
    run.pins.ownership = lists.ownership.load();
    run.checkout.rewritten = lists.rewritten;
    run.checkout.always_rewritten = lists.always_rewritten;
    Ok(())
}
