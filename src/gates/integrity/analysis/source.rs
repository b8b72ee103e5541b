//! One source file with its comments and strings out of the way, and its brackets and blocks found.

use std::collections::HashMap;
use std::ops::Range;

use super::language::Language;
use crate::toolchain::pattern::{Pattern, re, slice};

pub type Span = Range<usize>;

/// How many brackets or blocks may be open at once. Reading tests costs their size times their depth.
pub const MAX_NESTING: usize = 200;
/// The size of the largest file that is read, in megabytes.
pub const MAX_MEGABYTES: usize = 16;

static TOKEN: Pattern = re(r#""~*"|\d[\w.]*|[\w$]+|[^\s,;(){}]"#);
static COMPOUND: Pattern =
    re(r"^[ \t]*(?:async\s+)?(?:def|class|if|elif|else|for|while|try|except|finally|with)\b");
const CONSTANTS: [&str; 8] = ["true", "false", "True", "False", "None", "null", "nil", "undefined"];

pub struct MaskedSource {
    pub language: &'static Language,
    original: String,
    /// The masked text, which is ASCII and as long as the original. Where indentation counts, each statement is on one line.
    pub code: String,
    /// The position of each bracket's partner, both ways.
    partners: HashMap<usize, usize>,
    /// The blocks are in order of where their bodies start.
    blocks: Vec<CodeBlock>,
    /// Its nesting passes `MAX_NESTING`, so it is not read.
    pub is_too_deep: bool,
}

/// A braced or indented body, with the text that introduces it.
pub struct CodeBlock {
    pub lead: Span,
    pub body: Span,
    parent: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CodeToken {
    pub text: String,
    pub kind: TokenKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenKind {
    Literal,
    Call,
    /// A word after `.` or `::`.
    Member,
    Word,
    Sign,
}

impl MaskedSource {
    pub fn new(language: &'static Language, path: &str, text: &str) -> Self {
        let mut code = mask(language, path, text);
        let (partners, most_open) = pair_brackets(&mut code, language.indented);
        let code = String::from_utf8_lossy(&code).into_owned();
        let original = text.to_owned();
        let is_too_deep = most_open > MAX_NESTING;
        let mut source = MaskedSource { language, original, code, partners, blocks: Vec::new(), is_too_deep };
        if !is_too_deep {
            source.blocks = if language.indented { source.indented_blocks() } else { source.braced_blocks() };
            source.is_too_deep = nest(&mut source.blocks) > MAX_NESTING;
        }
        source
    }

    pub fn code(&self, span: &Span) -> &str {
        slice(&self.code, span)
    }

    pub fn original(&self, span: &Span) -> &str {
        slice(&self.original, span)
    }

    /// The text of a name or string, without quotes.
    pub fn unquoted(&self, span: &Span) -> &str {
        self.original(span).trim().trim_matches(['"', '\'', '`'])
    }

    /// The byte at `at`, or zero past the end.
    pub fn byte(&self, at: usize) -> u8 {
        self.code.as_bytes().get(at).copied().unwrap_or(0)
    }

    pub fn partner(&self, at: usize) -> Option<usize> {
        self.partners.get(&at).copied()
    }

    pub fn skip_space(&self, at: usize) -> usize {
        self.code.len() - self.code(&(at..self.code.len())).trim_start().len()
    }

    /// The first of `stops` from `at` on, stepping over bracketed groups and never out of one.
    pub fn scan(&self, mut at: usize, stops: &[u8]) -> usize {
        while at < self.code.len() && !stops.contains(&self.byte(at)) {
            match self.partner(at) {
                Some(partner) if partner < at => break,
                partner => at = partner.unwrap_or(at) + 1,
            }
        }
        at
    }

    /// Just after the last of `stops` before `at`, stepping over bracketed groups.
    pub fn scan_back(&self, mut at: usize, stops: &[u8]) -> usize {
        while at > 0 && !stops.contains(&self.byte(at - 1)) {
            at = self.partner(at - 1).map_or(at - 1, |partner| partner.min(at - 1));
        }
        at
    }

    /// The end of the statement that `at` is in, with any calls chained on later lines.
    pub fn statement_end(&self, at: usize) -> usize {
        let mut end = self.scan(at, b";\n");
        while self.byte(end) == b'\n' && self.byte(self.skip_space(end)) == b'.' {
            end = self.scan(self.skip_space(end), b";\n");
        }
        end
    }

    /// The blocks that start inside `span`.
    pub fn blocks_in(&self, span: &Span) -> &[CodeBlock] {
        let first_after = |at| self.blocks.partition_point(|block| block.body.start <= at);
        self.blocks.get(first_after(span.start)..first_after(span.end)).unwrap_or_default()
    }

    /// The blocks inside `span` that hold `at`, outermost first.
    pub fn blocks_around(&self, at: usize, span: &Span) -> impl Iterator<Item = &CodeBlock> + use<'_> {
        let last = self.blocks_in(&(span.start..at)).last();
        let outwards = std::iter::successors(last, |block| self.blocks.get(block.parent?));
        let inside = outwards.take_while(|block| block.body.start > span.start);
        inside.filter(|block| block.body.contains(&at)).collect::<Vec<_>>().into_iter().rev()
    }

    /// The words, values and operators of `span`, without what a formatter may change.
    pub fn tokens(&self, span: &Span) -> Vec<CodeToken> {
        self.each_token(span).collect()
    }

    pub fn each_token(&self, span: &Span) -> impl Iterator<Item = CodeToken> {
        TOKEN.hits_in(&self.code, span).into_iter().map(|hit| self.token(&hit.whole))
    }

    fn token(&self, span: &Span) -> CodeToken {
        let text = self.code(span);
        let before = self.code(&(0..span.start));
        let kind = match self.byte(span.start) {
            b'"' => {
                return CodeToken { text: self.unquoted(span).replace('\\', ""), kind: TokenKind::Literal };
            }
            first if first.is_ascii_digit() || CONSTANTS.contains(&text) => TokenKind::Literal,
            first if first.is_ascii_punctuation() && !b"_$".contains(&first) => TokenKind::Sign,
            _ if b"(!".contains(&self.byte(span.end)) && self.byte(span.end + 1) != b'=' => TokenKind::Call,
            _ if before.ends_with('.') || before.ends_with("::") => TokenKind::Member,
            _ => TokenKind::Word,
        };
        CodeToken { text: text.to_owned(), kind }
    }

    fn braced_blocks(&self) -> Vec<CodeBlock> {
        let block = |(open, _)| {
            let lead_end = self.code(&(0..open)).trim_end().len();
            let body = open + 1..self.partner(open)?;
            Some(CodeBlock { lead: self.lead_start(lead_end)..lead_end, body, parent: None })
        };
        self.code.match_indices('{').filter_map(block).collect()
    }

    /// The start of the line, or of the call that takes the block, since minified code has no lines.
    fn lead_start(&self, end: usize) -> usize {
        let start = self.scan_back(end, b"{}\n(");
        if self.byte(start.wrapping_sub(1)) == b'(' { self.scan_back(start - 1, b"{}\n,;") } else { start }
    }

    fn indented_blocks(&self) -> Vec<CodeBlock> {
        let mut blocks: Vec<CodeBlock> = Vec::new();
        // Each open block is listed with the indentation of its lead.
        let mut open: Vec<(usize, usize)> = Vec::new();
        let mut start = 0;
        for line in self.code.split_inclusive('\n') {
            let indent = line.len() - line.trim_start().len();
            while let Some((index, _)) = open.pop_if(|(_, outer)| indent < line.len() && indent <= *outer) {
                blocks[index].body.end = start;
            }
            if COMPOUND.matches(line)
                && let colon = self.scan(start, b":\n")
                && self.byte(colon) == b':'
            {
                open.push((blocks.len(), indent));
                blocks.push(CodeBlock {
                    lead: start..colon + 1,
                    body: colon + 1..self.code.len(),
                    parent: None,
                });
            }
            start += line.len();
        }
        blocks
    }
}

pub fn is_too_large(text: &str) -> bool {
    text.len() > MAX_MEGABYTES << 20
}

/// Gives each block its parent, and returns the greatest depth.
fn nest(blocks: &mut [CodeBlock]) -> usize {
    let mut open: Vec<(usize, usize)> = Vec::new();
    let mut deepest = 0;
    for (index, block) in blocks.iter_mut().enumerate() {
        while open.pop_if(|(_, end)| *end < block.body.start).is_some() {}
        block.parent = open.last().map(|(parent, _)| *parent);
        open.push((index, block.body.end));
        deepest = deepest.max(open.len());
    }
    deepest
}

/// How often each name stands in `code`.
pub fn word_counts(code: &str) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    for word in code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '$') {
        *counts.entry(word).or_default() += 1;
    }
    counts
}

/// The text with its comments blanked, and each string written as `"~~~"`.
fn mask(language: &Language, path: &str, text: &str) -> Vec<u8> {
    // Letters stand in for other alphabets, so that names in them stay words.
    let mut code: Vec<u8> = text.bytes().map(|b| if b.is_ascii() { b } else { b'a' + b % 26 }).collect();
    let nests_comments = language.nests_comments(path);
    let mut at = 0;
    while let Some(groups) = language.lexer.captures_at(text, at) {
        at = groups.get_match().end();
        if let Some(comment) = groups.name("c") {
            if nests_comments && comment.as_bytes().starts_with(b"/*") {
                at = nested_comment_end(text.as_bytes(), comment.start());
            }
            for byte in code[comment.start()..at].iter_mut().filter(|byte| **byte != b'\n') {
                *byte = b' ';
            }
        } else if let Some(string) = groups.name("s").or(groups.name("regex"))
            && let [first, inner @ .., last] = &mut code[string.range()]
        {
            *first = b'"';
            inner.fill(b'~');
            *last = b'"';
        }
    }
    code
}

/// Where the comment that opens at `at` ends. One that is left open takes in the rest of the file.
fn nested_comment_end(text: &[u8], mut at: usize) -> usize {
    let mut depth = 0;
    loop {
        match &text[at..] {
            [] => return at,
            [b'*', b'/', ..] if depth == 1 => return at + 2,
            [b'*', b'/', ..] => {
                depth -= 1;
                at += 2;
            }
            [b'/', b'*', ..] => {
                depth += 1;
                at += 2;
            }
            _ => at += 1,
        }
    }
}

/// The partners, and the most brackets that were open at once.
fn pair_brackets(code: &mut [u8], join_lines: bool) -> (HashMap<usize, usize>, usize) {
    let mut partners = HashMap::new();
    let mut open = Vec::new();
    let mut previous = 0;
    let mut most_open = 0;
    for (at, byte) in code.iter_mut().enumerate() {
        match *byte {
            b'(' => open.push((at, b')')),
            b'[' => open.push((at, b']')),
            b'{' => open.push((at, b'}')),
            b'\n' if join_lines && (!open.is_empty() || previous == b'\\') => *byte = b' ',
            b')' | b']' | b'}' => {
                // Looking a little way down keeps one stray bracket from upsetting the rest of the file.
                if let Some(depth) = open.iter().rev().take(3).position(|(_, closer)| closer == byte) {
                    open.truncate(open.len() - depth);
                    partners.extend(open.pop().into_iter().flat_map(|(start, _)| [(start, at), (at, start)]));
                }
            }
            _ => {}
        }
        previous = *byte;
        most_open = most_open.max(open.len());
    }
    (partners, most_open)
}
