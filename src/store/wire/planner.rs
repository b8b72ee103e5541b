//! The planner's state file.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::common::{DollarsV1, SpendV1, StatusV1};
use super::{FORMAT_VERSION, Versioned, Wire, wire_struct};
use crate::cost::money::Dollars;
use crate::engine::run::RunId;
use crate::store::planner::{AnsweredQuestion, PhaseRecord, Phases, PlannerState};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct PlannerStateV1 {
    version: u64,
    goal: Option<String>,
    phases: PhasesV1,
    answers: Vec<AnsweredQuestionV1>,
    flags: BTreeMap<String, String>,
    /// This key is derived for scripts to read.
    cumulative_cost: DollarsV1,
    spend: SpendV1,
    elapsed: Duration,
}

wire_struct!(PhasesV1 for Phases {
    requirements: PhaseRecordV1,
    plan: PhaseRecordV1,
    build: PhaseRecordV1,
});

wire_struct!(PhaseRecordV1 for PhaseRecord {
    status: Option<StatusV1>,
    iterations: u32,
    cost: DollarsV1,
    run: Option<RunId>,
    digest: Option<String>,
    revision: Option<String>,
    changed_files: Vec<String>,
});

wire_struct!(AnsweredQuestionV1 for AnsweredQuestion {
    question: String,
    answer: String,
});

pub fn encode(state: &PlannerState) -> serde_json::Result<Vec<u8>> {
    let stored = PlannerStateV1 {
        version: FORMAT_VERSION,
        goal: state.goal.clone(),
        phases: Wire::store(&state.phases),
        answers: Wire::store(&state.answers),
        flags: state.flags.clone(),
        cumulative_cost: Wire::store(&Dollars(state.spend.total())),
        spend: Wire::store(&state.spend),
        elapsed: state.elapsed,
    };
    let mut bytes = serde_json::to_vec_pretty(&stored)?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// A file with no version is no state. The error is the version of a newer ralph.
pub fn decode(bytes: &[u8]) -> Result<Option<PlannerState>, u64> {
    let Ok(Versioned { version }) = serde_json::from_slice(bytes) else { return Ok(None) };
    if version > FORMAT_VERSION {
        return Err(version);
    }
    Ok(serde_json::from_slice(bytes).ok().map(|stored: PlannerStateV1| PlannerState {
        goal: stored.goal,
        phases: stored.phases.load(),
        answers: stored.answers.load(),
        flags: stored.flags,
        spend: stored.spend.load(),
        elapsed: stored.elapsed,
    }))
}
