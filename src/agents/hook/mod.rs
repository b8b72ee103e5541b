//! The protocol between a client and ralph's hook: an event comes in as JSON, and an answer goes out.
//!
//! Its terms are Claude Code's. A host that differs from them has a `Translation` in its own folder.

mod answer;
mod event_name;
mod input;
mod prompt;

pub use self::answer::{Answer, HookAction};
pub use self::event_name::EventName;
pub use self::input::Input;
pub(super) use self::input::ToolCall;
pub use self::prompt::Prompt;
