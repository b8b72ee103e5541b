//! What a user who comes back wants to know first: can I merge this, what is left, and what is needed of me.

use crate::agents::host::Host;
use crate::engine::contract::{Contract, GateSet};
use crate::engine::decide::PULL_CONFLICT;
use crate::engine::parking::ParkedTask;
use crate::engine::run::{Phase, Run};
use crate::engine::status::Status;
use crate::gates::result::{CommandRun, Gate, GateResult, Outcome};
use crate::text;

const MOST_NAMED: usize = 5;

/// Whether the work can be merged, and why. `None` for a run that writes a document.
pub fn merge(run: &Run) -> Option<String> {
    if run.contract.checks_document() {
        return None;
    }
    if let Some(commit) = &run.observed.merged_at {
        return Some(format!("done, at {}", commit.short()));
    }
    let ledger = run.ledger();
    let tests_ran =
        run.gates().iter().any(|gate| gate.name == Gate::Tests && gate.result != Outcome::Skipped);
    let answer = match ledger.status {
        Status::Running => "not yet: the run is active",
        _ if run.contract.gates == GateSet::None => "check it yourself first: --v1 checks nothing",
        _ if changed_nothing(run) => "there is nothing to merge",
        _ if run.observed.is_undone => "there is nothing to merge: the run's commits have been reverted",
        _ if run.observed.has_changed_since => {
            "not as it is now: the project has changed since ralph checked it"
        }
        Status::Approved | Status::Complete if lacks_a_commit(run) => {
            "commit the work first, and read the doubts"
        }
        Status::Approved => "yes: you approved the findings",
        Status::Complete if !tests_ran => "check it yourself first: no tests ran",
        Status::Complete if run.doubts().next().is_some() => "yes, but read the doubts first",
        Status::Complete => "yes: every gate that applies passed",
        _ => {
            let green = ledger
                .last_green_commit
                .as_ref()
                .map(|commit| format!(". The tests last passed at {}", commit.short()));
            return Some(state_of_unfinished_work(run, tests_ran) + &green.unwrap_or_default());
        }
    };
    Some(answer.to_owned())
}

/// The git gate is skipped with a doubt only where the agent had no way to commit.
pub fn lacks_a_commit(run: &Run) -> bool {
    run.gates()
        .iter()
        .any(|gate| gate.name == Gate::Git && gate.result == Outcome::Skipped && !gate.doubts.is_empty())
}

pub fn changed_nothing(run: &Run) -> bool {
    run.observed.work == run.pins.content && !run.pins.taken_at_stop
}

fn state_of_unfinished_work(run: &Run, tests_ran: bool) -> String {
    let check = run
        .latest_check()
        .filter(|check| !run.ended_unchecked() && check.gates.iter().any(|gate| gate.name == Gate::Git));
    let Some(check) = check else { return "no: the latest work was not checked".into() };
    let failed = check.gates.iter().filter(|gate| gate.failed() && gate.name != Gate::Tasks);
    match &Vec::from_iter(failed.map(|gate| gate.name.name()))[..] {
        [] if run.review.standing().next().is_some() => "no: the reviewer's findings are unresolved".into(),
        [] if tests_ran && run.rules.gates.review.enabled => {
            "only as a part of the job: what is there passes the checks, but is not reviewed".into()
        }
        [] if tests_ran => "only as a part of the job: what is there passes the checks".into(),
        [] if run.ledger().status == Status::NeedsReview => "check it yourself first: no tests ran".into(),
        [] => "no: the job is not done, and no tests ran".into(),
        [gate] => format!("no: the {gate} gate fails"),
        gates => format!("no: these gates fail: {}", gates.join(", ")),
    }
}

/// The work that is not done. `None` while the run is active, and for one that writes a document.
pub fn left(run: &Run) -> Option<String> {
    let status = run.ledger().status;
    if status == Status::Running || run.contract.checks_document() {
        return None;
    }
    let items = run.observed.plan_at_ending.as_ref().map_or(&[][..], |plan| &plan.items);
    let open = Vec::from_iter(items.iter().filter(|item| !item.is_done()));
    if run.observed.is_undone {
        return Some("all of the work".into());
    } else if status.is_final() {
        return Some("nothing".into());
    } else if open.is_empty() && status == Status::NeedsReview {
        return Some("your review".into());
    } else if open.is_empty() {
        return Some(
            if items.is_empty() {
                "the rest of the task"
            } else {
                "every task is ticked, but ralph has not accepted the work"
            }
            .into(),
        );
    }
    let mut named = Vec::from_iter(open.iter().take(MOST_NAMED).map(|item| text::one_line(&item.title, 80)));
    if open.len() > MOST_NAMED {
        named.push(format!("and {} more", open.len() - MOST_NAMED));
    }
    Some(format!("{} of {}: {}", open.len(), text::count(items.len(), "task"), named.join("; ")))
}

/// Each parked task with what it needs.
pub fn questions(run: &Run) -> Vec<String> {
    run.ledger().parking.waiting().map(question).collect()
}

pub fn question(task: &ParkedTask) -> String {
    let question = if task.question.is_empty() { "the plan marks it as blocked" } else { &task.question };
    format!("{}: {}", text::one_line(task.title.trim_end_matches('.'), 200), text::one_line(question, 600))
}

pub fn cannot_run(gate: &GateResult) -> bool {
    gate.name == Gate::Tests && gate.failed_commands().any(CommandRun::lacks_its_program)
}

/// What the user is to do about this ending. `None` if nothing is needed.
pub fn next_step(run: &Run) -> Option<String> {
    let mut step = run.owner.host.unwrap_or_default().reword(&step_for_ending(run)?);
    if let Some(name) = run.job.worktree() {
        for command in ["`ralph approve", "`ralph note", "`ralph report"] {
            step = step.replace(command, &format!("{command} --worktree {name}"));
        }
    }
    Some(step)
}

fn step_for_ending(run: &Run) -> Option<String> {
    let in_loop = run.owner.is_loop;
    let place = run.job.worktree().map(|name| format!(" --worktree {name}")).unwrap_or_default();
    let resume = match (in_loop, run.job.documents.is_empty()) {
        (_, false) => &format!("run `ralph-planner{place}` again"),
        (true, true) => &format!("run `ralph run --resume{place}`"),
        // A hook that is registered for Stop alone hears no prompt.
        (false, true) if run.pins.taken_at_stop => "type `/ralph resume` (which needs `ralph init`)",
        (false, true) => "type `/ralph resume`",
    };
    let raise = |key: &str, variable: &str, flag: &str| {
        if in_loop || run.job.flags.contains_key(flag) {
            format!("{resume} with a higher {flag}, or first raise {key} in ralph.toml")
        } else {
            format!(
                "raise {key} in ralph.toml, then {resume}. If {variable} is set, it wins: restart the agent with a higher one"
            )
        }
    };
    let weakened =
        run.gates().iter().any(|gate| matches!(gate.name, Gate::Integrity | Gate::Proof) && gate.failed());
    let review_failed = run.gates().iter().any(|gate| gate.name == Gate::Review && gate.failed());
    let approve = if in_loop { "run `ralph approve`" } else { "type `/ralph approve`" };
    let mut parked = run.ledger().parking.waiting();
    let a_job_met_its_cap = parked.any(|task| task.question.starts_with(Status::MaxIterations.name()));
    let step = match run.ledger().status {
        _ if run.observed.is_undone => return Some("start a new run, if the work is still wanted.".into()),
        Status::Running | Status::Complete | Status::Approved => return None,
        Status::NeedsReview if review_failed && run.review.failure.is_some() => {
            format!("fix what stopped the reviewer, then {resume}; or review the work yourself and {approve}")
        }
        Status::NeedsReview
            if review_failed && run.review.rounds.len() >= run.rules.gates.review.max_rounds =>
        {
            format!(
                "read the review in `ralph report`. If the work is right, {approve}; otherwise raise review.max_rounds in \
                 ralph.toml and {resume}"
            )
        }
        Status::NeedsReview if weakened || review_failed => {
            format!(
                "read the findings in `ralph report`. If the changes are right, {approve}; otherwise {resume}"
            )
        }
        status
            if status.is_exhausted()
                && !matches!(status, Status::AgentFailed | Status::TimeExceeded | Status::BudgetExceeded)
                && run.gates().iter().any(cannot_run) =>
        {
            format!(
                "the tests cannot run here, so install what is missing or set gates.test_command; then {resume}"
            )
        }
        Status::Blocked if run.ledger().reason.starts_with(PULL_CONFLICT) => {
            format!("pull, resolve the conflicts and commit; then {resume}")
        }
        Status::NeedsReview => format!("see what is missing in `ralph report`, fix it, then {resume}"),
        Status::Blocked if a_job_met_its_cap => {
            let raise = raise("build.max_iterations", "RALPH_MAX_ITERATIONS", "--max");
            format!("answer any question with `ralph note TEXT`. For a job that reached its cap, {raise}")
        }
        Status::Blocked if in_loop => {
            format!("clear the blocker, or answer it with `ralph note TEXT`; then {resume}")
        }
        Status::Blocked if run.pins.taken_at_stop => format!("clear the blocker, then {resume}"),
        Status::Blocked => "answer the agent and the run goes on, or end it with `ralph cancel`".into(),
        Status::BudgetExceeded => raise("limits.cost_budget", "RALPH_COST_BUDGET", "--budget"),
        Status::TimeExceeded => raise("limits.max_time", "RALPH_MAX_TIME", "--max-time"),
        Status::MaxIterations if run.contract == Contract::PLANNERS_DOCUMENT => {
            let phase = if run.job.phase == Some(Phase::Requirements) { 1 } else { 2 };
            format!(
                "raise RALPH_PHASE{phase}_MAX_ITERATIONS, or --max if you gave it, or finish the document yourself; then {resume}"
            )
        }
        Status::MaxIterations => {
            let key = match run.job.phase {
                Some(Phase::Plan) => "plan.max_iterations",
                Some(Phase::Build) => "build.max_iterations",
                _ => "limits.max_iterations",
            };
            raise(key, "RALPH_MAX_ITERATIONS", "--max")
        }
        Status::AgentFailed => format!("fix the cause, then {resume}"),
        Status::RepeatedError | Status::NoProgress => {
            format!("see where it got stuck in `ralph report`, fix that or leave a `ralph note`, then {resume}")
        }
        Status::Interrupted if !in_loop => {
            "type your next prompt in that session (`claude --continue` opens it), or `/ralph resume` in another".into()
        }
        Status::Paused | Status::Cancelled | Status::Interrupted => format!("to go on, {resume}"),
    };
    if run.last_check.as_ref().is_some_and(|check| check.only_old_failures) && !run.rules.gates.allow_failing
    {
        let how = if in_loop { "add --allow-failing" } else { "resume with `/ralph resume --allow-failing`" };
        return Some(format!("{step}. The failing tests failed before the run too; to accept that, {how}."));
    }
    if let Some(client) = run.owner.host.map(Host::row)
        && let Some(flag) = client.flag_to_allow_a_folder
        && run.observed.head == run.pins.commit
        && run.gates().iter().any(|gate| gate.name == Gate::Git && gate.failed())
    {
        return Some(format!(
            "{step}. If {}'s sandbox refused the commit, start it with `{flag}` for the git directory.",
            client.name
        ));
    }
    Some(format!("{step}."))
}
