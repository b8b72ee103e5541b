//! What ralph says of worktrees, merges and the jobs of a build, to the user and to the agent.

use std::path::Path;

use super::agent::{self, QuoteBudget};
use super::user;
use crate::engine::event::{Counters, Event};
use crate::engine::run::Run;
use crate::gates::result::{Gate, GateResult};
use crate::git::CommitId;
use crate::plan::tasks::Task;
use crate::text;

const JOB_PROMPT: &str = include_str!("../../templates/loop/job.md");

/// `own_prompt` is the build's, if the user or the planner wrote it.
pub fn instructions(own_prompt: Option<&str>, plan: &str, item: &Task) -> String {
    let mut parts = Vec::from_iter(own_prompt.map(|prompt| format!("{}\n\n---", prompt.trim_end())));
    let id = item.id.as_ref().filter(|id| !id.contains(&item.title) && !item.title.contains(*id));
    parts.push(format!(
        "Your item in {plan}: {}{}",
        item.title,
        id.map(|id| format!(" ({id})")).unwrap_or_default()
    ));
    if !item.criteria.is_empty() {
        parts.push(format!(
            "Its acceptance criteria, all of which must hold:\n- {}",
            item.criteria.join("\n- ")
        ));
    }
    parts.push(JOB_PROMPT.trim_end().to_owned());
    parts.join("\n\n")
}

pub fn how_many(count: usize) -> String {
    format!(
        "Jobs: up to {count} at once, each in a worktree made from the last commit. The iteration cap holds for each task."
    )
}

pub fn announcement(build: &Run, count: usize) -> Vec<Event> {
    let mut events = vec![Event::info(how_many(count))];
    if build.ledger().tests_failed_on.is_some() && !build.rules.gates.allow_failing {
        events.push(Event::warning(
            "The tests fail already, and no job is merged until they all pass. To let old failures through, add --allow-failing.",
        ));
    }
    events
}

pub fn trying_out(command: &str) -> Event {
    Event::info(format!("Preparing a worktree: `{}`", text::one_line(command, 200)))
}

pub fn handed_over(item: &Task, why: &str) -> Event {
    let title = text::one_line(&item.title, 200);
    Event::warning(format!("One agent does the rest of the plan, from \"{title}\" on: {why}."))
}

pub fn why_parked(name: &str, why: &str, has_work: bool) -> String {
    let why = text::one_line(why.strip_prefix("blocked: ").unwrap_or(why), 400);
    if has_work { format!("{why}; see `ralph report --worktree {name}`") } else { why }
}

pub fn conflict(head: &CommitId, files: &[String]) -> GateResult {
    let summary = format!(
        "the work conflicts with what has been merged meanwhile. Run `git merge {}`, resolve the conflicts so that both \
         sides' work stays, and commit",
        head.short()
    );
    Gate::Merge.fail(summary, files.to_vec())
}

/// The gates that failed on the merged content, as one result with all their evidence.
pub fn red_merge(head: &CommitId, gates: &[GateResult]) -> GateResult {
    let failed = Vec::from_iter(gates.iter().filter(|gate| gate.failed()));
    let summaries = Vec::from_iter(failed.iter().map(|gate| format!("{}: {}", gate.name, gate.headline())));
    let summary = format!(
        "the work fails together with what has been merged meanwhile. Run `git merge {}` to see it, fix it, and commit. {}",
        head.short(),
        summaries.join("; ")
    );
    let findings = failed.iter().flat_map(|gate| gate.findings.clone()).collect();
    let commands = failed.iter().flat_map(|gate| gate.failed_commands().cloned()).collect();
    GateResult { commands, ..Gate::Merge.fail(summary, findings) }
}

pub fn was_not_merged(result: &GateResult) -> String {
    let budget = QuoteBudget { output_chars: 5_000, findings: 200 };
    let failure = agent::what_failed(false, std::slice::from_ref(result), budget).unwrap_or_default();
    format!("The item is built, but ralph could not merge it:\n\n{failure}")
}

pub fn in_the_way(files: &str) -> String {
    format!("the merge would replace uncommitted work of yours in {files}; commit or move it")
}

pub fn worktree_is_kept(root: &Path, leftovers: &[String]) -> String {
    let root = root.display();
    let files = text::one_line(&leftovers.join(", "), 400);
    format!(
        "The worktree {root} is kept, since no commit holds {files}. `git worktree remove --force` on it deletes them."
    )
}

/// A line for each worktree's run, under a heading. Nothing if there are none.
pub fn runs_in_worktrees(runs: &[(String, Run)]) -> Vec<String> {
    let width = runs.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let mut lines = Vec::from_iter(
        runs.first().map(|_| "Runs in worktrees (add --worktree NAME to see one):".to_owned()),
    );
    for (name, run) in runs {
        let status = if run.observed.merged_at.is_some() { "merged" } else { run.ledger().status.name() };
        let task = text::one_line(&run.job.task, 50);
        lines.push(format!("  {name:width$}  {status} · {} · {task}", Counters::of(run).line()));
    }
    lines
}

pub fn left_going(name: &str) -> String {
    format!("The run in the worktree {name} goes on; `ralph cancel --worktree {name}` ends it.")
}

pub fn cannot_be_merged(name: &str, run: &Run) -> String {
    let next = super::morning::next_step(run).unwrap_or_else(|| "wait for it to end.".into());
    format!(
        "only a complete or approved run is merged, and the one in `{name}` is {}. Next: {next}",
        user::outcome(run)
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gates::result::CommandRun;

    #[test]
    fn a_failed_command_hides_no_finding_of_a_merge() {
        let command = CommandRun {
            command: "make test".into(),
            exit_code: Some(1),
            abnormal_exit: None,
            output: "FAIL".into(),
            fingerprint: String::new(),
            log: None,
            hint: None,
            fail_action: Default::default(),
        };
        let gates = [
            GateResult::of_commands(Gate::Tests, vec![command]),
            Gate::Integrity.fail("2 findings", vec!["one is gone".into(), "two is gone".into()]),
        ];
        let told = was_not_merged(&red_merge(&CommitId::new("4f2a9c1"), &gates));
        assert!(told.contains("  - one is gone\n  - two is gone"), "{told}");
    }
}
