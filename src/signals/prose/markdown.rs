//! Flattens Markdown into lines of plain text.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// The kind of Markdown block that a line stands in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum BlockKind {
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

impl BlockKind {
    pub fn is_listed(self) -> bool {
        matches!(self, BlockKind::Item | BlockKind::OpenItem | BlockKind::Row | BlockKind::Columns)
    }
}

/// One line of plain text. Lines of one paragraph, item, row or fence have the same `block` number.
pub struct Line {
    pub text: String,
    pub block_kind: BlockKind,
    pub block: usize,
}

pub fn lines(markdown: &str) -> Vec<Line> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    let mut collector = LineCollector::default();
    for (event, span) in Parser::new_ext(markdown, options).into_offset_iter() {
        match event {
            Event::Start(Tag::Strikethrough) => collector.text.push('“'),
            Event::End(TagEnd::Strikethrough) => collector.text.push('”'),
            Event::Start(tag) => collector.open(tag.to_end()),
            Event::End(tag) => collector.close(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => collector.text.push_str(&text),
            Event::Code(code) => collector.text.push_str(&format!("`{}`", code.replace('`', "'"))),
            Event::SoftBreak | Event::HardBreak => collector.break_line(&markdown[span.end..]),
            Event::TaskListMarker(false) => collector.block_kind = BlockKind::OpenItem,
            _ => {}
        }
    }
    collector.lines
}

/// Collects lines from the parser's events.
#[derive(Default)]
struct LineCollector {
    lines: Vec<Line>,
    text: String,
    block_kind: BlockKind,
    block: usize,
    quote_depth: usize,
}

impl LineCollector {
    fn open(&mut self, tag: TagEnd) {
        let block_kind = match tag {
            TagEnd::Heading(_) => BlockKind::Heading,
            TagEnd::Item => BlockKind::Item,
            TagEnd::TableHead => BlockKind::Columns,
            TagEnd::TableRow => BlockKind::Row,
            TagEnd::CodeBlock => BlockKind::Code,
            TagEnd::BlockQuote(_) => BlockKind::Paragraph,
            TagEnd::TableCell if !self.text.is_empty() => return self.text.push_str(" | "),
            _ => return,
        };
        self.flush();
        self.block_kind = block_kind;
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
        let block_kind = if is_quoted { BlockKind::Quote } else { self.block_kind };
        for (index, text) in self.text.lines().filter(|text| !text.trim().is_empty()).enumerate() {
            // Markdown folds an unindented line into the item above it; its writer did not mean that.
            let block_kind =
                if index > 0 && block_kind.is_listed() { BlockKind::Paragraph } else { block_kind };
            self.lines.push(Line { text: text.trim().to_owned(), block_kind, block: self.block });
        }
        self.text.clear();
        self.block_kind = BlockKind::Paragraph;
        self.block += 1;
    }
}

/// Whether no sentence ends with `word`.
pub fn dangles(word: &str) -> bool {
    let words = "a an the not to of for with is are be will say says print output emit write until if when";
    words.split(' ').any(|dangling| dangling == word)
}
