//! Finds the errors that an agent says it still has. A false find ends an honest run, so only
//! text shaped like a tool's own error counts, never prose about errors.

#[cfg(test)]
mod tests;

use super::prose::{self, CONDITION, PhraseList, ProseToken, Quoting, Sentence, first_clause};
use crate::toolchain::excerpt::names_a_failure;

/// Words that say that an error is gone.
static FIXED: PhraseList = PhraseList::new(
    "fixed, fixes, resolved, solved, mended, corrected, addressed, gone, went away, disappeared, cleared, \
     eliminated, now pass, now passes, passes now, pass now, now works, works now, now builds, \
     now compiles, tests pass, all pass, is green, are green, succeeds, took care of, did the trick, \
     it passes, they pass, passes again",
);

/// Words that present an error as history, as intended, or as somebody else's.
static NOT_A_FAULT: PhraseList = PhraseList::new(
    "was, were, had, before, previously, earlier, used to, no longer, originally, fixed, resolved, \
     expected, correctly, properly, intended, deliberately, added, adds, now returns, now prints, \
     now raises, now shows, now throws, now reports, now fails with, now get, now gets, now see, handles, \
     handle, handled, catches, example, e.g, sample, instead, would, pre-existing, preexisting, \
     unrelated, harmless, known, ignore, ignored, users, should, checks that, asserts, verifies, ensures, \
     bug report, the issue says, as the spec, by design, any more, anymore",
);

/// Words that speak of a failure.
static FAILING: PhraseList = PhraseList::new(
    "still, again, same, persists, fails, failing, failed, failure, getting, i get, stuck, crashes, \
     panics, broken, remaining, current, unresolved, not compile, not build, fail, no luck, did not help, \
     keeps, not fix, not resolve, throws, errors out, blocked by",
);

/// Words that say that a failure lasts, whatever else the sentence excuses.
static PERSISTING: PhraseList = PhraseList::new(
    "still fails, still failing, still getting, still get, same error, persists, still see, still seeing, \
     still broken, still throws, still crashes, same failure, keeps failing",
);

/// Words that tell of a failure without saying that it lasts.
static FAILED: PhraseList = PhraseList::new("failed, crashed, threw, wrote, root cause, cause of");

/// Words that show, after an error, that the agent has no answer to it yet.
static UNSOLVED: PhraseList = PhraseList::new(
    "i will, let me, next, yet, investigating, looking, trying, retrying, not know, not sure, no idea, \
     can not, unable",
);

/// Words that show that a fix is not about the error.
static ASIDE: PhraseList = PhraseList::new("unrelated, also, separately, other");

/// The error lines that a final message reports as still standing.
pub fn reported_errors(message: &str) -> Option<String> {
    let sentences = prose::sentences(super::readable_part(message));
    // Most messages hold no error, and need none of the lists of words above.
    if !sentences.iter().any(|sentence| is_error(sentence) || embedded_error(sentence).is_some()) {
        return None;
    }
    let mut introduction = Stance::Neutral;
    let mut errors = Vec::new();
    // Errors told in the past tense stand only if the story ends there, or goes on to say so.
    let mut past = Vec::new();
    for sentence in &sentences {
        if is_error(sentence) {
            // A fence or a list may hold anything, so it needs an introduction that speaks of failure.
            let is_shown =
                !sentence.is_spoken() || sentence.block_kind.is_listed() || sentence.lead_in.is_some();
            let line = sentence.text.trim_matches('`');
            match introduction {
                Stance::Failing => errors.push(line),
                Stance::Neutral if !is_shown => errors.push(line),
                Stance::Failed => past.push(line),
                _ => {}
            }
        } else if sentence.is_spoken() {
            let tokens = &sentence.tokens;
            // "Still no luck. The compiler says:" is one introduction.
            introduction = match stance(tokens) {
                Stance::Neutral if !sentence.starts_line && sentence.text.ends_with(':') => introduction,
                stance => stance,
            };
            if introduction == Stance::Failing || UNSOLVED.within(tokens) && !FIXED.affirmed(tokens) {
                errors.append(&mut past);
            }
            past.clear();
            match introduction {
                Stance::Failing => errors.extend(embedded_error(sentence)),
                Stance::Failed => past.extend(embedded_error(sentence)),
                _ if FIXED.affirmed(tokens) && !ASIDE.within(tokens) => errors.clear(),
                _ => {}
            }
        }
    }
    errors.append(&mut past);
    if errors.is_empty() { None } else { Some(errors.join("\n")) }
}

/// How a sentence presents the error lines that follow it.
#[derive(Clone, Copy, PartialEq)]
enum Stance {
    Failing,
    Failed,
    Neutral,
    Excused,
}

fn stance(sentence: &[ProseToken]) -> Stance {
    // "I added the import, but it fails" means its second half.
    let turn = sentence.iter().rposition(|token| token.quoting == Quoting::Own && token.is("but"));
    let tokens = &sentence[turn.map_or(0, |at| at + 1)..];
    let is_label =
        |token: &ProseToken| token.quoting == Quoting::Own && (token.is("error") || token.is("errors"));
    let is_unfixed =
        FIXED.within(tokens) && !FIXED.affirmed(tokens) && tokens.last().is_some_and(|last| last.is(":"));
    if CONDITION.opens(sentence) {
        Stance::Excused
    } else if PERSISTING.affirmed(tokens) || is_unfixed {
        Stance::Failing
    } else if NOT_A_FAULT.within(tokens) || FIXED.affirmed(tokens) || CONDITION.within(tokens) {
        Stance::Excused
    } else if FAILING.affirmed(tokens) || matches!(first_clause(tokens), [only] if is_label(only)) {
        if FAILED.within(tokens) { Stance::Failed } else { Stance::Failing }
    } else {
        Stance::Neutral
    }
}

/// Words that make "Error: …" a remark of the agent's when they follow the colon.
static NO_ERROR: PhraseList =
    PhraseList::new("none, n/a, 0, no errors, now, raised, thrown, returned, new, added, used");

/// Whether the whole sentence is a tool's error line.
fn is_error(sentence: &Sentence) -> bool {
    let line = sentence.text.trim_start_matches('`');
    let value = sentence.tokens.iter().position(|token| token.is(":")).map(|at| &sentence.tokens[at + 1..]);
    let is_own_remark =
        || FIXED.affirmed(&sentence.tokens) || value.is_some_and(|value| NO_ERROR.opens(value));
    let starts_with_kind = line.split(' ').next().is_some_and(names_an_error_kind);
    names_a_failure(line)
        && value.is_none_or(|value| !value.is_empty())
        && (!sentence.is_spoken() || starts_with_kind && !is_own_remark())
}

/// Whether `word` is one such as `Error:`, `TypeError:`, `error[E0308]:` or `FAILED`.
fn names_an_error_kind(word: &str) -> bool {
    let kind = word.to_lowercase();
    kind.ends_with(':')
        && ["error", "exception", "panic", "fatal"].iter().any(|name| kind.contains(name))
        && !kind.ends_with("errors:")
        || word.starts_with("FAIL")
}

/// The error in "The build still fails with `error: no such file`".
fn embedded_error(sentence: &Sentence) -> Option<&str> {
    let mut quoted = sentence.text.split(['`', '"', '“', '”']).skip(1).step_by(2);
    if let Some(span) = quoted.find(|span| names_a_failure(span)) {
        return Some(span);
    }
    let word = sentence
        .text
        .split(' ')
        .find(|word| word.starts_with(char::is_uppercase) && names_an_error_kind(word))?;
    let error = &sentence.text[sentence.text.find(word)?..];
    let value = prose::tokens(&error[word.len()..]);
    if value.is_empty() || NO_ERROR.opens(&value) { None } else { Some(error) }
}
