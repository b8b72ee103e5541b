//! The decision table for a finished turn.

use super::PULL_CONFLICT;
use super::checks::{self, TurnChecks};
use super::{Ending, decided, doubts, end, limits, record_ending, review, tick};
use crate::config::rules::Rules;
use crate::engine::contract::{Claim, Contract, GateSet};
use crate::engine::evidence::{ActionOutcome, Evidence, ProjectState};
use crate::engine::ledger::Ledger;
use crate::engine::parking::Parking;
use crate::engine::status::Status;
use crate::engine::turn::Turn;
use crate::engine::verdict::{ContinueReason, Decision, Probe, Step, Verdict};
use crate::gates::result::{Gate, GateResult, Outcome};
use crate::gates::{GateReport, Objection};
use crate::git::ContentId;
use crate::plan::pin::Plan;
use crate::plan::tasks::Task;
use crate::signals::reported_errors::reported_errors;
use crate::text;
use crate::toolchain::fingerprint::fingerprint;
use std::collections::HashMap;

/// After this many uncounted stops in a row they count, or an agent that keeps starting background
/// work would never meet a limit.
pub const MOST_WAITS: u32 = 50;

/// A turn with all that was learned about it.
struct JudgedTurn<'a> {
    contract: Contract,
    rules: &'a Rules,
    turn: &'a Turn,
    iteration: u32,
    plan: &'a Plan,
    conflicts: Option<&'a [String]>,
    merge: Option<&'a ActionOutcome>,
    claimed: bool,
    has_parked: bool,
    progress: bool,
    reports: Vec<GateReport>,
}

/// What went wrong in an iteration, for the breaker that counts repeats.
struct TurnError {
    hash: String,
    description: String,
}

/// With `claim_stands`, an earlier turn's claim counts as this turn's.
pub fn decide(
    contract: Contract,
    rules: &Rules,
    mut ledger: Ledger,
    turn: &Turn,
    evidence: &Evidence,
    claim_stands: bool,
) -> Step {
    let may_be_idle = !turn.background.is_empty() || ledger.before_steering.is_some();
    if evidence.iteration.is_none() && !may_be_idle {
        return count(rules, ledger, turn);
    }
    let (Some(after_turn), Some(present)) = (&evidence.after_turn, &evidence.present) else {
        return Step::Probe(Probe::State);
    };
    // After a rollback, the agent's claim and its ticks are about work that is gone.
    let work_stands = !evidence.was_rolled_back();
    let tasks = present.plan.with(if work_stands { &turn.own_tasks } else { &[] });
    let claimed = claim_stands
        || work_stands && turn.signals.claims_completion
        || specs_are_done(contract, &present.plan);
    let work = work_of(turn, after_turn);
    let finished_a_task = !ledger.newly_done(&tasks).is_empty();
    let mut parking = ledger.parking.clone();
    let owes_the_plan = contract.checks_work() && rules.gates.tasks && !present.plan.items().is_empty();
    let has_parked =
        owes_the_plan && parking.after_turn(present.plan.items(), turn.signals.task_blocker.as_deref());
    let mut progress = finished_a_task || has_parked || !ledger.has_seen(&work);
    if !progress {
        let Some(inner_work) = &evidence.inner_work else { return Step::Probe(Probe::InnerRepositories) };
        progress = inner_work.iter().any(|content| !ledger.has_seen(content));
    }

    let Some(iteration) = evidence.iteration else {
        let counts = progress || claimed || turn.blocker().is_some();
        return if counts { count(rules, ledger, turn) } else { idle_stop(rules, ledger, turn) };
    };
    let checks = TurnChecks { contract, rules, ledger: &ledger, evidence };
    let (reports, at_tick) = match act_and_check(&checks, turn, claimed, &present.plan) {
        Ok(reports) => reports,
        Err(step) => return step,
    };
    let plan = &present.plan;
    let conflicts = evidence.conflicts();
    let judged = JudgedTurn {
        contract,
        rules,
        turn,
        iteration,
        plan,
        conflicts,
        merge: evidence.merge(),
        claimed,
        has_parked,
        progress,
        reports,
    };
    ledger.parking = parking;

    checks::remember(rules, &mut ledger, evidence, present);
    ledger.see(&work);
    evidence.inner_work.iter().flatten().for_each(|content| ledger.see(content));
    // What ralph's own commands changed is not the next turn's progress.
    ledger.see(&work_of(turn, present));
    if !matches!(plan, Plan::Lost(_)) {
        ledger.see_tasks(&tasks);
    }
    ledger.no_progress_count = if progress { 0 } else { ledger.no_progress_count.saturating_add(1) };
    let error = judged.error();
    count_error(&mut ledger, error.as_ref(), finished_a_task);

    let unheard_doubts = doubts::unheard(rules, &ledger, &judged.reports);
    let ending = judged.ending(&ledger, error);
    let doubted = matches!(ending, Some((Status::Complete, _)))
        && doubts::are_to_be_put(rules, &ledger, turn, &judged.reports);
    if claimed {
        ledger.doubted_content = if doubted { Some(present.content.clone()) } else { None };
    }
    let verdict = match ending {
        Some(ending) if !doubted => {
            record_ending(&mut ledger, ending);
            Verdict::EndNow
        }
        _ => {
            ledger.shown_findings.extend(judged.findings().map(|finding| finding.key.clone()));
            ledger.awaits_answer = !unheard_doubts.is_empty();
            ledger.shown_doubts.extend(unheard_doubts);
            let wrap_up = limits::warn_of_budget(&rules.limits, &mut ledger);
            Verdict::Continue(ContinueReason { claim_rejected: claimed && !doubted, doubted, wrap_up })
        }
    };
    let newly_wrong = tick::newly_wrong(&mut ledger, &at_tick);
    Step::Decided(Box::new(Decision {
        reports: judged.reports,
        claimed,
        at_tick,
        newly_wrong,
        ..Decision::new(verdict, ledger)
    }))
}

/// Returns the reports that the turn is judged on, and those of a check at a tick.
fn act_and_check(
    checks: &TurnChecks,
    turn: &Turn,
    claimed: bool,
    plan: &Plan,
) -> Result<(Vec<GateReport>, Vec<GateReport>), Step> {
    checks.act_before_gates(turn.automation)?;
    let mut reports = checks.gate_reports(claimed)?;
    if claimed {
        let puts_doubts = doubts::are_to_be_put(checks.rules, checks.ledger, turn, &reports);
        reports.extend(review::report(checks, &reports, puts_doubts)?);
        if turn.automation.merge && !puts_doubts && !reports.iter().any(|report| report.result.failed()) {
            reports.push(checks.merge()?);
        }
    }
    let at_tick =
        if turn.automation.check_ticks && !claimed { tick::reports(checks, plan)? } else { Vec::new() };
    checks.act_after_gates(turn.automation)?;
    Ok((reports, at_tick))
}

fn work_of(turn: &Turn, state: &ProjectState) -> ContentId {
    match &turn.document {
        Some(document) => state.work.and(&document.digest),
        None => state.work.clone(),
    }
}

fn specs_are_done(contract: Contract, plan: &Plan) -> bool {
    contract.claim == Claim::SignalOrSpecsDone
        && matches!(plan, Plan::Specs(specs) if !specs.is_empty() && specs.iter().all(Task::is_done))
}

pub fn only_parked_tasks(plan: &Plan, parking: &Parking) -> Option<Ending> {
    Some(left_to_wait(plan, &parking.all_that_is_left(plan.items())?, parking))
}

/// The ending for a plan whose items in `left` are parked, or wait for one that is.
pub fn left_to_wait(plan: &Plan, left: &[Task], parking: &Parking) -> Ending {
    let questions: HashMap<&str, &str> =
        parking.waiting().map(|task| (&*task.key, &*task.question)).collect();
    let mut names = Vec::new();
    for task in left {
        names.push(match questions.get(task.key()) {
            Some(&"") => task.title.clone(),
            Some(question) => format!("{} ({question})", task.title),
            None => format!("{} (waits for another)", task.title),
        });
    }
    let kind = if matches!(plan, Plan::Specs(_)) { "specs" } else { "tasks" };
    (Status::Blocked, format!("only blocked {kind} are left: {}", text::one_line(&names.join(", "), 2_000)))
}

fn count(rules: &Rules, mut ledger: Ledger, turn: &Turn) -> Step {
    ledger.iteration = ledger.iteration.saturating_add(1);
    ledger.before_steering = None;
    ledger.awaits_answer = false;
    ledger.waits = 0;
    ledger.failures = 0;
    ledger.limit_wait = Default::default();
    if turn.unmetered {
        ledger.charge_flat_rate(&rules.limits);
    }
    Step::Count(Box::new(ledger))
}

/// A finished task shows that the agent is getting on, so the count starts again.
fn count_error(ledger: &mut Ledger, error: Option<&TurnError>, finished_a_task: bool) {
    let hash = error.map(|error| error.hash.clone());
    ledger.error_repeat_count = match hash {
        None => 0,
        Some(_) if hash == ledger.last_error_hash && !finished_a_task => {
            ledger.error_repeat_count.saturating_add(1)
        }
        Some(_) => 1,
    };
    ledger.last_error_hash = hash;
}

/// A stop with no progress, claim or blocker is an iteration, unless it waits for work or answers the user.
fn idle_stop(rules: &Rules, mut ledger: Ledger, turn: &Turn) -> Step {
    let waiting = !turn.background.is_empty() && ledger.waits < MOST_WAITS;
    if !waiting && ledger.before_steering.is_none() {
        return count(rules, ledger, turn);
    }
    if let Some(ending) = limits::money_or_time(&rules.limits, &ledger) {
        return end(ledger, ending);
    }
    if !waiting && let Some((status, reason)) = ledger.before_steering.take() {
        ledger.status = status;
        ledger.reason = reason;
        return decided(ledger, Verdict::Chat);
    }
    ledger.waits += 1;
    // A user who has just typed is there to see the wait, and needs no question asked for them.
    if ledger.before_steering.is_some() {
        return decided(ledger, Verdict::Wait);
    }
    let endless = turn.background.iter().filter(|task| task.may_never_end);
    let unasked: Vec<_> =
        endless.filter(|task| ledger.asked_about.insert(task.id.clone())).cloned().collect();
    decided(ledger, if unasked.is_empty() { Verdict::Wait } else { Verdict::AskIfWaiting(unasked) })
}

/// Format 1 also holds hashes of the findings' sentences in place of keys.
fn was_shown(finding: &Objection, ledger: &Ledger) -> bool {
    ledger.shown_findings.contains(&finding.key)
        || ledger.shown_findings.contains(&text::short_hash(&finding.text))
}

impl JudgedTurn<'_> {
    /// The first row that holds decides.
    fn ending(&self, ledger: &Ledger, error: Option<TurnError>) -> Option<Ending> {
        (self.completion())
            .or_else(|| self.left_to_the_user(ledger))
            .or_else(|| self.blocker(ledger))
            .or_else(|| limits::money_or_time(&self.rules.limits, ledger))
            .or_else(|| limits::iterations(&self.rules.limits, self.iteration))
            .or_else(|| self.breakers(ledger, error))
            .or_else(|| self.pause())
    }

    fn failed_reports(&self) -> impl Iterator<Item = &GateReport> {
        self.reports.iter().filter(|report| report.result.failed())
    }

    fn failed(&self) -> impl Iterator<Item = &GateResult> {
        self.failed_reports().map(|report| &report.result)
    }

    /// The findings that reject the claim.
    fn findings(&self) -> impl Iterator<Item = &Objection> {
        self.failed_reports().flat_map(|report| &report.findings)
    }

    fn must_finish_plan(&self) -> bool {
        self.contract.checks_work() && self.rules.gates.tasks
    }

    fn last_words(&self) -> String {
        text::tail(&text::one_line(&text::tail(&self.turn.message, 2000), 2000), 600)
    }

    fn completion(&self) -> Option<Ending> {
        let offered = match self.contract.claim {
            Claim::Signal | Claim::SignalOrSpecsDone => self.claimed,
            Claim::SignalOrLastTurn => {
                let is_last = limits::iterations(&self.rules.limits, self.iteration).is_some();
                self.claimed || is_last && self.turn.blocker().is_none()
            }
            Claim::EveryTurn => true,
        };
        // After a conflict, the tree that passed is not the one that the user will get.
        if !offered || self.failed().next().is_some() || self.conflicts.is_some() {
            return None;
        }
        let mut results = self.reports.iter().map(|report| &report.result);
        if self.contract.tests_must_run
            && results.any(|gate| gate.name == Gate::Tests && gate.result == Outcome::Skipped)
        {
            return Some((Status::NeedsReview, "the plan is done, but no test ever ran".into()));
        }
        let reason = match self.contract.gates {
            GateSet::None => "the agent claimed completion, and --v1 checks no gate",
            GateSet::Document => "the document passed its checks",
            GateSet::Work => "ralph checked the claim, and every gate that applies passed",
        };
        Some((Status::Complete, reason.into()))
    }

    fn left_to_the_user(&self, ledger: &Ledger) -> Option<Ending> {
        if let Plan::Lost(how) = self.plan
            && self.must_finish_plan()
        {
            return Some((Status::NeedsReview, how.clone()));
        }
        if let Some(failed) = self.failed_reports().find(|report| report.result.name == Gate::Review) {
            return review::ending(failed, self.rules, ledger, self.iteration, &self.last_words());
        }
        // The findings name the items of a plan that was emptied.
        let was_emptied = matches!(self.plan, Plan::Emptied(_));
        let only_findings_stand = self
            .failed_reports()
            .all(|report| !report.findings.is_empty() || was_emptied && report.result.name == Gate::Tasks);
        let count = self.findings().count();
        if !only_findings_stand || count == 0 || !self.findings().all(|finding| was_shown(finding, ledger)) {
            return None;
        }
        let gates: Vec<_> =
            self.failed().map(|gate| gate.name).filter(|gate| *gate != Gate::Tasks).map(Gate::name).collect();
        let findings = text::count(count, &format!("{} finding", gates.join(" or ")));
        let said = self.last_words();
        Some((
            Status::NeedsReview,
            format!("the agent claimed completion again with {findings} standing. It said: \"{said}\""),
        ))
    }

    fn blocker(&self, ledger: &Ledger) -> Option<Ending> {
        // With no item to park, a blocked task is the whole job.
        let words = if self.has_parked { self.turn.signals.blocker.as_deref() } else { self.turn.blocker() };
        let plea = if self.progress { None } else { self.turn.plea() };
        if let Some(words) = words.or(plea) {
            Some((Status::Blocked, format!("the agent is stuck: \"{}\"", text::one_line(words, 600))))
        } else if let Some(files) = self.conflicts {
            Some((Status::Blocked, format!("{PULL_CONFLICT} {}", text::one_line(&files.join(", "), 600))))
        } else if let Some(ActionOutcome::NeedsTheUser(why)) = self.merge {
            Some((Status::Blocked, why.clone()))
        } else if self.must_finish_plan() {
            only_parked_tasks(self.plan, &ledger.parking)
        } else {
            None
        }
    }

    fn breakers(&self, ledger: &Ledger, error: Option<TurnError>) -> Option<Ending> {
        let limits = &self.rules.limits;
        if let Some(error) = error
            && limits.error_repeats.is_some_and(|limit| ledger.error_repeat_count >= limit)
        {
            let times = in_a_row(ledger.error_repeat_count);
            return Some((
                Status::RepeatedError,
                format!("the same error in {times}: {}", error.description),
            ));
        }
        if limits.no_progress.is_none_or(|limit| ledger.no_progress_count < limit) {
            return None;
        }
        let mut reason = format!("nothing new in {}", in_a_row(ledger.no_progress_count));
        if !self.turn.message.trim().is_empty() {
            reason += &format!(". The agent's last words: \"{}\"", self.last_words());
        }
        Some((Status::NoProgress, reason))
    }

    fn pause(&self) -> Option<Ending> {
        if !self.turn.pause {
            return None;
        }
        Some((Status::Paused, format!("paused after iteration {}, as asked", self.iteration)))
    }

    fn error(&self) -> Option<TurnError> {
        // A document that falls short is work in hand, which the cap and the other breaker bound.
        if !self.contract.checks_work() {
            return None;
        }
        if self.claimed
            && let Some(rejection) = self.gate_error()
        {
            return Some(rejection);
        }
        if let Some(reported) = reported_errors(&self.turn.message) {
            return Some(TurnError::of_output(&reported));
        }
        if self.progress {
            return None;
        }
        self.gate_error().or_else(|| self.turn.failed_command.as_deref().map(TurnError::of_output))
    }

    fn gate_error(&self) -> Option<TurnError> {
        // The rounds bound a review, so its findings trip no breaker.
        let first = &self.failed_reports().find(|report| report.review.is_none())?.result;
        let mut parts = Vec::new();
        for gate in self.failed() {
            parts.push(&gate.summary);
            // A command's findings quote its raw output, timings and all.
            if gate.commands.is_empty() {
                parts.extend(&gate.findings);
            }
            parts.extend(gate.failed_commands().map(|run| &run.fingerprint));
        }
        let hash = text::sha256(parts.into_iter().map(String::as_str).collect::<Vec<_>>().join("\n"));
        Some(TurnError { hash, description: format!("{}: {}", first.name, first.headline()) })
    }
}

impl TurnError {
    fn of_output(output: &str) -> TurnError {
        TurnError { hash: fingerprint(output), description: text::one_line(output, 300) }
    }
}

fn in_a_row(iterations: u32) -> String {
    format!("{} in a row", text::count(iterations as usize, "iteration"))
}
