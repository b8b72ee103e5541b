//! The driver inside a live agent: one process for each event that the client reports.

mod batch;
mod locate;
mod meter;
mod prompt;
mod session;
mod stop;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use chrono::Utc;

use crate::agents::hook::{Answer, EventName, Input};
use crate::agents::hook_settings::files;
use crate::agents::transcript::Cursor;
use crate::config::rules::Goal;
use crate::config::{self, Config};
use crate::engine::event::Event;
use crate::engine::run::{Owner, Run};
use crate::engine::status::Status;
use crate::engine::supervisor::probe::HookLimit;
use crate::engine::supervisor::{NewRun, Seat, StartedAtStop, Supervisor};
use crate::git::project::Project;
use crate::plan::pin;
use crate::store::{State, place};
use crate::text;

/// How the hook was registered and started.
pub struct Setting {
    /// Only a request starts a run. Otherwise each new session gets one.
    pub on_request: bool,
    pub trusts_the_signal: bool,
    /// Differs between two registrations of the hook.
    pub registration: String,
    /// The folder of the plugin that registered it.
    pub plugin: Option<PathBuf>,
    pub started: Instant,
    /// The folder that the client was started in, if it says.
    pub project_dir: Option<PathBuf>,
    pub working_dir: PathBuf,
    pub owner: Owner,
}

/// One event, with the run that it concerns.
struct Call<'a> {
    input: &'a Input,
    setting: &'a Setting,
    /// Equal for the same event through any registration.
    digest: String,
    /// The working tree that the agent is in.
    here: Project,
    supervisor: Supervisor,
    /// The latest run of the judge's tree, if this session owns it.
    own: Option<Run>,
}

pub fn answer(stdin: &[u8], setting: &Setting) -> Result<Answer> {
    let input = Input::parse(stdin)?;
    if setting.leaves_to_the_settings(input.event) {
        return Ok(Answer::default());
    }
    let handle = match input.event {
        EventName::PostToolBatch => batch::handle,
        EventName::UserPromptSubmit if input.thread.is_some() => meter::thread_prompted,
        _ if input.agent_id.is_some() => return Ok(Answer::default()),
        EventName::Stop => stop::handle,
        EventName::StopFailure => session::failed,
        EventName::UserPromptSubmit => prompt::handle,
        EventName::SessionStart => session::started,
        EventName::SessionEnd => session::ended,
        EventName::PreToolUse | EventName::Other => return Ok(Answer::default()),
    };
    let here = locate::tree_of(&input, setting);
    let (project, own) = match locate::run_of(&input.session_id, &here, setting) {
        Err(error) if prompt::is_for_ralph(&input.prompt) => {
            return Ok(prompt::refusal(error).fitted_to(&input));
        }
        found => found?,
    };
    if let Some(run) = &own {
        place::move_into_git(&project, run);
    }
    let digest =
        if input.event == EventName::PostToolBatch { String::new() } else { text::short_hash(stdin) };
    let mut call = Call { input: &input, setting, digest, here, supervisor: Supervisor::new(project), own };
    // Any event may end the run, and a slow notification must not cost the client the answer.
    if input.event != EventName::Stop && call.live_run().is_some_and(|run| run.rules.notify_command.is_some())
    {
        call.find_the_timeout();
    }
    let mut answer = handle(&mut call)?;
    answer
        .message
        .extend(call.supervisor.take_warnings().into_iter().map(|warning| format!("ralph: {warning}")));
    Ok(answer.fitted_to(&input))
}

impl Setting {
    /// The client runs both a plugin's hook and one in the settings, so the plugin's stands down.
    fn leaves_to_the_settings(&self, event: EventName) -> bool {
        let project_dir = self.project_dir.as_ref().unwrap_or(&self.working_dir);
        self.plugin.is_some() && files::answers(project_dir, &format!("{event:?}"))
    }
}

impl Call<'_> {
    fn transcript(&self) -> Option<&Path> {
        self.input.transcript_path.as_deref()
    }

    fn seat(&self) -> Seat {
        Seat { session_id: self.input.session_id.clone(), owner: self.setting.owner.clone() }
    }

    fn config(&self) -> Result<Config> {
        let mut config = config::files::load(&self.supervisor.project.root, Vec::new())?;
        if self.setting.trusts_the_signal {
            config.rules.goal = Goal::Trusted;
        }
        Ok(config)
    }

    /// Tells the judge how long the client waits for the answer to this event.
    fn find_the_timeout(&mut self) {
        let project_dir = self.setting.project_dir.as_ref().unwrap_or(&self.supervisor.project.root);
        let registrations = match &self.setting.plugin {
            Some(plugin) => files::plugin_registrations(plugin),
            None => files::registrations(self.input.client, project_dir),
        };
        let event = format!("{:?}", self.input.event);
        let entries = registrations.into_iter().filter(|found| found.event == event);
        self.supervisor.hook_limit = entries.min_by_key(|found| found.timeout).map(|registered| HookLimit {
            started: self.setting.started,
            timeout: registered.timeout,
            file: registered.file.display().to_string(),
        });
    }

    /// The session's run, if an event from the session concerns it.
    fn live_run(&self) -> Option<Run> {
        self.own.clone().filter(|run| matches!(run.ledger.status, Status::Running | Status::Interrupted))
    }

    /// Notes that the owner is there, which brings an interrupted run back.
    fn check_in(&self, state: &mut State, events: &mut Vec<Event>) {
        let run = &mut state.run;
        if !run.is_owned_by(&self.input.session_id) {
            return;
        }
        // A client that was killed never said that it had gone, and the time since was not the run's.
        if run.owner.pid.is_some() && run.owner != self.setting.owner {
            run.updated_at = Utc::now();
        }
        run.owner = self.setting.owner.clone();
        if run.ledger.status == Status::Interrupted {
            run.ledger.reopen();
            run.updated_at = Utc::now();
            events.push(self.supervisor.started(run, true, vec!["Its session is back".into()]));
        }
        if run.ledger.is_running() {
            run.session.adopt(self.input.prompt_id.as_deref());
        }
    }

    fn is_duplicate(&self, state: &mut State) -> bool {
        state.run.session.is_duplicate(&self.digest, &self.setting.registration)
    }

    /// Starts a run for this session. The inner error is the run that is in the way.
    fn begin(
        &self,
        task: &str,
        cursor: Cursor,
        late: Option<StartedAtStop>,
    ) -> Result<Result<Run, Box<Run>>> {
        if let Some(active) = self.supervisor.latest()?.filter(|run| run.ledger.is_running()) {
            return Ok(Err(Box::new(active)));
        }
        let config = self.config()?;
        let plan = pin::Choice::for_task(config.files.plan.as_deref(), task);
        let at_a_prompt = late.is_none();
        let opening =
            NewRun { seat: self.seat(), task: task.to_owned(), phase: None, plan, late, after: None };
        self.supervisor.begin(&config, opening, |state| {
            state.transcript = cursor;
            state.run.session.adopt(self.input.prompt_id.as_deref());
            if at_a_prompt {
                self.is_duplicate(state);
            }
        })
    }

    /// Whether the session is owed the one run that a hook without `--on-request` gives it.
    fn is_owed_a_run(&self) -> bool {
        !self.setting.on_request
            && self.own.is_none()
            && self.supervisor.store.earlier_run_of(&self.input.session_id).is_none()
    }

    /// Brings back the session's displaced run. Returns what to tell the user if an active one is in the way.
    fn restore_run(&mut self, is_wanted: impl Fn(Status) -> bool) -> Result<Option<String>> {
        let Some(state) = self.displaced_run().filter(|state| is_wanted(state.run.ledger.status)) else {
            return Ok(None);
        };
        // This frees the tree of a run whose owner is gone.
        self.supervisor.latest()?;
        if !self.supervisor.restore(&state)? {
            let status = state.run.ledger.status;
            return Ok(Some(format!(
                "this session's {status} run cannot go on while another run is active here, so the session is not supervised."
            )));
        }
        self.own = Some(state.run);
        Ok(None)
    }

    /// The session's last run, if later ones took its place.
    fn displaced_run(&self) -> Option<State> {
        let (store, session_id) = (&self.supervisor.store, &self.input.session_id);
        let earlier = self.own.is_none().then(|| store.earlier_run_of(session_id))??;
        // A run that came back and then changed hands left an outdated copy behind.
        let is_outdated = store.peek().ok()?.is_some_and(|latest| latest.run.id == earlier.run.id);
        (earlier.run.is_owned_by(session_id) && !is_outdated).then_some(earlier)
    }
}

/// Lines for the user, the first of which says who speaks.
fn from_ralph(mut lines: Vec<String>) -> Vec<String> {
    if let Some(first) = lines.first_mut() {
        first.insert_str(0, "ralph: ");
    }
    lines
}
