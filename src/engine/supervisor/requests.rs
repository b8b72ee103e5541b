//! What the user may ask of a run from any terminal.

use anyhow::{Context, Result, ensure};

use super::pending::PendingDecision;
use super::{StoredDecision, Submission, Supervisor};
use crate::engine::event::Event;
use crate::engine::run::Run;
use crate::engine::turn::Trigger;
use crate::engine::verdict::Verdict;
use crate::{messages, text};

const NOTE_CHARS: usize = 4_000;

impl Supervisor {
    /// Ends the latest run for the user, whoever owns it, and says what came of it.
    pub fn cancel(&self) -> Result<Vec<String>> {
        let decision = match self.store.latest()? {
            Some(run) => {
                let cancel = Submission::of(Trigger::Cancel("the user asked for it".into()));
                PendingDecision::new(self, &run, cancel).finish(&|_| true)?.decided()
            }
            None => None,
        };
        Ok(match decision {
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
        self.update_latest(|run| {
            run.notes.push(words.trim().to_owned());
            Event::Steered { text: text::one_line(words, 500) }
        })
    }

    /// Asks for a pause after this iteration, or takes that back.
    pub fn request_pause(&self, wanted: bool) -> Result<Run> {
        self.update_latest(|run| {
            run.pause_requested = wanted;
            Event::info(if wanted { "Pausing after this iteration" } else { "No longer pausing" })
        })
    }

    fn update_latest(&self, change: impl FnOnce(&mut Run) -> Event) -> Result<Run> {
        let none = "no run is active or can be resumed here; see `ralph status`";
        let latest = self.store.latest()?.filter(|run| !run.ledger.status.is_final()).context(none)?;
        let changed = self.update(&latest.id, |run, events| {
            events.push(change(run));
            run.clone()
        });
        changed?.context(none)
    }
}
