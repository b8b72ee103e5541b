//! Finds a configured signal among tokens, in any ordinary inflection.

use std::ops::Range;

use super::lexicon::{ENDINGS, FILLER, JOB, SAME_WORDS};
use super::prose::{self, Context, ProseToken, Sentence};

/// The most filler words between two of a signal's.
const WIDEST_GAP: usize = 9;

/// One configured signal, cut into words so that it is found in the forms that agents write: "all of the
/// tasks are now completed" mentions "all tasks complete".
pub struct Phrase {
    /// The signal as it was configured.
    literal: String,
    words: Vec<String>,
    /// The signal's own punctuation, which may stand between its words.
    marks: Vec<ProseToken>,
    /// How the signal reads on a line of its own. This is empty unless it has markup or punctuation.
    line: Vec<Sentence>,
}

impl Phrase {
    /// `None` if `message`, in lower case, cannot hold the signal. One with markup of its own,
    /// such as `[DONE]`, has to be there with that markup.
    pub fn possible_in(signal: &str, message: &str) -> Option<Phrase> {
        let literal = signal.trim();
        let (words, marks): (Vec<_>, Vec<_>) =
            prose::tokens(literal).into_iter().partition(ProseToken::is_word);
        let words: Vec<String> = words.into_iter().map(|token| token.text).collect();
        let is_possible = match words.iter().max_by_key(|word| word.len()) {
            Some(longest) if !has_marks_beyond(literal, " _-'’.,!:") => may_hold(message, longest),
            _ => {
                !literal.is_empty()
                    && without_spaces(message).contains(&without_spaces(&literal.to_lowercase()))
            }
        };
        if !is_possible {
            return None;
        }
        let line = if has_marks_beyond(literal, " _") { prose::sentences(literal) } else { Vec::new() };
        Some(Phrase { literal: literal.to_owned(), words, marks, line })
    }

    /// Whether `sentences` open with a line that is the signal, mark for mark. No rule of grammar
    /// applies to it then: a user's `done?` asks nothing, and `>>> DONE` quotes nobody.
    pub fn is_the_line(&self, sentences: &[Sentence]) -> bool {
        let Some(found) = sentences.get(..self.line.len()) else { return false };
        let is_same = |(own, found): (&Sentence, &Sentence)| {
            own.block_kind == found.block_kind && own.text.to_lowercase() == found.text.to_lowercase()
        };
        found.first().is_some_and(|first| first.starts_line)
            && found.last().is_some_and(|last| last.ends_line)
            && self.line.iter().zip(found).all(is_same)
    }

    /// Whether `text` is the signal, letter case and spacing aside.
    pub fn is_spelled(&self, text: &str) -> bool {
        without_spaces(text).to_lowercase() == without_spaces(&self.literal).to_lowercase()
    }

    /// Whether the signal has no words, like an emoji, and opens `sentence`.
    pub fn is_the_symbol_opening(&self, sentence: &Sentence) -> bool {
        self.words.is_empty() && sentence.text.starts_with(&self.literal)
    }

    /// Whether `sentence` has no word but the signal's.
    pub fn is_all_of(&self, sentence: &Sentence) -> bool {
        let tokens = &sentence.tokens;
        self.stem_mentions(tokens).first().is_some_and(|mention| Context::of(tokens, mention).is_alone())
    }

    pub fn is_one_word(&self) -> bool {
        self.words.len() == 1
    }

    /// Whether nobody would write this in passing, like `RALPH_COMPLETE` and unlike "done".
    pub fn is_token(&self) -> bool {
        self.literal.contains(['_', '<', '['])
    }

    /// Where `tokens` mention this as an exit signal.
    /// "Completed all tasks" mentions "all tasks complete".
    pub fn mentions(&self, tokens: &[ProseToken]) -> Vec<Range<usize>> {
        let mut found =
            self.find(tokens, |word, token| token.is(word) || !self.is_one_word() && inflects(word, token));
        // "All" may follow its noun: "The tasks are all complete."
        if let [all, noun, rest @ ..] = self.words.as_slice()
            && all == "all"
        {
            let floated = [&[noun.clone(), all.clone()], rest].concat();
            let nouns = (1..tokens.len()).filter(|&at| tokens[at - 1].is("the") && tokens[at].is(noun));
            found.extend(nouns.filter_map(|at| Some(at..self.follow(&floated, tokens, at, &inflects)?)));
        }
        if let [subject @ .., verb] = self.words.as_slice()
            && subject.len() > 1
        {
            let is_past =
                |token: &ProseToken| token.text.ends_with("ed") || token.is("met") || token.is("meets");
            let verbs =
                tokens.iter().enumerate().filter(|(_, token)| is_past(token) && inflects(verb, token));
            found.extend(
                verbs.filter_map(|(at, _)| Some(at..self.follow(subject, tokens, at + 1, &inflects)?)),
            );
        }
        found
    }

    /// Where `tokens` mention this as a blocker signal, whose words may be stems.
    pub fn stem_mentions(&self, tokens: &[ProseToken]) -> Vec<Range<usize>> {
        self.find(tokens, |word, token| inflects(word, token) || extends(word, token))
    }

    fn find(&self, tokens: &[ProseToken], fits: impl Fn(&str, &ProseToken) -> bool) -> Vec<Range<usize>> {
        let Some((first, rest)) = self.words.split_first() else { return Vec::new() };
        let starts = (0..tokens.len()).filter_map(|at| match &tokens[at..] {
            [unable, to, ..] if first == "can" && unable.is("unable") && to.is("to") => {
                Some((at, at + 2, rest.strip_prefix(&["not".to_owned()])?))
            }
            [token, ..] if fits(first, token) => Some((at, at + 1, rest)),
            _ => None,
        });
        starts
            .filter_map(|(start, next, rest)| Some(start..self.follow(rest, tokens, next, &fits)?))
            .collect()
    }

    /// Where `words` end if they come in order from `at`, with only filler between them.
    fn follow(
        &self,
        words: &[String],
        tokens: &[ProseToken],
        mut at: usize,
        fits: &impl Fn(&str, &ProseToken) -> bool,
    ) -> Option<usize> {
        for word in words {
            let limit = at + WIDEST_GAP;
            loop {
                if at > limit {
                    return None;
                }
                if fits(word, tokens.get(at)?) {
                    break;
                }
                // "The export feature" and "PLAN.md" name the job.
                let names_the_job = tokens[at].text.ends_with(".md")
                    || tokens[at].is_word() && JOB.opens(&tokens[at + 1..]) && tokens[at - 1].is("the");
                at += match FILLER.opening(&tokens[at..]).or(JOB.opening(&tokens[at..])) {
                    Some(length) => length,
                    None if names_the_job || self.marks.contains(&tokens[at]) => 1,
                    None => return None,
                };
            }
            at += 1;
        }
        Some(at)
    }
}

/// Whether `text` has a character that is neither a letter, a digit nor one of `allowed`.
fn has_marks_beyond(text: &str, allowed: &str) -> bool {
    text.contains(|c: char| !c.is_alphanumeric() && !allowed.contains(c))
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

/// A substring test that passes wherever `word` could be found, in any form or escaping.
fn may_hold(message: &str, word: &str) -> bool {
    let start = root(word).split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    message.contains(start)
        || SAME_WORDS.iter().any(|(form, _)| root(form) == root(word) && message.contains(form))
}

fn inflects(word: &str, token: &ProseToken) -> bool {
    // Nearly every token is ruled out by its first letter.
    let may_match = word.as_bytes().first() == token.text.as_bytes().first() || word == "are" || word == "is";
    may_match && root(word) == root(&token.text)
}

fn root(word: &str) -> &str {
    let word = SAME_WORDS.iter().find(|(form, _)| *form == word).map_or(word, |(_, base)| base);
    let mut roots = ["ing", "ed", "es", "s", "e"].iter().filter_map(|ending| word.strip_suffix(ending));
    roots.find(|root| root.len() > 2).unwrap_or(word)
}

/// "Escalation" extends the stem "escalat"; "escalator" does not.
fn extends(stem: &str, token: &ProseToken) -> bool {
    let is_ending = |rest: &str| {
        ENDINGS.split(' ').any(|ending| ending == rest) || !stem.is_ascii() && rest.chars().count() <= 3
    };
    stem.len() > 3 && token.text.strip_prefix(stem).is_some_and(is_ending)
}
