//! Tells the agent's own sentences from those that it repeats from ralph's prompt.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::prose::{self, Sentence};

/// Fewer words in common than this are a coincidence.
const RUN: usize = 5;

/// The last text that ralph sent the agent.
pub struct SentPrompt<'a> {
    text: &'a str,
    /// Every run of `RUN` words in the text. The set is built on first use, as most messages hold no signal.
    runs: OnceCell<HashSet<String>>,
}

impl<'a> SentPrompt<'a> {
    pub fn new(text: &'a str) -> Self {
        SentPrompt { text, runs: OnceCell::new() }
    }

    /// A sentence that is short, or `is_bare` of all but a signal, is an echo only with the
    /// neighbours it has in the prompt: the prompt spells out what the agent is to say.
    pub fn is_echoed(&self, sentences: &[Sentence], index: usize, is_bare: bool) -> bool {
        let (earlier, rest) = sentences.split_at(index);
        let Some((sentence, later)) = rest.split_first() else { return false };
        let own: Vec<&str> = sentence.words().collect();
        if own.len() >= RUN && !is_bare {
            return self.holds(&own);
        }
        let mut before: Vec<&str> =
            earlier.iter().rev().take(RUN).flat_map(|s| s.words().rev()).take(RUN).collect();
        before.reverse();
        let after: Vec<&str> = later.iter().take(RUN).flat_map(Sentence::words).take(RUN).collect();
        !before.is_empty() && self.holds(&[before, own.clone()].concat())
            || !after.is_empty() && self.holds(&[own, after].concat())
    }

    /// Whether each run of `words` occurs in the prompt.
    fn holds(&self, words: &[&str]) -> bool {
        let runs = self.runs.get_or_init(|| {
            let sentences = prose::sentences(self.text);
            let words: Vec<&str> = sentences.iter().flat_map(Sentence::words).collect();
            words.windows(RUN).map(|run| run.join(" ")).collect()
        });
        words.len() >= RUN && words.windows(RUN).all(|run| runs.contains(&run.join(" ")))
    }
}
