//! Follows the transcript files of a session that the hook supervises, for its cost and its tasks.
//!
//! The cursor tells each row's format by its content, and the client's own folder reads the row. `request`
//! lists the formats beside Claude Code's.

mod cursor;
pub(super) mod lines;
pub(super) mod position;
pub(super) mod request;
#[cfg(test)]
mod tests;

pub use self::claude::last_reply::{Expected, await_reply};
pub use self::claude::row::TypedPrompt;
pub use self::cursor::Cursor;
pub use self::position::FilePosition;
use super::claude::transcript as claude;
pub use super::conversation::meter::{Paid, Recent};
pub use super::conversation::work::{OpenCall, Work};
