//! Decides whether a mention of an exit signal is a claim. Words around it must be known to
//! assert, so wording that these rules have never met reads as no claim.

use std::ops::Range;

use super::Message;
use super::lexicon::{
    AFTER_CLAIM, ANNOUNCING, AUXILIARY, BEFORE_CLAIM, DENIAL, EXCEPTION, FUTURE, HEDGE, IMPERATIVE, PART,
    PAST, REASON, REPORT, RETRACTION, STATUS_LABEL, SUMMING_UP, WHOLE,
};
use super::phrase::Phrase;
use crate::policy::prose::{CONDITION, Context, NEGATION, Place, Sentence, Token, Voice, first_clause};

pub fn is_claimed(message: &Message, signal: &Phrase) -> bool {
    message.sentences.iter().enumerate().any(|(index, sentence)| {
        let mut mentions = signal.mentions(&sentence.tokens);
        mentions.extend(signal.is_the_symbol_in(sentence).then_some(0..sentence.tokens.len()));
        mentions.iter().any(|mention| is_claim(message, index, signal, mention)) && !message.is_echo(index)
    })
}

/// Whether `signal` is the message's last words, and meant.
pub fn closes_with(message: &Message, signal: &Phrase) -> bool {
    if message.sentences.last().is_some_and(|last| last.is_spoken() && signal.is_the_symbol_in(last)) {
        return true;
    }
    let Some(index) = message.sentences.iter().rposition(|sentence| sentence.words().next().is_some()) else {
        return false;
    };
    let sentence = &message.sentences[index];
    let end = sentence.tokens.iter().rposition(Token::is_word).map(|at| at + 1);
    let Some(mention) = signal.mentions(&sentence.tokens).into_iter().find(|found| Some(found.end) == end)
    else {
        return false;
    };
    let context = Context::of(&sentence.tokens, &mention);
    let doubts = [&NEGATION, &HEDGE, &CONDITION, &FUTURE, &REPORT];
    is_said(message, index, &context)
        && (sentence.tokens[mention.start].voice == Voice::Own || is_alone(&context))
        && !doubts.iter().any(|cues| cues.within(context.before))
        && !is_unreal(context.earlier)
        && !message.lead_in(sentence).is_some_and(|lead_in| only_shows(lead_in, true))
        && !message.is_echo(index)
}

fn is_claim(message: &Message, index: usize, signal: &Phrase, mention: &Range<usize>) -> bool {
    let sentence = &message.sentences[index];
    let context = Context::of(&sentence.tokens, mention);
    let alone = is_alone(&context);
    let on_own_line = alone && sentence.starts_line && sentence.ends_line && !sentence.place.is_listed();
    let is_marker = on_own_line && (signal.is_token() || signal.is_one_word());
    let own_voice = context.mention.iter().all(|token| match token.voice {
        Voice::Own => true,
        Voice::Code => on_own_line || signal.is_token(),
        Voice::Quoted => false,
    });
    if !own_voice || !is_said(message, index, &context) || is_taken_back(message, index, &context) {
        return false;
    }
    if message.lead_in(sentence).is_some_and(|lead_in| only_shows(lead_in, is_marker)) {
        return false;
    }
    // A marker on its own line is deliberate: whatever else is said, the gates will judge it.
    let is_everyday_word = signal.is_one_word() && !signal.is_token();
    if is_marker && !(is_everyday_word && heads_a_list(message, index)) {
        return true;
    }
    let outlook = message.outlook();
    asserts(&context)
        && (signal.is_token() || !is_about_a_part(message, sentence, &context))
        && !(is_everyday_word && (names_a_subject(&context) || heads_a_list(message, index)))
        && outlook.carrying_on.max(outlook.work_left) < Some(index)
}

fn is_alone(context: &Context) -> bool {
    [context.earlier, context.before, context.after, context.later]
        .iter()
        .all(|part| !part.iter().any(Token::is_word))
}

/// Not asked, quoted or still to be ticked; in code only as a closing fence with nothing else in it.
fn is_said(message: &Message, index: usize, context: &Context) -> bool {
    let sentence = &message.sentences[index];
    match sentence.place {
        Place::Quote | Place::Columns | Place::OpenItem => false,
        Place::Code => {
            let shares_fence =
                message.sentences[..index].last().is_some_and(|other| other.block == sentence.block);
            let is_bare = is_alone(context) && !sentence.text.starts_with(['#', '/', '+', '-', '$']);
            index + 1 == message.sentences.len() && !shares_fence && is_bare
        }
        _ => !sentence.is_question(),
    }
}

/// "All tasks complete: no", "… except the docs", "RALPH_COMPLETE. Just kidding."
fn is_taken_back(message: &Message, index: usize, context: &Context) -> bool {
    let next = context.next_clause();
    let next_sentence = message.sentences.get(index + 1).map_or(&[][..], |next| first_clause(&next.tokens));
    let runs_on =
        message.sentences.get(index + 1).is_some_and(|next| next.text.starts_with(char::is_lowercase));
    let is_crossed = |tokens: &[Token]| tokens.iter().any(|token| token.is("✗"));
    is_crossed(context.earlier)
        || is_crossed(context.later)
        || !next.is_empty() && DENIAL.covers(next)
        || CONDITION.opens(next)
        || EXCEPTION.within(context.later)
        || RETRACTION.opens(next)
        || RETRACTION.opens(next_sentence)
        || runs_on && CONDITION.opens(next_sentence)
}

fn asserts(context: &Context) -> bool {
    let unexplained =
        REASON.found(context.after).next().map_or(context.after, |why| &context.after[..why.start]);
    BEFORE_CLAIM.covers(context.before) && AFTER_CLAIM.covers(unexplained) && follows_from(context)
}

/// What the sentence says first must be news of finished work, or an opening such as "As of now,".
fn follows_from(context: &Context) -> bool {
    let earlier = context.earlier;
    if earlier.last().is_some_and(|mark| mark.is("(")) || is_unreal(earlier) {
        return false;
    }
    let is_done = |word: &Token| word.voice == Voice::Own && word.text.ends_with("ed");
    match context.label() {
        // A label that ends in a verb introduces somebody's words.
        Some(label) => {
            BEFORE_CLAIM.covers(label)
                || SUMMING_UP.affirmed(label)
                || label.iter().rev().skip(1).any(is_done)
        }
        None => {
            earlier
                .split(|token| !token.is_word() || token.is("and"))
                .all(|opening| BEFORE_CLAIM.covers(opening))
                || context.before.iter().any(|word| word.is("i"))
                || AUXILIARY.within(context.mention)
                || SUMMING_UP.affirmed(earlier)
                || earlier.iter().any(is_done)
        }
    }
}

fn is_unreal(tokens: &[Token]) -> bool {
    [&CONDITION, &FUTURE, &REPORT, &HEDGE].iter().any(|cues| cues.within(tokens)) || IMPERATIVE.opens(tokens)
}

/// Whether a lead-in presents what follows as a plan, a quotation or a sample.
fn only_shows(lead_in: &Sentence, is_marker: bool) -> bool {
    let end = lead_in.ending().iter().rposition(Token::is_word).map_or(0, |at| at + 1);
    let Context { earlier, before, .. } = Context::of(lead_in.ending(), &(end..end));
    let is_elsewhen = is_unreal(earlier) || is_unreal(before) || PAST.within(before);
    if lead_in.place == Place::Heading {
        !is_marker && (is_elsewhen || matches!(before, [title] if title.is("plan")))
    } else if ANNOUNCING.affirmed(before) {
        CONDITION.within(earlier) || CONDITION.within(before)
    } else {
        // A line that merely lacks its full stop does not take the marker's meaning away.
        let presents = !is_marker || lead_in.tokens.last().is_some_and(|last| last.is(":"));
        is_elsewhen || presents && !SUMMING_UP.affirmed(before)
    }
}

/// "Phase 1: all tasks complete."
fn is_about_a_part(message: &Message, sentence: &Sentence, context: &Context) -> bool {
    let heading = message.lead_in(sentence).map_or(&[][..], |lead_in| first_clause(&lead_in.tokens));
    let aside =
        if context.later.first().is_some_and(|mark| mark.is("(")) { context.next_clause() } else { &[] };
    [context.earlier, heading, aside].iter().any(|tokens| PART.within(tokens) && !WHOLE.within(tokens))
}

/// With "done" for a signal, "Parser: done" and "fixed and done" speak of something smaller.
fn names_a_subject(context: &Context) -> bool {
    let label = first_clause(context.earlier);
    !STATUS_LABEL.covers(label) || context.later.iter().any(Token::is_word) && context.later[0].is(":")
}

/// "## Done" above a list is a label.
fn heads_a_list(message: &Message, index: usize) -> bool {
    message.sentences[index].place.is_listed()
        || message
            .sentences
            .get(index + 1)
            .is_some_and(|next| next.lead_in == Some(index) && next.place.is_listed())
}
