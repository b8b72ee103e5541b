//! The `review` gate: a second agent reads the change, and ralph checks what it says.
//!
//! `work` is the change and the copy to read it in, `prompt` what the `reviewer` is told, and `verdict` reads its
//! answer. `trial` runs the tests that come with findings. `history` keeps the rounds, from one claim to the next.

pub mod history;
mod prompt;
mod reviewer;
mod trial;
pub mod verdict;
mod work;

use std::path::Path;

use anyhow::{Result, ensure};

use self::history::{FindingState, Review, ReviewFinding, Round, Severity};
pub use self::prompt::{TEMPLATE, TEMPLATE_FILE};
use self::reviewer::{Request, Reviewer};
use self::trial::Trials;
use self::work::Work;
use super::result::Gate;
use super::{Checkout, Effects, GateReport, GateRules, Objection, Pins, Stopped};
use crate::config::model::AgentSection;
use crate::config::rules::Rules;
use crate::cost::money::Money;
use crate::cost::spend::Spend;
use crate::git::project::Project;
use crate::os::files;
use crate::text;

/// What the reviewer must know of the job, and what the review may spend.
#[derive(Default)]
pub struct Brief {
    pub task: String,
    pub steering: Vec<String>,
    pub criteria: Vec<String>,
    /// The words with which the work was offered as done, and the iteration in which that was.
    pub claim: String,
    pub iteration: u32,
    /// What else its author has said of the work.
    pub explanations: Vec<String>,
    pub so_far: Review,
    /// The client that did the work, which reviews unless the settings choose another.
    pub own_client: AgentSection,
    pub budget_left: Option<Money>,
}

/// One check of the gate, with what it has learnt and spent.
struct ReviewCheck<'a> {
    at: &'a Checkout,
    rules: GateRules<'a>,
    brief: &'a Brief,
    review: Review,
    cost: Spend,
}

/// Finds what would otherwise stop a review only when the work is done. Returns the reviewer's name.
pub fn check_readiness(project: &Project, rules: &Rules, own_client: &AgentSection) -> Result<String> {
    ensure!(
        project.git_dir.is_some(),
        "a review needs a git repository; run `git init`, or turn the review off"
    );
    prompt::render(files::read_text(&project.root.join(TEMPLATE_FILE))?.as_deref(), &Default::default())?;
    let reviewer = Reviewer::choose(rules, own_client, &project.root)?;
    reviewer.launch(&project.root, Path::new(""), None)?;
    Ok(reviewer.name())
}

pub fn check(
    at: &Checkout,
    start: &Pins,
    rules: GateRules,
    effects: &mut Effects,
) -> Result<GateReport, Stopped> {
    let Some(brief) = rules.review else { return Ok(GateReport::of(at, Gate::Review.switched_off())) };
    let review = Review { failure: None, ..brief.so_far.clone() };
    let mut check = ReviewCheck { at, rules, brief, review, cost: Spend::default() };
    let work = Work::of(at, start, rules);
    let outcome = match &work {
        Ok(work) => check.examine(work, effects),
        Err(error) => Err(anyhow::anyhow!("{error:#}")),
    };
    match outcome {
        Ok(()) => {}
        Err(error) if error.is::<Stopped>() => return Err(Stopped),
        Err(error) => check.review.failure = Some(text::one_line(&format!("{error:#}"), 1_000)),
    }
    Ok(check.report(work.ok().as_ref()))
}

impl ReviewCheck<'_> {
    /// The error says why there is no verdict.
    fn examine(&mut self, work: &Work, effects: &mut Effects) -> Result<()> {
        let mut trials = Trials::new(self.at, self.rules, work);
        for finding in &mut self.review.findings {
            if let (Some(test), true, Severity::Blocking) =
                (&finding.test, finding.was_confirmed, finding.severity)
            {
                let trial = trials.run(test, true, effects)?;
                finding.take(trial);
            }
        }
        let content = self.at.content();
        if self.review.has_judged(content)
            || self.review.rounds.len() >= self.rules.settings.gates.review.max_rounds
        {
            return Ok(());
        }
        let (iteration, claim) = (self.brief.iteration, self.brief.claim.clone());
        let mut round = Round { content: content.clone(), iteration, claim, ..Round::default() };
        // While a confirmed finding stands, no verdict could let the claim pass, so nobody is paid for one.
        if self.review.has_a_test_to_pass() {
            self.review.rounds.push(round);
            return Ok(());
        }

        trials.close_copy();
        let (reviewer, mut findings) = self.ask(work, effects)?;
        for (number, finding) in (1..).zip(&mut findings) {
            let Some(test) = &mut finding.test else { continue };
            let name = format!("{}review-test-{number}.txt", effects.log_prefix);
            test.saved_as = effects.keep(&name, &test.content, &work.project.root);
            let was_given = |earlier: &ReviewFinding| {
                earlier.was_confirmed
                    && earlier.test.as_ref().is_some_and(|earlier| earlier.path == test.path)
            };
            let is_kept = work.final_file(&test.path).is_some_and(|file| file == test.content.as_bytes());
            let trial = trials.run(test, is_kept || self.review.findings.iter().any(was_given), effects)?;
            finding.take(trial);
        }
        round.reviewer = Some(reviewer);
        round.cost.0 = self.cost.total();
        self.review.add_verdict(round, findings);
        Ok(())
    }

    /// Returns the reviewer's name and its findings.
    fn ask(&mut self, work: &Work, effects: &mut Effects) -> Result<(String, Vec<ReviewFinding>)> {
        let reviewer = Reviewer::choose(self.rules.settings, &self.brief.own_client, &work.project.root)?;
        let prompt = prompt::write(self.at, self.rules, self.brief, &self.review, work)?;
        let copy = work.copy_to_read(&reviewer.command_words())?;
        let request = Request { prompt: &prompt, folder: copy.root(), budget_left: self.brief.budget_left };
        let findings = reviewer.ask(&request, &mut self.cost, effects)?.map_err(anyhow::Error::msg)?;
        Ok((reviewer.name(), findings))
    }

    fn report(mut self, work: Option<&Work>) -> GateReport {
        self.review.cost.0 += self.cost.total();
        let review = self.review;
        let findings: Vec<Objection> = review.standing().map(|finding| objection(finding, work)).collect();
        let lines: Vec<String> = findings.iter().map(|finding| finding.text.clone()).collect();
        let rounds =
            format!("round {} of {}", review.rounds.len(), self.rules.settings.gates.review.max_rounds);
        let result = if let Some(why) = &review.failure {
            Gate::Review.fail(format!("the reviewer gave no verdict: {why}"), lines)
        } else if !lines.is_empty() {
            let count = text::count(lines.len(), "blocking finding");
            Gate::Review.fail(format!("{count} in {rounds}{}", others(&review)), lines)
        } else if review.has_verdict_on(self.at.content()) {
            Gate::Review.pass(format!("no blocking finding in {rounds}{}", others(&review)))
        } else {
            Gate::Review.fail(format!("the work has changed since {rounds}, and is not reviewed"), lines)
        };
        GateReport { findings, cost: self.cost, review: Some(review), ..GateReport::of(self.at, result) }
    }
}

/// The key goes by the place, since a model words one fault differently each time.
fn objection(finding: &ReviewFinding, work: Option<&Work>) -> Objection {
    let file =
        work.and_then(|work| work.final_file(&finding.file).or_else(|| Some(work.last.as_bytes().into())));
    Objection {
        key: format!("review-{}", &text::short_hash(finding.place())[..8]),
        text: finding.describe(),
        basis: text::short_hash(file.unwrap_or_default()),
    }
}

/// "; 1 minor, 2 fixed".
fn others(review: &Review) -> String {
    let findings = review.distinct();
    let count = |state| findings.iter().filter(|finding| finding.state == state).count();
    let minor =
        findings.iter().filter(|it| it.severity == Severity::Minor && it.state != FindingState::Dropped);
    let counts = [
        (minor.count(), "minor"),
        (count(FindingState::Fixed), "fixed"),
        (count(FindingState::Dropped), "dropped"),
    ];
    let parts = Vec::from_iter(
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")),
    );
    if parts.is_empty() { String::new() } else { format!("; {}", parts.join(", ")) }
}
