//! The state file, its copy and the progress log.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use super::{STATE, with};
use crate::support::{Answer, CLAIM, Project, assert_text, finish};

#[test]
fn the_public_keys_are_in_the_state_file_and_in_status() {
    let project = Project::repository();
    project.commit("IMPLEMENTATION_PLAN.md", "- [x] a\n- [ ] b\n");
    project.stop("Working.");
    let head = project.output_of("git rev-parse HEAD");
    let expected = json!({"version": 1, "status": "running", "session_id": "a", "iteration": 1,
        "no_progress_count": 1, "last_commit_hash": head.trim(), "cumulative_cost": 0.5, "cost_source": "estimated",
        "last_error_hash": null, "error_repeat_count": 0, "completed_tasks": 1, "total_tasks": 2});
    for shown in [project.state(), project.status_json()] {
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(shown.get(key), Some(value), "{key}");
        }
    }
}

#[test]
fn the_progress_log_has_a_line_an_iteration_and_outlasts_the_run() {
    let project = Project::failing();
    project.work("Working.");
    project.work(CLAIM);
    project.stop("BLOCKER: no key.");
    project.request("another job");
    let (log, head) =
        (project.read(".ralph-v2-progress.log"), project.output_of("git rev-parse --short HEAD"));
    let [first, second, third] = log.lines().collect::<Vec<_>>()[..] else { panic!("{log}") };
    assert!(chrono::DateTime::parse_from_rfc3339(first.split(' ').next().unwrap()).is_ok());
    assert_text(
        second,
        contains("iteration 2/15")
            .and(contains("tasks 0/0"))
            .and(contains("$1.00"))
            .and(contains(head.trim()))
            .and(contains("claim rejected (tests)")),
    );
    assert_text(third, contains("blocked").and(contains("no key")));
}

#[test]
fn no_damage_to_one_of_the_two_files_resets_a_limit() {
    let project = with(Project::repository(), &[("RALPH_MAX_ITERATIONS", "7")]);
    project.work("Working.");
    let mut edited = project.state();
    (edited["status"], edited["iteration"]) = (json!("complete"), json!(0));
    project.write("../edited", edited.to_string());
    for damage in ["git clean -fdxq".into(), format!("echo '{{' > {STATE}"), format!("cp ../edited {STATE}")]
    {
        project.sh(&damage);
        assert_eq!(project.status_json()["status"], "running");
        assert_text(project.work("Working.").message(), contains("restored").and(contains("ralph cancel")));
    }
    for damage in ["rm -r .git/ralph", ": > .git/ralph/state.json"] {
        project.sh(damage);
        assert!(project.work("Working.").blocks());
    }
    project.work("Working.");
    project.assert_at("max_iterations", 7);
    project.sh("git clean -fdxq");
    assert!(project.work("Working.").is_silent());
}

#[test]
fn the_shell_scripts_state_is_no_run_and_a_newer_one_is_left_untouched() {
    let project = Project::repository();
    let newer = r#"{"version": 2, "status": "running"}"#;
    project.write(STATE, newer);
    assert_text(project.stop("Working.").farewell(), contains("newer ralph"));
    project.ralph(&["status"]).code(2);
    project.ralph(&["cancel"]).code(2);
    assert_eq!(project.read(STATE), newer);
    project.write(STATE, r#"{"session_id": "b", "status": "running", "iteration": 14}"#);
    project.stop("Working.");
    project.assert_at("running", 1);
}

#[test]
fn a_state_file_from_another_checkout_is_no_run() {
    let (theirs, ours) =
        (with(Project::repository(), &[("RALPH_TEST_COMMAND", "touch ran")]), Project::repository());
    theirs.request("work");
    ours.write(STATE, theirs.read(STATE));
    assert!(ours.event("Stop", json!({"last_assistant_message": CLAIM})).is_silent());
    assert!(!ours.exists("ran"));
}

#[test]
fn ralphs_files_never_show_in_git_status_wherever_they_are() {
    let files = [("RALPH_STATE_FILE", "my state/[run].json"), ("RALPH_PROGRESS_FILE", "#progress")];
    let project = with(Project::repository(), &files);
    project.work("Working.");
    project.sh("git status --porcelain").stdout("");
    project.claim();
    assert_eq!(serde_json::from_str::<Value>(&project.read(files[0].1)).unwrap()["status"], "complete");
    assert!(project.exists(files[1].1) && !project.exists(STATE));
}

#[test]
fn a_run_survives_git_init_and_a_clean_after_it() {
    let project = Project::folder();
    project.request("start a project");
    project.stop("Thinking.");
    project.sh("git init -q");
    project.stop("Working.");
    project.sh("git status --porcelain").stdout("");
    project.sh("git clean -fdxq");
    project.work(CLAIM);
    project.assert_at("complete", 3);
}

#[test]
fn parallel_stops_lose_no_update() {
    let project = with(Project::repository(), &[("RALPH_NO_PROGRESS_LIMIT", "0")]);
    let hooks: Vec<_> =
        (0..12).map(|_| project.start_hook(&[], json!({"last_assistant_message": "Hm."}))).collect();
    assert!(hooks.into_iter().map(finish).map(Answer::of).all(|answer| answer.blocks()));
    project.assert_at("running", 12);
    assert_eq!(project.state()["cumulative_cost"], 6.0);
    assert_eq!(project.read(".ralph-v2-progress.log").lines().count(), 12);
}

/// A stand-in for git that notes each call during which another process cannot change the run.
#[cfg(unix)]
#[test]
fn git_never_runs_under_the_lock() {
    let mut project = Project::passing();
    let real = project.output_of("command -v git");
    let path = project.output_of("echo $PATH");
    let (real, path) = (real.trim(), path.trim());
    let script = format!(
        "#!/bin/sh\necho \"$2\" >> ../calls\nPATH='{path}' ralph note word 2>&1 | grep 'does not let go' >> ../locked\nexec {real} \"$@\"\n"
    );
    project.write("../bin/git", script);
    project.sh("chmod +x ../bin/git");
    project.request("work");
    project.set("PATH", &format!("{}/bin:{path}", project.folder.display()));
    project.ralph(&["cancel"]).success();
    assert_text(&project.read("../calls"), contains("status"));
    assert_eq!((project.read("../locked"), project.status()), (String::new(), "cancelled".into()));
}

#[test]
fn the_state_never_replaces_a_file_of_the_users() {
    let project = with(Project::passing(), &[("RALPH_STATE_FILE", "state.json")]);
    project.write("state.json", "{\"mine\": 1}");
    assert_text(project.prompt("/ralph work").halt(), contains("state.json is not ralph's"));
    assert_eq!(project.output_of("cat state.json; git status --porcelain"), "{\"mine\": 1}?? state.json\n");
}

#[test]
fn first_stops_side_by_side_start_one_run() {
    let project = with(Project::passing(), &[("RALPH_MAX_ITERATIONS", "1")]);
    let stops: Vec<_> = (0..16)
        .map(|turn| project.start_hook(&[], json!({"last_assistant_message": format!("turn {turn}")})))
        .collect();
    stops.into_iter().for_each(|stop| drop(crate::support::finish(stop).success()));
    assert_eq!(project.output_of("ralph history").lines().count(), 2);
}

#[test]
fn the_time_limit_survives_a_clock_that_was_set_back() {
    let project = with(Project::passing(), &[("RALPH_MAX_TIME", "1s")]);
    project.request("work");
    // This is what the run would hold, had the wall clock gone back years and the machine's run on.
    let mut state = project.state();
    state["updated_at"] = "2100-01-01T00:00:00Z".into();
    state["updated_steady"] = json!({"secs": 0, "nanos": 0});
    project.write(".git/ralph/state.json", state.to_string());
    for command in ["status", "history"] {
        project.ralph(&[command, "--json"]).stdout(contains(r#""elapsed_seconds": 0,"#).not());
    }
    project.stop("Working.");
    project.assert_at("time_exceeded", 1);
}

#[test]
fn a_pid_from_another_namespace_says_nothing_of_the_owner() {
    let project = Project::passing();
    project.request("work");
    let mut state = project.state();
    state["owner"] = json!({"pid": 4_000_000, "process_started": 1, "pid_namespace": "pid:[1]"});
    project.write(".git/ralph/state.json", state.to_string());
    assert_eq!(project.status_json()["status"], "running");
}
