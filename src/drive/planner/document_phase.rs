//! Goes with a run of the planner: asks its questions and examines its document.

use std::collections::BTreeMap;

use anyhow::Result;

use super::User;
use super::documents::Documents;
use super::state::{Answer, PlannerState};
use crate::drive::looping::assignment::{Document, PhaseHooks, UserInput};
use crate::engine::run::{Phase, Run};
use crate::engine::supervisor::Supervisor;
use crate::gates::integrity::pinned_document;
use crate::gates::result::Gate;
use crate::git::own_files::{self, OwnFiles};
use crate::git::tree::Tree;
use crate::os::process::Control;
use crate::plan::checklist::checklist;
use crate::plan::documents::plan;
use crate::plan::documents::requirements::{self, Question};
use crate::text;

pub struct DocumentPhase<'a> {
    pub phase: Phase,
    pub supervisor: Supervisor,
    pub documents: &'a Documents,
    pub state: &'a mut PlannerState,
    /// `None` when nobody is there to ask.
    pub user: Option<&'a dyn User>,
    /// What the user changed while the run stood still. `None` before the first turn.
    pub users_changes: Option<BTreeMap<String, Option<String>>>,
}

impl PhaseHooks for DocumentPhase<'_> {
    fn consult(&mut self, run: &Run) -> Result<UserInput> {
        self.state.note(self.phase, run);
        let consultation = self.ask(run);
        self.state.save(&self.supervisor)?;
        if self.phase != Phase::Build
            && (self.users_changes.is_none() || !matches!(consultation, Ok(UserInput::NotNeeded)))
        {
            let mut changes = self.changes(run)?;
            changes.retain(|file, _| !self.state.phase(self.phase).changed_files.contains(file));
            self.users_changes = Some(changes);
        }
        consultation
    }

    fn instructions(&mut self, run: &Run) -> Result<Option<String>> {
        // The last turn must finish the document, so there is no room for another answer.
        let has_turns_left = run.rules.limits.max_iterations.is_none_or(|cap| run.ledger.iteration + 1 < cap);
        let can_ask = self.user.is_some() && has_turns_left;
        (self.phase != Phase::Build)
            .then(|| self.documents.prompt(self.phase, self.state, can_ask))
            .transpose()
    }

    fn examine(&mut self, run: &Run) -> Result<Option<Document>> {
        if self.phase == Phase::Build {
            return Ok(None);
        }
        let (file, content) = (self.documents.file(self.phase), self.documents.read(self.phase));
        let mut findings = match &content {
            Ok(Some(content)) => self.shortfalls(content)?,
            Ok(None) => vec![format!("{file} does not exist yet, or is blank")],
            Err(error) => vec![format!("{error:#}")],
        };
        let mut changed = self.changes(run)?;
        changed.retain(|file, content| {
            self.users_changes.as_ref().is_none_or(|users| users.get(file) != Some(content))
        });
        let start = run.pins.snapshot.as_ref().or(run.pins.commit.as_ref());
        let source =
            start.map(|commit| format!(" (as in commit {})", text::short_commit(commit))).unwrap_or_default();
        findings.extend(changed.keys().map(|file| {
            format!("you changed {file}, and this phase leaves the project alone: put it back{source}, or remove it if it is new")
        }));

        let pinned = pinned_document::changed_document(
            &self.supervisor.project.root,
            run,
            &self.supervisor.store.log_folder(&run.id),
        );
        findings.extend(pinned.map(|finding| format!("{finding}. If you did that, put it back")));

        self.state.phase_mut(self.phase).changed_files = changed.into_keys().collect();
        self.state.save(&self.supervisor)?;
        let result = match findings.len() {
            0 => Gate::Document.pass(format!("{file} holds all that it must")),
            _ => Gate::Document.fail(format!("{file} is not finished"), findings),
        };
        let answered =
            if self.state.answers.is_empty() { String::new() } else { self.state.answers.len().to_string() };
        Ok(Some(Document {
            result,
            digest: self.documents.digest(self.phase).unwrap_or_default() + &answered,
            awaits_user: !self.unasked(run).unwrap_or_default().is_empty(),
        }))
    }
}

impl DocumentPhase<'_> {
    fn shortfalls(&self, content: &str) -> Result<Vec<String>> {
        if self.phase == Phase::Plan {
            let mut shortfalls = plan::shortfalls(content, &self.documents.criteria()?);
            let nothing_is_built = self.state.phase(Phase::Build).status.is_none();
            let ticked = checklist(content).into_iter().filter(|task| nothing_is_built && task.is_done());
            shortfalls.extend(
                ticked.map(|task| format!("nothing is built yet, so untick this task: {}", task.title)),
            );
            return Ok(shortfalls);
        }
        let mut shortfalls = requirements::shortfalls(content);
        shortfalls.extend(requirements::open_questions(content).iter().map(|question| {
            let remedy = if self.user.is_some() {
                "work the answer in"
            } else {
                "decide it yourself under Assumptions"
            };
            format!("a question is open; {remedy}, and take it out: {}", question.text)
        }));
        Ok(shortfalls)
    }

    /// The questions that the user is yet to be asked.
    fn unasked(&self, run: &Run) -> Result<Vec<Question>> {
        if self.user.is_none() || self.phase != Phase::Requirements {
            return Ok(Vec::new());
        }
        let mut questions =
            requirements::open_questions(&self.documents.read(self.phase)?.unwrap_or_default());
        if questions.is_empty() {
            questions = requirements::questions_in_reply(&run.last_words);
        }
        questions.retain(|question: &Question| {
            !self.state.answers.iter().any(|known| known.question == question.text)
        });
        Ok(questions)
    }

    fn ask(&mut self, run: &Run) -> Result<UserInput> {
        let questions = self.unasked(run)?;
        let Some(user) = self.user.filter(|_| !questions.is_empty()) else {
            return Ok(UserInput::NotNeeded);
        };
        let mut watchdog = self.supervisor.watchdog(run);
        let answers = user.answer(&questions, &mut || watchdog() != Control::Continue);
        let consultation =
            if answers.len() < questions.len() { UserInput::Left } else { UserInput::Answered };
        self.state.answers.extend(
            questions
                .into_iter()
                .zip(answers)
                .map(|(question, answer)| Answer { question: question.text, answer }),
        );
        Ok(consultation)
    }

    /// The project's files that are not as the run found them, with their content now.
    fn changes(&self, run: &Run) -> Result<BTreeMap<String, Option<String>>> {
        let project = &self.supervisor.project;
        let own = OwnFiles::of(&project.root, &run.files);
        let mut changes = Tree::read(project, &own)?.changes_since(
            project,
            &own,
            run.pins.commit.as_ref(),
            &run.pins.dirty,
        )?;
        let is_a_document = |file: &String| {
            self.documents
                .both()
                .iter()
                .any(|path| own_files::within(&project.root, path).as_ref() == Some(file))
        };
        changes.retain(|file, _| !is_a_document(file));
        Ok(changes)
    }
}
