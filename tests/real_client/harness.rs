//! A project whose tests fail, the installed clients, and the model that they talk to.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output};
use std::time::{Duration, Instant};
use std::{env, thread};

use assert_cmd::assert::Assert;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::model::{Asker, Model, Reply, say, shell};
use crate::support::{self, CLAIM, COMMIT, FIX, Project};

pub const TASK: &str = "/ralph Mend the answer.";

const HOW_TO_INSTALL: &str =
    "these tests need the real clients: set RALPH_CLIENTS to what `.ci/clients` prints";

pub struct Harness {
    pub project: Project,
    pub model: Model,
}

/// An iteration that makes progress, leaves the tests failing and ends with `words`.
pub fn step(number: u32, words: &str) -> Vec<Reply> {
    vec![shell(&format!("echo {number} > step{number}.txt && {COMMIT}")), say(words)]
}

/// An iteration that mends the tests and claims completion.
pub fn finish() -> Vec<Reply> {
    vec![shell(&format!("{FIX} && {COMMIT}")), say(CLAIM)]
}

impl Harness {
    /// With no hook registered.
    pub fn bare() -> Harness {
        let (mut project, model) = (Project::failing(), Model::start());
        let (url, scratch) = (model.url(), project.folder.join("scratch"));
        fs::create_dir(&scratch).unwrap();
        let path = format!("{}:{}", client_path(), project.output_of("printf %s \"$PATH\""));
        project
            .set("PATH", &path)
            .set("TMPDIR", scratch.to_str().unwrap())
            .set("ANTHROPIC_BASE_URL", &url)
            .set("ANTHROPIC_API_KEY", "dummy")
            .set("SCRIPTED_KEY", "dummy")
            .set("CLAUDE_CODE_MAX_RETRIES", "0")
            .set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            // Any other request ends at the model too, which refuses it.
            .set("HTTPS_PROXY", &url)
            .set("NO_PROXY", "127.0.0.1");
        project.write("../home/.codex/config.toml", codex_config(&url));
        set_up_copilot(&mut project, &url);
        set_up_opencode(&mut project, &url);
        set_up_gemini(&mut project, &url);
        Harness { project, model }
    }

    /// After `ralph init`.
    pub fn new() -> Harness {
        let harness = Harness::bare();
        harness.project.sh(&format!("ralph init && {COMMIT}"));
        harness
    }

    pub fn with(mut self, variable: &str, value: &str) -> Harness {
        self.project.set(variable, value);
        self
    }

    /// Runs `claude -p` to its end.
    pub fn claude(&self, prompt: &str, script: Vec<Reply>) -> Ended {
        self.start_claude(&[], prompt, script).wait()
    }

    /// The same, in the session that ran last.
    pub fn claude_again(&self, prompt: &str, script: Vec<Reply>) -> Ended {
        self.start_claude(&["--continue"], prompt, script).wait()
    }

    pub fn start_claude(&self, flags: &[&str], prompt: &str, script: Vec<Reply>) -> Running {
        let mut claude = self.project.background_command("claude");
        claude.args(["-p", "--output-format", "stream-json", "--verbose"]).args(flags);
        self.start(claude.args(["--allowedTools", "Bash,EnterWorktree"]), prompt, script)
    }

    /// Runs Copilot to its end, in a folder that it trusts, so that the project's hooks run.
    pub fn copilot(&self, prompt: &str, script: Vec<Reply>) -> Ended {
        self.copilot_with(&["--trust-folder"], prompt, script)
    }

    pub fn copilot_with(&self, flags: &[&str], prompt: &str, script: Vec<Reply>) -> Ended {
        let mut copilot = self.project.background_command("copilot");
        copilot.args(["--output-format", "json", "--allow-all-tools", "--no-ask-user"]);
        self.start(copilot.args(flags), prompt, script).wait()
    }

    /// Runs Gemini to its end, in a folder that it trusts, so that the project's hooks run.
    pub fn gemini(&self, prompt: &str, script: Vec<Reply>) -> Ended {
        let mut gemini = self.project.background_command("gemini");
        gemini.args(["--output-format", "stream-json", "--approval-mode", "yolo"]);
        self.start(gemini.env("GEMINI_CLI_TRUST_WORKSPACE", "true"), prompt, script).wait()
    }

    pub fn start(&self, command: &mut Command, stdin: &str, script: Vec<Reply>) -> Running {
        self.model.play(script);
        let (file, log) = NamedTempFile::new_in(&self.project.folder).unwrap().keep().unwrap();
        Running { child: support::start(command.stdout(file.try_clone().unwrap()).stderr(file), stdin), log }
    }

    /// What the agent had been told by its request number `index` of the latest script.
    #[track_caller]
    pub fn told(&self, index: usize) -> String {
        let heard = self.model.heard(Asker::Agent);
        heard.get(index).unwrap_or_else(|| panic!("the agent made only {} requests", heard.len())).clone()
    }

    pub fn requests(&self) -> usize {
        self.model.heard(Asker::Agent).len()
    }

    /// Checks the run, and how many requests the agent made under the latest script.
    #[track_caller]
    pub fn assert_run(&self, status: &str, iterations: u64, requests: usize) {
        let state = self.project.state();
        assert_eq!(
            (self.project.status().as_str(), state["iteration"].as_u64().unwrap(), self.requests()),
            (status, iterations, requests),
            "status, iterations and requests of\n{}",
            self.project.ralph(&["status"])
        );
    }

    /// Checks that ralph metered what Claude Code reports, to within 1%.
    #[track_caller]
    pub fn assert_cost_matches(&self, ended: &Ended) {
        let state = self.project.state();
        let (metered, reported) = (state["cumulative_cost"].as_f64().unwrap(), ended.cost());
        assert!((metered - reported).abs() <= reported / 100.0, "metered ${metered}, reported ${reported}");
        assert_eq!(state["cost_source"], "metered");
    }

    /// A shell line that ends once the test calls `release`, or the harness is gone.
    pub fn hold(&self) -> String {
        let file = self.project.folder.join("hold");
        fs::write(&file, "").unwrap();
        format!("echo $$ > '{0}.pid'; while [ -e '{0}' ]; do sleep 0.05; done", file.display())
    }

    /// Waits until that line runs, and returns its shell's pid.
    pub fn await_hold(&self) -> String {
        support::pid_in(&self.project.folder.join("hold.pid"))
    }

    pub fn release(&self) {
        fs::remove_file(self.project.folder.join("hold")).unwrap();
    }
}

/// Codex itself retries nothing, so every retry is ralph's.
fn codex_config(url: &str) -> String {
    format!(
        r#"model = "scripted"
        model_provider = "scripted"
        approval_policy = "never"
        analytics.enabled = false
        features = {{ plugins = false, apps = false }}

        [model_providers.scripted]
        name = "scripted"
        base_url = "{url}/v1"
        wire_api = "responses"
        env_key = "SCRIPTED_KEY"
        request_max_retries = 0
        stream_max_retries = 0
        "#
    )
}

/// Copilot takes all its settings from variables.
fn set_up_copilot(project: &mut Project, url: &str) {
    project
        .set("COPILOT_OFFLINE", "true")
        .set("COPILOT_AUTO_UPDATE", "false")
        .set("COPILOT_MODEL", "scripted")
        .set("COPILOT_PROVIDER_BASE_URL", &format!("{url}/v1"))
        .set("COPILOT_PROVIDER_API_KEY", "dummy")
        // Copilot unpacks itself here, which would take seconds in each new home.
        .set("COPILOT_CACHE_HOME", concat!(env!("CARGO_TARGET_TMPDIR"), "/copilot"));
}

/// The model's prices are ralph's fallback ones, so that `Reply::costing` holds here too.
fn set_up_opencode(project: &mut Project, url: &str) {
    let provider = json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": format!("{url}/v1"), "apiKey": "dummy"},
        "models": {"m": {"cost": {"input": 4, "output": 20}}}});
    let settings = json!({"model": "scripted/m", "autoupdate": false, "share": "disabled",
        "enabled_providers": ["scripted"], "provider": {"scripted": provider}});
    project.write("../home/.config/opencode/opencode.json", settings.to_string());
    for feature in ["MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"] {
        project.set(&format!("OPENCODE_DISABLE_{feature}"), "1");
    }
    project.set("npm_config_offline", "true");
}

/// With a model named, Gemini asks no other model to choose one.
fn set_up_gemini(project: &mut Project, url: &str) {
    let settings = json!({"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-pro"},
        "privacy": {"usageStatisticsEnabled": false}, "general": {"maxAttempts": 1}});
    project.write("../home/.gemini/settings.json", settings.to_string());
    project.set("GOOGLE_GEMINI_BASE_URL", url).set("GEMINI_API_KEY", "dummy");
}

/// npm may skip the scripts that link the programs of Claude Code and OpenCode, so their platform packages come first.
fn client_path() -> String {
    let modules = PathBuf::from(env::var_os("RALPH_CLIENTS").expect(HOW_TO_INSTALL)).join("node_modules");
    let modules = dunce::canonicalize(modules).expect(HOW_TO_INSTALL);
    assert!(modules.join(".bin/gemini").exists(), "{HOW_TO_INSTALL}");
    let claude = folder_of("claude", &modules.join("@anthropic-ai"));
    let opencode = folder_of("bin/opencode", &modules);
    env::join_paths([claude, opencode, modules.join(".bin")]).unwrap().into_string().unwrap()
}

/// The folder that holds `program` in one of these packages. The shortest name is the usual build.
fn folder_of(program: &str, packages: &Path) -> PathBuf {
    let files =
        fs::read_dir(packages).expect(HOW_TO_INSTALL).map(|entry| entry.unwrap().path().join(program));
    let file = files.filter(|file| file.is_file()).min_by_key(|file| file.as_os_str().len());
    file.expect(HOW_TO_INSTALL).parent().unwrap().to_owned()
}

/// A program that is killed if its test fails first.
pub struct Running {
    pub child: Child,
    log: PathBuf,
}

impl Running {
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into_owned()
    }

    #[track_caller]
    pub fn await_output(&self, words: &str) {
        support::until(words, || self.output().contains(words));
    }

    pub fn wait(mut self) -> Ended {
        let deadline = Instant::now() + Duration::from_secs(120);
        loop {
            if let Some(status) = self.child.try_wait().unwrap() {
                return Ended(Output { status, stdout: self.output().into(), stderr: Vec::new() });
            }
            assert!(Instant::now() < deadline, "the program did not end");
            thread::sleep(Duration::from_millis(10));
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        // The test runner shows this only for a test that fails.
        println!("{}", self.output());
    }
}

/// A program that has ended, with both of its streams as its stdout.
pub struct Ended(Output);

impl Ended {
    pub fn assert(&self) -> Assert {
        Assert::new(self.0.clone())
    }

    /// Claude Code's notices to the user, and its results.
    pub fn shown(&self) -> String {
        let words = |event: Value| match event["type"].as_str()? {
            "system" => event["content"].as_str().map(str::to_owned),
            "result" => event["result"].as_str().map(str::to_owned),
            _ => None,
        };
        self.events().filter_map(words).collect::<Vec<_>>().join("\n")
    }

    /// Claude Code's own total, in dollars.
    pub fn cost(&self) -> f64 {
        self.events().filter_map(|event| event["total_cost_usd"].as_f64()).last().unwrap()
    }

    fn events(&self) -> impl Iterator<Item = Value> {
        self.0.stdout.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
    }
}
