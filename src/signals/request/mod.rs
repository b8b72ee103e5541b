//! Reads what a user's prompt asks of ralph.
//!
//! A prompt that tells the agent to say the marker starts a supervised run, and a task that speaks of a plan
//! is held to that plan. A prompt that only asks about the marker, or describes a program that prints it,
//! must start nothing.

#[cfg(test)]
mod tests;

use std::ops::Range;

use super::prose::{self, Context, NEGATION, PhraseList, ProseToken, Quoting, Sentence};

/// Verbs that ask for words in the reply.
static SAY: PhraseList = PhraseList::new(
    "say, saying, reply, replying, respond, responding, answer, tell me, give me, sign off, \
     last line should be, last line must be, sag, sage, antworte, dis, réponds, di, responde, 回 复, 说",
);

/// Verbs that ask for words in the reply, unless the prompt is describing a program.
static PRODUCE: PhraseList = PhraseList::new(
    "output, outputting, print, printing, emit, emitting, signal, declare, announce, echo, end, ending, \
     finish, close, conclude, schreibe, écris, escribe, 输 出",
);

/// Verbs that ask for words in the reply only in a sentence that speaks of finishing.
static HANDLE: PhraseList =
    PhraseList::new("write, type, report, state, send, return, put, include, post, use, mark, add");

/// Words that speak of the end of the work or of the reply.
static FINISHING: PhraseList = PhraseList::new(
    "done, finished, finish, complete, completion, end, last, own line, reply, response, pass, passes, \
     green, works, then, finally, afterwards",
);

/// All that may stand between the verb and the marker.
static BEFORE_MARKER: PhraseList = PhraseList::new(
    ":, -, with, by, back, out, only, just, exactly, precisely, literally, the, this, a, your, exact, \
     literal, single, final, last, word, phrase, token, marker, string, text, line, signal, tag, promise, \
     completion, exit, following, message, reply, response, answer, turn, done, mit, avec, con, \
     on its own line, on a line of its own, end, am ende",
);

/// All that may precede the verb in its clause when it is addressed to the agent.
static ADDRESSING: PhraseList = PhraseList::new(
    "please, then, just, only, finally, now, also, simply, always, you, can, could, would, will, should, \
     must, may, i want you to, i would like you to, i need you to, need to, have to, are to, remember to, \
     be sure to, make sure to, make sure you, do not forget to, at the end, afterwards, after that, \
     bitte, dann, puis, luego, go ahead, 完 成 后, 然 后, 请, your",
);

static WHEN_DONE: PhraseList =
    PhraseList::new("when done, when finished, when complete, when you, once done, once you");

static OBLIGING: PhraseList = PhraseList::new("you should, you must, you can, you may");

static TIMING: PhraseList =
    PhraseList::new("when, once, if, after, as soon as, upon, on completion, on success, at the end");

/// What defers a "don't say it" and so turns it into a request.
static DEFERRING: PhraseList = PhraseList::new("until, till, unless, before");

/// Words that show, directly before the verb, that somebody else does the saying.
static ANOTHER_SPEAKER: PhraseList = PhraseList::new(
    "to, i, we, they, will, should, must, would, can, does, did, not, never, you, it, script, program, \
     function, command, tool, hook, agent, claude, docs, ever, could, might",
);

static INQUIRY: PhraseList = PhraseList::new(
    "what, why, how, where, which, who, does, did, is, are, was, do i, do you, do we, should i, can i, \
     when do, when does, when should, when will, explain, should you, would you ever, am i",
);

static QUESTION_WORD: PhraseList = PhraseList::new("what, why, how");

/// Words that make saying the marker a job for the software.
static PROGRAM: PhraseList = PhraseList::new(
    "have it, it should, script that, function that, program that, script to, function to, script should, \
     program should, function should, command should, tool should",
);

/// Words that make the sentence a story about another prompt or another agent.
static STORY: PhraseList = PhraseList::new(
    "prompt that, prompt says, docs say, readme says, it says, i said, i told, i typed, i wrote, \
     i noticed, the agent should, the hook should, prompt :, user :, log :, did not",
);

/// Words after the marker that send it somewhere other than the reply.
static ELSEWHERE: PhraseList = PhraseList::new(
    "to the, to a, to stdout, to stderr, into, from, in the readme, in the docs, in the log, in the file, \
     in the script, instead of, constant, handling, detection, support, tests, docs, count",
);

/// Whether `prompt` tells the agent to say `marker`, as opposed to asking about it or mentioning it.
pub fn asks_for_signal(prompt: &str, marker: &str) -> bool {
    let marker: Vec<String> =
        prose::tokens(marker).into_iter().filter(ProseToken::is_word).map(|t| t.text).collect();
    if marker.first().is_none_or(|first| !prompt.to_lowercase().contains(first)) {
        return false;
    }
    let sentences = prose::sentences(prompt);
    sentences.iter().enumerate().any(|(index, sentence)| {
        let mut mentions = (0..sentence.tokens.len()).map(|at| at..at + marker.len()).filter(|span| {
            sentence.tokens.get(span.clone()).is_some_and(|t| t.iter().map(|t| &t.text).eq(&marker))
        });
        if sentence.words().eq(&marker) {
            // "When you are done, reply with:" and the marker below it.
            let above = sentences[..index].last().filter(|above| above.text.ends_with(':'));
            return above.is_some_and(|above| requests(above, &(above.tokens.len()..above.tokens.len())));
        }
        mentions.any(|mention| requests(sentence, &mention))
    })
}

fn requests(sentence: &Sentence, marker: &Range<usize>) -> bool {
    let tokens = &sentence.tokens;
    let Context { earlier, before, after, later, .. } = Context::of(tokens, marker);
    let speaks_of_finishing = || [earlier, before, after, later].iter().any(|part| FINISHING.within(part));
    // "Do the plan, RALPH_COMPLETE when done" needs no verb.
    let is_shorthand = before.is_empty()
        && WHEN_DONE.opens(after)
        && !sentence.is_question()
        && tokens.get(marker.start).is_some_and(|word| word.quoting == Quoting::Own)
        && !STORY.within(earlier)
        && !PROGRAM.within(earlier)
        && !NEGATION.within(earlier);
    sentence.is_spoken()
        && !(sentence.is_question() && QUESTION_WORD.within(later))
        && !ELSEWHERE.opens(after)
        && (is_ordered_by(&SAY, true, sentence, marker)
            || is_ordered_by(&PRODUCE, false, sentence, marker)
            || is_ordered_by(&HANDLE, false, sentence, marker) && speaks_of_finishing()
            || is_shorthand)
}

/// Whether one of `verbs`, shortly before the marker, orders the agent to say it.
fn is_ordered_by(verbs: &PhraseList, is_speech: bool, sentence: &Sentence, marker: &Range<usize>) -> bool {
    let tokens = &sentence.tokens;
    let after = Context::of(tokens, marker).after;
    let nearby = marker.start.saturating_sub(12);
    verbs.found(&tokens[nearby..marker.start]).any(|verb| {
        let between = &tokens[nearby + verb.end..marker.start];
        let verb = Context::of(tokens, &(nearby + verb.start..nearby + verb.end));
        // "Where tests are missing, add them and say …" opens like a question and is none.
        let is_inquiry = INQUIRY.opens(tokens)
            && (sentence.is_question() || !verb.earlier.iter().any(|mark| mark.is(",")));
        BEFORE_MARKER.covers(between) && !is_inquiry && is_an_order(&verb, is_speech, after)
    })
}

fn is_an_order(verb: &Context, is_speech: bool, after_marker: &[ProseToken]) -> bool {
    let before = verb.before;
    let is_framed_by = |phrases: &PhraseList| phrases.within(verb.earlier) || phrases.within(before);
    if is_framed_by(&STORY) || is_framed_by(&PROGRAM) && !(is_speech && WHEN_DONE.opens(after_marker)) {
        return false;
    }
    if NEGATION.ends(before) {
        return DEFERRING.within(after_marker);
    }
    // People leave out the comma in "when it passes say …" and in "fix it say … when done".
    let runs_on = TIMING.within(before) || WHEN_DONE.opens(after_marker);
    let is_the_means = before.last().is_some_and(|word| word.is("by")) && !NEGATION.within(before);
    ADDRESSING.covers(before)
        || is_the_means
        || runs_on && (!ANOTHER_SPEAKER.ends(before) || TIMING.opens(before) && OBLIGING.ends(before))
}

static NO_COMMIT: PhraseList = PhraseList::new(
    "do not commit, never commit, not to commit, without committing, no commit, no commits, do not make any commits, \
     do not make a commit, do not git commit, leave it uncommitted, leave the changes uncommitted",
);

/// All that may follow in the clause, so that "do not commit the keys" is not meant.
static ANY_WORK: PhraseList = PhraseList::new(
    "anything, it, this, them, the changes, your changes, any changes, changes, the work, your work, yet, please, or push, \
     for now, for me, for review, so i can review",
);

/// Whether a task tells the agent to commit nothing.
pub fn forbids_commits(task: &str) -> bool {
    task.to_lowercase().contains("commit")
        && prose::sentences(task).iter().filter(|sentence| sentence.is_spoken()).any(|sentence| {
            let tokens = &sentence.tokens;
            NO_COMMIT.found(tokens).any(|found| ANY_WORK.covers(prose::first_clause(&tokens[found.end..])))
        })
}

static PLAN: PhraseList = PhraseList::new(
    "plan, plans, tasks, specs, spec, specification, specifications, checklist, checklists, check list, task list, \
     todo list, to-do list, todos, backlog, roadmap, prd, next task, every task, each task, remaining task, \
     last task, first task, open task, task #, open items, remaining items, unchecked",
);

/// Words before one of `PLAN` that make it a part of the software, as in "query plan".
static DOMAIN_BEFORE: PhraseList = PhraseList::new(
    "i, we, query, execution, pricing, billing, subscription, payment, free, paid, pro, floor, terraform, background, \
     async, scheduled, celery, cron, rake, gradle, tokio, asyncio, openapi, flaky, failing",
);
/// Words after one of `PLAN` that make it a part of the software, as in "tasks table".
static DOMAIN_AFTER: PhraseList = PhraseList::new(
    "queue, table, endpoint, api, page, view, model, module, component, runner, scheduler, button, field, column, \
     screen, widget, app, selector, picker, class, route, parser, bug",
);

const PLAN_FILE_WORDS: [&str; 10] =
    ["plan", "plans", "tasks", "todo", "todos", "spec", "specs", "checklist", "prd", "roadmap"];

/// Whether a task's text speaks of a plan, tasks, specs or a checklist, or names such a file.
pub fn speaks_of_a_plan(task: &str) -> bool {
    prose::sentences(task).iter().filter(|sentence| sentence.is_spoken()).any(|sentence| {
        let tokens = &sentence.tokens;
        tokens.iter().any(names_a_plan_file)
            || PLAN.found(tokens).any(|found| {
                let previous = tokens[..found.start].last();
                !previous.is_some_and(|word| DOMAIN_BEFORE.has(word))
                    && !DOMAIN_AFTER.opens(&tokens[found.end..])
            })
    })
}

fn names_a_plan_file(token: &ProseToken) -> bool {
    let is_document = [".md", ".markdown", ".txt"].iter().any(|extension| token.text.ends_with(extension));
    (is_document || token.is("prd.json") || token.quoting != Quoting::Own && token.is("specs"))
        && token.text.split(['/', '.', '_', '-']).any(|part| PLAN_FILE_WORDS.contains(&part))
}
