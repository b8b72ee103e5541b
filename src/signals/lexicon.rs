//! The word lists behind the rules for signals.

use super::prose::PhraseList;

// Finding a mention.

/// Irregular forms and their bases.
pub const SAME_WORDS: [(&str, &str); 4] =
    [("gave", "give"), ("given", "give"), ("met", "meet"), ("is", "are")];

/// What may follow a stem.
pub const ENDINGS: &str = "e s d t y es ed ing ion ions ation ies ied le ility ment ance ence";

/// Words that may stand between a signal's words without changing its meaning.
pub static FILLER: PhraseList = PhraseList::new(
    "#, the, of, my, our, your, a, an, is, are, has, have, been, now, all, also, already, finally, fully, \
     indeed, successfully, safely, really, therefore, remaining, planned, listed, requested, required, \
     assigned, outstanding, open, original, stated, specified, in, on, from, list, task list, checklist, \
     done and, implemented and, verified and, -, (, ), sind, ist, jetzt, sont, est, están, está, estão, \
     sono, 已, 都, was, were, you listed, you asked for, you gave me, you requested, this, backlog, \
     todo list, to-do list, officially, definitely, actually, completely, properly, defined, agreed, for, \
     ich, je, :",
);

/// Words that name the whole of the work.
pub static JOB: PhraseList = PhraseList::new("plan, spec, prd, ticket, issue, brief, feature, project");

// Moods that assert nothing.

pub static FUTURE: PhraseList = PhraseList::new(
    "will, would, shall, going to, about to, need to, needs to, have to, must, want, wants, hope, aim, \
     aiming, goal, goals, objective, target, plan for, plan is, plan to, then, next, after that, \
     afterwards, later, soon, tomorrow, eventually, todo, to do, to go, # more, remaining steps, \
     remaining work, before, definition of done, exit criteria, condition, conditions, requires, \
     requirement, ensure, make sure, waiting for, to get, should be, i should, after the, after this, \
     after i, after we, after you, after all, remaining :, left :, expect, once more",
);

pub static HEDGE: PhraseList = PhraseList::new(
    "almost, nearly, close to, might, may, maybe, perhaps, probably, possibly, potential, potentially, \
     possible, mostly, partly, partially, half, halfway, supposedly, apparently, ideally, in theory, \
     on paper, tempted, tempting, considered, considering, thought, assumed, risk, avoid, too early, \
     too soon, premature, not think, not believe, not sure, not certain, not true, not confirm, \
     not confirmed, not verify, not verified, not yet, not mean, doubt, unsure, unclear, pretend, \
     suppose, imagine, leaving out, withholding, holding off, holding back, omitting, false, wrong, \
     wrongly, falsely, hopefully, with luck",
);

pub static REPORT: PhraseList = PhraseList::new(
    "say, says, said, saying, reads, prints, printed, shows, showed, displays, displayed, logs, logged, \
     emits, outputs, returns, states, stated, claim, claims, claimed, reported, reports, told, tells, \
     wrote, contains, ends with, end with, according to, expected, expects, example, e.g, such as, \
     sample, wording, phrase, phrases, signals, markers, keywords, instructions, looks for, checks for, \
     matches, marker is, signal is, output is, output was, output :, log :, note :, notes :, marker :, \
     default :, message :, template :, prompt :, commented, replied, answered, responded, announced, \
     insists, insisted, asserts, suggests, indicates, thinks, like this, like so",
);

pub static PAST: PhraseList = PhraseList::new(
    "was, were, had, earlier, previous, previously, former, initially, initial, old, prior, at first, \
     last time, yesterday, yesterday's, briefly, last iteration's, last turn's, last session's",
);

// Claims.

/// All that may precede an exit signal in its clause.
pub static BEFORE_CLAIM: PhraseList = PhraseList::new(
    "i, we, it, this, that, the, am, is, are, have, has, now, finally, successfully, officially, hereby, \
     also, yes, with, with that, as of now, at this point, as a result, all, everything, work, job, \
     project, plan, implementation, done, status, final, can, confirmed, confirms, confirming, verified, \
     double-checked, happy to report, pleased to report, glad to report, safe to say, confident, \
     confidently, declare, declaring, signal, signaling, signalling, emitting, outputting, printing, \
     reporting, calling, marking, makes, which, leaves, as, since, here, time for, #, can say, \
     can now say, can finally say, can safely say, can honestly say, can confidently say, can report, \
     can now emit, can now output, can confirm, i confirm, believe, ok, okay, alright, right, great, \
     good, perfect, excellent, in short, in summary, overall, at last, in the end, actually, indeed, \
     really, definitely, am pleased to say, happy to say, pleased to say, glad to say, happy to confirm, \
     pleased to confirm, can now confirm, for real, this time, reached, achieved, branch, sind, ist, \
     damit, jetzt, 我, there, completion, as promised, signing off with, finishing with, ending with, \
     this run, found, my review, す べ て, 作 業, toutes les, todas las, feature, change, code, solution, \
     which means, that means, this means, meaning",
);

/// All that may follow an exit signal in its clause.
pub static AFTER_CLAIM: PhraseList = PhraseList::new(
    "#, now, successfully, at last, too, as well, in full, it is, here, today, in, on, for, from, of, \
     the, this, your, my, plan, list, checklist, spec, prd, project, feature, run, branch, session, \
     implementation, plan.md, implementation_plan.md, todo.md, tasks.md, you asked for, you listed, \
     you gave me, し, ま, た, で, す, 了, reached, achieved, confirmed, at this point, for real, this time, \
     thanks, you set, ticket, issue, brief",
);

/// Words that open a remark that leaves a claim whole.
pub static REASON: PhraseList = PhraseList::new(
    "as specified, as planned, as requested, as described, as written, as of, per, according to, with all, \
     with no, with the tests, with tests, with passing, with a clean, with a green, with zero, with full, \
     now that, since, without any, without regressions, without issue, without issues, as expected, \
     in # commits, on branch, on main, on the branch, across, in this iteration, this iteration, \
     as far as",
);

/// Verbs that make a signal a full sentence: "all tasks are complete".
pub static AUXILIARY: PhraseList = PhraseList::new("is, are, has, have, were");

/// Words with which a lead-in delivers the marker below it.
pub static ANNOUNCING: PhraseList = PhraseList::new(
    "will now, can now, as instructed, as requested, here is the, here it is, outputting, emitting, \
     printing, signalling, signaling, declaring, closing out, signing off",
);

/// What a lead-in speaks of when it presents the agent's own result.
pub static SUMMING_UP: PhraseList = PhraseList::new(
    "summary, status, result, results, outcome, verdict, conclusion, final, state, recap, report, done, \
     finished, complete, completed, verified, verification, confirm, confirmed, checks, pass, passes, \
     passing, green, clean, committed, stand, stands, in short, good news, in place, works, ready, gone, \
     good, all set, everything, nothing, met, hold, holds, ok, success, successful, successfully, wraps, \
     wrap-up, promise, update, overall, yes, great, perfect, excellent, finally, is in, are in, built, \
     made, ran, wrote, went, took, progress, that is it, that is all, that was the last, no failures, \
     no errors, quiet, matches, at last, wrapping up, wrap up, to sum up, bottom line, can output, \
     can emit, can say, can signal, no regressions, satisfies, tally, that is the lot, answer",
);

/// Things that hold words.
pub static WORDING: PhraseList = PhraseList::new(
    "text, copy, banner, toast, title, subject, label, heading, string, line, message, file, log, notes, \
     comment, prompt, template, pattern, fixture, constant, variable, value, name, names",
);

/// Words that say, before "to do" and its like, that nothing is left to do.
pub static NOTHING_MORE: PhraseList = PhraseList::new(
    "nothing, nothing more, nothing left, nothing else, nothing further, no work left, nothing for me, \
     nothing left for me",
);

/// Words that show, before a closing signal such as "done", that not all is done.
pub static UNFINISHED: PhraseList = PhraseList::new("to be, being, only, # of, what, how, let me");

/// Verbs that open a step that is still to be taken: "Fix the import and all tasks are complete."
pub static IMPERATIVE: PhraseList = PhraseList::new(
    "fix the, fix that, fix this, add, finish, run, write, get, make, merge, land, implement, update, \
     remove, wire, commit the, commit that, just, only, give me, remaining, left, outstanding, pending, \
     steps, confirm, verify, check that, print, plan :",
);

pub static DENIAL: PhraseList = PhraseList::new(
    "no, not, yet, false, quite, really, pending, withheld, unmet, partial, partially, almost, nearly, todo, tbd, \
     in progress, unknown, unverified, n/a, never, failed, fail, soon, later, reached, met, true yet",
);

pub static EXCEPTION: PhraseList = PhraseList::new(
    "except, apart from, aside from, other than, save for, bar, barring, excluding, minus, only if, \
     only when, only after, only once, exception of, supposedly, in theory, on paper, or so, is what, \
     says, claims, but, yet, though, although, however, whereas, unless, until",
);

pub static RETRACTION: PhraseList = PhraseList::new(
    "just kidding, scratch that, not yet, not quite, not really, correction, except, that is what, \
     that was wrong, that is wrong, that is not true, that was premature, that is the goal, or so, \
     that is false, this is false, this is wrong, this is not true, that does not match, which is wrong, \
     which is not, which is false, it is not, they are not, actually no, wait no",
);

pub static PART: PhraseList = PhraseList::new(
    "phase, milestone, sprint, story, stage, section, part, step, batch, epic, wave, backend, frontend, \
     so far, task #, ticket #, item #, the first",
);

/// Words that open a phrase that limits a claim to one case, or credits it to somebody else.
pub static SCOPE: PhraseList = PhraseList::new("in, on, under, within, for, per, according to");

/// Software that has tasks of its own.
pub static RUNTIME: PhraseList = PhraseList::new(
    "queue, worker, workers, pool, scheduler, thread, threads, executor, benchmark, jobs, gradle, celery, \
     concurrency, concurrently, in parallel, simulation, pipeline, playbook, dag, race, runtime, \
     deadlock",
);

pub static WHOLE: PhraseList = PhraseList::new("last, final, every, both, all");

pub static STATUS_LABEL: PhraseList =
    PhraseList::new("status, result, outcome, verdict, final, overall, signal");

// Blockers.

/// All that may precede a blocker signal in its clause when the agent speaks of its own state.
pub static BEFORE_BLOCKER: PhraseList = PhraseList::new(
    "#, i, we, it, this, that, there, here, which, am, is, are, be, being, have, has, to, will, must, \
     need, needs, requires, requesting, now, still, just, also, again, time, decided, choosing, going, \
     forced, a, an, the, my, our, another, same, new, hard, real, genuine, true, main, major, critical, \
     serious, external, fundamental, remaining, current, open, active, outstanding, unresolved, final, \
     human, immediate, hit, hitting, ran into, run into, reached, found, encountered, facing, reporting, \
     raising, flagging, as, at, by, on, blocked, stuck, stopped, remains, work, task, progress, status, \
     recommend, suggest, am left, left, big, biggest, second, sole, actual, legitimate, fresh, permanent, \
     warrants, calls for, needing, therefore, flag, report, raise, implementation, migration, build, \
     deploy, deployment, release, upgrade, run, first, third, next, last, step, further, remaining work, \
     would like, want, afraid, sorry, best, better, think, believe, should, got, come up against, \
     up against, calling, marking, see, consider, both",
);

/// What may follow a blocker signal that is not half of a compound such as "escalation policy".
pub static AFTER_BLOCKER: PhraseList = PhraseList::new(
    "is, are, has, remains, remain, persists, stands, still, that, which, i, we, here, now, again, on, \
     with, without, to, until, unless, for, in, at, as, since, due, from, after, past, beyond, any, \
     further, this, it, rather, per, needed, required, requested, found, hit, encountered, report, needs, \
     requires, prevents, stops, safely, while, left, where, stopping, preventing, blocking, stopped, \
     blocks, can not, about, over, by myself, autonomously, alone, myself, entirely, altogether, \
     right now, today, yet, reached, identified, detected, reason, summary, details, prevent, block, \
     stop, stand, exists, exist, came, instead, trying",
);

/// Ways to say that the work waits for somebody. They are no signals, so they count only in a turn without progress.
pub static PLEA: PhraseList = PhraseList::new(
    "am stuck, am still stuck, am blocked, am still blocked, we are stuck, we are blocked, i can not continue, \
     i can not go on, am unable to continue, i need your, i need you to, am waiting for your, am waiting on your, \
     before i can",
);

/// Each `PLEA` holds one of these.
pub const PLEA_CLUES: [&str; 7] =
    ["stuck", "blocked", "continue", "go on", "need you", "waiting", "before i can"];

/// The agent as a subject.
pub static SPEAKER: PhraseList = PhraseList::new("i, am, we, let me");

/// Common words of other languages, in which the lists above know nothing.
pub static FOREIGN: PhraseList = PhraseList::new(
    "ich, der, das, nicht, ohne, je, le, les, la, sans, suis, el, sin, puedo, estoy, sem, posso, sono, \
     ik, het",
);

/// Familiar words before a signal that settle its sense, whatever comes earlier: "… is a hard blocker".
pub static ANCHOR: PhraseList = PhraseList::new(
    "a, an, another, my, our, step, task, work, migration, build, deploy, deployment, release, upgrade, \
     calls for, warrants, requires, needs, is the, are the, is now the, is still the, remains the",
);

/// Words that tell of building something, which makes a signal in the same sentence its subject matter.
pub static AUTHORING: PhraseList = PhraseList::new(
    "added, implemented, renamed, created, introduced, documented, seeded, mapped, maps, treats, renders, \
     lists, column, dropdown, enum, button",
);

/// What an agent writes when its work is to judge other work. Such a text has blockers and verdicts of its own.
pub static JUDGEMENT: PhraseList = PhraseList::new(
    "review, reviewed, reviewer, audit, triage, triaged, finding, findings, verdict, severity, the report, option a, option b, option #, nits",
);

/// A negation that denies the way out, not the blocker.
pub static NO_WAY_PAST: PhraseList = PhraseList::new(
    "no way around, no way past, no way round, no workaround for, no fix for, not get past, \
     not get around, not work around, not resolve, not resolved, not clear, not cleared, not fix, \
     not fixed, unable to resolve, unable to clear, no progress on, no change in, no change on, \
     no change to, no choice but, no option other than, no option but, no alternative but, \
     nothing for it but",
);

pub static MUST: PhraseList = PhraseList::new(
    "have to, need to, needs to be, must, must be, am going to, would like to, want to, am afraid, \
     should be, requires",
);

/// Unlike "until you answer, I cannot proceed", these leave the blocker open.
pub static SUPPOSING: PhraseList = PhraseList::new(
    "if, when, whenever, once, in case, otherwise, should i, should it, should the, should that, \
     should this, one more, another failure",
);

/// Words that make the blocker after them one that may yet come.
pub static POSSIBLY: PhraseList = PhraseList::new("could, become, turn into, can be");

pub static ONLY_IF: PhraseList = PhraseList::new(
    "if, when, would, could, might, in case, is an option, is one option, last resort, is premature, \
     can wait",
);

pub static RESOLVED: PhraseList = PhraseList::new(
    "resolved, cleared, fixed, solved, gone, lifted, removed, addressed, unblocked, sorted, withdrawn, \
     withdrawing, retracting, cancelled, worked around, got past, got around, found a workaround, \
     found a way, behind us, turned out, false alarm, no longer applies, no longer an issue, went away, \
     unnecessary, overcame, disappeared, dealt with, is history, out of the way, removes, resolves, \
     clears, fixes, solves",
);

/// Words that open a clause that says what stops the agent.
pub static CAUSE: PhraseList = PhraseList::new("because, since");

/// Words that open, after a punctuation mark, a clause with a subject of its own.
pub static ARTICLE: PhraseList = PhraseList::new("the, a, an, my, our, your");

/// Words that bring in what the agent did about the blocker.
pub static ACTING: PhraseList = PhraseList::new("so i, so i have");

/// Deeds that are no way forward.
pub static HALTING: PhraseList = PhraseList::new(
    "stopped, paused, halted, ended, reverted, rolled, restored, committed, stashed, documented, noted, \
     recorded, logged, marked, escalated, opened, filed, need, tried, reached, exhausted",
);

pub static STILL: PhraseList = PhraseList::new(
    "still, same, remains, persists, unresolved, came back, is back, has returned, but there is a, \
     but there is another",
);

pub static NONE: PhraseList =
    PhraseList::new("none, no, nothing, n/a, na, nil, nope, 0, zero, resolved, cleared, not applicable");

pub static NONE_PADDING: PhraseList = PhraseList::new(
    "blocker, blockers, blocking, so far, yet, now, right now, for now, currently, at present, \
     at the moment, at this time, to report, known, found, left, remaining, open, new, here, today, \
     needed, required, this iteration, this time, significant, major, serious, identified, encountered",
);
