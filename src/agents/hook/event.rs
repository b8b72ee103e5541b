//! What a client tells ralph's hook.

use std::path::PathBuf;

use crate::agents::attempt::{Activity, BackgroundTask};
use crate::agents::host::Host;

/// The moments that ralph listens to. Each host has its own names for them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum HookEvent {
    #[default]
    Stop,
    /// An API error has cut the turn off.
    ApiFailure,
    Prompt,
    /// The agent uses tools, and is about to make another request.
    MidTurn,
    SessionStart,
    SessionEnd,
    /// An event that ralph has no use for.
    Other,
}

/// One event, in the same terms whichever client sent it.
#[derive(Debug, Default)]
pub struct Input {
    pub host: Host,
    pub event: HookEvent,
    pub session_id: String,
    /// The client's process, if it says which that is.
    pub owner_pid: Option<u32>,
    pub cwd: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
    /// The same for every event that one prompt leads to.
    pub prompt_id: Option<String>,
    /// The subagent that the event comes from, if any.
    pub agent_id: Option<String>,
    /// That subagent's transcript, where nothing ties it to the session's own.
    pub thread: Option<PathBuf>,
    /// What the user typed, with a command to ralph spelled `/ralph`.
    pub prompt: String,
    /// The prompt is the client's own, which tells an agent that has stopped to go on.
    pub is_nudge: bool,
    pub follows_compaction: bool,
    /// The session takes the place of one whose history the user has cleared.
    pub follows_clear: bool,
    /// Either that, or the session is a new one in a host that does not say which.
    pub may_follow_clear: bool,
    /// A hook has sent the agent back since the user's prompt.
    pub follows_block: bool,
    /// The event's permission mode is plan mode. Most hosts tell of that only in their transcript.
    pub names_plan_mode: bool,
    /// If the event bears its time, an equal one is the same event through another registration.
    pub sent_at: Option<chrono::DateTime<chrono::Utc>>,
    pub last_message: Option<String>,
    pub background: Vec<BackgroundTask>,
    pub wake_ups: Vec<WakeUp>,
    pub tool_calls: Vec<Activity>,
}

/// A prompt that the client is to send the agent by itself, at a set time.
#[derive(Debug)]
pub struct WakeUp {
    pub id: String,
    pub prompt: String,
}

impl Input {
    pub fn last_tool_use_id(&self) -> Option<&str> {
        match self.tool_calls.last()? {
            Activity::ToolCall { id, .. } => Some(id),
            _ => None,
        }
    }
}
