//! Lists of words and phrases to look for among tokens.

use std::ops::Range;
use std::sync::OnceLock;

use super::{ProseToken, Quoting};

pub static NEGATION: PhraseList = PhraseList::new(
    "no, not, never, none, nothing, neither, nor, without, zero, 0, hardly, rather than, instead of, far from, \
     free of, nicht, kein, keine, keinen, pas, aucun, non, não, niet, geen, nie, не, нет, 不, 没, 未",
);

pub static CONDITION: PhraseList = PhraseList::new(
    "if, when, whenever, once, unless, until, as soon as, as long as, in case, provided, assuming, \
     whether, otherwise, should i, should it, should the, should that, should this, wenn, sobald, falls, \
     si, quand, lorsque, cuando, quando, если, когда, 如 果, た ら, the moment the, the moment i, \
     the moment it, by the time, each time, every time, subject to",
);

type Words = Vec<&'static str>;

/// A fixed list of phrases to look for among tokens. The rules are written in terms of such lists, so that
/// new wording is a new entry and no new code.
///
/// The phrases are set apart by ", " and spelled as tokens are. `#` stands for any number above zero.
pub struct PhraseList {
    list: &'static str,
    by_first_byte: OnceLock<Vec<Vec<Words>>>,
}

impl PhraseList {
    pub const fn new(list: &'static str) -> Self {
        PhraseList { list, by_first_byte: OnceLock::new() }
    }

    /// The length of the longest phrase that `tokens` start with.
    pub fn opening(&self, tokens: &[ProseToken]) -> Option<usize> {
        let first = tokens.first()?;
        let index = self.by_first_byte.get_or_init(|| self.index());
        let mut longest = None;
        for byte in [*first.text.as_bytes().first()?, b'#'] {
            for phrase in &index[usize::from(byte)] {
                if stands_for(phrase[0], first)
                    && phrase.len() <= tokens.len()
                    && phrase.iter().zip(tokens).skip(1).all(|(word, token)| stands_for(word, token))
                {
                    longest = longest.max(Some(phrase.len()));
                }
            }
        }
        longest
    }

    /// Where the phrases occur outside quotations and code spans.
    pub fn found<'a>(&'a self, tokens: &'a [ProseToken]) -> impl Iterator<Item = Range<usize>> + 'a {
        let own = (0..tokens.len()).filter(|&at| tokens[at].quoting == Quoting::Own);
        own.filter_map(|at| Some(at..at + self.opening(&tokens[at..])?))
    }

    pub fn has(&self, token: &ProseToken) -> bool {
        self.opens(std::slice::from_ref(token))
    }

    pub fn opens(&self, tokens: &[ProseToken]) -> bool {
        self.opening(tokens).is_some()
    }

    pub fn ends(&self, tokens: &[ProseToken]) -> bool {
        self.found(tokens).any(|found| found.end == tokens.len())
    }

    pub fn within(&self, tokens: &[ProseToken]) -> bool {
        self.found(tokens).next().is_some()
    }

    /// Whether `tokens` hold nothing but phrases of the list.
    pub fn covers(&self, mut tokens: &[ProseToken]) -> bool {
        while let Some(length) = self.opening(tokens) {
            tokens = &tokens[length..];
        }
        tokens.is_empty()
    }

    /// Whether a phrase occurs with no negation before it in its clause.
    pub fn affirmed(&self, tokens: &[ProseToken]) -> bool {
        self.found(tokens).any(|found| !NEGATION.within(super::Context::of(tokens, &found).before))
    }

    fn index(&self) -> Vec<Vec<Words>> {
        let mut index = vec![Vec::new(); 256];
        for phrase in self.list.split(", ") {
            index[usize::from(phrase.as_bytes()[0])].push(phrase.split(' ').collect());
        }
        index
    }
}

fn stands_for(word: &str, token: &ProseToken) -> bool {
    token.is(word) || word == "#" && is_count(token)
}

/// Whether the token is a number above zero, in digits or words.
fn is_count(token: &ProseToken) -> bool {
    const SPELLED: [&str; 12] =
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
    token.is_number() && !token.is("0") || SPELLED.contains(&token.text.as_str())
}
