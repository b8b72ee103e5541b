//! What the user may ask of a run from any terminal.

use anyhow::{Context, Result, ensure};

use super::{StoredDecision, Supervisor};
use crate::engine::event::Event;
use crate::engine::run::Run;
use crate::engine::status::Status;
use crate::engine::turn::Trigger;
use crate::engine::verdict::Verdict;
use crate::store::State;
use crate::{messages, text};

const NOTE_CHARS: usize = 4_000;

impl Supervisor {
    /// Ends the latest run for the user, and says what came of it.
    pub fn cancel(&self) -> Result<Vec<String>> {
        let cancel =
            |state: State| self.rule_on(&state.run.id, Trigger::Cancel("the user asked for it".into()));
        Ok(match self.store.latest()?.map(cancel).transpose()?.flatten() {
            Some(StoredDecision { verdict: Verdict::EndNow, run, .. }) => messages::user::ending(&run),
            Some(StoredDecision { run, .. }) => {
                vec![format!("Nothing to cancel: the last run has ended ({}).", run.ledger.status)]
            }
            None => vec!["Nothing to cancel: no run has been started here.".into()],
        })
    }

    /// Adds a note to the agent's next prompt, also one that comes after a resume.
    pub fn note(&self, words: &str) -> Result<Run> {
        ensure!(!words.trim().is_empty(), "the note is empty");
        ensure!(
            words.chars().count() <= NOTE_CHARS,
            "a note has at most {NOTE_CHARS} characters; put more in a file and name it"
        );
        self.ask(|run| {
            run.notes.push(words.trim().to_owned());
            Event::Steered { text: text::one_line(words, 500) }
        })
    }

    /// Asks for a pause after this iteration, or takes that back.
    pub fn request_pause(&self, wanted: bool) -> Result<Run> {
        self.ask(|run| {
            run.pause_requested = wanted;
            Event::info(if wanted { "Pausing after this iteration" } else { "No longer pausing" })
        })
    }

    fn ask(&self, change: impl FnOnce(&mut Run) -> Event) -> Result<Run> {
        let none = "no run is active or can be resumed here; see `ralph status`";
        let latest =
            self.store.latest()?.filter(|state| state.run.ledger.status != Status::Complete).context(none)?;
        let changed = self.update(&latest.run.id, |state, events| {
            events.push(change(&mut state.run));
            state.run.clone()
        });
        changed?.context(none)
    }
}
