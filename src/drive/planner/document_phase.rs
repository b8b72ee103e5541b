//! Goes with a run of the planner: asks its questions, and says which document it is to write.

use anyhow::Result;

use super::User;
use super::documents::Documents;
use crate::drive::looping::hooks::{PhaseHooks, UserInput};
use crate::engine::event::Event;
use crate::engine::run::{Phase, Run};
use crate::engine::supervisor::Supervisor;
use crate::engine::turn::TurnDocument;
use crate::gates::document::{DocumentKind, DocumentRules, PlannerDocument};
use crate::git::own_files::OwnFiles;
use crate::git::tree::FileHashes;
use crate::os::process::Control;
use crate::plan::documents::requirements::{self, Question};
use crate::store::planner::{AnsweredQuestion, PlannerState};

pub struct DocumentPhase<'a> {
    pub phase: Phase,
    pub supervisor: Supervisor,
    pub documents: &'a Documents,
    pub state: &'a mut PlannerState,
    /// `None` when nobody is there to ask.
    pub user: Option<&'a dyn User>,
    /// What the user changed while the run stood still. `None` before the first turn.
    pub users_changes: Option<FileHashes>,
}

impl PhaseHooks for DocumentPhase<'_> {
    fn consult(&mut self, run: &Run) -> Result<UserInput> {
        self.state.note(self.phase, run);
        let input = self.ask(run);
        self.supervisor.store.save_planner_state(self.state)?;
        if self.phase != Phase::Build
            && (self.users_changes.is_none() || !matches!(input, Ok(UserInput::NotNeeded)))
        {
            self.users_changes = None;
            let mut changes = self.stray_changes(run)?;
            changes.retain(|file, _| !self.state.phase(self.phase).changed_files.contains(file));
            self.users_changes = Some(changes);
        }
        input
    }

    fn instructions(&mut self, run: &Run) -> Result<Option<String>> {
        if self.phase == Phase::Build {
            return Ok(None);
        }
        // The last turn must finish the document, so there is no room for another answer.
        let has_turns_left =
            run.rules.limits.max_iterations.is_none_or(|cap| run.ledger().iteration + 1 < cap);
        let can_ask = self.user.is_some() && has_turns_left;
        self.documents.prompt(self.phase, self.state, can_ask).map(Some)
    }

    fn document(&mut self, run: &Run, message: &str) -> Option<TurnDocument> {
        if self.phase == Phase::Build {
            return None;
        }
        // The turn must be counted and charged even if this fails.
        if let Err(error) = self.note_agents_changes(run) {
            self.supervisor.record_events(run, vec![Event::warning(format!("{error:#}"))]);
        }
        let mut digest = self.documents.digest(self.phase).unwrap_or_default();
        if !self.state.answers.is_empty() {
            digest += &self.state.answers.len().to_string();
        }
        Some(TurnDocument {
            rules: DocumentRules::Planner(self.rules()),
            digest,
            awaits_user: !self.unasked(&Run::last_words_of(message)).unwrap_or_default().is_empty(),
        })
    }
}

impl DocumentPhase<'_> {
    fn rules(&self) -> PlannerDocument {
        let kind = match self.phase {
            Phase::Requirements => DocumentKind::Requirements { user_can_answer: self.user.is_some() },
            _ => DocumentKind::Plan { nothing_is_built: self.state.phase(Phase::Build).status.is_none() },
        };
        PlannerDocument {
            kind,
            requirements_file: self.documents.requirements.clone(),
            plan_file: self.documents.plan.clone(),
            users_changes: self.users_changes.clone().unwrap_or_default(),
        }
    }

    fn stray_changes(&self, run: &Run) -> Result<FileHashes> {
        let project = &self.supervisor.project;
        self.rules().stray_changes(project, &OwnFiles::of(&project.root, &run.files), &run.pins)
    }

    /// Remembers which files the agent changed, so that a resume does not take them for the user's.
    fn note_agents_changes(&mut self, run: &Run) -> Result<()> {
        self.state.phase_mut(self.phase).changed_files = self.stray_changes(run)?.into_keys().collect();
        self.supervisor.store.save_planner_state(self.state)
    }

    /// The questions that the user is yet to be asked.
    fn unasked(&self, last_words: &str) -> Result<Vec<Question>> {
        if self.user.is_none() || self.phase != Phase::Requirements {
            return Ok(Vec::new());
        }
        let mut questions =
            requirements::open_questions(&self.documents.read(self.phase)?.unwrap_or_default());
        if questions.is_empty() {
            questions = requirements::questions_in_reply(last_words);
        }
        questions.retain(|question: &Question| {
            !self.state.answers.iter().any(|known| known.question == question.text)
        });
        Ok(questions)
    }

    fn ask(&mut self, run: &Run) -> Result<UserInput> {
        let questions = self.unasked(&run.last_words)?;
        let (Some(user), false) = (self.user, questions.is_empty()) else {
            return Ok(UserInput::NotNeeded);
        };
        let mut watchdog = self.supervisor.watchdog(run);
        let answers = user.answer(&questions, &mut || watchdog() != Control::Continue);
        let input = if answers.len() < questions.len() { UserInput::Left } else { UserInput::Answered };
        self.state.answers.extend(
            questions
                .into_iter()
                .zip(answers)
                .map(|(question, answer)| AnsweredQuestion { question: question.text, answer }),
        );
        Ok(input)
    }
}
