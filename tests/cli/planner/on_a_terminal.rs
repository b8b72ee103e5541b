use predicates::prelude::*;
use predicates::str::contains;

use super::{REQUIREMENTS, failing_with, planner_state, turns, writes};
use crate::support::assert_text;
use crate::terminal::CTRL_C;

fn asks() -> String {
    writes(
        ".ralph-requirements.md",
        &format!(
            "{REQUIREMENTS}## Open questions\n- Which numbers? Default: all\n- Which base? Default: ten\n"
        ),
    )
}

#[test]
fn questions_are_asked_one_by_one_and_each_document_is_reviewed() {
    for view in ["", "--no-tui"] {
        let [requirements, plan, build] = turns();
        let mut project = failing_with(&[
            &asks(),
            &requirements,
            &plan,
            &format!("{plan}echo Revised. >> .ralph-plan.md"),
            &build,
        ]);
        project.set("EDITOR", "sh -c 'echo By hand. >> \"$0\"'");
        let mut terminal = project.terminal(&format!("ralph-planner {view} 'Find the answer'"));
        let conversation: [(&[&str], &str); 7] = [
            (&["Question 1 of 2", "Which numbers?", "all"], "Only integers\r"),
            (&["Question 2 of 2"], "\r"),
            (&["AC1: it is 42", "continue with the plan"], "e\r"),
            (&["By hand."], "c\r"),
            (&["continue with the build"], "r\r"),
            (&["What should change?"], "Smaller steps\r"),
            (&["Revised."], "\r"),
        ];
        for (shown, typed) in conversation {
            terminal.shows(shown);
            terminal.press(typed);
        }
        assert_eq!(terminal.exit_code(), Some(0));
        assert_text(
            &project.told(2),
            contains("Q: Which numbers?\nA: Only integers").and(contains("Q: Which base?\nA: ten")),
        );
        assert_text(&project.told(3), contains("By hand."));
        project.sh("cat .git/ralph/runs/*/journal.jsonl").stdout(contains(r#""resumed":true"#).count(1));
        assert_text(&project.told(4), contains("Smaller steps"));
    }
}

#[test]
fn leaving_pauses_and_running_again_asks_only_what_is_left() {
    let [requirements, plan, build] = turns();
    let project = failing_with(&[&asks(), &requirements, &plan, &build]);
    let mut terminal = project.terminal("ralph-planner --no-tui 'Find the answer'");
    terminal.shows(&["Question 1 of 2"]);
    terminal.press("Only integers\r");
    terminal.shows(&["Question 2 of 2"]);
    terminal.press(CTRL_C);
    assert_eq!(
        (terminal.exit_code(), &planner_state(&project)["answers"][0]["answer"]),
        (Some(130), &"Only integers".into())
    );

    let mut terminal = project.terminal("ralph-planner --no-tui");
    terminal.shows(&["Question 1 of 1", "Which base?"]);
    terminal.press("\r");
    terminal.shows(&["continue with the plan"]);
    terminal.press("q\r");
    assert_eq!((terminal.exit_code(), &project.status()[..]), (Some(7), "paused"));
    assert_eq!((project.terminal("ralph-planner --yes").exit_code(), project.calls()), (Some(0), 4));
}

#[test]
fn an_agent_that_is_stuck_on_its_questions_gets_them_asked_and_a_cancel_ends_the_wait() {
    let project = failing_with(&[&format!("{}echo 'BLOCKER: I need answers.'", asks())]);
    let mut terminal = project.terminal("ralph-planner 'Find the answer'");
    terminal.shows(&["Question 1 of 2"]);
    project.ralph(&["cancel"]).success();
    assert_eq!((terminal.exit_code(), &project.status()[..]), (Some(130), "cancelled"));
}

#[test]
fn quitting_a_review_closes_the_view() {
    let project = failing_with(&[&turns()[0]]);
    let mut terminal = project.terminal("ralph-planner 'Find the answer'");
    terminal.shows(&["continue with the plan"]);
    terminal.press("q\r");
    assert_eq!(terminal.exit_code(), Some(7));
}

#[test]
fn an_interactive_build_is_judged_by_the_hook() {
    let stop = r#"printf '{"session_id":"%s","last_assistant_message":"RALPH_COMPLETE"}' "$2" | ralph hook --on-request"#;
    for (session, code, status) in
        [("true".to_owned(), 130, "interrupted"), (format!("{}; {stop}", turns()[2]), 0, "complete")]
    {
        let project = failing_with(&[&String::new()]);
        // A live client does not read a prompt from stdin.
        let client = project.scripted("live", &[&session]);
        project.sh(&format!(
            "printf '#!/bin/sh\\nexec \"{client}\" \"$@\" < /dev/null\\n' > ../claude && chmod +x ../claude"
        ));
        project.configure_agent(&project.folder.join("claude").to_string_lossy(), "");
        project.write(".ralph-plan.md", "- [ ] answer\n");
        assert_eq!(project.terminal("ralph-planner --phase 3 --interactive").exit_code(), Some(code));
        assert_eq!(project.status(), status);
        assert_text(
            &project.read("../arguments-1"),
            contains("--settings").and(contains("hook --on-request")),
        );
    }
}

#[test]
fn a_plan_that_is_deleted_during_its_review_is_called_missing() {
    let [requirements, plan, _] = turns();
    let project = failing_with(&[&requirements, &plan]);
    let mut terminal = project.terminal("ralph-planner --no-tui 'Find the answer'");
    terminal.shows(&["continue with the plan"]);
    terminal.press("\r");
    terminal.shows(&["continue with the build"]);
    project.sh("rm .ralph-plan.md");
    terminal.press("\r");
    terminal.shows(&[".ralph-plan.md does not exist"]);
    assert_eq!(terminal.exit_code(), Some(2));
}
