//! One phase of the planner as a run of the loop.

use anyhow::{Result, ensure};

use super::Planner;
use super::document_phase::DocumentPhase;
use crate::config::rules::Goal;
use crate::drive::looping::assignment::Assignment;
use crate::drive::looping::{DryRun, Inheritance, Loop};
use crate::engine::event::Event;
use crate::engine::run::{Phase, Run};
use crate::engine::status::Status;
use crate::engine::supervisor::{Seat, Supervisor};
use crate::engine::turn::Trigger;
use crate::plan::documents::{plan, requirements};
use crate::plan::pin::{self, Choice};
use crate::store::State;

impl Planner<'_> {
    /// Resumes the phase's run, or starts one, and returns it as it ended.
    pub(super) fn take_phase(&mut self, phase: Phase, more_follow: bool) -> Result<Run> {
        self.looping.supervisor.more_phases_follow = more_follow;
        let assignment = self.assignment(phase)?;
        let unfinished = self.unfinished_run(phase)?;
        match &unfinished {
            Some(run) => self.take_users_edits(run, &assignment)?,
            None => self.share_flags(),
        }
        let (config, ledger) = (self.looping.config()?, self.state.ledger());
        let has_pin = assignment.pinned.is_some();
        let ended = if phase == Phase::Build && self.request.interactive {
            self.build_live(&config, assignment, unfinished)
        } else {
            let (looping, mut writer) = self.writer(phase);
            match unfinished {
                Some(run) => looping.resume(&run, &mut writer),
                None => looping.start(&config, assignment, Inheritance::Spend(&ledger), &mut writer),
            }
        };
        self.note_agents_documents(phase, has_pin);
        let run = ended?;
        self.share_flags();
        self.state.note(phase, &run);
        if run.ledger.status == Status::Complete {
            self.state.phase_mut(phase).revision = None;
        }
        self.state.save(&self.looping.supervisor)?;
        Ok(run)
    }

    /// Records the documents as the agent's, so that they are not taken for the user's own.
    pub(super) fn note_agents_documents(&mut self, phase: Phase, has_pin: bool) {
        let ran_ahead = (phase == Phase::Requirements && !has_pin).then_some(Phase::Plan);
        for phase in [phase].into_iter().chain(ran_ahead) {
            self.state.phase_mut(phase).digest = self.documents.digest(phase);
        }
    }

    /// An edit that was made while the run stood still is the user's, and holds from now on.
    fn take_users_edits(&self, run: &Run, now: &Assignment) -> Result<()> {
        if now.pinned.as_ref().is_some_and(|pin| self.documents.edited_since(pin, run.updated_at)) {
            self.looping.supervisor.update(&run.id, |State { run, .. }, _| {
                (run.pins.document, run.criteria) = (now.pinned.clone(), now.criteria.clone());
                (run.rules.goal, run.instructions) = (now.goal, now.instructions.clone());
            })?;
        }
        Ok(())
    }

    pub(super) fn dry_run_phase(&mut self, phase: Phase) -> Result<DryRun> {
        self.share_flags();
        let (config, assignment) = (self.looping.config()?, self.assignment(phase)?);
        let (looping, mut writer) = self.writer(phase);
        looping.dry_run(&config, assignment, &mut writer)
    }

    /// Leaving between phases is a pause of the next one, on record like any other.
    pub(super) fn pause_before(&mut self, next: Phase) -> Result<Status> {
        let (config, assignment) = (self.looping.config()?, self.assignment(next)?);
        let trigger = if self.looping.supervisor.interrupt.is_raised() {
            self.looping.interruption()
        } else {
            Trigger::Pause(format!("the user left before the {} phase", next.name()))
        };
        let (_, run) = self.looping.begin(
            &config,
            assignment,
            Inheritance::Spend(&self.state.ledger()),
            Seat::of_loop(),
        )?;
        let ruling = self.looping.supervisor.rule_on(&run.id, trigger)?;
        // Otherwise the view would stay, and the user would have to quit twice.
        self.looping.supervisor.interrupt.raise();
        Ok(ruling.map_or(Status::Paused, |ruling| ruling.run.ledger.status))
    }

    fn writer(&mut self, phase: Phase) -> (&mut Loop, DocumentPhase<'_>) {
        let supervisor = Supervisor::new(self.looping.supervisor.project.clone());
        let (documents, state, user) = (&self.documents, &mut self.state, self.user);
        (self.looping, DocumentPhase { phase, supervisor, documents, state, user, users_changes: None })
    }

    /// Made the latest run again if others have come since.
    fn unfinished_run(&self, phase: Phase) -> Result<Option<Run>> {
        let (supervisor, record) = (&self.looping.supervisor, self.state.phase(phase));
        let mut states = supervisor.store.history()?.into_iter().enumerate();
        let found =
            states.find(|(_, state)| record.is_unfinished() && record.run.as_ref() == Some(&state.run.id));
        let Some((later_runs, mut state)) = found else { return Ok(None) };
        if later_runs > 0 {
            // Another phase may have been done again since, on the same budget.
            let shared = self.state.ledger();
            (state.run.ledger.spend, state.run.ledger.elapsed) = (shared.spend, shared.elapsed);
            supervisor.restore(&state)?;
        }
        Ok(Some(state.run))
    }

    /// A budget or an agent that was given for one phase holds for the next. A cap is each phase's own.
    fn share_flags(&mut self) {
        let given = self.looping.flags.0.iter().filter(|(name, _)| *name != "--max");
        self.state.flags.extend(given.map(|(name, value)| (name.clone(), value.clone())));
        self.looping.flags.0.extend(self.state.flags.clone());
    }

    fn assignment(&self, phase: Phase) -> Result<Assignment> {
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
        let writing = Assignment {
            documents: guarded,
            pinned,
            ..Assignment::new(phase, Goal::Documented, task, Choice::Nothing)
        };
        if phase != Phase::Build {
            return Ok(writing);
        }
        let markdown = documents.read(Phase::Plan)?.unwrap_or_default();
        let plan = pin::parse(&documents.plan, Some(&markdown));
        ensure!(
            !plan.items.is_empty(),
            "{} holds no task; run `ralph-planner --phase 2` first",
            documents.plan
        );
        let needs_no_tests =
            requirements::say_that_no_tests_apply(&documents.read(Phase::Requirements)?.unwrap_or_default());
        if needs_no_tests {
            self.looping.supervisor.show(Event::info("The requirements say that no tests apply."));
        }
        Ok(Assignment {
            goal: if needs_no_tests { Goal::Built } else { Goal::Tested },
            instructions: Some(documents.prompt(phase, &self.state, false)?),
            plan: Choice::Pinned(plan),
            criteria: plan::with_tasks(&markdown, &documents.criteria()?),
            ..writing
        })
    }
}
