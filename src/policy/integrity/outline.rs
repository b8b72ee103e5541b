//! The tests, groups of tests and other functions of one file.

use std::cmp::Reverse;

use super::language::Language;
use super::pattern::{Hit, Pattern, re};
use super::source::{Source, Span};

static CALLBACK: Pattern = re(r"=>|\bfunc(?:tion)?\b");
static NOT_A_TEST: Pattern =
    re(r"\.(?:before|after|use|extend|step|set[A-Z]|configure|info|slow|describe)\w*$");

pub struct Outline {
    pub source: Source,
    /// Outer items come before those inside them.
    pub items: Vec<Item>,
}

pub struct Item {
    pub role: Role,
    pub name: String,
    pub name_span: Span,
    /// Annotations and signature: all that comes before the body.
    pub head: Span,
    pub body: Span,
    parent: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Test,
    Group,
    Function,
}

impl Item {
    /// Stands for code that is in no function.
    pub fn around(body: Span) -> Self {
        // No item starts there, so none is taken for a child.
        let nowhere = usize::MAX..usize::MAX;
        Item { role: Role::Test, name: String::new(), name_span: 0..0, head: nowhere, body, parent: None }
    }

    pub fn span(&self) -> Span {
        self.head.start.min(self.body.start)..self.body.end
    }
}

impl Outline {
    pub fn new(language: &'static Language, text: &str) -> Self {
        let source = Source::new(language, text);
        let mut items = declared(&source);
        for (pattern, role) in [(&language.group_call, Role::Group), (&language.test_call, Role::Test)] {
            items.extend(pattern.hits(&source.code).iter().filter_map(|hit| called(&source, hit, role)));
        }
        items.sort_by_key(|item| (item.head.start, Reverse(item.body.end)));
        items.dedup_by_key(|item| item.head.start);

        let mut open: Vec<(usize, usize)> = Vec::new();
        for (index, item) in items.iter_mut().enumerate() {
            open.retain(|(_, end)| item.head.start < *end);
            item.parent = open.last().map(|(parent, _)| *parent);
            open.push((index, item.body.end));
        }
        Outline { source, items }
    }

    pub fn parent(&self, item: &Item) -> Option<&Item> {
        self.items.get(item.parent?)
    }

    /// The item itself, then those around it.
    pub fn lineage<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = &'a Item> {
        std::iter::successors(Some(item), |item| self.parent(item))
    }

    /// The items directly inside `item`, or at the top of the file.
    pub fn children(&self, item: Option<&Item>) -> impl Iterator<Item = &Item> {
        let start = item.map(|item| item.head.start);
        self.items.iter().filter(move |child| self.parent(child).map(|parent| parent.head.start) == start)
    }

    /// The parts of the body of `item`, or of the file, that belong to nothing inside it.
    pub fn own_spans(&self, item: Option<&Item>) -> Vec<Span> {
        let whole = item.map_or(0..self.source.code.len(), |item| item.body.clone());
        let mut spans = Vec::new();
        let mut start = whole.start;
        for child in self.children(item) {
            spans.push(start..child.head.start);
            start = child.body.end;
        }
        spans.push(start..whole.end);
        spans
    }

    /// Whether anything but its definition names the item, or other files could.
    pub fn is_used(&self, item: &Item) -> bool {
        let is_word = |at| self.source.byte(at).is_ascii_alphanumeric() || self.source.byte(at) == b'_';
        let mentions = self.source.code.match_indices(&item.name);
        let mut mentions =
            mentions.filter(|(at, name)| !is_word(at.wrapping_sub(1)) && !is_word(at + name.len()));
        let head = self.source.code(&item.head);
        mentions.nth(1).is_some() || head.contains('@') || head.contains("export") || head.contains("pub")
    }
}

fn declared(source: &Source) -> Vec<Item> {
    let language = source.language;
    let mut hits: Vec<(Hit, Role)> = Vec::new();
    for (pattern, role) in [(&language.function, Role::Function), (&language.group, Role::Group)] {
        hits.extend(pattern.hits(&source.code).into_iter().map(|hit| (hit, role)));
    }
    hits.sort_by_key(|(hit, _)| hit.group.start);

    let mut items: Vec<Item> = Vec::new();
    for (index, (hit, role)) in hits.iter().enumerate() {
        let next = hits.get(index + 1).map_or(source.code.len(), |(next, _)| next.group.start);
        let Some(body) = declared_body(source, hit).filter(|body| body.start <= next) else { continue };
        let earliest = items.last().map(|last| last.body.end).filter(|end| *end <= hit.whole.start);
        let head = head_start(source, hit.group.start, earliest.unwrap_or(0))..body.start;
        let is_test = *role == Role::Function && language.test_head.matches(source.code(&head));
        let role = if is_test { Role::Test } else { *role };
        let name = source.unquoted(&hit.group).to_owned();
        items.push(Item { role, name, name_span: hit.group.clone(), head, body, parent: None });
    }
    items
}

fn declared_body(source: &Source, hit: &Hit) -> Option<Span> {
    if source.language.indented {
        return source.blocks_in(&(hit.group.end..source.code.len())).first().map(|block| block.body.clone());
    }
    let mut at = source.scan(hit.group.end, b"{;=");
    while source.byte(at) == b'=' {
        let is_arrow = source.byte(at + 1) == b'>';
        if is_arrow || source.code(&(0..at)).trim_end().ends_with(')') {
            return Some(expression_body(source, at + 1 + usize::from(is_arrow)));
        }
        at = source.scan(at + 1, b"{;=");
    }
    braced(source, at)
}

fn braced(source: &Source, open: usize) -> Option<Span> {
    source.partner(open).filter(|_| source.byte(open) == b'{').map(|close| open + 1..close)
}

/// What follows `=` or `=>`: a block, perhaps handed to a wrapper such as `runTest`, or an expression.
fn expression_body(source: &Source, at: usize) -> Span {
    let start = source.skip_space(at);
    braced(source, source.scan(start, b"{;\n")).unwrap_or_else(|| start..source.statement_end(start))
}

/// Where the annotations of the definition named at `name` begin.
fn head_start(source: &Source, name: usize, earliest: usize) -> usize {
    let mut start = source.scan_back(name, b"\n{};").max(earliest);
    while start > earliest && source.byte(start - 1) == b'\n' {
        let above = source.scan_back(start - 1, b"\n{};").max(earliest);
        let line = source.code(&(above..start)).trim();
        if !(line.is_empty() || line.starts_with('@') || line.starts_with("#[")) {
            break;
        }
        start = above;
    }
    source.skip_space(start)
}

/// A test or group such as `it.each(rows)("name", () => { … })` `test("name") { … }` or `"name" { … }`.
fn called(source: &Source, hit: &Hit, role: Role) -> Option<Item> {
    let mut at = hit.group.end;
    if source.byte(hit.group.start) == b'"' {
        let body = braced(source, source.scan(at, b"{"))?;
        let (name, head) = (source.unquoted(&hit.group).to_owned(), hit.group.start..body.start);
        return Some(Item { role, name, name_span: hit.group.clone(), head, body, parent: None });
    }
    let mut arguments = None;
    loop {
        let next = source.skip_space(at);
        at = match source.byte(next) {
            b'.' if arguments.is_none() => source.scan(next + 1, b".(\" \n;,"),
            b'"' if next == at => source.scan(next + 1, b"\"") + 1,
            b'(' if next == at || arguments.is_none() => {
                arguments = Some(next + 1..source.partner(next)?);
                source.partner(next)? + 1
            }
            _ => break,
        };
    }
    let arguments = arguments?;
    let callee = source.code(&(hit.group.start..arguments.start - 1));
    if role == Role::Test && NOT_A_TEST.matches(callee) {
        return None;
    }
    let name_span = source.skip_space(arguments.start)..source.scan(arguments.start, b",");
    let callback = callback_body(source, &(name_span.end..arguments.end));
    if callback.is_none() && source.byte(name_span.start) != b'"' {
        return None;
    }
    let body = callback.or_else(|| braced(source, source.skip_space(at)));
    let body = body.unwrap_or(name_span.end..arguments.end);
    let name = source.unquoted(&name_span).to_owned();
    Some(Item { role, name, name_span, head: hit.group.start..body.start, body, parent: None })
}

fn callback_body(source: &Source, arguments: &Span) -> Option<Span> {
    let keyword = CALLBACK.hits_in(&source.code, arguments).into_iter().next()?.whole;
    match source.code(&keyword) {
        "=>" => Some(expression_body(source, keyword.end)),
        _ => braced(source, source.scan(keyword.end, b"{")),
    }
}
