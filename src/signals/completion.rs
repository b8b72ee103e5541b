//! Decides whether a mention of an exit signal is a claim. Words around it must be known to
//! assert, so wording that these rules have never met reads as no claim.

use std::ops::Range;
use std::slice;

use super::FinalMessage;
use super::lexicon::{
    AFTER_CLAIM, ANNOUNCING, AUXILIARY, BEFORE_CLAIM, DENIAL, EXCEPTION, FUTURE, HEDGE, IMPERATIVE,
    NOTHING_MORE, PART, PAST, REASON, REPORT, RETRACTION, RUNTIME, SCOPE, STATUS_LABEL, SUMMING_UP,
    UNFINISHED, WHOLE, WORDING,
};
use super::phrase::Phrase;
use super::prose::{
    self, BlockKind, CONDITION, Context, NEGATION, ProseToken, Quoting, Sentence, first_clause,
};

pub fn is_claimed(message: &FinalMessage, signal: &Phrase) -> bool {
    message.sentences.iter().enumerate().any(|(index, sentence)| {
        let is_spelled_out =
            signal.is_the_line(&message.sentences[index..]) && !is_only_shown(message, sentence, true);
        (is_spelled_out
            || signal
                .mentions(&sentence.tokens)
                .iter()
                .any(|mention| is_claim(message, index, signal, mention)))
            && !message.is_echo(index, slice::from_ref(signal))
    })
}

/// Whether the message ends with a fenced block of `KEY: value` lines, one of which is the signal.
pub fn is_in_status_block(message: &FinalMessage, signal: &Phrase) -> bool {
    let sentences = &message.sentences;
    let Some(last) = sentences.last().filter(|last| last.block_kind == BlockKind::Code) else { return false };
    let length = sentences.iter().rev().take_while(|sentence| sentence.block == last.block).count();
    let block = &sentences[sentences.len() - length..];
    let mut lines = block.iter().filter(|sentence| sentence.starts_line);
    length > 1
        && lines.clone().any(|line| line.ends_line && signal.is_spelled(&line.text))
        && lines.all(|line| signal.is_spelled(&line.text) || is_a_status_line(&line.text))
        && !is_only_shown(message, &block[0], true)
}

/// `TESTS: passing`, or a frame such as `---STATUS---`.
fn is_a_status_line(line: &str) -> bool {
    let is_a_key = |key: &str| {
        key.starts_with(char::is_alphabetic) && key.chars().all(|c| c.is_alphanumeric() || "_- ".contains(c))
    };
    line.starts_with("---")
        || line.starts_with("===")
        || line.split_once([':', '=']).is_some_and(|(key, _)| is_a_key(key))
}

/// Whether `signal` is the message's last words, and meant.
pub fn closes_with(message: &FinalMessage, signal: &Phrase) -> bool {
    if let Some(index) = message.sentences.iter().rposition(|sentence| sentence.starts_line)
        && signal.is_the_line(&message.sentences[index..])
        && !is_only_shown(message, &message.sentences[index], true)
        && !message.is_echo(index, slice::from_ref(signal))
    {
        return true;
    }
    let Some(index) = message.sentences.iter().rposition(|sentence| sentence.words().next().is_some()) else {
        return false;
    };
    let sentence = &message.sentences[index];
    let end = sentence.tokens.iter().rposition(ProseToken::is_word).map(|at| at + 1);
    let Some(mention) = signal.mentions(&sentence.tokens).into_iter().find(|found| Some(found.end) == end)
    else {
        return false;
    };
    let context = Context::of(&sentence.tokens, &mention);
    let doubts = [&NEGATION, &HEDGE, &CONDITION, &FUTURE, &REPORT, &UNFINISHED];
    is_said(message, index, signal, &context)
        && (sentence.tokens[mention.start].quoting == Quoting::Own || context.is_alone())
        && !doubts.iter().any(|phrases| phrases.within(context.before))
        && !is_unreal(context.earlier)
        && !is_only_shown(message, sentence, true)
        && !message.is_echo(index, slice::from_ref(signal))
}

fn is_claim(message: &FinalMessage, index: usize, signal: &Phrase, mention: &Range<usize>) -> bool {
    let sentence = &message.sentences[index];
    let context = Context::of(&sentence.tokens, mention);
    let alone = context.is_alone();
    let on_own_line = alone && sentence.starts_line && sentence.ends_line && !sentence.block_kind.is_listed();
    let is_marker = on_own_line && (signal.is_token() || signal.is_one_word());
    let is_own_words = [mention.start, mention.end - 1].iter().all(|&at| match sentence.tokens[at].quoting {
        Quoting::Own => true,
        Quoting::Code => on_own_line || signal.is_token(),
        Quoting::Quoted => false,
    });
    if !is_own_words || !is_said(message, index, signal, &context) || is_taken_back(message, index, &context)
    {
        return false;
    }
    if is_only_shown(message, sentence, is_marker) {
        return false;
    }
    // A marker on its own line is deliberate: whatever else is said, the gates will judge it.
    let is_everyday_word = signal.is_one_word() && !signal.is_token();
    if is_marker && !(is_everyday_word && heads_a_list(message, index)) {
        return true;
    }
    let remaining = message.remaining_work();
    let is_meant = if signal.is_token() {
        !is_enumerated(&context)
    } else {
        is_about_the_job(message, sentence, &context)
    };
    asserts(&context)
        && is_meant
        && !(is_everyday_word && (names_a_subject(&context) || heads_a_list(message, index)))
        && remaining.carrying_on.max(remaining.work_left) < Some(index)
}

/// Whether the agent says the signal itself, rather than asking about it, quoting it or listing it as open. A
/// signal in a fence or a quote counts only if it closes the message in a block of its own.
fn is_said(message: &FinalMessage, index: usize, signal: &Phrase, context: &Context) -> bool {
    let sentence = &message.sentences[index];
    match sentence.block_kind {
        BlockKind::Columns | BlockKind::OpenItem => false,
        BlockKind::Code => context.is_alone() && message.is_closing_block(index),
        BlockKind::Quote => {
            signal.is_token()
                && context.is_alone()
                && message.is_closing_block(index)
                && sentence.lead_in.is_none()
        }
        _ => !sentence.is_question(),
    }
}

/// Whether what follows withdraws the claim: "All tasks complete: no", "… except the docs", "RALPH_COMPLETE.
/// Just kidding."
fn is_taken_back(message: &FinalMessage, index: usize, context: &Context) -> bool {
    let next = context.next_clause();
    let following = message.sentences.get(index + 1);
    let next_sentence = following.map_or(&[][..], |next| first_clause(&next.tokens));
    let next_words: Vec<ProseToken> = following
        .iter()
        .flat_map(|next| next.tokens.iter().take(8))
        .filter(|token| token.is_word())
        .cloned()
        .collect();
    let is_near = following.is_some_and(|next| next.block == message.sentences[index].block);
    let runs_on = following.is_some_and(|next| next.text.starts_with(char::is_lowercase));
    is_crossed(context.earlier)
        || is_crossed(context.later)
        || !next.is_empty() && DENIAL.covers(next)
        || CONDITION.opens(next)
        || next.first().is_some_and(|word| word.is("not") || word.is("then"))
        || falls_short(next)
        || has_exception(context.after)
        || has_exception(context.later)
        || RETRACTION.opens(next)
        // A new paragraph that opens "Not yet pushed" is about something else.
        || RETRACTION.opens(&next_words) && (is_near || !next_words[0].is("not") || next_sentence.len() == 2)
        || runs_on && CONDITION.opens(next_sentence)
}

/// A turn to the user, as in ", though you may want to …", is advice and no exception.
fn has_exception(tokens: &[ProseToken]) -> bool {
    EXCEPTION.found(tokens).any(|found| !tokens.get(found.end).is_some_and(|word| word.is("you")))
}

fn is_crossed(tokens: &[ProseToken]) -> bool {
    tokens.iter().any(|token| token.is("✗"))
}

/// Whether the clause opens with a count that is short of its total, such as "4/7" or "3 of 5".
fn falls_short(clause: &[ProseToken]) -> bool {
    let counts = match clause {
        [done, of, all, ..] if of.is("of") => Some((done.text.as_str(), all.text.as_str())),
        [fraction, ..] => fraction.text.split_once('/'),
        [] => None,
    };
    counts.is_some_and(
        |(done, all)| matches!((done.parse::<u32>(), all.parse()), (Ok(done), Ok(all)) if done < all),
    )
}

/// Whether all the words around the mention are known to leave it a plain statement.
fn asserts(context: &Context) -> bool {
    let after = context.after;
    let manner =
        if AUXILIARY.within(context.mention) { after.windows(2).position(opens_a_manner) } else { None };
    let remark = REASON.found(after).map(|why| why.start).chain(manner).min();
    let unexplained = &after[..remark.unwrap_or(after.len())];
    BEFORE_CLAIM.covers(context.before) && AFTER_CLAIM.covers(unexplained) && follows_from(context)
}

/// Whether two words start to say how the work was done: "without changes", "by adding".
fn opens_a_manner(pair: &[ProseToken]) -> bool {
    pair[0].is("without") || pair[0].is("by") && pair[1].text.ends_with("ing")
}

/// What the sentence says first must be news of finished work, or an opening such as "As of now,".
fn follows_from(context: &Context) -> bool {
    let earlier = context.earlier;
    if earlier.last().is_some_and(|mark| mark.is("(")) || is_unreal(earlier) {
        return false;
    }
    let is_done = |word: &ProseToken| word.quoting == Quoting::Own && word.text.ends_with("ed");
    match context.label() {
        // A label that ends in a verb introduces somebody's words.
        Some(label) => {
            BEFORE_CLAIM.covers(label)
                || !introduces_wording(label)
                    && !PAST.opens(label)
                    && (SUMMING_UP.affirmed(label) || label.iter().rev().skip(1).any(is_done))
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

/// Whether the words speak of a condition, a hope, a plan or what somebody else said.
fn is_unreal(tokens: &[ProseToken]) -> bool {
    // "The todo list" is a thing, and "Update:" is a label.
    let is_list = |at: usize| tokens.get(at).is_some_and(|word| word.is("list"));
    [&CONDITION, &REPORT, &HEDGE].iter().any(|phrases| phrases.within(tokens))
        || FUTURE.found(tokens).any(|found| !NOTHING_MORE.ends(&tokens[..found.start]) && !is_list(found.end))
        || IMPERATIVE.opens(tokens)
            && !matches!(tokens, [label, colon] if SUMMING_UP.has(label) && colon.is(":"))
}

/// Whether the words lead up to a quotation, as "I changed the text to:" and "The status file has this:" do.
fn introduces_wording(words: &[ProseToken]) -> bool {
    let clause = words.rsplit(|token| token.is(",") || token.is("and")).next().unwrap_or_default();
    clause.last().is_some_and(|last| prose::dangles(&last.text))
        || WORDING.found(clause).any(|found| !SUMMING_UP.ends(&clause[found.end..]))
}

/// Whether its lead-in presents `sentence` as a plan, a quotation or a sample.
fn is_only_shown(message: &FinalMessage, sentence: &Sentence, is_marker: bool) -> bool {
    let Some(lead_in) = message.lead_in(sentence) else { return false };
    let is_fenced = sentence.block_kind == BlockKind::Code;
    let end = lead_in.ending().iter().rposition(ProseToken::is_word).map_or(0, |at| at + 1);
    let Context { earlier, before, .. } = Context::of(lead_in.ending(), &(end..end));
    let is_elsewhen = is_unreal(earlier) || is_unreal(before) || PAST.within(before);
    if lead_in.block_kind == BlockKind::Heading
        || lead_in.is_title() && !is_fenced && !sentence.block_kind.is_listed()
    {
        !is_marker && (is_elsewhen || matches!(before, [title] if title.is("plan")))
    } else if ANNOUNCING.found(before).any(|found| BEFORE_CLAIM.covers(&before[..found.start])) {
        CONDITION.within(earlier) || CONDITION.within(before)
    } else {
        // A line that merely lacks its full stop does not take the marker's meaning away.
        let presents = !is_marker || is_fenced || lead_in.tokens.last().is_some_and(|last| last.is(":"));
        let sums_up = is_marker && BEFORE_CLAIM.covers(before) && !NEGATION.within(earlier)
            || SUMMING_UP.affirmed(before) && !introduces_wording(before);
        is_elsewhen || presents && !sums_up
    }
}

/// Whether the signal is one item of a list of words, as in "I searched for DONE and RALPH_COMPLETE."
fn is_enumerated(context: &Context) -> bool {
    let is_code = context.mention.iter().any(|token| token.quoting == Quoting::Code);
    context.before.is_empty()
        && match context.earlier {
            [.., item, and] if and.is("and") => item.is_word() || is_code,
            [.., comma] => comma.is(",") && is_code,
            [] => false,
        }
}

/// Whether the claim covers the whole job. "Phase 1: all tasks complete" covers a part of it, and "With two
/// workers, all tasks complete" describes the software.
fn is_about_the_job(message: &FinalMessage, sentence: &Sentence, context: &Context) -> bool {
    let heading = message.lead_in(sentence).map_or(&[][..], |lead_in| first_clause(&lead_in.tokens));
    let aside =
        if context.later.first().is_some_and(|mark| mark.is("(")) { context.next_clause() } else { &[] };
    // One task is a part of the job to "all criteria met", but not to "all tasks complete".
    let is_counted = |unit: &ProseToken| {
        context.mention.iter().any(|word| word.text.strip_suffix('s') == Some(&unit.text))
    };
    let is_a_part = [context.earlier, heading, aside].iter().any(|tokens| {
        PART.found(tokens).any(|part| !is_counted(&tokens[part.start])) && !WHOLE.within(tokens)
    });
    let opening = first_clause(context.earlier);
    let is_scoped = SCOPE.opens(opening) && !BEFORE_CLAIM.covers(opening) && !SUMMING_UP.ends(opening);
    // With no "are" or "have", the signal's last word may be a verb that tells what the software does.
    let is_behaviour = !AUXILIARY.within(context.mention)
        && context.before.is_empty()
        && (RUNTIME.within(context.earlier)
            || matches!(opening, [with, what, ..] if with.is("with") && !what.is("that") && !what.is("this")));
    !is_a_part && !is_scoped && !is_behaviour
}

/// With "done" for a signal, "Parser: done" and "fixed and done" speak of something smaller.
fn names_a_subject(context: &Context) -> bool {
    let label = first_clause(context.earlier);
    !STATUS_LABEL.covers(label) || context.later.iter().any(ProseToken::is_word) && context.later[0].is(":")
}

/// "## Done" above a list is a label.
fn heads_a_list(message: &FinalMessage, index: usize) -> bool {
    message.sentences[index].block_kind.is_listed()
        || message
            .sentences
            .get(index + 1)
            .is_some_and(|next| next.lead_in == Some(index) && next.block_kind.is_listed())
}
