//! Reads an agent's final message for a claim of completion and for a blocker.
//!
//! Finding the words is not enough: agents quote a signal, deny it, promise it and echo it from their prompt.
//! `prose` cuts the message into sentences, `phrase` finds each mention of a signal, and `completion` and
//! `blocker` judge a mention by the words around it, with the lists in `lexicon`. Everything here is pure.

mod blocker;
mod completion;
mod echo;
mod labels;
mod lexicon;
mod phrase;
pub mod prose;
pub mod remaining_work;
pub mod reported_errors;
pub mod request;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;

use self::echo::SentPrompt;
use self::lexicon::{JUDGEMENT, PLEA_CLUES};
use self::phrase::Phrase;
use self::prose::Sentence;
use self::remaining_work::RemainingWork;

const LONGEST_MESSAGE_READ: usize = 1 << 20;

/// What the agent said of its work. A claim is only its word: the gates decide whether it is true.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DetectedSignals {
    pub claims_completion: bool,
    /// The blocker, in the agent's own words.
    pub blocker: Option<String>,
    /// The reason on a `TASK BLOCKED:` line. Beside such a line, only a `BLOCKER:` line makes a `blocker`, since
    /// any other word of being stuck is about that task.
    pub task_blocker: Option<String>,
    /// Words such as "I am stuck until…", which are a blocker only in a turn without progress.
    pub plea: Option<String>,
}

/// `prompt` is the last text that ralph sent the agent. An echo of it is no signal.
pub fn read(message: &str, signals: &Signals, prompt: &str) -> DetectedSignals {
    let message = readable_part(message);
    let lowered = message.to_lowercase();
    let exits = possible_phrases(&signals.exit, &lowered);
    let blockers = possible_phrases(&signals.blocker, &lowered);
    let closing = possible_phrases(signals.closing.as_slice(), &lowered);
    let may_plead = !signals.blocker.is_empty() && PLEA_CLUES.iter().any(|clue| lowered.contains(clue));
    // Most messages hold no signal, and are never parsed.
    if exits.is_empty()
        && blockers.is_empty()
        && closing.is_empty()
        && !may_plead
        && !lowered.contains("blocke")
    {
        return DetectedSignals::default();
    }
    let message = FinalMessage::new(message, prompt);
    let task_blocker = labels::task_blocker(&message);
    let mut blocker = labels::blocker(&message, &blockers);
    if blocker.is_none() && task_blocker.is_none() {
        blocker = blocker::reported(&message, &blockers);
    }
    DetectedSignals {
        claims_completion: exits.iter().any(|exit| {
            completion::is_claimed(&message, exit) || completion::is_in_status_block(&message, exit)
        }) || closing.iter().any(|closing| completion::closes_with(&message, closing)),
        plea: if may_plead && task_blocker.is_none() { blocker::plea(&message) } else { None },
        blocker,
        task_blocker,
    }
}

/// The answer that speaks for a turn in which another hook sent the agent back after its `earlier` ones.
///
/// What the agent says to that hook does not undo a signal, unless it gives a new one or says that work is left.
pub fn deciding_answer<'a>(earlier: &'a [String], last: &'a str, signals: &Signals, prompt: &str) -> &'a str {
    if earlier.is_empty() {
        return last;
    }
    for answer in earlier.iter().map(String::as_str).chain([last]).rev() {
        if read(answer, signals, prompt) != DetectedSignals::default() {
            return answer;
        }
        let remaining = RemainingWork::of(&prose::sentences(readable_part(answer)));
        if remaining.carrying_on.or(remaining.work_left).is_some() {
            break;
        }
    }
    last
}

/// Parsing takes many times a text's size in memory, and an agent's word on its work comes last.
fn readable_part(message: &str) -> &str {
    &message[message.ceil_char_boundary(message.len().saturating_sub(LONGEST_MESSAGE_READ))..]
}

fn possible_phrases(signals: &[String], lowered_message: &str) -> Vec<Phrase> {
    signals.iter().filter_map(|signal| Phrase::possible_in(signal, lowered_message)).collect()
}

/// The agent's last message of a turn, parsed once for all the rules that read it.
struct FinalMessage<'a> {
    sentences: Vec<Sentence>,
    prompt: SentPrompt<'a>,
    remaining_work: OnceCell<RemainingWork>,
    is_a_report: OnceCell<bool>,
}

impl<'a> FinalMessage<'a> {
    fn new(text: &str, prompt: &'a str) -> Self {
        FinalMessage {
            sentences: prose::sentences(text),
            prompt: SentPrompt::new(prompt),
            remaining_work: OnceCell::new(),
            is_a_report: OnceCell::new(),
        }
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

    /// Whether the message passes on a review, a verdict or a choice of options, and asks for no help.
    fn is_a_report(&self) -> bool {
        *self.is_a_report.get_or_init(|| {
            self.sentences.iter().any(|sentence| JUDGEMENT.within(&sentence.tokens))
                && self.remaining_work().needing_help.is_none()
        })
    }

    fn remaining_work(&self) -> &RemainingWork {
        self.remaining_work.get_or_init(|| RemainingWork::of(&self.sentences))
    }
}

/// The words that count as signals, which the user may replace. An exit signal claims completion, and a
/// blocker signal may be a stem such as "escalat".
#[derive(Clone, Debug, PartialEq)]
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

    /// Adds each `<promise>WORD</promise>` that the user's own `prompt` teaches, but for those that tell of
    /// trouble or of more to come.
    pub fn learn_promises(&mut self, prompt: &str) {
        const LONGEST_PROMISE: usize = 80;
        const MOST_PROMISES: usize = 8;
        const NO_CLAIMS: [&str; 11] = [
            "block",
            "stuck",
            "fail",
            "error",
            "abort",
            "help",
            "human",
            "decide",
            "continue",
            "next",
            "incomplete",
        ];
        let words =
            prompt.split("<promise>").skip(1).filter_map(|rest| Some(rest.split_once("</promise>")?.0));
        for word in
            words.filter(|word| word.len() <= LONGEST_PROMISE && !word.contains('\n')).take(MOST_PROMISES)
        {
            let lowered = word.to_lowercase();
            let promise = format!("<promise>{word}</promise>");
            if word.contains(char::is_alphanumeric)
                && !NO_CLAIMS.iter().any(|stem| lowered.contains(stem))
                && !self.exit.contains(&promise)
            {
                self.exit.push(promise);
            }
        }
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
