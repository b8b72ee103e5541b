//! Decides whether the agent says that it is stuck.

use std::ops::Range;

use super::FinalMessage;
use super::labels::{says_none, value_or_next, words_about};
use super::lexicon::{
    ACTING, AFTER_BLOCKER, ANCHOR, ARTICLE, AUTHORING, BEFORE_BLOCKER, CAUSE, FOREIGN, FUTURE, HALTING,
    HEDGE, MUST, NO_WAY_PAST, NOT_THE_AGENT, ONLY_IF, PAST, POSSIBLY, REPORT, RESOLVED, SPEAKER, STILL,
    SUPPOSING,
};
use super::phrase::Phrase;
use super::prose::{BlockKind, CONDITION, Context, NEGATION, ProseToken, Quoting, Sentence, first_clause};

/// The agent's words about a blocker that it tells of in prose.
pub fn reported(message: &FinalMessage, signals: &[Phrase]) -> Option<String> {
    let index = (0..message.sentences.len()).find(|&index| {
        signals.iter().any(|signal| is_asserted(message, index, signal)) && !message.is_echo(index, signals)
    })?;
    Some(words_about(message, index))
}

fn is_asserted(message: &FinalMessage, index: usize, signal: &Phrase) -> bool {
    let sentence = &message.sentences[index];
    (signal.is_the_line(&message.sentences[index..]) || signal.is_the_symbol_opening(sentence))
        && sentence.is_spoken()
        && !is_only_shown(message, sentence)
        || signal
            .stem_mentions(&sentence.tokens)
            .iter()
            .any(|mention| is_blocker(message, index, signal, mention))
}

fn is_blocker(message: &FinalMessage, index: usize, signal: &Phrase, mention: &Range<usize>) -> bool {
    let sentence = &message.sentences[index];
    let context = Context::of(&sentence.tokens, mention);
    let quoting = sentence.tokens[mention.start].quoting;
    let is_marker = signal.is_token() && context.is_alone() && !sentence.block_kind.is_listed();
    let is_said = (quoting == Quoting::Own || quoting == Quoting::Code && signal.is_token())
        && (sentence.is_spoken()
            || is_marker && sentence.block_kind == BlockKind::Code && message.is_closing_block(index))
        && !(sentence.is_question() && context.next_clause().is_empty())
        && sentence.block_kind != BlockKind::OpenItem;
    is_said
        && !is_negated(message, index, &context)
        && !is_hypothetical(&context)
        && !is_over(&context)
        && !is_only_shown(message, sentence)
        && (is_marker
            || is_the_agents_own(message, signal, &context) && !goes_on_anyway(message, index, &context))
}

/// Where the words on one side are unfamiliar, it takes an "I" or a call for help to settle it.
fn is_the_agents_own(message: &FinalMessage, signal: &Phrase, context: &Context) -> bool {
    let Context { after, later, .. } = *context;
    let before =
        NO_WAY_PAST.found(context.before).last().map_or(context.before, |found| &context.before[found.end..]);
    let ends_a_list =
        before.is_empty() && after.is_empty() && context.earlier.last().is_some_and(|word| word.is("and"));
    if AUTHORING.within(if ends_a_list { context.earlier } else { before }) || NOT_THE_AGENT.ends(before) {
        return false;
    }
    if [before, context.mention, after].into_iter().any(is_foreign) {
        return true;
    }
    let from_speaker = SPEAKER.found(before).last().map(|found| &before[found.end..]);
    let near = &before[before.len().saturating_sub(5)..];
    let is_anchored = ANCHOR.found(near).any(|found| is_familiar(&near[found.start..]));
    let is_label = after.is_empty() && before.len() == 1 && later.first().is_some_and(|mark| mark.is(":"));
    let own_subject = is_familiar(from_speaker.unwrap_or(before)) || is_anchored || is_label;
    let is_own_token = signal.is_token() && context.mention.iter().all(|token| token.quoting == Quoting::Own);
    let own_sense = after.is_empty() || AFTER_BLOCKER.opens(after) || is_own_token && before.is_empty();
    let calls_for_help = || message.remaining_work().needing_help.is_some();
    own_sense && (own_subject || calls_for_help())
        || own_subject && from_speaker.is_some() && calls_for_help()
}

/// Whether the words are of a language that the lists do not cover, so that no rule can rule them out.
fn is_foreign(words: &[ProseToken]) -> bool {
    FOREIGN.within(words) || words.iter().any(|word| word.is_word() && !word.text.is_ascii())
}

/// Whether the words, adverbs aside, are all known from agents that speak of their own state.
fn is_familiar(words: &[ProseToken]) -> bool {
    words.split(|word| word.text.ends_with("ly")).all(|words| BEFORE_BLOCKER.covers(words))
}

fn goes_on_anyway(message: &FinalMessage, index: usize, context: &Context) -> bool {
    let remaining = message.remaining_work();
    // "…, so I generated one": the agent found its own way, unless it also asks for help.
    let has_acted = ACTING.found(context.later).any(|found| {
        let deed = &context.later[found.end..];
        deed.first().is_some_and(|verb| verb.text.ends_with("ed") || verb.is("wrote")) && !HALTING.opens(deed)
    });
    remaining.carrying_on >= Some(index) && remaining.carrying_on >= remaining.needing_help
        || has_acted && remaining.needing_help.is_none()
}

/// Whether the signal is denied, as in "No blockers", "Blockers: none" and "escalation is not needed".
fn is_negated(message: &FinalMessage, index: usize, context: &Context) -> bool {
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
        || [&CONDITION, &REPORT, &HEDGE, &POSSIBLY].iter().any(|phrases| phrases.within(context.before))
        || FUTURE.within(context.before) && !MUST.within(context.before) && !is_at_once
        || REPORT.within(context.earlier) && context.earlier.last().is_some_and(|mark| mark.is(":"))
        || ONLY_IF.within(context.after)
}

/// Whether the blocker is told as past or as resolved.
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
fn outcome(later: &[ProseToken]) -> &[ProseToken] {
    let opens_cause =
        |pair: &[ProseToken]| CAUSE.has(&pair[0]) || !pair[0].is_word() && ARTICLE.has(&pair[1]);
    let Some(cause) = later.windows(2).position(opens_cause) else { return later };
    let turn = later.iter().position(|word| word.is("but") || word.is("which") || word.is(")"));
    match turn {
        Some(turn) if turn < cause => later,
        Some(turn) => &later[turn..],
        None => &later[..cause],
    }
}

fn is_only_shown(message: &FinalMessage, sentence: &Sentence) -> bool {
    sentence.block_kind != BlockKind::Heading
        && message.lead_in(sentence).is_some_and(|lead_in| {
            [&CONDITION, &REPORT, &RESOLVED].iter().any(|phrases| phrases.within(lead_in.ending()))
        })
}
