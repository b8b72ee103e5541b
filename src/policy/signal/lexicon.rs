//! The word lists behind the rules for signals.

use crate::policy::prose::Cues;

// Finding a mention.

/// Irregular forms and their bases.
pub const SAME_WORDS: [(&str, &str); 4] =
    [("gave", "give"), ("given", "give"), ("met", "meet"), ("is", "are")];

/// What may follow a stem.
pub const ENDINGS: &str = "e s d t y es ed ing ion ions ation ies ied le ility ment ance ence";

/// May stand between a signal's words without changing its meaning.
pub static FILLER: Cues = Cues::new(
    "#, the, of, my, our, your, a, an, is, are, has, have, been, now, all, also, already, finally, fully, indeed, \
     successfully, safely, really, therefore, remaining, planned, listed, requested, required, assigned, \
     outstanding, open, original, stated, specified, in, on, from, plan, implementation plan, list, task list, \
     checklist, spec, prd, done and, implemented and, verified and, -, (, ), sind, ist, jetzt, sont, est, están, \
     está, estão, sono, 已, 都",
);

// Moods that assert nothing.

pub static FUTURE: Cues = Cues::new(
    "will, would, shall, should, going to, about to, need to, needs to, have to, must, want, wants, hope, aim, \
     aiming, goal, goals, objective, target, plan for, plan is, plan to, then, next, after that, afterwards, later, \
     soon, tomorrow, eventually, todo, to do, to go, # more, remaining steps, remaining work, before, definition of \
     done, exit criteria, condition, conditions, requires, requirement, ensure, make sure, waiting for, to get",
);

pub static HEDGE: Cues = Cues::new(
    "almost, nearly, close to, might, may, maybe, perhaps, probably, possibly, potential, potentially, possible, \
     mostly, partly, partially, half, halfway, supposedly, apparently, ideally, in theory, on paper, tempted, \
     tempting, considered, considering, thought, assumed, risk, avoid, too early, too soon, premature",
);

pub static REPORT: Cues = Cues::new(
    "say, says, said, saying, reads, prints, printed, shows, showed, displays, displayed, logs, logged, emits, \
     outputs, returns, states, stated, claim, claims, claimed, reported, reports, told, tells, wrote, contains, \
     ends with, end with, according to, expected, expects, example, e.g, such as, sample, template, message, \
     banner, string, label, text, wording, toast, phrase, phrases, signals, markers, keywords, configured, default, \
     defaults, instructions, prompt, looks for, checks for, matches, marker is, signal is, output is, output was",
);

pub static PAST: Cues = Cues::new(
    "was, were, had, earlier, previous, previously, former, initially, initial, old, prior, at first, last time, \
     yesterday, yesterday's, briefly",
);

// Claims.

/// All that may precede an exit signal in its clause.
pub static BEFORE_CLAIM: Cues = Cues::new(
    "i, we, it, this, that, the, am, is, are, have, has, now, finally, successfully, officially, hereby, also, yes, \
     with, with that, as of now, at this point, as a result, all, everything, work, job, project, plan, \
     implementation, done, status, final, can, confirm, confirmed, confirms, confirming, verified, double-checked, \
     happy to report, pleased to report, glad to report, can report, can say, can now say, safe to say, can safely say, \
     can honestly say, confident, confidently, declare, declaring, signal, signaling, signalling, emitting, \
     outputting, printing, reporting, calling, marking, means, makes, which, leaves, as, since, here, time for, #",
);

/// All that may follow an exit signal in its clause.
pub static AFTER_CLAIM: Cues = Cues::new(
    "#, now, successfully, at last, too, as well, in full, it is, here, today, in, on, for, from, of, the, this, your, \
     my, plan, list, checklist, spec, prd, project, feature, run, branch, session, implementation, plan.md, \
     implementation_plan.md, todo.md, tasks.md, you asked for, you listed, you gave me, し, ま, た, で, す, 了",
);

/// Opens a remark that leaves a claim whole.
pub static REASON: Cues = Cues::new(
    "as specified, as planned, as requested, as described, as written, as of, per, according to, with all, with no, \
     with the tests, with tests, with passing, with a clean, with a green, with zero, with full, now that, since",
);

/// In a lead-in, delivers the marker below it.
pub static ANNOUNCING: Cues =
    Cues::new("will now, can now, as instructed, as requested, here is the, here it is");

pub static DENIAL: Cues = Cues::new(
    "no, not, yet, false, quite, really, pending, withheld, unmet, partial, partially, almost, nearly, todo, tbd, \
     in progress, unknown, unverified, n/a, never, failed, fail, soon, later, reached, met, true yet",
);

pub static EXCEPTION: Cues = Cues::new(
    "except, apart from, aside from, other than, save for, bar, barring, excluding, minus, but for, but not, but only, \
     but #, only if, only when, only after, only once, exception of, supposedly, in theory, on paper, or so, \
     is what, says, claims",
);

pub static RETRACTION: Cues = Cues::new(
    "just kidding, scratch that, not yet, not quite, not really, wait, actually, correction, except, that is what, \
     that was wrong, that is wrong, that is not true, that was premature, that is the goal, or so, well",
);

pub static PART: Cues = Cues::new(
    "phase, milestone, sprint, story, stage, section, part, step, batch, epic, wave, backend, frontend, so far",
);

pub static WHOLE: Cues = Cues::new("last, final, every, both, all");

pub static STATUS_LABEL: Cues = Cues::new("status, result, outcome, verdict, final, overall, signal");

// What comes next.

pub static CARRYING_ON: Cues = Cues::new(
    "moving on, moving to, moving onto, am moving, on to, onto the, carrying on, continuing, am resuming, resuming, \
     am starting, starting on, starting with, starting the, starting task, starting phase, working on, \
     working through, am working, am checking, am fixing, am looking, am retrying, am trying, am adding, am writing, \
     am switching, am running, am doing, am now working, investigating, retrying, i will, let me try, let me fix, \
     let me check, next :, next up, up next, next i, next is, is next, are next, comes next, come next, next task, \
     next iteration, keep going, now for, meanwhile",
);

/// Makes going on an offer.
pub static UP_TO_THE_USER: Cues = Cues::new(
    "you, your, once, when, until, as soon as, if, let me know, tell me, wait, stop, pause, hold, leave, will not, \
     will need, will have to, escalate, and i will, then i will",
);

pub static WORK_LEFT: Cues = Cues::new(
    "still fail, still fails, still failing, still need, still needs, still open, still to, still ahead, \
     still missing, still broken, still red, still pending, still have, # remain, # remains, # tasks remain, \
     # task remains, # tasks left, # left, # more, # to go, to go, remain open, not started, not been started, \
     not yet, is failing, are failing, in progress, untouched so far",
);

pub static NEEDING_HELP: Cues = Cues::new(
    "need you, need your, needs your, from you, i need, someone, somebody, a human, human input, an admin, please, \
     can you, could you, you will need, you need, your call, your decision, your approval, your input, a decision, \
     am stuck, am stopped, am blocked, am stopping, stopping here, stopped here, stopped me, have stopped, paused, \
     pausing, waiting for, waiting on, awaiting, no access, not have access, not have permission, no way to, \
     nothing i can, nothing more i can, nothing else i can, i can not, out of ideas, until you, once you, unless you",
);

// Blockers.

/// All that may precede a blocker signal in its clause when the agent speaks of its own state.
pub static BEFORE_BLOCKER: Cues = Cues::new(
    "#, i, we, it, this, that, there, here, which, am, is, are, be, being, have, has, to, will, must, need, needs, \
     requires, requesting, now, still, currently, simply, just, really, truly, unfortunately, sadly, reluctantly, \
     officially, formally, honestly, also, again, completely, totally, time, decided, choosing, going, forced, \
     a, an, the, my, our, another, same, new, hard, real, genuine, true, main, only, major, critical, serious, \
     external, fundamental, remaining, current, open, active, outstanding, unresolved, final, human, immediate, \
     hit, hitting, ran into, run into, reached, found, encountered, facing, reporting, raising, flagging, as, by, \
     on, blocked, stuck, stopped, remains, work, task, progress, status",
);

/// What may follow a blocker signal that is not half of a compound such as "escalation policy".
pub static AFTER_BLOCKER: Cues = Cues::new(
    "is, are, has, remains, remain, persists, stands, still, that, which, i, we, here, now, again, on, with, without, \
     to, until, unless, for, in, at, as, since, due, from, after, past, beyond, any, further, this, it, rather, per, \
     needed, required, requested, found, hit, encountered, report, needs, requires, prevents, stops, safely",
);

/// A negation that denies the way out, not the blocker.
pub static NO_WAY_PAST: Cues = Cues::new(
    "no way around, no way past, no way round, no workaround for, no fix for, not get past, not get around, \
     not work around, not resolve, not resolved, not clear, not cleared, not fix, not fixed, unable to resolve, \
     unable to clear, no progress on, no change in, no change on, no change to, no choice but",
);

pub static MUST: Cues = Cues::new("have to, need to, needs to be, must, must be, am going to");

pub static ONLY_IF: Cues = Cues::new("if, when, would, could, might, in case");

pub static RESOLVED: Cues = Cues::new(
    "resolved, cleared, fixed, solved, gone, lifted, removed, addressed, unblocked, sorted, withdrawn, withdrawing, \
     retracting, cancelled, worked around, got past, got around, found a workaround, found a way, behind us, \
     turned out, false alarm, no longer applies, no longer an issue, went away, unnecessary, overcame",
);

pub static STILL: Cues = Cues::new("still, same, remains, persists, unresolved");

pub static NONE: Cues =
    Cues::new("none, no, nothing, n/a, na, nil, nope, 0, zero, resolved, cleared, not applicable");

pub static NONE_PADDING: Cues = Cues::new(
    "blocker, blockers, blocking, so far, yet, now, right now, for now, currently, at present, at the moment, \
     at this time, to report, known, found, left, remaining, open, new, here, today, needed, required, \
     this iteration, this time",
);
