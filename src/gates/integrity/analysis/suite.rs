//! The tests of a tree, each reduced to what a comparison needs.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::checks::{Checks, FRAMEWORK, covers, failures};
use super::language::Language;
use super::outline::{Outline, OutlineItem, Role};
use super::skips::{SharedDefinitions, Skip, Skips, is_focused};
use super::source::{CodeToken, MaskedSource, Span, TokenKind, is_too_large};
use crate::toolchain::file_set::FileSet;
use crate::toolchain::pattern::{Pattern, re};

/// How many calls deep a helper's assertions are looked for.
pub const HELPER_DEPTH: usize = 2;
/// A longer string is compared word by word, so that a small edit keeps most of it.
const SHORT_STRING: usize = 24;
/// How many items of one name are looked through for a test's twin.
const MOST_NAMESAKES: usize = 1_000;

static CALL: Pattern = re(r"([A-Za-z_$][\w$]*)!?\(");
/// A test that is handed over by name, as in `it("adds", checkAdding)`.
static BARE_NAME: Pattern = re(r"\A,\s*([\w$]+)\s*\z");
/// A statement that is taken to assert when the function that it calls is not at hand.
static LIKELY_HELPER: Pattern = re(concat!(
    r"\A\s*(?:await\s+)?(?:\w+(?:\.|::))*(_?(?i:check|verify|ensure|must|compare)(?:[_A-Z]\w*)?)!?\(",
    r"|\A.*?\b(\w+)\(\s*t\s*[,)]",
));
static IMPORT: Pattern = re(r"^\s*(?:import|from|use|package)\b.*|.*\brequire\(.*");

/// One test, reduced to what a comparison needs. It holds no positions, so moving it changes nothing.
#[derive(PartialEq, Eq)]
pub struct Test {
    pub file: String,
    /// The names of the classes, modules or groups around it.
    pub scope: Vec<String>,
    pub name: String,
    /// All of its tokens but its name, however it is formatted.
    pub content: Vec<CodeToken>,
    pub body: Vec<CodeToken>,
    pub skips: Vec<Skip>,
    pub tags: BTreeSet<String>,
    pub is_focused: bool,
    /// Its own assertions that can fail.
    pub assertions: Vec<Vec<CodeToken>>,
    /// The assertions that a run may pass by.
    pub optional: Vec<Vec<CodeToken>>,
    /// How many assertions it makes, with those in the helpers that it calls.
    pub checks: usize,
    pub helpers: Vec<String>,
    /// How many of its assertions never run, or have their failure caught.
    pub disabled: usize,
    pub early_returns: usize,
    /// What it is about: the names that it calls and the values that it uses.
    pub subjects: BTreeSet<String>,
    /// Every name and value in it and in the helpers that it names.
    pub reach: BTreeSet<String>,
    /// The names and values outside any function of its file, where tables of cases are kept.
    pub surroundings: Rc<BTreeSet<String>>,
}

impl Test {
    pub fn calls(&self) -> impl Iterator<Item = &String> {
        self.body.iter().filter(|token| token.kind == TokenKind::Call).map(|token| &token.text)
    }

    pub fn mentions(&self, subject: &str) -> bool {
        self.reach.contains(subject) || self.surroundings.contains(subject)
    }
}

/// A file, a name called in it, and how deep to look.
type HelperKey = (String, String, usize);

/// The tests and helpers of one tree. Each file is outlined once, when it is first needed.
pub struct Suite<'a> {
    pub tree: &'a FileSet,
    outlines: RefCell<HashMap<String, Rc<Outline>>>,
    helpers: RefCell<HashMap<HelperKey, Option<usize>>>,
    /// For each name, the files of test code that define such a function.
    homes: OnceCell<HashMap<String, Vec<&'a str>>>,
    shared: SharedDefinitions<'a>,
}

impl<'a> Suite<'a> {
    pub fn new(tree: &'a FileSet) -> Self {
        Suite {
            tree,
            outlines: RefCell::default(),
            helpers: RefCell::default(),
            homes: OnceCell::new(),
            shared: SharedDefinitions::new(tree),
        }
    }

    pub fn outline(&self, file: &str) -> Option<Rc<Outline>> {
        let language = Language::of(file)?;
        let text = self.tree.text(file)?;
        let text = if is_too_large(text) { "" } else { text };
        let mut outlines = self.outlines.borrow_mut();
        Some(
            outlines
                .entry(file.to_owned())
                .or_insert_with(|| Outline::new(language, file, text).into())
                .clone(),
        )
    }

    fn test(
        &self,
        file: &str,
        outline: &Outline,
        item: &OutlineItem,
        skips: Vec<Skip>,
        tags: BTreeSet<String>,
        surroundings: Rc<BTreeSet<String>>,
    ) -> Test {
        let source = &outline.source;
        let checks = Checks::of(outline, item);
        let content = [item.head.start..item.name_span.start, item.name_span.end..item.body.end]
            .map(|s| source.tokens(&s));
        let content = content.concat();
        let helpers = self.helper_calls(file, outline, item, &checks, HELPER_DEPTH);
        let mut reach = terms(&content);
        let is_shared = |other: &&OutlineItem| {
            other.role == Role::Function && outline.ancestors(other).all(|outer| outer.role != Role::Test)
        };
        let mut followed = BTreeSet::new();
        for _ in 0..HELPER_DEPTH {
            let named = reach.iter().flat_map(|name| outline.named(name)).filter(is_shared);
            let named: Vec<&OutlineItem> =
                named.filter(|helper| followed.insert(helper.head.start)).collect();
            reach.extend(named.iter().flat_map(|helper| terms(&source.tokens(&helper.body))));
        }
        Test {
            file: file.to_owned(),
            scope: outline.ancestors(item).skip(1).map(|outer| outer.name.clone()).collect(),
            name: item.name.clone(),
            body: source.tokens(&item.body),
            skips,
            tags,
            is_focused: outline.ancestors(item).any(|item| is_focused(outline, item)),
            assertions: checks.live.iter().map(|span| source.tokens(span)).collect(),
            optional: checks.optional.iter().map(|span| source.tokens(span)).collect(),
            checks: checks.live.len() + helpers.iter().map(|(_, count)| count).sum::<usize>(),
            helpers: helpers.into_iter().map(|(name, _)| name).collect(),
            disabled: checks.disabled,
            early_returns: checks.early_returns,
            subjects: subjects(outline, item),
            content,
            reach,
            surroundings,
        }
    }

    /// The calls in `item` that assert on its behalf, each with how many assertions it makes.
    fn helper_calls(
        &self,
        file: &str,
        outline: &Outline,
        item: &OutlineItem,
        checks: &Checks,
        depth: usize,
    ) -> Vec<(String, usize)> {
        let source = &outline.source;
        let mut names: Vec<Span> =
            CALL.hits_in(&source.code, &item.body).into_iter().map(|hit| hit.group).collect();
        names.extend(BARE_NAME.hits_in(&source.code, &item.body).into_iter().map(|hit| hit.group));
        names.retain(|name| !covers(&checks.dead, name.start) && !covers(&checks.live, name.start));
        let weighed = |span: Span| {
            let name = source.code(&span);
            let guess = || {
                let start = source.scan_back(span.start, b"\n;{").max(item.body.start);
                let end = source.partner(source.scan(span.end, b"(")).map_or(span.end, |close| close + 1);
                let statement = start..end.min(item.body.end);
                let found = LIKELY_HELPER.found(source.code(&statement));
                usize::from(found.contains(&name) && !FRAMEWORK.matches(name))
            };
            (name.to_owned(), self.checks_in_helper(file, name, depth).unwrap_or_else(guess))
        };
        names.into_iter().map(weighed).filter(|(_, count)| *count > 0).collect()
    }

    /// The assertions of the helper that `file` means by `name`, or of those within `depth` calls of it.
    pub fn checks_in_helper(&self, file: &str, name: &str, depth: usize) -> Option<usize> {
        let key = (file.to_owned(), name.to_owned(), depth);
        if let Some(known) = self.helpers.borrow().get(&key) {
            return *known;
        }
        let others = std::iter::once_with(|| self.homes().get(name)).flatten().flatten().copied();
        let others = others.filter(|path| Language::of(path) == Language::of(file));
        let count =
            [file].into_iter().chain(others).find_map(|home| self.checks_defined_in(home, name, depth));
        self.helpers.borrow_mut().insert(key, count);
        count
    }

    fn homes(&self) -> &HashMap<String, Vec<&'a str>> {
        self.homes.get_or_init(|| {
            let mut homes = HashMap::<_, Vec<_>>::new();
            for (path, _) in self.tree.texts().filter(|(path, _)| is_test_code(path)) {
                let Some(outline) = self.outline(path) else { continue };
                for function in outline.items.iter().filter(|item| item.role == Role::Function) {
                    homes.entry(function.name.clone()).or_default().push(path);
                }
            }
            homes
        })
    }

    pub fn checks_defined_in(&self, file: &str, name: &str, depth: usize) -> Option<usize> {
        let outline = self.outline(file)?;
        let count = |helper: &OutlineItem| {
            // What the code under test asserts of itself is no check of the test's.
            if !is_test_code(file)
                && outline.parent(helper).is_none()
                && !outline.source.code(&helper.head).contains("cfg(test)")
            {
                return 0;
            }
            let checks = Checks::of(&outline, helper);
            if checks.live.is_empty() && depth > 0 {
                self.helper_calls(file, &outline, helper, &checks, depth - 1).len()
            } else {
                checks.live.len()
            }
        };
        outline.named(name).filter(|item| item.role == Role::Function).map(count).max()
    }
}

/// Reads the tests of one file, one at a time.
pub struct TestReader<'r, 'tree> {
    suite: &'r Suite<'tree>,
    file: &'r str,
    outline: &'r Outline,
    skips: Skips<'r, 'tree>,
    file_marks: Option<Span>,
    surroundings: Rc<BTreeSet<String>>,
}

impl<'r, 'tree> TestReader<'r, 'tree> {
    pub fn new(suite: &'r Suite<'tree>, file: &'r str, outline: &'r Outline) -> Self {
        let source = &outline.source;
        TestReader {
            suite,
            file,
            outline,
            skips: Skips::new(outline, &suite.shared),
            file_marks: source.code.find("\npytestmark").map(|at| at + 1..source.statement_end(at + 1)),
            surroundings: Rc::new(surroundings(outline)),
        }
    }

    pub fn test(&mut self, item: &OutlineItem) -> Test {
        let tags = tags(self.outline, item, self.file_marks.clone());
        self.suite.test(self.file, self.outline, item, self.skips.of(item), tags, self.surroundings.clone())
    }

    /// Where the test starts that is like `other` in all but its surroundings, if the file has one.
    pub fn twin_of(&mut self, other: &Test) -> Option<usize> {
        let outline = self.outline;
        let is_in_scope =
            |item: &&OutlineItem| outline.ancestors(item).skip(1).map(|outer| &outer.name).eq(&other.scope);
        let item = outline.named(&other.name).take(MOST_NAMESAKES).find(is_in_scope)?;
        let test = Test { surroundings: other.surroundings.clone(), ..self.test(item) };
        if item.role == Role::Test && test == *other { Some(item.head.start) } else { None }
    }
}

/// Tests and what supports them, as opposed to the code under test.
pub fn is_test_code(path: &str) -> bool {
    static TEST_CODE: Pattern = re(r"(?:^|[/_.-])(?:test|specs?[/_.-]|conftest)|Test");
    TEST_CODE.matches(path)
}

fn surroundings(outline: &Outline) -> BTreeSet<String> {
    let source = &outline.source;
    let groups = outline.items.iter().filter(|item| item.role == Role::Group);
    let mut spans: Vec<Span> = groups.clone().map(|group| group.head.clone()).collect();
    spans.extend(groups.map(Some).chain([None]).flat_map(|group| outline.own_spans(group)));
    let holes = |span: &Span| {
        // Loose code that asserts is no table. It may be a test that the runner is no longer given.
        let bodies = source.blocks_in(span).iter().map(|block| block.body.clone());
        let asserting = bodies
            .filter(|body| body.end <= span.end && source.language.assertion.matches(source.code(body)));
        IMPORT.hits_in(&source.code, span).into_iter().map(|hit| hit.whole).chain(asserting).collect()
    };
    let tokens = spans.iter().flat_map(|span| tokens_outside(source, span, holes(span)));
    terms(&tokens.collect::<Vec<_>>())
}

/// The labels on a test, on the groups around it and on its file.
fn tags(outline: &Outline, test: &OutlineItem, file_marks: Option<Span>) -> BTreeSet<String> {
    let source = &outline.source;
    let spans = outline.ancestors(test).map(|item| item.head.clone()).chain(file_marks);
    spans.flat_map(|span| source.language.tag.found(source.original(&span))).map(String::from).collect()
}

fn subjects(outline: &Outline, item: &OutlineItem) -> BTreeSet<String> {
    let source = &outline.source;
    let mut messages = failures(source, &item.body);
    messages.retain(|span| !source.code(span).contains("raises("));
    let subtests = outline.items_in(&item.body).iter().filter(|inner| inner.role == Role::Test);
    messages.extend(subtests.map(|subtest| subtest.name_span.clone()));
    let mut tokens = tokens_outside(source, &item.body, messages);
    tokens.retain(|token| match token.kind {
        TokenKind::Literal => true,
        TokenKind::Word if !token.text.starts_with(char::is_uppercase) => false,
        _ => !FRAMEWORK.matches(&token.text),
    });
    let cases = source.tokens(&(item.head.start..item.name_span.start));
    tokens.extend(cases.into_iter().filter(|token| token.kind == TokenKind::Literal));
    terms(&tokens)
}

fn tokens_outside(source: &MaskedSource, span: &Span, mut holes: Vec<Span>) -> Vec<CodeToken> {
    holes.sort_by_key(|hole| hole.start);
    let mut tokens = Vec::new();
    let mut start = span.start;
    for hole in holes.into_iter().chain(std::iter::once(span.end..span.end)) {
        tokens.extend(source.tokens(&(start..hole.start)));
        start = start.max(hole.end);
    }
    tokens
}

/// The names and values among `tokens`.
pub fn terms(tokens: &[CodeToken]) -> BTreeSet<String> {
    let mut terms = BTreeSet::new();
    for CodeToken { text, .. } in tokens.iter().filter(|token| token.kind != TokenKind::Sign) {
        if text.len() > SHORT_STRING || text.contains(',') {
            let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
            terms.extend(words.filter(|word| !word.is_empty()).map(str::to_owned));
        } else {
            terms.insert(text.clone());
        }
    }
    terms
}
