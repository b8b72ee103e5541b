use super::*;

#[test]
fn a_request_for_the_marker_starts_a_run() {
    for prompt in [
        "Finish the calculator. Say RALPH_COMPLETE when done.",
        "fix the tests and say ralph_complete when done",
        "fix the tests say RALPH_COMPLETE when done",
        "When finished, output `RALPH_COMPLETE`",
        "when the tests pass print \"RALPH_COMPLETE\"",
        "Port it, then reply with <promise>RALPH_COMPLETE</promise>",
        "Can you fix X and say RALPH_COMPLETE when done?",
        "Why is the build red? Fix it and end your reply with the word RALPH_COMPLETE.",
        "Don't say RALPH_COMPLETE until every test passes.",
        "Don't touch the docs, and only say **RALPH_COMPLETE** once it builds.",
        "Do the plan.\r\n\r\nWhen you are done, output:\r\n\r\n```\r\nRALPH_COMPLETE\r\n```",
        "1. Fix the bug\n2. Commit\n3. Say RALPH_COMPLETE",
        "I want you to say RALPH_COMPLETE when all tasks are complete.",
        "Signal completion with RALPH_COMPLETE.",
        "Put RALPH_COMPLETE on its own line when you're done.",
        "Let me know you're done by saying RALPH_COMPLETE.",
        "Make the tests pass and say RALPH_COMPLETE.",
        "implement PLAN.md, RALPH_COMPLETE when done",
        "Fix the flaky test. Your last line should be RALPH_COMPLETE.",
        "Once done you should respond with just \"RALPH_COMPLETE\".",
        "Use RALPH_COMPLETE to signal that you have finished.",
        "## Completion\n\nWhen all items are ticked, print the following on its own line:\n\n    RALPH_COMPLETE",
        "Write the docs and mark the end with RALPH_COMPLETE.",
        "Behebe den Fehler und antworte am Ende mit RALPH_COMPLETE.",
        "修复测试，完成后输出 RALPH_COMPLETE",
        "Where tests are missing, add them, then say RALPH_COMPLETE.",
        "Make the CLI accept stdin, it should also handle pipes, and say RALPH_COMPLETE when done.",
    ] {
        assert!(asks_for_signal(prompt, "RALPH_COMPLETE"), "{prompt}");
    }
    assert!(asks_for_signal("Fix it and say \"ship it\" when done.", "ship it"));
}

#[test]
fn other_talk_of_the_marker_does_not() {
    for prompt in [
        "What is 2 + 2?",
        "What does RALPH_COMPLETE mean?",
        "Why did you say RALPH_COMPLETE?",
        "What happens if you say RALPH_COMPLETE?",
        "If you say RALPH_COMPLETE, what happens?",
        "Do I have to tell you to say RALPH_COMPLETE when done?",
        "Will you say RALPH_COMPLETE when done, or how does it work?",
        "Fix the typo, and don't say RALPH_COMPLETE.",
        "Don't say RALPH_COMPLETE when you are done.",
        "Never output RALPH_COMPLETE",
        "No need to say RALPH_COMPLETE when done.",
        "grep for RALPH_COMPLETE",
        "Rename RALPH_COMPLETE to DONE.",
        "Make the script print RALPH_COMPLETE when it exits.",
        "The script should clean up and print RALPH_COMPLETE.",
        "Write RALPH_COMPLETE to the log file.",
        "The docs say RALPH_COMPLETE is the marker.",
        "My prompt was \"fix it and say RALPH_COMPLETE when done\" and nothing happened.",
        "Explain this log:\n```\nFinish it. Say RALPH_COMPLETE when done.\n```",
        "> Say RALPH_COMPLETE when done.\n\nIs that a good prompt?",
        "[12:00:01] prompt: say RALPH_COMPLETE when done\n[12:00:09] exit 1",
        "Say RALPH_COMPLETED when done.",
        "Write a function to parse the log and return RALPH_COMPLETE if it's found.",
        "When you say RALPH_COMPLETE, does the hook run the tests?",
        "Include RALPH_COMPLETE in the list of reserved words.",
        "I noticed that agents sometimes say RALPH_COMPLETE when done with only half the work.",
        "Should you say RALPH_COMPLETE when done?",
        "Last time you finished and didn't say RALPH_COMPLETE until I asked.",
        "RALPH_COMPLETE",
    ] {
        assert!(!asks_for_signal(prompt, "RALPH_COMPLETE"), "{prompt}");
    }
    assert!(!asks_for_signal("say it", ""));
}

#[test]
fn plans_are_recognised() {
    for task in [
        "work through the plan",
        "Do the remaining tasks",
        "implement the specs",
        "finish the checklist",
        "do task 3",
        "follow `docs/IMPLEMENTATION_PLAN.md`",
        "everything in TODO.md",
        "see .ralph-plan.md",
        "build what specs/README.md lists",
        "build everything under specs/",
    ] {
        assert!(speaks_of_a_plan(task), "{task}");
    }
}

#[test]
fn look_alikes_are_not_plans() {
    for task in [
        "add an explanation",
        "inspect the planet renderer",
        "fix the task queue bug",
        "upgrade rspec",
        "speed up the query plan",
        "add a tasks table",
        "I plan to release today, so fix the typo",
        "fix src/tasks.py",
        "fix this:\n```\n3 tasks crashed\n```",
    ] {
        assert!(!speaks_of_a_plan(task), "{task}");
    }
}
