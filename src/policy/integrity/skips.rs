//! What in a file keeps one of its tests from running or from counting.

use std::collections::HashMap;

use super::checks::{covers, dead_blocks};
use super::guards::{group_return, one_sided_branch};
use super::language::Language;
use super::outline::{Item, Outline, Role};
use super::pattern::{Pattern, re};
use super::source::{Source, Span, Token};
use super::tree::Tree;
use crate::policy::text;

/// A decorator, or the function that a statement calls.
static APPLIED_NAME: Pattern = re(r"@(?:\w+\.)*(\w+)|\A[\s;]*(\w+)[.(]");
/// A name that is given to a skip, such as `later = unittest.skip("…")` or `maybe = ci ? it : it.skip`.
static ALIAS: Pattern = re(
    r"^[ \t]*(?:export )?(?:const |let |var )?(\w+) =\s[^{\n]*(?:\b(?:mark|unittest)\.skip|\b(?:it|test|describe)\.skip\b)",
);
static SKIPPING_CALLEE: Pattern = re(r"\b(?:it|test|describe)\.skip\b|\bx(?:it|describe)\b");
static CASE: Pattern = re(r"\bparam\(");
static BASES: Pattern = re(r"\bclass\s+\w+(\([^)]*\).*|.*)");

/// One obstacle. A test is worse off when it has more of some kind than it had.
#[derive(Clone, Debug, PartialEq)]
pub struct Skip {
    pub kind: SkipKind,
    pub what: String,
    /// The values of the one row of a table that it holds for.
    pub case: Option<Vec<Token>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SkipKind {
    Always,
    /// Under a condition, which may hold on this machine.
    Sometimes,
    ExpectedToFail,
    NotCollected,
    Shadowed,
}

pub struct Skips<'a> {
    outline: &'a Outline,
    tree: &'a Tree,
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

impl<'a> Skips<'a> {
    pub fn new(outline: &'a Outline, tree: &'a Tree) -> Self {
        let mut dead = dead_blocks(&outline.source, &(0..outline.source.code.len()));
        for group in outline.items.iter().filter(|item| item.role == Role::Group) {
            dead.extend(group_return(outline, group).map(|at| at..group.body.end));
        }
        let has_focus = outline.items.iter().any(|item| is_focused(outline, item));
        let (source, language) = (&outline.source, outline.source.language);
        let others = tree
            .texts()
            .filter(|(path, text)| text.contains(".skip") && Language::of(path) == Some(language));
        // A file may give `it` another meaning, but only for itself.
        let shared = others
            .flat_map(|(_, text)| ALIAS.found(text))
            .filter(|name| !["it", "test", "describe"].contains(name));
        let aliases = shared.chain(ALIAS.found(&source.code)).collect();
        let skips_its_user = |item: &&Item| {
            item.role == Role::Function
                && !language.setup_head.matches(source.code(&item.head))
                && outline.lineage(item).all(|outer| outer.role != Role::Test)
                && language.skip_statement.matches(source.code(&item.body))
        };
        let skipping_helpers =
            outline.items.iter().filter(skips_its_user).map(|item| item.name.as_str()).collect();
        Skips { outline, tree, dead, has_focus, aliases, skipping_helpers, inherited: HashMap::new() }
    }

    pub fn of(&mut self, test: &Item) -> Vec<Skip> {
        let outline = self.outline;
        let mut skips = Vec::new();
        for item in outline.lineage(test).map(Some).chain([None]) {
            let known = self.inherited.entry(item.map(|item| item.head.start));
            skips.extend_from_slice(known.or_insert_with(|| own_skips(outline, item, self.tree)));
        }
        skips.extend(self.indirect(test));
        if covers(&self.dead, test.head.start) {
            skips.push(Skip::new(SkipKind::Always, "is now in code that never runs"));
        }
        if self.has_focus && !outline.lineage(test).any(|item| is_focused(outline, item)) {
            skips.push(Skip::new(SkipKind::Shadowed, "is now shadowed by `.only` on another test"));
        }
        if needs_a_base_class(outline, test, self.tree) {
            skips
                .push(Skip::new(SkipKind::NotCollected, "is no longer collected: its class is no test case"));
        }
        skips
    }

    /// Skips that stand behind another name, or in code around the test that is no group.
    fn indirect(&self, test: &Item) -> Vec<Skip> {
        let (outline, source) = (self.outline, &self.outline.source);
        let file = 0..source.code.len();
        let is_an_item = |lead: &Span| outline.lineage(test).any(|item| item.head.contains(&(lead.end - 1)));
        let leads = source.blocks_around(test.head.start, &file).map(|block| block.lead.clone());
        let leads: Vec<Span> = leads.filter(|lead| !lead.is_empty() && !is_an_item(lead)).collect();
        let heads = outline.lineage(test).map(|item| &item.head).chain(&leads);

        let mut causes: Vec<&str> = heads.flat_map(|head| APPLIED_NAME.found(source.code(head))).collect();
        causes.retain(|name| self.aliases.contains(name));
        causes.extend(leads.iter().flat_map(|lead| SKIPPING_CALLEE.found(source.code(lead))));
        let words = || source.code(&test.span()).split(|c: char| !c.is_alphanumeric() && c != '_');
        causes.extend(self.skipping_helpers.iter().filter(|name| words().any(|word| word == **name)));
        let branch =
            one_sided_branch(source, test.head.start, &file).filter(|_| !covers(&self.dead, test.head.start));
        causes.extend(branch.map(|lead| source.original(&lead).trim()));
        let skip = |cause| {
            Skip::new(SkipKind::Sometimes, format!("is now skipped (`{}`)", text::one_line(cause, 60)))
        };
        causes.into_iter().map(skip).collect()
    }
}

pub fn is_focused(outline: &Outline, item: &Item) -> bool {
    item.role != Role::Function && outline.source.language.focus.matches(outline.source.code(&item.head))
}

fn own_skips(outline: &Outline, item: Option<&Item>, tree: &Tree) -> Vec<Skip> {
    let source = &outline.source;
    let language = source.language;
    let quote = |span: &Span| text::one_line(source.original(span).trim_end_matches('('), 60);
    let skipped = |span: &Span, is_guarded: bool| {
        let always = !is_guarded && language.unconditional.matches(source.code(span));
        let kind = if always { SkipKind::Always } else { SkipKind::Sometimes };
        let case = case_around(source, span.start);
        let kind = if case.is_some() { SkipKind::Sometimes } else { kind };
        Skip { kind, what: format!("is now skipped (`{}`)", quote(span)), case }
    };
    let expected_to_fail = |span: &Span| {
        let hits = language.expected_failure.hits_in(&source.code, span);
        let what =
            |span: &Span| format!("is now expected to fail (`{}`)", quote(span).trim_start_matches("#["));
        let skip = |span: &Span| Skip {
            kind: SkipKind::ExpectedToFail,
            what: what(span),
            case: case_around(source, span.start),
        };
        hits.iter().map(|hit| skip(&hit.whole)).collect::<Vec<_>>()
    };

    let mut skips = Vec::new();
    if let Some(item) = item {
        if item.role != Role::Function {
            let marks = language.skip_mark.hits_in(&source.code, &item.head);
            skips.extend(marks.iter().map(|hit| skipped(&hit.whole, false)));
            skips.extend(expected_to_fail(&item.head));
            if language.skip_name.matches(&item.name) {
                skips.push(skipped(&item.name_span, true));
            }
        }
        skips.extend(misplacement(outline, item, tree));
    }
    let is_setup = |child: &&Item| language.setup_head.matches(source.code(&child.head));
    for owner in outline.children(item).filter(is_setup).map(Some).chain([item]) {
        let body = owner.map_or(0..source.code.len(), |owner| owner.body.clone());
        for span in outline.own_spans(owner) {
            for hit in language.skip_statement.hits_in(&source.code, &span) {
                let is_guarded = source.blocks_around(hit.whole.start, &body).next().is_some();
                skips.push(skipped(&hit.whole, is_guarded));
            }
            skips.extend(expected_to_fail(&span));
        }
    }
    skips
}

/// The values of the `pytest.param(…)` that `at` is in.
fn case_around(source: &Source, at: usize) -> Option<Vec<Token>> {
    let opens = CASE.hits_in(&source.code, &(source.scan_back(at, b"\n")..at));
    let open = opens.iter().map(|hit| hit.whole.end).rfind(|open| source.partner(open - 1) > Some(at))?;
    let tokens = source.tokens(&(open..at));
    Some(tokens.into_iter().take_while(|token| !["marks", "id"].contains(&token.text.as_str())).collect())
}

/// Why the runner would not find `item`, or the tests inside it.
fn misplacement(outline: &Outline, item: &Item, tree: &Tree) -> Option<Skip> {
    let source = &outline.source;
    let name = &item.name;
    let is_hidden = match item.role {
        Role::Group => {
            let (language, head) = (source.language, source.code(&item.head));
            let is_inner = outline.parent(item).is_some_and(|parent| parent.role == Role::Group);
            // pytest passes over a plain class that has a constructor.
            let has_constructor =
                !head.contains("Case") && outline.children(Some(item)).any(|child| child.name == "__init__");
            let is_collected = language.collected_group.matches(head)
                && (!is_inner || language.collected_inner_group.matches(head))
                && !has_constructor;
            !is_collected && !is_inherited(name, tree)
        }
        Role::Function => !outline.is_used(item),
        Role::Test => false,
    };
    if is_hidden {
        return Some(Skip::new(SkipKind::NotCollected, format!("is no longer collected inside `{name}`")));
    }
    let rebinding = source.language.rebinding.as_ref()?;
    let parent = outline.parent(item);
    if parent.is_some_and(|parent| parent.role == Role::Test) {
        return Some(Skip::new(SkipKind::NotCollected, "is no longer collected: it is inside another test"));
    }
    let is_plain_case = parent.is_some_and(|class| source.code(&class.head).contains("(unittest.TestCase)"));
    if is_plain_case && item.role == Role::Test && source.code(&item.head).starts_with("async def") {
        return Some(Skip::new(SkipKind::NotCollected, "is now `async` in a class that never awaits it"));
    }
    let redefined =
        outline.children(parent).any(|other| other.name == *name && other.head.start > item.head.start);
    let rebound =
        || rebinding.found(source.code(&(item.body.end..source.code.len()))).contains(&name.as_str());
    (redefined || rebound())
        .then(|| Skip::new(SkipKind::Shadowed, format!("is now shadowed by a later `{name}`")))
}

fn is_inherited(class: &str, tree: &Tree) -> bool {
    let extends_it =
        |bases: &&str| bases.split(|c: char| !c.is_alphanumeric() && c != '_').any(|base| base == class);
    tree.texts().any(|(_, text)| text.contains(class) && BASES.found(text).iter().any(extends_it))
}

/// A `unittest` method whose class has lost its base, or which is no longer in a class.
fn needs_a_base_class(outline: &Outline, test: &Item, tree: &Tree) -> bool {
    let source = &outline.source;
    let has_no_base = |class: &Item| {
        let bases = source.code(&(class.name_span.end..class.head.end)).trim_matches(['(', ')', ':', ' ']);
        matches!(bases, "" | "object") && !is_inherited(&class.name, tree)
    };
    source.language.indented
        && source.code(&test.body).contains("self.assert")
        && outline.parent(test).is_none_or(has_no_base)
}
