//! The user typed something: a request for a run, a word to ralph, or a word to the agent.

use anyhow::{Result, anyhow, bail};
use chrono::Utc;

use super::request::{note_on_flags, refuse_a_mistyped_command, split_flags};
use super::{HookCall, from_ralph, session};
use crate::agents::hook::{Answer, HookAction, Prompt};
use crate::agents::transcript::Cursor;
use crate::drive::looping::Flags;
use crate::engine::run::{LONGEST_TASK_MEGABYTES, Run};
use crate::engine::status::Status;
use crate::engine::supervisor::{Fact, ResumeResult, Submission, Supervisor, TranscriptNews};
use crate::engine::turn::Trigger;
use crate::messages::own_words::{holds_own_message, is_own_message, without_own_messages};
use crate::signals::Signals;
use crate::signals::request::asks_for_signal;
use crate::{messages, text};

const HELP: &str = "ralph takes these commands\n\
    /ralph TASK     work until the task is verifiably done\n\
    /ralph status   how the run stands\n\
    /ralph cancel   end it\n\
    /ralph resume   go on with a run that ended short\n\
    /ralph approve  accept the findings of a run that needs a review\n\
    Before or after TASK or resume: --max N, --budget USD, --max-time TIME, --allow-failing, --review";

pub fn handle(call: &mut HookCall) -> Result<Answer> {
    let answered = match Prompt::parse(&call.input.prompt) {
        Prompt::Plain(_) if call.input.is_nudge => return woken(call),
        Prompt::Plain(words) => {
            return match awaiting_an_echo(call) {
                Some(run) => echoed(call, run, words),
                None if is_from_the_client(call, words) => woken(call),
                None => plain(call, words),
            };
        }
        Prompt::Notification => return woken(call),
        Prompt::Help => Ok(show(call, vec![HELP.into()])),
        Prompt::Status => status(call).map(|lines| show(call, lines)),
        Prompt::Cancel => cancel(call),
        Prompt::Approve => call.supervisor.approve().map(|lines| reply(from_ralph(lines))),
        Prompt::Resume => resume(call, &Flags::default()),
        Prompt::Start(words) => match split_flags(words) {
            (_, "") => Err(anyhow!("there are flags, but no task; write `/ralph TASK` with them")),
            (flags, word) if word.eq_ignore_ascii_case("resume") => resume(call, &flags),
            (flags, task) => refuse_a_mistyped_command(task).and_then(|()| start(call, task, &flags)),
        },
    };
    Ok(answered.unwrap_or_else(refusal))
}

fn awaiting_an_echo<'a>(call: &'a HookCall) -> Option<&'a Run> {
    call.own.as_ref().filter(|run| run.ledger().is_running() && run.session.reason_to_echo.is_some())
}

/// If another hook sent the agent back too, the host may pass on only that one's reason. ralph's then goes with it.
fn echoed(call: &HookCall, run: &Run, words: &str) -> Result<Answer> {
    let facts = vec![call.unless_duplicate(), Fact::EchoIsDue(None), call.adopt_prompt()];
    if call.supervisor.record(run, facts)?.is_none() || holds_own_message(words) {
        return Ok(Answer::default());
    }
    Ok(Answer { action: run.session.reason_to_echo.clone().map(HookAction::Inform), message: Vec::new() })
}

/// Whether the prompt is the reason for ralph's last block, or one that the agent scheduled for itself.
fn is_from_the_client(call: &HookCall, words: &str) -> bool {
    call.own.as_ref().is_some_and(|run| {
        run.ledger().is_running() && is_own_message(words)
            || run.session.wake_ups.contains(&text::short_hash(words))
    })
}

/// As far as that can be told without the settings.
pub fn is_for_ralph(prompt: &str) -> bool {
    match Prompt::parse(prompt) {
        Prompt::Plain(words) => asks_for_signal(&without_own_messages(words), Signals::default().marker()),
        command => command != Prompt::Notification,
    }
}

/// Answers the user with no model call.
fn reply(lines: Vec<String>) -> Answer {
    Answer { action: Some(HookAction::Halt(lines.join("\n"))), message: Vec::new() }
}

/// As `reply`, but a question to ralph must not end a turn that is under way.
fn show(call: &HookCall, lines: Vec<String>) -> Answer {
    if !is_mid_turn(call) {
        return reply(lines);
    }
    Answer { action: Some(HookAction::Inform(messages::agent::ALREADY_ANSWERED.into())), message: lines }
}

/// What the user types to a busy agent comes under the id of the prompt that the agent is working on.
fn is_mid_turn(call: &HookCall) -> bool {
    let prompt_id = call.input.prompt_id.as_deref();
    prompt_id.is_some()
        && call.own.as_ref().is_some_and(|run| run.ledger().is_running() && run.session.owns(prompt_id))
}

/// A request that cannot be supervised is not passed on: the user would walk away trusting it.
pub fn refusal(error: anyhow::Error) -> Answer {
    let why = from_ralph(vec![format!("{error:#}")]);
    // Each mode of the client shows only one of the two.
    Answer { message: why.clone(), ..reply(why) }
}

fn supervised(run: &Run, restate_task: bool, message: Vec<String>) -> Answer {
    let context = messages::agent::context(run, restate_task);
    Answer { action: Some(HookAction::Inform(context)), message: from_ralph(message) }
}

fn status(call: &HookCall) -> Result<Vec<String>> {
    // The client puts its own words before the first line, which would push a table's first row aside.
    Ok(from_ralph(match call.supervisor.latest()? {
        Some(run) => {
            let run = call.supervisor.compared_with_now(run);
            let status = messages::user::status(&run, run.now());
            [vec!["the latest run".into()], status].concat()
        }
        None => vec!["No run has been started here. `/ralph TASK` starts one.".into()],
    }))
}

fn cancel(call: &HookCall) -> Result<Answer> {
    Ok(reply(from_ralph(call.supervisor.cancel()?)))
}

fn start(call: &mut HookCall, task: &str, flags: &Flags) -> Result<Answer> {
    if task.len() > LONGEST_TASK_MEGABYTES << 20 {
        bail!("the task is over {LONGEST_TASK_MEGABYTES} MB; put it in a file and name the file");
    }
    let mut message = vec!["supervising this task".to_owned()];
    if let Some(run) = call.own.take().filter(|run| run.ledger().is_running()) {
        // Bad settings must not cost the user the run that they have.
        call.config(flags)?;
        let replace = Trigger::Cancel("the user started a new run in its place".into());
        let submitted =
            call.supervisor.submit(&run, Submission::with(vec![call.unless_duplicate()], replace))?;
        if submitted.decided().is_none() {
            return Ok(Answer::default());
        }
        message[0] += ", in place of the run that was active";
    }
    call.supervisor = Supervisor::new(call.here.clone());
    call.prepare_for_slow_work();
    match call.begin(task, flags, Cursor::at_end(call.transcript(), Utc::now()), None)? {
        Ok(run) => {
            message.extend(messages::user::announcement(&run));
            message.extend(note_on_flags(task));
            message.extend(call.obstacle_to_commits().map(|obstacle| format!("Note: {obstacle}")));
            Ok(supervised(&run, false, message))
        }
        Err(active) if active.is_owned_by(&call.input.session_id) => Ok(Answer::default()),
        Err(active) => bail!(messages::user::taken(&active)),
    }
}

fn resume(call: &mut HookCall, flags: &Flags) -> Result<Answer> {
    call.restore_run(|status| !status.is_final())?;
    let Some(run) = call.supervisor.latest()? else {
        bail!("there is no run to resume here; `/ralph TASK` starts one")
    };
    if run.contract.checks_document() {
        bail!("the last run was writing a plan or requirements; run the command that started it again");
    }
    let run = session::taken_from_an_idle_chat(call, run)?;
    let may_touch = !run.ledger().is_running() || run.is_owned_by(&call.input.session_id);
    if may_touch && call.supervisor.record(&run, vec![call.unless_duplicate()])?.is_none() {
        return Ok(Answer::default());
    }
    let mut facts = vec![call.adopt_prompt()];
    if !run.is_owned_by(&call.input.session_id) {
        facts.push(Fact::TranscriptStartsAt(Box::new(Cursor::at_end(call.transcript(), Utc::now()))));
    } else if call.transcript().is_some()
        && !matches!(run.ledger().status, Status::Running | Status::Interrupted)
    {
        // What was spent in chat since the ending is not the run's.
        facts.push(Fact::TranscriptStartsAt(Box::new(TranscriptNews::read(&run, call.transcript()).to)));
    }
    let root = &call.supervisor.project.root;
    let flags = flags.resuming(&run, root)?;
    let config = flags.load(root, run.rules.subproject.as_deref())?;
    facts.push(Fact::FlagsChanged(flags.0));
    match call.supervisor.resume(&run, &config, call.owner(), facts)? {
        ResumeResult::Resumed { run, changes } => {
            let mut message = vec![format!("the run is resumed. {}.", changes.join("; "))];
            if !run.job.task.is_empty() {
                message.push(format!("Task: {}", text::one_line(&run.job.task, 200)));
            }
            Ok(supervised(&run, true, message))
        }
        ResumeResult::LimitStillSpent(run) => bail!(messages::user::still_spent(&run)),
    }
}

fn plain(call: &mut HookCall, words: &str) -> Result<Answer> {
    let obstacle = call.restore_run(|status| matches!(status, Status::Blocked | Status::Interrupted))?;
    if let Some(run) = &call.own {
        if matches!(run.ledger().status, Status::Running | Status::Blocked | Status::Interrupted) {
            return steer(call, run, words);
        }
        if !run.session.released && (run.ledger().halts_tools() || awaits_the_user(run)) {
            call.supervisor.record(run, vec![Fact::UserMovedOn])?;
        }
    }
    let is_a_request = match call.config(&Flags::default()) {
        Ok(config) => asks_for_signal(&without_own_messages(words), config.rules.signals.marker()),
        Err(_) if is_for_ralph(words) => true,
        Err(error) => return Err(error),
    };
    if is_a_request {
        return Ok(start(call, words, &Flags::default()).unwrap_or_else(refusal));
    }
    if call.is_due_a_run() && !call.supervisor.latest()?.is_some_and(|run| run.ledger().is_running()) {
        return start(call, words, &Flags::default());
    }
    Ok(Answer::say(from_ralph(Vec::from_iter(obstacle))))
}

fn steer(call: &HookCall, run: &Run, words: &str) -> Result<Answer> {
    let mut facts = vec![call.unless_duplicate()];
    facts.extend(call.supervisor.changes_while_stopped(run)?);
    facts.push(call.check_in());
    if words == messages::agent::OPENING_PROMPT {
        call.supervisor.record(run, facts)?;
        return Ok(Answer::default());
    }
    let is_mid_turn = is_mid_turn(call);
    facts.push(Fact::UserSteered {
        words: words.to_owned(),
        prompt_id: call.input.prompt_id.clone(),
        is_mid_turn,
    });
    facts.push(call.catch_up(run));
    let Some(run) = call.supervisor.record(run, facts)? else { return Ok(Answer::default()) };
    // In a new turn, only what changes from here on tells work from a chat.
    let run = if is_mid_turn { Some(run) } else { call.supervisor.mark_seen(&run)? };
    let Some(run) = run else { return Ok(Answer::default()) };
    let mut message = Vec::new();
    // A blocker outranks the cap, so a blocked run may have used up its turns.
    if run.rules.limits.max_iterations.is_some_and(|cap| run.ledger().iteration >= cap) {
        message.push("the run is at its iteration cap, so this turn is its last.".into());
    }
    Ok(supervised(&run, false, message))
}

/// Whether the run has ended short, and only the user can make it go on.
fn awaits_the_user(run: &Run) -> bool {
    let status = run.ledger().status;
    !status.is_final() && !matches!(status, Status::Running | Status::Interrupted)
}

/// Neither work that a halted run left in the background nor the client's nudge may start the spending again.
fn woken(call: &HookCall) -> Result<Answer> {
    let Some(run) = &call.own else { return Ok(Answer::default()) };
    let stays_ended = run.ledger().halts_tools() || call.input.is_nudge && awaits_the_user(run);
    let is_halted = stays_ended && !run.session.released;
    if is_halted || run.ledger().is_running() {
        call.supervisor.record(run, vec![call.adopt_prompt()])?;
    }
    if !is_halted {
        return Ok(Answer::default());
    }
    // The client shows nothing of a halt inside a background subagent, so this may be the user's first word of it.
    Ok(reply(from_ralph(messages::user::ending(run))))
}
