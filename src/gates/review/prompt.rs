//! What the reviewer is told.

use anyhow::{Context, Result};
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;

use super::Brief;
use super::history::{FindingState, Review, ReviewFinding};
use super::work::{BoundedDiff, GUIDE, Work};
use crate::gates::result::Gate;
use crate::gates::{Checkout, GateRules};
use crate::text;

pub const TEMPLATE_FILE: &str = ".ralph/prompts/review.md";
pub const TEMPLATE: &str = include_str!("../../../templates/review/prompt.md");
/// ralph can read only this form, so it follows a project's own template too.
const VERDICT_FORM: &str = include_str!("../../../templates/review/verdict.md");

const LONGEST_TEXT: usize = 50_000;
const LONGEST_LIST: usize = 300;

/// What a template may use. Values are never expanded themselves.
#[derive(Default, Serialize)]
pub struct Variables {
    task: String,
    steering: Vec<String>,
    criteria: Vec<String>,
    guide: String,
    test_command: String,
    evidence: Vec<String>,
    explanations: Vec<String>,
    earlier_findings: Vec<String>,
    diff: String,
    left_out: Vec<String>,
}

pub fn write(at: &Checkout, rules: GateRules, brief: &Brief, review: &Review, work: &Work) -> Result<String> {
    let BoundedDiff { text: diff, left_out } = work.diff()?;
    let earlier_claims = review.rounds.iter().map(|round| &round.claim);
    let mut explanations: Vec<String> = Vec::new();
    for words in earlier_claims.chain(&brief.explanations).chain([&brief.claim]) {
        if !words.trim().is_empty() && !explanations.contains(words) {
            explanations.push(words.clone());
        }
    }
    let variables = Variables {
        task: text::head(&brief.task, LONGEST_TEXT),
        steering: brief.steering.clone(),
        criteria: bounded([&brief.criteria[..], &open_items(at)].concat()),
        guide: text::head(&work.text_at_start(GUIDE)?.unwrap_or_default(), LONGEST_TEXT),
        test_command: at.test_command(rules.settings).unwrap_or_default().to_owned(),
        evidence: bounded(evidence(rules)),
        explanations,
        earlier_findings: review.findings.iter().map(earlier_finding).collect(),
        diff,
        left_out: bounded(left_out),
    };
    render(work.text_at_start(TEMPLATE_FILE)?.as_deref(), &variables)
}

/// `own_template` is the project's, if it has one.
pub fn render(own_template: Option<&str>, variables: &Variables) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_filter("fenced", |words: &str| text::fenced(words));
    let template = own_template.filter(|template| !template.trim().is_empty()).unwrap_or(TEMPLATE);
    let prompt = environment.render_named_str(TEMPLATE_FILE, template, Serde(variables)).with_context(|| {
        format!(
            "cannot use {TEMPLATE_FILE}; its variables are task, steering, criteria, guide, test_command, evidence, \
             explanations, earlier_findings, diff and left_out"
        )
    })?;
    Ok(format!("{}\n\n{VERDICT_FORM}", prompt.trim()))
}

pub fn again(prompt: &str, why: &str) -> String {
    format!("{prompt}\nAn earlier attempt at this review could not be used: {why}. Keep to the form above.\n")
}

/// The plan's items that were left to do at the start, each with its criteria.
fn open_items(at: &Checkout) -> Vec<String> {
    let items = at.memory().plan.iter().flat_map(|plan| &plan.items).filter(|item| !item.is_done());
    let mut lines = Vec::new();
    for item in items {
        lines.push(item.title.clone());
        lines.extend(item.criteria.iter().map(|criterion| format!("{}: {criterion}", item.title)));
    }
    lines
}

fn evidence(rules: GateRules) -> Vec<String> {
    let mut lines = Vec::new();
    for gate in rules.earlier.iter().map(|report| &report.result) {
        if !matches!(gate.name, Gate::Git | Gate::Tasks) {
            lines.push(format!("{} ({}): {}", gate.name, gate.result, gate.summary));
            lines.extend(gate.findings.iter().map(|finding| format!("{} found: {finding}", gate.name)));
            lines.extend(gate.doubts.iter().map(|doubt| format!("{} doubts: {doubt}", gate.name)));
        }
    }
    lines
}

fn earlier_finding(finding: &ReviewFinding) -> String {
    let fate = match finding.state {
        FindingState::Dropped => ". Its test passed, so it was mistaken".to_owned(),
        FindingState::Unproved if !finding.output.is_empty() => {
            format!(". Its test did not run: {}", text::one_line(&finding.output, 300))
        }
        _ => String::new(),
    };
    finding.describe() + &fate
}

fn bounded(lines: Vec<String>) -> Vec<String> {
    let mut kept: Vec<String> =
        lines.iter().take(LONGEST_LIST).map(|line| text::one_line(line, 2_000)).collect();
    if lines.len() > LONGEST_LIST {
        kept.push(format!("and {} more", lines.len() - LONGEST_LIST));
    }
    kept
}
