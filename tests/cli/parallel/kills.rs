//! SIGKILL at seeded random moments of a build with four jobs.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::Value;

use super::{DONE, MAKE_IT, PLAN, independent};
use crate::support::{Project, finish, is_alive, until};

const NAMES: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];
/// A build is left to end after so many kills.
const KILLS_A_BUILD: u32 = 10;

#[test]
fn a_build_with_jobs_is_killed() {
    kill_builds(5);
}

#[test]
#[ignore = "takes minutes"]
fn a_build_with_jobs_is_killed_200_times() {
    kill_builds(200);
}

fn kill_builds(wanted: u32) {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let (timed, began) = (planned(), Instant::now());
    timed.ralph(&["build", "--jobs", "4"]).success();
    let span = began.elapsed() / 2;
    let (mut kills, mut builds) = (0, 0);
    while kills < wanted {
        let project = planned();
        let last_kill = wanted.min(kills + KILLS_A_BUILD);
        let mut head = project.output_of("git rev-parse HEAD");
        while status_of(&project) != "complete" {
            let share = f64::from(random.next_u32()) / f64::from(u32::MAX);
            let moment = if kills < last_kill { span.mul_f64(share) } else { Duration::MAX };
            kills += u32::from(strike(&project, moment, kills % 2 == 1));
            project.sh(&format!("git merge-base --is-ancestor {} HEAD", head.trim()));
            head = project.output_of("git rev-parse HEAD");
            assert_eq!(project.output_of("cat mine.txt"), "mine\n");
            for ticked in project.read(PLAN).lines().filter_map(|line| line.strip_prefix("- [x] [P] make ")) {
                assert_eq!(project.read(&format!("{ticked}.txt")), format!("{ticked}\n"));
            }
        }
        assert_each_landed_once(&project);
        builds += 1;
    }
    println!("{kills} kills in {builds} builds");
}

fn status_of(project: &Project) -> Value {
    serde_json::from_str::<Value>(&project.output_of("ralph status --json")).unwrap()["status"].take()
}

fn planned() -> Project {
    let project = Project::passing();
    project.commit(PLAN, independent(&NAMES));
    project.agent(&[&format!("{MAKE_IT}; {DONE}")], "build.max_iterations = 0");
    project.write("mine.txt", "mine\n");
    project
}

/// Returns whether the kill found the build at work. The pause picks a moment; nothing asserted depends on its length.
fn strike(project: &Project, moment: Duration, with_its_jobs: bool) -> bool {
    let has_begun = status_of(project) != "none";
    let mut build = project.start_ralph(&["build", if has_begun { "--resume" } else { "--jobs=4" }]);
    let began = Instant::now();
    while began.elapsed() < moment && build.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    let children = if build.try_wait().unwrap().is_none() { children_of(build.id()) } else { Vec::new() };
    let jobs = Vec::from_iter(children.iter().filter(|pid| is_a_job(pid)).map(String::as_str));
    if with_its_jobs && !jobs.is_empty() {
        project.sh(&format!("kill -KILL {} {} || true", build.id(), jobs.join(" ")));
    }
    build.kill().unwrap();
    if build.wait().unwrap().signal().is_none() {
        finish(build).success();
        return false;
    }
    until("the jobs to end", || !children.iter().any(|pid| is_alive(pid)));
    true
}

fn children_of(pid: u32) -> Vec<String> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    let lists: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    lists.split_whitespace().map(str::to_owned).collect()
}

fn is_a_job(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/cmdline")).is_ok_and(|line| line.contains("--as-job"))
}

fn assert_each_landed_once(project: &Project) {
    assert_eq!(project.read(PLAN), independent(&NAMES).replace("[ ]", "[x]"));
    let log = project.output_of("git log --format=%s");
    let merges = Vec::from_iter(log.lines().filter(|line| line.starts_with("Merge ralph/")));
    assert_eq!(BTreeSet::from_iter(&merges).len(), merges.len(), "{log}");
    assert_eq!(log.matches("Mark as done").count(), NAMES.len(), "{log}");
    assert_eq!(log.lines().filter(|line| *line == "work").count(), NAMES.len() + 4, "{log}");
    project.sh("git status --porcelain; git worktree list | sed 1d").stdout("?? mine.txt\n");
}
