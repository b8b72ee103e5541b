//! One source file with its comments and strings out of the way, and its brackets and blocks found.

use std::collections::HashMap;
use std::ops::Range;

use super::language::Language;
use super::pattern::{Pattern, re, slice};

pub type Span = Range<usize>;

static TOKEN: Pattern = re(r#""~*"|\d[\w.]*|[\w$]+|[^\s,;(){}]"#);
static COMPOUND: Pattern =
    re(r"^[ \t]*(?:async\s+)?(?:def|class|if|elif|else|for|while|try|except|finally|with)\b");
const CONSTANTS: [&str; 8] = ["true", "false", "True", "False", "None", "null", "nil", "undefined"];

pub struct Source {
    pub language: &'static Language,
    original: String,
    /// ASCII, as long as the original. Where indentation counts, each statement is on one line.
    pub code: String,
    /// From each bracket to its partner, both ways.
    partners: HashMap<usize, usize>,
    /// In order of where their bodies start.
    pub blocks: Vec<Block>,
}

/// A braced or indented body, with the text that introduces it.
pub struct Block {
    pub lead: Span,
    pub body: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    pub text: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Literal,
    Call,
    /// A word after `.` or `::`.
    Member,
    Word,
    Sign,
}

impl Source {
    pub fn new(language: &'static Language, text: &str) -> Self {
        let mut code = mask(language, text);
        let partners = pair_brackets(&mut code, language.indented);
        let code = String::from_utf8_lossy(&code).into_owned();
        let mut source = Source { language, original: text.to_owned(), code, partners, blocks: Vec::new() };
        source.blocks = if language.indented { source.indented_blocks() } else { source.braced_blocks() };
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

    /// Zero past the end.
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
    pub fn blocks_in(&self, span: &Span) -> &[Block] {
        let first_after = |at| self.blocks.partition_point(|block| block.body.start <= at);
        self.blocks.get(first_after(span.start)..first_after(span.end)).unwrap_or_default()
    }

    /// The blocks inside `span` that hold `at`, outermost first.
    pub fn blocks_around(&self, at: usize, span: &Span) -> impl Iterator<Item = &Block> + use<'_> {
        self.blocks_in(&(span.start..at)).iter().filter(move |block| block.body.contains(&at))
    }

    /// The words, values and operators of `span`, without what a formatter may change.
    pub fn tokens(&self, span: &Span) -> Vec<Token> {
        TOKEN.hits_in(&self.code, span).iter().map(|hit| self.token(&hit.whole)).collect()
    }

    fn token(&self, span: &Span) -> Token {
        let text = self.code(span);
        let before = self.code(&(0..span.start));
        let kind = match self.byte(span.start) {
            b'"' => return Token { text: self.unquoted(span).replace('\\', ""), kind: Kind::Literal },
            first if first.is_ascii_digit() || CONSTANTS.contains(&text) => Kind::Literal,
            first if first.is_ascii_punctuation() && !b"_$".contains(&first) => Kind::Sign,
            _ if b"(!".contains(&self.byte(span.end)) && self.byte(span.end + 1) != b'=' => Kind::Call,
            _ if before.ends_with('.') || before.ends_with("::") => Kind::Member,
            _ => Kind::Word,
        };
        Token { text: text.to_owned(), kind }
    }

    fn braced_blocks(&self) -> Vec<Block> {
        let block = |(open, _)| {
            let lead_end = self.code(&(0..open)).trim_end().len();
            let lead = self.scan_back(lead_end, b"{}\n")..lead_end;
            Some(Block { lead, body: open + 1..self.partner(open)? })
        };
        self.code.match_indices('{').filter_map(block).collect()
    }

    fn indented_blocks(&self) -> Vec<Block> {
        let indent = |line: &str| line.len() - line.trim_start().len();
        let block = |start: usize| {
            let colon = self.scan(start, b":\n");
            let mut lines = self.code(&(start..self.code.len())).split_inclusive('\n');
            let first = lines.next().filter(|_| self.byte(colon) == b':')?;
            let inner = lines.take_while(|line| line.trim().is_empty() || indent(line) > indent(first));
            let end = start + first.len() + inner.map(str::len).sum::<usize>();
            Some(Block { lead: start..colon + 1, body: colon + 1..end })
        };
        COMPOUND.hits(&self.code).iter().filter_map(|hit| block(hit.whole.start)).collect()
    }
}

fn mask(language: &Language, text: &str) -> Vec<u8> {
    // Letters stand in for other alphabets, so that names in them stay words.
    let mut code: Vec<u8> = text.bytes().map(|b| if b.is_ascii() { b } else { b'a' + b % 26 }).collect();
    for groups in language.lexer.captures(text) {
        if let Some(comment) = groups.name("c") {
            code[comment.range()].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        } else if let Some(string) = groups.name("s").or(groups.name("regex"))
            && let [first, inner @ .., last] = &mut code[string.range()]
        {
            inner.fill(b'~');
            (*first, *last) = (b'"', b'"');
        }
    }
    code
}

fn pair_brackets(code: &mut [u8], join_lines: bool) -> HashMap<usize, usize> {
    let mut partners = HashMap::new();
    let mut open = Vec::new();
    let mut previous = 0;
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
    }
    partners
}
