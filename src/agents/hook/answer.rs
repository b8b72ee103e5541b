//! What a hook may answer.

/// The hook's reply to one event. The default lets the agent go on or stop as it likes, and prints nothing.
#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    pub action: Option<HookAction>,
    /// The lines to show the user.
    pub message: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum HookAction {
    /// Send the agent back to work with this reason.
    Block(String),
    /// Add this to the agent's context.
    Inform(String),
    /// Make no further model request, and show the user this.
    Halt(String),
}

impl Answer {
    pub fn say(message: Vec<String>) -> Answer {
        Answer { action: None, message }
    }
}
