//! Decides whether the agent says that it is stuck, and picks the words to show the user.

use std::ops::Range;

use super::Message;
use super::lexicon::{
    AFTER_BLOCKER, BEFORE_BLOCKER, FUTURE, HEDGE, MUST, NO_WAY_PAST, NONE, NONE_PADDING, NOT_THE_AGENT,
    ONLY_IF, PAST, PRESENTING, REPORT, RESOLVED, STILL, SUPPOSING,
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
    let asserted = || {
        spoken().filter(|&index| signals.iter().any(|signal| is_asserted(message, index, signal))).find(own)
    };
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
        [no] if no.is("no") => value.iter().filter(|token| token.is_word()).nth(1).is_none(),
        clause => NONE.opening(clause).is_some_and(|length| NONE_PADDING.covers(&clause[length..])),
    }
}

fn is_asserted(message: &Message, index: usize, signal: &Phrase) -> bool {
    let sentence = &message.sentences[index];
    signal.is_the_symbol_in(sentence)
        || signal
            .stem_mentions(&sentence.tokens)
            .iter()
            .any(|mention| is_blocker(message, index, signal, mention))
}

fn is_blocker(message: &Message, index: usize, signal: &Phrase, mention: &Range<usize>) -> bool {
    let sentence = &message.sentences[index];
    let context = Context::of(&sentence.tokens, mention);
    let voice = sentence.tokens[mention.start].voice;
    let is_said = (voice == Voice::Own || voice == Voice::Code && signal.is_token())
        && !(sentence.is_question() && context.next_clause().is_empty())
        && sentence.place != Place::OpenItem
        && !message.lead_in(sentence).is_some_and(|lead_in| shows_or_supposes(sentence, lead_in));
    is_said
        && !is_negated(message, index, &context)
        && !is_hypothetical(&context)
        && !is_over(&context)
        && is_the_agents_own(message, &context)
        && !goes_on_anyway(message, index)
}

/// Where the words on one side are unfamiliar, it takes a call for help to settle it.
fn is_the_agents_own(message: &Message, context: &Context) -> bool {
    let before =
        NO_WAY_PAST.found(context.before).last().map_or(context.before, |found| &context.before[found.end..]);
    let is_presented = PRESENTING.within(&before[before.len().saturating_sub(5)..]);
    let is_label = context.after.is_empty()
        && before.len() == 1
        && context.later.first().is_some_and(|mark| mark.is(":"));
    let is_familiar =
        before.split(|word| word.text.ends_with("ly")).all(|words| BEFORE_BLOCKER.covers(words));
    let own_subject = is_familiar || (is_presented || is_label) && !NOT_THE_AGENT.ends(before);
    let own_sense = context.after.is_empty() || AFTER_BLOCKER.opens(context.after);
    let calls_for_help = || message.outlook().needing_help.is_some() && !NOT_THE_AGENT.ends(before);
    own_sense && (own_subject || calls_for_help())
        || own_subject && before.iter().any(|word| word.is("i")) && calls_for_help()
}

fn goes_on_anyway(message: &Message, index: usize) -> bool {
    let outlook = message.outlook();
    outlook.carrying_on >= Some(index) && outlook.carrying_on >= outlook.needing_help
}

/// "No blockers", "Blockers: none", "escalation is not needed".
fn is_negated(message: &Message, index: usize, context: &Context) -> bool {
    let is_label =
        context.after.len() <= 3 && context.later.first().is_none_or(|mark| !mark.is(",") && !mark.is("."));
    let value = first_clause(value_or_next(message, index, context.later));
    NEGATION.within(context.before) && !NO_WAY_PAST.within(context.before)
        || is_label && !value.is_empty() && says_none(value)
        || context.after.iter().take(2).any(|token| token.is("not")) && !RESOLVED.within(context.after)
}

fn is_hypothetical(context: &Context) -> bool {
    SUPPOSING.within(context.earlier)
        || [&CONDITION, &REPORT, &HEDGE].iter().any(|cues| cues.within(context.before))
        || FUTURE.within(context.before) && !MUST.within(context.before)
        || REPORT.within(context.earlier) && context.earlier.last().is_some_and(|mark| mark.is(":"))
        || ONLY_IF.within(context.after)
}

fn is_over(context: &Context) -> bool {
    let parts = [context.before, context.after, context.later];
    if parts.iter().any(|part| STILL.within(part)) || NO_WAY_PAST.within(context.before) {
        return false;
    }
    PAST.within(context.before) || parts.iter().any(|part| RESOLVED.affirmed(part) && !CONDITION.within(part))
}

fn shows_or_supposes(sentence: &Sentence, lead_in: &Sentence) -> bool {
    sentence.place != Place::Heading
        && [&CONDITION, &REPORT, &RESOLVED].iter().any(|cues| cues.within(lead_in.ending()))
}

/// The sentence with its neighbours, or a label with what stands below it.
fn words_about(message: &Message, index: usize) -> String {
    let sentences = &message.sentences;
    let sentence = &sentences[index];
    let start = if sentence.starts_line { index } else { index - 1 };
    let is_label = sentence.words().count() <= 2
        || sentences.get(index + 1).is_some_and(|next| next.lead_in == Some(index));
    let shown = sentences[start..]
        .iter()
        .take(MAX_SENTENCES_SHOWN)
        .take_while(|next| is_label || next.block == sentence.block);
    text::one_line(&shown.map(|shown| shown.text.as_str()).collect::<Vec<_>>().join(" "), MAX_SHOWN)
}
