//! A scratch repository that none of the user's settings reach, and the client's side of the hook.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Error, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

use super::script::{PROJECT, VARIABLES};
use crate::engine::status::Status;
use crate::git::project::Project;
use crate::git::{self, Git};
use crate::os::process::{Exit, Job};
use crate::store::Store;
use crate::text;

const DEADLINE: Duration = Duration::from_secs(120);
const GIT_CONFIG: &str =
    "[user]\nname = Scripted agent\nemail = demo@example.invalid\n[maintenance]\nauto = false\n";
/// Variables that configure ralph or the client start with these.
const SETTINGS: [&str; 2] = ["RALPH_", "CLAUDE"];

pub struct DemoProject {
    home: TempDir,
    root: PathBuf,
}

/// What the hook printed.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HookAnswer {
    /// What the agent is told, when its stop is blocked.
    pub reason: Option<String>,
    /// What the user is told.
    pub system_message: String,
}

impl DemoProject {
    pub fn new() -> Result<DemoProject> {
        let home = tempfile::Builder::new().prefix("ralph-demo-").tempdir();
        let home = home.context("cannot make a scratch folder; check TMPDIR")?;
        let stage = DemoProject { root: home.path().join("calculator"), home };
        fs::create_dir(&stage.root)?;
        fs::write(stage.home.path().join(".gitconfig"), GIT_CONFIG)?;
        stage.git().init_without_template().map_err(cannot_run_git)?;
        stage.commit(PROJECT, "Add a calculator")?;
        Ok(stage)
    }

    pub fn commit(&self, files: &[(&str, &str)], message: &str) -> Result<()> {
        files.iter().try_for_each(|(name, content)| fs::write(self.root.join(name), content))?;
        self.git().commit_everything(message).map_err(cannot_run_git)
    }

    pub fn hook(&self, mut event: Value) -> Result<HookAnswer> {
        event["session_id"] = "ralph-demo".into();
        event["cwd"] = self.root.to_string_lossy().into();
        let ralph = env::current_exe().context("cannot find ralph's own program")?;
        let job = Job::new(ralph, &self.root, DEADLINE).args(["hook", "--on-request"]);
        let output = self.run(job.input(event.to_string())).context("`ralph hook` failed")?;
        serde_json::from_slice(&output).context("`ralph hook` gave no answer")
    }

    /// The run's status, as the hook stored it.
    pub fn status(&self) -> Result<Option<Status>> {
        Ok(Store::of(&self.project()).peek()?.map(|run| run.ledger().status))
    }

    pub fn project(&self) -> Project {
        Project::around(&self.root)
    }

    /// A place for the client's transcript, outside the repository.
    pub fn transcript(&self) -> PathBuf {
        self.home.path().join("transcript.jsonl")
    }

    fn git(&self) -> Git {
        Git::isolated(&self.root, self.home.path())
    }

    fn run(&self, job: Job) -> Result<Vec<u8>> {
        let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let settings = names.filter(|name| SETTINGS.iter().any(|prefix| name.starts_with(prefix)));
        let job = settings.fold(job, Job::env_remove);
        let job = VARIABLES.iter().fold(job, |job, (name, value)| job.env(name, value));
        let output = git::with_home(job, self.home.path()).capture()?;
        ensure!(output.exit == Exit::Code(0), text::one_line(&String::from_utf8_lossy(&output.stderr), 300));
        Ok(output.stdout)
    }
}

fn cannot_run_git(error: Error) -> Error {
    anyhow!("the demo cannot run git; install it and put it on PATH: {}", error.root_cause())
}
