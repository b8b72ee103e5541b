//! One line of a script, in no vendor's format.

use serde_json::{Value, json};

/// What `delegate` asks of a subagent, by which the model knows one.
pub const SUBAGENT_PROMPT: &str = "You are the scripted subagent.";

#[derive(Clone, Default)]
pub struct Reply {
    pub text: Option<String>,
    pub call: Option<Call>,
    pub usage: Usage,
    pub failure: Option<Failure>,
}

#[derive(Clone)]
pub enum Call {
    /// Each client has its own name for the shell tool.
    Shell(String),
    Tool(&'static str, Value),
}

/// Tokens. `input` leaves out the cached ones.
#[derive(Clone, Copy)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

#[derive(Clone)]
pub struct Failure {
    pub status: u16,
    kind: &'static str,
    message: &'static str,
}

pub fn say(text: &str) -> Reply {
    Reply::default().saying(text)
}

pub fn shell(command: &str) -> Reply {
    Reply { call: Some(Call::Shell(command.into())), ..Reply::default() }
}

pub fn tool(name: &'static str, input: Value) -> Reply {
    Reply { call: Some(Call::Tool(name, input)), ..Reply::default() }
}

pub fn delegate(in_background: bool) -> Reply {
    tool(
        "Agent",
        json!({"description": "a side job", "prompt": SUBAGENT_PROMPT, "run_in_background": in_background}),
    )
}

pub fn overloaded() -> Reply {
    failure(503, "overloaded_error", "Overloaded")
}

pub fn bad_key() -> Reply {
    failure(401, "authentication_error", "Incorrect API key provided")
}

/// No client retries this, so a test that outruns its script ends at once.
pub fn script_is_over() -> Reply {
    failure(400, "invalid_request_error", "the script is over")
}

fn failure(status: u16, kind: &'static str, message: &'static str) -> Reply {
    Reply { failure: Some(Failure { status, kind, message }), ..Reply::default() }
}

impl Reply {
    pub fn saying(self, text: &str) -> Reply {
        Reply { text: Some(text.into()), ..self }
    }

    pub fn using(self, usage: Usage) -> Reply {
        Reply { usage, ..self }
    }

    /// At the $20 that a million output tokens cost with Claude Code's default model.
    pub fn costing(self, dollars: u64) -> Reply {
        self.using(Usage { input: 0, output: dollars * 50_000, cache_read: 0, cache_write: 0 })
    }
}

impl Usage {
    /// The input with its cached tokens, as OpenAI and Google count it.
    pub fn prompt(self) -> u64 {
        self.input + self.cache_read + self.cache_write
    }
}

impl Default for Usage {
    fn default() -> Usage {
        Usage { input: 500, output: 100, cache_read: 0, cache_write: 0 }
    }
}

impl Failure {
    /// Every client reads this shape.
    pub fn body(&self) -> Value {
        json!({"type": "error", "error": {"type": self.kind, "message": self.message}})
    }
}
