//! Decides whether the agent says that it is stuck, and picks the words to show the user.

use std::ops::Range;

use super::Message;
use super::lexicon::{
    AFTER_BLOCKER, BEFORE_BLOCKER, FUTURE, HEDGE, NO_WAY_PAST, NONE, NONE_PADDING, PAST, REPORT, RESOLVED,
    STILL,
};
use super::phrase::Phrase;
use crate::policy::prose::{CONDITION, Context, NEGATION, Place, Sentence, Token, Voice, first_clause};
use crate::policy::text;

const MAX_SHOWN: usize = 600;
const MAX_SENTENCES_SHOWN: usize = 4;

pub fn reported(message: &Message, signals: &[Phrase]) -> Option<String> {
    let own = |index: &usize| !message.is_echo(*index);
    let spoken = || (0..message.sentences.len()).filter(|&index| message.sentences[index].is_spoken());
    let labelled = spoken().filter(|&index| is_blocker_line(message, index)).find(own);
    let asserted =
        || spoken().filter(|&index| signals.iter().any(|signal| mentions(message, index, signal))).find(own);
    Some(words_about(message, labelled.or_else(asserted)?))
}

/// The form that prompts teach. It counts whatever the configured signals are.
fn is_blocker_line(message: &Message, index: usize) -> bool {
    let sentence = &message.sentences[index];
    let start = sentence.tokens.iter().take_while(|token| !token.is_word()).count();
    match &sentence.tokens[start..] {
        [label, colon, value @ ..] if label.is("blocker") && colon.is(":") => {
            let starts_line = sentence.starts_line && sentence.place != Place::Row;
            starts_line && label.voice != Voice::Quoted && !says_none(value_or_next(message, index, value))
        }
        _ => false,
    }
}

/// What a label is followed by, on its line or else below it.
fn value_or_next<'a>(message: &'a Message, index: usize, value: &'a [Token]) -> &'a [Token] {
    match message.sentences.get(index + 1) {
        Some(next) if !value.iter().any(|token| token.is_word() || token.is("-")) => &next.tokens,
        _ => value,
    }
}

/// "None so far", but not "none of the keys work" or "no database access".
fn says_none(value: &[Token]) -> bool {
    match first_clause(value) {
        [] => true,
        [none, next, ..] if none.is("none") => !next.is("of"),
        clause => NONE.opening(clause).is_some_and(|length| NONE_PADDING.covers(&clause[length..])),
    }
}

fn mentions(message: &Message, index: usize, signal: &Phrase) -> bool {
    let sentence = &message.sentences[index];
    sentence.words().next().is_none() && sentence.text == signal.literal
        || signal
            .stem_mentions(&sentence.tokens)
            .iter()
            .any(|mention| is_blocker(message, index, signal, mention))
}

fn is_blocker(message: &Message, index: usize, signal: &Phrase, mention: &Range<usize>) -> bool {
    let sentence = &message.sentences[index];
    let context = Context::of(&sentence.tokens, mention);
    let voice = sentence.tokens[mention.start].voice;
    if !(voice == Voice::Own || voice == Voice::Code && signal.is_token())
        || sentence.is_question() && context.next_clause().is_empty()
        || sentence.place == Place::OpenItem
        || is_negated(message, index, &context)
        || is_hypothetical(&context)
        || is_over(&context)
        || message.lead_in(sentence).is_some_and(|lead_in| shows_or_supposes(sentence, lead_in))
    {
        return false;
    }
    let outlook = message.outlook();
    let goes_on = outlook.carrying_on >= Some(index) && outlook.carrying_on >= outlook.needing_help;
    let before =
        NO_WAY_PAST.found(context.before).last().map_or(context.before, |found| &context.before[found.end..]);
    let (own_subject, own_sense) =
        (BEFORE_BLOCKER.covers(before), context.after.is_empty() || AFTER_BLOCKER.opens(context.after));
    let modified = before.last().is_some_and(|word| !BEFORE_BLOCKER.has(word)) && signal.is_one_word();
    // Said of something other than the agent, it counts only beside a call for help.
    !goes_on
        && (own_subject && own_sense
            || (own_subject || own_sense) && !modified && outlook.needing_help.is_some())
}

fn is_negated(message: &Message, index: usize, context: &Context) -> bool {
    let is_label =
        context.after.len() <= 2 && context.later.first().is_none_or(|mark| mark.is(":") || mark.is("-"));
    let value = value_or_next(message, index, context.later);
    NEGATION.within(context.before) && !NO_WAY_PAST.within(context.before)
        || is_label
            && value.iter().any(|token| token.is_word() || token.is("-"))
            && says_none(value)
            && !first_clause(value).is_empty()
        || context.after.iter().take(2).any(|token| token.is("not")) && !RESOLVED.within(context.after)
}

fn is_hypothetical(context: &Context) -> bool {
    let must = super::lexicon::MUST.ends(context.before);
    CONDITION.within(context.earlier)
        || [&CONDITION, &REPORT, &HEDGE].iter().any(|cues| cues.within(context.before))
        || FUTURE.within(context.before) && !must
        || REPORT.within(context.earlier) && context.earlier.last().is_some_and(|mark| mark.is(":"))
        || super::lexicon::ONLY_IF.within(context.after)
}

fn is_over(context: &Context) -> bool {
    let parts = [context.before, context.after, context.later];
    if parts.iter().any(|part| STILL.within(part)) || NO_WAY_PAST.within(context.before) {
        return false;
    }
    PAST.within(context.before) || parts.iter().any(|part| RESOLVED.affirmed(part) && !CONDITION.within(part))
}

fn shows_or_supposes(sentence: &Sentence, lead_in: &Sentence) -> bool {
    let tokens = &lead_in.tokens[lead_in.tokens.len().saturating_sub(20)..];
    sentence.place != Place::Heading
        && [&CONDITION, &REPORT, &RESOLVED].iter().any(|cues| cues.within(tokens))
}

/// The paragraph around the sentence, or for a bare label what stands below it.
fn words_about(message: &Message, index: usize) -> String {
    let sentences = &message.sentences;
    let sentence = &sentences[index];
    let start = if sentence.starts_line { index } else { index - 1 };
    let is_label = sentence.words().count() <= 3 || sentence.text.ends_with(':');
    let shown = sentences[start..]
        .iter()
        .take(MAX_SENTENCES_SHOWN)
        .take_while(|next| is_label || next.block == sentence.block);
    text::one_line(&shown.map(|shown| shown.text.as_str()).collect::<Vec<_>>().join(" "), MAX_SHOWN)
}
