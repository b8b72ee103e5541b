//! What a phase adds to each turn of the loop.

use std::path::PathBuf;

use anyhow::Result;

use crate::engine::run::Run;
use crate::engine::turn::TurnDocument;
use crate::gates::document::DocumentRules;
use crate::plan::pin;

/// Takes part in each turn of a run that writes a document or talks to the user.
pub trait PhaseHooks {
    /// Before each turn, the chance to ask the user something.
    fn consult(&mut self, _run: &Run) -> Result<UserInput> {
        Ok(UserInput::NotNeeded)
    }

    /// The turn's instructions, where they differ from the pinned ones. `None` keeps those.
    fn instructions(&mut self, _run: &Run) -> Result<Option<String>> {
        Ok(None)
    }

    /// After a turn that ended with `message`, the document that the run is to write.
    fn document(&mut self, run: &Run, message: &str) -> Option<TurnDocument>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum UserInput {
    NotNeeded,
    Answered,
    /// The user left without answering.
    Left,
}

/// Names the plan of `ralph plan`, and has nothing to say about other runs.
pub struct PlanFile {
    pub root: PathBuf,
    pub file: String,
}

impl PhaseHooks for PlanFile {
    fn document(&mut self, run: &Run, _message: &str) -> Option<TurnDocument> {
        if !run.contract.checks_document() {
            return None;
        }
        Some(TurnDocument {
            rules: DocumentRules::Checklist { file: self.file.clone() },
            digest: pin::read_or_absent(&self.root, &self.file).digest.unwrap_or_default(),
            awaits_user: false,
        })
    }
}
