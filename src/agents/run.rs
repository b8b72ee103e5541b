//! One agent process, watched from its start to its end.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use chrono::{Local, Utc};
use tempfile::TempPath;

use super::attempt::{Activity, Attempt, Failure, FailureKind};
use super::feed::Feed;
use super::records::RecordMeter;
use super::{FileOption, Launch, Reader};
use crate::cost::money::Money;
use crate::cost::price::Overrides;
use crate::git::without_location;
use crate::os::command_log::CommandLog;
use crate::os::process::{self, Control, Exit, Job};
use crate::text;

/// How long a client may stay after its result.
const LINGER: Duration = Duration::from_secs(3);
/// How often the client's records are read while its stream says nothing.
const READ_RECORDS_EVERY: Duration = Duration::from_millis(500);
const UNCOUNTED_SUBAGENTS: &str =
    "subagents have worked whose cost the client does not show, so the run has cost more than ralph counts";
const STDERR_KEPT: usize = 64 << 10;

/// An agent that is ready to start.
pub struct AgentProcess<'a> {
    pub launch: Launch,
    pub reader: Box<dyn Reader>,
    pub prices: &'a Overrides,
    pub folder: &'a Path,
    pub prompt: &'a str,
    /// Variables besides those of the launch.
    pub env: &'a [(&'a str, &'a str)],
    /// How long the agent may print nothing.
    pub hang_timeout: Option<Duration>,
    pub log: CommandLog,
}

/// Whoever pays for the process: it hears what the agent does, and says when to stop.
pub trait Observer {
    fn show(&mut self, activities: Vec<Activity>);

    /// The agent prints so much that only samples are shown from here on.
    fn flooded(&mut self);

    /// The process has now cost this much.
    fn cost_changed(&mut self, spent: Money);

    /// Whether the budget or the time is used up, so that no more work may begin.
    fn limit_is_reached(&self, spent: Money) -> bool;

    fn is_out_of_time(&self) -> bool;

    /// Whether a signal, a key or a cancel has come.
    fn control(&mut self) -> Control;
}

pub struct FinishedProcess {
    pub attempt: Attempt,
    pub stopped_for: Option<StopReason>,
    /// The agent did something, so it cost something, whatever the stream says.
    pub was_active: bool,
}

/// Why ralph ended the process.
#[derive(Clone, Copy, PartialEq)]
pub enum StopReason {
    /// A signal, a key or `ralph cancel`.
    Asked,
    /// The budget or the time is used up.
    Limit,
    Silence,
    /// The client keeps retrying a request that cannot succeed.
    FutileRetries,
    /// The client stayed after its result.
    Lingering,
}

struct Watch<'a> {
    observer: &'a mut dyn Observer,
    reader: Box<dyn Reader>,
    feed: Feed,
    meter: Option<RecordMeter>,
    metered_at: Instant,
    hang_timeout: Option<Duration>,
    spent: Money,
    heard_at: Instant,
    result_at: Option<Instant>,
    stopped_for: Option<StopReason>,
}

impl AgentProcess<'_> {
    pub fn run(self, observer: &mut dyn Observer) -> FinishedProcess {
        let AgentProcess { launch, reader, prices, folder, prompt, env, hang_timeout, mut log } = self;
        let Some(program) = process::locate(&launch.program, folder) else {
            return not_started(&launch, "it is not installed, not on PATH or not executable");
        };
        // Silence and the time limit bound the process, and the watch sees to both.
        let job = Job::new(program, folder, Duration::MAX).args(&launch.args).input(prompt);
        // OpenCode works in the folder that this variable names, wherever it is started.
        let mut job = job.env("PWD", folder);
        let own_env = launch.env.iter().map(|(name, value)| (*name, value.as_str()));
        for (name, value) in own_env.chain(env.iter().copied()) {
            job = job.env(name, value);
        }
        let file = match launch.file.as_ref().map(FileOption::write).transpose() {
            Ok(file) => file,
            Err(error) => {
                return not_started(&launch, &format!("a file in TMPDIR cannot be written ({error})"));
            }
        };
        if let Some((option, path)) = &file {
            job = job.args([option]).args([path]);
        }
        let mut watch = Watch {
            observer,
            reader,
            feed: Feed::default(),
            meter: launch.records.clone().map(|records| RecordMeter::new(records, prices, Utc::now())),
            metered_at: Instant::now(),
            hang_timeout,
            spent: Money::ZERO,
            heard_at: Instant::now(),
            result_at: None,
            stopped_for: None,
        };
        let mut stderr = Vec::new();
        let exit = without_location(job).interrupt_first().watch(|activity| {
            if let process::JobEvent::Stdout(bytes) | process::JobEvent::Stderr(bytes) = activity {
                log.write(bytes);
                watch.heard_at = Instant::now();
            }
            match activity {
                process::JobEvent::Stdout(bytes) => watch.hear(bytes),
                process::JobEvent::Stderr(bytes) => {
                    stderr.extend_from_slice(bytes);
                    stderr.drain(..stderr.len().saturating_sub(STDERR_KEPT));
                }
                process::JobEvent::Tick => return watch.tick(),
            }
            Control::Continue
        });
        log.finish();
        match exit {
            Ok(exit) => watch.finish(exit, &String::from_utf8_lossy(&stderr)),
            Err(error) => not_started(&launch, &error.to_string()),
        }
    }
}

impl FileOption {
    /// The file is removed when its path is dropped.
    fn write(&self) -> io::Result<(&'static str, TempPath)> {
        let path = tempfile::NamedTempFile::with_suffix(self.extension)?.into_temp_path();
        fs::write(&path, self.content)?;
        Ok((self.option, path))
    }
}

impl Watch<'_> {
    fn hear(&mut self, bytes: &[u8]) {
        // What a lingering client says when it is interrupted must not take the place of its result.
        if self.stopped_for == Some(StopReason::Lingering) {
            return;
        }
        let heard = self.feed.push(bytes, &mut *self.reader);
        self.observer.show(heard.activities);
        if heard.is_flood {
            self.observer.flooded();
        }
        if heard.tools_returned {
            self.read_records();
        }
        self.note_cost();
        if self.reader.has_result() {
            self.result_at.get_or_insert_with(Instant::now);
        } else {
            self.result_at = None;
        }
        // An answer that crosses the budget may be the last one, and is judged. More work is not begun.
        if heard.tools_returned && self.observer.limit_is_reached(self.spent) {
            self.stopped_for.get_or_insert(StopReason::Limit);
        }
    }

    fn read_records(&mut self) {
        self.metered_at = Instant::now();
        if let Some(meter) = &mut self.meter {
            meter.advance(self.reader.session());
        }
    }

    fn metered(&self) -> Option<Money> {
        self.meter.as_ref()?.spent()
    }

    fn note_cost(&mut self) {
        let spent = self.metered().unwrap_or_else(|| self.reader.spent());
        if self.spent != spent {
            self.spent = spent;
            self.observer.cost_changed(spent);
        }
    }

    /// A subagent's tools are not in the stream, so it is stopped when it spends on after the budget is used up.
    fn watch_records(&mut self) {
        let before = self.spent;
        self.read_records();
        self.note_cost();
        if self.spent > before && self.result_at.is_none() && self.observer.limit_is_reached(before) {
            self.stopped_for.get_or_insert(StopReason::Limit);
        }
    }

    fn tick(&mut self) -> Control {
        if self.metered_at.elapsed() >= READ_RECORDS_EVERY {
            self.watch_records();
        }
        self.observer.show(Vec::from_iter(self.feed.sample()));
        let control = self.observer.control();
        let reason = match self.result_at {
            _ if control != Control::Continue => Some(StopReason::Asked),
            Some(since) if since.elapsed() >= LINGER => Some(StopReason::Lingering),
            Some(_) => None,
            None if self.observer.is_out_of_time() => Some(StopReason::Limit),
            None if self.reader.doomed() => Some(StopReason::FutileRetries),
            None if self.hang_timeout.is_some_and(|timeout| self.heard_at.elapsed() >= timeout) => {
                Some(StopReason::Silence)
            }
            None => None,
        };
        self.stopped_for = self.stopped_for.or(reason);
        control.max(if self.stopped_for.is_some() { Control::Stop } else { Control::Continue })
    }

    fn finish(mut self, exit: Exit, stderr: &str) -> FinishedProcess {
        self.hear(b"\n");
        self.observer.show(Vec::from_iter(self.feed.sample()));
        self.read_records();
        if self.reader.left_out_subagents() && self.metered().is_none() {
            self.observer.show(vec![Activity::Warning { text: UNCOUNTED_SUBAGENTS.into() }]);
        }
        let code = if let Exit::Code(code) = exit { Some(code) } else { None };
        let spent = self.reader.spent();
        let has_result = self.reader.has_result();
        let mut attempt = self.reader.finish(code, stderr, Local::now());
        if let Some(meter) = self.meter {
            meter.settle(&mut attempt);
        }
        match (self.stopped_for, self.hang_timeout) {
            // An answer that was whole before the agent could be stopped is paid for, and is judged.
            (Some(StopReason::Limit), _) if has_result && attempt.outcome.is_ok() => self.stopped_for = None,
            // A client that is interrupted may leave the request under way out of its own total.
            (Some(StopReason::Limit), _) => {
                attempt.reported_cost = attempt.reported_cost.map(|reported| reported.max(spent));
            }
            (Some(StopReason::Silence), Some(timeout)) => {
                let message = format!(
                    "the agent was silent for {} (regent.hang_timeout_seconds) and was ended",
                    text::duration(timeout)
                );
                attempt.outcome = Err(Failure { kind: FailureKind::Transient, message });
            }
            _ => {}
        }
        FinishedProcess { attempt, stopped_for: self.stopped_for, was_active: self.feed.was_active() }
    }
}

impl FinishedProcess {
    pub fn has_cost(&self) -> bool {
        self.attempt.reported_cost.is_some() || !self.attempt.charges.is_empty()
    }

    /// Whether the agent did work whose cost is not known. A request that was refused is no work.
    pub fn did_unmetered_work(&self) -> bool {
        let was_refused = self.stopped_for.is_none()
            && self.attempt.outcome.as_ref().is_err_and(|failure| failure.kind != FailureKind::Transient);
        self.was_active && !self.has_cost() && !was_refused
    }
}

fn not_started(launch: &Launch, why: &str) -> FinishedProcess {
    let message = format!(
        "cannot run the agent `{}`: {why}. Install it, or correct agent.command or --agent",
        launch.program
    );
    let attempt = Attempt::that_ended(Err(Failure { kind: FailureKind::Fatal, message }));
    FinishedProcess { attempt, stopped_for: None, was_active: false }
}
