//! The agent wants to stop.

use anyhow::Result;

use super::{Call, from_ralph, meter, session};
use crate::agents::hook::{Action, Answer};
use crate::agents::notice::is_cut_off_notice;
use crate::agents::transcript::{self, Cursor};
use crate::engine::event::Event;
use crate::engine::run::Run;
use crate::engine::status::Status;
use crate::engine::supervisor::{StartedAtStop, StoredDecision};
use crate::engine::turn::{Trigger, Turn};
use crate::engine::verdict::{ContinueReason, Verdict};
use crate::os::interrupt::Interrupt;
use crate::{messages, signals, text};

pub fn handle(call: &mut Call) -> Result<Answer> {
    let mut announcement = Vec::new();
    if !call.setting.on_request {
        call.restore_run(|status| status == Status::Interrupted)?;
    }
    if call.is_owed_a_run() {
        announcement = begin_late(call)?;
    }
    let Some(mut run) = call.live_run() else { return after_the_end(call) };
    let message =
        call.input.last_assistant_message.clone().or_else(|| transcript::last_reply(call.transcript()?));
    let message = message.unwrap_or_default();
    if is_cut_off_notice(&message) {
        return session::cut_off(call, &message);
    }
    let last_brief = messages::agent::next_turn(
        &run,
        ContinueReason { claim_rejected: true, wrap_up: false },
        run.gates(),
    );
    let reading = signals::read(&message, &run.rules.signals, &last_brief);
    if reading.claims_completion || !run.rules.guardrails.is_empty() || run.rules.notify_command.is_some() {
        call.supervisor.interrupt = Interrupt::on_signals()?;
        call.find_the_timeout();
    }
    // At the first stop, a reply that is still on its way would look like nothing to meter.
    if run.rules.limits.cost_budget.is_some()
        || run.ledger.iteration == 0 && run.ledger.spend.metered.is_empty()
    {
        call.await_usage();
    } else {
        call.meter_last_reply_at_the_end();
    }

    follow_into_worktree(call, &mut run);
    let ruling = call.supervisor.survey_and_rule(run.clone(), |state, events| {
        if call.is_duplicate(state) {
            return None;
        }
        call.check_in(state, events);
        let unmetered = !meter::catch_up(state, call.transcript());
        let failed_command = state.transcript.last_failed_command().map(str::to_owned);
        state.transcript.begin_turn();
        let (own_tasks, background) = (state.transcript.tasks(), call.input.running_tasks());
        let turn =
            Turn { message, reading, unmetered, own_tasks, failed_command, background, ..Turn::default() };
        Some(Trigger::Stop(Box::new(turn)))
    })?;
    if call.supervisor.interrupt.is_raised() {
        let cut_short =
            "The checks were cut short by Esc or by the hook's timeout, so that turn is unverified.";
        call.supervisor.update(&run.id, |state, events| {
            state.run.advance_clock(chrono::Utc::now());
            events.push(Event::warning(cut_short));
        })?;
    }
    let Some(mut ruling) = ruling else { return Ok(Answer::default()) };
    if matches!(ruling.verdict, Verdict::Continue(_)) && !ruling.run.notes.is_empty() {
        ruling.run = call
            .supervisor
            .update(&run.id, |state, _| state.run.hand_over_notes().clone())?
            .unwrap_or(ruling.run);
    }
    let mut answer = answer(call, &ruling);
    if matches!(answer.action, Some(Action::Block(_))) {
        answer.message.splice(..0, announcement);
    }
    Ok(answer)
}

fn answer(call: &Call, StoredDecision { verdict, run, gates }: &StoredDecision) -> Answer {
    match verdict {
        Verdict::Continue(reason) => Answer {
            action: Some(Action::Block(messages::agent::next_turn(run, *reason, gates))),
            message: from_ralph(messages::user::hook_timeout(gates).into_iter().collect()),
        },
        Verdict::AskIfWaiting(tasks) => Answer {
            action: Some(Action::Block(messages::agent::ask_if_waiting(tasks))),
            message: Vec::new(),
        },
        Verdict::Wait => {
            let names: Vec<_> = call.input.running_tasks().into_iter().map(|task| task.description).collect();
            let why = format!("waiting for background work ({})", text::one_line(&names.join(", "), 200));
            call.supervisor.tell(run, vec![Event::Waiting { why: why.clone(), until: None }]);
            Answer::say(from_ralph(vec![format!(
                "{why}. This stop is not counted, and the run stays active."
            )]))
        }
        Verdict::Chat => Answer::say(from_ralph(vec![format!(
            "that was a chat and is not counted. The run is still {}: tell the agent to go on, or type `/ralph cancel`.",
            run.ledger.status
        )])),
        Verdict::EndNow | Verdict::AlreadyEnded => Answer::say(from_ralph(messages::user::ending(run))),
        Verdict::Proceed { .. } | Verdict::Retry { .. } => Answer::default(),
    }
}

/// Starts the run that a hook without `--on-request` gives each session. Returns what to announce.
fn begin_late(call: &mut Call) -> Result<Vec<String>> {
    if call
        .supervisor
        .latest()?
        .is_some_and(|run| run.ledger.is_running() && !run.is_owned_by(&call.input.session_id))
    {
        return Ok(Vec::new());
    }
    let (cursor, prompt) = Cursor::at_last_prompt(call.transcript());
    let late = StartedAtStop { turn_began: prompt.as_ref().and_then(|prompt| prompt.at) };
    let (run, announcement) =
        match call.begin(&prompt.map(|prompt| prompt.text).unwrap_or_default(), cursor, Some(late))? {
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
fn after_the_end(call: &Call) -> Result<Answer> {
    if let Some(run) = call.own.as_ref().filter(|run| run.halts(call.input.prompt_id.as_deref())) {
        call.await_usage();
        call.supervisor.update(&run.id, |state, _| meter::catch_up(state, call.transcript()))?;
    }
    Ok(Answer::default())
}

/// The work is checked where the agent does it, if that is a worktree of the run's repository.
fn follow_into_worktree(call: &Call, run: &mut Run) {
    let (here, home) = (&call.here, &call.supervisor.project);
    if here == home {
        run.observed.work_tree = None;
    } else if here.git_dir.is_some() && here.common_dir() == home.common_dir() {
        run.observed.work_tree = Some(here.root.clone());
    } else {
        run.observed.work_tree.take_if(|removed| !removed.exists());
    }
}
