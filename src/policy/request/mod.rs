//! Reads what a user's prompt asks of ralph.

#[cfg(test)]
mod tests;

use std::ops::Range;

use super::prose::{self, Context, Cues, NEGATION, Sentence, Token, Voice};

static SAY: Cues = Cues::new(
    "say, saying, output, outputting, print, printing, emit, emitting, reply, replying, respond, \
     responding, answer, write, type, signal, declare, announce, report, state, send, return, echo, \
     tell me, give me, end, ending, finish, close, conclude, sign off, sag, sage, schreibe, antworte, dis, \
     écris, réponds, di, escribe, responde, put, include, post",
);

/// All that may stand between the verb and the marker.
static BEFORE_MARKER: Cues = Cues::new(
    ":, -, with, by, back, out, only, just, exactly, precisely, literally, the, this, a, your, exact, literal, single, \
     final, last, word, phrase, token, marker, string, text, line, signal, tag, promise, completion, exit, following, \
     message, reply, response, answer, turn, done, mit, avec, con",
);

/// All that may precede the verb in its clause when it is addressed to the agent.
static ADDRESSING: Cues = Cues::new(
    "please, then, just, only, finally, now, also, simply, always, you, can, could, would, will, should, \
     must, may, i want you to, i would like you to, i need you to, need to, have to, are to, remember to, \
     be sure to, make sure to, make sure you, do not forget to, at the end, afterwards, after that, bitte, \
     dann, puis, luego, go ahead",
);

static WHEN_DONE: Cues = Cues::new("when done, when finished, when complete, when you, once done, once you");

static TIMING: Cues =
    Cues::new("when, once, if, after, as soon as, upon, on completion, on success, at the end");

/// What defers a "don't say it" and so turns it into a request.
static DEFERRING: Cues = Cues::new("until, till, unless, before");

/// Directly before the verb, shows that somebody else does the saying.
static ANOTHER_SPEAKER: Cues = Cues::new(
    "to, i, we, they, will, should, must, would, can, does, did, not, never, you, it, script, program, \
     function, command, tool, hook, agent, claude, docs, ever, could, might",
);

static INQUIRY: Cues = Cues::new(
    "what, why, how, where, which, who, does, did, is, are, was, do i, do you, do we, should i, can i, \
     when do, when does, when should, when will, explain",
);

static QUESTION_WORD: Cues = Cues::new("what, why, how");

/// Makes the saying a job for the software, or a story about an earlier prompt.
static PROGRAM: Cues = Cues::new(
    "have it, it should, script that, function that, program that, prompt that, prompt says, docs say, \
     readme says, it says, i said, i told, i typed, i wrote, the agent should, the hook should, \
     script should, program should, function should, command should, tool should, prompt :, user :, log :",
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
    let Context { after, later, .. } = Context::of(tokens, marker);
    let asks_about_it = INQUIRY.opens(tokens) || sentence.is_question() && QUESTION_WORD.within(later);
    let nearby = marker.start.saturating_sub(12);
    let mut verbs =
        SAY.found(&tokens[nearby..marker.start]).map(|verb| nearby + verb.start..nearby + verb.end);
    sentence.is_spoken()
        && !asks_about_it
        && !ELSEWHERE.opens(after)
        && verbs.any(|verb| {
            BEFORE_MARKER.covers(&tokens[verb.end..marker.start])
                && is_an_order(&Context::of(tokens, &verb), after)
        })
}

fn is_an_order(verb: &Context, after_marker: &[Token]) -> bool {
    let before = verb.before;
    if PROGRAM.within(verb.earlier) || PROGRAM.within(before) {
        return false;
    }
    if NEGATION.ends(before) {
        return DEFERRING.within(after_marker);
    }
    // People leave out the comma in "when it passes say …" and in "fix it say … when done".
    let runs_on = TIMING.within(before) || WHEN_DONE.opens(after_marker);
    let is_the_means = before.last().is_some_and(|word| word.is("by")) && !NEGATION.within(before);
    ADDRESSING.covers(before) || is_the_means || runs_on && !ANOTHER_SPEAKER.ends(before)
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
