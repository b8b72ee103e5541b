//! The state file's format.

use serde::{Deserialize, Serialize};

use crate::agents::transcript::Cursor;
use crate::cost::spend::CostSource;
use crate::engine::event::Dollars;
use crate::engine::run::Run;

pub const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    #[serde(flatten)]
    pub run: Run,
    #[serde(default)]
    pub transcript: Cursor,
}

pub enum Content {
    Ours(Box<State>),
    Newer(u64),
    /// Damaged, or the unversioned file of the shell scripts.
    Foreign,
}

/// The keys that are derived for scripts to read, and never read back.
#[derive(Serialize)]
struct Stored<'a> {
    version: u64,
    cumulative_cost: Dollars,
    cost_source: CostSource,
    #[serde(flatten)]
    state: &'a State,
}

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

pub fn encode(state: &State) -> serde_json::Result<Vec<u8>> {
    let spend = &state.run.ledger.spend;
    let stored = Stored {
        version: FORMAT_VERSION,
        cumulative_cost: Dollars(spend.total()),
        cost_source: spend.source(),
        state,
    };
    let mut bytes = serde_json::to_vec_pretty(&stored)?;
    bytes.push(b'\n');
    Ok(bytes)
}

pub fn decode(bytes: &[u8]) -> Content {
    match serde_json::from_slice(bytes) {
        Ok(Versioned { version: FORMAT_VERSION }) => match serde_json::from_slice::<State>(bytes) {
            Ok(state) if is_run_id(&state.run.id) => Content::Ours(Box::new(state)),
            _ => Content::Foreign,
        },
        Ok(Versioned { version }) if version > FORMAT_VERSION => Content::Newer(version),
        _ => Content::Foreign,
    }
}

/// Whose run it is, without decoding the rest. `None` unless the format is this ralph's.
pub fn session_of(bytes: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Head {
        version: u64,
        session_id: String,
    }
    let head: Head = serde_json::from_slice(bytes).ok()?;
    (head.version == FORMAT_VERSION).then_some(head.session_id)
}

/// An id names a folder and a ref.
fn is_run_id(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}
