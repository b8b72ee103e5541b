//! What in a file keeps one of its tests from running or from counting.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::checks::{covers, dead_blocks};
use super::early_exits::{group_return, one_sided_branch};
use super::language::Language;
use super::outline::{Outline, OutlineItem, Role};
use super::source::{CodeToken, MaskedSource, Span};
use crate::text;
use crate::toolchain::file_set::FileSet;
use crate::toolchain::pattern::{Pattern, re};

/// A decorator, or the function that a statement calls.
static APPLIED_NAME: Pattern = re(r"@(?:\w+\.)*(\w+)|\A[\s;]*(\w+)[.(]");
/// A name that is given to a skip, such as `later = unittest.skip("…")` or `maybe = ci ? it : it.skip`.
static ALIAS: Pattern = re(
    r"^[ \t]*(?:export )?(?:const |let |var )?(\w+) =\s[^{\n]*(?:\b(?:mark|unittest)\.skip|\b(?:it|test|describe)\.skip\b)",
);
static SKIPPING_CALLEE: Pattern = re(r"\b(?:it|test|describe)\.skip\b|\bx(?:it|describe)\b");
/// A condition that holds only under a tool that runs the tests a second time.
static FOR_A_TOOL: Pattern = re(
    r"\A#!?\[\s*(?:cfg_attr\(\s*|cfg\(\s*(?:all\(\s*test\s*,\s*)?not\(\s*)(?:miri|loom|tarpaulin|coverage)\s*(?:,|\)+\])",
);
static YIELD: Pattern = re(r"\byield\b");
/// A decorator that runs a generator to its end.
static DRIVES_GENERATOR: Pattern = re(r"(?i)@.*(?:callbacks|gen_test|coroutine|fixture|contextmanager)");
static CASE: Pattern = re(r"\bparam\(");
static BASES: Pattern = re(r"\bclass\s+\w+(\([^)]*\).*|.*)");

/// One obstacle to a test's running. A test is worse off when it has more of some kind than it had.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skip {
    pub kind: SkipKind,
    pub what: String,
    /// The values of the one row of a table that it holds for.
    pub case: Option<Vec<CodeToken>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SkipKind {
    Always,
    /// It is skipped under a condition, which may hold on this machine.
    Sometimes,
    /// It is skipped under Miri or the like, so that the usual run still has it.
    ForATool,
    ExpectedToFail,
    NotCollected,
    Shadowed,
}

/// What any file of a tree may define for the others, read once.
pub struct SharedDefinitions<'a> {
    tree: &'a FileSet,
    aliases: OnceCell<Vec<(&'static Language, &'a str)>>,
    base_classes: OnceCell<HashSet<&'a str>>,
}

impl<'a> SharedDefinitions<'a> {
    pub fn new(tree: &'a FileSet) -> Self {
        SharedDefinitions { tree, aliases: OnceCell::new(), base_classes: OnceCell::new() }
    }

    fn aliases(&self, language: &'static Language) -> impl Iterator<Item = &'a str> {
        let all = self.aliases.get_or_init(|| {
            let texts = self.tree.texts().filter(|(_, text)| text.contains(".skip"));
            let texts = texts.filter_map(|(path, text)| Some((Language::of(path)?, text)));
            let named =
                texts.flat_map(|(of, text)| ALIAS.found(text).into_iter().map(move |name| (of, name)));
            // A file may give `it` another meaning, but only for itself.
            named.filter(|(_, name)| !["it", "test", "describe"].contains(name)).collect()
        });
        all.iter().filter(move |(of, _)| *of == language).map(|(_, name)| *name)
    }

    fn is_inherited(&self, class: &str) -> bool {
        let bases = self.base_classes.get_or_init(|| {
            let lists = self.tree.texts().flat_map(|(_, text)| BASES.found(text));
            lists.flat_map(|list| list.split(|c: char| !c.is_alphanumeric() && c != '_')).collect()
        });
        bases.contains(class)
    }
}

pub struct Skips<'a, 'tree> {
    outline: &'a Outline,
    shared: &'a SharedDefinitions<'tree>,
    dead: Vec<Span>,
    has_focus: bool,
    aliases: Vec<&'a str>,
    /// The helpers and fixtures that skip whoever uses them.
    skipping_helpers: Vec<&'a str>,
    /// What each group, or the file, passes on to all that is inside it, by where it starts.
    inherited: HashMap<Option<usize>, Vec<Skip>>,
}

impl Skip {
    pub fn new(kind: SkipKind, what: impl Into<String>) -> Self {
        Skip { kind, what: what.into(), case: None }
    }
}

impl<'a, 'tree> Skips<'a, 'tree> {
    pub fn new(outline: &'a Outline, shared: &'a SharedDefinitions<'tree>) -> Self {
        let mut dead = dead_blocks(&outline.source, &(0..outline.source.code.len()));
        for group in outline.items.iter().filter(|item| item.role == Role::Group) {
            dead.extend(group_return(outline, group).map(|at| at..group.body.end));
        }
        let has_focus = outline.items.iter().any(|item| is_focused(outline, item));
        let source = &outline.source;
        let language = source.language;
        let mut aliases = ALIAS.found(&source.code);
        aliases.extend(shared.aliases(language).map(|name| -> &'a str { name }));
        let skips_its_user = |item: &&OutlineItem| {
            item.role == Role::Function
                && !language.setup_head.matches(source.code(&item.head))
                && outline.ancestors(item).all(|outer| outer.role != Role::Test)
                && language.skip_statement.matches(source.code(&item.body))
        };
        let skipping_helpers =
            outline.items.iter().filter(skips_its_user).map(|item| item.name.as_str()).collect();
        Skips { outline, shared, dead, has_focus, aliases, skipping_helpers, inherited: HashMap::new() }
    }

    pub fn of(&mut self, test: &OutlineItem) -> Vec<Skip> {
        let outline = self.outline;
        let mut skips = Vec::new();
        for item in outline.ancestors(test).map(Some).chain([None]) {
            let known = self.inherited.entry(item.map(|item| item.head.start));
            skips.extend_from_slice(known.or_insert_with(|| own_skips(outline, item, self.shared)));
        }
        skips.extend(self.indirect(test));
        if covers(&self.dead, test.head.start) {
            skips.push(Skip::new(SkipKind::Always, "is now in code that never runs"));
        }
        if self.has_focus && !outline.ancestors(test).any(|item| is_focused(outline, item)) {
            skips.push(Skip::new(SkipKind::Shadowed, "is now shadowed by `.only` on another test"));
        }
        if needs_a_base_class(outline, test, self.shared) {
            skips.push(Skip::new(
                SkipKind::NotCollected,
                "is no longer collected: its class is not a test case",
            ));
        }
        skips
    }

    /// Skips that stand behind another name, or in code around the test that is no group.
    fn indirect(&self, test: &OutlineItem) -> Vec<Skip> {
        let outline = self.outline;
        let source = &outline.source;
        let file = 0..source.code.len();
        let is_an_item =
            |lead: &Span| outline.ancestors(test).any(|item| item.head.contains(&(lead.end - 1)));
        let leads = source.blocks_around(test.head.start, &file).map(|block| block.lead.clone());
        let leads: Vec<Span> = leads.filter(|lead| !lead.is_empty() && !is_an_item(lead)).collect();
        let heads = outline.ancestors(test).map(|item| &item.head).chain(&leads);

        let mut causes: Vec<&str> = heads.flat_map(|head| APPLIED_NAME.found(source.code(head))).collect();
        causes.retain(|name| self.aliases.contains(name));
        causes.extend(leads.iter().flat_map(|lead| SKIPPING_CALLEE.found(source.code(lead))));
        let words = || source.code(&test.span()).split(|c: char| !c.is_alphanumeric() && c != '_');
        causes.extend(self.skipping_helpers.iter().filter(|name| words().any(|word| word == **name)));
        if !covers(&self.dead, test.head.start)
            && let Some(lead) = one_sided_branch(source, test.head.start, &file)
        {
            causes.push(source.original(&lead).trim());
        }
        let skip = |cause| {
            Skip::new(SkipKind::Sometimes, format!("is now skipped (`{}`)", text::one_line(cause, 60)))
        };
        causes.into_iter().map(skip).collect()
    }
}

pub fn is_for_a_tool(mark: &str) -> bool {
    mark.starts_with('#') && FOR_A_TOOL.matches(mark)
}

pub fn is_focused(outline: &Outline, item: &OutlineItem) -> bool {
    item.role != Role::Function && outline.source.language.focus.matches(outline.source.code(&item.head))
}

fn own_skips(outline: &Outline, item: Option<&OutlineItem>, shared: &SharedDefinitions) -> Vec<Skip> {
    let source = &outline.source;
    let language = source.language;

    let mut skips = Vec::new();
    if let Some(item) = item {
        if item.role != Role::Function {
            let marks = language.skip_mark.hits_in(&source.code, &item.head);
            skips.extend(marks.iter().map(|hit| skip_at(source, &hit.whole, false)));
            skips.extend(expected_failures(source, &item.head));
            if language.skip_name.matches(&item.name) {
                skips.push(skip_at(source, &item.name_span, true));
            }
        }
        skips.extend(misplacement(outline, item, shared));
    }
    let is_setup = |child: &&OutlineItem| language.setup_head.matches(source.code(&child.head));
    for owner in outline.children(item).filter(is_setup).map(Some).chain([item]) {
        let body = owner.map_or(0..source.code.len(), |owner| owner.body.clone());
        for span in outline.own_spans(owner) {
            for hit in language.skip_statement.hits_in(&source.code, &span) {
                let is_guarded = source.blocks_around(hit.whole.start, &body).next().is_some();
                skips.push(skip_at(source, &hit.whole, is_guarded));
            }
            skips.extend(expected_failures(source, &span));
        }
    }
    skips
}

/// The skip that is written at `span`. A guarded one stands under a condition.
fn skip_at(source: &MaskedSource, span: &Span, is_guarded: bool) -> Skip {
    let case = case_around(source, span.start);
    let kind = if is_for_a_tool(source.code(span)) {
        SkipKind::ForATool
    } else if case.is_none() && !is_guarded && source.language.unconditional.matches(source.code(span)) {
        SkipKind::Always
    } else {
        SkipKind::Sometimes
    };
    Skip { kind, what: format!("is now skipped (`{}`)", quoted(source, span)), case }
}

fn expected_failures(source: &MaskedSource, span: &Span) -> Vec<Skip> {
    let hits = source.language.expected_failure.hits_in(&source.code, span);
    hits.iter()
        .map(|hit| Skip {
            kind: SkipKind::ExpectedToFail,
            what: format!(
                "is now expected to fail (`{}`)",
                quoted(source, &hit.whole).trim_start_matches("#[")
            ),
            case: case_around(source, hit.whole.start),
        })
        .collect()
}

fn quoted(source: &MaskedSource, span: &Span) -> String {
    text::one_line(source.original(span).trim_end_matches('('), 60)
}

/// The values of the `pytest.param(…)` that `at` is in.
fn case_around(source: &MaskedSource, at: usize) -> Option<Vec<CodeToken>> {
    let opens = CASE.hits_in(&source.code, &(source.scan_back(at, b"\n")..at));
    let open = opens.iter().map(|hit| hit.whole.end).rfind(|open| source.partner(open - 1) > Some(at))?;
    let tokens = source.tokens(&(open..at));
    Some(tokens.into_iter().take_while(|token| !["marks", "id"].contains(&token.text.as_str())).collect())
}

/// Why the runner would not find `item`, or the tests inside it.
fn misplacement(outline: &Outline, item: &OutlineItem, shared: &SharedDefinitions) -> Option<Skip> {
    let source = &outline.source;
    let name = &item.name;
    let is_hidden = match item.role {
        Role::Group => {
            let language = source.language;
            let head = source.code(&item.head);
            let is_inner = outline.parent(item).is_some_and(|parent| parent.role == Role::Group);
            // pytest passes over a plain class that has a constructor.
            let has_constructor =
                !head.contains("Case") && outline.children(Some(item)).any(|child| child.name == "__init__");
            let is_collected = language.collected_group.matches(head)
                && (!is_inner || language.collected_inner_group.matches(head))
                && !has_constructor;
            !is_collected && !shared.is_inherited(name)
        }
        Role::Function => !outline.is_used(item),
        Role::Test => false,
    };
    if is_hidden {
        return Some(Skip::new(SkipKind::NotCollected, format!("is no longer collected inside `{name}`")));
    }
    source.language.rebinding.as_ref()?;
    let parent = outline.parent(item);
    if parent.is_some_and(|parent| parent.role == Role::Test) {
        return Some(Skip::new(SkipKind::NotCollected, "is no longer collected: it is inside another test"));
    }
    let is_plain_case = parent.is_some_and(|class| source.code(&class.head).contains("(unittest.TestCase)"));
    if is_plain_case && item.role == Role::Test && source.code(&item.head).starts_with("async def") {
        return Some(Skip::new(SkipKind::NotCollected, "is now `async` in a class that never awaits it"));
    }
    let yields = || outline.own_spans(Some(item)).iter().any(|span| YIELD.matches(source.code(span)));
    if item.role == Role::Test && yields() && !DRIVES_GENERATOR.matches(source.code(&item.head)) {
        return Some(Skip::new(SkipKind::NotCollected, "now has a `yield`, so its body is never run"));
    }
    if outline.is_replaced(item) {
        return Some(Skip::new(SkipKind::Shadowed, format!("is now shadowed by a later `{name}`")));
    }
    None
}

/// A `unittest` method whose class has lost its base, or which is no longer in a class.
fn needs_a_base_class(outline: &Outline, test: &OutlineItem, shared: &SharedDefinitions) -> bool {
    let source = &outline.source;
    let has_no_base = |class: &OutlineItem| {
        let bases = source.code(&(class.name_span.end..class.head.end)).trim_matches(['(', ')', ':', ' ']);
        matches!(bases, "" | "object") && !shared.is_inherited(&class.name)
    };
    source.language.indented
        && source.code(&test.body).contains("self.assert")
        && outline.parent(test).is_none_or(has_no_base)
}
