//! The planner: the loop three times over, for the requirements, the plan and the build.

mod document_phase;
mod documents;
mod live;
mod phases;

use std::path::Path;

use anyhow::{Result, bail, ensure};

use self::documents::Documents;
pub use self::documents::PROMPTS;
use super::looping::{DryRun, Loop};
use crate::engine::contract::Contract;
use crate::engine::event::Event;
use crate::engine::run::{Phase, Run};
use crate::engine::status::Status;
use crate::git::own_files::{self, PLANNER_PLAN, PLANNER_STATE, REQUIREMENTS};
use crate::os::encoding;
use crate::plan::checklist::checklist;
use crate::plan::documents::plan;
pub use crate::plan::documents::requirements::Question;
use crate::store::planner::PlannerState;
use crate::{messages, text};

pub const ALL_PHASES: [Phase; 3] = [Phase::Requirements, Phase::Plan, Phase::Build];

pub struct PlannerRequest<'a> {
    pub goal: Option<&'a str>,
    pub phases: &'a [Phase],
    pub restart: bool,
    /// The build is a live session under the hook.
    pub interactive: bool,
}

/// The person at the terminal.
pub trait User {
    /// An answer for each question in turn; fewer if they leave, or if the run `is_over` meanwhile.
    fn answer(&self, questions: &[Question], is_over: &mut dyn FnMut() -> bool) -> Vec<String>;

    /// Shows a finished document, lets them edit it, and returns what is to follow.
    fn review(&self, file: &Path, next: Phase) -> AfterReview;
}

pub enum AfterReview {
    Continue,
    Revise(String),
    Quit,
}

pub struct Planner<'a> {
    looping: &'a mut Loop,
    request: &'a PlannerRequest<'a>,
    user: Option<&'a dyn User>,
    documents: Documents,
    state: PlannerState,
}

impl<'a> Planner<'a> {
    /// Reads where the planner stands, and refuses a request that cannot be met. Changes nothing.
    pub fn new(
        looping: &'a mut Loop,
        request: &'a PlannerRequest,
        user: Option<&'a dyn User>,
    ) -> Result<Planner<'a>> {
        let documents = Documents::of(&looping.supervisor.project.root, &looping.config()?)?;
        let state = looping.supervisor.store.planner_state()?;
        let runs = looping.supervisor.history()?;
        if let Some(active) = runs.first().filter(|run| run.ledger().is_running()) {
            bail!(messages::user::taken(active));
        }
        let mut planner = Planner { looping, request, user, documents, state };
        // A run may have gone on, or been killed, since the planner last saw it.
        for phase in ALL_PHASES {
            let record = planner.state.phase(phase);
            let run = runs.iter().find(|run| record.run.as_ref() == Some(&run.id));
            if record.status == Some(Status::Running) {
                planner.note_agents_documents(phase, run.is_some_and(|run| run.pins.document.is_some()));
            }
            if let Some(run) = run {
                planner.state.note(phase, run);
            }
        }
        planner.take_goal()?;
        planner.check_request()?;
        Ok(planner)
    }

    /// Takes each phase that is asked for and not done. Returns how the last one ended.
    pub fn work(mut self) -> Result<Status> {
        if self.request.phases.contains(&Phase::Build) {
            // Found out now, and not after the earlier phases are paid for.
            let config = self.looping.config()?;
            self.looping.check_readiness(&config, Contract::TESTED_BUILD)?;
            if self.request.interactive {
                live::claude(&config)?;
            }
        }
        self.prepare_files()?;
        for (index, phase) in self.request.phases.iter().copied().enumerate() {
            let next = self.request.phases.get(index + 1).copied();
            if self.is_done(phase)? {
                self.say_why_skipped(phase);
                continue;
            }
            loop {
                let run = self.take_phase(phase, next.is_some())?;
                if run.ledger().status != Status::Complete {
                    return Ok(run.ledger().status);
                }
                let file = self.looping.supervisor.project.root.join(self.documents.file(phase));
                match self
                    .user
                    .zip(next)
                    .map_or(AfterReview::Continue, |(user, next)| user.review(&file, next))
                {
                    AfterReview::Continue => break,
                    AfterReview::Revise(comment) => self.state.phase_mut(phase).revision = Some(comment),
                    AfterReview::Quit => return self.pause_before(next.unwrap_or(phase)),
                }
            }
        }
        Ok(Status::Complete)
    }

    /// The command and the prompt of the first phase that would run.
    pub fn dry_run(mut self) -> Result<DryRun> {
        for phase in self.request.phases {
            if !self.is_done(*phase)? {
                return self.dry_run_phase(*phase);
            }
        }
        bail!("every phase that was asked for is done; --restart starts over")
    }

    /// The build's run, if there has been one.
    pub fn build_run(looping: &Loop) -> Result<Option<Run>> {
        let id = looping.supervisor.store.planner_state()?.phase(Phase::Build).run.clone();
        Ok(looping.supervisor.history()?.into_iter().find(|run| Some(&run.id) == id.as_ref()))
    }

    fn take_goal(&mut self) -> Result<()> {
        let asked = self.request.goal;
        let known = self.state.goal.clone();
        ensure!(
            asked.is_none_or(|goal| !goal.trim().is_empty()),
            "the goal is empty; say what is to be built"
        );
        let differs = asked.zip(known.as_ref()).is_some_and(|(asked, known)| asked.trim() != known.trim());
        if self.request.restart || !self.documents.any_exists() && (differs || !self.has_unfinished_phase()) {
            self.state = PlannerState::default();
        } else if let Some(known) = known.as_ref().filter(|_| differs) {
            bail!(
                "the documents here are for another goal (\"{}\"). Leave the goal out to go on with that one, or add --restart, \
                 which keeps them as backups",
                text::one_line(known, 120)
            );
        }
        self.state.goal =
            asked.map(str::to_owned).or(known.filter(|_| self.request.restart)).or(self.state.goal.take());
        Ok(())
    }

    fn check_request(&self) -> Result<()> {
        let first = self.request.phases.first().copied();
        ensure!(
            !self.request.restart || first == Some(Phase::Requirements),
            "--restart begins with phase 1; leave --phase out"
        );
        let to_write_requirements = "ralph-planner --phase 1 \"GOAL\"";
        match first {
            Some(Phase::Requirements)
                if self.state.goal.is_none() && !self.is_done(Phase::Requirements)? =>
            {
                bail!(
                    "there is no goal; give one, as in `ralph-planner \"A tool that finds duplicate photos\"`, or use -f FILE"
                )
            }
            Some(Phase::Plan) => self.require(Phase::Requirements, to_write_requirements)?,
            Some(Phase::Build) if self.is_done(Phase::Requirements)? || self.is_done(Phase::Plan)? => {
                self.require(Phase::Plan, "ralph-planner --phase 2")?;
            }
            Some(Phase::Build) => {
                self.require(Phase::Plan, &format!("{to_write_requirements}` and `ralph-planner --phase 2"))?
            }
            _ => {}
        }
        // A mistake in a later phase's template should not cost the earlier phases first.
        self.request
            .phases
            .iter()
            .try_for_each(|phase| self.documents.prompt(*phase, &self.state, false).map(drop))
    }

    fn require(&self, phase: Phase, command: &str) -> Result<()> {
        let fault = match self.text_of(phase)? {
            _ if self.is_done(phase)? => return Ok(()),
            None => "does not exist or is blank",
            Some(text)
                if phase == Phase::Plan
                    && checklist(&text).is_empty()
                    && !self.state.phase(phase).is_unfinished() =>
            {
                "holds no task"
            }
            Some(_) => "is not finished",
        };
        bail!("{} {fault}; run `{command}` first", self.documents.file(phase))
    }

    /// A document is done if its phase passed it, or the user wrote or changed it.
    fn is_done(&self, phase: Phase) -> Result<bool> {
        let (record, Some(content)) = (self.state.phase(phase), self.text_of(phase)?) else {
            return Ok(false);
        };
        let is_the_users = record.digest != Some(text::short_hash(&content));
        let is_accepted = record.status == Some(Status::Complete) || is_the_users;
        Ok(match phase {
            Phase::Requirements => is_accepted,
            Phase::Plan => {
                // The requirements may have grown since the plan passed.
                let criteria = plan::with_tasks(&content, &self.documents.criteria()?);
                let covers = criteria.iter().all(|criterion| !criterion.tasks.is_empty());
                is_accepted && (is_the_users || covers) && !checklist(&content).is_empty()
            }
            Phase::Build | Phase::Task => {
                record.status.is_some_and(Status::is_final)
                    && checklist(&content).iter().all(|task| task.is_done())
            }
        })
    }

    /// The phase's document as it will be once `prepare_files` has run.
    fn text_of(&self, phase: Phase) -> Result<Option<String>> {
        if self.request.restart && self.state.phase(phase).status.is_none() {
            return Ok(None);
        }
        let copy = || {
            self.looping
                .supervisor
                .store
                .copy_of(Path::new(self.documents.file(phase)))
                .filter(|_| self.has_unfinished_phase())
        };
        Ok(self.documents.read(phase)?.or_else(|| copy().map(|bytes| encoding::decode(&bytes))))
    }

    fn has_unfinished_phase(&self) -> bool {
        ALL_PHASES.iter().any(|phase| self.state.phase(*phase).is_unfinished())
    }

    fn prepare_files(&mut self) -> Result<()> {
        let supervisor = &self.looping.supervisor;
        own_files::hide(&supervisor.project, &[PLANNER_STATE, REQUIREMENTS, PLANNER_PLAN].map(Path::new))?;
        if self.request.restart
            && let Some(folder) = self.documents.back_up(supervisor)?
        {
            supervisor.display_event(Event::info(format!(
                "The earlier documents are kept in {}",
                folder.display()
            )));
        }
        // A document that is gone between phases was deleted on purpose.
        let is_under_way = self.has_unfinished_phase();
        for file in self.documents.both() {
            if !is_under_way {
                supervisor.store.forget(file);
            }
            supervisor.store.backup_or_restore(file)?;
        }
        supervisor.store.save_planner_state(&self.state)
    }

    fn say_why_skipped(&self, phase: Phase) {
        let file = self.documents.file(phase);
        let name = phase.name();
        let why = match self.state.phase(phase).status {
            Some(status) if status.is_final() => {
                format!("The {name} phase is already {status}. --restart starts over.")
            }
            _ => format!("Taking {file} as you wrote it."),
        };
        self.looping.supervisor.display_event(Event::info(why));
    }
}
