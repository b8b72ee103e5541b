//! Decides whether the agent says that it is stuck.

use std::ops::Range;

use super::FinalMessage;
use super::labels::{says_none, value_or_next, words_about};
use super::lexicon::{
    ACTING, AFTER_BLOCKER, ANCHOR, ARTICLE, AUTHORING, BEFORE_BLOCKER, CAUSE, FOREIGN, FUTURE, HALTING,
    HEDGE, MUST, NO_WAY_PAST, ONLY_IF, PAST, PLEA, POSSIBLY, REPORT, RESOLVED, SPEAKER, STILL, SUPPOSING,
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

/// The agent's words if it says, with no signal, that it cannot go on by itself.
pub fn plea(message: &FinalMessage) -> Option<String> {
    let index = (0..message.sentences.len()).find(|&index| {
        let sentence = &message.sentences[index];
        sentence.is_spoken()
            && !is_only_shown(message, sentence)
            && PLEA.found(&sentence.tokens).any(|found| is_a_plea(message, index, &found))
            && !message.is_echo(index, &[])
    })?;
    Some(words_about(message, index))
}

fn is_a_plea(message: &FinalMessage, index: usize, found: &Range<usize>) -> bool {
    let context = Context::of(&message.sentences[index].tokens, found);
    // "I have to build it before I can test it" is a plan, unless the sentence turns to somebody.
    let is_meant = if context.mention[0].is("before") {
        message.remaining_work().needing_help >= Some(index)
            && context.before.iter().any(|word| word.text.starts_with("you"))
    } else {
        !is_hypothetical(&context)
    };
    is_meant
        && !NEGATION.within(context.before)
        && !is_over(&context)
        && !goes_on_anyway(message, index, &context)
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
            || is_the_agents_own(message, index, signal, &context)
                && !goes_on_anyway(message, index, &context))
}

/// Whether the agent says the word of its own work: in the first person, or with that work as the subject in a
/// message that reports on nothing else.
fn is_the_agents_own(message: &FinalMessage, index: usize, signal: &Phrase, context: &Context) -> bool {
    let before =
        NO_WAY_PAST.found(context.before).last().map_or(context.before, |found| &context.before[found.end..]);
    if AUTHORING.within(before) {
        return false;
    }
    if [before, context.mention, context.after].into_iter().any(is_foreign) {
        return true;
    }
    let is_own_token = signal.is_token() && context.mention.iter().all(|token| token.quoting == Quoting::Own);
    // In "escalation policy", the word is half of a name.
    let stands_alone =
        context.after.is_empty() || AFTER_BLOCKER.opens(context.after) || is_own_token && before.is_empty();
    let calls_for_help = message.remaining_work().needing_help.is_some();
    if let Some(speaker) = SPEAKER.found(before).last() {
        let is_familiar = is_familiar(&before[speaker.end..]);
        return is_familiar && stands_alone || (is_familiar || stands_alone) && calls_for_help;
    }
    if !stands_alone || message.is_a_report() {
        return false;
    }
    let is_set_aside = message.sentences[index].block_kind.is_listed() || is_in_brackets(context);
    // "…a blocker for renewal" holds up something other than the work.
    let is_for_another = matches!(context.after, [word, what @ ..] if word.is("for") && !is_the_work(what));
    // An option in a list may name a helper, so the call must come from outside it.
    if is_set_aside && message.remaining_work().needing_help.is_none_or(|call| call == index) {
        return false;
    }
    calls_for_help && names_no_actor(before)
        || (calls_for_help || !is_for_another) && has_the_work_as_subject(before, context)
}

/// "This is a permissions…", "Testing…" and "the next move is to…" speak of a state of things, and of nobody else.
fn names_no_actor(before: &[ProseToken]) -> bool {
    match before {
        [activity] => activity.text.ends_with("ing"),
        [.., verb, to] if verb.is("is") && to.is("to") => true,
        [first, ..] => first.is("this") || first.is("that"),
        [] => false,
    }
}

fn is_the_work(words: &[ProseToken]) -> bool {
    is_familiar(words) || words.iter().any(|word| word.is("me") || word.text.ends_with("thing"))
}

fn is_anchored(before: &[ProseToken]) -> bool {
    let near = &before[before.len().saturating_sub(5)..];
    ANCHOR.found(near).any(|found| is_familiar(&near[found.start..]))
}

/// A clause with no subject has that of the clause before it: "a client gets an error and cannot proceed".
fn has_the_work_as_subject(before: &[ProseToken], context: &Context) -> bool {
    // In a tally such as "7 PASS, 1 ESCALATE", a number is no subject either.
    if before.iter().all(ProseToken::is_number)
        && let [subject @ .., joint] = context.earlier
        && (joint.is("and") || joint.is(",") && !context.mention[0].text.ends_with("ing"))
    {
        return SPEAKER.within(subject);
    }
    let is_label = before.len() == 1
        && context.after.is_empty()
        && context.later.first().is_some_and(|mark| mark.is(":"));
    is_familiar(before) || is_label || is_anchored(before)
}

fn is_in_brackets(context: &Context) -> bool {
    context
        .earlier
        .iter()
        .rfind(|token| token.is("(") || token.is(")"))
        .is_some_and(|bracket| bracket.is("("))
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
