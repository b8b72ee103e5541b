//! `ralph demo --tui`: the same script, with a plan and a budget, followed as `ralph watch` would.

use std::fs::OpenOptions;
use std::io::Write;
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use serde_json::{Value, json};

use super::INVITATION;
use super::script::{FileTexts, ScriptedTurn, TURNS};
use super::stage::DemoProject;
use crate::agents::attempt::Activity;
use crate::agents::host::Host;
use crate::cli::watch::{self, Closing};
use crate::config::Config;
use crate::engine::event::{Event, Record};
use crate::engine::run::RunId;
use crate::engine::status::Status;
use crate::engine::supervisor::Supervisor;
use crate::messages;
use crate::os::interrupt::Interrupt;
use crate::store::Store;
use crate::ui::tui;

const BEAT: Duration = Duration::from_millis(600);
const TASK: &str = "/ralph carry out the plan";
const PLAN: &str = "IMPLEMENTATION_PLAN.md";
const SET_UP: FileTexts =
    &[("ralph.toml", "[limits]\ncost_budget = 2\n"), (PLAN, "- [ ] Fix add\n- [ ] Fix sub\n")];
/// For each turn: how it leaves the plan, and the tokens that it pretends to have read.
const EXTRAS: [(FileTexts, u64); TURNS.len()] = [
    (&[(PLAN, "- [x] Fix add\n- [ ] Fix sub\n")], 38_000),
    (&[(PLAN, "- [x] Fix add\n- [x] Fix sub\n")], 21_000),
    (&[], 12_000),
    (&[], 16_000),
    (&[], 54_000),
];

struct Player<'a> {
    stage: &'a DemoProject,
    store: Store,
    run: RunId,
    /// Disconnects when the view closes.
    view: Receiver<()>,
}

pub fn run(interrupt: &Interrupt) -> Result<ExitCode> {
    ensure!(tui::is_available(), "--tui needs a terminal; without it, the demo prints plain lines");
    let stage = DemoProject::new()?;
    stage.commit(SET_UP, "Add a plan")?;
    hook(&stage, json!({"hook_event_name": "UserPromptSubmit", "prompt": TASK}))?;
    let supervisor = Supervisor::new(stage.project());
    let run = supervisor.latest()?.context("the hook started no run")?.id;
    let (open, view) = mpsc::channel();
    let player = Player { stage: &stage, store: supervisor.store.clone(), run, view };
    let run = thread::scope(|scope| {
        let _open = open;
        scope.spawn(move || player.play());
        watch::show(supervisor, &Config::default(), interrupt, Closing::Never)
    })?;
    // What to do next with any other ending would point at a repository that is about to go.
    let mut words =
        if run.ledger().status == Status::Complete { messages::user::ending(&run) } else { Vec::new() };
    words.push(INVITATION.into());
    Ok(watch::part_with(&words.join("\n"), interrupt))
}

fn hook(stage: &DemoProject, mut event: Value) -> Result<()> {
    event["transcript_path"] = stage.transcript().to_string_lossy().into();
    stage.hook(event).map(drop)
}

impl Player<'_> {
    fn play(&self) {
        self.tell(Event::info("The agent is a script and its tokens are made up. The rest is real."));
        let played =
            TURNS.iter().zip(EXTRAS).try_for_each(|(turn, (plan, tokens))| self.take(turn, plan, tokens));
        if let Err(error) = played {
            self.tell(Event::error(format!("{error:#}")));
        }
        self.tell(Event::info("That was the demo. q leaves it."));
    }

    /// Does nothing more once the user has left the view or ended the run.
    fn take(&self, turn: &ScriptedTurn, plan: FileTexts, tokens: u64) -> Result<()> {
        let edits = turn.writes.iter().chain(plan).map(|(name, _)| ("Edit", json!({"file_path": name})));
        let read = ("Read", json!({"file_path": turn.writes.first().map(|(name, _)| name)}));
        for (name, input) in [read].into_iter().chain(edits) {
            if !self.goes_on()? {
                return Ok(());
            }
            self.call(name, &input, None);
        }
        let files = [turn.writes, plan].concat();
        self.stage.commit(&files, turn.does)?;
        self.call("Bash", &json!({"command": format!("git commit -am '{}'", turn.does)}), Some(0));
        self.tell(Event::Agent { activity: Activity::Text { text: turn.says.into() } });
        self.spend(turn, tokens)?;
        if self.goes_on()? {
            hook(self.stage, json!({"hook_event_name": "Stop", "last_assistant_message": turn.says}))?;
        }
        Ok(())
    }

    /// Waits a beat first, for the reader.
    fn goes_on(&self) -> Result<bool> {
        let is_running = || anyhow::Ok(self.stage.status()? == Some(Status::Running));
        Ok(is_running()? && self.view.recv_timeout(BEAT) == Err(RecvTimeoutError::Timeout) && is_running()?)
    }

    fn call(&self, name: &str, input: &Value, exit_code: Option<i32>) {
        let (kind, input) = Host::Claude.row().tools.describe(name, input);
        let call = Activity::ToolCall { id: name.into(), name: name.into(), kind, input };
        for activity in [call, Activity::ToolResult { id: name.into(), exit_code, failed: false }] {
            self.tell(Event::Agent { activity });
        }
    }

    /// Writes the turn into the transcript, where the hook meters it.
    fn spend(&self, turn: &ScriptedTurn, tokens: u64) -> Result<()> {
        let usage = json!({"input_tokens": tokens, "output_tokens": tokens / 20});
        let message = json!({"id": turn.title, "model": "claude-sonnet-4-5", "usage": usage, "content": []});
        let line = json!({"type": "assistant", "timestamp": Utc::now(), "message": message});
        let mut transcript = OpenOptions::new().append(true).create(true).open(self.stage.transcript())?;
        Ok(writeln!(transcript, "{line}")?)
    }

    fn tell(&self, event: Event) {
        // The journal is the only way to the view, so a failure to write it cannot be shown either.
        let _ = self.store.record(&self.run, &[Record::at(Utc::now(), event)]);
    }
}
