//! The clients that run ralph as a hook. They share the form of their hook settings and of their events.

/// Each event that ralph listens to, with its timeout in seconds.
type Events = &'static [(&'static str, u32)];

const CLAUDE_EVENTS: Events = &[
    // ralph gives each check a deadline of its own, so the client should never cut in.
    ("Stop", 86_400),
    // These may pin a big repository, or end a run and notify.
    ("UserPromptSubmit", 600),
    ("PostToolBatch", 600),
    ("SessionStart", 600),
    ("StopFailure", 60),
    // The user is waiting to leave. Without a timeout the client allows 1.5 seconds.
    ("SessionEnd", 60),
];

const CODEX_EVENTS: Events = &[
    ("Stop", 86_400),
    ("UserPromptSubmit", 600),
    // No answer to a tool event ends Codex's turn, but one to this event refuses the tool.
    ("PreToolUse", 600),
    ("SessionStart", 600),
    // Codex allows no more, and warns at every start of an entry that asks for more.
    ("SessionEnd", 3),
];

/// Claude Code's way to say something, and Codex's. Codex refuses a slash command that it does not know.
const CODEX_WORDING: [(&str, &str); 5] = [
    ("`/ralph ", "`$ralph "),
    ("\n/ralph ", "\n$ralph "),
    ("`claude --continue`", "`codex resume`"),
    ("`claude --worktree NAME`", "`git worktree add`"),
    ("`ralph init`", "`ralph init --agent codex`"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Client {
    #[default]
    Claude,
    Codex,
}

impl Client {
    pub const ALL: [Client; 2] = [Client::Claude, Client::Codex];

    pub fn program(self) -> &'static str {
        match self {
            Client::Claude => "claude",
            Client::Codex => "codex",
        }
    }

    /// What the user types to ask for a run.
    pub fn command(self) -> &'static str {
        match self {
            Client::Claude => "/ralph",
            Client::Codex => "$ralph",
        }
    }

    /// The command line that sets this client up.
    pub fn init(self) -> &'static str {
        match self {
            Client::Claude => "ralph init",
            Client::Codex => "ralph init --agent codex",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Client::Claude => "Claude Code",
            Client::Codex => "Codex",
        }
    }

    pub fn events(self) -> Events {
        match self {
            Client::Claude => CLAUDE_EVENTS,
            Client::Codex => CODEX_EVENTS,
        }
    }

    /// Advice that was written for Claude Code, with the commands that this client's user types.
    pub fn reword(self, advice: &str) -> String {
        let wording = if self == Client::Codex { &CODEX_WORDING[..] } else { &[] };
        wording.iter().fold(advice.to_owned(), |advice, (old, new)| advice.replace(old, new))
    }
}
