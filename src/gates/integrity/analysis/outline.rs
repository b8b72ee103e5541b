//! The tests, groups of tests and other functions of one file.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::language::Language;
use super::source::{MaskedSource, Span, word_counts};
use crate::toolchain::pattern::{Hit, Pattern, re};

static CALLBACK: Pattern = re(r"=>|\bfunc(?:tion)?\b");
static NOT_A_TEST: Pattern =
    re(r"\.(?:before|after|use|extend|step|set[A-Z]|configure|info|slow|describe)\w*$");

pub struct Outline {
    pub source: MaskedSource,
    /// Outer items come before those inside them. A file that is too deep has none.
    pub items: Vec<OutlineItem>,
    /// The items by where their parent starts, and by name.
    children: HashMap<Option<usize>, Vec<usize>>,
    names: HashMap<String, Vec<usize>>,
    repeated_words: OnceCell<HashSet<String>>,
    /// Where each name is last given another value.
    rebindings: OnceCell<HashMap<String, usize>>,
}

/// A test, a group of tests or a function.
pub struct OutlineItem {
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

impl OutlineItem {
    /// An item that stands for code that is in no function.
    pub fn around(body: Span) -> Self {
        // No item starts there, so none is taken for a child.
        let nowhere = usize::MAX..usize::MAX;
        OutlineItem {
            role: Role::Test,
            name: String::new(),
            name_span: 0..0,
            head: nowhere,
            body,
            parent: None,
        }
    }

    pub fn span(&self) -> Span {
        self.head.start.min(self.body.start)..self.body.end
    }
}

impl Outline {
    pub fn new(language: &'static Language, path: &str, text: &str) -> Self {
        let source = MaskedSource::new(language, path, text);
        let mut items = if source.is_too_deep { Vec::new() } else { items_of(&source) };
        let mut children = HashMap::<_, Vec<_>>::new();
        let mut names = HashMap::<_, Vec<_>>::new();
        let mut open: Vec<(usize, Span)> = Vec::new();
        for (index, item) in items.iter_mut().enumerate() {
            open.retain(|(_, span)| item.head.start < span.end);
            item.parent = open.last().map(|(parent, _)| *parent);
            children.entry(open.last().map(|(_, span)| span.start)).or_default().push(index);
            names.entry(item.name.clone()).or_default().push(index);
            open.push((index, item.head.start..item.body.end));
        }
        Outline {
            source,
            items,
            children,
            names,
            repeated_words: OnceCell::new(),
            rebindings: OnceCell::new(),
        }
    }

    pub fn parent(&self, item: &OutlineItem) -> Option<&OutlineItem> {
        self.items.get(item.parent?)
    }

    /// The item itself, then those around it.
    pub fn ancestors<'a>(&'a self, item: &'a OutlineItem) -> impl Iterator<Item = &'a OutlineItem> {
        std::iter::successors(Some(item), |item| self.parent(item))
    }

    /// The items directly inside `item`, or at the top of the file.
    pub fn children(&self, item: Option<&OutlineItem>) -> impl Iterator<Item = &OutlineItem> {
        let children = self.children.get(&item.map(|item| item.head.start));
        children.into_iter().flatten().map(|index| &self.items[*index])
    }

    pub fn named(&self, name: &str) -> impl DoubleEndedIterator<Item = &OutlineItem> + use<'_> {
        self.names.get(name).into_iter().flatten().map(|index| &self.items[*index])
    }

    /// The items that start inside `span`, at any depth.
    pub fn items_in(&self, span: &Span) -> &[OutlineItem] {
        let first_from = |at| self.items.partition_point(|item| item.head.start < at);
        self.items.get(first_from(span.start)..first_from(span.end)).unwrap_or_default()
    }

    /// The parts of the body of `item`, or of the file, that belong to nothing inside it.
    pub fn own_spans(&self, item: Option<&OutlineItem>) -> Vec<Span> {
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
    pub fn is_used(&self, item: &OutlineItem) -> bool {
        let repeated = self.repeated_words.get_or_init(|| {
            let counts = word_counts(&self.source.code).into_iter();
            counts.filter(|(_, count)| *count > 1).map(|(word, _)| word.to_owned()).collect()
        });
        let head = self.source.code(&item.head);
        repeated.contains(&item.name) || head.contains('@') || head.contains("export") || head.contains("pub")
    }

    /// Whether a later definition beside it, or a later statement, takes the item's name.
    pub fn is_replaced(&self, item: &OutlineItem) -> bool {
        let source = &self.source;
        let rebindings = self.rebindings.get_or_init(|| {
            let hits = source.language.rebinding.iter().flat_map(|pattern| pattern.hits(&source.code));
            hits.map(|hit| (source.code(&hit.group).to_owned(), hit.group.start)).collect()
        });
        let mut later = self.named(&item.name).rev().take_while(|other| other.head.start > item.head.start);
        later.any(|other| other.parent == item.parent)
            || rebindings.get(&item.name).is_some_and(|at| *at >= item.body.end)
    }
}

fn items_of(source: &MaskedSource) -> Vec<OutlineItem> {
    let language = source.language;
    let mut items = declared(source);
    for (pattern, role) in [(&language.group_call, Role::Group), (&language.test_call, Role::Test)] {
        items.extend(pattern.hits(&source.code).iter().filter_map(|hit| called(source, hit, role)));
    }
    items.sort_by_key(|item| (item.head.start, Reverse(item.body.end)));
    items.dedup_by_key(|item| item.head.start);
    items
}

fn declared(source: &MaskedSource) -> Vec<OutlineItem> {
    let language = source.language;
    let mut hits: Vec<(Hit, Role)> = Vec::new();
    for (pattern, role) in [(&language.function, Role::Function), (&language.group, Role::Group)] {
        hits.extend(pattern.hits(&source.code).into_iter().map(|hit| (hit, role)));
    }
    hits.sort_by_key(|(hit, _)| hit.group.start);

    let mut items: Vec<OutlineItem> = Vec::new();
    for (index, (hit, role)) in hits.iter().enumerate() {
        let next = hits.get(index + 1).map_or(source.code.len(), |(next, _)| next.group.start);
        let Some(body) = declared_body(source, hit).filter(|body| body.start <= next) else { continue };
        let earliest = items.last().map(|last| last.body.end).filter(|end| *end <= hit.whole.start);
        let head = head_start(source, hit.group.start, earliest.unwrap_or(0))..body.start;
        let is_test = *role == Role::Function && language.test_head.matches(source.code(&head));
        let role = if is_test { Role::Test } else { *role };
        let name = source.unquoted(&hit.group).to_owned();
        items.push(OutlineItem { role, name, name_span: hit.group.clone(), head, body, parent: None });
    }
    items
}

fn declared_body(source: &MaskedSource, hit: &Hit) -> Option<Span> {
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

fn braced(source: &MaskedSource, open: usize) -> Option<Span> {
    if source.byte(open) != b'{' {
        return None;
    }
    Some(open + 1..source.partner(open)?)
}

/// What follows `=` or `=>`: a block, perhaps handed to a wrapper such as `runTest`, or an expression.
fn expression_body(source: &MaskedSource, at: usize) -> Span {
    let start = source.skip_space(at);
    braced(source, source.scan(start, b"{;\n")).unwrap_or_else(|| start..source.statement_end(start))
}

/// Where the annotations of the definition named at `name` begin.
fn head_start(source: &MaskedSource, name: usize, earliest: usize) -> usize {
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
fn called(source: &MaskedSource, hit: &Hit, role: Role) -> Option<OutlineItem> {
    let mut at = hit.group.end;
    if source.byte(hit.group.start) == b'"' {
        let body = braced(source, source.scan(at, b"{"))?;
        let name = source.unquoted(&hit.group).to_owned();
        let head = hit.group.start..body.start;
        return Some(OutlineItem { role, name, name_span: hit.group.clone(), head, body, parent: None });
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
    Some(OutlineItem { role, name, name_span, head: hit.group.start..body.start, body, parent: None })
}

fn callback_body(source: &MaskedSource, arguments: &Span) -> Option<Span> {
    let keyword = CALLBACK.hits_in(&source.code, arguments).into_iter().next()?.whole;
    match source.code(&keyword) {
        "=>" => Some(expression_body(source, keyword.end)),
        _ => braced(source, source.scan(keyword.end, b"{")),
    }
}
