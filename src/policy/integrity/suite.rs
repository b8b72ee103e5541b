//! The tests of a tree, each reduced to what a comparison needs.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::checks::{Checks, FRAMEWORK, covers, failures};
use super::language::Language;
use super::outline::{Item, Outline, Role};
use super::pattern::{Pattern, re};
use super::skips::{Skip, Skips, is_focused};
use super::source::{Kind, Source, Span, Token};
use super::tree::Tree;

/// How many calls deep a helper's assertions are looked for.
const HELPER_DEPTH: usize = 3;
/// A longer string is compared word by word, so that a small edit keeps most of it.
const SHORT_STRING: usize = 24;

static CALL: Pattern = re(r"([A-Za-z_$][\w$]*)!?\(");
/// A call that is taken to assert when its definition is not at hand.
static LIKELY_HELPER: Pattern =
    re(r"\A(?:(?i:_?(?:check|verify|ensure|must|compare))\w*!?\(|\w+\(\s*t\s*[,)])");
static IMPORT: Pattern = re(r"^\s*(?:import|from|use|package)\b.*|.*\brequire\(.*");

pub struct Test {
    pub file: String,
    /// The names of the classes, modules or groups around it.
    pub scope: Vec<String>,
    pub name: String,
    /// All of it but its name, however it is formatted.
    pub content: Vec<Token>,
    pub body: Vec<Token>,
    pub skips: Vec<Skip>,
    pub is_focused: bool,
    /// Its own assertions that can fail.
    pub assertions: Vec<Vec<Token>>,
    /// Those, and the ones in the helpers that it calls.
    pub checks: usize,
    pub disarmed: usize,
    pub early_returns: usize,
    /// What it is about: the names that it calls and the values that it uses.
    pub subjects: BTreeSet<String>,
    /// Every name and value in it and in the helpers that it names.
    reach: BTreeSet<String>,
    /// Those outside any function of its file, where tables of cases are kept.
    surroundings: Rc<BTreeSet<String>>,
}

impl Test {
    pub fn mentions(&self, subject: &str) -> bool {
        self.reach.contains(subject) || self.surroundings.contains(subject)
    }
}

pub struct Suite<'a> {
    pub tree: &'a Tree,
    outlines: RefCell<HashMap<String, Rc<Outline>>>,
    /// For a file and a name called in it, the file that defines the name.
    homes: RefCell<HashMap<(String, String), Option<String>>>,
}

impl<'a> Suite<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Suite { tree, outlines: RefCell::default(), homes: RefCell::default() }
    }

    pub fn outline(&self, file: &str) -> Option<Rc<Outline>> {
        let (language, text) = (Language::of(file)?, self.tree.text(file)?);
        let mut outlines = self.outlines.borrow_mut();
        Some(outlines.entry(file.to_owned()).or_insert_with(|| Outline::new(language, text).into()).clone())
    }

    pub fn tests_in(&self, file: &str) -> Vec<Test> {
        let Some(outline) = self.outline(file) else { return Vec::new() };
        let mut skips = Skips::new(&outline, self.tree);
        let surroundings = Rc::new(surroundings(&outline));
        let tests = outline.items.iter().filter(|item| item.role == Role::Test);
        tests.map(|item| self.test(file, &outline, item, skips.of(item), surroundings.clone())).collect()
    }

    fn test(
        &self,
        file: &str,
        outline: &Outline,
        item: &Item,
        skips: Vec<Skip>,
        surroundings: Rc<BTreeSet<String>>,
    ) -> Test {
        let source = &outline.source;
        let checks = Checks::of(outline, item);
        let content = [item.head.start..item.name_span.start, item.name_span.end..item.body.end]
            .map(|s| source.tokens(&s));
        let content = content.concat();
        let mut reach = terms(&content);
        for _ in 0..HELPER_DEPTH {
            let helpers =
                outline.items.iter().filter(|i| i.role == Role::Function && reach.contains(&i.name));
            let added: Vec<_> = helpers.flat_map(|helper| source.tokens(&helper.body)).collect();
            reach.extend(terms(&added));
        }
        Test {
            file: file.to_owned(),
            scope: outline.lineage(item).skip(1).map(|outer| outer.name.clone()).collect(),
            name: item.name.clone(),
            body: source.tokens(&item.body),
            skips,
            is_focused: outline.lineage(item).any(|item| is_focused(outline, item)),
            assertions: checks.live.iter().map(|span| source.tokens(span)).collect(),
            checks: self.count_checks(file, outline, item, HELPER_DEPTH),
            disarmed: checks.disarmed,
            early_returns: checks.early_returns,
            subjects: subjects(source, item),
            content,
            reach,
            surroundings,
        }
    }

    /// The live assertions of `item`, and of its helpers down to `depth` calls.
    pub fn count_checks(&self, file: &str, outline: &Outline, item: &Item, depth: usize) -> usize {
        let source = &outline.source;
        let checks = Checks::of(outline, item);
        let mut count = checks.live.len();
        if depth == 0 || count > 0 && depth < HELPER_DEPTH {
            return count;
        }
        let mut known = HashMap::new();
        for call in CALL.hits_in(&source.code, &item.body) {
            let name = source.code(&call.group);
            if covers(&checks.dead, call.whole.start) || covers(&checks.live, call.whole.start) {
                continue;
            }
            let inside = *known.entry(name).or_insert_with(|| self.checks_in_helper(file, name, depth - 1));
            let call_text = source.code(&(call.whole.start..item.body.end));
            count += inside
                .unwrap_or_else(|| usize::from(LIKELY_HELPER.matches(call_text) && !FRAMEWORK.matches(name)));
        }
        // A test may be handed over by name, as in `it("adds", checkAdding)`.
        let name = source.code(&item.body).trim_matches([',', ' ', '\n']);
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        count + is_name.then(|| self.checks_in_helper(file, name, depth - 1)).flatten().unwrap_or(0)
    }

    fn checks_in_helper(&self, file: &str, name: &str, depth: usize) -> Option<usize> {
        let key = (file.to_owned(), name.to_owned());
        let home = self.homes.borrow_mut().entry(key).or_insert_with(|| self.home_of(file, name)).clone()?;
        let outline = self.outline(&home)?;
        let definitions = outline.items.iter().filter(|item| item.name == name && item.role != Role::Group);
        definitions.map(|helper| self.count_checks(&home, &outline, helper, depth)).max()
    }

    /// `file` itself or another file of test code that defines `name`.
    fn home_of(&self, file: &str, name: &str) -> Option<String> {
        let others = self.tree.texts().filter(|(path, text)| is_test_code(path) && text.contains(name));
        let others = others.map(|(path, _)| path).filter(|path| Language::of(path) == Language::of(file));
        let defines = |path: &&str| {
            let is_it = |item: &Item| item.role == Role::Function && item.name == name;
            self.outline(path).is_some_and(|outline| outline.items.iter().any(is_it))
        };
        [file].into_iter().chain(others).find(defines).map(str::to_owned)
    }
}

/// Tests and what supports them, as opposed to the code under test.
pub fn is_test_code(path: &str) -> bool {
    static TEST_CODE: Pattern = re(r"(?i:test|\bspec|helper)");
    TEST_CODE.matches(path)
}

fn surroundings(outline: &Outline) -> BTreeSet<String> {
    let source = &outline.source;
    let groups = outline.items.iter().filter(|item| item.role == Role::Group);
    let mut spans: Vec<Span> = groups.clone().map(|group| group.head.clone()).collect();
    spans.extend(groups.map(Some).chain([None]).flat_map(|group| outline.own_spans(group)));
    let imports = |span| IMPORT.hits_in(&source.code, span).into_iter().map(|hit| hit.whole).collect();
    let tokens = spans.iter().flat_map(|span| tokens_outside(source, span, imports(span)));
    terms(&tokens.collect::<Vec<_>>())
}

fn subjects(source: &Source, item: &Item) -> BTreeSet<String> {
    let mut messages = failures(source, &item.body);
    messages.retain(|span| !source.code(span).contains("raises("));
    let mut tokens = tokens_outside(source, &item.body, messages);
    tokens.retain(|token| match token.kind {
        Kind::Literal => true,
        Kind::Word if !token.text.starts_with(char::is_uppercase) => false,
        _ => !FRAMEWORK.matches(&token.text),
    });
    let cases = source.tokens(&(item.head.start..item.name_span.start));
    tokens.extend(cases.into_iter().filter(|token| token.kind == Kind::Literal));
    terms(&tokens)
}

fn tokens_outside(source: &Source, span: &Span, holes: Vec<Span>) -> Vec<Token> {
    let starts = [span.start].into_iter().chain(holes.iter().map(|hole| hole.end));
    let ends = holes.iter().map(|hole| hole.start).chain([span.end]);
    starts.zip(ends).flat_map(|(start, end)| source.tokens(&(start..end))).collect()
}

/// The names and values among `tokens`.
pub fn terms(tokens: &[Token]) -> BTreeSet<String> {
    let mut terms = BTreeSet::new();
    for Token { text, .. } in tokens.iter().filter(|token| token.kind != Kind::Sign) {
        if text.len() > SHORT_STRING || text.contains(',') {
            let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
            terms.extend(words.filter(|word| !word.is_empty()).map(str::to_owned));
        } else {
            terms.insert(text.clone());
        }
    }
    terms
}
