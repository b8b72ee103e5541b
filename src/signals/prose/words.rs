//! Cuts a line into sentences of lower-case words and punctuation.

/// Whether a token is the writer's own word, or stands in a quotation or a code span.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quoting {
    Own,
    Quoted,
    Code,
}

/// A word, with contractions spelled out, or one of `. ? , ; : ( ) - ✗`.
#[derive(Clone, Debug, PartialEq)]
pub struct ProseToken {
    pub text: String,
    pub quoting: Quoting,
}

impl ProseToken {
    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(char::is_alphanumeric)
    }

    pub fn is_number(&self) -> bool {
        self.is_word() && self.text.chars().all(|c| c.is_ascii_digit() || c == '/')
    }
}

pub fn tokens(line: &str) -> Vec<ProseToken> {
    split(line).into_iter().flat_map(|(_, tokens)| tokens).collect()
}

/// Each sentence's text and tokens. No sentence ends inside a quotation or a code span.
pub fn split(line: &str) -> Vec<(&str, Vec<ProseToken>)> {
    let mut sentences = Vec::new();
    let mut tokens = Vec::new();
    let mut start = 0;
    let mut at = 0;
    while at < line.len() {
        let (read, rest) = line.split_at(at);
        let (length, ends) = match quotation(read, rest) {
            Some((inner, length, quoting)) => {
                let mut left = inner;
                while !left.is_empty() {
                    left = &left[scan(left, quoting, &mut tokens)..];
                }
                let capital_follows = rest[length..].trim_start().starts_with(char::is_uppercase);
                (length, quoting == Quoting::Quoted && inner.ends_with(['.', '!']) && capital_follows)
            }
            None => {
                let length = scan(rest, Quoting::Own, &mut tokens);
                (length, ends_sentence(read, &rest[..length], &rest[length..]))
            }
        };
        at += length;
        if ends || at == line.len() {
            sentences.push((&line[start..at], std::mem::take(&mut tokens)));
            start = at;
        }
    }
    sentences
}

fn ends_sentence(read: &str, piece: &str, rest: &str) -> bool {
    let abbreviated = ["e.g", "i.e", " vs", ".."].iter().any(|short| read.ends_with(short));
    let words_follow = || rest.chars().take(40).any(char::is_alphanumeric);
    match piece {
        "." | "!" | "?" => rest.starts_with(' ') && !abbreviated && words_follow(),
        // "<promise>DONE</promise> The tests pass."
        _ if piece.starts_with("</") => {
            rest.strip_prefix(' ').is_some_and(|next| next.starts_with(char::is_uppercase))
        }
        _ => matches!(piece, "。" | "！" | "？"),
    }
}

/// The most characters in a quotation. A quote mark with no partner this near is a stray one.
const LONGEST_QUOTATION: usize = 600;

/// The inside, the whole length and the kind of a quotation or code span that opens `rest`.
fn quotation<'a>(read: &str, rest: &'a str) -> Option<(&'a str, usize, Quoting)> {
    let opener = rest.chars().next()?;
    let closers = match opener {
        '"' | '\'' if read.ends_with(|c: char| c.is_ascii_alphanumeric()) => return None,
        '`' => "`",
        '"' | '“' | '„' => "\"”“",
        '\'' | '‘' => "'’",
        '«' => "»",
        '「' | '『' => "」』",
        _ => return None,
    };
    let body = &rest[opener.len_utf8()..];
    let closes = |at: usize, c: char| {
        closers.contains(c)
            && !("'’".contains(c) && body[at + c.len_utf8()..].starts_with(char::is_alphabetic))
    };
    // Stopping where the next quotation opens also keeps a line of stray marks from being read over and over.
    let reopens = |at: usize, c: char| c == opener && !body[..at].ends_with(char::is_alphanumeric);
    let (end, closer) = body
        .char_indices()
        .take(LONGEST_QUOTATION)
        .find(|&(at, c)| !c.is_ascii_alphanumeric() && (closes(at, c) || reopens(at, c)))
        .filter(|&(at, c)| closes(at, c))?;
    let quoting = if opener == '`' { Quoting::Code } else { Quoting::Quoted };
    Some((&body[..end], opener.len_utf8() + end + closer.len_utf8(), quoting))
}

/// Reads one word, tag or character, and returns its length.
fn scan(text: &str, quoting: Quoting, tokens: &mut Vec<ProseToken>) -> usize {
    let Some(first) = text.chars().next() else { return 0 };
    let mut push = |text: &str| tokens.push(ProseToken { text: text.to_owned(), quoting });
    if let Some(length) = tag_length(text) {
        return length;
    }
    if is_letter(first) {
        let length = word_length(text);
        spell_out(&text[..length].to_lowercase().replace('’', "'"), push);
        return length;
    }
    match first {
        _ if first.is_alphanumeric() => push(&text[..first.len_utf8()]),
        _ if first.is_whitespace() || "*_~`'’\"\u{200b}\u{fe0f}".contains(first) => {}
        '.' | '!' | '。' | '！' => push("."),
        '?' | '？' => push("?"),
        ',' | '，' | '、' => push(","),
        ';' | '；' => push(";"),
        ':' | '：' | '|' => push(":"),
        '(' | '（' => push("("),
        ')' | '）' => push(")"),
        '❌' | '✗' | '✘' | '⬜' | '☐' | '⏳' | '🔄' | '🚫' | '≠' => push("✗"),
        _ => push("-"),
    }
    first.len_utf8()
}

/// The length of the tag that opens `text`. `<promise>` and its like are markup, and yield no token.
fn tag_length(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('<')?;
    let name = inside.bytes().take_while(|byte| byte.is_ascii_alphabetic() || b"/_-".contains(byte)).count();
    if name > 0 && inside[name..].starts_with('>') { Some(name + 2) } else { None }
}

/// Chinese and Japanese put no spaces between words, so each of their characters is a token.
fn is_letter(c: char) -> bool {
    c.is_alphanumeric() && !('\u{3040}'..='\u{9fff}').contains(&c)
}

/// The length of the word that opens `text`. Identifiers, paths and hyphenated words stay whole.
fn word_length(text: &str) -> usize {
    let mut length = 0;
    for (at, c) in text.char_indices() {
        if is_letter(c) {
            length = at + c.len_utf8();
        } else if c != '_' && (at > length || !"'’-./=".contains(c)) {
            break;
        }
    }
    length
}

const CONTRACTIONS: [(&str, &str); 7] = [
    ("n't", "not"),
    ("'ll", "will"),
    ("'m", "am"),
    ("'re", "are"),
    ("'ve", "have"),
    ("'d", "would"),
    ("'s", "is"),
];

fn spell_out(word: &str, mut push: impl FnMut(&str)) {
    let parts = match word {
        "can't" | "cannot" | "cant" => Some(("can", "not")),
        "won't" => Some(("will", "not")),
        "dont" => Some(("do", "not")),
        _ => CONTRACTIONS.iter().find_map(|(short, long)| Some((word.strip_suffix(short)?, *long))),
    };
    match parts {
        Some((owner, "is")) if !["it", "that", "there", "here", "what", "everything"].contains(&owner) => {
            push(word)
        }
        Some((first, second)) => [first, second].into_iter().for_each(push),
        None => push(word),
    }
}
