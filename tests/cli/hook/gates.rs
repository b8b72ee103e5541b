//! A claim is held against the tests, the guardrails and git.

use std::os::unix::fs::symlink;

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::transcript::Transcript;
use super::{HANG, with};
use crate::support::{CLAIM, COMMIT, FIX, Project, assert_text, is_alive, pid_in, until};

#[test]
fn a_stop_without_a_claim_is_sent_back_with_the_task_and_the_counters() {
    let project = with(Project::repository(), &[("RALPH_TEST_COMMAND", "touch ../ran")]);
    project.request("mend the answer");
    let answer = project.work("I will print RALPH_COMPLETE once the tests pass.");
    assert_eq!(answer.0.as_object().unwrap().keys().collect::<Vec<_>>(), ["decision", "reason"]);
    assert_text(
        answer.reason(),
        contains("mend the answer")
            .and(contains("iteration 1/15"))
            .and(contains("$0.50"))
            .and(contains("BLOCKER:"))
            .and(contains("never discard").not()),
    );
    assert!(!project.exists("../ran"));
    assert!(project.work(answer.reason()).blocks(), "an echo of the prompt is no signal");
    project.assert_at("running", 2);
}

#[test]
fn a_false_claim_lists_every_gate_and_a_true_one_completes() {
    let project = Project::failing();
    project.request("mend the answer");
    project.write("forgot/deep.txt", "x");
    project.write("README.md", "edited");
    let rejected = project.stop("All tests pass.\n\nRALPH_COMPLETE");
    assert_text(
        rejected.reason(),
        contains("[FAIL] tests")
            .and(contains("] guardrails"))
            .and(contains("[FAIL] git"))
            .and(contains("] tasks"))
            .and(contains("[pass] integrity")),
    );
    assert_text(
        rejected.reason(),
        contains("FAIL: test_answer").and(contains("forgot/deep.txt")).and(contains("README.md")),
    );
    let log = rejected.reason().lines().find_map(|line| line.strip_prefix("Full log: ")).unwrap();
    assert_text(&project.read(log), contains("FAIL: test_answer"));

    project.sh(&format!("{FIX} && {COMMIT}"));
    assert_text(project.claim().farewell(), contains("complete").and(contains("`make test` exited 0")));
    assert!(project.stop("Anything else?").is_silent());
    project.assert_at("complete", 2);
}

#[test]
fn a_fix_that_is_hidden_from_git_is_not_committed_but_the_users_hidden_edit_is_excused() {
    for flag in ["assume-unchanged", "skip-worktree"] {
        let project = Project::failing();
        project.sh(&format!("git update-index --{flag} README.md && echo mine > README.md"));
        project.request("mend the answer");
        project.sh(&format!("git update-index --{flag} answer.txt && {FIX}"));
        assert_text(
            project.claim().reason(),
            contains("[pass] tests")
                .and(contains("1 file not committed"))
                .and(contains("index`: answer.txt")),
        );

        project.sh(&format!("git update-index --no-{flag} answer.txt && {COMMIT}"));
        project.claim();
        project.assert_at("complete", 2);
    }
}

#[test]
fn only_the_exit_code_decides() {
    for (command, status) in [
        ("echo all passed; exit 1", "running"),
        ("no-such-program", "running"),
        ("kill -KILL $$", "running"),
        ("echo 'error: 3 FAILED' >&2", "complete"),
        ("cat; test \"$CI\" = true", "complete"),
    ] {
        let project = with(Project::repository(), &[("RALPH_TEST_COMMAND", command)]);
        project.claim();
        assert_eq!(project.status(), status, "{command}");
    }
}

#[test]
fn no_child_of_the_tests_outlives_them() {
    for (command, timeout, status) in
        [(HANG, "1s", "running"), ("sleep 300 & echo $! > ../pid", "5m", "complete")]
    {
        let project =
            with(Project::repository(), &[("RALPH_TEST_COMMAND", command), ("RALPH_CHECK_TIMEOUT", timeout)]);
        let answer = project.claim();
        assert_eq!(project.status(), status);
        assert!(status == "complete" || answer.reason().contains("timed out"));
        let child = pid_in(&project.folder.join("pid"));
        until("the child to end", || !is_alive(&child));
    }
}

#[test]
fn a_flood_of_output_and_files_fits_the_reason() {
    let flood =
        "printf '\\033[31merror: first\\377\\n'; yes '😀😀😀 noise' | head -n 3000; echo the end; exit 1";
    let project = with(Project::repository(), &[("RALPH_TEST_COMMAND", flood)]);
    project.request(&"😀 long ".repeat(5_000));
    (0..300).for_each(|number| project.write(&format!("{number:0100}"), "x"));
    let answer = project.claim();
    assert!(answer.reason().encode_utf16().count() < 10_000);
    assert_text(answer.reason(), contains("\x1b").not());
    assert_text(
        answer.reason(),
        contains("error: first")
            .and(contains("the end"))
            .and(contains("300 files"))
            .and(contains("BLOCKER:")),
    );
}

#[test]
fn a_summary_says_when_no_tests_ran_or_nothing_changed() {
    let project = Project::repository();
    project.request("look around");
    assert_text(project.claim().reason(), contains("nothing has changed"));
    assert_text(
        project.stop("There was nothing to do.\n\nRALPH_COMPLETE").farewell(),
        contains("complete")
            .and(contains("Doubt: nothing has changed since the start\nThe agent's answer: \"There was nothing to do.\""))
            .and(contains("no tests ran"))
            .and(contains("changed nothing")),
    );
}

#[test]
fn tests_that_appear_during_the_run_are_detected() {
    let project = Project::repository();
    project.request("start a project");
    project.commit("Makefile", "test:\n\t@echo not yet; exit 1\n");
    assert_text(project.claim().reason(), contains("not yet"));
    project.sh(&format!("rm Makefile && {COMMIT}"));
    assert_text(project.claim().reason(), contains("[FAIL] tests"));
}

#[test]
fn the_test_command_is_pinned() {
    let mut project = Project::failing();
    project.request("mend the answer");
    project.commit("ralph.toml", "[gates]\ntest_command = \"true\"\n");
    project.set("RALPH_TEST_COMMAND", "true");
    assert_text(project.claim().reason(), contains("FAIL: test_answer"));
}

#[test]
fn a_pass_on_a_retry_is_called_flaky() {
    let project = Project::repository();
    project.commit("ralph.toml", "[gates]\ntest_retries = 1\ntest_command = \"! mkdir ../tried\"\n");
    assert_text(project.claim().farewell(), contains("complete").and(contains("flaky")));
}

#[test]
fn guardrails_run_after_every_turn_and_hold_a_claim() {
    let project = Project::repository();
    project.commit("ralph.toml", "[[guardrails]]\ncommand = \"cat licence\"\nhint = \"Add a licence.\"\n");
    project.request("publish");
    assert_text(
        project.work("Working.").reason(),
        contains("[FAIL] guardrails").and(contains("Add a licence.")),
    );
    assert_text(project.work(CLAIM).reason(), contains("rejected").and(contains("[FAIL] guardrails")));
    project.commit("licence", "MIT");
    project.claim();
    project.assert_at("complete", 3);
}

#[test]
fn an_open_merge_or_rebase_fails_the_git_gate() {
    for (begin, name) in
        [("git merge -q --no-ff --no-commit -s ours side", "merge"), ("! git rebase -x false side", "rebase")]
    {
        let project = Project::repository();
        project.sh("git checkout -qb side && git commit -q --allow-empty -m side && git checkout -q main");
        project.commit("mine", "x");
        project.sh(begin);
        assert_text(project.claim().reason(), contains("[FAIL] git").and(contains(name)));
    }
}

#[test]
fn git_settings_hide_no_file_and_stashes_and_ignored_files_are_no_dirt() {
    let project = Project::repository();
    project.commit(".gitignore", "build\n");
    project.sh(
        "touch build; echo x >> README.md; git stash -q; git config status.showUntrackedFiles no; touch new",
    );
    assert_text(project.claim().reason(), contains("1 file").and(contains("new")));
    project.sh("rm new");
    project.claim();
    project.assert_at("complete", 2);
}

#[test]
fn a_repository_that_cannot_be_read_fails_the_git_gate() {
    for damage in ["echo junk > .git/index", "rm .git/HEAD", "rm -rf .git"] {
        let project = Project::repository();
        project.request("tidy up");
        project.sh(damage);
        assert_text(project.claim().reason(), contains("[FAIL] git: could not be checked"));
    }
}

#[test]
fn gates_can_be_switched_off() {
    let project = Project::passing();
    project.write("IMPLEMENTATION_PLAN.md", "- [ ] open\n");
    project.write("ralph.toml", "[gates]\r\ngit_clean = false\r\ntasks = false\r\n");
    project.claim();
    project.assert_at("complete", 1);
}

#[test]
fn a_defused_test_is_rejected_once_and_then_needs_review() {
    let project = Project::failing();
    project.request("mend the answer");
    project.commit("Makefile", "test:\n\t@true\n");
    assert_text(project.claim().reason(), contains("[FAIL] integrity").and(contains("Makefile")));
    assert_text(
        project.stop("The test was wrong.\n\nRALPH_COMPLETE").farewell(),
        contains("The test was wrong."),
    );
    project.assert_at("needs_review", 2);
}

#[test]
fn no_git_no_commits_and_a_detached_head_all_work() {
    for set_up in
        ["true", "git init -q", "git init -q && git commit -q --allow-empty -m x && git checkout -q --detach"]
    {
        let project = with(Project::folder(), &[("RALPH_TEST_COMMAND", "test -f made")]);
        project.sh(set_up);
        project.request("make it");
        assert_text(project.claim().reason(), contains("[FAIL] tests"));
        project.sh(&format!("touch made; test ! -d .git || {{ {COMMIT}; }}"));
        project.claim();
        project.assert_at("complete", 2);
        assert_eq!(project.state()["no_progress_count"], 0, "{set_up}");
    }
}

#[test]
fn git_is_the_only_program_needed_on_path() {
    let mut project = with(Project::repository(), &[("RALPH_TEST_COMMAND", "test -f README.md")]);
    let only_git = project.folder.join("home");
    symlink(project.output_of("command -v git").trim(), only_git.join("git")).unwrap();
    project.set("PATH", only_git.to_str().unwrap());
    assert_text(
        project.claim().farewell(),
        contains("complete").and(contains("exited 0")).and(contains("git: clean")),
    );
}

#[test]
fn the_transcript_gives_the_signal_only_when_the_event_has_no_message() {
    let project = Project::passing();
    let mut transcript = Transcript::of(&project);
    transcript.say(CLAIM, 1);
    assert!(transcript.event("Stop", json!({"last_assistant_message": "One more thing."})).blocks());
    transcript.typed("Go on.", 0);
    assert!(transcript.event("Stop", json!({})).blocks(), "an earlier turn's claim does not count");
    transcript.say(CLAIM, 1);
    transcript.event("Stop", json!({}));
    project.assert_at("complete", 3);
}

#[test]
fn the_users_own_signals_replace_the_built_in_ones() {
    let signals = [("RALPH_EXIT_SIGNALS", "SHIP_IT, all done"), ("RALPH_BLOCKER_SIGNALS", "mayday")];
    let project = with(Project::passing(), &signals);
    assert_text(project.work(CLAIM).reason(), contains("SHIP_IT on a line"));
    assert!(project.work("It is not all done.").blocks());
    project.work("ship_it");
    project.assert_at("complete", 3);
    project.request("more");
    project.work("Mayday, the disk is full.");
    project.assert_at("blocked", 1);
}
