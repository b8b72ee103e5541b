//! Reads an agent's final message for a claim of completion and for a blocker.

mod blocker;
mod completion;
mod echo;
mod lexicon;
mod phrase;
pub mod prose;
pub mod remaining_work;
pub mod reported_errors;
pub mod request;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;

use self::echo::Prompt;
use self::phrase::Phrase;
use self::prose::Sentence;
use self::remaining_work::Outlook;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DetectedSignals {
    pub claims_completion: bool,
    /// The agent's own words about what stops it.
    pub blocker: Option<String>,
}

/// `prompt` is the last text that ralph sent the agent. An echo of it is no signal.
pub fn read(message: &str, signals: &Signals, prompt: &str) -> DetectedSignals {
    let lowered = message.to_lowercase();
    let phrases = |list: &[String]| -> Vec<Phrase> {
        list.iter().filter_map(|signal| Phrase::possible_in(signal, &lowered)).collect()
    };
    let (exits, blockers, closing) =
        (phrases(&signals.exit), phrases(&signals.blocker), phrases(signals.closing.as_slice()));
    if exits.is_empty() && blockers.is_empty() && closing.is_empty() && !lowered.contains("blocker") {
        return DetectedSignals::default();
    }
    let message = Message::new(message, prompt);
    DetectedSignals {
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

impl<'a> Message<'a> {
    fn new(text: &str, prompt: &'a str) -> Self {
        Message { sentences: prose::sentences(text), prompt: Prompt::new(prompt), outlook: OnceCell::new() }
    }

    fn is_echo(&self, index: usize, signals: &[Phrase]) -> bool {
        let is_bare = signals.iter().any(|signal| signal.is_all_of(&self.sentences[index]));
        self.prompt.is_echoed(&self.sentences, index, is_bare)
    }

    fn lead_in(&self, sentence: &Sentence) -> Option<&Sentence> {
        self.sentences.get(sentence.lead_in?)
    }

    /// Whether the sentence is all that the last block holds, and no comment, diff line or command.
    fn is_closing_block(&self, index: usize) -> bool {
        let (earlier, [sentence]) = self.sentences.split_at(index) else { return false };
        earlier.last().is_none_or(|other| other.block != sentence.block)
            && !sentence.text.starts_with(['#', '/', '+', '-', '$'])
    }

    fn outlook(&self) -> &Outlook {
        self.outlook.get_or_init(|| Outlook::of(&self.sentences))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Signals {
    pub exit: Vec<String>,
    pub blocker: Vec<String>,
    /// An extra exit signal that counts only as a message's last words.
    pub closing: Option<String>,
}

const DEFAULT_MARKER: &str = "RALPH_COMPLETE";

impl Signals {
    /// The exit signal that prompts teach.
    pub fn marker(&self) -> &str {
        self.exit.first().map_or(DEFAULT_MARKER, String::as_str)
    }
}

impl Default for Signals {
    fn default() -> Self {
        Signals {
            exit: [DEFAULT_MARKER, "all tasks complete", "all acceptance criteria met"]
                .map(String::from)
                .into(),
            blocker: ["escalat", "blocker", "cannot proceed", "giving up"].map(String::from).into(),
            closing: None,
        }
    }
}
