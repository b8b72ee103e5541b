//! A row that gives one request's usage, in the transcript of any host but Claude Code.

use chrono::{DateTime, Utc};
use memchr::memmem;

use super::position::FilePosition;
use crate::agents::conversation::meter::{Meter, Reply, UNKNOWN_MODEL};
use crate::agents::conversation::usage::WireUsage;
use crate::agents::{codex, copilot, gemini};
use crate::cost::price::Usage;

/// A row names its type within this many bytes, so a long row of another kind is not searched through.
const HEAD: usize = 256;

/// Reads a row of one client's transcript.
pub type RowReader = fn(&[u8]) -> Option<Request>;

const FORMATS: [RowReader; 3] =
    [codex::rollout::request, copilot::transcript::request, gemini::transcript::request];

pub struct Request {
    pub id: Option<String>,
    pub model: Option<String>,
    pub usage: Usage,
    pub at: Option<DateTime<Utc>>,
}

impl Request {
    pub fn of(line: &[u8]) -> Option<Request> {
        FORMATS.iter().find_map(|format| format(line))
    }

    /// Meters the request if it is news.
    pub fn count(self, position: &mut FilePosition, meter: &mut Meter) {
        if position.admit(self.at) {
            let model = self.model.as_deref().unwrap_or(UNKNOWN_MODEL);
            let reply =
                Reply { id: self.id.as_deref(), model, usage: &WireUsage::from(self.usage), at: self.at };
            meter.count(&reply, &mut position.recent);
        }
    }
}

pub fn is_of_kind(line: &[u8], kind: &str) -> bool {
    memmem::find(line.get(..HEAD).unwrap_or(line), kind.as_bytes()).is_some()
}
