//! One phase of the planner as a run of the loop.

use anyhow::{Result, ensure};

use super::Planner;
use super::document_phase::DocumentPhase;
use crate::drive::looping::request::RunRequest;
use crate::drive::looping::{DryRun, Inheritance, Loop};
use crate::engine::contract::Contract;
use crate::engine::event::Event;
use crate::engine::owner;
use crate::engine::run::{Phase, Run};
use crate::engine::status::Status;
use crate::engine::supervisor::{Fact, SpentBefore, Submission, Supervisor};
use crate::engine::turn::Trigger;
use crate::plan::documents::{plan, requirements};
use crate::plan::pin::{self, Choice};

impl Planner<'_> {
    /// Resumes the phase's run, or starts one, and returns it as it ended.
    pub(super) fn take_phase(&mut self, phase: Phase, more_follow: bool) -> Result<Run> {
        self.looping.supervisor.more_phases_follow = more_follow;
        let request = self.run_request(phase)?;
        let unfinished =
            self.unfinished_run(phase)?.map(|run| self.take_users_edits(run, &request)).transpose()?;
        if unfinished.is_none() {
            self.share_flags();
        }
        let config = self.looping.config()?;
        let inheritance = self.inheritance();
        let has_pin = request.document.is_some();
        let ended = if phase == Phase::Build && self.request.interactive {
            self.build_live(&config, request, unfinished)
        } else {
            let (looping, mut hooks) = self.phase_hooks(phase);
            match unfinished {
                Some(run) => looping.resume(&run, &mut hooks),
                None => looping.start(&config, request, inheritance, &mut hooks),
            }
        };
        self.note_agents_documents(phase, has_pin);
        let run = ended?;
        self.share_flags();
        self.state.note(phase, &run);
        if run.ledger().status == Status::Complete {
            self.state.phase_mut(phase).revision = None;
        }
        self.looping.supervisor.store.save_planner_state(&self.state)?;
        Ok(run)
    }

    /// Records the documents as the agent's, so that they are not taken for the user's own.
    pub(super) fn note_agents_documents(&mut self, phase: Phase, has_pin: bool) {
        self.state.phase_mut(phase).digest = self.documents.digest(phase);
        if phase == Phase::Requirements && !has_pin {
            // The agent may have run ahead and written the plan too.
            self.state.phase_mut(Phase::Plan).digest = self.documents.digest(Phase::Plan);
        }
    }

    /// An edit that was made while the run stood still is the user's, and holds from now on.
    fn take_users_edits(&self, run: Run, now: &RunRequest) -> Result<Run> {
        if !now.document.as_ref().is_some_and(|pin| self.documents.edited_since(pin, run.updated_at)) {
            return Ok(run);
        }
        let edit = Fact::DocumentEdited {
            pin: now.document.clone(),
            contract: now.contract,
            job: Box::new(now.job.clone()),
        };
        Ok(self.looping.supervisor.record(&run, vec![edit])?.unwrap_or(run))
    }

    /// One budget and one clock cover all phases.
    pub(super) fn inheritance(&self) -> Inheritance<'static> {
        Inheritance {
            spent: SpentBefore { spend: self.state.spend.clone(), elapsed: self.state.elapsed },
            pins_of: None,
        }
    }

    pub(super) fn dry_run_phase(&mut self, phase: Phase) -> Result<DryRun> {
        self.share_flags();
        let config = self.looping.config()?;
        let request = self.run_request(phase)?;
        let (looping, mut hooks) = self.phase_hooks(phase);
        looping.dry_run(&config, request, &mut hooks)
    }

    /// Leaving between phases is a pause of the next one, on record like any other.
    pub(super) fn pause_before(&mut self, next: Phase) -> Result<Status> {
        let config = self.looping.config()?;
        let request = self.run_request(next)?;
        let trigger = if self.looping.supervisor.interrupt.is_raised() {
            self.looping.interruption()
        } else {
            Trigger::Pause(format!("the user left before the {} phase", next.name()))
        };
        let (_, run) = self.looping.begin(&config, request, self.inheritance(), owner::of_loop())?;
        let decision = self.looping.supervisor.submit(&run, Submission::of(trigger))?.decided();
        // Otherwise the view would stay, and the user would have to quit twice.
        self.looping.supervisor.interrupt.raise();
        Ok(decision.map_or(Status::Paused, |decision| decision.run.ledger().status))
    }

    fn phase_hooks(&mut self, phase: Phase) -> (&mut Loop, DocumentPhase<'_>) {
        let supervisor = Supervisor::new(self.looping.supervisor.project.clone());
        let documents = &self.documents;
        let state = &mut self.state;
        let user = self.user;
        (self.looping, DocumentPhase { phase, supervisor, documents, state, user, users_changes: None })
    }

    /// The run is made the latest again if others have come since.
    fn unfinished_run(&self, phase: Phase) -> Result<Option<Run>> {
        let supervisor = &self.looping.supervisor;
        let record = self.state.phase(phase);
        if !record.is_unfinished() {
            return Ok(None);
        }
        let mut runs = supervisor.store.history()?.into_iter().enumerate();
        let Some((later_runs, run)) = runs.find(|(_, run)| record.run.as_ref() == Some(&run.id)) else {
            return Ok(None);
        };
        if later_runs == 0 {
            return Ok(Some(run));
        }
        // Another phase may have been done again since, on the same budget.
        Ok(Some(supervisor.restore(&run.id, Some(self.inheritance().spent))?.unwrap_or(run)))
    }

    /// A budget or an agent that was given for one phase holds for the next. A cap is each phase's own.
    fn share_flags(&mut self) {
        let given = self.looping.flags.0.iter().filter(|(name, _)| *name != "--max");
        self.state.flags.extend(given.map(|(name, value)| (name.clone(), value.clone())));
        self.looping.flags.0.extend(self.state.flags.clone());
    }

    fn run_request(&self, phase: Phase) -> Result<RunRequest> {
        let documents = &self.documents;
        let task = self
            .state
            .goal
            .clone()
            .unwrap_or_else(|| format!("Carry out {}", documents.file(Phase::Requirements)));
        let guarded = documents.both().map(Into::into).to_vec();
        let pinned = match phase {
            Phase::Requirements if !self.is_done(Phase::Plan)? => None,
            Phase::Requirements => documents.pin(Phase::Plan)?,
            _ => documents.pin(Phase::Requirements)?,
        };
        let mut request = RunRequest::new(phase, Contract::PLANNERS_DOCUMENT, task, Choice::Nothing);
        request.job.documents = guarded;
        request.document = pinned;
        if phase != Phase::Build {
            return Ok(request);
        }
        let markdown = documents.read(Phase::Plan)?.unwrap_or_default();
        let plan = pin::parse(&documents.plan, Some(&markdown));
        let fault = if markdown.is_empty() { "does not exist or is blank" } else { "holds no task" };
        ensure!(!plan.items.is_empty(), "{} {fault}; run `ralph-planner --phase 2` first", documents.plan);
        let needs_no_tests =
            requirements::say_that_no_tests_apply(&documents.read(Phase::Requirements)?.unwrap_or_default());
        if needs_no_tests {
            self.looping.supervisor.display_event(Event::info("The requirements say that no tests apply."));
        }
        request.contract = if needs_no_tests { Contract::BUILD } else { Contract::TESTED_BUILD };
        request.plan = Choice::Pinned(plan);
        request.job.criteria = plan::with_tasks(&markdown, &documents.criteria()?);
        Ok(request.with_instructions(documents.prompt(phase, &self.state, false)?))
    }
}
