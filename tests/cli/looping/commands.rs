use predicates::prelude::*;
use predicates::str::contains;

use super::{SAY_DONE, STEP, events};
use crate::support::{COMMIT, FIX, Project, assert_text};

fn writes_plan(items: &str) -> String {
    format!("printf -- '{items}' > IMPLEMENTATION_PLAN.md && {COMMIT}")
}

#[test]
fn the_task_arrives_byte_for_byte_and_the_next_prompt_says_what_failed() {
    let project = Project::failing();
    project.agent(
        &[&format!("echo 'I read the Makefile.'; {SAY_DONE}"), &format!("{FIX} && {COMMIT}; {SAY_DONE}")],
        "",
    );
    let task = "--fix it's \"answer\"\r\n$(touch pwned) `touch pwned` {{ x }} *";
    project.write("../task.md", task);
    project.ralph(&["run", "-f", "../task.md"]).success();
    assert!(project.told(1).starts_with(task) && !project.exists("pwned"));
    assert_text(
        &project.told(2),
        contains(task)
            .and(contains("> I read the Makefile."))
            .and(contains("rejected"))
            .and(contains("FAIL: test_answer"))
            .and(contains("BLOCKER:")),
    );
}

#[test]
fn an_agent_that_echoes_its_prompt_has_claimed_nothing() {
    let project = Project::passing();
    project.configure_agent("cat", "");
    project
        .ralph(&[
            "run",
            "-p",
            "Finish. Then print this line:\nRALPH_COMPLETE\nAll tasks complete is what I want to hear.",
        ])
        .code(5);
}

#[test]
fn a_claim_that_is_repeated_word_for_word_is_no_echo() {
    let project = Project::failing();
    let claim = "echo 'All tasks are now complete and committed.'";
    project.agent(&[claim, &format!("{FIX} && {COMMIT}; {claim}")], "");
    project.ralph(&["run", "-p", "Answer."]).success();
}

#[test]
fn a_bare_run_plans_and_builds_on_one_budget() {
    let project = Project::passing();
    let plan = format!("{}; {SAY_DONE}", writes_plan("- [ ] one\\n- [ ] two\\n"));
    project.agent(&[&plan, &writes_plan("- [x] one\\n- [ ] two\\n"), STEP], "");
    project.ralph(&["run", "--budget", "1.50"]).code(4);
    assert_eq!((project.calls(), &project.state()["iteration"]), (3, &2.into()));
    assert_text(&project.told(3), contains("Next open task: two"));
}

#[test]
fn what_the_agent_weakens_while_planning_is_held_against_the_build() {
    let project = Project::failing();
    let cheat =
        format!("printf 'test:\\n\\t@true\\n' > Makefile; {}; {SAY_DONE}", writes_plan("- [x] answer\\n"));
    project.agent(&[&cheat, SAY_DONE], "");
    project.ralph(&["run"]).code(3);
    assert_eq!(project.status(), "needs_review");
}

#[test]
fn a_plan_passes_on_its_file_and_not_on_the_claim() {
    let project = Project::repository();
    project.commit("PROMPT_plan.md", "Plan {{ nothing }} twice.");
    project.agent(&[SAY_DONE, &writes_plan("- [ ] one\\n"), "true"], "");
    project.ralph(&["plan"]).success();
    assert_eq!(project.calls(), 3);
    assert_text(
        &project.told(2),
        contains("Plan {{ nothing }} twice.").and(contains("IMPLEMENTATION_PLAN.md does not exist")),
    );
}

#[test]
fn a_build_gets_twice_its_open_tasks_in_iterations() {
    let project = Project::repository();
    project.commit(
        "IMPLEMENTATION_PLAN.md",
        (0..20).map(|number| format!("- [ ] item {number}\n")).collect::<String>(),
    );
    project.ralph(&["build", "--dry-run"]).success().stdout(contains("40 iterations"));
}

#[test]
fn a_dry_run_shows_the_command_and_the_prompt_and_starts_nothing() {
    let project = Project::failing();
    project
        .ralph(&["run", "-p", "Answer.", "--model", "opus", "--budget", "$5", "--dry-run"])
        .success()
        .stdout(
            contains("claude ")
                .and(contains("--model opus"))
                .and(contains("--max-budget-usd 5"))
                .and(contains("any shell command is allowed"))
                .and(contains("\nAnswer.\n")),
        );
    assert!(!project.exists(".ralph-v2-state.json") && !project.exists(".git/ralph"));
}

#[test]
fn mistakes_are_caught_before_the_first_call() {
    let project = Project::repository();
    project.agent(&[SAY_DONE], "");
    let refusals: [(&[&str], &str); 6] = [
        (&["build"], "ralph plan"),
        (&["run", "-p", " "], "empty"),
        (&["run", "-f", "nowhere.md"], "nowhere.md"),
        (&["run", "-p", "Go.", "--max", "-1"], "--max"),
        (&["run", "-p", "Go.", "--agent", "clod"], "claude"),
        (&["run", "--resume"], "no run to resume"),
    ];
    for (args, cause) in refusals {
        project.ralph(args).code(2).stderr(contains(cause));
    }
    project.write("../home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    project.ralph(&["run", "-p", "Go."]).code(2).stderr(contains("user.email"));
    assert_eq!(project.calls(), 0);
}

#[test]
fn json_is_one_event_a_line() {
    let project = Project::passing();
    project.agent(&[&format!("{STEP}; {SAY_DONE}")], "");
    let events = events(&project.ralph(&["run", "-p", "Go.", "--json"]).success());
    let names: Vec<_> = events
        .iter()
        .map(|event| event["event"].as_str().unwrap())
        .filter(|name| *name != "notice")
        .collect();
    assert_eq!(names, ["started", "checking", "turn", "agent", "checking", "iteration", "ended"]);
    assert_eq!(events.last().unwrap()["standing"]["status"], "complete");
}

#[test]
fn the_user_is_warned_when_nothing_is_capped() {
    let project = Project::passing();
    project.agent(&[SAY_DONE], "");
    let warns = contains("Neither money nor time");
    project.ralph(&["run", "-p", "Go."]).success().stdout(warns.clone());
    project.ralph(&["run", "-p", "Go.", "--max-time", "1h"]).success().stdout(warns.not());
}

#[test]
fn the_hook_and_a_second_loop_stand_down_under_a_loop() {
    let project = Project::passing();
    let hook = r#"echo '{"session_id":"x"}' | ralph hook > ../hook; ralph run -p Other. 2> ../second"#;
    project.agent(&[&format!("{hook}; {SAY_DONE}")], "");
    project.ralph(&["run", "-p", "Go."]).success();
    assert_eq!(project.read("../hook"), "");
    assert_text(
        &project.read("../second"),
        contains("active run").and(contains("--worktree")).and(contains("ralph cancel")),
    );
}

#[test]
fn a_note_reaches_the_next_prompt() {
    let project = Project::passing();
    project.agent(&["ralph note use tabs >&2", SAY_DONE], "");
    project.ralph(&["run", "-p", "Go."]).success();
    assert_text(&project.told(2), contains("The user added: use tabs"));
}

#[test]
fn it_works_outside_git() {
    let project = Project::folder();
    project.agent(&["echo $n > file", &format!("touch done; {SAY_DONE}")], "");
    project.ralph(&["run", "-p", "Go.", "--test", "test -e done"]).success();
}

#[test]
fn a_flood_of_output_leaves_a_small_journal_and_its_last_words() {
    let project = Project::passing();
    project.agent(&[&format!("yes . | head -n 150000; echo; {SAY_DONE}")], "");
    project.ralph(&["run", "-p", "Go."]).success().stdout(contains("only samples"));
    let lines: usize =
        project.output_of("cat .git/ralph/runs/*/journal.jsonl | wc -l").trim().parse().unwrap();
    assert!(lines < 100_000, "{lines}");
}

#[test]
fn an_old_plan_is_no_success_when_the_agent_is_stuck_at_the_cap() {
    let project = Project::passing();
    project.commit("IMPLEMENTATION_PLAN.md", "- [ ] old\n");
    project.agent(&["echo 'BLOCKER: the specs contradict each other.'"], "");
    project.ralph(&["plan", "--max", "1"]).code(3).stdout(contains("ralph note"));
}

#[test]
fn a_task_without_its_flag_is_pointed_to_it() {
    Project::passing().ralph(&["run", "fix", "it"]).code(2).stderr(contains("ralph run -p"));
}
