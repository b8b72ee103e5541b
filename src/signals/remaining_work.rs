//! Reads what a message as a whole says comes next.
//!
//! A signal in one sentence can be outweighed by another: "all tasks complete" is no claim if the agent goes
//! on to say that three tests still fail, and "I cannot proceed" is no blocker if it then finds a way.

use super::prose::{BlockKind, CONDITION, Context, NEGATION, PhraseList, ProseToken, Sentence};

/// Words that say that the agent goes on working.
static CARRYING_ON: PhraseList = PhraseList::new(
    "on to, onto the, i will, let me try, let me fix, let me check, next :, next up, up next, next i, \
     next is, is next, are next, comes next, come next, next task, next iteration, keep going, now for, \
     meanwhile, fixed it, solved it, resolved it, worked around it, found a workaround, did the trick, \
     am unblocked, am back on track, is the next, back to the, let me look, let me run, am about to, \
     found a way, got around it",
);

/// Verbs that say that work goes on, even with no "I am" before them.
static WORKING: PhraseList = PhraseList::new(
    "moving, carrying, continuing, resuming, starting, investigating, retrying, trying, checking, fixing, \
     looking, switching, proceeding, running, rerunning, re-running, picking, digging, working on, \
     working through",
);

/// Verbs that tell, after "I am", of stopping, reporting or observing.
static NOT_WORK: PhraseList = PhraseList::new(
    "giving, calling, asking, handing, marking, flagging, raising, reporting, leaving, ending, halting, \
     closing, signing, declaring, confirming, recommending, requesting, getting, seeing, hitting, facing, \
     missing, lacking, failing, being, having, guessing, assuming, treating, going, running into, \
     running out, abandoning, reverting, returning, saying, considering, printing, noting, sending",
);

/// Verbs that show that an "-ing" word is a subject: "Retrying does not help."
static FINITE_VERB: PhraseList = PhraseList::new(
    "is, are, was, does, did, has, would, will, can, could, might, takes, took, gives, gave, makes, made, \
     fails, failed, works, worked, needs, requires, means, shows, showed, returns, produces, \
     changes nothing, changed nothing",
);

static PROGRESSIVE: PhraseList =
    PhraseList::new("i am, i am now, i am still, i am currently, i am also, i am just");

static MAIN_CLAUSE: PhraseList = PhraseList::new("i, we, all, it, everything");

static WHEN: PhraseList = PhraseList::new("now, next, first");

/// Words that make going on an offer to the user.
static UP_TO_THE_USER: PhraseList = PhraseList::new(
    "you, your, once, when, until, as soon as, if, let me know, tell me, wait, stop, pause, hold, leave, \
     will not, will need, will have to, escalate, and i will, then i will, escalating, stopping, pausing, \
     waiting, signalling, signaling, outputting, emitting, wrapping up, finishing up, passing, stand by, \
     be here, be happy, gladly, yours",
);

/// Words that say that some of the work is not done.
static WORK_LEFT: PhraseList = PhraseList::new(
    "still fail, still fails, still failing, still need, still needs, still open, still to, still ahead, \
     still missing, still broken, still red, still pending, still have, # remain, # remains, \
     # tasks remain, # task remains, # tasks left, # left, # to go, to go, remain open, not started, \
     not been started, is failing, are failing, in progress, untouched so far, # failures, # failure, \
     # failing, # fail, # tests fail, # test fails, items are open, is unwritten, is untested, \
     says otherwise, disagrees, yet to, is left, are left, # more to, # more task, # more tasks, \
     # more items, has # more, have # more, are # more, not been touched, the remaining piece, are open, \
     not begun, not there, # regressions, ✗",
);

/// Words that make what is left a thing of the past, or no part of the job.
static NOT_OWED: PhraseList =
    PhraseList::new("now pass, now passes, now passing, down from, out of scope, optional");

/// Steps that come after the job.
static HANDOVER: PhraseList =
    PhraseList::new("pushed, merged, deployed, released, published, tagged, pr, pull request");

/// Words that ask the user for something.
static NEEDING_HELP: PhraseList = PhraseList::new(
    "need you, need your, needs your, from you, i need, someone, somebody, a human, human input, an admin, \
     please, can you, could you, you will need, you need, your call, your decision, your approval, \
     your input, a decision, am stuck, am stopped, am blocked, am stopping, stopping here, stopped here, \
     stopped me, have stopped, paused, pausing, waiting for, waiting on, awaiting, no access, \
     not have access, not have permission, no way to, nothing i can, nothing more i can, \
     nothing else i can, i can not, out of ideas, until you, once you, unless you, only you, only a, \
     only an, i have no, i lack, you have to, you must, manual step, out of my, outside my, beyond my, \
     need a, needs a human, tell me, advise, guidance, your help, no permission, not authorized, \
     not authorised, has to be done by, no other, nothing further i can",
);

/// Where a message last says that the agent carries on, that work is left, and that it needs help. Each field
/// is the index of a sentence, so that a rule can tell which statement came last.
pub struct RemainingWork {
    pub carrying_on: Option<usize>,
    pub work_left: Option<usize>,
    pub needing_help: Option<usize>,
}

impl RemainingWork {
    pub fn of(sentences: &[Sentence]) -> Self {
        RemainingWork {
            carrying_on: last_spoken(sentences, carries_on),
            work_left: last_spoken(sentences, leaves_work),
            needing_help: last_spoken(sentences, |sentence| NEEDING_HELP.affirmed(&sentence.tokens)),
        }
    }
}

fn last_spoken(sentences: &[Sentence], says: fn(&Sentence) -> bool) -> Option<usize> {
    sentences.iter().rposition(|sentence| sentence.is_spoken() && says(sentence))
}

/// "I'll fix that" and "Fixing that now" carry on; "I'll go on once you answer" does not.
fn carries_on(sentence: &Sentence) -> bool {
    let tokens = &sentence.tokens;
    (CARRYING_ON.affirmed(tokens) || (0..tokens.len()).any(|at| is_under_way(sentence, at)))
        && !UP_TO_THE_USER.within(tokens)
}

/// Whether the word at `at` is an "-ing" that the writer is doing.
fn is_under_way(sentence: &Sentence, at: usize) -> bool {
    let word = &sentence.tokens[at];
    if !word.text.ends_with("ing") || word.text.ends_with("thing") || NOT_WORK.opens(&sentence.tokens[at..]) {
        return false;
    }
    let context = Context::of(&sentence.tokens, &(at..at + 1));
    let Context { before, after, .. } = context;
    let is_subject = FINITE_VERB.within(after)
        || matches!(after, [now, verb, ..] if now.is("now") && verb.text.ends_with('s'));
    // "Looking at it again, I …" only leads up to the main clause.
    let leads_up =
        context.later.first().is_some_and(|mark| mark.is(",")) && MAIN_CLAUSE.opens(context.next_clause());
    let is_timed = at == 0 && after.last().is_some_and(|last| WHEN.has(last));
    let is_work = is_timed || WORKING.opens(&sentence.tokens[at..]) && !sentence.block_kind.is_listed();
    PROGRESSIVE.ends(before) || is_work && WHEN.covers(before) && !is_subject && !leads_up
}

fn leaves_work(sentence: &Sentence) -> bool {
    let tokens = &sentence.tokens;
    if sentence.block_kind == BlockKind::OpenItem {
        return true;
    }
    if NOT_OWED.affirmed(tokens) {
        return false;
    }
    let says_not_yet =
        tokens.iter().any(|word| word.is("yet")) && NEGATION.within(tokens) && !HANDOVER.within(tokens);
    says_not_yet || WORK_LEFT.found(tokens).any(|found| states_a_fact(Context::of(tokens, &found).before))
}

/// Whether the start of a clause neither denies what follows nor makes it a condition.
fn states_a_fact(before: &[ProseToken]) -> bool {
    !NEGATION.within(before) && !CONDITION.within(before) && !before.iter().any(|word| word.is("while"))
}
