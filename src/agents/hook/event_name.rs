//! The events that ralph's hook listens to.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub enum EventName {
    #[default]
    Stop,
    StopFailure,
    UserPromptSubmit,
    PostToolBatch,
    PreToolUse,
    SessionStart,
    SessionEnd,
    /// An event that ralph has no use for.
    #[serde(other)]
    Other,
}

impl EventName {
    /// The name in a client's settings, in its input and in the hook's answer.
    pub fn name(self) -> &'static str {
        match self {
            EventName::Stop => "Stop",
            EventName::StopFailure => "StopFailure",
            EventName::UserPromptSubmit => "UserPromptSubmit",
            EventName::PostToolBatch => "PostToolBatch",
            EventName::PreToolUse => "PreToolUse",
            EventName::SessionStart => "SessionStart",
            EventName::SessionEnd => "SessionEnd",
            EventName::Other => "Other",
        }
    }
}

/// Settings may name any event, so their names stay strings.
impl PartialEq<EventName> for String {
    fn eq(&self, event: &EventName) -> bool {
        self == event.name()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::host::Host;

    #[test]
    fn each_registered_event_is_read_back_by_its_name() {
        for (event, _) in Host::ALL.into_iter().flat_map(Host::events) {
            assert_eq!(serde_json::from_value::<EventName>(event.name().into()).unwrap(), *event);
        }
    }
}
