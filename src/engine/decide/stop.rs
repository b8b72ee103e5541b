//! The decision table for a finished turn.

use super::{Ending, end, limits, rule};
use crate::config::rules::{Goal, Rules};
use crate::engine::ledger::Ledger;
use crate::engine::status::Status;
use crate::engine::turn::{Evidence, Plan, Probe, ProjectState, Turn};
use crate::engine::verdict::{ContinueReason, Decision, Step, Verdict};
use crate::gates::result::{Gate, GateResult, Outcome};
use crate::plan::tasks::{Task, TaskState};
use crate::text;
use crate::toolchain::fingerprint::{fingerprint, reported_errors};

/// After this many uncounted stops in a row they count, or an agent that keeps starting background
/// work would never meet a limit.
pub const MOST_WAITS: u32 = 50;

/// A turn with all that was learned about it.
struct Case<'a> {
    rules: &'a Rules,
    turn: &'a Turn,
    plan: &'a Plan,
    claimed: bool,
    gates: Vec<GateResult>,
}

struct Error {
    hash: String,
    description: String,
}

pub fn decide(rules: &Rules, mut ledger: Ledger, turn: &Turn, evidence: &Evidence) -> Step {
    let may_be_idle = !turn.background.is_empty() || ledger.before_steering.is_some();
    if turn.number.is_none() && !may_be_idle {
        return count(rules, ledger, turn);
    }
    let Some(ProjectState { content, plan }) = &evidence.survey else {
        return Step::Probe(Probe::ProjectState);
    };
    let tasks = plan.with(&turn.own_tasks);
    let finished_a_task = ledger.has_newly_done(&tasks);
    let progress = finished_a_task || !ledger.has_seen(content);
    let claimed = turn.reading.claims_completion || specs_are_done(rules, plan);

    let Some(number) = turn.number else {
        return if progress || claimed { count(rules, ledger, turn) } else { idle_stop(rules, ledger, turn) };
    };
    let gates = match gather(rules, claimed, turn, plan, evidence) {
        Ok(gates) => gates,
        Err(missing) => return Step::Probe(Probe::Gate(missing)),
    };
    let case = Case { rules, turn, plan, claimed, gates };

    ledger.see(content);
    evidence.settled_content.iter().for_each(|content| ledger.see(content));
    if !matches!(plan, Plan::Lost(_)) {
        ledger.see_tasks(&tasks);
    }
    ledger.no_progress_count = if progress { 0 } else { ledger.no_progress_count.saturating_add(1) };
    let error = case.error(progress);
    let hash = error.as_ref().map(|error| error.hash.clone());
    let repeats =
        if hash == ledger.last_error_hash && !finished_a_task { ledger.error_repeat_count } else { 0 };
    ledger.error_repeat_count = if hash.is_some() { repeats.saturating_add(1) } else { 0 };
    ledger.last_error_hash = hash;

    let ending = (case.completion(number))
        .or_else(|| case.review(&ledger))
        .or_else(|| case.blocker())
        .or_else(|| limits::money_or_time(&rules.limits, &ledger))
        .or_else(|| limits::iterations(&rules.limits, number))
        .or_else(|| case.breakers(&ledger, error))
        .or_else(|| {
            turn.pause.then(|| (Status::Paused, format!("paused after iteration {number}, as asked")))
        });
    if let Some(ending) = ending {
        return end(ledger, ending, case.gates);
    }
    if let Some(integrity) = case.failed().find(|gate| gate.name == Gate::Integrity) {
        ledger.shown_findings.extend(integrity.findings.iter().map(text::short_hash));
    }
    let wrap_up = limits::warn_of_budget(&rules.limits, &mut ledger);
    let verdict = Verdict::Continue(ContinueReason { claim_rejected: claimed, wrap_up });
    Step::Decided(Box::new(Decision { verdict, ledger, gates: case.gates }))
}

fn specs_are_done(rules: &Rules, plan: &Plan) -> bool {
    matches!(rules.goal, Goal::Built | Goal::Tested)
        && matches!(plan, Plan::Specs(specs) if !specs.is_empty() && specs.iter().all(Task::is_done))
}

pub fn only_blocked_specs(plan: &Plan) -> Option<Ending> {
    let Plan::Specs(specs) = plan else { return None };
    let left: Vec<_> = specs.iter().filter(|spec| !spec.is_done()).collect();
    if left.is_empty() || left.iter().any(|spec| spec.state != TaskState::Blocked) {
        return None;
    }
    let names: Vec<_> = left.iter().map(|spec| spec.title.as_str()).collect();
    let names = text::one_line(&names.join(", "), 600);
    Some((Status::Blocked, format!("only blocked specs are left: {names}. Mark one Ready when it can go on")))
}

fn count(rules: &Rules, mut ledger: Ledger, turn: &Turn) -> Step {
    ledger.iteration = ledger.iteration.saturating_add(1);
    ledger.before_steering = None;
    ledger.waits = 0;
    ledger.failures = 0;
    ledger.limit_wait = Default::default();
    if turn.unmetered {
        ledger.spend.flat += rules.limits.cost_per_iteration;
    }
    Step::Count(Box::new(ledger))
}

/// A stop with no progress and no claim is an iteration, unless it waits for work or answers the user.
fn idle_stop(rules: &Rules, mut ledger: Ledger, turn: &Turn) -> Step {
    let waiting = !turn.background.is_empty() && turn.reading.blocker.is_none() && ledger.waits < MOST_WAITS;
    if !waiting && ledger.before_steering.is_none() {
        return count(rules, ledger, turn);
    }
    if let Some(ending) = limits::money_or_time(&rules.limits, &ledger) {
        return end(ledger, ending, Vec::new());
    }
    if let Some((status, reason)) = ledger.before_steering.take_if(|_| !waiting) {
        (ledger.status, ledger.reason) = (status, reason);
        return rule(ledger, Verdict::Chat);
    }
    ledger.waits += 1;
    // A user who has just typed is there to see the wait, and needs no question asked for them.
    let user_is_away = ledger.before_steering.is_none();
    let shells = turn.background.iter().filter(|task| task.is_shell && user_is_away);
    let unasked: Vec<_> = shells.filter(|task| ledger.asked_about.insert(task.id.clone())).cloned().collect();
    rule(ledger, if unasked.is_empty() { Verdict::Wait } else { Verdict::AskIfWaiting(unasked) })
}

/// The results that this turn needs, or the next gate to check.
fn gather(
    rules: &Rules,
    claimed: bool,
    turn: &Turn,
    plan: &Plan,
    evidence: &Evidence,
) -> Result<Vec<GateResult>, Gate> {
    let needed: &[Gate] = match rules.goal {
        Goal::Trusted => &[],
        Goal::Planned | Goal::Documented => &[Gate::Document],
        _ if claimed => &Gate::AS_CHECKED,
        _ if rules.guardrails.is_empty() => &[],
        _ => &[Gate::Guardrails],
    };
    let result = |gate: &Gate| match gate {
        Gate::Tasks if rules.gates.tasks => Ok(plan.gate(&turn.own_tasks)),
        Gate::Tasks => Ok(gate.switched_off()),
        _ => evidence.gates.get(gate).cloned().ok_or(*gate),
    };
    let mut gates = needed.iter().map(result).collect::<Result<Vec<_>, _>>()?;
    gates.sort_by_key(|gate| gate.name);
    Ok(gates)
}

impl Case<'_> {
    fn failed(&self) -> impl Iterator<Item = &GateResult> {
        self.gates.iter().filter(|gate| gate.failed())
    }

    fn owes_plan(&self) -> bool {
        self.rules.goal.has_gates() && self.rules.gates.tasks
    }

    fn last_words(&self) -> String {
        text::tail(&text::one_line(&text::tail(&self.turn.message, 2000), 2000), 600)
    }

    fn completion(&self, number: u32) -> Option<Ending> {
        let offered = match self.rules.goal {
            Goal::Documented => true,
            Goal::Planned => {
                let at_the_cap = limits::iterations(&self.rules.limits, number).is_some();
                self.claimed || at_the_cap && self.turn.reading.blocker.is_none()
            }
            _ => self.claimed,
        };
        // After a conflict, the tree that passed is not the one that the user will get.
        if !offered || self.failed().next().is_some() || !self.turn.conflicts.is_empty() {
            return None;
        }
        let untested =
            self.gates.iter().any(|gate| gate.name == Gate::Tests && gate.result == Outcome::Skipped);
        let (status, reason) = match self.rules.goal {
            Goal::Tested if untested => (Status::NeedsReview, "the plan is done, but no test ever ran"),
            Goal::Trusted => (Status::Complete, "the agent claimed completion, and --v1 checks no gate"),
            Goal::Planned | Goal::Documented => (Status::Complete, "the document is sound"),
            _ => (Status::Complete, "ralph checked the claim, and every gate that applies passed"),
        };
        Some((status, reason.into()))
    }

    fn review(&self, ledger: &Ledger) -> Option<Ending> {
        if let Plan::Lost(how) = self.plan
            && self.owes_plan()
        {
            return Some((Status::NeedsReview, how.clone()));
        }
        let failed: Vec<_> = self.failed().collect();
        let [integrity] = failed[..] else { return None };
        let all_shown = integrity
            .findings
            .iter()
            .all(|finding| ledger.shown_findings.contains(&text::short_hash(finding)));
        (integrity.name == Gate::Integrity && !integrity.findings.is_empty() && all_shown).then(|| {
            let findings = text::count(integrity.findings.len(), "integrity finding");
            let said = self.last_words();
            (
                Status::NeedsReview,
                format!("the agent claimed completion again with {findings} standing. It said: \"{said}\""),
            )
        })
    }

    fn blocker(&self) -> Option<Ending> {
        let reason = if let Some(words) = &self.turn.reading.blocker {
            format!("the agent is stuck: \"{}\"", text::one_line(words, 600))
        } else if !self.turn.conflicts.is_empty() {
            format!("the pull conflicts in {}", text::one_line(&self.turn.conflicts.join(", "), 600))
        } else {
            return only_blocked_specs(self.plan).filter(|_| self.owes_plan());
        };
        Some((Status::Blocked, reason))
    }

    fn breakers(&self, ledger: &Ledger, error: Option<Error>) -> Option<Ending> {
        let limits = &self.rules.limits;
        let in_a_row = |number: u32| format!("{} in a row", text::count(number as usize, "iteration"));
        if let Some(error) = error
            && self.rules.goal != Goal::Trusted
            && limits.error_repeats.is_some_and(|limit| ledger.error_repeat_count >= limit)
        {
            let times = in_a_row(ledger.error_repeat_count);
            return Some((
                Status::RepeatedError,
                format!("the same error in {times}: {}", error.description),
            ));
        }
        limits.no_progress.filter(|limit| ledger.no_progress_count >= *limit)?;
        let mut reason = format!("nothing new in {}", in_a_row(ledger.no_progress_count));
        if !self.turn.message.trim().is_empty() {
            reason += &format!(". The agent's last words: \"{}\"", self.last_words());
        }
        Some((Status::NoProgress, reason))
    }

    fn error(&self, progress: bool) -> Option<Error> {
        // A document that falls short is work in hand, which the cap and the other breaker bound.
        if !self.rules.goal.has_gates() {
            return None;
        }
        let of_text =
            |output: &String| Error { hash: fingerprint(output), description: text::one_line(output, 300) };
        let rejection = self.gate_error().filter(|_| self.claimed);
        let idle_failure = || self.gate_error().or_else(|| self.turn.failed_command.as_ref().map(of_text));
        rejection
            .or_else(|| reported_errors(&self.turn.message).as_ref().map(of_text))
            .or_else(|| if progress { None } else { idle_failure() })
    }

    fn gate_error(&self) -> Option<Error> {
        let first = self.failed().next()?;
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
        Some(Error { hash, description: format!("{}: {}", first.name, first.headline()) })
    }
}
