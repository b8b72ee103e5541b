//! What passes between a client and ralph's hook, in no client's terms: an [`Input`] in, an [`Answer`] out.
//!
//! `wire` is the JSON that the clients have in common. Each host reads and writes its own form of that.

mod answer;
mod event;
mod prompt;
pub mod wire;

pub use self::answer::{Answer, HookAction};
pub use self::event::{HookEvent, Input, WakeUp};
pub use self::prompt::Prompt;
