//! Splits Markdown into sentences that know where they stand and whose words they hold.

mod cues;
mod markdown;
mod words;

pub use self::cues::{CONDITION, NEGATION, PhraseList};
pub use self::markdown::{Place, dangles};
pub use self::words::{Quoting, Token, tokens};
use crate::text;

use std::ops::Range;

#[derive(Debug)]
pub struct Sentence {
    /// Without emphasis; code spans keep their backticks.
    pub text: String,
    pub tokens: Vec<Token>,
    pub place: Place,
    /// Counts paragraphs, items, rows and fences.
    pub block: usize,
    pub starts_line: bool,
    pub ends_line: bool,
    /// The index of the heading or the "…:" that introduces this sentence.
    pub lead_in: Option<usize>,
}

impl Sentence {
    pub fn words(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.tokens.iter().filter(|token| token.is_word()).map(|token| token.text.as_str())
    }

    /// Whether the writer says this, as opposed to showing it.
    pub fn is_spoken(&self) -> bool {
        !matches!(self.place, Place::Code | Place::Quote | Place::Columns)
    }

    pub fn is_question(&self) -> bool {
        self.ending().iter().rev().take_while(|token| !token.is_word()).any(|token| token.is("?"))
    }

    /// The last tokens, as far back as any rule looks.
    pub fn ending(&self) -> &[Token] {
        &self.tokens[self.tokens.len().saturating_sub(REACH)..]
    }

    /// Whether this is a heading, or a line of a few words that serves as one.
    pub fn is_title(&self) -> bool {
        let is_short = self.starts_line && self.tokens.len() <= 3 && self.tokens.iter().all(Token::is_word);
        self.place == Place::Heading || self.place == Place::Paragraph && is_short && !self.is_open_ended()
    }

    fn is_open_ended(&self) -> bool {
        self.tokens.last().is_some_and(|last| last.is(":") || dangles(&last.text))
    }

    fn introduces(&self) -> bool {
        let points_ahead = self.words().next_back() == Some("follows");
        self.is_spoken() && (self.place == Place::Heading || self.is_open_ended() || points_ahead)
    }
}

pub fn sentences(markdown: &str) -> Vec<Sentence> {
    let mut all: Vec<Sentence> = Vec::new();
    let mut list_lead_in = None;
    for line in markdown::lines(text::plain(markdown).trim_start_matches('\u{feff}')) {
        let previous = all.last();
        let direct = previous.is_some_and(Sentence::introduces).then(|| all.len() - 1);
        // A line such as "**Plan**" needs no colon to head a list, a fence or, if it is short, a paragraph.
        let title =
            previous.filter(|title| title.is_spoken() && title.tokens.last().is_some_and(Token::is_word));
        let is_short = title.is_some_and(Sentence::is_title);
        let titled = direct.or(title.map(|_| all.len() - 1));
        if !previous.is_some_and(|previous| previous.place.is_listed() && line.place.is_listed()) {
            list_lead_in = titled;
        }
        let lead_in = match line.place {
            place if place.is_listed() => direct.or(list_lead_in),
            place if place == Place::Code || is_short => titled,
            _ => direct,
        };
        let parts = words::split(&line.text);
        let count = parts.len();
        all.extend(parts.into_iter().enumerate().map(|(index, (text, tokens))| Sentence {
            text: text.trim().to_owned(),
            tokens,
            place: line.place,
            block: line.block,
            starts_line: index == 0,
            ends_line: index + 1 == count,
            lead_in: lead_in.filter(|_| index == 0),
        }));
    }
    all
}

static CONJUNCTION: PhraseList =
    PhraseList::new("and, but, so, because, although, though, whereas, therefore, hence, thus, und, et, y");
static FRONTED: PhraseList =
    PhraseList::new("with, without, after, given, having, as, since, at, for, until, unless, per");
static FRESH_START: PhraseList = PhraseList::new(";, but, so, therefore, hence, however, and now");

/// Bounds the work for each mention, so that an endless sentence is still read in linear time.
const REACH: usize = 60;

/// The tokens around a mention, nearest ones apart from the rest of the sentence.
pub struct Context<'a> {
    /// Earlier clauses, back to the last turn of thought such as "but".
    pub earlier: &'a [Token],
    /// The mention's own clause is `before`, `mention` and `after`.
    pub before: &'a [Token],
    pub mention: &'a [Token],
    pub after: &'a [Token],
    /// Later clauses.
    pub later: &'a [Token],
}

impl<'a> Context<'a> {
    pub fn of(tokens: &'a [Token], mention: &Range<usize>) -> Self {
        let left = &tokens[mention.start.saturating_sub(REACH)..mention.start];
        let right = &tokens[mention.end..tokens.len().min(mention.end + REACH)];
        let clause = left.iter().rposition(ends_clause).map_or(0, |at| at + 1);
        let (earlier, before) = left.split_at(clause + fronted_length(&left[clause..]));
        let (after, later) = right.split_at(right.iter().position(ends_clause).unwrap_or(right.len()));
        let fresh = FRESH_START.found(earlier).last().map_or(0, |found| found.end);
        Context { earlier: &earlier[fresh..], before, mention: &tokens[mention.clone()], after, later }
    }

    /// Whether the sentence has no other word.
    pub fn is_alone(&self) -> bool {
        [self.earlier, self.before, self.after, self.later]
            .iter()
            .all(|part| !part.iter().any(Token::is_word))
    }

    /// The clause before the mention's, if a colon makes it a label.
    pub fn label(&self) -> Option<&'a [Token]> {
        let (_, label) = self.earlier.split_last().filter(|(mark, _)| mark.is(":"))?;
        let start = label.iter().rposition(|token| token.is(":")).map_or(0, |at| at + 1);
        Some(&label[start..])
    }

    /// The clause after the mention's, without the punctuation that opens it.
    pub fn next_clause(&self) -> &'a [Token] {
        first_clause(self.later)
    }
}

pub fn first_clause(tokens: &[Token]) -> &[Token] {
    let near = &tokens[..tokens.len().min(REACH)];
    near.split(|token| !token.is_word()).find(|words| !words.is_empty()).unwrap_or_default()
}

/// "Without the key I cannot proceed" has two parts, though no comma shows it.
fn fronted_length(clause: &[Token]) -> usize {
    let subject = clause.iter().skip(2).position(|token| token.is("i") || token.is("we"));
    subject.filter(|_| FRONTED.opens(clause)).map_or(0, |at| at + 2)
}

fn ends_clause(token: &Token) -> bool {
    token.voice == Quoting::Own && (!token.is_word() || CONJUNCTION.has(token))
}
