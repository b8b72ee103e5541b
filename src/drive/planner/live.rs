//! The build as a live Claude Code session under the hook.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use chrono::Utc;
use serde_json::json;

use super::Planner;
use crate::agents::hook_settings::files::registrations;
use crate::agents::host::Host;
use crate::agents::transcript::Cursor;
use crate::agents::{self, hook_settings};
use crate::config::Config;
use crate::drive::looping::request::RunRequest;
use crate::engine::event::Event;
use crate::engine::owner;
use crate::engine::run::{Owner, Phase, Run};
use crate::engine::supervisor::{Fact, ResumeResult, Submission};
use crate::engine::turn::Trigger;
use crate::os::foreground;
use crate::os::shell::sh_line;
use crate::{messages, text};

impl Planner<'_> {
    /// The run is started here, so that it has the planner's plan and budget, and belongs to the session.
    pub(super) fn build_live(
        &mut self,
        config: &Config,
        request: RunRequest,
        unfinished: Option<Run>,
    ) -> Result<Run> {
        let program = claude(config)?;
        let settings = self.hook_settings()?;
        let owner =
            Owner { session_id: session_id(), is_loop: false, host: Some(Host::Claude), ..owner::of_loop() };
        let (config, run) = match unfinished {
            None => self.looping.begin(config, request, self.inheritance(), owner)?,
            Some(run) => {
                let config = self.looping.config_to_resume(&run)?;
                let facts = vec![Fact::TranscriptStartsAt(Box::new(Cursor::at_end(None, Utc::now())))];
                match self.looping.supervisor.resume(&run, &config, owner, facts)? {
                    ResumeResult::Resumed { run, .. } => (config, run),
                    ResumeResult::LimitStillSpent(run) => bail!(messages::user::still_spent(&run)),
                }
            }
        };
        let supervisor = &self.looping.supervisor;
        self.state.note(Phase::Build, &run);
        supervisor.store.save_planner_state(&self.state)?;

        let mut args = vec!["--session-id".to_owned(), run.owner.session_id.clone()];
        args.extend(settings.into_iter().flat_map(|settings| ["--settings".to_owned(), settings]));
        args.extend(config.agent.model.into_iter().flat_map(|model| ["--model".to_owned(), model]));
        args.extend(config.agent.flags);
        args.extend(["--".to_owned(), messages::agent::OPENING_PROMPT.to_owned()]);
        let outset = supervisor.submit(&run, Submission::of(Trigger::BeforeFirstTurn))?.decided();
        let mut ran = Ok(());
        if outset.is_some_and(|decision| decision.run.ledger().is_running()) {
            ran = foreground::run(&program, &args, &supervisor.project.root).map(drop);
        }

        let gone = Trigger::OwnerGone("the session ended before the work was verified".into());
        // The run is read back below, whoever has ended it.
        let _ = supervisor.submit(&run, Submission::of(gone))?;
        ran.with_context(|| format!("cannot run {}", program.display()))?;
        let run = supervisor.history()?.into_iter().find(|known| known.id == run.id).unwrap_or(run);
        supervisor.display_event(Event::ended(&run));
        Ok(run)
    }

    /// `None` if the project's own settings register the hook for every event.
    fn hook_settings(&self) -> Result<Option<String>> {
        let registered = registrations(Host::Claude, &self.looping.supervisor.project.root);
        if Host::Claude
            .events()
            .iter()
            .all(|(event, ..)| registered.iter().any(|found| found.hook.event == *event))
        {
            return Ok(None);
        }
        let beside = env::current_exe()
            .ok()
            .map(|own| own.with_file_name(format!("ralph{}", env::consts::EXE_SUFFIX)));
        let ralph = beside.filter(|path| path.is_file()).or_else(|| which::which("ralph").ok());
        let ralph =
            ralph.context("--interactive needs the program `ralph`; install it beside ralph-planner")?;
        let mut settings = json!({});
        hook_settings::register(
            &mut settings,
            Host::Claude,
            &sh_line([&ralph.to_string_lossy(), "hook", "--on-request"])
                .context("ralph's path holds a NUL")?,
        )?;
        Ok(Some(settings.to_string()))
    }
}

pub fn claude(config: &Config) -> Result<PathBuf> {
    let chosen = agents::choose(config.agent.name.as_deref(), config.agent.command.as_deref())?;
    ensure!(
        config.agent.name.is_none() || chosen.name() == "claude",
        "--interactive works with Claude Code only; leave --agent out"
    );
    let command = config.agent.command.as_deref().filter(|_| chosen.name() == "claude");
    let configured = command.and_then(|command| which::which(command).ok());
    configured
        .or_else(|| which::which("claude").ok())
        .context("--interactive needs Claude Code; install it and put `claude` on PATH")
}

/// The client takes only a UUID.
fn session_id() -> String {
    let hex = text::sha256(format!("{:?} {}", Utc::now(), std::process::id()));
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[12..15], &hex[15..18], &hex[18..30])
}
