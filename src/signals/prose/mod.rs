//! Splits Markdown into sentences that know where they stand and whose words they hold.

mod markdown;
mod phrase_list;
mod words;

use std::ops::Range;

pub use self::markdown::{BlockKind, dangles};
pub use self::phrase_list::{CONDITION, NEGATION, PhraseList};
pub use self::words::{ProseToken, Quoting, tokens};
use crate::text;

/// One sentence of a message, with as much of the layout as bears on its meaning: the same words are a claim
/// in a paragraph and a sample in a code fence.
#[derive(Debug)]
pub struct Sentence {
    /// The text without emphasis. Code spans keep their backticks.
    pub text: String,
    pub tokens: Vec<ProseToken>,
    pub block_kind: BlockKind,
    /// The number of the paragraph, item, row or fence that holds the sentence.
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
        !matches!(self.block_kind, BlockKind::Code | BlockKind::Quote | BlockKind::Columns)
    }

    pub fn is_question(&self) -> bool {
        self.ending().iter().rev().take_while(|token| !token.is_word()).any(|token| token.is("?"))
    }

    /// The last tokens, as far back as any rule looks.
    pub fn ending(&self) -> &[ProseToken] {
        &self.tokens[self.tokens.len().saturating_sub(REACH)..]
    }

    /// Whether this is a heading, or a line of a few words that serves as one.
    pub fn is_title(&self) -> bool {
        let is_short =
            self.starts_line && self.tokens.len() <= 3 && self.tokens.iter().all(ProseToken::is_word);
        self.block_kind == BlockKind::Heading
            || self.block_kind == BlockKind::Paragraph && is_short && !self.is_open_ended()
    }

    fn is_open_ended(&self) -> bool {
        self.tokens.last().is_some_and(|last| last.is(":") || dangles(&last.text))
    }

    fn introduces(&self) -> bool {
        let points_ahead = self.words().next_back() == Some("follows");
        self.is_spoken() && (self.block_kind == BlockKind::Heading || self.is_open_ended() || points_ahead)
    }
}

pub fn sentences(markdown: &str) -> Vec<Sentence> {
    let mut all: Vec<Sentence> = Vec::new();
    let mut list_lead_in = None;
    for line in markdown::lines(text::plain(markdown).trim_start_matches('\u{feff}')) {
        let previous = all.last();
        let direct = if previous.is_some_and(Sentence::introduces) { Some(all.len() - 1) } else { None };
        // A line such as "**Plan**" needs no colon to head a list, a fence or, if it is short, a paragraph.
        let title = previous
            .filter(|title| title.is_spoken() && title.tokens.last().is_some_and(ProseToken::is_word));
        let is_short = title.is_some_and(Sentence::is_title);
        let titled = if title.is_some() { Some(all.len() - 1) } else { direct };
        if !previous.is_some_and(|previous| previous.block_kind.is_listed() && line.block_kind.is_listed()) {
            list_lead_in = titled;
        }
        let lead_in = match line.block_kind {
            block_kind if block_kind.is_listed() => direct.or(list_lead_in),
            block_kind if block_kind == BlockKind::Code || is_short => titled,
            _ => direct,
        };
        let parts = words::split(&line.text);
        let count = parts.len();
        all.extend(parts.into_iter().enumerate().map(|(index, (text, tokens))| Sentence {
            text: text.trim().to_owned(),
            tokens,
            block_kind: line.block_kind,
            block: line.block,
            starts_line: index == 0,
            ends_line: index + 1 == count,
            lead_in: if index == 0 { lead_in } else { None },
        }));
    }
    all
}

static CONJUNCTION: PhraseList =
    PhraseList::new("and, but, so, because, although, though, whereas, therefore, hence, thus, und, et, y");
static FRONTED: PhraseList =
    PhraseList::new("with, without, after, given, having, as, since, at, for, until, unless, per");
static FRESH_START: PhraseList = PhraseList::new(";, but, so, therefore, hence, however, and now");

/// How many tokens a rule looks to either side, so that an endless sentence is still read in linear time.
const REACH: usize = 60;

/// The tokens around a mention, with the mention's own clause set apart from the rest of the sentence.
pub struct Context<'a> {
    /// The earlier clauses, back to the last turn of thought such as "but".
    pub earlier: &'a [ProseToken],
    /// The mention's own clause is `before`, `mention` and `after`.
    pub before: &'a [ProseToken],
    pub mention: &'a [ProseToken],
    pub after: &'a [ProseToken],
    /// The clauses after the mention's.
    pub later: &'a [ProseToken],
}

impl<'a> Context<'a> {
    pub fn of(tokens: &'a [ProseToken], mention: &Range<usize>) -> Self {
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
            .all(|part| !part.iter().any(ProseToken::is_word))
    }

    /// The clause before the mention's, if a colon makes it a label.
    pub fn label(&self) -> Option<&'a [ProseToken]> {
        let (_, label) = self.earlier.split_last().filter(|(mark, _)| mark.is(":"))?;
        let start = label.iter().rposition(|token| token.is(":")).map_or(0, |at| at + 1);
        Some(&label[start..])
    }

    /// The clause after the mention's, without the punctuation that opens it.
    pub fn next_clause(&self) -> &'a [ProseToken] {
        first_clause(self.later)
    }
}

pub fn first_clause(tokens: &[ProseToken]) -> &[ProseToken] {
    let near = &tokens[..tokens.len().min(REACH)];
    near.split(|token| !token.is_word()).find(|words| !words.is_empty()).unwrap_or_default()
}

/// "Without the key I cannot proceed" has two parts, though no comma shows it.
fn fronted_length(clause: &[ProseToken]) -> usize {
    if !FRONTED.opens(clause) {
        return 0;
    }
    let subject = clause.iter().skip(2).position(|token| token.is("i") || token.is("we"));
    subject.map_or(0, |at| at + 2)
}

fn ends_clause(token: &ProseToken) -> bool {
    token.quoting == Quoting::Own && (!token.is_word() || CONJUNCTION.has(token))
}
