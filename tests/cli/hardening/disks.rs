//! A disk that is full, and a tree that is read-only.

use assert_cmd::assert::Assert;
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::looping::SAY_DONE;
use crate::support::{CLAIM, Project, stdout_of};

const SETTINGS: &str = "{\"env\": {\"MINE\": \"1\"}}\n";
const USERS_FILES: [(&str, &str); 2] = [("notes.txt", "not committed\n"), ("answer.txt", "43\n")];

/// A script that runs its arguments in trouble, and how the system names that trouble.
struct Trouble {
    script: String,
    causes: &'static [&'static str],
}

/// No file can grow past this many blocks of 512 bytes.
fn size_limit(blocks: u32) -> Trouble {
    Trouble { script: format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""), causes: &["File too large"] }
}

/// Root would write regardless, so it gives that power up.
fn no_permission(chmod: &str) -> Trouble {
    let script = format!(
        "[ $(id -u) = 0 ] && set -- setpriv --bounding-set=-dac_override --inh-caps=-dac_override \"$@\"
         chmod {chmod}; \"$@\"; code=$?; chmod -R u+w .; exit $code"
    );
    Trouble { script, causes: &["Permission denied", "is read-only", "insufficient permission"] }
}

/// The project moves to a tmpfs that only this command sees, which is then remounted with `options`.
fn mounted(options: &str, causes: &'static [&'static str]) -> Trouble {
    let script = format!(
        "mkdir ../disk; unshare --map-root-user --mount sh -ec '
           mount -t tmpfs ralph ../disk; cp -a . ../disk; mount --bind ../disk \"$PWD\"; cd \"$PWD\"
           used=$(df -k --output=used . | tail -1); mount -o remount,{options} ../disk
           code=0; \"$@\" || code=$?; cp -a . ../after; exit $code' sh \"$@\"
         code=$?; cd ..; rm -rf disk 'my project'; mv after 'my project'; exit $code"
    );
    Trouble { script, causes }
}

#[test]
fn no_file_can_grow() {
    [0, 1, 12].map(size_limit).iter().for_each(try_each_command);
}

#[test]
fn the_tree_is_read_only() {
    ["-R a-w .", "a-w .", "-R a-w .git"].map(no_permission).iter().for_each(try_each_command);
}

#[test]
#[ignore = "needs Linux with user namespaces"]
fn a_real_disk_is_full_or_read_only() {
    try_each_command(&mounted("ro", &["Read-only file system"]));
    for free in (0..=80).step_by(4) {
        try_each_command(&mounted(
            &format!("size=$((used + {free}))k"),
            &["No space left", "Out of diskspace", "couldn't write"],
        ));
    }
}

#[test]
fn a_line_that_was_cut_short_takes_no_other_with_it() {
    let project = with_users_files();
    project.stop("Working.");
    project.sh(
        "for log in .git/ralph/runs/*/journal.jsonl .ralph-v2-progress.log; do printf '{\"ti' >> $log; done",
    );
    project.stop("Working.");
    let report: Value = serde_json::from_str(&project.output_of("ralph report --json")).unwrap();
    assert_eq!(report["iterations"].as_array().unwrap().len(), 2);
    assert_eq!(project.read(".ralph-v2-progress.log").lines().nth(1), Some("{\"ti"));
}

fn try_each_command(trouble: &Trouble) {
    the_hook(trouble);
    the_loop(trouble);
    init(trouble);
}

fn the_hook(trouble: &Trouble) {
    let project = with_users_files();
    let claim = json!({"session_id": "a", "last_assistant_message": CLAIM}).to_string();
    // At a run's start, and in its middle.
    for _ in 0..2 {
        let before = shown(&project)["iteration"].as_u64();
        let ended = trouble.run(&project, "hook", &claim).success();
        let answer: Value = serde_json::from_str(&stdout_of(&ended)).unwrap();
        if answer["decision"] != "block" {
            ended.stdout(contains("not supervising").and(trouble.is_named()));
        }
        trouble.run(&project, "status", "").success();
        assert!(shown(&project)["iteration"].as_u64() >= before);
        assert_sound(&project);

        let answer = project.stop(CLAIM);
        assert!(answer.blocks() && !answer.0.to_string().contains("restored"), "{answer:?}");
    }
}

fn the_loop(trouble: &Trouble) {
    let project = with_users_files();
    project.configure_agent(SAY_DONE, "");
    for job in ["--prompt=Go. --max=1", "--resume --max=2"] {
        let ended = trouble.run(&project, &format!("run {job}"), "");
        if ended.get_output().status.code() != Some(1) {
            ended.code(2).stderr(trouble.is_named());
        }
        trouble.run(&project, "status", "").success();
        assert_sound(&project);
        project.ralph(&["run", "--prompt=Go.", "--max=1"]).code(1);
    }
}

fn init(trouble: &Trouble) {
    let project = with_users_files();
    let ended = trouble.run(&project, "init", "");
    if !ended.get_output().status.success() {
        ended.stderr(trouble.is_named());
        assert_eq!(project.read(".claude/settings.json"), SETTINGS);
    }
    project.sh("ralph init && ralph init --remove");
    assert_eq!(project.read(".claude/settings.json"), SETTINGS);
    assert_sound(&project);
}

impl Trouble {
    fn run(&self, project: &Project, arguments: &str, stdin: &str) -> Assert {
        let mut shell = project.command("/bin/sh");
        shell.args(["-c", &self.script, "sh", "ralph"]).args(arguments.split(' ')).write_stdin(stdin).assert()
    }

    fn is_named(&self) -> impl Predicate<str> {
        predicate::str::is_match(self.causes.join("|")).unwrap()
    }
}

/// Its tests fail, so any `complete` is false.
fn with_users_files() -> Project {
    let mut project = Project::failing();
    project.set("RALPH_NO_PROGRESS_LIMIT", "0").set("RALPH_ERROR_REPEAT_LIMIT", "0");
    project.commit(".claude/settings.json", SETTINGS);
    USERS_FILES.iter().for_each(|(name, content)| project.write(name, content));
    project
}

fn shown(project: &Project) -> Value {
    serde_json::from_str(&project.output_of("ralph status --json")).unwrap()
}

#[track_caller]
fn assert_sound(project: &Project) {
    assert_ne!(shown(project)["status"], "complete");
    assert!(!project.exists(".ralph-v2-state.json") || project.status() != "complete");
    USERS_FILES.iter().for_each(|(name, content)| assert_eq!(project.read(name), *content));
    project.sh("git status --porcelain").stdout(" M answer.txt\n?? notes.txt\n");
}
