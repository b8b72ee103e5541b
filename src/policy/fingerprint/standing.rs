//! Finds the errors that an agent says it still has. A false find ends an honest run, so only
//! text shaped like a tool's own error counts, never prose about errors.

use crate::policy::excerpt::names_a_failure;
use crate::policy::prose::{self, CONDITION, Cues, Sentence, Token, Voice, first_clause};

static MENDED: Cues = Cues::new(
    "fixed, fixes, resolved, solved, mended, corrected, addressed, gone, went away, disappeared, cleared, \
     eliminated, now pass, now passes, passes now, pass now, now works, works now, now builds, now compiles, \
     tests pass, all pass, is green, are green, succeeds",
);

/// Presents an error as history, as intended, or as somebody else's.
static NOT_A_FAULT: Cues = Cues::new(
    "was, were, had, before, previously, earlier, used to, no longer, originally, fixed, resolved, expected, \
     correctly, properly, intended, deliberately, added, adds, now returns, now prints, now raises, now shows, \
     now throws, now reports, now fails with, now get, now gets, now see, handles, handle, handled, catches, example, \
     e.g, sample, instead, would, pre-existing, preexisting, unrelated, harmless, known, ignore, ignored, users",
);

static FAILING: Cues = Cues::new(
    "still, again, same, persists, fails, failing, failed, failure, getting, i get, stuck, crashes, \
     panics, broken, remaining, current, unresolved, not compile, not build, fail",
);

static PERSISTING: Cues =
    Cues::new("still fails, still failing, still getting, still get, same error, persists");

/// The error lines that a final message reports as still standing.
pub fn standing_errors(message: &str) -> Option<String> {
    let mut introduction = Stance::Neutral;
    let mut errors = Vec::new();
    let sentences = prose::sentences(message);
    for sentence in &sentences {
        if is_error(sentence) {
            // A fence or a list may hold anything, so it needs an introduction that speaks of failure.
            let is_shown = !sentence.is_spoken() || sentence.place.is_listed() || sentence.lead_in.is_some();
            if introduction == Stance::Failing || introduction == Stance::Neutral && !is_shown {
                errors.push(sentence.text.trim_matches('`'));
            }
        } else if sentence.is_spoken() {
            introduction = stance(&sentence.tokens);
            if introduction == Stance::Failing {
                errors.extend(embedded_error(sentence));
            } else if MENDED.affirmed(&sentence.tokens) {
                errors.clear();
            }
        }
    }
    (!errors.is_empty()).then(|| errors.join("\n"))
}

#[derive(Clone, Copy, PartialEq)]
enum Stance {
    Failing,
    Neutral,
    Excused,
}

fn stance(tokens: &[Token]) -> Stance {
    let is_label = |token: &Token| token.voice == Voice::Own && (token.is("error") || token.is("errors"));
    if PERSISTING.affirmed(tokens) && !CONDITION.opens(tokens) {
        Stance::Failing
    } else if NOT_A_FAULT.within(tokens) || MENDED.affirmed(tokens) || CONDITION.opens(tokens) {
        Stance::Excused
    } else if FAILING.affirmed(tokens) || matches!(first_clause(tokens), [only] if is_label(only)) {
        Stance::Failing
    } else {
        Stance::Neutral
    }
}

static NO_ERROR: Cues = Cues::new("none, n/a, 0, no errors, now, raised, thrown, returned, new, added, used");

/// Whether the whole sentence is a tool's error line.
fn is_error(sentence: &Sentence) -> bool {
    let line = sentence.text.trim_start_matches('`');
    let value = sentence.tokens.iter().position(|token| token.is(":")).map(|at| &sentence.tokens[at + 1..]);
    let is_own_remark =
        || MENDED.affirmed(&sentence.tokens) || value.is_some_and(|value| NO_ERROR.opens(value));
    let starts_with_kind = line.split(' ').next().is_some_and(names_an_error_kind);
    names_a_failure(line)
        && value.is_none_or(|value| !value.is_empty())
        && (!sentence.is_spoken() || starts_with_kind && !is_own_remark())
}

/// `Error:`, `TypeError:`, `error[E0308]:`, `FAILED`.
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
    quoted.find(|span| names_a_failure(span)).or_else(|| {
        let is_named = |word: &&str| word.starts_with(char::is_uppercase) && names_an_error_kind(word);
        let word = sentence.text.split(' ').find(is_named)?;
        let error = &sentence.text[sentence.text.find(word)?..];
        let value = prose::tokens(&error[word.len()..]);
        (!value.is_empty() && !NO_ERROR.opens(&value)).then_some(error)
    })
}
