//! What the agent and the user are told of a review.

use super::agent::QuoteBudget;
use crate::gates::review::history::{FindingState, Review, ReviewFinding, Round};
use crate::text;
use crate::toolchain::excerpt::excerpt;

const SHOWN_CHARS: usize = 5_000;

/// The findings that stand, with their tests, and how to answer them. `None` if there are none.
pub fn for_agent(review: &Review, budget: QuoteBudget) -> Option<String> {
    let standing = Vec::from_iter(review.standing());
    if standing.is_empty() {
        return None;
    }
    let mut parts = vec![format!(
        "A reviewer has read the work, and has {}:",
        text::count(standing.len(), "blocking finding")
    )];
    let (shown, rest) = standing.split_at(budget.findings.clamp(1, standing.len()));
    parts.extend(shown.iter().map(|finding| with_evidence(finding, budget.output_chars / standing.len())));
    if !rest.is_empty() {
        parts.push(format!("- and {} more, in `ralph report`", rest.len()));
    }
    if review.has_a_test_to_pass() {
        parts.push(
            "ralph runs each such test again at your next claim, and it must pass as it is. If you keep one, save it at its path."
                .into(),
        );
    }
    parts.push(
        "Check each finding, and fix those that are right. If one is wrong, say why with your next claim. If you claim \
         again with nothing changed, the run ends for the user to decide."
            .into(),
    );
    Some(parts.join("\n\n"))
}

/// What the gate's own lines leave out: the evidence, the findings that do not block, and the cost.
pub fn details(review: &Review) -> String {
    let more = review
        .distinct()
        .into_iter()
        .filter(|it| !it.output.is_empty() || review.standing().all(|other| other != *it));
    let findings = more.map(|finding| with_evidence(finding, SHOWN_CHARS));
    Vec::from_iter(findings.chain([format!("The review cost {}.", review.cost.0)])).join("\n\n")
}

/// "2 rounds, $0.84".
pub fn figures(review: &Review) -> String {
    format!("{}, {}", text::count(review.rounds.len(), "round"), review.cost.0)
}

pub fn reviewer_of(round: &Round) -> &str {
    round.reviewer.as_deref().unwrap_or("none, since a confirmed finding was not yet fixed")
}

fn with_evidence(finding: &ReviewFinding, max_chars: usize) -> String {
    let mut lines = vec![format!("- {}", finding.describe_within(max_chars.max(400)))];
    match (&finding.test, finding.state) {
        (Some(test), state) if finding.was_confirmed && state != FindingState::Fixed => {
            let saved = test.saved_as.as_ref().map(|file| format!(" (there is a copy in {file})"));
            lines.push(format!("Its test, {}{}:", test.path, saved.unwrap_or_default()));
            lines.push(text::fenced(&text::plain(&text::head(&test.content, max_chars))));
            lines.push(
                if state == FindingState::Confirmed { "It fails:" } else { "It no longer runs:" }.into(),
            );
            lines.push(text::fenced(&excerpt(&finding.output, max_chars)));
        }
        _ if !finding.output.is_empty() => {
            lines.push(format!("  Its test did not run: {}", text::one_line(&finding.output, 300)));
        }
        _ => {}
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn findings_that_do_not_fit_are_counted() {
        let finding = ReviewFinding { state: FindingState::Unproved, ..ReviewFinding::default() };
        let review = Review { findings: vec![finding; 3], ..Review::default() };
        let told = |findings| for_agent(&review, QuoteBudget { output_chars: 100, findings }).unwrap();
        assert!(told(0).contains("3 blocking findings:") && told(0).contains("- and 2 more"), "{}", told(0));
        assert!(!told(40).contains("more"), "{}", told(40));
    }
}
