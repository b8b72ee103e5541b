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
    "still, again, same, persists, fails, failing, failed, failure, getting, i get, stuck, crashes, panics, \
     broken, remaining, current, unresolved, not compile, not build",
);

static PERSISTING: Cues =
    Cues::new("still fails, still failing, still getting, still get, same error, persists");

/// The error lines that a final message reports as still standing.
pub fn standing_errors(message: &str) -> Option<String> {
    let sentences = prose::sentences(message);
    let last_mended =
        sentences.iter().rposition(|s| s.is_spoken() && !is_error(s) && MENDED.affirmed(&s.tokens));
    let mut introduction: Option<Stance> = None;
    let mut errors = Vec::new();
    for (index, sentence) in sentences.iter().enumerate() {
        let error = if is_error(sentence) {
            // A bare error line stands unless its introduction explains it away.
            let stands = introduction != Some(Stance::Excused)
                && (sentence.is_spoken() || introduction != Some(Stance::Neutral));
            stands.then_some(sentence.text.as_str())
        } else if sentence.is_spoken() {
            introduction = Some(stance(&sentence.tokens));
            embedded_error(sentence).filter(|_| introduction == Some(Stance::Failing))
        } else {
            None
        };
        errors.extend(error.filter(|_| last_mended <= Some(index)));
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

static NO_ERROR: Cues = Cues::new("none, n/a, 0, no errors, fixed, resolved");

fn is_error(sentence: &Sentence) -> bool {
    let value = sentence.tokens.iter().position(|token| token.is(":")).map(|at| &sentence.tokens[at + 1..]);
    let is_empty = value.is_some_and(|value| value.is_empty() || NO_ERROR.opens(value));
    let is_mended = sentence.is_spoken() && MENDED.affirmed(&sentence.tokens);
    let line = sentence.text.trim_start_matches('`');
    let is_bare = !sentence.is_spoken()
        || line.split(' ').next().is_some_and(names_an_error_kind) && !sentence.place.is_listed();
    is_bare && names_a_failure(line) && !is_empty && !is_mended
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
        let word = sentence.text.split(' ').find(|word| names_an_error_kind(word))?;
        let error = &sentence.text[sentence.text.find(word)?..];
        (error.len() > word.len()).then_some(error)
    })
}
