//! Reads what a user's prompt asks of ralph.

use std::ops::Range;

use super::prose::{self, Context, Cues, NEGATION, Sentence, Token, Voice};

static SAY: Cues = Cues::new(
    "say, saying, output, outputting, print, printing, emit, emitting, reply, replying, respond, responding, answer, \
     write, type, signal, declare, announce, report, state, send, return, echo, tell me, give me, end, ending, finish, \
     close, conclude, sign off, sag, sage, schreibe, antworte, dis, écris, réponds, di, escribe, responde",
);

/// All that may stand between the verb and the marker.
static BEFORE_MARKER: Cues = Cues::new(
    ":, -, with, by, back, out, only, just, exactly, precisely, literally, the, this, a, your, exact, literal, single, \
     final, last, word, phrase, token, marker, string, text, line, signal, tag, promise, completion, exit, following, \
     message, reply, response, answer, turn, done, mit, avec, con",
);

/// All that may precede the verb in its clause when it is addressed to the agent.
static ADDRESSING: Cues = Cues::new(
    "please, then, just, only, finally, now, also, simply, always, you, can, could, would, will, should, must, may, \
     i want you to, i would like you to, i need you to, need to, have to, are to, remember to, be sure to, \
     make sure to, make sure you, do not forget to, at the end, afterwards, after that, finish by, end by, bitte, \
     dann, puis, luego",
);

static TIMING: Cues = Cues::new(
    "when, once, if, after, until, unless, before, as soon as, upon, on completion, on success, at the end, till",
);

/// Ends a clause such as "when the tests pass" that runs into the verb with no comma.
static ANOTHER_SPEAKER: Cues =
    Cues::new("to, i, we, they, will, should, must, would, can, does, did, not, never");

static INQUIRY: Cues = Cues::new(
    "what, why, how, where, which, who, does, did, is, are, was, do i, do you, do we, should i, can i, when do, \
     when does, when should, when will, explain",
);

static PROGRAM: Cues = Cues::new(
    "make it, make the, have it, have the, it should, script should, so that it, so it, script that, function that, \
     program that, prompt that, prompt says, docs say, readme says, it says, i said, i told, i typed, i wrote",
);

/// After the marker, sends it somewhere other than the reply.
static ELSEWHERE: Cues = Cues::new(
    "to the, to a, to stdout, to stderr, into, from, in the readme, in the docs, in the log, in the file, \
     in the script, instead of, constant, handling, detection, support, tests, docs, count",
);

/// Whether `prompt` tells the agent to say `marker`, as opposed to asking about it or mentioning it.
pub fn asks_for_signal(prompt: &str, marker: &str) -> bool {
    let marker: Vec<String> =
        prose::tokens(marker).into_iter().filter(Token::is_word).map(|t| t.text).collect();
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
    let after = Context::of(tokens, marker).after;
    let is_timed = || TIMING.within(after);
    let nearby = marker.start.saturating_sub(12);
    let mut verbs =
        SAY.found(&tokens[nearby..marker.start]).map(|verb| nearby + verb.start..nearby + verb.end);
    sentence.is_spoken()
        && !INQUIRY.opens(tokens)
        && !ELSEWHERE.opens(after)
        && verbs.any(|verb| {
            let context = Context::of(tokens, &verb);
            BEFORE_MARKER.covers(&tokens[verb.end..marker.start])
                && !PROGRAM.within(context.earlier)
                && (is_addressed(context.before) || is_deferred(context.before) && is_timed())
        })
}

fn is_addressed(before: &[Token]) -> bool {
    ADDRESSING.covers(before)
        || TIMING.within(before) && !ANOTHER_SPEAKER.ends(before) && !PROGRAM.within(before)
}

/// "Don't say it until the tests pass" does ask for it.
fn is_deferred(before: &[Token]) -> bool {
    NEGATION.ends(before)
        && before.iter().all(|word| NEGATION.has(word) || word.is("do") || ADDRESSING.has(word))
}

static PLAN: Cues = Cues::new(
    "plan, plans, tasks, specs, spec, specification, specifications, checklist, checklists, check list, task list, \
     todo list, to-do list, todos, backlog, roadmap, prd, next task, every task, each task, remaining task, \
     last task, first task, open task, task #, open items, remaining items, unchecked",
);

/// Before or after one of those words, makes it part of the software.
static DOMAIN_BEFORE: Cues = Cues::new(
    "i, we, query, execution, pricing, billing, subscription, payment, free, paid, pro, floor, terraform, background, \
     async, scheduled, celery, cron, rake, gradle, tokio, asyncio, openapi, flaky, failing",
);
static DOMAIN_AFTER: Cues = Cues::new(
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

fn names_a_plan_file(token: &Token) -> bool {
    let is_document = [".md", ".markdown", ".txt"].iter().any(|extension| token.text.ends_with(extension));
    (is_document || token.is("prd.json") || token.voice != Voice::Own && token.is("specs"))
        && token.text.split(['/', '.', '_', '-']).any(|part| PLAN_FILE_WORDS.contains(&part))
}
