//! Reads an agent's final message for a claim of completion and for a blocker.

mod blocker;
mod completion;
mod echo;
mod lexicon;
mod phrase;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;

use super::prose::{self, Place, Sentence};
use super::rules::Signals;
use echo::Prompt;
use lexicon::{CARRYING_ON, NEEDING_HELP, UP_TO_THE_USER, WORK_LEFT};
use phrase::Phrase;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    pub claims_completion: bool,
    /// The agent's own words about what stops it.
    pub blocker: Option<String>,
}

/// `prompt` is the last text that ralph sent the agent. An echo of it is no signal.
pub fn read(message: &str, signals: &Signals, prompt: &str) -> Reading {
    let lowered = message.to_lowercase();
    let phrases = |list: &[String]| -> Vec<Phrase> {
        list.iter().filter_map(|signal| Phrase::possible_in(signal, &lowered)).collect()
    };
    let (exits, blockers, closing) =
        (phrases(&signals.exit), phrases(&signals.blocker), phrases(signals.closing.as_slice()));
    if exits.is_empty() && blockers.is_empty() && closing.is_empty() && !lowered.contains("blocker") {
        return Reading::default();
    }
    let message = Message::new(message, prompt);
    Reading {
        claims_completion: exits.iter().any(|exit| completion::is_claimed(&message, exit))
            || closing.iter().any(|closing| completion::closes_with(&message, closing)),
        blocker: blocker::reported(&message, &blockers),
    }
}

struct Message<'a> {
    sentences: Vec<Sentence>,
    prompt: Prompt<'a>,
    outlook: OnceCell<Outlook>,
}

/// What the message as a whole says comes next, as the last sentence that says so.
struct Outlook {
    carrying_on: Option<usize>,
    work_left: Option<usize>,
    needing_help: Option<usize>,
}

impl<'a> Message<'a> {
    fn new(text: &str, prompt: &'a str) -> Self {
        Message { sentences: prose::sentences(text), prompt: Prompt::new(prompt), outlook: OnceCell::new() }
    }

    fn is_echo(&self, index: usize) -> bool {
        self.prompt.is_echoed(&self.sentences, index)
    }

    fn lead_in(&self, sentence: &Sentence) -> Option<&Sentence> {
        self.sentences.get(sentence.lead_in?)
    }

    fn outlook(&self) -> &Outlook {
        let last =
            |says: fn(&Sentence) -> bool| self.sentences.iter().rposition(|s| s.is_spoken() && says(s));
        self.outlook.get_or_init(|| Outlook {
            carrying_on: last(carries_on),
            work_left: last(|s| s.place == Place::OpenItem || WORK_LEFT.affirmed(&s.tokens)),
            needing_help: last(|s| NEEDING_HELP.affirmed(&s.tokens)),
        })
    }
}

/// "I'll fix that" and "Fixing that now", but not "I'll go on once you answer".
fn carries_on(sentence: &Sentence) -> bool {
    let is_under_way =
        sentence.words().next().is_some_and(|first| first.ends_with("ing") && !first.ends_with("thing"))
            && sentence.words().next_back().is_some_and(|last| ["now", "next", "first"].contains(&last));
    (is_under_way || CARRYING_ON.affirmed(&sentence.tokens)) && !UP_TO_THE_USER.within(&sentence.tokens)
}
