//! Puts other people's text into Markdown so that it stays text.

use crate::text;

const LONGEST_LINE: usize = 1_000;

/// One line in which only `code` is markup.
pub fn prose(words: &str) -> String {
    let line = text::one_line(words, LONGEST_LINE);
    let parts: Vec<&str> = line.split('`').collect();
    let is_paired = parts.len() % 2 == 1 && !line.contains("``");
    let safe = if is_paired {
        let part = |(index, part): (usize, &&str)| if index % 2 == 0 { escape(part) } else { code(part) };
        let mut joined = String::new();
        for part in parts.iter().enumerate().map(part) {
            // Two code spans that touch would be read as one with other ticks.
            if joined.ends_with('`') && part.starts_with('`') {
                joined.push(' ');
            }
            joined += &part;
        }
        joined
    } else {
        escape(&line)
    };
    // At the start of a line, these would open a list or underline a heading.
    let (number, rest) = safe.split_at(safe.find(|c: char| !c.is_ascii_digit()).unwrap_or(safe.len()));
    let openers: &[char] = if number.is_empty() { &['-', '+', '='] } else { &['.', ')'] };
    if rest.starts_with(openers) { format!("{number}\\{rest}") } else { safe }
}

/// A code span that nothing in `words` can close.
pub fn code(words: &str) -> String {
    let line = text::one_line(words, LONGEST_LINE);
    let longest_run = line.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let ticks = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 || line.is_empty() { " " } else { "" };
    format!("{ticks}{padding}{line}{padding}{ticks}")
}

pub fn block(words: &str) -> String {
    text::fenced(&text::plain(words))
}

/// A table of cells that are Markdown already.
pub fn table<const N: usize>(heads: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| format!("| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
    let top = [heads.map(String::from), heads.map(|_| "---".to_owned())];
    top.into_iter().chain(rows).map(line).collect::<Vec<_>>().join("\n")
}

/// GitHub makes a mention or a link of some words however they are escaped, but never inside a code span.
fn escape(words: &str) -> String {
    let mut safe = Vec::new();
    for word in words.split(' ') {
        let bare = word.trim_end_matches(['.', ',', ';', ':']);
        safe.push(if is_live(bare) { code(bare) + &word[bare.len()..] } else { escape_word(word) });
    }
    safe.join(" ")
}

/// A mention, an address, a bare link, or a reference to an issue.
fn is_live(word: &str) -> bool {
    let is_followed_by =
        |sign: char, kind: fn(char) -> bool| word.split(sign).skip(1).any(|rest| rest.starts_with(kind));
    word.contains("://")
        || word.to_ascii_lowercase().contains("www.")
        || is_followed_by('@', char::is_alphanumeric)
        || is_followed_by('#', |c| c.is_ascii_digit())
}

fn escape_word(words: &str) -> String {
    let chars: Vec<char> = words.chars().collect();
    let is_in_a_word = |index: usize| {
        let sides = [index.checked_sub(1), Some(index + 1)];
        sides.iter().all(|side| side.and_then(|side| chars.get(side)).is_some_and(|c| c.is_alphanumeric()))
    };
    let mut escaped = String::new();
    for (index, c) in chars.iter().enumerate() {
        // `test_sub` is no emphasis, and stays easy to search for.
        if "\\`*[]<>&~#".contains(*c) || *c == '_' && !is_in_a_word(index) {
            escaped.push('\\');
        }
        escaped.push(*c);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    const AWKWARD: [&str; 14] = [
        "# heading",
        "- item",
        "1. item",
        "---",
        "> quote",
        "<!-- rest",
        "![x](y) &amp;",
        "**a** _b_ ~~c~~",
        "a | b",
        "a \\| b",
        "one ` tick",
        "``` fence",
        "ends in \\",
        "[x] done",
    ];

    /// The text that a reader sees, and how many elements hold it.
    fn read(markdown: &str) -> (String, usize) {
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
        let (mut seen, mut elements) = (String::new(), 0);
        for event in Parser::new_ext(markdown, options) {
            match event {
                Event::Text(words) | Event::Code(words) => seen += &words,
                Event::End(_) | Event::Start(Tag::Paragraph) => {}
                _ => elements += 1,
            }
        }
        (seen, elements)
    }

    #[test]
    fn awkward_text_reads_as_it_was_written() {
        for words in AWKWARD {
            assert_eq!(read(&prose(words)), (words.to_owned(), 0));
            assert_eq!(read(&code(words)), (words.to_owned(), 0));
            assert_eq!(read(&block(words)), (format!("{words}\n"), 1));
        }
    }

    #[test]
    fn awkward_text_stays_in_its_cell() {
        let (_, elements) = read(&table(["a", "b"], [["x".into(), "y".into()]]));
        for words in AWKWARD {
            for cell in [prose(words), code(words)] {
                let seen = read(&table(["a", "b"], [[cell, "end".into()]]));
                assert_eq!(seen, (format!("ab{words}end"), elements));
            }
        }
    }

    #[test]
    fn code_and_names_are_left_as_they_are() {
        let line = "tests/test_calc.py: `test_sub<T>` was removed";
        assert_eq!(prose(line), line);
    }

    #[test]
    fn mentions_and_bare_links_are_code() {
        let line = "Use @property, see https://a.example/x_y and `b`@c for #12. A @ b";
        assert_eq!(prose(line), "Use `@property`, see `https://a.example/x_y` and `b` `@c` for `#12`. A @ b");
    }
}
