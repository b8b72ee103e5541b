//! The branches and jumps that decide whether a test gets as far as an assertion.

use super::outline::{Outline, OutlineItem};
use super::source::{CodeBlock, MaskedSource, Span, TokenKind};
use crate::toolchain::pattern::{Pattern, re};

static RETURN: Pattern = re(
    r#"\breturn\b(?:@run(?:Test|Blocking))?[ \t]*(?:None|Ok\(\(\)\)|[tT]rue|undefined|null|\d|"~*"|done\(\)|Promise\.resolve\(\))?[ \t]*(?:;|\}|$)"#,
);
static CONTINUE: Pattern = re(r"\bcontinue\b");
static IF: Pattern = re(r"\A\s*if\b");
static ELSE: Pattern = re(r"\A\s*\}?\s*(?:else|elif)\b");
static LOOP: Pattern = re(r"\A\s*(?:for|while)\b");
static PICKS_BY_NAME: Pattern = re(r#"==\s*"~+"|\bin\s*[(\[{]\s*""#);
static EXPECTS_ERROR: Pattern = re(r"(?i)\bif\b.*(?:want|expect|err)");
static CONDITIONAL_STATEMENT: Pattern = re(r"#\[cfg\(|\A\s*if\s*\(");

/// The `return`s that leave the test, other than those that follow a check of the same thing.
pub fn quiet_returns(source: &MaskedSource, body: &Span, checks: &[Span]) -> Vec<usize> {
    let hits = RETURN.hits_in(&source.code, body);
    hits.iter().map(|hit| hit.whole.start).filter(|at| is_quiet(source, *at, body, checks)).collect()
}

/// The `continue`s that pass over every row of a table, or over rows picked by name.
pub fn skipped_rows(source: &MaskedSource, body: &Span, checks: &[Span]) -> Vec<usize> {
    let skips_rows = |at: &usize| {
        let condition = condition(source, *at, body).map(|span| source.code(&span));
        let in_a_loop = |block: &CodeBlock| LOOP.matches(source.code(&block.lead));
        let is_certain = condition.is_none() && source.blocks_around(*at, body).last().is_some_and(in_a_loop);
        (is_certain || condition.is_some_and(|text| PICKS_BY_NAME.matches(text)))
            && is_quiet(source, *at, body, checks)
    };
    CONTINUE.hits_in(&source.code, body).iter().map(|hit| hit.whole.start).filter(skips_rows).collect()
}

fn is_quiet(source: &MaskedSource, at: usize, body: &Span, checks: &[Span]) -> bool {
    let around: Vec<_> = source.blocks_around(at, body).collect();
    let checked =
        |branch: &&CodeBlock| checks.iter().any(|span| (branch.body.start..at).contains(&span.start));
    let last_check = checks.iter().rfind(|span| span.start < at);
    // A table's row that expects an error ends early, once the error has been checked.
    let ends_a_row =
        |branch: &&CodeBlock| EXPECTS_ERROR.matches(source.code(&branch.lead)) && last_check.is_some();
    // `expect(user).toBeDefined(); if (!user) return;` only tells the compiler what is known.
    let narrows_a_type = condition(source, at, body).zip(last_check).is_some_and(|(condition, check)| {
        let known = source.tokens(check);
        let mut asked =
            source.tokens(&condition).into_iter().filter(|token| token.kind != TokenKind::Sign).skip(1);
        asked.all(|token| known.iter().any(|other| other.text == token.text))
    });
    !around.iter().any(|block| source.language.closure.matches(source.code(&block.lead)))
        && !around.last().is_some_and(|branch| ends_a_row(branch) || checked(branch))
        && !narrows_a_type
}

/// The `if …` that the statement at `at` directly depends on.
fn condition(source: &MaskedSource, at: usize, body: &Span) -> Option<Span> {
    let on_its_line = source.scan_back(at, b"\n{};").max(body.start)..at;
    let of_its_block = source.blocks_around(at, body).last().map(|block| block.lead.clone());
    [on_its_line].into_iter().chain(of_its_block).find(|span| IF.matches(source.code(span)))
}

/// The lead of an `if` without an `else` that stands around `at`.
pub fn one_sided_branch(source: &MaskedSource, at: usize, within: &Span) -> Option<Span> {
    let is_one_sided = |block: &&CodeBlock| {
        IF.matches(source.code(&block.lead))
            && !ELSE.matches(source.code(&(block.body.end..source.code.len())))
    };
    source.blocks_around(at, within).find(is_one_sided).map(|block| block.lead.clone())
}

/// Whether a run of `body` may get past the statement at `at` with nothing in its place.
pub fn is_optional(source: &MaskedSource, at: usize, body: &Span) -> bool {
    let stops: &[u8] = if source.language.declares_modules { b"{};" } else { b"\n{};" };
    let before = source.scan_back(at, stops).max(body.start)..at;
    one_sided_branch(source, at, body).is_some() || CONDITIONAL_STATEMENT.matches(source.code(&before))
}

/// Where a group of tests may return, so that the tests after that point are never declared.
pub fn group_return(outline: &Outline, group: &OutlineItem) -> Option<usize> {
    let source = &outline.source;
    let is_direct =
        |at: &usize| source.blocks_around(*at, &group.body).all(|block| IF.matches(source.code(&block.lead)));
    let spans = outline.own_spans(Some(group));
    spans
        .iter()
        .flat_map(|span| RETURN.hits_in(&source.code, span))
        .map(|hit| hit.whole.start)
        .find(is_direct)
}
