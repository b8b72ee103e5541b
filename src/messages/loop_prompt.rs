//! The prompt for a fresh agent, which knows only what it is told.

use super::agent::{self, QuoteBudget};
use super::review;
use crate::config::rules::FailAction;
use crate::engine::run::Run;
use crate::engine::verdict::ContinueReason;
use crate::gates::result::{Gate, GateResult};
use crate::text;

const LAST_WORDS_CHARS: usize = 1_200;

/// What the last iteration leaves for the next.
#[derive(Clone, Default)]
pub struct Feedback {
    pub reason: ContinueReason,
    pub gates: Vec<GateResult>,
}

pub struct LoopPrompt<'a> {
    pub run: &'a Run,
    /// The task or the prompt file, which is passed on byte for byte.
    pub body: &'a str,
    pub feedback: &'a Feedback,
    pub output_chars: usize,
    pub show_iteration: bool,
}

impl Feedback {
    /// As much of it as a resumed run still knows.
    pub fn recalled(run: &Run) -> Feedback {
        let check = run.latest_check().cloned().unwrap_or_default();
        let mut gates = check.gates;
        if check.is_unclaimed {
            gates.retain(|gate| gate.name != Gate::Tasks);
        }
        let claim_rejected = !check.is_unclaimed
            && gates.iter().any(|gate| gate.name == Gate::Tests)
            && gates.iter().any(GateResult::failed);
        let doubted = !claim_rejected && run.ledger().awaits_answer;
        Feedback {
            reason: ContinueReason { claim_rejected, doubted, wrap_up: run.ledger().told_to_wrap_up },
            gates,
        }
    }
}

impl LoopPrompt<'_> {
    pub fn text(&self) -> String {
        self.compose(self.last_words())
    }

    /// The part whose echo is no signal. An agent that repeats its own last words means them.
    pub fn ralphs_words(&self) -> String {
        self.compose(None)
    }

    fn compose(&self, last_words: Option<String>) -> String {
        let LoopPrompt { run, feedback, .. } = self;
        let mut parts = self.failed_guardrails(FailAction::Prepend);
        let replacements = self.failed_guardrails(FailAction::Replace);
        if replacements.is_empty() {
            // A client would take a prompt that starts with a slash for a command to itself.
            parts.push(format!(
                "{}{}",
                if self.body.trim_start().starts_with('/') { "Task:\n" } else { "" },
                self.body
            ));
        }
        parts.extend(replacements);
        parts.push(
            "---\nralph is supervising this job, and starts a fresh agent for each turn until it is done. Nobody can reply \
             during your turn. The next agent gets only the files, git and the end of your reply."
                .into(),
        );
        parts.extend(self.iteration());
        parts.extend(run.steering.iter().map(|words| format!("The user added: {words}")));
        parts.extend(agent::questions(run, self.budget()));
        parts.extend(last_words);
        parts.extend(run.advice.iter().cloned());
        parts.extend(self.what_failed());
        parts.extend(review::for_agent(&run.review, self.budget()));
        parts.extend(agent::doubts(run, &feedback.gates, self.budget()));
        parts.extend(agent::next_task(run, self.budget()));
        parts.extend(agent::expectations(run));
        parts.extend(agent::warnings(run, feedback.reason));
        parts.push(agent::protocol(run));
        parts.extend(self.failed_guardrails(FailAction::Append));
        parts.join("\n\n") + "\n"
    }

    fn iteration(&self) -> Option<String> {
        if !self.show_iteration {
            return None;
        }
        let number = self.run.ledger().iteration.saturating_add(1);
        Some(match self.run.rules.limits.max_iterations {
            Some(cap) => format!("Iteration {number} of {cap}, {} remaining.", cap.saturating_sub(number)),
            None => format!("Iteration {number}."),
        })
    }

    fn budget(&self) -> QuoteBudget {
        QuoteBudget { output_chars: self.output_chars, findings: 200 }
    }

    fn last_words(&self) -> Option<String> {
        let words = text::tail(self.run.last_words.trim(), LAST_WORDS_CHARS);
        let quoted: Vec<_> = words.lines().map(|line| format!("> {line}")).collect();
        if quoted.is_empty() {
            return None;
        }
        Some(format!("The last turn closed with:\n\n{}", quoted.join("\n")))
    }

    fn what_failed(&self) -> Option<String> {
        let Feedback { reason, gates, .. } = self.feedback;
        // Each failed guardrail has its own place in the prompt.
        let without_output = |gate: &GateResult| match gate.name {
            Gate::Guardrails => GateResult { commands: Vec::new(), findings: Vec::new(), ..gate.clone() },
            _ => gate.clone(),
        };
        let shown = gates.iter().filter(|gate| reason.claim_rejected || gate.name != Gate::Guardrails);
        let report = agent::what_failed(
            reason.claim_rejected,
            &shown.map(without_output).collect::<Vec<_>>(),
            self.budget(),
        )?;
        let lead = if reason.claim_rejected {
            "The last turn's claim of completion was rejected:"
        } else if self.run.ledger().iteration == 0 {
            "The tests fail already, before any change:"
        } else {
            "This is not right yet:"
        };
        Some(format!("{lead}\n\n{report}"))
    }

    fn failed_guardrails(&self, place: FailAction) -> Vec<String> {
        let guardrails = self.feedback.gates.iter().filter(|gate| gate.name == Gate::Guardrails);
        let failed = guardrails.flat_map(GateResult::failed_commands).filter(|run| run.fail_action == place);
        let report = |run| agent::command_report(run, self.output_chars);
        failed
            .map(|run| {
                format!("A guardrail failed and must be made to pass: {}.\n{}", run.describe(), report(run))
            })
            .collect()
    }
}

/// What the agent is told after a rollback. `kept` is the ref that holds its work.
pub fn rolled_back(kept: &str, tests: &GateResult, output_chars: usize) -> String {
    let failure =
        agent::what_failed(false, std::slice::from_ref(tests), QuoteBudget { output_chars, findings: 200 });
    format!(
        "The last turn broke tests that passed before it, so ralph rolled all of its work back. That work is kept in \
         {kept}. Try again in a way that keeps the tests passing. This is how they failed:\n\n{}",
        failure.unwrap_or_default()
    )
}

/// What the agent is told of a check after a finished item. `None` if that found nothing new.
pub fn newly_wrong(gates: &[GateResult], output_chars: usize) -> Option<String> {
    let failures = agent::what_failed(false, gates, QuoteBudget { output_chars, findings: 200 })?;
    Some(format!(
        "The last turn finished an item, and ralph checked the work. Fix this before you go on:\n\n{failures}"
    ))
}

pub fn for_commit_message(changes: &str) -> String {
    format!(
        "Write a commit message for the changes below: an imperative subject of at most 72 characters and, if it helps, \
         a blank line and a short body. Reply with the message alone. Change nothing, and do not commit.\n\n{}\n",
        text::fenced(changes)
    )
}

/// The agent's reply without the fence or quotes around it. `None` if nothing is left.
pub fn commit_message(reply: &str) -> Option<String> {
    let reply = text::plain(&text::head(reply, 4_000));
    let fenced = reply.split("```").nth(1).and_then(|block| Some(block.split_once('\n')?.1));
    let message = fenced.unwrap_or(&reply).trim();
    let unquoted = ['"', '`'].iter().find_map(|quote| {
        message.strip_prefix(*quote)?.strip_suffix(*quote).filter(|inner| !inner.contains(*quote))
    });
    Some(unquoted.unwrap_or(message).to_owned()).filter(|message| !message.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commit_message_is_taken_out_of_its_wrapping() {
        let replies =
            ["Here it is:\n```text\nMend sub\n\nIt added.\n```", "\"Mend sub\"", "`a` and `b`", " \n"];
        let expected = [Some("Mend sub\n\nIt added."), Some("Mend sub"), Some("`a` and `b`"), None];
        assert_eq!(replies.map(commit_message), expected.map(|message| message.map(String::from)));
    }
}
