//! A throwaway project with its own home and an otherwise empty environment.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{self, Child, Stdio};
use std::time::{Duration, Instant};

use assert_cmd::assert::{Assert, OutputAssertExt};
use assert_cmd::{Command, cargo_bin};
use predicates::Predicate;
use predicates_tree::CaseTreeExt;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const CLAIM: &str = "Finished.\n\nRALPH_COMPLETE";
pub const COMMIT: &str = "git add -A && git commit -qm work";
/// Makes `make test` pass in `Project::failing`.
pub const FIX: &str = "echo 42 > answer.txt";

pub struct Project {
    /// Holds the project and the home. Tests may put other things here, outside the project.
    pub folder: PathBuf,
    pub root: PathBuf,
    env: BTreeMap<String, String>,
    _guard: TempDir,
}

impl Project {
    /// An empty folder outside git.
    pub fn folder() -> Project {
        let guard = TempDir::new().unwrap();
        let folder = dunce::canonicalize(guard.path()).unwrap();
        let (root, home) = (folder.join("my project"), folder.join("home"));
        fs::create_dir(&root).unwrap();
        fs::create_dir(&home).unwrap();
        let identity = "[user]\nname = t\nemail = t@example.com\n[init]\ndefaultBranch = main\n";
        fs::write(home.join(".gitconfig"), identity).unwrap();
        let built = cargo_bin!("ralph").parent().unwrap().display();
        let env = [
            ("HOME", home.display().to_string()),
            ("PATH", format!("{built}:{}", std::env::var("PATH").unwrap())),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("LANG", "C.UTF-8".into()),
        ];
        Project { folder, root, env: env.map(|(name, value)| (name.to_owned(), value)).into(), _guard: guard }
    }

    /// A repository with one commit and no tests.
    pub fn repository() -> Project {
        let project = Project::folder();
        project.sh("git init -q");
        project.commit("README.md", "# Answers\n");
        project
    }

    /// A repository whose `make test` fails until `FIX` has run.
    pub fn failing() -> Project {
        let project = Project::repository();
        project.write("answer.txt", "41\n");
        project.commit(
            "Makefile",
            "test:\n\t@grep -qx 42 answer.txt || { echo 'FAIL: test_answer'; exit 1; }\n",
        );
        project
    }

    pub fn passing() -> Project {
        let project = Project::failing();
        project.sh(&format!("{FIX} && {COMMIT}"));
        project
    }

    /// For a test of something else, whose agent claims completion or ticks items and does no work.
    pub fn without_proof(mut self) -> Project {
        self.set("RALPH_PROOF", "off");
        self
    }

    /// Sets a variable for every later command.
    pub fn set(&mut self, name: &str, value: &str) -> &mut Project {
        self.env.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub fn exists(&self, name: &str) -> bool {
        self.root.join(name).exists()
    }

    /// Writes a file and commits everything.
    pub fn commit(&self, name: &str, content: impl AsRef<[u8]>) {
        self.write(name, content);
        self.sh(COMMIT);
    }

    /// A program to run to its end in the project.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        Command::from_std(self.background_command(program))
    }

    /// A program for a test that acts while it runs, which `assert_cmd` does not allow.
    pub fn background_command(&self, program: impl AsRef<OsStr>) -> process::Command {
        let mut command = process::Command::new(program);
        command.current_dir(&self.root).env_clear().envs(&self.env);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs a shell line that must succeed.
    #[track_caller]
    pub fn sh(&self, line: &str) -> Assert {
        self.command("/bin/sh").args(["-c", line]).assert().success()
    }

    /// The stdout of a shell line that must succeed.
    #[track_caller]
    pub fn output_of(&self, line: &str) -> String {
        stdout_of(&self.sh(line))
    }

    pub fn ralph(&self, args: &[&str]) -> Assert {
        self.command(cargo_bin!("ralph")).args(args).assert()
    }

    pub fn start_ralph(&self, args: &[&str]) -> Child {
        start(self.background_command(cargo_bin!("ralph")).args(args), "")
    }

    /// What the client sends the hook for session "a". `fields` add to the event or replace its keys.
    pub fn hook_input(&self, fields: Value) -> String {
        let mut event = json!({"hook_event_name": "Stop", "session_id": "a", "cwd": self.root});
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        event.to_string()
    }

    pub fn start_hook(&self, flags: &[&str], fields: Value) -> Child {
        start(self.background_command(cargo_bin!("ralph")).arg("hook").args(flags), &self.hook_input(fields))
    }

    pub fn hook(&self, flags: &[&str], fields: Value) -> Answer {
        let input = self.hook_input(fields);
        Answer::of(self.command(cargo_bin!("ralph")).arg("hook").args(flags).write_stdin(input).assert())
    }

    pub fn stop(&self, message: &str) -> Answer {
        self.hook(&[], json!({"last_assistant_message": message}))
    }

    pub fn prompt(&self, prompt: &str) -> Answer {
        self.hook(&["--on-request"], json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}))
    }

    pub fn state(&self) -> Value {
        serde_json::from_str(&self.read(".ralph-v2-state.json")).unwrap()
    }

    pub fn status(&self) -> String {
        self.state()["status"].as_str().unwrap().to_owned()
    }
}

/// What the hook printed: one JSON object, or null for nothing.
#[derive(Debug)]
pub struct Answer(pub Value);

impl Answer {
    /// The hook must exit 0 whatever it answers, since a client gives other codes a meaning of its own.
    #[track_caller]
    pub fn of(hook: Assert) -> Answer {
        let stdout = stdout_of(&hook.success());
        // For Copilot, a line of progress comes before the answer.
        let answer =
            String::from_iter(stdout.lines().filter(|line| !line.starts_with(r#"{"type":"progress""#)));
        Answer(if answer.is_empty() { Value::Null } else { serde_json::from_str(&answer).unwrap() })
    }

    pub fn blocks(&self) -> bool {
        self.0["decision"] == "block"
    }

    pub fn is_silent(&self) -> bool {
        self.0.is_null()
    }

    #[track_caller]
    pub fn text(&self, pointer: &str) -> &str {
        self.0
            .pointer(pointer)
            .and_then(Value::as_str)
            .unwrap_or_else(|| panic!("no {pointer} in {}", self.0))
    }

    #[track_caller]
    pub fn reason(&self) -> &str {
        self.text("/reason")
    }

    #[track_caller]
    pub fn message(&self) -> &str {
        self.text("/systemMessage")
    }
}

/// Starts a program in the background, and gives it all of its input.
pub fn start(command: &mut process::Command, stdin: &str) -> Child {
    let mut child = command.spawn().unwrap();
    // A program may exit without reading its input.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
    child
}

/// Waits for a program that was started in the background.
pub fn finish(child: Child) -> Assert {
    child.wait_with_output().unwrap().assert()
}

pub fn stdout_of(ended: &Assert) -> String {
    String::from_utf8(ended.get_output().stdout.clone()).unwrap()
}

pub fn stderr_of(ended: &Assert) -> String {
    String::from_utf8(ended.get_output().stderr.clone()).unwrap()
}

/// As `Assert::stdout`, for text that is no program's output: a field of JSON, a prompt or a screen.
#[track_caller]
pub fn assert_text(text: &str, expected: impl Predicate<str>) {
    if let Some(failure) = expected.find_case(false, text) {
        panic!("{}", failure.tree());
    }
}

#[track_caller]
pub fn until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Waits until a process has written its pid to `file`, and returns it.
pub fn pid_in(file: &Path) -> String {
    until("a pid file", || fs::read_to_string(file).is_ok_and(|text| text.ends_with('\n')));
    fs::read_to_string(file).unwrap().trim().to_owned()
}

pub fn is_alive(pid: &str) -> bool {
    match fs::read_to_string(format!("/proc/{pid}/stat")) {
        Ok(stat) => !stat.contains(") Z "),
        Err(_) => Command::new("/bin/sh").args(["-c", &format!("kill -0 {pid}")]).ok().is_ok(),
    }
}

/// Signals a process that the test started.
pub fn signal(child: &Child, name: &str) {
    Command::new("/bin/sh").args(["-c", &format!("kill -{name} {}", child.id())]).assert().success();
}
