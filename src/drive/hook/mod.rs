//! The driver inside a live agent: one process for each event that the client reports.

mod batch;
mod locate;
mod meter;
mod prompt;
mod request;
mod session;
mod stop;
mod unknown_host;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use clap::ValueEnum;
use serde_json::Value;

use crate::agents::hook::wire::WireEvent;
use crate::agents::hook::{Answer, HookEvent, Input};
use crate::agents::hook_settings::files;
use crate::agents::host::Host;
use crate::agents::transcript::Cursor;
use crate::config::{Config, subproject};
use crate::drive::looping::Flags;
use crate::engine::contract::Contract;
use crate::engine::owner;
use crate::engine::run::{Assignment, Owner, Run};
use crate::engine::status::Status;
use crate::engine::supervisor::{Fact, NewRun, SpentBefore, StartedAtStop, Supervisor};
use crate::gates::HookLimit;
use crate::git::project::Project;
use crate::git::tree::EarlyStatus;
use crate::os::shell::sh_line;
use crate::store::{Reading, Store, place};
use crate::{messages, text};

/// How the hook was registered and started.
pub struct HookLaunch {
    /// Only a request starts a run. Otherwise each new session gets one.
    pub on_request: bool,
    pub trusts_the_signal: bool,
    /// The host that the entry names.
    pub host: Option<String>,
    /// Differs between two registrations of the hook.
    pub registration: Vec<OsString>,
    /// The folder of the plugin that registered it.
    pub plugin: Option<PathBuf>,
    pub started: Instant,
    /// The folder that the client was started in, if it says.
    pub project_dir: Option<PathBuf>,
    pub working_dir: PathBuf,
}

/// One event, with the run that it concerns.
struct HookCall<'a> {
    input: &'a Input,
    launch: &'a HookLaunch,
    /// Equal for the same event through any registration.
    digest: String,
    /// The working tree that the agent is in.
    here: Project,
    supervisor: Supervisor,
    /// The latest run of the supervisor's tree, if this session owns it. A batch of tools gets it without its lists.
    own: Option<Run>,
}

/// The JSON objects to print, one to a line. An empty one has nothing to say.
pub fn answer(stdin: &[u8], launch: &HookLaunch) -> Result<Vec<Value>> {
    let event = WireEvent::parse(stdin)?;
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let host = match (launch.host.as_deref(), event.unknown_sender()) {
        (Some(name), _) => Host::from_str(name, true).map_err(|_| name),
        (None, Some(name)) => Err(name),
        (None, None) => Ok(Host::that_sent(&event, &variable)),
    };
    let host = match host {
        Ok(host) => host,
        Err(name) => return Ok(vec![unknown_host::answer(name, &event)]),
    };
    let input = host.read(event, &variable)?;
    let answer = handle(&input, stdin, launch).unwrap_or_else(|error| let_go(&format!("{error:#}")));
    Ok(host.write(answer, input.event))
}

/// The answer when ralph cannot do its job.
pub fn let_go(why: &str) -> Answer {
    Answer::say(vec![format!("ralph is not supervising and lets the agent stop: {why}")])
}

fn handle(input: &Input, stdin: &[u8], launch: &HookLaunch) -> Result<Answer> {
    if launch.leaves_to_the_settings(input.event) {
        return Ok(Answer::default());
    }
    let handle = match input.event {
        HookEvent::MidTurn => batch::handle,
        HookEvent::Prompt if input.thread.is_some() => meter::thread_prompted,
        _ if input.agent_id.is_some() => return Ok(Answer::default()),
        HookEvent::Stop => stop::handle,
        HookEvent::ApiFailure => session::failed,
        HookEvent::Prompt => prompt::handle,
        HookEvent::SessionStart => session::started,
        HookEvent::SessionEnd => session::ended,
        HookEvent::Other => return Ok(Answer::default()),
    };
    let here = locate::tree_of(input, launch);
    let ends_a_turn = input.event == HookEvent::Stop && Store::of(&here).is_running_for(&input.session_id);
    let early_status = if ends_a_turn { EarlyStatus::start(&here) } else { None };
    let reading = if input.event == HookEvent::MidTurn { Reading::WithoutLists } else { Reading::Whole };
    let (project, own) = match locate::run_of(&input.session_id, &here, launch, reading) {
        Err(error) if prompt::is_for_ralph(&input.prompt) => {
            return Ok(prompt::refusal(error));
        }
        found => found?,
    };
    if let Some(run) = &own {
        place::move_into_git(&project, run);
    }
    let digest = if input.event == HookEvent::MidTurn { String::new() } else { text::short_hash(stdin) };
    let mut call = HookCall { input, launch, digest, here, supervisor: Supervisor::new(project), own };
    call.supervisor.early_status.set(early_status);
    call.prepare_for_slow_work();
    let mut answer = handle(&mut call)?;
    answer
        .message
        .extend(call.supervisor.take_warnings().into_iter().map(|warning| format!("ralph: {warning}")));
    Ok(answer)
}

impl HookLaunch {
    /// The client runs both a plugin's hook and one in the settings, so the plugin's stands down.
    fn leaves_to_the_settings(&self, event: HookEvent) -> bool {
        let project_dir = self.project_dir.as_ref().unwrap_or(&self.working_dir);
        self.plugin.is_some() && files::answers(project_dir, event)
    }
}

impl HookCall<'_> {
    fn transcript(&self) -> Option<&Path> {
        self.input.transcript.as_deref()
    }

    fn owner(&self) -> Owner {
        owner::of_hook(self.input)
    }

    /// Why the agent cannot commit, and what the user can do about it.
    fn obstacle_to_commits(&self) -> Option<String> {
        let host = self.input.host;
        let flag = host.row().flag_to_allow_a_folder?;
        let folders = self.here.git_dirs();
        if !folders.iter().any(|folder| host.protocol().forbids_writing(self.input, folder)) {
            return None;
        }
        let flags =
            sh_line(folders.iter().filter_map(|folder| folder.to_str()).flat_map(|folder| [flag, folder]))?;
        Some(messages::user::sandbox_forbids_commits(host.name(), &flags))
    }

    fn config(&self, flags: &Flags) -> Result<Config> {
        let root = &self.supervisor.project.root;
        // The agent may have wandered, so the folder that its client was started in comes first.
        let cwd = self.launch.working_dir.join(self.input.cwd.clone().unwrap_or_default());
        let subproject = subproject::around(root, self.launch.project_dir.as_ref().unwrap_or(&cwd));
        flags.load(root, subproject.as_deref())
    }

    /// Any event may end the run, and neither a check nor a notification must cost the client the answer.
    fn prepare_for_slow_work(&mut self) {
        let project_dir =
            self.launch.project_dir.clone().unwrap_or_else(|| self.supervisor.project.root.clone());
        let plugin = self.launch.plugin.clone();
        let interrupt = self.supervisor.interrupt.clone();
        let Input { host, event, .. } = *self.input;
        self.supervisor.own_client.name = Some(host.program().to_owned());
        let started = self.launch.started;
        self.supervisor.prepare_hook = Some(Box::new(move || {
            // If signals cannot be caught, one ends the hook as it would have before the slow work.
            let _ = interrupt.catch_signals();
            let registrations = match &plugin {
                Some(plugin) => files::plugin_registrations(plugin),
                None => files::registrations(host, &project_dir),
            };
            let shortest = registrations
                .into_iter()
                .filter(|found| found.hook.event == event)
                .min_by_key(|found| found.hook.timeout)?;
            Some(HookLimit {
                started,
                timeout: shortest.hook.timeout,
                file: shortest.file.display().to_string(),
            })
        }));
    }

    /// The session's run, if an event from the session concerns it.
    fn live_run(&self) -> Option<Run> {
        self.own.clone().filter(|run| matches!(run.ledger().status, Status::Running | Status::Interrupted))
    }

    /// Notes that the owner is there, which brings an interrupted run back.
    fn check_in(&self) -> Fact {
        Fact::SessionIsActive { owner: self.owner(), prompt_id: self.input.prompt_id.clone() }
    }

    /// Drops the rest of a submission if another registration of the hook has brought this event already.
    fn unless_duplicate(&self) -> Fact {
        let mut registration = text::short_hash(format!("{:?}", self.launch.registration));
        if self.input.sent_at.is_some() {
            // A host may run one command twice, from two files.
            registration += &std::process::id().to_string();
        }
        Fact::HookCalled { event_digest: self.digest.clone(), registration }
    }

    fn adopt_prompt(&self) -> Fact {
        Fact::PromptBelongsToRun(self.input.prompt_id.clone())
    }

    /// Starts a run for this session. The inner error is the run that is in the way.
    fn begin(
        &self,
        task: &str,
        flags: &Flags,
        cursor: Cursor,
        at_stop: Option<StartedAtStop>,
    ) -> Result<Result<Run, Box<Run>>> {
        if let Some(active) = self.supervisor.latest()?.filter(|run| run.ledger().is_running()) {
            return Ok(Err(Box::new(active)));
        }
        let config = self.config(flags)?;
        let mut facts = vec![Fact::TranscriptStartsAt(Box::new(cursor)), self.adopt_prompt()];
        if at_stop.is_none() {
            facts.push(self.unless_duplicate());
        }
        let new = NewRun {
            owner: self.owner(),
            job: Assignment { task: task.to_owned(), flags: flags.0.clone(), ..Assignment::default() },
            contract: if self.launch.trusts_the_signal { Contract::UNCHECKED } else { Contract::TASK },
            plan: config.plan_for(&self.supervisor.project.root, task),
            document: None,
            at_stop,
            spent_before: SpentBefore::default(),
            pinned_by: None,
            facts,
        };
        self.supervisor.begin(&config, new)
    }

    /// Whether the session is due the one run that a hook without `--on-request` gives it.
    fn is_due_a_run(&self) -> bool {
        !self.launch.on_request
            && self.own.is_none()
            && self.supervisor.store.earlier_run_of(&self.input.session_id).is_none()
    }

    /// Brings back the session's displaced run. Returns what to tell the user if an active one is in the way.
    fn restore_run(&mut self, is_wanted: impl Fn(Status) -> bool) -> Result<Option<String>> {
        let Some(displaced) = self.displaced_run().filter(|run| is_wanted(run.ledger().status)) else {
            return Ok(None);
        };
        // This frees the tree of a run whose owner is gone.
        self.supervisor.latest()?;
        self.own = self.supervisor.restore(&displaced.id, None)?;
        if self.own.is_some() {
            return Ok(None);
        }
        let status = displaced.ledger().status;
        Ok(Some(format!(
            "this session's {status} run cannot go on while another run is active here, so the session is not supervised."
        )))
    }

    /// The session's last run, if later ones took its place.
    fn displaced_run(&self) -> Option<Run> {
        if self.own.is_some() {
            return None;
        }
        let store = &self.supervisor.store;
        let earlier = store.earlier_run_of(&self.input.session_id)?;
        // A run that came back and then changed hands left an outdated copy behind.
        let is_outdated = store.peek().ok()?.is_some_and(|latest| latest.id == earlier.id);
        if earlier.is_owned_by(&self.input.session_id) && !is_outdated { Some(earlier) } else { None }
    }
}

/// Lines for the user, the first of which says who speaks.
fn from_ralph(mut lines: Vec<String>) -> Vec<String> {
    if let Some(first) = lines.first_mut() {
        first.insert_str(0, "ralph: ");
    }
    lines
}
