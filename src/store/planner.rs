//! What the planner remembers between runs.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::{Store, read_file, wire, written_by_newer};
use crate::cost::money::Dollars;
use crate::cost::spend::Spend;
use crate::engine::run::{Phase, Run, RunId};
use crate::engine::status::Status;
use crate::git::own_files::PLANNER_STATE;

/// The goal, how far each phase has come, and what all of them have spent together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlannerState {
    pub goal: Option<String>,
    pub phases: Phases,
    pub answers: Vec<AnsweredQuestion>,
    /// The flags that hold for every phase, so that one budget covers them all.
    pub flags: BTreeMap<String, String>,
    pub spend: Spend,
    pub elapsed: Duration,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Phases {
    pub requirements: PhaseRecord,
    pub plan: PhaseRecord,
    pub build: PhaseRecord,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PhaseRecord {
    /// `None` until the phase has had a run.
    pub status: Option<Status>,
    pub iterations: u32,
    pub cost: Dollars,
    pub run: Option<RunId>,
    /// A hash of the document as the agent last left it. Any other is the user's.
    pub digest: Option<String>,
    /// The user's comment that the agent is working in.
    pub revision: Option<String>,
    /// The project's files that the agent changed and has not put back.
    pub changed_files: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AnsweredQuestion {
    pub question: String,
    pub answer: String,
}

impl Store {
    /// ralph's copy wins over the project's file.
    pub fn planner_state(&self) -> Result<PlannerState> {
        let file = Path::new(PLANNER_STATE);
        let mut found = None;
        for bytes in self.copy_of(file).into_iter().chain(read_file(&self.root.join(file))) {
            match wire::planner::decode(&bytes) {
                Ok(state) => found = found.or(state),
                Err(version) => return Err(written_by_newer(file, version)),
            }
        }
        Ok(found.unwrap_or_default())
    }

    pub fn save_planner_state(&self, state: &PlannerState) -> Result<()> {
        let bytes = wire::planner::encode(state)?;
        self.keep_copy(Path::new(PLANNER_STATE), &bytes)?;
        self.write(&self.root.join(PLANNER_STATE), &bytes)
    }
}

impl PlannerState {
    /// Brings the phase's record up to its run, whose ledger began with the spend of all before it.
    pub fn note(&mut self, phase: Phase, run: &Run) {
        let ledger = run.ledger();
        let added = ledger.spend.total() - self.spend.total();
        if ledger.spend.total() >= self.spend.total() {
            self.spend = ledger.spend.clone();
        }
        self.elapsed = self.elapsed.max(ledger.elapsed);
        let record = self.phase_mut(phase);
        record.status = Some(ledger.status);
        record.iterations = ledger.iteration;
        record.run = Some(run.id.clone());
        record.cost.0 += added;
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
}

impl PhaseRecord {
    pub fn is_unfinished(&self) -> bool {
        self.status.is_some_and(|status| !status.is_final())
    }
}
