//! The lines `BLOCKER: reason` and `TASK BLOCKED: reason`, which prompts teach and which count whatever the
//! configured signals are.

use super::FinalMessage;
use super::lexicon::{NONE, NONE_PADDING};
use super::phrase::Phrase;
use super::prose::{BlockKind, ProseToken, Quoting, first_clause};
use crate::text;

const MAX_SHOWN: usize = 600;
const MAX_SENTENCES_SHOWN: usize = 4;

/// The `BLOCKER:` line, with what the agent says around it.
pub fn blocker(message: &FinalMessage, signals: &[Phrase]) -> Option<String> {
    let index = (0..message.sentences.len()).find(|&index| {
        let sentence = &message.sentences[index];
        // A review has lines such as "Blocker: no retries" too. The form that prompts teach is in capitals.
        sentence.starts_line
            && (sentence.text.contains("BLOCKER") || !message.is_a_report())
            && opens_with(message, index, &["blocker"])
            && !message.is_echo(index, signals)
    })?;
    Some(words_about(message, index))
}

/// The reason on a `TASK BLOCKED:` line.
pub fn task_blocker(message: &FinalMessage) -> Option<String> {
    let labels = [&["task", "blocked"][..], &["task_blocked"], &["task-blocked"]];
    let index = (0..message.sentences.len()).find(|&index| {
        labels.iter().any(|label| opens_with(message, index, label)) && !message.is_echo(index, &[])
    })?;
    let words = words_from(message, index, index);
    Some(words.split_once(':').map_or(words.as_str(), |(_, reason)| reason).trim().to_owned())
}

/// Whether the agent opens the sentence with `label`, a colon and something other than "none".
fn opens_with(message: &FinalMessage, index: usize, label: &[&str]) -> bool {
    let sentence = &message.sentences[index];
    let start = sentence.tokens.iter().take_while(|token| !token.is_word()).count();
    let Some((opening, [colon, value @ ..])) = sentence.tokens[start..].split_at_checked(label.len()) else {
        return false;
    };
    opening.iter().zip(label).all(|(token, word)| token.is(word) && token.quoting != Quoting::Quoted)
        && colon.is(":")
        && sentence.is_spoken()
        && sentence.block_kind != BlockKind::Row
        && !says_none(value_or_next(message, index, value))
}

/// What a label is followed by, on its line or else below it.
pub fn value_or_next<'a>(
    message: &'a FinalMessage,
    index: usize,
    value: &'a [ProseToken],
) -> &'a [ProseToken] {
    match message.sentences.get(index + 1) {
        Some(next) if !value.iter().any(|token| token.is_word() || token.is("-")) => &next.tokens,
        _ => value,
    }
}

/// Whether a label's value says that there is no blocker. "None so far" does; "none of the keys work" and "no
/// database access" do not.
pub fn says_none(value: &[ProseToken]) -> bool {
    match first_clause(value) {
        [] => true,
        [none, next, ..] if none.is("none") => !next.is("of"),
        [no] if no.is("no") => value.iter().filter(|token| token.is_word()).nth(1).is_none(),
        clause => NONE.opening(clause).is_some_and(|length| NONE_PADDING.covers(&clause[length..])),
    }
}

/// The sentence with its neighbours, or a label with what stands below it.
pub fn words_about(message: &FinalMessage, index: usize) -> String {
    let start = if message.sentences[index].starts_line { index } else { index - 1 };
    words_from(message, start, index)
}

fn words_from(message: &FinalMessage, start: usize, index: usize) -> String {
    let sentences = &message.sentences;
    let sentence = &sentences[index];
    let is_label = sentence.words().count() <= 2
        || sentences.get(index + 1).is_some_and(|next| next.lead_in == Some(index));
    let shown = sentences[start..]
        .iter()
        .take(MAX_SENTENCES_SHOWN)
        .take_while(|next| is_label || next.block == sentence.block);
    text::one_line(&shown.map(|shown| shown.text.as_str()).collect::<Vec<_>>().join(" "), MAX_SHOWN)
}
