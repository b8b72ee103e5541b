//! What the planner remembers between runs.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::cost::spend::Spend;
use crate::engine::event::Dollars;
use crate::engine::ledger::Ledger;
use crate::engine::run::{Phase, Run};
use crate::engine::status::Status;
use crate::engine::supervisor::Supervisor;
use crate::git::own_files::PLANNER_STATE;

const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlannerState {
    version: u64,
    pub goal: Option<String>,
    pub phases: Phases,
    pub answers: Vec<Answer>,
    /// Those that hold for every phase, so that one budget covers them all.
    pub flags: BTreeMap<String, String>,
    cumulative_cost: Dollars,
    spend: Spend,
    elapsed: Duration,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Phases {
    requirements: PhaseRecord,
    plan: PhaseRecord,
    build: PhaseRecord,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PhaseRecord {
    /// `None` until the phase has had a run.
    pub status: Option<Status>,
    pub iterations: u32,
    pub cost: Dollars,
    pub run: Option<String>,
    /// Of the document as the agent last left it. Any other is the user's.
    pub digest: Option<String>,
    /// The user's comment that the agent is working in.
    pub revision: Option<String>,
    /// The project's files that the agent changed and has not put back.
    pub changed_files: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub question: String,
    pub answer: String,
}

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

impl PlannerState {
    /// ralph's copy wins over the project's file. A file with no version is no state.
    pub fn load(supervisor: &Supervisor) -> Result<PlannerState> {
        let file = Path::new(PLANNER_STATE);
        let mut states = Vec::new();
        for bytes in supervisor
            .store
            .copy_of(file)
            .into_iter()
            .chain(std::fs::read(supervisor.project.root.join(file)))
        {
            let Ok(Versioned { version }) = serde_json::from_slice(&bytes) else { continue };
            ensure!(
                version <= FORMAT_VERSION,
                "{PLANNER_STATE} was written by a newer ralph (format version {version}) and is left untouched; upgrade ralph"
            );
            states.extend(serde_json::from_slice::<PlannerState>(&bytes));
        }
        Ok(states.into_iter().next().unwrap_or_default())
    }

    pub fn save(&mut self, supervisor: &Supervisor) -> Result<()> {
        self.version = FORMAT_VERSION;
        let bytes = [serde_json::to_vec_pretty(self)?, b"\n".to_vec()].concat();
        supervisor.store.keep_copy(Path::new(PLANNER_STATE), &bytes)?;
        supervisor.store.write(&supervisor.project.root.join(PLANNER_STATE), &bytes)
    }

    pub fn phase(&self, phase: Phase) -> &PhaseRecord {
        match phase {
            Phase::Requirements => &self.phases.requirements,
            Phase::Plan => &self.phases.plan,
            Phase::Build | Phase::Task => &self.phases.build,
        }
    }

    pub fn phase_mut(&mut self, phase: Phase) -> &mut PhaseRecord {
        match phase {
            Phase::Requirements => &mut self.phases.requirements,
            Phase::Plan => &mut self.phases.plan,
            Phase::Build | Phase::Task => &mut self.phases.build,
        }
    }

    /// Brings the phase's record up to its run, whose ledger began with the spend of all before it.
    pub fn note(&mut self, phase: Phase, run: &Run) {
        let Ledger { status, iteration, spend, elapsed, .. } = &run.ledger;
        let added = spend.total() - self.spend.total();
        if spend.total() >= self.spend.total() {
            (self.spend, self.cumulative_cost) = (spend.clone(), Dollars(spend.total()));
        }
        self.elapsed = self.elapsed.max(*elapsed);
        let record = self.phase_mut(phase);
        (record.status, record.iterations, record.run) = (Some(*status), *iteration, Some(run.id.clone()));
        record.cost.0 += added;
    }

    /// What the next phase starts with.
    pub fn ledger(&self) -> Ledger {
        Ledger { spend: self.spend.clone(), elapsed: self.elapsed, ..Ledger::default() }
    }
}

impl PhaseRecord {
    pub fn is_unfinished(&self) -> bool {
        self.status.is_some_and(|status| status != Status::Complete)
    }
}
