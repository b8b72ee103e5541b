//! Finds a configured signal among tokens, in any ordinary inflection.

use std::ops::Range;

use super::lexicon::{ENDINGS, FILLER, SAME_WORDS};
use crate::policy::prose::{self, Sentence, Token};

/// The most filler words between two of a signal's.
const WIDEST_GAP: usize = 9;

pub struct Phrase {
    /// As configured.
    literal: String,
    words: Vec<String>,
}

impl Phrase {
    /// `None` if `message`, in lower case, cannot hold the signal. One with markup of its own,
    /// such as `[DONE]`, has to be there with that markup.
    pub fn possible_in(signal: &str, message: &str) -> Option<Phrase> {
        let literal = signal.trim();
        let words: Vec<String> =
            prose::tokens(literal).into_iter().filter(Token::is_word).map(|token| token.text).collect();
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let has_markup = literal.contains(|c: char| !c.is_alphanumeric() && !" _-'’.,!".contains(c));
        let is_possible = match words.iter().max_by_key(|word| word.len()) {
            Some(longest) if !has_markup => may_hold(message, longest),
            _ => !literal.is_empty() && squeezed(message).contains(&squeezed(&literal.to_lowercase())),
        };
        is_possible.then(|| Phrase { literal: literal.to_owned(), words })
    }

    /// A signal with no words, such as an emoji, counts only as a whole sentence.
    pub fn is_the_symbol_in(&self, sentence: &Sentence) -> bool {
        self.words.is_empty() && sentence.text == self.literal
    }

    pub fn is_one_word(&self) -> bool {
        self.words.len() == 1
    }

    /// Whether nobody would write this in passing, like `RALPH_COMPLETE` and unlike "done".
    pub fn is_token(&self) -> bool {
        self.literal.contains(['_', '<', '['])
    }

    /// Mentions as an exit signal. "Completed all tasks" is one of "all tasks complete".
    pub fn mentions(&self, tokens: &[Token]) -> Vec<Range<usize>> {
        let mut found =
            self.find(tokens, |word, token| token.is(word) || !self.is_one_word() && inflects(word, token));
        if let [subject @ .., verb] = self.words.as_slice()
            && subject.len() > 1
        {
            let is_past = |token: &Token| token.text.ends_with("ed") || token.is("met") || token.is("meets");
            let verbs =
                tokens.iter().enumerate().filter(|(_, token)| is_past(token) && inflects(verb, token));
            found.extend(verbs.filter_map(|(at, _)| Some(at..follow(subject, tokens, at + 1, &inflects)?)));
        }
        found
    }

    /// Mentions as a blocker signal, whose words may be stems.
    pub fn stem_mentions(&self, tokens: &[Token]) -> Vec<Range<usize>> {
        self.find(tokens, |word, token| inflects(word, token) || extends(word, token))
    }

    fn find(&self, tokens: &[Token], fits: impl Fn(&str, &Token) -> bool) -> Vec<Range<usize>> {
        let Some((first, rest)) = self.words.split_first() else { return Vec::new() };
        let starts = (0..tokens.len()).filter_map(|at| match &tokens[at..] {
            [unable, to, ..] if first == "can" && unable.is("unable") && to.is("to") => {
                Some((at, at + 2, rest.strip_prefix(&["not".to_owned()])?))
            }
            [token, ..] if fits(first, token) => Some((at, at + 1, rest)),
            _ => None,
        });
        starts.filter_map(|(start, next, rest)| Some(start..follow(rest, tokens, next, &fits)?)).collect()
    }
}

/// Where `words` end if they come in order from `at`, with only filler between them.
fn follow(
    words: &[String],
    tokens: &[Token],
    mut at: usize,
    fits: &impl Fn(&str, &Token) -> bool,
) -> Option<usize> {
    for word in words {
        let limit = at + WIDEST_GAP;
        while !fits(word, tokens.get(at).filter(|_| at <= limit)?) {
            at += FILLER.opening(&tokens[at..]).or(tokens[at].text.ends_with(".md").then_some(1))?;
        }
        at += 1;
    }
    Some(at)
}

/// A substring test that passes wherever `word` could be found, in any form or escaping.
fn may_hold(message: &str, word: &str) -> bool {
    let start = root(word).split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    message.contains(start)
        || SAME_WORDS.iter().any(|(form, _)| root(form) == root(word) && message.contains(form))
}

fn inflects(word: &str, token: &Token) -> bool {
    root(word) == root(&token.text)
}

fn root(word: &str) -> &str {
    let word = SAME_WORDS.iter().find(|(form, _)| *form == word).map_or(word, |(_, base)| base);
    let mut roots = ["ing", "ed", "es", "s", "e"].iter().filter_map(|ending| word.strip_suffix(ending));
    roots.find(|root| root.len() > 2).unwrap_or(word)
}

/// "Escalation" extends the stem "escalat"; "escalator" does not.
fn extends(stem: &str, token: &Token) -> bool {
    let is_ending = |rest: &str| {
        ENDINGS.split(' ').any(|ending| ending == rest) || !stem.is_ascii() && rest.chars().count() <= 3
    };
    stem.len() > 3 && token.text.strip_prefix(stem).is_some_and(is_ending)
}
