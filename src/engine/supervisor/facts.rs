//! What drivers may report about a run, and what each report changes.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::stopped::TakenOver;
use crate::agents::transcript::Cursor;
use crate::cost::money::{Dollars, Money};
use crate::cost::price::{Charge, Overrides};
use crate::cost::spend::Spend;
use crate::engine::contract::Contract;
use crate::engine::event::Event;
use crate::engine::run::WayBack;
use crate::engine::run::{Assignment, Owner, Run};
use crate::engine::status::Status;
use crate::gates::DocumentPin;
use crate::git::CommitId;
use crate::plan::tasks::Task;
use crate::text;

/// Something that happened to a run. Facts are plain data, so nothing of a driver's runs under the lock.
pub enum Fact {
    /// The client sent this event through this registration of the hook. If another registration has brought
    /// it already, the rest of the submission is dropped.
    HookCalled {
        event_digest: String,
        registration: String,
    },
    /// The owner's session sent an event, which brings an interrupted run back.
    SessionIsActive {
        owner: Owner,
        prompt_id: Option<String>,
    },
    /// The work under this prompt belongs to the run.
    PromptBelongsToRun(Option<String>),
    /// The user has typed since the run ended.
    UserMovedOn,
    /// The user typed into the session. If the run has ended for good, the rest of the submission is dropped.
    UserSteered {
        words: String,
        prompt_id: Option<String>,
        /// The agent is at work, so its turn does not become a chat.
        is_mid_turn: bool,
    },
    /// The agent works in this linked worktree, or with `None` in the run's own tree.
    AgentWorksIn(Option<PathBuf>),
    TranscriptGrew(Box<TranscriptNews>),
    /// The run's cost is metered from this place on.
    TranscriptStartsAt(Box<Cursor>),
    /// A subagent writes this transcript.
    SubagentStarted(PathBuf),
    /// The agent has been sent back this often since the user's prompt.
    SentBack(u32),
    /// The host's next prompt is a hook's reason, and this is ralph's. With `None`, that prompt has come.
    EchoIsDue(Option<String>),
    /// The turn that ends was begun by a hook, so a prompt that began it was not the user's.
    TurnFollowedBlock,
    /// The agent has scheduled prompts with these hashes for itself.
    WakeUpsScheduled(BTreeSet<String>),
    /// The transcript's next rows belong to a new turn.
    TurnEnded,
    /// The run's cost so far is worth showing.
    CostChanged,
    /// The agent's process has spent this much so far.
    RunningCost(Money),
    AttemptEnded(AttemptCost),
    /// The agent is about to get a prompt, and with it the user's notes.
    PromptIsDue,
    /// The time since the owner was last heard from was the run's.
    OwnerKeptWorking,
    /// That time was not the run's: it waited for the user, or nobody was there.
    ClockStoodStill,
    /// The run is about to go on, and takes what changed meanwhile for the user's.
    ChangedWhileStopped(Box<TakenOver>),
    /// The loop keeps the way back from an iteration that was cut short, or with `None` has used it up.
    WayBackChanged(Option<Box<WayBack>>),
    /// The user resumed the run with these flags.
    FlagsChanged(BTreeMap<String, String>),
    /// The user edited the planner's pinned document while the run stood still.
    DocumentEdited {
        pin: Option<DocumentPin>,
        contract: Contract,
        job: Box<Assignment>,
    },
    /// The agent is to hear this with its next prompt.
    Advised(String),
    /// A branch of the user's took in the run's work at this commit.
    Merged(CommitId),
    /// An event for the journal, in its place among the others.
    Happened(Box<Event>),
}

/// What one agent process cost in the end.
pub struct AttemptCost {
    pub known: Spend,
    /// The attempt is no iteration, did work and has no known cost.
    pub owes_flat_rate: bool,
}

/// What a transcript has gained since a run last read it. The reading is done before the lock is taken.
pub struct TranscriptNews {
    path: Option<PathBuf>,
    from: Cursor,
    /// The place after the reading, with the agent's tasks and its last failed command.
    pub to: Cursor,
    /// `None` if the transcript cannot be read.
    charges: Option<Vec<Charge>>,
    /// The run's cost can be told from the transcript.
    pub is_metered: bool,
}

impl TranscriptNews {
    /// With no path, only the subagents' transcripts are read.
    pub fn read(run: &Run, path: Option<&Path>) -> TranscriptNews {
        let mut to = run.transcript.clone();
        let charges = advance(&mut to, path, &run.rules.prices);
        let is_metered =
            charges.as_ref().is_some_and(|new| !new.is_empty() || !run.ledger.spend.metered.is_empty());
        TranscriptNews {
            path: path.map(Path::to_owned),
            from: run.transcript.clone(),
            to,
            charges,
            is_metered,
        }
    }

    fn add_to(self, run: &mut Run) {
        let charges = if run.transcript == self.from {
            run.transcript = self.to;
            self.charges
        } else {
            // A call beside this one has charged for the same rows. Only what came after them is left to read.
            advance(&mut run.transcript, self.path.as_deref(), &run.rules.prices)
        };
        run.ledger.spend.meter(&charges.unwrap_or_default());
    }
}

fn advance(cursor: &mut Cursor, path: Option<&Path>, prices: &Overrides) -> Option<Vec<Charge>> {
    match path {
        Some(path) => cursor.advance(path, prices),
        None => cursor.advance_threads(prices),
    }
}

/// Breaks off at a fact that does not concern the run. `tasks` are the plan's, if `need_the_plan` says so.
pub(super) fn apply(
    facts: Vec<Fact>,
    run: &mut Run,
    tasks: &[Task],
    events: &mut Vec<Event>,
) -> ControlFlow<()> {
    for fact in facts {
        match fact {
            Fact::HookCalled { event_digest, registration } => {
                if run.session.is_duplicate(&event_digest, &registration) {
                    return ControlFlow::Break(());
                }
            }
            Fact::SessionIsActive { owner, prompt_id } => {
                check_in(run, owner, prompt_id.as_deref(), tasks, events)
            }
            Fact::PromptBelongsToRun(prompt_id) => run.session.adopt(prompt_id.as_deref()),
            Fact::UserMovedOn => run.session.release(),
            Fact::UserSteered { words, prompt_id, is_mid_turn } => {
                if !matches!(run.ledger.status, Status::Running | Status::Blocked) {
                    return ControlFlow::Break(());
                }
                if is_mid_turn {
                    run.ledger.steer_mid_turn();
                    run.advance_clock();
                } else {
                    run.ledger.steer();
                    run.skip_clock();
                }
                run.take_up_parked(tasks);
                run.session.adopt(prompt_id.as_deref());
                run.steer(&words);
                events.push(Event::Steered { text: text::one_line(&words, 500) });
            }
            Fact::AgentWorksIn(work_tree) => run.checkout.work_tree = work_tree,
            Fact::TranscriptGrew(news) => news.add_to(run),
            Fact::TranscriptStartsAt(cursor) => run.transcript = *cursor,
            Fact::SubagentStarted(transcript) => run.transcript.follow_thread(&transcript),
            Fact::SentBack(times) => run.session.blocks = times,
            Fact::EchoIsDue(reason) => run.session.reason_to_echo = reason,
            Fact::TurnFollowedBlock => {
                if run.ledger.before_steering.is_some() {
                    run.steering.pop();
                }
            }
            Fact::WakeUpsScheduled(prompts) => run.session.wake_ups = prompts,
            Fact::TurnEnded => run.transcript.begin_turn(),
            Fact::CostChanged => events.push(Event::Spent { cost: Dollars(run.ledger.spend.total()) }),
            Fact::RunningCost(amount) => run.ledger.spend.in_flight = amount,
            Fact::AttemptEnded(cost) => charge(run, cost),
            Fact::PromptIsDue => {
                if !run.notes.is_empty() {
                    run.take_up_parked(tasks);
                }
                for note in std::mem::take(&mut run.notes) {
                    run.steer(&note);
                }
                run.ledger.spend.keep_in_flight();
            }
            Fact::OwnerKeptWorking => run.advance_clock(),
            Fact::ClockStoodStill => run.skip_clock(),
            Fact::ChangedWhileStopped(taken) => taken.apply_to(run),
            Fact::WayBackChanged(way) => run.way_back = way.map(|way| *way),
            Fact::FlagsChanged(flags) => run.job.flags = flags,
            Fact::DocumentEdited { pin, contract, job } => {
                run.pins.document = pin;
                run.contract = contract;
                run.job.criteria = job.criteria;
                run.job.instructions = job.instructions;
            }
            Fact::Advised(words) => run.advice.push(words),
            Fact::Merged(commit) => run.observed.merged_at = Some(commit),
            Fact::Happened(event) => events.push(*event),
        }
    }
    ControlFlow::Continue(())
}

fn check_in(run: &mut Run, owner: Owner, prompt_id: Option<&str>, tasks: &[Task], events: &mut Vec<Event>) {
    // A client that was killed never said that it had gone, and the time since was not the run's.
    if run.owner.pid.is_some() && (Owner { host: owner.host, ..run.owner.clone() }) != owner {
        run.skip_clock();
    }
    run.owner = owner;
    if run.ledger.status == Status::Interrupted {
        run.ledger.reopen();
        run.skip_clock();
        events.push(Event::started(run, true, vec!["Its session is back".into()], tasks.to_vec()));
    }
    if run.ledger.is_running() {
        run.session.adopt(prompt_id);
    }
}

/// Puts the attempt's cost in the place of the running figure.
fn charge(run: &mut Run, cost: AttemptCost) {
    run.ledger.spend.in_flight = Money::ZERO;
    run.ledger.spend.add(&cost.known);
    if cost.owes_flat_rate {
        run.ledger.charge_flat_rate(&run.rules.limits);
    }
}

/// Whether applying these facts may need the plan's items, which are read before the lock is taken.
pub(super) fn need_the_plan(facts: &[Fact], run: &Run) -> bool {
    let hears_the_user =
        facts.iter().any(|fact| matches!(fact, Fact::UserSteered { .. } | Fact::PromptIsDue));
    !run.ledger.is_running() || hears_the_user
}
