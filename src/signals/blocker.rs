//! Decides whether the agent says that it is stuck, and picks the words to show the user.

use std::ops::Range;

use super::Message;
use super::lexicon::{
    ACTING, AFTER_BLOCKER, ANCHOR, ARTICLE, AUTHORING, BEFORE_BLOCKER, CAUSE, FOREIGN, FUTURE, HALTING,
    HEDGE, MUST, NO_WAY_PAST, NONE, NONE_PADDING, NOT_THE_AGENT, ONLY_IF, PAST, POSSIBLY, REPORT, RESOLVED,
    SPEAKER, STILL, SUPPOSING,
};
use super::phrase::Phrase;
use super::prose::{CONDITION, Context, NEGATION, Place, Quoting, Sentence, Token, first_clause};
use crate::text;

const MAX_SHOWN: usize = 600;
const MAX_SENTENCES_SHOWN: usize = 4;

pub fn reported(message: &Message, signals: &[Phrase]) -> Option<String> {
    let own = |index: &usize| !message.is_echo(*index, signals);
    let all = || 0..message.sentences.len();
    let labelled = all().filter(|&index| is_blocker_line(message, index)).find(own);
    let asserted =
        || all().filter(|&index| signals.iter().any(|signal| is_asserted(message, index, signal))).find(own);
    Some(words_about(message, labelled.or_else(asserted)?))
}

/// The form that prompts teach. It counts whatever the configured signals are.
fn is_blocker_line(message: &Message, index: usize) -> bool {
    let sentence = &message.sentences[index];
    let start = sentence.tokens.iter().take_while(|token| !token.is_word()).count();
    match &sentence.tokens[start..] {
        [label, colon, value @ ..] if label.is("blocker") && colon.is(":") => {
            let starts_line = sentence.starts_line && sentence.is_spoken() && sentence.place != Place::Row;
            starts_line && label.voice != Quoting::Quoted && !says_none(value_or_next(message, index, value))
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
    (signal.is_the_line(&message.sentences[index..]) || signal.is_the_symbol_opening(sentence))
        && sentence.is_spoken()
        && !is_only_shown(message, sentence)
        || signal
            .stem_mentions(&sentence.tokens)
            .iter()
            .any(|mention| is_blocker(message, index, signal, mention))
}

fn is_blocker(message: &Message, index: usize, signal: &Phrase, mention: &Range<usize>) -> bool {
    let sentence = &message.sentences[index];
    let context = Context::of(&sentence.tokens, mention);
    let voice = sentence.tokens[mention.start].voice;
    let is_marker = signal.is_token() && context.is_alone() && !sentence.place.is_listed();
    let is_said = (voice == Quoting::Own || voice == Quoting::Code && signal.is_token())
        && (sentence.is_spoken()
            || is_marker && sentence.place == Place::Code && message.is_closing_block(index))
        && !(sentence.is_question() && context.next_clause().is_empty())
        && sentence.place != Place::OpenItem;
    is_said
        && !is_negated(message, index, &context)
        && !is_hypothetical(&context)
        && !is_over(&context)
        && !is_only_shown(message, sentence)
        && (is_marker
            || is_the_agents_own(message, signal, &context) && !goes_on_anyway(message, index, &context))
}

/// Where the words on one side are unfamiliar, it takes an "I" or a call for help to settle it.
fn is_the_agents_own(message: &Message, signal: &Phrase, context: &Context) -> bool {
    let Context { after, later, .. } = *context;
    let before =
        NO_WAY_PAST.found(context.before).last().map_or(context.before, |found| &context.before[found.end..]);
    let ends_a_list =
        before.is_empty() && after.is_empty() && context.earlier.last().is_some_and(|word| word.is("and"));
    if AUTHORING.within(if ends_a_list { context.earlier } else { before }) || NOT_THE_AGENT.ends(before) {
        return false;
    }
    let is_foreign = |words: &[Token]| {
        FOREIGN.within(words) || words.iter().any(|word| word.is_word() && !word.text.is_ascii())
    };
    if [before, context.mention, after].into_iter().any(is_foreign) {
        return true;
    }
    let is_familiar = |words: &[Token]| {
        words.split(|word| word.text.ends_with("ly")).all(|words| BEFORE_BLOCKER.covers(words))
    };
    let from_speaker = SPEAKER.found(before).last().map(|found| &before[found.end..]);
    let near = &before[before.len().saturating_sub(5)..];
    let is_anchored = ANCHOR.found(near).any(|found| is_familiar(&near[found.start..]));
    let is_label = after.is_empty() && before.len() == 1 && later.first().is_some_and(|mark| mark.is(":"));
    let own_subject = is_familiar(from_speaker.unwrap_or(before)) || is_anchored || is_label;
    let is_own_token = signal.is_token() && context.mention.iter().all(|token| token.voice == Quoting::Own);
    let own_sense = after.is_empty() || AFTER_BLOCKER.opens(after) || is_own_token && before.is_empty();
    let calls_for_help = || message.outlook().needing_help.is_some();
    own_sense && (own_subject || calls_for_help())
        || own_subject && from_speaker.is_some() && calls_for_help()
}

fn goes_on_anyway(message: &Message, index: usize, context: &Context) -> bool {
    let outlook = message.outlook();
    // "…, so I generated one": the agent found its own way, unless it also asks for help.
    let has_acted = ACTING.found(context.later).any(|found| {
        let deed = &context.later[found.end..];
        deed.first().is_some_and(|verb| verb.text.ends_with("ed") || verb.is("wrote")) && !HALTING.opens(deed)
    });
    outlook.carrying_on >= Some(index) && outlook.carrying_on >= outlook.needing_help
        || has_acted && outlook.needing_help.is_none()
}

/// "No blockers", "Blockers: none", "escalation is not needed".
fn is_negated(message: &Message, index: usize, context: &Context) -> bool {
    let is_label =
        context.after.len() <= 3 && context.later.first().is_none_or(|mark| !mark.is(",") && !mark.is("."));
    // The label may have a second half: "Blockers / questions: none".
    let colon = context.later.iter().take(3).position(|mark| mark.is(":")).unwrap_or(0);
    let value = first_clause(value_or_next(message, index, &context.later[colon..]));
    NEGATION.within(context.before) && !NO_WAY_PAST.within(context.before)
        || is_label && !value.is_empty() && says_none(value)
        || context.after.iter().take(2).any(|token| token.is("not")) && !RESOLVED.within(context.after)
}

fn is_hypothetical(context: &Context) -> bool {
    let is_at_once = context.after.iter().any(|word| word.is("now"));
    SUPPOSING.within(context.earlier)
        || [&CONDITION, &REPORT, &HEDGE, &POSSIBLY].iter().any(|cues| cues.within(context.before))
        || FUTURE.within(context.before) && !MUST.within(context.before) && !is_at_once
        || REPORT.within(context.earlier) && context.earlier.last().is_some_and(|mark| mark.is(":"))
        || ONLY_IF.within(context.after)
}

fn is_over(context: &Context) -> bool {
    let parts = [context.before, context.after, outcome(context.later)];
    if STILL.within(context.later)
        || parts.iter().any(|part| STILL.within(part))
        || NO_WAY_PAST.within(context.before)
    {
        return false;
    }
    let own_clause =
        SPEAKER.found(context.before).last().map_or(context.before, |found| &context.before[found.start..]);
    PAST.within(own_clause)
        || context.mention.iter().any(|word| word.is("gave"))
            && context.after.first().is_some_and(|word| word.is("on"))
        || parts.iter().any(|part| RESOLVED.affirmed(part) && !CONDITION.within(part))
}

/// The later clauses without the one that gives the cause: in "Blocker: the key is gone", the blocker is not.
fn outcome(later: &[Token]) -> &[Token] {
    let opens_cause = |pair: &[Token]| CAUSE.has(&pair[0]) || !pair[0].is_word() && ARTICLE.has(&pair[1]);
    let Some(cause) = later.windows(2).position(opens_cause) else { return later };
    let turn = later.iter().position(|word| word.is("but") || word.is("which") || word.is(")"));
    match turn {
        Some(turn) if turn < cause => later,
        Some(turn) => &later[turn..],
        None => &later[..cause],
    }
}

fn is_only_shown(message: &Message, sentence: &Sentence) -> bool {
    sentence.place != Place::Heading
        && message.lead_in(sentence).is_some_and(|lead_in| {
            [&CONDITION, &REPORT, &RESOLVED].iter().any(|cues| cues.within(lead_in.ending()))
        })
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
