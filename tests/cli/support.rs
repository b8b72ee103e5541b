//! A throwaway project with its own home and an otherwise empty environment.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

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

#[derive(Debug)]
pub struct Done {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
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
        let built = Path::new(env!("CARGO_BIN_EXE_ralph")).parent().unwrap().display();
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

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().envs(&self.env);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs a shell line that must succeed, and returns its stdout.
    pub fn sh(&self, line: &str) -> String {
        let done = finish(start(self.command("/bin/sh").args(["-c", line]), ""));
        assert_eq!(done.code, Some(0), "{line}: {}{}", done.stdout, done.stderr);
        done.stdout
    }

    pub fn start_ralph(&self, args: &[&str], stdin: &str) -> Child {
        start(self.command(env!("CARGO_BIN_EXE_ralph")).args(args), stdin)
    }

    pub fn ralph(&self, args: &[&str]) -> Done {
        finish(self.start_ralph(args, ""))
    }

    /// Calls the hook for session "a" as the client would. `fields` add to the event or replace its keys.
    pub fn start_hook(&self, flags: &[&str], fields: Value) -> Child {
        let mut event = json!({"hook_event_name": "Stop", "session_id": "a", "cwd": self.root});
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.start_ralph(&[&["hook"], flags].concat(), &event.to_string())
    }

    pub fn hook(&self, flags: &[&str], fields: Value) -> Answer {
        Answer::of(self.start_hook(flags, fields))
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
    pub fn of(hook: Child) -> Answer {
        let done = finish(hook);
        assert_eq!(done.code, Some(0), "the hook's exit code: {}", done.stderr);
        Answer(if done.stdout.is_empty() { Value::Null } else { serde_json::from_str(&done.stdout).unwrap() })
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

pub fn start(command: &mut Command, stdin: &str) -> Child {
    let mut child = command.spawn().unwrap();
    // A program may exit without reading its input.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
    child
}

pub fn finish(child: Child) -> Done {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Done { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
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
        Err(_) => Command::new("/bin/sh")
            .args(["-c", &format!("kill -0 {pid} 2>/dev/null")])
            .status()
            .unwrap()
            .success(),
    }
}

/// Signals a process that the test started.
pub fn signal(child: &Child, name: &str) {
    assert!(
        Command::new("/bin/sh")
            .args(["-c", &format!("kill -{name} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
}
