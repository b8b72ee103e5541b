//! The agent wants to stop.

use std::path::PathBuf;

use anyhow::Result;

use super::{HookCall, from_ralph, session};
use crate::agents::attempt::BackgroundTask;
use crate::agents::hook::{Answer, HookAction, Input};
use crate::agents::notice::is_cut_off_notice;
use crate::agents::transcript::Cursor;
use crate::drive::looping::Flags;
use crate::engine::event::Event;
use crate::engine::run::Run;
use crate::engine::status::Status;
use crate::engine::supervisor::{Fact, StartedAtStop, StoredDecision, Submission, TranscriptNews};
use crate::engine::turn::{Trigger, Turn};
use crate::engine::verdict::{ContinueReason, Verdict};
use crate::{messages, signals, text};

pub fn handle(call: &mut HookCall) -> Result<Answer> {
    let mut announcement = Vec::new();
    if !call.launch.on_request {
        call.restore_run(|status| status == Status::Interrupted)?;
    }
    if call.is_due_a_run() {
        announcement = begin_at_stop(call)?;
    }
    let Some(run) = call.live_run() else { return after_the_end(call) };
    if let Some(error) = call.input.host.protocol().error_at_stop(call.input) {
        return session::cut_off(call, &error);
    }
    let message = call.input.host.protocol().last_message(call.input).unwrap_or_default();
    if is_cut_off_notice(&message) {
        return session::cut_off(call, &message);
    }
    let last_brief = messages::agent::next_turn(
        &run,
        ContinueReason { claim_rejected: true, ..ContinueReason::default() },
        run.gates(),
    ) + "\n"
        + &messages::agent::reminder(&run);
    let signals = signals::read(&message, &run.rules.signals, &last_brief);
    // At the first stop, a reply that is still on its way would look like nothing to meter.
    let needs_usage_now = run.rules.limits.cost_budget.is_some()
        || run.ledger().iteration == 0 && run.ledger().spend.metered.is_empty();
    if needs_usage_now {
        call.await_usage();
    }
    let news = TranscriptNews::read(&run, call.transcript());
    let (background, awaited) = awaited(call.input);
    let turn = Turn {
        obstacle_to_commits: call.obstacle_to_commits(),
        message,
        signals,
        unmetered: !news.is_metered,
        own_tasks: news.to.tasks(),
        failed_command: news.to.last_failed_command().map(str::to_owned),
        background,
        ..Turn::default()
    };
    let mut facts = vec![
        call.unless_duplicate(),
        call.check_in(),
        Fact::AgentWorksIn(work_tree(call, &run)),
        Fact::TranscriptGrew(Box::new(news)),
        Fact::TurnEnded,
        Fact::WakeUpsScheduled(
            call.input.wake_ups.iter().map(|it| text::short_hash(it.prompt.trim())).collect(),
        ),
    ];
    if call.input.host.row().echoes_blocks {
        facts.push(Fact::EchoIsDue(None));
        if call.input.follows_block {
            facts.push(Fact::TurnFollowedBlock);
        }
    }
    let mut submission = Submission::with(facts, Trigger::Stop(Box::new(turn)));
    if !needs_usage_now {
        submission.last_reply = call.last_reply();
    }
    let submitted = call.supervisor.submit(&run, submission)?;
    if call.supervisor.interrupt.is_raised() {
        let cut_short =
            "The checks were cut short by Esc or by the hook's timeout, so that turn is unverified.";
        call.supervisor.record(
            &run,
            vec![Fact::OwnerKeptWorking, Fact::Happened(Box::new(Event::warning(cut_short)))],
        )?;
    }
    let Some(mut decision) = submitted.decided() else { return Ok(Answer::default()) };
    if matches!(decision.verdict, Verdict::Continue(_)) && !decision.run.notes.is_empty() {
        decision.run = call.supervisor.record(&run, vec![Fact::PromptIsDue])?.unwrap_or(decision.run);
    }
    let mut answer = answer(call, &decision, &awaited);
    if matches!(answer.action, Some(HookAction::Block(_))) {
        answer.message.splice(..0, announcement);
        answer = within_block_limit(call, &decision.run, answer)?;
    }
    if let Some(HookAction::Block(reason)) = &answer.action
        && call.input.host.row().echoes_blocks
    {
        call.supervisor.record(&run, vec![Fact::EchoIsDue(Some(reason.clone()))])?;
    }
    Ok(answer)
}

/// What the agent may rightly stop for without having done anything, as a list and in words.
fn awaited(input: &Input) -> (Vec<BackgroundTask>, String) {
    let mut tasks = input.host.protocol().background(input);
    let has_background_work = !tasks.is_empty();
    let mut waits = Vec::from_iter(input.wake_ups.iter().map(|it| (it.id.as_str(), "a scheduled wake-up")));
    if input.host.protocol().is_planning(input) {
        waits.push(("plan", "your answer to the plan"));
    }
    for (id, description) in waits {
        tasks.push(BackgroundTask { id: id.into(), may_never_end: false, description: description.into() });
    }
    let names = Vec::from_iter(tasks.iter().map(|task| task.description.as_str()));
    let names = text::one_line(&names.join(", "), 200);
    (tasks, if has_background_work { format!("background work ({names})") } else { names })
}

/// A host that overrides a block ends the chat as if all were well, so ralph lets go first and says why.
fn within_block_limit(call: &HookCall, run: &Run, mut block: Answer) -> Result<Answer> {
    let host = call.input.host;
    let Some(most) = host.row().most_blocks else { return Ok(block) };
    let times = if call.input.follows_block { run.session.blocks.saturating_add(1) } else { 1 };
    if times > most {
        let why = format!(
            "{} lets a hook send the agent back only {most} times, and the work is not verified",
            host.name()
        );
        let ended = call.supervisor.submit(run, Submission::of(Trigger::OwnerGone(why)))?.decided();
        return Ok(Answer::say(from_ralph(
            ended.map(|it| messages::user::ending(&it.run)).unwrap_or_default(),
        )));
    }
    call.supervisor.record(run, vec![Fact::SentBack(times)])?;
    if times == most
        && let Some(HookAction::Block(reason)) = &mut block.action
    {
        *reason += &format!("\n\n{}", messages::agent::last_block(host.name()));
    }
    Ok(block)
}

fn answer(call: &HookCall, StoredDecision { verdict, run, gates }: &StoredDecision, awaited: &str) -> Answer {
    match verdict {
        Verdict::Continue(reason) => Answer {
            action: Some(HookAction::Block(messages::agent::next_turn(run, *reason, gates))),
            message: from_ralph(messages::user::hook_timeout(gates).into_iter().collect()),
        },
        Verdict::AskIfWaiting(tasks) => Answer {
            action: Some(HookAction::Block(messages::agent::ask_if_waiting(tasks))),
            message: Vec::new(),
        },
        Verdict::Wait => {
            let why = format!("waiting for {awaited}");
            call.supervisor.record_events(run, vec![Event::Waiting { why: why.clone(), until: None }]);
            Answer::say(from_ralph(vec![format!(
                "{why}. This stop is not counted, and the run stays active."
            )]))
        }
        Verdict::Chat => Answer::say(from_ralph(vec![format!(
            "that was a chat and is not counted. The run is still {}: tell the agent to go on, or type `/ralph cancel`.",
            run.ledger().status
        )])),
        Verdict::EndNow | Verdict::AlreadyEnded => Answer::say(from_ralph(messages::user::ending(run))),
        Verdict::Proceed { .. } | Verdict::Retry { .. } => Answer::default(),
    }
}

/// Starts the run that a hook without `--on-request` gives each session. Returns what to announce.
fn begin_at_stop(call: &mut HookCall) -> Result<Vec<String>> {
    if call
        .supervisor
        .latest()?
        .is_some_and(|run| run.ledger().is_running() && !run.is_owned_by(&call.input.session_id))
    {
        return Ok(Vec::new());
    }
    let (cursor, prompt) = Cursor::at_last_prompt(call.transcript());
    let at_stop = StartedAtStop { turn_began: prompt.as_ref().and_then(|prompt| prompt.at) };
    let (run, announcement) = match call.begin(
        &prompt.map(|prompt| prompt.text).unwrap_or_default(),
        &Flags::default(),
        cursor,
        Some(at_stop),
    )? {
        Ok(run) => {
            let lines = [
                vec!["supervising this session from this stop on".into()],
                messages::user::announcement(&run),
            ]
            .concat();
            (run, from_ralph(lines))
        }
        // A call that ran beside this one was first.
        Err(active) => (*active, Vec::new()),
    };
    call.own = Some(run).filter(|run| run.is_owned_by(&call.input.session_id));
    Ok(announcement)
}

/// The last request of a turn that a limit cut off still belongs to the run's cost.
fn after_the_end(call: &HookCall) -> Result<Answer> {
    if let Some(run) = call.own.as_ref().filter(|run| run.halts(call.input.prompt_id.as_deref())) {
        call.await_usage();
        call.supervisor.record(run, vec![call.catch_up(run)])?;
    }
    Ok(Answer::default())
}

/// The work is checked where the agent does it, if that is a worktree of the run's repository.
fn work_tree(call: &HookCall, run: &Run) -> Option<PathBuf> {
    let here = &call.here;
    let home = &call.supervisor.project;
    if here == home {
        None
    } else if here.git_dir.is_some() && here.common_dir() == home.common_dir() {
        Some(here.root.clone())
    } else {
        run.checkout.work_tree.clone().filter(|earlier| earlier.exists())
    }
}
