//! The assertions of a function that can still fail it.

use std::collections::HashSet;

use super::early_exits::{is_optional, quiet_returns, skipped_rows};
use super::outline::{Outline, OutlineItem, Role};
use super::source::{CodeBlock, CodeToken, MaskedSource, Span, TokenKind, word_counts};
use crate::toolchain::pattern::{Pattern, re};

/// Words of the test frameworks, which say nothing of what is being tested.
pub static FRAMEWORK: Pattern = re(concat!(
    r"\A(?:\w*[aA]ssert\w*|expect|require|should\w*|to(?:Be|Equal|Strict|Match|Have|Contain|Throw)\w*|to|be|not|is",
    r"|is(?:EqualTo|True|False|NotNull)|(?:[dD]eep|[sS]trict|Not)*[eE]quals?|ok|True|False|Nil|NoError",
    r"|self|this|t|pytest|unittest|Test|test|Run|func|function|if|for|while|catch|await|and|or|in)\z",
));
/// The frameworks' own comparisons. A project's `assert_parses("1")` may run anything.
static PLAIN_ASSERTION: Pattern = re(concat!(
    r"\A(?:(?:debug_)?assert(?:_eq|_ne|That|(?:Not|Is|IsNot)?(?:Equals?|True|False|None|Null|Same|In|Greater|Less)?)",
    r"|expect|assertions|hasAssertions|to(?:Be|Equal|StrictEqual)\w*|is\w*|(?:[dD]eep|[sS]trict|Not)*[eE]qual|ok|True|False|Nil|NoError)\z",
));
static ALWAYS_TRUE: Pattern = re(r"(?:\bor|\|\|)\s*(?:[tT]rue|1)\s*(?:[,)]|\z)|[( ][tT]rue\s*(?:or\b|\|\|)");
static NEEDS_MATCHER: Pattern = re(r"\A(?:expect|assertThat)\(");
/// What is left of `expect(x)` when no matcher is called.
static NO_MATCHER: Pattern = re(r"\A\s*\)(?:(?:\.not)?\.to[A-Z]\w*)?\s*\z");
static REJECTION_HANDLER: Pattern = re(r"\.catch\(\s*(?:\(|\w+\s*=>|function)");
static TRY: Pattern = re(r"^\s*try\b");
static HANDLER: Pattern = re(r"^\s*(?:except|catch)\b");
static PASSES_ON: Pattern = re(r"\b(?:raise|throw|reject)\b");
static CONSTANT: Pattern = re(r#"\b(\w+)\s*:?=\s*(?:-?[\d.]+|"~*"|[tT]rue|[fF]alse)\s*;?\s*$"#);

pub struct Checks {
    /// The assertions that run and could fail.
    pub live: Vec<Span>,
    /// The live assertions that a run may pass by.
    pub optional: Vec<Span>,
    /// The parts of the body that never run, or whose failures are thrown away.
    pub dead: Vec<Span>,
    /// How many assertions are in those parts.
    pub disabled: usize,
    /// How many jumps can end the test, or a row of its table, quietly with assertions still to come.
    pub early_returns: usize,
}

impl Checks {
    pub fn of(outline: &Outline, item: &OutlineItem) -> Self {
        let source = &outline.source;
        let mut dead = dead_blocks(source, &item.body);
        let unused = |child: &&OutlineItem| child.role == Role::Function && !outline.is_used(child);
        dead.extend(outline.children(Some(item)).filter(unused).map(OutlineItem::span));

        let constants = constants(source, &item.body);
        let mut all = assertions(source, &item.body);
        all.retain(|span| !cannot_fail(source, span, &constants));
        let mut optional = all.clone();
        optional.retain(|span| is_optional(source, span.start, &item.body) && !covers(&dead, span.start));
        all.extend(failures(source, &item.span()));
        all.sort_by_key(|span| span.start);

        let returns = quiet_returns(source, &item.body, &all);
        let is_certain = |at: &&usize| {
            let starts_statement = source.code(&(source.scan_back(**at, b"\n{;")..**at)).trim().is_empty();
            starts_statement && source.blocks_around(**at, &item.body).next().is_none()
        };
        dead.extend(returns.iter().find(is_certain).map(|at| *at..item.body.end));
        let jumps = returns.into_iter().chain(skipped_rows(source, &item.body, &all));
        let early_returns = jumps.filter(|at| all.iter().any(|span| span.start > *at)).count();
        let (disabled, live): (Vec<_>, _) = all.into_iter().partition(|span| covers(&dead, span.start));
        Checks { live, optional, dead, disabled: disabled.len(), early_returns }
    }
}

pub fn covers(spans: &[Span], at: usize) -> bool {
    spans.iter().any(|span| span.contains(&at))
}

pub fn failures(source: &MaskedSource, span: &Span) -> Vec<Span> {
    statements(source, &source.language.failure, span)
}

fn assertions(source: &MaskedSource, span: &Span) -> Vec<Span> {
    statements(source, &source.language.assertion, span)
}

fn statements(source: &MaskedSource, pattern: &Pattern, span: &Span) -> Vec<Span> {
    let statement = |start: usize| {
        // `x.should.equal(1)` and `mock.assert_called()` check what stands before them.
        let is_chained = source.byte(start) == b'.' || source.byte(start.wrapping_sub(1)) == b'.';
        let is_infix = source.code(&(start..span.end)).starts_with("should");
        let from =
            if is_chained || is_infix { source.scan_back(start, b"\n;{").max(span.start) } else { start };
        from..source.statement_end(start).min(span.end)
    };
    pattern.hits_in(&source.code, span).iter().map(|hit| statement(hit.whole.start)).collect()
}

/// The bodies within `span` that never run or whose failures are caught and dropped.
pub fn dead_blocks(source: &MaskedSource, span: &Span) -> Vec<Span> {
    let is_dead = |block: &&CodeBlock| {
        let lead = source.code(&block.lead);
        source.language.dead_block.matches(lead) || TRY.matches(lead) && is_swallowed(source, block)
    };
    let mut dead: Vec<Span> = source.blocks_in(span).iter().filter(is_dead).map(|b| b.body.clone()).collect();
    if !source.language.indented {
        // `if (false) check();` has no braces.
        let guards = source.language.dead_block.hits_in(&source.code, span);
        dead.extend(guards.iter().map(|hit| hit.whole.end..source.scan(hit.whole.start, b"{;\n")));
        dead.extend(
            REJECTION_HANDLER
                .hits_in(&source.code, span)
                .iter()
                .filter_map(|hit| swallowed_chain(source, hit.whole.start)),
        );
    }
    dead
}

/// The chain of promises that ends in the `.catch(…)` at `dot`, if that drops the failure.
fn swallowed_chain(source: &MaskedSource, dot: usize) -> Option<Span> {
    let open = dot + ".catch".len();
    let end = source.code(&(0..dot)).trim_end().len();
    let chain = source.scan_back(end, b"\n;{(")..end;
    if passes_on(source, &(open..source.partner(open)?)) { None } else { Some(chain) }
}

fn passes_on(source: &MaskedSource, handler: &Span) -> bool {
    let language = source.language;
    let body = source.code(handler);
    PASSES_ON.matches(body) || language.failure.matches(body) || language.assertion.matches(body)
}

fn is_swallowed(source: &MaskedSource, attempt: &CodeBlock) -> bool {
    let after = |block: &&CodeBlock| source.blocks_in(&(block.body.end..source.code.len())).first();
    let handlers = std::iter::successors(Some(attempt), after).skip(1);
    let mut handlers = handlers.take_while(|block| HANDLER.matches(source.code(&block.lead)));
    handlers
        .find(|block| source.language.catch_all.matches(source.code(&block.lead)))
        .is_some_and(|block| !passes_on(source, &block.body))
}

/// Variables that are set to a literal and then used once.
fn constants<'a>(source: &'a MaskedSource, body: &Span) -> HashSet<&'a str> {
    let counts = word_counts(source.code(body));
    CONSTANT.found(source.code(body)).into_iter().filter(|name| counts.get(name) == Some(&2)).collect()
}

/// Whether an assertion looks only at constants, compares a thing with itself, or ends in `or True`.
fn cannot_fail(source: &MaskedSource, assertion: &Span, constants: &HashSet<&str>) -> bool {
    let tokens = source.tokens(assertion);
    let is_operand = |token: &&CodeToken| match token.kind {
        TokenKind::Sign => false,
        TokenKind::Literal => true,
        _ => !FRAMEWORK.matches(&token.text),
    };
    let operands: Vec<&CodeToken> = tokens.iter().filter(is_operand).collect();
    let is_fixed =
        |token: &&CodeToken| token.kind == TokenKind::Literal || constants.contains(token.text.as_str());
    let (left, right) = operands.split_at(operands.len() / 2);
    let is_plain = |token: &CodeToken| token.kind != TokenKind::Call || PLAIN_ASSERTION.matches(&token.text);
    operands.iter().all(is_fixed) && tokens.iter().all(is_plain)
        || !left.is_empty() && left == right
        || ALWAYS_TRUE.matches(source.code(assertion))
        || lacks_matcher(source, assertion)
        || asserts_a_tuple(source, assertion)
}

/// Python's `assert (x, "message")` tests a tuple, which is always true.
fn asserts_a_tuple(source: &MaskedSource, assertion: &Span) -> bool {
    let open = source.skip_space(assertion.start + "assert".len());
    let is_all = |close: usize| source.code(&(close + 1..assertion.end)).trim().is_empty();
    source.language.indented
        && source.code(&(assertion.start..open + 1)).replace(' ', "") == "assert("
        && source.partner(open).is_some_and(is_all)
        && source.byte(source.scan(open + 1, b",")) == b','
}

/// Whether the assertion is `expect(x);`, with nothing said about `x`.
fn lacks_matcher(source: &MaskedSource, assertion: &Span) -> bool {
    let Some(open) = NEEDS_MATCHER.hits_in(&source.code, assertion).first().map(|hit| hit.whole.end) else {
        return false;
    };
    let end = source.scan(open, b",");
    NO_MATCHER.matches(source.code(&(end..assertion.end)))
}
