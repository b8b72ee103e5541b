//! Times whole processes against a yardstick, turn and turn about, so that a busy machine slows both.
#![allow(clippy::unwrap_used)]

use std::fs::{self, File, OpenOptions};
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

const RALPH: &str = env!("CARGO_BIN_EXE_ralph");
const MEGABYTE: u64 = 1_000_000;
/// A suite that takes no time, and fails where the dependencies are missing.
const INSTANT_SUITE: &str = "test -f node_modules/package-0/file-0.js && echo 1..1 && echo ok 1 - works";
const CLAIMING_AGENT: &str =
    "echo more >> folder-0/file-0; git commit -qam more; echo RALPH_COMPLETE | tee ~/claimed";
const JOB_AGENT: &str =
    "sleep 3; touch made-${RALPH_TASK##* }; git add -A; git commit -qm made; echo RALPH_COMPLETE";

struct Repository {
    root: PathBuf,
    transcript: PathBuf,
    folder: TempDir,
    replies: u64,
}

impl Repository {
    fn with_files(count: usize) -> Repository {
        let folder = TempDir::new().unwrap();
        let (root, transcript) = (folder.path().join("project"), folder.path().join("session.jsonl"));
        for number in 0..count {
            let parent = root.join(format!("folder-{}", number / 100));
            fs::create_dir_all(&parent).unwrap();
            fs::write(parent.join(format!("file-{number}")), number.to_string()).unwrap();
        }
        fs::write(
            root.join("ralph.toml"),
            "limits.max_iterations = 0\nlimits.no_progress = 0\nagent.command = \"true\"\n",
        )
        .unwrap();
        fs::write(
            folder.path().join(".gitconfig"),
            "[user]\nname = b\nemail = b@example.com\n[gc]\nauto = 0\n",
        )
        .unwrap();
        File::create(&transcript).unwrap();
        // git reads a file again for as long as it is no older than the index.
        std::thread::sleep(Duration::from_millis(1100));
        let repository = Repository { root, transcript, folder, replies: 0 };
        repository.time("git", &["init", "-q"], "");
        repository.commit();
        repository
    }

    /// Each run of the suite adds a line to `suite-runs` in the home folder, and a run in a copy does so too.
    fn with_a_suite(self, script: &str) -> Repository {
        fs::write(self.root.join("suite.sh"), format!("echo >> ~/suite-runs\n{script}\n")).unwrap();
        fs::write(self.root.join("agent.sh"), CLAIMING_AGENT).unwrap();
        let settings = "gates.test_command = \"sh suite.sh\"\nagent.command = \"sh agent.sh\"\n";
        fs::write(self.root.join("ralph.toml"), settings).unwrap();
        fs::write(self.root.join(".gitignore"), "node_modules\n").unwrap();
        self.commit();
        self
    }

    fn with_node_modules(self, packages: usize, files_in_each: usize) -> Repository {
        for package in 0..packages {
            let parent = self.root.join(format!("node_modules/package-{package}"));
            fs::create_dir_all(&parent).unwrap();
            fs::write(parent.join("package.json"), "{}").unwrap();
            for number in 0..files_in_each {
                fs::write(parent.join(format!("file-{number}.js")), number.to_string()).unwrap();
            }
        }
        self
    }

    fn with_untracked_files(self, count: usize) -> Repository {
        for number in 0..count {
            let parent = self.root.join(format!("data/{}", number / 100));
            fs::create_dir_all(&parent).unwrap();
            fs::write(parent.join(format!("file-{number}")), "data").unwrap();
        }
        self
    }

    fn commit(&self) {
        self.time("git", &["add", "-A"], "");
        self.time("git", &["commit", "-qm", "work"], "");
    }

    fn with_a_run(mut self, transcript_bytes: u64) -> Repository {
        self.hook("UserPromptSubmit", json!({"prompt": "/ralph work"}));
        self.grow_transcript(transcript_bytes);
        self
    }

    /// Adds rounds of a tool call and a 4 KB result, in the client's format.
    fn grow_transcript(&mut self, bytes: u64) {
        let mut file = BufWriter::new(OpenOptions::new().append(true).open(&self.transcript).unwrap());
        let (output, mut written) = ("a line of \"output\"\n".repeat(100), 0);
        while written < bytes {
            self.replies += 1;
            let id = format!("toolu_{}", self.replies);
            let usage = json!({"input_tokens": 9, "output_tokens": 200, "cache_read_input_tokens": 50_000});
            let call =
                json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": "make test"}});
            let message = json!({"id": format!("msg_{}", self.replies), "model": "claude-opus-5-6", "content": [call], "usage": usage});
            let result = json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": output}]});
            let rows = format!(
                "{}\n{}\n",
                json!({"isSidechain": false, "message": message, "type": "assistant"}),
                json!({"isSidechain": false, "type": "user", "message": result, "toolUseResult": {"stdout": output}})
            );
            file.write_all(rows.as_bytes()).unwrap();
            written += rows.len() as u64;
        }
    }

    /// A run's last stop waits for the client to write the reply, whose cost it reads.
    fn write_reply(&mut self, text: &str) {
        self.replies += 1;
        let usage = json!({"input_tokens": 9, "output_tokens": 200});
        let content = json!([{"type": "text", "text": text}]);
        let message = json!({"id": format!("msg_{}", self.replies), "model": "claude-opus-5-6", "content": content, "usage": usage});
        let mut file = OpenOptions::new().append(true).open(&self.transcript).unwrap();
        writeln!(file, "{}", json!({"isSidechain": false, "message": message, "type": "assistant"})).unwrap();
    }

    /// Returns how long the process took, and what it printed.
    fn time(&self, program: &str, args: &[&str], stdin: &str) -> (Duration, String) {
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.root).env_clear();
        command.env("HOME", self.folder.path()).env("PATH", std::env::var_os("PATH").unwrap());
        let started = Instant::now();
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        (started.elapsed(), String::from_utf8(output.stdout).unwrap())
    }

    fn hook(&self, event: &str, mut fields: Value) -> (Duration, String) {
        let common = json!({"hook_event_name": event, "session_id": "a", "prompt_id": "p", "cwd": self.root, "transcript_path": self.transcript});
        fields.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        self.time(RALPH, &["hook", "--on-request"], &fields.to_string())
    }

    fn silent(&self, event: &str, fields: Value) -> Duration {
        let (took, answer) = self.hook(event, fields);
        assert_eq!(answer, "");
        took
    }

    fn batch(&mut self) -> Duration {
        self.grow_transcript(1);
        let call = json!({"tool_name": "Bash", "tool_input": {"command": "make test"}, "tool_use_id": "t", "tool_response": "ok"});
        self.silent("PostToolBatch", json!({"tool_calls": [call]}))
    }

    /// A stop after a turn that changed a file.
    fn continue_decision(&mut self) -> Duration {
        self.grow_transcript(1);
        fs::write(self.root.join("folder-0/file-0"), self.replies.to_string()).unwrap();
        let (took, answer) =
            self.hook("Stop", json!({"last_assistant_message": "That step is in. The parser is next."}));
        assert!(answer.starts_with(r#"{"decision":"block""#), "{answer}");
        took
    }

    /// The claim that ends a new run in the hook, which has no baseline and takes it in a scratch copy.
    fn claim_in_the_hook(&mut self) -> Duration {
        self.hook("UserPromptSubmit", json!({"prompt": "/ralph work"}));
        self.grow_transcript(1);
        fs::write(self.root.join("folder-0/file-0"), format!("reply {}", self.replies)).unwrap();
        self.commit();
        self.write_reply("RALPH_COMPLETE");
        let (took, answer) = self.hook("Stop", json!({"last_assistant_message": "RALPH_COMPLETE"}));
        self.assert_complete(&answer);
        took
    }

    /// From the agent's claim to the end of a loop, which took the baseline before it started the agent.
    fn claim_in_the_loop(&self) -> Duration {
        let (_, output) = self.time(RALPH, &["run", "-p", "Work.", "--max", "1"], "");
        let written = self.folder.path().join("claimed").metadata().unwrap().modified().unwrap();
        let took = written.elapsed().unwrap();
        self.assert_complete(&output);
        took
    }

    /// One run is the baseline and one is the claim. A rejected claim would be quick for the wrong reason.
    fn assert_complete(&self, output: &str) {
        assert!(output.contains("no test shows the change") && !output.contains("rejected"), "{output}");
        let runs = fs::read_to_string(self.folder.path().join("suite-runs")).unwrap();
        assert_eq!(runs.lines().count(), 2, "{output}");
        fs::remove_file(self.folder.path().join("suite-runs")).unwrap();
    }

    fn suite(&self) -> Duration {
        let took = self.time("sh", &["suite.sh"], "").0;
        fs::remove_file(self.folder.path().join("suite-runs")).unwrap();
        took
    }

    fn git_status(&self) -> Duration {
        self.time("git", &["status"], "").0
    }

    fn nothing(&self) -> Duration {
        self.time("true", &[], "").0
    }
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort_unstable();
    times[times.len() / 2]
}

/// Prints the medians of `rounds` pairs of times.
fn compare(
    case: &str,
    yardstick: &str,
    target: f64,
    rounds: usize,
    mut pair: impl FnMut() -> (Duration, Duration),
) {
    let (ours, theirs) = (0..rounds).map(|_| pair()).unzip();
    let [ours, theirs] = [ours, theirs].map(|times| median(times).as_secs_f64() * 1000.0);
    println!("| {case} | {ours:.2} ms | {yardstick}, {theirs:.2} ms | {:.2}× | {target}× |", ours / theirs);
}

/// Comes first, while no larger child has set the high-water mark of memory.
fn first_read() {
    let mut long = Repository::with_files(50).with_a_run(0);
    let mut read_more = || {
        long.grow_transcript(100 * MEGABYTE);
        long.batch()
    };
    let speed = 100.0 / median(std::iter::repeat_with(&mut read_more).take(5).collect()).as_secs_f64();
    let memory =
        peak_megabytes_of_children().map_or("not measured".into(), |megabytes| format!("{megabytes:.0} MB"));
    println!(
        "The first read of a 100 MB transcript: {speed:.0} MB/s (target 500), in {memory} (target 30 MB)\n"
    );
}

#[cfg(target_os = "linux")]
fn peak_megabytes_of_children() -> Option<f64> {
    let usage = nix::sys::resource::getrusage(nix::sys::resource::UsageWho::RUSAGE_CHILDREN).ok()?;
    Some(usage.max_rss() as f64 * 1024.0 / MEGABYTE as f64)
}

#[cfg(not(target_os = "linux"))]
fn peak_megabytes_of_children() -> Option<f64> {
    None
}

/// The suite takes no time, so all of the claim is ralph's: the trees, the copy and its removal.
fn scratch_copy() {
    let mut large = Repository::with_files(20_000).with_a_suite(INSTANT_SUITE).with_node_modules(1000, 50);
    let took = median(std::iter::repeat_with(|| large.claim_in_the_hook()).take(3).collect());
    println!(
        "\nA claim with a scratch copy of 20,000 files, beside 50,000 in node_modules: {:.1} s (target 10 s)",
        took.as_secs_f64()
    );
}

/// Sixteen items that may all run together, each of which takes its agent three seconds.
fn build_with_jobs(count: &str) -> Duration {
    let planned = Repository::with_files(50).with_a_suite("echo 1..1; echo ok 1 - works");
    let plan: String = (1..=16).map(|number| format!("- [ ] [P] make {number}\n")).collect();
    fs::write(planned.root.join("IMPLEMENTATION_PLAN.md"), plan).unwrap();
    fs::write(planned.root.join("agent.sh"), JOB_AGENT).unwrap();
    planned.commit();
    let (took, output) = planned.time(RALPH, &["build", "--jobs", count], "");
    assert_eq!(planned.time("git", &["ls-files", "made-*"], "").1.lines().count(), 16, "{output}");
    assert!(planned.time(RALPH, &["status", "--json"], "").1.contains(r#""complete""#), "{output}");
    took
}

fn jobs() {
    compare("16 tasks of 3 s with `--jobs 4`", "with `--jobs 1`", 0.35, 1, || {
        (build_with_jobs("4"), build_with_jobs("1"))
    });
}

/// `cargo bench -- claims` runs one group of cases.
fn main() {
    let groups: [(&str, fn()); 5] = [
        ("transcript", first_read),
        ("turns", turns),
        ("claims", claims),
        ("jobs", jobs),
        ("copy", scratch_copy),
    ];
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    for (name, run) in groups {
        if wanted.as_ref().is_none_or(|wanted| wanted == name) {
            run();
        }
    }
}

fn turns() {
    println!("| Case | ralph | Yardstick | Ratio | Target |\n|---|---|---|---|---|");
    let idle = Repository::with_files(50);
    // The tree has had a run, as it soon will wherever ralph is used.
    idle.time(RALPH, &["run", "-p", "Work.", "--max", "15"], "");
    compare("a chat with no run: its prompt", "`true`", 3.0, 301, || {
        (idle.silent("UserPromptSubmit", json!({"prompt": "What is 2 + 2?"})), idle.nothing())
    });
    compare("a chat with no run: its stop", "`true`", 3.0, 301, || {
        (idle.silent("Stop", json!({"last_assistant_message": "4"})), idle.nothing())
    });
    let mut small = Repository::with_files(50).with_a_run(100_000);
    compare("a tool batch in a run", "`true`", 5.0, 301, || (small.batch(), small.nothing()));
    let mut untidy = Repository::with_files(50).with_untracked_files(50_000).with_a_run(100_000);
    let mut tidy = Repository::with_files(50).with_a_run(100_000);
    compare("a tool batch beside 50,000 uncommitted files", "beside none", 1.2, 301, || {
        (untidy.batch(), tidy.batch())
    });
    compare("a continue, 50 files", "`git status`", 2.3, 101, || {
        (small.continue_decision(), small.git_status())
    });
    // A program named by its path, as ralph is, starts sooner than one that is looked up on PATH.
    let git = which::which("git").unwrap();
    compare("the same", "`git status` by its full path", 2.3, 101, || {
        (small.continue_decision(), small.time(git.to_str().unwrap(), &["status"], "").0)
    });
    let mut large = Repository::with_files(20_000).with_a_run(100_000);
    compare("a continue, 20,000 files", "`git status`", 1.5, 41, || {
        (large.continue_decision(), large.git_status())
    });
    let [mut short, mut long] =
        [100_000, 100 * MEGABYTE].map(|bytes| Repository::with_files(50).with_a_run(bytes));
    compare("a continue after 100 MB of transcript", "after 100 KB", 1.2, 101, || {
        (long.continue_decision(), short.continue_decision())
    });
    compare("the loop between two agents", "`git status`", 10.0, 9, || {
        let (took, output) = idle.time(RALPH, &["run", "-p", "Work.", "--max", "50"], "");
        assert!(output.contains("max_iterations"), "{output}");
        ((took / 50).saturating_sub(idle.nothing()), idle.git_status())
    });
}

/// What ralph adds to the runs of the suite is the same for any suite, so it weighs more beside a quick one.
fn claims() {
    for seconds in [1, 5] {
        let script = format!("sleep {seconds}; echo 1..1; echo ok 1 - works");
        let mut tested = Repository::with_files(50).with_a_suite(&script);
        compare("a claim, no test changed", "the suite", 2.2, 5, || {
            (tested.claim_in_the_hook(), tested.suite())
        });
        compare("a claim, the baseline known", "the suite", 1.2, 5, || {
            (tested.claim_in_the_loop(), tested.suite())
        });
    }
}
