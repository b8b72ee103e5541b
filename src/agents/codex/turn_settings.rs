//! The settings under which Codex runs a turn. Its transcript has them, and its hook events do not.

use std::path::Path;

use serde::Deserialize;

use crate::agents::transcript::lines;
use crate::agents::transcript::request::is_of_kind;

#[derive(Deserialize)]
struct Row {
    payload: TurnSettings,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TurnSettings {
    collaboration_mode: Option<CollaborationMode>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CollaborationMode {
    mode: String,
}

impl TurnSettings {
    /// Those of the latest turn. Codex writes them before it calls the turn's first hook.
    pub fn read(transcript: Option<&Path>) -> TurnSettings {
        let latest = transcript.and_then(|path| lines::find_last(path, |_, line| parse(line)));
        latest.unwrap_or_default()
    }

    pub fn is_plan_mode(&self) -> bool {
        self.collaboration_mode.as_ref().is_some_and(|it| it.mode == "plan")
    }
}

/// A row in an unknown form says nothing, and neither may an earlier turn's in its place.
fn parse(line: &[u8]) -> Option<TurnSettings> {
    if !is_of_kind(line, r#""type":"turn_context""#) {
        return None;
    }
    Some(serde_json::from_slice::<Row>(line).map(|row| row.payload).unwrap_or_default())
}
