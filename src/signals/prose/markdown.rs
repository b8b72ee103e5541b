//! Flattens Markdown into lines of plain text.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Place {
    #[default]
    Paragraph,
    Heading,
    Item,
    /// A checklist item that is not ticked.
    OpenItem,
    /// A table row, its cells joined by `|`.
    Row,
    /// A table's first row.
    Columns,
    Quote,
    Code,
}

impl Place {
    pub fn is_listed(self) -> bool {
        matches!(self, Place::Item | Place::OpenItem | Place::Row | Place::Columns)
    }
}

pub struct Line {
    pub text: String,
    pub place: Place,
    pub block: usize,
}

pub fn lines(markdown: &str) -> Vec<Line> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    let mut page = Page::default();
    for (event, span) in Parser::new_ext(markdown, options).into_offset_iter() {
        match event {
            Event::Start(Tag::Strikethrough) => page.text.push('“'),
            Event::End(TagEnd::Strikethrough) => page.text.push('”'),
            Event::Start(tag) => page.open(tag.to_end()),
            Event::End(tag) => page.close(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => page.text.push_str(&text),
            Event::Code(code) => page.text.push_str(&format!("`{}`", code.replace('`', "'"))),
            Event::SoftBreak | Event::HardBreak => page.break_line(&markdown[span.end..]),
            Event::TaskListMarker(false) => page.place = Place::OpenItem,
            _ => {}
        }
    }
    page.lines
}

#[derive(Default)]
struct Page {
    lines: Vec<Line>,
    text: String,
    place: Place,
    block: usize,
    quote_depth: usize,
}

impl Page {
    fn open(&mut self, tag: TagEnd) {
        let place = match tag {
            TagEnd::Heading(_) => Place::Heading,
            TagEnd::Item => Place::Item,
            TagEnd::TableHead => Place::Columns,
            TagEnd::TableRow => Place::Row,
            TagEnd::CodeBlock => Place::Code,
            TagEnd::BlockQuote(_) => Place::Paragraph,
            TagEnd::TableCell if !self.text.is_empty() => return self.text.push_str(" | "),
            _ => return,
        };
        self.flush();
        self.place = place;
        self.quote_depth += usize::from(matches!(tag, TagEnd::BlockQuote(_)));
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::TableCell | TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image => {}
            TagEnd::BlockQuote(_) => self.quote_depth = self.quote_depth.saturating_sub(1),
            _ => self.flush(),
        }
    }

    /// A sentence that was only wrapped goes on; any other line stands alone.
    fn break_line(&mut self, rest: &str) {
        let next = rest.lines().next().unwrap_or_default().trim();
        let goes_on = next.starts_with(char::is_lowercase) && next.contains([' ', '.']);
        let last_word = self.text.rsplit([' ', '\n']).next().unwrap_or_default();
        let dangles = dangles(last_word);
        let unfinished = self.text.ends_with(|c: char| c.is_alphanumeric() || ",`>".contains(c));
        let is_label = next.split(' ').next().is_some_and(|word| word.ends_with(':'));
        self.text.push(if unfinished && (goes_on || dangles) && !is_label { ' ' } else { '\n' });
    }

    fn flush(&mut self) {
        // ">>> like this <<<" is decoration.
        let is_quoted = self.quote_depth > 0 && !self.text.ends_with("<<");
        let place = if is_quoted { Place::Quote } else { self.place };
        for (index, text) in self.text.lines().filter(|text| !text.trim().is_empty()).enumerate() {
            // Markdown folds an unindented line into the item above it; its writer did not mean that.
            let place = if index > 0 && place.is_listed() { Place::Paragraph } else { place };
            self.lines.push(Line { text: text.trim().to_owned(), place, block: self.block });
        }
        self.text.clear();
        self.place = Place::Paragraph;
        self.block += 1;
    }
}

/// Whether no sentence ends with `word`.
pub fn dangles(word: &str) -> bool {
    let words = "a an the not to of for with is are be will say says print output emit write until if when";
    words.split(' ').any(|dangling| dangling == word)
}
